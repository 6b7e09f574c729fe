"""LET and LAMBDA, which bind names and so are part of the language, not declared functions."""

import sys
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sheetfit import limits
from sheetfit.formula.tree import Name, Node
from sheetfit.functions.calling import Thunk
from sheetfit.functions.operands import Lambda
from sheetfit.functions.signals import Unsupported
from sheetfit.values import ERROR_TAG, VALUE, bits_of

if TYPE_CHECKING:
    from sheetfit.engine.evaluation.compiler import Compiler, Scope

FORMS = ("LAMBDA", "LET")
_FRAMES = 5_000  # lets a LAMBDA call itself about 500 levels deep, as Excel does
_RECURSION_LIMIT_LOCK = threading.RLock()  # the limit is the whole process's


def is_well_formed(form: str, operands: Sequence[Node]) -> bool:
    names = operands[:-1:2] if form == "LET" else operands[:-1]
    counted = len(operands) >= 3 and len(operands) % 2 if form == "LET" else len(operands) >= 1
    return bool(counted) and all(type(name) is Name for name in names)


def let(compiler: "Compiler", operands: Sequence[Any], scope: "Scope") -> Thunk:
    if not is_well_formed("LET", operands):
        return lambda: VALUE
    at, bindings = compiler.at, []
    for name, node in zip(operands[:-1:2], operands[1::2]):
        bindings.append((name.name.lower(), compiler.operand(node, scope)))
        scope = scope._replace(variables=scope.variables | {name.name.lower()})
    body = compiler.operand(operands[-1], scope)

    def evaluate() -> Any:
        outer = at.variables
        try:
            for name, thunk in bindings:
                at.variables = at.variables | {name: thunk()}
            return body()
        finally:
            at.variables = outer

    return evaluate


def lambda_(compiler: "Compiler", operands: Sequence[Any], scope: "Scope") -> Thunk:
    if not is_well_formed("LAMBDA", operands):
        return lambda: VALUE
    at = compiler.at
    parameters = tuple(name.name.lower() for name in operands[:-1])
    least = sum(not name.optional for name in operands[:-1])
    inner = scope._replace(variables=scope.variables.union(parameters, {""}))
    body = compiler.operand(operands[-1], inner._replace(in_array_formula=True, on_arrays=True))

    def evaluate() -> Lambda:
        captured = at.variables

        def call(*arguments: Any) -> Any:
            if not least <= len(arguments) <= len(parameters):
                return VALUE
            at.check_time()
            outer = at.variables
            at.variables = captured | dict.fromkeys(parameters) | dict(zip(parameters, arguments))
            try:
                return body()
            finally:
                at.variables = outer

        return Lambda(parameters, call)

    return evaluate


def application(
    compiler: "Compiler", callee: Thunk, operands: Sequence[Node], scope: "Scope"
) -> Thunk:
    at, arguments = compiler.at, [compiler.operand(operand, scope) for operand in operands]

    def evaluate() -> Any:
        at.lambda_calls += 1
        if at.lambda_calls > limits.LAMBDA_CALLS:
            raise Unsupported(f"it calls a LAMBDA more than {limits.LAMBDA_CALLS:,} times")
        if type(function := callee()) is Lambda:
            with _RECURSION_LIMIT_LOCK:
                limit = sys.getrecursionlimit()
                try:
                    sys.setrecursionlimit(max(limit, _FRAMES))
                    return function.call(*(argument() for argument in arguments))
                finally:
                    sys.setrecursionlimit(limit)
        return function if type(function) is float and bits_of(function) >= ERROR_TAG else VALUE

    return evaluate
