"""A column of data as an analysis sees it."""

from typing import NamedTuple

from sheetfit.data.detection.labels import name_and_unit
from sheetfit.data.vectors import Vector
from sheetfit.formula.address import Address
from sheetfit.values import Floats, Mask, is_number

ROW_NUMBERS = -1  # in place of a column: 1, 2, 3 and so on, down the rows of the data


class TermSource(NamedTuple):
    """Where a term's values come from: one of a data set's columns, or a formula over some."""

    columns: tuple[int, ...]  # by their places
    formula: str = ""  # see term_formulas.py
    name: str = ""  # of a formula, as it was typed
    lag: int = 0
    is_category: bool = False  # even if it holds numbers


class Variable(NamedTuple):
    """One column of data, as numbers, with the cells that it comes from."""

    name: str  # "" if it has no label
    line: Vector  # its values, without the label
    label: Address | None
    values: Floats  # NaN where there is none
    converted: Mask  # numbers that are stored as text
    is_date: bool
    categories: tuple[str, ...]  # if it has any, its values are places among them
    blank: Mask
    skipped: Mask  # totals and other cells that are not data, and have a note already
    is_found: bool = False  # its cells were found by us, and not given
    excluded: Mask | bool = False  # those of the skipped cells that the user asked to leave out
    term: TermSource | None = None

    @property
    def is_derived(self) -> bool:
        """True if its values are not those of its own cells, but a formula's or a lag's."""
        return self.term is not None and bool(self.term.formula or self.term.lag)

    @property
    def address(self) -> Address:
        return self.line.address

    @property
    def in_rows(self) -> bool:
        return self.line.in_rows

    @property
    def bare_name(self) -> str:
        return name_and_unit(self.name)[0]

    @property
    def unit(self) -> str:
        return name_and_unit(self.name)[1]

    @property
    def is_plain(self) -> bool:
        """True if every cell holds a real number, so that a formula can take them as they are."""
        if self.categories or self.is_derived:
            return False
        return bool(is_number(self.values).all() and not self.converted.any())

    def cell(self, index: int) -> Address:
        return self.line.at(self.line.first + int(index)).address

    def cells(self, chosen: Mask) -> tuple[Address, ...]:
        return self.line.cells(chosen)

    def part(self, start: int, stop: int) -> "Variable":
        """The variable cut to the values from `start` up to `stop`."""
        if stop - start == len(self.values):
            return self
        return self._replace(
            line=self.line.between(self.line.first + start, self.line.first + stop - 1),
            values=self.values[start:stop],
            converted=self.converted[start:stop],
            blank=self.blank[start:stop],
            skipped=self.skipped[start:stop],
        )

    def __str__(self) -> str:
        return f"{self.name} ({self.address})" if self.name else str(self.address)
