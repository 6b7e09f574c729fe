"""NPV, IRR and their kin: the present value and rate of return of cash flows.

Series lie along a fourth axis here, so that they broadcast against arrays of rates. One series
for all cells is a vector, so that a search for its rate takes its steps on scalars.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.functions.caller import check_array_size
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import if_dates
from sheetfit.functions.families.financial.roots import NUDGE, bisection, secant
from sheetfit.functions.kinds import STRICT_NUMBER, Array, Number, StrictNumber
from sheetfit.functions.sample import NumberSample, sample_kind
from sheetfit.functions.signals import ExcelError, Unsupported
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import (
    DIV0,
    NUM,
    VALUE,
    Boxed,
    Error,
    Floats,
    Mask,
    first_error,
    is_error,
    is_logical,
    is_number,
    is_text,
    numbers_or_zero,
    unless_error,
)

_BALANCED = 1e-6  # relative; a larger net present value shows that the search has stalled


def _numbers_only(values: Boxed) -> Boxed:
    return np.where(is_text(values) | is_logical(values), VALUE, values)


def _errors_as_value(values: Boxed) -> Boxed:
    return np.where(is_error(values), VALUE, values)


AllPayments: TypeAlias = Annotated[NumberSample, sample_kind(in_order=True)]
Payments: TypeAlias = Annotated[
    NumberSample, sample_kind(gathers=False, in_order=True, forces_array=True)
]
ErrorFreePayments: TypeAlias = Annotated[
    NumberSample, sample_kind(_errors_as_value, gathers=False, in_order=True, forces_array=True)
]
Schedule: TypeAlias = Annotated[
    NumberSample, sample_kind(_numbers_only, gathers=False, forces_array=True)
]


class CashFlows(NamedTuple):
    """A series of payments, and the time of each."""

    amounts: Floats
    times: Floats  # periods after the first

    @classmethod
    def periodic(cls, rows: Floats, rate: Floats) -> "CashFlows":
        """One payment for each period. A value that is no number takes no period."""
        present = is_number(rows)
        _check_size(rate, rows)
        times = np.maximum(present.cumsum(1, np.float64) - 1, 0)
        return cls(_as_series(np.where(present, rows, 0.0)), _as_series(times))

    def scaled(self, factor: Floats) -> Floats:
        """Each amount, multiplied by the factor once for each period."""
        growth = (factor[..., None] if type(factor) is np.ndarray else factor) ** self.times
        return np.where(self.amounts, self.amounts * growth, 0.0)

    def discounted(self, rate: Floats) -> Floats:
        return self.scaled(1 / (1 + rate))

    def goes_both_ways(self) -> Any:
        return (self.amounts > 0).any(-1) & (self.amounts < 0).any(-1)


@function("NPV")
def net_present_value(rate: Number, values: AllPayments) -> Number:
    if rate.size == 1:  # a growing range is then one running total
        terms = CashFlows.periodic(values.values, rate).discounted(rate)
        worth = values.fold(np.add, 0.0, terms.reshape(values.values.shape))
    else:
        worth = CashFlows.periodic(values.rows(), rate).discounted(rate).sum(-1)
    return where(rate == -1, DIV0, worth / (1 + rate))


@function("IRR", empty_is_default=True)
def internal_rate(values: ErrorFreePayments, guess: Number = 0.1) -> Number:
    flows = CashFlows.periodic(values.rows(), guess)
    possible = flows.goes_both_ways() & (guess > -1)

    def search(start: Floats) -> Floats:
        factor = secant(
            lambda factor: np.add.reduce(flows.scaled(factor), -1), 1 / (1 + start), NUDGE
        )
        terms = flows.scaled(factor)
        balanced = np.abs(terms.sum(-1)) < _BALANCED * np.abs(terms).sum(-1)
        return where(balanced & (factor > 0), 1 / factor - 1, np.nan)

    rate = search(where(possible, guess, guess * np.nan))
    not_found = possible & np.isnan(rate)
    if any_true(not_found):
        rate = np.where(not_found, search(bisection(flows.discounted, guess)), rate)
    return np.where(guess <= -1, VALUE, rate)


@function("MIRR")
def modified_internal_rate(values: Payments, finance_rate: Number, reinvest_rate: Number) -> Number:
    amounts, times = CashFlows.periodic(values.rows(), finance_rate + reinvest_rate)
    last = times[..., -1:]
    spent = -CashFlows(np.minimum(amounts, 0), times).discounted(finance_rate).sum(-1)
    earned = CashFlows(np.maximum(amounts, 0), last - times).scaled(1 + reinvest_rate).sum(-1)
    periods = last[..., 0]
    undefined = (spent == 0) | np.isinf(spent) | (periods == 0)
    return np.where(undefined, DIV0, (earned / spent) ** (1 / periods) - 1)


@function("FVSCHEDULE")
def future_value_by_schedule(principal: StrictNumber, rates: Schedule) -> Number:
    return principal * rates.fold(np.multiply, 1.0, 1 + rates.values)


@function("XNPV")
def dated_present_value(rate: StrictNumber, values: Array, dates: Array) -> Number:
    amounts, days = _paired(values, dates, rate)
    flows, in_order = _dated(amounts, days)
    valid = in_order & is_number(amounts).all(-1) & is_number(days).all(-1) & (rate > 0)
    worth = np.where(valid, flows.discounted(rate).sum(-1), NUM)
    return unless_error(first_error(amounts), unless_error(first_error(days), worth))


@function("XIRR", empty_is_default=True)
def dated_internal_rate(values: Array, dates: Array, guess: StrictNumber = 0.1) -> Number:
    """The yearly rate of return of payments on given dates. An empty row is skipped."""
    amounts, days = _paired(values, dates, guess)
    amounts, days = STRICT_NUMBER.coerce(amounts), to_numbers(_numbers_only(days))
    flows, in_order = _dated(amounts, np.where((amounts == 0) & (days == 0), days[..., :1], days))
    valid = in_order & flows.goes_both_ways() & (guess > -1)
    if (valid & (amounts[..., 0] == 0)).any():
        raise Unsupported("functions.xirr_first_zero")
    rate = np.where(valid, bisection(flows.discounted, guess), NUM)
    return unless_error(first_error(amounts), unless_error(first_error(days), rate))


def _as_series(values: Boxed) -> Boxed:
    return values.ravel() if len(values) == 1 else values.reshape(len(values), 1, 1, -1)


def _check_size(rate: Floats, *series: Boxed) -> None:
    cells, rows, columns = rate.shape or (1, 1, 1)
    check_array_size(max(cells, *map(len, series)), series[0][0].size * rows * columns)


def _paired(values: Boxed, dates: Boxed, rate: Floats) -> tuple[Boxed, Boxed]:
    if values[0].size != dates[0].size:
        raise ExcelError(Error.NUM)
    _check_size(rate, values, dates)
    return _as_series(values), _as_series(dates)


def _dated(amounts: Boxed, days: Boxed) -> tuple[CashFlows, Mask]:
    """The flows, and whether all their days are dates, none of them before the first."""
    amounts, days = numbers_or_zero(amounts), np.floor(numbers_or_zero(days))
    years = (days - days[..., :1]) / 365
    return CashFlows(amounts, years), np.all(if_dates(years, days) >= 0, axis=-1)
