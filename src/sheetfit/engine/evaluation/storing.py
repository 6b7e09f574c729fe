"""What cells hold of a formula's result: its first value, a block of it, or a rounded one."""

import numpy as np

from sheetfit.engine.evaluation.context import EvaluationContext, Thunk
from sheetfit.engine.model.contents import Rounding
from sheetfit.engine.model.grid import blocks_at
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import TallArray, as_array, compact, padded_to
from sheetfit.values import BLANK_TAG, Boxed, bits_of, is_blank


def first_value(operand: Operand) -> Operand:
    """An array's top left value. Any other operand is returned as it is."""
    if type(operand) is TallArray:
        operand = operand.head
    return compact(operand[:, :1, :1]) if type(operand) is np.ndarray else operand


def cell_values(result: Operand) -> Operand:
    """What each cell of a batch holds: the result's first value, and 0 for a blank."""
    result = first_value(result)
    if type(result) is np.ndarray:
        blank = is_blank(result)
        return (np.where(blank, 0.0, result) if blank.any() else result)[:, 0, 0]
    return 0.0 if result is None or bits_of(result) == BLANK_TAG else result


def block_values(result: Operand, height: int, width: int) -> Boxed:
    """What each block of a batch holds: the result cut or padded to size, and 0 for a blank."""
    values = as_array(result)[:, :height, :width]
    return padded_to(np.where(is_blank(values), 0.0, values), height, width)


def round_as_displayed(thunk: Thunk, rounding: Rounding, context: EvaluationContext) -> Operand:
    """The thunk's result, rounded by the number formats of the cells that will hold it."""
    result = thunk(context)
    values = as_array(first_value(result) if context.is_plain else result)
    if block := context.block:
        values = padded_to(values[:, : block.height, : block.width], block.height, block.width)
    rows, columns = blocks_at(context.rows, context.columns, *values.shape[1:])
    return compact(rounding(context.sheet, rows, columns, values))
