"""The fields of a CSV file, whatever its encoding and separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.text_values.text_columns import TextColumn
from sheetfit.errors import SheetfitError
from sheetfit.formula.user_input.strings import Strings, codes_of
from sheetfit.values import Ints

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", " ": "spaces"}
_NO_SEPARATOR = "\x1f"
_ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "cp950": "Big5",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
}
# In Windows-1252, a rare sign such as ¤, a sign joined to a sign or an accent, or three accents.
_UNLIKE_WESTERN_TEXT = (
    rb"[\xa1\xa2\xa4-\xa6\xa8-\xaa\xac-\xaf\xb6\xb8\xb9\xbc-\xbf]"
    rb"|[\xa3\xa7\xb0-\xba][\xa1-\xfe]|[\xa1-\xc6][\xa1-\xba]|[\xa1-\xfe]{3}"
)
_ASCII_AS_SPACES = b" " * 128 + bytes(range(128, 256))
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 200_000, 200


class Fields(NamedTuple):
    texts: Strings  # row after row
    firsts: Ints  # where each row begins among them, and where the last one ends
    separator: str | None  # None for a single column
    encoding: str

    @property
    def widths(self) -> Ints:
        return np.diff(self.firsts)

    @property
    def rows(self) -> list[list[str]]:
        return list(map(self.row, range(len(self.firsts) - 1)))

    def row(self, row: int) -> list[str]:
        return self.texts.at(slice(*self.firsts[row : row + 2]))

    def column(self, column: int) -> Strings:
        places = self.firsts[:-1] + column
        return self.texts.picked(places, places < self.firsts[1:])


def read_fields(data: bytes, name: str, encoding: str | None = None) -> Fields:
    text, encoding = _decoded(data, name, encoding)
    text = text.removeprefix("\ufeff")
    if (zeros := text.count("\0")) > len(text) / 20:
        raise SheetfitError(_not_text(name))
    if zeros:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SheetfitError(f"line {line} of {name} holds a zero byte; remove it, or export again")
    if told := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', text):
        text, separator = text[told.end() :], told[1]
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS])
    told_apart = None if separator == _NO_SEPARATOR else separator
    fields = Fields(*_split(text, separator, name), told_apart, encoding)
    check_size(len(fields.widths), int(fields.widths.max(initial=0)), name)
    if separator == ",":
        _check_for_split_numbers(fields, name)
    return fields


def check_size(height: int, width: int, name: str) -> None:
    if height > limits.ROWS or width > limits.COLUMNS or height * width > limits.ARRAY_CELLS:
        raise SheetfitError(
            f"{name} has more than {limits.ROWS:,} rows, {limits.COLUMNS:,} columns or "
            f"{limits.ARRAY_CELLS:,} cells, which is the limit; split it"
        )


def _decoded(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    if encoding is not None:
        try:
            return data.decode(encoding), encoding
        except LookupError:
            known = ", ".join(dict.fromkeys(_ENCODINGS.values()))
            raise SheetfitError(f"there is no encoding {encoding}; try one of {known}") from None
        except UnicodeError:
            raise SheetfitError(f"{name} is not in {encoding}; try without --encoding") from None
    from charset_normalizer import from_bytes

    # Its rating goes by how much a text looks like prose, which says little about a table.
    matches = from_bytes(
        data, cp_isolation=_possible(data), threshold=float("inf"), preemptive_behaviour=False
    )
    best = next(
        (m for sure in ("utf_8", "cp950") for m in matches if m.encoding == sure), matches.best()
    )
    if best is None:
        raise SheetfitError(_not_text(name))
    return str(best), _ENCODINGS[best.encoding]


def _possible(data: bytes) -> list[str]:
    """UTF-16 has many zero bytes. "År" and "°C" in Windows-1252 would pass for words in Big5."""
    if data.count(0) > len(data) / 20 or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return ["utf_16", "utf_16_le", "utf_16_be"]
    stretches = set() if data.isascii() else set(data.translate(_ASCII_AS_SPACES).split())
    may_be_big5 = re.search(_UNLIKE_WESTERN_TEXT, b" ".join(stretches)) is not None
    return ["utf_8", "cp1252"] + ["cp950"] * may_be_big5


def _not_text(name: str) -> str:
    return (
        f"{name} is neither a workbook nor text in UTF-8, Windows-1252, Big5 or UTF-16; "
        "save it as .xlsx or CSV, or name its encoding with --encoding"
    )


def _split(text: str, separator: str, name: str) -> tuple[Strings, Ints]:
    """The csv module reads the lines up to the last quotation mark; the rest need only cutting."""
    cut = text.rfind('"') + 1
    if cut:
        line_end = re.compile(r"\r\n?|\n").search(text, cut)
        cut = line_end.end() if line_end else len(text)
    rows = _quoted_rows(text[:cut].rstrip("\r\n"), separator, name) if cut else []
    head = "".join(["\0".join(row) + "\0" for row in rows])
    lines = text[cut:].rstrip("\r\n")
    lines = lines.replace("\r\n", "\n").replace("\r", "\n") + "\n" * bool(lines)
    if " " in lines:  # as the csv module does, skip the spaces before a field
        lines = re.sub(rf" (?<![^\n{re.escape(separator)}] ) *", "", lines)
    texts = Strings.parted_by_zeros(head + lines.replace(separator, "\0").replace("\n", "\0"))
    ends = np.flatnonzero(codes_of(lines) == ord("\n")) + len(head)
    firsts = np.cumsum([0, *(len(row) or 1 for row in rows)])
    return texts, np.append(firsts, texts.starts.searchsorted(ends, "right"))


def _quoted_rows(text: str, separator: str, name: str) -> list[list[str]]:
    ended = text + "\n" + _NO_SEPARATOR * 2  # a last row, unless a quote swallows it
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_reader(ended, separator), limits.ROWS + 2))
        is_whole = len(rows) > limits.ROWS + 1 or not "".join(rows[-1]).strip(_NO_SEPARATOR)
    except csv.Error:
        rows.append([])
        is_whole = False
    if not is_whole:
        raise SheetfitError(
            f"row {len(rows)} of {name} has a quotation mark that is never closed, or a field "
            "too long for a cell; correct that row"
        )
    return rows[:-1]


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _separator(sample: str) -> str:
    """The separator that leaves most digits in fields that are whole numbers or dates."""
    splits = {separator: _sample_rows(sample, separator) for separator in SEPARATORS}
    parted = {separator: sum(len(row) > 1 for row in rows) for separator, rows in splits.items()}
    enough = max(1, max(count for separator, count in parted.items() if separator != " ") / 2)
    shares = {s: _legible_share(rows) for s, rows in splits.items() if parted[s] >= enough}
    if shares.get(" ", 0) < 0.9:  # spaces part words too
        shares.pop(" ", None)
    best = max(shares, key=shares.__getitem__, default=_NO_SEPARATOR)
    return _NO_SEPARATOR if best in ", " and _is_one_column(sample, best) else best


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    try:
        return list(islice(_reader(sample, separator), _SAMPLE_ROWS))
    except csv.Error:
        return []


def _legible_share(rows: list[list[str]]) -> float:
    fields = [field for row in rows for field in row]
    digits = [sum(map(str.isdigit, field)) for field in fields]
    legible = sum(count for count, known in zip(digits, TextColumn(fields).is_parsed) if known)
    return legible / max(sum(digits), 1)


def _is_one_column(sample: str, separator: str) -> bool:
    """As in `Price`, `12,5`, `13`: some lines lack the separator, and the rest are one value."""
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    parted = [line for line in lines if separator in line]
    if separator == " ":  # a header may hold spaces
        parted = [line for line in parted if line.lstrip()[0].isdigit()]
    return len(parted) < len(lines) and bool(TextColumn(parted).is_parsed.all())


def _check_for_split_numbers(fields: Fields, name: str) -> None:
    """`1,234.5` or `12,5` without quotes makes a row longer than the header."""
    widths = fields.widths
    pairs = enumerate(pairwise(map(fields.row, range(min(len(widths), _SAMPLE_ROWS)))))
    tops = (
        top for top, (row, below) in pairs if len(row) > 1 and TextColumn(below).is_parsed.any()
    )
    top = next(tops, None)
    if top is None or not all(header := fields.row(top)) or TextColumn(header).is_parsed.any():
        return
    longer = np.flatnonzero((len(header) < widths) & (widths <= 2 * len(header)))
    for row, last in zip(longer.tolist(), fields.texts.at(fields.firsts[longer + 1] - 1)):
        if row > top and re.fullmatch(r"[\d.]+", last):
            raise SheetfitError(
                f"row {row + 1} of {name} has {widths[row]} fields under a header of "
                f"{len(header)}; put quotes around numbers that hold a comma, or give every "
                "column a header"
            )
