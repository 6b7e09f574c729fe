"""Splitting the text of a CSV file into fields, as the csv module does."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import numpy as np

from sheetfit import limits
from sheetfit.data.text_values.encoded_texts import PADDING, encoded
from sheetfit.errors import SheetfitError
from sheetfit.values import Ints
from sheetfit.xlsx.cells.spans import ByteSpans

NO_SEPARATOR = "\x1f"
_LINE_FEED, _RETURN, _QUOTE, _SPACE = b'\n\r" '


def split_fields(data: bytes, separator: str, name: str) -> tuple[ByteSpans, Ints]:
    """All fields of some UTF-8, and the index of the first in each row."""
    return _split_as_arrays(data, separator) or _split_by_csv_module(data, separator, name)


def _split_as_arrays(data: bytes, separator: str) -> tuple[ByteSpans, Ints] | None:
    """As `split_fields`, with no object made for each field.

    None if the separator is not one byte, or a quotation mark is astray, as in 12" pipe.
    """
    if not separator.isascii():
        return None
    size = len(data)
    while size and data[size - 1] in b"\r\n":
        size -= 1
    data = b"".join([memoryview(data)[:size], b"\n" if size else b"", PADDING])
    codes = np.frombuffer(data, np.uint8)
    ends, quotes = _ends_and_quotes(data, separator)
    starts = np.zeros(len(ends), np.int64)
    np.add(ends[:-1], 1, out=starts[1:])
    if separator == " ":
        is_kept = codes.take(starts) != _SPACE
        starts, ends = starts[is_kept], ends[is_kept]
    elif b" " in data:
        _skip_spaces(codes, starts)
    lasts = np.flatnonzero(codes.take(ends) != ord(separator))
    if b"\r" in data:
        ends[lasts] -= (codes[ends[lasts] - 1] == _RETURN) & (ends[lasts] > starts[lasts])
    fields = ByteSpans(data, starts, np.subtract(ends, starts, out=ends))
    texts = _unquoted(fields, quotes) if len(quotes) else fields
    return None if texts is None else (texts, np.concatenate([[0], lasts + 1]))


def _ends_and_quotes(data: bytes, separator: str) -> tuple[Ints, Ints]:
    """The places of the separators and line ends outside quotation marks, and of those marks."""
    codes = np.frombuffer(data, np.uint8)
    is_mark = codes == _LINE_FEED
    if b"\r" in data:
        is_mark[:-1] |= (codes[:-1] == _RETURN) & ~is_mark[1:]
    is_mark |= codes == ord(separator)
    if b'"' not in data:
        return np.flatnonzero(is_mark), np.zeros(0, np.int64)
    is_mark |= codes == _QUOTE
    marks = np.flatnonzero(is_mark)
    is_quote = codes.take(marks) == _QUOTE
    is_outside = ~(np.logical_xor.accumulate(is_quote) | is_quote)
    return marks.compress(is_outside), marks.compress(is_quote)


def _skip_spaces(codes: np.ndarray, starts: Ints) -> None:
    """Move the starts of fields past the spaces that they begin with."""
    spaced = np.flatnonzero(codes.take(starts) == _SPACE)
    if len(spaced):
        is_space = codes == _SPACE
        after_spaces = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
        starts[spaced] = after_spaces[after_spaces.searchsorted(starts[spaced])]


def _unquoted(fields: ByteSpans, quotes: Ints) -> ByteSpans | None:
    """The fields without the quotation marks around them, and with one for each two within."""
    if len(quotes) % 2:
        return None
    data, starts, lengths = fields
    codes = np.frombuffer(data, np.uint8)
    is_second = np.zeros(len(quotes) // 2 + 1, bool)  # for each opening mark, if it doubles one
    is_second[1:-1] = quotes[2::2] == quotes[1:-1:2] + 1
    opening, closing = quotes[::2][~is_second[:-1]], quotes[1::2][~is_second[1:]]
    quoted = np.flatnonzero(codes.take(starts) == _QUOTE)
    if not np.array_equal(starts[quoted], opening):
        return None
    if not np.array_equal(lengths[quoted], closing - opening + 1):
        return None
    starts[quoted] += 1
    lengths[quoted] -= 2
    if is_second.any():
        seconds = quotes[::2][is_second[:-1]]
        data, before = np.delete(codes, seconds).tobytes(), seconds.searchsorted(starts)
        lengths -= seconds.searchsorted(starts + lengths) - before
        starts -= before
    return ByteSpans(data, starts, lengths)


def _split_by_csv_module(data: bytes, separator: str, name: str) -> tuple[ByteSpans, Ints]:
    """As `split_fields`, for the rare files that cannot be split as arrays."""
    rows = [row or [""] for row in _quoted_rows(data.decode().rstrip("\r\n"), separator, name)]
    return encoded([field for row in rows for field in row]), np.cumsum([0, *map(len, rows)])


def _quoted_rows(text: str, separator: str, name: str) -> list[list[str]]:
    """The rows of a text that has quotation marks. One that is never closed is refused."""
    ended = text + "\n" + NO_SEPARATOR * 2  # a last row, unless a quote swallows it
    rows: list[list[str]] = []
    try:
        rows.extend(islice(csv_rows(ended, separator), limits.ROWS + 2))
        is_whole = len(rows) > limits.ROWS + 1 or not "".join(rows[-1]).strip(NO_SEPARATOR)
    except csv.Error:
        rows.append([])
        is_whole = False
    if not is_whole:
        raise SheetfitError("importing.open_quote", row=len(rows), file=name)
    return rows[:-1]


def csv_rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
