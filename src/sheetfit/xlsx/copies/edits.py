"""A save's edits: the values that differ from those that the file came with."""

from functools import cached_property

import numpy as np

from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.results import agree
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.values import NO_RESULT, Boxed, Ints, Mask, bits, identical, is_text
from sheetfit.xlsx.cells.changes import Changes


class Edits:
    """The cells that one save changes, for the parts that keep copies of cells."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._changed: set[Sheet] = set()  # by more than rounding, if there are no edits
        self._results: dict[Sheet, Grid] = {}
        self._replaced: list[Ints] = []

    def add(self, sheet: Sheet, results: Grid, changes: Changes | None) -> None:
        """Record a sheet's results, and the cells that this save writes."""
        self._results[sheet] = results
        if changes is None:
            return
        if self.workbook.is_edited:
            self._replaced.append(
                bits(changes.saved[changes.has_new_value & is_text(changes.saved)])
            )
        elif np.count_nonzero(changes.has_new_value & ~agree(changes.values, changes.saved)):
            self._changed.add(sheet)

    @property
    def has_changes(self) -> bool:
        return self.workbook.is_edited or bool(self._changed)

    def may_have_changed(self, sheet: Sheet) -> bool:
        return sheet in (self._results if self.workbook.is_edited else self._changed)

    def values(self, sheet: Sheet, area: Area) -> Boxed:
        return self._results_of(sheet).read(area)

    def may_differ(self, sheet: Sheet, area: Area) -> Mask:
        """The cells of which a copy may be out of date."""
        differs = ~agree(self.values(sheet, area), sheet.saved.read(area))
        return differs | sheet.is_touched(area)

    def has_changed(self, sheet: Sheet, area: Area) -> bool:
        """True if a cell in the area has another value. A first result is no change."""
        if not self.may_have_changed(sheet):
            return False
        for block in {*self._results_of(sheet).blocks(area), *sheet.saved.blocks(area)}:
            saved = sheet.saved.read(block)
            is_known = ~identical(saved, NO_RESULT) | sheet.is_touched(block)
            if (is_known & ~agree(self.values(sheet, block), saved)).any():
                return True
        return False

    @property
    def lacks_results(self) -> bool:
        """True if some formula is saved without a result."""
        blocks = ((sheet, area) for sheet in self._results for area in sheet.formula_blocks())
        return any(identical(self.values(*block), NO_RESULT).any() for block in blocks)

    @cached_property
    def removed_texts(self) -> set[str]:
        """The texts that edits have taken out of some cell, and that none holds now."""
        removed = np.concatenate([np.zeros(0, np.int64), *self._replaced])
        if not len(removed):
            return set()
        grids = map(self._results_of, self.workbook.sheets)
        columns = (values for grid in grids for _, values in grid.columns())
        held = np.concatenate([removed[:0], *(bits(values[is_text(values)]) for values in columns)])
        removed = removed[~np.isin(removed, held)]
        return set(self.workbook.texts.unbox_all(removed.view(np.float64)).tolist())

    def _results_of(self, sheet: Sheet) -> Grid:
        return self._results.get(sheet) or sheet.values
