"""LET and LAMBDA, which bind names and so are part of the language, not declared functions."""

import sys
import threading
from collections.abc import Sequence

from sheetfit import limits
from sheetfit.engine.evaluation.context import CompileNode, EvaluationContext, Scope, Thunk
from sheetfit.engine.evaluation.references import error_or_value_error
from sheetfit.formula.tree import Name, Node
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import Lambda
from sheetfit.functions.signals import Unsupported
from sheetfit.values import VALUE

_FRAMES = 5_600  # lets a LAMBDA call itself about 500 levels deep, as Excel does
_RECURSION_LIMIT_LOCK = threading.RLock()  # the limit is the whole process's


def bound_names(form: str, operands: Sequence[Node]) -> list[Name] | None:
    """The names that a LET or LAMBDA binds, or None if its arguments are malformed."""
    if form == "LET":
        is_complete, places = len(operands) >= 3 and len(operands) % 2 == 1, operands[:-1:2]
    else:
        is_complete, places = len(operands) >= 1, operands[:-1]
    names = [node for node in places if type(node) is Name]
    return names if is_complete and len(names) == len(places) else None


def compile_let(compile_node: CompileNode, operands: Sequence[Node], scope: Scope) -> Thunk:
    if (names := bound_names("LET", operands)) is None:
        return lambda context: VALUE
    bindings = []
    for name, node in zip(names, operands[1::2]):
        bindings.append((name.name.lower(), compile_node(node, scope)))
        scope = scope._replace(variables=scope.variables | {name.name.lower()})
    body = compile_node(operands[-1], scope)

    def evaluate(context: EvaluationContext) -> Operand:
        outer = context.variables
        try:
            for name, thunk in bindings:
                context.variables = context.variables | {name: thunk(context)}
            return body(context)
        finally:
            context.variables = outer

    return evaluate


def compile_lambda(compile_node: CompileNode, operands: Sequence[Node], scope: Scope) -> Thunk:
    if (names := bound_names("LAMBDA", operands)) is None:
        return lambda context: VALUE
    parameters = tuple(name.name.lower() for name in names)
    required = sum(not name.optional for name in names)
    variables = scope.variables.union(parameters, {""})  # never empty, so that nothing is hoisted
    body = compile_node(operands[-1], Scope(True, True, variables, scope.in_name))

    def evaluate(context: EvaluationContext) -> Lambda:
        captured = context.variables | dict.fromkeys(parameters)

        def call(*arguments: Operand) -> Operand:
            if not required <= len(arguments) <= len(parameters):
                return VALUE
            context.check_time()
            outer = context.variables
            context.variables = captured | dict(zip(parameters, arguments))
            try:
                return body(context)
            finally:
                context.variables = outer

        return Lambda(parameters, call)

    return evaluate


def apply(context: EvaluationContext, callee: Thunk, arguments: list[Thunk]) -> Operand:
    """Call the LAMBDA that `callee` gives, with stack enough for it to call itself."""
    context.lambda_calls += 1
    if context.lambda_calls > limits.LAMBDA_CALLS:
        raise Unsupported("engine.many_lambda_calls", limit=limits.LAMBDA_CALLS)
    function = callee(context)
    if type(function) is not Lambda:
        return error_or_value_error(function)
    with _RECURSION_LIMIT_LOCK:
        limit = sys.getrecursionlimit()
        try:
            sys.setrecursionlimit(max(limit, _FRAMES))
            return function.call(*(argument(context) for argument in arguments))
        finally:
            sys.setrecursionlimit(limit)
