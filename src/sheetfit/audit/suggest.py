"""What to regress when nobody says: what the workbook itself has already paired."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sheetfit import toolpak
from sheetfit.audit.regression_calls import SIGNATURES, regressions_in
from sheetfit.data.dataset.selection import Data
from sheetfit.data.detection import Headers, Source, is_in_summary
from sheetfit.data.detection.cell_kinds import contents_of
from sheetfit.data.lines import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.values import is_error
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.document import Document

_FEWEST_POINTS = 3
_MOST_COLUMNS = 60  # among more, no two stand out


class Suggestion(NamedTuple):
    y: Data
    x: tuple[Data, ...]
    source: str  # "formula", "chart", "toolpak" or "columns"
    where: Address | None = None
    const: bool = True


def suggest(
    document: Document, sheet: str | None = None, avoid: Sequence[Address] = ()
) -> Suggestion:
    """Of several of one kind, the data that are used most often, and else the first."""
    workbook = document.workbook
    workbook.calculate()
    sheets = workbook.sheets if sheet is None else [workbook.sheet(sheet)]
    output = [*avoid, *toolpak.output_areas(document)]
    for kind in (
        _formulas(workbook, avoid),
        _charts(document, with_trendline=True),
        _blocks(document, avoid),
        _charts(document, with_trendline=False),
    ):
        found = [each for each in kind if _is_usable(workbook, each, sheets, output)]
        uses = Counter((each.y, each.x) for each in found)
        if found:
            return max(found, key=lambda each: uses[each.y, each.x])
    headers = Headers(workbook, sheets, output)
    if suggestion := _two_columns(headers) or _bare_columns(workbook, sheets):
        return suggestion
    raise SheetfitError(f"choose the data with --y and --x; {headers.listing()}")


def _formulas(workbook: Workbook, avoid: Sequence[Address]) -> Iterator[Suggestion]:
    for cells, function, y, x, const in regressions_in(workbook, avoid):
        if SIGNATURES[function].tells_y:
            yield Suggestion(y, (x,), "formula", cells, const)


def _charts(document: Document, with_trendline: bool) -> Iterator[Suggestion]:
    for chart in charts_in(document):
        where = chart.anchor and Address(chart.sheet, chart.anchor)
        for _, x, y, trendlines, kind in chart.series:
            if kind == "scatter" and x and y and bool(trendlines) == with_trendline:
                const = all(trendline.intercept != 0 for trendline in trendlines)
                yield Suggestion(y, (x,), "chart", where or y, const)


def _blocks(document: Document, avoid: Sequence[Address]) -> Iterator[Suggestion]:
    for audit in toolpak.audit_blocks(document, avoid):
        if audit.inputs:
            yield Suggestion(*audit.inputs, "toolpak", audit.block.address, audit.block.const)


def _is_usable(
    workbook: Workbook, suggestion: Suggestion, sheets: Sequence[Sheet], output: Sequence[Address]
) -> bool:
    """Whether it pairs numbers of the user's own, and not residuals or the like."""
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
        if any(taken.sheet == name and taken.area.holds(*area[:2]) for taken in output):
            return False
        cells = sheet.read(sheet.used(area) or area._replace(bottom=area.top)).ravel()
        contents = contents_of(workbook, cells)
        if not contents.is_numeric or is_error(cells).any() or (cells == cells[0]).all():
            return False
        counts.append(contents.numbers.sum() * y.area.size / area.size)
    # A series with few points of its own is a chart's decoration.
    return bool(min(counts) >= max(_FEWEST_POINTS, max(counts) / 2))


def _two_columns(headers: Headers) -> Suggestion | None:
    """A table's only two columns of numbers, beside which all other tables are short."""
    for in_rows in (False, True):
        tables: dict[tuple[Sheet, int], list[Source]] = {}
        sources = list(islice(headers.numeric(in_rows), _MOST_COLUMNS + 1))
        if len(sources) > _MOST_COLUMNS:
            break
        sources = [s for s in sources if not (s.label and is_in_summary(s.label))] or sources
        longest = max((source.line.length for source in sources), default=0)
        for source in sources:
            if 2 * source.line.length > longest:
                tables.setdefault((source.line.sheet, source.line.first), []).append(source)
        wide = [table for table in tables.values() if len(table) > 1]
        long = [table for table in wide if table[0].line.length >= _FEWEST_POINTS]
        if len(long) == 1 and len(long[0]) == 2:
            return _pair(headers, *long[0])
        if long:
            break
    return None


def _pair(headers: Headers, x: Source, y: Source) -> Suggestion:
    """By their headers if those lead back to them, so that what is left out gets its notes."""
    if all(headers.find(headers.name_of(source)) == [source] for source in (x, y)):
        return Suggestion(headers.name_of(y), (headers.name_of(x),), "columns")
    return Suggestion(y.line.address, (x.line._replace(last=y.line.last).address,), "columns")


def _bare_columns(workbook: Workbook, sheets: Sequence[Sheet]) -> Suggestion | None:
    """Two columns of numbers and nothing else, not even headers."""
    lines = [
        Vector.of(sheet, area, in_rows=False)[0]
        for sheet in sheets
        for area, _ in sheet.values.columns()
    ]
    if len(lines) != 2 or lines[0] != lines[1]._replace(place=lines[0].place):
        return None
    columns = [contents_of(workbook, line.read()) for line in lines]
    if not all(column.is_numeric and not column.words.any() for column in columns):
        return None
    return Suggestion(lines[1].address, (lines[0].address,), "columns")
