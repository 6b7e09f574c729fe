"""Lists, arrays and pandas columns, put into a workbook so that a report can be made of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sheetfit.data import frames
from sheetfit.data.detection.cell_kinds import shown
from sheetfit.data.entry.cells import enter
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.values import Ints
from sheetfit.xlsx.document import Document


class NamedColumn(NamedTuple):
    name: str
    values: np.ndarray
    codes: Ints | None = None  # of a Categorical: each value's place among its categories, or -1

    @property
    def is_categorical(self) -> bool:
        return self.codes is not None


def entered(columns: Sequence[NamedColumn]) -> tuple[Document, list[Address]]:
    """A new workbook with the columns under their names, and the range of each with its name."""
    document = Document.new("Data")
    sheet, addresses = document.active_sheet, []
    for column, (name, values, _) in enumerate(columns, 1):
        document.workbook.write(sheet, Area.cell(1, column), name)
        enter(document, [(sheet, Area.cell(2, column), values)], None)
        addresses.append(Address(sheet.name, Area(1, column, len(values) + 1, column)))
    return document, addresses


def categories_of(document: Document, address: Address, codes: Ints) -> tuple[str, ...]:
    """Those that occur in a column that was `entered`, as its cells show them and as declared."""
    cells = document.active_sheet.read(address.area)[1:, 0]
    distinct, firsts = np.unique(codes, return_index=True)
    return tuple(shown(document.workbook, cell) for cell in cells[firsts[distinct >= 0]])


def columns_of(given: Any, letter: str, points: int | None) -> list[NamedColumn]:
    """A data frame, a mapping, one column, a list of rows, or else a list of columns."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        return [_column(str(name), column) for name, column in given.items()]
    if _are_pandas_columns(items := frames.members(given), points):
        return [_column(f"{letter}{n}", item) for n, item in enumerate(items, 1)]
    table = _array(given)
    if table.ndim not in (1, 2):
        raise SheetfitError(f"{letter} must be a list, an array or a table of values")
    if table.ndim == 1:
        name = getattr(given, "name", None)
        return [_column(letter if name is None else str(name), given)]
    columns = table if points not in (None, len(table)) and table.shape[1] == points else table.T
    return [NamedColumn(f"{letter}{number}", column) for number, column in enumerate(columns, 1)]


def _are_pandas_columns(items: list[object], points: int | None) -> bool:
    """Series in a list are its columns, if they have a value for each point."""
    given = [item for item in items if frames.is_series(item) or frames.is_categorical(item)]
    return len(items) > 1 and bool(given) and len(_array(given[0])) == points


def _column(name: str, given: object) -> NamedColumn:
    values = _array(given)
    if not frames.is_categorical(given):
        return NamedColumn(name, values)
    if values.dtype == object:  # such as the intervals of pandas.cut
        values = np.array([str(v) if hasattr(v, "closed") else v for v in values], object)
    return NamedColumn(name, values, frames.category_codes(given))


def _array(given: Any) -> np.ndarray:
    """Left to itself, NumPy would turn a mixed list into text, and forget what is masked."""
    if np.ma.isMaskedArray(given):
        return np.where(np.ma.getmaskarray(given), np.array(None), given.data)
    values = np.asarray(given) if hasattr(given, "__array__") else np.array(given, object)
    return values.astype(float) if values.dtype == bool else values
