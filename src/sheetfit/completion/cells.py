"""A sheet as a reader sees it: texts, numbers and empty cells, upright or turned on its side."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import BLANK, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document

MOST_CELLS = 20_000_000  # from A1 to the last cell in use
MARGIN = 8  # empty rows and columns after the last, so that a look at neighbours stays inside


class CellMap:
    """A sheet's cells, indexed [row, column] from 1. The `excluded` areas seem to be taken."""

    def __init__(self, document: Document, sheet: Sheet, excluded: Iterable[Area]) -> None:
        workbook, self._document = document.workbook, document
        self.workbook, self.sheet, self.is_turned = workbook, sheet, False
        used = sheet.used(sheet.extent) if sheet.extent else None
        area = Area.cell(1, 1).span(used or Area.cell(1, 1))
        if area.size > MOST_CELLS:
            raise SheetfitError("completion.too_large", sheet=sheet.name, most=MOST_CELLS)
        padding = (1, MARGIN)
        self.values = np.pad(workbook.read(sheet, area), padding, constant_values=BLANK)
        self.has_formula = np.pad(sheet.has_formula(area), padding)
        self.is_empty = is_blank(self.values) & ~self.has_formula
        self.is_empty[0] = self.is_empty[:, 0] = False
        for top, left, bottom, right in excluded:
            self.values[top : bottom + 1, left : right + 1] = BLANK
            self.is_empty[top : bottom + 1, left : right + 1] = False
        self.merged = {(merged.top, merged.left): merged for merged in sheet.merged}
        for (row, column), (top, left, bottom, right) in self.merged.items():
            covered = self.is_empty[top : bottom + 1, left : right + 1]
            if covered.size:
                was_empty = self.is_empty[row, column]
                covered[:] = False
                self.is_empty[row, column] = was_empty
        self.is_number, self.is_text = is_number(self.values), is_text(self.values)
        self.is_text &= ~self.has_formula

    def turned(self) -> "CellMap":
        """The view in which rows are columns."""
        view = copy(self)
        view.is_turned = not self.is_turned
        view.values, view.has_formula = self.values.T, self.has_formula.T
        view.is_empty, view.is_number = self.is_empty.T, self.is_number.T
        view.is_text = self.is_text.T
        return view

    def text(self, row: int, column: int) -> str:
        """The text that is typed in a cell, on one line, or ""."""
        if row < 1 or column < 1 or not self.is_text[row, column]:
            return ""
        return " ".join(str(self.workbook.texts.unbox(self.values[row, column])).split())

    def holds_answer(self, row: int, column: int) -> bool:
        return bool(self.is_number[row, column] or self.has_formula[row, column])

    def has_number_format(self, row: int, column: int) -> bool:
        return self._document.number_format(self.sheet, row, column) != "General"

    def formula(self, row: int, column: int) -> str:
        place = (column, row) if self.is_turned else (row, column)
        return self.sheet.formula_text(*place) or ""

    def vector(self, column: int, first: int, last: int) -> Vector:
        return Vector(self.sheet, self.is_turned, column, first, last)
