"""A program written after the docs of release 0.1.0. It must run unchanged on every later one."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd

import sheetfit
import sheetfit.limits

CARS = "workbooks/bruktbiler.xlsx"
x = [2, 4, 5, 7, 9, 11, 13, 15]
y = [290, 248, 230, 215, 183, 165, 111, 100]


def near(value, expected):
    return abs(value - expected) < 0.005


# Numbers in, numbers out
assert near(sheetfit.slope(y, x), -14.3608) and near(sheetfit.intercept(y, x), 311.2268)
assert near(sheetfit.correl(y, x) ** 2, sheetfit.rsq(y, x)) and sheetfit.steyx(y, x) > 0
assert near(sheetfit.forecast(10, y, x), 167.62)
assert near(sheetfit.trend(y, x, new_x=[10], const=True)[0], 167.62)
assert sheetfit.linest(y, x, const=True, stats=True).shape == (5, 2)
factor, start = sheetfit.logest(y, x)
assert near(sheetfit.growth(y, x, [10])[0], start * factor**10)
assert near(sheetfit.evaluate("=T.INV.2T(0,05;6)", locale="nb", seed=1), 2.4469)

# Workbooks
book = sheetfit.open(source=CARS, locale="nb", encoding=None, seed=1)
assert isinstance(book, sheetfit.Book) and book.sheets[0] == "Ark1" and book.notes == []
book["Ark1!E6"] = "=STANDARDFEIL(B2:B9;A2:A9)"
assert book.formula("E6") == "=STANDARDFEIL(B2:B9;A2:A9)"
book.add_sheet("New")
book.fill({"A1": date(2024, 1, 1), "B1": [1, "2"]}, sheet="New")
book.fill(entries=[("New!C1", "=1/0")])
assert book["New!A1:C2"] == [[45292, 1, sheetfit.Error.DIV0], [None, "2", None]]
assert book.evaluate("=B1+1", sheet="New") == 2
assert book.recalc() == book.problems() == []
assert "differences" in book.check().to_json()

fit = book.regress(y="Pris", x="Kjørelengde", plots=True, to="Rapport!A1")
estimate, interval, mean_interval, is_extrapolation = fit.predict(10)
assert near(estimate, 167.62) and interval[0] < mean_interval[0] and not is_extrapolation
summary = book.analyze("descriptive", ["Pris", "Kjørelengde"], confidence=0.95, to="Summary!A1")
assert summary.to_json()["descriptive"][0]["median"] == 199
book.append("Kjørelengde;Pris\n17;80\n".encode(), sheet="Ark1", encoding="utf-8")
assert len(book.refresh()) == 2
book.save("ferdig.xlsx")
book.save(file := io.BytesIO())
for source in ("ferdig.xlsx", io.BytesIO(file.getvalue()), book.to_bytes()):
    assert sheetfit.open(source)["Ark1!B10"] == 80

workbook = openpyxl.Workbook()
workbook.active.append([3, 4, "=SQRT(SUMSQ(A1:B1))"])
assert sheetfit.open(workbook).to_openpyxl(values=True).active["C1"].value == 5

# Exceptions
empty = sheetfit.open()
empty["A1"] = "=A1+1"
try:
    raise AssertionError(empty["A1"])
except sheetfit.NotCalculated as failure:
    assert isinstance(failure, sheetfit.SheetfitError) and "A1" in str(failure)
[problem] = empty.problems()
assert "A1" in str(problem.address) and "circular" in problem.reason and not problem.kept

# Reports on arrays
frame = pd.DataFrame({"Pris": y, "Kjørelengde": x})
fit = sheetfit.regress(frame["Pris"], frame[["Kjørelengde"]], language="nb", exclude=[])
assert near(fit.slope, -14.3608) and near(fit.intercept, 311.2268) and len(fit.coefficients) == 2
assert near(fit.r_squared, sheetfit.rsq(y, x)) and json.dumps(fit.to_json())
assert fit.to_html("report.html") == Path("report.html").read_text("utf-8")
assert sheetfit.regress(y, x, intercept=False).slope > 0
test = sheetfit.analyze("t-test-unequal", [5.1, 4.8, 6.0], [6.2, 7.1, 6.6, 5.9], alpha=0.01)
assert test["t"] < 0 < test["p_two_tail"] and near(test["mean"][0], 5.3)

# Grading
key = "workbooks/grading/key.xlsx"
with ThreadPoolExecutor(1) as executor:
    grades = sheetfit.grade(key, {"ann.xlsx": Path(key).read_bytes()}, "marked", executor=executor)
assert [(result.student, result.score) for result in grades.submissions] == [
    ("ann", grades.max_score)
]

# Limits
LIMITS = """ROWS COLUMNS FORMULA_LENGTH FORMULA_NESTING FORMULA_TEXT_LENGTH TEXT_LENGTH CELLS LOOPS
UNPACKED_BYTES ARRAY_CELLS PREDICTORS VARIABLES DESIGN_CELLS MATRIX_SIDE CHARACTERS LAMBDA_CALLS
PATTERN_SECONDS PATTERN_REPEATS"""
assert all(getattr(sheetfit.limits, name) > 0 for name in LIMITS.split())
