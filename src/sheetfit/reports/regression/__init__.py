"""The regression report."""

from collections.abc import Mapping, Sequence
from functools import partial

from sheetfit.data.dataset.observations import select_observations
from sheetfit.data.dataset.selection import Data, items_of
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Recipe, Report
from sheetfit.reports.options import RegressionOptions, with_defaults
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.model_kinds import kind_of
from sheetfit.reports.regression.result import RegressionResult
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
    kind, suggestion = kind_of(options), None
    if y is not None:
        xs = kind.predictors(xs, options)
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
    model = kind.model(data, options, locale, document.workbook.settings.date1904)
    choice = ""
    if suggestion:
        chosen = {"y": data.response, "x": model.predictors_text}
        choice = model.words(f"from_{suggestion.source}", where=suggestion.where, **chosen)
    links = link(model, document.workbook)
    inputs = Snapshot(document.workbook, links.inputs.values())
    fit = kind.result(model, partial(kind.describe, model, links, choice), inputs)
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
    kind = kind_of(options)
    model = kind.model(data, options, locale, date1904, stored["keys"], stored["bases"])
    return kind.describe(model, link(model, document.workbook))


def _as_long_as(document: Document, y: Address, x: Address) -> Address:
    """The range of x, cut or stretched to the length of y. It may run on past y, for forecasts."""
    [line] = Vector.of(document.workbook.sheet(x.sheet), x.area)
    return line.between(line.first, line.first + y.area.size - 1).address
