"""MODE, FREQUENCY and PROB: how often values occur."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import check_array_size, per_cell
from sheetfit.functions.declare import function
from sheetfit.functions.families.descriptive.ranks import Sortable
from sheetfit.functions.families.regression.pairs import first_pair_error, paired
from sheetfit.functions.kinds import Array, ArrayOperand, Number
from sheetfit.functions.operands import as_array, is_lone
from sheetfit.functions.sample import NumberSample, sample_kind
from sheetfit.functions.signals import Split
from sheetfit.stats.order import occurrences
from sheetfit.values import DIV0, NA, NUM, VALUE, is_error, is_number, unless_error

_SUM_TOLERANCE = 1e-7  # by which PROB's probabilities may miss 1
_ARRAYS = sample_kind(typed=lambda values: values, in_order=True, forces_array=True)


def _collect_given(operands: list[Any]) -> Any:
    """The numbers in the arguments, of which one that is left empty is #VALUE!."""
    return _ARRAYS.convert([VALUE if operand is None else operand for operand in operands])


def _collect_numeric(operands: list[Any]) -> Any:
    """The numbers in the arguments, of which a single non-number is #VALUE!."""

    def checked(operand: Any) -> Any:
        if not is_lone(operand):
            return operand
        values = as_array(operand)
        return np.where(is_number(values) | is_error(values), values, VALUE)

    return _ARRAYS.convert(list(map(checked, operands)))


Arrays: TypeAlias = Annotated[NumberSample, _ARRAYS._replace(convert=_collect_given)]
NumericArrays: TypeAlias = Annotated[NumberSample, _ARRAYS._replace(convert=_collect_numeric)]
Bins: TypeAlias = Annotated[
    NumberSample, sample_kind(in_order=True, gathers=False, forces_array=True)
]


@function("MODE")
def mode_of_arrays(numbers: NumericArrays) -> Number:
    return mode(numbers)


@function("MODE.SNGL")
def mode(numbers: Arrays) -> Number:
    rows = numbers.rows()
    counts = occurrences(rows)
    commonest = np.arange(len(rows)), counts.argmax(axis=1)
    return per_cell(np.where(counts[commonest] > 1, rows[commonest], NA))


@function("MODE.MULT")
def modes(numbers: Arrays) -> Array:
    if numbers.batch > 1:
        raise Split
    rows = numbers.rows()
    counts = occurrences(rows)
    return rows[counts == counts.max()][None, :, None] if counts.max() > 1 else as_array(NA)


@function("FREQUENCY")
def frequency(data_array: Sortable, bins_array: Bins) -> Array:
    """The count in each bin. Bins may be in any order; a repeated one gets 0; none means {0}."""
    sample, rows = data_array.sample, bins_array.rows()
    if len(rows) > 1 and np.ptp(bins_array.count()):
        raise Split
    bins = rows[is_number(rows)].reshape(len(rows), -1, 1)
    if not bins.size:
        bins = np.zeros((1, 1, 1))
    check_array_size(max(len(rows), sample.size.size), bins.shape[1] + 1)
    order = bins.argsort(axis=1, kind="stable")
    up_to = sample.count_below(np.take_along_axis(bins, order, axis=1), or_equal=True)
    in_bins = np.take_along_axis(np.diff(up_to, axis=1, prepend=0), order.argsort(axis=1), axis=1)
    return np.concatenate([in_bins, sample.size - in_bins.sum(axis=1, keepdims=True)], axis=1)


@function("PROB", empty_is_default=True)
def probability(
    x_range: ArrayOperand, prob_range: ArrayOperand, lower_limit: Number, upper_limit: Number = None
) -> Number:
    xs, chances = paired(x_range, prob_range)
    errors = first_pair_error(xs, chances)
    lower_limit = np.array(lower_limit, ndmin=3)
    upper = lower_limit if upper_limit is None else np.array(upper_limit, ndmin=3)
    questions = np.broadcast(lower_limit[0], upper[0]).size
    check_array_size(max(len(lower_limit), len(upper)), questions * xs[0].size)
    x, p = xs[:, None, None], chances[:, None, None]
    present = is_number(x) & is_number(p)
    p = np.where(present, p, 0.0)
    total = (p * ((x >= lower_limit[..., None]) & (x <= upper[..., None]))).sum(axis=-1)
    valid = (p >= 0).all(axis=-1) & (np.abs(p.sum(axis=-1) - 1) < _SUM_TOLERANCE)
    result = np.where(present.any(axis=-1), np.where(valid, total, NUM), DIV0)
    return unless_error(errors, result)
