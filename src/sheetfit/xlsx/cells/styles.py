"""Which style each cell of a sheet has: its own, or else that of its row or its column."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from sheetfit.engine.model.grid import Grid
from sheetfit.formula.address import Area
from sheetfit.values import Ints, is_blank
from sheetfit.xlsx.cells.keys import columns_of, indexes_in, keys_in, keys_of, rows_of
from sheetfit.xlsx.cells.scanning import CellOffsets, TagTail
from sheetfit.xlsx.container.markup import Element

_HAS_STYLE = re.compile(rb'Format="[1t]')
_STYLED_ROW = rb'<row r="(\d+)"(?=[^<]*customFormat="[1t])[^<]*\ss="(\d{1,9})"'


class CellStyles:
    """The style index of each cell of a sheet: as read, and as changed since."""

    def __init__(self, frame: Callable[[], Element]) -> None:
        """`frame` gives the sheet's root element, as the file has it."""
        self._frame = frame
        self.new = Grid()
        self._chunks: list[tuple[Ints, list[TagTail], Ints]] = []
        self._styled_rows: list[bytes] = []  # the row tags of the chunks that have any

    def read_chunk(self, offsets: CellOffsets, row_tags: bytes) -> None:
        self._chunks.append((offsets.keys, offsets.tails, offsets.tail_of))
        if b"F" in row_tags and _HAS_STYLE.search(row_tags):
            self._styled_rows.append(row_tags)

    @property
    def keys(self) -> Iterator[Ints]:
        """The keys of the cells in the file, chunk by chunk."""
        return (keys for keys, _, _ in self._chunks)

    def at(self, row: int, column: int) -> int:
        """One cell's style."""
        new = self.new.get(row, column)
        if new == new:
            return int(new)
        key, (saved_keys, saved_styles) = keys_of(row, column), self._saved
        place = saved_keys.searchsorted(key)
        if place < len(saved_keys) and saved_keys[place] == key:
            return saved_styles.item(place)
        return self.inherited(np.array([key])).item()

    def within(self, area: Area) -> Ints:
        """The style of each cell in the area."""
        keys, new = keys_in(area), self.new.read(area)
        saved_keys, saved_styles = self._saved
        places = indexes_in(saved_keys, keys)
        styles = np.empty_like(keys)
        styles[places >= 0] = saved_styles[places[places >= 0]]
        styles[places < 0] = self.inherited(keys[places < 0])
        return np.where(is_blank(new), styles, new).astype(np.int64)

    def inherited(self, keys: Ints) -> Ints:
        """The styles of cells that are not in the file."""
        styles, columns = np.zeros(len(keys), np.int64), columns_of(keys)
        if not len(keys):
            return styles
        for first, last, style in self._of_columns:
            styles[(first <= columns) & (columns <= last)] = style
        if self._of_rows:
            styles[:] = list(map(self._of_rows.get, rows_of(keys).tolist(), styles.tolist()))
        return styles

    @cached_property
    def _of_rows(self) -> dict[int, int]:
        found = re.findall(_STYLED_ROW, b"".join(self._styled_rows))
        return {int(row): int(style) for row, style in found}

    @cached_property
    def _of_columns(self) -> list[tuple[int, int, int]]:
        """The first column, last column and style of each group of columns that has one."""
        groups = []
        for element in self._frame().findall("{*}cols/*"):
            with suppress(ValueError):
                first, last, style = (int(element.get(key, "")) for key in ("min", "max", "style"))
                groups.append((first, last, style))
        return groups

    @cached_property
    def _saved(self) -> tuple[Ints, Ints]:
        """The keys and styles of the cells in the file."""
        styles = [
            np.array([tail.style for tail in tails], np.int32)[which]
            for _, tails, which in self._chunks
        ]
        return np.concatenate(list(self.keys)), np.concatenate(styles)
