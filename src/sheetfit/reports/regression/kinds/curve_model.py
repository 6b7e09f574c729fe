"""The model of a curve: its formula, its start and its estimates."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

import numpy as np

from sheetfit.data.detection.labels import normalise_label
from sheetfit.errors import SheetfitError
from sheetfit.formula.tree import Name, Node, transform
from sheetfit.reports.regression.kinds.curve_formula import (
    CurveFormula,
    CurveSheet,
    named_curve,
    names_in,
    read_curve,
    read_starts,
    squares_a_negative,
)
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.stats.estimates import LinearEstimates, PredictionTable
from sheetfit.stats.least_squares import LeastSquares
from sheetfit.stats.named_curves import NamedCurve
from sheetfit.stats.nonlinear import NotConverged, fit_curve
from sheetfit.stats.summary import Anova, interval
from sheetfit.values import Floats

_FAR_FROM_ZERO = 10  # widths of its range, as years are; EXP of such an x would overflow


@dataclass(frozen=True, eq=False)
class CurveEstimates(LinearEstimates):
    """The estimates of a curve's parameters. `solution` is the linear fit that is closest to it."""

    formula: CurveFormula
    date1904: bool

    def predict(
        self, x: Floats, level: float = 0.95, weights: Floats | float = 1
    ) -> PredictionTable:
        """The predictions at each row of x, with limits by the delta method."""
        curve = CurveSheet(self.formula, x, self.date1904)
        estimate, slopes = curve.values(self.coefficients), curve.slopes(self.coefficients)
        leverage = self.solution.leverage(slopes)
        errors = self.anova.standard_error * np.sqrt([1 / weights + leverage, leverage])
        lower, upper = interval(estimate, errors, self.df_residual, level)
        return PredictionTable(estimate, lower[0], upper[0], lower[1], upper[1])


class CurveModel(RegressionModel):
    """A curve through the data. Its terms are the predictors as they are."""

    def _estimate(self) -> None:
        for variable in self.data.predictors:
            if variable.categories:
                raise SheetfitError("fitting.curve_of_text", x=str(variable))
        curve, locale = str(self.options["curve"]), self.reader.locale
        self.starts = read_starts(self.options["start"], locale)
        named = named_curve(curve)
        self.tree = self._of_name(named) if named else read_curve(curve, locale)
        self.formula = CurveFormula(transform(self.tree, self._meanings()), len(self.starts))
        self.kept, self.dropped = self.terms, []
        self._check_data()
        sheet = CurveSheet(self.formula, self.data.x, self.reader.date1904)
        self.estimates = self._estimates(sheet, *self._search(sheet))
        self.fit = partial(copy, self.estimates)

    @property
    def size(self) -> int:
        return len(self.starts)

    @property
    def fitted(self) -> str:
        return "@on_curve"

    def _of_name(self, named: NamedCurve) -> Node:
        """The formula of a named curve. The starts that were not given are found."""
        self._require_simple("curve", str(self.options["curve"]))
        x, [variable] = self.values(0), self.data.predictors
        if x.min() == x.max():
            raise SheetfitError("reports.constant", variable=str(variable), letter="x")
        if x.min() < 0 and not named.takes_negative_x:
            cells = self.data.cells(variable, x < 0)
            raise SheetfitError("fitting.negative_x", curve=self.options["curve"], cells=cells)
        formula = named.formula
        # These are of all groups together, so that their parameters can be compared.
        every = variable.values[np.isfinite(variable.values)]
        if named.formula.endswith("*x)") and every.min() > _FAR_FROM_ZERO * np.ptp(every):
            formula, x = formula.replace("*x)", f"*(x-{every.min():.15G}))"), x - every.min()
        spellings = {name.lower(): name for name in named.parameters}
        given = {spellings.get(name.lower(), name): value for name, value in self.starts.items()}
        found = dict(zip(named.parameters, named.start(self.data.y, x)))
        self.starts = given if given.keys() == found.keys() else found | given
        return read_curve(formula, "en")

    def _meanings(self) -> Callable[[Node], Node]:
        """The change of each name to its parameter's or predictor's. Unclear ones are refused."""
        names = names_in(self.tree)
        parameters = {name.lower(): f"b_{place}" for place, name in enumerate(self.starts)}
        meanings = {name: parameters.get(name.lower()) or self._predictor(name) for name in names}
        if lacking := [name for name in names if not meanings[name]]:
            raise SheetfitError("fitting.no_start", names=", ".join(lacking))
        known = ", ".join(name for name in names if meanings[name].startswith("b_"))
        if not known:
            raise SheetfitError("fitting.no_parameters")
        for name in self.starts:
            if parameters[name.lower()] not in meanings.values():
                raise SheetfitError("fitting.no_parameter", name=name, names=known)
        for place, variable in enumerate(self.data.predictors):
            if f"x_{place}" not in meanings.values():
                raise SheetfitError("fitting.unused_x", x=str(variable))
        return lambda node: Name(meanings[node.name]) if type(node) is Name else node

    def _predictor(self, name: str) -> str:
        """The name in a CurveFormula of the predictor that a word stands for, if it is one."""
        for place, variable in enumerate(self.data.predictors):
            if normalise_label(name) in map(normalise_label, (variable.name, variable.bare_name)):
                return f"x_{place}"
        if name.lower() != "x":
            return ""
        if len(self.labels) > 1:
            raise SheetfitError("fitting.which_x", x=self.predictors_text)
        return "x_0"

    def _check_data(self) -> None:
        if self.points <= self.size:
            cells = self.data.response.address
            raise SheetfitError(
                "reports.too_few_rows", fewest=self.size + 1, cells=cells, rows=self.points
            )
        if (self.data.y == self.data.y[0]).all():
            raise SheetfitError("reports.constant", variable=str(self.data.response), letter="y")

    def _estimates(self, curve: CurveSheet, found: Floats, step: LeastSquares) -> CurveEstimates:
        y, weights, fitted = self.data.y, self.data.weights, curve.values(found)
        squares = np.square(y - np.average(y, weights=weights))
        total, df = float(squares.sum() if weights is None else weights @ squares), step.df_residual
        return CurveEstimates(
            coefficients=found,
            covariance=step.covariance[1:, 1:],
            fitted=fitted,
            residuals=y - fitted,
            df_residual=df,
            anova=Anova(total - step.ss_total, step.ss_total, self.size - 1, df),
            kept=step.kept[1:],
            solution=step,
            const=False,
            is_weighted=self.is_weighted,
            spread=None,
            formula=self.formula,
            date1904=self.reader.date1904,
        )

    def _search(self, curve: CurveSheet) -> tuple[Floats, LeastSquares]:
        """The best parameters. A curve with no value at its start, or no minimum, is refused."""
        start = np.array([*self.starts.values()])
        worded = ", ".join(f"{name}={value:.6g}" for name, value in self.starts.items())
        if (undefined := np.isnan(curve.values(start))).any():
            cells = self.data.cells(self.data.predictors[0], undefined)
            self._refuse(SheetfitError("fitting.no_value_at_start", start=worded, cells=cells))
        try:
            return fit_curve(curve, self.data.y, start, self.data.weights)
        except NotConverged as failure:
            names = ", ".join([*self.starts][place] for place in failure.undecided)
            if names:
                self._refuse(SheetfitError("fitting.undecided", start=worded, names=names))
            self._refuse(SheetfitError("fitting.not_converged", start=worded))

    def _refuse(self, refusal: SheetfitError) -> NoReturn:
        if squares_a_negative(self.tree):
            refusal = SheetfitError("fitting.hint_negative_squared", cause=refusal.message)
        raise refusal from None
