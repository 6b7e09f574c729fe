"""What of a report is printed: all but its working cells, in ranges that each fit a page."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.reports.model.description import Lane, ReportTable
from sheetfit.reports.model.layout import CHART_ROWS, PlacedBlock
from sheetfit.reports.sheet import records
from sheetfit.reports.sheet.records import Record
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting import page_setup, sheet_views

# In digit widths. More on an A4 page would shrink the type below about 7 points.
_PORTRAIT_WIDTH, _LANDSCAPE_WIDTH = 120, 250
_CHART_PAGE_ROWS = 2 * (CHART_ROWS + 1)  # a third row of charts would be cut by the page's end


def print_ranges(blocks: Sequence[PlacedBlock], widths: Mapping[int, float]) -> list[Area]:
    """The ranges to print. The first two lanes share theirs if they fit side by side."""
    shown = sorted(filter(_is_printed, blocks), key=_page_of)
    ranges = [
        reduce(Area.span, (placed.area for placed in group))
        for _, group in groupby(shown, _page_of)
    ]
    # One column more, so that the edge of a chart is not cut off.
    ranges = [area._replace(right=area.right + 1) for area in ranges]
    both, others = reduce(Area.span, ranges[:2]), ranges[2:]
    if _width(both, widths) > _LANDSCAPE_WIDTH or any(map(both.overlap, others)):
        return ranges
    return [both, *others]


def set_up_new_sheet(
    document: Document, sheet: Sheet, ranges: Sequence[Area], widths: Mapping[int, float]
) -> None:
    """Make a sheet that was added for a report look like a page, on screen and on paper."""
    is_wide = any(_width(area, widths) > _PORTRAIT_WIDTH for area in ranges)
    page_setup.fit_to_a4(document, sheet, is_landscape=is_wide)
    page_setup.set_print_area(document, sheet, ranges)
    sheet_views.hide_gridlines(document, sheet)


def follow_reports(
    document: Document, sheet: Sheet, before: Sequence[Area], made: Sequence[Record]
) -> None:
    """Set the print area to the sheet's reports, if it was theirs `before` and not the user's."""
    if before and page_setup.print_area(document, sheet) == before:
        page_setup.set_print_area(document, sheet, ranges_of(document, sheet, made))


def ranges_of(document: Document, sheet: Sheet, made: Sequence[Record]) -> list[Area]:
    """The print ranges of the reports on a sheet."""
    return [
        records.absolute(text, corner.area)
        for record in made
        if (corner := record.corner(document)) and corner.sheet == sheet.name
        for text in record.print_ranges
    ]


def _is_printed(placed: PlacedBlock) -> bool:
    """False for the working, and for a table that is only there to be plotted."""
    is_plotted = isinstance(placed.block, ReportTable) and placed.block.is_plotted
    return placed.lane < Lane.WORKING and not is_plotted


def _page_of(placed: PlacedBlock) -> tuple[Lane, int]:
    """A block's lane and, among charts, the number of its page."""
    if placed.lane is Lane.CHARTS:
        return placed.lane, placed.rows_above // _CHART_PAGE_ROWS
    return placed.lane, 0


def _width(area: Area, widths: Mapping[int, float]) -> float:
    return sum(widths.get(column, 0) for column in range(area.left, area.right + 1))
