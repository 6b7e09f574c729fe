"""Coupon dates and accrued interest: the COUP functions and ACCRINT."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.financial.day_counts import (
    Basis,
    Day,
    Frequency,
    Period,
    days_between,
)
from sheetfit.functions.kinds import Logical, Number, StrictNumber
from sheetfit.values import NUM, Floats, Ints


def days_to_coupon(period: Period, day: Ints) -> Floats:
    left = period.counted_days() - period.days_before(day)
    return np.where(period.basis == 0, left, period.days_after(day))


def _declare(name: str, measure: Callable[[Period, Ints], Any]) -> None:
    @function(name)
    def body(settlement: Day, maturity: Day, frequency: Frequency, basis: Basis = 0) -> Number:
        period = Period.holding(settlement, maturity, frequency, basis)
        return np.where(settlement < maturity, measure(period, settlement) + 0.0 * basis, NUM)


_declare("COUPDAYBS", Period.days_before)
_declare("COUPDAYSNC", days_to_coupon)
_declare("COUPDAYS", lambda period, _: period.nominal_days())
_declare("COUPNCD", lambda period, _: period.end)
_declare("COUPPCD", lambda period, _: np.maximum(period.start, 0))
_declare("COUPNUM", lambda period, _: -period.number)


@function("ACCRINT", empty_is_default=True)
def accrued_interest(
    issue: Day,
    first_interest: Day,
    settlement: Day,
    rate: StrictNumber,
    par: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
    from_issue: Logical = True,
) -> Number:
    """The accrued interest. Excel counts from one period's start, backward if need be."""
    first = Period.holding(first_interest - 1, first_interest, frequency, basis)
    latest = first_interest + from_issue * np.maximum(settlement - first_interest, 0)
    counted = Period.holding(latest - 1, first_interest, frequency, basis)
    periods = days_between(np.maximum(issue, counted.start), settlement, basis)
    periods = periods / first.nominal_days()

    issued = Period.holding(issue - 1, first_interest, frequency, basis)
    length = np.where(basis == 0, issued.counted_days(), issued.nominal_days())
    earlier = issued.days_after(issue) / length + from_issue * (counted.number - issued.number - 1)
    periods = periods + np.where(issue < counted.start, earlier, 0.0)
    valid = (issue < settlement) & (rate > 0) & (par > 0)
    return np.where(valid, par * rate / frequency * periods, NUM)
