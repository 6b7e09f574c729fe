"""Excel's serial numbers for dates and times, in both date systems.

The 1900 system counts a 29 February 1900, as day 60, and calls day 0 the 0th of January.
"""

from datetime import date, datetime, time, timedelta

import numpy as np
from numpy.typing import ArrayLike

from sheetfit.values import Ints, OneOrMany

DAY_SECONDS = 86_400
SHIFT_1904 = 1462  # the serial of 1 January 1904 in the 1900 system
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_LAST_DAY = 2_958_465  # 31 December 9999
_LEAP_DAY = 60
_DAY_ZERO = datetime(1899, 12, 30)  # for the days after the false leap day
UNIX_EPOCH = 25_569
_DAYS_BEFORE_ZERO = 693_899  # from 1 March of the year 0
_DAYS_IN_400_YEARS, _DAYS_IN_4_YEARS, _DAYS_IN_5_MONTHS = 146_097, 1_461, 153


def last_day(date1904: bool = False) -> int:
    """The serial of 31 December 9999, the last day that Excel knows."""
    return _LAST_DAY - SHIFT_1904 * date1904


def serials(years: ArrayLike, months: ArrayLike, days: ArrayLike, date1904: bool = False) -> Ints:
    """The serials of whole-numbered dates. Months and days overflow, as in DATE."""
    return _month_start(_whole(years), _whole(months), date1904) + _whole(days) - 1


def calendar(days: ArrayLike, date1904: bool = False) -> tuple[Ints, Ints, Ints]:
    """The year, month and day of whole-numbered serials."""
    whole = _whole(days)
    if date1904:
        real = whole + SHIFT_1904
    else:  # nothing comes before January 1900
        real = whole + (whole < 1) * (1 - whole) + (whole < _LEAP_DAY)
    # In quarters of a day, centuries and years are each of one length.
    centuries, quarters = divmod(4 * (real + _DAYS_BEFORE_ZERO) + 3, _DAYS_IN_400_YEARS)
    years, quarters = divmod(quarters | 3, _DAYS_IN_4_YEARS)
    from_march = (quarters // 4 * 5 + 2) // _DAYS_IN_5_MONTHS
    years, months = 100 * centuries + years + (from_march >= 10), (from_march + 2) % 12 + 1
    return years, months, whole - _month_start(years, months, date1904) + 1


def _month_start(years: OneOrMany, months: OneOrMany, date1904: bool) -> OneOrMany:
    """The serial of the first day of each month."""
    # Years are counted from March, so that the leap day comes last.
    more_years, from_march = divmod(months - 3, 12)
    years = years + more_years
    leap_days = years // 4 - years // 100 + years // 400
    real = 365 * years + leap_days + (_DAYS_IN_5_MONTHS * from_march + 2) // 5 - _DAYS_BEFORE_ZERO
    return real - (SHIFT_1904 if date1904 else real <= _LEAP_DAY)


def _whole(numbers: ArrayLike) -> OneOrMany:
    """The numbers as integers. One comes as a NumPy scalar."""
    return np.asarray(numbers, np.int64)[()]


def weekdays(days: ArrayLike, date1904: bool = False) -> Ints:
    """The day of the week of each serial: Monday is 0 and Sunday is 6."""
    return (_whole(days) + SHIFT_1904 * date1904 + 5) % 7


def day_serial(year: int, month: int, day: int, date1904: bool = False) -> int | None:
    """The serial of a date, or None if the date system has no such day."""
    if not (1900 <= year <= 9999 and 1 <= month <= 12):
        return None
    before, last = (_month_start(year, each, date1904) - 1 for each in (month, month + 1))
    return before + day if 1 <= day <= last - before and before + day >= 0 else None


def to_serial(value: datetime | date | time | timedelta, date1904: bool = False) -> float:
    """The serial of a date or time; negative before the first day. A time zone is ignored."""
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, time):
        seconds = value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
        return seconds / DAY_SECONDS
    day = value.toordinal() - _DAY_ZERO.toordinal()
    day -= SHIFT_1904 if date1904 else day <= _LEAP_DAY
    return day + (to_serial(value.time()) if isinstance(value, datetime) else 0.0)


def from_serial(serial: float, date1904: bool = False) -> datetime:
    """The datetime of a serial, to the millisecond. Day 60 gives 28 February 1900."""
    shift = SHIFT_1904 if date1904 else int(serial < _LEAP_DAY)
    return _DAY_ZERO + timedelta(shift, milliseconds=round(serial * DAY_SECONDS * 1000))
