"""Converting a call's operands to the arguments that a function's body takes."""

from collections.abc import Sequence
from typing import Any

from numpy import float64, ndarray

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import Kind, fail_if_error
from sheetfit.functions.operands import TallArray, aligned, as_array
from sheetfit.functions.signals import ExcelError
from sheetfit.stats.elementwise import where
from sheetfit.values import BLANK, ERROR_TAG, Error, OneOrMany, highest_tag, is_error

_ARRAYS = frozenset({ndarray, TallArray})


def convert_arguments(
    function: Function, operands: Sequence[Any], errors: list[OneOrMany]
) -> list[Any]:
    """Convert the operands. Errors are collected from left to right, those in arrays last."""
    given = _with_defaults(function, operands)
    kinds = function.kinds_for(len(given))
    if not _ARRAYS.isdisjoint(map(type, given)):
        _align(kinds, given)
    in_arrays = []
    for position, kind in enumerate(kinds):
        operand = given[position]
        if operand is None and function.least <= position < len(function.kinds):
            continue  # it is left out, and has no default
        if kind.scalar and not kind.raw:
            given[position] = _convert_scalar(kind, operand, errors)
            continue
        given[position] = argument = kind.convert(operand)
        own_errors = getattr(argument, "errors", None)
        if own_errors is not None and not kind.sees_errors:
            in_arrays.append(own_errors)
    errors += in_arrays
    return given


def error_for_array(function: Function, operands: Sequence[Any]) -> Error | None:
    """The first error that is given in place of an array. It outranks a misfit in size."""
    try:
        for position, operand in enumerate(operands):
            kind = function.kind_at(position)
            if not (kind.scalar or kind.sees_errors):
                fail_if_error(operand)
    except ExcelError as given:
        return given.error
    return None


def _with_defaults(function: Function, operands: Sequence[Any]) -> list[Any]:
    """The operands, one for each parameter, with missing and empty ones filled in."""
    named, least = len(function.kinds), function.least
    if function.gathers:
        given = [*operands[: named - 1], list(operands[named - 1 :])]
    else:
        given = list(operands)
    for position, operand in enumerate(given):
        if operand is not None:
            continue
        kind = function.kind_at(position)
        if not least <= position < named:
            given[position] = kind.empty if kind.scalar else None
        elif kind.scalar and not function.defaults_when_empty(position):
            given[position] = BLANK
        else:
            given[position] = _boxed_default(function.defaults[position - least])
    if len(given) < named:
        given += map(_boxed_default, function.defaults[len(given) - least :])
    return given


def _boxed_default(default: Any) -> float | None:
    return None if default is None else caller().texts.box(default)


def _align(kinds: list[Kind], given: list[Any]) -> None:
    """Make the arrays that are given for scalar arguments broadcast together."""
    positions = [
        position
        for position, (kind, operand) in enumerate(zip(kinds, given))
        if type(operand) in _ARRAYS and kind.scalar and not kind.raw
    ]
    if len(positions) > 1:
        for position, values in zip(positions, aligned([as_array(given[p]) for p in positions])):
            given[position] = values


def _convert_scalar(kind: Kind, operand: Any, errors: list[OneOrMany]) -> Any:
    """A scalar argument as the body wants it. Its error values are appended to `errors`."""
    is_one = type(operand) is float
    values: OneOrMany = operand if is_one else as_array(operand)
    if not is_one or operand != operand or kind.checks_numbers:
        if kind.coerces:
            values = kind.coerce(float64(values) if is_one else values)
        if not kind.sees_errors and highest_tag(values) >= ERROR_TAG:
            errors.append(values)
            values = where(is_error(values), 1.0, values)
    if not is_one:
        return kind.convert(values)
    return kind.convert_one(values) if kind.convert_one else kind.convert(float64(values))
