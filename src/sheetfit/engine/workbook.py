"""A workbook in memory: edit it, and read results that are calculated when they are asked for."""

import os
from collections.abc import Callable, Container
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.engine import precedents, spills, typing_in
from sheetfit.engine.evaluator import Evaluator
from sheetfit.engine.frame import NoResult
from sheetfit.engine.grid import EVERYWHERE, Grid
from sheetfit.engine.names import DefinedName, Names, Table
from sheetfit.engine.runs import Formula, Mode, Run
from sheetfit.engine.saved_results import DEPENDS, Problem, SavedResults
from sheetfit.engine.scheduler import Steps
from sheetfit.engine.sheet import Sheet
from sheetfit.engine.upkeep import Upkeep
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.printer import to_file
from sheetfit.formula.regions import UNITED_STATES, Region
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place
from sheetfit.functions.operands import as_array
from sheetfit.functions.signals import Unsupported
from sheetfit.values import PENDING, TRUE, Boxed, Texts, Value, bits, is_blank


class NotCalculated(SheetfitError):
    """A result was asked for that cannot be calculated."""


class Workbook:
    def __init__(self, date1904: bool = False, seed: int | None = None) -> None:
        self.date1904 = date1904
        self.seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        self.keeps_volatile = False  # RAND and NOW keep their saved results; set before reading
        self.deadline: float | None = None  # by time.monotonic
        self.usual_region = UNITED_STATES  # the user's own; set before reading
        self.find_region: Callable[[], Region] = lambda: self.usual_region
        self.as_shown: Callable[[Sheet, Place, Place, Boxed], Boxed] | None = None
        self.has_macros = False
        self.path = ""  # of its file, as far as it is known
        self.sheets: list[Sheet] = []
        self.tabs: list[str] = []  # the names of all sheets in order, chart sheets too
        self.texts, self.names = Texts(), Names()
        self.is_edited = False
        self.saved_results, self.evaluator = SavedResults(self), Evaluator(self)
        self.upkeep = Upkeep(self)

    @cached_property
    def region(self) -> Region:
        """How text and numbers are converted. It is settled when a formula first needs it."""
        return self.find_region()

    # Structure

    def sheet(self, name: str) -> Sheet:
        return self.names.sheet(name)

    def add_sheet(self, name: str) -> Sheet:
        self.sheets.append(sheet := Sheet(name, len(self.sheets)))
        self.names.sheets[name.lower()] = sheet
        self.tabs.append(name)
        if self.evaluator.compiled and precedents.is_called(self.names, "INDIRECT", "SHEETS"):
            self._redefining(True)
        return sheet

    def define(self, name: DefinedName) -> None:
        key = (name.sheet, name.name.lower())
        self._redefining(key in self.names.defined)
        self.names.defined[key] = name

    def set_table(self, table: Table) -> None:
        """Add a table, or replace the one of that name."""
        old = self.names.tables.get(table.name.lower())
        self._redefining(old is not None)
        self.names.tables[table.name.lower()] = table

    def move(self, path: str) -> None:
        """Give the workbook another file, which CELL("filename") tells of."""
        is_new, self.path = path != self.path, path
        if is_new and self.evaluator.compiled and precedents.is_called(self.names, "CELL"):
            self.upkeep.start_afresh()

    # Edits

    def write(self, sheet: Sheet, area: Area, values: Any) -> None:
        """Put in constants: one Python value for all, rows of them, or a boxed 2-D array."""
        if isinstance(values, list):
            values = np.array([self.texts.box_all(row) for row in values])
        elif not isinstance(values, np.ndarray):
            values = self.texts.box(values)
        if np.ndim(values) == 0 and is_blank(np.array(values)):
            for part, _ in list(sheet.values.columns(area)):
                self._make_way(sheet, part, area)
            return
        _check_size(area)
        block = np.broadcast_to(values, (area.height, area.width))
        if self.as_shown:
            down, across = np.ogrid[area.top : area.bottom + 1, area.left : area.right + 1]
            with suppress(Unsupported):
                block = self.as_shown(sheet, down, across, block)
        if (bits(block) != bits(sheet.read(area))).any() or sheet.runs_in(area):
            self._make_way(sheet, area, area)
            sheet.values.write(area, block)

    def fill(self, sheet: Sheet, area: Area, formula: Node, mode: Mode | None = None) -> None:
        """Put a formula in the area's first cell, and fill the rest from it.

        Without a mode it means what it would if typed into current Excel. With Mode.ARRAY the
        area is one block.
        """
        formula = self.as_typed(sheet, area, formula)
        _check_size(area)
        mode = mode or typing_in.mode_of(formula, self.names, sheet)
        written = Formula(to_file(formula), area.top, area.left, mode)
        self._make_way(sheet, area, area)
        if mode is Mode.ARRAY or (mode is Mode.DYNAMIC and area.size == 1):
            sheet.add_array(written, area)
        elif area.size == 1:
            sheet.add_run(written, area.top, area.left)
        else:
            down, across = np.indices((area.height, area.width)).reshape(2, -1)
            sheet.add_formulas(down + area.top, across + area.left, 0 * down, [written])

    def as_typed(self, sheet: Sheet, area: Area, formula: Node) -> Node:
        """The formula as `fill` would store it. Refuses one that Excel would."""
        formula = typing_in.with_table_named(formula, self.names.table_at(sheet, *area[:2]))
        typing_in.check(formula, self.names, sheet)
        return formula

    def check_edit(self, sheet: Sheet, area: Area, gone: Container[Run], clears: bool) -> list[Run]:
        """Refuse as an edit of the area would, and give the array formulas that it replaces."""
        if not clears:
            _check_size(area)
        arrays = [run for run in sheet.runs_in(area) if run.block and run not in gone]
        _check_whole(arrays, area)
        return arrays

    def trial(self) -> AbstractContextManager[None]:
        """Edits of cells made inside this `with` block are undone at its end."""
        self.calculate()
        return self.upkeep.trial()

    # Results

    def calculate(self) -> None:
        """Bring every cell up to date."""
        self.upkeep.settle([(sheet, EVERYWHERE) for sheet in self.sheets])

    def read(self, sheet: Sheet, area: Area) -> Boxed:
        """Boxed values, shaped (rows, columns). A number is itself, and all else is some NaN."""
        _check_size(area)
        self.upkeep.settle([(sheet, area)])
        return sheet.read(area).copy()

    def occupied(self, sheet: Sheet, area: Area) -> Area:
        """Whole columns or rows cut to the part that holds values. Any other area is as it is."""
        if area.height < limits.ROWS and area.width < limits.COLUMNS:
            return area
        self.upkeep.settle([])  # what spills takes its room
        used = sheet.used(area) or Area.cell(area.top, area.left)
        return area._replace(
            bottom=used.bottom if area.height == limits.ROWS else area.bottom,
            right=used.right if area.width == limits.COLUMNS else area.right,
        )

    def values(self, sheet: Sheet, area: Area) -> list[list[Value]]:
        """Rows of Python values; None for a blank, and for a cell that cannot be calculated."""
        return self.texts.unbox_all(self.read(sheet, area)).tolist()

    def value(self, sheet: Sheet, row: int, column: int) -> Value:
        self.upkeep.settle([(sheet, Area.cell(row, column))])
        return self.texts.unbox(sheet.values.get(row, column))

    def evaluate(self, formula: Node, sheet: Sheet, row: int = 1, column: int = 1) -> Boxed:
        """What a formula would give if typed into that cell, as in `read`. It is not put there."""
        typing_in.check(formula, self.names, sheet)
        run = Run(sheet, Formula("", row, column, Mode.DYNAMIC, formula), row, column, None)
        results: list[Boxed] = []

        def steps() -> Steps:
            result = yield from self.evaluator.result(run, row, column)
            results.append(as_array(result)[0])

        self.upkeep.settle([])
        try:
            self.upkeep.complete(steps())
        except (NoResult, Unsupported) as failure:
            reason = DEPENDS if isinstance(failure, NoResult) else failure
            raise NotCalculated(f"the formula is not calculated: {reason}") from None
        return np.where(is_blank(results[0]), 0.0, results[0])

    def problems(self) -> list[Problem]:
        """The cells that could not be calculated, of those that have been asked for."""
        return list(self.saved_results.problems())

    def results_to_save(self, sheet: Sheet) -> Grid:
        self.calculate()
        return self.saved_results.to_save(sheet)

    def precedents(self, sheet: Sheet, row: int, column: int) -> list[Address]:
        """The cells that a formula cell refers to, also by way of names, OFFSET and INDIRECT."""
        if (run := sheet.run_at(row, column)) is None:
            return []
        row, column = (run.rows, run.columns) if run.block else (row, column)
        reading = precedents.read(run, self.names)
        refs = [precedent.at(row, column) for precedent in reading.precedents]
        if reading.roams:
            self.upkeep.settle([(sheet, Area.cell(row, column))])
            try:
                self.evaluator.at.forget()
                self.upkeep.complete(self.evaluator.result(run, row, column))
                refs += self.evaluator.at.reached
            except (NoResult, Unsupported):
                pass
        return list(dict.fromkeys(Address(ref.sheet.name, ref.bounds) for ref in refs))

    def _make_way(self, sheet: Sheet, area: Area, whole_edit: Area) -> None:
        """Empty an area that is about to be written."""
        arrays = [run for run in sheet.runs_in(area) if run.block]
        _check_whole(arrays, whole_edit)
        for run in arrays:
            block = run.bounds
            spills.vacate(sheet, run, block)
            self.upkeep.changes.append((sheet, block))
            if not whole_edit.holds(block.top, block.left):  # it finds its way blocked
                run.block = Area.cell(block.top, block.left)
                sheet.owners.write(run.block, float(run.id))
                sheet.values.write(run.block, PENDING)
                sheet.edited.append(run.block)
                self.upkeep.to_spill.add(run)
                self.saved_results.touched[sheet].write(run.block, TRUE)
        sheet.values.clear(area)
        sheet.owners.clear(area)
        sheet.edited.append(area)
        self.saved_results.touched[sheet].write(area, TRUE)
        self.upkeep.changes.append((sheet, area))
        self.is_edited = True

    def _redefining(self, replaces: bool) -> None:
        if self.evaluator.compiled or replaces:
            self.upkeep.start_afresh()


def _check_size(area: Area) -> None:
    if not area.on_sheet:
        raise SheetfitError("the cells would lie beyond the edge of the sheet")
    if area.size > limits.ARRAY_CELLS:
        raise SheetfitError(
            f"{area} is more than {limits.ARRAY_CELLS:,} cells; take a smaller range"
        )


def _check_whole(arrays: list[Run], edit: Area) -> None:
    for run in arrays:
        if run.formula.mode is Mode.ARRAY and run.bounds.overlap(edit) != run.bounds:
            where = Address(run.sheet.name, run.bounds)
            raise SheetfitError(f"{where} is one array formula; change all of it or none")
