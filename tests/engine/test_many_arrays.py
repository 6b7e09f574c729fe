"""An array formula in each of many rows, as for a rolling LINEST. They are calculated together."""

import io

import numpy as np
import pytest
import xlsxwriter
from openpyxl import load_workbook

import sheetfit
from sheetfit.engine.recalc import spills
from sheetfit.engine.scheduling import executor
from tests.functions.filling import close_to

ROWS, WINDOW = 220, 6
X, Y = np.random.default_rng(1).uniform(1, 9, (2, ROWS + WINDOW)).round(2)
UNTIDY = np.random.default_rng(2).choice(np.array([1.5, -2, 0, None, "text", True]), len(X))
RESULTS = f"E1:I{ROWS}"
KINDS = ["write_array_formula", "write_dynamic_array_formula"]
FORMULAS = [
    "=B@:C@",
    "=A@:B@/C@",
    "=LINEST(C@:C~,A@:A~)",
    "=IF(A@>5,A@:B@,0)",
    "=IF(A@>5,A@:B@,A@:C@)",
    "=IFERROR(A@:B@/C@,-@)",
    "=ROW()+COLUMN()*1000+A@:B@",
    "=INDEX(A@:B~,C@+1,0)",
    "=FILTER(A@:C@,A@:C@>4)",
    "=SEQUENCE(1,1+(A@>5),@)",
    "=SUM(A@:A~*B@:B~)",
    "=A@*{1,-@}",
]


def opened(kind, formula, last="F", beside=None):
    """In the formula, @ is its row and ~ the last row of its window."""
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"use_future_functions": True}) as workbook:
        sheet = workbook.add_worksheet()
        for column, values in enumerate((X, Y, UNTIDY)):
            sheet.write_column(0, column, values)
        for row in range(1, ROWS + 1):
            text = formula.replace("@", str(row)).replace("~", str(row + WINDOW - 1))
            getattr(sheet, kind)(f"E{row}:{last}{row}", text)
            sheet.write(f"I{row}", beside and beside.replace("@", str(row)))
    return sheetfit.open(stream.getvalue())


def calculated(book):
    assert book.recalc() == []
    return book[RESULTS]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("powers", "last"), [("1", "F"), ("1,2", "G")])
def test_a_rolling_fit(kind, powers, last):
    degree = int(powers[-1])
    book = opened(kind, f"=LINEST(B@:B~,A@:A~^{{{powers}}})", last)
    windows = [slice(row, row + WINDOW) for row in range(ROWS)]
    expected = np.array([np.polyfit(X[window], Y[window], degree) for window in windows])
    assert np.array([row[: degree + 1] for row in calculated(book)]) == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("last", "EFG")
@pytest.mark.parametrize("formula", FORMULAS)
def test_they_give_what_each_gives_alone(kind, last, formula, monkeypatch):
    together = calculated(opened(kind, formula, last, "=SUM(E@:G@)"))
    monkeypatch.setattr(executor, "_MANY_RUNS", 10**9)
    assert together == close_to(calculated(opened(kind, formula, last, "=SUM(E@:G@)")))


def test_an_edit_reaches_them_all_and_a_blocked_spill_is_an_error():
    book = opened(KINDS[1], "=A@:B@*$D$1", beside="=SUM(_xlfn.ANCHORARRAY(E@))")
    book.recalc()
    book.fill({"D1": 2, "F7": "in the way"})
    found = calculated(book)
    assert found.pop(6)[:2] == [sheetfit.Error.SPILL, "in the way"]
    assert [row[-1] for row in found] == pytest.approx(np.delete(2 * (X + Y), 6)[: ROWS - 1])


def filled(formula, others):
    book = sheetfit.open()
    book.fill({"A1": np.column_stack([X, Y, UNTIDY])} | others)
    book.recalc()
    book["E1:E40"] = formula.replace("@", "1").replace("~", str(WINDOW))
    first = calculated(book)
    book["A3"] = 7.5
    return [first, calculated(book), calculated(sheetfit.open(book.to_bytes()))]


@pytest.mark.parametrize("others", [{"I1:I40": "=F1+G2"}, {"F9": "in the way"}])
@pytest.mark.parametrize("formula", [*FORMULAS, "=A@:A~", "=A@:B@+N(F~)", "=A@:B@+I~"])
def test_a_filled_formula_spills_as_its_cells_do_one_by_one(formula, others, monkeypatch):
    together = filled(formula, others)
    monkeypatch.setattr(spills.Spills, "store_batch", lambda *_: False)
    assert together == close_to(filled(formula, others))


def test_a_filled_fit_spills_and_is_saved():
    book = sheetfit.open()
    book.fill({"A1": np.column_stack([X, Y]), f"E1:E{ROWS}": f"=LINEST(B1:B{WINDOW},A1:A{WINDOW})"})
    sheet = load_workbook(io.BytesIO(book.to_bytes())).active
    assert (sheet["E9"].value.ref, sheet["E9"].value.text) == ("E9:F9", "=LINEST(B9:B14,A9:A14)")
    assert book["E9:F9"][0] == pytest.approx(np.polyfit(X[8:14], Y[8:14], 1))
