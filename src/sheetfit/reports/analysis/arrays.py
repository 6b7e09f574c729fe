"""The tools on lists, arrays or pandas columns, by way of a workbook that holds them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sheetfit.data import frames
from sheetfit.errors import SheetfitError
from sheetfit.reports import analysis
from sheetfit.reports.analysis.study import Gaps
from sheetfit.reports.analysis.tools import tool_named
from sheetfit.reports.from_arrays import NamedColumn, columns_of, entered
from sheetfit.reports.result import ReportResult


def analyze(tool: str, *data: Any, **options: Any) -> ReportResult:
    """One of the Analysis ToolPak's tools, with the options of `sheetfit analyze`.

    Each argument is a variable, or several: the columns of a data frame or an array, the values of
    a mapping, or the lists in a list. None and NaN are gaps. Where the tool pairs values, pandas
    objects are paired by index, and all else by position.
    """
    chosen = tool_named(tool)
    pairs_values = chosen.is_grid or chosen.gaps in (Gaps.SKIP_PAIR, Gaps.SKIP_ROW)
    arguments = frames.paired(*data) if pairs_values else data
    columns = [column for given in arguments for column in _columns(given)]
    if not columns or not all(len(column.values) for column in columns):
        raise SheetfitError("there are no values to analyze; give lists, arrays or data frames")
    for place, (name, values, codes) in enumerate(columns):
        labels_rows = chosen.is_grid and place == 0 and values.dtype == object
        if codes is not None and not labels_rows:
            raise SheetfitError(
                f"{name or f'variable {place + 1}'} holds categories, and {chosen.name} needs "
                "amounts; leave it out, or give it .astype(float)"
            )
    document, addresses = entered(columns)
    return analysis.analyze(document, tool, addresses, labels=True, **options)


def _columns(given: Any) -> Iterator[NamedColumn]:
    """One that has no name of its own is left without, for the tool to number."""
    if isinstance(given, list | tuple) and given and np.ndim(given[0]):
        yield from (column for item in given for column in _columns(item))
        return
    is_named = isinstance(given, Mapping) or hasattr(given, "columns")
    is_named |= getattr(given, "name", None) is not None
    for column in columns_of(given, "each variable", None):
        yield column if is_named else column._replace(name="")
