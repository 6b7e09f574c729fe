"""A1 addresses. Rows and columns count from 1, and areas include both ends, as in Excel."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sheetfit.limits import COLUMNS, ROWS
from sheetfit.values import Ints, Mask

_PLAIN_SHEET = r"[^\W\d][\w.]*"
_R1C1_START = r"(?i)(?:R|C|RC)\d+\D"  # as in R2data, which Excel refuses when typed unquoted
# Excel reads these as a cell or a logical, and likewise all that start as an R1C1 reference does.
_MISREAD_SHEET = r"(?i)[A-Z]{1,3}\d+|R|C|RC|(R|C|RC)\d.*|TRUE|FALSE"
_CORNER = r"(?:\$?([A-Za-z]{1,3}))?(?:\$?([0-9]{1,7}))?"
_AREA = re.compile(f"{_CORNER}(?::{_CORNER})?")


@cache
def column_letters(column: int) -> str:
    """The letters of a column: 28 is "AB"."""
    rest, last = divmod(column - 1, 26)
    return (column_letters(rest) if rest else "") + chr(ord("A") + last)


@cache
def column_number(letters: str) -> int:
    """The number of a column: "AB" is 28."""
    rest = column_number(letters[:-1]) if len(letters) > 1 else 0
    return rest * 26 + ord(letters[-1].upper()) - ord("A") + 1


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def quote_sheet(name: str) -> str:
    """A sheet's name as it stands before the "!", in quotes if Excel needs them."""
    plain = re.fullmatch(_PLAIN_SHEET, name)
    misread = re.fullmatch(_MISREAD_SHEET, name)
    return name if plain and not misread else "'" + name.replace("'", "''") + "'"


class Area(NamedTuple):
    """A rectangle of cells."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def cell(cls, row: int, column: int) -> "Area":
        return cls(row, column, row, column)

    @classmethod
    def sized(cls, top: int, left: int, height: int, width: int) -> "Area":
        return cls(top, left, top + height - 1, left + width - 1)

    @classmethod
    def parse(cls, text: str) -> "Area":
        """Read `B2`, `$B$2:C9`, `B:C` or `2:9`. Anything else is a ValueError."""
        if found := _AREA.fullmatch(text):
            left, top, right, bottom = found.groups()
            if ":" not in text and left and top:
                right, bottom = left, top
            if bool(left) == bool(right) and bool(top) == bool(bottom) and (left or top):
                top, bottom = (int(top), int(bottom)) if top else (1, ROWS)
                left, right = (column_number(left), column_number(right)) if left else (1, COLUMNS)
                if top > bottom:
                    top, bottom = bottom, top
                if left > right:
                    left, right = right, left
                if top >= 1 and bottom <= ROWS and right <= COLUMNS:
                    return cls(top, left, bottom, right)
        raise ValueError(f"{text!r} is not a cell or a range")

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def size(self) -> int:
        return (self.bottom - self.top + 1) * (self.right - self.left + 1)

    @property
    def on_sheet(self) -> bool:
        return self.top >= 1 and self.left >= 1 and self.bottom <= ROWS and self.right <= COLUMNS

    def holds(self, row: int, column: int) -> bool:
        """True if the cell is inside the area."""
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def overlap(self, other: "Area") -> "Area | None":
        """The cells that the two areas have in common, or None."""
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        left, right = max(self.left, other.left), min(self.right, other.right)
        return Area(top, left, bottom, right) if top <= bottom and left <= right else None

    def span(self, other: "Area") -> "Area":
        """The smallest area that holds both."""
        top, bottom = min(self.top, other.top), max(self.bottom, other.bottom)
        return Area(top, min(self.left, other.left), bottom, max(self.right, other.right))

    def without(self, other: "Area") -> list["Area"]:
        """The cells that are not in the other area, as up to four areas."""
        hole = self.overlap(other)
        if hole is None:
            return [self]
        around = (
            self._replace(bottom=hole.top - 1),
            hole._replace(left=self.left, right=hole.left - 1),
            hole._replace(left=hole.right + 1, right=self.right),
            self._replace(top=hole.bottom + 1),
        )
        return [area for area in around if area.height > 0 and area.width > 0]

    def moved(self, rows: int, columns: int) -> "Area":
        return Area(self.top + rows, self.left + columns, self.bottom + rows, self.right + columns)

    def cells(self) -> Iterator[tuple[int, int]]:
        """Each (row, column), row by row."""
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield row, column

    def text(self, dollar: str = "") -> str:
        """The area in A1 notation, with `dollar` before each row and column."""
        left, right = dollar + column_letters(self.left), dollar + column_letters(self.right)
        top, bottom = f"{dollar}{self.top}", f"{dollar}{self.bottom}"
        if self.width == COLUMNS:
            return f"{top}:{bottom}"
        if self.height == ROWS:
            return f"{left}:{right}"
        return left + top if self.size == 1 else f"{left}{top}:{right}{bottom}"

    def __str__(self) -> str:
        return self.text()


class Address(NamedTuple):
    """An area on a named sheet."""

    sheet: str
    area: Area

    def overlaps(self, other: "Address") -> bool:
        """True if the two have a cell in common."""
        return self.sheet == other.sheet and self.area.overlap(other.area) is not None

    def absolute(self) -> str:
        """The address as formulas and defined names hold it: `'My data'!$A$1:$B$9`."""
        return f"{quote_sheet(self.sheet)}!{self.area.text('$')}"

    def __str__(self) -> str:
        """For people and JSON: `Ark1!E2`, though files quote a name that looks like a cell."""
        plain = re.fullmatch(_PLAIN_SHEET, self.sheet) and not re.match(_R1C1_START, self.sheet)
        return f"{self.sheet if plain else quote_sheet(self.sheet)}!{self.area}"


class AddressSet:
    """An unchangeable set of addresses on any sheets, in the order that they were given."""

    def __init__(self, addresses: Iterable[Address] = ()) -> None:
        self._addresses = tuple(dict.fromkeys(addresses))

    def on(self, sheet: str) -> list[Area]:
        """The areas on one sheet."""
        return [address.area for address in self._addresses if address.sheet == sheet]

    def overlaps(self, address: Address) -> bool:
        """True if any cell of the address is in the set."""
        return any(map(address.overlaps, self._addresses))

    def __or__(self, others: Iterable[Address]) -> "AddressSet":
        return AddressSet((*self._addresses, *others))

    def __iter__(self) -> Iterator[Address]:
        return iter(self._addresses)

    def __len__(self) -> int:
        return len(self._addresses)


NO_ADDRESSES = AddressSet()


def true_spans(mask: Mask, start: int = 0) -> list[tuple[int, int]]:
    """The first and last position of each unbroken span of True, counted from `start`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)) + start
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist()))


def areas_of(mask: Mask, within: Area) -> list[Area]:
    """The cells of an area where a mask of its size is True, as unbroken pieces of columns."""
    columns = mask.reshape(within.height, within.width).T
    return [
        Area(top, column, bottom, column)
        for column, cells in enumerate(columns, within.left)
        for top, bottom in true_spans(cells, within.top)
    ]


def areas_of_cells(rows: Ints, columns: Ints) -> list[Area]:
    """The cells in the order given, with each joined to the one before it if that is just above."""
    if not len(rows):
        return []
    breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(columns) != 0))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, -1)
    edges = (rows[firsts], columns[firsts], rows[lasts], columns[lasts])
    return list(map(Area, *(edge.tolist() for edge in edges)))
