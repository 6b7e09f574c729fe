"""The Analysis ToolPak's other tools."""

from collections.abc import Sequence

from sheetfit.data.dataset.selection import Data, Finder, items_of
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import Source
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.analysis import gathering
from sheetfit.reports.analysis.assembly import describe
from sheetfit.reports.analysis.gathering import AnalysisData, read_numeric
from sheetfit.reports.analysis.study import Gaps
from sheetfit.reports.analysis.tools import tool_named
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Recipe, Report
from sheetfit.reports.options import AnalysisOptions, own_options, with_defaults
from sheetfit.reports.result import ReportResult
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.toolpak.output import output_areas
from sheetfit.xlsx.document import Document

_IN_ROWS = {None: None, "columns": False, "rows": True}


def analyze(
    document: Document,
    name: str,
    data: Data | Sequence[Data],
    options: AnalysisOptions | None = None,
    locale: str | None = None,
    **old: object,
) -> ReportResult:
    """Run the named tool on the data. Only the option `to` changes the workbook."""
    options = options or old
    tool, given = tool_named(name), own_options(options)
    tool.check_options(key for key in given if key != "grouped_by" and given[key] is not None)
    options = with_defaults(AnalysisOptions, options)
    labels, grouped_by = options["labels"], options["grouped_by"]
    if not (items := items_of(data)):
        raise SheetfitError("reports.no_input", tool=tool.name)
    if grouped_by not in _IN_ROWS:
        raise SheetfitError("reports.bad_grouping", grouping=str(grouped_by))
    finder = Finder(document, options["sheet"], [*report_areas(document), *output_areas(document)])
    sources = _flat(finder.sources(items, labels, _IN_ROWS[grouped_by]))
    row_labels, is_labelled_table = None, bool(labels) and len(items) == 1
    if tool.is_grid and gathering.has_row_labels(document.workbook, sources, is_labelled_table):
        row_labels = sources.pop(0).line
    gathering.check_variable_count(tool, sources)
    if tool.gaps is Gaps.SKIP:
        sources = list(map(gathering.trimmed, sources))
    sources = gathering.without_rows(sources, options["exclude"])
    gathered = AnalysisData(*read_numeric(document, sources, locale), row_labels)
    if isinstance(options["bins"], str | Address):
        gathered = gathered._replace(bins=_bins(document, finder, options["bins"], locale))
        options["bins"] = ()
    report = describe(document.workbook, tool, gathered, options, locale)
    result = ReportResult(lambda: report, Snapshot(document.workbook, report.inputs.values()))
    if options["to"]:
        result.address = place(document, result.calculated, options)
    return result


def describe_again(document: Document, recipe: Recipe) -> Report:
    """The report of a stored recipe, on the data as they are now."""
    stored, finder = recipe.options, Finder(document, None, (), recipe.detects)
    tool, locale, count = tool_named(stored["tool"]), stored["locale"], stored["variables"]
    sources = _flat(finder.sources(recipe.data[:count], stored["labels"]))
    if tool.gaps is not Gaps.SKIP:
        sources = gathering.padded(sources)
    sources = gathering.without_cells(sources, "as_before", recipe.marked)
    sources = gathering.without_cells(sources, "excluded", recipe.excluded)
    gathered = AnalysisData(*read_numeric(document, sources, locale))
    for other in recipe.data[count:]:
        if tool.is_grid:
            gathered = gathered._replace(row_labels=finder.sources([other], False)[0][0].line)
        else:
            gathered = gathered._replace(bins=_bins(document, finder, other, locale))
    settings = {name: value for name, value in stored["settings"].items() if value != []}
    options = with_defaults(AnalysisOptions, {**settings, "language": stored["language"]})
    return describe(document.workbook, tool, gathered, options, locale)


def _bins(document: Document, finder: Finder, bins: Data, locale: str | None) -> Variable:
    """The cells that hold a histogram's limits."""
    sources = _flat(finder.sources([bins], None))
    if len(sources) > 1:
        raise SheetfitError("reports.bins_not_a_line", bins=str(bins), columns=len(sources))
    return read_numeric(document, sources, locale)[0][0]


def _flat(found: Sequence[Sequence[Source]]) -> list[Source]:
    return [source for sources in found for source in sources]
