"""How far a formula's result may be from a saved one through rounding alone."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Call, Node, Operation, walk
from sheetfit.values import Floats, Ints

_ROUNDING = 1e-13  # of the operands; some programs save only 15 digits
_LARGEST_SCALE = 10  # where nothing cancels, only a result near 0 needs an absolute tolerance
# These cancel, so that a small result has the rounding errors of its large operands.
_SUMS = {"+", "-", "SUM", "SUMIF", "SUMIFS", "SUBTOTAL", "AVERAGE", "AVERAGEIF", "AVERAGEIFS"}
_SUMS |= {"INTERCEPT", "FORECAST", "FORECAST.LINEAR", "TREND", "STEYX", "NPV", "AVEDEV"}
_SUMS_OF_PRODUCTS = {"SUMPRODUCT", "MMULT", "MDETERM", "COVAR", "COVARIANCE.P", "COVARIANCE.S"}
_WRAPPERS = {"()", "ABS", "IF", "IFERROR"}  # they pass on the error of what they hold
# Excel has fewer digits than we have in these: relative to the result, or to 1.
_RELATIVE = dict.fromkeys(("LINEST", "LOGEST", "TREND", "GROWTH", "MINVERSE"), 1e-6)
_ABSOLUTE = dict.fromkeys(("IRR", "XIRR", "RATE", "YIELD", "ODDFYIELD"), 1e-7)
_ABSOLUTE |= dict.fromkeys(("FISHER", "FISHERINV", "ATANH", "ASINH"), 1e-15)


class RoundingTolerance:
    """The rounding error that a workbook's formulas may have, from the sizes of their operands."""

    def __init__(self, workbook: Workbook) -> None:
        self._names = workbook.names
        self._total_size = cache(_total_size)

    def of(self, run: Run, rows: Ints, columns: Ints, results: Floats) -> Floats:
        """The absolute tolerance for each of these cells of a run."""
        steps = list(_operations(run.formula.tree))
        outermost = next((step for step in steps if step not in _WRAPPERS), None)
        padding = np.zeros((2, len(rows)))  # so that there are always two largest
        sizes = np.sort([*self._operand_sizes(run, rows, columns), *padding], axis=0)
        scale = sizes.sum(axis=0)
        if outermost in _SUMS_OF_PRODUCTS:
            scale += sizes[-1] * sizes[-2]
        elif outermost not in _SUMS:
            scale = np.minimum(scale, _LARGEST_SCALE)
        relative = max((_RELATIVE.get(step, 0) for step in steps), default=0)
        absolute = max((_ABSOLUTE.get(step, 0) for step in steps), default=0)
        return np.add(_ROUNDING * scale + absolute, relative * np.abs(results))

    def _operand_sizes(self, run: Run, rows: Ints, columns: Ints) -> list[Floats]:
        """For each reference, the sum of the sizes of its numbers in each cell's formula."""
        sizes, places = [], (run.rows, run.columns) if run.block else (rows, columns)
        for precedent in precedents.read(run, self._names).precedents:
            ref = precedent.at(*places)
            cells = ref.height * ref.width
            if np.all(cells == 1):
                size = np.nan_to_num(np.abs(precedent.sheet.values.gather(ref.top, ref.left)))
            else:  # for ranges that move, their share of all that they cover
                size = self._total_size(precedent.sheet, ref.bounds) * np.divide(
                    cells, ref.bounds.size
                )
            sizes.append(np.broadcast_to(size, len(rows)))
        return sizes


def _total_size(sheet: Sheet, area: Area) -> float:
    """The sum of the absolute values of an area's numbers."""
    return sum(float(np.nansum(np.abs(cells))) for _, cells in sheet.values.columns(area))


def _operations(tree: Node) -> Iterator[str]:
    """The names of a formula's functions and operators, from the outermost in."""
    for node in walk(tree):
        if type(node) is Call:
            yield node.name
        elif type(node) is Operation:
            yield node.symbol
