"""Arrays of references from OFFSET and INDIRECT, and unions."""

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.workbook import NotCalculated
from sheetfit.formula.address import Area
from sheetfit.values import Error
from tests.functions.filling import assert_fills_as_lone_cells
from tests.sheets import Cells, calc

ROWS = [[4, 1, "a"], [5, 9, "b"], [6, 2, "a"]]
EACH_ROW = "OFFSET(A1,ROW(A1:A3)-ROW(A1),0)"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (f"=SUMPRODUCT(SUBTOTAL(103,{EACH_ROW}))", 3),
        ("=SUBTOTAL(9,OFFSET(A1,0,0,{1;2;3}))", [[4], [9], [15]]),
        ("=SUBTOTAL(4,OFFSET(A1:B1,{0,1,2},0))", [[4, 9, 6]]),
        ("=N(OFFSET(A1,{2;0},{0,1}))", [[6, 2], [4, 1]]),
        ("=N(OFFSET(A1,{-1,0},0))", [[Error.REF, 4]]),
        ('=T(INDIRECT("C"&{2,1}))', [["b", "a"]]),
        ('=N(INDIRECT({"B2","nowhere"}))', [[9, Error.REF]]),
        ("=COUNTIF(OFFSET(C1,0,0,{1;2;3}),C1:C3)", [[1], [1], [2]]),
        ('=SUMIF(C1:C3,"a",OFFSET(A1:A3,0,{0,1}))', [[10, 3]]),
        ('=N(OFFSET(INDIRECT({"A1","B1"}),1,0))', [[5, 9]]),
        (f"=LET(cells,{EACH_ROW},SUM(N(cells)))", 15),
        ("=BYROW({1;2},LAMBDA(k,SUM(N(OFFSET(A1,{0,1}*k,0)))))", [[9], [10]]),
        ("=SUM(A1:B1 (A1:A3,B1:B3))", 5),
        ("=AREAS((A1:B1,A2:B2,C3) A1:A3)", 2),
        ("=SUM((A1,A2) B1:B3)", Error.NULL),
    ],
)
def test_result(formula, expected):
    assert calc(formula, A1=ROWS) == expected


def test_visible_rows_that_meet_a_condition():
    cells = Cells(A1=ROWS)
    cells.sheet.hidden_rows = {1}
    cells.put("E5", f'=SUMPRODUCT(SUBTOTAL(109,{EACH_ROW})*(C1:C3="a"))', Mode.PLAIN)
    assert cells["E5"] == 6


def test_a_filter_anywhere_on_the_sheet_leaves_out_all_hidden_rows():
    cells = Cells(A1=ROWS)
    cells.sheet.hidden_rows, cells.sheet.filtered = {1}, Area.parse("E7:F9")
    assert cells.evaluate("=SUBTOTAL(9,A1:A3)") == 11


def test_a_sum_over_listed_sheets_follows_their_edits():
    cells = Cells(A1=["Jan", "Feb"])
    cells["Jan!A1"], cells["Feb!A1"] = [["x", 1], ["y", 2]], "x"
    cells["Feb!B1"] = "=Jan!B2*5"
    formula = '=SUMPRODUCT(SUMIF(INDIRECT(A1:A2&"!A:A"),"x",INDIRECT(A1:A2&"!B:B")))'
    cells.put("C1", formula, Mode.PLAIN)
    assert cells["C1"] == 11
    cells["Feb!A2"] = [["x", 100]]
    cells["Jan!B2"] = 3
    assert cells["C1"] == 116


@pytest.mark.parametrize(
    "template",
    [
        "=SUMPRODUCT(SUBTOTAL(9,OFFSET(A{r},{{0;1}},0,2)))",
        "=IF(A{r}>3,SUM(N(OFFSET($A$1,{{0,2}},0))),0)",
    ],
)
def test_filled(template):
    assert_fills_as_lone_cells(template, 12, A1=[*range(20)])


def test_a_formula_that_reads_its_own_earlier_rows():
    cells = Cells(A1=[1, 1])
    cells.put("A3:A12", "=SUM(N(OFFSET(A3,{-1,-2},0)))", Mode.PLAIN)
    assert cells["A12"] == 144


@pytest.mark.parametrize("formula", ['=INDIRECT("A"&ROW(A2:A3))', "=OFFSET(A1,{1,2},0)"])
def test_a_plain_formula_takes_the_first(formula):
    cells = Cells(A1=ROWS)
    cells.put("E9", formula, Mode.PLAIN)
    assert cells["E9"] == 5


@pytest.mark.parametrize("formula", ["=SUM({})", "={}*2", "=ISREF({})", "=IFERROR({},0)"])
def test_other_uses_get_no_made_up_result(formula):
    with pytest.raises(NotCalculated, match="array of references"):
        calc(formula.format(EACH_ROW), A1=ROWS)
