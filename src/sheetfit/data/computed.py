"""Resolving an expression that computes a range, as with OFFSET or INDIRECT."""

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.tree import Call, Constant, Node
from sheetfit.values import is_number


def computed_range(workbook: Workbook, sheet: Sheet, node: Node) -> Address | None:
    """The range that an expression gives just now, if it gives one."""
    corner = Call("INDEX", (node, Constant(1.0), Constant(1.0)))
    questions = {"ROW": corner, "COLUMN": corner, "ROWS": node, "COLUMNS": node, "SHEET": node}
    answers = [workbook.evaluate(Call(name, (of,)), sheet)[0, 0] for name, of in questions.items()]
    if not is_number(np.array(answers)).all():
        return None
    top, left, height, width, tab = map(int, answers)
    return Address(workbook.tabs[tab - 1], Area.sized(top, left, height, width))
