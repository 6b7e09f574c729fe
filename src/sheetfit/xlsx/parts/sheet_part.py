"""The part that holds a worksheet: loading it into the engine, and patching it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.grid import Grid, bounds_of
from sheetfit.engine.model.sheet import Sheet, SheetSource
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, cell_name
from sheetfit.i18n.messages import Message
from sheetfit.values import Ints
from sheetfit.xlsx.cells.changes import KEEP_STYLE, Changes
from sheetfit.xlsx.cells.chunks import Chunk, read_chunks
from sheetfit.xlsx.cells.formula_reading import NONE_SHARED, FormulaReader
from sheetfit.xlsx.cells.keys import columns_of, indexes_in, keys_of, rows_of
from sheetfit.xlsx.cells.normalising import around_rows, plain_sheet, without_prefix
from sheetfit.xlsx.cells.scanning import CellOffsets, NotPlain, Sections, scan
from sheetfit.xlsx.cells.styles import CellStyles
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter, with_cells
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.container.package import Package

_NEW_CELLS_AT_ONCE = 20_000  # about a chunk's worth
_DIMENSION = re.compile(rb"""dimension\s+ref=["']([^"']*)""")
_HIDDEN = re.compile(rb'hidden="[1t]')


class _LoadedCells(NamedTuple):
    """What the rows of a sheet hold, but for its formulas."""

    values: Grid
    hidden_rows: set[int]
    styles: CellStyles
    chunks: list[tuple[int, CellOffsets | None]]  # with the last row of each


class SheetPart(SheetSource):
    """A worksheet's XML. Its rows are read in chunks; the rest of it is its frame."""

    def __init__(self, package: Package, part: str, sheet: Sheet, values: ValueReader) -> None:
        self.part, self.sheet, self._package, self._values = part, sheet, package, values
        self._plain: bytes | None = None  # stands in for a part that is in another form
        self._head = self._tail = b""
        self._cells: _LoadedCells | None = None
        self.shared = NONE_SHARED
        self.shown_rows: set[int] = set()  # hidden in the file, and no longer
        sheet.source = self

    def saved(self) -> Grid:
        return self.load().values

    def hidden_rows(self) -> set[int]:
        return self.load().hidden_rows

    def merged(self) -> list[Area]:
        return self._areas(b"mergeCell", "{*}mergeCells/*")

    def filtered(self) -> Area | None:
        return next(iter(self._areas(b"filterColumn", "{*}autoFilter[{*}filterColumn]")), None)

    @property
    def styles(self) -> CellStyles:
        return self.load().styles

    @cached_property
    def frame(self) -> Element:
        """The sheet's root element, with an empty `sheetData`."""
        return self._parsed_frame()

    @property
    def has_new_frame(self) -> bool:
        """True if the frame has been asked for, and edited."""
        if "frame" not in vars(self):
            return False
        return markup.serialized(self.frame) != markup.serialized(self._parsed_frame())

    @property
    def is_restyled(self) -> bool:
        return self._cells is not None and not self.styles.new.is_empty

    @property
    def rules_as_saved(self) -> list[str]:
        """The XML after the rows, if its conditional formats or validations call functions."""
        has_calls = b"(" in self._tail and b"formula" in self._tail
        return [self._tail.decode(errors="replace")] if has_calls else []

    @property
    def came_with_tables(self) -> bool:
        return b"tablePart" in self._tail or b"tablePart" in self._head

    @property
    def came_with_hyperlinks(self) -> bool:
        return b"hyperlink" in self._tail

    def patched(self, changes: Changes | None, writer: CellWriter) -> Iterator[bytes]:
        """The part with the changes made, a little at a time."""
        head, tail = self._head, self._tail
        if "frame" in vars(self):
            head, tail = map(self._package.to_file_namespaces, around_rows(self.frame))
        chunks = Sections(self._blocks())
        if changes is None:
            yield head
            yield from chunks
            yield tail
            return
        yield self._with_dimension(head, changes)
        done = 0
        for (last_row, offsets), chunk in zip(self.load().chunks, chunks):
            stop = _count_through(changes, last_row)
            if stop > done:
                chunk = self._patched_chunk(chunk, offsets, changes.pick(slice(done, stop)), writer)
                done = stop
            yield self._with_rows_shown(chunk)
        while done < len(changes.keys):
            stop = _count_through(changes, rows_of(changes.keys[done:][:_NEW_CELLS_AT_ONCE])[-1])
            yield self._patched_chunk(b"", None, changes.pick(slice(done, stop)), writer)
            done = stop
        yield tail

    # Loading

    def _blocks(self) -> Iterator[bytes]:
        return self._package.blocks(self.part) if self._plain is None else iter([self._plain])

    def rows(self) -> Iterator[bytes]:
        """The chunks of rows, as XML. Once they are all given, the frame is known."""
        sections = Sections(self._blocks())
        yield from sections
        self._head, self._tail = sections.head, sections.tail
        if not self._tail.rstrip().endswith(b"</worksheet>"):
            self._parsed_frame()  # to refuse one that is cut short

    def load(self) -> _LoadedCells:
        """Read the cells, unless that is done. XML in another form is first made plain."""
        if self._cells:
            return self._cells
        try:
            for rewrite in (without_prefix, plain_sheet):
                with suppress(NotPlain):
                    return self.take(self._read_chunks())
                self._plain = rewrite(self._plain or self._package.read(self.part))
            return self.take(self._read_chunks())
        except (Damaged, NotPlain, UnicodeDecodeError) as error:
            raise self._damage(error) from None

    def take(self, chunks: Iterable[Chunk]) -> _LoadedCells:
        """Load the sheet from its chunks, and give it its formulas."""
        formulas, styles = FormulaReader(), CellStyles(self._parsed_frame)
        hidden_rows: set[int] = set()
        cells, scanned, last_row = [], [], 0
        for chunk in chunks:
            if len(chunk.row_numbers):
                if chunk.row_numbers[0] <= last_row:
                    raise NotPlain
                last_row = chunk.row_numbers.item(-1)
            if chunk.formulas:
                formulas.read(chunk.formulas)
            cells.append(chunk.cells)
            # Results are likely to be written, and then the chunk need not be scanned again.
            scanned.append((last_row, chunk.offsets if chunk.formulas else None))
            styles.read_chunk(chunk.offsets, chunk.row_tags)
            hidden_rows.update(_hidden_rows(chunk.row_tags))
        self._cells = _LoadedCells(Grid.of(cells), hidden_rows, styles, scanned)
        cells.clear()
        self.shared = formulas.add_to(self.sheet)
        return self._cells

    def _read_chunks(self) -> Iterator[Chunk]:
        for rows in self.rows():
            yield from read_chunks([rows], self._values)

    def _parsed_frame(self) -> Element:
        try:
            return markup.parse(self._package.from_file_namespaces(self._head + self._tail))
        except Damaged as error:
            raise self._damage(error) from None

    def _areas(self, word: bytes, path: str) -> list[Area]:
        """The areas of the frame's elements at a path, all of which have this word in their tag."""
        if word not in self._tail and word not in self._head:
            return []
        areas = []
        for element in self._parsed_frame().findall(path):
            with suppress(ValueError):
                areas.append(Area.parse(element.get("ref", "")))
        return areas

    def _damage(self, error: Exception) -> SheetfitError:
        cause = error.message if isinstance(error, Damaged) else Message("xlsx.bad_cells")
        return self._package.damaged("xlsx.in_sheet", sheet=self.sheet.name, cause=cause)

    # Patching

    def _patched_chunk(
        self, chunk: bytes, offsets: CellOffsets | None, changes: Changes, writer: CellWriter
    ) -> bytes:
        """A chunk of rows with the changes made, and the cells inserted that they need."""
        offsets = offsets or scan(chunk).offsets
        cells = indexes_in(offsets.keys, changes.keys)
        if (cells < 0).any():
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

    def _with_rows_shown(self, chunk: bytes) -> bytes:
        def shown(row: re.Match[bytes]) -> bytes:
            return row[1] if int(row[2]) in self.shown_rows else row[0]

        hidden_row = rb'(<row r="(\d+)"[^<>]*?)\shidden="\w+"'
        return re.sub(hidden_row, shown, chunk) if self.shown_rows else chunk

    def _with_dimension(self, head: bytes, changes: Changes) -> bytes:
        """The sheet's head, with its `dimension` widened to hold the new cells."""
        extent = None
        for keys in (*self.styles.keys, changes.keys[changes.needs_cell]):
            extent = _extent_with(extent, keys)
        found = _DIMENSION.search(head)
        if extent is None or found is None:
            return head
        corners = dict.fromkeys([cell_name(*extent[:2]), cell_name(*extent[2:])])
        return head[: found.start(1)] + ":".join(corners).encode() + head[found.end(1) :]


def _extent_with(extent: Area | None, keys: Ints) -> Area | None:
    if not len(keys):
        return extent
    area = bounds_of(rows_of(keys), columns_of(keys))
    return area.span(extent or area)


def _hidden_rows(tags: bytes) -> Iterable[int]:
    """The hidden ones among some rows' tags. Raises NotPlain if those are oddly written."""
    if b"&" in tags or b"'" in tags or b" =" in tags or b"= " in tags:
        raise NotPlain
    if not _HIDDEN.search(tags):
        return ()
    return map(int, re.findall(rb'<row r="(\d+)"[^<]*hidden="[1t]', tags))


def _count_through(changes: Changes, row: int) -> int:
    """How many of the changes are in this row or above it."""
    return int(changes.keys.searchsorted(keys_of(row + 1, 0)))
