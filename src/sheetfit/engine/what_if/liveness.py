"""Liveness: which varying cells no formula will read again, so that their memory can be reused.

Fresh memory costs a large batch as much as its arithmetic. A cell that is released too early, as
OFFSET may cause, is only calculated once more.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TypeAlias

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import SheetArea
from sheetfit.functions.caller import Place

SheetCell: TypeAlias = tuple[Sheet, int, int]


class Liveness:
    """Counts each cell's readers among the runs. Cells in ranges or in `kept` stay alive."""

    def __init__(self, contents: Contents, runs: Iterable[Run], kept: Iterable[SheetArea]) -> None:
        self._reads: dict[SheetCell, list[SheetCell]] = defaultdict(list)
        self._readers: Counter[SheetCell] = Counter()
        kept = list(kept)
        for run in runs:
            readers = _cells(run.sheet, run.rows, run.columns, run.size)
            if run.block:
                kept.append((run.sheet, run.block))
            for precedent in precedents.read(run, contents.names).precedents:
                ref = precedent.at(run.rows, run.columns)
                if ref.top is not ref.bottom or ref.left is not ref.right:
                    kept.append((precedent.sheet, ref.bounds))
                    continue
                cells = _cells(precedent.sheet, ref.top, ref.left, run.size)
                self._readers.update(cells)
                for reader, cell in zip(readers, cells):
                    self._reads[reader].append(cell)
        self._kept: dict[Sheet, Grid] = defaultdict(Grid)
        for sheet, area in set(kept):
            for block in sheet.values.blocks(area):
                self._kept[sheet].write(block, 1.0)

    def released_by(self, reader: SheetCell) -> Iterator[SheetCell]:
        """Note that a cell is calculated, and give the cells that it was the last to read."""
        for cell in self._reads.pop(reader, ()):
            self._readers[cell] -= 1
            if self._readers[cell] == 0 and self._kept[cell[0]].get(*cell[1:]) != 1:
                yield cell


def _cells(sheet: Sheet, rows: Place, columns: Place, count: int) -> list[SheetCell]:
    rows, columns = (
        [p] * count if type(p) is int else np.ravel(p).tolist() for p in (rows, columns)
    )
    return list(zip(repeat(sheet), rows, columns))
