"""A workbook together with the file that it came from."""

import os
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from sheetfit import files
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.links import Links
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import NO_RESULT, Ints, identical
from sheetfit.xlsx import pivots, prefixes, signatures, workbook_part
from sheetfit.xlsx.blank import blank_package
from sheetfit.xlsx.cell_metadata import Metadata
from sheetfit.xlsx.cells.changes import changes_in
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.cells.writing import CellWriter
from sheetfit.xlsx.edits import Edits
from sheetfit.xlsx.file_types import suit_extension
from sheetfit.xlsx.hyperlinks import remove_spent_links
from sheetfit.xlsx.links import read_link
from sheetfit.xlsx.markup import Element
from sheetfit.xlsx.package import Package
from sheetfit.xlsx.region_inference import revealed_region
from sheetfit.xlsx.shared_strings import erase_texts, read_texts
from sheetfit.xlsx.sheet_part import SheetPart
from sheetfit.xlsx.sources import SourceFile
from sheetfit.xlsx.stylesheet import Stylesheet
from sheetfit.xlsx.tables import parts


class Document:
    """Cells, names and tables are edited through `workbook`, and other parts through `package`.

    The package keeps the sheets as they were loaded. Each save patches a copy of it.
    """

    def __init__(self, package: Package, seed: int | None = None) -> None:
        self.package, self.name = package, package.name
        self.notes: list[str] = []  # what saving did that the user should know
        # Of an .xls, .xlsb or .ods file it holds only the results.
        self.has_unread_formulas: Callable[[], bool] = lambda: False
        self.workbook = workbook = Workbook(workbook_part.uses_1904(package), seed)
        workbook.names.links = Links(partial(read_link, package, workbook))
        self._source: SourceFile | None = None
        self._signed = package.copy() if signatures.is_signed(package) else None
        self._texts = read_texts(package)
        shared = workbook.texts.box_all(self._texts)
        reader = ValueReader(workbook, shared, Metadata(package).error_of)
        self._parts: dict[Sheet, SheetPart] = {}
        self._loaded_tables: set[str] = set()
        tabs = workbook_part.tabs(package)
        for tab in tabs:
            if tab.part:
                self._load(tab.name, tab.part, reader)
            else:
                workbook.tabs.append(tab.name)
        if not workbook.sheets:
            raise SheetfitError(f"{self.name} has no worksheet; use the workbook that has the data")
        for name, _ in workbook_part.defined_names(package, workbook):
            workbook.define(name)
        workbook.has_macros = package.find("vbaProject") is not None
        workbook.find_region = lambda: revealed_region(workbook, lambda: Document(package).workbook)
        if workbook_part.rounds_as_displayed(package):
            from sheetfit.xlsx.precision import as_shown

            workbook.as_shown = partial(as_shown, self)
        preferred = [*tabs[workbook_part.active_tab(package) :][:1], *tabs]
        shown = (workbook.sheet(tab.name) for tab in preferred if tab.part and tab.is_visible)
        self.active_sheet = next(shown, workbook.sheets[0])

    @classmethod
    def open(
        cls, source: files.Source, seed: int | None = None, name: str | None = None
    ) -> "Document":
        data = files.read_bytes(source)
        document = cls(Package.open(data, name or files.name_of(source)), seed)
        document.came_from(source, data)
        return document

    @classmethod
    def new(cls, sheet: str = "Sheet1", seed: int | None = None) -> "Document":
        package = blank_package("the new workbook")
        workbook_part.add_worksheet(package, sheet)
        return cls(package, seed)

    def add_sheet(self, name: str) -> Sheet:
        reader = ValueReader(self.workbook, np.zeros(0), lambda mark: None)  # it has no cells
        place = len(workbook_part.tabs(self.package))

        def add() -> None:
            added = workbook_part.tabs(self.package)[place:]  # by a try that was interrupted
            part = added[0].part if added else workbook_part.add_worksheet(self.package, name)
            assert part
            self._load(name, part, reader)

        self.workbook.atomically(add)
        return self.workbook.sheet(name)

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

    def number_format(self, sheet: Sheet, row: int, column: int) -> str:
        return self.stylesheet.number_format(self.style_at(sheet, row, column))

    @cached_property
    def stylesheet(self) -> Stylesheet:
        return Stylesheet(self.package)

    def to_bytes(self, recalculated: bool = False) -> bytes:
        """With `recalculated`, each formula gets our result even where the saved one agrees."""
        package, notes = self._patched(recalculated)
        self._note(notes)
        return package.to_bytes()

    def save(
        self, target: files.Target, recalculated: bool = False, overwrite: bool = False
    ) -> None:
        """Only `overwrite` replaces a source that is signed, or that another has saved since."""
        if path := files.path_of(target):
            self.workbook.move(os.path.abspath(path))
        package, notes = self._patched(recalculated)
        if isinstance(target, str | os.PathLike):
            suit_extension(package, target)
        data = package.to_bytes()
        source = self._source if self._source and self._source.is_same(target) else None
        old = source.content() if source else None
        if source and old and not overwrite:
            source.check_unchanged(old, self.name)
            if signatures.REMOVED in notes and signatures.is_signed(Package.open(old, self.name)):
                raise signatures.refusal(self.name)
        if isinstance(target, str | os.PathLike):
            files.write_atomically(target, data)
        else:
            files.write_to_handle(target, data, old)
        if source:
            source.now_holds(data)
        self._note(notes)

    def came_from(self, source: files.Source, data: bytes) -> None:
        """Remember the file that these bytes were read from."""
        path = files.path_of(source)
        self._source = SourceFile(source, data)
        self.workbook.move(os.path.abspath(path) if path else self.name)

    def update_table_headers(self, table: Table) -> None:
        """Name a table's columns after its header cells, and rewrite the formulas that use them."""
        from sheetfit.xlsx.tables.headers import keep_in_step

        keep_in_step(self.package, self.workbook, table, is_new=False)

    def _note(self, notes: list[str]) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def _load(self, name: str, part: str, reader: ValueReader) -> Sheet:
        sheet = self.workbook.add_sheet(name)
        self._parts[sheet] = SheetPart(self.package, part, sheet, reader)
        for table, table_part in parts.tables_in(self.package, self._parts[sheet]):
            self.workbook.set_table(table)
            self._loaded_tables.add(table.name)
            if parts.is_filtered(self.package, table_part):
                sheet.filtered = table.area.span(sheet.filtered or table.area)
        return sheet

    def _save_tables(self) -> None:
        if not (known := self.workbook.names.tables):
            return
        from sheetfit.xlsx.tables.columns import describe_columns
        from sheetfit.xlsx.tables.headers import keep_in_step

        for table in list(known.values()):
            keep_in_step(self.package, self.workbook, table, table.name not in self._loaded_tables)
        for table in known.values():
            parts.save_table(self.package, self._parts[table.sheet], table)
            describe_columns(self.package, self.workbook, table)

    def _patched(self, recalculated: bool) -> tuple[Package, list[str]]:
        """The package to save, and what the user should know of it."""
        workbook = self.workbook
        self._save_tables()
        workbook_part.save_names(self.package, workbook)
        workbook.calculate()
        for part in self._parts.values() if workbook.is_edited else ():
            remove_spent_links(self.package, workbook, part)
        package = self.package.copy()
        metadata, lacks_results, writers = Metadata(package), False, []
        edits = Edits(workbook)
        for sheet, part in self._parts.items():
            results = sheet.values if recalculated else workbook.results_to_save(sheet)
            lacks_results |= _lacks_results(sheet, results)
            prefixed = prefixes.prefixed_runs(workbook, sheet)
            changes = changes_in(sheet, results, part.styles.new, part.shared, prefixed.values())
            edits.add(sheet, results, changes)
            prefixes.prefix_rules(workbook, part)
            if changes is not None or part.has_new_frame:
                writers.append(writer := CellWriter(sheet, workbook.texts, metadata, prefixed))
                package.write(part.part, part.patched(changes, writer))
        # Excel repairs a file whose calculation chain is out of date, but rebuilds a missing one.
        if any(w.has_changed_formulas for w in writers) and (chain := package.find("calcChain")):
            package.remove(chain)
        # A request that the file came with stays while any saved result stands in for our own.
        if lacks_results or (writers and not workbook.saved_results.reasons):
            workbook_part.calculate_on_opening(package, lacks_results)
        prefixes.prefix_names(package, workbook)
        notes = self._update_copies(package, edits) if edits.is_any else []
        if self._signed and not package.has_same_parts(self._signed):
            signatures.remove_signatures(package)
            notes.append(signatures.REMOVED)
        return package, notes

    def _update_copies(self, package: Package, edits: Edits) -> list[str]:
        """See to the parts that hold copies of cells."""
        erase_texts(package, self._texts, edits.removed_texts)
        if any("drawing" in part.lower() for part in package):
            from sheetfit.xlsx.chart_caches import ChartCaches

            caches = ChartCaches(package, edits, self.number_format)
            caches.update_charts()
            for sheet, part in self._parts.items():
                caches.update_text_boxes(sheet, part.part)
        return pivots.refresh_on_opening(package, edits)


def _lacks_results(sheet: Sheet, results: Grid) -> bool:
    return any(identical(results.read(area), NO_RESULT).any() for area in sheet.owners.blocks())
