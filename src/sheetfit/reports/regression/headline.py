"""The headline of a report's sheet: a title, a sentence of result, the equation and a chart."""

from collections.abc import Iterable, Sequence

from sheetfit.reports.model.description import TITLE, Block, Paragraph, Plot, Report
from sheetfit.reports.model.sentences import ReportWording, Sentence, choice
from sheetfit.reports.regression.explanation import bare_name, effect_parts
from sheetfit.reports.regression.fit_chart import fit_chart
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.summary import IS_PERFECT


def with_headline(
    report: Report, model: RegressionModel, keys: Sequence[str], added: Iterable[Block]
) -> Report:
    """The report with its title and these blocks first. Those `added` stand only on the sheet.

    A chart that is added comes last in the headline.
    """
    title = Paragraph(TITLE, [], report.title)
    added = [title, *added]
    if all(block.key != "equation" for block in (*report.blocks, *added)):
        remark = headline_words(model)("long_equation", count=len(model.kept))
        heading, may_grow = model.words("fitted_equation"), any(model.bases)
        added.append(Paragraph("equation", [remark], heading, may_grow=may_grow))
    charts = [block.key for block in added if isinstance(block, Plot)]
    return report._replace(headline=[title.key, *keys, *charts], sheet_blocks=added)


def linear_headline(report: Report, model: RegressionModel) -> Report:
    """The report of a least-squares fit with its headline. One of release 0.1.0 has none."""
    if model.is_brief:
        return report
    added = [result_paragraph(model_result(model)), *fit_chart(model)]
    return with_headline(report, model, ["result", "equation"], added)


def many_fits_headline(report: Report) -> Report:
    """The report on many fits with its title, the range of the first slope, and its chart."""
    title = Paragraph(TITLE, [], report.title)
    plot = next((block for block in report.blocks if isinstance(block, Plot)), None)
    if plot is None:
        return report
    words, (name, labels, values, *_) = (
        ReportWording(report.words.language, "headline"),
        plot.curves[0],
    )
    fields: dict[str, Sentence | str] = {"name": name}
    for end, figure in (("lowest", f"MIN({values})"), ("highest", f"MAX({values})")):
        fields[end] = words.number(figure, 4)
        fields[f"{end}_fit"] = Sentence(f"INDEX({labels},MATCH({figure},{values},0))", 20)
    result = result_paragraph(words.sentence("many_fits", **fields))
    return report._replace(headline=[TITLE, result.key, plot.key], sheet_blocks=[title, result])


def result_paragraph(sentence: Sentence | str) -> Paragraph:
    return Paragraph("result", [sentence], gap=0)


def headline_words(model: RegressionModel) -> ReportWording:
    return ReportWording(model.words.language, "headline")


def model_result(model: RegressionModel) -> Sentence:
    """The one sentence that says what the fit found."""
    words, y = headline_words(model), bare_name(model.data.response, model.y_label)
    fields: dict[str, Sentence | str] = {
        "y": y,
        "explained": f"ln({y})" if model.trendline.logs_y else y,
        "share": words.rounded("100*r_squared", 1),
        "p": words.p_value("significance_f"),
        "level": words.format_number(100 * model.alpha),
    }
    key = "model"
    if len(model.terms) == 1:
        key, fields = "effect", fields | effect_parts(model, model.terms[0])
    found = words.sentence(key if model.const else f"{key}_through_origin", **fields)
    return choice(
        (IS_PERFECT, words.sentence("exact", **fields)),
        (f"significance_f<{model.alpha:.12G}", found),
        otherwise=words.sentence("no_relationship", **fields),
    )
