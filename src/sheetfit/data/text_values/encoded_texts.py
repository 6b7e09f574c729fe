"""Many texts as spans of one string of UTF-8 bytes, which spares making an object of each."""

from collections.abc import Iterator, Sequence

from sheetfit.xlsx.cells.spans import ByteSpans

WIDEST_ROW = 64  # bytes; no number or date is longer
PADDING = bytes(WIDEST_ROW)  # follows the last text, so that it can be read as a row of any width
_BLOCK = 1 << 16  # texts; the arrays for so many stay in the processor's caches


def encoded(texts: Sequence[str]) -> ByteSpans:
    """The texts in UTF-8, with ? for a zero, which would pass for the end of its row."""
    spans = ByteSpans.of([text.encode(errors="replace") for text in texts])
    return spans._replace(data=spans.data.replace(b"\0", b"?") + PADDING)


def decoded(texts: ByteSpans) -> list[str]:
    return list(map(bytes.decode, texts.texts()))


def blocks(count: int) -> Iterator[slice]:
    """The places of so many texts, in parts that are worked on one at a time."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))
