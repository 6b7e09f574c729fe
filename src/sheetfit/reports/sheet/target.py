"""The cells where a report is to stand: finding them, and clearing them."""

import re
from collections.abc import Sequence
from itertools import count

from sheetfit.data.notes import list_addresses
from sheetfit.engine.model.grid import Grid
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.reports.model.layout import Piece, ReportLayout
from sheetfit.reports.sheet import edit_tracking
from sheetfit.reports.sheet.records import Record
from sheetfit.values import BLANK, Mask, is_blank
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting import merged_cells


def corner_of(document: Document, to: str | bool | None, new_name: str) -> Address:
    """A report's first cell, from "Sheet!A1", a sheet's name, a cell, or True for a new sheet."""
    sheets = document.workbook.names.sheets
    if not isinstance(to, str):
        names = (f"{new_name} {n}" if n > 1 else new_name for n in count(1))
        return Address(next(name for name in names if name.lower() not in sheets), Area.cell(1, 1))
    name, _, cell = to.rpartition("!")
    if not name and (cell.lower() in sheets or not re.fullmatch(r"(?i)\$?[A-Z]{1,3}\$?\d+", cell)):
        name, cell = cell, "A1"
    if re.fullmatch("'.+'", name):
        name = name[1:-1].replace("''", "'")
    try:
        area = Area.parse(cell or "A1")
    except ValueError:
        raise SheetfitError("reports.bad_place", to=to) from None
    sheet = sheets.get(name.lower()) if name else document.active_sheet
    return Address(sheet.name if sheet else name, Area.cell(area.top, area.left))


def check_position(document: Document, layout: ReportLayout, areas: Sequence[Area]) -> None:
    """Refuse a report that runs off the sheet or covers its data or a table, even to overwrite."""
    if not all(area.on_sheet for area in areas):
        raise SheetfitError("reports.off_sheet")
    covered = AddressSet(Address(layout.sheet, area) for area in areas)
    for cells in layout.report.inputs.values():
        if cells.sheet == layout.sheet and covered.overlaps(cells):
            raise SheetfitError("reports.covers_data", cells=cells)
    for table in document.workbook.names.tables.values():
        cells = Address(table.sheet.name, table.area)
        if covered.overlaps(cells):
            raise SheetfitError("reports.covers_table", cells=cells)


class TargetSheet:
    """The existing sheet that a report goes on, with the earlier reports that it replaces."""

    def __init__(self, document: Document, name: str, earlier: Sequence[Record]) -> None:
        self.document, self.sheet = document, document.workbook.sheet(name)
        self.ours: list[Area] = []
        self.marks: dict[Area, str] = {}
        self.blocks: list[Area] = []
        self._free = Grid()
        for record in earlier:
            if corner := record.corner(document):
                self._add_earlier_report(record, corner)

    def typed_over(self, piece: Piece) -> bool:
        """True if an earlier report had this very piece, and the user has typed over it."""
        return piece.area in self.marks and bool(self.foreign([piece.area]))

    def is_ours(self, area: Area) -> Mask:
        """A mask of the cells that hold what an earlier report wrote."""
        return ~is_blank(self._free.read(area))

    def foreign(self, areas: Sequence[Area]) -> list[Area]:
        """The cells in these areas that hold something that we did not write."""
        found: list[Area] = []
        for area in areas:
            taken = ~is_blank(self.sheet.read(area)) & ~self.is_ours(area)
            if taken.any():
                found += edit_tracking.masked_areas(area, taken)
        return found

    def check_free(self, areas: Sequence[Area], code: str) -> None:
        """Raise the error of this code if the user has values or merged cells in the areas."""
        merged = [m for m in self.sheet.merged if any(map(m.overlap, areas))]
        theirs = [m for m in merged if all(block.overlap(m) != m for block in self.blocks)]
        if taken := self.foreign(areas) or theirs:
            cells = list_addresses([Address(self.sheet.name, area) for area in taken])
            raise SheetfitError(code, cells=cells)

    def clear(self, areas: Sequence[Area]) -> None:
        """Empty the earlier reports' cells and these areas."""
        merged_cells.unmerge(self.document, self.sheet, [*areas, *self.blocks])
        for area in [*self.ours, *(area for area in areas if self.foreign([area]))]:
            self.document.workbook.write(self.sheet, area, BLANK)

    def unstyle(self, areas: Sequence[Area]) -> None:
        """Remove the formatting of the empty cells in these areas."""
        for area in areas:
            for empty in edit_tracking.masked_areas(area, is_blank(self.sheet.read(area))):
                self.document.restyle(self.sheet, empty, 0)

    def _add_earlier_report(self, record: Record, corner: Address) -> None:
        """Note an earlier report's blocks, and which of its cells are still as it wrote them."""
        self.blocks += record.areas(corner).values()
        for mark in record.marks:
            area = edit_tracking.area_of(mark, corner.area)
            self.marks[area] = mark
            same = edit_tracking.untouched(self.document.workbook, self.sheet, mark, corner.area)
            for stretch in edit_tracking.masked_areas(area, same):
                self.ours.append(stretch)
                self._free.write(stretch, 1.0)
