"""LINEST, LOGEST, TREND and GROWTH."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller, check_array_size
from sheetfit.functions.coercion import to_truths
from sheetfit.functions.declare import function
from sheetfit.functions.families.regression.known import fit_known, numbers_only, unless_failed
from sheetfit.functions.kinds import LOGICAL, Array, ArrayOperand
from sheetfit.functions.operands import as_array, first_values, memoised, shape_of
from sheetfit.functions.signals import common_value
from sheetfit.stats.elementwise import where
from sheetfit.stats.linest import linest_table
from sheetfit.values import ERROR_TAG, VALUE, Boxed, Floats, highest_tag, is_error, is_number


def _truths(values: Boxed) -> Boxed:
    has_error = highest_tag(values) >= ERROR_TAG
    return to_truths(where(is_error(values), VALUE, values) if has_error else values)


def _same_for_all(numbers: Floats) -> bool:
    return common_value(first_values(numbers) != 0)


Switch: TypeAlias = Annotated[bool, LOGICAL._replace(coerce=_truths, convert=_same_for_all)]


def _declare_fit_and_prediction(estimates: str, predictions: str, exponential: bool) -> None:
    """Declare LINEST and TREND, or with `exponential` LOGEST and GROWTH."""

    @function(estimates, empty_is_default=True)
    def estimate(
        known_ys: ArrayOperand,
        known_xs: ArrayOperand = None,
        const: Switch = True,
        stats: Switch = False,
    ) -> Array:
        return _linest(known_ys, known_xs, const, exponential, stats)

    @function(predictions, empty_is_default=True, by_mode=True)
    def predict(
        known_ys: ArrayOperand,
        known_xs: ArrayOperand = None,
        new_xs: ArrayOperand = None,
        const: Switch = True,
    ) -> Array:
        return _predictions(known_ys, known_xs, const, exponential, new_xs, caller().is_plain)


_declare_fit_and_prediction("LINEST", "TREND", exponential=False)
_declare_fit_and_prediction("LOGEST", "GROWTH", exponential=True)


@memoised
def _linest(y: Any, x: Any, const: bool, exponential: bool, stats: bool) -> Boxed:
    fit, _, errors = fit_known(y, x, const, exponential)
    return unless_failed(errors, linest_table(fit, stats, exponential))


@memoised
def _predictions(
    y: Any, x: Any, const: bool, exponential: bool, new_x: Any, is_plain: bool
) -> Boxed:
    """TREND or GROWTH. A non-numeric new x fails all values, or in a plain formula its own."""
    fit, layout, errors = fit_known(y, x, const, exponential, new_x, wants_fitted=new_x is None)
    if new_x is None:
        shape, has_bad_x = shape_of(y if x is None else x), False
        values = fit.fitted
    else:
        shape, points = shape_of(new_x), layout.points(as_array(new_x))
        check_array_size(len(fit.coefficients), points[0].size)
        numbers, has_bad_x = numbers_only(points)
        values = fit.predict(numbers)
    result = layout.arranged(np.exp(values) if exponential else values, shape)
    if has_bad_x is not False and is_plain:
        result = np.where(layout.arranged(is_number(points).all(axis=2), shape), result, VALUE)
    elif has_bad_x is not False:
        result = unless_failed(np.where(has_bad_x, VALUE, 0.0), result)
    return unless_failed(errors, result)
