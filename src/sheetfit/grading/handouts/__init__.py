"""Making the exercise from its key: what is taken out, and each student's own data."""
