"""Means and centred sums along the last axis. A NaN is a missing value, and drops its pair."""

from typing import Any, NamedTuple

import numpy as np

from sheetfit.stats.elementwise import all_true, any_true, clipped, where
from sheetfit.stats.error_free import two_product, two_sum
from sheetfit.values import Floats, Mask

_NEARLY_CONSTANT = 2.0**-40  # variance over squared mean, below which the mean's rounding matters
_NEARLY_PERFECT = 2.0**-10  # 1 - R², below which Syy - Sxy²/Sxx has lost three digits
# Shares of a sum of squares that are only rounding error, and so count as 0.
_PERFECT = 2.0**-150  # after the error-free residuals
_PERFECT_IN_DOUBLES = 2.0**-100  # after plain doubles
_CANCELLED = 2.0**-48  # after one subtraction of sums
_SMALLEST = 2.0**-1022  # a smaller product has lost digits
_UNTHREADED = 10_000  # values; BLAS starts threads for a longer dot product


class Spread(NamedTuple):
    """The size, mean and sum of squared deviations of each sample."""

    n: Any
    mean: Any
    squares: Any


class Moments(NamedTuple):
    """The means, centred sums and line of each set of (x, y) pairs; NaN where undefined."""

    n: Any
    mean_x: Any
    mean_y: Any
    sxx: Any
    syy: Any
    sxy: Any
    slope: Any
    intercept: Any
    ss_residual: Any

    @property
    @np.errstate(all="ignore")
    def correlation(self) -> Any:
        return clipped(self.sxy / _geometric_mean(self.sxx, self.syy), -1.0, 1.0)

    @property
    @np.errstate(all="ignore")
    def standard_error(self) -> Any:
        """The standard error of the estimate of y, as STEYX gives it."""
        return np.sqrt(self.ss_residual / where(self.n > 2, self.n - 2, np.nan))

    @property
    def is_near_perfect(self) -> Any:
        """True where the intercept and `ss_residual` lose digits in plain doubles."""
        return self.ss_residual < _NEARLY_PERFECT * self.syy

    def predict(self, x: Any) -> Any:
        """The line's y at x, calculated from the intercept or the mean, whichever is nearer."""
        from_mean = x - self.mean_x
        return where(
            abs(from_mean) < abs(x),
            self.mean_y + self.slope * from_mean,
            self.intercept + self.slope * x,
        )


@np.errstate(all="ignore")
def centred(values: Floats) -> tuple[Spread, Floats]:
    """Each sample's spread, and its deviations from the mean (0 for a missing value)."""
    total = np.add.reduce(values, -1)
    return _centred(values, total, np.isnan(values) if _has_nan(total) else None)


def paired_moments(y: Floats, x: Floats) -> Moments:
    """The moments of arrays shaped (..., pairs), which broadcast together."""
    moments = plain_moments(y, x)
    return refined(moments, y, x) if any_true(moments.is_near_perfect) else moments


@np.errstate(all="ignore")
def refined(moments: Moments, y: Floats, x: Floats) -> Moments:
    """The moments where Syy - Sxy²/Sxx has cancelled. Error-free residuals hold the lost digits."""
    is_near_perfect = moments.is_near_perfect
    intercept, ss_residual = np.array(moments.intercept), np.array(moments.ss_residual)
    y, x = (values[is_near_perfect] for values in np.broadcast_arrays(y, x))
    slope = np.asarray(moments.slope)[is_near_perfect][:, None]
    rest = plain_moments(_residuals(y, x, slope, intercept[is_near_perfect][:, None]), x)
    intercept[is_near_perfect] += rest.intercept
    ss_residual[is_near_perfect] = rest.ss_residual
    perfect = ss_residual < _PERFECT * moments.syy
    ss_residual[is_near_perfect] *= rest.ss_residual > _CANCELLED * rest.syy
    through_origin = intercept**2 < _PERFECT * moments.mean_y**2
    return moments._replace(
        intercept=np.where(through_origin, 0.0, intercept),
        ss_residual=np.where(perfect, 0.0, ss_residual),
    )


@np.errstate(all="ignore")
def running_spread(values: Floats) -> Spread:
    """The spread of every prefix of a vector, in linear time."""
    n, mean, distances, weights = _running(values, ~np.isnan(values))
    return Spread(n, mean, np.cumsum(weights * distances**2))


@np.errstate(all="ignore")
def running_powers(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The sums of squared, cubed and fourth-power deviations of every prefix (Pébay's updates)."""
    n, _, distances, weights = _running(values, ~np.isnan(values))
    moves = np.where(weights > 0, distances / n, 0.0)  # of the mean
    gains = weights * distances**2
    squares = np.cumsum(gains)
    cubes = np.cumsum(moves * (gains * (n - 2) - 3 * _previous(squares)))
    from_squares = moves * (gains * (n * n - 3 * n + 3) + 6 * _previous(squares))
    return squares, cubes, np.cumsum(moves * (from_squares - 4 * _previous(cubes)))


@np.errstate(all="ignore")
def running_moments(y: Floats, x: Floats) -> Moments:
    """The moments of every prefix of two vectors, in linear time, by Welford's updates."""
    present = ~(np.isnan(x) | np.isnan(y))
    n, mean_x, dx, weights = _running(x, present)
    _, mean_y, dy, _ = _running(y, present)
    sxx, syy, sxy = (np.cumsum(weights * a * b) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    slope = _slope(sxy, sxx)
    # Each pair adds the square of its recursive residual: how far it is from the line before it.
    prediction_errors = dy - np.nan_to_num(_previous(slope)) * dx
    shares = np.where(sxx > 0, _previous(sxx) / sxx, 1.0)
    ss_residual = np.cumsum(weights * shares * prediction_errors**2)
    ss_residual *= ss_residual > _PERFECT_IN_DOUBLES * syy
    ss_residual[np.isnan(slope)] = np.nan
    return Moments(n, mean_x, mean_y, sxx, syy, sxy, slope, mean_y - slope * mean_x, ss_residual)


@np.errstate(all="ignore")
def plain_moments(y: Floats, x: Floats) -> Moments:
    """The moments in plain doubles, which is enough for a slope or a correlation."""
    total_x, total_y = np.add.reduce(x, -1), np.add.reduce(y, -1)
    dropped = np.isnan(x) | np.isnan(y) if _has_nan(total_x + total_y) else None
    (of_x, dx), (of_y, dy) = _centred(x, total_x, dropped), _centred(y, total_y, dropped)
    sxy = _dot(dx, dy)
    slope = _slope(sxy, of_x.squares)
    intercept, ss_residual = of_y.mean - slope * of_x.mean, of_y.squares - slope * sxy
    sums = [of_x.n, of_x.mean, of_y.mean, of_x.squares, of_y.squares]
    if x.shape != y.shape:
        sums = [np.broadcast_to(part, sxy.shape) for part in sums]
    return Moments._make([*sums, sxy, slope, intercept, ss_residual])


def _centred(values: Floats, total: Floats, missing: Mask | None) -> tuple[Spread, Floats]:
    n: Any = (
        np.full(total.shape, float(values.shape[-1])) if total.ndim else np.float64(len(values))
    )
    if missing is not None:
        values = np.where(missing, 0.0, values)
        n, total = n - np.add.reduce(missing, -1), np.add.reduce(values, -1)
    mean = total / n
    deviations = _deviations(values, mean, missing)
    squares = _dot(deviations, deviations)
    is_inexact = squares < _NEARLY_CONSTANT * total * mean
    if any_true(is_inexact):
        drift = is_inexact * deviations.sum(axis=-1) / n  # the rounding error of the mean
        mean, deviations = mean + drift, _deviations(deviations, drift, missing)
        squares = _dot(deviations, deviations)
    return Spread(n, mean, squares), deviations


def _slope(sxy: Floats, sxx: Floats) -> Floats:
    return where((sxx > 0) & (sxx < np.inf), sxy / sxx, np.nan)


def _geometric_mean(a: Floats, b: Floats) -> Floats:
    """sqrt(a * b) without overflow on the way, and exact when a equals b."""
    product = a * b
    if all_true((product > _SMALLEST) & (product < np.inf)):
        return np.sqrt(product)
    (a, a_power), (b, b_power) = np.frexp(a), np.frexp(b)
    half, odd = np.divmod(a_power + b_power, 2)
    mean = np.ldexp(np.sqrt(np.ldexp(a * b, odd)), half)
    return where(mean < np.inf, mean, np.nan)


def _deviations(values: Floats, centre: Floats, missing: Mask | None) -> Floats:
    deviations = values - (centre[..., None] if centre.ndim else centre)
    if missing is not None:
        np.copyto(deviations, 0.0, where=missing)
    return deviations


def _dot(a: Floats, b: Floats) -> Floats:
    """The dot product, kept from BLAS's threads: waking them costs more than it saves."""
    return np.vecdot(a, b) if a.shape[-1] <= _UNTHREADED else np.einsum("...i,...i", a, b)


def _has_nan(values: Floats) -> bool:
    return bool(any_true(values != values))


def _residuals(y: Floats, x: Floats, slope: Floats, intercept: Floats) -> Floats:
    """y - (slope * x + intercept), without cancellation error."""
    rise, rise_error = two_product(slope, x)
    level, level_error = two_sum(y, -rise)
    return (level - intercept) + (level_error - rise_error)


def _running(values: Floats, present: Mask) -> tuple[Floats, Floats, Floats, Floats]:
    """Welford's terms for each prefix: count, mean, distance from the earlier mean, and weight."""
    origin = values[present.argmax()]
    shifted = np.where(present, values - origin, 0.0)
    n = np.cumsum(present, dtype=np.float64)
    mean = np.cumsum(shifted) / np.maximum(n, 1)
    weights = np.where(present, (n - 1) / n, 0.0)
    return n, np.where(n > 0, origin + mean, np.nan), shifted - _previous(mean), weights


def _previous(running: Floats) -> Floats:
    return np.concatenate([[0.0], running[:-1]])
