"""Doing the scheduler's tasks: evaluating cells, and storing what comes of it."""

from collections.abc import Generator
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import EvaluationContext, NoResult, Pending
from sheetfit.engine.evaluation.storing import pending_cells, stored
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.recalc import spills
from sheetfit.engine.scheduling.recurrence import sweep
from sheetfit.engine.scheduling.scheduler import Cell, Scheduler, Steps, Task
from sheetfit.functions.caller import Place
from sheetfit.functions.calling import Thunk
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import FAULTS, Split, Uneven, Unsupported
from sheetfit.i18n.messages import Message
from sheetfit.values import NO_RESULT, Ints, Texts

if TYPE_CHECKING:
    from sheetfit.engine.workbook import Workbook

_BATCH, _WIDEST_BATCH = 1 << 15, 1 << 18
_FEW = 8
_COMPILED_KEPT = 2_000


class Evaluator:
    def __init__(self, workbook: "Workbook", texts: Texts) -> None:
        self.workbook, self.at = workbook, EvaluationContext(workbook, texts)
        self.scheduler = Scheduler(self)
        self.compiled: dict[Run, Thunk] = {}
        self.volatile: set[Run] = set()  # of those evaluated so far: random, or telling the time

    def use_texts(self, texts: Texts) -> None:
        """Change to another pool of texts. What is compiled or remembered holds the old one's."""
        self.compiled.clear()
        self.at.forget()
        self.at.texts = texts

    def steps(self, task: Task) -> Steps:
        self.at.check_time()
        if type(task) is Cell:
            return self._cell(task)
        if isinstance(task, Run):
            return self._batches(task, pending_cells(task))
        return sweep(self, task)  # type: ignore[arg-type]

    def thunk(self, run: Run) -> Thunk:
        if (thunk := self.compiled.get(run)) is None:
            if len(self.compiled) > _COMPILED_KEPT:
                self.compiled.clear()
            compiler = Compiler(self.at, run)
            thunk = compiler.formula()
            if compiler.sites:
                self.volatile.add(run)
            self.compiled[run] = thunk
        return thunk

    def attempt(self, thunk: Thunk, run: Run, rows: Place, columns: Place) -> Any:
        self.at.enter(run, rows, columns)
        try:
            return thunk()
        except FAULTS as fault:
            raise Unsupported(f"sheetfit failed on it ({fault!r})") from fault
        finally:
            if self.at.reached:
                self.note_reached(run)

    def note_reached(self, run: Run) -> None:
        for ref in self.at.reached:
            self.workbook.upkeep.dependants.note(run, ref.sheet, ref.bounds)  # type: ignore[arg-type]

    def result(self, run: Run, row: int, column: int) -> Generator[Task, None, Any]:
        """One cell's result, once what it reads is calculated. Raises Unsupported or NoResult."""
        while True:
            try:
                return self.attempt(self.thunk(run), run, row, column)
            except Pending as pending:
                needed = self.scheduler.tasks_for(pending)
            except RecursionError:
                raise Unsupported("it is nested too deeply, or a name refers to itself") from None
            yield from needed

    def circular(self, loop: list[Cell], reason: str) -> None:
        saved_results = self.workbook.saved_results
        for cell in loop:
            saved_results.keeps_a_loop |= saved_results.give_up(cell, reason, True)

    def _cell(self, cell: Cell) -> Steps:
        run, row, column = cell
        values, saved_results = run.sheet.values, self.workbook.saved_results
        if not cell.is_pending:
            return
        if saved_results.keeps_saved_volatile(run) and (yield from saved_results.keep(cell)):
            self.volatile.add(run)
            return
        try:
            result = yield from self.result(run, row, column)
            if run.block or (run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1)):
                spills.place(self.workbook, cell, result)
            else:
                values.set(row, column, stored(result))
        except NoResult:
            saved_results.leave_empty(cell)
        except Unsupported as reason:
            inputs_unchanged = yield from saved_results.inputs_unchanged(cell)
            saved_results.give_up(cell, _message(reason), inputs_unchanged)

    def _batches(self, run: Run, todo: Ints) -> Steps:
        values = run.sheet.values
        size, most = (
            _BATCH,
            1 if self.workbook.saved_results.keeps_saved_volatile(run) else _WIDEST_BATCH,
        )
        while len(todo) > 1 and most > 1:
            self.at.check_time()
            chosen = todo[:size]
            rows, columns = run.places(chosen)
            needed, groups = None, []
            try:
                result = self.attempt(self.thunk(run), run, rows, columns)
                if run.formula.mode is not Mode.DYNAMIC or shape_of(result) == (1, 1):
                    values.scatter(rows, columns, stored(result))
                elif not spills.place_all(self.workbook, run, rows, columns, result):
                    raise Split
                todo, size = todo[size:], min(2 * size, most, max(_BATCH, self.at.batch_wanted))
            except Pending as pending:
                needed = self.scheduler.tasks_for(pending, in_batch=True)
                size, most = _BATCH, _WIDEST_BATCH
            except NoResult as failure:
                lost = np.broadcast_to(
                    True if failure.cells is None else failure.cells, len(chosen)
                )
                values.scatter(*run.places(chosen[lost]), NO_RESULT)
                todo = np.concatenate([chosen[~lost], todo[size:]])
            except Uneven as uneven:
                groups, todo = [chosen[group] for group in uneven.groups()], todo[size:]
            except Split as split:
                size = most = min(split.size, len(chosen) - 1)
            except (Unsupported, RecursionError):
                # Close in on the cells that are the cause, and take only those one by one.
                if len(chosen) > _FEW:
                    size = max(_FEW, len(chosen) // 8)
                else:
                    needed, todo = _cells(run, chosen), todo[size:]
            yield from needed or ()
            for group in groups:
                yield from self._batches(run, group)
        yield from _cells(run, todo)


def _message(failure: Unsupported) -> Message:
    reason = getattr(failure, "message", None) or failure.args[0]
    return reason if isinstance(reason, Message) else Message("engine.reason", text=reason)


def _cells(run: Run, chosen: Ints) -> Steps:
    if len(chosen):
        rows, columns = (np.broadcast_to(p, len(chosen)).tolist() for p in run.places(chosen))
        yield from map(Cell, repeat(run), rows, columns)
