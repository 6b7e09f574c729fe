"""The rows that a user asks to have left out."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from sheetfit.data.vectors import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Mask

Rows: TypeAlias = str | int | Iterable[int | str]  # the sheet's own row numbers, as in "5,7-9"


def exclusion_mask(line: Vector, rows: Rows) -> Mask:
    """A mask of the vector's cells in these rows; or in these columns, for data in rows."""
    chosen = np.zeros(line.length, bool)
    text = str(rows) if isinstance(rows, str | int) else ",".join(map(str, rows))
    for item in re.findall(r"[^,;\s]+", re.sub(r"\s*[-:\N{EN DASH}]\s*", ":", text)):
        first, last = _span(item, line.in_rows)
        if first > line.last or last < line.first:
            code = "data.columns_outside" if line.in_rows else "data.rows_outside"
            raise SheetfitError(code, item=item, data=line.address)
        chosen[max(first - line.first, 0) : last - line.first + 1] = True
    return chosen


def _span(item: str, in_rows: bool) -> tuple[int, int]:
    """The first and last position that an item such as `7:9` names."""
    cells = item.rpartition("!")[2]
    try:
        area = Area.parse(cells if ":" in cells else f"{cells}:{cells}")
        if not re.search("[A-Za-z]" if in_rows else "[0-9]", cells):
            raise ValueError(item)
    except ValueError:
        raise SheetfitError("data.not_columns" if in_rows else "data.not_rows", item=item) from None
    return (area.left, area.right) if in_rows else (area.top, area.bottom)
