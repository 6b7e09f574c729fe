import contextlib
import html
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import LOCALES
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_display, to_file
from sheetfit.formula.tree import Call, Constant, Operation
from sheetfit.formula.user_input.formulas import read_entries
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.functions.catalogue import all_functions
from tests.places import SHARED, needs_shared

AS_EXCEL_SAVES = [
    '-A1^2%+(B$2-1.5E-20)*$C3&"a""b"<>TRUE',
    "SUM('Ark 1'!A:B,Jan:Dec!$1:2,'a b:c'!A1,'O''Neil'!A1,'A1'!B2,(A1,B2),A1:B2 B1:C3)",
    "IF(A1,,#N/A)",
    'INDEX({1,-2;"a",FALSE},1,1):B2',
    "_xlfn.STDEV.S(_xlfn.ANCHORARRAY(A1),_xlfn.SINGLE(B:B))",
    "_xlfn._xlws.SORT(_xlfn.SORTBY(A1:A2,B1:B2))",
    "_xlfn.LET(_xlpm.x,x,_xlpm.f,_xlfn.LAMBDA(_xlpm.a,_xlop.b,_xlpm.a),_xlpm.f(_xlpm.x))+x",
    "_xlfn.LAMBDA(_xlpm.x,_xlpm.x)(2)",
    "_xlfn.BYROW(A1:C3,_xleta.SUM)",
    "T[a b]+T[[#This Row],[a'#]]+T[[#Headers],[a]:[b]]+T[#All]+T[]+T[[ a]]",
    "[1]Sheet1!A1+Data!rate",
]


@pytest.mark.parametrize("text", AS_EXCEL_SAVES)
def test_a_saved_formula_prints_as_it_was(text):
    assert to_file(parse(text)) == text


def test_the_display_has_no_prefixes():
    tree = parse("_xlfn.SINGLE(A:A)+_xlfn.STDEV.S(_xlfn.ANCHORARRAY(A1),T[[#This Row],[a b]])")
    assert to_display(tree) == "=@A:A+STDEV.S(A1#,T[@[a b]])"


@pytest.mark.parametrize(
    ("tree", "text"),
    [
        (Operation("*", (parse("1+2"), parse("3*4"))), "(1+2)*(3*4)"),
        (Operation("-", (parse("1-2"), Constant(-3.0))), "1-2--3"),
        (Operation("-", (parse("2^2"),)), "-(2^2)"),
        (Operation("%", (parse("1+2"),)), "(1+2)%"),
        (Call("SUM", (parse("A1,B1,C1"),)), "SUM((A1,B1,C1))"),
    ],
)
def test_a_built_tree_gets_the_parentheses_it_needs(tree, text):
    assert to_file(tree) == text


def test_a_long_chain_needs_no_recursion():
    text = "+".join("1" * 4000)
    assert to_file(parse(text)) == text


@pytest.mark.parametrize(
    "text", ["(" * 70 + "1" + ")" * 70, "ABS(" * 70 + "1" + ")" * 70, "1+" * 5000 + "1"]
)
def test_excels_limits_hold(text):
    with pytest.raises(FormulaError, match="at most"):
        parse(text)


def test_every_calculated_function_is_one_of_excels():
    assert set(all_functions()) <= set(excel_functions())


@needs_shared
def test_real_formulas_print_back_with_the_same_meaning_and_prefixes():
    shapes = {}
    for path in (SHARED / "excel").rglob("*.xlsx"):
        with zipfile.ZipFile(path) as package:
            for part in package.namelist():
                if re.fullmatch(r"xl/worksheets/\w+\.xml", part):
                    for text in re.findall(rb"<f(?: [^>]*[^/])?>([^<]+)<", package.read(part)):
                        shapes[text.translate(None, b"0123456789")] = text
    assert len(shapes) > 1000
    for text in (html.unescape(text.decode()) for text in shapes.values()):
        printed = to_file(parse(text))
        assert parse(printed) == parse(text), text
        if "_TRO_" not in text:
            assert re.findall(r"_xl\w+\.", printed) == re.findall(r"_xl\w+\.", text), text


WORDS = [
    *"=+-*^&%@#:,;.\\(){}[]!$'\" <>“”",
    *("A1", "B:B", "1", "1,5", "1e999", "SUM(", "SUMMER(", "LET(", "LAMBDA(", "BYROW(", "x"),
    *("Ark1!", "#N/A", "#REF!", "TRUE", "SANN", "T[", "[#All]", "_xlfn.", "ß", "12:30", "kr"),
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["", "="]),
    st.lists(st.sampled_from(WORDS), max_size=8).map("".join) | st.text(max_size=8),
    st.sampled_from([None, *LOCALES[:2]]),
)
def test_any_entry_is_read_or_refused_and_what_is_read_can_be_saved(start, text, locale):
    entries = []
    with contextlib.suppress(SheetfitError):
        entries = read_entries([start + text], locale, ["x", "T"])
    for saved in (to_file(entry.tree) for entry in entries if hasattr(entry, "tree")):
        assert to_file(parse(saved)) == saved


def test_a_sheet_named_like_a_cell_is_quoted_only_in_files():
    address = Address("Ark1", Area.parse("E2"))
    assert (str(address), address.absolute()) == ("Ark1!E2", "'Ark1'!$E$2")
    assert to_file(parse(str(address))) == "'Ark1'!E2"
    assert str(address._replace(sheet="Ark 1")) == "'Ark 1'!E2"


def test_a_plain_column_name_after_a_keyword_needs_no_brackets():
    assert parse("T[[#This Row],Unit price]") == parse("T[[#This Row],[Unit price]]")
