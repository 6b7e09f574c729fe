"""Writing cells: inserting those that a chunk lacks, and splicing in their new content."""

import re
from itertools import pairwise

import numpy as np
import orjson

from sheetfit.engine.model.data_tables import DataTable, data_table_of
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.values import (
    BLANK_TAG,
    LOGICAL_TAG,
    NUM,
    PENDING,
    TEXT_TAG,
    Boxed,
    Error,
    Ints,
    Mask,
    Texts,
    bits,
    bits_of,
)
from sheetfit.xlsx.cells.changes import KEEP_STYLE, Changes
from sheetfit.xlsx.cells.keys import cell_names, columns_of, indexes_in, row_names, rows_of
from sheetfit.xlsx.cells.metadata import PLAIN_ERRORS, Metadata
from sheetfit.xlsx.cells.scanning import CellOffsets, TagTail, scan
from sheetfit.xlsx.cells.spans import ByteSpans, Splice, spliced
from sheetfit.xlsx.cells.templates import FormulaPattern, Piece, block_pieces, formula_pieces
from sheetfit.xlsx.container.markup import encode_controls, escape

# What a cell's start tag says of its value: its type, or the error that is held in a rich value.
_FORMS: tuple[bytes | Error, ...] = (b"n", b"str", b"inlineStr", b"b", b"e", *Error)
_FORM_NUMBERS = {form: number for number, form in enumerate(_FORMS)}
_NUMBER, _KEEP_FORM = 0, len(_FORMS)
_KEEP_MARK, _NO_MARK, _DYNAMIC_MARK = range(3)
_KEEP_SPACE = b' xml:space="preserve"'
_WORTH_A_TEMPLATE = 8  # cells; fewer are faster one by one


class CellWriter:
    """Writes one sheet's changes. The `prefixed` runs replace the sheet's own of those ids."""

    def __init__(
        self, sheet: Sheet, texts: Texts, metadata: Metadata, prefixed: dict[int, Run]
    ) -> None:
        self._prefixed = prefixed
        self._sheet, self._texts, self._metadata = sheet, texts, metadata
        self.has_changed_formulas = False

    def patched(self, chunk: bytes, offsets: CellOffsets, cells: Ints, changes: Changes) -> bytes:
        """The chunk with the changes made. `cells` gives each change's index in `offsets`."""
        forms, marks = np.full(len(cells), _KEEP_FORM), np.full(len(cells), _KEEP_MARK)
        is_constant, splices = np.zeros(len(cells), bool), []
        edited = changes.is_edited.nonzero()[0]
        if len(edited):
            keys = changes.keys[edited]
            run_ids = self._sheet.run_ids_at(rows_of(keys), columns_of(keys))
            is_constant[edited] = run_ids < 0
            for part, formulas, mark in self._formulas(keys, run_ids):
                chosen, marks[edited[part]] = cells[edited[part]], mark
                starts, ends = offsets.formula_start[chosen], offsets.value_start[chosen]
                splices.append(Splice(starts, ends, formulas))
                self.has_changed_formulas |= bool(formulas.lengths.any() or (starts < ends).any())

        def replace_values(chosen: Ints, texts: ByteSpans) -> None:
            splices.append(Splice(offsets.value_start[chosen], offsets.content_end[chosen], texts))

        numbers = changes.has_new_value & np.isfinite(changes.values)
        if np.count_nonzero(numbers):
            forms[numbers] = _NUMBER
            replace_values(cells[numbers], _number_elements(changes.values[numbers]))
        others = changes.has_new_value ^ numbers
        for constant in (False, True) if np.count_nonzero(others) else ():
            chosen = (others & (is_constant == constant)).nonzero()[0]
            if len(chosen):
                texts, forms[chosen] = self._other_values(changes.values[chosen], constant)
                replace_values(cells[chosen], texts)
        opening, closing = self._tags(offsets, cells, forms, marks, changes.styles)
        return spliced(chunk, [*opening, *splices, *closing])

    def _other_values(self, values: Boxed, constant: bool) -> tuple[ByteSpans, Ints]:
        """The elements and forms of values that are not numbers."""
        patterns = bits(values)
        is_boxed = (patterns >= BLANK_TAG) & (patterns < bits_of(PENDING))
        distinct, which = np.unique(np.where(is_boxed, patterns, bits_of(NUM)), return_inverse=True)
        first, stop = distinct.searchsorted([TEXT_TAG, LOGICAL_TAG]).tolist()  # where texts stand
        unboxed = self._texts.unbox_all(distinct.view(np.float64)).tolist()
        others = list(map(_other_value, unboxed[:first] + unboxed[stop:]))
        elements, forms = [element for element, _ in others], [_FORM_NUMBERS[f] for _, f in others]
        elements[first:first] = _text_elements(unboxed[first:stop], constant)
        forms[first:first] = [_FORM_NUMBERS[b"inlineStr" if constant else b"str"]] * (stop - first)
        return ByteSpans.of(elements).pick(which), np.array(forms)[which]

    def _formulas(self, keys: Ints, run_ids: Ints) -> list[tuple[Ints, ByteSpans, Ints | int]]:
        """Groups of cells, each with its <f> elements and its marks for dynamic arrays."""
        order = run_ids.argsort(kind="stable")
        edges = np.diff(run_ids[order], prepend=-2, append=-2).nonzero()[0]
        found: list[tuple[Ints, ByteSpans, Ints | int]] = []
        singly = [order[:0]]
        for start, stop in pairwise(edges.tolist()):
            cells, run_id = order[start:stop], int(run_ids[order[start]])
            if run_id < 0:
                found.append((cells, ByteSpans.of([b""]).pick(cells * 0), _NO_MARK))
                continue
            run = self._run(run_id)
            if run.block is None and len(cells) >= _WORTH_A_TEMPLATE:
                fits, formulas = _fill_elements(run, keys[cells])
                is_dynamic = run.formula.mode is Mode.DYNAMIC
                found.append((cells[fits], formulas, _DYNAMIC_MARK if is_dynamic else _NO_MARK))
                cells = cells[~fits]
            singly.append(cells)
        cells = np.concatenate(singly)
        if len(cells):
            runs = map(self._run, run_ids[cells].tolist())
            places = rows_of(keys[cells]).tolist(), columns_of(keys[cells]).tolist()
            texts, marks = zip(*map(_formula_element, runs, *places))
            found.append((cells, ByteSpans.of(texts), np.array(marks)))
        return found

    def _run(self, run_id: int) -> Run:
        return self._prefixed.get(run_id) or self._sheet.runs[run_id]

    def _tags(
        self, offsets: CellOffsets, cells: Ints, forms: Ints, marks: Ints, styles: Ints
    ) -> tuple[list[Splice], list[Splice]]:
        """The start tags that must change, and end tags for the cells that had none."""
        tail_of = offsets.tail_of[cells]
        # The form of value that needs no change to each tail, whatever else happens to the cell.
        fitting = [
            -1 if tail.is_closed or tail.has_marks else _FORM_NUMBERS.get(tail.type, -1)
            for tail in offsets.tails
        ]
        stays = np.array(fitting)[tail_of] == forms
        stays &= (styles == KEEP_STYLE) & (marks != _DYNAMIC_MARK)
        changed = (~stays).nonzero()[0]
        if not len(changed):
            return [], []
        properties = np.array([tail_of, forms, marks, styles - KEEP_STYLE])[:, changed]
        sizes = properties.max(1) + 1
        distinct, which = np.unique(
            np.ravel_multi_index(tuple(properties), sizes), return_inverse=True
        )
        tails = [
            self._tail(offsets.tails[tail], form, mark, style + KEEP_STYLE)
            for tail, form, mark, style in np.transpose(np.unravel_index(distinct, sizes)).tolist()
        ]
        chosen = cells[changed]
        opening = Splice(
            offsets.tail_start[chosen],
            offsets.formula_start[chosen],
            ByteSpans.of(tails).pick(which),
        )
        was_closed = np.array([tail.is_closed for tail in offsets.tails])[tail_of[changed]]
        ends = offsets.content_end[chosen[was_closed]]
        return [opening], [Splice(ends, ends, ByteSpans.of([b"</c>"]).pick(ends * 0))]

    def _tail(self, old: TagTail, form: int, mark: int, style: int) -> bytes:
        """The tail of a cell's start tag, with a new form, mark and style."""
        new: dict[bytes, bytes] = {}
        if style != KEEP_STYLE:
            new[b"s"] = b"%d" % style if style else b""
        if form != _KEEP_FORM:
            kind = _FORMS[form]
            if isinstance(kind, Error):
                new |= {b"t": b"e", b"vm": b"%d" % self._metadata.mark_of_error(kind)}
            else:
                new |= {b"t": b"" if form == _NUMBER else kind, b"vm": b""}
        if mark != _KEEP_MARK:
            new[b"cm"] = b"%d" % self._metadata.dynamic_mark if mark == _DYNAMIC_MARK else b""
        attributes = {b"s": b""} | old.attributes | new
        return b"".join(b' %b="%b"' % pair for pair in attributes.items() if pair[1]) + b">"


def with_cells(chunk: bytes, keys: Ints) -> bytes:
    """The chunk with an empty cell for each key, in new rows where needed."""
    # Spans only hint at the columns in use, and would now be wrong.
    chunk = b"".join(re.split(rb'(<row [^<>]*?) spans="[^"]*"', chunk))
    chunk = re.sub(rb"(<row [^<>]*+)(?<=/)>", lambda row: row[1][:-1] + b"></row>", chunk)
    found, rows = scan(chunk), rows_of(keys)
    is_in_new_row = indexes_in(found.rows, rows) < 0
    row_places = found.rows.searchsorted(rows)
    next_row = np.append(found.row_tags.starts, len(chunk))[row_places]
    row_end = np.append(found.row_ends, len(chunk))[row_places]
    next_cell = np.append(found.starts, len(chunk))[found.offsets.keys.searchsorted(keys)]
    positions = np.where(is_in_new_row, next_row, np.minimum(next_cell, row_end))

    add = np.strings.add
    cells = add(add(b'<c r="', cell_names(keys)), b'"></c>')
    if is_in_new_row.any():
        edges = np.diff(rows, prepend=0, append=0) != 0
        opening = add(add(b'<row r="', row_names(rows)), b'">')
        cells = add(np.where(is_in_new_row & edges[:-1], opening, b""), cells)
        cells = add(cells, np.where(is_in_new_row & edges[1:], b"</row>", b""))
    return spliced(chunk, [Splice(positions, positions, ByteSpans.of_strings(cells))])


def _number_elements(numbers: Boxed) -> ByteSpans:
    """A <v> element for each number, in its shortest exact form."""
    listed = orjson.dumps(numbers + 0.0, option=orjson.OPT_SERIALIZE_NUMPY)
    listed = b",%b," % listed[1:-1]
    if np.count_nonzero(numbers == np.rint(numbers)):
        listed = listed.replace(b".0,", b",")
    commas = (np.frombuffer(listed, np.uint8) == ord(",")).nonzero()[0]
    starts = commas + np.arange(len(commas)) * (len(b"</v><v>") - 1) + len(b"</v>")
    return ByteSpans(listed.replace(b",", b"</v><v>"), starts[:-1], starts[1:] - starts[:-1])


def _text_elements(texts: list[str], constant: bool) -> list[bytes]:
    element = b"<is><t%b>%b</t></is>" if constant else b"<v%b>%b</v>"
    escaped = escape("\0".join(map(encode_controls, texts))).encode().split(b"\0")
    return [
        element % (_KEEP_SPACE if text != text.strip() or "\n" in text else b"", xml)
        for text, xml in zip(texts, escaped)
    ]


def _other_value(value: object) -> tuple[bytes, bytes | Error]:
    """The element and form of a logical, an error or a blank."""
    if isinstance(value, bool):
        return b"<v>%d</v>" % value, b"b"
    if isinstance(value, Error):
        if value in PLAIN_ERRORS:
            return b"<v>%b</v>" % value.value.encode(), b"e"
        return b"<v>#VALUE!</v>", value
    return b"", b"n"


def _formula_element(run: Run, row: int, column: int) -> tuple[bytes, int]:
    if run.block and (row, column) != (run.rows, run.columns):
        return b"", _NO_MARK
    if table := data_table_of(run):
        return _table_element(table), _NO_MARK
    text, mode = _escaped(run.formula.text_at(row, column)), run.formula.mode
    if mode is Mode.PLAIN:
        return b"<f>%b</f>" % text, _NO_MARK
    block = str(run.block or Area.cell(row, column)).encode()
    mark = _DYNAMIC_MARK if mode is Mode.DYNAMIC else _NO_MARK
    return b'<f t="array" ref="%b">%b</f>' % (block, text), mark


def _table_element(table: DataTable) -> bytes:
    inputs = "".join(f' r{number}="{cell}"' for number, cell in enumerate(table.inputs, 1))
    layout = f'dt2D="{len(table.inputs) - 1}" dtr="{int(table.row_input is not None)}"'
    return f'<f t="dataTable" ref="{table.block}" {layout}{inputs}/>'.encode()


def _fill_elements(run: Run, keys: Ints) -> tuple[Mask, ByteSpans]:
    """The cells where the formula's pattern holds, and their <f> elements."""
    opening: list[Piece] = [b"<f>"]
    if run.formula.mode is not Mode.PLAIN:
        opening = [b'<f t="array" ref="', *block_pieces(1, 1), b'">']
    pattern = FormulaPattern([*opening, *formula_pieces(run.formula, _escaped)])
    rows, columns = rows_of(keys), columns_of(keys)
    fits = pattern.fits(rows, columns)
    return fits, ByteSpans.of_strings(pattern.texts(rows, columns, b"</f>")).pick(fits)


def _escaped(text: str) -> bytes:
    return escape(encode_controls(text)).encode()
