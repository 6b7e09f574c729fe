"""The row loop, for runs that feed on their own cells, as a running total does.

All that does not depend on those cells is still evaluated as arrays, ahead of the loop.
"""

from collections.abc import Generator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any

import numpy as np

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.running_aggregates import RunningCompiler
from sheetfit.engine.evaluation.storing import pending_cells, stored
from sheetfit.engine.model import precedents
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.scheduling.scheduler import Cell, RecurrenceGroup, Steps, Task
from sheetfit.formula.address import Area
from sheetfit.functions.calling import Thunk
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import FAULTS, Split, Unsupported, in_batches
from sheetfit.values import Ints

if TYPE_CHECKING:
    from sheetfit.engine.scheduling.executor import Evaluator

_CELLS_BETWEEN_CHECKS = 256
_OBSTACLES = (Pending, NoResult, Split, Unsupported, RecursionError, *FAULTS)


def sweep(evaluator: "Evaluator", tangle: RecurrenceGroup) -> Steps:
    tangle.swept = True
    if any(map(evaluator.workbook.saved_results.keeps_saved_volatile, tangle.runs)):
        return
    runs, upwards = _order(evaluator, tangle)
    plans = []
    for run in runs:
        thunk = yield from _compiled(evaluator, run, tangle)
        plans.append((run, thunk, run.sheet.values.replace))
    cells = _cells_in_order(runs, upwards)

    at, detoured = evaluator.at, False
    at.enter(runs[0], 1, 1)
    for start in range(0, cells.shape[1], _CELLS_BETWEEN_CHECKS):
        at.check_time()
        for which, index, row, column in zip(
            *cells[:, start : start + _CELLS_BETWEEN_CHECKS].tolist()
        ):
            run, thunk, store = plans[which]
            if detoured and not Cell(run, row, column).is_pending:
                continue
            at.run, at.index, at.rows, at.columns = run, index, row, column
            try:
                value = thunk()
                if type(value) is not float or value != value:
                    value = _lone(run, value)
                store(row, column, value)
            except _OBSTACLES:
                detoured = True
                yield Cell(run, row, column)
                at.enter(run, row, column)
            if at.reached or at.draws or at.lambda_calls:
                evaluator.note_reached(run)
                at.enter(run, row, column)


def _lone(run: Run, result: Any) -> float:
    if run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1):
        raise Split
    return stored(result)


def _compiled(
    evaluator: "Evaluator", run: Run, tangle: RecurrenceGroup
) -> Generator[Task, None, Thunk]:
    """The run's formula, with each part that needs no cell of the tangle evaluated ahead."""
    at = evaluator.at

    def ahead_for(thunk: Thunk, chosen: Ints) -> Any:
        result = evaluator.attempt(thunk, run, *run.places(chosen))
        if shape_of(result) != (1, 1) or result is None:
            raise Split
        return result

    def hoist(thunk: Thunk) -> Thunk | None:
        try:
            results = in_batches(partial(ahead_for, thunk), run.size, run.size)
        except Pending as pending:
            owners = pending.sheet.owners.gather(pending.rows, pending.columns)
            if set(pending.sheet.runs_among(owners)).intersection(tangle.runs):
                return None
            raise
        except _OBSTACLES:
            return None
        if results is None:
            return None
        ahead = results.data
        return lambda: ahead[at.index]

    while True:
        try:
            return RunningCompiler(at, run, hoist).formula()
        except Pending as pending:
            needed = evaluator.scheduler.tasks_for(pending)
        yield from needed


def _order(evaluator: "Evaluator", tangle: RecurrenceGroup) -> tuple[list[Run], bool]:
    """The order of the runs within a row, and whether the rows are best taken from the bottom.

    It is a guess from one cell of each. A wrong one costs time, and nothing else.
    """
    before: dict[Run, list[Run]] = {run: [] for run in tangle.runs}
    lean = 0
    for run in tangle.runs:
        row, column = map(int, run.places(run.size // 2))  # type: ignore[arg-type]
        for precedent in precedents.read(run, evaluator.workbook.names).precedents:
            area = precedent.at(row, column).bounds
            in_row = area.overlap(Area(row, area.left, row, area.right))
            if any(other in before for other in precedent.sheet.runs_in(area)):
                lean += (area.top > row) - (area.bottom < row)
            if in_row:
                others = precedent.sheet.runs_in(in_row)
                before[run] += [other for other in others if other in before and other is not run]
    try:
        return list(TopologicalSorter(before).static_order()), lean > 0
    except CycleError:
        return sorted(before, key=lambda run: run.bounds), lean > 0


def _cells_in_order(runs: list[Run], upwards: bool) -> np.ndarray:
    """Four rows, with a column for each pending cell: its run, its index there, row and column."""
    parts = []
    for which, run in enumerate(runs):
        indexes = pending_cells(run)
        parts.append(np.array(np.broadcast_arrays(which, indexes, *run.places(indexes)), np.int32))
    cells = np.hstack(parts)
    return cells[:, np.argsort(-cells[2] if upwards else cells[2], kind="stable")]
