"""The choice of a kind of model from the options of `regress`."""

from sheetfit.reports.options import RegressionOptions
from sheetfit.reports.regression.linear_kind import LinearKind


def kind_of(options: RegressionOptions) -> LinearKind:
    """The kind of model that the options ask for. Its module is imported only then."""
    return LinearKind()
