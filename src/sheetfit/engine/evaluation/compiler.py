"""The compiler: a formula's shape as nested closures, which evaluate it for the current batch."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeGuard

import numpy as np

from sheetfit.engine.evaluation import calls, references
from sheetfit.engine.evaluation.calls import constant
from sheetfit.engine.evaluation.context import CompileNode, EvaluationContext, Scope, Thunk
from sheetfit.engine.evaluation.references import implicit_intersection
from sheetfit.engine.evaluation.storing import first_value
from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.names import as_reference
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula import tree
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.shapes import Shape
from sheetfit.formula.syntax import BINDING_FORMS
from sheetfit.formula.tree import Node
from sheetfit.formula.vocabulary import excel_functions
from sheetfit.functions import catalogue
from sheetfit.functions.calling import call
from sheetfit.functions.declare import MOST_ARGUMENTS, Function
from sheetfit.functions.kinds import Kind, Operand
from sheetfit.functions.operands import Lambda, as_value, compact, with_cell_errors
from sheetfit.functions.references import FEW_VALUES, Ref
from sheetfit.functions.signals import Unsupported
from sheetfit.values import BLANK, NAME, VALUE, Texts, identical

_NAME_SCOPE = Scope(in_array_formula=True, on_arrays=True, in_name=True)

_ON_REFERENCES = {":": references.span, " ": references.intersection, ",": references.union}
_UNARY = {"-": "-.", "+": "+.", "%": ".%"}  # their names in the catalogue
_FIRST_IN_PLAIN = ("ROW", "COLUMN")  # where ranges are intersected, they give one number
_LONG_CHAIN = 24  # operators in a row; nested closures are quicker, but take stack
_NO_TEXTS = Texts()  # all else than a text has the same box in every workbook


class NeedsWorkbook(Exception):
    """The shape cannot be compiled by itself, since it has a name, a table, a link or the like."""


class Compiler:
    """Compiles one shape of formula. Without a run, the result holds for any workbook.

    With one, it holds for the run's sheet, unless `is_for_run` turns true.
    """

    def __init__(
        self, shape: Shape, run: Run | None = None, contents: Contents | None = None
    ) -> None:
        self._shape, self._run, self._contents = shape, run, contents
        self.is_for_run = False
        self.volatile_calls: dict[int, int] = {}  # a number for each, by the id of its node
        self.needs_arrays = False  # even for one cell
        self.ranges: list[int] = []  # the parameters that are passed on unread
        self._named: dict[tuple[str, str | None], Callable[[], Thunk]] = {}

    @property
    def contents(self) -> Contents:
        if self._contents is None:
            raise NeedsWorkbook
        return self._contents

    @property
    def sheet(self) -> Sheet:
        if self._run is None:
            raise NeedsWorkbook
        return self._run.sheet

    @property
    def run(self) -> Run:
        if self._run is None:
            raise NeedsWorkbook
        self.is_for_run = True
        return self._run

    def formula(self, is_array: bool) -> Thunk:
        """Compile the whole formula."""
        root = self._shape.tree
        if type(root) is tree.Operation and root.symbol in "+-" and len(root.operands) == 2:
            root = tree.Operation(f"{root.symbol} last", root.operands)  # which rounds near 0
        return self.value(root, Scope(is_array, is_array))

    def value(self, node: Node, scope: Scope) -> Thunk:
        """Compile a node for a place that wants values, so that any reference is read."""
        if type(node) is tree.Constant:
            return self._constant(node, scope)
        if type(node) is tree.Reference:
            if node.is_cell and (place := self._place(node, scope)) is not None:
                return references.compile_cell(place)
        elif type(node) is tree.Operation and node.symbol == "()":
            return self.value(node.operands[0], scope)
        function = self._function(node, scope)
        if function is None:
            thunk = self.operand(node, scope)
        else:
            thunk = self._call(function, node, scope, branches=self.value)
        if function and (function.chooses or not function.may_spill):  # it gives values
            return thunk
        if scope.on_arrays:
            return lambda context: context.read(thunk(context))

        def intersected(context: EvaluationContext) -> Operand:
            operand = thunk(context)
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
        match node:
            case tree.Reference():
                if (place := self._place(node, scope)) is not None:
                    self.ranges.append(place)
                    return references.compile_range(place)
                return self._known_range(node, self._origin(scope))
            case tree.Constant():
                return self._constant(node, scope)
            case tree.ArrayConstant(rows):
                has_text = any(type(value) is str for row in rows for value in row)
                box = (self.contents.texts if has_text else _NO_TEXTS).box
                return constant(compact(np.array([[list(map(box, row)) for row in rows]])))
            case tree.Name():
                return self._name(node, scope) or constant(NAME)
            case tree.TableReference():
                return self._table(node, scope)
            case tree.Operation():
                return self._reference_operation(node, scope)
            case tree.Call(name, arguments) if name in BINDING_FORMS:
                from sheetfit.engine.evaluation import let_lambda

                compile_form = (
                    let_lambda.compile_let if name == "LET" else let_lambda.compile_lambda
                )
                return compile_form(self.operand, arguments, scope)
            case tree.Call(name, arguments):
                if callee := self._name(tree.Name(name), scope):
                    return self._application(callee, arguments, scope)
                if self._is_mistyped(name):
                    return constant(NAME)
                if name.startswith("FORECAST.ETS"):
                    return unsupported("engine.forecast_ets", name=name)
                return unsupported("engine.unknown_function", name=name)
            case tree.Application((first, *rest)):
                return self._application(self.operand(first, scope), rest, scope)
            case tree.External():
                names = self.contents.names
                cached = names.links.cached(node, self.run.formula)
                # OFFSET and its like may reach cells that are not cached.
                if cached and not precedents.read(self.run, names).has_dynamic_references:
                    return self._known_range(cached[0], self._origin(scope), cached[1])
        return unsupported("engine.link_not_cached")

    def _place(self, node: Node, scope: Scope) -> int | None:
        """The node's place among the formula's parameters, if it is one."""
        return None if scope.in_name else self._shape.places.get(id(node))

    def _constant(self, node: tree.Constant, scope: Scope) -> Thunk:
        value = node.value
        if (place := self._place(node, scope)) is not None:
            return lambda context: context.parameters[place]
        if type(value) is str:
            return lambda context: context.texts.box(value)
        return constant(None if value is None else _NO_TEXTS.box(value))

    def _origin(self, scope: Scope) -> precedents.Origin:
        return None if scope.in_name else (self.run.formula.row, self.run.formula.column)

    def _known_range(
        self, node: tree.Reference, origin: precedents.Origin, linked: Sheet | None = None
    ) -> Thunk:
        self.needs_arrays |= node.size > FEW_VALUES
        sheets = [linked] if linked else self.contents.names.sheets_of(node, self.sheet)
        return references.compile_known_range(node, sheets, origin)

    def _application(self, callee: Thunk, operands: Sequence[Node], scope: Scope) -> Thunk:
        from sheetfit.engine.evaluation.let_lambda import apply

        arguments = [self.operand(operand, scope) for operand in operands]
        return lambda context: apply(context, callee, arguments)

    def _function(self, node: Node, scope: Scope) -> Function | None:
        """The declared function or operator that the node calls."""
        if type(node) is tree.Operation:
            symbol = node.symbol if len(node.operands) == 2 else _UNARY.get(node.symbol)
            return None if symbol is None or symbol in _ON_REFERENCES else catalogue.find(symbol)
        if type(node) is not tree.Call or node.name in BINDING_FORMS:
            return None
        return None if node.name.lower() in scope.variables else catalogue.find(node.name)

    def _call(self, function: Function, node: Node, scope: Scope, branches: CompileNode) -> Thunk:
        """Compile a call or an operator. `branches` compiles what IF and its like choose from."""
        assert isinstance(node, tree.Call | tree.Operation)
        self.needs_arrays |= not (function.on_floats or function.chooses)
        if type(node) is tree.Operation:
            if node.symbol == "&" and 2 < len(texts := _joined(node)) <= MOST_ARGUMENTS:
                join = catalogue.find("CONCATENATE")  # which makes no texts on the way
                assert join
                return calls.compile_call(join, [self.value(text, scope) for text in texts])
            if _is_long_chain(node):
                return self._chain(node, scope)
            return calls.compile_call(
                function, [self.value(operand, scope) for operand in node.operands]
            )
        if problem := function.miscount(len(node.operands)):
            return unsupported("engine.miscount", name=function.name, problem=problem)
        arguments = self._arguments(function, node.operands, scope, branches)
        if function.volatile:
            number = self.volatile_calls.setdefault(id(node), len(self.volatile_calls))
            return calls.compile_volatile_call(function, arguments, number)
        thunk = calls.compile_call(function, arguments)
        if function.name in _FIRST_IN_PLAIN and not scope.on_arrays:
            return lambda context: first_value(thunk(context))
        return _recording_range(thunk) if function.has_dynamic_references else thunk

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
            return branches(node, scope)
        if kind.raw:
            if type(node) is tree.Constant and node.value is None:
                return constant(BLANK)
            # The test of an IF needs Ctrl+Shift+Enter even inside SUMPRODUCT.
            return self.value(node, scope._replace(on_arrays=scope.in_array_formula))
        if kind.refuses_range and scope.on_arrays and self._may_be_range(node, scope):
            return _unless_range(self.operand(node, scope))
        if kind.scalar:
            return self.value(node, scope)
        is_cell = type(node) is tree.Reference and node.is_cell
        if kind.gathers and is_cell and (place := self._place(node, scope)) is not None:
            return references.compile_number_or_cell(place)
        return self.operand(node, scope._replace(on_arrays=True) if kind.forces_array else scope)

    def _is_mistyped(self, name: str) -> bool:
        """True if Excel too gave #NAME? for this function, and not for want of an add-in."""
        run = self.run
        has_prefix = name.startswith("_XL") or f".{name}(" in run.formula.text.upper()
        if self.contents.settings.has_macros or has_prefix or name in excel_functions():
            return False
        return bool(identical(run.sheet.saved.gather(run.rows, run.columns), NAME).all())

    def _may_be_range(self, node: Node, scope: Scope) -> bool:
        if type(node) is tree.Reference:
            return not node.is_cell
        if function := self._function(node, scope):
            return function.may_refer
        return type(node) is not tree.Constant

    def _chain(self, node: Node, scope: Scope) -> Thunk:
        """Compile A1+A2+A3+... as a loop, since it can be longer than the stack is deep."""
        steps = []
        while _is_binary(node) and (function := self._function(node, scope)):
            steps.append((function, self.value(node.operands[1], scope)))
            node = node.operands[0]
        return calls.compile_chain(self.value(node, scope), steps[::-1])

    def _table(self, node: tree.TableReference, scope: Scope) -> Thunk:
        cell = (self.run.formula.row, self.run.formula.column) if node.table is None else (1, 1)
        table = self.contents.names.table_of(node, self.sheet, *cell)
        reference = as_reference(node, table, row=1)
        if type(reference) is not tree.Reference:
            return self.operand(reference, scope)
        thunk = self._known_range(reference, origin=(1, 1))
        if table is None or "#This Row" not in node.parts:
            return thunk
        top, bottom = table.data.top, table.data.bottom

        def in_this_row(context: EvaluationContext) -> Operand:
            ref, outside = thunk(context), (context.rows < top) | (context.rows > bottom)
            return with_cell_errors(ref, outside, VALUE) if type(ref) is Ref else ref

        return in_this_row

    def _name(self, node: tree.Name, scope: Scope) -> Thunk | None:
        """Compile a variable or a defined name, or return None if there is none so named."""
        word = node.name.lower()
        if word in scope.variables and node.sheet is None:
            return lambda context: context.variables[word]
        if node.name.startswith(tree.ETA):
            return self._as_lambda(node.name.removeprefix(tree.ETA))
        try:
            meaning = self.contents.names.meaning(node, self.sheet)
        except FormulaError:
            return unsupported("engine.unreadable_name", name=node.name)
        if meaning is None:
            return None
        if type(meaning) is tree.Reference:
            return self._known_range(meaning, origin=None)
        if (word, node.sheet) not in self._named:
            # Registered before it is compiled, since a LAMBDA may call its own name.
            self._named[word, node.sheet] = cache(partial(self.operand, meaning, _NAME_SCOPE))
            self._named[word, node.sheet]()
        compiled = self._named[word, node.sheet]

        def evaluate(context: EvaluationContext) -> Operand:
            context.check_time()
            return compiled()(context)

        return evaluate

    def _as_lambda(self, name: str) -> Thunk:
        """Compile a function that is passed as a value, as SUM is in BYROW(A1:C9,SUM)."""
        function = catalogue.find(name)
        if not function or function.chooses or function.volatile or function.has_dynamic_references:
            return unsupported("engine.function_as_argument", name=name)

        def apply(*operands: Operand) -> Operand:
            if function.miscount(len(operands)):
                return VALUE
            kinds = map(function.kind_at, range(len(operands)))
            return call(function, [as_value(o) if k.scalar else o for k, o in zip(kinds, operands)])

        return constant(Lambda(function.parameters, apply))

    def _reference_operation(self, node: tree.Operation, scope: Scope) -> Thunk:
        if node.symbol == "@":
            whole = self.operand(node.operands[0], scope._replace(on_arrays=True))
            return lambda context: first_value(
                implicit_intersection(whole(context), context.rows, context.columns)
            )
        first, *rest = (self.operand(operand, scope) for operand in node.operands)
        if node.symbol == "()":
            return first
        if node.symbol == "#":
            return lambda context: references.spill_range(first(context))
        combine, second = _ON_REFERENCES[node.symbol], rest[0]
        return _recording_range(lambda context: combine(first(context), second(context)))


def _recording_range(thunk: Thunk) -> Thunk:
    """The thunk, made to record the range that it gives as a precedent."""

    def evaluate(context: EvaluationContext) -> Operand:
        operand = thunk(context)
        if type(operand) is Ref:
            context.depend_on(operand)
        return operand

    return evaluate


def _unless_range(thunk: Thunk) -> Thunk:
    """A thunk that gives the value, or #VALUE! for a range of several cells."""

    def evaluate(context: EvaluationContext) -> Operand:
        operand = thunk(context)
        return VALUE if type(operand) is Ref and operand.shape != (1, 1) else context.read(operand)

    return evaluate


def unsupported(code: str, **fields: object) -> Thunk:
    """A thunk that refuses to give a result."""

    def refuse(context: EvaluationContext) -> Operand:
        raise Unsupported(code, **fields)

    return refuse


def _is_binary(node: Node) -> TypeGuard[tree.Operation]:
    return type(node) is tree.Operation and len(node.operands) == 2


def _joined(node: Node) -> list[Node]:
    """The operands of a&b&c."""
    texts = []
    while _is_binary(node) and node.symbol == "&":
        node, last = node.operands
        texts.append(last)
    return [node, *reversed(texts)]


def _is_long_chain(node: Node) -> bool:
    for _ in range(_LONG_CHAIN + 1):
        if type(node) is not tree.Operation or len(node.operands) != 2:
            return False
        node = node.operands[0]
    return True
