"""The whole regression report, from its parts."""

from collections.abc import Iterator
from typing import Any

from sheetfit.data.dataset.variables import listed
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import NOTES, Block, Lane, Paragraph, Recipe, Report
from sheetfit.reports.regression import prediction, summary
from sheetfit.reports.regression.comparison import comparison
from sheetfit.reports.regression.curve import fit_plot
from sheetfit.reports.regression.diagnostics import diagnostics
from sheetfit.reports.regression.equations import equation_text
from sheetfit.reports.regression.explanation import working
from sheetfit.reports.regression.inference import tests
from sheetfit.reports.regression.interpretation import meaning
from sheetfit.reports.regression.leverage import basis_table, leverage_working
from sheetfit.reports.regression.linking import DataLinks, assumptions
from sheetfit.reports.regression.model import RegressionModel

_MOST_IN_TITLE = 4


def describe(
    model: RegressionModel, links: DataLinks, locale: str | None, choice: str = ""
) -> Report:
    """`choice` tells why these data were taken, if the user named none."""
    data, words = model.data, model.words
    used = words("used", y=data.response.address, x=listed([v.address for v in data.predictors]))
    remarks = _notes(model)
    on_data = Paragraph(NOTES, [choice or used, *remarks], words("notes"), may_grow=True)
    blocks = [on_data, *_blocks(model, links)]
    many = len(model.labels) > _MOST_IN_TITLE
    x = words("predictors", count=len(model.labels)) if many else words.listing(model.labels)
    title, recipe = words("title", y=model.y_label, x=x), _recipe(model, locale)
    told = [choice, *remarks] if choice else remarks
    return Report(title, words("sheet"), words, links.inputs, blocks, recipe, told, _facts(model))


def _blocks(model: RegressionModel, links: DataLinks) -> Iterator[Block]:
    """What may grow comes last in its lane, so that a refresh moves as little as it can."""
    options = model.options
    for_leverage = Lane.WORKING if options.predict or options.diagnostics else Lane.UNSEEN
    yield from equation_text(model)
    yield from fit_plot(model)
    yield from summary.summary(model)
    yield from leverage_working(model, for_leverage)
    yield from prediction.predictions(model) if options.predict else ()
    yield from prediction.solutions(model) if options.solve else ()
    yield from comparison(model) if options.compares else ()
    yield from tests(model)
    yield from (*working(model), meaning(model)) if options.explain else ()
    yield from summary.plots(model) if options.plots else ()
    yield from diagnostics(model) if options.diagnostics else ()
    yield from summary.per_point(model)
    yield from links.tables
    yield from basis_table(model, for_leverage)


def _notes(model: RegressionModel) -> list[str]:
    bases = {v.address: base for v, base in zip(model.data.predictors, model.bases)}
    told = [
        note._replace(detail=str(bases[note.addresses[0]])) if note.kind == "categories" else note
        for note in model.data.notes
    ]
    dropped = [
        model.words("dropped", name=term.name, cells=model.data.predictors[term.predictor].address)
        for term in model.terms
        if term not in model.kept
    ]
    return [*dropped, *notes.worded(told, model.words)]


def _facts(model: RegressionModel) -> dict[str, Any]:
    data = model.data
    return {
        "y": {"name": model.y_label, "cells": str(data.response.address)},
        "x": [{"name": n, "cells": str(v.address)} for n, v in zip(model.labels, data.predictors)],
        "model": model.trendline.name,
        "intercept": model.options.intercept,
        "confidence": model.options.confidence,
        "dropped": [term.name for term in model.terms if term not in model.kept],
        "noted_cells": notes.as_json(data.notes),
    }


def _recipe(model: RegressionModel, locale: str | None) -> Recipe:
    addresses, labels = notes.ranges_with_labels(model.data.given)
    excluded = [a for note in model.data.notes if note.kind == "excluded" for a in note.addresses]
    kept: dict[str, Any] = {
        "labels": labels,
        "locale": locale,
        "keys": model.keys,
        "bases": model.bases,
    }
    kept["detect"] = any(variable.is_found for variable in model.data.given)
    options = {"options": model.options._asdict(), **kept}
    return Recipe("regress", options, addresses, (), excluded, assumptions(model, excluded))
