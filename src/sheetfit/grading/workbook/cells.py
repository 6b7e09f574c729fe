"""A numbering of all of a workbook's cells, so that an answer is just a list of indexes."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.values import BLANK, Boxed, Ints, Mask

NOWHERE = -1  # the index of any blank cell outside the used range


class CellIndex:
    """An index for each used cell: down each column, from left to right, sheet by sheet."""

    def __init__(self, workbook: Workbook) -> None:
        self.sheet_names = [sheet.name for sheet in workbook.sheets]
        self._parts = [(s.index, area) for s in workbook.sheets for area, _ in s.values.columns()]
        self._columns: dict[str, dict[int, tuple[int, int, int]]] = {}
        self.count = 0
        for sheet, (top, column, bottom, _) in self._parts:
            columns = self._columns.setdefault(self.sheet_names[sheet], {})
            columns[column] = (self.count - top, top, bottom)
            self.count += bottom - top + 1
        described = [(s, a.left, a.top, a.height) for s, a in self._parts] + [(0, 0, 0, 1)]
        sheets, lefts, tops, heights = np.array(described).T
        self.sheets, self.columns = np.repeat(sheets, heights), np.repeat(lefts, heights)
        self.rows = np.arange(self.count + 1) + np.repeat(
            tops - heights.cumsum() + heights, heights
        )

    def snapshot(self, workbook: Workbook) -> Boxed:
        """The values that a calculated workbook has in these cells, with a blank for NOWHERE."""
        parts = [workbook.sheets[sheet].read(area)[:, 0] for sheet, area in self._parts]
        return np.concatenate([*parts, [BLANK]])

    def index_at(self, sheet: str, row: int, column: int) -> int:
        offset, top, bottom = self._columns.get(sheet, {}).get(column, (0, 1, 0))
        return offset + row if top <= row <= bottom else NOWHERE

    def grid(self, address: Address) -> Ints:
        """The indexes of an address's cells, in its shape."""
        area = address.area
        indexes = np.full((area.height, area.width), NOWHERE)
        for column, offset, top, bottom in self._overlaps(address):
            rows = slice(top - area.top, bottom - area.top + 1)
            indexes[rows, column - area.left] = np.arange(offset + top, offset + bottom + 1)
        return indexes

    def line(self, address: Address) -> Ints:
        """The indexes of an address's cells, column by column."""
        if address.area.size == 1:
            return np.array([self.index_at(address.sheet, *address.area[:2])])
        return self.grid(address).T.ravel()

    def slices(self, address: Address) -> list[slice]:
        """The indexes of the used part of an address, as a slice for each column."""
        return [
            slice(offset + top, offset + bottom + 1)
            for _, offset, top, bottom in self._overlaps(address)
        ]

    def place(self, index: int) -> tuple[str, int, int]:
        """The sheet, row and column of an index."""
        return self.sheet_names[self.sheets[index]], int(self.rows[index]), int(self.columns[index])

    def bounds(self, indexes: Ints | Sequence[int]) -> Address:
        """The smallest range that holds the cells, of those on the first one's sheet."""
        chosen = np.asarray(indexes)
        chosen = chosen[chosen != NOWHERE]
        sheet, row, column = self.place(chosen[0])
        if len(chosen) == 1:
            return Address(sheet, Area.cell(row, column))
        chosen = chosen[self.sheets[chosen] == self.sheets[chosen[0]]]
        rows, columns = self.rows[chosen].tolist(), self.columns[chosen].tolist()
        return Address(sheet, Area(min(rows), min(columns), max(rows), max(columns)))

    def each(self, chosen: Mask) -> list[Address]:
        """The chosen cells, as pieces of columns."""
        return [address for address, _ in self.parts(np.flatnonzero(chosen))]

    def parts(self, indexes: Ints) -> Iterator[tuple[Address, slice]]:
        """The cells as pieces of columns, each with its place among the indexes."""
        if not len(indexes):
            return
        apart = (np.diff(indexes) != 1) | (np.diff(self.columns[indexes]) != 0)
        starts = [0, *(np.flatnonzero(apart | (np.diff(self.rows[indexes]) != 1)) + 1).tolist()]
        for start, stop in zip(starts, [*starts[1:], len(indexes)]):
            if indexes[start] != NOWHERE:
                sheet, row, column = self.place(indexes[start])
                yield Address(sheet, Area.sized(row, column, stop - start, 1)), slice(start, stop)

    def _overlaps(self, address: Address) -> Iterator[tuple[int, int, int, int]]:
        """The (column, index offset, first row, last row) of each used column in the address."""
        columns, area = self._columns.get(address.sheet, {}), address.area
        for column in range(area.left, area.right + 1) if area.width < len(columns) else columns:
            offset, top, bottom = columns.get(column, (0, 1, 0))
            top, bottom = max(top, area.top), min(bottom, area.bottom)
            if top <= bottom and area.left <= column <= area.right:
                yield column, offset, top, bottom
