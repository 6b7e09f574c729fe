"""Conversions between text and numbers follow the region that the saved results show."""

import io

import pytest
import xlsxwriter

import sheetfit
from sheetfit.engine.workbook import NotCalculated
from sheetfit.values import Error
from tests.xlsx.packages import loaded, written


def saved_with(*results):
    def fill(_, sheet):
        sheet.write("A1", 1.5)
        sheet.write_string("A2", "2,5")
        sheet.write_string("A3", "02/03/2023")
        for row, (formula, value) in enumerate(results):
            sheet.write_formula(row, 1, formula, None, value)

    return written(fill)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('=TEKST(1234,567;"0,00")', "1234,57"),
        ('=TEKST(1234,567;"# ##0,0 ""kr.""")', "1\xa0234,6 kr."),
        ('=TEKST(0,256;"0,0 %")', "25,6 %"),
        ('=TEKST(45322,75;"dd.mm.åååå tt:mm")', "31.01.2024 18:00"),
        ('=TEKST("a.b";"0,0")', "a.b"),
        ('=VERDI("1,5")', 1.5),
        ('=VERDI("kr 1 234,50")', 1234.5),
        ('="1,234"*2', 2.468),
        ('=VERDI("1.5")', Error.VALUE),
        ('=DATOVERDI("01.02.2024")', 45323),
        ('=VERDI("01.02.2024 18:00")', 45323.75),
        ('=1,5&""&SANN', "1,5SANN"),
        ("=FASTSATT(1234,5;1)", "1\xa0234,5"),
    ],
)
def test_the_locale_gives_the_region(formula, expected):
    assert sheetfit.evaluate(formula, locale="nb") == expected


@pytest.mark.parametrize("code", ["0.00", "yyyy", "mmmm", "dddd"])
def test_a_format_that_needs_another_language_is_not_guessed(code):
    with pytest.raises(NotCalculated):
        sheetfit.evaluate(f'=TEKST(45322;"{code}")', locale="nb")


def test_criteria_follow_the_region():
    book = sheetfit.open(locale="nb")
    book["A1"] = [1.5, 1.234, 3]
    assert book.evaluate('=ANTALL.HVIS(A1:A3;"1,5")') == 1
    assert book.evaluate('=ANTALL.HVIS(A1:A3;">"&A2)') == 2


@pytest.mark.parametrize(
    "result",
    [
        ('=A1&" kr"', "1,5 kr"),
        ("=A2*2", 5),
        ('="1,5"*2', 3),
        ('=TEXT(A1,"0,00")', "1,50"),
        ('=TEXT(A1*1000,"#.##0")', "1.500"),
        ("=DATEVALUE(A3)", 44987),
    ],
)
def test_recalculating_keeps_what_another_region_saved(result):
    book = sheetfit.open(saved_with(result))
    assert book.recalc() == []
    assert loaded(book.to_bytes(), values=True)["B1"].value == result[1]


def test_the_region_outlasts_an_edit_of_the_cell_that_shows_it():
    book = sheetfit.open(saved_with(('=A1&" kr"', "1,5 kr")))
    book["A1"] = 7.25
    assert book["B1"] == "7,25 kr"


def test_saved_results_outweigh_the_locale():
    book = sheetfit.open(saved_with(('=A1&" kr"', "1.5 kr")), locale="nb")
    assert book["B1"] == "1.5 kr"


def test_results_that_were_never_calculated_show_no_region():
    book = sheetfit.open(saved_with(('=IFERROR("1.5"*2,0)&A1', 0), ('=IFERROR("1.5"*2,0)', 0)))
    assert book["B1:B2"] == [["31.5"], [3]]


@pytest.mark.parametrize("locale", [None, "nb"])
@pytest.mark.parametrize(("code", "expected"), [("0.00", "1.50"), ("0,00", "1,50")])
def test_a_number_format_shows_the_region_without_a_saved_result(code, expected, locale):
    assert sheetfit.open(saved_with((f'=TEXT(A1,"{code}")', "")), locale=locale)["B1"] == expected


def test_inline_text_on_a_sheet_that_is_not_yet_read_shows_the_region():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1.5)
        sheet.write_formula("B1", '=FIND(",",A1&"")', None, 2)
        workbook.add_worksheet("Other").write_string("A1", "2,5")
    book = sheetfit.open(file.getvalue())
    assert book["B1"] == 2


def test_a_cell_that_fails_in_every_region_does_not_hide_the_right_one():
    book = sheetfit.open(saved_with(("=_xll.Price(A1)", 7), ("=A2*2", 5)))
    assert [problem.kept for problem in book.recalc()] == [True]
    assert book["B1:B2"] == [[7], [5]]
