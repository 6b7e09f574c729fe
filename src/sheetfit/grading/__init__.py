"""Marking a class's workbooks against the teacher's solution."""

from sheetfit.grading.class_run.marked_class import MarkedClass
from sheetfit.grading.class_run.whole_class import grade, new_rubric
from sheetfit.grading.handouts.writing import Handouts, handout
from sheetfit.grading.scoring.decisions import Decision
from sheetfit.grading.scoring.marks import Grades, Mark, Similarity, SubmissionResult

__all__ = [
    "Decision",
    "Grades",
    "Handouts",
    "Mark",
    "MarkedClass",
    "Similarity",
    "SubmissionResult",
    "grade",
    "handout",
    "new_rubric",
]
