"""A user's program, which test_install.py runs and checks with `mypy --strict`.

Strict mypy reports an ignore that is not needed, so each one shows that a mistake is caught.
"""

import sys
from datetime import date
from pathlib import Path
from typing import assert_type

import numpy as np

import sheetfit
from sheetfit import Book, CheckResult, Error, Prediction, Problem, RegressionResult, SheetfitError


def fit_prices(book: Book) -> RegressionResult:
    book["B9"] = 105
    book.fill({"H1": date(2024, 5, 5), "H2:H3": [1.5, None], "H4": "=1/0"})
    assert book["H4"] is Error.DIV0
    return book.regress(y="Pris", x=["Kjørelengde"], confidence=0.9, residuals=True, to=True)


def mistakes(book: Book) -> None:
    book.regress(residual=True)  # type: ignore[call-overload]
    book.regress(confidence="high")  # type: ignore[call-overload]
    sheetfit.analyze("histogram", [1, 2], pareto="yes")  # type: ignore[arg-type]
    sheetfit.open(5)  # type: ignore[arg-type]
    sheetfit.slop([1], [2])  # type: ignore[attr-defined]


book = sheetfit.open(Path(sys.argv[1]), locale="nb")
fit = fit_prices(book)
assert_type(fit.slope, float)
assert_type(fit.predict(10), Prediction)
assert_type(book.recalc(), list[Problem])
assert_type(book.check(), CheckResult)
assert_type(book.to_bytes(), bytes)
assert_type(sheetfit.limits.ROWS, int)

y, x = [1.0, None, 4.0, 6.0], np.arange(4.0)
assert_type(sheetfit.slope(y, x), float)
assert_type(sheetfit.forecast(5, y, x), float)
assert_type(sheetfit.regress(y, {"x": x}, intercept=False), RegressionResult)
assert_type(sheetfit.analyze("t-test-unequal", y, x, alpha=0.01), sheetfit.ReportResult)
assert_type(sheetfit.grade(sys.argv[1], {"a.xlsx": book.to_bytes()}), sheetfit.Grades)

try:
    sheetfit.slope([1, 2], [3, 3])
except SheetfitError as refusal:
    print(refusal.code, refusal.worded("nb"))
