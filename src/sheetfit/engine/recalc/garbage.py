"""Garbage collection: dropping the formulas and texts that edits have replaced.

A collection is due when the garbage may have grown by half of what is in use, so that its cost for
each edit stays the same however large the workbook is.
"""

import numpy as np

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.values import is_text, payload

# Below these, a collection costs more than it saves.
_FEWEST_CELLS, _FEWEST_TEXT_BYTES = 4_000, 1 << 20
_CELLS_PER_RECORD = 100  # a run, or the record of an edit, takes about the memory of so many cells


class GarbageCollector:
    """Collects one workbook's garbage. The texts that it has at the start are never dropped."""

    def __init__(self, evaluator: Evaluator, invalidation: Invalidation) -> None:
        self._evaluator, self._contents = evaluator, evaluator.contents
        self._invalidation = invalidation
        self._loaded_texts = len(self._contents.texts.strings)  # the file refers to these
        self._text_bytes_due = _half_more(self._contents.texts.nbytes) + _FEWEST_TEXT_BYTES
        self._cells_due = _FEWEST_CELLS
        # A first calculation leaves no garbage worth a collection, and is often the only one.
        self._is_first_collection = True

    def collect_edits(self) -> None:
        """Drop replaced formulas, and repeated records of edits, if that is due."""
        tracker = self._invalidation
        if tracker.edited_cells + _CELLS_PER_RECORD * tracker.edit_count < self._cells_due:
            return
        tracker.new_edits = list(dict.fromkeys(tracker.new_edits))
        in_use = 0
        for sheet in self._contents.sheets:
            sheet.edited = list(dict.fromkeys(sheet.edited))
            self._collect_runs(sheet)
            in_use += _size_in_cells(sheet.runs) + _CELLS_PER_RECORD * len(sheet.edited)
        tracker.edit_count, tracker.edited_cells = 0, 0
        self._cells_due = _FEWEST_CELLS + in_use // 2

    def collect_texts(self) -> None:
        """Change to a pool without the texts that no cell holds, if that is due."""
        if not self._has_many_new_texts():
            return
        contents, cell_count = self._contents, 0
        if self._is_first_collection and not contents.is_edited:
            self._is_first_collection = False
            self._text_bytes_due = _half_more(contents.texts.nbytes)
            return
        # First of all, as a sheet that is read only now may bring texts of its own.
        sheets = [*contents.sheets, *contents.names.links.loaded_sheets()]
        grids = [grid for sheet in sheets for grid in (sheet.values, sheet.saved)]
        is_used = np.arange(len(contents.texts.strings)) < self._loaded_texts
        for grid in grids:
            for _, values in grid.columns():
                is_used[payload(values[is_text(values)])] = True
                cell_count += len(values)
        self._evaluator.use_texts(contents.texts.keeping(is_used))
        self._text_bytes_due = _half_more(contents.texts.nbytes) + _FEWEST_TEXT_BYTES + cell_count

    def _has_many_new_texts(self) -> bool:
        return self._contents.texts.nbytes >= self._text_bytes_due

    def _collect_runs(self, sheet: Sheet) -> None:
        cells = sheet.formula_cells()
        live_ids, new_ids = np.unique(sheet.run_ids_at(*cells), return_inverse=True)
        live = [sheet.runs[run_id] for run_id in live_ids.tolist()]

        def renumber() -> None:
            sheet.keep_runs(live, cells, new_ids)
            self._invalidation.drop_unlisted_runs(sheet)

        if _size_in_cells(sheet.runs) > _half_more(_size_in_cells(live)):
            self._invalidation.transactions.run(renumber)


def _size_in_cells(runs: list[Run]) -> int:
    return sum(_CELLS_PER_RECORD + run.size for run in runs)


def _half_more(amount: int) -> int:
    return amount + amount // 2
