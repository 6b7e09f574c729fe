"""The part that holds a worksheet: loading it into the engine, and patching it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area, cell_name
from sheetfit.i18n.messages import Message
from sheetfit.values import NO_RESULT, Ints, is_blank
from sheetfit.xlsx.cells.changes import KEEP_STYLE, Changes
from sheetfit.xlsx.cells.chunks import Sections, read_sheet
from sheetfit.xlsx.cells.formula_reading import FormulaReader
from sheetfit.xlsx.cells.keys import (
    columns_of,
    compact_rows_and_columns,
    indexes_in,
    keys_of,
    rows_of,
)
from sheetfit.xlsx.cells.normalising import around_rows, plain_sheet, without_prefix
from sheetfit.xlsx.cells.scanning import CellOffsets, NotPlain, Scan, scan, sections
from sheetfit.xlsx.cells.styles import CellStyles
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter, with_cells
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.container.package import Package

_NEW_CELLS_AT_ONCE = 20_000  # about a chunk's worth


class SheetPart:
    """A worksheet's XML. Its rows are read in chunks; the rest of it is its frame."""

    def __init__(
        self, package: Package, part: str, sheet: Sheet, values: ValueReader, read: Sections | None
    ) -> None:
        """`read` is the part's content, if that has been read along with other sheets'."""
        self.part, self.sheet, self._package = part, sheet, package
        self._plain: bytes | None = None  # stands in for a part that is in another form
        self.shown_rows: set[int] = set()  # hidden in the file, and no longer
        try:
            for rewrite in (without_prefix, plain_sheet):
                with suppress(NotPlain):
                    return self._load(read or read_sheet(self._blocks(), values))
                self._plain, read = rewrite(self._plain or package.read(part)), None
            self._load(read_sheet(self._blocks(), values))
        except (Damaged, NotPlain, UnicodeDecodeError) as error:
            cause = error.message if isinstance(error, Damaged) else Message("xlsx.bad_cells")
            raise package.damaged("xlsx.in_sheet", sheet=sheet.name, cause=cause) from None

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
    def came_with_rule_formulas(self) -> bool:
        """True if conditional formats or validations in the file may call functions."""
        return b"(" in self._tail and b"formula" in self._tail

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
        chunks = sections(self._blocks())
        next(chunks)
        if changes is None:
            yield head
            yield from islice(chunks, len(self._chunks))
            yield tail
            return
        yield self._with_dimension(head, changes)
        done = 0
        for (last_row, offsets), chunk in zip(self._chunks, chunks):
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

    def _load(self, read: Sections) -> None:
        self._chunks: list[tuple[int, CellOffsets | None]] = []  # with the last row of each
        self.styles, self.sheet.hidden_rows = CellStyles(self._parsed_frame), set()
        formulas, frame, cells, last_row = FormulaReader(), [], [], 0
        for section in read:
            if isinstance(section, bytes):
                frame.append(section)
                continue
            found, start, values, row_tags = section
            offsets, last_row = found.offsets, _last_row(found, last_row)
            with_formulas = formulas.read(found)
            if len(with_formulas):
                values[with_formulas[is_blank(values[with_formulas])]] = NO_RESULT
            filled = ~is_blank(values)
            cells.append((*compact_rows_and_columns(offsets.keys[filled]), values[filled]))
            # Results are likely to be written, and then the chunk need not be scanned again.
            self._chunks.append((last_row, offsets.compact(start) if len(with_formulas) else None))
            self._read_rows(offsets, row_tags)
        self._head, self._tail = frame
        self._read_frame()
        rows, columns, values = map(np.concatenate, zip(*cells))
        cells.clear()
        if len(values):
            self.sheet.load(rows, columns, values)
        del rows, columns, values
        self.shared = formulas.add_to(self.sheet)

    def _read_rows(self, offsets: CellOffsets, tags: bytes) -> None:
        if b"'" in tags or b"&" in tags or b" =" in tags or b"= " in tags:
            raise NotPlain
        self.styles.read_chunk(offsets, tags)
        if re.search(rb'hidden="[1t]', tags):
            hidden = re.findall(rb'<row r="(\d+)"[^<]*hidden="[1t]', tags)
            self.sheet.hidden_rows.update(map(int, hidden))

    def _read_frame(self) -> None:
        root = self._parsed_frame()
        if b"mergeCell" in self._head + self._tail:
            self.sheet.merged = _areas(root, "{*}mergeCells/*")
        if b"filterColumn" in self._head + self._tail:
            self.sheet.filtered = next(iter(_areas(root, "{*}autoFilter[{*}filterColumn]")), None)

    def _parsed_frame(self) -> Element:
        return markup.parse(self._package.from_file_namespaces(self._head + self._tail))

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
        if extent is None:
            return head
        corners = dict.fromkeys([cell_name(*extent[:2]), cell_name(*extent[2:])])
        reference = rb"\g<1>" + ":".join(corners).encode()
        return re.sub(rb"""(dimension\s+ref=["'])[^"']*""", reference, head, count=1)


def _extent_with(extent: Area | None, keys: Ints) -> Area | None:
    if not len(keys):
        return extent
    (top, bottom), columns = rows_of(keys[[0, -1]]).tolist(), columns_of(keys)
    area = Area(top, int(columns.min()), bottom, int(columns.max()))
    return area.span(extent or area)


def _last_row(found: Scan, previous: int) -> int:
    """The number of a chunk's last row. Raises NotPlain if rows or cells are out of order."""
    rows, keys = np.concatenate([[previous], found.rows]), found.offsets.keys
    if np.count_nonzero(rows[1:] <= rows[:-1]) or np.count_nonzero(keys[1:] <= keys[:-1]):
        raise NotPlain
    return int(rows[-1])


def _areas(root: Element, path: str) -> list[Area]:
    areas = []
    for element in root.findall(path):
        with suppress(ValueError):
            areas.append(Area.parse(element.get("ref", "")))
    return areas


def _count_through(changes: Changes, row: int) -> int:
    """How many of the changes are in this row or above it."""
    return int(changes.keys.searchsorted(keys_of(row + 1, 0)))
