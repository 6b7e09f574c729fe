"""A workbook in memory: edit it, and read results that are calculated when they are asked for."""

import copy
import os
import threading
from collections.abc import Callable, Container, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cached_property, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar
from weakref import WeakSet

import numpy as np

from sheetfit import limits
from sheetfit.engine import formula_entry
from sheetfit.engine.evaluation.context import NoResult
from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import EVERYWHERE, Grid
from sheetfit.engine.model.names import DefinedName, Names, Table
from sheetfit.engine.model.results import Problem
from sheetfit.engine.model.runs import Formula, Mode, Run
from sheetfit.engine.model.settings import CalcSettings, Rounding
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc import spills
from sheetfit.engine.recalc.garbage import GarbageCollector
from sheetfit.engine.recalc.invalidation import Invalidation, mark
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.engine.scheduling.executor import Evaluator
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.printer import to_file
from sheetfit.formula.regions import Region
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place
from sheetfit.functions.operands import as_array
from sheetfit.functions.signals import Unsupported
from sheetfit.i18n.messages import Message
from sheetfit.values import PENDING, TRUE, Boxed, Ints, Texts, Value, bits, is_blank

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class NotCalculated(SheetfitError):
    """A result was asked for that cannot be calculated."""


def _guarded(
    method: Callable[Concatenate["Workbook", Arguments], Returned],
) -> Callable[Concatenate["Workbook", Arguments], Returned]:
    """Let one thread at a time into a method, and mend what an interruption left half done."""

    @wraps(method)
    def guarded(self: "Workbook", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with self._lock:
            try:
                if self.upkeep.is_interrupted:
                    self.upkeep.recover()
                return method(self, *args, **kwargs)
            except SheetfitError:  # a refusal, which leaves all in order
                raise
            except BaseException:
                self.upkeep.is_interrupted = True
                raise

    return guarded


class _Setting(Generic[Returned]):
    """One of a workbook's `settings`, as an attribute of the workbook."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, workbook: "Workbook", owner: type) -> Returned:
        return getattr(workbook.settings, self._name)

    def __set__(self, workbook: "Workbook", value: Any) -> None:
        workbook.settings = workbook.settings._replace(**{self._name: value})


class Workbook:
    date1904, seed, path = _Setting[bool](), _Setting[int](), _Setting[str]()
    keeps_volatile, has_macros = _Setting[bool](), _Setting[bool]()
    deadline, as_shown = _Setting[float | None](), _Setting[Rounding | None]()
    usual_region, find_region = _Setting[Region](), _Setting[Callable[[], Region] | None]()

    def __init__(self, date1904: bool = False, seed: int | None = None) -> None:
        seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        self.settings = CalcSettings(date1904, seed)
        self.sheets: list[Sheet] = []
        self.tabs: list[str] = []  # the names of all sheets in order, chart sheets too
        self.names = Names()
        self.is_edited = False
        self.saved_results, self.evaluator = SavedResults(self), Evaluator(self, Texts())
        self.upkeep = Invalidation(self)
        self._lock = threading.RLock()
        self._forks: WeakSet[Workbook] = WeakSet()  # all that share its lock and its texts
        self._collector: GarbageCollector | None = None

    @property
    def texts(self) -> Texts:
        return self.evaluator.at.texts

    @texts.setter
    def texts(self, texts: Texts) -> None:
        self.evaluator.use_texts(texts)

    @cached_property
    def region(self) -> Region:
        """How text and numbers are converted. It is settled when a formula first needs it."""
        settings = self.settings
        return settings.find_region() if settings.find_region else settings.usual_region

    @_guarded
    def exclusively(self, work: Callable[[], Returned]) -> Returned:
        """Do one call of a user's, with other threads kept out.

        Garbage is collected first, so the caller must hold no boxed text and no run's id.
        """
        collector = self._collector = self._collector or GarbageCollector(self.texts, self.upkeep)
        collector.collect_edits(self.sheets)
        if collector.has_many_new_texts(self.texts) and not self._forks:
            sheets = [*self.sheets, *self.names.links.loaded_sheets()]
            self.texts = collector.texts_in_use(self.texts, sheets)
        return work()

    @_guarded
    def atomically(self, change: Callable[[], None]) -> None:
        """Make a change that is safe to repeat. If it is interrupted, the next call repeats it."""
        self.upkeep.atomically(change)

    @_guarded
    def fork(self, constants_only: bool = False) -> "Workbook":
        """A copy to try changes on, which calculates as this one does and has its results so far.

        Nothing is parsed or calculated. A boxed value means the same in both. With
        `constants_only` it has neither formulas nor saved results.
        """
        self.upkeep.follow_up_edits()
        fork = Workbook(self.settings.date1904)
        fork.settings = self.settings._replace(
            find_region=lambda: self.region, as_shown=self._rounding_of_a_fork()
        )
        fork.texts, fork._lock, fork._forks = self.texts, self._lock, self._forks
        self._forks.add(fork)
        twins = {s: s.constants() if constants_only else s.copy() for s in self.sheets}
        fork.sheets, fork.tabs = list(twins.values()), list(self.tabs)
        fork.is_edited, fork.names = self.is_edited, _names_on(twins, self.names)
        if constants_only:
            fork.is_edited = False
        else:
            fork.saved_results.copy_from(self.saved_results, twins)
            fork.upkeep.copy_from(self.upkeep, twins)
        return fork

    def _rounding_of_a_fork(self) -> Rounding | None:
        as_shown, sheets = self.settings.as_shown, list(self.sheets)
        if as_shown is None:
            return None

        def rounded(sheet: Sheet, rows: Place, columns: Place, values: Boxed) -> Boxed:
            if sheet.index >= len(sheets):  # the fork's own, which has no formats
                return values
            return as_shown(sheets[sheet.index], rows, columns, values)

        return rounded

    # Structure

    def sheet(self, name: str) -> Sheet:
        return self.names.sheet(name)

    @_guarded
    def add_sheet(self, name: str, is_listed: bool = True) -> Sheet:
        """Put an empty sheet last. SHEETS counts it only if it is listed. It is safe to repeat."""
        if not self.sheets or self.sheets[-1].name != name:
            self.sheets.append(Sheet(name, len(self.sheets)))
        sheet = self.names.sheets[name.lower()] = self.sheets[-1]
        if not is_listed:
            return sheet
        if self.tabs[-1:] != [name]:
            self.tabs.append(name)
        if self.upkeep.has_calculated and precedents.is_called(self.names, "INDIRECT", "SHEETS"):
            self._redefining(True)
        return sheet

    @_guarded
    def define(self, name: DefinedName) -> None:
        key = (name.sheet, name.name.lower())
        self._redefining(key in self.names.defined)
        self.names.defined[key] = name

    @_guarded
    def set_table(self, table: Table) -> None:
        """Add a table, or replace the one of that name."""
        old = self.names.tables.get(table.name.lower())
        self._redefining(old is not None)
        self.names.tables[table.name.lower()] = table

    @_guarded
    def move(self, path: str) -> None:
        """Give the workbook another file, which CELL("filename") tells of."""
        is_new, self.settings = path != self.settings.path, self.settings._replace(path=path)
        if is_new and self.upkeep.has_calculated and precedents.is_called(self.names, "CELL"):
            self.upkeep.start_afresh()

    # Edits

    @_guarded
    def write(self, sheet: Sheet, area: Area, values: Any) -> None:
        """Put in constants: one Python value for all, rows of them, or a boxed 2-D array."""
        if isinstance(values, list):
            values = np.array([self.texts.box_all(row) for row in values])
        elif not isinstance(values, np.ndarray):
            values = self.texts.box(values)
        if np.ndim(values) == 0 and is_blank(np.array(values)):
            if parts := [part for part, _ in sheet.values.columns(area)]:
                self._edit(sheet, parts, area, lambda: None)
            return
        _check_size(area)
        block = np.broadcast_to(values, (area.height, area.width))
        if as_shown := self.settings.as_shown:
            down, across = np.ogrid[area.top : area.bottom + 1, area.left : area.right + 1]
            with suppress(Unsupported):
                block = as_shown(sheet, down, across, block)
        if (bits(block) != bits(sheet.read(area))).any() or sheet.runs_in(area):
            self._edit(sheet, [area], area, lambda: sheet.values.write(area, block))

    @_guarded
    def fill(self, sheet: Sheet, area: Area, formula: Node, mode: Mode | None = None) -> None:
        """Put a formula in the area's first cell, and fill the rest from it.

        Without a mode it means what it would if typed into current Excel. With Mode.ARRAY the
        area is one block.
        """
        formula = self.as_typed(sheet, area, formula)
        _check_size(area)
        mode = mode or formula_entry.mode_of(formula, self.names, sheet)
        written = Formula(to_file(formula), area.top, area.left, mode)
        self._edit(sheet, [area], area, lambda: sheet.fill(area, written))

    def as_typed(self, sheet: Sheet, area: Area, formula: Node) -> Node:
        """The formula as `fill` would store it. Refuses one that Excel would."""
        formula = formula_entry.with_table_named(formula, self.names.table_at(sheet, *area[:2]))
        formula_entry.check(formula, self.names, sheet)
        return formula

    @_guarded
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

    @_guarded
    def calculate(self) -> None:
        """Bring every cell up to date."""
        self.upkeep.settle([(sheet, EVERYWHERE) for sheet in self.sheets])

    @_guarded
    def recalculate(self) -> None:
        """Bring every cell up to date, with new random numbers and the time as it is now."""
        self.upkeep.redraw()
        self.calculate()

    @_guarded
    def read(self, sheet: Sheet, area: Area) -> Boxed:
        """Boxed values, shaped (rows, columns). A number is itself, and all else is some NaN."""
        _check_size(area)
        self.upkeep.settle([(sheet, area)])
        return sheet.read(area).copy()

    @_guarded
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

    @_guarded
    def values(self, sheet: Sheet, area: Area) -> list[list[Value]]:
        """Rows of Python values; None for a blank, and for a cell that cannot be calculated."""
        return self.texts.unbox_all(self.read(sheet, area)).tolist()

    @_guarded
    def value(self, sheet: Sheet, row: int, column: int) -> Value:
        self.upkeep.settle([(sheet, Area.cell(row, column))])
        return self.texts.unbox(sheet.values.get(row, column))

    @_guarded
    def evaluate(self, formula: Node, sheet: Sheet, row: int = 1, column: int = 1) -> Boxed:
        """What a formula would give if typed into that cell, as in `read`. It is not put there."""
        formula_entry.check(formula, self.names, sheet)
        run = Run(sheet, Formula("", row, column, Mode.DYNAMIC, formula), row, column, None)
        run.id = Run.IN_NO_CELL
        results: list[Boxed] = []

        def steps() -> Steps:
            result = yield from self.evaluator.result(run, row, column)
            results.append(as_array(result)[0])

        self.upkeep.settle([])
        try:
            self.upkeep.complete(steps())
        except (NoResult, Unsupported) as failure:
            reason = Message("engine.depends") if isinstance(failure, NoResult) else failure
            raise NotCalculated(f"the formula is not calculated: {reason}") from None
        finally:
            self.evaluator.compiled.pop(run, None)
            self.evaluator.volatile.discard(run)
        return np.where(is_blank(results[0]), 0.0, results[0])

    @_guarded
    def override_results(self, sheet: Sheet, rows: Ints, columns: Ints, values: Boxed) -> None:
        """Give formula cells these results. Their dependants stay as they are, so use a fork."""
        sheet.values.scatter(rows, columns, values)
        self.evaluator.at.forget()

    @_guarded
    def discard_results(self, sheet: Sheet, rows: Ints, columns: Ints) -> None:
        """Have these formula cells calculated again, but not their dependants."""
        sheet.values.scatter(rows, columns, PENDING)
        for run, _ in sheet.group_by_run(rows, columns):
            if run.block:
                sheet.values.write(run.block, PENDING)
        self.evaluator.at.forget()

    @property
    def failure_count(self) -> int:
        """How many formulas could not be calculated, without those that only depend on them."""
        return len(self.saved_results.reasons)

    @_guarded
    def problems(self) -> list[Problem]:
        """The cells that could not be calculated, of those that have been asked for."""
        return list(self.saved_results.problems())

    @_guarded
    def results_to_save(self, sheet: Sheet) -> Grid:
        self.calculate()
        return self.saved_results.to_save(sheet)

    @_guarded
    def precedents(self, sheet: Sheet, row: int, column: int) -> list[Address]:
        """The cells that a formula cell refers to, also by way of names, OFFSET and INDIRECT."""
        if (run := sheet.run_at(row, column)) is None:
            return []
        row, column = (run.rows, run.columns) if run.block else (row, column)
        reading = precedents.read(run, self.names)
        refs = [precedent.at(row, column) for precedent in reading.precedents]
        if reading.has_dynamic_references:
            self.upkeep.settle([(sheet, Area.cell(row, column))])
            try:
                self.evaluator.at.forget()
                self.upkeep.complete(self.evaluator.result(run, row, column))
                refs += self.evaluator.at.reached
            except (NoResult, Unsupported):
                pass
        return list(dict.fromkeys(Address(ref.sheet.name, ref.bounds) for ref in refs))

    @_guarded
    def dependants_of(self, cells: Iterable[Address]) -> list[Address]:
        """The formula cells that a change of these cells makes out of date, directly or not.

        None is missed, but a filled formula may be listed with more cells than need be.
        """
        self.calculate()  # what OFFSET and INDIRECT read is known only then
        changes = [(self.sheet(address.sheet), address.area) for address in cells]
        marks = {sheet: Grid() for sheet in self.sheets}
        for run, reached in self.upkeep.dependants.reached_by(changes).items():
            if (chosen := reached & run.owned()).any():
                mark(marks[run.sheet], run, chosen, TRUE)
        return [Address(s.name, area) for s, grid in marks.items() for area in grid.stretches()]

    @_guarded
    def formula_cells(self, sheet: Sheet) -> tuple[Ints, Ints]:
        """The rows and columns of the cells that formulas fill or spill into, column by column."""
        self.upkeep.settle([])  # what spills takes its room
        return sheet.formula_cells()

    def _edit(self, sheet: Sheet, parts: list[Area], area: Area, put: Callable[[], None]) -> None:
        """Empty these parts of an area, and put its new content in: all of that, or nothing."""
        blocks = {run: run.block for part in parts for run in sheet.runs_in(part) if run.block}
        _check_whole(list(blocks), area)

        def edit() -> None:
            self.is_edited = True
            for run, block in blocks.items():
                spills.vacate(sheet, run, block)
                self.upkeep.changes.append((sheet, block))
                if not area.holds(block.top, block.left):  # it finds its way blocked
                    run.block = corner = Area.cell(block.top, block.left)
                    sheet.owners.write(corner, float(run.id))
                    sheet.values.write(corner, PENDING)
                    self.upkeep.to_spill.add(run)
                    self._note_edit(sheet, corner)
            for part in parts:
                sheet.values.clear(part)
                sheet.owners.clear(part)
                self._note_edit(sheet, part)
            put()

        self.upkeep.atomically(edit)

    def _note_edit(self, sheet: Sheet, area: Area) -> None:
        sheet.edited.append(area)
        self.saved_results.touched[sheet].write(area, TRUE)
        self.upkeep.changes.append((sheet, area))
        self.upkeep.edits += 1
        self.upkeep.edited_cells += area.size

    def _redefining(self, replaces: bool) -> None:
        if self.upkeep.has_calculated or replaces:
            self.upkeep.start_afresh()


def _names_on(twins: dict[Sheet, Sheet], names: Names) -> Names:
    """A copy of the names, for the copies of their sheets."""
    moved = copy.copy(names)
    moved.sheets = {key: twins[sheet] for key, sheet in names.sheets.items()}
    moved.tables = {key: t._replace(sheet=twins[t.sheet]) for key, t in names.tables.items()}
    moved.defined = {}
    for (sheet, word), name in names.defined.items():
        twin = twins[sheet] if sheet else None
        moved.defined[twin, word] = name._replace(sheet=twin)
    return moved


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
