"""Root finding for interest rates, in all cells at once. NaN stands where no root is found.

Excel stops well short of full precision. These searches take the steps that its saved results
reveal, so that they end on the same digits, and on the same root where there are several.
"""

from collections.abc import Callable

import numpy as np

from sheetfit.values import Floats

Curve = Callable[[Floats], Floats]

NUDGE = 0.001  # from the secant method's first point to its second
TOLERANCE = 1e-7  # the step at which Excel's secant method stops
_BISECTED = 1e-8  # relative; the width and the imbalance at which its bisection stops
_MOST_STEPS = 100
_MOST_DOUBLINGS = 60


def secant(curve: Curve, start: Floats, nudge: float, tolerance: float = TOLERANCE) -> Floats:
    """A root of the curve by the secant method, from `start` and a point `nudge` from it."""
    before, height_before = start, curve(start)
    point = start + np.where(height_before < 0, -nudge, nudge)
    root = np.full(point.shape, np.nan)
    for _ in range(_MOST_STEPS):
        height = curve(point)
        step = np.where(height == 0, 0.0, height * (point - before) / (height - height_before))
        arrived = np.abs(step) < tolerance
        root = np.where(arrived, point - step, root)
        before, height_before = point, height
        point = np.where(arrived, np.nan, point - step)
        if not np.isfinite(point).any():
            break
    return root


def bisection(terms: Curve, guess: Floats) -> Floats:
    """The rate above -1 at which the terms add up to 0 along their last axis."""
    low, high, sign_low = _bracket(lambda rate: np.sign(terms(rate).sum(-1)), guess)
    root = np.full(low.shape, np.nan)
    for _ in range(_MOST_STEPS):
        middle = (low + high) / 2
        parts = terms(middle)
        total = parts.sum(-1)
        narrow = high - low < _BISECTED * (1 + np.abs(low) + np.abs(high))
        arrived = narrow & (np.abs(total) < _BISECTED * np.abs(parts).sum(-1))
        root = np.where(arrived, middle, root)
        above = np.sign(total) == sign_low
        low = np.where(arrived, np.nan, np.where(above, middle, low))
        high = np.where(above, high, middle)
        if np.isnan(low).all():
            break
    return root


def _bracket(sign_at: Curve, guess: Floats) -> tuple[Floats, Floats, Floats]:
    """Two rates around a root, and the sign at the lower. It looks near 0, up, then down."""
    reach = np.where(guess == 0, 0.1, np.abs(guess))
    floor = -np.minimum(reach, 0.5)
    sign_floor = sign_at(floor)
    low, high = floor, reach
    for _ in range(_MOST_DOUBLINGS):
        same = sign_at(high) == sign_floor
        if not same.any():
            break
        low, high = np.where(same, high, low), np.where(same, 2 * high, high)
    low, high = np.where(same, -1.0, low), np.where(same, floor, high)
    return low, high, np.where(same, -sign_floor, sign_floor)
