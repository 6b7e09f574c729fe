"""The file whose rows are to be added."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.appending.blocks import Block
from sheetfit.data.appending.file_rows import data_rows
from sheetfit.data.importing.delimited import read_fields
from sheetfit.data.importing.fields import Cells, convert
from sheetfit.data.importing.opening import kind_of, open_data
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.files import Source, name_of, read_bytes
from sheetfit.formula.address import Area, cell_name, column_letters
from sheetfit.formula.dates import SHIFT_1904
from sheetfit.values import Boxed, Mask, bits, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.styles import is_date_format, number_format

_ROWS_ABOVE_DATA = 30


class NewRows(NamedTuple):
    numbers: list[int]  # of the rows in the file
    values: dict[int, Boxed]  # by the column that they go into
    formats: dict[int, dict[str, Mask]]
    notes: list[str]


class Incoming:
    """Its rows and columns count from 0, and its texts are in the pool of the workbook."""

    def __init__(
        self, source: Source, workbook: Workbook, locale: str | None, encoding: str | None
    ) -> None:
        data, self.name = read_bytes(source), name_of(source)
        self._workbook, self._locale, self._fields = workbook, locale, None
        if kind_of(data, self.name) == "text":
            self._fields = read_fields(data, self.name, encoding)
            self.cells = convert(self._fields, self.name, workbook, locale)
        else:
            self.cells = _cells_of(open_data(data, name=self.name).document, workbook)
        if is_blank(self.cells.values).all():
            raise SheetfitError(f"{self.name} is empty, so there are no rows to add")
        # The first row with a number, or else the second, is the first that is surely data.
        values = self.cells.values
        numbered = np.flatnonzero(is_number(values[:_ROWS_ABOVE_DATA]).any(axis=1)).tolist()
        self.start: int = numbered[0] if numbered else min(1, len(values) - 1)
        self.used: list[int] = np.flatnonzero(~is_blank(values[self.start :]).all(axis=0)).tolist()
        above = enumerate(values[: self.start if numbered else 1])
        self.headers = {row: names for row, cells in above if (names := self._names_in(cells))}

    def rows_for(self, block: Block, header: int, columns: dict[int, int]) -> NewRows:
        """The rows after the header. `columns` says where each of the file's columns goes."""
        olds = {place: block.typed(column) for place, column in columns.items()}
        cells = self._cells_for(olds)
        if cells.doubts:
            raise cells.doubts[0].refusal
        is_known = _has_known_labels(cells.values, olds)
        rows, notes = data_rows(self._workbook, cells.values, header, is_known, self.name)
        rows = rows[~is_blank(cells.values[rows][:, list(columns)]).all(axis=1)]
        notes[:0] = cells.notes
        if not len(rows):
            raise SheetfitError(f"{self.name} has no rows under its header, so none can be added")
        if unnamed := [
            column_letters(p + 1) for p in self.used if p not in self.headers.get(header, self.used)
        ]:
            notes.append(f"Left out of {self.name}, for want of a header: {', '.join(unnamed)}")
        values, formats = {}, {}
        for place, column in columns.items():
            values[column] = cells.values[rows, place]
            formats[column] = {code: chosen[rows] for code, chosen in cells.formats[place].items()}
            strays = rows[is_text(values[column])]
            if len(strays) and is_number(olds[place]).mean() > 0.5:
                notes.append(
                    f"{cell_name(strays[0] + 1, place + 1)} of {self.name} is text, though column "
                    f"{column_letters(column)} holds numbers"
                )
        return NewRows((rows + 1).tolist(), values, formats, notes)

    def _names_in(self, row: Boxed) -> dict[int, str]:
        """The row's texts, if it may be a header. A title stands over few of the columns."""
        places = np.flatnonzero(is_text(row)).tolist()
        is_header = 2 * len({*places} & {*self.used}) + (len(places) > 1) > len(self.used)
        return dict(zip(places, self._workbook.texts.unbox_all(row[places]))) if is_header else {}

    def _cells_for(self, olds: dict[int, Boxed]) -> Cells:
        """Under a column of text, 1042 is a code like the others."""
        codes = [p for p, old in olds.items() if is_text(old).any() and not is_number(old).any()]
        if self._fields is None or not (
            self.cells.doubts or is_number(self.cells.values[:, codes]).any()
        ):
            return self.cells
        return convert(self._fields, self.name, self._workbook, self._locale, as_text=codes)


def _has_known_labels(cells: Boxed, olds: dict[int, Boxed]) -> Mask:
    """The rows whose first text stands in the same column of the old data."""
    texts = is_text(cells)
    first, known = texts.argmax(axis=1), np.zeros(len(cells), bool)
    for place, old in olds.items():
        rows = texts[:, place] & (first == place)
        known[rows] = np.isin(bits(cells[rows, place]), bits(old))
    return known


def _cells_of(source: Document, into: Workbook) -> Cells:
    """The values of another workbook's active sheet. Its last row shows which columns are dates."""
    book, sheet = source.workbook, source.active_sheet
    extent = sheet.extent or Area.cell(1, 1)
    values = book.read(sheet, Area(1, 1, extent.bottom, extent.right))
    formats: list[dict[str, Mask]] = []
    for number, column in enumerate(values.T, 1):
        others = ~is_number(column)
        column[others] = into.texts.box_all(book.texts.unbox_all(column[others]))
        last = len(column) - int(others[::-1].argmin())
        code = number_format(source, sheet, last, number)
        formats.append({} if code == "General" else {code: ~others})
        if is_date_format(code) and any(letter in code.lower() for letter in "dy"):
            column[~others] += SHIFT_1904 * (book.date1904 - into.date1904)
    return Cells(values, formats, [], [])
