"""Workbooks' calculation settings, causes in the class's language, and pickled results."""

import io
import pickle

import openpyxl
import pytest

from sheetfit import grade
from tests.grading.by_cell import DATA, KEY, book
from tests.grading.marking import Here


def marked(key, submission, **options):
    grades = grade(key, {"a.xlsx": submission}, executor=Here(), **options)
    assert grades.key_faults == []
    return grades.submissions[0]


def verdicts(key, submission):
    return [mark.verdict for mark in marked(key, submission).items]


def as_displayed(cells, whole_number):
    workbook = openpyxl.load_workbook(io.BytesIO(book(cells)))
    workbook.calculation.fullPrecision = False
    workbook.active[whole_number].number_format = "0"
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_key_with_precision_as_displayed_has_its_displayed_values():
    key = as_displayed(DATA | {"E2": "Mean", "F2": "=AVERAGE(A2:A9)"}, "F2")  # 8.25, shown as 8
    for formula in ("=ROUND(AVERAGE(A2:A9),0)", "=AVERAGE(A2:A9)"):
        assert verdicts(key, book(DATA | {"E2": "Mean", "F2": formula})) == ["correct"]


def test_right_formulas_stay_right_with_precision_as_displayed():
    assert verdicts(book(KEY), as_displayed(KEY, "F2")) == ["correct"] * 4


def test_sheets_counts_only_the_workbooks_own():
    key = book(DATA | {"E2": "Total", "F2": "=SUM(A2:A9)"})
    assert verdicts(key, book(DATA | {"E2": "Total", "F2": "=SUM(A2:A9)*SHEETS()"})) == ["correct"]


@pytest.mark.parametrize(("language", "word"), [("nb", "sirk"), ("zh-TW", "循環")])
def test_the_engines_cause_is_in_the_language_of_the_class(language, word):
    result = marked(book(KEY), book(KEY | {"F4": "=F4+1"}), language=language)
    assert word in result.items[2].feedback and "circular" not in result.items[2].feedback


@pytest.mark.parametrize(("language", "word"), [("nb", "skadet"), ("zh-TW", "損毀")])
def test_a_files_fault_is_in_the_language_of_the_class(language, word):
    grades = grade(book(KEY), {"a.zip": b"no zip"}, executor=Here(), language=language)
    assert word in grades.submissions[0].error


def test_grades_can_be_pickled():
    files = {"a.xlsx": book(KEY | {"H9": "A written answer"}), "b.xlsx": b"no workbook"}
    grades = grade(book(KEY), files, executor=Here())
    assert pickle.loads(pickle.dumps(grades)) == grades
