"""The cells of a student's workbook or of the key, in their surroundings."""

from pathlib import Path

from sheetfit.app.sheet_view import SheetView, locate, open_file, surroundings
from sheetfit.app.teacher.blueprint import this_class
from sheetfit.app.wording import grading_words
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.grading import Mark, SubmissionResult
from sheetfit.xlsx.charts import ChartInfo, charts_in
from sheetfit.xlsx.document import Document


def copy_of(result: SubmissionResult) -> Path | None:
    """A student's marked copy: their workbook as it was marked, unpacked and converted."""
    folder = this_class().path
    path = (folder / (result.marked_copy or "")).resolve()
    return path if path.is_file() and path.is_relative_to(folder.resolve()) else None


def student_cells(result: SubmissionResult, cells: str | None) -> SheetView | None:
    return _cells(copy_of(result), cells)


def key_cells(item: str) -> SheetView | None:
    return _cells(this_class().sources.key, _cells_of(item))


def charts_for(result: SubmissionResult, mark: Mark) -> list[ChartInfo | None]:
    """The student's chart and the key's, for an item that is a chart."""
    sides = (copy_of(result), mark.found), (this_class().sources.key, _cells_of(mark.key))
    return [_chart(path, cells) if mark.is_chart else None for path, cells in sides]


def _cells_of(item: str) -> str:
    """An item's cells. A chart's name has a word after them."""
    sheet, _, rest = item.rpartition("!")
    return f"{sheet}!{rest.partition(' ')[0]}"


def _chart(path: Path | None, cells: str | None) -> ChartInfo | None:
    if (found := _located(path, cells)) is None:
        return None
    document, place = found
    charts = (chart for chart in charts_in(document) if chart.sheet == place.sheet)
    return next((c for c in charts if c.anchor and c.anchor[:2] == place.area[:2]), None)


def _cells(path: Path | None, cells: str | None) -> SheetView | None:
    found = _located(path, cells)
    return surroundings(*found, grading_words()) if found else None


def _located(path: Path | None, cells: str | None) -> tuple[Document, Address] | None:
    if path is None or not cells:
        return None
    try:
        document = open_file(path)
    except SheetfitError:
        return None
    place = locate(document, cells)
    return (document, place) if place else None
