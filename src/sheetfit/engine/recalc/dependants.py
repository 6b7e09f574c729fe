"""The index of dependants: which formula cells a change reaches. It is built on first use."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from sheetfit.engine.model import precedents
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.grid import Grid, bounds_of, overlapping
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.values import TRUE, Ints, Mask

SheetArea: TypeAlias = tuple[Sheet, Area]
# A run, and the reference by which it reads an area: None if any of its cells may read any of it.
_Reader: TypeAlias = tuple[Run, precedents.Precedent | None]

# A run that is reached more often than this feeds on itself, and would be followed cell by cell.
_MOST_VISITS = 4
_MOST_REMEMBERED, _LARGEST_REMEMBERED = 64, 20_000  # changes, and cells of each: 20 MB in all


class Reach(NamedTuple):
    """The formula cells that a change reaches."""

    cells: list[tuple[Sheet, Ints, Ints]]  # rows and columns; of an array formula, its first cell
    arrays: list[Run]  # the array formulas among them, and those that may spill

    def mark(self, grid_of: Callable[[Sheet], Grid], value: float) -> None:
        """Write a value at the cells, and over the arrays' blocks, into a grid for each sheet."""
        for sheet, rows, columns in self.cells:
            grid_of(sheet).scatter(rows, columns, value)
        for run in self.arrays:
            if run.block:
                grid_of(run.sheet).write(run.block, value)

    def overlaps(self, sheet: Sheet, area: Area) -> bool:
        """True if it has a cell in the area."""
        if any(run.sheet is sheet and run.block and run.block.overlap(area) for run in self.arrays):
            return True
        places = ((rows, columns) for own, rows, columns in self.cells if own is sheet)
        return any(overlapping(place * 2, area).any() for place in places)

    def without(self, array: Run) -> "Reach":
        """The same but for one array formula."""
        cells = []
        for sheet, rows, columns in self.cells:
            is_other = (
                (rows != array.rows) | (columns != array.columns) | (sheet is not array.sheet)
            )
            cells.append((sheet, rows[is_other], columns[is_other]))
        return Reach(cells, [run for run in self.arrays if run is not array])


class _Readers:
    """The runs that read one sheet, by the cell or area that they read."""

    def __init__(self) -> None:
        self._of_cell: dict[tuple[int, int], list[_Reader]] = defaultdict(list)
        self._of_area: list[_Reader] = []
        self._new_areas: list[Area] = []  # not yet in `_edges`
        self._edges = np.zeros((4, 0), int)
        self.unplaced: list[tuple[Run, precedents.Precedent]] = []  # until the sheet is asked about

    def add(self, area: Area, reader: _Reader) -> None:
        if area.size == 1:
            self._of_cell[area.top, area.left].append(reader)
        else:
            self._of_area.append(reader)
            self._new_areas.append(area)

    def of(self, area: Area, overwritten: set[Run]) -> Iterator[_Reader]:
        """The readers of an area. Overwritten runs are dropped from the index as they are met."""
        for run, precedent in self.unplaced:
            self.add(precedent.at(run.rows, run.columns).bounds, (run, precedent))
        self.unplaced.clear()
        if area.size < len(self._of_cell):
            cells = [cell for cell in area.cells() if cell in self._of_cell]
        else:
            cells = [cell for cell in self._of_cell if area.holds(*cell)]
        for cell in cells:
            readers = self._of_cell[cell]
            if overwritten:
                readers[:] = [reader for reader in readers if reader[0] not in overwritten]
            yield from readers
        if not self._of_area:
            return
        if self._new_areas:
            self._edges, self._new_areas = np.hstack([self._edges, np.array(self._new_areas).T]), []
        for index in np.flatnonzero(overlapping(self._edges, area)).tolist():
            if self._of_area[index][0] in overwritten:
                self._edges[:, index] = 0  # no area overlaps this
            else:
                yield self._of_area[index]


class Dependants:
    """An index from cells to the runs that read them."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        # What each run was seen to read on each sheet without naming it, as through OFFSET.
        self.dynamic_reads: dict[tuple[Run, Sheet], Area] = {}
        self._remembered: dict[tuple[SheetArea, ...], Reach] = {}
        self._remembered_for = -1  # the workbook's `layout_changes`
        self.reindex()

    def reindex(self) -> None:
        """Empty the index, so that it is built again from the runs that the sheets list now."""
        self._remembered.clear()
        self._readers: dict[Sheet, _Readers] = defaultdict(_Readers)
        self._runs_indexed: dict[Sheet, int] = defaultdict(int)
        self.overwritten: set[Run] = set()  # runs that are known to have no cell left
        reads = self.dynamic_reads.items()
        self.dynamic_reads = {key: area for key, area in reads if key[0].id != Run.UNLISTED}
        self.unindexed_reads = set(self.dynamic_reads)

    def add_dynamic_read(self, run: Run, sheet: Sheet, area: Area) -> None:
        if run.id == Run.UNLISTED:
            return
        known = self.dynamic_reads.get((run, sheet))
        self.dynamic_reads[run, sheet] = area = area if known is None else known.span(area)
        if area != known:
            self.unindexed_reads.add((run, sheet))
            self._remembered.clear()

    def reach_of(self, changes: Iterable[SheetArea]) -> Reach:
        """The cells that depend on the changes. A loop of edits finds them only once."""
        key, layout = tuple(changes), self._contents.layout_changes
        if layout != self._remembered_for or len(self._remembered) > _MOST_REMEMBERED:
            self._remembered, self._remembered_for = {}, layout
        if (reach := self._remembered.get(key)) is None:
            reach = self.cells_of(self.reached_by(key))
            if sum(len(rows) for _, rows, _ in reach.cells) + len(key) <= _LARGEST_REMEMBERED:
                self._remembered[key] = reach
        return reach

    def cells_of(self, reached: dict[Run, Mask]) -> Reach:
        """The chosen cells of these runs, without those that are overwritten."""
        cells: list[tuple[Sheet, Ints, Ints]] = []
        runs_by_sheet: dict[Sheet, list[Run]] = defaultdict(list)
        for run in reached:
            runs_by_sheet[run.sheet].append(run)
        arrays = []
        for sheet, runs in runs_by_sheet.items():
            places = np.empty((3, sum(run.size for run in runs)), np.int64)
            start = 0
            for run in runs:
                part = places[:, start : start + run.size]
                part[0], part[1], part[2] = run.id, run.rows, run.columns
                start += run.size
            ids, rows, columns = places
            is_owned = sheet.run_ids_at(rows, columns) == ids
            is_chosen = is_owned & np.concatenate([reached[run] for run in runs])
            cells.append((sheet, rows[is_chosen], columns[is_chosen]))
            starts = np.flatnonzero(np.diff(ids, prepend=ids[0] - 1))
            flags = np.logical_or.reduceat([is_owned, is_chosen], starts, axis=1).tolist()
            for run, has_cells, has_chosen in zip(runs, *flags):
                if not has_cells:
                    self.overwritten.add(run)
                elif has_chosen and run.formula.mode is not Mode.PLAIN:
                    arrays.append(run)
        return Reach(cells, arrays)

    def reached_by(self, changes: Iterable[SheetArea]) -> dict[Run, Mask]:
        """For each run that depends on the changes, directly or not, which of its cells do."""
        self._update_index()
        reached: dict[Run, Mask] = {}
        visits: dict[Run, int] = defaultdict(int)
        queue = list(changes)
        for sheet, area in queue:
            for run, precedent in self._readers[sheet].of(area, self.overwritten):
                if run.size == 1:
                    if run not in reached:
                        reached[run] = np.ones(1, bool)
                        queue.append((run.sheet, run.bounds))
                    continue
                if run not in reached:
                    reached[run] = np.zeros(run.size, bool)
                elif reached[run].all():
                    continue
                is_new = ~reached[run]
                if precedent is not None and visits[run] < _MOST_VISITS:
                    is_new &= overlapping(precedent.at(run.rows, run.columns)[1:5], area)
                if is_new.any():
                    visits[run] += 1
                    reached[run] |= is_new
                    queue.append((run.sheet, bounds_of(*run.places(is_new))))
        return reached

    def marks(self, changes: Iterable[SheetArea]) -> dict[Sheet, Grid]:
        """For each sheet, a grid that is TRUE in the cells that depend on the changes."""
        reach = self.reach_of(changes)
        marks = {sheet: Grid() for sheet in self._contents.sheets}
        reach.mark(marks.__getitem__, TRUE)
        return marks

    def _update_index(self) -> None:
        for sheet in self._contents.sheets:
            for run in sheet.runs[self._runs_indexed[sheet] :]:
                for precedent in precedents.read(run, self._contents.names).precedents:
                    self._readers[precedent.sheet].unplaced.append((run, precedent))
            self._runs_indexed[sheet] = len(sheet.runs)
        for run, sheet in self.unindexed_reads:
            self._readers[sheet].add(self.dynamic_reads[run, sheet], (run, None))
        self.unindexed_reads.clear()
