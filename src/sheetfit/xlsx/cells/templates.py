"""The text that a formula has in each of many cells that it is filled into."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.formulas import Formula
from sheetfit.formula.address import column_letters
from sheetfit.formula.shifting import pieces
from sheetfit.values import Ints, Mask
from sheetfit.xlsx.cells.keys import column_names, row_names
from sheetfit.xlsx.cells.spans import Strings


class FormulaPattern:
    """A formula's text in pieces: fixed bytes, and (is a row, offset) for what filling moves."""

    def __init__(self, formula: Formula, escape: Callable[[str], bytes]) -> None:
        self._pieces: list[bytes | tuple[bool, int]] = [
            escape(piece)
            if isinstance(piece, str)
            else (piece.is_row, piece.index - (formula.row if piece.is_row else formula.column))
            for piece in pieces(formula.text)
        ]

    def text_at(self, row: int, column: int) -> bytes | None:
        """The formula's text in one cell, or None if a reference would be off the sheet."""
        parts = []
        for piece in self._pieces:
            if isinstance(piece, bytes):
                parts.append(piece)
                continue
            is_row, offset = piece
            if is_row and 0 < row + offset <= limits.ROWS:
                parts.append(b"%d" % (row + offset))
            elif not is_row and 0 < column + offset <= limits.COLUMNS:
                parts.append(column_letters(column + offset).encode())
            else:
                return None
        return b"".join(parts)

    def texts(self, rows: Ints, columns: Ints, before: bytes, after: bytes) -> Strings:
        """The formula's text in each cell, between `before` and `after`. Right where it `fits`."""
        in_one_column = columns[0] == columns[-1] and (columns == columns[0]).all()
        parts: list[bytes | Strings] = [before]
        for piece in [*self._pieces, after]:
            part: bytes | Strings
            if isinstance(piece, bytes):
                part = piece
            else:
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
        if len(parts) == 1:
            return np.full(len(rows), parts[0])
        return reduce(np.strings.add, map(np.asarray, parts))

    def fits(self, rows: Ints, columns: Ints) -> Mask:
        """Which cells the formula can be filled into with no reference off the sheet."""
        fits = np.ones(len(rows), bool)
        for axis, places, last in ((True, rows, limits.ROWS), (False, columns, limits.COLUMNS)):
            offsets = [p[1] for p in self._pieces if isinstance(p, tuple) and p[0] == axis and p[1]]
            if offsets:
                fits &= (places > -min(offsets)) & (places <= last - max(offsets))
        return fits
