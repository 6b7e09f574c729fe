"""The model of a time series: a trend over its periods, and a term for each season."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.derivation import ColumnSet
from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.data.dataset.specification import Specification
from sheetfit.data.dataset.term_formulas import operand
from sheetfit.data.dataset.variables import ROW_NUMBERS, TermSource, Variable
from sheetfit.data.notes import list_addresses
from sheetfit.errors import SheetfitError
from sheetfit.reports.model.linked_copies import holds_dates
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.kinds.timeline import Timeline, find_timeline
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.values import Floats, is_number

MOST_AHEAD, LONGEST_SEASON = 10_000, 199  # a category has at most 199 values


class Clock(NamedTuple):
    """The column that tells the time, with its timeline."""

    column: int  # among the data's, or ROW_NUMBERS
    timeline: Timeline
    is_date: bool
    others: list[TermSource]  # the other terms that were asked for
    labels: Variable | None  # a column of texts that the count of rows stands in for

    def seasons(self, periods: Floats, length: int) -> Floats:
        """The season of each period, from 1."""
        return (periods + self.timeline.phase(length) - 1) % length + 1


class ForecastModel(RegressionModel):
    """A regression whose first predictor is the trend, with its points in the order of time."""

    def _estimate(self) -> None:
        data = self.data
        self.clock = find_clock(data.columns, data.specification, self.options["season"])
        times = data.columns[self.clock.column].values[data.used + data.start]
        self.periods = self.clock.timeline.periods(times)
        if length := self.options["season"]:
            present = self.clock.seasons(self.periods, length)
            if len(lacking := np.setdiff1d(np.arange(1, length + 1), present)):
                raise SheetfitError("fitting.season_lacking", season=int(lacking[0]), count=length)
        super()._estimate()
        if self.options["ahead"] and len(self.inputs.predictors) > 1:
            self.future_rows = self._future_rows(self.options["ahead"])

    def _future_rows(self, count: int) -> list[int]:
        """The place among the rows without y, from 1, of each of the periods to come."""
        times = self.data.columns[self.clock.column].values[self.data.unobserved]
        steps = self.clock.timeline.periods(times) - self.periods[-1]
        places = {step: place for place, step in enumerate(steps.tolist(), 1)}
        if lacking := [step for step in range(1, count + 1) if step not in places]:
            others = ", ".join(x.label for x in self.inputs.predictors[1:])
            raise SheetfitError("fitting.ahead_of_others", x=others, step=lacking[0])
        return [places[step] for step in range(1, count + 1)]

    @property
    def needs_leverage(self) -> bool:
        return bool(self.options["ahead"]) or super().needs_leverage


def observe_periods(data: DataSet, options: RegressionOptions) -> Observations:
    """The data in the order of time, with terms for the trend and the season."""
    length, words = options["season"], ReportWording(options["language"], "fits")
    if length == 1:
        raise SheetfitError("fitting.season_too_short")
    for name, count, limit in (
        ("season", length, LONGEST_SEASON),
        ("ahead", options["ahead"], MOST_AHEAD),
    ):
        if count and count > limit:
            raise SheetfitError("fitting.too_many_periods", name=name, limit=limit)
    columns = ColumnSet(data.given, data.date1904)
    clock = find_clock(columns, data.specification, length)
    time, period = columns[clock.column], clock.timeline.period_formula(operand(0))
    if clock.is_date:
        terms = [TermSource((clock.column,), period, words("period"))]
    else:  # as a formula it gets a copy, which can be in the order of time
        name = words("period") if clock.column == ROW_NUMBERS else time.name
        terms = [TermSource((clock.column,), operand(0), name)]
    if length:
        if length >= is_number(data.given[0].values).sum() - 1:
            raise SheetfitError("fitting.season_too_long", count=length, fewest=length + 2)
        season = f"MOD({period}{clock.timeline.phase(length) - 1:+d},{length})+1"
        terms.append(TermSource((clock.column,), season, words("season"), is_category=True))
    specification = data.specification._replace(xs=[*terms, *clock.others])
    [found] = data._replace(specification=specification).observations()
    order = np.argsort(time.values[found.used + found.start], kind="stable")
    # The recipe keeps what was asked for, so that a refresh finds the periods anew.
    return found.subset(order, found.unobserved)._replace(specification=data.specification)


def find_clock(columns: ColumnSet, specification: Specification, season: int | None) -> Clock:
    """The clock: the first x of dates, or else the first x. Without one, rows are counted."""
    plain = [x for x in specification.xs if x.formula in ("", operand(0)) and not x.lag]
    plain = [x for x in plain if not x.is_category]
    dated = [x for x in plain if holds_dates(columns[x.columns[0]])]
    time = next(iter(dated or plain), TermSource((ROW_NUMBERS,)))
    column, labels = time.columns[0], None
    if columns[column].categories:
        if _names_periods(columns[column], season):
            labels = columns[column]
        else:
            time = TermSource((ROW_NUMBERS,))
        column = ROW_NUMBERS
    others = [x for x in specification.xs if x != time]
    is_date = holds_dates(columns[column])
    return Clock(column, _timeline(columns[column], is_date, columns), is_date, others, labels)


def _names_periods(texts: Variable, season: int | None) -> bool:
    """True if each text names a period, as 2024 Q1 does, or a season, as Q1 does."""
    codes = texts.values[is_number(texts.values)]
    if len(texts.categories) == len(codes):
        return True
    return len(texts.categories) == season and bool((codes[season:] == codes[:-season]).all())


def _timeline(time: Variable, is_date: bool, columns: ColumnSet) -> Timeline:
    """The timeline of a variable. Periods that are repeated or uneven are refused."""
    is_period = is_number(time.values) & (~columns.given[0].skipped | columns.given[0].excluded)
    times, counts = np.unique(time.values[is_period], return_counts=True)
    if len(times) < 2:
        raise SheetfitError("reports.constant", variable=str(time), letter="x")
    if counts.max() > 1:
        cells = time.cells(is_period & (time.values == times[counts.argmax()]))
        raise SheetfitError("fitting.period_twice", cells=list_addresses(cells))
    if timeline := find_timeline(times, is_date, columns.date1904):
        return timeline
    raise SheetfitError("fitting.uneven_periods", x=str(time))
