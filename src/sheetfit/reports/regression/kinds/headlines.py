"""The headlines of the reports on curves, logit models and forecasts."""

from collections.abc import Iterable

from sheetfit.reports.model.description import Block, Paragraph, Plot, Report
from sheetfit.reports.model.sentences import joined
from sheetfit.reports.regression.equations import equation_text, fitted_equation
from sheetfit.reports.regression.explanation import bare_name
from sheetfit.reports.regression.fit_chart import label_table, points_and_line, r_squared_text
from sheetfit.reports.regression.headline import (
    headline_words,
    model_result,
    result_paragraph,
    with_headline,
)
from sheetfit.reports.regression.kinds.classification import probability_of
from sheetfit.reports.regression.model import RegressionModel

_LOG_ODDS = "ln(p / (1 - p))"


def curve_headline(report: Report, model: RegressionModel, parameters: Iterable[str]) -> Report:
    """The share that the curve explains, its formula with the estimates, and its chart."""
    words = headline_words(model)
    result = words.sentence(
        "curve",
        y=bare_name(model.data.response, model.y_label),
        share=words.rounded("100*r_squared", 1),
        error=words.number("standard_error", 3),
    )
    values = [joined([f"{name} = ", words.number(f"b_{n}")]) for n, name in enumerate(parameters)]
    estimates = Paragraph("estimates", [joined(values, ";  ")], gap=0)
    added = [result_paragraph(result), estimates, _label(model)]
    keys = ["result", "equation", "estimates", "fit_plot"]
    return with_headline(_with_live_label(report, "fit_plot", model), model, keys, added)


def logit_headline(report: Report, model: RegressionModel) -> Report:
    """The test's verdict, the equation of the log odds, and the S-curve or else the ROC curve."""
    added: list[Block] = list(equation_text(model, _LOG_ODDS))
    keys = ["conclusion", "event_in_words", "equation"]
    if model.inputs.is_one_number:
        label = fitted_equation(model, _LOG_ODDS) or model.words("fitted_line")
        added += points_and_line(model, probability_of, label)
    else:
        keys.append("roc_plot")
    shares = {"line_chart": "y", "roc_plot": "xy"}

    def bounded(block: Block) -> Block:
        return (
            block._replace(share_axes=shares.get(block.key, ""))
            if isinstance(block, Plot)
            else block
        )

    report = report._replace(blocks=list(map(bounded, report.blocks)))
    return with_headline(report, model, keys, map(bounded, added))


def forecast_headline(report: Report, model: RegressionModel) -> Report:
    """The next period's forecast, the equation, and the chart of the series."""
    words, result = headline_words(model), model_result(model)
    sentence = result_paragraph(result)
    if model.options["ahead"]:
        ends = {end: words.number(f"ahead_{end}[0]", 4) for end in ("estimate", "lower", "upper")}
        y = bare_name(model.data.response, model.y_label)
        level = words.format_number(100 * model.options["confidence"])
        sentence = result_paragraph(words.sentence("forecast", y=y, level=level, **ends))
    keys = ["result", "equation", "forecast_plot"]
    labelled = _with_live_label(report, "forecast_plot", model)
    return with_headline(labelled, model, keys, [sentence, _label(model)])


def _label(model: RegressionModel) -> Block:
    return label_table(
        model, joined([model.words("fitted_line"), " (", r_squared_text(model), ")"])
    )


def _with_live_label(report: Report, key: str, model: RegressionModel) -> Report:
    """The report with R² in the legend of a chart, by its fitted line."""

    def labelled(plot: Plot) -> Plot:
        label = model.words("fitted_line")
        curves = [
            curve._replace(live_label="chart_label") if curve.label == label else curve
            for curve in plot.curves
        ]
        return plot._replace(curves=curves)

    blocks = [labelled(b) if isinstance(b, Plot) and b.key == key else b for b in report.blocks]
    return report._replace(blocks=blocks)
