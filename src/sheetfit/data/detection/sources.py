"""The cells that hold a column's data, with a note on each that is passed over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.roles import Role, roles_in
from sheetfit.data.notes import Note, list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import NO_ADDRESSES, Address, AddressSet
from sheetfit.i18n.messages import Message
from sheetfit.values import Mask, is_number, is_text
from sheetfit.xlsx.document import Document


class DataRange(NamedTuple):
    """The cells that a variable is to be read from."""

    line: Vector
    label: Vector | None = None
    notes: tuple[Note, ...] = ()  # the cells that they name are not data
    is_found: bool = False  # its end was found by us, and not given
    padding: int = 0  # cells at the end that only make it as long as its neighbours
    categories: tuple[str, ...] = ()  # if they are declared, and then even if they are numbers

    def noted(self, *kinds: str) -> Mask:
        """A mask of its cells that a note of these kinds names."""
        return self.line.within(a for n in self.notes if n.kind in kinds for a in n.addresses)

    def refuse_unclear(self, ignored: Mask | None = None) -> None:
        """Refuse rows that may or may not be data, except the `ignored` ones."""
        line, unclear = self.line, self.noted("unclear") & ~self.noted("excluded")
        if ignored is not None:
            unclear &= ~ignored
        if not unclear.any():
            return
        example: Address | Message = line.address
        if (totals := self.noted("totals")).any():
            example = Message("data.range_without", cells=example, rows=line.positions(totals))
        cells, rows = list_addresses(line.cells(unclear)), line.positions(unclear)
        raise SheetfitError("data.unclear_rows", cells=cells, rows=rows, example=example)


def find_data(
    workbook: Workbook, start: Vector, label: Vector | None, excluded: AddressSet = NO_ADDRESSES
) -> DataRange | None:
    """The data from a cell onwards, with notes on the rows passed over; None if there are none."""
    if not start.area.on_sheet or (line := start.onward(excluded)).length < 1:
        return None
    excerpt = Excerpt(workbook, line, label)
    roles = roles_in(excerpt)
    if not len(kept := np.flatnonzero((roles == Role.DATA) | (roles == Role.UNCLEAR))):
        return None
    own, inside = excerpt.contents, np.arange(line.length) <= kept[-1]
    named = own.numbers | (own.words & inside)
    passed_over = map(Role, np.unique(roles[named & (roles >= Role.TITLE)]).tolist())
    notes = [Note(role.name.lower(), line.cells(named & (roles == role))) for role in passed_over]
    return DataRange(
        line.between(line.first, line.first + int(kept[-1])), label, tuple(notes), True
    )


def with_added_rows(
    document: Document,
    address: Address,
    excluded: AddressSet = NO_ADDRESSES,
    ask: bool = False,
    detect: bool = False,
) -> Address:
    """A range with the rows of data that have since been added under it.

    It stops before an unclear row, or refuses it with `ask`. It also stops before a subtotal,
    unless the caller will `detect` the roles of its rows.
    """
    document.workbook.calculate()
    lines = Vector.of(document.workbook.sheet(address.sheet), address.area)
    rows = min(_rows_added(document.workbook, line, excluded, ask, detect) for line in lines)
    return Address(address.sheet, address.area.span(lines[0].at(lines[0].last + rows).area))


def rows_below(document: Document, ranges: Sequence[Address], excluded: AddressSet) -> int:
    """The number of rows of data that follow right under every one of the ranges."""
    lines = _vectors(document.workbook, ranges)
    if not all(is_number(line.at(line.last + 1).read()).all() for line in lines):
        return 0
    return min(_rows_added(document.workbook, line, excluded) for line in lines)


def rows_above(document: Document, ranges: Sequence[Address]) -> int:
    """The number of rows of numbers between each of the ranges and its header, at the least."""
    counts = []
    for line in _vectors(document.workbook, ranges):
        upwards = line.between(1, line.first - 1).read()[::-1]
        others = np.flatnonzero(~is_number(upwards))
        counts.append(int(others[0]) if len(others) and is_text(upwards)[others[0]] else 0)
    return min(counts)


def _rows_added(
    workbook: Workbook, line: Vector, excluded: AddressSet, ask: bool = False, detect: bool = False
) -> int:
    """The number of rows of data under a vector. `ask` and `detect` are as in `with_added_rows`."""
    if not (source := find_data(workbook, line, None, excluded)):
        return 0
    if ask:
        source.refuse_unclear(ignored=np.arange(source.line.length) < line.length)
    stops = source.noted("unclear") if detect else source.noted("unclear", "totals")
    return int(np.append(stops[line.length :], True).argmax())


def _vectors(workbook: Workbook, ranges: Sequence[Address]) -> list[Vector]:
    """The ranges' columns, or their rows if the first range is one row."""
    in_rows = ranges[0].area.height == 1
    return [
        line for name, area in ranges for line in Vector.of(workbook.sheet(name), area, in_rows)
    ]
