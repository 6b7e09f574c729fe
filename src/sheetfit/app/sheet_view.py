"""A part of a sheet as a page shows it: its values and formulas, with some cells marked."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes
from sheetfit.formula.address import Address, Area, cell_name, column_letters
from sheetfit.formula.locales import locale_named
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_display
from sheetfit.functions.families.text.formats import number_format
from sheetfit.functions.signals import ExcelError
from sheetfit.grading.answer_key.rubric import Rubric
from sheetfit.grading.output.marked_copy import open_without_feedback
from sheetfit.i18n.wording import Wording
from sheetfit.values import NO_RESULT, Error, Value, identical
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.parts.stylesheet import is_date_format

ROWS, COLUMNS = 60, 20  # of a sheet that is shown whole, a page at a time
_NEAR_ROWS, _NEAR_COLUMNS = 12, 6  # around an answer
_ROWS_ABOVE, _COLUMNS_BEFORE = 4, 2  # where its labels are
_FEWEST_COLUMNS = 8  # so that a narrow table looks like a sheet
_LONGEST_TEXT = 300
_SECONDS = 2  # that cells with no saved result may be calculated for
_OPEN_FILES = 12


class ShownCell(NamedTuple):
    """A cell as the app's view of a sheet draws it."""

    name: str
    text: str
    is_number: bool
    formula: str
    mark: str  # what it is marked as, or ""


class SheetView(NamedTuple):
    """The cells of an area, by row number."""

    sheet: str
    area: Area
    extent: Area  # of the whole sheet
    letters: list[str]
    rows: dict[int, list[ShownCell]]

    @property
    def first_answer(self) -> ShownCell | None:
        cells = (cell for row in self.rows.values() for cell in row)
        return next((cell for cell in cells if cell.mark == "answer"), None)


def open_file(path: Path) -> Document:
    """A workbook to look at, which is read once while it is unchanged."""
    return _open_file(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=_OPEN_FILES)
def _open_file(path: Path, _modified: int) -> Document:
    document = open_without_feedback(read_bytes(path), Rubric.seed, path.name)
    document.workbook.settings = document.workbook.settings._replace(keeps_volatile=True)
    return document


def locate(document: Document, cells: str) -> Address | None:
    """The address that a text such as Ark1!E2 names, or None if the workbook has no such cells."""
    try:
        sheet, area = document.workbook.names.locate(cells, document.workbook.sheets[0])
    except SheetfitError:
        return None
    return Address(sheet.name, area)


def surroundings(document: Document, place: Address, words: Wording) -> SheetView:
    """The marked cells at a place, with those around its first one."""
    top, left = max(place.area.top - _ROWS_ABOVE, 1), max(place.area.left - _COLUMNS_BEFORE, 1)
    area = Area.sized(top, left, _NEAR_ROWS, _NEAR_COLUMNS)
    is_block = min(place.area.height, place.area.width) > 1
    if is_block:  # what is wrong with ToolPak output may be in its last row
        area = area.span(place.area).overlap(Area.sized(top, left, ROWS, COLUMNS)) or area
    return _view(document, place.sheet, area, {place: "block" if is_block else "answer"}, words)


def corner_for(place: Address) -> str:
    """The first cell of a page that shows a place: A1, unless the place is far from it."""
    top, left = place.area[:2]
    row = 1 if top < ROWS - _NEAR_ROWS else top - _ROWS_ABOVE
    return cell_name(row, 1 if left < COLUMNS - _NEAR_COLUMNS else left - _COLUMNS_BEFORE)


def sheet_page(
    document: Document, sheet: str, corner: str, marks: Mapping[Address, str], words: Wording
) -> SheetView:
    """A page of a sheet from a cell such as A61, with the cells of `marks` marked."""
    first = locate(document, corner)
    top, left = first.area[:2] if first else (1, 1)
    return _view(document, sheet, Area.sized(top, left, ROWS, COLUMNS), marks, words)


def _view(
    document: Document, name: str, wanted: Area, marks: Mapping[Address, str], words: Wording
) -> SheetView:
    sheet = document.workbook.sheet(name)
    used = sheet.extent or Area.cell(1, 1)
    extent = Area(1, 1, used.bottom, used.right)
    padded = extent._replace(right=max(used.right + 1, _FEWEST_COLUMNS))
    area = wanted.overlap(padded) or Area.cell(wanted.top, wanted.left)
    marked: dict[tuple[int, int], str] = {}
    for place, mark in marks.items():
        if place.sheet == sheet.name and (shared := place.area.overlap(area)):
            marked |= {at: f"{marked.get(at, '')} {mark}".strip() for at in shared.cells()}
    rows: dict[int, list[ShownCell]] = {}
    values = document.workbook.exclusively(lambda: _values(document, sheet, area))
    for (row, column), value in zip(area.cells(), values):
        text = _text(value, document.number_format(sheet, row, column), document, words)
        formula = _formula(sheet.formula_text(row, column), words)
        mark = marked.get((row, column), "")
        cell = ShownCell(cell_name(row, column), text, isinstance(value, float), formula, mark)
        rows.setdefault(row, []).append(cell)
    letters = [column_letters(column) for column in range(area.left, area.right + 1)]
    return SheetView(sheet.name, area, extent, letters, rows)


def _values(document: Document, sheet: Sheet, area: Area) -> list[Value]:
    """The values, row by row. Formulas that cannot be calculated in time are left blank."""
    workbook = document.workbook
    workbook.settings = workbook.settings._replace(deadline=time.monotonic() + _SECONDS)
    try:
        boxed = workbook.read(sheet, area)
    except SheetfitError:
        boxed = sheet.read_constants(area)
    finally:
        workbook.settings = workbook.settings._replace(deadline=None)
    cells = boxed.ravel()
    lacking = identical(cells, NO_RESULT)
    return [None if lacks else workbook.texts.unbox(cell) for cell, lacks in zip(cells, lacking)]


def _text(value: Value, code: str, document: Document, words: Wording) -> str:
    """A value as text. Numbers show their digits whatever their format, but for dates and %."""
    locale = locale_named(words.language)
    if isinstance(value, Error):
        return locale.error_text(value)
    if isinstance(value, bool):
        return locale.local_name(str(value).upper())
    if not isinstance(value, float):
        return str(value or "")[:_LONGEST_TEXT]
    if is_date_format(code):
        with suppress(ExcelError):
            return number_format(code, document.workbook.settings.date1904).show(value)
    if code.endswith("%"):
        return f"{words.format_number(value * 100)} %"
    return words.format_number(value)


def formula_at(document: Document, place: Address, words: Wording) -> str:
    """The formula of a place's first cell, as the formula bar of the user's Excel shows it."""
    return _formula(document.workbook.sheet(place.sheet).formula_text(*place.area[:2]), words)


def _formula(text: str | None, words: Wording) -> str:
    if not text:
        return ""
    try:
        return to_display(parse(text), locale_named(words.language))
    except SheetfitError:
        return f"={text}"
