"""The columns that a block was made from, and whether they still give its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, areas_of
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import RECALCULATED, SAVED_DIGITS
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.values import Boxed, Floats, Mask, is_number

Columns = tuple[Address, ...]

_FITTED_VALUES = 10 * RECALCULATED  # of the spread of y; they lose a digit more than the sums do
_SUM_SHIFT = 1e-3  # the share of that error which reaches a sum of squares, as most of it cancels


class RegressionInputs(NamedTuple):
    """The y and x of a block: equally long columns, without labels."""

    y: Address
    x: Columns

    @classmethod
    def of(cls, columns: Sequence[Address]) -> "RegressionInputs":
        return cls(columns[0], tuple(columns[1:]))

    @property
    def columns(self) -> Columns:
        return self.y, *self.x

    @property
    def starts(self) -> list[tuple[str, int, int]]:
        """The sheet, row and column where each column begins."""
        return [(name, area.top, area.left) for name, area in self.columns]

    def complete_rows(self, workbook: Workbook) -> tuple[Floats, Floats, Mask]:
        """y and x in the rows where all are numbers, and which rows those are."""
        values = read_columns(workbook, self.columns)
        complete = np.all(is_number(values), axis=1)
        return values[complete, 0], values[complete, 1:], complete

    def cells(self, chosen: Mask) -> list[Address]:
        """The addresses of some of its cells. `chosen` has a column for y and for each x."""
        columns = zip(self.columns, chosen.T)
        return [Address(name, a) for (name, area), rows in columns for a in areas_of(rows, area)]


def read_columns(workbook: Workbook, columns: Columns) -> Boxed:
    """The values of equally long columns, side by side."""
    return np.hstack([workbook.read(workbook.sheet(name), area) for name, area in columns])


def lengthened(columns: Columns, rows: int) -> Columns:
    """The columns, each with this many more rows at its end."""
    return tuple(Address(name, area._replace(bottom=area.bottom + rows)) for name, area in columns)


def is_fit_of(block: RegressionBlock, y: Floats, x: Floats) -> bool:
    """True if a fit of y to x gives the block's sums of squares and fitted values.

    Of collinear columns Excel may drop any, so the fit is made without those that it dropped.
    Its coefficients lose digits there too, so they are compared by what they predict.
    """
    if x.shape != (block.points, len(block.names)):
        return False
    fit = least_squares(y, x * ~block.dropped, block.const)
    largest_terms = (np.abs(x) @ np.abs(block.coefficients[1:])).max()
    noise = _FITTED_VALUES * np.sqrt(block.ss_total / block.points) + SAVED_DIGITS * largest_terms
    sum_noise = RECALCULATED * block.ss_total + _SUM_SHIFT * noise * np.sqrt(block.ss_total)
    return bool(
        abs(fit.ss_regression - block.ss_regression) <= sum_noise
        and abs(fit.ss_residual - block.ss_residual) <= sum_noise
        and np.abs(block.predict(x) - fit.fitted).max() <= noise
    )


def differs_from_residuals(block: RegressionBlock, y: Floats, x: Floats) -> Mask:
    """True for the rows that are not as the block's residual output has them, if it has any."""
    if block.residuals is None:
        return np.zeros(len(y), bool)
    fitted, residuals = block.cells[block.residuals][:, 1:3].T
    now, then = np.array([block.predict(x), y]), np.array([fitted, fitted + residuals])
    noise = _FITTED_VALUES * np.sqrt(block.ss_total / block.points) + RECALCULATED * np.abs(then)
    return np.any(np.abs(now - then) > noise, axis=0)
