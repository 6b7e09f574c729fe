"""Medians, percentiles and ranks. A range is sorted once, however many cells ask about it."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Integer, Kind, Logical, Number
from sheetfit.functions.operands import memoised
from sheetfit.functions.sample import OneSample, sample_kind
from sheetfit.stats.elementwise import where
from sheetfit.stats.order import Sorted, SortedPrefixes, SortedRows, interpolated
from sheetfit.values import NA, NUM, Boxed, Floats

_NUDGE = 1 + 2.0**-50  # lifts a product that rounding left just under a whole number
_LAST_DIGIT = 1e-15  # relative; a rank this near a whole number is that number


class SortedSample(NamedTuple):
    """A sample's numbers in order, and the errors among its values, if any."""

    sample: Sorted
    errors: Boxed | None


_collect = sample_kind().convert


def _sort(*operands: Any) -> SortedSample:
    values, ends, errors, _ = _collect(operands)
    sample = SortedRows.of(values) if ends is None else SortedPrefixes.of(values[0], ends)
    return SortedSample(sample, errors)


_sort_cached = memoised(_sort)


def _sort_one(operand: Any) -> SortedSample:
    return _sort(operand) if getattr(operand, "batch", 1) > 1 else _sort_cached(operand)


Sortable: TypeAlias = Annotated[SortedSample, Kind(_sort_one, forces_array=True)]
Range: TypeAlias = Annotated[SortedSample, Kind(_sort_one, demands_reference=True)]
AllSortable: TypeAlias = Annotated[SortedSample, Kind(lambda given: _sort(*given), gathers=True)]


@function("MEDIAN")
def median(numbers: AllSortable) -> Number:
    sample = numbers.sample
    low, high = sample.value_at((sample.size - 1) // 2), sample.value_at(sample.size // 2)
    return where(sample.size > 0, low / 2 + high / 2, NUM)


@function("SMALL")
def small(array: Sortable, k: Number) -> Number:
    sample = array.sample
    return where((k >= 1) & (k <= sample.size), sample.value_at(np.floor(k) - 1), NUM)


@function("LARGE")
def large(array: Sortable, k: Number) -> Number:
    return small(array, array.sample.size + 1 - k)


@function("PERCENTILE.INC", "PERCENTILE")
def percentile(array: Sortable, k: Number) -> Number:
    found = interpolated(array.sample, k * (array.sample.size - 1))
    return where((k >= 0) & (k <= 1), found, NUM)


@function("PERCENTILE.EXC")
def exclusive_percentile(array: Sortable, k: Number) -> Number:
    rank = k * (array.sample.size + 1)
    whole = np.rint(rank)
    return interpolated(
        array.sample, where(abs(rank - whole) <= _LAST_DIGIT * abs(whole), whole, rank) - 1
    )


@function("QUARTILE.INC", "QUARTILE")
def quartile(array: Sortable, quart: Number) -> Number:
    return percentile(array, np.floor(quart) / 4)


@function("QUARTILE.EXC")
def exclusive_quartile(array: Sortable, quart: Integer) -> Number:
    return exclusive_percentile(array, quart / 4)


@function("RANK.EQ", "RANK")
def rank(number: Number, ref: Range, order: Logical = False) -> Number:
    ahead, tied = _count_ahead_and_tied(ref.sample, number, order)
    return where(tied > 0, ahead + 1, NA)


@function("RANK.AVG")
def average_rank(number: Number, ref: Range, order: Logical = False) -> Number:
    ahead, tied = _count_ahead_and_tied(ref.sample, number, order)
    return where(tied > 0, ahead + (tied + 1) / 2, NA)


@function("PERCENTRANK.INC", "PERCENTRANK", empty_is_default=True)
def percent_rank(array: Sortable, x: Number, significance: Integer = 3) -> Number:
    return _percent_rank(array.sample, x, significance, margin=0)


@function("PERCENTRANK.EXC", empty_is_default=True)
def exclusive_percent_rank(array: Sortable, x: Number, significance: Integer = 3) -> Number:
    return _percent_rank(array.sample, x, significance, margin=1)


@function("TRIMMEAN")
def trimmed_mean(array: OneSample, percent: Number) -> Number:
    sample = SortedRows.of(array.rows())
    trimmed = np.floor(sample.size * percent / 2 * _NUDGE)
    mean = sample.inner_sum(trimmed) / (sample.size - 2 * trimmed)
    return where((percent >= 0) & (percent < 1), mean, NUM)


def _count_ahead_and_tied(sample: Sorted, x: Floats, ascending: Any) -> tuple[Floats, Floats]:
    """How many values come before x, and how many equal it."""
    below, up_to = sample.count_below(x), sample.count_below(x, or_equal=True)
    return where(ascending, below, sample.size - up_to), up_to - below


def _percent_rank(sample: Sorted, x: Floats, digits: Floats, margin: int) -> Boxed:
    """The percent rank of x, cut to `digits` decimals. `margin` is 1 if exclusive."""
    below = sample.count_below(x)
    low, high = sample.value_at(below - 1), sample.value_at(below)
    place = where(x == high, below, below - 1 + (x - low) / (high - low))
    steps = sample.size - 1 + 2 * margin
    share = where(sample.size > 1, (place + margin) / steps, 1.0)
    scale = 10 ** np.minimum(digits, 15)
    inside = (below < sample.size) & ((below > 0) | (x == high))
    result = where(inside, np.floor(share * scale * _NUDGE) / scale, NA)
    return where((digits >= 1) & (sample.size > 0), result, NUM)
