"""Cells whose saved results differ from ours, described only when they are asked for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.audit.stale_values import Cells
from sheetfit.engine.model.runs import Formula
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import Locale
from sheetfit.formula.printer import to_display
from sheetfit.formula.shifting import shifted
from sheetfit.values import Value


class Difference(NamedTuple):
    cell: Address
    saved: Value
    calculated: Value
    formula: str  # in the user's language


class Differences:
    """Sheet by sheet and row by row. There may be half a million."""

    def __init__(self, workbook: Workbook, cells: list[Cells], language: Locale) -> None:
        self._unbox, self._cells, self._language = workbook.texts.unbox, cells, language
        self._shown: dict[Formula, str] = {}

    def __len__(self) -> int:
        return sum(len(cells.rows) for cells in self._cells)

    def __iter__(self) -> Iterator[Difference]:
        for cells in self._cells:
            sheet, rows, columns, saved, ours = cells.where(np.argsort(cells.rows, kind="stable"))
            owners = cells.sheet.owners.gather(rows, columns).astype(int)
            parts = (part.tolist() for part in (rows, columns, saved, ours, owners))
            for row, column, then, now, owner in zip(*parts):
                run = sheet.runs[owner]
                place = run.block[:2] if run.block else (row, column)
                yield Difference(
                    Address(sheet.name, Area(row, column, row, column)),
                    self._unbox(then),
                    self._unbox(now),
                    self._formula(run.formula, *place),
                )

    def _formula(self, formula: Formula, row: int, column: int) -> str:
        if formula not in self._shown:
            self._shown[formula] = to_display(formula.tree, self._language)
        return shifted(self._shown[formula], row - formula.row, column - formula.column)
