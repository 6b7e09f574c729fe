"""Reports on lists, arrays and pandas columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Unpack, overload

import numpy as np

from sheetfit.api import array_regression
from sheetfit.api.array_columns import NamedColumn, new_document
from sheetfit.api.types import Array, Columns
from sheetfit.data import frames
from sheetfit.data.python_values import as_array
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.reports.options import (
    AnalysisOptions,
    FitOptions,
    RegressionOptions,
    ReportOptions,
    Variables,
)
from sheetfit.reports.regression.many_fits import RegressionFits
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.reports.result import ReportResult


@overload
def regress(  # type: ignore[overload-overlap]
    y: Columns,
    x: Columns,
    *,
    by: Variables,
    locale: str | None = None,
    **options: Unpack[FitOptions],
) -> RegressionFits: ...


@overload
def regress(
    y: Columns,
    x: Columns | None = None,
    *,
    locale: str | None = None,
    **options: Unpack[RegressionOptions],
) -> RegressionResult: ...


def regress(
    y: Columns,
    x: Columns | None = None,
    *,
    locale: str | None = None,
    **options: Unpack[RegressionOptions],
) -> RegressionResult | RegressionFits:
    """Excel's regression report, with the options of `sheetfit regress`.

    x is one column, a table of them, a data frame or a mapping; text and Categoricals in it are
    categories. `by` and `weights` are columns too, or name one of x, which is then no predictor.
    pandas objects are paired by index, and all else by position. A row with a missing value is
    left out. With `by` or several columns of y, the result holds a fit for each.
    """
    has_labels = _take_labels(options)
    given: dict[str, object] = {"y": y, "x": {} if x is None else x}
    for role in ("weights", "by"):
        if not isinstance(column := options.get(role), str | None):
            given[role] = column
    roles: dict[str, list[NamedColumn]] = {}
    for role, paired in zip(given, frames.paired(*given.values())):
        length = len(roles["y"][0].values) + has_labels if roles else None
        roles[role] = _columns(paired, role, length)
        if has_labels:
            roles[role] = list(map(_with_label, roles[role]))
    _check_columns(roles)
    for role in ("weights", "by"):
        name = options.get(role)
        if isinstance(name, str) and any(column.name == name for column in roles["x"]):
            roles[role] = [column for column in roles["x"] if column.name == name]
            roles["x"] = [column for column in roles["x"] if column.name != name]
    return array_regression.regress(roles, options, locale)


def _take_labels(options: ReportOptions) -> bool:
    """Whether each array begins with its name. On a sheet, all of them then do."""
    has_labels, options["labels"] = bool(options.get("labels")), True
    return has_labels


def _with_label(column: NamedColumn) -> NamedColumn:
    """The column with its first value as its name."""
    name, values, codes = column
    if not len(values) or not isinstance(values[0], str):
        raise SheetfitError("terms.no_label", name=name)
    return NamedColumn(values[0], values[1:], None if codes is None else codes[1:])


def _check_columns(roles: Mapping[str, list[NamedColumn]]) -> None:
    """Refuse no y, and columns that are not as long as it."""
    if not roles["y"]:
        raise SheetfitError("api.no_values")
    length = len(roles["y"][0].values)
    for name, values, _ in chain.from_iterable(roles.values()):
        if len(values) != length:
            raise SheetfitError("api.unpaired", ys=length, name=name, xs=len(values))


def analyze(
    tool: str,
    *data: Columns | Sequence[Array],
    locale: str | None = None,
    **options: Unpack[AnalysisOptions],
) -> ReportResult:
    """One of the Analysis ToolPak's tools, with the options of `sheetfit analyze`.

    Each argument is a variable, or several: the columns of a data frame or an array, the values of
    a mapping, or the lists in a list. None and NaN are gaps. Where the tool pairs values, pandas
    objects are paired by index, and all else by position.
    """
    from sheetfit.reports import analysis
    from sheetfit.reports.analysis.study import Gaps
    from sheetfit.reports.analysis.tools import tool_named

    chosen = tool_named(tool)
    pairs_values = chosen.is_grid or chosen.gaps in (Gaps.SKIP_PAIR, Gaps.SKIP_ROW)
    arguments = frames.paired(*data) if pairs_values else data
    columns = [column for given in arguments for column in _variables(given)]
    if _take_labels(options):
        columns = list(map(_with_label, columns))
    if not columns or not all(len(column.values) for column in columns):
        raise SheetfitError("api.no_values")
    for number, (name, values, codes) in enumerate(columns, 1):
        are_row_labels = chosen.is_grid and number == 1 and values.dtype == object
        if codes is not None and not are_row_labels:
            variable = name or Message("api.variable", number=number)
            raise SheetfitError("api.categorical_variable", name=variable, tool=chosen.name)
    document, addresses = new_document(columns)
    return analysis.analyze(document, tool, addresses, options, locale)


def _variables(given: object) -> Iterator[NamedColumn]:
    """The variables in an argument of `analyze`. The tool numbers those that have no name."""
    if isinstance(given, list | tuple) and given and np.ndim(given[0]):
        for item in given:
            yield from _variables(item)
        return
    is_named = isinstance(given, Mapping) or frames.is_frame(given)
    is_named |= getattr(given, "name", None) is not None
    for column in _columns(given, "data"):
        yield column if is_named else column._replace(name="")


def _columns(given: object, stem: str, length: int | None = None) -> list[NamedColumn]:
    """The columns of a frame, a mapping or a table. Unnamed ones are called `stem` and a number.

    A list holds rows, unless it is its items that have the expected `length`.
    """
    if isinstance(given, Mapping) or frames.is_frame(given):
        return [_column(str(name), column) for name, column in given.items()]
    if isinstance(given, list | tuple) and len(items := frames.members(given)) > 1:
        series = [item for item in items if frames.is_series(item) or frames.is_categorical(item)]
        if series and len(as_array(series[0])) == length:
            return [_column(f"{stem}{number}", item) for number, item in enumerate(items, 1)]
    table = as_array(given)
    if table.ndim not in (1, 2):
        raise SheetfitError("api.not_a_table", name=stem)
    if table.ndim == 1:
        name = getattr(given, "name", None)
        return [_column(stem if name is None else str(name), given)]
    columns = table if len(table) != length and table.shape[1] == length else table.T
    return [_column(f"{stem}{number}", column) for number, column in enumerate(columns, 1)]


def _column(name: str, given: object) -> NamedColumn:
    values = as_array(given)
    if values.dtype == bool:
        values = values.astype(float)
    if not frames.is_categorical(given):
        return NamedColumn(name, values)
    if values.dtype == object:  # such as the intervals of pandas.cut
        values = np.array([str(v) if hasattr(v, "closed") else v for v in values], object)
    return NamedColumn(name, values, frames.category_codes(given))
