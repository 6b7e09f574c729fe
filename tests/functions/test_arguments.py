"""Arguments left empty, arguments that must be ranges, and errors among arguments."""

import subprocess
import sys

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import quote_sheet
from sheetfit.functions.catalogue import all_functions
from sheetfit.functions.declare import DECLARED, function
from sheetfit.values import Error
from tests.sheets import Cells, calc

GRID = [[1, 10], [3, 4]]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUM(INDEX(A1:B1,1,))", 11),
        ("=SUM(INDEX(A1:B2,2,))", 7),
        ("=SUM(INDEX(A1:B2,,2))", 14),
        ("=SUM(INDEX(A1:B2,,))", 18),
        ("=SUM(INDEX({1,10},1,))", 11),
        ("=INDEX(A1:B1,2)", 10),
        ("=MATCH(TRUE,INDEX(A1:A2>2,),0)", 2),
        ("=MATCH(2,A1:A2,)", Error.NA),
        ('=LEFT("abc",)', ""),
        ("=AVERAGE(4,)", 2),
        ("=COUNT(4,)", 2),
        ("=MIN(4,)", 0),
        ("=MODE.MULT(A1:B2,A1:A2,)", Error.VALUE),
    ],
)
def test_an_empty_argument_is_a_blank(formula, expected):
    assert calc(formula, A1=GRID) == expected


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=INDEX(A1:B2,2,2,)", 4),
        ("=SUM(OFFSET(A1:B1,1,,,))", 7),
        ("=TAKE(A1:B2,,1)", [[1], [3]]),
        ("=DROP(A1:B2,1,)", [[3, 4]]),
        ("=WRAPROWS({1,2,3},2,)", [[1, 2], [3, Error.NA]]),
        ("=DEC2BIN(5,)", "101"),
        ("=ADDRESS(1,2,,,)", "$B$1"),
    ],
)
def test_some_empty_arguments_take_their_defaults(formula, expected):
    assert calc(formula, A1=GRID) == expected


def test_declarations_name_optional_parameters_as_empty_is_default():
    named = [f for f in all_functions().values() if isinstance(f.empty_is_default, tuple)]
    assert named
    assert all(set(f.empty_is_default) <= set(f.parameters[f.least :]) for f in named)


def test_a_function_cannot_be_declared_twice():
    declared = all_functions()["SUM"]
    with pytest.raises(ValueError, match="SUM is declared twice"):
        function("SUM")(lambda: 0)
    assert DECLARED["SUM"] is declared


INTERRUPTED_IMPORT = """
import sheetfit
from sheetfit.functions import catalogue, declare

class Interrupting(dict):
    def __setitem__(self, name, function):
        super().__setitem__(name, function)
        if name == "COUNTIF":
            declare.DECLARED.__class__ = Quiet
            raise KeyboardInterrupt

class Quiet(dict):
    pass

declare.DECLARED = catalogue.DECLARED = Interrupting(declare.DECLARED)
try:
    catalogue.find("COUNTIF")
except KeyboardInterrupt:
    book = sheetfit.open()
    book["A1"] = 3
    book["B1"] = '=COUNTIF(A1:A2,3)'
    print(book["B1"] == 1)
"""


def test_a_family_is_declared_anew_after_an_interrupted_import():
    run = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True, text=True)
    assert run.stdout.strip() == "True", run.stderr


@pytest.mark.parametrize(
    "formula",
    [
        '=COUNTIF(ABS(A2:A9-4),">2")',
        '=COUNTIF((A2:A9*2),">2")',
        "=COUNTIF({1,2},1)",
        "=COUNTIF(FILTER(A2:A9,B2:B9),1)",
        "=SUMIF(A2:A9,1,B2:B9*2)",
        "=SUMIFS(B2:B9,A2:A9,1,MONTH(C2:C9),2)",
        "=MAXIFS(-B2:B9,A2:A9,1)",
        '=COUNTBLANK("A1")',
        "=SUBTOTAL(9,A2:A9*2)",
        "=RANK(1,A2:A9*2)",
        "=OFFSET(ROW(A1),1,1)",
        "=ROW(1)",
        "=DSUM(A1:B9*1,1,D1:D2)",
        "=SUM(A1:SUM(A2))",
    ],
)
def test_an_array_is_refused_where_excel_demands_a_range(formula):
    with pytest.raises(SheetfitError, match="range"):
        Cells(Z1=formula)


@pytest.mark.parametrize(
    "cells",
    [
        "INDEX(A1:B2,,1)",
        "(A1:A2)",
        "A1:INDEX(A:A,2)",
        "IF(TRUE,A1:A2,B1:B2)",
        "TAKE(A1:B2,,1)",
        "XLOOKUP(1,A1:B1,A1:B2)",
        "LET(x,A1:A2,x)",
    ],
)
def test_a_function_that_gives_a_range_may_stand_for_one(cells):
    assert Cells(A1=GRID, Z1=f'=COUNTIF({cells},"<9")')["Z1"] == 2


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUMPRODUCT(NoSuchName,A1:A2)", Error.NAME),
        ("=SUMPRODUCT(A1:A2,NoSuchName)", Error.NAME),
        ("=SLOPE(A1:A2,#REF!)", Error.REF),
        ("=SUMXMY2(NoSuchName,A1:A2)", Error.NAME),
        ("=MMULT(D1#,A1:A2)", Error.REF),
        ("=SUBTOTAL(3,#REF!)", Error.REF),
        ("=LARGE({1,#N/A},1/0)", Error.DIV0),
        ('=DEC2BIN("E",11)', Error.NUM),
    ],
)
def test_which_error_is_the_result(formula, expected):
    assert calc(formula, A1=GRID) == expected


@pytest.mark.parametrize("call", ["EDATE({},1)", "ISEVEN({})", "MROUND({},2)", "IMABS({})"])
def test_toolpak_functions_take_an_array_but_no_range(call):
    assert calc("=" + call.format("A1:A2"), A1=GRID) == Error.VALUE
    assert calc("=" + call.format("+A1:A2"), A1=GRID) == [
        [calc("=" + call.format(number))] for number in (1, 3)
    ]


def test_row_gives_one_number_in_a_plain_formula():
    cells = Cells()
    cells.put("Z1", "=SUM(ROW(A2:A4))", Mode.PLAIN)
    cells.put("Z2", "=SUMPRODUCT(ROW(A2:A4))", Mode.PLAIN)
    cells["Z3"] = "=SUM(ROW(A2:A4))"
    assert cells.column("Z1:Z3") == [2, 9, 9]


@pytest.mark.parametrize("name", ["R2data", "c3po", "RC1x", "R1C1_old", "R", "rc", "Q1"])
def test_a_sheet_name_that_starts_as_a_reference_is_quoted(name):
    assert quote_sheet(name) == f"'{name}'"
    cells = Cells()
    cells[f"{name}!A1"] = 5
    cells["B1"] = f"='{name}'!A1"
    assert cells.sheet.formula_text(1, 2) == f"'{name}'!A1"


@pytest.mark.parametrize("name", ["Results", "Cost2", "RCx", "Data"])
def test_other_sheet_names_stay_bare(name):
    assert quote_sheet(name) == name
