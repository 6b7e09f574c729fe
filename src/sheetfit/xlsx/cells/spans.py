"""Many pieces of one byte string, handled without a Python step for each."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from sheetfit.values import Floats, Ints, Mask

Strings: TypeAlias = NDArray[np.bytes_]

FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # masks for words
HASHED = 40  # bytes; the tags and short values that repeat are no longer
_WORTH_SORTING = 30_000  # bytes; fewer are copied faster one by one than span by span
_WORTH_HASHING = 200  # spans; for fewer, a dict is faster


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

    def joined(self, terminator: bytes = b"") -> bytes:
        """The spans one after another, each followed by the terminator of at most one byte."""
        if not len(self.starts):
            return b""
        sizes = self.lengths + len(terminator)
        ends = sizes.cumsum()
        if ends[-1] < _WORTH_SORTING and self.data:
            sources = (self.starts + sizes - ends).repeat(sizes)
            sources += np.arange(len(sources))
            octets = np.frombuffer(self.data, np.uint8).take(sources, mode="clip")
            if terminator:
                octets[ends - 1] = ord(terminator)
            return octets.tobytes()
        joined = bytearray(terminator or b"\0") * int(ends[-1])
        # Spans of one length are copied in one step.
        order = self.lengths.astype(np.uint16).argsort(kind="stable")
        lengths, starts = self.lengths[order], self.starts[order]
        places = ends[order] - lengths - len(terminator)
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
        matches = self.matches()
        firsts = (matches == np.arange(len(matches))).nonzero()[0]
        places: dict[bytes, int] = {}
        which = np.empty_like(matches)
        which[firsts] = [places.setdefault(text, len(places)) for text in self.pick(firsts).texts()]
        return list(places), which[matches]

    def matches(self) -> Ints:
        """For each span, the index of an equal one that stands for it. Most repeats share one."""
        own = np.arange(len(self.starts))
        if len(own) < _WORTH_HASHING:
            return own
        words, hashes = [self.lengths.view(np.uint64)], np.zeros(len(own), np.uint64)
        for offset in range(0, min(self.lengths.max(), HASHED), 8):
            kept = FIRST_BYTES.take(self.lengths - offset, mode="clip")
            words.append(windows(self.data, "<u8")[self.starts + offset] & kept)
            hashes = (hashes ^ words[-1]) * np.uint64(0x9E3779B97F4A7C15)
        slots, table = (hashes >> 50).view(np.int64), np.empty(1 << 14, np.int64)
        table[slots] = own
        matches, is_equal = table[slots], self.lengths <= HASHED
        for word in words:
            is_equal &= word == word[matches]
        return np.where(is_equal, matches, own)

    def numbers(self) -> Floats:
        """The spans as numbers. Raises ValueError unless each is one as JSON writes it."""
        listed = self.joined(b",")[:-1]
        numbers = orjson.loads(b"[%b]" % listed)
        if len(numbers) != len(self.starts) or any(map(listed.__contains__, b'"[{ul')):
            raise ValueError("not all are numbers")
        return np.fromiter(numbers, np.float64, len(numbers))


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
