"""Running aggregates in the row loop, such as MAX(D$1:D1)+1 filled down column D.

Each cell's range is the last one's and a little more, so only that little is read.
"""

from collections.abc import Callable
from math import isnan

import numpy as np

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import EvaluationContext, Scope, Thunk
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.sheet import Run
from sheetfit.formula import shapes, tree
from sheetfit.formula.address import Area
from sheetfit.functions import catalogue
from sheetfit.functions.calling import call
from sheetfit.functions.kinds import Operand
from sheetfit.functions.references import Ref
from sheetfit.values import ERROR_TAG, bits_of

# These give the same if some of their numbers are replaced by their own result for those.
_FOLDS = ("MAX", "MIN", "PRODUCT", "SUM")
# These count or add cell by cell, so their results for the parts of a range add up.
_TALLIES = ("COUNT", "COUNTA", "COUNTBLANK", "COUNTIF", "SUMIF", "SUMSQ")


class RunningCompiler(Compiler):
    """A compiler for the row loop, whose aggregates of a growing range continue from the last.

    `hoist` may evaluate a part of the formula ahead, for all the run's cells at once, and give a
    thunk that looks the result up.
    """

    def __init__(
        self, run: Run, contents: Contents, hoist: Callable[[Thunk], Thunk | None]
    ) -> None:
        super().__init__(shapes.of_tree(run.formula.tree)[0], run, contents)
        self._hoist: Callable[[Thunk], Thunk | None] | None = hoist
        self._folded_by: dict[int, str] = {}  # by the id of a reference's node

    def value(self, node: tree.Node, scope: Scope) -> Thunk:
        hoist = self._hoist
        if hoist and not (scope.variables or scope.in_name or type(node) is tree.Constant):
            self._hoist = None
            whole = self._continued(node, scope)
            self._hoist = hoist
            if not self.volatile_calls and (hoisted := hoist(whole)):
                return hoisted
        return self._continued(node, scope)

    def operand(self, node: tree.Node, scope: Scope) -> Thunk:
        cells = super().operand(node, scope)
        name = self._folded_by.get(id(node))
        return cells if name is None else self._running(name, cells, cells)

    def _continued(self, node: tree.Node, scope: Scope) -> Thunk:
        if type(node) is not tree.Call or not self._function(node, scope):
            return super().value(node, scope)
        if node.name in _FOLDS:
            self._folded_by |= {id(part): node.name for part in node.operands if _grows(part)}
        whole = super().value(node, scope)
        if not node.operands or not _grows(node.operands[0]):
            return whole
        first, *rest = node.operands
        criterion_count = 1 if node.name in ("COUNTIF", "SUMIF") else 0
        if node.name not in (*_TALLIES, "AVERAGE") or len(rest) != criterion_count:
            return whole
        if not all(map(_is_fixed_value, rest)):
            return whole
        criteria = [self.value(criterion, scope) for criterion in rest]
        return self._running(node.name, self.operand(first, scope), whole, *criteria)

    def _running(self, name: str, cells: Thunk, otherwise: Thunk, *criteria: Thunk) -> Thunk:
        """A thunk for the running aggregate of `cells`. Where there is none, it is `otherwise`."""
        key = object()

        def evaluate(context: EvaluationContext) -> Operand:
            if type(context.rows) is not int or type(context.columns) is not int:
                return otherwise(context)
            ref = cells(context)
            if type(ref) is not Ref:
                return otherwise(context)
            # The context forgets it when cells that it has read may have changed.
            aggregate = context.remember(key, None, lambda: _Aggregate(name, criteria, context))
            result = aggregate.grown_to(ref)
            return otherwise(context) if result is None else result

        return evaluate


class _Aggregate:
    """One function's result for the range that it was last given."""

    def __init__(self, name: str, criteria: tuple[Thunk, ...], context: EvaluationContext) -> None:
        self._name, self._criteria, self._context = name, criteria, context
        self._area: Area | None = None
        self._is_read = False
        self._result, self._numbers = 0.0, 0.0

    def grown_to(self, ref: Ref) -> Operand:
        """The result for this range, or None if it does not hold the last one."""
        area, last = Area(*ref[1:5]), self._area
        if last is None or not (area.holds(*last[:2]) and area.holds(*last[2:])):
            self._area, self._is_read, self._result, self._numbers = area, False, 0.0, 0.0
            return None
        result, numbers = self._result, self._numbers
        unread = _added(area, last) if self._is_read else [area]
        for part in unread:
            more, more_numbers = self._operands(Ref(ref.sheet, *part))
            known = [result] if numbers or isnan(result) or self._name in _TALLIES else []
            # In the sheet's order, since the first error is the one that is passed on.
            operands = more + known if part < last else known + more
            if more:
                result = _apply(self._name if self._name in _FOLDS else "SUM", *operands)
            numbers += more_numbers
        self._area, self._is_read, self._result, self._numbers = area, True, result, numbers
        if self._name == "AVERAGE":
            return _apply("/", result, numbers)
        if self._name in _FOLDS and not numbers and not isnan(result):
            return ref.part(0, 0)  # it holds no number, as the whole range does not
        return result

    def _operands(self, part: Ref) -> tuple[list[Operand], float]:
        """What a part of the range adds to the result, and how many numbers it has, if needed."""
        if self._name in _TALLIES and self._name != "COUNT":
            criteria = [criterion(self._context) for criterion in self._criteria]
            return [_apply(self._name, part, *criteria)], 0
        values = part.few()
        if values is not None and max(map(bits_of, values)) < ERROR_TAG:
            operands: list[Operand] = [value for value in values if not isnan(value)]
            numbers = float(len(operands))
        else:
            operands, numbers = [part], _apply("COUNT", part)
        return ([numbers] if self._name == "COUNT" else operands), numbers


def _added(area: Area, last: Area) -> list[Area]:
    if area[:2] == last[:2] and area.right == last.right and area.bottom > last.bottom:
        return [Area(last.bottom + 1, *area[1:])]  # the usual case, got more quickly
    return area.without(last)


def _apply(name: str, *operands: Operand) -> float:
    function = catalogue.find(name)
    assert function
    result = call(function, operands)
    return result if type(result) is float else np.asarray(result).item()


def _grows(node: tree.Node) -> bool:
    """True if the node is a range with one end fixed and the other not."""
    return type(node) is tree.Reference and node.fixed[:2] != node.fixed[2:]


def _is_fixed_value(node: tree.Node) -> bool:
    """True if the node has the same single value in every cell of the run."""
    if type(node) is tree.Reference:
        return all(node.fixed) and node.is_cell
    if type(node) is tree.Operation:
        return node.symbol in ("&", "-") and all(map(_is_fixed_value, node.operands))
    return type(node) is tree.Constant
