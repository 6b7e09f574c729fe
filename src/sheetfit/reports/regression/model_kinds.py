"""The choice of a kind of model from the options of `regress`."""

from sheetfit.data.dataset.observations import DataSet
from sheetfit.errors import SheetfitError
from sheetfit.reports.calculation import Snapshot
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.linear_kind import LinearKind
from sheetfit.reports.regression.many_fits import RegressionFits


def kind_of(options: RegressionOptions) -> LinearKind:
    """The kind of model that the options ask for. Its module is imported only then."""
    if options["curve"] is not None:
        from sheetfit.reports.regression.kinds.curve import CurveKind

        return CurveKind()
    if options["start"]:
        raise SheetfitError("fitting.start_needs_curve")
    if options["model"].strip().lower() == "logit":
        from sheetfit.reports.regression.kinds.logit import LogitKind

        return LogitKind()
    if options["season"] or options["ahead"]:
        from sheetfit.reports.regression.kinds.forecast import ForecastKind

        return ForecastKind()
    if options["select"]:
        from sheetfit.reports.regression.kinds.selection import SelectionKind

        return SelectionKind()
    return LinearKind()


def fit_many(
    data: DataSet, options: RegressionOptions, locale: str | None, inputs: Snapshot
) -> RegressionFits:
    """A fit for each group and each y, of the kind that the options ask for."""
    kind = kind_of(options)
    if options["curve"] is not None or options["model"].strip().lower() == "logit":
        from sheetfit.reports.regression.kinds.many_iterated import IteratedFits

        return IteratedFits(kind, data, options, locale, inputs)
    return RegressionFits(kind, data, options, locale, inputs)
