"""The cell loop: plain formula cells, evaluated one after another in an order that is given."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import cell_values
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import FormulaCell, Run
from sheetfit.engine.scheduling.scheduler import Task
from sheetfit.functions.calling import Thunk
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import FAULTS, Split, Unsupported
from sheetfit.values import PENDING_BITS

# A run with its compiled formula, and a cell's index in the run, its row and its column.
BoundCell: TypeAlias = tuple[tuple[Run, Thunk], int, int, int]

CELLS_PER_TIME_CHECK = 256  # reading the clock costs about as much as a cell
OBSTACLES: tuple[type[Exception], ...] = (Pending, NoResult, Split, Unsupported, RecursionError)
OBSTACLES += FAULTS  # the cell's own task meets the fault again, and reports it


def calculate_cells(
    evaluator: Evaluator, cells: Iterable[BoundCell], finished: list[Task] | None = None
) -> Iterator[FormulaCell]:
    """Calculate those that are pending. One that meets an obstacle becomes a task of its own.

    The others are appended to `finished`.
    """
    context = evaluator.context
    context.check_time()
    context.start_afresh()
    for (run, thunk), index, row, column in cells:
        _, _, base, values, patterns = run.sheet.values.stretches[column]
        if patterns[base + row] != PENDING_BITS:
            continue
        context.run, context.index, context.rows, context.columns = run, index, row, column
        try:
            value = thunk()
            if type(value) is not float or value != value:  # not a plain number
                value = _single_value(run, value)
            values[base + row] = value
            if finished is not None:
                finished.append(FormulaCell(run, row, column))
        except OBSTACLES:
            yield FormulaCell(run, row, column)
            context.start_afresh()
        if context.dynamic_reads or context.draws or context.lambda_calls:
            evaluator.report_dynamic_reads(run)
            context.start_afresh()


def _single_value(run: Run, result: Operand) -> float:
    if run.formula.mode is Mode.DYNAMIC and shape_of(result) != (1, 1):
        raise Split
    return cell_values(result)
