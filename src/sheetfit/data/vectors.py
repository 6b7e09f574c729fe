"""Vectors: part of one column or one row, so that data in rows need no code of their own."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Address, Area, column_letters, true_spans
from sheetfit.values import Boxed, Mask, is_blank

_EDGE_SEARCH = 1000  # lines on each side that are searched for the edge of a table


class Vector(NamedTuple):
    """Rows `first` to `last` of the column `place`; with `in_rows`, the other way round."""

    sheet: Sheet
    in_rows: bool
    place: int
    first: int
    last: int

    @classmethod
    def of(cls, sheet: Sheet, area: Area, in_rows: bool | None = None) -> list["Vector"]:
        """An area's columns or rows. By default, only an area that is one row high is a row."""
        if in_rows is None:
            in_rows = area.height == 1 and area.width > 1
        top, left, bottom, right = _transposed(area) if in_rows else area
        return [cls(sheet, in_rows, place, top, bottom) for place in range(left, right + 1)]

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @property
    def area(self) -> Area:
        area = Area(self.first, self.place, self.last, self.place)
        return _transposed(area) if self.in_rows else area

    @property
    def address(self) -> Address:
        return Address(self.sheet.name, self.area)

    def read(self) -> Boxed:
        """Its values, which must have been calculated."""
        return self.sheet.read(self.area).ravel()

    def at(self, position: int) -> "Vector":
        """Its one cell at a position."""
        return self._replace(first=position, last=position)

    def between(self, first: int, last: int) -> "Vector":
        return self._replace(first=first, last=last)

    def beside(self, steps: int) -> "Vector":
        """The parallel vector that is some columns, or rows, away."""
        return self._replace(place=self.place + steps)

    def across(self, position: int, first: int, last: int) -> "Vector":
        """The line that crosses this one at a position."""
        return Vector(self.sheet, not self.in_rows, position, first, last)

    def part_in(self, area: Area) -> "Vector | None":
        """The part of it that lies in an area, if any."""
        overlap = self.area.overlap(area)
        return overlap and Vector.of(self.sheet, overlap, self.in_rows)[0]

    def onward(self, excluded: Iterable[Address] = ()) -> "Vector":
        """The vector run on to the last cell in use, or up to an excluded one. It may be empty."""
        rest = self._replace(last=limits.COLUMNS if self.in_rows else limits.ROWS)
        used = self.sheet.used(rest.area)
        last = (used.right if self.in_rows else used.bottom) if used else self.first - 1
        for address in excluded:
            if address.sheet == self.sheet.name and (part := rest.part_in(address.area)):
                last = min(last, part.first - 1)
        return self._replace(last=last)

    def adjoining(self) -> range:
        """The places of the lines around this one, up to one that is empty along all of it."""
        widest = limits.ROWS if self.in_rows else limits.COLUMNS
        first, last = max(self.place - _EDGE_SEARCH, 1), min(self.place + _EDGE_SEARCH, widest)
        area = self._replace(place=first).area.span(self._replace(place=last).area)
        filled = np.asarray(~is_blank(self.sheet.read(area)).all(axis=int(self.in_rows)))
        filled[self.place - first] = True
        return next(range(a, b + 1) for a, b in true_spans(filled, first) if b >= self.place)

    def within(self, addresses: Iterable[Address]) -> Mask:
        """A mask of its cells that lie in any of the addresses."""
        chosen = np.zeros(self.length, bool)
        for address in addresses:
            if part := self.part_in(address.area):
                chosen[part.first - self.first : part.last - self.first + 1] = True
        return chosen

    def cells(self, chosen: Mask) -> tuple[Address, ...]:
        """The addresses of the chosen cells, with neighbours joined."""
        if not chosen.any():
            return ()
        name, place, spans = self.sheet.name, self.place, true_spans(chosen, self.first)
        if self.in_rows:
            return tuple(Address(name, Area(place, first, place, last)) for first, last in spans)
        return tuple(Address(name, Area(first, place, last, place)) for first, last in spans)

    def positions(self, chosen: Mask) -> str:
        """The rows of the chosen cells as `5,7-9`; for data in rows, their columns as `E,G-I`."""
        name = column_letters if self.in_rows else str
        spans = true_spans(chosen, self.first)
        return ",".join("-".join(dict.fromkeys(map(name, span))) for span in spans)


def _transposed(area: Area) -> Area:
    return Area(area.left, area.top, area.right, area.bottom)
