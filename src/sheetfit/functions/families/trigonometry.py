"""Angles, and the circular and hyperbolic functions."""

from collections.abc import Callable

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number
from sheetfit.values import DIV0, NUM, Floats

_LARGEST_ANGLE = 2.0**27  # from here on, Excel gives #NUM!
_PI_EXCESS = 5.016557612668332e-20  # by which a 64-bit pi is too large


def _declare(name: str, of: Callable[[Floats], Floats], limit: float = np.inf) -> None:
    @function(name)
    def direct(number: Number) -> Number:
        return np.where(np.abs(number) < limit, of(number), NUM)


def _declare_reciprocal(name: str, of: Callable[[Floats], Floats], limit: float = np.inf) -> None:
    def reciprocal(x: Floats) -> Floats:
        y = of(x)
        return np.where(y == 0, DIV0, 1 / y)

    _declare(name, reciprocal, limit)


def _reduction_error(angle: Floats) -> Floats:
    """The error of Excel's 64-bit pi at an angle: its SIN(PI()) is 1.22514845490862E-16."""
    return np.rint(angle / (np.pi / 2)) * (_PI_EXCESS / 2)


def _sin(angle: Floats) -> Floats:
    return np.sin(angle) - _reduction_error(angle) * np.cos(angle)


def _cos(angle: Floats) -> Floats:
    return np.cos(angle) + _reduction_error(angle) * np.sin(angle)


def _tan(angle: Floats) -> Floats:
    tangent, error = np.tan(angle), _reduction_error(angle)
    return (tangent - error) / (1 + tangent * error)


_declare("SIN", _sin, _LARGEST_ANGLE)
_declare("COS", _cos, _LARGEST_ANGLE)
_declare("TAN", _tan, _LARGEST_ANGLE)
_declare("SINH", np.sinh)
_declare("COSH", np.cosh)
_declare("TANH", np.tanh)
_declare("ASIN", np.arcsin)
_declare("ACOS", np.arccos)
_declare("ATAN", np.arctan)
_declare("ACOT", lambda x: np.arctan2(1, x))
_declare("ASINH", np.arcsinh)
_declare("ACOSH", np.arccosh)
_declare("ATANH", np.arctanh)
_declare("ACOTH", lambda x: np.arctanh(1 / x))
_declare("DEGREES", np.degrees)
_declare("RADIANS", np.radians)
_declare_reciprocal("CSC", _sin, _LARGEST_ANGLE)
_declare_reciprocal("SEC", _cos, _LARGEST_ANGLE)
_declare_reciprocal("COT", _tan, _LARGEST_ANGLE)
_declare_reciprocal("CSCH", np.sinh)
_declare_reciprocal("SECH", np.cosh)
_declare_reciprocal("COTH", np.tanh)


@function("ATAN2")
def angle_of(x: Number, y: Number) -> Number:
    return np.where((x == 0) & (y == 0), DIV0, np.arctan2(y, x))
