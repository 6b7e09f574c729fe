"""Data tables: an array formula TABLE(row input, column input), with trial values around it."""

from typing import NamedTuple, TypeGuard

from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.sheet import Run
from sheetfit.formula import tree
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.vocabulary import DATA_TABLE


class DataTable(NamedTuple):
    """A data table's results, and the input cells that take its trial values."""

    block: Area
    row_input: Area | None  # takes the values in the row above
    column_input: Area | None  # takes those in the column to the left

    @property
    def row_above(self) -> Area:
        return self.block._replace(top=self.block.top - 1, bottom=self.block.top - 1)

    @property
    def column_beside(self) -> Area:
        return self.block._replace(left=self.block.left - 1, right=self.block.left - 1)

    @property
    def inputs(self) -> list[Area]:
        return [cell for cell in (self.row_input, self.column_input) if cell]

    @property
    def trials(self) -> list[Area]:
        """For each input, the cells with its trial values."""
        pairs = (self.row_input, self.row_above), (self.column_input, self.column_beside)
        return [values for cell, values in pairs if cell]

    @property
    def formulas(self) -> Area:
        """The cells whose results it shows."""
        if self.row_input and self.column_input:
            return Area.cell(self.block.top - 1, self.block.left - 1)
        return self.column_beside if self.row_input else self.row_above


def is_table_call(node: tree.Node) -> TypeGuard[tree.Call]:
    return type(node) is tree.Call and node.name == DATA_TABLE


def is_data_table(formula: Formula) -> bool:
    return formula.mode is Mode.ARRAY and formula.text.startswith(f"{DATA_TABLE}(")


def data_table(call: tree.Node, block: Area) -> DataTable | None:
    """The table that a call of TABLE makes in this block; None if it lacks inputs or margins."""
    if not is_table_call(call) or len(call.operands) > 2 or 1 in (block.top, block.left):
        return None
    inputs: list[Area | None] = [None, None]
    for place, node in enumerate(call.operands):
        if type(node) is tree.Reference and node.sheet is None and node.area.size == 1:
            inputs[place] = node.area
        elif node != tree.Constant(None):
            return None
    return DataTable(block, *inputs) if any(inputs) else None


def data_table_of(run: Run) -> DataTable | None:
    try:
        return data_table(run.formula.tree, run.bounds) if is_data_table(run.formula) else None
    except FormulaError:
        return None
