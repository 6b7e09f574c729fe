"""The row loop, for runs that feed on their own cells, as a running total does.

All that does not depend on those cells is still evaluated as arrays, ahead of the loop.
"""

from collections.abc import Generator
from functools import partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from sheetfit.engine.evaluation.context import Compiled, Pending, Thunk
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.running_aggregates import RunningCompiler
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Run
from sheetfit.engine.scheduling.cell_loop import OBSTACLES, calculate_cells
from sheetfit.engine.scheduling.scheduler import Scheduler, Steps, Task
from sheetfit.formula.address import Area
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import Split, in_batches
from sheetfit.values import Ints

_CELLS_AT_ONCE = 1_000  # that are turned into Python objects
_MOST_RECORDED = 2_000  # cells of a group that go into a calculation chain


def calculate_row_by_row(evaluator: Evaluator, scheduler: Scheduler, group: list[Run]) -> Steps:
    """Calculate the runs' pending cells. One that meets an obstacle becomes a task of its own."""
    axis = int(all(type(run.rows) is int for run in group))  # 1 if time runs along the rows
    runs, is_backwards = _guess_order(evaluator, group, axis)
    plans = []
    for run in runs:
        plans.append((yield from _compile(evaluator, scheduler, run, group)))
    cells = _cells_in_order(runs, axis, is_backwards)
    # A calculation chain evaluates nothing ahead, so it gains only on few cells and plain formulas.
    is_worth_recording = cells.shape[1] <= _MOST_RECORDED and scheduler.finished is not None
    if is_worth_recording and all(plan.is_quick_alone for plan in plans):
        finished = scheduler.finished
    else:
        finished = None
    for start in range(0, cells.shape[1], _CELLS_AT_ONCE):
        which, *places = cells[:, start : start + _CELLS_AT_ONCE].tolist()
        chunk = zip(map(plans.__getitem__, which), *places)
        yield from calculate_cells(evaluator, scheduler, chunk, finished)


def _compile(
    evaluator: Evaluator, scheduler: Scheduler, run: Run, group: list[Run]
) -> Generator[Task, None, Compiled]:
    """The run's formula, with each part that reads no cell of the group evaluated ahead."""
    compiled = evaluator.compile(run)

    def evaluate_batch(thunk: Thunk, batch: Ints) -> Operand:
        result = evaluator.evaluate(compiled._replace(thunk=thunk), *run.places(batch))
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
        except OBSTACLES:
            return None
        if results is None:
            return None
        values = results.data
        return lambda context: values[context.index]

    while True:
        try:
            compiler = RunningCompiler(run, evaluator.contents, hoist)
            thunk = compiler.formula(run.formula.mode is not Mode.PLAIN)
            return compiled._replace(thunk=evaluator.rounded(run, thunk))
        except RecursionError:
            return compiled
        except Pending as pending:
            needed = scheduler.tasks_for(pending)
        yield from needed


def _guess_order(evaluator: Evaluator, group: list[Run], axis: int) -> tuple[list[Run], bool]:
    """The order of the runs within a step, and whether the steps are best taken from the last.

    A step is a row for axis 0, and a column for axis 1. It is a guess from one cell of each run,
    and a wrong one costs time, and nothing else.
    """
    reads_in_step: dict[Run, list[Run]] = {run: [] for run in group}
    reads_later, reads_earlier = 0, 0
    for run in group:
        row, column = map(int, run.places(run.size // 2))
        step = (row, column)[axis]
        for precedent in evaluator.dependencies(run).precedents:
            sheet, area = precedent.sheet, precedent.at(row, column).bounds
            if reads_in_step.keys().isdisjoint(sheet.runs_in(area)):
                continue
            if area[axis] > step:
                reads_later += 1
            elif area[axis + 2] < step:
                reads_earlier += 1
            else:
                edges = list(area)
                edges[axis] = edges[axis + 2] = step
                others = sheet.runs_in(Area(*edges))
                reads_in_step[run] += [o for o in others if o in reads_in_step and o is not run]
    try:
        runs = list(TopologicalSorter(reads_in_step).static_order())
    except CycleError:
        runs = sorted(reads_in_step, key=lambda run: run.bounds)
    return runs, reads_later > reads_earlier


def _cells_in_order(runs: list[Run], axis: int, is_backwards: bool) -> np.ndarray:
    """The pending cells, step by step, as arrays: which run, the index there, row and column."""
    parts = []
    for which, run in enumerate(runs):
        indexes = run.pending()
        parts.append(np.array(np.broadcast_arrays(which, indexes, *run.places(indexes)), np.int32))
    cells = np.hstack(parts)
    steps = cells[2 + axis]
    return cells[:, np.argsort(-steps if is_backwards else steps, kind="stable")]
