"""The price, yield and duration of bonds that pay coupons. Prices are per 100 of face value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import calendar
from sheetfit.functions.families.financial.annuities import annuity_factor
from sheetfit.functions.families.financial.day_counts import (
    Basis,
    Day,
    Frequency,
    Period,
    days_between,
)
from sheetfit.functions.families.financial.roots import NUDGE, secant
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NUM, Boxed, Floats, Ints, Mask

_YIELD_TOLERANCE = 1e-11  # Excel's yields have more digits than its RATE


class Bond(NamedTuple):
    """A bond's payments from settlement on. Times are in periods, and interest in coupons."""

    frequency: Ints
    accrued: Floats  # owed to the seller
    wait: Floats  # until the next payment
    first: Floats | float  # the interest in that payment
    later: Ints  # how many payments follow it; with none, interest is not compounded
    valid: Mask

    def price(self, rate: Floats, yearly: Floats, redemption: Floats) -> Boxed:
        coupon, each = 100 * rate / self.frequency, yearly / self.frequency
        discount = np.where(self.later == 0, 1 + each * self.wait, (1 + each) ** self.wait)
        price = self._at_next_payment(coupon, each, redemption) / discount - coupon * self.accrued
        return np.where(self.valid & (rate >= 0) & (yearly >= 0) & (redemption > 0), price, NUM)

    def yield_(self, rate: Floats, price: Floats, redemption: Floats) -> Boxed:
        coupon = 100 * rate / self.frequency
        paid = price + coupon * self.accrued

        def excess(force: Floats) -> Floats:  # in logarithms, where it is nearly straight
            worth = self._at_next_payment(coupon, np.expm1(force), redemption)
            return np.log(worth / paid) - force * self.wait

        simple = ((redemption + coupon * self.first) / paid - 1) / self.wait
        compound = np.expm1(secant(excess, np.zeros(1), NUDGE, _YIELD_TOLERANCE))
        yearly = self.frequency * np.where(self.later == 0, simple, compound)
        return np.where(self.valid & (rate >= 0) & (price > 0) & (redemption > 0), yearly, NUM)

    def _at_next_payment(self, coupon: Floats, each: Floats, redemption: Floats) -> Floats:
        coupons = np.subtract(self.first, annuity_factor(each, -self.later.astype(np.float64)))
        return coupon * coupons + redemption / (1 + each) ** self.later


def _regular(settlement: Ints, maturity: Ints, frequency: Ints, basis: Ints) -> Bond:
    period = Period.holding(settlement, maturity, frequency, basis)
    gone = period.days_before(settlement) / period.nominal_days()
    return Bond(frequency, gone, 1 - gone, 1.0, -period.number - 1, settlement < maturity)


def _odd_first_bond(
    settlement: Ints, maturity: Ints, issue: Ints, first_coupon: Ints, frequency: Ints, basis: Ints
) -> Bond:
    """A bond whose first coupon period is longer or shorter than the others."""
    _refuse_month_ends(first_coupon)
    issued, settled, last = (
        Period.holding(day, first_coupon, frequency, basis) for day in (issue, settlement, maturity)
    )
    days = settled.nominal_days()
    short = days_between(issue, first_coupon, basis) < days
    rest = days - settled.days_before(settlement)
    left = np.where(short | np.isin(basis, (2, 3)), settled.days_after(settlement), rest)
    return Bond(
        frequency,
        accrued=_periods_between(issue, issued, settlement, settled, Period.nominal_days),
        wait=left / days - settled.number - 1,
        first=issued.days_after(issue) / issued.nominal_days() - issued.number - 1,
        later=last.number,
        valid=(issue < settlement)
        & (settlement < first_coupon)
        & (first_coupon < maturity)
        & (last.start == maturity),
    )


def _odd_last(
    settlement: Ints, maturity: Ints, last_interest: Ints, frequency: Ints, basis: Ints
) -> Bond:
    _refuse_month_ends(last_interest)
    settled, last = (
        Period.holding(day, last_interest, frequency, basis) for day in (settlement, maturity)
    )
    return Bond(
        frequency,
        accrued=settled.number + settled.days_before(settlement) / settled.counted_days(),
        wait=_periods_between(settlement, settled, maturity, last, Period.counted_days),
        first=last.number + last.days_before(maturity) / last.counted_days(),
        later=np.zeros(1, np.int64),
        valid=(last_interest < settlement) & (settlement < maturity),
    )


def _periods_between(
    start: Ints, first: Period, end: Ints, last: Period, length: Callable[[Period], Floats]
) -> Floats:
    """The number of coupon periods from a day in `first` to a day in `last`."""
    ends = first.days_after(start) / length(first) + last.days_before(end) / length(last)
    within = days_between(start, end, first.basis) / length(first)
    return np.where(first.number == last.number, within, ends + last.number - first.number - 1)


def _refuse_month_ends(coupon_day: Ints) -> None:
    if ((calendar(coupon_day)[2] > 28) | (calendar(coupon_day + 1)[2] == 1)).any():
        raise Unsupported("functions.odd_periods_undocumented")


@function("PRICE")
def bond_price(
    settlement: Day,
    maturity: Day,
    rate: StrictNumber,
    yield_: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    return _regular(settlement, maturity, frequency, basis).price(rate, yield_, redemption)


@function("YIELD")
def bond_yield(
    settlement: Day,
    maturity: Day,
    rate: StrictNumber,
    price: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    bond = _regular(settlement, maturity, frequency, basis)
    if ((bond.later == 0) & np.isin(basis, (2, 3))).any():
        raise Unsupported("functions.yield_undocumented")
    return bond.yield_(rate, price, redemption)


@function("ODDFPRICE")
def odd_first_price(
    settlement: Day,
    maturity: Day,
    issue: Day,
    first_coupon: Day,
    rate: StrictNumber,
    yield_: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    bond = _odd_first_bond(settlement, maturity, issue, first_coupon, frequency, basis)
    return bond.price(rate, yield_, redemption)


@function("ODDFYIELD")
def odd_first_yield(
    settlement: Day,
    maturity: Day,
    issue: Day,
    first_coupon: Day,
    rate: StrictNumber,
    price: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    bond = _odd_first_bond(settlement, maturity, issue, first_coupon, frequency, basis)
    return bond.yield_(rate, price, redemption)


@function("ODDLPRICE")
def odd_last_price(
    settlement: Day,
    maturity: Day,
    last_interest: Day,
    rate: StrictNumber,
    yield_: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    bond = _odd_last(settlement, maturity, last_interest, frequency, basis)
    return bond.price(rate, yield_, redemption)


@function("ODDLYIELD")
def odd_last_yield(
    settlement: Day,
    maturity: Day,
    last_interest: Day,
    rate: StrictNumber,
    price: StrictNumber,
    redemption: StrictNumber,
    frequency: Frequency,
    basis: Basis = 0,
) -> Number:
    bond = _odd_last(settlement, maturity, last_interest, frequency, basis)
    return bond.yield_(rate, price, redemption)


def _declare_duration(name: str, modified: bool) -> None:
    """Declare DURATION, or with `modified` MDURATION."""

    @function(name)
    def duration(
        settlement: Day,
        maturity: Day,
        rate: StrictNumber,
        yield_: StrictNumber,
        frequency: Frequency,
        basis: Basis = 0,
    ) -> Number:
        bond = _regular(settlement, maturity, frequency, basis)
        coupon, growth = rate / frequency, 1 + yield_ / frequency
        worth = weighted = 0.0
        for payment in range(bond.later.max(initial=0), -1, -1):
            caller().check_time()
            amount = coupon * (payment <= bond.later) + (payment == bond.later)
            worth, weighted = worth / growth + amount, weighted / growth + amount * payment
        years = (bond.wait + weighted / worth) / frequency / (growth if modified else 1)
        return np.where(bond.valid & (rate >= 0) & (yield_ >= 0), years, NUM)


_declare_duration("DURATION", modified=False)
_declare_duration("MDURATION", modified=True)
