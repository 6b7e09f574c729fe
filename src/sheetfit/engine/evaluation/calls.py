"""Compiled calls of functions and operators: evaluating the arguments, and passing them on."""

from collections.abc import Callable, Sequence
from math import inf
from typing import cast

import numpy as np

from sheetfit.engine.evaluation.context import EvaluationContext, Thunk
from sheetfit.functions.caller import caller, for_cells
from sheetfit.functions.calling import call, entry
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import Branch, Operand
from sheetfit.functions.operands import compact
from sheetfit.functions.results import SMALLEST, as_operand
from sheetfit.values import FALSE, TRUE, Mask


def constant(operand: Operand) -> Thunk:
    return lambda context: operand


def compile_call(function: Function, arguments: Sequence[Thunk]) -> Thunk:
    """A thunk that calls the function with the values of its arguments."""
    if function.on_floats and function.elementwise and len(arguments) in (1, 2):
        return _compile_arithmetic(function.body, entry(function, len(arguments)), arguments)
    is_branch = [function.kind_at(position).branch for position in range(len(arguments))]
    if function.chooses and all(is_branch[1:]):
        return _compile_choice(function.body, arguments[0], [*map(_as_branch, arguments[1:])])
    if any(is_branch):
        pairs = zip(arguments, is_branch)
        arguments = [constant(_as_branch(thunk)) if branch else thunk for thunk, branch in pairs]
    if function.chooses:
        return lambda context: _compacted(function.body(*[each(context) for each in arguments]))
    apply = entry(function, len(arguments))
    if len(arguments) == 1:
        only = arguments[0]
        return lambda context: apply([only(context)])

    def evaluate(context: EvaluationContext) -> Operand:
        operands = []
        for argument in arguments:  # a comprehension would cost a call
            operands.append(argument(context))
        return apply(operands)

    return evaluate


def compile_volatile_call(function: Function, arguments: Sequence[Thunk], number: int) -> Thunk:
    """A thunk for a formula's so-manieth volatile call. Each draws numbers of its own."""

    def evaluate(context: EvaluationContext) -> Operand:
        operands = [argument(context) for argument in arguments]
        context.volatile_call = number
        return call(function, operands)

    return evaluate


def compile_chain(first: Thunk, steps: Sequence[tuple[Function, Thunk]]) -> Thunk:
    """A thunk that applies each operator in turn, to the result so far and its right operand."""
    entries = [(entry(function, 2), following) for function, following in steps]

    def evaluate(context: EvaluationContext) -> Operand:
        result = first(context)
        for apply, following in entries:
            result = apply([result, following(context)])
        return result

    return evaluate


def _as_branch(thunk: Thunk) -> Branch:
    """A branch of IF or its like, to be evaluated only for the cells that take it."""
    current_context = cast(Callable[[], EvaluationContext], caller)

    def take(cells: Mask | None) -> Operand:
        context = current_context()
        operand = thunk(context) if cells is None else for_cells(cells, thunk, context)
        return 0.0 if operand is None else operand

    return take


def _compile_choice(body: Callable[..., Operand], test: Thunk, branches: list[Branch]) -> Thunk:
    """A thunk for IF and its like, which have one value to evaluate before they choose."""

    def choose(context: EvaluationContext) -> Operand:
        result = body(test(context), *branches)
        return result if type(result) is float else _compacted(result)

    return choose


def _compacted(result: Operand) -> Operand:
    return compact(result) if type(result) is np.ndarray else result


def _compile_arithmetic(
    body: Callable[..., Operand],
    apply: Callable[[list[Operand]], Operand],
    arguments: Sequence[Thunk],
) -> Thunk:
    """A thunk that gives one or two plain numbers straight to the body, and all else to `apply`."""
    first, second, is_unary = arguments[0], arguments[-1], len(arguments) == 1

    def evaluate(context: EvaluationContext) -> Operand:
        left = first(context)
        right = left if is_unary else second(context)
        if type(left) is float and type(right) is float and left == left and right == right:
            try:
                result = body(left) if is_unary else body(left, right)
            except ArithmeticError:
                pass
            else:
                if type(result) is float:
                    if SMALLEST <= result < inf or SMALLEST <= -result < inf:
                        return result
                elif type(result) is bool:
                    return TRUE if result else FALSE
                return as_operand(result)
        return apply([left] if is_unary else [left, right])

    return evaluate
