"""The steps by which a linear model is fitted and reported, which other kinds of model change."""

from collections.abc import Callable

from sheetfit.data.dataset.selection import Data
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.linking import DataLinks
from sheetfit.reports.regression.model import RegressionModel
from sheetfit.reports.regression.report import describe, linear_blocks
from sheetfit.reports.regression.result import RegressionResult


class LinearKind:
    """Least squares. Another kind of model is a subclass, which `kind_of` chooses."""

    model: type[RegressionModel] = RegressionModel

    def predictors(self, given: list[Data], options: RegressionOptions) -> list[Data]:
        """The terms to read from the workbook, from those that the user gave as x."""
        return given

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        return describe(model, links, linear_blocks(model, links), choice)

    def result(
        self, model: RegressionModel, report: Callable[[], Report], inputs: Snapshot
    ) -> RegressionResult:
        return RegressionResult(model, report, inputs)
