"""The curves that have names, and how each finds its own start.

Each is linear in some of its parameters. The others are tried on a grid over the data's range,
where one batch of linear fits gives the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats

_MOST_POINTS = 400  # a start needs no more
_RATES = np.geomspace(0.05, 60, 16)  # across the range of x: from nearly straight to a step
_HILL_SLOPES = np.geomspace(0.3, 12, 10)


class NamedCurve(NamedTuple):
    """A curve's formula in x, its parameters, and the function of y and x that gives a start."""

    formula: str
    parameters: tuple[str, ...]
    find_start: Callable[[Floats, Floats], list[float]]
    takes_negative_x: bool = True

    @np.errstate(all="ignore")
    def start(self, y: Floats, x: Floats) -> list[float]:
        sample = np.argsort(x)[np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS), dtype=int)]
        return self.find_start(y[sample], x[sample])


def _logistic(y: Floats, x: Floats) -> list[float]:
    width = np.ptp(x)
    midpoints = np.linspace(x.min() - width / 2, x.max() + width / 2, 21)
    rate, midpoint = _grid(np.append(-_RATES, _RATES) / width, midpoints)
    best, (_, capacity) = _best(y, 1 / (1 + np.exp(-rate * (x - midpoint))), const=False)
    return [capacity, rate[best, 0], midpoint[best, 0]]


def _four_parameters(y: Floats, x: Floats) -> list[float]:
    ec50, hill = _grid(_doses(x), _HILL_SLOPES)
    best, (final, fall) = _best(y, 1 / (1 + (x / ec50) ** hill), const=True)
    return [final + fall, final, ec50[best, 0], hill[best, 0]]


def _michaelis_menten(y: Floats, x: Floats) -> list[float]:
    km = _doses(x)[:, None]
    best, (_, vmax) = _best(y, x / (km + x), const=False)
    return [vmax, km[best, 0]]


def _exponential_with_offset(y: Floats, x: Floats) -> list[float]:
    rate = np.append(-_RATES, _RATES)[:, None] / np.ptp(x)
    best, (offset, amplitude) = _best(y, np.exp(rate * (x - x.min())), const=True)
    return [offset, amplitude * np.exp(-rate[best, 0] * x.min()), rate[best, 0]]


def _doses(x: Floats) -> Floats:
    """Values evenly spaced in their logarithm, from below the least x above 0 to past the most."""
    return np.geomspace(x[x > 0].min() / 4, x.max() * 4, 30)


def _grid(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Every pair of two parameters' values, as two columns."""
    across, down = np.meshgrid(first, second)
    return across.reshape(-1, 1), down.reshape(-1, 1)


def _best(y: Floats, shapes: Floats, const: bool) -> tuple[int, Floats]:
    """The place of the shape that fits y best, and its intercept and factor."""
    shapes = np.nan_to_num(shapes)
    fits = least_squares(np.broadcast_to(y, shapes.shape), shapes[..., None], const)
    best = int(np.argmin(fits.ss_residual))
    return best, fits.coefficients[best]


NAMED_CURVES = {
    "logistic": NamedCurve(
        "=Capacity/(1+EXP(-Rate*(x-Midpoint)))", ("Capacity", "Rate", "Midpoint"), _logistic
    ),
    "4pl": NamedCurve(
        "=Final+(Initial-Final)/(1+(x/EC50)^Hill)",
        ("Initial", "Final", "EC50", "Hill"),
        _four_parameters,
        takes_negative_x=False,
    ),
    "michaelis-menten": NamedCurve(
        "=Vmax*x/(Km+x)", ("Vmax", "Km"), _michaelis_menten, takes_negative_x=False
    ),
    "exponential-offset": NamedCurve(
        "=Offset+Amplitude*EXP(Rate*x)", ("Offset", "Amplitude", "Rate"), _exponential_with_offset
    ),
}
# Other names for them, in lower case and without spaces or hyphens.
CURVE_ALIASES = {
    "logisticgrowth": "logistic",
    "growth": "logistic",
    "fourparameterlogistic": "4pl",
    "4parameterlogistic": "4pl",
    "logistic4": "4pl",
    "doseresponse": "4pl",
    "mm": "michaelis-menten",
    "exponentialwithoffset": "exponential-offset",
    "exponentialwithanoffset": "exponential-offset",
    "expoffset": "exponential-offset",
}
