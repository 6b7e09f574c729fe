"""A whole report, from a tool and its data."""

from collections.abc import Sequence

from sheetfit.data.dataset.selection import merged
from sheetfit.data.notes import listed
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.reports.analysis.anova import rows_per_sample
from sheetfit.reports.analysis.gathering import AnalysisData, labels_in
from sheetfit.reports.analysis.study import Gaps, Sample, Study, ignored_numbers, places_used
from sheetfit.reports.analysis.tools import Tool
from sheetfit.reports.model import notes
from sheetfit.reports.model.description import NOTES, Assumptions, Lane, Paragraph, Recipe, Report
from sheetfit.reports.model.linked_copies import assumptions_about, within
from sheetfit.reports.model.wording import ReportWording
from sheetfit.reports.options import AnalysisOptions, own_options
from sheetfit.values import Ints

_MOST_IN_TITLE = 4


def describe(
    workbook: Workbook,
    tool: Tool,
    data: AnalysisData,
    options: AnalysisOptions,
    locale: str | None,
) -> Report:
    """The report of a tool on its data."""
    words = ReportWording(options["language"], "analysis")
    used, gaps = places_used(data.variables, tool.gaps)
    study = _study(Study(workbook, words, options), tool, data, used)
    blocks = list(tool.blocks(study))
    noted = merged([*data.notes, *gaps])
    remarks = notes.worded(noted, words)
    if data.row_labels:
        remarks.append(words("row_labels", cells=data.row_labels.address))
    where = words("used", cells=listed([variable.address for variable in data.variables]))
    on_data = [where, *remarks]
    lane = Lane.CHARTS if options["chart"] else Lane.BESIDE  # so that a chart is next to its table
    blocks += [Paragraph(NOTES, on_data, words("notes"), lane, may_grow=True), *study.copies]
    many = len(study.labels) > _MOST_IN_TITLE
    names = words("variables", count=len(study.labels)) if many else words.listing(study.labels)
    name, settings = words(f"name_{tool.key}"), own_options(options)
    del settings["grouped_by"]  # the stored ranges show how the variables lie
    title = words("title", tool=name, names=names)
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
    for place, (variable, own) in enumerate(zip(data.variables, used)):
        unnamed = "row" if variable.in_rows and tool.unnamed == "column" else tool.unnamed
        label = variable.name or words(f"{unnamed}_number", number=place + 1)
        sample = Sample(variable, str(place), label, own)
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
        study.row_names = [names[place] for place in used[0].tolist()]
        if not study.options["rows_per_sample"]:
            study.options["rows_per_sample"] = rows_per_sample(study.row_names)
    return study


def _assumptions(
    study: Study, tool: Tool, data: AnalysisData, excluded: list[Address]
) -> Assumptions:
    """What the formulas take for granted. Only those on the data's own cells follow gaps."""
    variables = [*data.variables, *filter(None, [data.bins])]
    gaps, texts, numbers, _ = assumptions_about(variables, excluded)
    skips = tool.gaps in (Gaps.SKIP, Gaps.SKIP_PAIR)
    counts = tool.by_point or tool.key == "histogram"  # the number of bins follows the count
    if skips and not (study.copies or counts):
        gaps, texts = [], [*texts, *gaps]  # a number that is typed as text would be skipped
    labels = [data.row_labels.address] if data.row_labels else []
    return Assumptions(gaps, [*texts, *labels], [*numbers, *labels])


def _recipe(study: Study, tool: Tool, data: AnalysisData, stored: dict[str, object]) -> Recipe:
    """What the workbook stores. Its data are the variables, then any row labels or bins."""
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
