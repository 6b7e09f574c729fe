"""Moving averages and exponential smoothing: a bare column of forecasts, and their errors."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from sheetfit.reports.analysis.study import Sample, Study
from sheetfit.reports.model.description import Block, Curve, Figure, Plot, ReportTable
from sheetfit.values import Error

# A column's formulas, each under the row where it takes over. It is made for the row it starts in.
Stages = Mapping[int, Callable[[int], str]]
_ERROR_WINDOW = 3  # of smoothed values


def moving_average(study: Study) -> Iterator[Block]:
    """The Moving Average tool, for each variable."""
    interval = study.options["interval"]
    for sample in study.samples:
        sample.require(interval, str(interval), "interval")
        yield from _moving_average(study, sample, interval)


def exponential_smoothing(study: Study) -> Iterator[Block]:
    """The Exponential Smoothing tool, for each variable."""
    for sample in study.samples:
        sample.require(2, "exponential-smoothing")
        yield from _smoothing(study, sample, study.options["damping"])


def _moving_average(study: Study, sample: Sample, interval: int) -> Iterator[Block]:
    def average(row: int) -> str:
        return f"AVERAGE(@{sample.name}[{row + 1 - interval}:{row + 1},0])"

    errors = {2 * interval - 2: lambda row: _error(sample, row + 1, interval)}
    yield from _series(study, sample, "moving_average", {interval - 1: average}, errors)


def _smoothing(study: Study, sample: Sample, damping: float) -> Iterator[Block]:
    def smoothed(row: int) -> str:
        actual, forecast = f"@{sample.name}[{row - 1},0]", f"@forecast_{sample.key}[{row - 1},0]"
        return f"{1 - damping:.15G}*{actual}+{damping:.15G}*{forecast}"

    forecasts = {1: lambda _: f"@{sample.name}", 2: smoothed}
    errors = {_ERROR_WINDOW + 1: lambda row: _error(sample, row, _ERROR_WINDOW)}
    yield from _series(study, sample, "exponential_smoothing", forecasts, errors)


def _error(sample: Sample, stop: int, length: int) -> str:
    """A formula for the root mean square error of the `length` forecasts before row `stop`."""
    window = f"[{stop - length}:{stop},0]"
    return f"SQRT(SUMXMY2(@{sample.name}{window},@forecast_{sample.key}{window})/{length})"


def _series(
    study: Study, sample: Sample, tool: str, forecasts: Stages, errors: Stages
) -> Iterator[Block]:
    """A sample's table of forecasts and their errors, and its chart."""
    words, key = study.words, sample.key
    columns = {"forecast": forecasts}
    if study.options["standard_errors"]:
        columns["standard_error"] = errors
    starts = {row for stages in columns.values() for row in stages if row < sample.count}
    rows = [
        [_figure(stages, f"{field}_{key}", start, stop) for field, stages in columns.items()]
        for start, stop in pairwise(sorted({0, *starts, sample.count}))
    ]
    head = [words("forecast_of", name=sample.label), words("standard_error")][: len(columns)]
    yield ReportTable(
        f"series_{key}", rows, beside=True, gap=0, ruled=False, fields=[*columns], reading_head=head
    )
    curves = [
        Curve(words("actual"), None, sample.name),
        Curve(words("forecast"), None, f"forecast_{key}"),
    ]
    titles = (words(f"name_{tool}"), words("data_point"), sample.label)
    yield Plot(f"chart_{key}", "line", curves, *titles, study.options["chart"], wide=True)


def _figure(stages: Stages, name: str, start: int, stop: int) -> Figure:
    """Rows `start` to `stop` of a column: the formula of their stage, or #N/A before the first."""
    if begun := [row for row in stages if row <= start]:
        return Figure(stages[max(begun)](start), name, stop - start)
    return Figure([Error.NA] * (stop - start), name)
