"""Rare inputs, with the results that Excel is recorded to give for them or their like."""

import pytest

from sheetfit.engine.workbook import NotCalculated
from sheetfit.formula.regions import REGIONS
from sheetfit.values import Error
from tests.functions.filling import close_to
from tests.sheets import Cells, calc

CELLS = [[1, "4", -10, 1], [2, None, 1, 99], [3, None, 5, 55], [0, None, 1e-4, 4], [-1, 4, 4.5, 9]]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=DATE(2025.9999999,6,15)", 46188),
        ("=DATE(2025,-0.0000001,1)", 45627),
        ("=TIME(1,1,0.9999999)*86400", 3661),
        ("=TIME(1,1,0.999999)*86400", 3660),
        ('=AVERAGEA({1;2;4;"Text";TRUE})', 1.75),
        ('=SWITCH(FALSE,B2,"match")', Error.NA),
        ('=SWITCH(B2,"","match")', Error.NA),
        ('=SWITCH(B2,0,"match")', "match"),
        ('=PV(0.05,5,500,1000,"1")', -3056.50141854964),
        ('=PMT(0.01,12,200,-300,"TRUE")', Error.VALUE),
        ("=VDB(1,0,14,2.5,3.5,1.25)", 0.07074765193864536),
        ("=VDB(1,0,14,13.5,14,1.25)", 0.03436314522734203),
        ("=VDB(1,0,14,13,14,1.25)", 0.06866789938377948),
        ("=VDB(2400,300,3650,0,3650)", 2100),
        ("=FREQUENCY(A1:A5,B2)", [[2], [3]]),
        ("=Z.TEST(B1:B5,0,2)", Error.DIV0),
        ("=SUMPRODUCT(B1:B1,A1:A1)", Error.VALUE),
        ("=SUMPRODUCT(B1:B5,A1:A5)", -4),
        ('=MODE(A1,"1",2)', Error.VALUE),
        ('=MODE.SNGL(A1:A2,A2:A3,"")', 2),
        ("=T(A1:B1)", ""),
        ("=XIRR(C1:C6,D1:D6)", 0.5993197500705721),
        ("=IRR({-7,9,#N/A})", Error.VALUE),
        ('=REGEXEXTRACT("b","(b)|(c)",2)', [["b", Error.NA]]),
        ("=YEARFRAC(1987,345,1)", 4.496576905522592),
        ("=TRIMRANGE(A1:A5,2.3)", Error.VALUE),
        ("=ROWS((A1:A2,B1:B2))", Error.REF),
    ],
)
def test_result(formula, expected):
    assert calc(formula, A1=CELLS) == close_to(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("number", "code", "expected"),
    [
        (23.75, r"#\:#=/=#", "23:3=/=4"),
        (0.75, r"#\:#/#", "3/4"),
        (0.75, r"0\:#/#", "0:3/4"),
        (1, r"#\:#/#", "1"),
        (1, r"#\:?/?", "1    "),
        (1, r"#\:0/0", "1:0/1"),
        (-1, "[m]", "-1440"),
        (-1, "[m]:s", Error.VALUE),
        (2958466, "[h]", "71003184"),
        (3.14159, "s:m [hh]", "53:23 75"),
        (3.14159, "[h] h", "75 75"),
        (3.14159, "0.00e+00", "3.14e+00"),
        (123456.789, "0.0|E+|0", "1.2|E|+5"),
        (890123.456, "0,x#.0", "89012x3.5"),
        (890123.456789, "#.###x,##", "890123.456x,79"),
        (1234567, "0.0,,", "1.2"),
    ],
)
def test_number_format(number, code, expected):
    assert calc("=TEXT(A1,B1)", A1=number, B1=code) == expected


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("a王", r"[\x{4e00}-\x{9fa5}]", "王"),
        ("a😀", r"\x{1F600}", "😀"),
        ("ba", r"\o{141}", "a"),
        ("ab a.b", r"\Qa.\Eb", "a.b"),
        ("abb", r"(?<x>.)\k<x>", "bb"),
        ("abb", r"(?'x'.)\g{1}", "bb"),
        ("ab\n", r"\N\Z", "b"),
        ("ab\n", r"b\z", Error.NA),
        (" a ", r"\H", "a"),
        (r"a\x{41}", r"\\x\{41}", r"\x{41}"),
        ("a]z", r"[]z]+", "]z"),
    ],
)
def test_pcre_syntax(text, pattern, expected):
    assert calc("=REGEXEXTRACT(A1,B1)", A1=text, B1=pattern) == expected


@pytest.mark.parametrize("pattern", ["(*UCP)a", "(?U)a+", r"(a)\g{-1}", r"[\H]"])
def test_pcre_syntax_that_cannot_be_run_gets_no_result(pattern):
    with pytest.raises(NotCalculated, match="regular expression"):
        calc('=REGEXTEST("aa",A1)', A1=pattern)


def test_formula_text_is_in_the_language_of_the_region():
    cells = Cells()
    cells.workbook.settings = cells.workbook.settings._replace(usual_region=REGIONS["nb"])
    cells["A1"] = "=SUM(1.5,2)"
    assert cells.evaluate("=FORMULATEXT(A1)") == "=SUMMER(1,5;2)"
