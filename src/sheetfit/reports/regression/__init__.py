"""The regression report."""

from collections.abc import Mapping, Sequence
from typing import Any

from sheetfit.data.dataset.exclusions import Rows
from sheetfit.data.dataset.observations import observe
from sheetfit.data.dataset.selection import Data, items_of
from sheetfit.data.lines import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.model.confidence_levels import confidence_level
from sheetfit.reports.model.description import Recipe, Report
from sheetfit.reports.regression.assembly import describe
from sheetfit.reports.regression.fit import RegressionResult
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.options import Options
from sheetfit.reports.regression.points import PointReader
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.xlsx.document import Document


def regress(
    document: Document,
    y: Data | None = None,
    x: Data | Sequence[Data] | None = None,
    *,
    labels: bool | None = None,
    exclude: Rows = (),
    categorical: Mapping[int, tuple[str, ...]] | None = None,
    sheet: str | None = None,
    locale: str | None = None,
    to: str | bool | None = None,
    values: bool = False,
    overwrite: bool = False,
    **asked: Any,
) -> RegressionResult:
    """Fit y to x, with the settings of `Options`. Only `to` makes it change the workbook."""
    from sheetfit.toolpak import output_areas

    if unknown := asked.keys() - Options._fields:
        known = ", ".join(Options._fields)
        raise SheetfitError(f"regress has no option {min(unknown)}; it takes {known}")
    options, ours = Options(**asked), report_areas(document)
    options = options._replace(confidence=confidence_level(options.confidence))
    [y] = [None] if y is None else items_of([y])
    xs = [] if x is None else items_of(x)
    suggestion = None
    if y is None and not xs:
        from sheetfit.audit.suggest import suggest

        suggestion = suggest(document, sheet, ours)
        y, xs, labels = suggestion.y, list(suggestion.x), None
        options = options._replace(intercept=options.intercept and suggestion.const)
    elif y is None or not xs:
        raise SheetfitError("give both --y and --x, or neither")
    avoid = [*ours, *output_areas(document)]
    data = observe(
        document,
        y,
        xs,
        labels=labels,
        exclude=exclude,
        locale=locale,
        sheet=sheet,
        avoid=avoid,
        categorical=categorical,
    )
    model = RegressionModel(data, options)
    reader = PointReader(model, locale, document.workbook.date1904)
    model.options = options._replace(
        predict=reader.points(options.predict)[0], solve=reader.targets(options.solve)
    )
    choice = ""
    if suggestion:
        chosen = {"y": data.response, "x": ", ".join(map(str, data.predictors))}
        choice = model.words(f"from_{suggestion.source}", where=suggestion.where, **chosen)
    links = link(model, document.workbook)
    fit = RegressionResult(
        describe(model, links, locale, choice), document.workbook, model, links, reader
    )
    place(document, fit, to, values, overwrite)
    return fit


def describe_again(document: Document, recipe: Recipe) -> Report:
    kept, (y, *xs) = recipe.options, recipe.data
    xs = [_as_long_as(document, y, x) for x in xs]
    exclude = [str(address.area) for address in recipe.excluded]
    data = observe(
        document,
        y,
        xs,
        labels=kept["labels"],
        exclude=exclude,
        locale=kept["locale"],
        detect=recipe.detects,
    )
    model = RegressionModel(data, Options(**kept["options"]), kept["keys"], kept["bases"])
    return describe(model, link(model, document.workbook), kept["locale"])


def _as_long_as(document: Document, y: Address, x: Address) -> Address:
    """The data end where y does, though x may run on for forecasts."""
    [line] = Vector.of(document.workbook.sheet(x.sheet), x.area)
    return line.between(line.first, line.first + y.area.size - 1).address
