"""A formula's tree as nested closures, which evaluate it for whatever cells the frame is in."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from sheetfit.engine.evaluation import let_lambda, reference_operators, references
from sheetfit.engine.evaluation.context import EvaluationContext
from sheetfit.engine.evaluation.reference_operators import Origin
from sheetfit.engine.evaluation.storing import displayed
from sheetfit.engine.model import precedents
from sheetfit.engine.model.names import as_reference
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.formula import tree
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Node
from sheetfit.functions import catalogue
from sheetfit.functions.caller import for_cells
from sheetfit.functions.calling import Thunk, bound, call
from sheetfit.functions.declare import Function
from sheetfit.functions.operands import Lambda, as_value, compact, failing
from sheetfit.functions.references import Ref
from sheetfit.functions.signals import Unsupported
from sheetfit.values import BLANK, NAME, VALUE

_ON_REFERENCES = {
    ":": reference_operators.spanned,
    " ": reference_operators.overlapped,
    ",": reference_operators.united,
}
_UNARY = {"-": "-.", "+": "+.", "%": ".%"}
_FIRST_IN_PLAIN = ("ROW", "COLUMN")  # where ranges are intersected, they give one number
_LONG_CHAIN = 24


class Scope(NamedTuple):
    """What a part of a formula inherits from those around it."""

    origin: Origin
    in_array_formula: bool
    on_arrays: bool  # ranges are not intersected here
    variables: frozenset[str] = frozenset()


_OF_A_NAME = Scope(None, True, True)


class Compiler:
    """Compiles for one run.

    `hoist` may evaluate a part of the formula ahead, for all the run's cells at once, and give a
    thunk that looks the result up.
    """

    def __init__(
        self, at: EvaluationContext, run: Run, hoist: Callable[[Thunk], Thunk | None] | None = None
    ) -> None:
        self.at, self.run, self.hoist = at, run, hoist
        self.names = at.workbook.names
        self.sites: dict[int, int] = {}  # a number for each call of a volatile function
        self._named: dict[tuple[str, str | None], Callable[[], Thunk]] = {}

    def formula(self, variables: frozenset[str] = frozenset()) -> Thunk:
        formula = self.run.formula
        arrays = formula.mode is not Mode.PLAIN
        try:
            root = formula.tree
        except FormulaError:
            return _unsupported("its formula cannot be read")
        if type(root) is tree.Operation and root.symbol in "+-" and len(root.operands) == 2:
            root = root._replace(symbol=f"{root.symbol} last")
        thunk = self.value(root, Scope((formula.row, formula.column), arrays, arrays, variables))
        is_rounded = self.at.workbook.as_shown and formula.text  # one without text is in no cell
        return (lambda: displayed(self.at, thunk())) if is_rounded else thunk

    def value(self, node: Node, scope: Scope) -> Thunk:
        """For a place that wants values: any reference is read."""
        if self.hoist and not scope.variables and type(node) is not tree.Constant:
            hoist, self.hoist = self.hoist, None
            whole = self._value(node, scope)
            self.hoist = hoist
            if not self.sites and (looked_up := hoist(whole)):
                return looked_up
        return self._value(node, scope)

    def _value(self, node: Node, scope: Scope) -> Thunk:
        if type(node) is tree.Reference:
            sheets = self.names.sheets_of(node, self.run.sheet)
            if cell := references.to_value(self.at, node, sheets, scope.origin):
                return cell
        if type(node) is tree.Operation and node.symbol == "()":
            return self.value(node.operands[0], scope)
        function = self._function(node, scope)
        if function is None:
            thunk = self.operand(node, scope)
        else:
            thunk = self._call(function, node, scope, branches=self.value)
        if type(node) is tree.Constant or (function and not function.may_spill):
            return thunk
        if scope.on_arrays:
            return lambda: as_value(thunk())
        at = self.at

        def intersected() -> Any:
            operand = thunk()
            if type(operand) is float:
                return operand
            return as_value(reference_operators.intersected(operand, at.rows, at.columns))

        return intersected

    def operand(self, node: Node, scope: Scope) -> Thunk:
        """For a place that takes references as they are."""
        if function := self._function(node, scope):
            if not function.may_spill:
                return self.value(node, scope)
            return self._call(function, node, scope, branches=self.operand)
        box = self.at.texts.box
        match node:
            case tree.Reference():
                sheets = self.names.sheets_of(node, self.run.sheet)
                return references.to_range(self.at, node, sheets, scope.origin)
            case tree.Constant(value):
                return _constant(None if value is None else box(value))
            case tree.ArrayConstant(rows):
                return _constant(compact(np.array([[list(map(box, row)) for row in rows]])))
            case tree.Name():
                return self._name(node, scope) or _constant(NAME)
            case tree.TableReference():
                return self._table(node, scope)
            case tree.Operation():
                return self._reference_operation(node, scope)
            case tree.Call("LET"):
                return let_lambda.let(self, node.operands, scope)
            case tree.Call("LAMBDA"):
                return let_lambda.lambda_(self, node.operands, scope)
            case tree.Call(name, arguments):
                if callee := self._name(tree.Name(name), scope):
                    return let_lambda.application(self, callee, arguments, scope)
                if self.at.workbook.saved_results.is_unknown_to_excel(self.run, name):
                    return _constant(NAME)
                return _unsupported(f"sheetfit does not calculate {name}")
            case tree.Application((first, *rest)):
                return let_lambda.application(self, self.operand(first, scope), rest, scope)
            case tree.External():
                cached = self.names.links.cached(node, self.run.formula)
                # OFFSET and its like may reach cells that are not cached.
                if cached and not precedents.read(self.run, self.names).has_dynamic_references:
                    return references.to_range(self.at, cached[0], [cached[1]], scope.origin)
        return _unsupported(
            "it refers to another file, and the workbook keeps no copy of what it needs"
        )

    def _function(self, node: Node, scope: Scope) -> Function | None:
        """The declared function or operator that the node calls."""
        if type(node) is tree.Operation:
            symbol = node.symbol if len(node.operands) == 2 else _UNARY.get(node.symbol)
            return None if symbol is None or symbol in _ON_REFERENCES else catalogue.find(symbol)
        if type(node) is not tree.Call or node.name in let_lambda.FORMS:
            return None
        return None if node.name.lower() in scope.variables else catalogue.find(node.name)

    def _call(
        self, function: Function, node: Any, scope: Scope, branches: Callable[[Node, Scope], Thunk]
    ) -> Thunk:
        if type(node) is tree.Operation:
            if _chain_length(node) > _LONG_CHAIN:
                return self._chain(node, scope)
        elif problem := function.miscount(len(node.operands)):
            return _unsupported(f"{function.name} {problem}")
        arguments = []
        for position, argument in enumerate(node.operands):
            kind = function.kind_at(position)
            if kind.branch:
                arguments.append(_constant(_branch(branches(argument, scope))))
            elif kind.raw:  # the test of an IF needs Ctrl+Shift+Enter even inside SUMPRODUCT
                inner = scope._replace(on_arrays=scope.in_array_formula)
                empty = type(argument) is tree.Constant and argument.value is None
                arguments.append(_constant(BLANK) if empty else self.value(argument, inner))
            elif kind.refuses_range and scope.on_arrays and self._may_be_range(argument, scope):
                arguments.append(_unless_range(self.operand(argument, scope)))
            elif kind.scalar:
                arguments.append(self.value(argument, scope))
            else:
                inner = scope._replace(on_arrays=True) if kind.forces_array else scope
                arguments.append(self.operand(argument, inner))
        thunk = bound(function, arguments)
        if function.name in _FIRST_IN_PLAIN and not scope.on_arrays:
            return lambda: reference_operators.first_value(thunk())
        if function.volatile:
            return self._at_site(
                function, arguments, self.sites.setdefault(id(node), len(self.sites))
            )
        return self._noted(thunk) if function.has_dynamic_references else thunk

    def _may_be_range(self, node: Node, scope: Scope) -> bool:
        if type(node) is tree.Reference:
            return (node.top, node.left) != (node.bottom, node.right)
        if function := self._function(node, scope):
            return function.may_refer
        return type(node) is not tree.Constant

    def _chain(self, node: Any, scope: Scope) -> Thunk:
        """A1+A2+A3+... as a loop, since it can be longer than the stack is deep."""
        steps = []
        while _chain_length(node, 1) and (function := self._function(node, scope)):
            steps.append((function, self.value(node.operands[1], scope)))
            node = node.operands[0]
        first = self.value(node, scope)

        def evaluate() -> Any:
            result = first()
            for function, following in reversed(steps):
                result = call(function, (result, following()))
            return result

        return evaluate

    def _at_site(self, function: Function, arguments: list[Thunk], site: int) -> Thunk:
        def evaluate() -> Any:
            operands = [argument() for argument in arguments]
            self.at.site = site
            return call(function, operands)

        return evaluate

    def _noted(self, thunk: Thunk) -> Thunk:
        at = self.at

        def evaluate() -> Any:
            if type(operand := thunk()) is Ref:
                at.depend_on(operand)
            return operand

        return evaluate

    def _table(self, node: tree.TableReference, scope: Scope) -> Thunk:
        at, formula = self.at, self.run.formula
        table = self.names.table_of(node, self.run.sheet, formula.row, formula.column)
        thunk = self.operand(as_reference(node, table, (scope.origin or (1, 1))[0]), scope)
        if table is None or "#This Row" not in node.parts:
            return thunk
        top, bottom = table.data.top, table.data.bottom

        def in_this_row() -> Any:
            ref, outside = thunk(), (at.rows < top) | (at.rows > bottom)
            return failing(ref, outside, VALUE) if type(ref) is Ref else ref

        return in_this_row

    def _name(self, node: tree.Name, scope: Scope) -> Thunk | None:
        at, word = self.at, node.name.lower()
        if word in scope.variables and node.sheet is None:
            return lambda: at.variables[word]
        if node.name.startswith(tree.ETA):
            return self._as_lambda(node.name.removeprefix(tree.ETA))
        try:
            meaning = self.names.meaning(node, self.run.sheet)
        except FormulaError:
            return _unsupported(f"the formula of the name {node.name} cannot be read")
        if meaning is None:
            return None
        if (word, node.sheet) not in self._named:
            # Registered before it is compiled, since a LAMBDA may call its own name.
            hoist, self.hoist = self.hoist, None
            self._named[word, node.sheet] = cache(partial(self.operand, meaning, _OF_A_NAME))
            self._named[word, node.sheet]()
            self.hoist = hoist
        compiled = self._named[word, node.sheet]

        def evaluate() -> Any:
            at.check_time()
            return compiled()()

        return evaluate

    def _as_lambda(self, name: str) -> Thunk:
        """A function that is passed as a value, as SUM is in BYROW(A1:C9,SUM)."""
        function = catalogue.find(name)
        if (
            function is None
            or function.chooses
            or function.volatile
            or function.has_dynamic_references
        ):
            return _unsupported(f"sheetfit does not calculate {name} as an argument")

        def apply(*operands: Any) -> Any:
            if function.miscount(len(operands)):
                return VALUE
            kinds = map(function.kind_at, range(len(operands)))
            return call(function, [as_value(o) if k.scalar else o for k, o in zip(kinds, operands)])

        return _constant(Lambda(function.parameters, apply))

    def _reference_operation(self, node: tree.Operation, scope: Scope) -> Thunk:
        at = self.at
        if node.symbol == "@":
            whole = self.operand(node.operands[0], scope._replace(on_arrays=True))
            return lambda: reference_operators.first_value(
                reference_operators.intersected(whole(), at.rows, at.columns)
            )
        first, *rest = (self.operand(operand, scope) for operand in node.operands)
        if node.symbol == "()":
            return first
        if node.symbol == "#":
            return lambda: reference_operators.spilled(first())
        combine, second = _ON_REFERENCES[node.symbol], rest[0]
        return self._noted(lambda: combine(first(), second()))


def _constant(operand: Any) -> Thunk:
    return lambda: operand


def _branch(thunk: Thunk) -> Callable[[Any], Any]:
    def take(cells: Any) -> Any:
        operand = thunk() if cells is None else for_cells(cells, thunk)
        return 0.0 if operand is None else operand

    return take


def _unless_range(thunk: Thunk) -> Thunk:
    def evaluate() -> Any:
        operand = thunk()
        return VALUE if type(operand) is Ref and operand.shape != (1, 1) else as_value(operand)

    return evaluate


def _unsupported(reason: str) -> Thunk:
    def refuse() -> Any:
        raise Unsupported(reason)

    return refuse


def _chain_length(node: Node, most: int = _LONG_CHAIN + 1) -> int:
    length = 0
    while length < most and type(node) is tree.Operation and len(node.operands) == 2:
        node, length = node.operands[0], length + 1
    return length
