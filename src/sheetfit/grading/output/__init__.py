"""Grading's output: gradebooks, the overview, feedback pages and marked copies."""
