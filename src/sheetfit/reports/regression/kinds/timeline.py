"""The periods of a time series: how far apart they are, their numbers, and those to come."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sheetfit.formula import dates
from sheetfit.values import Floats

_OFF_BEAT = 0.05  # of a step, as in decimal years that are typed with three decimals
_LATE_IN_MONTH = 25  # a month's last trading day is no earlier than that
_MONDAY = {False: 2, True: 3}  # the serial of a Monday, without and with the 1904 date system

Unit: TypeAlias = Literal["number", "workday", "month", "month_end"]


class Timeline(NamedTuple):
    """Periods that are `step` units apart. Period 1 is at the earliest x."""

    unit: Unit
    step: float
    first: float  # the earliest x, counted in units
    date1904: bool

    def periods(self, x: Floats) -> Floats:
        """The number of the period that each x is in."""
        return np.floor((self.in_units(x) - self.first) / self.step + 1.5)

    def period_formula(self, x: str) -> str:
        """The formula for what `periods` gives."""
        if self[:3] == ("number", 1, 1):
            return f"INT({x}+0.5)"
        if self.unit == "workday":
            days = f"({x}-{_MONDAY[self.date1904]})"
            x = f"5*INT({days}/7)+MIN(MOD({days},7),4)"
        elif self.unit != "number":
            x = f"12*YEAR({x})+MONTH({x})"
        return f"INT(({x}-({self.first:.15G}))/{self.step:.15G}+1.5)"

    def phase(self, length: int) -> int:
        """How many seasons come before period 1's. Those of a year are counted from January."""
        is_year = self.unit in ("month", "month_end") and self.step * length == 12
        return int((self.first - 1) % 12 // self.step) if is_year else 0

    def later_formula(self, last: str, periods: str) -> str:
        """The formula for the x that comes some periods after the last."""
        units = f"{periods}*{self.step:.17G}"
        if self.unit == "number":
            return f"{last}+{units}"
        function = {"workday": "WORKDAY", "month": "EDATE", "month_end": "EOMONTH"}[self.unit]
        return f"{function}({last},{units})"

    def in_units(self, x: Floats) -> Floats:
        if self.unit == "number":
            return x
        if self.unit == "workday":
            weeks, days = np.divmod(x - _MONDAY[self.date1904], 7)
            return 5 * weeks + np.minimum(days, 4)
        years, months, _ = dates.calendar(np.floor(x), self.date1904)
        return 12.0 * years + months


def find_timeline(x: Floats, is_date: bool, date1904: bool) -> Timeline | None:
    """The timeline of rising x, or None if they keep no step. Up to half may be missing."""
    candidates: list[Unit] = _units(x, date1904) if is_date else ["number"]
    for unit in candidates:
        timeline = Timeline(unit, 1.0, 0.0, date1904)
        units = timeline.in_units(x)
        gaps = np.diff(units)
        if gaps.min() <= 0:
            continue
        counts = np.append(0, np.cumsum(np.round(gaps / gaps.min())))
        step = (units[-1] - units[0]) / counts[-1]
        is_on_beat = np.abs(units - units[0] - step * counts).max() <= _OFF_BEAT * step
        is_whole = unit == "number" or step.is_integer()
        if is_on_beat and is_whole and counts[-1] < 2 * len(x):
            return timeline._replace(step=float(step), first=float(units[0]))
    return None


def _units(x: Floats, date1904: bool) -> list[Unit]:
    """The units that some dates may be counted in, the likeliest first."""
    days = dates.calendar(np.floor(x), date1904)[2]
    gaps = np.diff(x)
    if (dates.calendar(np.floor(x) + 1, date1904)[2] == 1).all():
        return ["month_end"]
    if (days == days[0]).all():
        return ["month", "number"]
    skips_weekends = ((x - _MONDAY[date1904]) % 7 < 5).all() and gaps.min() == 1 < gaps.max()
    if skips_weekends:
        return ["workday"]
    if gaps.min() >= _LATE_IN_MONTH and (gaps % gaps.min()).any():
        return ["month_end" if days.min() >= _LATE_IN_MONTH else "month", "number"]
    return ["number"]
