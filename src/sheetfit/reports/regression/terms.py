"""The terms of a regression: predictors as they are, as logarithms or powers, or as categories."""

from typing import NamedTuple, Self

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.stats.trendlines import HIGHEST_DEGREE, TRENDLINE_KINDS, TrendlineKind, polynomial
from sheetfit.values import Floats

SUPERSCRIPTS = dict(enumerate(["", "²", "³", "⁴", "⁵", "⁶"], 1))
_POLYNOMIALS = {kind.name: kind for kind in map(polynomial, range(2, HIGHEST_DEGREE + 1))}


class CurveForm(TrendlineKind):
    """A kind of trendline, with its transformations as formulas."""

    @classmethod
    def named(cls, model: str) -> Self:
        """The trendline of the `model` option. With "compare", the report is of a straight line."""
        name = model.strip().lower()
        if name in ("compare", "poly:1"):
            name = "linear"
        if kind := TRENDLINE_KINDS.get(name) or _POLYNOMIALS.get(name):
            return cls(*kind)
        kinds = ", ".join(TRENDLINE_KINDS)
        raise SheetfitError("reports.no_model", model=model, kinds=kinds, degree=HIGHEST_DEGREE)

    def of_y(self, formula: str) -> str:
        """A formula for y, taken to the scale of the fit."""
        return f"LN({formula})" if self.logs_y else formula

    def back(self, formula: str) -> str:
        """A formula on the scale of the fit, taken back to that of y."""
        return f"EXP({formula})" if self.logs_y else formula

    def of_x(self, formula: str, power: int = 1) -> str:
        """A formula for x, as its logarithm or raised to a power."""
        if self.logs_x:
            return f"LN({formula})"
        return f"{formula}^{power}" if power > 1 else formula


class Predictor(NamedTuple):
    """What a fit remembers of one x, so that it can read new points and predict at them."""

    label: str
    bare_name: str  # without its unit
    categories: list[str]  # the base first; none if it is numeric
    lowest: float
    highest: float


class Derivation(NamedTuple):
    """How a predictor's value follows from the inputs of a new point."""

    inputs: tuple[int, ...]  # by their places
    formula: str = ""  # over those; without one, it is the one input as it is


class Term(NamedTuple):
    """One column of the design matrix. `x` and `b` name it and its coefficient in formulas."""

    place: int  # among the terms
    name: str
    predictor: int
    category: str | None
    power: int

    @property
    def x(self) -> str:
        return f"x_{self.place}"

    @property
    def b(self) -> str:
        return f"b_{self.place}"

    @np.errstate(all="ignore")
    def column(self, values: Floats, trendline: CurveForm) -> Floats:
        """A numeric term's column, from its predictor's values."""
        if trendline.logs_x:
            return np.log(values)
        return values**self.power if self.power > 1 else values
