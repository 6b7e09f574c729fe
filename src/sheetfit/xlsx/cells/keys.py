"""A cell's row and column as one integer, which sorts in the order that files list cells."""

from functools import cache

import numpy as np

from sheetfit import limits
from sheetfit.formula.address import Area
from sheetfit.values import Ints
from sheetfit.xlsx.cells.spans import Strings

_COLUMN_BITS = 15


def keys_of(rows: Ints | int, columns: Ints | int) -> Ints:
    return np.left_shift(rows, _COLUMN_BITS) | columns


def keys_in(area: Area) -> Ints:
    rows, columns = np.arange(area.top, area.bottom + 1), np.arange(area.left, area.right + 1)
    return keys_of(rows[:, None], columns)


def rows_of(keys: Ints) -> Ints:
    return keys >> _COLUMN_BITS


def columns_of(keys: Ints) -> Ints:
    return keys & (1 << _COLUMN_BITS) - 1


def indexes_in(ordered: Ints, wanted: Ints) -> Ints:
    """The index of each wanted number among the ordered ones, or -1."""
    if not len(ordered):
        return np.full(np.shape(wanted), -1)
    places = ordered.searchsorted(wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)


def row_names(rows: Ints) -> Strings:
    """Row numbers as text. Those that are off the sheet get the nearest name there is."""
    highest = min(max(int(rows.max()), 0), limits.ROWS)
    return _numerals(highest.bit_length()).take(rows, mode="clip")


def column_names(columns: Ints) -> Strings:
    return _letters(int(columns.max()) > 26).take(columns, mode="clip")


def cell_names(keys: Ints) -> Strings:
    return np.strings.add(column_names(columns_of(keys)), row_names(rows_of(keys)))


@cache
def _numerals(bits: int) -> Strings:
    """The numerals from 0 up to 2**bits, as text."""
    count = min(1 << bits, limits.ROWS + 2)
    if count <= 16:
        return np.arange(count).astype("S2")
    # Each is a shorter numeral and one more digit.
    tens = np.concatenate([[b""], _numerals(bits - 3)[1 : count // 10 + 1]])
    numerals = np.strings.add(tens[:, None], np.arange(10).astype("S1"))
    return numerals.ravel()[:count].astype(f"S{len(str(count))}")


@cache
def _letters(beyond_z: bool) -> Strings:
    """Column names by number: A to Z, or all of them."""
    one = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "S1")
    if not beyond_z:
        return np.concatenate([[b""], one])
    two = np.strings.add(one[:, None], one).ravel()
    return np.concatenate([[b""], one, two, np.strings.add(two[:, None], one).ravel()])
