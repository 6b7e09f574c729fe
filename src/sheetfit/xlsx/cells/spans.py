"""Many pieces of one byte string, handled without a Python step for each."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from sheetfit.values import Floats, Ints, Mask

Strings: TypeAlias = NDArray[np.bytes_]

FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)  # masks for words
HASHED = 40  # bytes; the tags and short values that repeat are no longer
_WORTH_SORTING = 400  # spans; fewer are copied faster one by one
_WORTH_HASHING = 200  # spans; for fewer, a dict is faster
# One for each word of a hashed span: powers of the golden ratio's bits, which mix well.
_MULTIPLIERS = (np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, 6, dtype=np.uint64)).view(np.int64)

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
        matches = self.matches()
        firsts = (matches == np.arange(len(matches))).nonzero()[0]
        which = np.empty_like(matches)
        texts, which[firsts] = _numbered(self.pick(firsts).texts())
        return texts, which[matches]

    def matches(self) -> Ints:
        """For each span, the index of an equal one that stands for it. Most repeats share one."""
        own = np.arange(len(self.starts))
        if not len(own):
            return own
        words = self._padded(min(int(self.lengths.max()) // 8 * 8 + 8, HASHED)).view(np.int64)
        hashes = words.dot(_MULTIPLIERS[: words.shape[1]])
        slots, table = (hashes.view(np.uint64) >> 51).view(np.int64), np.empty(1 << 13, np.int64)
        table[slots] = own
        matches = table[slots]
        differs = (self.lengths > HASHED) | (self.lengths != self.lengths[matches])
        for word in words.T:
            differs |= word != word[matches]
        return np.where(differs, own, matches)

    def numbers(self) -> Floats:
        """The spans as numbers. Raises ValueError unless each is a short one as JSON writes it."""
        width = int(self.lengths.max(initial=0)) + len(b",")
        if width > HASHED:
            raise ValueError("too long for a number")
        padded = self._padded(width)
        padded |= _separators(width)[self.lengths].view(np.uint8).reshape(padded.shape)
        listed = padded.tobytes()[:-1]
        numbers = orjson.loads(b"[%b]" % listed)
        if len(numbers) != len(self.starts) or any(map(listed.__contains__, b'"[{ul')):
            raise ValueError("not all are numbers")
        return np.fromiter(numbers, np.float64, len(numbers))

    def _padded(self, width: int) -> NDArray[np.uint8]:
        """A row of so many bytes for each span, filled up with zeros. The data must run on."""
        rows = windows(self.data, f"V{width}")[self.starts].view(np.uint8)
        rows &= _masks(width).take(self.lengths, mode="clip").view(np.uint8)
        return rows.reshape(-1, width)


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
