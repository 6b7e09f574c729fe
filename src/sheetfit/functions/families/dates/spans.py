"""DAYS360, YEARFRAC, DATEDIF and their kin: the time between two dates."""

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import (
    calendar,
    displayed_days,
    if_dates,
    is_end_of_february,
    serials,
    whole_days,
)
from sheetfit.functions.kinds import Logical, Number, StrictNumber, Text
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NUM, Floats, Ints, Mask


@function("DAYS")
def days(end: Number, start: Number) -> Number:
    return if_dates(whole_days(end) - whole_days(start), start, end)


@function("DAYS360")
def days_360(start: Number, end: Number, european: Logical = False) -> Number:
    first, last = displayed_days(start), displayed_days(end)
    (year1, month1, day1), (year2, month2, day2) = calendar(first), calendar(last)
    day1 = np.where(is_end_of_february(first) & ~european, 30, np.minimum(day1, 30))
    day2 = np.where(european | (day1 == 30), np.minimum(day2, 30), day2)
    return if_dates((year2 - year1) * 360 + (month2 - month1) * 30 + day2 - day1, start, end)


@function("YEARFRAC")
def year_fraction(start: StrictNumber, end: StrictNumber, basis: StrictNumber = 0) -> Number:
    first, last = whole_days(np.minimum(start, end)), whole_days(np.maximum(start, end))
    by_basis = (
        lambda: american_days(first, last) / 360,
        lambda: (last - first) / mean_year(first, last),
        lambda: (last - first) / 360,
        lambda: (last - first) / 365,
        lambda: days_360(first, last, np.True_) / 360,
    )
    result = np.array(NUM)
    for number, fraction in enumerate(by_basis):
        chosen = np.floor(basis) == number
        if chosen.any():
            result = np.where(chosen, fraction(), result)
    return if_dates(result, start, end)


def american_days(first: Ints, last: Ints) -> Floats:
    """The days by US 30/360: as DAYS360, except after a start at the end of February."""
    day = calendar(last)[2]
    correction = np.select([is_end_of_february(last), day == 31], [30 - day, 1], 0)
    return np.add(days_360(first, last, np.False_), is_end_of_february(first) * correction)


def mean_year(first: Ints, last: Ints) -> Floats:
    """The length in days of the year by which YEARFRAC divides under actual/actual."""
    (year1, month1, day1), (year2, _, _) = calendar(first), calendar(last)
    false_leap_day = year1 == 1900  # it has a serial number, but is not counted here
    mean = (serials(year2 + 1, 1, 1) - serials(year1, 1, 1) - false_leap_day) / (year2 - year1 + 1)

    def holds_leap_day(year: Ints) -> Mask:
        leap_day = serials(year, 2, 29)
        return (leap_day < serials(year, 3, 1)) & (first <= leap_day) & (leap_day <= last)

    straddles = (year1 != year2) & (last <= serials(year1 + 1, month1, day1) - _is_leap_day(first))
    return np.where(straddles, 365 + (holds_leap_day(year1) | holds_leap_day(year2)), mean)


def _is_leap_day(days: Ints) -> Mask:
    _, month, day = calendar(days)
    return np.logical_and(month == 2, day == 29)


@function("DATEDIF")
def date_difference(start: Number, end: Number, unit: Text) -> Number:
    first, last, unit = whole_days(start), whole_days(end), np.frompyfunc(str.upper, 1, 1)(unit)
    (year1, month1, day1), (year2, month2, day2) = calendar(first), calendar(last)
    months = (year2 - year1) * 12 + month2 - month1 - (day2 < day1)
    by_unit = {
        "Y": months // 12,
        "M": months,
        "D": last - first,
        "YM": months % 12,
        "MD": last - serials(year2, month2 - (day2 < day1), day1),
        "YD": last - serials(year1 + months // 12, month1, day1),
    }
    leap_year_matters = by_unit["YD"] != serials(year2 - months // 12, month2, day2) - first
    if np.any((unit == "YD") & (first <= last) & leap_year_matters):
        raise Unsupported("functions.datedif_undocumented")
    result = np.select([unit == name for name in by_unit], list(by_unit.values()), NUM)
    return if_dates(np.where(first > last, NUM, result), start, end)
