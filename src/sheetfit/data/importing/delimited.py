"""The fields of a CSV file, whatever its encoding and separator."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.text_values.text_columns import TextColumn
from sheetfit.errors import SheetfitError
from sheetfit.formula.user_input.strings import Strings, codes_of
from sheetfit.values import Ints

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_NO_SEPARATOR = "\x1f"
_ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "cp950": "Big5",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
}
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 200_000, 200  # the start of a file shows its separator
_BINARY_SHARE = 0.05  # of zero bytes; with more, the file is not text with a flaw
_SPACED_SHARE = 0.9  # of digits that must parse for spaces to be separators, as prose has them too


class Fields(NamedTuple):
    """The fields of a CSV file as texts. Its rows may differ in length."""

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
    """Decode a CSV file, find its separator and split it."""
    text, encoding = _decode(data, name, encoding)
    text = text.removeprefix("\ufeff")
    if "\0" in text:
        if text.count("\0") > _BINARY_SHARE * len(text):
            raise SheetfitError("importing.not_text", file=name)
        line = text.count("\n", 0, text.index("\0")) + 1
        raise SheetfitError("importing.zero_byte", line=line, file=name)
    if declared := re.match(r'(?i)"?sep=([^"\n])"?[,;\t ]*(?:\r\n?|\n)', text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS])
    texts, firsts = _split(text, separator, name)
    fields = Fields(texts, firsts, None if separator == _NO_SEPARATOR else separator, encoding)
    check_size(len(fields.widths), int(fields.widths.max(initial=0)), name)
    if separator == ",":
        _check_for_split_numbers(fields, name)
    return fields


def check_size(height: int, width: int, name: str) -> None:
    """Refuse a table that is larger than a sheet can hold."""
    if height > limits.ROWS or width > limits.COLUMNS or height * width > limits.ARRAY_CELLS:
        most = {"rows": limits.ROWS, "columns": limits.COLUMNS, "cells": limits.ARRAY_CELLS}
        raise SheetfitError("importing.too_large", file=name, **most)


def _decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    if encoding is not None:
        try:
            return data.decode(encoding), encoding
        except LookupError:
            known = ", ".join(dict.fromkeys(_ENCODINGS.values()))
            raise SheetfitError("importing.no_encoding", encoding=encoding, known=known) from None
        except UnicodeError:
            raise SheetfitError("importing.wrong_encoding", file=name, encoding=encoding) from None
    from charset_normalizer import from_bytes

    # A table is no prose, so no amount of digits and signs rules out an encoding.
    best = from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=inf, preemptive_behaviour=False
    ).best()
    if best is None:
        raise SheetfitError("importing.not_text", file=name)
    return str(best), _ENCODINGS[best.encoding]


def _split(text: str, separator: str, name: str) -> tuple[Strings, Ints]:
    """All fields, and the index of the first in each row. No string is made for each field."""
    pieces = text.split('"')
    # In the lines, one mark stands for each quoted piece. So "a""b" is two marks.
    lines = _tidy_lines('"'.join(pieces[::2]), separator)
    quoted = '"'.join([*pieces[1::2], ""])
    characters = codes_of(lines + quoted)
    in_lines = characters[: len(lines)]
    is_end = (in_lines == ord("\n")) | (in_lines == ord(separator))
    ends = np.flatnonzero(is_end)
    starts = np.concatenate([[0], ends + 1])[:-1]
    firsts = np.concatenate([[0], np.flatnonzero(in_lines[ends] == ord("\n")) + 1])
    lengths = ends - starts
    if quoted:
        is_mark = in_lines == ord('"')
        is_bare = ~(is_mark | is_end)
        is_mixed = (is_mark[1:] & is_bare[:-1]) | (is_mark[:-1] & is_bare[1:])
        if len(pieces) % 2 == 0 or is_mixed.any():
            return _split(_requoted(text, separator, name), separator, name)
        fields = np.flatnonzero(is_mark[starts] & (lengths > 0))
        piece_ends = np.flatnonzero(characters[len(lines) :] == ord('"')) + len(lines)
        field_ends = piece_ends[lengths[fields].cumsum() - 1]
        starts[fields] = np.concatenate([[len(lines)], field_ends + 1])[:-1]
        lengths[fields] = field_ends - starts[fields]
    return Strings(lines + quoted, characters, starts, lengths), firsts


def _tidy_lines(lines: str, separator: str) -> str:
    """Lines that each end in a line feed, without the spaces before a field."""
    lines = lines.rstrip("\r\n")
    if "\r" in lines:
        lines = lines.replace("\r\n", "\n").replace("\r", "\n")
    if lines:
        lines += "\n"
    if " " in lines:
        lines = re.sub(rf" (?<![^\n{re.escape(separator)}] ) *", "", lines)
    return lines


def _requoted(text: str, separator: str, name: str) -> str:
    """A text with stray quotation marks, as in 12" pipe, with every field quoted by the rules."""
    requoted = io.StringIO()
    writer = csv.writer(requoted, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows(_quoted_rows(text.rstrip("\r\n"), separator, name))
    return requoted.getvalue()


def _quoted_rows(text: str, separator: str, name: str) -> list[list[str]]:
    """The rows of a text that has quotation marks. One that is never closed is refused."""
    ended = text + "\n" + _NO_SEPARATOR * 2  # a last row, unless a quote swallows it
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_reader(ended, separator), limits.ROWS + 2))
        is_whole = len(rows) > limits.ROWS + 1 or not "".join(rows[-1]).strip(_NO_SEPARATOR)
    except csv.Error:
        rows.append([])
        is_whole = False
    if not is_whole:
        raise SheetfitError("importing.open_quote", row=len(rows), file=name)
    return rows[:-1]


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_separator(sample: str) -> str:
    """The separator that leaves most digits in fields that are whole numbers or dates."""
    splits = {each: _sample_rows(sample, each) if each in sample else [] for each in SEPARATORS}
    split = {separator: sum(len(row) > 1 for row in rows) for separator, rows in splits.items()}
    enough = max(1, max(count for separator, count in split.items() if separator != " ") / 2)
    candidates = [separator for separator in splits if split[separator] >= enough]
    share = cache(lambda separator: _parsed_share(splits[separator]))
    if " " in candidates and share(" ") < _SPACED_SHARE:
        candidates.remove(" ")
    if len(candidates) == 1:
        [best] = candidates
    else:
        best = max(candidates, key=share, default=_NO_SEPARATOR)
    return _NO_SEPARATOR if best in ", " and _is_one_column(sample, best) else best


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    try:
        return list(islice(_reader(sample, separator), _SAMPLE_ROWS))
    except csv.Error:
        return []


def _parsed_share(rows: list[list[str]]) -> float:
    """The share of all digits that are in fields which parse as numbers or dates."""
    fields = [field for row in rows for field in row]
    digits = [sum(map(str.isdigit, field)) for field in fields]
    parsed = sum(count for count, known in zip(digits, TextColumn(fields).is_parsed) if known)
    return parsed / max(sum(digits), 1)


def _is_one_column(sample: str, separator: str) -> bool:
    """True if the separator is part of single values, as in the lines `Price`, `12,5`, `13`."""
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    split = [line for line in lines if separator in line]
    if separator == " ":  # a header may hold spaces
        split = [line for line in split if line.lstrip()[0].isdigit()]
    return len(split) < len(lines) and bool(TextColumn(split).is_parsed.all())


def _check_for_split_numbers(fields: Fields, name: str) -> None:
    """Refuse a row that an unquoted `1,234.5` or `12,5` has made longer than the header."""
    widths = fields.widths
    if (widths == widths[:1]).all():
        return
    pairs = enumerate(pairwise(map(fields.row, range(min(len(widths), _SAMPLE_ROWS)))))
    tops = (
        top for top, (row, below) in pairs if len(row) > 1 and TextColumn(below).is_parsed.any()
    )
    top = next(tops, None)
    if top is None:
        return
    header = fields.row(top)
    if not all(header) or TextColumn(header).is_parsed.any():
        return
    longer = np.flatnonzero((len(header) < widths) & (widths <= 2 * len(header)))
    for row, last in zip(longer.tolist(), fields.texts.at(fields.firsts[longer + 1] - 1)):
        if row > top and re.fullmatch(r"[\d.]+", last):
            counts = {"fields": int(widths[row]), "headers": len(header)}
            raise SheetfitError("importing.split_number", row=row + 1, file=name, **counts)
