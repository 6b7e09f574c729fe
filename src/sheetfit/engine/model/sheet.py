"""A worksheet: its values, and which run each formula cell belongs to."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np

from sheetfit.engine.model.grid import EVERYWHERE, AreaIndex, Grid, blocks_at
from sheetfit.engine.model.runs import Formula, Mode, Run
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Call, walk
from sheetfit.functions.caller import Place, per_cell
from sheetfit.functions.references import simplest
from sheetfit.values import BLANK, PENDING, TRUE, Boxed, Ints, Mask, identical, is_number

# A column with this many cells of a formula is a run of its own: it reads its neighbours as views,
# and a formula that is filled both down and across does not seem to feed on itself.
_TALL_RUN = 32


class Sheet:
    """Change it through its `Workbook`, which knows what an edit makes out of date."""

    def __init__(self, name: str, index: int) -> None:
        self.name, self.index = name, index
        self.values = Grid()  # PENDING where a formula is still to be calculated
        self.saved = Grid()  # as loaded: constants, and saved results or NO_RESULT
        self.owners = Grid()  # for each cell that a formula fills, the id of its run
        self.touched = Grid()  # TRUE in the cells that were edited, and in their dependants
        self.runs: list[Run] = []
        self.edited: list[Area] = []  # where the formula or constant is not the one that was loaded
        self.merged = []
        self.hidden_rows: set[int] = set()
        self.filtered: Area | None = None
        self.get, self.read, self.used = self.values.get, self.values.read, self.values.used
        self.columns = self.values.columns

    def __repr__(self) -> str:
        return f"<Sheet {self.name}>"

    @property
    def merged(self) -> list[Area]:
        """The merged cells. Assign a new list to change them."""
        return self._merged

    @merged.setter
    def merged(self, areas: list[Area]) -> None:
        self._merged, self._merged_index = areas, AreaIndex(areas)

    def has_merged_cells_in(self, area: Area) -> bool:
        return self._merged_index.overlaps(area)

    @property
    def extent(self) -> Area | None:
        """An area that holds all its values."""
        return self.values.used(EVERYWHERE)

    def copy(self) -> "Sheet":
        """A sheet that can be edited apart from this one. Formulas and saved results are shared."""
        twin = Sheet(self.name, self.index)
        twin.values.restore(self.values)
        twin.owners.restore(self.owners)
        twin.touched.restore(self.touched)
        twin.saved, twin.edited, twin.merged = self.saved, list(self.edited), self.merged
        twin.hidden_rows, twin.filtered = set(self.hidden_rows), self.filtered
        for run in self.runs:
            twin.runs.append(Run(twin, run.formula, run.rows, run.columns, run.block))
        return twin

    def constants(self) -> "Sheet":
        """A copy without formulas and without saved results."""
        twin = Sheet(self.name, self.index)
        twin.values.restore(self.values)
        if self.runs:
            twin.values.scatter(*self.formula_cells(), BLANK)
        twin.merged, twin.filtered = self.merged, self.filtered
        twin.hidden_rows = set(self.hidden_rows)
        return twin

    def load(self, rows: Ints, columns: Ints, values: Boxed) -> None:
        """Take in a file's constants and saved results. Its formulas come after."""
        self.saved.scatter(rows, columns, values)
        self.values.restore(self.saved)

    def add_formulas(
        self, rows: Ints, columns: Ints, which: Ints, formulas: Sequence[Formula]
    ) -> list[Run]:
        """Group cells into runs. `which` is each cell's index in `formulas`; rows must ascend."""
        first, owners = len(self.runs), np.empty(len(rows))
        strip = which.astype(np.int64) << 16 | columns
        order, starts = _grouped(strip)
        heights = np.diff(starts)
        if heights.min(initial=_TALL_RUN) < _TALL_RUN and len(heights) > len(formulas):
            strip[order[np.repeat(heights < _TALL_RUN, heights)]] |= 0xFFFF
            order, starts = _grouped(strip)
        heads = order[starts[:-1]]
        leads = zip(which[heads].tolist(), rows[heads].tolist(), columns[heads].tolist())
        for (formula, row, column), start, stop in zip(leads, starts.tolist(), starts[1:].tolist()):
            if stop - start > 1:
                cells = order[start:stop]
                row, column = simplest(rows[cells]), simplest(columns[cells])
            self.runs.append(Run(self, formulas[formula], row, column, None))
        owners[order] = np.repeat(np.arange(first, len(self.runs)), np.diff(starts))
        self.owners.scatter(rows, columns, owners)
        self.values.scatter(rows, columns, PENDING)
        return self.runs[first:]

    def fill(self, area: Area, formula: Formula) -> None:
        """Fill an empty area with a formula. An array formula takes it as one block."""
        if formula.mode is Mode.ARRAY or (formula.mode is Mode.DYNAMIC and area.size == 1):
            self.add_array(formula, area)
        elif area.size == 1:
            self.add_run(formula, area.top, area.left)
        else:
            down, across = np.indices((area.height, area.width)).reshape(2, -1)
            self.add_formulas(down + area.top, across + area.left, 0 * down, [formula])

    def add_run(self, formula: Formula, rows: Place, columns: Place) -> Run:
        self.runs.append(run := Run(self, formula, rows, columns, None))
        self.owners.scatter(rows, columns, float(run.id))
        self.values.scatter(rows, columns, PENDING)
        return run

    def add_array(self, formula: Formula, block: Area) -> Run:
        """An array formula with the cells of its result. One cell alone may join a plain run."""
        self.runs.append(run := Run(self, formula, block.top, block.left, block))
        self.owners.write(block, float(run.id))
        self.values.write(block, PENDING)
        return run

    def add_arrays(self, arrays: Sequence[tuple[Formula, Area]]) -> list[tuple[Ints, Ints]]:
        """Many at once. Gives the rows and columns of their cells, for each size of block."""
        by_shape: dict[tuple[int, int], list[Run]] = defaultdict(list)
        for formula, block in arrays:
            self.runs.append(run := Run(self, formula, block.top, block.left, block))
            by_shape[block.height, block.width].append(run)
        filled = []
        for shape, runs in by_shape.items():
            ids, tops, lefts = np.array([(run.id, run.rows, run.columns) for run in runs]).T
            cells = blocks_at(tops, lefts, *shape)
            self.owners.scatter(*cells, per_cell(ids))
            self.values.scatter(*cells, PENDING)
            filled.append(cells)
        return filled

    def is_touched(self, area: Area) -> Mask:
        """True in the cells that were edited since loading, and in their dependants."""
        return identical(self.touched.read(area), TRUE)

    def is_touched_at(self, rows: Place, columns: Place) -> Mask:
        return identical(self.touched.gather(rows, columns), TRUE)

    def has_formula(self, area: Area) -> Mask:
        """True in the cells that a formula fills or spills into."""
        return is_number(self.owners.read(area))

    def read_constants(self, area: Area) -> Boxed:
        """The area's values, with a blank for each formula's."""
        return np.where(self.has_formula(area), BLANK, self.read(area))

    def formula_blocks(self, area: Area = EVERYWHERE) -> list[Area]:
        """Areas that cover all formula cells, and perhaps others between them."""
        return self.owners.blocks(area)

    def formula_cells(self, area: Area = EVERYWHERE) -> tuple[Ints, Ints]:
        """The rows and columns of the cells that formulas fill or spill into, column by column."""
        places = [np.zeros((2, 0), np.int64)]
        for part, owners in self.owners.columns(area):
            rows = np.flatnonzero(is_number(owners)) + part.top
            places.append(np.array([rows, np.full(len(rows), part.left)]))
        rows, columns = np.concatenate(places, axis=1)
        return rows, columns

    def run_ids(self, area: Area) -> Ints:
        """Each cell's index in `runs`, or -1 if it has no formula."""
        return _as_ids(self.owners.read(area))

    def run_ids_at(self, rows: Place, columns: Place) -> Ints:
        return _as_ids(self.owners.gather(rows, columns))

    def group_by_run(self, rows: Ints, columns: Ints) -> Iterator[tuple[Run, Ints]]:
        """Each run that fills some of these cells, and the indexes of those cells."""
        ids = self.run_ids_at(rows, columns)
        order, edges = _grouped(ids)
        for start, stop in pairwise(edges.tolist()):
            if ids[order[start]] >= 0:
                yield self.runs[ids[order[start]]], order[start:stop]

    def run_at(self, row: int, column: int) -> Run | None:
        """The run that fills this cell, if it is not a constant."""
        owner = self.owners.get(row, column)
        return self.runs[int(owner)] if owner == owner else None

    def runs_in(self, area: Area) -> list[Run]:
        blocks = map(self.owners.read, self.owners.blocks(area))
        return list(dict.fromkeys(run for owners in blocks for run in self.runs_among(owners)))

    def runs_among(self, owners: Boxed) -> list[Run]:
        """The runs that these values of `owners` stand for, each once."""
        ids = np.sort(owners[is_number(owners)]).astype(np.int64)
        return [self.runs[owner] for owner in ids[np.diff(ids, prepend=-1) > 0].tolist()]

    def formula_text(self, row: int, column: int) -> str | None:
        """The cell's formula as files spell it, without "=". A cell spilled into has none."""
        run = self.run_at(row, column)
        if run is None:
            return None
        if run.block is None:
            return run.formula.text_at(row, column)
        own = run.formula.mode is Mode.ARRAY or (row, column) == (run.rows, run.columns)
        return run.formula.text_at(run.rows, run.columns) if own else None

    def in_array_formula(self, row: int, column: int) -> bool:
        run = self.run_at(row, column)
        return run is not None and run.formula.mode is Mode.ARRAY

    def cells_calling(self, functions: Collection[str], area: Area) -> Mask:
        """Which cells of the area have a formula that calls one of these functions."""
        calling = [run.id for run in self.runs_in(area) if _calls(run.formula, functions)]
        return np.isin(self.owners.read(area), calling)


def _as_ids(owners: Boxed) -> Ints:
    return np.where(is_number(owners), owners, -1).astype(np.int64)


def _grouped(keys: Ints) -> tuple[Ints, Ints]:
    """The order that brings equal keys together, and the edges of each group in it."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    edges = np.ones(len(keys) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return order, np.flatnonzero(edges)


def _calls(formula: Formula, functions: Collection[str]) -> bool:
    try:
        return any(type(node) is Call and node.name in functions for node in walk(formula.tree))
    except FormulaError:
        return False
