"""Where a cell of the key would be in a submission, going by what stands around it."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address, Area
from sheetfit.grading.workbook.indexed import IndexedWorkbook

_MOST_TEXTS = 2_000  # landmarks, each of which is measured for every item
_MOST_REPEATS = 19  # a text that stands more often is data, and no landmark
_NEIGHBOURING = 3  # rows and columns between a cell and a landmark in the same table


class Placement(NamedTuple):
    """Where something of the key is expected in a submission."""

    address: Address
    is_agreed: bool  # the two nearest landmarks have moved alike
    has_neighbour: bool  # the nearest is close by


class Alignment:
    """A map from the key's cells to a submission's, by landmarks: cells known to correspond."""

    def __init__(self, key: IndexedWorkbook, book: IndexedWorkbook) -> None:
        self._key, self._book = key, book
        self._learnt: list[tuple[int, int]] = []
        self._by_sheet: dict[str, np.ndarray] | None = None
        self._placements: dict[Address, Placement] = {}

    def learn(self, key_index: int, index: int) -> None:
        """Add a landmark. It counts from the next `refresh`."""
        if min(key_index, index) >= 0:
            self._learnt.append((key_index, index))

    def refresh(self) -> None:
        self._by_sheet, self._placements = None, {}

    def expected(self, address: Address) -> Placement:
        """The address moved as its nearest landmark is."""
        if address not in self._placements:
            self._placements[address] = self._place(address)
        return self._placements[address]

    def expected_cell(self, key_index: int) -> int:
        sheet, row, column = self._key.cells.place(key_index)
        name, area = self.expected(Address(sheet, Area.cell(row, column))).address
        return self._book.cells.index_at(name, area.top, area.left)

    def _place(self, address: Address) -> Placement:
        landmarks, area = self._landmarks().get(address.sheet), address.area
        if landmarks is None:
            return Placement(Address(self._like_sheet(address.sheet), area), False, False)
        rows, columns = landmarks[:2]
        steps = np.abs(rows - area.top) + np.abs(columns - area.left)
        # Of equally near landmarks, one in the same row wins, and then one above.
        distance = 2 * steps + (rows != area.top) + (rows > area.top) / 2
        nearest = landmarks[2:, np.argsort(distance, kind="stable")[:2]].T.tolist()
        sheet, down, across = nearest[0]
        moved = area.moved(down, across)
        where = Address(self._book.cells.sheet_names[sheet], moved if moved.on_sheet else area)
        return Placement(where, nearest[0] == nearest[-1], bool(steps.min() <= _NEIGHBOURING))

    def _like_sheet(self, name: str) -> str:
        """The submission's sheet with this name, or else the one in the same position."""
        own, theirs = self._book.sheet_names, self._key.sheet_names
        place = theirs.index(name) if name in theirs else 0
        return name if name in own else own[min(place, len(own) - 1)]

    def _landmarks(self) -> dict[str, np.ndarray]:
        """For each key sheet: rows, columns, and the counterparts' sheets and offsets."""
        if self._by_sheet is None:
            key, own = self._key.cells, self._book.cells
            theirs, ours = np.array(self._shared_texts + self._learnt, int).reshape(-1, 2).T
            rows, columns = key.rows[theirs], key.columns[theirs]
            offsets = own.rows[ours] - rows, own.columns[ours] - columns
            table = np.array([rows, columns, own.sheets[ours], *offsets])
            self._by_sheet = {
                key.sheet_names[sheet]: table[:, key.sheets[theirs] == sheet]
                for sheet in set(key.sheets[theirs].tolist())
            }
        return self._by_sheet

    @cached_property
    def _shared_texts(self) -> list[tuple[int, int]]:
        """Index pairs of the texts that both workbooks have equally often, unique ones first."""
        own, pairs = self._book.labels.places, defaultdict[bool, list[tuple[int, int]]](list)
        for words, places in self._key.labels.places.items():
            if len(places) == len(own.get(words, ())) <= _MOST_REPEATS:
                pairs[len(places) > 1] += zip(places, own[words])
        return (pairs[False] + pairs[True])[:_MOST_TEXTS]
