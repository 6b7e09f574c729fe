"""The plots of a regression: the main one of the page, the ToolPak's, and the diagnostics'."""

from collections.abc import Iterator
from math import ceil, log2

import numpy as np

from sheetfit.reports.model.description import (
    Band,
    Block,
    Curve,
    Figure,
    Lane,
    Plot,
    ReportTable,
    labelled,
)
from sheetfit.reports.regression import prediction
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.prediction import Working, estimates
from sheetfit.reports.regression.terms import Term

_POINTS = 121  # enough for a curve to look smooth
_MARGIN = 0.06  # of the range of x, on each side
_MOST_JOINED = 200  # lines between more points would hide them


def fit_plot(model: RegressionModel, working: Working = prediction.working) -> Iterator[Block]:
    """The main plot, and the tables that it is drawn from."""
    return _line(model, working) if model.inputs.is_one_number else _against_fit(model)


def _line(model: RegressionModel, working: Working) -> Iterator[Block]:
    """The points, the fitted curve and its two bands."""
    words, y, x = model.words, model.y_label, model.inputs.predictors[0].label
    name = model.inputs.names[0]
    grid, raw = f"curve_{name}", f"raw_{name}"
    row = [Figure(_grid(model), grid), *estimates(model, "curve", _POINTS)]
    yield ReportTable("curve", [row], lane=Lane.UNSEEN, beside=True)
    yield working(model, "curve", _POINTS, Lane.UNSEEN)
    curves = [
        Curve(words("observed"), raw, "raw_y"),
        Curve(words("fitted_line"), grid, "curve_estimate", "line"),
    ]
    if model.has_points:
        curves.append(Curve(words("prediction_estimate"), f"at_{name}", "at_estimate"))
    level = words.format_number(100 * model.options["confidence"])
    bands = [
        Band(words("prediction_band", level=level), grid, "curve_lower", "curve_upper"),
        Band(words("mean_band", level=level), grid, "curve_mean_lower", "curve_mean_upper"),
    ]
    if model.is_weighted and model.inputs.weight is None:
        del bands[0]  # a new observation's scatter depends on a weight that is not known
    yield _plot(model, curves, y, x)._replace(
        x_is_date=model.inputs.is_date(0), bands=bands, span=(words("range_of_data"), raw)
    )


def _against_fit(model: RegressionModel) -> Iterator[Block]:
    """The observed y against the fitted, with the diagonal of a perfect fit."""
    words, y = model.words, model.y_label
    row = [Figure(model.trendline.back(model.fitted), "all_fitted", model.points)]
    yield ReportTable("all_fitted", [row], lane=Lane.UNSEEN, beside=True)
    ends = [[Figure(f"{end}(all_fitted)", "diagonal")] for end in ("MIN", "MAX")]
    yield ReportTable("diagonal", ends, lane=Lane.UNSEEN, beside=True)
    curves = [
        Curve(words("observed"), "all_fitted", "raw_y"),
        Curve(words("perfect_fit"), "diagonal", "diagonal", "line"),
    ]
    yield _plot(model, curves, y, words("predicted", y=y))


def _plot(model: RegressionModel, curves: list[Curve], y: str, x: str) -> Plot:
    title = model.words("against", y=y, x=x)
    return Plot("fit_plot", "scatter", curves, title, x, y, on_sheet=False, wide=True)


def _grid(model: RegressionModel) -> np.ndarray:
    """The x values to draw the curve at: a little beyond the data and the predicted points."""
    [x] = model.inputs.predictors
    values = np.array([x.lowest, x.highest, *(point[0] for point in model.new_points)])
    low, high = values.min(), values.max()
    margin = (high - low) * _MARGIN if model.inputs.are_predictors else 0  # a formula may fail
    start = low - margin
    if model.trendline.logs_x:
        start = max(start, low * 0.8)  # well above zero, where the logarithm plunges
    return np.linspace(start, high + margin, _POINTS)


def toolpak_plots(model: RegressionModel) -> Iterator[Plot]:
    """The ToolPak's residual, line fit and normal probability plots. A dummy has none."""
    words, y = model.words, model.y_name
    for term in model.kept:
        if _is_dummy(model, term) and not model.is_brief:
            continue
        x = term.name
        is_date = model.is_date(term.predictor) and x in model.labels
        curves = [Curve(words("residuals"), term.x, "residual")]
        titles = (words("residual_plot", x=x), x, words("residuals"))
        yield Plot(f"residuals_{term.place}", "scatter", curves, *titles, x_is_date=is_date)
        curves = [Curve(y, term.x, "y"), Curve(words("predicted", y=y), term.x, "fitted")]
        titles = (words("line_fit_plot", x=x), x, y)
        yield Plot(f"line_fit_{term.place}", "scatter", curves, *titles, x_is_date=is_date)
    titles = (words("probability_plot"), words("sample_percentile"), y)
    yield Plot("normal_probability", "scatter", [Curve(y, "percentile", "sorted_y")], *titles)


def _is_dummy(model: RegressionModel, term: Term) -> bool:
    """True for a category's term, and for a column of the user's that holds only 0 and 1."""
    return term.category is not None or bool(np.isin(model.values(term.predictor), (0, 1)).all())


def residual_plots(model: RegressionModel) -> Iterator[Block]:
    """The residuals' histogram (with Sturges' number of bins), and three scatter plots of them."""
    words, bins = model.words, ceil(log2(model.points)) + 1
    residuals, predicted = words("residuals"), words("predicted", y=model.y_name)
    if model.is_weighted:
        residuals = words("weighted", name=residuals)
    ends = {"lowest": f"MIN({model.judged})", "bin_width": f"(MAX({model.judged})-lowest)/{bins}"}
    yield ReportTable("bins", labelled(words, ends), lane=Lane.WORKING, ruled=False)
    places = "1-INT(LOG10(bin_width+(bin_width=0)))"
    # The limits are raised a hair, so that rounding does not decide for a residual on one.
    limits = "lowest+bin_width*(bin[:-1]+1E-9)"
    row = [
        Figure(np.arange(1, bins + 1), "bin"),
        Figure(f"ROUND(lowest+bin_width*(@bin-0.5+1E-9),{places})", "bin_middle", bins),
        Figure(f"FREQUENCY({model.judged},{limits})", "frequency", bins, array=True),
    ]
    head = [None, words("bin_middle"), words("frequency")]
    yield ReportTable("histogram", [row], head, words("histogram"), Lane.WORKING)
    curves = [Curve(words("frequency"), "bin_middle", "frequency")]
    yield Plot(
        "residual_histogram", "column", curves, words("histogram"), residuals, words("frequency")
    )
    curves = [Curve(residuals, "fitted", model.judged)]
    yield Plot("against_fitted", "scatter", curves, words("pattern"), predicted, residuals)
    curves = [
        Curve(
            residuals, "observation", model.judged, "both" if model.points <= _MOST_JOINED else None
        )
    ]
    yield Plot("in_order", "scatter", curves, words("order"), words("observation"), residuals)
    curves = [Curve(words("standardised"), "leverage", "standardised")]
    yield Plot(
        "influence", "scatter", curves, words("unusual"), words("leverage"), words("standardised")
    )
