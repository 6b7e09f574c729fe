"""Between results and cells: what is still to be calculated, and what a cell holds of a result."""

from typing import Any

import numpy as np

from sheetfit.engine.evaluation.context import EvaluationContext
from sheetfit.engine.evaluation.reference_operators import first_value
from sheetfit.engine.model.grid import blocks_at
from sheetfit.engine.model.runs import Run
from sheetfit.functions.operands import as_array, compact, padded_to
from sheetfit.values import BLANK_TAG, PENDING, Ints, bits_of, identical, is_blank


def pending_cells(run: Run) -> Ints:
    """The indexes of a run's cells that are still to be calculated."""
    waiting = identical(run.sheet.values.gather(run.rows, run.columns), PENDING)
    return (waiting & run.owned() if run.sheet.edited else waiting).nonzero()[0]


def displayed(at: EvaluationContext, result: Any) -> Any:
    """With precision as displayed: a result, rounded as the cells that will hold it show it."""
    assert at.workbook.settings.as_shown
    values = as_array(first_value(result) if at.is_plain else result)
    shape = values.shape[1:]
    if at.block:
        shape = at.block.height, at.block.width
        values = padded_to(values[:, : shape[0], : shape[1]], *shape)
    rows, columns = blocks_at(at.rows, at.columns, *shape)
    return compact(at.workbook.settings.as_shown(at.sheet, rows, columns, values))


def stored(result: Any) -> Any:
    """What the cells of a batch hold for a result: its first value, and 0 for a blank."""
    result = first_value(result)
    if type(result) is np.ndarray:
        blank = is_blank(result)
        return (np.where(blank, 0.0, result) if blank.any() else result)[:, 0, 0]
    return 0.0 if result is None or bits_of(result) == BLANK_TAG else result
