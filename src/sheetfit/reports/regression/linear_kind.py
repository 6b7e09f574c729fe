"""The steps by which a linear model is fitted and reported, which other kinds of model change."""

from collections.abc import Callable

from sheetfit.data.dataset.observations import DataSet, Observations
from sheetfit.data.dataset.selection import Data, items_of
from sheetfit.data.dataset.specification import Request
from sheetfit.errors import SheetfitError
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.model.description import Report
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.headline import linear_headline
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

    def request(self, ys: list[Data], xs: list[Data], options: RegressionOptions) -> Request:
        """All the terms to read from the workbook."""
        weights, by = (_one(name, options.get(name)) for name in ("weights", "by"))
        return Request(ys, xs, items_of(options["category"]), list(options["lag"]), weights, by)

    def observe(self, data: DataSet, options: RegressionOptions) -> Observations:
        """The rows to fit."""
        return data.observations()[0]

    def describe(self, model: RegressionModel, links: DataLinks, choice: str = "") -> Report:
        return linear_headline(describe(model, links, linear_blocks(model, links), choice), model)

    def result(
        self, model: RegressionModel, report: Callable[[], Report], inputs: Snapshot
    ) -> RegressionResult:
        return RegressionResult(model, report, inputs)


def _one(name: str, given: object) -> Data | None:
    """The one item of DATA that an option has, if it is given."""
    items = [] if given is None else items_of(given)
    if len(items) > 1:
        raise SheetfitError("terms.one_column", name=name)
    return items[0] if items else None
