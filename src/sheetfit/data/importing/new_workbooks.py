"""New workbooks with the values of a CSV, .xls, .xlsb or .ods file."""

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

import numpy as np

from sheetfit import limits
from sheetfit.data.importing.binary_formulas import has_formulas
from sheetfit.data.importing.delimited import check_size, read_fields
from sheetfit.data.importing.fields import ImportedCells, convert
from sheetfit.data.python_values import DATE_FORMATS
from sheetfit.data.text_values.ambiguous_values import AmbiguousColumn
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.dates import to_serial
from sheetfit.i18n.messages import Message
from sheetfit.values import Error, Mask, Texts, is_blank, is_text
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style, set_widths

_DURATION = (
    r"-?P(?:0+Y)?(?:0+M)?(?:(?P<days>\d+)D)?"
    r"T?(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?"
)
_ERRORS = {error.value: error for error in Error}
_Misread = dict[str, Error | timedelta]  # what calamine gives as text, from some .ods files
_ROWS_MEASURED = 30  # for the widths of columns
_WIDEST = 40  # characters; a long remark must not push the data off the screen
_AMBIGUITIES_LISTED = 5  # columns that get a note each
_LONGEST_TITLE = 31  # Excel's limit for a sheet's name


def from_text(
    data: bytes, name: str, locale: str | None, encoding: str | None, seed: int | None
) -> tuple[Document, list[str], list[AmbiguousColumn]]:
    """A CSV file as a new workbook, with notes and the cells that were left as ambiguous text."""
    document = Document.new("Data", seed=seed)
    cells = convert(read_fields(data, name, encoding), name, document.workbook, locale)
    if is_blank(cells.values).all():
        raise SheetfitError("importing.empty", file=name)
    _write_sheet(document, document.workbook.sheets[0], cells)
    notes, listed = list(cells.notes), cells.doubts[:_AMBIGUITIES_LISTED]
    notes += [Message("importing.left_as_text", cause=each.refusal.message) for each in listed]
    if more := len(cells.doubts) - len(listed):
        notes.append(Message("importing.more_left_as_text", count=more))
    return document, notes, cells.doubts


def from_other_format(
    data: bytes, name: str, kind: str, seed: int | None
) -> tuple[Document, list[str]]:
    """An .xls, .xlsb or .ods file as a new workbook of values, with notes."""
    sheets = _sheets_in(data, name, kind)
    content = zipfile.ZipFile(io.BytesIO(data)).read("content.xml") if kind == "ods" else b""
    spelled = {text: error for text, error in _ERRORS.items() if text.encode() in content}
    misread: _Misread = {**spelled, **_durations(content)}
    titles = _legal_titles(list(sheets))
    document = Document.new(titles[0], seed=seed)
    for title, rows in zip(titles, sheets.values()):
        sheet = document.workbook.sheets[0] if title == titles[0] else document.add_sheet(title)
        if rows:
            _write_sheet(document, sheet, _imported_cells(rows, document.workbook.texts, misread))
    if kind == "ods":
        document.has_unread_formulas = partial(bool, b":formula=" in content)
    else:
        document.has_unread_formulas = partial(has_formulas, data, kind)
    notes: list[str] = [Message("importing.read_values", file=name, kind=kind)]
    renamed = [(old, new) for old, new in zip(sheets, titles) if old != new]
    notes += [Message("importing.sheet_renamed", old=old, new=new) for old, new in renamed]
    return document, notes


def _sheets_in(data: bytes, name: str, kind: str) -> dict[str, Sequence[Sequence[object]]]:
    """The rows of each worksheet, from A1."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

    sheets: dict[str, Sequence[Sequence[object]]] = {}
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(b"PK") else []
        if sum(part.file_size for part in parts) > limits.UNPACKED_BYTES:
            raise SheetfitError("importing.unpacks_large", file=name, limit=limits.UNPACKED_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                check_size(last_row + 1, last_column + 1, name)
                sheets[about.name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (SheetfitError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except PasswordError:
        raise SheetfitError("importing.encrypted", file=name) from None
    except BaseException:  # a panic in calamine is no Exception
        sheets = {}
    if not sheets:
        raise SheetfitError("importing.damaged", file=name, kind=kind)
    return sheets


def _durations(content: bytes) -> dict[str, timedelta]:
    """The durations of an .ods file by their spelling, as calamine gives most of them as text."""
    found = {}
    for spelled in set(re.findall(rb':time-value="([^"]*)"', content)):
        text = spelled.decode()
        if parts := re.fullmatch(_DURATION, text):
            amounts = {unit: float(amount) for unit, amount in parts.groupdict("0").items()}
            with suppress(OverflowError):
                found[text] = timedelta(**amounts) * (-1 if text.startswith("-") else 1)
    return found


def _legal_titles(names: list[str]) -> list[str]:
    """The sheet names, made legal and distinct for Excel. LibreOffice allows more."""
    titles: dict[str, str] = {}
    for name in names:
        title = stem = re.sub(r"[][:*?/\\]", "_", name)[:_LONGEST_TITLE].strip("'") or "Sheet"
        count = 1
        while title.lower() in titles or title.lower() == "history":
            count += 1
            title = f"{stem[: _LONGEST_TITLE - len(' (999)')]} ({count})"
        titles[title.lower()] = title
    return list(titles.values())


def _imported_cells(
    rows: Sequence[Sequence[object]], pool: Texts, misread: _Misread
) -> ImportedCells:
    """The rows that calamine gives, as cell values with the formats of their dates."""
    from python_calamine import CellError

    values, formats = [], []
    for column in zip(*rows):
        if misread:
            column = tuple(misread.get(v, v) if type(v) is str else v for v in column)
        kinds = set(map(type, column))
        if CellError in kinds:  # LibreOffice saves its own, such as Err:502, as #VALUE! for Excel
            column = tuple(
                _ERRORS.get(v.value, Error.VALUE) if type(v) is CellError else v for v in column
            )
        dates = kinds & DATE_FORMATS.keys()
        formats.append({DATE_FORMATS[d]: np.array([type(v) is d for v in column]) for d in dates})
        if dates:
            column = tuple(to_serial(v) if type(v) in dates else v for v in column)
        values.append(pool.box_all(None if v == "" else v for v in column))
    return ImportedCells(np.array(values).T, formats, [], [])


def _write_sheet(document: Document, sheet: Sheet, cells: ImportedCells) -> None:
    height, width = cells.values.shape
    document.workbook.write(sheet, Area(1, 1, height, width), cells.values)
    for column, formats in enumerate(cells.formats, 1):
        for code, rows in formats.items():
            area = Area(1, column, height, column)
            apply_style(document, sheet, area, Style(number_format=code), where=rows[:, None])
    set_widths(document, sheet, column_widths(document.workbook.texts, cells))


def column_widths(pool: Texts, cells: ImportedCells, margin: int = 2) -> dict[int, float]:
    """Widths that fit dates and headers. A title that is alone in its row may run on."""
    top = cells.values[:_ROWS_MEASURED]
    shared: Mask = (~is_blank(top)).sum(axis=1) >= min(top.shape[1], 2)
    widths: dict[int, float] = {}
    for column, (values, formats) in enumerate(zip(top[shared].T, cells.formats), 1):
        texts = [*pool.unbox_all(values[is_text(values)]), *formats]
        widths[column] = min(max(map(len, texts), default=0) + margin, _WIDEST)
    return widths
