"""Formulas, and the runs of cells that they are filled into."""

from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from sheetfit.formula.address import Area
from sheetfit.formula.parser import parse
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place
from sheetfit.functions.references import highest, lowest
from sheetfit.values import Ints, Mask

if TYPE_CHECKING:
    from sheetfit.engine.model.sheet import Sheet


class Mode(Enum):
    PLAIN = "a range where one value is expected is intersected with the formula's row or column"
    ARRAY = "entered with Ctrl+Shift+Enter, into a fixed block of cells"
    DYNAMIC = "as typed into current Excel: its result spills"


class Formula:
    """A formula as files spell it, without "=", and the cell that it was written for."""

    __slots__ = ("_tree", "column", "mode", "row", "text")

    def __init__(
        self, text: str, row: int, column: int, mode: Mode = Mode.PLAIN, tree: Node | None = None
    ) -> None:
        self.text, self.row, self.column, self.mode = text, row, column, mode
        self._tree = tree

    @property
    def tree(self) -> Node:
        """Raises FormulaError if the text cannot be read."""
        if self._tree is None:
            self._tree = parse(self.text)
        return self._tree

    def text_at(self, row: int, column: int) -> str:
        """The text as filling gives it in another cell."""
        if (row, column) == (self.row, self.column):
            return self.text
        return shifted(self.text, row - self.row, column - self.column)


class Run:
    """Cells that hold one formula, and so are evaluated together. They need not be adjacent.

    A cell that is overwritten stays listed here: the sheet's `owners` say whose it is now.
    An array formula is a run of its first cell alone, and `block` is where its result stands.
    """

    __slots__ = ("block", "columns", "formula", "id", "rows", "sheet", "size")
    IN_NO_CELL = -1  # the id of a run that its sheet does not list

    def __init__(
        self, sheet: "Sheet", formula: Formula, rows: Place, columns: Place, block: Area | None
    ) -> None:
        self.id = len(sheet.runs)
        self.sheet, self.formula, self.block = sheet, formula, block
        self.rows, self.columns = rows, columns
        self.size = 1 if type(rows) is type(columns) is int else np.broadcast(rows, columns).size

    @property
    def bounds(self) -> Area:
        rows, columns = self.rows, self.columns
        return self.block or Area(lowest(rows), lowest(columns), highest(rows), highest(columns))

    def owned(self) -> Mask:
        """Which of its cells still hold the formula."""
        return np.equal(self.sheet.owners.gather(self.rows, self.columns), self.id)

    def places(self, chosen: Ints | Mask | slice) -> tuple[Place, Place]:
        """The rows and columns of some of its cells."""
        rows, columns = self.rows, self.columns
        return (
            rows if type(rows) is int else rows[chosen],
            columns if type(columns) is int else columns[chosen],
        )

    def cells(self) -> list[tuple[int, int]]:
        """Each (row, column) that still holds the formula."""
        rows, columns = (np.broadcast_to(p, self.size) for p in (self.rows, self.columns))
        owned = self.owned()
        return list(zip(rows[owned].tolist(), columns[owned].tolist()))
