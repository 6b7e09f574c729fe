"""A fork of a workbook's constants, with chosen formulas and data.

It has no saved results, so all that it shows is our own calculation.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.values import Boxed

Entry: TypeAlias = tuple[Address, Boxed]  # values for the cells, column by column


class WhatIf:
    """A workbook to calculate on other data, in which regressions follow their inputs."""

    def __init__(
        self,
        constants: Workbook,
        formulas: Iterable[Filled],
        fits: Sequence[EmbeddedRegression] = (),
        data: Iterable[Entry] = (),
        more_sheets: Iterable[str] = (),
    ) -> None:
        """Fork the constants, and put in the data before the formulas, which costs least."""
        self.workbook, self.fits = constants.fork(), fits
        self.runs: dict[Filled, Run] = {}
        self._fitted: dict[EmbeddedRegression, bytes] = {}
        for name in more_sheets:
            self.workbook.add_sheet(name, is_listed=False)
        for address, values in data:
            self.workbook.sheet(address.sheet).values.write(address.area, _shaped(values, address))
        for filled in formulas:
            self.runs[filled] = _add(filled, self.workbook.sheet(filled.address.sheet))

    def enter(self, entries: Sequence[Entry] = (), overruling: Sequence[Entry] = ()) -> None:
        """Write the entries, and refit the regressions. `overruling` wins over their output."""
        self._write([*entries, *overruling])
        for fit in self.fits:
            table = fit.table(self.workbook) if fit.inputs else None
            if table is not None and self._fitted.get(fit) != table.tobytes():
                self._fitted[fit] = table.tobytes()
                self._write([*fit.refitted(table), *overruling])

    def read(self, address: Address) -> Boxed:
        """The values of an address, column by column."""
        return self.workbook.read(self.workbook.sheet(address.sheet), address.area).T.ravel()

    def _write(self, entries: Iterable[Entry]) -> None:
        for address, values in entries:
            sheet = self.workbook.sheet(address.sheet)
            self.workbook.write(sheet, address.area, _shaped(values, address))


def _add(filled: Filled, sheet: Sheet) -> Run:
    """Put a formula on a sheet that is not yet calculated."""
    area = filled.address.area
    if filled.is_array:
        return sheet.add_array(filled.formula, area)
    rows = np.arange(area.top, area.bottom + 1) if area.height > 1 else area.top
    columns = np.arange(area.left, area.right + 1) if area.width > 1 else area.left
    return sheet.add_run(filled.formula, rows, columns)


def _shaped(values: Boxed, address: Address) -> Boxed:
    return values.reshape(address.area.width, address.area.height).T
