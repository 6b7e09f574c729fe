"""A working copy of a workbook, in which formulas and data can be changed freely.

It has no saved results, so all that it shows is our own calculation.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.grading.workbook.fits import EQUATIONS, EmbeddedRegression
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.values import BLANK, Boxed

Entry: TypeAlias = tuple[Address, Boxed]  # values for the cells, column by column


class WhatIf:
    def __init__(
        self,
        constants: Workbook,
        formulas: Iterable[Filled],
        fits: Sequence[EmbeddedRegression] = (),
        data: Iterable[Entry] = (),
        more_sheets: Iterable[str] = (),
    ) -> None:
        """`data` replace constants, which costs least before anything depends on them."""
        self.workbook, self.fits = _copy(constants), fits
        self.runs: dict[Filled, Run] = {}
        self._fitted: dict[EmbeddedRegression, bytes] = {}
        for name in more_sheets:
            self.workbook.add_sheet(name)
        for address, values in data:
            self.workbook.sheet(address.sheet).values.write(address.area, _shaped(values, address))
        for filled in formulas:
            self.runs[filled] = _add(filled, self.workbook.sheet(filled.address.sheet))

    def enter(self, entries: Sequence[Entry] = (), overruling: Sequence[Entry] = ()) -> None:
        """Write the values, and fit again. What overrules stands also where a fit writes."""
        self._write([*entries, *overruling])
        for fit in self.fits:
            table = fit.table(self.workbook) if fit.inputs else None
            if table is not None and self._fitted.get(fit) != table.tobytes():
                self._fitted[fit] = table.tobytes()
                self._write([*fit.refitted(table), *overruling])

    def read(self, address: Address) -> Boxed:
        """Column by column."""
        return self.workbook.read(self.workbook.sheet(address.sheet), address.area).T.ravel()

    def _write(self, entries: Iterable[Entry]) -> None:
        for address, values in entries:
            sheet = self.workbook.sheet(address.sheet)
            self.workbook.write(sheet, address.area, _shaped(values, address))


def _add(filled: Filled, sheet: Sheet) -> Run:
    area = filled.address.area
    if filled.is_array:
        return sheet.add_array(filled.formula, area)
    rows = np.arange(area.top, area.bottom + 1) if area.height > 1 else area.top
    columns = np.arange(area.left, area.right + 1) if area.width > 1 else area.left
    return sheet.add_run(filled.formula, rows, columns)


def _shaped(values: Boxed, address: Address) -> Boxed:
    return values.reshape(address.area.width, address.area.height).T


def constants_of(workbook: Workbook) -> Workbook:
    """The workbook without its formulas, and with a sheet for the equations of trendlines."""
    constants = _copy(workbook)
    for sheet, copy in zip(workbook.sheets, constants.sheets):
        for area, owners in sheet.owners.columns():
            rows = np.flatnonzero(owners == owners) + area.top
            copy.values.scatter(rows, area.left, BLANK)
    constants.add_sheet(EQUATIONS)
    return constants


def _copy(original: Workbook) -> Workbook:
    """Its values and names, but not its formulas."""
    copy = Workbook(original.date1904, original.seed)
    copy.texts, copy.deadline = original.texts, original.deadline
    copy.evaluator.at.texts = original.texts
    copy.find_region = lambda: original.region
    for sheet in original.sheets:
        twin = copy.add_sheet(sheet.name)
        twin.values.restore(sheet.values)
        twin.merged, twin.filtered = sheet.merged, sheet.filtered
        twin.hidden_rows = sheet.hidden_rows
    for name in original.names.defined.values():
        copy.define(name._replace(sheet=name.sheet and copy.sheets[name.sheet.index]))
    for table in original.names.tables.values():
        copy.set_table(table._replace(sheet=copy.sheets[table.sheet.index]))
    return copy
