"""New workbooks with the values of a CSV, .xls, .xlsb or .ods file."""

import io
import re
import zipfile
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.data.importing.binary_formulas import has_formulas
from sheetfit.data.importing.delimited import check_size, read_fields
from sheetfit.data.importing.fields import Cells, convert
from sheetfit.data.python_values import DATE_FORMATS
from sheetfit.data.text_values.ambiguous_values import Doubt
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.dates import to_serial
from sheetfit.values import Error, Mask, Texts, is_blank, is_text
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.styles import Style, apply_style, set_widths

_DURATION = (
    r"-?P(?:0+Y)?(?:0+M)?(?:(?P<days>\d+)D)?"
    r"T?(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?"
)
_ERRORS = {error.value: error for error in Error}
_Misread = dict[str, Error | timedelta]  # what calamine gives as text, from some .ods files
_ROWS_MEASURED, _WIDEST = 30, 40
_DOUBTS_TOLD = 5


def from_text(
    data: bytes, name: str, locale: str | None, encoding: str | None, seed: int | None
) -> tuple[Document, list[str], list[Doubt]]:
    document = Document.new("Data", seed=seed)
    cells = convert(read_fields(data, name, encoding), name, document.workbook, locale)
    if is_blank(cells.values).all():
        raise SheetfitError(f"{name} is empty; save or export it again")
    _place(document, document.workbook.sheets[0], cells)
    left = [f"Left as text: {doubt.refusal}" for doubt in cells.doubts[:_DOUBTS_TOLD]]
    if untold := cells.doubts[_DOUBTS_TOLD:]:
        left.append(f"Left as text: such values in {len(untold):,} more columns")
    return document, cells.notes + left, cells.doubts


def from_other_format(
    data: bytes, name: str, kind: str, seed: int | None
) -> tuple[Document, list[str]]:
    sheets = _sheets_in(data, name, kind)
    content = _ods_content(data) if kind == "ods" else b""
    spelled = {text: error for text, error in _ERRORS.items() if text.encode() in content}
    misread: _Misread = {**spelled, **_durations(content)}
    titles = _legal_titles(list(sheets))
    document = Document.new(titles[0], seed=seed)
    for title, rows in zip(titles, sheets.values()):
        sheet = document.workbook.sheets[0] if title == titles[0] else document.add_sheet(title)
        if rows:
            _place(document, sheet, _cells(rows, document.workbook.texts, misread))
    if kind == "ods":
        document.has_unread_formulas = partial(bool, b":formula=" in content)
    else:
        document.has_unread_formulas = partial(has_formulas, data, kind)
    notes = [f"Read the values of {name} as .{kind}; its formulas and charts are left out"]
    notes += [f"The sheet {old} is named {new}" for old, new in zip(sheets, titles) if old != new]
    return document, notes


def _sheets_in(data: bytes, name: str, kind: str) -> dict[str, list[list[Any]]]:
    """The rows of each worksheet, from A1."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

    sheets = {}
    try:
        _check_unpacked_size(data, name)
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
        raise SheetfitError(f"{name} is encrypted; save it without a password") from None
    except BaseException:  # a panic in calamine is no Exception
        sheets = {}
    if not sheets:
        raise SheetfitError(
            f"{name} is damaged, encrypted or not a spreadsheet, though it begins as .{kind} "
            "does; open it in a spreadsheet program and save it as .xlsx"
        )
    return sheets


def _ods_content(data: bytes) -> bytes:
    return zipfile.ZipFile(io.BytesIO(data)).read("content.xml")


def _durations(content: bytes) -> dict[str, timedelta]:
    """The durations of an .ods file by their spelling, as calamine gives most of them as text."""
    found = {}
    for spelled in set(re.findall(rb':time-value="([^"]*)"', content)):
        if parts := re.fullmatch(_DURATION, text := spelled.decode()):
            amounts = {unit: float(amount) for unit, amount in parts.groupdict("0").items()}
            with suppress(OverflowError):
                found[text] = timedelta(**amounts) * (-1 if text.startswith("-") else 1)
    return found


def _check_unpacked_size(data: bytes, name: str) -> None:
    if data.startswith(b"PK"):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > limits.UNPACKED_BYTES:
            raise SheetfitError(
                f"{name} unpacks to more than {limits.UNPACKED_BYTES:,} bytes, which is the "
                "limit; split it"
            )


def _legal_titles(names: list[str]) -> list[str]:
    """LibreOffice allows longer names than Excel does."""
    titles: dict[str, str] = {}
    for name in names:
        title = stem = re.sub(r"[][:*?/\\]", "_", name)[:31].strip("'") or "Sheet"
        count = 1
        while title.lower() in titles or title.lower() == "history":
            title = f"{stem[:25]} ({(count := count + 1)})"
        titles[title.lower()] = title
    return list(titles.values())


def _cells(rows: list[list[Any]], pool: Texts, misread: _Misread) -> Cells:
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
        formats.append(
            {
                DATE_FORMATS[kind]: np.array([type(value) is kind for value in column], bool)
                for kind in kinds & DATE_FORMATS.keys()
            }
        )
        plain = (
            to_serial(v) if type(v) in DATE_FORMATS else None if v == "" else v for v in column
        )
        values.append(pool.box_all(plain))
    return Cells(np.array(values).T, formats, [], [])


def _place(document: Document, sheet: Sheet, cells: Cells) -> None:
    height, width = cells.values.shape
    document.workbook.write(sheet, Area(1, 1, height, width), cells.values)
    for column, formats in enumerate(cells.formats, 1):
        for code, rows in formats.items():
            area = Area(1, column, height, column)
            apply_style(document, sheet, area, Style(number_format=code), where=rows[:, None])
    set_widths(document, sheet, _widths(document.workbook.texts, cells))


def _widths(pool: Texts, cells: Cells) -> dict[int, float]:
    """Room for dates and headers. A title that is alone in its row may run on."""
    top = cells.values[:_ROWS_MEASURED]
    shared: Mask = (~is_blank(top)).sum(axis=1) > 1
    widths: dict[int, float] = {}
    for column, (values, formats) in enumerate(zip(top[shared].T, cells.formats), 1):
        texts = [*pool.unbox_all(values[is_text(values)]), *formats]
        widths[column] = min(max(map(len, texts), default=0) + 2, _WIDEST)
    return widths
