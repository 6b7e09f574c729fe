"""Days between dates under the five bases, and the calendar of a bond's coupons.

The bases are 0: US 30/360, 1: actual/actual, 2: actual/360, 3: actual/365, 4: European 30/360.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.functions.families.dates.days import (
    calendar,
    if_dates,
    is_end_of_february,
    serials,
    whole_days,
)
from sheetfit.functions.families.dates.spans import american_days, days_360
from sheetfit.functions.kinds import STRICT_NUMBER, Kind
from sheetfit.values import NUM, Boxed, Floats, Ints, is_number


def _checked(check: Callable[[Floats], Boxed], convert: Callable[[Floats], Ints]) -> Kind:
    """A kind for a whole number, which `check` passes on or turns into #NUM!."""

    def coerce(values: Boxed) -> Boxed:
        numbers = STRICT_NUMBER.coerce(values)
        return np.where(is_number(numbers), check(np.floor(numbers)), numbers)

    return STRICT_NUMBER._replace(coerce=coerce, convert=convert, checks_numbers=True)


def _one_of(*choices: int) -> Kind:
    return _checked(lambda n: np.where(np.isin(n, choices), n, NUM), lambda n: n.astype(np.int64))


# The body gets these as arrays of integers.
Day: TypeAlias = Annotated[Any, _checked(lambda days: if_dates(days, days), whole_days)]
Basis: TypeAlias = Annotated[Any, _one_of(0, 1, 2, 3, 4)]
Frequency: TypeAlias = Annotated[Any, _one_of(1, 2, 4)]


def days_between(first: Ints, last: Ints, basis: Ints) -> Floats:
    days: Floats = np.subtract(last, first, dtype=np.float64)
    if (basis == 0).any():
        days = np.where(basis == 0, american_days(first, last), days)
    if (basis == 4).any():
        days = np.where(basis == 4, days_360(first, last, np.True_), days)
    return days


class Period(NamedTuple):
    """The time from one coupon to the next."""

    start: Ints
    end: Ints
    number: Ints  # 0 if it starts on the anchor, -1 if it ends there
    frequency: Ints
    basis: Ints

    @classmethod
    def holding(cls, day: Ints, anchor: Ints, frequency: Ints, basis: Ints) -> "Period":
        """The coupon period that holds a day, when coupons fall in step with the anchor."""
        (year, month, _), (anchor_year, anchor_month, _) = calendar(day), calendar(anchor)
        step = 12 // frequency
        number = ((year - anchor_year) * 12 + month - anchor_month) // step
        number = number - (months_after(anchor, number * step) > day)
        start, end = (months_after(anchor, (number + more) * step) for more in (0, 1))
        return cls(start, end, number, frequency, basis)

    def nominal_days(self) -> Floats:
        """The period's length in days as a share of the basis' year."""
        fixed = np.where(self.basis == 3, 365, 360) / self.frequency
        return np.where(self.basis == 1, self.end - self.start, fixed)

    def counted_days(self) -> Floats:
        """The days counted between its ends, where 30/360 gives every month 30."""
        days = days_between(self.start, self.end, self.basis)
        if not (self.basis == 0).any():
            return days
        short = [is_end_of_february(day) * (30 - calendar(day)[2]) for day in self[:2]]
        american = days_360(self.start, self.end, np.True_) - short[0] + short[1]
        return np.where(self.basis == 0, american, days)

    def days_before(self, day: Ints) -> Floats:
        return days_between(self.start, day, self.basis)

    def days_after(self, day: Ints) -> Floats:
        return days_between(day, self.end, self.basis)


def months_after(anchor: Ints, months: Ints) -> Ints:
    """The day so many months later, as EDATE, but a month's end stays a month's end."""
    year, month, day = calendar(anchor)
    month_end = serials(year, month + months + 1, 0)
    same_day = np.minimum(serials(year, month + months, day), month_end)
    return np.where(anchor == serials(year, month + 1, 0), month_end, same_day)
