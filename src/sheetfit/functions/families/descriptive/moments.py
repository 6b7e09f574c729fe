"""Means, variances, skewness and kurtosis."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families import totals
from sheetfit.functions.kinds import Number
from sheetfit.functions.sample import NumberSample, Sample, sample_kind
from sheetfit.stats.elementwise import where
from sheetfit.stats.moments import Spread, centred, running_powers, running_spread
from sheetfit.values import DIV0, NA, NUM, Boxed, Floats, is_logical, is_text, payload


def _count_text_and_logicals(values: Boxed) -> Boxed:
    logical = is_logical(values)
    return where(logical | is_text(values), payload(values) * logical, values)


def _count_text(values: Boxed) -> Boxed:
    return where(is_text(values), 0.0, values)


# For the functions whose names end in A: text is 0, and TRUE is 1 unless it is in an array.
Values: TypeAlias = Annotated[
    NumberSample, sample_kind(_count_text_and_logicals, in_arrays=_count_text)
]


def spread_of(numbers: NumberSample) -> Spread:
    """Each cell's size, mean and sum of squares, shaped as the sample's own results are."""
    if numbers.ends is None:
        return centred(_along_last_axis(numbers.values))[0]
    return Spread._make(numbers.pick(part[None]) for part in running_spread(numbers.values[0]))


def _along_last_axis(rows: Floats) -> Floats:
    """Each cell's numbers, shaped so that a sum over the last axis is shaped as a result is."""
    return rows[0] if len(rows) == 1 else rows[:, None, None]


def _declare_variance(variances: str, deviations: str, kind: Any, ddof: int) -> None:
    @function(*variances.split())
    def variance(numbers: kind) -> Number:
        n, _, squares = spread_of(numbers)
        return where(n > ddof, squares / (n - ddof), DIV0)

    @function(*deviations.split())
    def standard_deviation(numbers: kind) -> Number:
        n, _, squares = spread_of(numbers)
        return where(n > ddof, np.sqrt(squares / (n - ddof)), DIV0)


_declare_variance("VAR.S VAR", "STDEV.S STDEV", Sample, ddof=1)
_declare_variance("VAR.P VARP", "STDEV.P STDEVP", Sample, ddof=0)
_declare_variance("VARA", "STDEVA", Values, ddof=1)
_declare_variance("VARPA", "STDEVPA", Values, ddof=0)


@function("DEVSQ")
def squared_deviations(numbers: Sample) -> Number:
    n, _, squares = spread_of(numbers)
    return where(n > 0, squares, NUM)


@function("AVEDEV")
def mean_deviation(numbers: Sample) -> Number:
    spread, deviations = centred(_along_last_axis(numbers.rows()))
    return where(spread.n > 0, np.abs(deviations).sum(axis=-1) / spread.n, NUM)


@function("AVERAGEA")
def average_of_values(values: Values) -> Number:
    return totals.average(values)


@function("MAXA")
def maximum_of_values(values: Values) -> Number:
    return totals.maximum(values)


@function("MINA")
def minimum_of_values(values: Values) -> Number:
    return totals.minimum(values)


@function("GEOMEAN")
def geometric_mean(numbers: Sample) -> Number:
    mean = np.exp(numbers.fold(np.add, 0.0, np.log(numbers.values)) / numbers.count())
    return where(totals.minimum(numbers) > 0, mean, NUM)


@function("HARMEAN")
def harmonic_mean(numbers: Sample) -> Number:
    n = numbers.count()
    mean = n / numbers.fold(np.add, 0.0, 1 / numbers.values)
    return where(totals.minimum(numbers) > 0, mean, where(n > 0, NUM, NA))


@function("SKEW")
def skewness(numbers: Sample) -> Number:
    n, skew, _ = _standardised_moments(numbers)
    return _if_defined(n > 2, skew * np.sqrt(n * (n - 1)) / (n - 2))


@function("SKEW.P")
def population_skewness(numbers: Sample) -> Number:
    n, skew, _ = _standardised_moments(numbers)
    return _if_defined(n > 2, skew)


@function("KURT")
def kurtosis(numbers: Sample) -> Number:
    n, _, fourth = _standardised_moments(numbers)
    return _if_defined(n > 3, ((n + 1) * fourth - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3)))


def _standardised_moments(numbers: NumberSample) -> tuple[Floats, Floats, Floats]:
    """The size, and the third and fourth standardised moments: NaN if all values are equal."""
    if numbers.ends is None:
        (n, _, squares), deviations = centred(_along_last_axis(numbers.values))
        squared = deviations**2
        cubes, fourths = np.vecdot(squared, deviations), np.vecdot(squared, squared)
    else:
        n = numbers.count()
        squares, cubes, fourths = (numbers.pick(p[None]) for p in running_powers(numbers.values[0]))
    return n, cubes / squares * np.sqrt(n / squares), n * fourths / squares / squares


def _if_defined(enough: Any, result: Floats) -> Boxed:
    return where(enough & ~np.isnan(result), result, DIV0)
