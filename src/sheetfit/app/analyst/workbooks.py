"""The workbooks that were dropped in. They are kept in memory, and their files never change."""

import io
import secrets
from functools import cached_property
from typing import NamedTuple

from flask import current_app

from sheetfit.api.book import Book
from sheetfit.app.uploads import Upload
from sheetfit.data.detection import Headers
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.reports.sheet import records
from sheetfit.toolpak.output import output_areas

_MOST_KEPT = 10
_MOST_COLUMNS = 300  # that are offered; any other can be typed


class DataColumn(NamedTuple):
    """A column that can be chosen as a variable."""

    name: str
    address: Address
    data: str  # as `--y` would name it: its header or, if several have that one, its cells
    is_numeric: bool


class DroppedWorkbook:
    """An uploaded workbook or data file."""

    def __init__(self, upload: Upload) -> None:
        self.name, self._data = upload.name, upload.data
        self.token = secrets.token_hex(6)

    def open(self, locale: str | None = None, encoding: str | None = None) -> Book:
        """A book of its own for one job, on the random numbers that the user saw."""
        source = io.BytesIO(self._data)
        source.name = self.name
        book = Book.open(source, locale=locale, encoding=encoding)
        workbook = book.document.workbook
        workbook.settings = workbook.settings._replace(keeps_volatile=True)
        return book

    @cached_property
    def shown(self) -> Book:
        """The book whose sheets the pages show."""
        return self.open()

    @cached_property
    def columns(self) -> dict[str, list[DataColumn]]:
        """The columns of data on each sheet."""
        document = self.shown.document
        workbook = document.workbook
        workbook.calculate()
        reports = [*output_areas(document), *records.report_areas(document)]
        return {sheet.name: _columns(workbook, sheet, reports) for sheet in workbook.sheets}


def workbooks() -> dict[str, DroppedWorkbook]:
    """The workbooks by their tokens, the oldest first."""
    return current_app.extensions.setdefault("workbooks", {})


def keep(upload: Upload) -> DroppedWorkbook:
    """Open an upload, or refuse it, and keep it in place of the oldest."""
    dropped, kept = DroppedWorkbook(upload), workbooks()
    if dropped.shown.sheets:
        kept[dropped.token] = dropped
    for token in list(kept)[:-_MOST_KEPT]:
        del kept[token]
    return dropped


def _columns(workbook: Workbook, sheet: Sheet, reports: list[Address]) -> list[DataColumn]:
    """The columns of numbers that have headers, and those of words in the same tables."""
    headers = Headers(workbook, [sheet], reports)
    numeric = list(headers.numeric()) or list(headers.numeric(in_rows=True))
    found = {source.line.address: source for source in numeric[:_MOST_COLUMNS]}
    numbers = set(found)
    rows = {s.label.first for s in found.values() if s.label and not s.label.in_rows}
    width = min(sheet.extent.right, _MOST_COLUMNS) if sheet.extent else 0
    for row in rows:
        for text in workbook.values(sheet, Area(row, 1, row, width))[0]:
            for source in headers.find(text) if isinstance(text, str) and text.strip() else ():
                if source.label and source.label.first == row and not source.line.in_rows:
                    found.setdefault(source.line.address, source)
    names = {address: headers.name_of(source) for address, source in found.items()}
    columns = []
    for address, name in sorted(names.items()):
        is_unique = list(names.values()).count(name) == 1
        data = name if is_unique else str(address)
        columns.append(DataColumn(name, address, data, address in numbers))
    return columns
