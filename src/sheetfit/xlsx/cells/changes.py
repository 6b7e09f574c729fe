"""Which cells of a sheet differ from its file."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.values import BLANK_TAG, NO_RESULT, TRUE, Boxed, Ints, Mask, bits, identical, is_blank
from sheetfit.xlsx.cells.formula_reading import Shared
from sheetfit.xlsx.cells.keys import columns_of, keys_in, rows_of

KEEP_STYLE = -1


class Changes(NamedTuple):
    """Cells in file order."""

    keys: Ints
    values: Boxed
    has_new_value: Mask
    is_edited: Mask  # its formula is new, or gone
    styles: Ints

    @property
    def needs_cell(self) -> Mask:
        return ~is_blank(self.values) | (self.styles != KEEP_STYLE)

    def pick(self, chosen: Any) -> "Changes":
        return Changes(*(field[chosen] for field in self))


def changes_in(
    sheet: Sheet, results: Grid, styles: Grid, shared: Shared, respelled: Collection[Run]
) -> Changes | None:
    """The formulas of the `respelled` runs are written anew, as if they were edited."""
    edited = _edited(sheet, shared, respelled)
    reach = edited.copy() if edited.blocks() or styles.blocks() else sheet.owners
    if reach is not sheet.owners:
        for area in [*styles.blocks(), *sheet.owners.blocks()]:
            reach.write(area, TRUE)
    blocks = (_in_block(area, sheet, results, edited, styles) for area in reach.blocks())
    found = [changes for changes in blocks if changes is not None]
    if not found:
        return None
    # One field at a time, to need less memory.
    fields = list(zip(*found))
    found.clear()
    order = np.concatenate(fields[0]).argsort(kind="stable")
    return Changes(*(np.concatenate(fields.pop(0))[order] for _ in Changes._fields))


def _in_block(
    area: Area, sheet: Sheet, results: Grid, edited: Grid, styles: Grid
) -> Changes | None:
    values = results.read(area)
    has_new_value = _as_filed(values) != _as_filed(sheet.saved.read(area))
    is_edited = has_new_value & is_blank(values)  # a spill has left it
    if edited.used(area):
        is_edited |= ~is_blank(edited.read(area))
        has_new_value |= is_edited
    indices = np.full(values.shape, KEEP_STYLE, np.int32)
    if styles.used(area):
        indices[:] = np.nan_to_num(styles.read(area), nan=KEEP_STYLE)
    if not (at := has_new_value | (indices != KEEP_STYLE)).any():
        return None
    keys = keys_in(area)
    return Changes(keys[at], values[at], has_new_value[at], is_edited[at], indices[at])


def _edited(sheet: Sheet, shared: Shared, respelled: Collection[Run]) -> Grid:
    edited = Grid()
    for area in sheet.edited:
        edited.write(area, TRUE)
    for run in respelled:
        if (owned := run.owned()).any():
            edited.scatter(*run.places(owned), TRUE)
    if (sheet.edited or respelled) and len(shared.members):
        # The text of a shared formula goes with its first cell, so the others need their own.
        lost = identical(edited.gather(rows_of(shared.masters), columns_of(shared.masters)), TRUE)
        edited.scatter(rows_of(shared.members[lost]), columns_of(shared.members[lost]), TRUE)
    return edited


def _as_filed(values: Boxed) -> Ints:
    return np.where(identical(values, NO_RESULT), BLANK_TAG, bits(values))
