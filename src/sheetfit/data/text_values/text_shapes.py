"""The shapes of many texts, and the numbers that their digits spell, found as arrays."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sheetfit.data.text_values.encoded_texts import WIDEST_ROW, decoded, encoded
from sheetfit.formula.user_input.patterns import HALF_WIDTH, LOOKALIKES, TextGroup
from sheetfit.stats.error_free import two_product
from sheetfit.values import Floats, Ints, Mask
from sheetfit.xlsx.cells.spans import ByteRows, ByteSpans, any_in_row, distinct_rows

MOST_DIGITS = 19  # that always fit in 64 bits
MOST_DECIMALS = 21  # with more, `quotients` might miss the nearest double
_LARGEST_EXACT = 2**53  # a double holds every whole number up to this
_PLAIN_SIGNS = HALF_WIDTH | LOOKALIKES
_FULL_WIDTH_START, _FULL_WIDTH_DIGIT = 0xEF, rb"\xef\xbc[\x90-\x99]"  # in UTF-8


class ShapedTexts:
    """Texts with their different `shapes`, and `which` of those each has.

    A text that is too long or has no digit gets the empty shape.
    """

    def __init__(self, texts: ByteSpans) -> None:
        rows = _as_rows(texts)
        if (rows == _FULL_WIDTH_START).any() and re.search(_FULL_WIDTH_DIGIT, rows.tobytes()):
            rows = _as_rows(encoded([text.translate(HALF_WIDTH) for text in decoded(texts)]))
        self._digits = rows - np.uint8(ord("0"))
        self._is_digit = self._digits < 10
        self._spelled, self.which = _distinct_shapes(rows, self._is_digit)
        self.shapes = [shape.decode().translate(_PLAIN_SIGNS) for shape in self._spelled]

    @cached_property
    def integers(self) -> NDArray[np.uint64]:
        """The whole number that the digits of each text spell, if they are not too many.

        Each byte is a value and a power of ten: (d, 10) for a digit, and else (0, 1). Neighbours
        are joined in pairs, then in fours, and so on.
        """
        ones = self._is_digit.view(np.uint8)
        values: np.ndarray = self._digits * ones
        powers: np.ndarray = ones * np.uint8(9) + np.uint8(1)
        for pair, half, enough in (("<u2", 8, "u1"), ("<u2", 8, "<u2"), ("<u4", 16, "<u4")):
            values, powers, first = values.view(pair), powers.view(pair), (1 << half) - 1
            shifts = powers >> half
            values = ((values & first) * shifts + (values >> half)).astype(enough, copy=False)
            powers = ((powers & first) * shifts).astype(enough, copy=False)
        integers = values[:, 0].astype(np.uint64)
        for value, power in zip(values.T[1:], powers.T[1:]):
            integers *= power
            integers += value
        return integers

    def quotients(self, by_shape: Floats) -> Floats | float:
        """The nearest double to each of the integers over its shape's power of ten, or NaN."""
        if np.isnan(by_shape).all():
            return np.nan
        integers, divisors = self.integers, by_shape.take(self.which)
        high = integers.astype(np.float64)
        quotients = high / divisors
        if high.max() >= _LARGEST_EXACT:  # then it was rounded twice, which the remainder mends
            with np.errstate(invalid="ignore"):  # for digits that overflowed, and have no divisor
                low = (integers - high.astype(np.uint64)).view(np.int64)
            product, error = two_product(quotients, divisors)
            quotients += (high - product - error + low) / divisors
        quotients += 0.0  # Excel has no -0
        return quotients

    def having(self, chosen: Sequence[int]) -> Mask:
        """True for each text that has one of the chosen shapes."""
        is_chosen = np.zeros(len(self.shapes), bool)
        is_chosen[chosen] = True
        return is_chosen.take(self.which)

    def groups(self, chosen: Sequence[int]) -> Iterator[tuple[Ints, TextGroup]]:
        """For each of the chosen shapes, in rising order: the places of its texts, and those."""
        if not chosen:
            return
        places = np.flatnonzero(self.having(chosen))
        which = self.which.take(places)
        order = which.astype(np.min_scalar_type(len(self.shapes))).argsort(kind="stable")
        places, ends = places.take(order), np.bincount(which).cumsum()
        for shape, (start, end) in zip(chosen, pairwise([0, *ends[chosen].tolist()])):
            offsets = [offset for offset, byte in enumerate(self._spelled[shape]) if byte in b"09"]
            digits = self._digits.take(places[start:end], axis=0).T[offsets]
            yield places[start:end], TextGroup(self.shapes[shape], digits)


def _as_rows(texts: ByteSpans) -> ByteRows:
    """Each text as a row of whole words. One that is too long is left empty."""
    lengths = np.ascontiguousarray(texts.lengths)
    if lengths.max() > WIDEST_ROW:
        lengths = np.where(lengths > WIDEST_ROW, 0, lengths)
    words = math.ceil(lengths.max(initial=1) / 8)
    return texts._replace(lengths=lengths).rows(8 * words)


def _distinct_shapes(rows: ByteRows, is_digit: Mask) -> tuple[list[bytes], Ints]:
    """The different shapes of the rows, and which of them each has."""
    has_digit = any_in_row(is_digit)
    if not has_digit.any():
        return [b""], np.zeros(len(rows), np.int64)
    follows_digit = np.empty_like(is_digit)
    follows_digit.ravel()[1:] = is_digit.ravel()[:-1]
    follows_digit[:, 0] = False
    is_hidden = is_digit & (follows_digit | (rows != ord("0")))
    shapes = np.maximum(rows, is_hidden.view(np.uint8) * np.uint8(ord("9")))
    shapes[np.flatnonzero(~has_digit)] = 0
    chosen, which = distinct_rows(shapes)
    return shapes[chosen].view(f"S{shapes.shape[1]}").ravel().tolist(), which
