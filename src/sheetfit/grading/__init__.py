"""Marking a class's workbooks against the teacher's solution."""

from sheetfit.grading.class_run.whole_class import grade, new_rubric
from sheetfit.grading.scoring.marks import Grades, Mark, SubmissionResult

__all__ = ["Grades", "Mark", "SubmissionResult", "grade", "new_rubric"]
