"""A formula as a sheet stores it, and the three modes in which it can be entered."""

from enum import StrEnum

from sheetfit.formula import shapes
from sheetfit.formula.parser import parse
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Node


class Mode(StrEnum):
    """How a formula treats ranges and arrays."""

    PLAIN = "a range where one value is expected is intersected with the formula's row or column"
    ARRAY = "entered with Ctrl+Shift+Enter, into a fixed block of cells"
    DYNAMIC = "as typed into current Excel: its result spills"


class Formula:
    """A formula as files spell it, without "=", and the cell that it was written for."""

    __slots__ = ("_shaped", "_tree", "column", "mode", "row", "text")

    def __init__(
        self, text: str, row: int, column: int, mode: Mode = Mode.PLAIN, tree: Node | None = None
    ) -> None:
        self.text, self.row, self.column, self.mode = text, row, column, mode
        self._tree = tree
        self._shaped = None if tree is None else shapes.of_tree(tree)

    @property
    def shaped(self) -> tuple[shapes.Shape, shapes.Parameters]:
        """Its shape and parameters, which are quicker to get than its tree. Raises FormulaError."""
        if self._shaped is None:
            self._shaped = shapes.read(self.text)
        return self._shaped

    @property
    def tree(self) -> Node:
        """The syntax tree. Raises FormulaError if the text cannot be parsed."""
        if self._tree is None:
            self._tree = parse(self.text)
        return self._tree

    def text_at(self, row: int, column: int) -> str:
        """The text that the formula has when it is filled into another cell."""
        if (row, column) == (self.row, self.column):
            return self.text
        return shifted(self.text, row - self.row, column - self.column)
