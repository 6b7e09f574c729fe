"""How far a formula's result may be from a saved one through rounding alone."""

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Call, Node, Operation, walk
from sheetfit.values import Floats, Ints

_ROUNDING = 1e-13  # of the operands; some programs save only 15 digits
# These cancel, so that a small result has the rounding errors of its large operands.
_SUMS = {"+", "-", "SUM", "SUMIF", "SUMIFS", "SUBTOTAL", "AVERAGE", "AVERAGEIF", "AVERAGEIFS"}
_SUMS |= {"INTERCEPT", "FORECAST", "FORECAST.LINEAR", "TREND", "STEYX", "NPV", "AVEDEV"}
_SUMS_OF_PRODUCTS = {"SUMPRODUCT", "MMULT", "MDETERM", "COVAR", "COVARIANCE.P", "COVARIANCE.S"}
_WRAPPERS = {"()", "ABS", "IF", "IFERROR"}
# Excel has fewer digits than we have in these: relative to the result, or to 1.
_RELATIVE = dict.fromkeys(("LINEST", "LOGEST", "TREND", "GROWTH", "MINVERSE"), 1e-6)
_ABSOLUTE = dict.fromkeys(("IRR", "XIRR", "RATE", "YIELD", "ODDFYIELD"), 1e-7)
_ABSOLUTE |= dict.fromkeys(("FISHER", "FISHERINV", "ATANH", "ASINH"), 1e-15)


class Noise:
    def __init__(self, workbook: Workbook) -> None:
        self._names = workbook.names
        self._sizes: dict[tuple[Sheet, Area], float] = {}

    def of(self, run: Run, rows: Ints, columns: Ints, results: Floats) -> Floats:
        """The tolerance for some cells of a run."""
        steps = list(filter(None, map(_step, walk(run.formula.tree))))
        last = next((step for step in steps if step not in _WRAPPERS), None)
        sizes = np.sort([*self._operands(run, rows, columns), *np.zeros((2, len(rows)))], axis=0)
        scale = sizes.sum(axis=0)
        if last in _SUMS_OF_PRODUCTS:
            scale += sizes[-1] * sizes[-2]
        elif last not in _SUMS:
            scale = np.minimum(scale, 10)
        relative, absolute = (
            max((table.get(step, 0) for step in steps), default=0)
            for table in (_RELATIVE, _ABSOLUTE)
        )
        return np.add(_ROUNDING * scale + absolute, relative * np.abs(results))

    def _operands(self, run: Run, rows: Ints, columns: Ints) -> list[Floats]:
        """For each reference, the sum of the sizes of its numbers in each cell's formula."""
        sizes = []
        for precedent in precedents.read(run, self._names).precedents:
            ref = precedent.at(*((run.rows, run.columns) if run.block else (rows, columns)))
            cells = ref.height * ref.width
            if np.all(cells == 1):
                size = np.nan_to_num(np.abs(precedent.sheet.values.gather(ref.top, ref.left)))
            else:  # for ranges that move, their share of all that they cover
                size = self._size(precedent.sheet, ref.bounds) * np.divide(cells, ref.bounds.size)
            sizes.append(np.broadcast_to(size, len(rows)))
        return sizes

    def _size(self, sheet: Sheet, area: Area) -> float:
        if (sheet, area) not in self._sizes:
            columns = (cells for _, cells in sheet.values.columns(area))
            self._sizes[sheet, area] = sum(float(np.nansum(np.abs(cells))) for cells in columns)
        return self._sizes[sheet, area]


def _step(node: Node) -> str | None:
    return node.name if type(node) is Call else node.symbol if type(node) is Operation else None
