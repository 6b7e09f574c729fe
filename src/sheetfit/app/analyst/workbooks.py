"""The workbooks that were dropped in. They are kept in memory, and their files never change."""

import io
import secrets
from collections import Counter
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from flask import current_app

from sheetfit.api.book import Book
from sheetfit.app.uploads import Upload
from sheetfit.data.detection import DataRange, Headers, find_data
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.reports.sheet import records
from sheetfit.toolpak.output import output_areas
from sheetfit.values import is_text

_MOST_KEPT = 10
_MOST_COLUMNS = 300  # that are offered; any other can be typed


class DataColumn(NamedTuple):
    """A column that can be chosen as a variable."""

    name: str
    address: Address
    data: str  # as `--y` would name it: its header or, if several have that one, its cells


class DroppedWorkbook:
    """An uploaded workbook or data file."""

    def __init__(self, upload: Upload) -> None:
        self.name, self._data = upload.name, upload.data
        self.token = secrets.token_hex(6)
        self.last_job: tuple[object, tuple[Book, object]] | None = None  # as asked, and as done
        self._columns: dict[str, list[DataColumn]] = {}

    def open(
        self, locale: str | None = None, encoding: str | None = None, keeps_random: bool = True
    ) -> Book:
        """A fresh book for one job. A report is on the random numbers that the user saw."""
        source = io.BytesIO(self._data)
        source.name = self.name
        book = Book.open(source, locale=locale, encoding=encoding)
        workbook = book.document.workbook
        workbook.settings = workbook.settings._replace(keeps_volatile=keeps_random)
        return book

    @cached_property
    def shown(self) -> Book:
        """The book whose sheets the pages show."""
        return self.open()

    def columns(self, sheet: str) -> list[DataColumn]:
        """The columns of data on a sheet."""
        if sheet not in self._columns:
            document = self.shown.document
            workbook = document.workbook
            workbook.calculate()
            reports = [*output_areas(document), *records.report_areas(document)]
            self._columns[sheet] = _columns(workbook, workbook.sheet(sheet), reports)
        return self._columns[sheet]

    @cached_property
    def first_sheet(self) -> str:
        """The active sheet or, if that has no data, the first that has."""
        names = [self.shown.document.active_sheet.name, *self.shown.sheets]
        return next(filter(self.columns, names), names[0])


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
    sources = list(islice(headers.numeric(), _MOST_COLUMNS))
    sources += _word_columns(workbook, sources)
    sources = sources or list(islice(headers.numeric(in_rows=True), _MOST_COLUMNS))
    names = {source.line.address: headers.name_of(source) for source in sources}
    counts = Counter(names.values())
    return [
        DataColumn(name, address, name if counts[name] == 1 else str(address))
        for address, name in sorted(names.items())
    ]


def _word_columns(workbook: Workbook, numeric: list[DataRange]) -> list[DataRange]:
    """The other columns whose headers stand in an unbroken row with those of the numeric ones."""
    labels = [source.label for source in numeric if source.label]
    seen, found = {label.address for label in labels}, []
    for label, step in product(labels, (-1, 1)):
        while (label := label.beside(step)).area.on_sheet and label.address not in seen:
            seen.add(label.address)
            if not is_text(label.read())[0]:
                break
            if source := find_data(workbook, label.at(label.first + 1), label):
                found.append(source)
    return found
