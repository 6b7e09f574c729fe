"""Many texts as rows of UTF-8 bytes, which are compared without a Python step for each."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sheetfit.values import Ints, Mask
from sheetfit.xlsx.cells.spans import ByteSpans, windows

ByteRows: TypeAlias = NDArray[np.uint8]

_WIDEST = 64  # bytes in a row; no number or date is longer
PADDING = bytes(_WIDEST)  # follows the last text, so that it can be read as a row of any width
FILLER = 0xFF  # in a row, after its text; UTF-8 has no such byte
_BLOCK = 1 << 16  # texts; the arrays for so many stay in the processor's caches
_WORD = 8  # bytes
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # for Fibonacci hashing


def encoded(texts: Sequence[str]) -> ByteSpans:
    """The texts in UTF-8, followed by the padding."""
    spans = ByteSpans.of([text.encode(errors="replace") for text in texts])
    return spans._replace(data=spans.data + PADDING)


def decoded(texts: ByteSpans) -> list[str]:
    return list(map(bytes.decode, texts.texts()))


def blocks(count: int) -> Iterator[slice]:
    """The places of so many texts, in parts that are worked on one at a time."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def distinct_texts(texts: ByteSpans) -> tuple[list[str], Ints]:
    """The texts without the repeats of short ones, and which of those each text is."""
    rows, which = distinct_rows(as_rows(texts))
    long = np.flatnonzero(texts.lengths > _WIDEST)
    which[long] = np.arange(len(long)) + len(rows)
    found = [*map(bytes.decode, as_bytes(rows)), *decoded(texts.pick(long))]
    return found, which


def as_rows(texts: ByteSpans) -> ByteRows:
    """Each text as a row that is filled up to whole words. One that is too long is left empty."""
    lengths = np.ascontiguousarray(texts.lengths)
    longest = int(lengths.max(initial=1))
    if longest > _WIDEST:
        lengths = np.where(lengths > _WIDEST, 0, lengths)
        longest = int(lengths.max(initial=1))
    width = -(-longest // _WORD) * _WORD
    rows = windows(texts.data, f"V{width}")[texts.starts].view(np.uint8).reshape(-1, width)
    rows |= _fillings(width).take(lengths, axis=0)
    return rows


def as_bytes(rows: ByteRows) -> list[bytes]:
    """The text in each row."""
    filler = bytes([FILLER])
    return [row.rstrip(filler) for row in rows.view(f"V{rows.shape[1]}").ravel().tolist()]


def distinct_rows(rows: ByteRows) -> tuple[ByteRows, Ints]:
    """The different rows, and which of them each row is."""
    words = rows.view(np.uint64)
    hashes = words[:, 0] * _MIXER
    for column in words.T[1:]:
        hashes ^= (hashes >> 32) ^ column
        hashes *= _MIXER
    bits = len(rows).bit_length()
    slots = (hashes >> (64 - bits)).view(np.int64)
    table = np.full(1 << bits, -1)
    table[slots] = np.arange(len(rows))
    taken = np.flatnonzero(table >= 0)
    distinct = rows.take(table[taken], axis=0)
    table[taken] = np.arange(len(taken))
    which = table.take(slots)
    differs = distinct.take(which, axis=0) != rows
    if not differs.any():
        return distinct, which
    collided = np.flatnonzero(any_in_row(differs))
    others, which_other = distinct_rows(rows[collided])
    which[collided] = which_other + len(distinct)
    return np.concatenate([distinct, others]), which


def any_in_row(for_bytes: Mask) -> Mask:
    """As `for_bytes.any(axis=1)`, which is slow on narrow rows."""
    first, *others = for_bytes.view(np.uint64).T
    for column in others:
        first = first | column
    return first != 0


@cache
def _fillings(width: int) -> ByteRows:
    """For each length of text, a row that has the filler after so many zeros."""
    return np.triu(np.full((width + 1, width), FILLER, np.uint8))
