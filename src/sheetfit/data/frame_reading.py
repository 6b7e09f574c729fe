"""A range or a table as a pandas data frame. pandas is imported only here, and only when asked."""

from typing import TYPE_CHECKING

import numpy as np

from sheetfit.data.detection.labels import cell_label
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, column_letters
from sheetfit.formula.dates import DAY_SECONDS, SHIFT_1904, UNIX_EPOCH, from_serial, last_day
from sheetfit.values import Boxed, Mask, is_blank, is_error, is_number
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.number_formats import TimeKind, time_kind

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

_FALSE_LEAP_DAY = 60
_LARGEST_WHOLE = 2**53


def frame_area(
    document: Document, sheet: Sheet, area: Area | None
) -> tuple[Area, list[str] | None]:
    """The cells that a frame is read from, and its headers if they are a table's.

    One cell stands for the table or the block of cells around it, and None for all of the sheet.
    """
    workbook = document.workbook
    if area is None:
        workbook.calculate()
        extent = sheet.extent or Area.cell(1, 1)
        rows, columns = sheet.values.filled_cells(extent)
        if not len(rows):
            return extent, None
        area = Area(int(rows.min()), int(columns.min()), int(rows.max()), int(columns.max()))
    if table := workbook.names.table_at(sheet, area.top, area.left):
        part = table.data if area.size == 1 else area.overlap(table.data)
        if part and table.area.overlap(area) == area:
            first = part.left - table.area.left
            return part, list(table.columns[first : first + part.width])
    if area.size == 1:
        workbook.calculate()
        return _current_region(sheet, area), None
    return workbook.occupied(sheet, area), None


def as_frame(
    document: Document, sheet: Sheet, area: Area, names: list[str] | None, has_header: bool
) -> "DataFrame":
    """The area's values under the `names`, or else under its first row or its columns' letters."""
    try:
        import pandas
    except ImportError:
        raise SheetfitError("template.no_pandas") from None
    workbook = document.workbook
    values = workbook.read(sheet, area)
    letters = [column_letters(column) for column in range(area.left, area.right + 1)]
    if names is None and has_header:
        names = [_header(document, sheet, area.top, c) for c in range(area.left, area.right + 1)]
        values, area = values[1:], area._replace(top=area.top + 1)
    styles = document.styles_in(sheet, area) if len(values) else np.zeros(values.shape, np.int64)
    columns = [_column(document, cells, own) for cells, own in zip(values.T, styles.T)]
    frame = pandas.DataFrame(dict(enumerate(columns)))
    frame.columns = [name or letter for name, letter in zip(names or letters, letters)]
    return frame


def _header(document: Document, sheet: Sheet, row: int, column: int) -> str:
    value = document.workbook.value(sheet, row, column)
    if isinstance(value, str):
        return value
    if isinstance(value, float) and time_kind(document.number_format(sheet, row, column)) == "date":
        moment = from_serial(value, document.workbook.settings.date1904)
        return str(moment).removesuffix(" 00:00:00")
    return cell_label(document.workbook, sheet.values.get(row, column))


def _column(document: Document, cells: Boxed, styles: np.ndarray) -> np.ndarray | list[object]:
    """A column with the type that its cells share. A blank or an error is a missing value."""
    workbook, numbers = document.workbook, is_number(cells)
    is_missing, date1904 = is_blank(cells) | is_error(cells), workbook.settings.date1904
    kinds: dict[TimeKind, Mask] = {}
    for style in np.unique(styles[numbers]).tolist():
        if kind := time_kind(document.stylesheet.number_format(style)):
            with np.errstate(invalid="ignore"):
                chosen = (styles == style) & (cells >= 0) & (cells < last_day(date1904) + 1)
            kinds[kind] = kinds.get(kind, False) | chosen
    for kind, chosen in kinds.items():
        if (chosen | is_missing).all():
            return _as_times(np.where(chosen, cells, np.nan), kind, date1904)
    if not kinds and (numbers | is_missing).all():
        is_whole = numbers.all() and (cells % 1 == 0).all() and (abs(cells) < _LARGEST_WHOLE).all()
        return cells.astype(np.int64) if is_whole else np.where(numbers, cells, np.nan)
    mixed = workbook.texts.unbox_all(cells)
    mixed[is_missing] = None
    for kind, chosen in kinds.items():
        mixed[chosen] = _as_times(cells[chosen], kind, date1904).astype(object)
    return list(mixed)


def _as_times(serials: Boxed, kind: TimeKind, date1904: bool) -> np.ndarray:
    """Serial numbers as dates or as lengths of time, to the millisecond. NaN becomes NaT."""
    if kind == "date":
        serials = serials + (SHIFT_1904 if date1904 else serials < _FALSE_LEAP_DAY) - UNIX_EPOCH
    spans = np.round(serials * DAY_SECONDS * 1000).astype("timedelta64[ms]").astype("m8[us]")
    return np.datetime64(0, "us") + spans if kind == "date" else spans


def _current_region(sheet: Sheet, area: Area) -> Area:
    """The block around a cell that empty rows and columns bound, as Excel's Ctrl+A selects."""
    extent = (sheet.extent or area).span(area)
    filled = ~is_blank(sheet.read(extent))
    top, left, bottom, right = area.moved(-extent.top, -extent.left)
    while True:
        rows = np.asarray(filled[:, max(left - 1, 0) : right + 2].any(axis=1))
        new_top, new_bottom = _unbroken(rows, top, bottom)
        columns = np.asarray(filled[max(new_top - 1, 0) : new_bottom + 2].any(axis=0))
        new_left, new_right = _unbroken(columns, left, right)
        if (new_top, new_left, new_bottom, new_right) == (top, left, bottom, right):
            return Area(top, left, bottom, right).moved(extent.top, extent.left)
        top, left, bottom, right = new_top, new_left, new_bottom, new_right


def _unbroken(is_filled: Mask, first: int, last: int) -> tuple[int, int]:
    """A span of positions, widened over the filled ones on either side."""
    gaps = np.concatenate([[-1], np.flatnonzero(~is_filled), [len(is_filled)]])
    return int(gaps[gaps < first].max()) + 1, int(gaps[gaps > last].min()) - 1
