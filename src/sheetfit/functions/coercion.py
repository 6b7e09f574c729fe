"""How Excel turns one kind of value into another. Errors always pass through."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sheetfit.formula.coercion import number_to_text, text_to_number
from sheetfit.formula.locales import locale_named
from sheetfit.functions.caller import caller
from sheetfit.values import (
    BLANK_TAG,
    Boxed,
    Error,
    Value,
    bits,
    highest_tag,
    is_error,
    is_logical,
    is_number,
    is_text,
    payload,
)


def each_distinct(values: Boxed, convert: Callable[[Any], Any]) -> Boxed:
    """Apply a Python function to unboxed values, once for each distinct one. Gives them boxed."""
    texts = caller().texts
    distinct, where = np.unique(bits(values), return_inverse=True)
    unboxed = map(texts.unbox, distinct.view(np.float64).tolist())
    return texts.box_all(map(convert, unboxed))[where].reshape(values.shape)


def to_numbers(values: Boxed) -> Boxed:
    """A blank is 0, TRUE is 1, and text is read as a number or a date, or else is #VALUE!."""
    if highest_tag(values) < BLANK_TAG:
        return values
    return _with_text_read(values, _text_as_number)


def to_truths(values: Boxed) -> Boxed:
    """Numbers that are 0 for FALSE. Only the texts TRUE and FALSE count; others are #VALUE!."""
    return _with_text_read(values, _text_as_truth)


def as_text(value: Value) -> str:
    """A value as & joins it."""
    if type(value) is str:
        return value
    if type(value) is float:
        text = number_to_text(value)
        return text.replace(".", caller().region.decimal) if "." in text else text
    if type(value) is bool:
        return locale_named(caller().region.language).local_name(str(value).upper())
    return "" if value is None else str(value).upper()


def _with_text_read(values: Boxed, read: Callable[[str], float | Error]) -> Boxed:
    if is_logical(values).all():  # as after a comparison
        return payload(values).astype(np.float64)
    kept = is_number(values) | is_error(values)
    numbers = np.where(kept, values, payload(values) * is_logical(values))
    if (text := is_text(values)).any():
        numbers[text] = each_distinct(values[text], read)
    return numbers


def _text_as_number(text: str) -> float | Error:
    number = text_to_number(text, caller().date1904, caller().region)
    return Error.VALUE if number is None else number


def _text_as_truth(text: str) -> float | Error:
    return {"TRUE": 1.0, "FALSE": 0.0}.get(text.upper(), Error.VALUE)
