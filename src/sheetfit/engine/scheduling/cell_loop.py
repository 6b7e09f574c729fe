"""The cell loop: plain formula cells, evaluated one after another in an order that is given."""

from collections.abc import Iterable
from typing import TypeAlias

from sheetfit.engine.evaluation.context import Compiled, NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import cell_values
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import FormulaCell, Run
from sheetfit.engine.scheduling.scheduler import Scheduler, Steps, Task
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import FAULTS, Split, Unsupported
from sheetfit.values import PENDING_BITS

# A compiled formula, and a cell's index in its run, its row and its column.
BoundCell: TypeAlias = tuple[Compiled, int, int, int]

OBSTACLES: tuple[type[Exception], ...] = (NoResult, Split, Unsupported, RecursionError)
OBSTACLES += FAULTS  # the cell's own task meets the fault again, and reports it


def calculate_cells(
    evaluator: Evaluator,
    scheduler: Scheduler,
    cells: Iterable[BoundCell],
    finished: list[Task] | None,
) -> Steps:
    """Calculate those that are pending. One that meets an obstacle becomes a task of its own.

    The others are appended to `finished`.
    """
    context, entered = evaluator.context, None
    has_deadline = evaluator.contents.settings.deadline is not None
    context.start_afresh()
    for compiled, index, row, column in cells:
        while True:
            if compiled is not entered:
                entered = compiled
                run, thunk, context.parameters, _ = compiled
                context.run, context.sheet = run, run.sheet
                grid, formula = run.sheet.values, run.formula
            _, _, base, values, patterns = grid.stretches[column]
            if patterns[base + row] != PENDING_BITS:
                break
            if has_deadline:
                context.check_time()
            context.index, context.rows, context.down = index, row, row - formula.row
            context.columns, context.across = column, column - formula.column
            try:
                value = thunk(context)
                if type(value) is not float or value != value:  # not a plain number
                    value = _single_value(run, value)
            except Pending as pending:
                needed = scheduler.tasks_for(pending)
            except OBSTACLES:
                needed = None
            else:
                values[base + row] = value
                if finished is not None:
                    finished.append(FormulaCell(run, row, column))
                if context.dynamic_reads or context.draws or context.lambda_calls:
                    evaluator.report_dynamic_reads(run)
                    context.start_afresh()
                break
            evaluator.report_dynamic_reads(run)
            yield from needed or [FormulaCell(run, row, column)]
            context.start_afresh()
            entered = None
            if needed is None:
                break


def _single_value(run: Run, result: Operand) -> float:
    if run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1):
        raise Split
    return cell_values(result)
