"""Signs of copying: each file's rare traits, and who shares them. Only the teacher sees them."""
