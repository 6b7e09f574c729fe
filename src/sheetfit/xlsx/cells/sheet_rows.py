"""The rows of one sheet: what they hold as loaded, and patching their XML."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from sheetfit.engine.model.grid import Grid, bounds_of
from sheetfit.formula.address import Area
from sheetfit.xlsx.cells.changes import KEEP_STYLE, Changes
from sheetfit.xlsx.cells.chunks import Chunk
from sheetfit.xlsx.cells.formula_reading import FormulaReader
from sheetfit.xlsx.cells.keys import columns_of, indexes_in, rows_of
from sheetfit.xlsx.cells.scanning import CellOffsets, NotPlain, scan
from sheetfit.xlsx.cells.styles import CellStyles
from sheetfit.xlsx.cells.writing import CellWriter, with_cells
from sheetfit.xlsx.container.markup import Element

_NEW_CELLS_AT_ONCE = 20_000  # about a chunk's worth
_HIDDEN = re.compile(rb'hidden="[1t]')


class SheetRows:
    """A sheet's values, styles and hidden rows, and where its cells are in the XML."""

    def __init__(
        self, chunks: Iterable[Chunk], formulas: FormulaReader, frame: Callable[[], Element]
    ) -> None:
        """Read the chunks, and hand their formulas on. `frame` gives the sheet's root element."""
        self.styles = CellStyles(frame)
        self.hidden: set[int] = set()
        self._chunks: list[tuple[int, CellOffsets | None]] = []  # with the last row of each
        cells, last_row = [], 0
        for chunk in chunks:
            if len(chunk.row_numbers):
                if chunk.row_numbers.item(0) <= last_row:
                    raise NotPlain
                last_row = chunk.row_numbers.item(-1)
            if chunk.formulas:
                formulas.read(chunk.formulas)
            cells.append(chunk.cells)
            # Results are likely to be written, and then the chunk need not be scanned again.
            self._chunks.append((last_row, chunk.offsets if chunk.formulas else None))
            self.styles.read_chunk(chunk.offsets, chunk.row_tags)
            if _HIDDEN.search(chunk.row_tags):
                hidden = re.findall(rb'<row r="(\d+)"[^<]*hidden="[1t]', chunk.row_tags)
                self.hidden.update(map(int, hidden))
        self.values = Grid.of(cells)

    def extent_with(self, changes: Changes) -> Area | None:
        """The area that holds the cells, once the changes are made."""
        extent = None
        for keys in (*self.styles.keys, changes.keys[changes.needs_cell]):
            if len(keys):
                area = bounds_of(rows_of(keys), columns_of(keys))
                extent = area.span(extent or area)
        return extent

    def patched(
        self, xml: Iterable[bytes], changes: Changes, writer: CellWriter
    ) -> Iterator[bytes]:
        """The chunks of XML that these were read from with the changes made, and any new rows."""
        done = 0
        for (last_row, offsets), chunk in zip(self._chunks, xml):
            stop = changes.count_through(last_row)
            if stop > done:
                chunk = self._patched_chunk(chunk, offsets, changes.pick(slice(done, stop)), writer)
                done = stop
            yield chunk
        while done < len(changes.keys):
            stop = changes.count_through(rows_of(changes.keys[done:][:_NEW_CELLS_AT_ONCE])[-1])
            yield self._patched_chunk(b"", None, changes.pick(slice(done, stop)), writer)
            done = stop

    def _patched_chunk(
        self, chunk: bytes, offsets: CellOffsets | None, changes: Changes, writer: CellWriter
    ) -> bytes:
        """A chunk of rows with the changes made, and the cells inserted that they need."""
        offsets = offsets or scan(chunk).offsets
        cells = indexes_in(offsets.keys, changes.keys)
        if np.count_nonzero(cells < 0):
            is_needed = (cells >= 0) | changes.needs_cell
            changes, is_missing = changes.pick(is_needed), cells[is_needed] < 0
            if is_missing.any():
                inherits = is_missing & (changes.styles == KEEP_STYLE)
                styles = self.styles.inherited(changes.keys[inherits])
                changes.styles[inherits] = np.where(styles == 0, KEEP_STYLE, styles)
                chunk = with_cells(chunk, changes.keys[is_missing])
                offsets = scan(chunk).offsets
            cells = offsets.keys.searchsorted(changes.keys)
        return writer.patched(chunk, offsets, cells, changes) if len(cells) else chunk
