"""Depreciation: SLN, DDB, VDB and their kin."""

import numpy as np

from sheetfit.formula.dates import from_serial
from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.families.financial.day_counts import Basis, Day
from sheetfit.functions.formulas_adapter import call_formulas
from sheetfit.functions.kinds import Integer, Number, StrictFloat
from sheetfit.functions.signals import Unsupported
from sheetfit.values import DIV0, NUM, Error

_MOST_PERIODS = 40_000  # a century of days; each period is one step


@function("SLN")
def straight_line(cost: Number, salvage: Number, life: Number) -> Number:
    return np.where(life == 0, DIV0, (cost - salvage) / life)


@function("SYD")
def sum_of_years_digits(cost: Number, salvage: Number, life: Number, period: Number) -> Number:
    share = 2 * (life - period + 1) / (life * (life + 1))
    return np.where((period > 0) & (period <= life) & (salvage >= 0), (cost - salvage) * share, NUM)


@function("DB", empty_is_default=True)
def fixed_declining(
    cost: Number, salvage: Number, life: Number, period: Number, months: Integer = 12
) -> Number:
    rate = np.where(cost == 0, 0.0, np.round(1 - (salvage / cost) ** (1 / life), 3))
    year, first = np.floor(period), cost * rate * months / 12
    later = (cost - first) * rate * (1 - rate) ** (year - 2)
    amount = np.where(year <= 1, first, np.where(year > life, later * (12 - months) / 12, later))
    valid = (cost >= 0) & (salvage >= 0) & (life > 0) & (months >= 1) & (months <= 12)
    return np.where(valid & (period > 0) & (year <= life + (months < 12)), amount, NUM)


@function("DDB", empty_is_default=True)
def double_declining(
    cost: Number, salvage: Number, life: Number, period: Number, factor: Number = 2
) -> Number:
    rate = np.minimum(factor / life, 1)
    worth = cost * (1 - rate) ** np.maximum(period - 1, 0)
    amount = np.maximum(np.minimum(worth * rate, worth - salvage), 0)
    valid = (cost >= 0) & (salvage >= 0) & (factor > 0) & (period > 0) & (period <= life)
    return np.where(valid, amount, NUM)


@function("VDB", empty_is_default=True)
def variable_declining(
    cost: float,
    salvage: float,
    life: float,
    start: float,
    end: float,
    factor: float = 2,
    no_switch: bool = False,
) -> float | Error:
    if cost < 0 or factor < 0 or not 0 <= start <= end <= life:
        return Error.NUM
    if not (0 <= salvage <= cost and life > 0):
        raise Unsupported("functions.vdb_undocumented")
    if end > _MOST_PERIODS:
        raise Unsupported("functions.vdb_periods", limit=_MOST_PERIODS)
    # A start within a period cuts the first period short, and whole periods follow it.
    time, length, worth, total = 0.0, start % 1 or 1.0, cost, 0.0
    while time < end:
        per_period = worth * factor / life
        if not no_switch:
            per_period = max(per_period, (worth - salvage) / (life - time))
        amount = min(per_period * min(length, end - time), worth - salvage)
        if time + length / 2 > start:
            total += amount
        time, length, worth = time + length, 1.0, worth - amount
    return total


@function("AMORLINC")
def french_straight_line(
    cost: StrictFloat,
    purchased: Day,
    first_period: Day,
    salvage: StrictFloat,
    period: StrictFloat,
    rate: StrictFloat,
    basis: Basis = 0,
) -> float | Error:
    if salvage > cost or period < 0:
        return Error.NUM
    start, end = (
        from_serial(day, caller().date1904).timetuple()[:3] for day in (purchased, first_period)
    )
    if basis == 1 and start[0] != end[0]:
        raise Unsupported("functions.year_length_undocumented")
    largest = cost * rate * max(1, (first_period - purchased) / 360)
    if basis == 2 or start == end or largest > cost - salvage:
        raise Unsupported("functions.amorlinc_undocumented")
    return call_formulas("financial.xamorlinc", cost, start, end, salvage, period, rate, basis)
