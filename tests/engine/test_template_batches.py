"""Formulas that differ in their cells and numbers give in batches what they give one by one."""

import random

import pytest

from sheetfit.engine.evaluation.storing import cell_values
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.scheduling import template_batches
from sheetfit.values import Error
from tests.sheets import Cells

ROWS = 300
SHAPES = [
    "A{a}*{n}+B{b}",
    "IF(A{a}>{n},$B${b},-E{earlier})",
    "SUM(A{a}:B{b})/{n}",
    "SLOPE(A{a}:A{after},B{a}:B{after})",
    "ROUND(E{earlier}+C{a},{digit})",
    'A{a}&"B{b} is {n}"',
    "Other!A{a}-{n}%",
    "COUNTIF(A:A,A{a})+INDEX({{1,2;{digit},4}},2,1)",
    "A{a}:A{after}+{n}E-2",
    "SUM(E$1:E{earlier})",
    "E{a}+1",
    "_xlfn.LET(_xlpm.x,A{a},_xlpm.x*{n})",
]


def workbook(shape):
    draw = random.Random(1)
    oddities = [None, "7", "text", True, Error.NA]
    data = [
        draw.choice(oddities) if draw.random() < 0.1 else draw.random() for _ in range(2 * ROWS)
    ]
    cells = Cells(A1=data[:ROWS], B1=data[ROWS:], E1=1)
    cells["Other!A1"] = data
    cells[f"C1:C{ROWS}"] = "=N(A1)*2"
    for row in range(2, ROWS + 1):
        a, b = sorted(draw.sample(range(1, ROWS), 2))
        parts = {"a": a, "b": b, "after": a + draw.randint(3, 5), "digit": draw.randint(0, 3)}
        formula = shape.format(
            n=draw.randint(1, 99) / 50, earlier=draw.randint(1, row - 1), **parts
        )
        cells.put(f"E{row}", f"={formula}", Mode.PLAIN)
    return cells


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("suffix", ["", "+SUMPRODUCT(0)"])  # which makes a lone cell slow
def test_batches_agree_with_single_cells(shape, suffix):
    together, apart = workbook(shape + suffix), workbook(shape + suffix)
    together.workbook.calculate()
    expected = [apart[f"E{row}"] for row in range(1, ROWS + 1)]
    expected = [pytest.approx(v, rel=1e-12) if type(v) is float else v for v in expected]
    assert together.column(f"E1:E{ROWS}") == expected


@pytest.mark.parametrize("factor", ["{n}", "rate"])
def test_they_are_not_calculated_one_by_one(monkeypatch, factor):
    cells = workbook("SUMPRODUCT(C{a}:C{after})*" + factor)
    cells.workbook.define(DefinedName("rate", "0.05"))
    sizes = []

    def counting(result):
        sizes.append(len(result))
        return cell_values(result)

    monkeypatch.setattr(template_batches, "cell_values", counting)
    cells.workbook.calculate()
    assert sum(sizes) == ROWS - 1 and len(sizes) <= 3  # one batch for each height of range


def test_a_bug_in_a_template_batch_is_not_passed_over(monkeypatch):
    cells = workbook("SUMPRODUCT(C{a}:C{after})*{n}")
    monkeypatch.setattr(template_batches, "cell_values", lambda result: {}["bug"])
    with pytest.raises(KeyError):
        cells.workbook.calculate()
