"""Excel's order of values: numbers, then text, then FALSE and TRUE."""

import unicodedata
from typing import Any

import numpy as np
from numpy import ndarray

from sheetfit.functions.caller import caller
from sheetfit.functions.operands import memoised
from sheetfit.stats.elementwise import all_true, any_true, where
from sheetfit.values import (
    BLANK_TAG,
    FALSE,
    Boxed,
    Floats,
    bits,
    highest_tag,
    is_blank,
    is_logical,
    is_number,
    is_text,
    payload,
)

_VISIBLE_DIFFERENCE = 1e-14  # relative; closer numbers may agree in all of Excel's 15 digits
# Symbols sort before digits, and digits before letters.
_SYMBOLS = ' !"#$%&()*,./:;?@[\\]^_`{|}~+<=>'
_SYMBOL_ORDER: dict[int, Any] = {ord(symbol): 1 + place for place, symbol in enumerate(_SYMBOLS)}
_SYMBOL_ORDER |= dict.fromkeys([*range(0x300, 0x370), ord("-"), ord("'")])  # these only break ties


def text_key(text: str) -> tuple[str, int, str]:
    """A sort key for text. Letter case is ignored; accents, hyphens and apostrophes come last."""
    lower = text.lower()
    return unicodedata.normalize("NFD", lower).translate(_SYMBOL_ORDER), len(lower), lower


def text_ranks(texts: Boxed) -> Floats:
    """The rank of each boxed text in Excel's sort order."""
    pool = caller().texts
    distinct, where = np.unique(pool.caseless(texts), return_inverse=True)
    keys = [text_key(pool.strings[place]) for place in payload(distinct.view(np.float64)).tolist()]
    ranks = np.empty(len(keys))
    ranks[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys))
    return ranks[where].reshape(texts.shape)


def compare(left: Any, right: Any, ordered: bool = True) -> Any:
    """A number below, at or above 0 as `left` is less, equal or greater. Both are boxed.

    Without `ordered`, only equality is right, which spares the sorting of text.
    """
    if type(left) is not ndarray and type(right) is not ndarray:
        difference = left - right
        if abs(difference) > abs(left) * _VISIBLE_DIFFERENCE or difference == 0:
            return difference
        return _compare_floats(float(left), float(right), ordered)
    if not ordered and (all_true(is_text(left)) or all_true(is_text(right))):
        return _as_text_keys(left) != _as_text_keys(right)
    difference = left - right
    is_clear = (abs(difference) > abs(left) * _VISIBLE_DIFFERENCE) | (difference == 0)
    if not all_true(is_clear):
        if highest_tag(left) == BLANK_TAG and highest_tag(right) < BLANK_TAG:  # a blank is 0 here
            return compare(where(is_number(left), left, 0.0), right, ordered)
        left, right = np.broadcast_arrays(left, right)
        difference[~is_clear] = _compare_exactly(left[~is_clear], right[~is_clear], ordered)
    return difference


def _as_text_keys(values: Any) -> Any:
    """Keys that tell whether values equal a text. A blank is "" there."""
    texts = caller().texts
    if any_true(blank := is_blank(values)):
        values = where(blank, texts.box(""), values)
    return texts.caseless(values) if type(values) is ndarray else texts.caseless_one(values)


def _compare_floats(left: float, right: float, ordered: bool) -> float:
    """`compare` for one pair. Two texts are not worth the cache, and other pairs are made few."""
    texts = caller().texts
    one, other = texts.unbox(left), texts.unbox(right)
    if type(one) is type(other):
        if isinstance(one, str) and isinstance(other, str):
            one_key, other_key = map(text_key if ordered else str.lower, (one, other))
            return float((one_key > other_key) - (one_key < other_key))  # type: ignore[operator]
    elif one is not None and other is not None:  # only their kinds matter
        left, right = (texts.box(type(value)()) for value in (one, other))  # type: ignore[call-arg]
    elif isinstance(one, str) or isinstance(other, str):
        return float(bool(one) - bool(other))  # a blank is "" here
    elif isinstance(one, float) or isinstance(other, float):
        return (one or 0.0) - (other or 0.0)  # type: ignore[operator]
    return _compare_once(left, right)


@memoised
def _compare_once(left: float, right: float) -> float:
    return _compare_exactly(np.array([left]), np.array([right]), True).item()


def _compare_exactly(left: Boxed, right: Boxed, ordered: bool) -> Floats:
    """`compare` for numbers that may agree to 15 digits, and for all other values."""
    left, right = _blank_as(left, right), _blank_as(right, left)
    left_kind, right_kind = _kind_rank(left), _kind_rank(right)
    result = np.where(left_kind == right_kind, bits(left) - bits(right), left_kind - right_kind)
    result = result.astype(np.float64)
    numbers = (left_kind == 0) & (right_kind == 0)
    if numbers.any():
        result[numbers] = _to_15_digits(left[numbers]) - _to_15_digits(right[numbers])
    texts = is_text(left) & is_text(right)
    if texts.any():
        both = np.stack([left[texts], right[texts]])
        first, second = text_ranks(both) if ordered else caller().texts.caseless(both)
        result[texts] = first - second
    return result


def _blank_as(values: Boxed, other: Boxed) -> Boxed:
    """The values with each blank as 0, "" or FALSE, to match the type that it is compared with."""
    blank = is_blank(values)
    if not blank.any():
        return values
    empty = caller().texts.box("")
    nothing = np.where(is_text(other), empty, np.where(is_logical(other), FALSE, 0.0))
    return np.where(blank, nothing, values)


def _kind_rank(values: Boxed) -> Any:
    return np.where(is_number(values), 0, bits(values) >> 48)


def _to_15_digits(numbers: Floats) -> Floats:
    distinct, where = np.unique(numbers, return_inverse=True)
    return np.array([float(f"{number:.14e}") for number in distinct.tolist()])[where]
