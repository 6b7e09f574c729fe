"""The report on a time series: its forecast, its chart, and its error on held-back periods."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.data.dataset.selection import Data
from sheetfit.data.dataset.term_formulas import ROW_NUMBER
from sheetfit.reports.model.description import (
    DATE,
    PERCENT,
    Band,
    Block,
    Cells,
    Curve,
    Figure,
    Lane,
    Paragraph,
    Plot,
    Report,
    ReportTable,
)
from sheetfit.reports.model.sentences import choice
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression import prediction
from sheetfit.reports.regression.diagnostics import autocorrelation
from sheetfit.reports.regression.kinds.common import refuse_options, watching, wording
from sheetfit.reports.regression.kinds.forecast_model import ForecastModel, observe_periods
from sheetfit.reports.regression.kinds.headlines import forecast_headline
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.prediction import PREDICTION_FIELDS
from sheetfit.reports.regression.report import describe, linear_blocks
from sheetfit.stats.design import Design

_MOST_HELD_BACK = 1 / 3  # of the periods; the rest must still make a fair fit
_MOST_MARKED = 60  # periods; more markers would hide the line


class ForecastKind(LinearKind):
    """Least squares on a trend and a season."""

    model = ForecastModel

    def predictors(self, given: list[Data], options: RegressionOptions) -> list[Data]:
        return given or [ROW_NUMBER]

    def observe(self, data: DataSet, options: RegressionOptions) -> Observations:
        refuse_options(options, "weights select solve", "season" if options["season"] else "ahead")
        return observe_periods(data, options)

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        series = cast(ForecastModel, model)
        report = forecast_headline(describe(model, links, _blocks(series, links), choice), model)
        report = report._replace(sheet_name=wording(model)("forecast_sheet"))
        return watching(
            report, [model.data.columns[series.clock.column]] if series.clock.column >= 0 else []
        )


def _blocks(model: ForecastModel, links: DataLinks) -> Iterator[Block]:
    options = model.options
    yield _periods(model)
    yield _chart(model)
    if options["ahead"]:
        yield from _forecast(model, options["ahead"])
    yield from _held_back(model)
    if not options["diagnostics"]:
        yield from autocorrelation(model)
    yield from (block for block in linear_blocks(model, links) if block.key != "fit_plot")
    row = [Figure(model.trendline.back(model.fitted), "trend_and_season", model.points)]
    head = [model.words("fitted_line")]
    if not any(options.get(name) for name in ("residuals", "plots", "diagnostics", "robust")):
        row.append(Figure(f"@y-({model.fitted})", "residual", model.points))
        head.append(model.words("residuals"))
    yield ReportTable("trend_and_season", [row], head, lane=Lane.WORKING, beside=True)


def _time(model: ForecastModel) -> str:
    """The name of the column of times."""
    return f"raw_{model.inputs.names[0]}"


def _periods(model: ForecastModel) -> Paragraph:
    """The sentences on how periods and seasons are counted."""
    words, clock, length = wording(model), model.clock, model.options["season"]
    first = prediction.x_text(model, 0, f"{_time(model)}[0]")
    said = []
    if clock.labels:
        said.append(words.sentence("rows_as_periods", x=str(clock.labels)))
    elif clock.is_date:
        said.append(words.sentence("periods_from", first=first, period=str(int(model.periods[0]))))
    if length:
        season = int(clock.seasons(model.periods, length)[0])
        said.append(
            words.sentence("seasons_from", first=first, season=str(season), count=str(length))
        )
    return Paragraph("periods_in_words", said)


def _forecast(model: ForecastModel, count: int) -> Iterator[Block]:
    """The table of the periods to come, with their estimates and limits."""
    words, name = model.words, model.inputs.names[0]
    later = model.clock.timeline.later_formula(f"{_time(model)}[-1]", "@steps")
    row = [
        Figure(np.arange(1, count + 1), "steps", centred=True),
        Figure(later, f"ahead_{name}", count, number_format=DATE if model.clock.is_date else None),
        *prediction.estimates(model, "ahead", count),
    ]
    head = [
        wording(model)("steps"),
        _time_label(model),
        *(words(f"prediction_{end}") for end in PREDICTION_FIELDS),
    ]
    title = wording(model)("forecast", level=words.format_number(100 * model.options["confidence"]))
    yield ReportTable(
        "forecast", [row], head, title, Lane.BESIDE, fields=("ahead", "x", *PREDICTION_FIELDS)
    )
    yield prediction.working(model, "ahead", count, Lane.WORKING)
    if len(model.inputs.predictors) > 1:
        yield _other_inputs(model, count)


def _other_inputs(model: ForecastModel, count: int) -> ReportTable:
    """The other predictors in the periods to come, from the rows that lack only y."""
    row = [Figure(model.future_rows, "ahead_place")]
    for place, name in enumerate(model.inputs.names[1:], 1):
        row.append(Figure(f"INDEX(raw_new_{place},@ahead_place)", f"ahead_{name}", count))
    head = [model.words("place"), *(x.label for x in model.inputs.predictors[1:])]
    return ReportTable("ahead_inputs", [row], head, lane=Lane.WORKING, beside=True)


def _time_label(model: ForecastModel) -> str:
    return model.inputs.predictors[0].label if model.clock.is_date else model.labels[0]


def _chart(model: ForecastModel) -> Plot:
    """The series, its fit and its forecast, with the band of a single value."""
    words, own, time = model.words, wording(model), _time(model)
    curves = [
        Curve(words("observed"), time, "raw_y", "both" if model.points <= _MOST_MARKED else "line"),
        Curve(words("fitted_line"), time, "trend_and_season", "line"),
    ]
    title, bands = words("against", y=model.y_label, x=_time_label(model)), []
    if count := model.options["ahead"]:
        later = f"ahead_{model.inputs.names[0]}"
        level = words.format_number(100 * model.options["confidence"])
        look = "both" if count <= _MOST_MARKED else "line"
        curves.append(Curve(own("forecast_line"), later, "ahead_estimate", look))
        limit_look = "dashed" if count > 1 else "markers"
        for end in ("lower", "upper"):
            curves.append(
                Curve(own(f"{end}_limit", level=level), later, f"ahead_{end}", limit_look)
            )
        if count > 1:
            bands = [
                Band(words("prediction_band", level=level), later, "ahead_lower", "ahead_upper")
            ]
        title = own("forecast_plot", y=model.y_label)
    plot = Plot("forecast_plot", "scatter", curves, title, _time_label(model), model.y_label)
    return plot._replace(x_is_date=model.clock.is_date, bands=bands, wide=True)


def _held_back(model: ForecastModel) -> Iterator[Block]:
    """The errors of the model and of the naive forecast, when the last periods are not known."""
    words, count = wording(model), _held_back_count(model)
    if not count:
        yield Paragraph("held_back_in_words", [words("none_held_back")])
        return
    known, length = model.points - count, model.options["season"] or 1
    seasons = model.clock.seasons(model.periods, length).tolist()
    latest = {season: place for place, season in enumerate(seasons[:known], 1)}
    trend = f"TREND(y[:{known}],xs[:{known},:],xs[{known}:,:],{int(model.const)})"
    row = [
        Figure(np.array([latest[season] for season in seasons[known:]]), "naive_place"),
        Figure("INDEX(raw_y,@naive_place)", "held_naive", count),
        Figure(model.trendline.back(trend), "held_model", count, array=True),
    ]
    naive = words("seasonal_naive" if length > 1 else "naive")
    head, title = [words("place"), naive, words("this_model")], words("held_back", count=count)
    yield ReportTable("held_back_working", [row], head, title, Lane.WORKING)
    rows: Cells = []
    for label, key in (words("this_model"), "model"), (naive, "naive"):
        actual = f"raw_y[{known}:]"
        misses = f"ABS({actual}-held_{key})"
        share = f"IFERROR(SUMPRODUCT({misses}/ABS({actual}))/{count},NA())"
        figures = [
            Figure(f"SUMPRODUCT({misses})/{count}", f"mae_{key}"),
            Figure(f"SQRT(SUMXMY2({actual},held_{key})/{count})", f"rmse_{key}"),
            Figure(share, f"mape_{key}", number_format=PERCENT),
        ]
        rows.append([label, Figure(count), *figures])
    fields = ("method", "periods", "mae", "rmse", "mape")
    head = ["", *map(words, fields[1:])]
    yield ReportTable("held_back", rows, head, words("held_back_title"), Lane.BESIDE, fields=fields)
    errors = {key: words.number(f"mae_{key}", 4) for key in ("model", "naive")}
    better, worse = (words.sentence(key, **errors) for key in ("beats_naive", "loses_to_naive"))
    yield Paragraph(
        "held_back_in_words", [choice(("mae_model<mae_naive", better), otherwise=worse)], gap=0
    )


def _held_back_count(model: ForecastModel) -> int:
    """As many periods as are forecast, or else one season, if the rest can bear the model."""
    wanted = model.options["ahead"] or model.options["season"] or 0
    count = min(wanted, int(model.points * _MOST_HELD_BACK))
    columns = model.matrix[:, model.design.kept]
    seasons = model.clock.seasons(model.periods, model.options["season"] or 1)
    while count:
        is_fitted = Design(columns[None, :-count], model.const).kept[..., 1:].all()
        if is_fitted and np.isin(seasons[-count:], seasons[:-count]).all():
            break
        count //= 2
    return count
