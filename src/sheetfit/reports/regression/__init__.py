"""The regression report."""

from collections.abc import Mapping, Sequence
from functools import partial

from sheetfit.data.dataset.observations import DataSet
from sheetfit.data.dataset.selection import Data, DataFinder, items_of, read_variables
from sheetfit.data.dataset.specification import Specification, specify
from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Recipe, Report
from sheetfit.reports.options import RegressionOptions, with_defaults
from sheetfit.reports.regression.inversion import check_solvable
from sheetfit.reports.regression.linking import link
from sheetfit.reports.regression.many_fits import RegressionFits
from sheetfit.reports.regression.model_kinds import fit_many, kind_of
from sheetfit.reports.regression.ranges import linked_cells, split_ranges
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.toolpak.output import output_areas
from sheetfit.xlsx.document import Document


def regress(
    document: Document,
    y: Data | Sequence[Data] | None,
    x: Data | Sequence[Data] | None,
    options: RegressionOptions,
    locale: str | None = None,
    categorical: Mapping[Data, tuple[str, ...]] | None = None,
) -> RegressionResult | RegressionFits:
    """Fit y to x, or to the data that the workbook suggests. Only `to` changes the workbook.

    `categorical` gives the declared categories of columns, by their cells.
    """
    options, reports = with_defaults(RegressionOptions, options), report_areas(document)
    ys, xs = ([] if given is None else items_of(given) for given in (y, x))
    kind, suggestion = kind_of(options), None
    if ys:
        xs = kind.predictors(xs, options)
    if not ys and not xs:
        from sheetfit.audit.suggest import suggest

        suggestion = suggest(document, options["sheet"], reports)
        ys, xs = [suggestion.y], list(suggestion.x)
        options["labels"] = None
        options["intercept"] = options["intercept"] and suggestion.const
    request = kind.request(ys, xs, options)
    if not ys or not (request.xs or request.categories or request.lags):
        raise SheetfitError("reports.y_without_x")
    finder = DataFinder(document, options["sheet"], [*reports, *output_areas(document)])
    finder.avoided = split_ranges(finder, options["predict"], ())[1]
    sources, specification = specify(finder, request, options["labels"], locale, categorical)
    given, notes = read_variables(document, sources, options["exclude"], locale)
    workbook = document.workbook
    data = DataSet(given, specification, notes, workbook.settings.date1904)
    ranges, categories = [], [name for variable in given for name in variable.categories]
    for role in ("predict", "solve"):
        options[role], found = split_ranges(finder, options[role], categories)
        ranges += [(role, cells) for cells in found]
    fit: RegressionResult | RegressionFits
    if specification.is_many:
        if ranges:
            raise SheetfitError("terms.range_with_many", name=ranges[0][0])
        cells = Snapshot(workbook, [variable.address for variable in given])
        fit = fit_many(data, options, locale, cells)
    else:
        observations = kind.observe(data, options)
        model = kind.model(observations, options, locale, data.date1904)
        model.linked = linked_cells(document, model, ranges)
        if model.has_samples:
            check_solvable(model.reader, list(map(max, model.targets)))
        choice = ""
        if suggestion:
            chosen = {"y": observations.response, "x": model.predictors_text}
            choice = model.words(f"from_{suggestion.source}", where=suggestion.where, **chosen)
        links = link(model, workbook)
        cells = Snapshot(workbook, links.inputs.values())
        fit = kind.result(model, partial(kind.describe, model, links, choice), cells)
    if options["to"]:
        fit.address = place(document, fit.calculated, options)
    return fit


def describe_again(document: Document, recipe: Recipe) -> Report:
    """The report of a stored recipe, on the data as they are now."""
    stored, locale = recipe.options, recipe.options["locale"]
    options = with_defaults(RegressionOptions, stored["options"])
    has_terms = "terms" in stored  # as all have but those of release 0.1.0
    specification = Specification.plain(len(recipe.data))
    length = recipe.data[0].area.size
    if has_terms:
        specification = Specification.from_json(stored["terms"])
        if recipe.detects:  # x may run on past y, for forecasts
            length = max(cells.area.size for cells in recipe.data)
    finder = DataFinder(document, None, (), recipe.detects)
    found = finder.sources(
        [_resized(document, cells, length) for cells in recipe.data], stored["labels"]
    )
    sources = [source for (source,) in found]
    excluded = [str(address.area) for address in recipe.excluded]
    given, notes = read_variables(document, sources, excluded, locale)
    workbook, kind = document.workbook, kind_of(options)
    data = DataSet(given, specification, notes, workbook.settings.date1904)
    if specification.is_many:
        cells = Snapshot(workbook, [variable.address for variable in given])
        return fit_many(data, options, locale, cells).report
    observations = kind.observe(data, options)
    if is_brief := stored.get("is_brief", not has_terms):
        observations = observations._replace(unobserved=observations.unobserved[:0])
    model = kind.model(
        observations, options, locale, data.date1904, stored["keys"], stored["bases"]
    )
    model.is_brief = is_brief
    roles = stored.get("ranges", ())
    if len(roles) != len(recipe.marked) and has_terms:
        raise SheetfitError("reports.data_deleted")
    model.linked = linked_cells(document, model, list(zip(roles, recipe.marked)))
    return kind.describe(model, link(model, workbook))


def _resized(document: Document, cells: Address, length: int) -> Address:
    """A variable's range, cut or stretched to a length."""
    [line] = Vector.of(document.workbook.sheet(cells.sheet), cells.area)
    return line.between(line.first, line.first + length - 1).address
