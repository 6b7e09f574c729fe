"""CONCAT, TEXTJOIN and their kin: joining values into one text."""

from collections.abc import Sequence
from itertools import chain, cycle

import numpy as np

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.coercion import as_text, to_truths
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import TEXT, AnyItem, Array, ArrayOperand, Grid, Scalar
from sheetfit.functions.operands import as_array
from sheetfit.functions.references import FEW_VALUES
from sheetfit.functions.sample import side_by_side
from sheetfit.functions.signals import Unsupported
from sheetfit.limits import TEXT_LENGTH
from sheetfit.values import (
    ERROR_TAG,
    Error,
    Value,
    first_error,
    highest_tag,
    is_blank,
    unless_error,
)


@function("CONCATENATE")
def concatenate(first: str, *more: str) -> str:
    return first + "".join(more)


@function("CONCAT")
def concat(first: Array, *more: Array) -> Scalar:
    return text_join(as_array(None), np.ones((1, 1, 1)), first, *more)


@function("TEXTJOIN")
def text_join(delimiters: Array, skip_empty: ArrayOperand, first: Array, *more: Array) -> Scalar:
    skips = np.ones((1, 1, 1)) if skip_empty is None else to_truths(as_array(skip_empty))
    if skips.shape[1:] != (1, 1):
        raise Unsupported("functions.textjoin_array")
    parts = [as_array(part) for part in (delimiters, first, *more)]
    cells, count = max(map(len, (skips, *parts))), parts[0][0].size
    check_array_size(cells, sum(part[0].size for part in parts))
    values = side_by_side([part.reshape(len(part), -1) for part in parts])
    if len(values) < cells:
        values = values.repeat(cells, axis=0)
    if values.shape[1] > FEW_VALUES and skips.all():  # this makes whole columns cheap
        values = values[:, (np.arange(values.shape[1]) < count) | ~is_blank(values).all(axis=0)]
    rows = zip(TEXT.convert(values).tolist(), cycle(skips.ravel().tolist()))
    joined = (
        _joined(row[:count], [*filter(None, row[count:])] if skip else row[count:])
        for row, skip in rows
    )
    results = per_cell(caller().texts.box_all(joined))
    if max(highest_tag(skips), highest_tag(values)) < ERROR_TAG:
        return results
    return unless_error(skips, unless_error(per_cell(first_error(values)), results))


def _joined(delimiters: Sequence[str], texts: Sequence[str]) -> str | Error:
    """The texts joined by the delimiters in turn; #VALUE! if that is too long for a cell."""
    pieces = [*chain.from_iterable(zip(texts, cycle(delimiters)))][:-1]
    return "".join(pieces) if sum(map(len, pieces)) <= TEXT_LENGTH else Error.VALUE


@function("VALUETOTEXT")
def value_to_text(value: AnyItem, strict: int = 0) -> str | Error:
    return _value_text(value, strict) if strict in (0, 1) else Error.VALUE


@function("ARRAYTOTEXT")
def array_to_text(array: Grid, strict: int = 0) -> str | Error:
    if strict not in (0, 1) or array.size > TEXT_LENGTH:
        return Error.VALUE
    unbox = caller().texts.unbox
    rows = [[_value_text(unbox(value), strict) for value in row] for row in array.tolist()]
    if sum(map(len, chain.from_iterable(rows))) > TEXT_LENGTH:
        return Error.VALUE
    return "{" + ";".join(map(",".join, rows)) + "}" if strict else ", ".join(map(", ".join, rows))


def _value_text(value: Value, strict: int) -> str:
    return '"' + value.replace('"', '""') + '"' if strict and type(value) is str else as_text(value)
