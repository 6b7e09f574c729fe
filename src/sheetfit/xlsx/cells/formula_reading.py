"""Reading formulas: finding the cells that are fills of one formula, in bulk."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.values import BLANK, NO_RESULT, Ints, Mask, identical, is_blank
from sheetfit.xlsx.cells.fills import Fills
from sheetfit.xlsx.cells.formula_tags import PLAIN_ENTRY, read_tag, tag_pieces
from sheetfit.xlsx.cells.keys import keys_of
from sheetfit.xlsx.cells.spans import ByteSpans, windows
from sheetfit.xlsx.cells.templates import FormulaPattern

# What stands for a cell's formula in place of an index. Shared groups count down from the last.
_UNREAD, _EMPTY, _FIRST_GROUP = -1, -2, -3
_TALL_COLUMN = 1000  # cells, above a 32nd of all; such columns are few, and are added one by one
_LONG_LINE = 48  # cells; fewer are faster one by one than as arrays


class FormulaCells(NamedTuple):
    """Some formula cells, as the file has them."""

    rows: Ints
    columns: Ints
    elements: ByteSpans  # what follows "<f"
    is_dynamic: Mask  # the cell has the mark of a formula that may spill

    def pick(self, chosen: Ints | slice) -> "FormulaCells":
        elements, is_dynamic = self.elements.pick(chosen), self.is_dynamic[chosen]
        return FormulaCells(self.rows[chosen], self.columns[chosen], elements, is_dynamic)


class SharedFormulas(NamedTuple):
    """The cells of shared formulas that have no text of their own, and the cells that have it."""

    members: Ints
    masters: Ints


NONE_SHARED = SharedFormulas(np.zeros(0, np.int64), np.zeros(0, np.int64))


class FormulaReader:
    """Collects a sheet's formulas chunk by chunk, holding each filled formula once."""

    def __init__(self) -> None:
        self._fills = Fills()
        self._textless: dict[bytes, int] = {}  # what such an element stands for in any cell
        self._groups: dict[bytes, int] = {}  # shared groups, numbered from 0
        self._masters: dict[int, tuple[int, int, int]] = {}  # each group's row, column and formula
        self._chunks: list[tuple[Ints, Ints, Ints]] = []  # rows, columns and formulas

    def read(self, cells: FormulaCells) -> None:
        """Find each cell's formula: by equal elements, by fills, and then one by one."""
        which = np.full(len(cells.rows), _UNREAD)
        if len(which) < _LONG_LINE:
            which[:] = self._read_each(cells)
        else:
            self._match_textless(cells, which)
            self._match_lines(cells, which)
            unread = (which == _UNREAD).nonzero()[0]
            which[unread] = self._read_each(cells.pick(unread))
        self._chunks.append((cells.rows, cells.columns, which))

    def add_to(self, sheet: Sheet) -> SharedFormulas:
        """Add all the formulas to the sheet, and return its shared formulas."""
        if not self._chunks:
            return NONE_SHARED
        rows, columns, which = map(np.concatenate, zip(*self._chunks))
        self._chunks.clear()
        shared = self._resolve_groups(rows, columns, which) if self._groups else NONE_SHARED
        is_left = which != _EMPTY
        if np.count_nonzero(is_left) < len(which):
            _make_blank_if_unsaved(sheet, rows[~is_left], columns[~is_left])
        arrays = self._take_arrays(rows, columns, which, is_left) if self._fills.block_sizes else []
        if len(which) >= _TALL_COLUMN:
            # Tall columns go one by one, which takes less sorting and less memory.
            for column in (np.bincount(columns) >= len(which) // 32 + _TALL_COLUMN).nonzero()[0]:
                cells = (is_left & (columns == column)).nonzero()[0]
                sheet.add_formulas(rows[cells], columns[cells], which[cells], self._fills.formulas)
                is_left[cells] = False
        sheet.add_formulas(rows[is_left], columns[is_left], which[is_left], self._fills.formulas)
        for filled in sheet.add_arrays(arrays):
            saved = sheet.saved.gather(*filled)
            sheet.saved.scatter(*filled, np.where(is_blank(saved), NO_RESULT, saved))
        return shared

    # Many cells at once

    def _match_textless(self, cells: FormulaCells, which: Ints) -> None:
        """Read the cells of shared formulas, whose elements are short and alike."""
        data, starts, lengths = cells.elements
        chosen = (np.frombuffer(data, np.uint8)[starts + lengths - 1] == ord(">")).nonzero()[0]
        if len(chosen):
            elements, kinds = cells.elements.pick(chosen).distinct()
            codes = [
                self._read_cell(xml, 1, 1, False) if _is_textless(xml) else _UNREAD
                for xml in elements
            ]
            which[chosen] = np.array(codes)[kinds]

    def _match_lines(self, cells: FormulaCells, which: Ints) -> None:
        """Find the fills along the long rows and columns."""
        rows, columns = cells.rows, cells.columns
        is_tall = rows[-1] - rows[0] >= np.count_nonzero(np.bincount(columns)) // 4
        for lines in (columns, rows) if is_tall else (rows, columns):
            unread = (which == _UNREAD).nonzero()[0]
            if len(unread) >= _LONG_LINE:
                for line in _long_lines(unread, lines[unread]):
                    self._match_fills(cells, which, line)

    def _match_fills(self, cells: FormulaCells, which: Ints, line: Ints) -> None:
        """Take one cell's formula, and find all in the line that have the element it predicts."""
        misses = 0
        while len(line) >= _LONG_LINE and misses < 2:
            rows, columns, elements, is_dynamic = cells.pick(line)
            middle = len(line) // 2
            sample = elements.get(middle)
            found = self._read_cell(
                sample, rows.item(middle), columns.item(middle), is_dynamic.item(middle)
            )
            same = is_dynamic == is_dynamic[middle]
            if found >= 0:
                tag, _, text = sample.partition(b">")
                opening = tag_pieces(tag, self._fills.block_sizes.get(found))
                pattern = FormulaPattern([*opening, *self._fills.pattern(found, text).pieces])
                same &= _predicted(pattern, rows, columns, elements)
            else:
                same[:] = False
            same[middle] = True
            which[line[same]] = found
            rest = line[~same]
            if len(line) - len(rest) < max(3, len(line) // 64):  # too few to pay for the search
                misses += 1
            line = rest

    # One cell at a time

    def _read_each(self, cells: FormulaCells) -> list[int]:
        places = cells.rows.tolist(), cells.columns.tolist()
        return list(
            map(self._read_cell, cells.elements.texts(), *places, cells.is_dynamic.tolist())
        )

    def _read_cell(self, xml: bytes, row: int, column: int, is_dynamic: bool) -> int:
        """The index of a cell's formula; without one, the code of its group, or _EMPTY."""
        start_tag, _, text = xml.partition(b">")
        if text and not start_tag:
            return self._fills.index_of(text, row, column, PLAIN_ENTRY)
        if xml in self._textless:
            return self._textless[xml]
        entry, shared, table = read_tag(start_tag, row, column, is_dynamic)
        if table:
            return self._fills.add(Formula(table, row, column, entry.mode), entry)
        group = None if shared is None else self._groups.setdefault(shared, len(self._groups))
        if not text or start_tag.endswith(b"/"):
            self._textless[xml] = _EMPTY if group is None else _FIRST_GROUP - group
            return self._textless[xml]
        which = self._fills.index_of(text, row, column, entry)
        if group is not None:
            master = row, column, which
            self._masters[group] = min(master, self._masters.get(group, master))
        return which

    # Adding

    def _resolve_groups(self, rows: Ints, columns: Ints, which: Ints) -> SharedFormulas:
        """Give the members of shared formulas the formula of the cell that has its text."""
        if len(self._masters) < len(self._groups):
            # One whose text is lost is still no constant. The engine reports it as unreadable.
            lost = 0, 0, self._fills.add(Formula("", 1, 1), PLAIN_ENTRY)
            self._masters = dict.fromkeys(self._groups.values(), lost) | self._masters
        members = (which <= _FIRST_GROUP).nonzero()[0]
        groups = _FIRST_GROUP - which[members]
        *places, formulas = np.array([self._masters[group] for group in self._groups.values()]).T
        which[members] = formulas[groups]
        return SharedFormulas(keys_of(rows[members], columns[members]), keys_of(*places)[groups])

    def _take_arrays(
        self, rows: Ints, columns: Ints, which: Ints, is_left: Mask
    ) -> list[tuple[Formula, Area]]:
        """The formulas that fill a block. They are no longer left."""
        has_block = np.zeros(len(self._fills.formulas), bool)
        has_block[list(self._fills.block_sizes)] = True
        cells = (is_left & has_block.take(which, mode="clip")).nonzero()[0]
        is_left[cells] = False
        corners = zip(which[cells].tolist(), rows[cells].tolist(), columns[cells].tolist())
        return [
            (self._fills.formulas[index], Area.sized(row, column, *self._fills.block_sizes[index]))
            for index, row, column in corners
        ]


def _is_textless(xml: bytes) -> bool:
    """True if an element is its start tag alone, and means the same in any cell."""
    return not xml.partition(b">")[2] and b"dataTable" not in xml


def _make_blank_if_unsaved(sheet: Sheet, rows: Ints, columns: Ints) -> None:
    """Let cells be blank that only seemed to lack a result: Excel puts an empty <f> in some."""
    saved = sheet.saved.gather(rows, columns)
    sheet.saved.scatter(rows, columns, np.where(identical(saved, NO_RESULT), BLANK, saved))


def _long_lines(cells: Ints, lines: Ints) -> list[Ints]:
    """The cells of each row or column that has many."""
    order = lines.astype(np.uint16).argsort(kind="stable")
    cells, lines = cells[order], lines[order]
    edges = [0, *((lines[1:] != lines[:-1]).nonzero()[0] + 1).tolist(), len(cells)]
    return [cells[start:stop] for start, stop in pairwise(edges) if stop - start >= _LONG_LINE]


def _predicted(pattern: FormulaPattern, rows: Ints, columns: Ints, elements: ByteSpans) -> Mask:
    """Which cells hold exactly the element that the pattern gives them."""
    expected = pattern.texts(rows, columns, b"<")
    data = elements.data.ljust(elements.starts[-1] + expected.itemsize, b"\0")
    found = windows(data, expected.dtype.str)[elements.starts]
    same = np.strings.startswith(found, expected) & pattern.fits(rows, columns)
    return same & (np.strings.str_len(expected) == elements.lengths + 1)
