"""The regression functions against results that Excel saved, and against NIST's."""

import json
import math

import mpmath
import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.formula.address import Area
from sheetfit.values import Error
from tests.places import SHARED, needs_shared
from tests.sheets import Cells, calc

pytestmark = needs_shared


def as_value(value):
    return Error(value) if isinstance(value, str) and value.startswith("#") else value


def agrees(case):
    cells = Cells(**{cell: as_value(value) for cell, value in case["cells"].items()})
    expected = case["expected"] if isinstance(case["expected"], list) else [[case["expected"]]]
    area = Area.sized(300, 80, *case.get("array_range", (len(expected), len(expected[0]))))
    cells.put(str(area), case["formula"], Mode.ARRAY)
    close = {"rel": max(case["rel_tol"], 1e-11), "abs": case.get("abs_tol", 0)}
    return all(
        ours == (as_value(excel) if isinstance(excel, str) else pytest.approx(excel, **close))
        for excel_row, our_row in zip(expected, cells.workbook.values(cells.sheet, area))
        for excel, ours in zip(excel_row, our_row)
    )


def test_every_recorded_case_agrees_with_excel():
    cases = json.loads((SHARED / "reference/regression-cases.json").read_text("utf-8"))
    assert [case["id"] for case in cases if not agrees(case)] == []


def digits(values, certified):
    worst = max(abs(value / mpmath.mpf(c) - 1) for value, c in zip(values, certified))
    return -math.log10(max(worst, 1e-15))


@pytest.mark.parametrize("path", sorted(SHARED.glob("reference/nist/*.json")), ids=lambda p: p.stem)
def test_linest_loses_no_digits_on_nist_data(path):
    data = json.loads(path.read_text("utf-8"))
    y, x = [float(v) for v in data["y"]], [[float(v) for v in row] for row in data["x"]]
    if data.get("degree"):
        x = [[row[0] ** power for power in range(1, data["degree"] + 1)] for row in x]
    predictors = Area.sized(1, 2, len(x), len(x[0]))
    [ours] = calc(f"=LINEST(A1:A{len(y)},{predictors},{int(data['intercept'])})", A1=y, B1=x)
    ours = ours[::-1] if data["intercept"] else ours[-2::-1]
    with mpmath.workdps(80):
        design = mpmath.matrix([[1.0] * data["intercept"] + row for row in x])
        exact = mpmath.lu_solve(design.T * design, design.T * mpmath.matrix(y))
        certified = data["certified"]["coefficients"]
        assert digits(ours, certified) > digits(map(float, exact), certified) - 0.1
