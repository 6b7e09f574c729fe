"""Following excluded observations through a sort, by fingerprints of their values.

A defined name follows a row that is moved by inserting, but not one that is moved by sorting.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.values import BLANK, bits, is_number, is_text

_LOST_BITS = 16  # of a number, since LibreOffice saves only 15 digits
_PRIME = np.uint64(1_099_511_628_211)


class ExclusionTrace(NamedTuple):
    """The fingerprints by which some adjacent excluded rows are found after a sort."""

    rows: list[int]  # the fingerprint of each
    duplicates: list[int]  # how many rows of the data had that fingerprint
    before: int | None  # the fingerprints of the rows next to the stretch
    after: int | None


class ExclusionTracker:
    """The fingerprints of some variables' rows; with `as_saved`, as the opened file had them."""

    def __init__(
        self, workbook: Workbook, variables: Sequence[Address], as_saved: bool = False
    ) -> None:
        self._lines = [Vector.of(workbook.sheet(name), area)[0] for name, area in variables]
        self._fingerprints = _fingerprints(workbook, self._lines, as_saved)
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, fingerprint in enumerate(self._fingerprints):
            self._places[fingerprint].append(place)

    def trace(self, cells: Address) -> ExclusionTrace:
        """The trace by which these cells' rows can be found again."""
        _, places = self._locate(cells)
        rows = [self._fingerprints[place] for place in places]
        duplicates = [len(self._places[row]) for row in rows]
        return ExclusionTrace(
            rows,
            duplicates,
            self._fingerprint_at(places.start - 1),
            self._fingerprint_at(places.stop),
        )

    def find(self, excluded: Sequence[tuple[Address, ExclusionTrace]]) -> list[Address]:
        """The cells of the excluded observations now, from their former cells and their traces."""
        chosen: dict[Vector, set[int]] = defaultdict(set)
        moved = []
        for cells, trace in excluded:
            line, places = self._locate(cells)
            here = {self._fingerprints[place] for place in places}
            chosen[line] |= {place for place in places if self._fingerprints[place] in trace.rows}
            moved += [
                (cells, trace, index) for index, row in enumerate(trace.rows) if row not in here
            ]
        for cells, trace, index in moved:
            line, _ = self._locate(cells)
            chosen[line] |= set(self._new_places(cells, trace, index, chosen[line]))
        return [
            cells
            for line, places in chosen.items()
            for cells in line.cells(np.isin(np.arange(line.length), list(places)))
        ]

    def _new_places(
        self, cells: Address, trace: ExclusionTrace, index: int, taken: set[int]
    ) -> Iterator[int]:
        """The places of an excluded row that no longer holds what its trace says."""
        _, places = self._locate(cells)
        matches = self._places.get(trace.rows[index], [])
        free = [place for place in matches if place not in taken]
        around = zip((trace.before, trace.after), (places.start - 1, places.stop))
        if (
            free and len(matches) >= trace.duplicates[index]
        ):  # sorted; rows that are alike fit alike
            yield free[0]
        elif len(places) < len(trace.rows):  # deleted
            return
        elif all(
            then is None or then == self._fingerprint_at(place) for then, place in around
        ):  # corrected
            yield from places
        else:
            raise SheetfitError("reports.exclusion_lost", cells=cells)

    def _locate(self, cells: Address) -> tuple[Vector, range]:
        """The variable that holds the cells, and their places in it."""
        for line in self._lines:
            if line.sheet.name == cells.sheet and (part := line.part_in(cells.area)):
                return line, range(part.first - line.first, part.last - line.first + 1)
        return self._lines[0], range(0)

    def _fingerprint_at(self, place: int) -> int | None:
        return self._fingerprints[place] if 0 <= place < len(self._fingerprints) else None


def _fingerprints(workbook: Workbook, lines: Sequence[Vector], as_saved: bool) -> list[int]:
    """A hash of the values in each row."""
    prints = np.zeros(max(line.length for line in lines), np.uint64)
    for line in lines:
        cells = np.full(len(prints), BLANK)
        cells[: line.length] = line.sheet.saved.read(line.area).ravel() if as_saved else line.read()
        codes = bits(cells).astype(np.uint64)
        numbers, texts = is_number(cells), is_text(cells)
        codes[numbers] = (codes[numbers] + (1 << _LOST_BITS - 1)) >> _LOST_BITS
        spelled = workbook.texts.unbox_all(cells[texts])
        codes[texts] = [crc32(text.encode(errors="replace")) for text in spelled]
        prints = (prints ^ (prints >> 29)) * _PRIME + codes
    return list(prints.tolist())
