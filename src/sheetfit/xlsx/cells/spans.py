"""Many pieces of one byte string, handled without a Python step for each."""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from sheetfit.values import Floats, Ints, Mask

Strings: TypeAlias = NDArray[np.bytes_]
ByteRows: TypeAlias = NDArray[np.uint8]  # shaped (texts, bytes)

FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)  # masks for words
HASHED = 40  # bytes; the tags and short values that repeat are no longer
_WORTH_SORTING = 400  # spans; fewer are copied faster one by one
_WORTH_HASHING = 200  # spans; for fewer, a dict is faster
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # the golden ratio's bits, for Fibonacci hashing

_item_type = lru_cache(256)(np.dtype)


def windows(data: bytes | bytearray, dtype: str) -> NDArray[Any]:
    """A view whose item i is made of the bytes from place i onwards."""
    item = _item_type(dtype)
    return np.ndarray(len(data) - item.itemsize + 1, item, data, 0, (1,))


class ByteSpans(NamedTuple):
    """Pieces of one byte string, each given by its start and its length."""

    data: bytes
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "ByteSpans":
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(b"".join(texts), lengths.cumsum() - lengths, lengths)

    @classmethod
    def of_strings(cls, texts: Strings) -> "ByteSpans":
        return cls(
            texts.tobytes(), np.arange(len(texts)) * texts.itemsize, np.strings.str_len(texts)
        )

    def pick(self, chosen: Ints | Mask | slice) -> "ByteSpans":
        return ByteSpans(self.data, self.starts[chosen], self.lengths[chosen])

    def get(self, index: int) -> bytes:
        start = self.starts[index]
        return self.data[start : start + self.lengths[index]]

    def joined(self) -> bytes:
        """The spans one after another."""
        if len(self.starts) < _WORTH_SORTING:
            return b"".join(self.texts())
        ends = self.lengths.cumsum()
        joined = bytearray(int(ends[-1]))
        # Spans of one length are copied in one step.
        order = self.lengths.astype(np.uint16).argsort(kind="stable")
        lengths, starts = self.lengths[order], self.starts[order]
        places = ends[order] - lengths
        edges = (lengths[1:] != lengths[:-1]).nonzero()[0] + 1
        for first, stop in pairwise([0, *edges.tolist(), len(order)]):
            if length := lengths[first]:
                item = f"V{length}"
                pieces = windows(self.data, item)[starts[first:stop]]
                windows(joined, item)[places[first:stop]] = pieces
        return bytes(joined)

    def texts(self) -> list[bytes]:
        data, ends = self.data, self.starts + self.lengths
        return [data[start:end] for start, end in zip(self.starts.tolist(), ends.tolist())]

    def distinct(self) -> tuple[list[bytes], Ints]:
        """The different texts, and which of them each span is. The data must run on past them."""
        if len(self.starts) < _WORTH_HASHING:
            return _numbered(self.texts())
        width = min(int(self.lengths.max()) // 8 * 8 + 8, HASHED)
        chosen, which = distinct_rows(self.rows(width))
        long = (self.lengths >= width).nonzero()[0]  # their rows do not tell them apart
        if not len(long):
            return self.pick(chosen).texts(), which
        texts, numbers = _numbered(self.pick(np.concatenate([chosen, long])).texts())
        which = numbers.take(which)
        which[long] = numbers[len(chosen) :]
        return texts, which

    def numbers(self) -> Floats:
        """The spans as numbers. Raises ValueError unless each is a short one as JSON writes it."""
        width = int(self.lengths.max(initial=0)) + len(b",")
        if width > HASHED:
            raise ValueError("too long for a number")
        padded = self.rows(width)
        padded |= _separators(width)[self.lengths].view(np.uint8).reshape(padded.shape)
        listed = padded.tobytes()[:-1]
        numbers = orjson.loads(b"[%b]" % listed)
        if len(numbers) != len(self.starts) or any(map(listed.__contains__, b'"[{ul')):
            raise ValueError("not all are numbers")
        return np.fromiter(numbers, np.float64, len(numbers))

    def rows(self, width: int) -> ByteRows:
        """A row of so many bytes for each span, filled up with zeros. The data must run on."""
        rows = windows(self.data, f"V{width}")[self.starts].view(np.uint8)
        rows &= _masks(width).take(self.lengths, mode="clip").view(np.uint8)
        return rows.reshape(-1, width)


def distinct_rows(rows: ByteRows) -> tuple[Ints, Ints]:
    """The index of one of each different row, and which of those each row is like.

    The rows must be whole words of 8 bytes.
    """
    words = rows.view(np.uint64)
    hashes = words[:, 0] * _MIXER
    for column in words.T[1:]:
        hashes ^= (hashes >> 32) ^ column
        hashes *= _MIXER
    bits = len(rows).bit_length()
    slots, table = (hashes >> (64 - bits)).view(np.int64), np.full(1 << bits, -1)
    table[slots] = np.arange(len(rows))
    taken = (table >= 0).nonzero()[0]
    chosen = table[taken]
    table[taken] = np.arange(len(taken))
    which = table.take(slots)
    differs = rows.take(chosen, axis=0).take(which, axis=0) != rows
    if not differs.any():
        return chosen, which
    collided = any_in_row(differs).nonzero()[0]
    others, which_other = distinct_rows(rows[collided])
    which[collided] = which_other + len(chosen)
    return np.concatenate([chosen, collided[others]]), which


def any_in_row(for_bytes: Mask) -> Mask:
    """As `for_bytes.any(axis=1)`, which is slow on narrow rows. They must be whole words."""
    return reduce(np.bitwise_or, for_bytes.view(np.uint64).T) != 0


@cache
def _masks(width: int) -> NDArray[np.void]:
    """For each length, so many bytes of which that many have all bits set."""
    masks = (b"\xff" * length + bytes(width - length) for length in range(width + 1))
    return np.frombuffer(b"".join(masks), f"V{width}")


@cache
def _separators(width: int) -> NDArray[np.void]:
    """For each length, so many bytes: that many zeros, then spaces and a comma."""
    ends = (bytes(length) + b",".rjust(width - length) for length in range(width))
    return np.frombuffer(b"".join(ends), f"V{width}")


def _numbered(texts: list[bytes]) -> tuple[list[bytes], Ints]:
    """The different texts, and which of them each one is."""
    places = dict(zip(dict.fromkeys(texts), count()))
    return list(places), np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))


class Splice(NamedTuple):
    """Replacements in a byte string: each text replaces the bytes from its start to its end."""

    starts: Ints
    ends: Ints
    texts: ByteSpans


def spliced(data: bytes, splices: Sequence[Splice]) -> bytes:
    """The data with the splices made. They may not overlap; at one start, their order holds."""
    pool, sources = [data], []
    offset = len(data)
    for splice in splices:
        pool.append(splice.texts.data)
        sources.append(splice.texts.starts + offset)
        offset += len(splice.texts.data)
    cuts = np.concatenate([splice.starts for splice in splices])
    order = cuts.argsort(kind="stable") if len(splices) > 1 else slice(None)
    starts, lengths = np.zeros((2, 2 * len(cuts) + 1), np.int64)
    starts[1::2] = np.concatenate(sources)[order]
    lengths[1::2] = np.concatenate([splice.texts.lengths for splice in splices])[order]
    starts[2::2] = np.concatenate([splice.ends for splice in splices])[order]
    lengths[:-1:2], lengths[-1] = cuts[order], len(data)
    lengths[::2] -= starts[::2]
    return ByteSpans(b"".join(pool), starts, lengths).joined()
