"""The text that a formula has in each of many cells that it is filled into."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.formulas import Formula
from sheetfit.formula.address import column_letters
from sheetfit.formula.shifting import pieces
from sheetfit.values import Ints, Mask
from sheetfit.xlsx.cells.keys import column_names, row_names
from sheetfit.xlsx.cells.spans import Strings

# Fixed bytes, or for what filling moves: whether it is a row, and its offset from the cell.
Piece: TypeAlias = bytes | tuple[bool, int]


def formula_pieces(formula: Formula, escape: Callable[[str], bytes]) -> list[Piece]:
    return [
        escape(piece)
        if isinstance(piece, str)
        else (piece.is_row, piece.index - (formula.row if piece.is_row else formula.column))
        for piece in pieces(formula.text)
    ]


def block_pieces(height: int, width: int) -> list[Piece]:
    """The address of a block that starts in the cell."""
    corner: list[Piece] = [(False, 0), (True, 0)]
    if height == width == 1:
        return corner
    return [*corner, b":", (False, width - 1), (True, height - 1)]


class FormulaPattern:
    """Some text with addresses in it, which move with the cell that it is written for."""

    def __init__(self, parts: Iterable[Piece]) -> None:
        self.pieces = list(parts)
        self._moves: list[tuple[bool, int]] = []
        rows, columns, self._format = [0], [0], b""
        for piece in self.pieces:
            if isinstance(piece, bytes):
                self._format += piece.replace(b"%", b"%%")
            else:
                self._moves.append(piece)
                self._format += b"%d" if piece[0] else b"%b"
                (rows if piece[0] else columns).append(piece[1])
        # The cells in which no address is off the sheet.
        self._rows = range(1 - min(rows), limits.ROWS + 1 - max(rows))
        self._columns = range(1 - min(columns), limits.COLUMNS + 1 - max(columns))

    def text_at(self, row: int, column: int) -> bytes | None:
        """The text in one cell, or None if an address would be off the sheet."""
        if row not in self._rows or column not in self._columns:
            return None
        return self._format % tuple(
            [
                row + offset if is_row else column_letters(column + offset).encode()
                for is_row, offset in self._moves
            ]
        )

    def texts(self, rows: Ints, columns: Ints, after: bytes) -> Strings:
        """The text in each cell, followed by `after`. It is right where it `fits`."""
        in_one_column = columns[0] == columns[-1] and not np.count_nonzero(columns != columns[0])
        parts: list[bytes | Strings] = [b""]
        for piece in [*self.pieces, after]:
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
        """Which cells have no address off the sheet."""
        in_rows = (rows >= self._rows.start) & (rows < self._rows.stop)
        return in_rows & (columns >= self._columns.start) & (columns < self._columns.stop)
