"""Serial numbers as days of the calling workbook's calendar."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sheetfit.formula import dates
from sheetfit.functions.caller import caller
from sheetfit.stats.elementwise import clipped, where
from sheetfit.values import NUM, Boxed, Floats, Ints, Mask


def whole_days(serial: Floats) -> Ints:
    """The day of each serial, clipped to the calendar. `if_dates` makes the others #NUM!."""
    return clipped(serial, 0, dates.last_day(caller().date1904)).astype(np.int64)


def displayed_days(serial: Floats) -> Ints:
    """The day of each serial as it is displayed: the last half second counts as midnight."""
    return whole_days(serial + 0.5 / dates.DAY_SECONDS)


def if_dates(result: ArrayLike, *serials: Floats | Ints) -> Boxed:
    """The result where all the serials are within the calendar, and else #NUM!."""
    end = dates.last_day(caller().date1904) + 1
    checked: Any = np.float64(result)  # type: ignore[arg-type]
    for serial in serials:
        checked = where((serial >= 0) & (serial < end), checked, NUM)
    return checked


def calendar(days: Ints) -> tuple[Ints, Ints, Ints]:
    return dates.calendar(days, caller().date1904)


def serials(years: ArrayLike, months: ArrayLike, days: ArrayLike) -> Ints:
    return dates.serials(years, months, days, caller().date1904)


def weekdays(days: Ints) -> Ints:
    return dates.weekdays(days, caller().date1904)


def is_end_of_february(days: Ints) -> Mask:
    _, month, day = calendar(days + 1)
    return np.logical_and(month == 3, day == 1)
