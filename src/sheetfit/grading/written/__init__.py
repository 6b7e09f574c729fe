"""Answers in words, which the teacher marks: the key's own, and a student's."""
