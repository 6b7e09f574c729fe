"""The chart on a sheet's first screen: the points and their fitted line, or y against its fit."""

from collections.abc import Callable, Iterator

import numpy as np

from sheetfit.reports.model.description import (
    Block,
    Curve,
    Figure,
    Lane,
    Plot,
    ReportTable,
)
from sheetfit.reports.model.downsampling import MOST_POINTS, SAMPLE
from sheetfit.reports.model.sentences import ReportWording, Sentence, joined, unless_error
from sheetfit.reports.regression.equations import fitted_equation
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.prediction import fitted_at

_LINE_POINTS = 41  # enough for a curve to look smooth at this size


def fit_chart(model: RegressionModel) -> Iterator[Block]:
    """The chart of a least-squares fit, and then the working cells that it is drawn from."""
    r_squared = r_squared_text(model)
    if not model.inputs.is_one_number:
        return _against_fit(model, r_squared)
    equation = fitted_equation(model) or model.words("fitted_line")
    return points_and_line(model, model.trendline.back, joined([equation, r_squared], ";  "))


def r_squared_text(model: RegressionModel) -> Sentence | str:
    return joined(["R² = ", model.words.rounded("r_squared", 4)])


def points_and_line(
    model: RegressionModel, back: Callable[[str], str], label: Sentence | str
) -> Iterator[Block]:
    """The points and a line of live cells. `back` turns the linear fit into the scale of y.

    A trendline would not do: it knows no weights or formulas, would be fitted to a long chart's
    sample, and has a label that covers the points, with 15 digits in LibreOffice.
    """
    words, y, x_title = model.words, model.y_label, model.inputs.predictors[0].label
    x = f"raw_{model.inputs.names[0]}"
    points = Curve(words("observed"), x, "raw_y" if model.trendline.logs_y else "y")
    line = Curve(words("fitted_line"), "line_x", "line_y", "line", live_label="chart_label")
    curves, reach = [points, line], x
    if model.new_points:
        asked = f"at_{model.inputs.names[0]}[:{len(model.new_points)}]"
        estimates = f"at_estimate[:{len(model.new_points)}]"
        curves.append(Curve(words("prediction_estimate"), asked, estimates))
        reach = f"{x},{asked}"
    titles = words("against", y=y, x=x_title), x_title, y
    yield Plot("line_chart", "scatter", curves, *titles, x_is_date=model.inputs.is_date(0))
    yield label_table(model, label)
    fitted = fitted_at(model, model.inputs.formulas(["@line_x"]))
    row = [
        Figure(np.linspace(0, 1, _LINE_POINTS), "line_share"),
        Figure(f"MIN({reach})+@line_share*(MAX({reach})-MIN({reach}))", "line_x", _LINE_POINTS),
        Figure(back(f"({fitted})"), "line_y", _LINE_POINTS),
    ]
    head = [None, x_title, words("fitted_line")]
    yield _working(model, "chart_line", [row], head)


def label_table(model: RegressionModel, label: Sentence | str) -> ReportTable:
    """The cell that a chart's legend reads, so that it follows the data."""
    text = Figure(unless_error(label, model.words("fitted_line")).formula, "chart_label")
    return ReportTable("chart_label", [[text]], lane=Lane.WORKING, ruled=False)


def _against_fit(model: RegressionModel, r_squared: Sentence | str) -> Iterator[Block]:
    """The observed y against the fitted, with the diagonal of a perfect fit."""
    words, y = model.words, model.y_label
    predicted = words("predicted", y=y)
    title, observed = words("against", y=y, x=predicted), "raw_y"
    row = [Figure(model.trendline.back(model.fitted), "chart_fitted", model.points)]
    head: list[str | None] = [predicted]
    if model.points > MOST_POINTS:  # only a sample is drawn, so only that is worked out
        title = words("sampled", title=title, count=SAMPLE, points=model.points)
        observed, head = "chart_y", [words("place"), predicted, y]
        terms = (f"{term.b}*INDEX({term.x},@chart_place)" for term in model.kept)
        row = [
            Figure(np.linspace(1, model.points, SAMPLE).round(), "chart_place"),
            Figure(model.trendline.back("+".join(["b", *terms])), "chart_fitted", SAMPLE),
            Figure("INDEX(raw_y,@chart_place)", "chart_y", SAMPLE),
        ]
    curves = [
        Curve(words("observed"), "chart_fitted", observed, live_label="chart_label"),
        Curve(words("perfect_fit"), "chart_diagonal", "chart_diagonal", "line"),
    ]
    yield Plot("against_fit_chart", "scatter", curves, title, predicted, y)
    yield label_table(model, joined([words("observed"), " (", r_squared, ")"]))
    ends = [[Figure(f"{end}(chart_fitted)", "chart_diagonal")] for end in ("MIN", "MAX")]
    yield ReportTable("chart_diagonal", ends, [words("perfect_fit")], lane=Lane.WORKING)
    yield _working(model, "chart_points", [row], head)


def _working(
    model: RegressionModel, key: str, rows: list[list[Figure]], head: list[str | None]
) -> ReportTable:
    title = ReportWording(model.words.language, "headline")("chart_working")
    return ReportTable(key, rows, head, title, Lane.WORKING, beside=True)
