"""Converting to and from openpyxl's workbooks, by way of a file in memory."""

import io
from copy import copy, deepcopy
from math import isfinite
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.writer.excel import ExcelWriter

from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.document import Document


def from_openpyxl(workbook: Workbook, seed: int | None = None) -> Document:
    """A document with the content of an openpyxl workbook, which is left as it was."""
    if workbook.read_only or workbook.write_only:
        raise SheetfitError("xlsx.openpyxl_streaming")
    if not workbook.worksheets:
        raise SheetfitError("xlsx.openpyxl_no_sheet")
    file = io.BytesIO()
    ExcelWriter(_copy_to_save(workbook), ZipFile(file, "w")).save()
    return Document.open(file.getvalue(), seed=seed, name=Message("xlsx.openpyxl_workbook"))


def to_openpyxl(document: Document, values: bool = False) -> Workbook:
    """An openpyxl workbook with the formulas, or with `values` their results, never both."""
    return load_workbook(
        io.BytesIO(document.to_bytes(recalculated=values)),
        data_only=values,
        keep_vba=document.package.find("vbaProject") is not None,
    )


# What follows reaches into openpyxl's private attributes, which have no types.


def _copy_to_save(workbook: Any) -> Any:
    """A copy of the workbook, as saving closes its pictures and fixes its tables' headers."""
    duplicate = copy(workbook)
    duplicate._pivots = []
    duplicate._sheets = [copy(sheet) for sheet in workbook._sheets]
    for sheet in duplicate._sheets:
        sheet._parent = duplicate
        if sheet in duplicate.chartsheets:
            continue
        sheet._cells = {place: _cell_to_save(cell, sheet) for place, cell in sheet._cells.items()}
        sheet._images = [_picture_to_save(picture) for picture in sheet._images]
        sheet._tables = type(sheet._tables)({t.name: deepcopy(t) for t in sheet._tables.values()})
    return duplicate


def _cell_to_save(cell: Any, sheet: Any) -> Any:
    """The cell, or a copy with its number as text where openpyxl's 16 digits are too few."""
    value = cell._value
    if isinstance(value, float) and isfinite(value) and float(f"{value:.16g}") != value:
        cell = copy(cell)
        cell._value = repr(float(value))
    if cell.hyperlink:  # it is listed on the sheet that its cell belongs to
        cell = copy(cell)
        cell.parent, cell._hyperlink = sheet, copy(cell.hyperlink)
    return cell


def _picture_to_save(picture: Any) -> Any:
    duplicate = copy(picture)
    if isinstance(picture.ref, io.BytesIO):
        duplicate.ref = io.BytesIO(picture.ref.getvalue())
    return duplicate
