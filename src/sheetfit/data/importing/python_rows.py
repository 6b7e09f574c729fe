"""A data frame, or rows of Python values, as cells with their header."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, cast

import numpy as np

from sheetfit.data import frames
from sheetfit.data.importing.fields import ImportedCells
from sheetfit.data.python_values import DATE_FORMATS, as_array, as_cells
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.values import Mask

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

_Columns = list[np.ndarray]
_MOMENT, _DAY, *_ = DATE_FORMATS.values()


def cells_of_rows(rows: object, into: Workbook) -> tuple[ImportedCells, bool | None]:
    """The cells, and whether their first row is a header; None if only its content can tell.

    A frame and dictionaries have a header. Strings stay text.
    """
    names, columns = _columns_of(rows)
    if not columns:
        raise SheetfitError("input.ragged_rows")
    values, formats = [], []
    for place, column in enumerate(columns):
        boxed, needed = as_cells(column, into.texts, into.settings.date1904)
        if _MOMENT in needed and _DAY in needed:  # midnight is shown as the other times are
            needed[_MOMENT] |= needed.pop(_DAY)
        if names is not None:
            boxed = np.append(into.texts.box(names[place]), boxed)
        values.append(boxed)
        formats.append(_below_header(needed) if names is not None else needed)
    cells = ImportedCells(np.array(values).T, formats, [], [])
    if names is not None:
        return cells, True
    starts_with_words = all(isinstance(column[0], str) for column in columns)
    return cells, None if starts_with_words and len(columns[0]) > 1 else False


def _below_header(formats: dict[str, Mask]) -> dict[str, Mask]:
    return {code: np.append(False, rows) for code, rows in formats.items()}


def _columns_of(rows: object) -> tuple[list[str] | None, _Columns]:
    if frames.is_series(rows):  # one row of a frame
        rows = dict(rows.items())
    if frames.is_frame(rows):
        return _columns_of_frame(rows)
    if isinstance(rows, Mapping):
        columns = [np.atleast_1d(as_array(column)) for column in rows.values()]
        if len({column.shape for column in columns}) > 1:
            raise SheetfitError("input.ragged_rows")
        return list(map(str, rows)), columns
    given = rows if hasattr(rows, "__array__") else list(cast(Iterable[object], rows))
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        keys = list(dict.fromkeys(key for row in given for key in row))
        return list(map(str, keys)), [as_array([row.get(key) for row in given]) for key in keys]
    table = np.atleast_2d(as_array(given))
    if table.ndim > 2 or not table.size or isinstance(table[0, 0], list | tuple):
        raise SheetfitError("input.ragged_rows")
    return None, list(table.T)


def _columns_of_frame(frame: "DataFrame") -> tuple[list[str] | None, _Columns]:
    """A frame's headers and columns, after the levels of its index that have names."""
    levels = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    named = [*levels, *frame.items()]
    return [_header(name) for name, _ in named], [_array(column) for _, column in named]


def _array(column: "DataFrame") -> np.ndarray:
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
    return np.asarray(column if is_plain else column.astype(object))


def _header(name: object) -> str:
    """A column's name as one text, also where it has several levels or is a date."""
    if isinstance(name, tuple):
        return " ".join(filter(None, map(_header, name)))
    return str(name).removesuffix(" 00:00:00")
