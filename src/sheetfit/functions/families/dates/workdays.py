"""Counting working days, with NumPy's business calendars."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sheetfit.formula.dates import SHIFT_1904, UNIX_EPOCH, last_day
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.declare import function
from sheetfit.functions.families.dates.days import if_dates, whole_days
from sheetfit.functions.kinds import Array, Number, Scalar, StrictNumber
from sheetfit.functions.signals import ExcelError, Split
from sheetfit.values import (
    ERRORS,
    VALUE,
    Boxed,
    Error,
    Floats,
    Value,
    bits,
    is_blank,
    is_error,
    is_logical,
)

_SATURDAY_AND_SUNDAY = np.ones((1, 1, 1))
_NO_WORKING_DAY = "0000000"


@function("NETWORKDAYS")
def network_days(start: StrictNumber, end: StrictNumber, holidays: Array | None = None) -> Number:
    return network_days_international(start, end, _SATURDAY_AND_SUNDAY, holidays)


@function("NETWORKDAYS.INTL", empty_is_default=True)
def network_days_international(
    start: StrictNumber, end: StrictNumber, weekend: Scalar = 1, holidays: Array | None = None
) -> Number:
    def count(start: Floats, end: Floats, calendar: np.busdaycalendar) -> Boxed:
        first, last = _numpy_days(start), _numpy_days(end)
        stop = np.maximum(first, last) + np.timedelta64(1, "D")
        days = np.busday_count(np.minimum(first, last), stop, busdaycal=calendar)
        return if_dates(np.where(first > last, -days, days), start, end)

    return _by_calendar(count, start, end, weekend, holidays, never_working=0.0)


@function("WORKDAY")
def workday(start: StrictNumber, days: StrictNumber, holidays: Array | None = None) -> Number:
    return workday_international(start, days, _SATURDAY_AND_SUNDAY, holidays)


@function("WORKDAY.INTL", empty_is_default=True)
def workday_international(
    start: StrictNumber, days: StrictNumber, weekend: Scalar = 1, holidays: Array | None = None
) -> Number:
    def step(start: Floats, days: Floats, calendar: np.busdaycalendar) -> Boxed:
        first, far = _numpy_days(start), last_day() + 1
        steps = np.clip(days, -far, far).astype(np.int64)
        later = np.busday_offset(first, steps, "backward", busdaycal=calendar)
        earlier = np.busday_offset(first, steps, "forward", busdaycal=calendar)
        reached = np.select([steps > 0, steps < 0], [later, earlier], first)
        result = whole_days(start) + (reached - first).astype(np.int64)
        return if_dates(result, start, result)

    return _by_calendar(step, start, days, weekend, holidays, never_working=VALUE)


def _by_calendar(
    work: Callable[[Floats, Floats, np.busdaycalendar], Boxed],
    start: Floats,
    other: Floats,
    weekends: Boxed,
    holidays: Boxed | None,
    never_working: float,
) -> Boxed:
    """Call `work` with a business calendar, once for each distinct weekend."""
    days_off = _days_off(holidays)
    kinds = np.unique(bits(weekends))
    start, other, chosen_kinds = np.broadcast_arrays(start, other, bits(weekends))
    result = np.empty(start.shape)
    for kind, weekend in zip(kinds, caller().texts.unbox_all(kinds.view(np.float64))):
        chosen, week = chosen_kinds == kind, _working_week(weekend)
        if isinstance(week, Error):
            result[chosen] = ERRORS[week]
        elif week == _NO_WORKING_DAY:
            result[chosen] = never_working
        else:
            result[chosen] = work(start[chosen], other[chosen], np.busdaycalendar(week, days_off))
    return result


def _working_week(weekend: Value) -> str | Error:
    """NumPy's week mask, 1 for a working day, from Excel's weekend code or string."""
    if isinstance(weekend, str):
        well_formed = len(weekend) == 7 and set(weekend) <= {"0", "1"}
        return weekend.translate(str.maketrans("01", "10")) if well_formed else Error.VALUE
    code = int(weekend) if isinstance(weekend, float | bool) else 0
    if 1 <= code <= 7:
        days_off = {(code + 4) % 7, (code + 5) % 7}
    elif 11 <= code <= 17:
        days_off = {(code + 2) % 7}
    else:
        return Error.NUM
    return "".join("0" if day in days_off else "1" for day in range(7))


def _days_off(holidays: Boxed | None) -> Any:
    if holidays is None:
        return []
    if len(holidays) > 1:
        raise Split
    given = holidays[~is_blank(holidays)]
    days = to_numbers(np.where(is_logical(given), VALUE, given))
    days = np.where(is_error(days), days, if_dates(days, days))
    if is_error(days).any():
        raise ExcelError(Error(caller().texts.unbox(days[is_error(days)][0])))
    return _numpy_days(days)


def _numpy_days(serials: Floats) -> Any:
    """The serials as NumPy dates that fall on the same weekdays."""
    shift = SHIFT_1904 if caller().date1904 else 0
    return (whole_days(serials) + shift - UNIX_EPOCH).astype("datetime64[D]")
