"""TEXTSPLIT, TEXTBEFORE and TEXTAFTER: cutting a text at delimiters."""

import re
from functools import lru_cache
from math import floor

import numpy as np

from sheetfit.functions.caller import caller, check_array_size
from sheetfit.functions.coercion import as_text
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import AnyItem, Grid
from sheetfit.functions.signals import ExcelError
from sheetfit.values import Boxed, Error, is_blank


def _declare_side(name: str, is_before: bool) -> None:
    @function(name, empty_is_default=True)
    def side_of_delimiter(
        text: str,
        delimiters: Grid,
        instance: float | None = None,
        ignore_case: int = 0,
        match_end: int = 0,
        if_not_found: AnyItem = Error.NA,
    ) -> AnyItem:
        span = _delimiter_span(text, _texts_in(delimiters), instance, ignore_case, match_end)
        if span is None:
            return "" if if_not_found is None else if_not_found
        return text[: span[0]] if is_before else text[span[1] :]


_declare_side("TEXTBEFORE", is_before=True)
_declare_side("TEXTAFTER", is_before=False)


def _delimiter_span(
    text: str, delimiters: tuple[str, ...], instance: float | None, ignore_case: int, match_end: int
) -> tuple[int, int] | None:
    """The start and end of the nth delimiter, or None. A negative n is from the end."""
    count = 1 if instance is None else floor(instance)
    # Excel makes this check only if the instance is given.
    too_short = instance is not None and len(text) < max(abs(count), min(map(len, delimiters)))
    if not count or too_short or not {ignore_case, match_end} <= {0, 1}:
        raise ExcelError(Error.VALUE)
    start, end = (0, 0), (len(text), len(text))
    if "" in delimiters:
        return start if count > 0 else end
    spans = [match.span() for match in _any_of(delimiters, ignore_case).finditer(text)]
    if match_end:
        spans = [*spans, end] if count > 0 else [start, *spans]
    return spans[count - (count > 0)] if abs(count) <= len(spans) else None


@function("TEXTSPLIT", empty_is_default=True)
def text_split(
    text: str,
    column_delimiters: Grid,
    row_delimiters: Grid | None = None,
    skip_empty: bool = False,
    ignore_case: int = 0,
    padding: AnyItem = Error.NA,
) -> Grid | Error:
    is_left_empty = is_blank(column_delimiters).all()
    across, down = () if is_left_empty else _texts_in(column_delimiters), _texts_in(row_delimiters)
    if not text or not across + down or "" in across + down or ignore_case not in (0, 1):
        return Error.VALUE

    def split(whole: str, delimiters: tuple[str, ...]) -> list[str]:
        pieces = _any_of(delimiters, ignore_case).split(whole) if delimiters else [whole]
        return [*filter(None, pieces)] if skip_empty else pieces

    rows = [row for line in split(text, down) if (row := split(line, across))]
    if not rows:
        return Error.CALC
    width = max(map(len, rows))
    check_array_size(1, len(rows) * width)
    return np.array([row + [padding] * (width - len(row)) for row in rows], object)


def _texts_in(grid: Boxed | None) -> tuple[str, ...]:
    values = [] if grid is None else [*map(caller().texts.unbox, grid.ravel().tolist())]
    for value in values:
        if isinstance(value, Error):
            raise ExcelError(value)
    return tuple(map(as_text, values))


@lru_cache(maxsize=256)
def _any_of(delimiters: tuple[str, ...], ignore_case: int) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, delimiters)), re.IGNORECASE if ignore_case else 0)
