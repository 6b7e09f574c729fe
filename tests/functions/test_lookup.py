"""Lookups, references and facts about cells."""

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.workbook import NotCalculated
from sheetfit.values import Error
from tests.sheets import Cells, calc

PARTS = [[10, "bolt", 1.5], [20, "Nut", None], [20, "screw", 3], [40, "a*b", 4]]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=VLOOKUP(25,A1:C4,2)", "screw"),
        ("=VLOOKUP(25,A1:C4,2,)", Error.NA),
        ("=VLOOKUP(20,A:C,2,FALSE)", "Nut"),
        ('=VLOOKUP("20",A:C,2,FALSE)', Error.NA),
        ('=VLOOKUP("nut",B:C,2,FALSE)&""', ""),
        ("=VLOOKUP(20,A1:C4,4,FALSE)", Error.REF),
        ("=VLOOKUP(20,A1:C4,0,FALSE)", Error.VALUE),
        ("=VLOOKUP({10;40},A1:C4,{2,3},FALSE)", [["bolt", 1.5], ["a*b", 4]]),
        ('=HLOOKUP("bolt",A1:C4,3,FALSE)', "screw"),
        ('=MATCH("s*",B:B,0)', 3),
        ('=MATCH("a~*b",B:B,0)', 4),
        ("=MATCH(25,{40,30,20},-1)", 2),
        ("=MATCH(9.9E+307,C:C)", 4),
        ("=MATCH(1,(A:A=20)*(C:C=3),0)", 3),
        ("=MATCH(1,A:A*0)", 1_048_576),
        ("=MATCH(10,A1:B4,0)", Error.NA),
        ("=LOOKUP(2,1/(A:A=20),B:B)", "screw"),
        ("=LOOKUP(45,A1:C4)", 4),
        ('=XLOOKUP("bolt",B1:B4,A1:C4)', [[10, "bolt", 1.5]]),
        ('=XLOOKUP("s*",B1:B4,A1:A4,"none")', "none"),
        ("=XLOOKUP(20,A1:A4,B1:B4,,,-1)", "screw"),
        ("=XLOOKUP(30,A1:A4,B1:B4,,1,2)", "a*b"),
        ("=SUM(XLOOKUP(20,A1:A4,C1:C4):XLOOKUP(40,A1:A4,C1:C4))", 7),
        ('=XMATCH("^[s-z]",B1:B4,3)', 3),
        ('=XMATCH("(",B1:B4,3)', Error.VALUE),
        ("=INDEX(A1:C4,0,1)", [[10], [20], [20], [40]]),
        ("=INDEX(A1:C1,2)", "bolt"),
        ("=INDEX((A1:A4,C1:C4),4,1,2)", 4),
        ("=INDEX(A1:C4,5,1)", Error.REF),
        ("=SUM(OFFSET(A4,0,0,-2))", 60),
        ("=OFFSET(A1,-1,0)", Error.REF),
        ('=INDIRECT("b"&2)', "Nut"),
        ("=SUM(INDIRECT(\"'sheet1'!A:A\"))", 90),
        ('=SUM(INDIRECT("R2C1:R[3]C",FALSE))', 80),
        ('=SUM(INDIRECT("C3",FALSE))', 8.5),
        ('=INDIRECT("Nowhere!A1")', Error.REF),
        ('=INDIRECT("1+1")', Error.REF),
        ('=ROW(INDIRECT("2:3"))', [[2], [3]]),
        ("=ADDRESS(2,3,2,FALSE)", "R2C[3]"),
        ('=ADDRESS(2,3,1,FALSE,"[Book1]Sheet1")', "[Book1]Sheet1!R2C3"),
        ('=ADDRESS(2,3,,,"EXCEL SHEET")', "'EXCEL SHEET'!$C$2"),
        ("=ROWS(A:A)+COLUMNS({1,2})+AREAS((A1,B2))", 1_048_580),
        ("=ISREF(OFFSET(A1,-1,0))", False),
        ("=TYPE(A1:A2)+TYPE(B1)+ERROR.TYPE(NA())", 73),
        ('=CELL("address",B2:C3)&CELL("type",C2)', "$B$2b"),
    ],
)
def test_results(formula, expected):
    assert calc(formula, A1=PARTS) == expected


@pytest.mark.parametrize(
    "formula", ['=INDIRECT("[other.xlsx]Data!A1")', "=SUM(OFFSET(A1,{1,2},0))", '=CELL("width",A1)']
)
def test_what_cannot_be_known_gets_no_value(formula):
    with pytest.raises(NotCalculated):
        calc(formula)


def test_indirect_follows_edits_of_cells_on_each_sheet_and_behind_names():
    cells = Cells(A1=["Sheet1!C1", "Other!C1", "rate", "Other!C2", "lost"], C1=1)
    cells["Other!C1"] = [2, 3]
    cells.workbook.define(DefinedName("rate", "Other!$C$2"))
    cells["B1:B5"] = "=INDIRECT(A1)*10"
    assert cells.column("B1:B5") == [10, 20, 30, 30, Error.REF]
    cells["Other!C2"] = 4
    assert cells.column("B3:B4") == [40, 40]


def test_a_lookup_may_fetch_from_its_own_column():
    cells = Cells(A1=[["c", "b"], ["a", None], ["b", "a"]])
    cells["C1:C3"] = '=IF(B1="",0,VLOOKUP(B1,$A$1:$C$3,3,FALSE)+1)'
    assert cells.column("C1:C3") == [2, 0, 1]


def test_a_range_that_fails_in_some_rows_is_one_error_there():
    cells = Cells(A1=[1, 2, 3, 4])
    cells["B1:B4"] = "=COUNTA(OFFSET(A1,-2,0,3))"
    assert cells.column("B1:B4") == [1, 1, 3, 3]


def test_formulas_are_shown_as_in_the_formula_bar():
    cells = Cells(A1="=STDEV.S(D1:D2)", A3=5)
    cells.put("A2", "=SUM(D1:D2*2)", Mode.ARRAY)
    shown = [["=STDEV.S(D1:D2)"], ["{=SUM(D1:D2*2)}"], [Error.NA]]
    assert cells.evaluate("=FORMULATEXT(A1:A3)") == shown
    assert cells.evaluate("=ISFORMULA(A2:A3)") == [[True], [False]]
