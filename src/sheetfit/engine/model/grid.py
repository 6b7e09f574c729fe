"""Boxed values by row and column.

Each column is one stretch of a flat array, from its first value to its last. So part of a column
is a view, and any scattered cells are one indexing step, however many columns they are in.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias, cast

import numpy as np

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.functions.caller import Place, per_cell
from sheetfit.functions.references import highest, lowest
from sheetfit.values import BLANK, PENDING_BITS, Boxed, Ints, Mask, bits, identical, is_blank

EVERYWHERE = Area(1, 1, limits.ROWS, limits.COLUMNS)

_UNUSED = np.array([[limits.ROWS + 1], [0], [0], [0]])  # the table's entry for an empty column
_NO_DATA = np.array([BLANK])  # empty grids share it, and move on from it when they are written to
_BLOCK_CELLS = 1 << 15  # a block of this size stays in the processor's cache
_WIDEST_GAP = 8  # empty columns; it is quicker to read across fewer than to start a new block
_LONG_LOOP = 64  # rows or columns; from here on, NumPy's way through them beats the other
_FEW_COLUMNS = 24  # up to so many are quicker to copy one by one
_FEW_CELLS = 24  # up to so many are quicker to read one by one
_SPARE_ROWS = 8  # at least, under a column that is begun or moved, as more cells usually follow

_Stretch: TypeAlias = "tuple[int, int, int, memoryview[float], memoryview[int]]"


def bounds_of(rows: Place, columns: Place) -> Area:
    """The smallest area that holds these cells."""
    return Area(lowest(rows), lowest(columns), highest(rows), highest(columns))


def blocks_at(tops: Ints, lefts: Ints, height: int, width: int) -> tuple[Ints, Ints]:
    """The rows and columns of blocks of one size, which broadcast to (blocks, height, width)."""
    return per_cell(tops) + np.arange(height)[:, None], per_cell(lefts) + np.arange(width)


class AreaIndex:
    """An index of areas by their rows, for finding quickly whether any overlaps another area."""

    def __init__(self, areas: Sequence[Area]) -> None:
        self.areas = areas

    def overlaps(self, area: Area) -> bool:
        for tops, reach, edges in self._groups:
            start, stop = bisect_left(reach, area.top), bisect_right(tops, area.bottom)
            if start < stop and overlapping(edges[:, start:stop], area).any():
                return True
        return False

    @cached_property
    def _groups(self) -> list[tuple[list[int], list[int], Ints]]:
        """Top rows, the lowest row reached so far, and edges, for areas of about one height.

        One tall area would otherwise keep all that start beside it in every search.
        """
        by_height: dict[int, list[Area]] = defaultdict(list)
        for area in sorted(self.areas):
            by_height[area.height.bit_length()].append(area)
        groups = [np.array(areas).T for areas in by_height.values()]
        return [(e[0].tolist(), np.maximum.accumulate(e[2]).tolist(), e) for e in groups]


def overlapping(edges: Iterable[Place], area: Area) -> Mask:
    """True for each rectangle, given by top, left, bottom and right, that overlaps the area."""
    top, left, bottom, right = edges
    return (top <= area.bottom) & (bottom >= area.top) & (left <= area.right) & (right >= area.left)


class _Stretches(dict[int, _Stretch]):
    """For each column: its first and last row, where its row 0 would be, and the grid's data.

    The data come as doubles and as bit patterns, in memory views: the quickest way to one cell.
    """

    def __init__(self, data: Boxed, table: Ints) -> None:
        self._table, self._last = table, table.shape[1] - 1
        self._cells = cast("memoryview[float]", data.data)
        self._patterns = bits(data).data

    def __missing__(self, column: int) -> _Stretch:
        entry, place = self._table.item, column if column < self._last else self._last
        stretch = entry(0, place), entry(1, place), entry(2, place), self._cells, self._patterns
        self[column] = stretch
        return stretch


_NO_STRETCHES = _Stretches(_NO_DATA, _UNUSED)


class Grid:
    """A sheet-sized array of boxed values, blank where nothing was written."""

    def __init__(self) -> None:
        # The first value stays blank, and stands for every cell that is not held.
        self._data = self._frozen = _NO_DATA
        self._table, self._width, self._held = _UNUSED, 1, 1
        self.stretches = _NO_STRETCHES

    @classmethod
    def of(cls, parts: Sequence[tuple[Ints, Ints, Boxed]]) -> "Grid":
        """A grid with some cells, which come in parts: each with rows, columns and values."""
        grid = cls()
        grid._lay_out(_bounds([(rows, columns) for rows, columns, _ in parts]))
        for rows, columns, values in parts:
            grid._data[grid._table[2][columns] + rows] = values
        return grid

    def get(self, row: int, column: int) -> float:
        top, bottom, base, cells, _ = self.stretches[column]
        return cells[base + row] if top <= row <= bottom else BLANK

    def set(self, row: int, column: int, value: float) -> None:
        top, bottom, base, cells, _ = self.stretches[column]
        if not top <= row <= bottom:
            self._cover(Area(row, column, row, column))
            _, _, base, cells, _ = self.stretches[column]
        cells[base + row] = value

    def is_pending(self, row: int, column: int) -> bool:
        top, bottom, base, _, patterns = self.stretches[column]
        return top <= row <= bottom and patterns[base + row] == PENDING_BITS

    def few(self, top: int, left: int, bottom: int, right: int) -> list[float]:
        """A small area's values, row by row."""
        first, last, base, cells, _ = self.stretches[left]
        if left == right and first <= top and bottom <= last:
            return cells[base + top : base + bottom + 1].tolist()  # type: ignore[return-value]
        stretches = list(map(self.stretches.__getitem__, range(left, right + 1)))
        return [
            cells[base + row] if first <= row <= last else BLANK
            for row in range(top, bottom + 1)
            for first, last, base, cells, _ in stretches
        ]

    def read(self, area: Area) -> Boxed:
        """The area's values, shaped (rows, columns). Part of one column comes as a view."""
        top, left, bottom, right = area
        first, last, base, _, _ = self.stretches[left]
        if left == right and first <= top and bottom <= last:
            return self._frozen[base + top : base + bottom + 1, None]
        if area.size <= _FEW_CELLS:
            return np.array(self.few(*area)).reshape(area.height, area.width)
        if area.height < _LONG_LOOP and area.width > _FEW_COLUMNS:
            return self.gather(np.arange(top, bottom + 1)[:, None], np.arange(left, right + 1))
        block, data = np.empty((area.width, area.height)), self._data
        block.fill(BLANK)
        for column, first, last, base in self._spans(area):
            block[column - left, first - top : last - top + 1] = data[
                base + first : base + last + 1
            ]
        return block.T

    def write(self, area: Area, values: Boxed | float) -> None:
        if area.size == 1:
            self.set(area.top, area.left, np.asarray(values).item())
            return
        self._cover(area)
        block, shape = np.asarray(values), (area.height, area.width)
        if block.ndim and block.shape != shape:
            block = np.broadcast_to(block, shape)
        for offset, base in enumerate(self._table[2, area.left : area.right + 1].tolist()):
            column = block[:, offset] if block.ndim else block
            self._data[base + area.top : base + area.bottom + 1] = column

    def clear(self, area: Area) -> None:
        for _, top, bottom, base in self._spans(area):
            self._data[base + top : base + bottom + 1] = BLANK

    def gather(self, rows: Place, columns: Place) -> Boxed:
        """The values of scattered cells. One cell too gives an array."""
        if type(rows) is int and type(columns) is int:
            return np.array([self.get(rows, columns)])
        return self._data[self._places(rows, columns)]

    def scatter(self, rows: Place, columns: Place, values: Boxed | float) -> None:
        if type(rows) is int and type(columns) is int:
            self.set(rows, columns, values.item() if isinstance(values, np.ndarray) else values)
            return
        places = None if self.is_empty else self._places(rows, columns)
        if places is None or np.count_nonzero(places) < places.size:
            bounds = _bounds([_broadcast(rows, columns)])
            if self.is_empty:
                self._lay_out(bounds)
            else:
                (used,) = bounds[1].nonzero()
                self._reserve(list(zip(used.tolist(), *bounds[:2, used].tolist())))
            places = self._table[2][columns] + rows
        self._data[places] = values

    @property
    def is_empty(self) -> bool:
        """True if nothing was ever written."""
        return self._held == 1

    def is_same_as(self, other: "Grid") -> bool:
        """True if the grids are laid out alike, and all their values are identical."""
        if self._table.tobytes() != other._table.tobytes():
            return False
        ours, theirs = bits(self._data[: self._held]), bits(other._data[: self._held])
        return not np.count_nonzero(ours != theirs)

    def may_hold(self, value: float) -> bool:
        """False if no cell holds this value. It looks at all cells in one step."""
        return bool(np.count_nonzero(identical(self._data[: self._held], value)))

    def used(self, area: Area) -> Area | None:
        """The part of the area that is in use, or None. All outside it is blank."""
        if not (spans := self._spans(area)):
            return None
        columns, tops, bottoms, _ = zip(*spans)
        return Area(min(tops), columns[0], max(bottoms), columns[-1])

    def columns(self, area: Area = EVERYWHERE) -> Iterator[tuple[Area, Boxed]]:
        """From left to right, the part of each column that is in use, and its values."""
        for column, top, bottom, base in self._spans(area):
            yield Area(top, column, bottom, column), self._frozen[base + top : base + bottom + 1]

    def filled_cells(self, area: Area = EVERYWHERE) -> tuple[Ints, Ints]:
        """The rows and columns of the cells that are not blank, column by column."""
        columns, tops, bottoms, bases = np.array(self._spans(area), np.int64).reshape(-1, 4).T
        heights = bottoms - tops + 1
        rows = np.arange(heights.sum()) + (bottoms + 1 - heights.cumsum()).repeat(heights)
        is_filled = ~is_blank(self._data[rows + bases.repeat(heights)])
        return rows[is_filled], columns.repeat(heights)[is_filled]

    def blocks(self, area: Area = EVERYWHERE) -> list[Area]:
        """Areas that cover what is in use: long columns singly, and short ones together."""
        found: list[tuple[int, int, int, int]] = []
        for column, top, bottom, _ in self._spans(area):
            if found:
                high, left, low, right = found[-1]
                high, low = min(high, top), max(low, bottom)
                size = (low - high + 1) * (column - left + 1)
                if column - right < _WIDEST_GAP and size <= _BLOCK_CELLS:
                    found[-1] = (high, left, low, column)
                    continue
            found.append((top, column, bottom, column))
        return [Area(*block) for block in found]

    def copy(self) -> "Grid":
        copy = Grid()
        copy.restore(self)
        return copy

    def restore(self, other: "Grid") -> None:
        """Replace all values with those of another grid."""
        self._adopt(other._data[: other._held].copy(), other._table.copy(), other._held)

    def _adopt(self, data: Boxed, table: Ints, held: int) -> None:
        """Switch to other arrays, of which `held` values of the data are in use.

        The table has, for each column: its first and last row, where its row 0 would be in the
        data, and the last row that it has capacity for. Its last column is never used.
        """
        frozen = data.view()
        frozen.setflags(write=False)
        parts = data, frozen, table, table.shape[1], held, _Stretches(data, table)
        # In one statement, which Ctrl-C cannot cut in two.
        self._data, self._frozen, self._table, self._width, self._held, self.stretches = parts

    def _spans(self, area: Area) -> list[tuple[int, int, int, int]]:
        """Each column that has something in the area: its first and last row there, and base."""
        top, left, bottom, right = area
        table = self._table[:3, left : right + 1]
        columns: Iterable[int] = range(left, right + 1)
        if table.shape[1] > _LONG_LOOP:
            in_use = np.flatnonzero(table[1])
            table, columns = table[:, in_use], (in_use + left).tolist()
        return [
            (column, first if first > top else top, last if last < bottom else bottom, base)
            for column, first, last, base in zip(columns, *table.tolist())
            if first <= bottom and last >= top
        ]

    def _places(self, rows: Place, columns: Place) -> Ints:
        """Where cells are in the data; 0 for those that are not held."""
        if type(columns) is int:
            top, bottom, base, _, _ = self.stretches[columns]
            if rows.size and top <= lowest(rows) and highest(rows) <= bottom:
                return np.add(rows, base, dtype=np.int64)
        top, bottom, base, _ = self._table
        held = rows >= top.take(columns, mode="clip")
        held &= rows <= bottom.take(columns, mode="clip")
        places = base.take(columns, mode="clip") + rows
        places *= held
        return places

    def _cover(self, area: Area) -> None:
        """Extend the columns so that they hold the area."""
        top, left, bottom, right = area
        first, last, _, capacity = self._table[:, min(left, self._width - 1)].tolist()
        if left == right and first <= top and bottom <= capacity:
            if bottom > last:
                self.stretches.pop(left, None)
                self._table[1, left] = bottom
        elif self.is_empty and left < right:
            bounds = _UNUSED.repeat(right + 2, axis=1)
            bounds[0, left:-1], bounds[1, left:-1] = top, bottom
            self._lay_out(bounds)
        else:
            self._reserve([(column, top, bottom) for column in range(left, right + 1)])

    def _reserve(self, extents: list[tuple[int, int, int]]) -> None:
        """Extend columns, from left to right, each over a top and a bottom row.

        One that lacks the capacity moves to the data's end.
        """
        table, held, moves, entries = self._table, self._held, [], {}
        if (lacking := extents[-1][0] + 2 - self._width) > 0:
            table = np.concatenate([table, _UNUSED.repeat(max(lacking, self._width), 1)], 1)
        for column, top, bottom in extents:
            first, last, base, capacity = table[:, column].tolist()
            if first <= top and bottom <= capacity:
                if bottom > last:
                    entries[column] = first, bottom, base, capacity
                continue
            # Spare capacity keeps filling a column one cell at a time linear.
            spare = _SPARE_ROWS
            if last:  # it is in use, and its values move along
                spare += (last - first) // 2
                top = first if first <= top else max(top - spare, 1)
                bottom = max(bottom, last)
                moves.append((base + first, held - top + first, last - first + 1))
            entries[column] = top, bottom, held - top, bottom + spare
            held += bottom + spare - top + 1
        if entries:
            data = self._lengthened(held)
            for old, new, count in moves:
                data[new : new + count] = data[old : old + count]
            self._adopt(data, table, held)
            for column, entry in entries.items():
                table[:, column] = entry

    def _lay_out(self, bounds: Ints) -> None:
        """Give an empty grid its first columns, side by side and with no spare capacity."""
        first, last, base, capacity = bounds
        ends = np.add.accumulate(np.maximum(last - first + 1, 0))
        base[:], capacity[:] = ends - last, last
        if (held := ends.item(-1) + 1) > 1:
            self._adopt(self._lengthened(held), bounds, held)

    def _lengthened(self, held: int) -> Boxed:
        if held > limits.CELLS:
            raise SheetfitError("engine.sheet_too_large", limit=limits.CELLS)
        data = self._data
        if held > len(data):
            data = np.empty(max(held, 2 * len(data)))
            data[: self._held] = self._data[: self._held]
        data[self._held : held] = BLANK
        return data


def _broadcast(rows: Place, columns: Place) -> tuple[Ints, Ints]:
    if type(rows) is int or type(columns) is int or rows.shape != columns.shape:
        rows, columns = np.broadcast_arrays(rows, columns)
    return rows, columns


def _bounds(parts: list[tuple[Ints, Ints]]) -> Ints:
    """A grid's table with just the first and last row that each column has among some cells."""
    right = max([highest(columns) for _, columns in parts if columns.size], default=0)
    bounds = _UNUSED.repeat(right + 2, axis=1)
    for rows, columns in parts:
        np.minimum.at(bounds[0], columns, rows)
        np.maximum.at(bounds[1], columns, rows)
    return bounds
