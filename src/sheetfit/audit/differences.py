"""The cells whose saved results differ from ours, each with both values and its formula."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sheetfit.audit.stale_values import SavedCells
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import locale_named
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_display
from sheetfit.formula.shifting import shifted
from sheetfit.values import Texts, Value


class Difference(NamedTuple):
    """A cell whose saved result is not the one that its formula gives."""

    cell: Address
    saved: Value
    calculated: Value
    formula: str  # in the user's language


class Differences:
    """All the differences, sheet by sheet and row by row. It keeps nothing of the workbook.

    There may be half a million, so each `Difference` is made only when it is asked for.
    """

    def __init__(self, groups: list[SavedCells], texts: Texts, locale: str) -> None:
        self._locale = locale
        self._sheets = []
        for cells in groups:
            sheet, rows, columns, saved, ours = cells.where(np.argsort(cells.rows, kind="stable"))
            # Each cell's formula text, and how far it was filled from the cell it was written for.
            formulas, down, across = np.empty(len(rows), object), rows.copy(), columns.copy()
            for run, places in sheet.group_by_run(rows, columns):
                if run.block:
                    down[places], across[places] = run.block.top, run.block.left
                formulas[places] = run.formula.text
                down[places] -= run.formula.row
                across[places] -= run.formula.column
            values = texts.unbox_all(saved), texts.unbox_all(ours)
            self._sheets.append((sheet.name, (rows, columns, *values, formulas, down, across)))

    def __len__(self) -> int:
        return sum(len(rows) for _, (rows, *_) in self._sheets)

    def __iter__(self) -> Iterator[Difference]:
        locale = locale_named(self._locale)
        translated = cache(lambda text: to_display(parse(text), locale))
        for name, fields in self._sheets:
            for row, column, saved, ours, text, down, across in zip(*(f.tolist() for f in fields)):
                cell = Address(name, Area.cell(row, column))
                yield Difference(cell, saved, ours, shifted(translated(text), down, across))
