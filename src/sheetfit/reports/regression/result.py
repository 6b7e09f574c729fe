"""A fitted regression as Python programs get it: its estimates, and the report that shows them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from math import isfinite
from typing import NamedTuple, cast, overload

import numpy as np

from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import (
    Points,
    RegressionOptions,
    Scalar,
    confidence_level,
    with_defaults,
)
from sheetfit.reports.regression.inputs import derived, weights_at
from sheetfit.reports.regression.inversion import Inverse, Solution
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.points import Point, PointReader
from sheetfit.reports.regression.terms import Derivation, Predictor, Term
from sheetfit.reports.result import ReportResult
from sheetfit.stats.estimates import LinearEstimates, PredictionTable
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


class _PointRules(NamedTuple):
    """How the predictors and the weight of a new point follow from its inputs."""

    derivations: list[Derivation]
    predictors: list[Predictor]
    weight: Derivation | None


class RegressionResult(ReportResult):
    """A fitted regression. It prints as its report, and shows as tables in a notebook.

    Where the model takes the logarithm of y, all but the predictions are on that scale.
    """

    _is_linear = True  # in its coefficients

    def __init__(
        self, model: RegressionModel, describe: Callable[[], Report], inputs: Snapshot
    ) -> None:
        super().__init__(describe, inputs)
        self._model, self._fit, self._terms = model, model.fit, model.terms
        self._replicates = model.options["replicates"]
        self._intercept_name, self._level = model.words("intercept"), model.options["confidence"]

    def __getstate__(self) -> dict[str, object]:
        """What is pickled: all that predictions need, and not the model with its sheets."""
        kept = {"_reader": self._reader, "_rules": self._rules, "_model": None}
        return {**super().__getstate__(), **kept}

    @cached_property
    def _reader(self) -> PointReader:
        return self._model.reader

    @cached_property
    def _rules(self) -> _PointRules:
        inputs = self._model.inputs
        return _PointRules(inputs.derivations, inputs.targets, inputs.weight)

    @cached_property
    def estimates(self) -> LinearEstimates:
        """The fit as arrays, with its ANOVA and coefficient tables."""
        return self._fit()

    @property
    def coefficients(self) -> list[Coefficient]:
        """The rows of the coefficient table, with the intercept first."""
        names = [self._intercept_name, *(term.name for term in self._terms)]
        is_estimated = [self.estimates.const, *self.estimates.kept]
        rows = np.array(self.estimates.table(self._level)).T.tolist()
        return list(map(coefficient_of, names, is_estimated, rows))

    @property
    def intercept(self) -> float:
        return float(self.estimates.coefficients[0])

    @property
    def slope(self) -> float:
        """The coefficient of the first term."""
        return float(self.estimates.coefficients[1])

    @property
    def r_squared(self) -> float:
        return self.estimates.anova.r_squared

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
        points, is_one = self._points(x)
        if not points:
            return []
        level = self._level if confidence is None else confidence_level("confidence", confidence)
        table = np.transpose(self._table(points, level))
        if self._reader.trendline.logs_y:
            table = np.exp(table)
        predictions = [
            Prediction(estimate, (lower, upper), (mean_lower, mean_upper), self._is_outside(point))
            for point, (estimate, lower, upper, mean_lower, mean_upper) in zip(
                points, table.tolist()
            )
        ]
        return predictions[0] if is_one else predictions

    @overload
    def solve(  # type: ignore[overload-overlap]
        self, y: Scalar, confidence: float | None = None, *, replicates: int | None = None
    ) -> Solution: ...

    @overload
    def solve(
        self, y: Iterable[object], confidence: float | None = None, *, replicates: int | None = None
    ) -> list[Solution]: ...

    def solve(
        self, y: Points, confidence: float | None = None, *, replicates: int | None = None
    ) -> Solution | list[Solution]:
        """The x that gives a reading, with its interval, or a list of them for a list.

        A list within the list holds one sample's replicates. With `replicates`, each reading is
        the mean of that many.
        """
        samples, is_one = self._reader.samples(y)
        given = {"confidence": self._level if confidence is None else confidence}
        options = with_defaults(RegressionOptions, given | {"replicates": replicates})
        each = self._replicates if replicates is None else options["replicates"]
        is_straight = len(self._terms) == 1 and not self._rules.derivations[0].formula
        is_straight &= self._is_linear
        table = partial(self._on_scale_of_fit, level=options["confidence"])
        inverse = Inverse(self._reader, table, is_straight)
        solutions = [inverse.solve(readings, each) for readings in samples]
        return solutions[0] if is_one else solutions

    def _points(self, given: Points) -> tuple[list[Point], bool]:
        return self._reader.points(given)

    def _on_scale_of_fit(self, x: Floats, level: float) -> PredictionTable:
        """The predictions at values of the one input, before a logarithm is taken back."""
        predictions = cast(list[Prediction], self.predict(x.tolist(), level))
        table = np.transpose([(p.estimate, *p.interval, *p.mean_interval) for p in predictions])
        return PredictionTable(*(np.log(table) if self._reader.trendline.logs_y else table))

    def _table(self, points: list[Point], level: float) -> PredictionTable:
        """The predictions at some points, on the scale of the fit."""
        inputs, date1904 = list(zip(*points)), self._reader.date1904
        values = [
            derived(derivation, predictor, inputs, date1904)
            for derivation, predictor in zip(self._rules.derivations, self._rules.predictors)
        ]
        design = np.array([self._column(term, values[term.predictor]) for term in self._terms]).T
        table = self.estimates.predict(design, level)
        if self._rules.weight is None:
            return table
        y = np.exp(table.estimate) if self._reader.trendline.logs_y else table.estimate
        weights = weights_at(self._rules.weight, [*inputs, y.tolist()], date1904)
        return self.estimates.predict(design, level, weights)

    def _column(self, term: Term, values: Sequence[float | str]) -> Floats:
        """A term's column, from its predictor's values."""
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


def coefficient_of(name: str, is_estimated: bool, row: list[float]) -> Coefficient:
    estimate, standard_error, t, p, lower, upper = row
    if not is_estimated:
        return Coefficient(name, estimate)
    if not isfinite(t):  # a perfect fit
        return Coefficient(name, estimate, standard_error, lower=lower, upper=upper)
    return Coefficient(name, estimate, standard_error, t, p, lower, upper)
