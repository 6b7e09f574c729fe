"""The p-values of significance tests, and confidence intervals for a mean."""

from typing import Any

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.descriptive.moments import spread_of
from sheetfit.functions.families.distributions.domains import is_inside_0_1, num_error_unless
from sheetfit.functions.families.regression.pairs import first_pair_error, paired
from sheetfit.functions.kinds import ArrayOperand, Integer, Number
from sheetfit.functions.operands import shape_of
from sheetfit.functions.sample import OneSample, sample_kind
from sheetfit.functions.signals import ExcelError
from sheetfit.stats.distributions import (
    chi_square_tail,
    f_tail,
    normal_quantile,
    normal_tail,
    t_critical,
    t_tail,
)
from sheetfit.stats.elementwise import any_true, where
from sheetfit.stats.moments import centred
from sheetfit.values import DIV0, ERRORS, NA, NUM, Boxed, Error, Floats, is_number, unless_error

_collect = sample_kind(gathers=False).convert


@function("T.TEST", "TTEST")
def t_test(array1: ArrayOperand, array2: ArrayOperand, tails: Integer, type: Integer) -> Number:
    """The p-value of a t-test: type 1 is paired, 2 assumes equal variances, and 3 is Welch's."""
    result: Any = NUM
    if any_true(type == 1):
        result = where(type == 1, _paired_t(array1, array2, tails), result)
    unpaired = (type == 2) | (type == 3)
    if any_true(unpaired):
        result = where(unpaired, _unpaired_t(array1, array2, tails, type == 2), result)
    return num_error_unless((tails == 1) | (tails == 2), result)


@function("F.TEST", "FTEST")
def f_test(array1: OneSample, array2: OneSample) -> Number:
    (n1, _, squares1), (n2, _, squares2) = spread_of(array1), spread_of(array2)
    ratio = squares1 / (n1 - 1) / (squares2 / (n2 - 1))
    tail = np.minimum(f_tail(ratio, n1 - 1, n2 - 1), f_tail(1 / ratio, n2 - 1, n1 - 1))
    return where((squares1 > 0) & (squares2 > 0), 2 * tail, DIV0)


@function("Z.TEST", "ZTEST", empty_is_default=True)
def z_test(array: OneSample, x: Number, sigma: Number = None) -> Number:
    n, mean, squares = spread_of(array)
    deviation = np.sqrt(squares / (n - 1)) if sigma is None else sigma
    tail = normal_tail((mean - x) / deviation * np.sqrt(n))
    tail = where(deviation > 0, tail, DIV0 if sigma is None else NUM)
    return where(n == 0, NA, where(n == 1, DIV0, tail))


@function("CHISQ.TEST", "CHITEST")
def chi_square_test(actual_range: ArrayOperand, expected_range: ArrayOperand) -> Number:
    actual, expected = paired(actual_range, expected_range)
    rows, columns = shape_of(actual_range)
    if rows == columns == 1:
        raise ExcelError(Error.NA)
    present = is_number(actual) & is_number(expected)
    terms = where(present, (actual - expected) ** 2 / expected, 0.0)
    statistic = terms.sum(axis=1)[:, None, None]
    p = num_error_unless(
        statistic >= 0, chi_square_tail(statistic, max(rows - 1, 1) * max(columns - 1, 1))
    )
    defined = present.any(axis=1) & ~(present & (expected == 0)).any(axis=1)
    return unless_error(first_pair_error(actual, expected), where(defined[:, None, None], p, DIV0))


@function("CONFIDENCE.NORM", "CONFIDENCE")
def normal_margin(alpha: Number, standard_dev: Number, size: Integer) -> Number:
    margin = -normal_quantile(alpha / 2) * standard_dev / np.sqrt(size)
    return num_error_unless(is_inside_0_1(alpha) & (standard_dev > 0) & (size >= 1), margin)


@function("CONFIDENCE.T")
def t_margin(alpha: Number, standard_dev: Number, size: Integer) -> Number:
    margin = t_critical(alpha / 2, size - 1) * standard_dev / np.sqrt(size)
    valid = is_inside_0_1(alpha) & (standard_dev > 0) & (size >= 1)
    return num_error_unless(valid, where(size > 1, margin, DIV0))


def _paired_t(first: Any, second: Any, tails: Floats) -> Boxed:
    try:
        before, after = paired(first, second)
    except ExcelError as failure:  # other cells of the batch may ask for an unpaired test
        return np.array(ERRORS[failure.error], ndmin=3)
    n, mean, squares = centred((before - after)[:, None, None])[0]
    p = _p_value(mean, squares / (n - 1) / n, n - 1, tails)
    return unless_error(first_pair_error(before, after), p)


def _unpaired_t(first: Any, second: Any, tails: Floats, pooled: Any) -> Boxed:
    one, other = _collect(first), _collect(second)
    (n1, mean1, squares1), (n2, mean2, squares2) = spread_of(one), spread_of(other)
    part1, part2 = squares1 / (n1 - 1) / n1, squares2 / (n2 - 1) / n2
    welch_df = (part1 + part2) ** 2 / (part1**2 / (n1 - 1) + part2**2 / (n2 - 1))
    df = where(pooled, n1 + n2 - 2, welch_df)
    variance = where(pooled, (squares1 + squares2) / df * (1 / n1 + 1 / n2), part1 + part2)
    return unless_error(
        one.errors, unless_error(other.errors, _p_value(mean1 - mean2, variance, df, tails))
    )


def _p_value(difference: Floats, variance: Floats, df: Floats, tails: Floats) -> Boxed:
    p = tails * t_tail(np.abs(difference) / np.sqrt(variance), df)
    return where((variance > 0) & is_number(p), p, DIV0)
