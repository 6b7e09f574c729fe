"""DATE, YEAR, WEEKDAY and their kin: making dates and times, and taking them apart."""

from collections.abc import Callable
from datetime import datetime

import numpy as np

from sheetfit.formula.coercion import Moment, read_moment
from sheetfit.formula.dates import DAY_SECONDS, to_serial
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import each_distinct
from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import (
    calendar,
    displayed_days,
    if_dates,
    serials,
    weekdays,
    whole_days,
)
from sheetfit.functions.kinds import Integer, Number, Scalar, StrictNumber
from sheetfit.stats.elementwise import clipped, where
from sheetfit.values import NUM, Error, Floats, Ints, Mask, Value

_LARGEST_FIELD = 32_767  # of TIME, and of DATE's day
_FAR = 1e7  # months or days that leave the calendar from anywhere in it
_ISO_WEEKS = 21
# DATE and TIME take 0.9999999 for 1, but 0.999999 for 0.
_ALMOST_WHOLE = 2.0**-22


@function("DATE")
def date(year: Number, month: Number, day: Number) -> Number:
    year, month, day = (
        np.floor(clipped(part, -_FAR, _FAR) + _ALMOST_WHOLE) for part in (year, month, day)
    )
    first = serials(where(year < 1900, year + 1900, year), month, 1)
    result = first - 1 + where(day < -_LARGEST_FIELD - 1, _FAR, np.minimum(day, _LARGEST_FIELD))
    return where((year < 0) | (year > 9999), NUM, if_dates(result, first, result))


@function("TIME")
def time(hour: Number, minute: Number, second: Number) -> Number:
    hour, minute, second = (
        np.trunc(part + np.sign(part) * _ALMOST_WHOLE) for part in (hour, minute, second)
    )
    seconds = hour * 3600 + minute * 60 + second
    invalid = (seconds < 0) | (np.maximum(np.maximum(hour, minute), second) > _LARGEST_FIELD)
    return where(invalid, NUM, seconds % DAY_SECONDS / DAY_SECONDS)


@function("NOW", volatile=True)
def now() -> Number:
    context = caller()
    return context.remember(now, None, lambda: to_serial(datetime.now(), context.date1904))


@function("TODAY", volatile=True)
def today() -> Number:
    return now() // 1


def _declare_parser(name: str, part: Callable[[Moment], float]) -> None:
    def parse(value: Value) -> float | Error:
        if not isinstance(value, str):
            return Error.VALUE
        region = caller().region
        moment = read_moment(region.as_american(value), caller().date1904, region.day_first)
        return part(moment) if moment else Error.VALUE

    @function(name)
    def from_text(text: Scalar) -> Number:
        return each_distinct(text, parse)


_declare_parser("DATEVALUE", lambda moment: moment.serial // 1)
_declare_parser("TIMEVALUE", lambda moment: (moment.time or 0.0) % 1)


def _declare_date_field(name: str, position: int) -> None:
    @function(name)
    def date_field(date: Number) -> Number:
        return if_dates(calendar(displayed_days(date))[position], date)


def _declare_time_field(name: str, seconds_each: int, wraps_at: int) -> None:
    @function(name)
    def time_field(time: Number) -> Number:
        seconds = np.floor(time % 1 * DAY_SECONDS + 0.5)
        return if_dates(seconds // seconds_each % wraps_at, time)


for _position, _name in enumerate(("YEAR", "MONTH", "DAY")):
    _declare_date_field(_name, _position)
_declare_time_field("HOUR", seconds_each=3600, wraps_at=24)
_declare_time_field("MINUTE", seconds_each=60, wraps_at=60)
_declare_time_field("SECOND", seconds_each=1, wraps_at=60)


def _day_of_week(days: Ints, numbering: Floats) -> Floats:
    """The weekday from 0. Numbering 1 starts on Sunday, 2 and 11 on Monday, 12 on Tuesday."""
    first = where(numbering == 1, 6, where(numbering > 10, numbering - 11, 0))
    return np.mod(weekdays(days) - first, 7)


def _is_numbering(numbering: Floats) -> Mask:
    return (numbering == 1) | (numbering == 2) | ((numbering >= 11) & (numbering <= 17))


@function("WEEKDAY")
def weekday(date: Number, numbering: Integer = 1) -> Number:
    result = _day_of_week(displayed_days(date), numbering) + (numbering != 3)
    return where(_is_numbering(numbering) | (numbering == 3), if_dates(result, date), NUM)


@function("WEEKNUM", empty_is_default=True)
def week_number(date: StrictNumber, numbering: StrictNumber = 1) -> Number:
    days, numbering = whole_days(date), np.trunc(numbering)
    new_year = serials(calendar(days)[0], 1, 1)
    week = (days - new_year + _day_of_week(new_year, numbering)) // 7 + 1
    result = where(numbering == _ISO_WEEKS, iso_week_number(date), if_dates(week, date))
    return where(_is_numbering(numbering) | (numbering == _ISO_WEEKS), result, NUM)


@function("ISOWEEKNUM")
def iso_week_number(date: Number) -> Number:
    days = whole_days(date)
    thursday = days - weekdays(days) + 3
    year = calendar(thursday)[0]
    year -= thursday < serials(year, 1, 1)  # `calendar` has no year before 1900
    return if_dates((thursday - serials(year, 1, 1)) // 7 + 1, date)


@function("EDATE")
def months_later(start: StrictNumber, months: StrictNumber) -> Number:
    year, month, day = calendar(whole_days(start))
    month = month + np.trunc(clipped(months, -_FAR, _FAR))
    result = np.minimum(serials(year, month, day), serials(year, month + 1, 0))
    return if_dates(result, start, result, serials(year, month, 1))


@function("EOMONTH")
def end_of_month(start: StrictNumber, months: StrictNumber) -> Number:
    year, month, _ = calendar(whole_days(start))
    month = month + np.trunc(clipped(months, -_FAR, _FAR))
    result = serials(year, month + 1, 0)
    return if_dates(result, start, result, serials(year, month, 1))
