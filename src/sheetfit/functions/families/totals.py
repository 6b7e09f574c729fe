"""Sums, counts, means and extremes."""

from typing import Annotated, TypeAlias

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number
from sheetfit.functions.sample import NumberSample, OneSample, Sample, sample_kind
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import DIV0

Addends: TypeAlias = Annotated[NumberSample, sample_kind(repeats_matter=lambda tail: abs(tail) > 0)]
Candidates: TypeAlias = Annotated[NumberSample, sample_kind(repeats_matter=np.isinf)]


@function("SUM", on_floats=True)
def sum_(numbers: Addends) -> Number:
    return numbers.total()


@function("SUMSQ")
def sum_of_squares(numbers: Addends) -> Number:
    return numbers.fold(np.add, 0.0, numbers.values**2)


@function("PRODUCT")
def product(numbers: Sample) -> Number:
    return where(numbers.count() > 0, numbers.fold(np.multiply, 1.0), 0.0)


@function("COUNT", on_floats=True)
def count(numbers: Annotated[NumberSample, sample_kind(skips_errors=True)]) -> Number:
    return numbers.count()


@function("AVERAGE", on_floats=True)
def average(numbers: Sample) -> Number:
    size = numbers.count()
    return where(size > 0, numbers.total() / (size + (size == 0)), DIV0)


@function("PERCENTOF")
def percent_of(part: OneSample, whole: OneSample) -> Number:
    total = whole.total()
    return where(total != 0, np.divide(part.total(), total), DIV0)


@function("MAX", on_floats=True)
def maximum(numbers: Candidates) -> Number:
    return _extreme(numbers, np.fmax)


@function("MIN", on_floats=True)
def minimum(numbers: Candidates) -> Number:
    return _extreme(numbers, np.fmin)


def _extreme(numbers: NumberSample, step: np.ufunc) -> Number:
    found = numbers.fold(step, np.nan)
    is_empty = found != found
    if is_empty is False or not any_true(is_empty):
        return found
    return where(is_empty, 0.0, found)
