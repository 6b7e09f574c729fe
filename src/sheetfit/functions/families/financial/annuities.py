"""Annuities (PV, FV, PMT and their kin). Money paid out is negative."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.financial.roots import NUDGE, TOLERANCE, secant
from sheetfit.functions.kinds import NUMBER, Number, StrictNumber
from sheetfit.stats.elementwise import where
from sheetfit.values import DIV0, NUM, Floats

# A number, so "1" counts and "TRUE" does not. Any but 0 puts payments at the start of a period.
Timing: TypeAlias = Annotated[Any, NUMBER._replace(convert=lambda numbers: numbers != 0)]


def annuity_factor(rate: Floats, periods: Floats) -> Floats:
    """The annuity factor: what 1 paid at the end of each period has become by the last."""
    force = periods * np.log1p(rate)
    gain = where(abs(force) < 1, np.expm1(force), (1 + rate) ** periods - 1)
    return where(rate == 0, periods, gain / rate)


@function("FV")
def future_value(
    rate: Number, periods: Number, payment: Number, present: Number = 0, in_advance: Timing = 0
) -> Number:
    paid = payment * (1 + rate * in_advance) * annuity_factor(rate, periods)
    return where((rate == -1) & (periods < 0), DIV0, -present * (1 + rate) ** periods - paid)


@function("PV")
def present_value(
    rate: Number, periods: Number, payment: Number, future: Number = 0, in_advance: Timing = 0
) -> Number:
    return future_value(rate, -periods, -payment, future, in_advance)


@function("PMT")
def level_payment(
    rate: Number, periods: Number, present: Number, future: Number = 0, in_advance: Timing = 0
) -> Number:
    in_arrears = present / annuity_factor(rate, -periods) - future / annuity_factor(rate, periods)
    return where(rate <= -1, NUM, in_arrears / (1 + rate * in_advance))


@function("NPER")
def period_count(
    rate: Number, payment: Number, present: Number, future: Number = 0, in_advance: Timing = 0
) -> Number:
    first_repaid = payment * (1 + rate * in_advance) + present * rate
    needed = -(present + future) / first_repaid
    periods = where(rate == 0, needed, np.log1p(needed * rate) / np.log1p(rate))
    return where(rate <= -1, NUM, periods)


@function("RATE", empty_is_default=True)
def interest_rate(
    periods: Number,
    payment: Number,
    present: Number,
    future: Number = 0,
    in_advance: Timing = 0,
    guess: Number = 0.1,
) -> Number:
    def shortfall(rate: Floats) -> Floats:
        return future - future_value(rate, periods, payment, present, in_advance)

    rate = secant(shortfall, guess, -NUDGE)
    # The search can also stall, or end at -100 %, where payments in advance are worth nothing.
    crosses = np.sign(shortfall(rate - TOLERANCE)) != np.sign(shortfall(rate + TOLERANCE))
    return where((periods > 0) & crosses & (rate > -1 + TOLERANCE), rate, NUM)


def _declare_part(single: str, cumulative: str, is_interest: bool) -> None:
    """Declare the interest or the principal in one payment, and in a series of payments."""

    @function(single)
    def in_one_payment(
        rate: Number,
        period: Number,
        periods: Number,
        present: Number,
        future: Number = 0,
        in_advance: Timing = 0,
    ) -> Number:
        if is_interest:
            repaid = annuity_factor(rate, period - 1) / annuity_factor(rate, periods)
            owed = annuity_factor(rate, period - 1 - periods) / annuity_factor(rate, -periods)
            part = rate * (future * repaid - present * owed) / (1 + rate * in_advance)
        else:
            part = (present + future) * _share_repaid(rate, periods, period, period, in_advance)
        first = 0.0 if is_interest else level_payment(rate, periods, present, future, in_advance)
        part = where(in_advance & (period == 1), first, part)
        return where((rate > -1) & (period >= 1) & (period < periods + 1), part, NUM)

    @function(cumulative)
    def in_payments(
        rate: StrictNumber,
        periods: StrictNumber,
        present: StrictNumber,
        start: StrictNumber,
        end: StrictNumber,
        in_advance: StrictNumber,
    ) -> Number:
        first, last = np.ceil(start), np.floor(end)
        payment = level_payment(rate, periods, present, 0, in_advance)
        at_once = (in_advance == 1) & (first == 1)  # that payment is all principal
        principal = present * _share_repaid(rate, periods, first + at_once, last, in_advance)
        principal = principal + at_once * payment
        part = (last - first + 1) * payment - principal if is_interest else principal
        valid = (rate > 0) & (present > 0) & (start >= 1) & (start <= end) & (end <= periods)
        return where(valid & ((in_advance == 0) | (in_advance == 1)), part, NUM)


_declare_part("IPMT", "CUMIPMT", is_interest=True)
_declare_part("PPMT", "CUMPRINC", is_interest=False)


@function("ISPMT")
def straight_loan_interest(
    rate: Number, period: Number, periods: Number, present: Number
) -> Number:
    return where(periods == 0, DIV0, present * rate * (period / periods - 1))


def _share_repaid(
    rate: Floats, periods: Floats, first: Floats, last: Floats, in_advance: Floats
) -> Floats:
    """The part of a loan that these payments repay, with the sign of money paid out."""
    at_the_end = annuity_factor(rate, last - first + 1) / annuity_factor(rate, -periods)
    return at_the_end * (1 + rate) ** (first - 1 - periods - in_advance)
