"""The rows that a user asks to have left out."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from sheetfit.data.lines import Vector
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Mask

Rows: TypeAlias = str | int | Iterable[int | str]  # the sheet's own row numbers, as in "5,7-9"


def excluded_from(line: Vector, rows: Rows) -> Mask:
    """Which of the line's cells are in these rows; or in these columns, for data in rows."""
    chosen = np.zeros(line.length, bool)
    text = str(rows) if isinstance(rows, str | int) else ",".join(map(str, rows))
    for item in re.findall(r"[^,;\s]+", re.sub(r"\s*[-:\N{EN DASH}]\s*", ":", text)):
        first, last = _span(item, line.in_rows)
        if first > line.last or last < line.first:
            raise SheetfitError(
                f"--exclude {item} is outside the data in {line.address}; "
                f"give the sheet's own {'column letters' if line.in_rows else 'row numbers'}"
            )
        chosen[max(first - line.first, 0) : last - line.first + 1] = True
    return chosen


def _span(item: str, in_rows: bool) -> tuple[int, int]:
    cells = item.rpartition("!")[2]
    try:
        area = Area.parse(cells if ":" in cells else f"{cells}:{cells}")
        if not re.search("[A-Za-z]" if in_rows else "[0-9]", cells):
            raise ValueError(item)
    except ValueError:
        example = "columns such as C,E-G" if in_rows else "rows such as 5,7-9"
        raise SheetfitError(f"--exclude cannot read {item}; give {example}") from None
    return (area.left, area.right) if in_rows else (area.top, area.bottom)
