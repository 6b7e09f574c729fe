"""Signs of copying, for the teacher alone: what is particular to each file, and who shares it."""
