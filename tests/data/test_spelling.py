from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904, to_excel

from sheetfit.data.text_values.text_columns import ambiguity, conventions_of, read_column


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("12,5", 12.5),
        (" 12.5 ", 12.5),
        ("1 234,5", 1234.5),
        ("1\xa0234\u202f567", 1234567),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1234567),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("0,123", 0.123),
        ("1234,567", 1234.567),
        (",5", 0.5),
        ("5 %", 0.05),
        ("5,1%", 0.051),
        ("−3", -3),
        ("3.5-", -3.5),
        ("(3.5)", -3.5),
        ("($1,200.50)", -1200.5),
        ("-$5", -5),
        ("kr 1 200,-", 1200),
        ("12,50 €", 12.5),
        ("NT$300", 300),
        ("1,5E-03", 0.0015),
        ("1.500000e+00", 1.5),
        ("１２．５", 12.5),
    ],
)
def test_numbers(text, number):
    assert read_column([text]).values.tolist() == [number]


@pytest.mark.parametrize(
    "text",
    [
        *("", "-", ".", "nan", "inf", "1e999", "ca. 5", "12 34", "1,2,3", "1.2.3", "10²", "1_000"),
        *("--5", "(5", "=1+1", "5 kg", "a\0001", "1\n2", "2024-02-30", "13/13/2024", "1899-12-31"),
        *("3 apples 2024", "٣", "1,23,456,7", "24-01-31"),
    ],
)
def test_other_text_is_no_number(text):
    reading = read_column([text, "7"])
    assert np.isnan(reading.values[0])
    assert (reading.values[1], reading.ambiguous) == (7, [])


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-01-31",
            "2024/1/31",
            "31/01/2024",
            "1/31/2024",
            "1/31/24",
            "31.01.2024",
            "31.01.24",
        ),
        *("31 Jan 2024", "31-Jan-24", "31. januar 2024", "January 31, 2024", "2024年1月31日"),
    ],
)
def test_dates(text):
    reading = read_column([text])
    assert reading.values.tolist() == [to_excel(datetime(2024, 1, 31))]
    assert reading.is_date


def test_times_months_and_the_ends_of_the_calendar():
    texts = ["2024-01-31T18:30:15", "1/31/2024 6:30 PM", "2024-03", "1900-02-28", "1900-03-01"]
    moments = [(2024, 1, 31, 18, 30, 15), (2024, 1, 31, 18, 30), (2024, 3, 1)]
    expected = [*(to_excel(datetime(*moment)) for moment in moments), 59, 61]
    assert read_column(texts).values == pytest.approx(expected, abs=1e-9)
    assert read_column(["36:00"]).values[0] == 1.5
    in_1904 = read_column(["2024-03-01"], date1904=True).values[0]
    assert in_1904 == to_excel(datetime(2024, 3, 1), CALENDAR_MAC_1904)


def test_seasons_are_not_months():
    assert np.isnan(read_column(["2011-12", "2012-13"]).values).all()


def test_the_column_settles_before_the_habit_given():
    assert read_column(["1,234", "2,5"], mark=".").values.tolist() == [1.234, 2.5]
    assert read_column(["1,234", "1,234,567"]).values.tolist() == [1234, 1234567]
    assert read_column(["1,234"], *conventions_of("en")).values.tolist() == [1234]
    assert read_column(["1,234"], *conventions_of("pt-BR")).values.tolist() == [1.234]
    february = to_excel(datetime(2024, 2, 1))
    assert read_column(["01/02/2024", "13/02/2024"]).values[0] == february
    assert read_column(["01/02/2024"], *conventions_of("en-GB")).values[0] == february


def test_what_nothing_settles_is_not_guessed():
    reading = read_column(["5", "1,234", "01/02/2024", "02/02/2024"])
    assert reading.ambiguous == [1, 2]
    assert np.isnan(reading.values[1:3]).all()
    assert read_column(["1,5", "2.5", "1,234"]).ambiguous == [2]


def test_the_refusal_names_the_cell_and_the_option():
    assert str(ambiguity("1,234", "Data!B2")) == (
        'Data!B2 holds "1,234", which can be read two ways; '
        "add `locale=` en if it is 1234, or `locale=` nb if it is 1.234"
    )
    assert "if the day comes first" in str(ambiguity("01/02/2024", "A2"))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_every_double_comes_back_exactly(numbers):
    texts = [repr(number).replace(".", ",") for number in numbers]
    assert read_column(texts, mark=",").values.tolist() == numbers


def test_dollars_have_thousands_and_a_scale_is_no_amount():
    assert read_column(["$290,000", "'12"]).values.tolist() == [290000, 12]
    assert np.isnan(read_column(["1000 kr", "290"]).values[0])
    assert read_column(["1000 kr", "290 kr"]).values.tolist() == [1000, 290]
