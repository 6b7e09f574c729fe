"""Root finding for interest rates, in all cells at once. NaN stands where no root is found.

Excel stops well short of full precision. These searches take the steps that its saved results
reveal, so that they end on the same digits, and on the same root where there are several.
"""

from collections.abc import Callable

import numpy as np

from sheetfit.stats.elementwise import all_true, any_true, where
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
    point = start + where(height_before < 0, -nudge, nudge)
    root = point * np.nan
    for _ in range(_MOST_STEPS):
        height = curve(point)
        step = where(height == 0, 0.0, height * (point - before) / (height - height_before))
        arrived = abs(step) < tolerance
        root = where(arrived, point - step, root)
        before, height_before = point, height
        point = where(arrived, np.nan, point - step)
        if not any_true(abs(point) < np.inf):
            break
    return root


def bisection(terms: Curve, guess: Floats) -> Floats:
    """The rate above -1 at which the terms add up to 0 along their last axis."""
    low, high, sign_low = _bracket(lambda rate: np.sign(np.add.reduce(terms(rate), -1)), guess)
    root = high * np.nan
    for _ in range(_MOST_STEPS):
        middle = (low + high) / 2
        parts = terms(middle)
        total = np.add.reduce(parts, -1)
        narrow = high - low < _BISECTED * (1 + abs(low) + abs(high))
        arrived = narrow
        if any_true(narrow):
            arrived = narrow & (abs(total) < _BISECTED * abs(parts).sum(-1))
        root = where(arrived, middle, root)
        above = np.sign(total) == sign_low
        low = where(arrived, np.nan, where(above, middle, low))
        high = where(above, high, middle)
        if all_true(low != low):
            break
    return root


def _bracket(sign_at: Curve, guess: Floats) -> tuple[Floats, Floats, Floats]:
    """Two rates around a root, and the sign at the lower. It looks near 0, up, then down."""
    reach = abs(guess) + 0.1 * (guess == 0)
    floor = -np.minimum(reach, 0.5)
    sign_floor = sign_at(floor)
    low, high = floor, reach
    for _ in range(_MOST_DOUBLINGS):
        same = sign_at(high) == sign_floor
        if not any_true(same):
            break
        low, high = where(same, high, low), where(same, 2 * high, high)
    low, high = where(same, -1.0, low), where(same, floor, high)
    return low, high, where(same, -sign_floor, sign_floor)
