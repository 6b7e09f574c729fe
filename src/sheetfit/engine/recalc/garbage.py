"""Garbage collection: dropping the formulas and texts that edits have replaced.

A collection is due when the garbage may have grown by a fixed share of what is in use, so that its
cost for each edit stays the same however large the workbook is.
"""

from functools import partial

import numpy as np

from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.values import Texts, is_number, is_text, payload

# Below these, a collection costs more than it saves.
_FEWEST_CELLS, _FEWEST_TEXT_BYTES = 4_000, 1 << 20
_CELLS_PER_RECORD = 100  # a run, or the record of an edit, takes about the memory of so many cells


class GarbageCollector:
    def __init__(self, texts: Texts, upkeep: Invalidation) -> None:
        self._upkeep = upkeep
        self._loaded_texts = len(texts.strings)  # these stay, since the file refers to them
        self._text_bytes_due = _next_due(texts.nbytes, _FEWEST_TEXT_BYTES)
        self._cells_due = _FEWEST_CELLS

    def collect_edits(self, sheets: list[Sheet]) -> None:
        """Drop replaced formulas, and repeated records of edits, if that is due."""
        upkeep = self._upkeep
        if upkeep.edited_cells + _CELLS_PER_RECORD * upkeep.edits < self._cells_due:
            return
        upkeep.changes = list(dict.fromkeys(upkeep.changes))
        in_use = 0
        for sheet in sheets:
            sheet.edited = list(dict.fromkeys(sheet.edited))
            self._collect_runs(sheet)
            in_use += _weight(sheet.runs) + _CELLS_PER_RECORD * len(sheet.edited)
        upkeep.edits, upkeep.edited_cells, self._cells_due = 0, 0, _FEWEST_CELLS + in_use // 2

    def has_many_new_texts(self, texts: Texts) -> bool:
        return texts.nbytes >= self._text_bytes_due

    def texts_in_use(self, texts: Texts, sheets: list[Sheet]) -> Texts:
        """A new pool, without the texts that no cell holds."""
        is_used = np.arange(len(texts.strings)) < self._loaded_texts
        cells = 0
        for sheet in sheets:
            for _, values in [*sheet.values.columns(), *sheet.saved.columns()]:
                is_used[payload(values[is_text(values)])] = True
                cells += len(values)
        pool = texts.keeping(is_used)
        self._text_bytes_due = _next_due(pool.nbytes, _FEWEST_TEXT_BYTES + cells)
        return pool

    def _collect_runs(self, sheet: Sheet) -> None:
        is_live = np.zeros(len(sheet.runs), bool)
        for _, ids in sheet.owners.columns():
            is_live[ids[is_number(ids)].astype(np.int64)] = True
        live = [run for run, lives in zip(sheet.runs, is_live.tolist()) if lives]
        if _weight(sheet.runs) <= _next_due(_weight(live), 0):
            return
        new_ids, owners = np.cumsum(is_live) - 1.0, Grid()
        for area, ids in sheet.owners.columns():
            rows = np.flatnonzero(is_number(ids))
            if len(rows):
                owners.scatter(rows + area.top, area.left, new_ids[ids[rows].astype(np.int64)])
        self._upkeep.atomically(partial(self._renumber, sheet, live, owners))

    def _renumber(self, sheet: Sheet, live: list[Run], owners: Grid) -> None:
        for run in sheet.runs:
            run.id = Run.IN_NO_CELL
        for place, run in enumerate(live):
            run.id = place
        sheet.runs = live
        sheet.owners.restore(owners)
        self._upkeep.drop_replaced_runs(sheet)


def _weight(runs: list[Run]) -> int:
    return sum(_CELLS_PER_RECORD + run.size for run in runs)


def _next_due(in_use: int, fewest: int) -> int:
    return in_use + in_use // 2 + fewest
