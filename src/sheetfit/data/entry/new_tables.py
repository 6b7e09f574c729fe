"""Writing a data frame as a new Excel table."""

import re
from itertools import count

from sheetfit.data.importing.new_workbooks import column_widths
from sheetfit.data.importing.python_rows import cells_of_rows
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.number_formats import show_as
from sheetfit.xlsx.formatting.styles import set_widths
from sheetfit.xlsx.table_headers import update_headers

_MARGIN = 4  # characters beside a header, for its filter button
_TABLE_NAME = r"[^\W\d][\w.]{0,254}"
_LIKE_A_CELL = r"(?i)[A-Z]{1,3}\d+|R\d*(C\d*)?|C\d*|TRUE|FALSE"


def write_table(
    document: Document, sheet: Sheet, corner: Area, frame: object, name: str | None, overwrite: bool
) -> Address:
    """Write a frame with its headers from a corner, make it a table, and give the table's cells."""
    workbook = document.workbook
    name = _checked_name(name, {taken.lower() for taken in workbook.names})
    cells, has_header = cells_of_rows(frame, workbook)
    if has_header is False:
        raise SheetfitError("template.no_headers")
    written = Area.sized(corner.top, corner.left, *cells.values.shape)
    area = written._replace(bottom=max(written.bottom, written.top + 1))  # a table has a row
    _check_room(document, sheet, area, overwrite)
    with document.compound_edit():
        workbook.write(sheet, area, None)
        workbook.write(sheet, written, cells.values)
        widths = column_widths(workbook.texts, cells, _MARGIN)
        set_widths(document, sheet, {area.left + place - 1: w for place, w in widths.items()})
        for column, formats in enumerate(cells.formats, area.left):
            for code, rows in formats.items():
                part = written._replace(left=column, right=column)
                show_as(document, sheet, part, code, where=rows[:, None])
        table = Table(name, sheet, area, ())
        workbook.set_table(table)
        update_headers(document, table, is_new=True)
    return Address(sheet.name, area)


def _checked_name(name: str | None, taken: set[str]) -> str:
    if name is None:
        return next(free for n in count(1) if (free := f"Table{n}").lower() not in taken)
    if not re.fullmatch(_TABLE_NAME, name) or re.fullmatch(_LIKE_A_CELL, name):
        raise SheetfitError("template.bad_table_name", name=name)
    if name.lower() in taken:
        raise SheetfitError("template.table_name_taken", name=name)
    return name


def _check_room(document: Document, sheet: Sheet, area: Area, overwrite: bool) -> None:
    """Refuse an area with a table or merged cells, or unless `overwrite`, with any value."""
    workbook, address = document.workbook, Address(sheet.name, area)
    for table in workbook.names.tables.values():
        if table.sheet is sheet and table.area.overlap(area):
            raise SheetfitError("template.on_table", cells=address, name=table.name)
    if sheet.has_merged_cells_in(area):
        raise SheetfitError("template.on_merged", cells=address)
    workbook.check_edit(sheet, area, (), clears=False)
    if not overwrite and not is_blank(workbook.read(sheet, area)).all():
        raise SheetfitError("template.occupied", cells=address)
