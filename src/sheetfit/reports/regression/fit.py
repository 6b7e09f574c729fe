"""A fitted regression, for Python."""

from copy import copy
from typing import Any, NamedTuple

from sheetfit.engine.workbook import Workbook
from sheetfit.reports.model.confidence_levels import confidence_level
from sheetfit.reports.model.description import Report
from sheetfit.reports.regression.assembly import describe
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.options import Options
from sheetfit.reports.regression.points import PointReader
from sheetfit.reports.result import ReportResult


class Coefficient(NamedTuple):
    """A figure that is not defined is None."""

    name: str
    estimate: float
    standard_error: float | None
    t: float | None
    p: float | None
    lower: float | None
    upper: float | None


class Prediction(NamedTuple):
    estimate: float
    interval: tuple[float, float]  # for one new observation
    mean_interval: tuple[float, float]
    is_extrapolation: bool


class RegressionResult(ReportResult):
    """The report on a regression. It prints as text, and shows as tables in a notebook."""

    def __init__(
        self,
        report: Report,
        workbook: Workbook,
        model: RegressionModel,
        links: DataLinks,
        reader: PointReader,
    ) -> None:
        super().__init__(report, workbook)
        self._model, self._links, self._reader = model, links, reader

    @property
    def coefficients(self) -> list[Coefficient]:
        """The intercept first."""
        rows = self.data("coefficients")
        return [Coefficient(*(row[field] for field in Coefficient._fields)) for row in rows]

    @property
    def intercept(self) -> float:
        return float(self["b"])

    @property
    def slope(self) -> float:
        """Of the first term."""
        return float(self["b_0"])

    @property
    def r_squared(self) -> float:
        return float(self["r_squared"])

    @property
    def standard_error(self) -> float:
        return float(self["standard_error"])

    def predict(self, x: Any, confidence: float | None = None) -> Any:
        """A Prediction for one point, or a list of them for a list or a data frame.

        With several predictors, a point is a list of their values, or a mapping from their names.
        """
        points, is_one = self._reader.points(x)
        if not points:
            return []
        model, own = copy(self._model), self._model.options
        level = own.confidence if confidence is None else confidence_level(confidence)
        model.options = Options(own.intercept, level, predict=points, model=own.model)
        result = ReportResult(describe(model, self._links, None), self.scratch.data)
        predictions = [
            Prediction(
                row["estimate"],
                (row["lower"], row["upper"]),
                (row["mean_lower"], row["mean_upper"]),
                row["kind"] == model.words("extrapolation"),
            )
            for row in result.data("predictions")
        ]
        return predictions[0] if is_one else predictions
