"""The file whose rows are to be added."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.file_rows import data_rows
from sheetfit.data.importing.delimited import read_fields
from sheetfit.data.importing.fields import ImportedCells, convert
from sheetfit.data.importing.opening import kind_of, open_data
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.files import Source, name_of, read_bytes
from sheetfit.formula.address import Area, cell_name, column_letters
from sheetfit.formula.dates import SHIFT_1904
from sheetfit.i18n.messages import Message
from sheetfit.values import Boxed, Mask, bits, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.styles import is_date_format

_ROWS_ABOVE_DATA = 30  # titles and headers that a file may have before its first number


class NewRows(NamedTuple):
    """The values that are to be added under a block."""

    numbers: list[int]  # of the rows in the file
    values: dict[int, Boxed]  # by the column that they go into
    formats: dict[int, dict[str, Mask]]
    notes: list[str]


class Incoming:
    """The cells of a file to append, with its possible header rows. All count from 0.

    Its texts are in the pool of the workbook that it is to be added to.
    """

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
            raise SheetfitError("append.empty", file=self.name)
        # The first row with a number, or else the second, is the first that is surely data.
        values = self.cells.values
        numbered = np.flatnonzero(is_number(values[:_ROWS_ABOVE_DATA]).any(axis=1)).tolist()
        self.start: int = numbered[0] if numbered else min(1, len(values) - 1)
        self.used: list[int] = np.flatnonzero(~is_blank(values[self.start :]).all(axis=0)).tolist()
        above = enumerate(values[: self.start if numbered else 1])
        self.headers = {row: names for row, cells in above if (names := self._names_in(cells))}

    def rows_for(self, block: DataBlock, header: int, columns: dict[int, int]) -> NewRows:
        """The rows after the header. `columns` says where each of the file's columns goes."""
        olds = {place: block.constants(column) for place, column in columns.items()}
        cells = self._cells_for(olds)
        if cells.doubts:
            raise cells.doubts[0].refusal
        is_known = _has_known_labels(cells.values, olds)
        rows, notes = data_rows(self._workbook, cells.values, header, is_known, self.name)
        rows = rows[~is_blank(cells.values[rows][:, list(columns)]).all(axis=1)]
        notes[:0] = cells.notes
        if not len(rows):
            raise SheetfitError("append.no_rows", file=self.name)
        named = self.headers.get(header, self.used)
        if unnamed := ", ".join(column_letters(p + 1) for p in self.used if p not in named):
            notes.append(Message("append.left_out_unnamed", file=self.name, columns=unnamed))
        values, formats = {}, {}
        for place, column in columns.items():
            values[column] = cells.values[rows, place]
            formats[column] = {code: chosen[rows] for code, chosen in cells.formats[place].items()}
            strays = rows[is_text(values[column])]
            if len(strays) and is_number(olds[place]).mean() > 0.5:
                cell, letters = cell_name(strays[0] + 1, place + 1), column_letters(column)
                notes.append(
                    Message("append.stray_text", cell=cell, file=self.name, column=letters)
                )
        return NewRows((rows + 1).tolist(), values, formats, notes)

    def _names_in(self, row: Boxed) -> dict[int, str]:
        """The row's texts, if it may be a header. A title stands over few of the columns."""
        places = np.flatnonzero(is_text(row)).tolist()
        covered, half = len({*places} & {*self.used}), len(self.used) / 2
        is_header = covered > half or (covered == half and len(places) > 1)
        return dict(zip(places, self._workbook.texts.unbox_all(row[places]))) if is_header else {}

    def _cells_for(self, olds: dict[int, Boxed]) -> ImportedCells:
        """The file's cells, with numbers kept as text where the old column holds only text."""
        codes = [p for p, old in olds.items() if is_text(old).any() and not is_number(old).any()]
        if self._fields is None or not (
            self.cells.doubts or is_number(self.cells.values[:, codes]).any()
        ):
            return self.cells
        return convert(self._fields, self.name, self._workbook, self._locale, as_text=codes)


def _has_known_labels(cells: Boxed, olds: dict[int, Boxed]) -> Mask:
    """A mask of the rows whose first text stands in the same column of the old data."""
    texts = is_text(cells)
    first, known = texts.argmax(axis=1), np.zeros(len(cells), bool)
    for place, old in olds.items():
        rows = texts[:, place] & (first == place)
        known[rows] = np.isin(bits(cells[rows, place]), bits(old))
    return known


def _cells_of(source: Document, into: Workbook) -> ImportedCells:
    """The values of another workbook's active sheet. Its last row shows which columns are dates."""
    book, sheet = source.workbook, source.active_sheet
    extent = sheet.extent or Area.cell(1, 1)
    values = book.read(sheet, Area(1, 1, extent.bottom, extent.right))
    formats: list[dict[str, Mask]] = []
    for number, column in enumerate(values.T, 1):
        others = ~is_number(column)
        column[others] = into.texts.box_all(book.texts.unbox_all(column[others]))
        last = len(column) - int(others[::-1].argmin())
        code = source.number_format(sheet, last, number)
        formats.append({} if code == "General" else {code: ~others})
        if is_date_format(code) and any(letter in code.lower() for letter in "dy"):
            column[~others] += SHIFT_1904 * (book.settings.date1904 - into.settings.date1904)
    return ImportedCells(values, formats, [], [])
