"""The Analysis ToolPak's other tools."""

from collections.abc import Sequence

from sheetfit.data.dataset.selection import Data, DataFinder, items_of, merge_notes
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange
from sheetfit.data.notes import list_addresses
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports.analysis import gathering
from sheetfit.reports.analysis.anova import rows_per_sample
from sheetfit.reports.analysis.gathering import AnalysisData, labels_in, read_numeric
from sheetfit.reports.analysis.study import Gaps, Sample, Study, ignored_numbers, places_used
from sheetfit.reports.analysis.tools import Tool, tool_named
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import NOTES, Assumptions, Lane, Paragraph, Recipe, Report
from sheetfit.reports.model.linked_copies import assumptions_about, within
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.options import AnalysisOptions, own_options, with_defaults
from sheetfit.reports.result import ReportResult
from sheetfit.reports.sheet.placement import place
from sheetfit.reports.sheet.records import report_areas
from sheetfit.toolpak.output import output_areas
from sheetfit.values import Ints
from sheetfit.xlsx.document import Document

_IN_ROWS = {None: None, "columns": False, "rows": True}


def analyze(
    document: Document,
    name: str,
    data: Data | Sequence[Data],
    options: AnalysisOptions,
    locale: str | None = None,
) -> ReportResult:
    """Run the named tool on the data. Only the option `to` changes the workbook."""
    tool, given = tool_named(name), own_options(options)
    tool.check_options(key for key in given if key != "grouped_by" and given[key] is not None)
    options = with_defaults(AnalysisOptions, options)
    labels, grouped_by = options["labels"], options["grouped_by"]
    if not (items := items_of(data)):
        raise SheetfitError("reports.no_input", tool=tool.name)
    if grouped_by not in _IN_ROWS:
        raise SheetfitError("reports.bad_grouping", grouping=str(grouped_by))
    finder = DataFinder(
        document, options["sheet"], [*report_areas(document), *output_areas(document)]
    )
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
    stored, finder = recipe.options, DataFinder(document, None, (), recipe.detects)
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


def _bins(document: Document, finder: DataFinder, bins: Data, locale: str | None) -> Variable:
    """The cells that hold a histogram's limits."""
    sources = _flat(finder.sources([bins], None))
    if len(sources) > 1:
        raise SheetfitError("reports.bins_not_a_line", bins=str(bins), columns=len(sources))
    return read_numeric(document, sources, locale)[0][0]


def _flat(found: Sequence[Sequence[DataRange]]) -> list[DataRange]:
    return [source for sources in found for source in sources]


def describe(
    workbook: Workbook, tool: Tool, data: AnalysisData, options: AnalysisOptions, locale: str | None
) -> Report:
    """The report of a tool on its data."""
    words = ReportWording(options["language"], "analysis")
    used, gaps = places_used(data.variables, tool.gaps)
    study = _study(Study(workbook, words, options), tool, data, used)
    blocks = list(tool.blocks(study))
    noted = merge_notes([*data.notes, *gaps])
    remarks = notes.worded(noted, words)
    if data.row_labels:
        remarks.append(words("row_labels", cells=data.row_labels.address))
    where = words("used", cells=list_addresses([variable.address for variable in data.variables]))
    on_data = [where, *remarks]
    lane = Lane.CHARTS if options["chart"] else Lane.BESIDE  # so that a chart is next to its table
    blocks += [Paragraph(NOTES, on_data, words("notes"), lane, may_grow=True), *study.copies]
    name, settings = words(f"name_{tool.key}"), own_options(options)
    del settings["grouped_by"]  # the stored ranges show how the variables lie
    title = words("title", tool=name, names=words.subject(study.labels, "variables"))
    facts = {
        "tool": tool.name,
        "variables": [{"name": s.label, "cells": str(s.variable.address)} for s in study.samples],
        "settings": {setting: settings[setting] for setting in tool.settings},
        "noted_cells": notes.as_json(noted),
    }
    stored = {"tool": tool.name, "settings": settings, "language": words.language}
    recipe = _recipe(study, tool, data, {**stored, "locale": locale})
    return Report(title, name, words, study.inputs, blocks, recipe, remarks, facts)


def _study(study: Study, tool: Tool, data: AnalysisData, used: Sequence[Ints]) -> Study:
    """The study, with its samples, bins and row names filled in and linked."""
    words = study.words
    for index, (variable, own) in enumerate(zip(data.variables, used)):
        unnamed = "row" if variable.in_rows and tool.unnamed == "column" else tool.unnamed
        label = variable.name or words(f"{unnamed}_number", number=index + 1)
        sample = Sample(variable, str(index), label, own)
        sample.require(1, tool.name)
        study.samples.append(sample)
    if tool.gaps is Gaps.SKIP:
        for sample in study.samples:
            study.link([sample], as_columns=tool.by_point)
    else:
        study.link(study.samples, as_columns=True, as_grid=tool.is_grid)
    if data.bins:
        (own,), _ = places_used([data.bins], Gaps.SKIP)
        study.bins = Sample(data.bins, "bins", data.bins.name or words("bin"), own)
        study.link([study.bins], as_columns=False)
    if data.row_labels:
        names = labels_in(study.workbook, data.row_labels)
        study.row_names = [names[row] for row in used[0].tolist()]
        if not study.options["rows_per_sample"]:
            study.options["rows_per_sample"] = rows_per_sample(study.row_names)
    return study


def _assumptions(
    study: Study, tool: Tool, data: AnalysisData, excluded: list[Address]
) -> Assumptions:
    """The conditions on the data under which the report's formulas stay right."""
    variables = [*data.variables, *filter(None, [data.bins])]
    gaps, texts, numbers, _ = assumptions_about(variables, excluded)
    skips = tool.gaps in (Gaps.SKIP, Gaps.SKIP_PAIR)
    counts = tool.by_point or tool.key == "histogram"  # the number of bins follows the count
    if skips and not (study.copies or counts):
        gaps, texts = [], [*texts, *gaps]  # a number that is typed as text would be skipped
    labels = [data.row_labels.address] if data.row_labels else []
    return Assumptions(gaps, [*texts, *labels], [*numbers, *labels])


def _recipe(study: Study, tool: Tool, data: AnalysisData, stored: dict[str, object]) -> Recipe:
    """The report's settings to store. Its data are the variables, then any row labels or bins."""
    addresses, labels = notes.ranges_with_labels(data.variables)
    others = [other.address for other in (data.row_labels, data.bins) if other]
    excluded = notes.excluded_cells(data.notes)
    detect = any(variable.is_found for variable in data.variables)
    marked: list[Address] = []
    for v in data.variables:
        unused = ignored_numbers(v) & ~v.skipped if detect else ignored_numbers(v) | v.skipped
        marked += v.cells(unused & ~within(v.line, excluded))
    stored |= {"labels": labels, "variables": len(addresses), "detect": detect}
    assumptions = _assumptions(study, tool, data, excluded)
    return Recipe("analyze", stored, [*addresses, *others], marked, excluded, assumptions)
