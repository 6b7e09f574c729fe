"""The description of a regression report: its blocks, notes, facts and recipe."""

from collections.abc import Iterable, Iterator

from sheetfit.data.notes import list_addresses
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import NOTES, Block, Lane, Paragraph, Recipe, Report
from sheetfit.reports.options import own_options
from sheetfit.reports.regression import calibration, prediction, summary
from sheetfit.reports.regression.diagnostics import diagnostics
from sheetfit.reports.regression.equations import comparison, equation_text
from sheetfit.reports.regression.explanation import meaning, working
from sheetfit.reports.regression.leverage import basis_table, leverage_working
from sheetfit.reports.regression.linking import DataLinks, assumptions
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.plots import fit_plot, toolpak_plots
from sheetfit.reports.regression.robust import robust_working
from sheetfit.reports.regression.summary import tests

TERMS = ("category", "lag", "by", "weights")  # options that a recipe keeps as its terms


def describe(
    model: RegressionModel, links: DataLinks, blocks: Iterable[Block], choice: str = ""
) -> Report:
    """A report of these blocks. `choice` tells why the data were taken, if none were named."""
    data, words = model.data, model.words
    used = words("used", y=data.response.address, x=list_addresses(model.inputs.addresses))
    remarks = remarks_on(model)
    on_data = Paragraph(NOTES, [choice or used, *remarks], words("notes"), may_grow=True)
    blocks = [on_data, *blocks]
    x = words.subject(model.labels, "predictors")
    title, recipe = words("title", y=model.y_label, x=x), recipe_of(model)
    if choice:
        remarks = [choice, *remarks]
    return Report(
        title, words("sheet"), words, links.inputs, blocks, recipe, remarks, facts_of(model)
    )


def linear_blocks(model: RegressionModel, links: DataLinks) -> Iterator[Block]:
    """The report's blocks. What may grow comes last in its lane, so a refresh moves little."""
    options = model.options
    for_leverage = Lane.WORKING if model.needs_leverage else Lane.UNSEEN
    is_asked = bool(model.new_points or model.linked.points)
    yield from equation_text(model)
    yield from fit_plot(model)
    yield from summary.summary(model)
    yield from leverage_working(model, for_leverage)
    if is_asked:
        yield from prediction.predictions(model)
    if model.has_samples:
        yield from calibration.solutions(model)
        yield from calibration.detection_limits(model)
    if model.compares:
        yield from comparison(model)
    yield from tests(model)
    if options["explain"]:
        yield from (*working(model), meaning(model))
    if options["plots"]:
        yield from toolpak_plots(model)
    if options["diagnostics"]:
        yield from diagnostics(model)
    if model.has_points and not is_asked:  # last, since it comes and goes with the gaps in y
        yield from prediction.predictions(model)
    if options["robust"]:
        yield from robust_working(model)
    yield from summary.per_point(model)
    yield from links.tables
    yield from basis_table(model, for_leverage)


def remarks_on(model: RegressionModel) -> list[str]:
    """The remarks on dropped terms and on how the data were read."""
    bases = {(v.address, v.name): base for v, base in zip(model.data.predictors, model.bases)}
    noted = [
        note._replace(detail=str(bases[note.addresses[0], note.name]))
        if note.kind == "categories"
        else note
        for note in model.data.notes
    ]
    dropped = [
        model.words("dropped", name=term.name, cells=model.data.predictors[term.predictor].address)
        for term in model.dropped
    ]
    method = [model.words("robust_errors")] if model.options["robust"] else []
    if model.data.weighting:
        method.append(model.words("weighted_by", weights=str(model.data.weighting)))
    return [*method, *dropped, *notes.worded(noted, model.words)]


def facts_of(model: RegressionModel) -> dict[str, object]:
    """What the JSON holds besides the report's tables."""
    data = model.data
    return {
        "y": {"name": model.y_label, "cells": str(data.response.address)},
        "x": [{"name": n, "cells": str(v.address)} for n, v in zip(model.labels, data.predictors)],
        "model": model.trendline.name,
        "intercept": model.const,
        "weights": data.weighting and {"name": data.weighting.name},
        "robust": model.options["robust"],
        "confidence": model.options["confidence"],
        "dropped": [term.name for term in model.dropped],
        "noted_cells": notes.as_json(data.notes),
    }


def recipe_of(model: RegressionModel) -> Recipe:
    """What the workbook stores, so that the report can be made again."""
    addresses, labels = notes.ranges_with_labels(model.data.given)
    excluded = notes.excluded_cells(model.data.notes)
    as_read = {"predict": model.new_points, "solve": model.targets}
    own = {name: value for name, value in own_options(model.options).items() if name not in TERMS}
    stored = {
        "options": {**own, **as_read, "language": model.words.language},
        "labels": labels,
        "locale": model.reader.locale,
        "terms": model.data.specification,
        "is_brief": model.is_brief,
        "ranges": [linked.role for linked in model.linked.ranges],
        "keys": model.keys,
        "bases": model.bases,
        "detect": any(variable.is_found for variable in model.data.given),
    }
    marked = [linked.address for linked in model.linked.ranges]
    return Recipe("regress", stored, addresses, marked, excluded, assumptions(model, excluded))
