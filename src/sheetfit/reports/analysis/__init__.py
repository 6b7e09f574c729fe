"""The Analysis ToolPak's other tools."""

from collections.abc import Sequence
from typing import Any

from sheetfit.data.dataset.exclusions import Rows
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
from sheetfit.reports.model.description import Recipe, Report
from sheetfit.reports.options import Settings, checked, split_numbers
from sheetfit.reports.result import ReportResult
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.xlsx.document import Document

_IN_ROWS = {None: None, "columns": False, "rows": True}


def analyze(
    document: Document,
    name: str,
    data: Data | Sequence[Data],
    *,
    labels: bool | None = None,
    grouped_by: str | None = None,
    exclude: Rows = (),
    sheet: str | None = None,
    language: str = "en",
    locale: str | None = None,
    to: str | bool | None = None,
    values: bool = False,
    overwrite: bool = False,
    **asked: Any,
) -> ReportResult:
    """Run a tool, with those of the `Settings` that it takes. Only `to` changes the workbook."""
    from sheetfit.toolpak import output_areas

    tool = tool_named(name)
    asked = {setting: value for setting, value in asked.items() if value is not None}
    tool.refuse_others(asked)
    bins = asked.pop("bins") if _names_cells(asked.get("bins")) else None
    settings = checked(asked)
    if not (items := items_of(data)):
        raise SheetfitError(f"{tool.name} needs data; give ranges or headers with --input")
    if grouped_by not in _IN_ROWS:
        raise SheetfitError(f"data cannot be grouped by {grouped_by}; give columns or rows")
    finder = Finder(document, sheet, [*report_areas(document), *output_areas(document)])
    sources = _flat(finder.sources(items, labels, _IN_ROWS[grouped_by]))
    row_labels, is_labelled_table = None, bool(labels) and len(items) == 1
    if tool.is_grid and gathering.has_row_labels(document.workbook, sources, is_labelled_table):
        row_labels = sources.pop(0).line
    gathering.check_variable_count(tool, sources)
    if tool.gaps is Gaps.SKIP:
        sources = list(map(gathering.trimmed, sources))
    variables, notes = read_numeric(document, gathering.without_rows(sources, exclude), locale)
    gathered = AnalysisData(variables, notes, row_labels, _bins(document, finder, bins, locale))
    report = describe(document.workbook, tool, gathered, settings, language, locale)
    place(document, result := ReportResult(report, document.workbook), to, values, overwrite)
    return result


def describe_again(document: Document, recipe: Recipe) -> Report:
    kept, finder = recipe.options, Finder(document, None, (), recipe.detects)
    tool, locale, count = tool_named(kept["tool"]), kept["locale"], kept["variables"]
    sources = _flat(finder.sources(recipe.data[:count], kept["labels"]))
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
    settings = Settings(**kept["settings"])
    return describe(document.workbook, tool, gathered, settings, kept["language"], locale)


def _names_cells(bins: Any) -> bool:
    return isinstance(bins, Address) or (isinstance(bins, str) and split_numbers(bins) is None)


def _bins(
    document: Document, finder: Finder, bins: Data | None, locale: str | None
) -> Variable | None:
    if bins is None:
        return None
    if len(sources := _flat(finder.sources([bins], None))) > 1:
        raise SheetfitError(f"--bins {bins} is {len(sources)} columns; give one column or one row")
    return read_numeric(document, sources, locale)[0][0]


def _flat(found: Sequence[Sequence[Source]]) -> list[Source]:
    return [source for sources in found for source in sources]
