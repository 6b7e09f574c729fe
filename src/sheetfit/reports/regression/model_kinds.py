"""The choice of a kind of model from the options of `regress`."""

from sheetfit.errors import SheetfitError
from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.linear_kind import LinearKind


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
