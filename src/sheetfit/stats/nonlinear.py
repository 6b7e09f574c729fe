"""Nonlinear least squares: SciPy searches, and our least-squares routine finishes and judges."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from sheetfit.stats.least_squares import LeastSquares, least_squares
from sheetfit.values import Floats

# SciPy's method, scaling and most evaluations, tried in turn. Each gets through valleys that stop
# another. The hardest of NIST's starts takes the first about 1,000 evaluations.
_SEARCHES = (("trf", 1.0, 2_000), ("lm", "jac", 500), ("trf", "jac", 500))
_MOST_VALUES = 10_000_000  # of the curve in one search, so that a hopeless one on long data ends
_FEWEST_EVALUATIONS = 100
_MOST_FINISHING_STEPS = 60
_TOLERANCE = 1e-15
_FAR = 1e150  # the residual where the curve has no value
# A fit has converged when one more step would move it by less than this share of the scatter,
# or, where it is exact, by less than the second share of y.
CONVERGED, EXACT = 1e-6, 1e-13
# A parameter whose slopes the others can imitate this closely is not decided by the data.
_LARGEST_INFLATION = 1e8


class CurveFunction(Protocol):
    """A curve at the data's x, for any parameters. Where it has no value, it gives NaN."""

    def values(self, parameters: Floats) -> Floats: ...

    def slopes(self, parameters: Floats) -> Floats:
        """The derivative by each parameter, shaped (points, parameters)."""


class NotConverged(Exception):
    """No search ended at a minimum. `undecided` has the places of parameters that lack one."""

    def __init__(self, undecided: list[int]) -> None:
        self.undecided = undecided


class _Weighted(NamedTuple):
    """A curve that is multiplied at each point by the root of its weight."""

    curve: CurveFunction
    roots: Floats

    def values(self, parameters: Floats) -> Floats:
        return self.curve.values(parameters) * self.roots

    def slopes(self, parameters: Floats) -> Floats:
        return self.curve.slopes(parameters) * self.roots[:, None]


@np.errstate(all="ignore")
def fit_curve(
    curve: CurveFunction, y: Floats, start: Floats, weights: Floats | None = None
) -> tuple[Floats, LeastSquares]:
    """The least-squares parameters, and the linear fit at them, which has their covariance.

    The curve must have a value at every point at the `start`.
    """
    if weights is not None:
        curve, y = _Weighted(curve, np.sqrt(weights)), y * np.sqrt(weights)
    undecided: list[int] = []
    for found in _searches(curve, y, start):
        parameters, step = _finished(curve, y, found)
        if step is None:
            continue
        undecided = _undecided(curve.slopes(parameters), step)
        allowed = max(CONVERGED**2 * step.ss_residual, EXACT**2 * float(y @ y))
        if not undecided and step.ss_regression <= allowed:
            return parameters, step
    raise NotConverged(undecided)


def _searches(curve: CurveFunction, y: Floats, start: Floats) -> Iterator[Floats]:
    """The parameters at which each of SciPy's searches ends."""
    from scipy import optimize

    # SciPy's test of the gradient is absolute, so the units of y must not matter.
    size = np.abs(y).max() or 1.0

    def residuals(parameters: Floats) -> Floats:
        misses = (curve.values(parameters) - y) / size
        return np.where(np.abs(misses) < _FAR, misses, _FAR)

    def slopes(parameters: Floats) -> Floats:
        return np.nan_to_num(curve.slopes(parameters) / size, posinf=0, neginf=0)

    for method, scale, most in _SEARCHES:
        most = min(most, max(_MOST_VALUES // len(y), _FEWEST_EVALUATIONS))
        limits = {"ftol": _TOLERANCE, "xtol": _TOLERANCE, "gtol": _TOLERANCE, "max_nfev": most}
        try:
            yield optimize.least_squares(
                residuals, start, slopes, method=method, x_scale=scale, **limits
            ).x
        except (ValueError, np.linalg.LinAlgError):  # its own arithmetic overflowed
            continue


def _finished(curve: CurveFunction, y: Floats, found: Floats) -> tuple[Floats, LeastSquares | None]:
    """The parameters after Gauss-Newton steps, and the linear fit that gives the next step.

    A search compares sums of squares, which settle only half of the digits. Steps settle the rest.
    """
    step = _step(curve, y, found)
    for _ in range(_MOST_FINISHING_STEPS):
        if step is None:
            break
        moved = found + step.coefficients[1:]
        following = _step(curve, y, moved)
        if following is None or following.ss_regression >= step.ss_regression:
            break
        if following.ss_total > step.ss_total * (1 + CONVERGED) + EXACT**2 * float(y @ y):
            break
        found, step = moved, following
    return found, step


def _step(curve: CurveFunction, y: Floats, parameters: Floats) -> LeastSquares | None:
    """The fit of the residuals to the slopes, or None where the curve lacks either."""
    residuals, slopes = y - curve.values(parameters), curve.slopes(parameters)
    if (np.abs(residuals) < _FAR).all() and (np.abs(slopes) < _FAR).all():
        return least_squares(residuals, slopes, const=False)
    return None


def _undecided(slopes: Floats, step: LeastSquares) -> list[int]:
    """The places of the parameters that do nothing, or nothing that the others cannot do."""
    inflation = step.standard_errors[1:] * np.linalg.norm(slopes, axis=0)
    is_imitated = ~(inflation <= _LARGEST_INFLATION * step.standard_error)
    return np.flatnonzero(~step.kept[1:] | is_imitated).tolist()
