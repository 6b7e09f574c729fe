"""Reading formulas: finding the cells that are fills of one formula, in bulk."""

import re
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sheetfit import limits
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.shifting import relative_key
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.values import NO_RESULT, Ints, Mask, is_blank
from sheetfit.xlsx.cells.keys import (
    columns_of,
    compact_rows_and_columns,
    indexes_in,
    keys_of,
    rows_of,
)
from sheetfit.xlsx.cells.scanning import Scan, attributes_in
from sheetfit.xlsx.cells.spans import ByteSpans, windows
from sheetfit.xlsx.cells.strings import plain_text
from sheetfit.xlsx.cells.templates import FormulaPattern
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import TRUTHS, encode_controls

_NONE = -1
_TALL_COLUMN = 1000  # cells, above a 32nd of all; such columns are few, and are added one by one
_LONG_LINE = 48  # cells; fewer are faster one by one than as arrays
_ADDRESS_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
# All that filling can change, and more. What is left of a formula is its outline.
_MOVABLE = re.compile(r"[A-Za-z$:]+[0-9]*|[0-9]++(?=\.?:)")
_MODES = (Mode.PLAIN, Mode.ARRAY, Mode.DYNAMIC)
_ESCAPES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"), ("'", "&apos;"))


class SharedFormulas(NamedTuple):
    """The cells of shared formulas that have no text of their own, and the cells that have it."""

    members: Ints
    masters: Ints


_NONE_SHARED = SharedFormulas(np.zeros(0, np.int64), np.zeros(0, np.int64))


class _FormulaCells(NamedTuple):
    """The places and texts of some formula cells, as the file has them."""

    rows: Ints
    columns: Ints
    texts: ByteSpans
    which: Ints  # each cell's formula, filled in as it is found


class FormulaReader:
    """Collects a sheet's formulas chunk by chunk, holding each filled formula once."""

    def __init__(self) -> None:
        self._formulas: list[Formula] = []
        self._known: dict[tuple[int, Hashable], int] = {}  # by place in _MODES and relative key
        # For each outline, its only formula so far, which is not yet in `_known`.
        self._outlines: dict[tuple[int, str], int | None] = {}
        # For each mode and text without addresses, the latest such formula that proved a fill.
        self._fills: dict[tuple[int, bytes], tuple[int, FormulaPattern]] = {}
        self._templates: dict[Hashable, FormulaPattern] = {}
        self._arrays: list[tuple[Formula, Area]] = []
        self._groups: dict[bytes, int] = {}
        self._chunks: list[tuple[Ints, ...]] = []  # rows, columns, formulas and shared groups

    def read(self, scan: Scan) -> Ints:
        """Read a chunk, and return its formula cells. Excel puts an empty <f> in some others."""
        keys = scan.offsets.keys[scan.has_formula]
        if not len(keys):
            return keys
        which: NDArray = np.full(len(keys), _NONE, np.int32)
        cells = _FormulaCells(rows_of(keys), columns_of(keys), scan.formulas, which)
        modes, groups = self._read_tags(scan, cells)
        modes[cells.texts.lengths == 0] = _NONE
        for code in range(modes.max() + 1):
            self._group(cells, (modes == code).nonzero()[0], code)
        self._chunks.append((*compact_rows_and_columns(keys), cells.which, groups))
        return scan.has_formula.nonzero()[0][(cells.texts.lengths > 0) | (groups != _NONE)]

    def add_to(self, sheet: Sheet) -> SharedFormulas:
        """Add all the formulas to the sheet, and return its shared formulas."""
        shared = _NONE_SHARED
        if not self._chunks:
            return shared
        rows, columns, which, groups = map(np.concatenate, zip(*self._chunks))
        self._chunks.clear()
        if self._groups:
            members, masters = _members_and_masters(groups, which != _NONE)
            which[members] = which[masters]
            shared = SharedFormulas(*(keys_of(rows[c], columns[c]) for c in (members, masters)))
            # One whose text is lost is still no constant. The engine reports it as unreadable.
            which[(groups != _NONE) & (which == _NONE)] = self._formula_index(b"", 1, 1, 0)
        is_pending = which != _NONE
        # Tall columns go one by one, which takes less sorting and less memory.
        for column in (np.bincount(columns) >= len(columns) // 32 + _TALL_COLUMN).nonzero()[0]:
            cells = (is_pending & (columns == column)).nonzero()[0]
            sheet.add_formulas(rows[cells], columns[cells], which[cells], self._formulas)
            is_pending[cells] = False
        sheet.add_formulas(rows[is_pending], columns[is_pending], which[is_pending], self._formulas)
        for filled in sheet.add_arrays(self._arrays):
            saved = sheet.saved.gather(*filled)
            sheet.saved.scatter(*filled, np.where(is_blank(saved), NO_RESULT, saved))
        return shared

    def _read_tags(self, scan: Scan, cells: _FormulaCells) -> tuple[NDArray, NDArray]:
        """Each cell's place in _MODES, or _NONE if it is dealt with here; and its shared group."""
        modes = np.zeros(len(cells.rows), np.int32)
        groups = np.full_like(modes, _NONE)
        marked = (scan.formula_tags.lengths > len(b">")).nonzero()[0]
        if not len(marked):
            return modes, groups
        texts, tag_of = scan.formula_tags.pick(marked).distinct()
        tags = list(map(attributes_in, texts))
        groups[marked] = np.array(list(map(self._group_of, tags)))[tag_of]
        is_block = np.array([tag.get(b"t") in (b"array", b"dataTable") for tag in tags])[tag_of]
        if not is_block.any():
            return modes, groups
        tail_of = scan.offsets.tail_of[scan.has_formula]
        blocks = marked[is_block]
        is_dynamic = [tail.attributes.get(b"cm", b"0") != b"0" for tail in scan.offsets.tails]
        modes[blocks] = list(
            map(
                self._read_block,
                cells.rows[blocks].tolist(),
                cells.columns[blocks].tolist(),
                cells.texts.pick(blocks).texts(),
                [tags[tag] for tag in tag_of[is_block].tolist()],
                np.array(is_dynamic)[tail_of[blocks]].tolist(),
            )
        )
        return modes, groups

    def _group_of(self, tag: dict[bytes, bytes]) -> int:
        if tag.get(b"t") != b"shared" or b"si" not in tag:
            return _NONE
        return self._groups.setdefault(tag[b"si"], len(self._groups))

    def _read_block(
        self, row: int, column: int, xml: bytes, tag: dict[bytes, bytes], is_dynamic: bool
    ) -> int:
        """Record an array formula or a data table. One of a single cell gets a mode instead."""
        block = _block(tag.get(b"ref", b"").decode(), row, column)
        mode = Mode.DYNAMIC if is_dynamic else Mode.ARRAY
        if tag[b"t"] == b"dataTable":
            text, mode = _table_formula(tag), Mode.ARRAY
        elif block[2:] == (row, column):
            return _MODES.index(mode)
        else:
            text = plain_text(xml)
        if text:
            self._arrays.append((Formula(text, row, column, mode), block))
        return _NONE

    def _group(self, cells: _FormulaCells, pending: Ints, mode: int) -> None:
        """Find each cell's formula: by fills along rows and columns, and then one by one."""
        if len(pending) >= _LONG_LINE:
            rows, columns = cells.rows[pending], cells.columns[pending]
            is_tall = rows[-1] - rows[0] >= np.count_nonzero(np.bincount(columns)) // 4
            for lines in (cells.columns, cells.rows) if is_tall else (cells.rows, cells.columns):
                for line in _long_lines(pending, lines[pending]):
                    self._match_fills(cells, line, mode)
                pending = pending[cells.which[pending] == _NONE]
        if not len(pending):
            return
        places = zip(cells.rows[pending].tolist(), cells.columns[pending].tolist())
        cells.which[pending] = [
            self._formula_of_cell(text, row, column, mode)
            for text, (row, column) in zip(cells.texts.pick(pending).texts(), places)
        ]

    def _match_fills(self, cells: _FormulaCells, line: Ints, mode: int) -> None:
        """Take one cell's formula, and find all in the line that have the text it predicts."""
        misses = 0
        while len(line) >= _LONG_LINE and misses < 2:
            middle = len(line) // 2
            rows, columns, texts = cells.rows[line], cells.columns[line], cells.texts.pick(line)
            sample = texts.get(middle)
            which = self._formula_index(sample, int(rows[middle]), int(columns[middle]), mode)
            same = _predicted(self._template(which, sample), rows, columns, texts)
            same[middle] = True
            cells.which[line[same]] = which
            rest = line[~same]
            if len(line) - len(rest) < max(3, len(line) // 64):  # too few to pay for the search
                misses += 1
            line = rest

    def _formula_of_cell(self, xml: bytes, row: int, column: int, mode: int) -> int:
        """As `_formula_index`, but the text is not read if a fill of its shape predicts it."""
        shape = mode, xml.translate(None, _ADDRESS_CHARACTERS)
        fill = self._fills.get(shape)
        if fill and fill[1].text_at(row, column) == xml:
            return fill[0]
        count = len(self._formulas)
        which = self._formula_index(xml, row, column, mode)
        if which < count:
            self._fills[shape] = which, self._template(which, xml)
        return which

    def _formula_index(self, xml: bytes, row: int, column: int, mode: int) -> int:
        """The index of the formula that this is a fill of, which is added if it is new."""
        text = plain_text(xml).removeprefix("=")
        which = count = len(self._formulas)
        outline = mode, _MOVABLE.sub("", text)
        first = self._outlines.setdefault(outline, count)
        if first != count:  # only now can it be a fill, and is worth reading
            if first is not None:
                self._outlines[outline] = None
                self._known[mode, _key_of(self._formulas[first])] = first
            which = self._known.setdefault((mode, relative_key(text, row, column)), count)
        if which == count:
            self._formulas.append(Formula(text, row, column, _MODES[mode]))
        return which

    def _template(self, which: int, sample: bytes) -> FormulaPattern:
        """The formula's template, escaping the same characters as the sample: programs differ."""
        escapes = tuple(pair for pair in _ESCAPES if pair[1].encode() in sample)

        def escape(text: str) -> bytes:
            for character, entity in escapes:
                text = text.replace(character, entity)
            return encode_controls(text).encode()

        if (which, escapes) not in self._templates:
            self._templates[which, escapes] = FormulaPattern(self._formulas[which], escape)
        return self._templates[which, escapes]


def _key_of(formula: Formula) -> Hashable:
    return relative_key(formula.text, formula.row, formula.column)


def _long_lines(cells: Ints, lines: Ints) -> list[Ints]:
    """The cells of each row or column that has many."""
    order = lines.astype(np.uint16).argsort(kind="stable")
    cells, lines = cells[order], lines[order]
    edges = [0, *((lines[1:] != lines[:-1]).nonzero()[0] + 1).tolist(), len(cells)]
    return [cells[start:stop] for start, stop in pairwise(edges) if stop - start >= _LONG_LINE]


def _predicted(template: FormulaPattern, rows: Ints, columns: Ints, texts: ByteSpans) -> Mask:
    """Which cells hold exactly the text that the template gives them."""
    expected = template.texts(rows, columns, b"", b"<")
    data = texts.data.ljust(texts.starts.max() + expected.itemsize, b"\0")
    found = windows(data, expected.dtype.str)[texts.starts]
    same = np.strings.startswith(found, expected) & template.fits(rows, columns)
    return same & (np.strings.str_len(expected) == texts.lengths + 1)


def _members_and_masters(groups: Ints, has_text: Mask) -> tuple[Ints, Ints]:
    """The cells that take their formula from another, and the cell that each takes it from."""
    members, masters = (((groups != _NONE) & side).nonzero()[0] for side in (~has_text, has_text))
    known, first = np.unique(groups[masters], return_index=True)
    places = indexes_in(known, groups[members])
    return members[places >= 0], masters[first][places[places >= 0]]


def _table_formula(tag: dict[bytes, bytes]) -> str:
    """A data table's formula as Excel shows it: TABLE(row input, column input)."""
    is_set = {key for key, value in tag.items() if value.decode() in TRUTHS}
    first, second = (
        "#REF!" if b"del" + number in is_set else tag.get(b"r" + number, b"").decode()
        for number in (b"1", b"2")
    )
    if b"dt2D" in is_set:
        return f"{DATA_TABLE}({first},{second})"
    return f"{DATA_TABLE}({first},)" if b"dtr" in is_set else f"{DATA_TABLE}(,{first})"


def _block(reference: str, row: int, column: int) -> Area:
    try:
        block = Area.parse(reference)
    except ValueError:
        return Area.cell(row, column)
    if block.size > limits.ARRAY_CELLS:
        raise Damaged("xlsx.large_array", area=str(block), most=limits.ARRAY_CELLS)
    return block if block[:2] == (row, column) else Area.cell(row, column)
