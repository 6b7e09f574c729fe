"""Securities that pay once, at maturity."""

from collections.abc import Callable

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import calendar, serials
from sheetfit.functions.families.dates.spans import mean_year, year_fraction
from sheetfit.functions.families.financial.day_counts import Basis, Day, days_between
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NUM, Boxed, Floats, Ints


def _by_years(
    start: Ints, end: Ints, basis: Ints, formula: Callable[[Floats], Floats], *positive: Floats
) -> Boxed:
    """Apply a formula to the years between two days; #NUM! unless the amounts are positive."""
    valid = (start < end) & (np.minimum(*positive) > 0)
    return np.where(valid, formula(year_fraction(start, end, basis)), NUM)


@function("ACCRINTM")
def interest_at_maturity(
    issue: Day, settlement: Day, rate: StrictNumber, par: StrictNumber, basis: Basis = 0
) -> Number:
    return _by_years(issue, settlement, basis, lambda years: par * rate * years, rate, par)


@function("DISC")
def discount_rate(
    settlement: Day, maturity: Day, price: StrictNumber, redemption: StrictNumber, basis: Basis = 0
) -> Number:
    discount = (redemption - price) / redemption
    return _by_years(settlement, maturity, basis, lambda years: discount / years, price, redemption)


@function("INTRATE", "YIELDDISC")
def simple_yield(
    settlement: Day, maturity: Day, price: StrictNumber, redemption: StrictNumber, basis: Basis = 0
) -> Number:
    gain = (redemption - price) / price
    return _by_years(settlement, maturity, basis, lambda years: gain / years, price, redemption)


@function("PRICEDISC")
def discounted_price(
    settlement: Day, maturity: Day, rate: StrictNumber, redemption: StrictNumber, basis: Basis = 0
) -> Number:
    return _by_years(
        settlement, maturity, basis, lambda years: redemption * (1 - rate * years), rate, redemption
    )


@function("RECEIVED")
def amount_received(
    settlement: Day, maturity: Day, investment: StrictNumber, rate: StrictNumber, basis: Basis = 0
) -> Number:
    amount = _by_years(
        settlement, maturity, basis, lambda years: investment / (1 - rate * years), investment, rate
    )
    return np.where(amount > 0, amount, NUM)


@function("PRICEMAT")
def price_with_interest(
    settlement: Day,
    maturity: Day,
    issue: Day,
    rate: StrictNumber,
    yield_: StrictNumber,
    basis: Basis = 0,
) -> Number:
    gone, life = _years_from_issue(issue, settlement, maturity, basis)
    price = 100 * ((1 + rate * life) / (1 + yield_ * (life - gone)) - rate * gone)
    return np.where((rate >= 0) & (yield_ >= 0), price, NUM)


@function("YIELDMAT")
def yield_with_interest(
    settlement: Day,
    maturity: Day,
    issue: Day,
    rate: StrictNumber,
    price: StrictNumber,
    basis: Basis = 0,
) -> Number:
    gone, life = _years_from_issue(issue, settlement, maturity, basis)
    gain = (1 + rate * life) / (price / 100 + rate * gone) - 1
    return np.where((rate >= 0) & (price > 0), gain / (life - gone), NUM)


def _years_from_issue(issue: Ints, settlement: Ints, maturity: Ints, basis: Ints) -> list[Floats]:
    """The years from issue to settlement and to maturity; NaN if out of order."""
    valid, actual = (issue < settlement) & (settlement < maturity), mean_year(issue, settlement)
    uneven = (actual != mean_year(issue, maturity)) | (actual != mean_year(settlement, maturity))
    if (valid & (basis == 1) & uneven).any():
        raise Unsupported("functions.year_length_undocumented")
    year = np.where(valid, np.select([basis == 1, basis == 3], [actual, 365], 360), np.nan)
    return [days_between(issue, day, basis) / year for day in (settlement, maturity)]


@function("TBILLPRICE")
def bill_price(settlement: Day, maturity: Day, discount: StrictNumber) -> Number:
    price = 100 * (1 - discount * _bill_days(settlement, maturity) / 360)
    return np.where((discount > 0) & (price > 0), price, NUM)


@function("TBILLYIELD")
def bill_yield(settlement: Day, maturity: Day, price: StrictNumber) -> Number:
    return np.where(price > 0, (100 - price) / price * 360 / _bill_days(settlement, maturity), NUM)


@function("TBILLEQ")
def bond_equivalent_yield(settlement: Day, maturity: Day, discount: StrictNumber) -> Number:
    days = _bill_days(settlement, maturity)
    gain = 100 / bill_price(settlement, maturity, discount) - 1
    years = days / np.maximum(days, 365)
    # A bond of more than half a year would have paid a coupon, which earns interest in turn.
    reinvested = 2 * gain / (years + np.sqrt(years**2 + (2 * years - 1) * gain))
    return np.where(days <= 182, gain / years, reinvested)


def _bill_days(settlement: Ints, maturity: Ints) -> Floats:
    """The days from settlement to maturity; NaN unless the bill matures within a year."""
    year, month, day = calendar(settlement)
    within = (settlement < maturity) & (maturity <= serials(year + 1, month, day))
    return np.where(within, maturity - settlement, np.nan)
