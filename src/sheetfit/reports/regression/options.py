"""What can be asked of a regression report."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.reports.model.confidence_levels import alpha_of

_HIGHEST_DEGREE = 6  # as for Excel's trendlines
_LOGARITHMS = {  # whether it is taken of y, and of x
    "linear": (False, False),
    "exponential": (True, False),
    "logarithmic": (False, True),
    "power": (True, True),
}


class Trendline(NamedTuple):
    """A kind of curve, fitted as a linear model in logarithms or powers."""

    name: str
    logs_y: bool = False
    logs_x: bool = False
    degree: int = 1

    @classmethod
    def named(cls, model: str) -> "Trendline":
        """With "compare", the report itself is of the straight line."""
        name = "linear" if (name := model.strip().lower()) in ("compare", "poly:1") else name
        if name in _LOGARITHMS:
            return cls(name, *_LOGARITHMS[name])
        if match := re.fullmatch(rf"poly:([2-{_HIGHEST_DEGREE}])", name):
            return cls(name, degree=int(match[1]))
        raise SheetfitError(
            f"there is no model {model}; use {', '.join(_LOGARITHMS)}, "
            f"poly:2 to poly:{_HIGHEST_DEGREE}, or compare"
        )

    def of_y(self, formula: str) -> str:
        return f"LN({formula})" if self.logs_y else formula

    def back(self, formula: str) -> str:
        """From the scale of the fit to that of y."""
        return f"EXP({formula})" if self.logs_y else formula

    def of_x(self, formula: str, power: int = 1) -> str:
        return f"LN({formula})" if self.logs_x else f"{formula}^{power}" if power > 1 else formula


class Options(NamedTuple):
    intercept: bool = True
    confidence: float = 0.95
    residuals: bool = False
    probability: bool = False
    plots: bool = False
    diagnostics: bool = False
    predict: Sequence[Any] = ()  # points: for each, a number or a category for each predictor
    solve: Sequence[Any] = ()
    model: str = "linear"
    explain: bool = False
    language: str = "en"

    @property
    def alpha(self) -> float:
        return alpha_of(self.confidence)

    @property
    def compares(self) -> bool:
        return self.model.strip().lower() == "compare"
