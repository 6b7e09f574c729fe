from datetime import datetime

import pytest
from openpyxl.utils.datetime import to_excel

from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import LOCALES, locale_named
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_display, to_file
from sheetfit.formula.user_input.formulas import read_entries, read_formula
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.values import Error

NORWEGIAN, ENGLISH = "=SUMMER(1;2)", "=SUM(1,2)"


def saved(text, locale=None):
    return to_file(read_formula(text, locale and locale_named(locale), ["Pris"]))


def constant(text, *formulas, locale=None):
    return read_entries([text, *formulas], locale and locale_named(locale))[0]


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("=stigningstall(b2:b9;a2:a9)", "SLOPE(B2:B9,A2:A9)"),
        (r"=RETTLINJE(B2:B9;A2:A9^{1\2};SANN;USANN)", "LINEST(B2:B9,A2:A9^{1,2},TRUE,FALSE)"),
        ('=HVIS(A1>0,5;"a;b";#I/T)', 'IF(A1>0.5,"a;b",#N/A)'),
        ("=STDAV.S(Pris)", "_xlfn.STDEV.S(Pris)"),
        ("=STEIGUNG(B2:B9;A2:A9)", "SLOPE(B2:B9,A2:A9)"),
        ("=SLOPE(B2:B9;A2:A9)*1,5", "SLOPE(B2:B9,A2:A9)*1.5"),
        ("=NORM.INV(0,975;0;1)", "_xlfn.NORM.INV(0.975,0,1)"),
        ("=SUM(1,5)", "SUM(1,5)"),
        ("=SANN", "TRUE"),
        ("{=SUM(A1:A2*2)}", "SUM(A1:A2*2)"),
        (
            '=IF(A1=\u201ca\u201d,\u2018Ark 1\u2019!A1\u22121,"\u201c")',
            'IF(A1="a",\'Ark 1\'!A1-1,"\u201c")',
        ),
        ("=byrow(A1:B2,sum)", "_xlfn.BYROW(A1:B2,_xleta.SUM)"),
        ("=LET(f,LAMBDA(a,a),f(1))", "_xlfn.LET(_xlpm.f,_xlfn.LAMBDA(_xlpm.a,_xlpm.a),_xlpm.f(1))"),
    ],
)
def test_the_language_is_found(typed, text):
    assert saved(typed) == text


def test_a_given_locale_comes_first_and_english_after_it():
    assert saved("=TIME(A1)", "nb") == "HOUR(A1)"
    assert saved("=SLOPE(B2:B9,A2:A9)", "nb") == "SLOPE(B2:B9,A2:A9)"


@pytest.mark.parametrize("locale", LOCALES, ids=lambda locale: locale.code)
def test_every_function_survives_each_language(locale):
    for name in excel_functions().keys() - {"LAMBDA"}:
        tree = parse(f'{name}(1.5,,{{1.5,2;TRUE,#N/A}},(A1,B1),#VALUE!,"a,b",T[[#All],[a]])')
        assert read_formula(to_display(tree, locale), locale) == tree


@pytest.mark.parametrize(
    ("typed", "locale", "message"),
    [
        ("=STIGNINGSTAL(B2:B9;A2:A9)", None, "did you mean STIGNINGSTALL"),
        ("=SLOP(B2:B9,A2:A9)", None, "did you mean SLOPE"),
        ("=STEIGUNG(B2:B9;A2:A9)", "nb", "did you mean STIGNINGSTALL"),
        ("=STIGNINGSTALL(B2:B9,A2:A9)", None, "Norwegian, with ';' between"),
        ("=prs*2", None, "did you mean Pris"),
        ("=PI*2", None, r"did you mean PI\(\)"),
        ("=LET(a,a,1)", None, "a is not a name"),
        ("=TIME(1;2;3)", None, "`locale=`"),
        ("=MAX(0,1)", "nb", "`locale=`"),
        ("=A1*1,000", None, "two ways"),
        ("=SUM(1,2", None, r"closing \)"),
        ('="' + "a" * 256 + '"', None, "at most 255"),
    ],
)
def test_a_mistake_is_named(typed, locale, message):
    with pytest.raises(SheetfitError, match=message):
        saved(typed, locale)


def test_the_caret_stands_under_the_mistake():
    with pytest.raises(SheetfitError) as refusal:
        saved("=1+SUMM(A1)")
    _, formula, caret = str(refusal.value).splitlines()
    assert caret.index("^") == formula.index("SUMM")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (["12.5"], 12.5),
        (["12,5", NORWEGIAN], 12.5),
        (["1\u00a0234,5", NORWEGIAN], 1234.5),
        (["1,234", NORWEGIAN], 1.234),
        (["1,234", ENGLISH], 1234),
        (["12,5 %", NORWEGIAN], 0.125),
        (["kr 12,50", NORWEGIAN], 12.5),
        (["-3"], -3),
        (["2024-01-31"], to_excel(datetime(2024, 1, 31))),
        (["1.2.2024 06:00"], to_excel(datetime(2024, 2, 1, 6))),
        (["1/2/2024", NORWEGIAN], to_excel(datetime(2024, 2, 1))),
        (["1/2/2024", ENGLISH], to_excel(datetime(2024, 1, 2))),
        (["sann", NORWEGIAN], True),
        (["false"], False),
        (["Sand"], "Sand"),
        (["#I/T"], Error.NA),
        (["'12,5"], "12,5"),
        (["'=A1"], "=A1"),
        (["- see the note"], "- see the note"),
        (["mar1"], "mar1"),
        ([""], None),
    ],
)
def test_constants_follow_the_formulas(typed, value):
    assert constant(*typed).value == value


def test_dates_and_percentages_bring_a_format():
    assert constant("12,5", locale="nb") == (12.5, None)
    assert constant("5%") == (0.05, "0%")
    assert constant("18:00") == (0.75, "hh:mm")
    assert read_entries(["1904-01-02"], None, date1904=True) == [(1, "yyyy-mm-dd")]


@pytest.mark.parametrize(
    "typed",
    [
        ["12,5"],
        ["12,5", "=A1*2"],
        ["12,5", ENGLISH],
        ["12,5", ENGLISH, NORWEGIAN],
        ["1,234"],
        ["1.234", NORWEGIAN],
        ["1/2/2024"],
        ["31.02.2024"],
        ["1/2"],
        ["1e999"],
    ],
)
def test_an_unclear_number_is_refused_and_never_becomes_text(typed):
    with pytest.raises(SheetfitError):
        constant(*typed)


def test_a_leading_sign_may_start_a_formula():
    assert constant("-A1*2").tree == parse("-A1*2")
