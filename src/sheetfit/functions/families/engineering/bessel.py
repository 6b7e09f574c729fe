"""Bessel functions of whole order.

Excel's are good to about seven digits. To give its numbers, orders 0 and 1 use the same published
approximations: Hart's Computer Approximations for J and Y, and Abramowitz and Stegun 9.8 for I and
K. Coefficients are listed from the constant term up.
"""

from collections.abc import Callable

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Number, StrictNumber
from sheetfit.functions.signals import Unsupported
from sheetfit.stats.distributions import special
from sheetfit.values import NUM, Floats

_HIGHEST_ORDER = 1_000  # each order is one step of the recurrence
_TWO_OVER_PI = 0.636619772

# fmt: off
_J_ABOVE = (
    (57568490574, -13362590354, 651619640.7, -11214424.18, 77392.33017, -184.9052456),
    (72362614232, -7895059235, 242396853.1, -2972611.439, 15704.48260, -30.16036606),
)
_J_BELOW = (
    (57568490411, 1029532985, 9494680.718, 59272.64853, 267.8532712, 1),
    (144725228442, 2300535178, 18583304.74, 99447.43394, 376.9991397, 1),
)
_Y_ABOVE = (
    (-2957821389, 7062834065, -512359803.6, 10879881.29, -86327.92757, 228.4622733),
    (-4.900604943e12, 1.275274390e12, -5.153438139e10, 7.349264551e8, -4.237922726e6, 8511.937935),
)
_Y_BELOW = (
    (40076544269, 745249964.8, 7189466.438, 47447.26470, 226.1030244, 1),
    (2.499580570e13, 4.244419664e11, 3.733650367e9, 2.245904002e7, 102042.6050, 354.9632885, 1),
)
_WAVE_PHASE = (0.785398164, 2.356194491)
_WAVE_P = (
    (1, -1.098628627e-3, 2.734510407e-5, -2.073370639e-6, 2.093887211e-7),
    (1, 1.83105e-3, -3.516396496e-5, 2.457520174e-6, -2.40337019e-7),
)
# Excel has one coefficient twice in J of order 1, which costs it two digits.
_WAVE_P_OF_J = (_WAVE_P[0], _WAVE_P[1][:3] + _WAVE_P[1][2:])
_WAVE_Q = (
    (-1.562499995e-2, 1.430488765e-4, -6.911147651e-6, 7.621095161e-7, -9.34935152e-8),
    (4.687499995e-2, -2.002690873e-4, 8.449199096e-6, -8.8228987e-7, 1.05787412e-7),
)
_I_NEAR = (
    (1, 3.5156229, 3.0899424, 1.2067492, 0.2659732, 0.0360768, 0.0045813),
    (0.5, 0.87890594, 0.51498869, 0.15084934, 0.02658733, 0.00301532, 0.00032411),
)
_I_FAR = (
    (0.39894228, 0.01328592, 0.00225319, -0.00157565, 0.00916281, -0.02057706, 0.02635537,
     -0.01647633, 0.00392377),
    (0.39894228, -0.03988024, -0.00362018, 0.00163801, -0.01031555, 0.02282967, -0.02895312,
     0.01787654, -0.00420059),
)
_K_NEAR = (
    (-0.57721566, 0.42278420, 0.23069756, 0.03488590, 0.00262698, 0.00010750, 0.00000740),
    (1, 0.15443144, -0.67278579, -0.18156897, -0.01919402, -0.00110404, -0.00004686),
)
_K_FAR = (
    (1.25331414, -0.07832358, 0.02189568, -0.01062446, 0.00587872, -0.00251540, 0.00053208),
    (1.25331414, 0.23498619, -0.03655620, 0.01504268, -0.00780353, 0.00325614, -0.00068245),
)
# fmt: on


@function("BESSELJ")
def first_kind(x: StrictNumber, order: StrictNumber) -> Number:
    n, size = np.floor(order), np.abs(x)
    # The recurrence is unstable past the argument, and there Excel too is nearly exact.
    value = np.where((n > 1) & (n >= size), special().jv(n, size), _by_recurrence(_j, size, n, -1))
    return np.where(n >= 0, value * np.sign(x) ** n, NUM)


@function("BESSELY")
def second_kind(x: StrictNumber, order: StrictNumber) -> Number:
    return np.where((x > 0) & (order >= 0), _by_recurrence(_y, x, np.floor(order), -1), NUM)


@function("BESSELI")
def modified_first_kind(x: StrictNumber, order: StrictNumber) -> Number:
    n, size = np.floor(order), np.abs(x)
    value = np.where(
        n == 1, _i(1, size), _i(0, size) * special().ive(n, size) / special().i0e(size)
    )
    return np.where(n >= 0, value * np.sign(x) ** n, NUM)


@function("BESSELK")
def modified_second_kind(x: StrictNumber, order: StrictNumber) -> Number:
    return np.where((x > 0) & (order >= 0), _by_recurrence(_k, x, np.floor(order), 1), NUM)


def _by_recurrence(
    lowest: Callable[[int, Floats], Floats], x: Floats, n: Floats, sign: int
) -> Floats:
    """A Bessel function of order n, from its orders 0 and 1, which `lowest` gives."""
    if n.max() > _HIGHEST_ORDER:
        raise Unsupported("functions.bessel_order", limit=_HIGHEST_ORDER)
    before, value = lowest(0, x), lowest(1, x)
    result = np.where(n == 0, before, value)
    for order in range(1, int(n.max())):
        before, value = value, 2 * order / x * value + sign * before
        result = np.where(n > order, value, result)
    return result


def _series(coefficients: tuple[float, ...], x: Floats) -> Floats:
    return np.asarray(np.polyval(coefficients[::-1], x), np.float64)


def _asymptotic(n: int, x: Floats, p_terms: tuple[float, ...], lag: float) -> Floats:
    """The approximation of J for x of 8 or more, or of Y, which lags it by a right angle."""
    z, phase = 8 / x, x - _WAVE_PHASE[n] - lag
    p, q = _series(p_terms, z * z), _series(_WAVE_Q[n], z * z)
    return np.sqrt(_TWO_OVER_PI / x) * (np.cos(phase) * p - z * np.sin(phase) * q)


def _j(n: int, x: Floats) -> Floats:
    near = x**n * _series(_J_ABOVE[n], x * x) / _series(_J_BELOW[n], x * x)
    return np.where(x < 8, near, _asymptotic(n, x, _WAVE_P_OF_J[n], 0))


def _y(n: int, x: Floats) -> Floats:
    near = x**n * _series(_Y_ABOVE[n], x * x) / _series(_Y_BELOW[n], x * x)
    near += _TWO_OVER_PI * (_j(n, x) * np.log(x) - n / x)
    return np.where(x < 8, near, _asymptotic(n, x, _WAVE_P[n], np.pi / 2))


def _i(n: int, x: Floats) -> Floats:
    near = x**n * _series(_I_NEAR[n], (x / 3.75) ** 2)
    return np.where(x < 3.75, near, np.exp(x) / np.sqrt(x) * _series(_I_FAR[n], 3.75 / x))


def _k(n: int, x: Floats) -> Floats:
    near = _series(_K_NEAR[n], x * x / 4) / x**n - (-1) ** n * np.log(x / 2) * _i(n, x)
    return np.where(x <= 2, near, np.exp(-x) / np.sqrt(x) * _series(_K_FAR[n], 2 / x))
