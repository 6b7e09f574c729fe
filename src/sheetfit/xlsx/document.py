"""A workbook together with the file that it came from."""

from functools import partial

import numpy as np

from sheetfit.engine.grid import Grid
from sheetfit.engine.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import NO_RESULT, Boxed, Ints, identical
from sheetfit.xlsx import files, refusals, structure, tables
from sheetfit.xlsx.archive import Damaged
from sheetfit.xlsx.blank import blank_package
from sheetfit.xlsx.cells.changes import changes_in
from sheetfit.xlsx.cells.strings import shared_strings
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.extensions import suit_extension
from sheetfit.xlsx.markup import Element
from sheetfit.xlsx.metadata import Metadata
from sheetfit.xlsx.package import Package
from sheetfit.xlsx.regions import revealed_region
from sheetfit.xlsx.sheet_part import SheetPart


class Document:
    """Cells, names and tables are edited through `workbook`, and other parts through `package`.

    The package keeps the sheets as they were loaded. Each save patches a copy of it.
    """

    def __init__(self, package: Package, seed: int | None = None) -> None:
        self.package, self.name = package, package.name
        self.notes: list[str] = []  # what saving did that the user should know
        self.has_unread_formulas = False  # it holds only the results of an .xls, .xlsb or .ods file
        self.workbook = workbook = Workbook(structure.uses_1904(package), seed)
        self._reader = ValueReader(workbook, self._shared_strings(), Metadata(package).error_of)
        self._parts: dict[Sheet, SheetPart] = {}
        self._loaded_tables: set[str] = set()
        tabs = structure.tabs(package)
        for tab in tabs:
            if tab.part:
                self._load(tab.name, tab.part)
            else:
                workbook.tabs.append(tab.name)
        if not workbook.sheets:
            raise SheetfitError(f"{self.name} has no worksheet; use the workbook that has the data")
        for name, _ in structure.defined_names(package, workbook):
            workbook.define(name)
        workbook.has_macros = package.find("vbaProject") is not None
        workbook.find_region = lambda: revealed_region(workbook, lambda: Document(package).workbook)
        if structure.rounds_as_displayed(package):
            from sheetfit.xlsx.precision import as_shown

            workbook.as_shown = partial(as_shown, self)
        preferred = [*tabs[structure.active_tab(package) :][:1], *tabs]
        shown = (workbook.sheet(tab.name) for tab in preferred if tab.part and tab.is_visible)
        self.active_sheet = next(shown, workbook.sheets[0])

    @classmethod
    def open(
        cls, source: files.Source, seed: int | None = None, name: str | None = None
    ) -> "Document":
        return cls(Package.open(files.read_bytes(source), name or files.name_of(source)), seed)

    @classmethod
    def new(cls, sheet: str = "Sheet1", seed: int | None = None) -> "Document":
        package = blank_package("the new workbook")
        structure.add_worksheet(package, sheet)
        return cls(package, seed)

    def add_sheet(self, name: str) -> Sheet:
        return self._load(name, structure.add_worksheet(self.package, name))

    def part_of(self, sheet: Sheet) -> str:
        return self._parts[sheet].part

    def frame(self, sheet: Sheet) -> Element:
        """The sheet's lxml root, with an empty `sheetData`. Changes to it are saved."""
        return self._parts[sheet].frame

    def style_at(self, sheet: Sheet, row: int, column: int) -> int:
        return int(self.styles_in(sheet, Area.cell(row, column))[0, 0])

    def styles_in(self, sheet: Sheet, area: Area) -> Ints:
        """Each cell's index in `cellXfs`. An empty cell has that of its row or column."""
        return self._parts[sheet].styles.within(area)

    def restyle(self, sheet: Sheet, area: Area, styles: int | Ints) -> None:
        self._parts[sheet].styles.new.write(area, np.asarray(styles, np.float64))

    def to_bytes(self, recalculated: bool = False) -> bytes:
        """With `recalculated`, each formula gets our result even where the saved one agrees."""
        return self._patched(recalculated).to_bytes()

    def save(self, path: files.FilePath, recalculated: bool = False) -> None:
        package = self._patched(recalculated)
        suit_extension(package, path)
        files.write_atomically(path, package.to_bytes())

    def _shared_strings(self) -> Boxed:
        part = self.package.find("sharedStrings")
        try:
            return self.workbook.texts.box_all(
                shared_strings(self.package.read(part)) if part else ()
            )
        except (Damaged, UnicodeDecodeError):
            raise refusals.damaged(self.name, "its texts cannot be read") from None

    def _load(self, name: str, part: str) -> Sheet:
        sheet = self.workbook.add_sheet(name)
        self._parts[sheet] = SheetPart(self.package, part, sheet, self._reader)
        for table, table_part in tables.tables_in(self.package, self._parts[sheet]):
            self.workbook.set_table(table)
            self._loaded_tables.add(table.name)
            if tables.is_filtered(self.package, table_part):
                sheet.filtered = table.area.span(sheet.filtered or table.area)
        return sheet

    def _save_tables(self) -> None:
        if not (known := self.workbook.names.tables):
            return
        from sheetfit.xlsx.table_headers import keep_in_step

        for table in list(known.values()):
            keep_in_step(self.package, self.workbook, table, table.name not in self._loaded_tables)
        for table in known.values():
            tables.save_table(self.package, self._parts[table.sheet], table)

    def _patched(self, recalculated: bool) -> Package:
        workbook = self.workbook
        self._save_tables()
        structure.save_names(self.package, workbook)
        workbook.calculate()
        package = self.package.copy()
        metadata, lacks_results, writers = Metadata(package), False, []
        for sheet, part in self._parts.items():
            results = sheet.values if recalculated else workbook.results_to_save(sheet)
            lacks_results |= _lacks_results(sheet, results)
            changes = changes_in(sheet, results, part.styles.new, part.shared)
            if changes is not None or part.has_new_frame:
                writers.append(writer := CellWriter(sheet, workbook.texts, metadata))
                package.write(part.part, part.patched(changes, writer))
        # Excel repairs a file whose calculation chain is out of date, but rebuilds a missing one.
        if any(w.has_changed_formulas for w in writers) and (chain := package.find("calcChain")):
            package.remove(chain)
        # A request that the file came with stays while any saved result stands in for our own.
        if lacks_results or (writers and not workbook.saved_results.reasons):
            structure.calculate_on_opening(package, lacks_results)
        return package


def _lacks_results(sheet: Sheet, results: Grid) -> bool:
    return any(identical(results.read(area), NO_RESULT).any() for area in sheet.owners.blocks())
