"""The row loop, for runs that feed on their own cells, as a running total does.

All that does not depend on those cells is still evaluated as arrays, ahead of the loop.
"""

from collections.abc import Generator
from functools import partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.running_aggregates import RunningCompiler
from sheetfit.engine.evaluation.storing import cell_values
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import FormulaCell, Run
from sheetfit.engine.scheduling.scheduler import Scheduler, Steps, Task
from sheetfit.formula.address import Area
from sheetfit.functions.calling import Thunk
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import FAULTS, Split, Unsupported, in_batches
from sheetfit.values import Ints

_CELLS_PER_TIME_CHECK = 256  # reading the clock costs about as much as a cell
_OBSTACLES: tuple[type[Exception], ...] = (Pending, NoResult, Split, Unsupported, RecursionError)
_OBSTACLES += FAULTS  # the cell's own task meets the fault again, and reports it


def calculate_row_by_row(evaluator: Evaluator, scheduler: Scheduler, group: list[Run]) -> Steps:
    """Calculate the runs' pending cells. One that meets an obstacle becomes a task of its own."""
    runs, is_upwards = _guess_order(evaluator, group)
    plans = []
    for run in runs:
        thunk = yield from _compile(evaluator, scheduler, run, group)
        plans.append((run, thunk, run.sheet.values.replace))
    cells = _cells_in_order(runs, is_upwards)

    context, has_yielded = evaluator.context, False
    context.enter(runs[0], 1, 1)
    for start in range(0, cells.shape[1], _CELLS_PER_TIME_CHECK):
        context.check_time()
        chunk = cells[:, start : start + _CELLS_PER_TIME_CHECK].tolist()
        for which, index, row, column in zip(*chunk):
            run, thunk, store = plans[which]
            if has_yielded and not FormulaCell(run, row, column).is_pending:
                continue
            context.run, context.index, context.rows, context.columns = run, index, row, column
            try:
                value = thunk()
                if type(value) is not float or value != value:  # not a plain number
                    value = _single_value(run, value)
                store(row, column, value)
            except _OBSTACLES:
                has_yielded = True
                yield FormulaCell(run, row, column)
                context.enter(run, row, column)
            if context.dynamic_reads or context.draws or context.lambda_calls:
                evaluator.report_dynamic_reads(run)
                context.enter(run, row, column)


def _single_value(run: Run, result: Operand) -> float:
    if run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1):
        raise Split
    return cell_values(result)


def _compile(
    evaluator: Evaluator, scheduler: Scheduler, run: Run, group: list[Run]
) -> Generator[Task, None, Thunk]:
    """The run's formula, with each part that reads no cell of the group evaluated ahead."""
    context = evaluator.context

    def evaluate_batch(thunk: Thunk, batch: Ints) -> Operand:
        result = evaluator.evaluate(thunk, run, *run.places(batch))
        if shape_of(result) != (1, 1) or result is None:
            raise Split
        return result

    def hoist(thunk: Thunk) -> Thunk | None:
        try:
            results = in_batches(partial(evaluate_batch, thunk), run.size, run.size)
        except Pending as pending:
            if set(pending.runs).intersection(group):
                return None
            raise
        except _OBSTACLES:
            return None
        if results is None:
            return None
        values = results.data
        return lambda: values[context.index]

    while True:
        try:
            return RunningCompiler(context, run, hoist).formula()
        except Pending as pending:
            needed = scheduler.tasks_for(pending)
        yield from needed


def _guess_order(evaluator: Evaluator, group: list[Run]) -> tuple[list[Run], bool]:
    """The order of the runs within a row, and whether the rows are best taken from the bottom.

    It is a guess from one cell of each. A wrong one costs time, and nothing else.
    """
    reads_in_row: dict[Run, list[Run]] = {run: [] for run in group}
    reads_below, reads_above = 0, 0
    for run in group:
        row, column = map(int, run.places(run.size // 2))
        for precedent in evaluator.dependencies(run).precedents:
            sheet, area = precedent.sheet, precedent.at(row, column).bounds
            if reads_in_row.keys().isdisjoint(sheet.runs_in(area)):
                continue
            if area.top > row:
                reads_below += 1
            elif area.bottom < row:
                reads_above += 1
            else:
                others = sheet.runs_in(Area(row, area.left, row, area.right))
                reads_in_row[run] += [o for o in others if o in reads_in_row and o is not run]
    try:
        runs = list(TopologicalSorter(reads_in_row).static_order())
    except CycleError:
        runs = sorted(reads_in_row, key=lambda run: run.bounds)
    return runs, reads_below > reads_above


def _cells_in_order(runs: list[Run], is_upwards: bool) -> np.ndarray:
    """The pending cells, row by row, as four arrays: which run, the index there, row and column."""
    parts = []
    for which, run in enumerate(runs):
        indexes = run.pending()
        parts.append(np.array(np.broadcast_arrays(which, indexes, *run.places(indexes)), np.int32))
    cells = np.hstack(parts)
    return cells[:, np.argsort(-cells[2] if is_upwards else cells[2], kind="stable")]
