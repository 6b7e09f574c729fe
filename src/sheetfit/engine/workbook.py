"""A workbook in memory: edit it, and read results that are calculated when they are asked for."""

import os
import threading
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar
from weakref import WeakSet

import numpy as np

from sheetfit import limits
from sheetfit.engine.evaluation.context import NoResult
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import CalcSettings, Contents, Rounding
from sheetfit.engine.model.data_tables import is_table_call
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.grid import EVERYWHERE, Grid
from sheetfit.engine.model.names import DefinedName, Table
from sheetfit.engine.model.results import Problem
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import Dependants, SheetArea
from sheetfit.engine.recalc.garbage import GarbageCollector
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.engine.scheduling.calculator import Calculator
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area, areas_of_cells
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place
from sheetfit.functions.signals import Unsupported
from sheetfit.i18n.messages import Message
from sheetfit.values import PENDING, Boxed, Ints, Value, bits, is_blank

if TYPE_CHECKING:
    from sheetfit.engine.what_if.scenarios import Scenarios

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class NotCalculated(SheetfitError):
    """A result was asked for that cannot be calculated."""


def _guarded(
    method: Callable[Concatenate["Workbook", Arguments], Returned],
) -> Callable[Concatenate["Workbook", Arguments], Returned]:
    """Let one thread at a time into a method, and first recover from any interrupted call."""

    @wraps(method)
    def guarded(self: "Workbook", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with self._lock:
            try:
                if self._transactions.is_interrupted:
                    self._invalidation.recover()
                return method(self, *args, **kwargs)
            except SheetfitError:  # a refusal, which leaves all in order
                raise
            except BaseException:
                self._transactions.is_interrupted = True
                raise

    return guarded


class Workbook(Contents):
    """The engine's interface: a workbook's contents, with their results kept up to date."""

    def __init__(self, date1904: bool = False, seed: int | None = None) -> None:
        seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        super().__init__(CalcSettings(date1904, seed))
        self._dependants = Dependants(self)
        self._evaluator = Evaluator(self, self._dependants.add_dynamic_read)
        self._saved_results = SavedResults(self._evaluator)
        self._invalidation = Invalidation(self._evaluator, self._dependants, self._saved_results)
        self._transactions = self._invalidation.transactions
        self._calculator = Calculator(
            self._evaluator, self._saved_results, self._invalidation, self.fork
        )
        self._collector: GarbageCollector | None = None  # made once the file is loaded
        self._lock = threading.RLock()
        self._forks: WeakSet[Workbook] = WeakSet()  # all that share its lock and its texts

    @_guarded
    def exclusively(self, work: Callable[[], Returned]) -> Returned:
        """Do one call of a user's, with other threads kept out.

        Garbage is collected first, so the caller must hold no boxed text and no run's id.
        """
        if self._collector is None:
            self._collector = GarbageCollector(self._evaluator, self._invalidation)
        self._collector.collect_edits()
        if not self._forks:
            self._collector.collect_texts()
        return work()

    @_guarded
    def atomically(self, change: Callable[[], None]) -> None:
        """Make a change that is safe to repeat. If it is interrupted, the next call repeats it."""
        self._transactions.run(change)

    @_guarded
    def fork(self, constants_only: bool = False) -> "Workbook":
        """A copy to try changes on, which calculates as this one does and has its results so far.

        Nothing is parsed or calculated, and a boxed value means the same in both. With
        `constants_only` it has neither formulas nor saved results.
        """
        if self._invalidation.new_edits:
            self._invalidation.propagate_edits()
        fork = Workbook(self.settings.date1904, self.settings.seed)
        fork.settings = self.settings._replace(
            find_region=lambda: self.region, display_rounding=self._rounding_for_fork()
        )
        fork._evaluator.use_texts(self.texts)
        fork._lock, fork._forks = self._lock, self._forks
        self._forks.add(fork)
        copies = {sheet: sheet.copy(constants_only) for sheet in self.sheets}
        fork.sheets, fork.tabs = list(copies.values()), list(self.tabs)
        fork.names.copy_from(self.names, copies)
        if not constants_only:
            fork.is_edited = self.is_edited
            fork._invalidation.copy_from(self._invalidation, copies)
        return fork

    def _rounding_for_fork(self) -> Rounding | None:
        """Precision as displayed for a fork's sheets, by the number formats of the originals."""
        rounding, originals = self.settings.display_rounding, list(self.sheets)
        if rounding is None:
            return None

        def round_in_fork(sheet: Sheet, rows: Place, columns: Place, values: Boxed) -> Boxed:
            if sheet.index >= len(originals):  # the fork's own, which has no formats
                return values
            return rounding(originals[sheet.index], rows, columns, values)

        return round_in_fork

    # Structure

    @_guarded
    def add_sheet(self, name: str, is_listed: bool = True) -> Sheet:
        """Put an empty sheet last. SHEETS counts it only if it is listed. It is safe to repeat."""
        if not self.sheets or self.sheets[-1].name != name:
            self.sheets.append(Sheet(name, len(self.sheets)))
        sheet = self.names.sheets[name.lower()] = self.sheets[-1]
        if is_listed:
            if self.tabs[-1:] != [name]:
                self.tabs.append(name)
            self._invalidate_callers("INDIRECT", "SHEETS")
        return sheet

    @_guarded
    def rename_sheet(self, sheet: Sheet, name: str) -> None:
        """Give a sheet another name. Formulas and defined names must already spell it so."""
        self.tabs = [name if tab == sheet.name else tab for tab in self.tabs]
        sheet.name, self.is_edited = name, True
        self.names.sheets = {each.name.lower(): each for each in self.names.sheets.values()}
        self._invalidation.invalidate_all()

    @_guarded
    def note_loaded(self, sheet: Sheet) -> None:
        """Take in cells that were loaded into a sheet after the workbook has been calculated."""
        self._invalidation.invalidate_dependants([(sheet, EVERYWHERE)])

    @_guarded
    def define(self, name: DefinedName) -> None:
        """Add a defined name, or replace the one with that spelling and scope."""
        key = (name.sheet, name.name.lower())
        if self._invalidation.has_calculated or key in self.names.defined:
            self._invalidation.invalidate_all()
        self.names.defined[key] = name

    @_guarded
    def set_table(self, table: Table) -> None:
        """Add a table, or replace the one of that name."""
        if self._invalidation.has_calculated or table.name.lower() in self.names.tables:
            self._invalidation.invalidate_all()
        self.names.tables[table.name.lower()] = table

    @_guarded
    def forget_region(self) -> None:
        """Have the region found anew, and every formula calculated again."""
        vars(self).pop("region", None)
        self._invalidation.invalidate_all()

    @_guarded
    def move(self, path: str) -> None:
        """Set the path of the workbook's file, which CELL("filename") gives."""
        if path != self.settings.path:
            self.settings = self.settings._replace(path=path)
            self._invalidate_callers("CELL")

    def _invalidate_callers(self, *functions: str) -> None:
        """Make every formula pending, if any may have called one of these functions."""
        if self._invalidation.has_calculated and precedents.is_called(self.names, *functions):
            self._invalidation.invalidate_all()

    # Edits

    @_guarded
    def write(self, sheet: Sheet, area: Area, values: Value | list[list[Value]] | Boxed) -> None:
        """Put in constants: one Python value for all, rows of them, or a boxed 2-D array."""
        if isinstance(values, list):
            values = np.array([self.texts.box_all(row) for row in values])
        elif not isinstance(values, np.ndarray):
            values = np.array(self.texts.box(values))
        if values.ndim == 0 and is_blank(values):
            if parts := [part for part, _ in sheet.values.columns(area)]:
                self._invalidation.edit(sheet, parts, _arrays_in(sheet, area), lambda: None)
            return
        _check_size(area)
        shape = area.height, area.width
        block = values.reshape(shape) if area.size == 1 else np.broadcast_to(values, shape)
        if rounding := self.settings.display_rounding:
            rows, columns = np.ogrid[area.top : area.bottom + 1, area.left : area.right + 1]
            with suppress(Unsupported):
                block = rounding(sheet, rows, columns, block)
        if (bits(block) != bits(sheet.read(area))).any() or sheet.runs_in(area):
            arrays = _arrays_in(sheet, area)
            self._invalidation.edit(sheet, [area], arrays, lambda: sheet.values.write(area, block))

    def write_flat(self, areas: Iterable[SheetArea], values: Boxed) -> None:
        """Write values into cells that are counted area by area, and row by row in each."""
        start = 0
        for sheet, area in areas:
            block = values[start : start + area.size].reshape(area.height, area.width)
            self.write(sheet, area, block)
            start += area.size

    @_guarded
    def fill(self, sheet: Sheet, area: Area, formula: Node, mode: Mode | None = None) -> None:
        """Put a formula in the area's first cell, and fill the rest from it.

        Without a mode it means what it would if typed into current Excel. With Mode.ARRAY the
        area is one block.
        """
        from sheetfit.engine import formula_entry
        from sheetfit.formula.printer import to_file

        formula = self.as_typed(sheet, area, formula)
        _check_size(area)
        if is_table_call(formula):
            mode = Mode.ARRAY
        mode = mode or formula_entry.mode_of(formula, self.names, sheet)
        stored = Formula(to_file(formula), area.top, area.left, mode)
        arrays = _arrays_in(sheet, area)
        self._invalidation.edit(sheet, [area], arrays, lambda: sheet.fill(area, stored))

    def as_typed(self, sheet: Sheet, area: Area, formula: Node) -> Node:
        """The formula as `fill` would store it. Raises if Excel would refuse it."""
        from sheetfit.engine import formula_entry

        if is_table_call(formula):
            return formula_entry.as_data_table(formula, self.names, sheet, area)
        formula = formula_entry.with_table_named(formula, self.names.table_at(sheet, *area[:2]))
        formula_entry.check(formula, self.names)
        return formula

    @_guarded
    def check_edit(self, sheet: Sheet, area: Area, gone: Container[Run], clears: bool) -> list[Run]:
        """Raise as an edit of the area would, or return the array formulas that it replaces.

        `gone` holds those that earlier edits of the same call replace.
        """
        if not clears:
            _check_size(area)
        return _arrays_in(sheet, area, gone)

    @_guarded
    def override_results(self, sheet: Sheet, rows: Ints, columns: Ints, values: Boxed) -> None:
        """Give formula cells these results. Their dependants stay as they are, so use a fork."""
        sheet.values.scatter(rows, columns, values)
        self._evaluator.context.forget()

    @_guarded
    def discard_results(self, sheet: Sheet, rows: Ints, columns: Ints) -> None:
        """Have the formulas in these cells calculated again, but not their dependants."""
        has_formula = sheet.run_ids_at(rows, columns) >= 0  # a spill may have left some
        sheet.values.scatter(rows[has_formula], columns[has_formula], PENDING)
        for run, _ in sheet.group_by_run(rows, columns):
            if run.block:
                sheet.values.write(run.block, PENDING)
        self._evaluator.context.forget()

    @_guarded
    def discard_failures(self) -> None:
        """Have the cells that could not be calculated tried again, but not their dependants."""
        self._saved_results.reopen_failures()
        self._evaluator.context.forget()

    # Results

    @_guarded
    def calculate(self) -> None:
        """Bring every cell up to date."""
        self._calculator.update_all()

    @_guarded
    def recalculate(self) -> None:
        """Bring every cell up to date, with new random numbers and the time as it is now."""
        self.redraw()
        self.calculate()

    @_guarded
    def read(self, sheet: Sheet, area: Area) -> Boxed:
        """Boxed values, shaped (rows, columns). A number is itself, and all else is some NaN."""
        _check_size(area)
        self._calculator.update([(sheet, area)])
        return sheet.read(area).copy()

    @_guarded
    def values(self, sheet: Sheet, area: Area) -> list[list[Value]]:
        """Rows of Python values; None for a blank, and for a cell that cannot be calculated."""
        return self.texts.unbox_all(self.read(sheet, area)).tolist()

    @_guarded
    def value(self, sheet: Sheet, row: int, column: int) -> Value:
        self._calculator.update([(sheet, Area.cell(row, column))])
        return self.texts.unbox(sheet.values.get(row, column))

    @_guarded
    def occupied(self, sheet: Sheet, area: Area) -> Area:
        """The area, but whole columns or rows are cut to the part that holds values."""
        if area.height < limits.ROWS and area.width < limits.COLUMNS:
            return area
        self._calculator.update([])
        used = sheet.used(area) or Area.cell(area.top, area.left)
        return area._replace(
            bottom=used.bottom if area.height == limits.ROWS else area.bottom,
            right=used.right if area.width == limits.COLUMNS else area.right,
        )

    @_guarded
    def evaluate(self, formula: Node, sheet: Sheet, row: int = 1, column: int = 1) -> Boxed:
        """What a formula would give if typed into that cell, as in `read`. It is not put there."""
        from sheetfit.engine import formula_entry

        formula_entry.check(formula, self.names)
        run = Run(sheet, Formula("", row, column, Mode.DYNAMIC, formula), row, column, None)
        run.id = Run.UNLISTED
        self._calculator.update([])
        try:
            result = self._calculator.evaluate(run, row, column)
        except NoResult:
            raise NotCalculated("engine.not_calculated", reason=Message("engine.depends")) from None
        except Unsupported as failure:
            raise NotCalculated("engine.not_calculated", reason=failure.message) from None
        finally:
            self._evaluator.compiled.pop(run, None)
            self._evaluator.volatile.discard(run)
        return np.where(is_blank(result), 0.0, result)

    @_guarded
    def problems(self) -> list[Problem]:
        """The cells that could not be calculated, of those that have been asked for."""
        return list(self._saved_results.problems())

    @property
    def failure_count(self) -> int:
        """How many formulas could not be calculated, without those that only depend on them."""
        return len(self._saved_results.failures)

    @_guarded
    def results_to_save(self, sheet: Sheet) -> Grid:
        self._calculator.update([(sheet, EVERYWHERE)])
        return self._saved_results.to_save(sheet)

    # Scenarios

    @_guarded
    def scenarios(self, inputs: Sequence[SheetArea], outputs: Sequence[SheetArea]) -> "Scenarios":
        """The outputs as a function of the inputs, which is cheap to call many times."""
        from sheetfit.engine.what_if.scenarios import Scenarios, check_inputs

        for sheet, area in inputs:
            self.check_edit(sheet, area, (), clears=False)
        check_inputs(inputs)
        self._calculator.update(list(outputs))  # so that what no input reaches is calculated once
        reach, draw_round = self._dependants.reach_of(inputs), self._evaluator.context.round
        return Scenarios(self.fork(), inputs, outputs, reach, draw_round)

    @_guarded
    def redraw(self) -> None:
        """Have new random numbers drawn, and the time told again, when they are next read."""
        self._invalidation.invalidate_volatile()

    # Dependencies

    @_guarded
    def dynamic_reads(self) -> list[SheetArea]:
        """The areas that formulas have read without naming them, as through OFFSET."""
        return [(sheet, area) for (_, sheet), area in self._dependants.dynamic_reads.items()]

    @_guarded
    def precedents(self, sheet: Sheet, row: int, column: int) -> list[Address]:
        """The cells that a formula cell refers to, also by way of names, OFFSET and INDIRECT."""
        if (run := sheet.run_at(row, column)) is None:
            return []
        if run.block:
            row, column = run.rows, run.columns
        dependencies = precedents.read(run, self.names)
        refs = [precedent.at(row, column) for precedent in dependencies.precedents]
        if dependencies.has_dynamic_references:
            self._calculator.update([(sheet, Area.cell(row, column))])
            self._evaluator.context.forget()
            with suppress(NoResult, Unsupported):
                self._calculator.evaluate(run, row, column)
                refs += self._evaluator.context.dynamic_reads
        return list(dict.fromkeys(Address(ref.sheet.name, ref.bounds) for ref in refs))

    @_guarded
    def dependants_of(self, cells: Iterable[Address]) -> list[Address]:
        """The formula cells that a change of these cells makes out of date, directly or not.

        None is missed, but a filled formula may be listed with more cells than need be.
        """
        self.calculate()  # what OFFSET and INDIRECT read is known only then
        changes = [(self.sheet(address.sheet), address.area) for address in cells]
        return [
            Address(sheet.name, area)
            for sheet, grid in self._dependants.marks(changes).items()
            for area in areas_of_cells(*grid.filled_cells())
        ]

    @_guarded
    def formula_cells(self, sheet: Sheet) -> tuple[Ints, Ints]:
        """The rows and columns of the cells that formulas fill or spill into, column by column."""
        self._calculator.update([])
        return sheet.formula_cells()


def _check_size(area: Area) -> None:
    if not area.on_sheet:
        raise SheetfitError("engine.off_sheet")
    if area.size > limits.ARRAY_CELLS:
        raise SheetfitError("engine.range_too_large", area=str(area), limit=limits.ARRAY_CELLS)


def _arrays_in(sheet: Sheet, area: Area, ignored: Container[Run] = ()) -> list[Run]:
    """The array formulas and spills that an edit meets. Raises if it cuts an array formula."""
    arrays = [run for run in sheet.runs_in(area) if run.block and run not in ignored]
    for run in arrays:
        if run.formula.mode is Mode.ARRAY and run.bounds.overlap(area) != run.bounds:
            raise SheetfitError("engine.part_of_array", address=Address(sheet.name, run.bounds))
    return arrays
