"""The text that a formula has in each of many cells that it is filled into."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.runs import Formula
from sheetfit.formula.shifting import pieces
from sheetfit.values import Ints, Mask
from sheetfit.xlsx.cells.keys import column_names, row_names
from sheetfit.xlsx.cells.spans import Strings


class Template:
    def __init__(self, formula: Formula, spell: Callable[[str], bytes]) -> None:
        """`spell` escapes the parts that filling leaves alone."""
        self._pieces: list[bytes | tuple[bool, int]] = [
            spell(piece)
            if isinstance(piece, str)
            else (piece.is_row, piece.index - (formula.row if piece.is_row else formula.column))
            for piece in pieces(formula.text)
        ]

    def texts(self, rows: Ints, columns: Ints, before: bytes, after: bytes) -> Strings:
        """Right for the cells where the formula `fits`."""
        in_one_column = columns[0] == columns[-1] and (columns == columns[0]).all()
        parts: list[Any] = [before]
        for piece in [*self._pieces, after]:
            part: Any = piece
            if isinstance(piece, tuple):
                is_row, offset = piece
                if is_row:
                    part = row_names(rows + offset)
                elif in_one_column:
                    part = column_names(columns[:1] + offset).item()
                else:
                    part = column_names(columns + offset)
            if isinstance(part, bytes) and isinstance(parts[-1], bytes):
                parts[-1] += part
            else:
                parts.append(part)
        return reduce(np.strings.add, parts) if len(parts) > 1 else np.full(len(rows), parts[0])

    def fits(self, rows: Ints, columns: Ints) -> Mask:
        """Where none of its references falls off the sheet."""
        fits = np.ones(len(rows), bool)
        for axis, places, last in ((True, rows, limits.ROWS), (False, columns, limits.COLUMNS)):
            offsets = [p[1] for p in self._pieces if isinstance(p, tuple) and p[0] == axis and p[1]]
            if offsets:
                fits &= (places > -min(offsets)) & (places <= last - max(offsets))
        return fits
