"""A regression on lists, arrays or pandas columns, by way of a workbook that holds them."""

from typing import Any

from sheetfit.data import frames
from sheetfit.errors import SheetfitError
from sheetfit.reports import regression
from sheetfit.reports.from_arrays import categories_of, columns_of, entered
from sheetfit.reports.regression.fit import RegressionResult


def regress(y: Any, x: Any, **options: Any) -> RegressionResult:
    """Excel's regression report, with the options of `sheetfit regress`.

    x is one column, a table of them, a data frame or a mapping; text and Categoricals in it are
    categories. pandas objects are paired by index, and all else by position. A row with a missing
    value is left out.
    """
    y, x = frames.paired(y, x)
    responses = columns_of(y, "y", None)
    if len(responses) != 1:
        raise SheetfitError(f"y must be one column, but has {len(responses)}")
    if responses[0].is_categorical:
        raise SheetfitError("y holds categories; give it .astype(float) if they are amounts")
    points = len(responses[0].values)
    predictors = columns_of(x, "x", points)
    for name, values, _ in predictors:
        if len(values) != points:
            raise SheetfitError(f"y has {points} values and {name} has {len(values)}; pair them up")
    document, addresses = entered([*responses, *predictors])
    categorical = {
        place: categories_of(document, address, column.codes)
        for place, (address, column) in enumerate(zip(addresses[1:], predictors))
        if column.codes is not None
    }
    return regression.regress(
        document, addresses[0], addresses[1:], labels=True, categorical=categorical, **options
    )
