"""Differences from saved results that rounding, or the saver's regional settings, may explain."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from sheetfit.data.detection.cell_kinds import texts_where
from sheetfit.engine.model import precedents
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Call, Constant, Node, Operation, calls, walk
from sheetfit.functions.references import Ref
from sheetfit.values import VALUE, Boxed, Floats, Ints, Mask, identical, is_text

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

_SEPARATORS = r"[.,'\s]"
_NUMBER_OR_DATE = re.compile(r"\W*\d[\d\s]*(?:[-.,/]\s*\d[\d\s]*)+\W*")
_FORMATTERS = {"TEXT", "DOLLAR", "FIXED"}
_NUMBER_READERS = {"VALUE", "NUMBERVALUE"}
# Any result of these may be local: the order of day and month, function names, a file's path.
_LOCAL = {"DATEVALUE", "TIMEVALUE", "FORMULATEXT", "CELL", "INFO"}


class RoundingTolerance:
    """The rounding error that a workbook's formulas may have, from the sizes of their operands."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook, self._total_size = workbook, cache(_total_size)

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

    def _operand_sizes(self, run: Run, rows: Ints, columns: Ints) -> Iterator[Floats]:
        """For each reference, the sum of the sizes of its numbers in each cell's formula."""
        for sheet, ref in _references(self._workbook, run, rows, columns):
            cells = ref.height * ref.width
            if np.all(cells == 1):
                size = np.nan_to_num(np.abs(sheet.values.gather(ref.top, ref.left)))
            else:  # for ranges that move, their share of all that they cover
                size = self._total_size(sheet, ref.bounds) * np.divide(cells, ref.bounds.size)
            yield np.broadcast_to(size, len(rows))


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


def is_regional(
    workbook: Workbook, run: Run, rows: Ints, columns: Ints, saved: Boxed, ours: Boxed
) -> Mask:
    """True for the cells of a run that read text such as "1,5" or "2/3/2023", or write it."""
    called = {call.name for call in calls(run.formula.tree)}
    if called & _LOCAL:
        return np.ones(len(rows), bool)
    found = _reads_number_as_text(workbook, run, rows, columns)
    found |= any(map(_is_number_as_text, walk(run.formula.tree)))
    found &= ~is_text(saved) & ~is_text(ours)
    if called & (_NUMBER_READERS | _FORMATTERS):  # one region reads what another cannot
        found |= identical(saved, VALUE) | identical(ours, VALUE)
    texts = np.flatnonzero(is_text(saved) & is_text(ours))
    if len(texts):
        is_formatted = bool(called & _FORMATTERS)
        pairs = zip(*(workbook.texts.unbox_all(values[texts]) for values in (saved, ours)))
        found[texts] = [_differ_by_region(one, other, is_formatted) for one, other in pairs]
    return found


def _is_number_as_text(node: Node) -> bool:
    """True for a number or date in quotes, as in `"1,5"*2` or the criterion `">1.5"`."""
    if type(node) is not Constant or not isinstance(node.value, str):
        return False
    return _NUMBER_OR_DATE.fullmatch(node.value) is not None


def _differ_by_region(one: str, other: str, is_formatted: bool) -> bool:
    """True if two texts differ only in their separators, or in what a number format adds.

    Format codes and month names are local too, so a formatted text counts as wrong only if it has
    the same pattern and other digits.
    """
    if not re.search(r"\d", one + other):
        return is_formatted
    if re.sub(_SEPARATORS, "", one) == re.sub(_SEPARATORS, "", other):
        return len(one) == len(other) or is_formatted
    return is_formatted and re.sub(r"\d+", "0", one) != re.sub(r"\d+", "0", other)


def _reads_number_as_text(workbook: Workbook, run: Run, rows: Ints, columns: Ints) -> Mask:
    """True for the cells that refer to one cell with such a text. Text in a range is skipped."""
    found = np.zeros(len(rows), bool)
    for sheet, ref in _references(workbook, run, rows, columns):
        if np.all(ref.height * ref.width == 1):
            cells = sheet.values.gather(ref.top, ref.left)
            found |= texts_where(workbook, cells, _NUMBER_OR_DATE.fullmatch)
    return found


def _references(workbook: Workbook, run: Run, rows: Ints, cols: Ints) -> list[tuple[Sheet, Ref]]:
    """Each reference in the run's formula, as it is in these cells."""
    places = (run.rows, run.columns) if run.block else (rows, cols)
    return [(p.sheet, p.at(*places)) for p in precedents.read(run, workbook.names).precedents]
