"""The cells that a block was made from, and whether they still give its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.lines import Vector
from sheetfit.formula.address import Address
from sheetfit.stats.least_squares import least_squares
from sheetfit.toolpak.output.regressions import Block
from sheetfit.values import Boxed, Floats, Mask, is_number
from sheetfit.xlsx.document import Document

TOLERANCE = 1e-9  # of the spread of y


class Inputs(NamedTuple):
    """One column or row each, without labels."""

    y: Address
    x: tuple[Address, ...]

    @classmethod
    def of(cls, columns: Sequence[Address]) -> "Inputs":
        return cls(columns[0], tuple(columns[1:]))

    @property
    def columns(self) -> tuple[Address, ...]:
        return self.y, *self.x

    @property
    def starts(self) -> list[tuple[str, int, int]]:
        """The sheet, row and column where each begins."""
        return [(name, area.top, area.left) for name, area in self.columns]

    def complete_rows(self, document: Document) -> tuple[Floats, Floats, Mask]:
        """y and x in the rows where all are numbers, and which rows those are."""
        values = columns_at(document, self.columns)
        complete = np.all(is_number(values), axis=1)
        return values[complete, 0], values[complete, 1:], complete

    def read(self, document: Document) -> tuple[Floats, Floats] | None:
        """y and x, unless they are what the ToolPak refuses: unequal, or not all numbers."""
        workbook = document.workbook
        y, *x = (workbook.read(workbook.sheet(a.sheet), a.area).ravel() for a in (self.y, *self.x))
        if all(len(column) == len(y) and is_number(column).all() for column in (y, *x)):
            return y, np.array(x).T
        return None


def columns_at(document: Document, columns: Sequence[Address]) -> Boxed:
    """The values of equally long columns, side by side."""
    workbook = document.workbook
    return np.column_stack(
        [workbook.read(workbook.sheet(name), area).ravel() for name, area in columns]
    )


def cells_of(document: Document, inputs: Inputs, chosen: Mask) -> list[Address]:
    """The addresses of some of the inputs' cells. `chosen` has a column for each input."""
    lines = (
        Vector.of(document.workbook.sheet(name), area, False)[0] for name, area in inputs.columns
    )
    return [cells for line, rows in zip(lines, chosen.T) for cells in line.cells(rows)]


def matches(document: Document, block: Block, inputs: Inputs) -> bool:
    """Whether the block is what the ToolPak gives for these inputs as they are now."""
    data = inputs.read(document)
    return data is not None and is_fit_of(block, *data)


def is_fit_of(block: Block, y: Floats, x: Floats) -> bool:
    """Of collinear columns Excel may drop any, so the fit is made without those that it dropped."""
    if x.shape != (block.points, len(block.names)):
        return False
    fit = least_squares(y, x * ~block.dropped, block.const)
    sums = np.subtract(
        (fit.ss_regression, fit.ss_residual), (block.ss_regression, block.ss_residual)
    )
    # Coefficients are compared by what they predict, as Excel's lose digits when x is collinear.
    terms = np.abs(x) @ np.abs(block.coefficients[1:])
    noise = 10 * TOLERANCE * np.sqrt(block.ss_total / block.points) + 1e-12 * terms.max()
    return bool(
        np.abs(sums).max() <= TOLERANCE * block.ss_total + 1e-3 * noise * np.sqrt(block.ss_total)
        and np.abs(predicted(block, x) - fit.fitted).max() <= noise
    )


def predicted(block: Block, x: Floats) -> Floats:
    return np.add(block.coefficients[0], x @ block.coefficients[1:])
