"""Excel's coercion of one type of value to another. Errors always pass through."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from sheetfit.formula.coercion import may_be_regional, number_to_text, text_to_number
from sheetfit.formula.locales import locale_named
from sheetfit.formula.regions import UNITED_STATES, Region
from sheetfit.functions.caller import caller
from sheetfit.stats.elementwise import all_true, any_true
from sheetfit.values import (
    BLANK,
    BLANK_TAG,
    FALSE,
    TRUE,
    Error,
    OneOrMany,
    Value,
    bits_of,
    distinct_values,
    highest_tag,
    is_error,
    is_logical,
    is_number,
    is_text,
    payload,
)

_AS_NUMBERS = {bits_of(boxed): np.float64(boxed is TRUE) for boxed in (BLANK, FALSE, TRUE)}


def each_distinct(values: OneOrMany, convert: Callable[[Any], Any]) -> OneOrMany:
    """The boxed results of a function of Python values, called once for each distinct one."""
    texts = caller().texts
    if type(values) is not ndarray:
        return np.float64(texts.box(convert(texts.unbox(values))))
    distinct, which = distinct_values(values)
    converted = map(convert, map(texts.unbox, distinct.tolist()))
    return texts.box_all(converted)[which].reshape(values.shape)


def to_numbers(values: OneOrMany) -> OneOrMany:
    """The values as numbers: a blank is 0, TRUE is 1, and text is parsed or else is #VALUE!."""
    if highest_tag(values) < BLANK_TAG:
        return values
    return _numbers_with(values, _text_as_number)


def to_truths(values: OneOrMany) -> OneOrMany:
    """The values as numbers, 0 for FALSE. Any text but TRUE and FALSE is #VALUE!."""
    return _numbers_with(values, _text_as_truth)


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


def region_for(text: str) -> Region:
    """The region to read a number in. The workbook's own is slow to infer, and seldom matters."""
    return caller().region if may_be_regional(text) else UNITED_STATES


def _numbers_with(values: OneOrMany, read: Callable[[str], float | Error]) -> OneOrMany:
    """The values as numbers, with texts converted by `read`."""
    if type(values) is not ndarray:
        if (known := _AS_NUMBERS.get(bits_of(values))) is not None:
            return known
        return each_distinct(values, read) if is_text(values) else values
    if highest_tag(values) <= BLANK_TAG:
        return np.where(is_number(values), values, 0.0)
    logical = is_logical(values)
    if all_true(logical):  # as after a comparison
        return payload(values).astype(np.float64)
    numbers = np.where(is_number(values) | is_error(values), values, payload(values) * logical)
    text = is_text(values)
    if any_true(text):
        numbers[text] = each_distinct(values[text], read)
    return numbers


def _text_as_number(text: str) -> float | Error:
    number = text_to_number(text, caller().date1904, region_for(text))
    return Error.VALUE if number is None else number


def _text_as_truth(text: str) -> float | Error:
    return {"TRUE": 1.0, "FALSE": 0.0}.get(text.upper(), Error.VALUE)
