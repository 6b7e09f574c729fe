"""The part that holds a worksheet: loading it into the engine, and patching it."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area, cell_name
from sheetfit.values import Ints, is_blank
from sheetfit.xlsx import file_errors, markup
from sheetfit.xlsx.archive import Damaged
from sheetfit.xlsx.cells import insertion
from sheetfit.xlsx.cells.changes import KEEP_STYLE, Changes
from sheetfit.xlsx.cells.formula_reading import FormulaReader
from sheetfit.xlsx.cells.keys import columns_of, keys_of, narrow_places, places_in, rows_of
from sheetfit.xlsx.cells.normalising import around_rows, plain_sheet, without_prefix
from sheetfit.xlsx.cells.scanning import END, Layout, NotPlain, Scan, scan, sections
from sheetfit.xlsx.cells.styles import CellStyles
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.markup import Element
from sheetfit.xlsx.package import Package

_NEW_CELLS_AT_ONCE = 20_000


class SheetPart:
    def __init__(self, package: Package, part: str, sheet: Sheet, values: ValueReader) -> None:
        self.part, self.sheet, self._package = part, sheet, package
        self._plain: bytes | None = None  # stands in for a part that is in another form
        self._frame: Element | None = None
        try:
            for rewrite in (without_prefix, plain_sheet):
                with suppress(NotPlain):
                    return self._load(values)
                self._plain = rewrite(self._plain or package.read(part))
            self._load(values)
        except (Damaged, NotPlain, UnicodeDecodeError) as how:
            cause = how if isinstance(how, Damaged) else "the cells cannot be read"
            raise file_errors.damaged(package.name, f"in the sheet {sheet.name}, {cause}") from None

    @property
    def frame(self) -> Element:
        if self._frame is None:
            self._frame = self._parsed_frame()
        return self._frame

    @property
    def has_new_frame(self) -> bool:
        if self._frame is None:
            return False
        return markup.serialized(self._frame) != markup.serialized(self._parsed_frame())

    @property
    def came_with_rule_formulas(self) -> bool:
        """Of conditional formats or validations. Told without parsing the frame."""
        return b"(" in self._tail and b"formula" in self._tail

    @property
    def came_with_hyperlinks(self) -> bool:
        return b"hyperlink" in self._tail

    def patched(self, changes: Changes | None, writer: CellWriter) -> Iterator[bytes]:
        """The part with the changes made, a little at a time."""
        head, tail = self._head, self._tail
        if self._frame is not None:
            head, tail = map(self._package.as_filed, around_rows(self._frame))
        chunks = sections(self._blocks())
        next(chunks)
        yield head if changes is None else self._with_dimension(head, changes)
        done = 0
        for (last_row, layout), chunk in zip(self._chunks, chunks):
            stop = 0 if changes is None else _count_through(changes, last_row)
            if changes is not None and stop > done:
                chunk = self._patched_chunk(chunk, layout, changes.pick(slice(done, stop)), writer)
                done = stop
            yield chunk
        while changes is not None and done < len(changes.keys):
            stop = _count_through(changes, rows_of(changes.keys[done:][:_NEW_CELLS_AT_ONCE])[-1])
            yield self._patched_chunk(b"", None, changes.pick(slice(done, stop)), writer)
            done = stop
        yield tail

    # Loading

    def _blocks(self) -> Iterator[bytes]:
        return self._package.blocks(self.part) if self._plain is None else iter([self._plain])

    def _load(self, reader: ValueReader) -> None:
        chunks, formulas = sections(self._blocks()), FormulaReader()
        self._head = next(chunks)
        self._chunks: list[tuple[int, Layout | None]] = []  # with the last row of each
        self._extent: Area | None = None
        self.styles, self.sheet.hidden_rows = CellStyles(), set()
        cells, last_row = [], 0
        while not (chunk := next(chunks)).startswith(END):
            found = scan(chunk)
            layout, last_row = found.layout, _last_row(found, last_row)
            if len(with_formulas := found.has_formula.nonzero()[0]):
                with_formulas = formulas.read(found)
            filled = ~is_blank(values := reader.read(found, with_formulas))
            cells.append((*narrow_places(layout.keys[filled]), values[filled]))
            # Results are likely to be written, and then the chunk need not be scanned again.
            self._chunks.append((last_row, layout.compact() if len(with_formulas) else None))
            self._extent = _widened(self._extent, layout.keys)
            self._read_rows(layout, found.row_tags.joined())
        self._tail = chunk
        self._read_frame()
        rows, columns, values = map(np.concatenate, zip(*cells))
        cells.clear()
        self.sheet.load(rows, columns, values)
        del rows, columns, values
        self.shared = formulas.hand_to(self.sheet)

    def _read_rows(self, layout: Layout, tags: bytes) -> None:
        if b"'" in tags or b"&" in tags or b" =" in tags or b"= " in tags:
            raise NotPlain
        self.styles.read_chunk(layout, tags)
        if re.search(rb'hidden="[1t]', tags):
            self.sheet.hidden_rows.update(
                map(int, re.findall(rb'<row r="(\d+)"[^<]*hidden="[1t]', tags))
            )

    def _read_frame(self) -> None:
        root = markup.skim(self._head + self._tail)
        self.sheet.merged = _areas(root, "{*}mergeCells/*")
        self.sheet.filtered = next(iter(_areas(root, "{*}autoFilter[{*}filterColumn]")), None)
        self.styles.read_columns(root)

    def _parsed_frame(self) -> Element:
        return markup.parse(self._package.as_usual(self._head + self._tail))

    # Patching

    def _patched_chunk(
        self, chunk: bytes, layout: Layout | None, changes: Changes, writer: CellWriter
    ) -> bytes:
        layout = layout or scan(chunk).layout
        cells = places_in(layout.keys, changes.keys)
        if (cells < 0).any():
            is_needed = (cells >= 0) | changes.needs_cell
            changes, is_missing = changes.pick(is_needed), cells[is_needed] < 0
            if is_missing.any():
                inherits = is_missing & (changes.styles == KEEP_STYLE)
                styles = self.styles.inherited(changes.keys[inherits])
                changes.styles[inherits] = np.where(styles == 0, KEEP_STYLE, styles)
                chunk = insertion.with_cells(chunk, changes.keys[is_missing])
                layout = scan(chunk).layout
            cells = layout.keys.searchsorted(changes.keys)
        return writer.patched(chunk, layout, cells, changes) if len(cells) else chunk

    def _with_dimension(self, head: bytes, changes: Changes) -> bytes:
        if (extent := _widened(self._extent, changes.keys[changes.needs_cell])) is None:
            return head
        corners = dict.fromkeys([cell_name(*extent[:2]), cell_name(*extent[2:])])
        reference = rb"\g<1>" + ":".join(corners).encode()
        return re.sub(rb"""(dimension\s+ref=["'])[^"']*""", reference, head, count=1)


def _widened(extent: Area | None, keys: Ints) -> Area | None:
    if not len(keys):
        return extent
    (top, bottom), columns = rows_of(keys[[0, -1]]).tolist(), columns_of(keys)
    area = Area(top, int(columns.min()), bottom, int(columns.max()))
    return area.span(extent or area)


def _last_row(found: Scan, previous: int) -> int:
    rows, keys = np.append(previous, found.rows), found.layout.keys
    if (rows[1:] <= rows[:-1]).any() or (keys[1:] <= keys[:-1]).any():
        raise NotPlain
    return int(rows[-1])


def _areas(root: Element, path: str) -> list[Area]:
    areas = []
    for element in root.findall(path):
        with suppress(ValueError):
            areas.append(Area.parse(element.get("ref", "")))
    return areas


def _count_through(changes: Changes, row: int) -> int:
    return int(changes.keys.searchsorted(keys_of(row + 1, 0)))
