"""Filling a formula down or across, on its text as files spell it, without parsing it."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from sheetfit.formula import syntax
from sheetfit.formula.address import column_letters, column_number
from sheetfit.limits import COLUMNS, ROWS

# Text, sheet names and brackets are matched only so that nothing inside them is.
_RANGES = re.compile(
    rf"""(?=["'\[$]|[A-Za-z]{{0,3}}+[0-9$.:])"""  # only so that the search moves on quickly
    rf"(?:({syntax.TEXT}|{syntax.QUOTED_SHEET}|{syntax.BRACKETS})"
    rf"|(?<!{syntax.NAME_CHARACTER})(?<!\$)({syntax.RANGE}))"
)
_COORDINATES = re.compile(r"(\$[A-Za-z]+|\$[0-9]+|[.:])|([A-Za-z]+)|([0-9]+)")


class Relative(NamedTuple):
    """A row number or a column that has no $."""

    is_row: bool
    index: int  # type: ignore[assignment]


def pieces(text: str) -> tuple[str | Relative, ...]:
    """A formula split into its relative rows and columns, and the non-empty text between."""
    found: list[str | Relative] = []
    for literal, is_row, index in _scan(text):
        if literal:
            found.append(literal)
        if index:
            found.append(Relative(is_row, index))
    return tuple(found)


def relative_key(text: str, row: int, column: int) -> Hashable:
    """A key that two cells' formulas share exactly when one is a fill of the other."""
    *relatives, end = _scan(text)
    return end, *[
        (before, is_row, index - (row if is_row else column)) for before, is_row, index in relatives
    ]


def shifted(text: str, rows: int, columns: int) -> str:
    """The formula when filled by so many rows and columns. A reference off the sheet is #REF!."""

    def moved(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        parts = []
        for literal, is_row, index in _scan(match[2]):
            parts.append(literal)
            if index:
                index += rows if is_row else columns
                if not 1 <= index <= (ROWS if is_row else COLUMNS):
                    return "#REF!"
                parts.append(str(index) if is_row else column_letters(index))
        return "".join(parts)

    return _RANGES.sub(moved, text) if rows or columns else text


@lru_cache(4096)
def _scan(text: str) -> list[tuple[str, bool, int]]:
    """A formula's relative parts as (text before, is_row, index). The last has only text."""
    found = []
    parts = iter(_RANGES.split(text))
    literal = next(parts)
    for skipped, reference, after in zip(parts, parts, parts):
        if skipped:
            literal += skipped + after
            continue
        for fixed, letters, digits in _COORDINATES.findall(reference):
            if letters:
                found.append((literal, False, column_number(letters)))
                literal = ""
            elif digits:
                found.append((literal, True, int(digits)))
                literal = ""
            else:
                literal += fixed
        literal += after
    found.append((literal, False, 0))
    return found
