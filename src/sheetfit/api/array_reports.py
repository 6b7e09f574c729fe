"""Reports on lists, arrays and pandas columns, by way of a new workbook that holds them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Unpack

import numpy as np

from sheetfit.api.types import Array, Columns
from sheetfit.data import frames
from sheetfit.data.detection.labels import cell_label
from sheetfit.data.entry.cells import enter
from sheetfit.data.python_values import as_array
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.i18n.messages import Message
from sheetfit.reports import regression
from sheetfit.reports.options import AnalysisOptions, RegressionOptions
from sheetfit.reports.regression.result import RegressionResult
from sheetfit.reports.result import ReportResult
from sheetfit.values import Ints
from sheetfit.xlsx.document import Document


class _NamedColumn(NamedTuple):
    name: str
    values: np.ndarray
    codes: Ints | None = None  # of a Categorical: each value's place among its categories, or -1


def regress(
    y: Columns, x: Columns, *, locale: str | None = None, **options: Unpack[RegressionOptions]
) -> RegressionResult:
    """Excel's regression report, with the options of `sheetfit regress`.

    x is one column, a table of them, a data frame or a mapping; text and Categoricals in it are
    categories. pandas objects are paired by index, and all else by position. A row with a missing
    value is left out.
    """
    paired_y, paired_x = frames.paired(y, x)
    responses = _columns(paired_y, "y")
    if len(responses) != 1:
        raise SheetfitError("api.several_y", count=len(responses))
    if responses[0].codes is not None:
        raise SheetfitError("api.categorical_y")
    length = len(responses[0].values)
    predictors = _columns(paired_x, "x", length)
    for name, values, _ in predictors:
        if len(values) != length:
            raise SheetfitError("api.unpaired", ys=length, name=name, xs=len(values))
    document, (y_cells, *x_cells) = _new_document([*responses, *predictors])
    categorical = {
        place: _categories(document, x_cells[place], column.codes)
        for place, column in enumerate(predictors)
        if column.codes is not None
    }
    options["labels"] = True
    return regression.regress(document, y_cells, x_cells, options, locale, categorical)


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
    if not columns or not all(len(column.values) for column in columns):
        raise SheetfitError("api.no_values")
    for number, (name, values, codes) in enumerate(columns, 1):
        are_row_labels = chosen.is_grid and number == 1 and values.dtype == object
        if codes is not None and not are_row_labels:
            variable = name or Message("api.variable", number=number)
            raise SheetfitError("api.categorical_variable", name=variable, tool=chosen.name)
    document, addresses = _new_document(columns)
    options["labels"] = True
    return analysis.analyze(document, tool, addresses, options, locale)


def _new_document(columns: Sequence[_NamedColumn]) -> tuple[Document, list[Address]]:
    """A workbook with the columns under their names, and the range of each with its name."""
    document = Document.new("Data")
    sheet, addresses = document.active_sheet, []
    for column, (name, values, _) in enumerate(columns, 1):
        document.workbook.write(sheet, Area.cell(1, column), name)
        enter(document, [(sheet, Area.cell(2, column), values)], None)
        addresses.append(Address(sheet.name, Area(1, column, len(values) + 1, column)))
    return document, addresses


def _categories(document: Document, column: Address, codes: Ints) -> tuple[str, ...]:
    """The labels of the categories that occur in a column, in their declared order."""
    cells = document.active_sheet.read(column.area)[1:, 0]
    distinct, firsts = np.unique(codes, return_index=True)
    return tuple(cell_label(document.workbook, cell) for cell in cells[firsts[distinct >= 0]])


def _variables(given: object) -> Iterator[_NamedColumn]:
    """The variables in an argument of `analyze`. The tool numbers those that have no name."""
    if isinstance(given, list | tuple) and given and np.ndim(given[0]):
        for item in given:
            yield from _variables(item)
        return
    is_named = isinstance(given, Mapping) or frames.is_frame(given)
    is_named |= getattr(given, "name", None) is not None
    for column in _columns(given, "data"):
        yield column if is_named else column._replace(name="")


def _columns(given: object, stem: str, length: int | None = None) -> list[_NamedColumn]:
    """The columns of a frame, a mapping or a table. Unnamed ones are called `stem` and a number.

    A list holds rows, unless it is its items that have the expected `length`.
    """
    if isinstance(given, Mapping) or frames.is_frame(given):
        return [_column(str(name), column) for name, column in given.items()]
    items = frames.members(given)
    series = [item for item in items if frames.is_series(item) or frames.is_categorical(item)]
    if len(items) > 1 and series and len(as_array(series[0])) == length:
        return [_column(f"{stem}{number}", item) for number, item in enumerate(items, 1)]
    table = as_array(given)
    if table.ndim not in (1, 2):
        raise SheetfitError("api.not_a_table", name=stem)
    if table.ndim == 1:
        name = getattr(given, "name", None)
        return [_column(stem if name is None else str(name), given)]
    columns = table if len(table) != length and table.shape[1] == length else table.T
    return [_column(f"{stem}{number}", column) for number, column in enumerate(columns, 1)]


def _column(name: str, given: object) -> _NamedColumn:
    values = as_array(given)
    if values.dtype == bool:
        values = values.astype(float)
    if not frames.is_categorical(given):
        return _NamedColumn(name, values)
    if values.dtype == object:  # such as the intervals of pandas.cut
        values = np.array([str(v) if hasattr(v, "closed") else v for v in values], object)
    return _NamedColumn(name, values, frames.category_codes(given))
