"""The regression report."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from sheetfit.data.dataset.observations import select_observations
from sheetfit.data.dataset.selection import Data, items_of
from sheetfit.data.notes import list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import NOTES, Block, Lane, Paragraph, Recipe, Report
from sheetfit.reports.options import RegressionOptions, own_options, with_defaults
from sheetfit.reports.regression import prediction, summary
from sheetfit.reports.regression.diagnostics import diagnostics
from sheetfit.reports.regression.equations import comparison, equation_text
from sheetfit.reports.regression.explanation import meaning, working
from sheetfit.reports.regression.leverage import basis_table, leverage_working
from sheetfit.reports.regression.linking import DataLinks, assumptions, link
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.plots import fit_plot, toolpak_plots
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.reports.regression.summary import tests
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.toolpak.output import output_areas
from sheetfit.xlsx.document import Document


def regress(
    document: Document,
    y: Data | None,
    x: Data | Sequence[Data] | None,
    options: RegressionOptions,
    locale: str | None = None,
    categorical: Mapping[int, tuple[str, ...]] | None = None,
) -> RegressionResult:
    """Fit y to x, or to the data that the workbook suggests. Only `to` changes the workbook.

    `categorical` gives the declared categories of columns of x, by their places.
    """
    options, reports = with_defaults(RegressionOptions, options), report_areas(document)
    xs = [] if x is None else items_of(x)
    suggestion = None
    if y is None and not xs:
        from sheetfit.audit.suggest import suggest

        suggestion = suggest(document, options["sheet"], reports)
        y, xs = suggestion.y, list(suggestion.x)
        options["labels"] = None
        options["intercept"] = options["intercept"] and suggestion.const
    elif y is None or not xs:
        raise SheetfitError("reports.y_without_x")
    data = select_observations(
        document,
        items_of([y])[0],
        xs,
        labels=options["labels"],
        exclude=options["exclude"],
        locale=locale,
        sheet=options["sheet"],
        excluded=[*reports, *output_areas(document)],
        categorical=categorical,
    )
    model = RegressionModel(data, options, locale, document.workbook.settings.date1904)
    choice = ""
    if suggestion:
        chosen = {"y": data.response, "x": model.predictors_text}
        choice = model.words(f"from_{suggestion.source}", where=suggestion.where, **chosen)
    links = link(model, document.workbook)
    inputs = Snapshot(document.workbook, links.inputs.values())
    fit = RegressionResult(model, partial(describe, model, links, choice), inputs)
    if options["to"]:
        fit.address = place(document, fit.calculated, options)
    return fit


def describe_again(document: Document, recipe: Recipe) -> Report:
    """The report of a stored recipe, on the data as they are now."""
    stored, (y, *xs) = recipe.options, recipe.data
    locale, date1904 = stored["locale"], document.workbook.settings.date1904
    data = select_observations(
        document,
        y,
        [_as_long_as(document, y, x) for x in xs],
        labels=stored["labels"],
        exclude=[str(address.area) for address in recipe.excluded],
        locale=locale,
        detect=recipe.detects,
    )
    options = with_defaults(RegressionOptions, stored["options"])
    model = RegressionModel(data, options, locale, date1904, stored["keys"], stored["bases"])
    return describe(model, link(model, document.workbook))


def _as_long_as(document: Document, y: Address, x: Address) -> Address:
    """The range of x, cut or stretched to the length of y. It may run on past y, for forecasts."""
    [line] = Vector.of(document.workbook.sheet(x.sheet), x.area)
    return line.between(line.first, line.first + y.area.size - 1).address


def describe(model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
    """The report on a model. `choice` tells why these data were taken, if the user named none."""
    data, words = model.data, model.words
    used = words(
        "used", y=data.response.address, x=list_addresses([v.address for v in data.predictors])
    )
    remarks = _notes(model)
    on_data = Paragraph(NOTES, [choice or used, *remarks], words("notes"), may_grow=True)
    blocks = [on_data, *_blocks(model, links)]
    x = words.subject(model.labels, "predictors")
    title, recipe = words("title", y=model.y_label, x=x), _recipe(model)
    if choice:
        remarks = [choice, *remarks]
    return Report(
        title, words("sheet"), words, links.inputs, blocks, recipe, remarks, _facts(model)
    )


def _blocks(model: RegressionModel, links: DataLinks) -> Iterator[Block]:
    """The report's blocks. What may grow comes last in its lane, so a refresh moves little."""
    options = model.options
    for_leverage = Lane.WORKING if model.new_points or options["diagnostics"] else Lane.UNSEEN
    yield from equation_text(model)
    yield from fit_plot(model)
    yield from summary.summary(model)
    yield from leverage_working(model, for_leverage)
    if model.new_points:
        yield from prediction.predictions(model)
    if model.targets:
        yield from prediction.solutions(model)
    if model.compares:
        yield from comparison(model)
    yield from tests(model)
    if options["explain"]:
        yield from (*working(model), meaning(model))
    if options["plots"]:
        yield from toolpak_plots(model)
    if options["diagnostics"]:
        yield from diagnostics(model)
    yield from summary.per_point(model)
    yield from links.tables
    yield from basis_table(model, for_leverage)


def _notes(model: RegressionModel) -> list[str]:
    """The remarks on dropped terms and on how the data were read."""
    bases = {v.address: base for v, base in zip(model.data.predictors, model.bases)}
    noted = [
        note._replace(detail=str(bases[note.addresses[0]])) if note.kind == "categories" else note
        for note in model.data.notes
    ]
    dropped = [
        model.words("dropped", name=term.name, cells=model.data.predictors[term.predictor].address)
        for term in model.dropped
    ]
    return [*dropped, *notes.worded(noted, model.words)]


def _facts(model: RegressionModel) -> dict[str, object]:
    """What the JSON holds besides the report's tables."""
    data = model.data
    return {
        "y": {"name": model.y_label, "cells": str(data.response.address)},
        "x": [{"name": n, "cells": str(v.address)} for n, v in zip(model.labels, data.predictors)],
        "model": model.trendline.name,
        "intercept": model.const,
        "confidence": model.options["confidence"],
        "dropped": [term.name for term in model.dropped],
        "noted_cells": notes.as_json(data.notes),
    }


def _recipe(model: RegressionModel) -> Recipe:
    """What the workbook stores, so that the report can be made again."""
    addresses, labels = notes.ranges_with_labels(model.data.given)
    excluded = notes.excluded_cells(model.data.notes)
    as_read = {"predict": model.new_points, "solve": model.targets}
    stored = {
        "options": {**own_options(model.options), **as_read, "language": model.words.language},
        "labels": labels,
        "locale": model.reader.locale,
        "keys": model.keys,
        "bases": model.bases,
        "detect": any(variable.is_found for variable in model.data.given),
    }
    return Recipe("regress", stored, addresses, (), excluded, assumptions(model, excluded))
