"""The exact distribution of the Durbin-Watson statistic, for normal errors and given columns.

P(D < d) is the chance that a quadratic form in normal variables is negative. It is found by
inverting the form's moment generating function along a line near its saddle point, which keeps
the digits of a tiny tail. The cosine transform makes the form diagonal, so the time is linear in
the points, where eigenvalues would take their cube.
"""

import numpy as np

from sheetfit.stats.design import Design
from sheetfit.values import Floats

_SPACING = 0.12  # of the trapezoid rule, whose error falls exponentially with it
_MOST_NODES = 600
_NEGLIGIBLE = 1e-14  # of the integral
_HALVINGS = 20  # any line gives the integral, so the saddle point need not be exact


def durbin_watson(residuals: Floats) -> float:
    return float(np.square(np.diff(residuals)).sum() / np.square(residuals).sum())


def lower_tail(statistic: float, design: Design) -> float:
    """The chance of so small a statistic without autocorrelation: the p of a positive one."""
    from scipy.fft import dct

    points = design.columns.shape[-1]
    root = design.inverse_root()[0]
    basis = dct(root[root.any(axis=1)] @ design.columns[0], norm="ortho")
    weights = 4 * np.sin(np.pi * np.arange(points) / (2 * points)) ** 2 - statistic
    mean = weights.sum() - (np.square(basis) @ weights).sum()
    return _negative_chance(weights, basis) if mean > 0 else 1 - _negative_chance(-weights, basis)


def _negative_chance(weights: Floats, basis: Floats) -> float:
    """The chance that the weighted squares of residuals from the `basis` sum to less than 0."""
    if weights.min() >= 0:
        return 0.0
    line = _saddle_point(weights)
    curvature = 2 * np.square(weights / (1 - 2 * line * weights)).sum() + 1 / line**2
    width, total = 1 / np.sqrt(curvature), 0.0
    for node in _SPACING * np.arange(_MOST_NODES):
        point = line + 1j * width * np.sinh(node)
        term = np.exp(_log_moments(point, weights, basis)) / -point * width * np.cosh(node)
        total += term.real if node else term.real / 2
        if abs(term) <= _NEGLIGIBLE * abs(total):
            break
    return float(np.clip(total * _SPACING / np.pi, 0, 1))


def _saddle_point(weights: Floats) -> float:
    """About where the integrand is least on the real axis, between its first pole and 0."""
    low, high = 0.5 / float(weights.min()), 0.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if (weights / (1 - 2 * middle * weights)).sum() > 1 / middle:
            high = middle
        else:
            low = middle
    return (low + high) / 2


def _log_moments(point: complex, weights: Floats, basis: Floats) -> complex:
    """The logarithm of the moment generating function.

    All the factors and eigenvalues have positive real parts, so their logarithms do not wrap.
    """
    factors = 1 - 2 * point * weights
    inverse = 1 / factors
    projected = (basis * inverse.real) @ basis.T + 1j * ((basis * inverse.imag) @ basis.T)
    return complex(-(np.log(factors).sum() + np.log(np.linalg.eigvals(projected)).sum()) / 2)
