"""Marking a class's workbooks against the teacher's solution."""

from sheetfit.grading.class_run import grade, new_rubric
from sheetfit.grading.marks import Grades, Mark, Result

__all__ = ["Grades", "Mark", "Result", "grade", "new_rubric"]
