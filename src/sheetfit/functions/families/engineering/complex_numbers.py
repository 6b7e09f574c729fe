"""Complex numbers, which Excel keeps as text such as "3+4i" or "2-j"."""

import cmath
import math
import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from sheetfit.formula.coercion import number_to_text
from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Grid, StrictFloat, StrictItem
from sheetfit.functions.signals import ExcelError
from sheetfit.values import Error, Value, is_blank

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
_COMPLEX = rf"(?:[+-]?{_NUMBER}(?=[+-]|\Z))?(?:[+-]?(?:{_NUMBER})?[ij])?"


def _parse(value: Value) -> complex:
    if isinstance(value, Error | bool):
        raise ExcelError(value if isinstance(value, Error) else Error.VALUE)
    if not isinstance(value, str):
        return complex(value or 0.0)
    if not re.fullmatch(_COMPLEX, value):
        raise ExcelError(Error.NUM)
    return complex(value.replace("i", "j") or "0") + 0j  # the sum has no negative zero


def _format(number: complex, suffix: str) -> str | Error:
    if not cmath.isfinite(number):
        return Error.NUM
    real, imaginary = number_to_text(number.real), number_to_text(abs(number.imag))
    if not number.imag:
        return real
    imaginary = ("-" if number.imag < 0 else "+") + ("" if imaginary == "1" else imaginary) + suffix
    return real + imaginary if number.real else imaginary.removeprefix("+")


def _apply(operation: Callable[..., Any], *values: Value) -> str | Error:
    """Apply an operation to complex texts. They and the result share one suffix, i or j."""
    numbers = list(map(_parse, values))
    suffixes = {value[-1:] for value in values if isinstance(value, str)} & {"i", "j"}
    if len(suffixes) > 1:
        return Error.VALUE
    try:
        return _format(operation(*numbers), "".join(suffixes) or "i")
    except (ValueError, ZeroDivisionError):
        return Error.NUM


@function("COMPLEX")
def from_parts(real: StrictFloat, imaginary: StrictFloat, suffix: str = "i") -> str | Error:
    if suffix not in ("i", "j", ""):
        return Error.VALUE
    return _format(complex(real, imaginary), suffix or "i")


@function("IMPOWER")
def power(number: StrictItem, exponent: StrictFloat) -> str | Error:
    def in_polar_form(z: complex) -> complex:
        return cmath.rect(abs(z) ** exponent, cmath.phase(z) * exponent)

    return _apply(in_polar_form, number) if _parse(number) or exponent > 0 else Error.NUM


def _declare_measure(name: str, measure: Callable[[complex], float | Error]) -> None:
    @function(name)
    def body(number: StrictItem) -> float | Error:
        return measure(_parse(number))


def _declare_unary(name: str, operation: Callable[[complex], complex]) -> None:
    @function(name)
    def body(number: StrictItem) -> str | Error:
        return _apply(operation, number)


def _declare_binary(name: str, operation: Callable[[complex, complex], complex]) -> None:
    @function(name)
    def body(first: StrictItem, second: StrictItem) -> str | Error:
        return _apply(operation, first, second)


def _declare_total(name: str, step: Callable[[complex, complex], complex]) -> None:
    @function(name)
    def body(numbers: Grid, *more: Grid) -> str | Error:
        values = [value for grid in (numbers, *more) for value in _values_in(grid)]
        return _apply(lambda *all_of_them: reduce(step, all_of_them), *values or [0.0])


def _values_in(grid: Any) -> Iterable[Value]:
    """The values of a range without its blanks; a single blank is kept, and counts as 0."""
    if grid is None:
        return []
    kept = grid[0] if grid.size == 1 else grid[~is_blank(grid)]
    return map(caller().texts.unbox, kept.tolist())


_declare_measure("IMABS", abs)
_declare_measure("IMREAL", lambda z: z.real)
_declare_measure("IMAGINARY", lambda z: z.imag)
_declare_measure("IMARGUMENT", lambda z: cmath.phase(z) if z else Error.DIV0)
_declare_unary("IMCONJUGATE", complex.conjugate)
_declare_unary("IMSQRT", lambda z: cmath.rect(math.sqrt(abs(z)), cmath.phase(z) / 2))
_declare_unary("IMEXP", cmath.exp)
_declare_unary("IMLN", cmath.log)
_declare_unary("IMLOG10", cmath.log10)
_declare_unary("IMLOG2", lambda z: cmath.log(z) / math.log(2))
_declare_unary("IMSIN", cmath.sin)
_declare_unary("IMCOS", cmath.cos)
_declare_unary("IMTAN", cmath.tan)
_declare_unary("IMSINH", cmath.sinh)
_declare_unary("IMCOSH", cmath.cosh)
_declare_unary("IMCSC", lambda z: 1 / cmath.sin(z))
_declare_unary("IMSEC", lambda z: 1 / cmath.cos(z))
_declare_unary("IMCOT", lambda z: 1 / cmath.tan(z))
_declare_unary("IMCSCH", lambda z: 1 / cmath.sinh(z))
_declare_unary("IMSECH", lambda z: 1 / cmath.cosh(z))
_declare_binary("IMSUB", operator.sub)
_declare_binary("IMDIV", operator.truediv)
_declare_total("IMSUM", operator.add)
_declare_total("IMPRODUCT", operator.mul)
