"""A workbook file as it is loaded: its cells in the engine, and all else in its package."""

from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from lxml import etree

from sheetfit.engine.model.links import Link, Links
from sheetfit.engine.model.pivots import PivotTable
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Ints
from sheetfit.xlsx.cells.metadata import Metadata
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.parts import workbook_part
from sheetfit.xlsx.parts.shared_strings import read_texts
from sheetfit.xlsx.parts.sheet_loading import load_sheets
from sheetfit.xlsx.parts.sheet_part import SheetPart

if TYPE_CHECKING:
    from sheetfit.xlsx.parts.stylesheet import Stylesheet


class LoadedFile:
    """A package with its workbook. `Document` adds opening and saving.

    Cells, names and tables are edited through `workbook`, and other parts through `package`.
    The package keeps the sheets as they were loaded.
    """

    def __init__(self, package: Package, seed: int | None = None, is_lazy: bool = False) -> None:
        """If `is_lazy`, a sheet that no formula needs is read, and refused, only on first use."""
        self.package, self.name = package, package.name
        self.workbook = workbook = Workbook(workbook_part.uses_1904(package), seed)
        workbook.names.links = Links(self._read_link)
        workbook.settings = workbook.settings._replace(
            iteration=workbook_part.iteration(package), pivot_tables=cache(self._pivot_tables)
        )
        self.shared_texts = read_texts(package)
        self.sheet_parts: dict[Sheet, SheetPart] = {}
        self.loaded_tables: set[str] = set()
        shared = workbook.texts.box_all(self.shared_texts)
        self._reader = ValueReader(workbook, shared, Metadata(package).error_of)
        tabs = workbook_part.tabs(package)
        for tab in tabs:
            if tab.part:
                self._add_part(tab.name, tab.part)
            else:
                workbook.tabs.append(tab.name)
        if not workbook.sheets:
            raise SheetfitError("xlsx.no_worksheet", name=self.name)
        parts = list(self.sheet_parts.values())
        load_sheets(package, parts, self._reader, is_lazy and len(parts) > 1)
        for part in parts:
            self._load_tables(part)
        for name, _ in workbook_part.defined_names(package, workbook):
            workbook.define(name)
        self.saved_names = dict(workbook.names.defined)  # as the package has them
        preferred = [*tabs[workbook_part.active_tab(package) :][:1], *tabs]
        visible = (workbook.sheet(tab.name) for tab in preferred if tab.part and tab.is_visible)
        self.active_sheet = next(visible, workbook.sheets[0])

    def add_sheet(self, name: str) -> Sheet:
        place = len(workbook_part.tabs(self.package))

        def add() -> None:
            added = workbook_part.tabs(self.package)[place:]  # by a try that was interrupted
            part = added[0].part if added else workbook_part.add_worksheet(self.package, name)
            assert part
            self.load_sheet(name, part)

        self.workbook.atomically(add)
        return self.workbook.sheet(name)

    def part_of(self, sheet: Sheet) -> str:
        return self.sheet_parts[sheet].part

    def frame(self, sheet: Sheet) -> Element:
        """The sheet's root element, with an empty `sheetData`. Changes to it are saved."""
        return self.sheet_parts[sheet].frame

    def style_at(self, sheet: Sheet, row: int, column: int) -> int:
        return self.sheet_parts[sheet].styles.at(row, column)

    def styles_in(self, sheet: Sheet, area: Area) -> Ints:
        """Each cell's index in `cellXfs`. An empty cell has that of its row or column."""
        return self.sheet_parts[sheet].styles.within(area)

    def restyle(self, sheet: Sheet, area: Area, styles: int | Ints) -> None:
        """Set the cells' indexes in `cellXfs`."""
        self.sheet_parts[sheet].styles.new.write(area, np.asarray(styles, np.float64))

    def show_rows(self, sheet: Sheet, rows: set[int]) -> None:
        """Unhide rows, and clear the filters that may have hidden them."""
        from sheetfit.xlsx.parts.tables import is_filtered, tables_in

        part, package = self.sheet_parts[sheet], self.package
        part.shown_rows |= rows
        sheet.hidden_rows -= rows
        tables = [package.edit(p) for t, p in tables_in(package, part) if is_filtered(package, p)]
        for holder in (part.frame, *tables):
            for filtering in holder.findall("{*}autoFilter"):
                with suppress(ValueError):
                    area = Area.parse(filtering.get("ref", ""))
                    if any(area.top <= row <= area.bottom for row in rows):
                        etree.strip_elements(filtering, "{*}filterColumn")

    def number_format(self, sheet: Sheet, row: int, column: int) -> str:
        return self.stylesheet.number_format(self.style_at(sheet, row, column))

    @cached_property
    def stylesheet(self) -> "Stylesheet":
        from sheetfit.xlsx.parts.stylesheet import Stylesheet

        return Stylesheet(self.package)

    def _read_link(self, number: int) -> Link | None:
        from sheetfit.xlsx.parts.external_links import read_link

        return read_link(self.package, self._reader, number)

    def _pivot_tables(self, sheet_index: int) -> list[PivotTable]:
        from sheetfit.xlsx.parts.pivot_tables import read_pivot_tables

        parts = [
            part.part for sheet, part in self.sheet_parts.items() if sheet.index == sheet_index
        ]
        date1904 = self.workbook.settings.date1904
        return read_pivot_tables(self.package, parts[0], date1904) if parts else []

    def load_sheet(self, name: str, part: str) -> Sheet:
        """Read a worksheet's part into the workbook, with its tables."""
        sheet_part = self._add_part(name, part)
        sheet_part.load()
        self._load_tables(sheet_part)
        return sheet_part.sheet

    def _add_part(self, name: str, part: str) -> SheetPart:
        sheet = self.workbook.add_sheet(name)
        self.sheet_parts[sheet] = SheetPart(self.package, part, sheet, self._reader)
        return self.sheet_parts[sheet]

    def _load_tables(self, part: SheetPart) -> None:
        if not part.came_with_tables:
            return
        from sheetfit.xlsx.parts.tables import is_filtered, tables_in

        sheet = part.sheet
        for table, table_part in tables_in(self.package, part):
            self.workbook.set_table(table)
            self.loaded_tables.add(table.name)
            if is_filtered(self.package, table_part):
                sheet.filtered = table.area.span(sheet.filtered or table.area)
