"""Finding the rows and cells of a sheet that is in the plain form, which nearly all programs write.

Plain means UTF-8 without prefixes, comments or CDATA; `r="..."` as the first attribute of each row
and cell; and rows and cells in order. `normalising` makes any other sheet plain.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.values import Ints, Mask
from sheetfit.xlsx.cells.keys import keys_of
from sheetfit.xlsx.cells.spans import FIRST_BYTES, ByteSpans, windows

END = b"</sheetData>"
CHUNK = 600_000  # bytes; what is made from a chunk should fit in the processor's cache
_SENTINELS = b"<<" + b"\0" * 252 + b">\0"  # so that looking ahead never runs off the end
_OTHER_ENCODING = re.compile(rb"""[^>]*encoding\s*=\s*["'](?!(?i:utf-8)["'])""")
_ATTRIBUTE = re.compile(rb'\s+([\w:.-]+)="([^"&]*)"')


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little")


_ROW, _ROW_END, _CELL, _CELL_END = map(_word, (b"<row", b"</ro", b"<c r", b"</c>"))
_FORMULA, _FORMULA_END, _VALUE, _VALUE_END, _INLINE = map(
    _word, (b"<f", b"</f>", b"<v", b"</v>", b"<i")
)


class NotPlain(Exception):
    """The sheet is not in the plain form, or not well formed."""


class TagTail(NamedTuple):
    """The rest of a cell's start tag, after its address."""

    attributes: dict[bytes, bytes]
    is_closed: bool  # it ends in "/>"
    type: bytes
    style: int


class CellOffsets(NamedTuple):
    """Where each cell's parts start: <c r="A1" (tail) s="1"> (formula) <f> (value) <v> (end)."""

    keys: Ints
    tail_start: Ints
    formula_start: Ints
    value_start: Ints
    content_end: Ints
    tails: list[TagTail]
    tail_of: Ints

    def compact(self, start: int) -> "CellOffsets":
        """A copy in less memory, counted from `start`, to be kept until the sheet is saved."""
        places = (np.subtract(each, start, dtype=np.int32) for each in self[1:5])
        tail_start, formula_start, value_start, content_end = places
        return CellOffsets(
            self.keys, tail_start, formula_start, value_start, content_end, self.tails, self.tail_of
        )

    def part(self, cells: slice) -> "CellOffsets":
        return CellOffsets(
            self.keys[cells],
            self.tail_start[cells],
            self.formula_start[cells],
            self.value_start[cells],
            self.content_end[cells],
            self.tails,
            self.tail_of[cells],
        )


class Scan(NamedTuple):
    """The rows, cells, formulas and values that `scan` finds in a chunk."""

    offsets: CellOffsets
    starts: Ints
    rows: Ints
    row_tags: ByteSpans
    row_ends: Ints  # of the rows that have an end tag
    has_formula: Mask
    formula_tags: ByteSpans  # for each cell that has a formula, what follows "<f" in its start tag
    formulas: ByteSpans
    has_value: Mask  # it has a <v>
    values: ByteSpans  # for every cell

    def part(self, cells: slice, rows: slice, formulas: slice) -> "Scan":
        """Some of the rows, with their cells and formulas. `row_ends` and all places are kept."""
        return Scan(
            self.offsets.part(cells),
            self.starts[cells],
            self.rows[rows],
            self.row_tags.pick(rows),
            self.row_ends,
            self.has_formula[cells],
            self.formula_tags.pick(formulas),
            self.formulas.pick(formulas),
            self.has_value[cells],
            self.values.pick(cells),
        )


def sections(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A sheet as all before its first row, chunks of whole rows, and all from END onwards."""
    blocks = iter(blocks)
    pending = b""
    while not (start := re.search(rb"<sheetData\b([^<>]*?)(/?)>", pending)):
        more = _more_blocks(blocks, len(pending))
        if not more:
            raise NotPlain
        pending = b"".join([pending, *more])
    head = pending[: start.start()]
    if not is_plain(head):
        raise NotPlain
    yield b"%b<sheetData%b>" % (head, start[1])
    pending, done = pending[start.end() :], 0
    if start[2]:  # <sheetData/>
        pending = END + pending
    while True:
        while (cut := _chunk_end(pending, done)) > 0:
            yield pending[done:cut]
            done = cut
        if not (more := _more_blocks(blocks, len(pending) - done)):
            break
        pending, done = b"".join([pending[done:], *more]), 0
    if (end := pending.rfind(END, done)) < 0:
        raise NotPlain
    yield pending[done:end]
    yield pending[end:]


def is_plain(xml: bytes) -> bool:
    """True if the XML is UTF-8, and each "<" in it starts a tag."""
    other_encoding = _OTHER_ENCODING.match(xml, 0, 100)
    has_markup = any(mark[1:] in xml and xml.find(mark, 4) >= 0 for mark in (b"<!", b"<?"))
    return not (other_encoding or has_markup or b"\0" in xml or b"<!" in xml[:5])


def scan(chunk: bytes) -> Scan:
    """Find all tags in a chunk of whole rows. Raises NotPlain if it is in another form."""
    if b"\0" in chunk:
        raise NotPlain
    data = chunk + _SENTINELS
    octets = np.frombuffer(data, np.uint8)
    positions = (octets == ord("<")).nonzero()[0]
    tags = windows(data, "<u4")[positions]
    cells, rows, row_ends = ((tags == tag).nonzero()[0] for tag in (_CELL, _ROW, _ROW_END))

    # Step through the tags of all cells at once.
    formula = cells + 1
    has_formula = tags[formula] & 0xFFFF == _FORMULA
    formula_end = formula + has_formula
    value = formula_end + (tags[formula_end] == _FORMULA_END)
    has_value = tags[value] & 0xFFFF == _VALUE
    value_end = value + has_value
    end = value_end + (tags[value_end] == _VALUE_END)
    inline = tags[end] & 0xFFFF == _INLINE
    if inline.any():
        ends = np.append((tags == _CELL_END).nonzero()[0], len(tags) - 1)
        end[inline] = ends[ends.searchsorted(end[inline])]
    is_open = tags[end] == _CELL_END
    in_cells = int((end - cells).sum()) + np.count_nonzero(is_open)
    if in_cells + len(rows) + len(row_ends) != len(tags) - 2:
        raise NotPlain

    row_starts, starts = positions[rows], positions[cells]
    formula_start, value_start = positions[formula], positions[value]
    counts = np.concatenate([cells.searchsorted(rows), [len(cells)]])
    numbers, keys, tail_start = _addresses(data, row_starts, counts[1:] - counts[:-1], starts)
    tails, tail_of = _tails(ByteSpans(data, tail_start, formula_start - tail_start))
    if (np.array([tail.is_closed for tail in tails])[tail_of] == is_open).any():
        raise NotPlain
    opened = formula_start[has_formula]
    formulas = _contents(data, opened, positions[formula_end[has_formula]])
    return Scan(
        CellOffsets(keys, tail_start, formula_start, value_start, positions[end], tails, tail_of),
        starts,
        numbers,
        ByteSpans(data, row_starts, positions[rows + 1] - row_starts),
        positions[row_ends],
        has_formula,
        ByteSpans(data, opened + 2, formulas.starts - opened - 2),
        formulas,
        has_value,
        _contents(data, value_start, positions[value_end]),
    )


def attributes_in(rest_of_tag: bytes) -> dict[bytes, bytes]:
    parts = _ATTRIBUTE.split(rest_of_tag)
    if any(parts[:-1:3]) or parts[-1].strip() not in (b">", b"/>"):
        raise NotPlain
    return dict(zip(parts[1::3], parts[2::3]))


def _chunk_end(rows: bytes, start: int) -> int:
    """Where the chunk ends, or -1. Long rows get a larger one, as some work is done per column."""
    row_length = rows.find(b'<row r="', start + 1) - start
    return rows.find(b'<row r="', start + min(max(CHUNK, 200 * row_length), 4 * CHUNK))


def _more_blocks(blocks: Iterator[bytes], wanted: int) -> list[bytes]:
    """Blocks of over `wanted` bytes. Doubling so keeps the search for a row's start linear."""
    more = []
    while wanted >= 0 and (block := next(blocks, None)) is not None:
        more.append(block)
        wanted -= len(block)
    return more


def _addresses(data: bytes, rows: Ints, counts: Ints, cells: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows' numbers, the cells' keys, and where the cells' addresses end."""
    words = windows(data, "<u8")
    digits = words[rows + len(b'<row r="')]
    widths = (digits.view(np.uint8).reshape(-1, 8) == ord('"')).argmax(1)
    if counts.sum() != len(cells) or (words[rows] != _word(b'<row r="')).any():
        raise NotPlain
    try:
        numbers = ByteSpans(data, rows + len(b'<row r="'), widths).numbers().astype(np.int64)
    except ValueError:
        raise NotPlain from None

    address = words[cells + len(b"<c r")]
    first, second, third = address.view(np.uint8).reshape(-1, 8).T[2:5] - np.uint8(ord("A"))
    has_two = second < 26
    has_three = has_two & (third < 26)
    columns = first + np.int64(1)
    columns = np.where(has_two, columns * 26 + second + 1, columns)
    columns = np.where(has_three, columns * 26 + third + 1, columns)
    digits_at = cells + len(b'<c r="A') + has_two + has_three
    wrong = (words[digits_at] ^ digits.repeat(counts)) & FIRST_BYTES[widths + 1].repeat(counts)
    wrong |= (address ^ _word(b'="')) & 0xFFFF
    if wrong.any() or ((first >= 26) | (columns > limits.COLUMNS)).any():
        raise NotPlain
    keys = keys_of(numbers.repeat(counts), columns)
    if ((numbers < 1) | (numbers > limits.ROWS)).any():
        raise NotPlain
    return numbers, keys, digits_at + (widths + 1).repeat(counts)


def _tails(spans: ByteSpans) -> tuple[list[TagTail], Ints]:
    """The distinct tails of the cells' start tags, and which of them each cell has."""
    has_attributes = (spans.lengths != len(b">")).nonzero()[0]
    texts, which = spans.pick(has_attributes).distinct()
    tail_of = np.zeros(len(spans.starts), np.min_scalar_type(len(texts)))
    tail_of[has_attributes] = which + 1
    return list(map(_tail, [b">", *texts])), tail_of


@lru_cache(maxsize=4096)
def _tail(text: bytes) -> TagTail:
    attributes = attributes_in(text)
    style = attributes.get(b"s", b"")
    if not re.fullmatch(rb"[0-9]{0,9}", style):
        raise NotPlain
    return TagTail(attributes, b"/>" in text, attributes.get(b"t", b"n"), int(style or 0))


def _contents(data: bytes, tags: Ints, next_tags: Ints) -> ByteSpans:
    """The text after each start tag of a one-letter element; none where there is no such tag."""
    octets, starts = np.frombuffer(data, np.uint8), tags + len(b"<v>")
    longer = (octets[tags + 2] != ord(">")) & (tags < next_tags)  # the tag has attributes
    if longer.any():
        closers = (octets == ord(">")).nonzero()[0]
        closers = closers.take(closers.searchsorted(tags[longer]), mode="clip")
        starts[longer] = np.where(octets[closers - 1] == ord("/"), next_tags[longer], closers + 1)
    return ByteSpans(data, starts, np.maximum(next_tags - starts, 0))
