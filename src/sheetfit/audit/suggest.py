"""Suggesting y and x for a regression, from what the workbook itself has already paired."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sheetfit.audit.regression_calls import regression_calls
from sheetfit.data.dataset.selection import Data
from sheetfit.data.detection import DataRange, Headers, is_in_summary
from sheetfit.data.detection.cell_kinds import classify_cells
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet
from sheetfit.formula.regression_signatures import REGRESSION_SIGNATURES
from sheetfit.toolpak.output import output_areas
from sheetfit.toolpak.recording.verdicts import audit_blocks
from sheetfit.values import is_error
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.document import Document

_FEWEST_POINTS = 3  # a line fits any two exactly
_MOST_COLUMNS = 60  # among more, no two stand out


class Suggestion(NamedTuple):
    """Data to regress, and what in the workbook pairs them."""

    y: Data
    x: tuple[Data, ...]
    source: str  # "formula", "chart", "toolpak" or "columns"
    where: Address | None = None
    const: bool = True


def suggest(
    document: Document, sheet: str | None = None, excluded: Iterable[Address] = ()
) -> Suggestion:
    """The y and x of a formula, trendline, ToolPak regression or scatter chart, in that order.

    Of several of one kind, the pair that is used most often wins. Without any, it takes a table's
    only two columns of numbers.
    """
    workbook, excluded = document.workbook, AddressSet(excluded)
    workbook.calculate()
    sheets = workbook.sheets if sheet is None else [workbook.sheet(sheet)]
    output = excluded | output_areas(document)
    for kind in (
        _from_formulas(workbook, excluded),
        _from_charts(document, with_trendline=True),
        _from_toolpak(document, excluded),
        _from_charts(document, with_trendline=False),
    ):
        found = [each for each in kind if _is_usable(workbook, each, sheets, output)]
        uses = Counter((each.y, each.x) for each in found)
        if found:
            return max(found, key=lambda each: uses[each.y, each.x])
    headers = Headers(workbook, sheets, output)
    if suggestion := _two_columns(headers) or _bare_columns(workbook, sheets):
        return suggestion
    raise SheetfitError("audit.choose_data", headers=headers.listing())


def _from_formulas(workbook: Workbook, excluded: AddressSet) -> Iterator[Suggestion]:
    for cells, function, y, x, const in regression_calls(workbook, excluded):
        if not REGRESSION_SIGNATURES[function].is_symmetric:
            yield Suggestion(y, (x,), "formula", cells, const)


def _from_charts(document: Document, with_trendline: bool) -> Iterator[Suggestion]:
    for chart in charts_in(document):
        if chart.name.startswith("sheetfit "):  # a report's own chart
            continue
        for _, x, y, trendlines, kind in chart.series:
            if kind == "scatter" and x and y and bool(trendlines) == with_trendline:
                const = all(trendline.intercept != 0 for trendline in trendlines)
                where = Address(chart.sheet, chart.anchor) if chart.anchor else y
                yield Suggestion(y, (x,), "chart", where, const)


def _from_toolpak(document: Document, excluded: AddressSet) -> Iterator[Suggestion]:
    for audit in audit_blocks(document, excluded):
        if audit.inputs:
            yield Suggestion(*audit.inputs, "toolpak", audit.block.address, audit.block.const)


def _is_usable(
    workbook: Workbook, suggestion: Suggestion, sheets: Sequence[Sheet], output: AddressSet
) -> bool:
    """True if the suggestion pairs equally long ranges of the user's own numbers, not output."""
    ranges = [data for data in (suggestion.y, *suggestion.x) if isinstance(data, Address)]
    y = ranges[0]
    if not any(sheet.name == y.sheet for sheet in sheets) or min(y.area.height, y.area.width) > 1:
        return False
    counts = []
    for name, area in ranges:
        sheet = workbook.names.sheets.get(name.lower())
        length = area.height if y.area.width == 1 else area.width
        if sheet is None or y.area.size not in (length, area.size):
            return False
        if any(taken.holds(area.top, area.left) for taken in output.on(name)):
            return False
        cells = sheet.read(sheet.used(area) or area._replace(bottom=area.top)).ravel()
        contents = classify_cells(workbook, cells)
        if not contents.is_numeric or is_error(cells).any() or (cells == cells[0]).all():
            return False
        counts.append(contents.numbers.sum() * y.area.size / area.size)
    # A series with few points of its own is a chart's decoration.
    return bool(min(counts) >= max(_FEWEST_POINTS, max(counts) / 2))


def _two_columns(headers: Headers) -> Suggestion | None:
    """A table's only two columns of numbers, if no other table is over half as long."""
    for in_rows in (False, True):
        tables: dict[tuple[Sheet, int], list[DataRange]] = {}
        sources = list(islice(headers.numeric(in_rows), _MOST_COLUMNS + 1))
        if len(sources) > _MOST_COLUMNS:
            break
        sources = [s for s in sources if not (s.label and is_in_summary(s.label))] or sources
        longest = max((source.line.length for source in sources), default=0)
        for source in sources:
            if 2 * source.line.length > longest:
                tables.setdefault((source.line.sheet, source.line.first), []).append(source)
        usable = [t for t in tables.values() if len(t) > 1 and t[0].line.length >= _FEWEST_POINTS]
        if len(usable) == 1 and len(usable[0]) == 2:
            return _pair(headers, *usable[0])
        if usable:
            break
    return None


def _pair(headers: Headers, x: DataRange, y: DataRange) -> Suggestion:
    """Two columns, by their headers if those are unique, so that skipped rows get their notes."""
    if all(headers.find(headers.name_of(source)) == [source] for source in (x, y)):
        return Suggestion(headers.name_of(y), (headers.name_of(x),), "columns")
    return Suggestion(y.line.address, (x.line._replace(last=y.line.last).address,), "columns")


def _bare_columns(workbook: Workbook, sheets: Sequence[Sheet]) -> Suggestion | None:
    """The two columns of sheets that hold nothing but those numbers, not even headers."""
    lines = [
        Vector.of(sheet, area, in_rows=False)[0]
        for sheet in sheets
        for area, _ in sheet.values.columns()
    ]
    if len(lines) != 2 or lines[0] != lines[1]._replace(place=lines[0].place):
        return None
    columns = [classify_cells(workbook, line.read()) for line in lines]
    if not all(column.is_numeric and not column.words.any() for column in columns):
        return None
    return Suggestion(lines[1].address, (lines[0].address,), "columns")
