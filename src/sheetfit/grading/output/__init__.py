"""What grading writes, for the teacher and for each student."""
