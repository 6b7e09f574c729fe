"""The compiler: a formula's tree as nested closures, which evaluate it for the current batch."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import repeat
from typing import TypeGuard

import numpy as np

from sheetfit.engine.evaluation import let_lambda, references
from sheetfit.engine.evaluation.context import EvaluationContext, Scope
from sheetfit.engine.evaluation.let_lambda import CompileNode
from sheetfit.engine.evaluation.references import compile_cell, compile_range, implicit_intersection
from sheetfit.engine.evaluation.storing import first_value, round_as_displayed
from sheetfit.engine.model import precedents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import as_reference
from sheetfit.engine.model.sheet import Run
from sheetfit.formula import tree
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Node
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.functions import catalogue
from sheetfit.functions.caller import for_cells
from sheetfit.functions.calling import Thunk, bound, call
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import Kind, Operand
from sheetfit.functions.operands import Lambda, as_value, compact, with_cell_errors
from sheetfit.functions.references import FEW_VALUES, Ref
from sheetfit.functions.signals import Unsupported
from sheetfit.values import BLANK, NAME, VALUE, Mask, identical

_ON_REFERENCES = {":": references.span, " ": references.intersection, ",": references.union}
_UNARY = {"-": "-.", "+": "+.", "%": ".%"}  # their names in the catalogue
_FIRST_IN_PLAIN = ("ROW", "COLUMN")  # where ranges are intersected, they give one number
_LONG_CHAIN = 24  # operators in a row; nested closures are quicker, but take stack
_NAME_SCOPE = Scope(origin=None, in_array_formula=True, on_arrays=True)


class Compiler:
    """Compiles the formula of one run.

    `hoist` may evaluate a part of the formula ahead, for all the run's cells at once, and give a
    thunk that looks the result up.
    """

    def __init__(
        self,
        context: EvaluationContext,
        run: Run,
        hoist: Callable[[Thunk], Thunk | None] | None = None,
    ) -> None:
        self.context, self.run, self.hoist = context, run, hoist
        self.names = context.contents.names
        self.volatile_calls: dict[int, int] = {}  # a number for each, by the id of its node
        self.needs_arrays = False  # even for one cell
        self._named: dict[tuple[str, str | None], Callable[[], Thunk]] = {}

    def formula(self, variables: frozenset[str] = frozenset()) -> Thunk:
        """Compile the whole formula. The context will hold values for the `variables`."""
        formula = self.run.formula
        is_array = formula.mode is not Mode.PLAIN
        try:
            root = formula.tree
        except FormulaError:
            return _unsupported("engine.unreadable_formula")
        if type(root) is tree.Operation and root.symbol in "+-" and len(root.operands) == 2:
            root = tree.Operation(f"{root.symbol} last", root.operands)  # which rounds near 0
        scope = Scope((formula.row, formula.column), is_array, is_array, variables)
        thunk = self.value(root, scope)
        rounding = self.context.contents.settings.display_rounding
        if rounding and formula.text:  # one without text is in no cell
            return lambda: round_as_displayed(self.context, rounding, thunk())
        return thunk

    def value(self, node: Node, scope: Scope) -> Thunk:
        """Compile a node for a place that wants values, so that any reference is read."""
        if self.hoist and not scope.variables and type(node) is not tree.Constant:
            hoist, self.hoist = self.hoist, None
            whole = self._value(node, scope)
            self.hoist = hoist
            if not self.volatile_calls and (hoisted := hoist(whole)):
                return hoisted
        return self._value(node, scope)

    def _value(self, node: Node, scope: Scope) -> Thunk:
        if type(node) is tree.Constant:
            return self._constant(node)
        if type(node) is tree.Reference:
            sheets = self.names.sheets_of(node, self.run.sheet)
            if cell := compile_cell(self.context, node, sheets, scope.origin):
                return cell
        if type(node) is tree.Operation and node.symbol == "()":
            return self.value(node.operands[0], scope)
        function = self._function(node, scope)
        if function is None:
            thunk = self.operand(node, scope)
        else:
            thunk = self._call(function, node, scope, branches=self.value)
        if function and (function.chooses or not function.may_spill):  # it gives values
            return thunk
        context = self.context
        if scope.on_arrays:
            return lambda: context.read(thunk())

        def intersected() -> Operand:
            operand = thunk()
            if type(operand) is float:
                return operand
            return context.read(implicit_intersection(operand, context.rows, context.columns))

        return intersected

    def operand(self, node: Node, scope: Scope) -> Thunk:
        """Compile a node for a place that takes references as they are."""
        if function := self._function(node, scope):
            if not function.may_spill:
                return self.value(node, scope)
            return self._call(function, node, scope, branches=self.operand)
        box = self.context.texts.box
        match node:
            case tree.Reference():
                self.needs_arrays |= self.run.size > 1 and node.area.size > FEW_VALUES
                sheets = self.names.sheets_of(node, self.run.sheet)
                return compile_range(self.context, node, sheets, scope.origin)
            case tree.Constant():
                return self._constant(node)
            case tree.ArrayConstant(rows):
                return _constant(compact(np.array([[list(map(box, row)) for row in rows]])))
            case tree.Name():
                return self._name(node, scope) or _constant(NAME)
            case tree.TableReference():
                return self._table(node, scope)
            case tree.Operation():
                return self._reference_operation(node, scope)
            case tree.Call("LET"):
                return let_lambda.compile_let(self.context, self.operand, node.operands, scope)
            case tree.Call("LAMBDA"):
                return let_lambda.compile_lambda(self.context, self.operand, node.operands, scope)
            case tree.Call(name, arguments):
                if callee := self._name(tree.Name(name), scope):
                    return self._application(callee, arguments, scope)
                if self._is_mistyped(name):
                    return _constant(NAME)
                if name.startswith("FORECAST.ETS"):
                    return _unsupported("engine.forecast_ets", name=name)
                return _unsupported("engine.unknown_function", name=name)
            case tree.Application((first, *rest)):
                return self._application(self.operand(first, scope), rest, scope)
            case tree.External():
                cached = self.names.links.cached(node, self.run.formula)
                # OFFSET and its like may reach cells that are not cached.
                if cached and not precedents.read(self.run, self.names).has_dynamic_references:
                    return compile_range(self.context, cached[0], [cached[1]], scope.origin)
        return _unsupported("engine.link_not_cached")

    def _constant(self, node: tree.Constant) -> Thunk:
        return _constant(None if node.value is None else self.context.texts.box(node.value))

    def _application(self, callee: Thunk, operands: Sequence[Node], scope: Scope) -> Thunk:
        arguments = [self.operand(operand, scope) for operand in operands]
        return lambda: let_lambda.apply(self.context, callee, arguments)

    def _function(self, node: Node, scope: Scope) -> Function | None:
        """The declared function or operator that the node calls."""
        if type(node) is tree.Operation:
            symbol = node.symbol if len(node.operands) == 2 else _UNARY.get(node.symbol)
            return None if symbol is None or symbol in _ON_REFERENCES else catalogue.find(symbol)
        if type(node) is not tree.Call or node.name in let_lambda.FORMS:
            return None
        return None if node.name.lower() in scope.variables else catalogue.find(node.name)

    def _call(self, function: Function, node: Node, scope: Scope, branches: CompileNode) -> Thunk:
        """Compile a call or an operator. `branches` compiles what IF and its like choose from."""
        assert isinstance(node, tree.Call | tree.Operation)
        self.needs_arrays |= not (function.on_floats or function.chooses)
        if type(node) is tree.Operation:
            if _is_long_chain(node):
                return self._chain(node, scope)
            return bound(function, [self.value(operand, scope) for operand in node.operands])
        if problem := function.miscount(len(node.operands)):
            return _unsupported("engine.miscount", name=function.name, problem=problem)
        arguments = self._arguments(function, node.operands, scope, branches)
        thunk = bound(function, arguments)
        if function.name in _FIRST_IN_PLAIN and not scope.on_arrays:
            return lambda: first_value(thunk())
        if function.volatile:
            return self._volatile_call(function, arguments, node)
        return self._dynamic_reference(thunk) if function.has_dynamic_references else thunk

    def _arguments(
        self, function: Function, nodes: tuple[Node, ...], scope: Scope, branches: CompileNode
    ) -> list[Thunk]:
        return [
            self._argument(function.kind_at(position), node, scope, branches)
            for position, node in enumerate(nodes)
        ]

    def _argument(self, kind: Kind, node: Node, scope: Scope, branches: CompileNode) -> Thunk:
        """Compile an argument in the way that its parameter's kind asks for."""
        if kind.branch:
            return _constant(_branch(branches(node, scope)))
        if kind.raw:
            if type(node) is tree.Constant and node.value is None:
                return _constant(BLANK)
            # The test of an IF needs Ctrl+Shift+Enter even inside SUMPRODUCT.
            return self.value(node, scope._replace(on_arrays=scope.in_array_formula))
        if kind.refuses_range and scope.on_arrays and self._may_be_range(node, scope):
            return _unless_range(self.context, self.operand(node, scope))
        if kind.scalar:
            return self.value(node, scope)
        return self.operand(node, scope._replace(on_arrays=True) if kind.forces_array else scope)

    def _is_mistyped(self, name: str) -> bool:
        """True if Excel too gave #NAME? for this function, and not for want of an add-in."""
        run = self.run
        has_prefix = name.startswith("_XL") or f".{name}(" in run.formula.text.upper()
        if self.context.contents.settings.has_macros or has_prefix or name in excel_functions():
            return False
        return bool(identical(run.sheet.saved.gather(run.rows, run.columns), NAME).all())

    def _may_be_range(self, node: Node, scope: Scope) -> bool:
        if type(node) is tree.Reference:
            return (node.top, node.left) != (node.bottom, node.right)
        if function := self._function(node, scope):
            return function.may_refer
        return type(node) is not tree.Constant

    def _chain(self, node: Node, scope: Scope) -> Thunk:
        """Compile A1+A2+A3+... as a loop, since it can be longer than the stack is deep."""
        steps = []
        while _is_binary(node) and (function := self._function(node, scope)):
            steps.append((function, self.value(node.operands[1], scope)))
            node = node.operands[0]
        first = self.value(node, scope)

        def evaluate() -> Operand:
            result = first()
            for function, following in reversed(steps):
                result = call(function, (result, following()))
            return result

        return evaluate

    def _volatile_call(self, function: Function, arguments: list[Thunk], node: Node) -> Thunk:
        """Number the call, so that each RAND in a formula draws numbers of its own."""
        number = self.volatile_calls.setdefault(id(node), len(self.volatile_calls))

        def evaluate() -> Operand:
            operands = [argument() for argument in arguments]
            self.context.volatile_call = number
            return call(function, operands)

        return evaluate

    def _dynamic_reference(self, thunk: Thunk) -> Thunk:
        """The thunk, made to record the range that it gives as a precedent."""
        context = self.context

        def evaluate() -> Operand:
            operand = thunk()
            if type(operand) is Ref:
                context.depend_on(operand)
            return operand

        return evaluate

    def _table(self, node: tree.TableReference, scope: Scope) -> Thunk:
        context, formula = self.context, self.run.formula
        table = self.names.table_of(node, self.run.sheet, formula.row, formula.column)
        row = scope.origin[0] if scope.origin else 1
        thunk = self.operand(as_reference(node, table, row), scope)
        if table is None or "#This Row" not in node.parts:
            return thunk
        top, bottom = table.data.top, table.data.bottom

        def in_this_row() -> Operand:
            ref, outside = thunk(), (context.rows < top) | (context.rows > bottom)
            return with_cell_errors(ref, outside, VALUE) if type(ref) is Ref else ref

        return in_this_row

    def _name(self, node: tree.Name, scope: Scope) -> Thunk | None:
        """Compile a variable or a defined name, or return None if there is none so named."""
        context, word = self.context, node.name.lower()
        if word in scope.variables and node.sheet is None:
            return lambda: context.variables[word]
        if node.name.startswith(tree.ETA):
            return self._as_lambda(node.name.removeprefix(tree.ETA))
        try:
            meaning = self.names.meaning(node, self.run.sheet)
        except FormulaError:
            return _unsupported("engine.unreadable_name", name=node.name)
        if meaning is None:
            return None
        if (word, node.sheet) not in self._named:
            # Registered before it is compiled, since a LAMBDA may call its own name.
            hoist, self.hoist = self.hoist, None
            self._named[word, node.sheet] = cache(partial(self.operand, meaning, _NAME_SCOPE))
            self._named[word, node.sheet]()
            self.hoist = hoist
        compiled = self._named[word, node.sheet]

        def evaluate() -> Operand:
            context.check_time()
            return compiled()()

        return evaluate

    def _as_lambda(self, name: str) -> Thunk:
        """Compile a function that is passed as a value, as SUM is in BYROW(A1:C9,SUM)."""
        function = catalogue.find(name)
        if not function or function.chooses or function.volatile or function.has_dynamic_references:
            return _unsupported("engine.function_as_argument", name=name)

        def apply(*operands: Operand) -> Operand:
            if function.miscount(len(operands)):
                return VALUE
            kinds = map(function.kind_at, range(len(operands)))
            return call(function, [as_value(o) if k.scalar else o for k, o in zip(kinds, operands)])

        return _constant(Lambda(function.parameters, apply))

    def _reference_operation(self, node: tree.Operation, scope: Scope) -> Thunk:
        context = self.context
        if node.symbol == "@":
            whole = self.operand(node.operands[0], scope._replace(on_arrays=True))
            return lambda: first_value(
                implicit_intersection(whole(), context.rows, context.columns)
            )
        first, *rest = (self.operand(operand, scope) for operand in node.operands)
        if node.symbol == "()":
            return first
        if node.symbol == "#":
            return lambda: references.spill_range(first())
        combine, second = _ON_REFERENCES[node.symbol], rest[0]
        return self._dynamic_reference(lambda: combine(first(), second()))


def _constant(operand: Operand) -> Thunk:
    return repeat(operand).__next__  # quicker to call than a lambda


def _branch(thunk: Thunk) -> Callable[[Mask | None], Operand]:
    """A branch of IF or its like, to be evaluated only for the cells that take it."""

    def take(cells: Mask | None) -> Operand:
        operand = thunk() if cells is None else for_cells(cells, thunk)
        return 0.0 if operand is None else operand

    return take


def _unless_range(context: EvaluationContext, thunk: Thunk) -> Thunk:
    """A thunk that gives the value, or #VALUE! for a range of several cells."""

    def evaluate() -> Operand:
        operand = thunk()
        return VALUE if type(operand) is Ref and operand.shape != (1, 1) else context.read(operand)

    return evaluate


def _unsupported(code: str, **fields: object) -> Thunk:
    def refuse() -> Operand:
        raise Unsupported(code, **fields)

    return refuse


def _is_binary(node: Node) -> TypeGuard[tree.Operation]:
    return type(node) is tree.Operation and len(node.operands) == 2


def _is_long_chain(node: Node) -> bool:
    for _ in range(_LONG_CHAIN + 1):
        if type(node) is not tree.Operation or len(node.operands) != 2:
            return False
        node = node.operands[0]
    return True
