"""Finding the rows and cells of a sheet that is in the plain form, which nearly all programs write.

Plain means UTF-8 without prefixes, comments or CDATA; `r="..."` as the first attribute of each row
and cell; and rows and cells in order. `normalising` makes any other sheet plain.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sheetfit import limits
from sheetfit.values import Ints
from sheetfit.xlsx.cells.keys import keys_of
from sheetfit.xlsx.cells.spans import FIRST_BYTES, ByteSpans, windows

END = b"</sheetData>"
CHUNK = 600_000  # bytes; what is made from a chunk should fit in the processor's cache
_SENTINELS = b"<<" + b"\0" * 252 + b">\0"  # so that looking ahead never runs off the end
_ROWS_START = re.compile(rb"<sheetData\b([^<>]*?)(/?)>")
_PROLOGUE = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:<\?xml(?![^>]*encoding\s*=\s*["'](?!(?i:utf-8)["']))[^<>]*>)?"""
)
_ATTRIBUTE = re.compile(rb'\s+([\w:.-]+)="([^"&]*)"')


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little")


_ROW, _ROW_END, _CELL, _CELL_END = map(_word, (b"<row", b"</ro", b"<c r", b"</c>"))
_FORMULA, _FORMULA_END, _VALUE, _VALUE_END, _INLINE = map(
    _word, (b"<f", b"</f>", b"<v", b"</v>", b"<i")
)
_ROW_OPENING, _ADDRESS_OPENING = _word(b'<row r="'), _word(b'="')

# By a byte: its value as a digit. A zero byte is padding, and any other spoils the number.
_DIGITS = np.full(256, -(10**9))
_DIGITS[0], _DIGITS[ord("0") : ord("9") + 1] = 0, range(10)
_POWERS = 10 ** np.arange(7, -1, -1)
# By an address's second and first byte: the column that they spell, or 0.
_COLUMNS = np.zeros((256, 256), np.int16)
_LETTERS = slice(ord("A"), ord("Z") + 1)
_COLUMNS[ord("0") : ord("9") + 1, _LETTERS] = range(1, 27)
_COLUMNS[_LETTERS, _LETTERS] = np.arange(27, 27 * 26 + 1).reshape(26, 26).T


class NotPlain(Exception):
    """The sheet is not in the plain form, or not well formed."""


class TagTail(NamedTuple):
    """The rest of a cell's start tag, after its address."""

    attributes: dict[bytes, bytes]
    is_closed: bool  # it ends in "/>"
    type: bytes
    style: int
    is_dynamic: bool  # it has the mark of a formula that may spill
    has_marks: bool  # that one, or that of a rich value


class CellOffsets(NamedTuple):
    """Where each cell's parts start: <c r="A1" (tail) s="1"> (formula) <f> (value) <v> (end)."""

    keys: Ints
    tail_start: Ints
    formula_start: Ints
    value_start: Ints
    content_end: Ints
    tails: list[TagTail]
    tail_of: Ints

    def part(self, cells: slice, start: int) -> "CellOffsets":
        """Some of the cells, counted from `start`, and in little memory so as to be kept."""
        places: NDArray = (np.array([each[cells] for each in self[1:5]]) - start).astype(np.int32)
        tail, formula, value, end = places
        keys, tail_of = (
            self.keys[cells],
            self.tail_of[cells].astype(np.min_scalar_type(len(self.tails))),
        )
        return CellOffsets(keys, tail, formula, value, end, self.tails, tail_of)


class Scan(NamedTuple):
    """The rows, cells, formulas and values that `scan` finds in a chunk."""

    offsets: CellOffsets
    starts: Ints
    rows: Ints
    row_tags: ByteSpans
    row_ends: Ints  # of the rows that have an end tag
    with_formula: Ints  # the cells that have an <f>
    formulas: ByteSpans  # for each of those, what follows "<f", up to any end tag
    values: ByteSpans  # for every cell, what follows "<v>"; negative in length without a <v>


class Sections:
    """A sheet's XML: its `head`, chunks of whole rows to go through once, and then its `tail`."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, pending = iter(blocks), b""
        while not (start := _ROWS_START.search(pending)):
            more = self._more_blocks(len(pending))
            if not more:
                raise NotPlain
            pending = b"".join([pending, *more] if pending else more)
        self.head, self.tail = b"%b<sheetData%b>" % (pending[: start.start()], start[1]), b""
        if not is_plain(self.head):
            raise NotPlain
        self.is_cut = False  # into several chunks
        self._pending, self._done = pending, start.end()
        if start[2]:  # <sheetData/>
            self._pending, self._done = END + pending[start.end() :], 0

    def __iter__(self) -> Iterator[bytes]:
        pending, done, self._pending = self._pending, self._done, b""
        while True:
            while (cut := _chunk_end(pending, done)) > 0:
                yield pending[done:cut]
                done, self.is_cut = cut, True
            if not (more := self._more_blocks(len(pending) - done)):
                break
            pending, done = b"".join([pending[done:], *more]), 0
        if (end := pending.rfind(END, done)) < 0:
            raise NotPlain
        self.tail = pending[end:]
        yield pending[done:end]

    def _more_blocks(self, wanted: int) -> list[bytes]:
        """Blocks of over `wanted` bytes. Doubling so keeps the search for a row's start linear."""
        more = []
        for block in self._blocks:
            more.append(block)
            wanted -= len(block)
            if wanted < 0:
                break
        return more


def is_plain(xml: bytes) -> bool:
    """True if the XML is UTF-8, and each "<" in it starts a tag."""
    prologue = _PROLOGUE.match(xml)
    start = prologue.end() if prologue else 0
    return not (_holds(xml, b"<!", start) or _holds(xml, b"<?", start) or b"\0" in xml)


def may_have_formulas(chunk: bytes) -> bool:
    return _holds(chunk, b"<f") or _holds(chunk, b":f")


def scan(*chunks: bytes) -> Scan:
    """Find all tags in chunks of whole rows. Raises NotPlain if they are in another form."""
    data = b"".join([*chunks, _SENTINELS])
    if data.index(0) < len(data) - len(_SENTINELS):
        raise NotPlain
    octets, words = np.frombuffer(data, np.uint8), windows(data, "<u8")
    positions = (octets == ord("<")).nonzero()[0]
    tags = windows(data, "<u4")[positions]
    initials = tags.view("<u2")[::2]
    cells = (tags == _CELL).nonzero()[0]
    rows = (tags == _ROW).nonzero()[0]
    row_ends = (tags == _ROW_END).nonzero()[0]

    # Step through the tags of all cells at once.
    formula = cells + 1
    with_formula = (initials[formula] == _FORMULA).nonzero()[0]
    formula_end = formula[with_formula] + 1
    value = formula.copy()
    value[with_formula] = formula_end + (tags[formula_end] == _FORMULA_END)
    value_end = value + (initials[value] == _VALUE)
    has_value_end = tags[value_end] == _VALUE_END
    end = value_end + has_value_end
    inline = (initials[end] == _INLINE).nonzero()[0]
    if len(inline):
        ends = np.append((tags == _CELL_END).nonzero()[0], len(tags) - 1)
        end[inline] = ends[ends.searchsorted(end[inline])]
    is_open = tags[end] == _CELL_END
    in_cells = np.add.reduce(end - cells) + np.count_nonzero(is_open)
    if in_cells + len(rows) + len(row_ends) != len(tags) - 2:
        raise NotPlain
    if len(cells) and not (len(rows) and rows[0] < cells[0]):
        raise NotPlain

    row_starts, starts = positions[rows], positions[cells]
    formula_start, value_start = positions[formula], positions[value]
    row_of = rows.searchsorted(cells) - 1
    numbers, keys, tail_start = _addresses(words, row_starts, row_of, starts)
    texts, tail_of = ByteSpans(data, tail_start, formula_start - tail_start).distinct()
    tails = list(map(_tail, texts))
    if np.count_nonzero(np.array([tail.is_closed for tail in tails], bool)[tail_of] == is_open):
        raise NotPlain
    after_f, after_v = formula_start[with_formula] + len(b"<f"), value_start + len(b"<v>")
    value_lengths = positions[value_end] - after_v
    unended = ((value_lengths > 0) & ~has_value_end).nonzero()[0]
    if len(unended):
        _check_are_empty(ByteSpans(data, after_v[unended], value_lengths[unended]))
        value_lengths[unended] = 0
    return Scan(
        CellOffsets(keys, tail_start, formula_start, value_start, positions[end], tails, tail_of),
        starts,
        numbers,
        ByteSpans(data, row_starts, positions[rows + 1] - row_starts),
        positions[row_ends],
        with_formula,
        ByteSpans(data, after_f, positions[formula_end] - after_f),
        ByteSpans(data, after_v, value_lengths),
    )


def attributes_in(rest_of_tag: bytes) -> dict[bytes, bytes]:
    parts = _ATTRIBUTE.split(rest_of_tag)
    if any(parts[:-1:3]) or parts[-1].strip() not in (b">", b"/>"):
        raise NotPlain
    return dict(zip(parts[1::3], parts[2::3]))


def _holds(xml: bytes, pair: bytes, start: int = 0) -> bool:
    """True if two bytes stand together. One is far quicker to find, and the second is rare."""
    second = xml.find(pair[1], start + 1)
    return second >= 0 and xml.find(pair, second - 1) >= 0


def _chunk_end(rows: bytes, start: int) -> int:
    """Where the chunk ends, or -1. Long rows get a larger one, as some work is done per column."""
    if len(rows) - start < CHUNK:
        return -1
    row_length = rows.find(b'<row r="', start + 1) - start
    return rows.find(b'<row r="', start + min(max(CHUNK, 200 * row_length), 4 * CHUNK))


def _addresses(words: NDArray, rows: Ints, row_of: Ints, cells: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows' numbers, the cells' keys, and where the cells' addresses end."""
    digits = words[rows + len(b'<row r="')]
    widths = (digits.view(np.uint8).reshape(-1, 8) == ord('"')).argmax(1)
    aligned = digits << (64 - 8 * widths).view(np.uint64)
    numbers = _DIGITS.take(aligned.view(np.uint8)).reshape(-1, 8).dot(_POWERS)

    address = words[cells + len(b"<c r")].view("<u2")
    columns = _COLUMNS.take(address[1::4]).astype(np.int64)
    digits_at = cells + len(b'<c r="A')
    wide = (columns > 26).nonzero()[0]
    if len(wide):
        third = address.view(np.uint8)[4::8][wide] - np.uint8(ord("A"))
        has_three = third < 26
        columns[wide] = np.where(has_three, columns[wide] * 26 + third + 1, columns[wide])
        digits_at[wide] += has_three + 1
        if columns.max() > limits.COLUMNS:
            raise NotPlain
    widths += len(b'"')
    faults = (
        words[rows] != _ROW_OPENING,
        numbers < 1,
        numbers > limits.ROWS,
        address[::4] != _ADDRESS_OPENING,
        columns == 0,
        (words[digits_at] ^ digits[row_of]) & FIRST_BYTES[widths][row_of],
    )
    if any(map(np.count_nonzero, faults)):
        raise NotPlain
    return numbers, keys_of(numbers[row_of], columns), digits_at + widths[row_of]


def _check_are_empty(values: ByteSpans) -> None:
    """Raise NotPlain unless these <v> elements, which have no end tag, are <v/> or <v />."""
    if any(text.strip() not in (b">", b"/>") for text in values.distinct()[0]):
        raise NotPlain


@lru_cache(maxsize=4096)
def _tail(text: bytes) -> TagTail:
    attributes = attributes_in(text)
    style = attributes.get(b"s", b"")
    if not re.fullmatch(rb"[0-9]{0,9}", style):
        raise NotPlain
    has_marks = b"cm" in attributes or b"vm" in attributes
    is_dynamic = attributes.get(b"cm", b"0") != b"0"
    kind = attributes.get(b"t", b"n")
    return TagTail(attributes, b"/>" in text, kind, int(style or 0), is_dynamic, has_marks)
