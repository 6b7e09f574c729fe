"""Circular references in a workbook that switches iteration on."""

import io

import pytest
import xlsxwriter

import sheetfit
from sheetfit.engine.workbook import NotCalculated
from tests.xlsx.packages import parts, zipped


def iterating(cells, settings=""):
    """Each cell is a number, or a formula with its saved result."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for cell, content in cells.items():
            if isinstance(content, tuple):
                sheet.write_formula(cell, content[0], None, content[1])
            else:
                sheet.write(cell, content)
    contents = parts(file.getvalue())
    main = contents["xl/workbook.xml"].replace(
        b"<calcPr", f'<calcPr iterate="1" {settings}'.encode()
    )
    return sheetfit.open(zipped(contents | {"xl/workbook.xml": main}))


def bonus(saved_bonus=0, saved_profit=0):
    """A bonus of 10% of the profit after bonus: 100 and 1,000."""
    return {
        "A1": 1100,
        "A2": ("=0.1*A3", saved_bonus),
        "A3": ("=A1-A2", saved_profit),
        "A4": ("=A3*1000", saved_profit * 1000),
    }


@pytest.mark.parametrize("tolerance", [0.001, 1e-9])
def test_a_cycle_settles_to_its_tolerance_after_each_edit(tolerance):
    book = iterating(bonus(), f'iterateDelta="{tolerance}"')
    assert book.evaluate("=A4/1000") == pytest.approx(1000, abs=tolerance)
    book["A1"] = 2200
    assert book["A4"] == book["A3"] * 1000
    assert book["A2"] == pytest.approx(200, abs=tolerance)
    assert book.recalc() == []
    assert book.scenarios({"A1": [11, 22]}, ["A3"])["A3"] == pytest.approx([10, 20], abs=tolerance)


@pytest.mark.parametrize(("formula", "count"), [("=B1+1", 100), ("=B1/2+1", 5)])
def test_a_cycle_that_does_not_settle_is_reported_alone(formula, count):
    book = iterating({"A1": 1, "A2": ("=MAX(A1,A2)", 0)}, f'iterateCount="{count}"')
    book.fill({"B1": formula, "B2": "=B1*2"})
    [problem, _] = sorted(book.recalc(), key=lambda each: not each.is_circular)
    assert f"does not settle to within 0.001 in {count} iterations" in str(problem)
    assert book["A2"] == 1
    with pytest.raises(NotCalculated):
        book["B2"]


def test_a_filled_schedule_with_a_cycle_in_each_period():
    book = iterating({"A1": 100}, 'iterateDelta="1e-9" iterateCount="1000"')
    book.fill({"B2:B80": "=0.02*(A1+A2)/2", "A2:A80": "=A1+B2"})
    assert book["A80"] == pytest.approx(100 * (1.01 / 0.99) ** 79)


def test_a_data_table_over_a_cycle():
    book = iterating(bonus())
    book.fill({"C2": [11, 22], "D1": "=A3", "D2:D3": "=TABLE(,A1)"})
    assert book["D2:D3"] == [[pytest.approx(10, abs=0.001)], [pytest.approx(20, abs=0.001)]]


def test_check_allows_what_the_tolerance_explains_and_no_more():
    assert not iterating(bonus(100.0004, 999.9996)).check().differences
    assert len(iterating(bonus(101, 999)).check().differences) == 3
