"""Doing the scheduler's tasks: evaluating cells, and storing their results."""

from bisect import bisect_left
from collections.abc import Callable, Generator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import cell_values
from sheetfit.engine.model.data_tables import data_table_of, is_data_table
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.precedents import Precedent
from sheetfit.engine.model.results import is_as_saved
from sheetfit.engine.model.sheet import FormulaCell, Run, listed
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.engine.recalc.spills import Spills
from sheetfit.engine.scheduling.cell_loop import calculate_cells
from sheetfit.engine.scheduling.scheduler import Scheduler, Steps, Task
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import Split, Uneven, Unsupported
from sheetfit.values import NO_RESULT, REF, Error, Ints

if TYPE_CHECKING:
    from sheetfit.engine.scheduling.iteration import Cycles
    from sheetfit.engine.what_if.scenarios import Editable

_USUAL_BATCH = 1 << 15  # cells; arrays of this size stay in the processor's cache
_LARGEST_BATCH = 1 << 18  # for formulas that repeat much work in every batch
_SMALLEST_BATCH = 4  # fewer cells are quicker one by one, whatever their formula
_SMALLEST_FLOAT_BATCH = 48  # the same, for a formula that works on floats
_MANY_RUNS = 16  # among fewer, a search for template batches costs more than it saves
_FEW_CELLS = 8  # a batch that fails is cut to this size, and then taken cell by cell

_Cell: TypeAlias = tuple[int, int, Run]  # quicker to make than a FormulaCell
_PLACE = itemgetter(0, 1)


class Executor:
    """Turns each task into steps, which its `scheduler` runs."""

    def __init__(
        self,
        evaluator: Evaluator,
        saved_results: SavedResults,
        invalidation: Invalidation,
        spills: Spills,
        fork: Callable[[], "Editable"],
    ) -> None:
        self._evaluator, self._context = evaluator, evaluator.context
        self._saved_results, self._spills = saved_results, spills
        self._invalidation, self._fork = invalidation, fork
        self.cycles: Cycles | None = None  # to be iterated, of those met in this calculation
        self.scheduler = Scheduler(self._start, self._on_circular, self._is_short)

    @property
    def has_unsettled_cycles(self) -> bool:
        return self.cycles is not None and not self.cycles.is_settled

    def result(self, run: Run, row: int, column: int) -> Generator[Task, None, Operand]:
        """One cell's result, once what it reads is calculated. Raises Unsupported or NoResult."""
        evaluator = self._evaluator
        while True:
            try:
                return evaluator.evaluate(evaluator.compile(run), row, column)
            except Pending as pending:
                needed = self.scheduler.tasks_for(pending)
            except RecursionError:
                raise Unsupported("engine.too_deep") from None
            yield from needed

    def calculate_runs(self, runs: list[Run]) -> Steps:
        """Go through one sheet's runs row by row, the order in which most formulas read each other.

        Short runs share the cell loop, and the others have their turn at their first cell. Some
        cells may be left pending.
        """
        yield from self.template_batches(runs)
        cells: list[_Cell] = []
        others = []
        for run in runs:
            if self._suits_cell_loop(run):
                cells += _cells_of(run)
            else:
                others.append(run)
        cells.sort(key=_PLACE)
        start = 0
        for row, column, run in sorted(filter(None, map(_first_cell, others)), key=_PLACE):
            stop = bisect_left(cells, (row, column), start, key=_PLACE)
            if start < stop:
                yield from self._calculate_in_loop(cells[start:stop])
            start = stop
            if run.sheet.values.is_pending(row, column):
                yield self.scheduler.task_for_whole(run) or FormulaCell(run, row, column)
        yield from self._calculate_in_loop(cells[start:])

    def template_batches(self, runs: list[Run]) -> Steps:
        """Give a head start to those of one sheet's runs that are small and alike."""
        if len(runs) >= _MANY_RUNS:
            from sheetfit.engine.scheduling import template_batches

            small = [run for run in runs if run.size < _SMALLEST_FLOAT_BATCH]
            yield from template_batches.calculate(self._evaluator, small)

    def _start(self, task: Task) -> Steps:
        self._context.check_time()
        if isinstance(task, FormulaCell):
            return self._calculate_cell(task)
        if isinstance(task, Run):
            return self._calculate_run(task)
        task.is_started = True
        if any(map(self._saved_results.keeps_volatile, task.runs)):
            return iter(())  # its cells will be asked for one by one
        from sheetfit.engine.scheduling.recurrence import calculate_row_by_row

        return calculate_row_by_row(self._evaluator, self.scheduler, task.runs)

    def _is_short(self, run: Run) -> bool:
        """True if the run's cells are quicker one by one than as arrays."""
        if run.size < _SMALLEST_BATCH:
            return True
        return run.size < _SMALLEST_FLOAT_BATCH and self._evaluator.compile(run).is_quick_alone

    def _suits_cell_loop(self, run: Run) -> bool:
        if run.block or self._saved_results.keeps_volatile(run):
            return False
        return run.size == 1 or self._is_short(run)

    def _calculate_run(self, run: Run) -> Steps:
        if self._suits_cell_loop(run):
            return self._calculate_in_loop(_cells_of(run))
        if self._is_short(run):
            return _cell_tasks(run, run.pending())
        return self._calculate_batches(run, run.pending())

    def _calculate_in_loop(self, cells: list[_Cell]) -> Steps:
        compile_run, scheduler = self._evaluator.compile, self.scheduler
        bound = ((compile_run(run), 0, row, column) for row, column, run in cells)
        return calculate_cells(self._evaluator, scheduler, bound, scheduler.finished)

    def _on_circular(self, loop: list[FormulaCell], reason: Unsupported) -> None:
        if self._context.contents.settings.iteration:
            from sheetfit.engine.scheduling.iteration import Cycles

            self.cycles = self.cycles or Cycles(
                self._evaluator, self._saved_results, self._invalidation, self._store_result
            )
            self.cycles.cut(loop)
            return
        for cell in loop:
            if self._saved_results.give_up(cell, reason, may_keep=True):
                self._saved_results.keeps_a_loop = True

    def _calculate_cell(self, cell: FormulaCell) -> Steps:
        run, saved_results = cell.run, self._saved_results
        if not cell.is_pending:
            return
        if saved_results.keeps_volatile(run):
            may_keep = yield from self._saved_result_holds(cell)
            if may_keep and saved_results.restore(cell):
                self._evaluator.volatile.add(run)
                return
        try:
            yield from self._store_result(cell)
        except NoResult:
            saved_results.leave_empty(cell)
        except Unsupported as failure:
            may_keep = yield from self._saved_result_holds(cell)
            saved_results.give_up(cell, failure, may_keep)

    def _store_result(self, cell: FormulaCell) -> Steps:
        """Evaluate a cell, and store its result. Raises Unsupported or NoResult."""
        run, row, column = cell
        if run.block and is_data_table(run.formula):
            result = yield from self._data_table(cell)
        else:
            result = yield from self.result(run, row, column)
        if run.block or (run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1)):
            self._spills.store(cell, result)
        else:
            run.sheet.values.set(row, column, cell_values(result))

    def _data_table(self, cell: FormulaCell) -> Generator[Task, None, Operand]:
        from sheetfit.engine.what_if.data_tables import table_results

        run, sheet = cell.run, cell.run.sheet
        if (table := data_table_of(run)) is None:
            if Error.REF.value in run.formula.text:  # an input cell was deleted
                return REF
            raise Unsupported("engine.unreadable_formula")
        for area in (table.formulas, *table.trials, *table.inputs):
            yield from self.scheduler.tasks_in(sheet, area)
        results, is_volatile = table_results(
            run, table, self._fork(), self._evaluator, self._invalidation.dependants
        )
        if is_volatile and self._context.contents.settings.keeps_volatile:
            may_keep = yield from self._saved_result_holds(cell)
            if may_keep:
                results = sheet.saved.read(table.block)
        return results[None]

    def _calculate_batches(self, run: Run, todo: Ints) -> Steps:
        """Calculate these cells of a run, in batches as large as its formula allows."""
        evaluator, values = self._evaluator, run.sheet.values
        size = _USUAL_BATCH
        largest = 1 if self._saved_results.keeps_volatile(run) else _LARGEST_BATCH
        while len(todo) > 1 and largest > 1:
            self._context.check_time()
            batch, rest = todo[:size], todo[size:]
            rows, columns = run.places(batch)
            needed: Steps = iter(())
            groups = []
            try:
                result = evaluator.evaluate(evaluator.compile(run), rows, columns)
                if run.formula.mode is not Mode.DYNAMIC or shape_of(result) == (1, 1):
                    values.scatter(rows, columns, cell_values(result))
                elif not self._spills.store_batch(run, rows, columns, result):
                    raise Split
                wanted = max(_USUAL_BATCH, self._context.batch_wanted)
                todo, size = rest, min(2 * size, largest, wanted)
            except Pending as pending:
                needed = self.scheduler.tasks_for(pending, in_batch=True)
                size, largest = _USUAL_BATCH, _LARGEST_BATCH
            except NoResult as failure:
                has_failed = np.broadcast_to(failure.cells, len(batch))
                values.scatter(*run.places(batch[has_failed]), NO_RESULT)
                todo = np.concatenate([batch[~has_failed], rest])
            except Uneven as uneven:
                groups, todo = [batch[group] for group in uneven.groups()], rest
            except Split as split:
                size = largest = min(split.size, len(batch) - 1)
            except (Unsupported, RecursionError):
                # Close in on the cells that are the cause, and take only those one by one.
                if len(batch) > _FEW_CELLS:
                    size = max(_FEW_CELLS, len(batch) // _FEW_CELLS)
                else:
                    needed, todo = _cell_tasks(run, batch), rest
            yield from needed
            for group in groups:
                yield from self._calculate_batches(run, group)
        yield from _cell_tasks(run, todo)

    def _saved_result_holds(self, cell: FormulaCell) -> Generator[Task, None, bool]:
        """True if the cell has a saved result, and its precedents calculate to theirs."""
        context, run = self._context, cell.run
        precedents, _, is_dynamic = self._evaluator.dependencies(run)
        if not self._saved_results.is_available(cell):
            return False
        if is_dynamic and context.contents.is_edited:
            return False
        # One look at the precedents of the whole run usually saves one for each cell.
        check_run = partial(_all_as_saved, run, precedents)
        if run.size > 1 and context.remember((is_as_saved, run), None, check_run):
            return True
        for precedent in precedents:
            sheet, area = precedent.sheet, precedent.at(cell.row, cell.column).bounds
            key = (is_as_saved, sheet, area)
            if not context.remembers(key):
                yield from self.scheduler.tasks_in(sheet, area)
            if not context.remember(key, None, partial(is_as_saved, sheet, area)):
                return False
        return True


def _cells_of(run: Run) -> list[_Cell]:
    sheet = run.sheet
    if run.size == 1 and not sheet.edited:
        return [(run.rows, run.columns, run)]
    places = listed(run.rows, run.columns)
    if sheet.edited:
        places = [place for place in places if sheet.run_at(*place) is run]
    return [(row, column, run) for row, column in places]


def _first_cell(run: Run) -> _Cell | None:
    """The run's first cell, if it still has that and it is pending."""
    sheet, rows, columns = run.sheet, run.rows, run.columns
    row = rows if type(rows) is int else rows.item(0)
    column = columns if type(columns) is int else columns.item(0)
    if sheet.edited and sheet.run_at(row, column) is not run:
        return None
    return (row, column, run) if sheet.values.is_pending(row, column) else None


def _all_as_saved(run: Run, precedents: list[Precedent]) -> bool:
    return all(is_as_saved(p.sheet, p.at(run.rows, run.columns).bounds) for p in precedents)


def _cell_tasks(run: Run, indexes: Ints) -> Steps:
    if len(indexes):
        yield from (FormulaCell(run, *cell) for cell in listed(*run.places(indexes)))
