"""Which cells of a sheet differ from its file."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.values import TRUE, Boxed, Ints, Mask, bits, identical, is_blank
from sheetfit.xlsx.cells.formula_reading import SharedFormulas
from sheetfit.xlsx.cells.keys import columns_of, keys_in, keys_of, rows_of

KEEP_STYLE = -1


class Changes(NamedTuple):
    """The cells that a save must write, in file order."""

    keys: Ints
    values: Boxed
    saved: Boxed  # what the file has
    has_new_value: Mask
    is_edited: Mask  # its formula is new, or gone
    styles: Ints

    @property
    def needs_cell(self) -> Mask:
        return ~is_blank(self.values) | (self.styles != KEEP_STYLE)

    def count_through(self, row: int) -> int:
        """How many of the cells are in this row or above it."""
        return int(self.keys.searchsorted(keys_of(row + 1, 0)))

    def pick(self, chosen: Mask | slice) -> "Changes":
        return Changes._make(field[chosen] for field in self)


def changes_in(
    sheet: Sheet, results: Grid, styles: Grid, shared: SharedFormulas, prefixed: Collection[Run]
) -> Changes | None:
    """The cells to write, or None if there are none. Those of `prefixed` runs count as edited."""
    if not (sheet.edited or prefixed) and styles.is_empty and results.is_same_as(sheet.saved):
        return None
    edited = _edited(sheet, shared, prefixed)
    areas = sheet.formula_blocks()
    if not (edited.is_empty and styles.is_empty):
        candidates = edited.copy()
        for area in [*styles.blocks(), *areas]:
            candidates.write(area, TRUE)
        areas = candidates.blocks()
    blocks = (_in_block(area, sheet, results, edited, styles) for area in areas)
    found = [changes for changes in blocks if changes is not None]
    if len(found) <= 1:
        return found[0] if found else None
    # One field at a time, to need less memory.
    fields = list(zip(*found))
    found.clear()
    order = np.concatenate(fields[0]).argsort(kind="stable")
    return Changes(*(np.concatenate(fields.pop(0))[order] for _ in Changes._fields))


def _in_block(
    area: Area, sheet: Sheet, results: Grid, edited: Grid, styles: Grid
) -> Changes | None:
    values, saved = results.read(area), sheet.saved.read(area)
    has_new_value = bits(values) != bits(saved)
    is_edited = has_new_value & is_blank(values)  # a spill has left it
    if not edited.is_empty:
        is_edited |= ~is_blank(edited.read(area))
        has_new_value |= is_edited
    is_changed = has_new_value
    indices: np.ndarray = np.full(values.shape, KEEP_STYLE, np.int32)
    if not styles.is_empty:
        indices[:] = np.nan_to_num(styles.read(area), nan=KEEP_STYLE)
        is_changed = has_new_value | (indices != KEEP_STYLE)
    if not np.count_nonzero(is_changed):
        return None
    return Changes(keys_in(area), values, saved, has_new_value, is_edited, indices).pick(is_changed)


def _edited(sheet: Sheet, shared: SharedFormulas, prefixed: Collection[Run]) -> Grid:
    """A grid that is TRUE in each cell whose formula or constant must be written anew."""
    edited = Grid()
    for area in sheet.edited:
        edited.write(area, TRUE)
    for run in prefixed:
        owned = run.owned()
        if owned.any():
            edited.scatter(*run.places(owned), TRUE)
    if (sheet.edited or prefixed) and len(shared.members):
        # The text of a shared formula goes with its first cell, so the others need their own.
        lost = identical(edited.gather(rows_of(shared.masters), columns_of(shared.masters)), TRUE)
        edited.scatter(rows_of(shared.members[lost]), columns_of(shared.members[lost]), TRUE)
    return edited
