"""The fields of a CSV file, whatever its encoding and separator."""

import codecs
import csv
import re
from functools import cache
from itertools import islice, pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.importing.splitting import NO_SEPARATOR, csv_rows, split_fields
from sheetfit.data.text_values.encoded_texts import decoded
from sheetfit.data.text_values.text_columns import TextColumn
from sheetfit.errors import SheetfitError
from sheetfit.values import Ints
from sheetfit.xlsx.cells.spans import ByteSpans

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Windows-1252",
    "cp950": "Big5",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
}
_SAMPLE_BYTES, _SAMPLE_ROWS = 200_000, 200  # the start of a file shows its separator
_BINARY_SHARE = 0.05  # of zero bytes; with more, the file is not text with a flaw
_SPACED_SHARE = 0.9  # of digits that must parse for spaces to be separators, as prose has them too


class Fields(NamedTuple):
    """The fields of a CSV file as texts. Its rows may differ in length."""

    texts: ByteSpans  # row after row, in UTF-8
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
        return decoded(self.texts.pick(slice(*self.firsts[row : row + 2])))

    def columns(self) -> list[ByteSpans]:
        """The columns, with empty texts where a row is short."""
        widths, (data, starts, lengths) = self.widths, self.texts
        width = int(widths.max(initial=0))
        if len(starts) < width * len(widths):
            is_present = (np.arange(width) < widths[:, None]).ravel()
            starts, lengths = np.zeros((2, len(is_present)), np.int64)
            starts[is_present], lengths[is_present] = self.texts.starts, self.texts.lengths
        return [ByteSpans(data, starts[at::width], lengths[at::width]) for at in range(width)]


def read_fields(data: bytes, name: str, encoding: str | None = None) -> Fields:
    """Decode a CSV file, find its separator and split it."""
    data, encoding = _as_utf8(data, name, encoding)
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data:
        if data.count(b"\0") > _BINARY_SHARE * len(data.decode()):
            raise SheetfitError("importing.not_text", file=name)
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise SheetfitError("importing.zero_byte", line=line, file=name)
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")  # it may end within a letter
    if declared := re.match(r'(?i)"?sep=([^"\n])"?[,;\t ]*(?:\r\n?|\n)', sample):
        data, separator = data.removeprefix(declared[0].encode()), declared[1]
    else:
        separator = _find_separator(sample)
    texts, firsts = split_fields(data, separator, name)
    fields = Fields(texts, firsts, None if separator == NO_SEPARATOR else separator, encoding)
    check_size(len(fields.widths), int(fields.widths.max(initial=0)), name)
    if separator == ",":
        _check_for_split_numbers(fields, name)
    return fields


def check_size(height: int, width: int, name: str) -> None:
    """Refuse a table that is larger than a sheet can hold."""
    if height > limits.ROWS or width > limits.COLUMNS or height * width > limits.ARRAY_CELLS:
        most = {"rows": limits.ROWS, "columns": limits.COLUMNS, "cells": limits.ARRAY_CELLS}
        raise SheetfitError("importing.too_large", file=name, **most)


def _as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The file's text in UTF-8, and the name of its own encoding."""
    if encoding is not None:
        try:
            return data.decode(encoding).encode(), encoding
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
    return data if best.encoding == "utf_8" else str(best).encode(), _ENCODINGS[best.encoding]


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
        best = max(candidates, key=share, default=NO_SEPARATOR)
    return NO_SEPARATOR if best in ", " and _is_one_column(sample, best) else best


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    try:
        return list(islice(csv_rows(sample, separator), _SAMPLE_ROWS))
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
    lasts = decoded(fields.texts.pick(fields.firsts[longer + 1] - 1))
    for row, last in zip(longer.tolist(), lasts):
        if row > top and re.fullmatch(r"[\d.]+", last):
            counts = {"fields": int(widths[row]), "headers": len(header)}
            raise SheetfitError("importing.split_number", row=row + 1, file=name, **counts)
