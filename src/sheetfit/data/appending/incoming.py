"""The file to append: its cells, its header, and which of its rows are data."""

from collections import defaultdict
from typing import NamedTuple, TypeGuard

import numpy as np

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.detection import find_data
from sheetfit.data.importing.delimited import Fields, read_fields
from sheetfit.data.importing.fields import ImportedCells, convert
from sheetfit.data.importing.opening import kind_of, open_data
from sheetfit.data.importing.python_rows import cells_of_rows
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.files import Source, name_of, read_bytes
from sheetfit.formula.address import Area, cell_name, column_letters, true_spans
from sheetfit.formula.dates import SHIFT_1904
from sheetfit.i18n.messages import Message
from sheetfit.values import Boxed, Ints, Mask, bits, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.number_formats import show_as
from sheetfit.xlsx.formatting.styles import is_date_format

_ROWS_ABOVE_DATA = 30  # titles and headers that a file may have before its first number


class NewRows(NamedTuple):
    """The values that are to be added under a block."""

    numbers: list[int]  # of the rows in the file
    values: dict[int, Boxed]  # by the column that they go into
    formats: dict[int, dict[str, Mask]]
    notes: list[str]


class Incoming:
    """The cells of a file, frame or list, with its possible header rows. All count from 0.

    Its texts are in the pool of the workbook that it is to be added to.
    """

    def __init__(
        self, source: object, workbook: Workbook, locale: str | None, encoding: str | None
    ) -> None:
        self._workbook, self._locale = workbook, locale
        self._fields: Fields | None = None
        has_header: bool | None = None  # a file does not say
        if _is_file(source):
            self.name = name_of(source)
            self.cells = self._read(read_bytes(source), encoding)
        else:
            self.name = Message("append.given_rows")
            self.cells, has_header = cells_of_rows(source, workbook)
        if is_blank(self.cells.values).all():
            raise SheetfitError("append.empty", file=self.name)
        # The first row with a number, or else the second, is the first that is surely data.
        values = self.cells.values
        numbered = np.flatnonzero(is_number(values[:_ROWS_ABOVE_DATA]).any(axis=1)).tolist()
        self.start: int = numbered[0] if numbered else min(1, len(values) - 1)
        if has_header is not None:
            self.start, numbered = int(has_header), [int(has_header)]
        self.is_all_data = has_header is not None
        self.used: list[int] = np.flatnonzero(~is_blank(values[self.start :]).all(axis=0)).tolist()
        above = enumerate(values[: self.start if numbered else 1])
        self.headers = {row: names for row, cells in above if (names := self._names_in(cells))}

    def leave_out(self, name: str) -> bool:
        """Pass over the column with this header. False if no other would be left."""
        places = {p for names in self.headers.values() for p in names if names[p].strip() == name}
        if not places or places >= {*self.used}:
            return False
        self.used = [place for place in self.used if place not in places]
        for names in self.headers.values():
            for place in places & names.keys():
                del names[place]
        return True

    def rows_for(self, block: DataBlock, header: int, columns: dict[int, int]) -> NewRows:
        """The rows after the header. `columns` says where each of the file's columns goes."""
        olds = {place: block.constants(column) for place, column in columns.items()}
        cells = self._cells_for(olds)
        if cells.doubts:
            raise cells.doubts[0].refusal
        is_known = _has_known_labels(cells.values, olds)
        if self.is_all_data:
            rows, notes = np.arange(header + 1, len(cells.values)), list[str]()
        else:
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

    def _read(self, data: bytes, encoding: str | None) -> ImportedCells:
        if kind_of(data, self.name) != "text":
            return _cells_of(open_data(data, name=self.name).document, self._workbook)
        self._fields = read_fields(data, self.name, encoding)
        return convert(self._fields, self.name, self._workbook, self._locale)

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


def write_rows(document: Document, sheet: Sheet, top: int, rows: NewRows) -> None:
    """Write rows from `top` down. Their own number formats count where the cells have none."""
    for column, values in rows.values.items():
        area = Area.sized(top, column, len(values), 1)
        document.workbook.write(sheet, area, values[:, None])
        for code, chosen in rows.formats[column].items():
            show_as(document, sheet, area, code, where=chosen[:, None])


def _is_file(source: object) -> TypeGuard[Source]:
    is_bytes = isinstance(source, bytes | bytearray | memoryview)
    is_rows = hasattr(source, "__iter__") and not hasattr(source, "readline")
    return is_bytes or isinstance(source, str) or not is_rows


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


def data_rows(
    workbook: Workbook, cells: Boxed, header: int, is_known: Mask, file: str
) -> tuple[Ints, list[str]]:
    """The rows of data after the header, counted from 0, and notes on those that are left out.

    A row whose label `is_known` from the old data is data, where it might also be a total.
    """
    is_filled = ~is_blank(cells).all(axis=1) & (np.arange(len(cells)) > header)
    noted = _noted_rows(workbook, cells, header)
    follows_total = np.logical_or.accumulate(noted["totals"])
    unclear = (noted["unclear"] & ~is_known) | (noted["below"] & ~follows_total)
    unclear &= ~noted["totals"]
    if unclear.any():
        raise SheetfitError("append.unclear_rows", rows=_rows(unclear), file=file)
    left_out = {
        "append.left_out_totals": noted["totals"],
        "append.left_out_header": noted["header"],
        "append.left_out_below": noted["below"],
        "append.left_out_remark": _remarks(cells, is_filled),
    }
    notes: list[str] = []
    for code, rows in left_out.items():
        if (rows := rows & is_filled).any():
            notes.append(Message(code, rows=_rows(rows), file=file))
            is_filled &= ~rows
    return np.flatnonzero(is_filled), notes


def _noted_rows(workbook: Workbook, cells: Boxed, header: int) -> dict[str, Mask]:
    """For each kind of note, the rows that get it in any column of numbers."""
    sheet = Sheet("file", len(workbook.sheets))  # it is in no workbook, but shares the texts
    sheet.values.write(Area.sized(1, 1, *cells.shape), cells)
    noted: dict[str, Mask] = defaultdict(lambda: np.zeros(len(cells), bool))
    for place in np.flatnonzero(is_number(cells[header + 1 :]).any(axis=0)).tolist():
        column = Vector(sheet, False, place + 1, 1, len(cells))
        label = column.at(header + 1) if header >= 0 else None
        source = find_data(workbook, column.at(header + 2), label)
        for note in source.notes if source else ():
            noted[note.kind] |= column.within(note.addresses)
    return noted


def _remarks(cells: Boxed, is_filled: Mask) -> Mask:
    """A mask of the rows with one text alone, in a column of numbers or set off under the data."""
    numbers, filled = is_number(cells) & is_filled[:, None], ~is_blank(cells)
    is_numeric = 2 * numbers.sum(axis=0) >= filled[is_filled].sum(axis=0)
    is_lone_text = is_filled & (filled.sum(axis=1) == 1) & ~numbers.any(axis=1)
    if cells.shape[1] == 1 or not numbers.any():  # there a word stands in for a value
        return np.zeros_like(is_filled)
    is_under = np.arange(len(cells)) > np.flatnonzero(numbers.any(axis=1))[-1]
    is_set_off = np.logical_or.accumulate(is_under & ~is_filled)
    return is_lone_text & (filled[:, is_numeric].any(axis=1) | is_set_off)


def _rows(chosen: Mask) -> str:
    """The chosen rows, as `row 5` or `rows 5, 7-9`."""
    spans = ("-".join(dict.fromkeys(map(str, span))) for span in true_spans(chosen, 1))
    return Message("append.rows" if chosen.sum() > 1 else "append.row", numbers=", ".join(spans))
