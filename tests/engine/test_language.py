"""Operators, coercion and references. The answers are Excel's."""

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import DefinedName, Table
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Error
from tests.sheets import Cells, calc


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=1+2*3", 7),
        ("=-2^2", 4),
        ("=2^3^2", 64),
        ("=50%*4", 2),
        ("=1/0", Error.DIV0),
        ("=0^0", Error.NUM),
        ("=0^-1", Error.DIV0),
        ("=(-8)^(1/3)", -2),
        ("=(-8)^0.5", Error.NUM),
        ("=1E308*10", Error.NUM),
        ('="3"+4', 7),
        ('="x"+4', Error.VALUE),
        ('=""+4', Error.VALUE),
        ("=TRUE+TRUE", 2),
        ("=Z9+1", 1),
        ("=Z9", 0),
        ('=1&2.5&TRUE&Z9&"a"', "12.5TRUEa"),
        ("=#N/A+#REF!", Error.NA),
        ('="x"+#REF!', Error.VALUE),
        ('="a"="A"', True),
        ('=1<"a"', True),
        ('="z"<FALSE', True),
        ('=Z9=""', True),
        ("=Z9=0", True),
        ("=0.1+0.2=0.3", True),
        ("=0.5-0.4-0.1", 0),
        ("=(0.5-0.4-0.1)", 0.5 - 0.4 - 0.1),
        ("={1,2}*{10;20}", [[10, 20], [20, 40]]),
        ("={1,2,3}+{1,2}", [[2, 4, Error.NA]]),
        ("=nothing+1", Error.NAME),
        ("=LET(x,2,y,x*3,x+y)", 8),
        ("=LAMBDA(x,y,x-y)(5,3)", 2),
        ("=IF(1,2,1/0)", 2),
        ("=IF({1,0},2,3)", [[2, 3]]),
        ("=SUM(A1:A2 A2:A3)", 2),
        ("=SUM(A1:A2 B1:B2)", Error.NULL),
        ("=SUM((A1,A3))", 4),
        ("=SUM(A1:A1:A3)", 6),
        ("=SUM(A:A)", 6),
        ("=SUM(2:2)", 2),
        ("=SUM((A:A>1)*1)", 2),
        ("=SUM((A:A<1)*1)", 1_048_573),
        ("=SUM(A:A*A:A)", 14),
    ],
)
def test_formula(formula, expected):
    result = calc(formula, A1=[1, 2, 3])
    assert result == expected
    assert isinstance(result, bool) == isinstance(expected, bool)


def test_references_reach_across_sheets():
    cells = Cells()
    cells["Jan!A1"], cells["Feb!A1"], cells["Mar!A1"] = 1, 2, 4
    assert cells.evaluate("=jan!A1+Mar!A1") == 5
    assert cells.evaluate("=SUM(Jan:Mar!A1)") == 7


def test_a_new_sheet_is_found_by_formulas_that_were_already_calculated():
    cells = Cells(A1='=INDIRECT("New!A1")', B1="=SHEETS()")
    assert cells["A1:B1"] == [[Error.REF, 1]]
    cells["New!A1"] = 4
    assert cells["A1:B1"] == [[4, 2]]


def test_a_plain_formula_intersects_and_a_typed_one_spills():
    cells = Cells(A1=[1, 2, 3])
    cells.put("B2", "=A1:A3*10", Mode.PLAIN)
    cells.put("B9", "=A1:A3*10", Mode.PLAIN)
    cells["C1"] = "=A1:A3*10"
    cells["D2"] = "=@A1:A3*10"
    assert (cells["B2"], cells["B3"], cells["B9"]) == (20, None, Error.VALUE)
    assert cells.column("C1:C3") == [10, 20, 30]
    assert cells.column("D2:D3") == [20, None]


@pytest.mark.parametrize(
    ("formula", "mode"),
    [
        ("=SLOPE(B1:B3,A1:A3)", Mode.PLAIN),
        ("=INDEX(LINEST(B1:B3,A1:A3),1,2)", Mode.PLAIN),
        ("=ROW()-ROW(A1)", Mode.PLAIN),
        ("=SUM(ROUND(A1:A3,0))", Mode.DYNAMIC),
        ("=SUM(ROW(A1:A3))", Mode.DYNAMIC),
        ("=SUM(TRANSPOSE(A1:A3))", Mode.DYNAMIC),
        ('=CELL("type",A1)', Mode.DYNAMIC),
        ("=_xll.ADDIN(A1)", Mode.DYNAMIC),
    ],
)
def test_a_typed_formula_is_plain_only_if_excel_would_show_no_at_sign(formula, mode):
    assert Cells(D1=formula).sheet.run_at(1, 4).formula.mode is mode


def test_sumproduct_takes_arrays_in_a_plain_formula():
    cells = Cells(A1=[1, 2, 3])
    cells.put("C9", "=SUMPRODUCT(A1:A3*A1:A3)", Mode.PLAIN)
    assert cells["C9"] == 14


def test_an_array_formula_fills_its_block_and_is_changed_whole():
    cells = Cells(A1=[1, 2])
    cells.put("B1:C3", "=A1:A2*2", Mode.ARRAY)
    assert cells["B1:C3"] == [[2, 2], [4, 4], [Error.NA, Error.NA]]
    with pytest.raises(SheetfitError, match="B1:C3 is one array formula"):
        cells["C2"] = 5


def test_names():
    cells = Cells(A1=[1, 2, 3])
    define = cells.workbook.define
    define(DefinedName("data", "Sheet1!$A$1:$A$3"))
    define(DefinedName("rate", "0.5"))
    define(DefinedName("rate", "2", cells.sheet))
    define(DefinedName("left", "Sheet1!XFD1"))
    define(DefinedName("fac", "_xlfn.LAMBDA(_xlpm.n,IF(_xlpm.n<2,1,_xlpm.n*fac(_xlpm.n-1)))"))
    cells["B1:B3"] = "=left*Rate"
    cells["Other!A1"] = "=SUM(DATA)*rate"
    assert cells.column("B1:B3") == [2, 4, 6]
    assert cells["Other!A1"] == 3
    assert cells.evaluate("=fac(5)") == 120
    cells["A1"] = 11
    assert (cells["B1"], cells["Other!A1"]) == (22, 8)


def test_table_references():
    cells = Cells(A1=[["x", "y", "z"], [1, 10, None], [2, 20, None], ["Sum", 30, None]])
    cells.workbook.set_table(Table("T", cells.sheet, Area.parse("A1:C4"), ("x", "y", "z"), 1, 1))
    cells["C2:C3"] = "=T[@x]*[@Y]"
    assert cells.column("C2:C3") == [10, 40]
    assert cells.sheet.formula_text(3, 3) == "T[[#This Row],[x]]*T[[#This Row],[Y]]"
    assert cells.evaluate("=SUM(T[[x]:[y]])") == 33
    assert cells.evaluate("=T[[#Totals],[y]]") == 30
    assert cells.evaluate("=T[#Headers]") == [["x", "y", "z"]]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("=OR()", "OR takes 1 to 255 arguments, not 0"),
        ("=Missing!A1", "no sheet named Missing"),
        ("=Missing[x]", "no table named Missing"),
        ("=[@x]", "outside a table"),
        ("=LET(1,2,3)", "LET takes names"),
    ],
)
def test_what_excel_would_not_accept_is_refused(formula, cause):
    with pytest.raises(SheetfitError, match=cause):
        Cells(A1=formula)
