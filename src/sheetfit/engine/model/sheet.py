"""A worksheet, and the runs that its formula cells are grouped into."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress, pairwise
from math import isnan
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.grid import EVERYWHERE, AreaIndex, Grid, blocks_at, bounds_of
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import calls
from sheetfit.functions.caller import Place, per_cell
from sheetfit.values import BLANK, PENDING, TRUE, Boxed, Ints, Mask, identical, is_number

# A column with this many cells of a formula is a run of its own: it reads its neighbours as views,
# and a formula that is filled both down and across does not seem to feed on itself.
_TALL_RUN = 32
_COLUMN_BITS = 16


class Run:
    """Cells that hold one formula, and so are evaluated together. They need not be adjacent.

    A cell that is overwritten stays listed here; `owned` tells which cells are left.
    An array formula is a run of its first cell alone, and `block` is where its result stands.
    """

    __slots__ = ("block", "columns", "formula", "id", "rows", "sheet", "size")
    UNLISTED = -1  # the id of a run that its sheet does not list

    def __init__(
        self, sheet: "Sheet", formula: Formula, rows: Place, columns: Place, block: Area | None
    ) -> None:
        self.id = len(sheet.runs)
        self.sheet, self.formula, self.block = sheet, formula, block
        self.rows, self.columns = rows, columns
        along = columns if type(rows) is int else rows
        self.size = 1 if type(along) is int else len(along)

    @property
    def bounds(self) -> Area:
        return self.block or bounds_of(self.rows, self.columns)

    def owned(self) -> Mask:
        """True for each of its cells that still holds the formula."""
        return np.equal(self.sheet._owners.gather(self.rows, self.columns), self.id)

    def pending(self) -> Ints:
        """The indexes of its cells that are still to be calculated."""
        is_pending = identical(self.sheet.values.gather(self.rows, self.columns), PENDING)
        if self.sheet.edited:
            is_pending = is_pending & self.owned()
        return is_pending.nonzero()[0]

    def places(self, chosen: Ints | Mask | slice | int) -> tuple[Place, Place]:
        """The rows and columns of some of its cells."""
        rows, columns = self.rows, self.columns
        return (
            rows if type(rows) is int else rows[chosen],
            columns if type(columns) is int else columns[chosen],
        )

    def cells(self) -> list[tuple[int, int]]:
        """Each (row, column) that still holds the formula."""
        return list(compress(listed(self.rows, self.columns), self.owned().tolist()))


class FormulaCell(NamedTuple):
    """One cell of a run. For an array formula, it stands for the whole block."""

    run: Run
    row: int
    column: int

    @property
    def area(self) -> Area:
        return self.run.block or Area.cell(self.row, self.column)

    @property
    def is_pending(self) -> bool:
        return self.run.sheet.values.is_pending(self.row, self.column)

    @property
    def is_overwritten(self) -> bool:
        return self.run.sheet.run_at(self.row, self.column) is not self.run


class SheetSource:
    """What a file holds of a sheet, which is read only when it is asked for. This one is empty."""

    def saved(self) -> Grid:
        return Grid()

    def hidden_rows(self) -> set[int]:
        return set()

    def merged(self) -> list[Area]:
        return []

    def filtered(self) -> Area | None:
        return None


class Sheet:
    """A worksheet. Change it through its `Workbook`, which knows what an edit makes out of date."""

    def __init__(self, name: str, index: int) -> None:
        self.name, self.index, self.source = name, index, SheetSource()
        self.touched = Grid()  # TRUE in the cells that were edited, and in their dependants
        self._owners = Grid()  # for each cell that a formula fills, the id of its run
        self.runs: list[Run] = []
        self.layout_changes = 0  # it grows whenever a cell gains or loses a formula
        self.edited: list[Area] = []  # where the formula or constant is not the one that was loaded
        self._merged_index = AreaIndex([])

    def __repr__(self) -> str:
        return f"<Sheet {self.name}>"

    def copy(self, constants_only: bool = False) -> "Sheet":
        """A sheet that can be edited apart from this one. Formulas and saved results are shared."""
        copy = Sheet(self.name, self.index)
        copy.source = self.source
        for name in vars(self).keys() & {"saved", "merged", "filtered"}:
            setattr(copy, name, getattr(self, name))
        if "hidden_rows" in vars(self):
            copy.hidden_rows = set(self.hidden_rows)
        if self.is_read or constants_only:
            copy.values = self.values.copy()
        if constants_only:
            copy.saved = Grid()
            if self.runs:
                copy.values.scatter(*self.formula_cells(), BLANK)
            return copy
        copy._owners, copy.touched = self._owners.copy(), self.touched.copy()
        copy.edited = list(self.edited)
        for run in self.runs:
            copy.runs.append(Run(copy, run.formula, run.rows, run.columns, run.block))
        return copy

    # From the source, on first use

    @cached_property
    def saved(self) -> Grid:
        """The cells as loaded: constants, and saved results or NO_RESULT."""
        return self.source.saved()

    @cached_property
    def values(self) -> Grid:
        """The cells as they are now, with PENDING where a formula is still to be calculated."""
        return self.saved.copy()

    @cached_property
    def hidden_rows(self) -> set[int]:
        return set(self.source.hidden_rows())

    @cached_property
    def merged(self) -> list[Area]:
        """The merged cells. Assign a new list to change them."""
        return self.source.merged()

    @cached_property
    def filtered(self) -> Area | None:
        """The range of an AutoFilter that is in use."""
        return self.source.filtered()

    @property
    def is_read(self) -> bool:
        """False while nothing has asked for its values, which then are the saved ones."""
        return "values" in vars(self)

    # Reading

    def get(self, row: int, column: int) -> float:
        return self.values.get(row, column)

    def few(self, top: int, left: int, bottom: int, right: int) -> list[float]:
        return self.values.few(top, left, bottom, right)

    def read(self, area: Area) -> Boxed:
        return self.values.read(area)

    def used(self, area: Area) -> Area | None:
        return self.values.used(area)

    def columns(self, area: Area = EVERYWHERE) -> Iterator[tuple[Area, Boxed]]:
        return self.values.columns(area)

    def has_merged_cells_in(self, area: Area) -> bool:
        if self._merged_index.areas is not self.merged:
            self._merged_index = AreaIndex(self.merged)
        return self._merged_index.overlaps(area)

    @property
    def extent(self) -> Area | None:
        """An area that holds all its values."""
        return self.values.used(EVERYWHERE)

    def is_touched(self, area: Area) -> Mask:
        """True in the cells that were edited since loading, and in their dependants."""
        return identical(self.touched.read(area), TRUE)

    def is_touched_at(self, rows: Place, columns: Place) -> Mask:
        return identical(self.touched.gather(rows, columns), TRUE)

    def has_formula(self, area: Area) -> Mask:
        """True in the cells that a formula fills or spills into."""
        return is_number(self._owners.read(area))

    def has_formulas_in(self, area: Area) -> bool:
        if area.size == 1:
            return self.run_at(area.top, area.left) is not None
        return any(is_number(owners).any() for _, owners in self._owners.columns(area))

    def has_pending_in(self, area: Area) -> bool:
        if area.size == 1:
            return self.values.is_pending(area.top, area.left) and self.has_formulas_in(area)
        return any(identical(self.read(b), PENDING).any() for b in self.formula_blocks(area))

    def read_constants(self, area: Area) -> Boxed:
        """The area's values, with a blank in place of each formula's."""
        return np.where(self.has_formula(area), BLANK, self.read(area))

    def formula_blocks(self, area: Area = EVERYWHERE) -> list[Area]:
        """Areas that cover all formula cells, and perhaps others between them."""
        return self._owners.blocks(area) if self.runs else []

    def formula_cells(self, area: Area = EVERYWHERE) -> tuple[Ints, Ints]:
        """The rows and columns of the cells that formulas fill or spill into, column by column."""
        return self._owners.filled_cells(area)

    def run_ids(self, area: Area) -> Ints:
        """Each cell's index in `runs`, or -1 if it has no formula."""
        return np.fmax(self._owners.read(area), -1).astype(np.int64)

    def run_ids_at(self, rows: Place, columns: Place) -> Ints:
        return np.fmax(self._owners.gather(rows, columns), -1).astype(np.int64)

    def run_at(self, row: int, column: int) -> Run | None:
        """The run that fills this cell, if it is not a constant."""
        owner = self._owners.get(row, column)
        return None if isnan(owner) else self.runs[int(owner)]

    def formula_cell(self, row: int, column: int) -> FormulaCell:
        """The formula that fills this cell, which must have one."""
        run = self.run_at(row, column)
        assert run
        return (
            FormulaCell(run, run.rows, run.columns) if run.block else FormulaCell(run, row, column)
        )

    def runs_in(self, area: Area) -> list[Run]:
        """The runs that have a cell in the area, each once."""
        if area.size == 1:
            return [run] if (run := self.run_at(area.top, area.left)) else []
        ids = map(self.run_ids, self.formula_blocks(area))
        return list(dict.fromkeys(run for some in ids for run in self.runs_with_ids(some)))

    def pending_runs(self) -> list[Run]:
        """The runs that have a cell which is still to be calculated."""
        cells = self.formula_cells()
        is_pending = identical(self.values.gather(*cells), PENDING)
        return self.runs_with_ids(self.run_ids_at(*cells)[is_pending])

    def runs_with_ids(self, ids: Ints) -> list[Run]:
        """The runs that these ids stand for, in order and each once."""
        ids = ids[ids >= 0]
        order, edges = _group(ids)
        return [self.runs[index] for index in ids[order[edges[:-1]]].tolist()]

    def group_by_run(self, rows: Ints, columns: Ints) -> Iterator[tuple[Run, Ints]]:
        """Each run that fills some of these cells, and the indexes of those cells."""
        ids = self.run_ids_at(rows, columns)
        order, edges = _group(ids)
        for start, stop in pairwise(edges.tolist()):
            if ids[order[start]] >= 0:
                yield self.runs[ids[order[start]]], order[start:stop]

    def formula_text(self, row: int, column: int) -> str | None:
        """The cell's formula as files spell it, without "=". A cell spilled into has none."""
        run = self.run_at(row, column)
        if run is None:
            return None
        if run.block is None:
            return run.formula.text_at(row, column)
        if run.formula.mode is Mode.ARRAY or (row, column) == (run.rows, run.columns):
            return run.formula.text_at(run.rows, run.columns)
        return None

    def in_array_formula(self, row: int, column: int) -> bool:
        run = self.run_at(row, column)
        return run is not None and run.formula.mode is Mode.ARRAY

    def cells_calling(self, functions: Collection[str], area: Area) -> Mask:
        """True in the cells whose formula calls one of these functions."""
        ids = self.run_ids(area)
        runs = self.runs_with_ids(ids)
        is_calling = np.zeros(len(self.runs) + 1, bool)  # the last is for cells without a formula
        is_calling[[run.id for run in runs if _calls_any(run.formula, functions)]] = True
        return is_calling[ids]

    # Changing

    def add_formulas(
        self, rows: Ints, columns: Ints, which: Ints, formulas: Sequence[Formula]
    ) -> None:
        """Add formula cells, grouped into runs. `which` indexes `formulas`; rows must ascend."""
        keys = which << _COLUMN_BITS | columns
        order, edges = _group(keys)
        indexes, sizes = which[order[edges[:-1]]].tolist(), edges[1:] - edges[:-1]
        if len(set(indexes)) < len(indexes):
            # The short columns of a formula get one key, and so make one run.
            keys[order[(sizes < _TALL_RUN).repeat(sizes)]] |= (1 << _COLUMN_BITS) - 1
            order, edges = _group(keys)
            indexes, sizes = which[order[edges[:-1]]].tolist(), edges[1:] - edges[:-1]
        rows, columns = rows[order], columns[order]
        first_id = len(self.runs)
        places = _places_of_groups(rows, edges), _places_of_groups(columns, edges)
        for index, its_rows, its_columns in zip(indexes, *places):
            self.runs.append(Run(self, formulas[index], its_rows, its_columns, None))
        self._assign(rows, columns, np.arange(first_id, len(self.runs), dtype=float).repeat(sizes))

    def fill(self, area: Area, formula: Formula) -> None:
        """Fill an empty area with a formula. An array formula takes it as one block."""
        if formula.mode is Mode.ARRAY or (formula.mode is Mode.DYNAMIC and area.size == 1):
            self.add_array(formula, area)
        elif area.size == 1:
            self.add_run(formula, area.top, area.left)
        else:
            down, across = np.indices((area.height, area.width)).reshape(2, -1)
            self.add_formulas(down + area.top, across + area.left, np.zeros_like(down), [formula])

    def add_run(self, formula: Formula, rows: Place, columns: Place) -> Run:
        self.runs.append(run := Run(self, formula, rows, columns, None))
        self._assign(rows, columns, float(run.id))
        return run

    def add_array(self, formula: Formula, block: Area) -> Run:
        """Add an array formula, or one that spills, with the block that holds its result."""
        self.runs.append(run := Run(self, formula, block.top, block.left, block))
        self.set_block(run, block)
        self.values.write(block, PENDING)
        return run

    def add_arrays(self, arrays: Sequence[tuple[Formula, Area]]) -> list[tuple[Ints, Ints]]:
        """Add many array formulas. Returns their cells' rows and columns, by size of block."""
        by_shape: dict[tuple[int, int], list[Run]] = defaultdict(list)
        for formula, block in arrays:
            self.runs.append(run := Run(self, formula, block.top, block.left, block))
            by_shape[block.height, block.width].append(run)
        filled = []
        for shape, runs in by_shape.items():
            ids, tops, lefts = np.array([(run.id, run.rows, run.columns) for run in runs]).T
            cells = blocks_at(tops, lefts, *shape)
            self._assign(*cells, per_cell(ids))
            filled.append(cells)
        return filled

    def set_block(self, run: Run, block: Area) -> None:
        """Make these the cells of a run's result. `vacate` those that it gives up."""
        self.layout_changes += 1
        self._owners.write(block, float(run.id))
        run.block = block

    def vacate(self, run: Run, area: Area) -> None:
        """Empty the cells of an area that hold the run's result."""
        self.layout_changes += 1
        is_owned = self.run_ids(area) == run.id
        for grid in (self.values, self._owners):
            grid.write(area, np.where(is_owned, BLANK, grid.read(area)))

    def clear(self, area: Area) -> None:
        self.values.clear(area)
        if self.has_formulas_in(area):
            self.layout_changes += 1
            self._owners.clear(area)

    def keep_runs(self, runs: list[Run], cells: tuple[Ints, Ints], ids: Ints) -> None:
        """List only these runs, and give the formula cells their new ids. It is safe to repeat."""
        for run in self.runs:
            run.id = Run.UNLISTED
        for index, run in enumerate(runs):
            run.id = index
        self.runs = runs
        self.layout_changes += 1
        self._owners.restore(Grid())
        self._owners.scatter(*cells, ids.astype(float))

    def _assign(self, rows: Place, columns: Place, ids: Boxed | float) -> None:
        self.layout_changes += 1
        self._owners.scatter(rows, columns, ids)
        self.values.scatter(rows, columns, PENDING)


def listed(rows: Place, columns: Place) -> list[tuple[int, int]]:
    """Each cell's row and column."""
    if type(rows) is int:
        return [(rows, columns)] if type(columns) is int else [(rows, c) for c in columns.tolist()]
    if type(columns) is int:
        return [(row, columns) for row in rows.tolist()]
    return list(zip(rows.tolist(), columns.tolist()))


def _group(keys: Ints) -> tuple[Ints, Ints]:
    """The order that brings equal keys together, and the edges of each group in that order."""
    order = keys.argsort(kind="stable")
    ordered = keys[order]
    is_edge = np.empty(len(keys) + 1, bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    return order, is_edge.nonzero()[0]


def _places_of_groups(numbers: Ints, edges: Ints) -> list[Place]:
    """For each group between the edges, its rows or columns: one int if they are all the same."""
    starts = edges[:-1]
    lowest, highest = np.minimum.reduceat(numbers, starts), np.maximum.reduceat(numbers, starts)
    places: list[Place] = lowest.tolist()
    bounds = edges.tolist()
    for group in (lowest != highest).nonzero()[0].tolist():
        places[group] = numbers[bounds[group] : bounds[group + 1]]
    return places


def _calls_any(formula: Formula, functions: Collection[str]) -> bool:
    try:
        return any(call.name in functions for call in calls(formula.shaped[0].tree))
    except FormulaError:
        return False
