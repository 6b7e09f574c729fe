"""The cells that hold a column's data, with a note on each that is passed over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.data.detection.roles import Role, roles_in
from sheetfit.data.lines import Vector
from sheetfit.data.notes import Note, listed
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area, true_spans
from sheetfit.values import Mask, is_number, is_text
from sheetfit.xlsx.document import Document


class Source(NamedTuple):
    """The cells that a variable is to be read from."""

    line: Vector
    label: Vector | None = None
    notes: tuple[Note, ...] = ()  # the cells that they name are not data
    is_found: bool = False  # its end was found by us, and not given
    padding: int = 0  # cells at the end that only make it as long as its neighbours
    categories: tuple[str, ...] = ()  # if they are declared, and then even if they are numbers

    def noted(self, *kinds: str) -> Mask:
        """Which of its cells are named by a note of these kinds."""
        return self.line.within(a for n in self.notes if n.kind in kinds for a in n.addresses)

    def question(self, excluded: Mask | None = None) -> SheetfitError | None:
        """The refusal of rows that may or may not be data, unless the user has left them out."""
        line, unclear = self.line, self.noted("unclear") & ~self.noted("excluded")
        if excluded is not None:
            unclear &= ~excluded
        if not unclear.any():
            return None
        spans = [line.between(*span) for span in true_spans(unclear, line.first)]
        others = [line.between(*span) for span in true_spans(self.noted("totals"), line.first)]
        leaving = f" with --exclude {_as_option(others)}" if others else ""
        return SheetfitError(
            f"{listed(line.cells(unclear))} may be data, or else a total or another table; to "
            f"leave that out, give --exclude {_as_option(spans)}, and to use it, give the cells as "
            f"ranges, such as {line.address}{leaving}"
        )


def starting_at(
    workbook: Workbook, start: Vector, label: Vector | None, avoid: Sequence[Address] = ()
) -> Source | None:
    """The data from a cell onwards, if there are any."""
    if not start.area.on_sheet or (line := start.onward(avoid)).length < 1:
        return None
    excerpt = Excerpt(workbook, line, label)
    roles = roles_in(excerpt)
    if not len(kept := np.flatnonzero((roles == Role.DATA) | (roles == Role.UNCLEAR))):
        return None
    own, inside = excerpt.contents, np.arange(line.length) <= kept[-1]
    named = own.numbers | (own.words & inside)
    notes = [
        Note(role.name.lower(), cells)
        for role in Role
        if role >= Role.TITLE and (cells := line.cells(named & (roles == role)))
    ]
    return Source(line.between(line.first, line.first + int(kept[-1])), label, tuple(notes), True)


def grown(
    document: Document,
    address: Address,
    avoid: Sequence[Address] = (),
    ask: bool = False,
    detect: bool = False,
) -> Address:
    """A range with the rows of data that have since been added under it.

    It stops before an unclear row, or refuses it with `ask`. It also stops before a subtotal,
    unless the caller will `detect` the roles of its rows.
    """
    document.workbook.calculate()
    lines = Vector.of(document.workbook.sheet(address.sheet), address.area)
    rows = min(_rows_added(document.workbook, line, avoid, ask, detect) for line in lines)
    return Address(address.sheet, address.area.span(lines[0].at(lines[0].last + rows).area))


def rows_below(document: Document, ranges: Sequence[Address], avoid: Sequence[Address]) -> int:
    """For how many rows the data go on right under every one of the ranges."""
    lines = _lines(document.workbook, ranges)
    if not all(is_number(line.at(line.last + 1).read()).all() for line in lines):
        return 0
    return min(_rows_added(document.workbook, line, avoid) for line in lines)


def rows_above(document: Document, ranges: Sequence[Address]) -> int:
    """How many rows of numbers every one of the ranges has between its header and itself."""
    counts = []
    for line in _lines(document.workbook, ranges):
        upwards = line.between(1, line.first - 1).read()[::-1]
        others = np.flatnonzero(~is_number(upwards))
        counts.append(int(others[0]) if len(others) and is_text(upwards)[others[0]] else 0)
    return min(counts)


def _rows_added(
    workbook: Workbook,
    line: Vector,
    avoid: Sequence[Address],
    ask: bool = False,
    detect: bool = False,
) -> int:
    if not (source := starting_at(workbook, line, None, avoid)):
        return 0
    is_old = np.arange(source.line.length) < line.length
    if ask and (question := source.question(is_old)):
        raise question
    stops = source.noted("unclear") if detect else source.noted("unclear", "totals")
    return int(np.append(stops[line.length :], True).argmax())


def _lines(workbook: Workbook, ranges: Sequence[Address]) -> list[Vector]:
    """They all lie as the first does."""
    in_rows = ranges[0].area.height == 1
    return [
        line for name, area in ranges for line in Vector.of(workbook.sheet(name), area, in_rows)
    ]


def _as_option(spans: Sequence[Vector]) -> str:
    """As `5,7-9`, or as `E,G-I` for data in rows."""

    def name(position: int) -> str:
        return str(Area.cell(1, position))[:-1] if spans[0].in_rows else str(position)

    return ",".join("-".join(dict.fromkeys(map(name, (s.first, s.last)))) for s in spans)
