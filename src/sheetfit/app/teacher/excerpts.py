"""The cells of a student's workbook or of the key, in their surroundings."""

from pathlib import Path

from sheetfit.app.sheet_view import SheetView, locate, open_file, surroundings
from sheetfit.app.teacher.blueprint import this_class
from sheetfit.app.wording import grading_words
from sheetfit.errors import SheetfitError
from sheetfit.grading import SubmissionResult


def copy_of(result: SubmissionResult) -> Path | None:
    """A student's marked copy: their workbook as it was marked, unpacked and converted."""
    folder = this_class().path
    path = (folder / (result.marked_copy or "")).resolve()
    return path if path.is_file() and path.is_relative_to(folder.resolve()) else None


def student_cells(result: SubmissionResult, cells: str | None) -> SheetView | None:
    return _cells(copy_of(result), cells)


def key_cells(item: str) -> SheetView | None:
    """The key's answer. An item's name is its cells, to which a chart's adds a word."""
    sheet, _, rest = item.rpartition("!")
    return _cells(this_class().sources.key, f"{sheet}!{rest.partition(' ')[0]}")


def _cells(path: Path | None, cells: str | None) -> SheetView | None:
    if path is None or not cells:
        return None
    try:
        document = open_file(path)
    except SheetfitError:
        return None
    place = locate(document, cells)
    return surroundings(document, place, grading_words()) if place else None
