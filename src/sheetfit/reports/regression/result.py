"""A fitted regression as Python programs get it: its estimates, and the report that shows them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from math import isfinite
from typing import NamedTuple, overload

import numpy as np

from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import Points, Scalar, confidence_level
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.points import Point
from sheetfit.reports.regression.terms import Term
from sheetfit.reports.result import ReportResult
from sheetfit.stats.estimates import LinearEstimates
from sheetfit.values import Floats


class Coefficient(NamedTuple):
    """A row of the coefficient table. A figure that is not defined is None."""

    name: str
    estimate: float
    standard_error: float | None = None
    t: float | None = None
    p: float | None = None
    lower: float | None = None
    upper: float | None = None


class Prediction(NamedTuple):
    """The predicted y at one point, with its intervals."""

    estimate: float
    interval: tuple[float, float]  # for one new observation
    mean_interval: tuple[float, float]
    is_extrapolation: bool


class RegressionResult(ReportResult):
    """A fitted regression. It prints as its report, and shows as tables in a notebook.

    Where the model takes the logarithm of y, all but the predictions are on that scale.
    """

    def __init__(
        self, model: RegressionModel, describe: Callable[[], Report], inputs: Snapshot
    ) -> None:
        super().__init__(describe, inputs)
        self._fit, self._reader, self._terms = model.fit, model.reader, model.terms
        self._intercept_name, self._level = model.words("intercept"), model.options["confidence"]

    @cached_property
    def estimates(self) -> LinearEstimates:
        """The fit as arrays, with its ANOVA and coefficient tables."""
        return self._fit()

    @property
    def coefficients(self) -> list[Coefficient]:
        """The rows of the coefficient table, with the intercept first."""
        names = [self._intercept_name, *(term.name for term in self._terms)]
        is_estimated = [self.estimates.solution.const, *self.estimates.kept]
        rows = np.transpose(self.estimates.table(self._level)).tolist()
        return list(map(_coefficient, names, is_estimated, rows))

    @property
    def intercept(self) -> float:
        return float(self.estimates.coefficients[0])

    @property
    def slope(self) -> float:
        """The coefficient of the first term."""
        return float(self.estimates.coefficients[1])

    @property
    def r_squared(self) -> float:
        return float(self.estimates.solution.r_squared)

    @property
    def standard_error(self) -> float:
        """The standard deviation of y about the fit."""
        return float(self.estimates.solution.standard_error)

    @property
    def fitted(self) -> Floats:
        """The fitted value of each row that was used."""
        return self.estimates.fitted

    @property
    def residuals(self) -> Floats:
        """The residual of each row that was used."""
        return self.estimates.residuals

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of the coefficients, in their order."""
        return self.estimates.covariance

    @overload
    def predict(
        self, x: Scalar | Mapping[str, Scalar], confidence: float | None = None
    ) -> Prediction: ...

    @overload
    def predict(
        self, x: Iterable[object], confidence: float | None = None
    ) -> Prediction | list[Prediction]: ...

    def predict(self, x: Points, confidence: float | None = None) -> Prediction | list[Prediction]:
        """A Prediction for one point, or a list of them for a list or a data frame.

        With several predictors, a point is a list of their values, or a mapping from their names.
        """
        points, is_one = self._reader.points(x)
        if not points:
            return []
        level = self._level if confidence is None else confidence_level("confidence", confidence)
        design = np.transpose([self._column(term, points) for term in self._terms])
        table = np.transpose(self.estimates.predict(design, level))
        if self._reader.trendline.logs_y:
            table = np.exp(table)
        predictions = [
            Prediction(estimate, (lower, upper), (mean_lower, mean_upper), self._is_outside(point))
            for point, (estimate, lower, upper, mean_lower, mean_upper) in zip(
                points, table.tolist()
            )
        ]
        return predictions[0] if is_one else predictions

    def _column(self, term: Term, points: list[Point]) -> Floats:
        """A term's value at each point."""
        values = [point[term.predictor] for point in points]
        if term.category is None:
            return term.column(np.array(values), self._reader.trendline)
        return np.array([value == term.category for value in values], float)

    def _is_outside(self, point: Point) -> bool:
        """True if any number of the point lies outside the range of its predictor's data."""
        return any(
            not predictor.lowest <= value <= predictor.highest
            for predictor, value in zip(self._reader.predictors, point)
            if not isinstance(value, str)
        )


def _coefficient(name: str, is_estimated: bool, row: list[float]) -> Coefficient:
    estimate, standard_error, t, p, lower, upper = row
    if not is_estimated:
        return Coefficient(name, estimate)
    if not isfinite(t):  # a perfect fit
        return Coefficient(name, estimate, standard_error, lower=lower, upper=upper)
    return Coefficient(name, estimate, standard_error, t, p, lower, upper)
