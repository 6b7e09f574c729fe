"""Where Excel's regression and correlation functions take y, x and `const`."""

from typing import NamedTuple


class RegressionSignature(NamedTuple):
    """The positions of a function's arguments, counted from 0."""

    y: int
    const: int | None = None  # the functions that have this argument also refuse text in y and x
    is_symmetric: bool = False  # the result is the same if y and x are swapped

    @property
    def x(self) -> int:
        return self.y + 1


_SYMMETRIC = ("CORREL", "PEARSON", "RSQ", "COVAR", "COVARIANCE.P", "COVARIANCE.S")
REGRESSION_SIGNATURES = {
    **dict.fromkeys(("SLOPE", "INTERCEPT", "STEYX"), RegressionSignature(y=0)),
    **dict.fromkeys(("FORECAST", "FORECAST.LINEAR"), RegressionSignature(y=1)),
    **dict.fromkeys(("LINEST", "LOGEST"), RegressionSignature(y=0, const=2)),
    **dict.fromkeys(("TREND", "GROWTH"), RegressionSignature(y=0, const=3)),
    **dict.fromkeys(_SYMMETRIC, RegressionSignature(y=0, is_symmetric=True)),
}
