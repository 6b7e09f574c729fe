"""Python, NumPy and pandas values as cell values."""

from datetime import date, datetime
from decimal import Decimal
from math import isnan

import numpy as np
import pandas as pd
import pytest
from openpyxl.utils.datetime import to_excel

from sheetfit.data.python_values import as_array, as_cell_value, as_number
from sheetfit.errors import SheetfitError


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s")])
def test_every_kind_of_missing_value_is_missing(missing):
    assert isnan(as_number(missing))
    assert as_cell_value(missing) == (None, None)


@pytest.mark.parametrize(
    "day", [date(2024, 5, 17), np.datetime64("2024-05-17"), pd.Timestamp(2024, 5, 17)]
)
def test_a_date_is_its_serial_number(day):
    assert as_number(day) == to_excel(datetime(2024, 5, 17))
    assert as_cell_value(day) == (as_number(day), "yyyy-mm-dd")


def test_numbers_of_any_type_are_doubles_and_text_is_none():
    assert [as_number(item) for item in (np.True_, Decimal("1.5"), "2", 1j)] == [1, 1.5, None, None]
    with pytest.raises(SheetfitError, match="cannot hold inf"):
        as_cell_value(float("inf"))


def test_an_array_keeps_mixed_types_and_what_is_masked():
    assert as_array([1, "a", True]).tolist() == [1, "a", True]
    assert as_array(np.ma.array([1, 2], mask=[False, True])).tolist() == [1, None]
