"""A number or date means the same in a cell, in an option and in a CSV file."""

from datetime import datetime

import pytest
from openpyxl.utils.datetime import to_excel

import sheetfit
from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.constants import read_number


@pytest.mark.parametrize(
    ("text", "locale", "value"),
    [
        ("1.234", "nb", 1234),
        ("1.234", "en", 1.234),
        ("1,234", "en", 1234),
        ("1 234,5", "nb", 1234.5),
        ("12,5 %", "nb", 0.125),
        ("(12)", "en", -12),
        ("１２.５", "zh-TW", 12.5),
        ("5 mai 2024", "nb", to_excel(datetime(2024, 5, 5))),
        ("01/02/2024", "nb", to_excel(datetime(2024, 2, 1))),
        ("01/02/2024", "en", to_excel(datetime(2024, 1, 2))),
    ],
)
def test_every_way_in_gives_one_value(text, locale, value):
    book = sheetfit.open(f"x;y\n{text};1\n".encode(), locale=locale)
    book["C2"] = text
    assert book.evaluate("=A2+0") == book.evaluate("=C2+0") == value
    assert read_number(text, locale_named(locale)) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [("1 1/2", 1.5), ("100:30", 100.5 / 24), ("1.2.24", to_excel(datetime(2024, 2, 1)))],
)
def test_excels_shorthands_may_be_typed(text, value):
    assert read_number(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "code"),
    [("1,234", "ambiguous"), ("01/02/2024", "ambiguous"), ("ten", "not_a_number")],
)
def test_an_option_is_refused_unless_it_has_one_reading(text, code):
    with pytest.raises(SheetfitError) as refusal:
        read_number(text)
    assert refusal.value.code == f"input.{code}"
