"""Bringing a block's numbers up to date where they stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.variables import listed
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.toolpak.inputs.columns import Inputs, cells_of, columns_at
from sheetfit.toolpak.output.regressions import Block
from sheetfit.toolpak.recording.records import Records
from sheetfit.toolpak.recording.tracking import note_appended, record_inputs
from sheetfit.toolpak.recording.verdicts import STALE, Audit, audit_blocks
from sheetfit.toolpak.refitting import figures
from sheetfit.toolpak.refitting.plots import is_plotted_against, resize_plots
from sheetfit.values import NO_RESULT, Floats, identical, is_blank, is_error, is_number
from sheetfit.xlsx.document import Document

_MOST_ROUNDS = 5  # of blocks that are each made from the residuals of the one before


class Refreshed(NamedTuple):
    audit: Audit
    after: Floats | None  # its new coefficients, or None if it was left as it is


def refresh_blocks(
    document: Document, avoid: Sequence[Address] = (), extend: bool = False
) -> list[Refreshed]:
    """Refit the blocks that are stale. `extend` also takes in the rows under their inputs.

    A block may be made from another's residuals, so all are looked at again after a refit.
    """
    done: dict[Address, Refreshed] = {}
    for _ in range(_MOST_ROUNDS):
        record_inputs(document, avoid)
        is_settled = True
        for audit in audit_blocks(document, avoid):
            inputs = audit.inputs if audit.verdict == STALE else None
            inputs = audit.longer or inputs if extend else inputs
            first = done.setdefault(audit.block.address, Refreshed(audit, None))
            if inputs:
                after = refit(document, audit.block, inputs, avoid)
                done[audit.block.address] = Refreshed(
                    audit if first.after is None else first.audit, after
                )
                is_settled = False
        if is_settled or len(done) == 1:
            break
    return list(done.values())


def refit(
    document: Document, block: Block, inputs: Inputs, avoid: Sequence[Address] = ()
) -> Floats:
    """Write the block's numbers for the inputs as they are now, and give its coefficients."""
    y, x = _observations(document, block, inputs)
    sheet = document.workbook.sheet(block.sheet)
    for area in block.lists:
        _check_room(sheet, area, len(y))
    new, residuals = figures.refitted(block, y, x)
    for area, values in figures.summary(block, new) + figures.lists(block, y, residuals):
        document.workbook.write(sheet, area, values)
    for area in block.lists if len(y) != block.points else ():
        _move_bottom_border(document, sheet, area, len(y))
    if len(y) != block.points:
        resize_plots(document, block, inputs, len(y))
    Records(document).keep(new.mark, inputs.columns)
    for area in block.lists if len(y) > block.points else ():
        added = area._replace(top=area.bottom + 1, bottom=area.top + len(y) - 1)
        note_appended(document, Address(block.sheet, added), avoid)
    return new.coefficients


def _observations(document: Document, block: Block, inputs: Inputs) -> tuple[Floats, Floats]:
    """Rows that lack a number are left out, as long as the block and its plots stay true."""
    y, x, complete = inputs.complete_rows(document)
    values = columns_at(document, inputs.columns)
    faults = is_error(values) | identical(values, NO_RESULT)
    if faults.any():
        reason = f"there is an error or no result in {listed(cells_of(document, inputs, faults))}"
    elif len(y) < block.points and len(y) <= len(block.names) + block.const:
        reason = f"only {len(y)} rows of {listed(inputs.columns)} are complete"
    elif not complete[: len(y)].all() and is_plotted_against(document, block, inputs):
        gaps = listed(cells_of(document, inputs, ~is_number(values)))
        reason = f"its plots need unbroken rows, and {gaps} holds no number; fill or delete the row"
    else:
        return y, x
    raise SheetfitError(f"the ToolPak output at {block.address} cannot be refitted: {reason}")


def _check_room(sheet: Sheet, area: Area, points: int) -> None:
    added = area._replace(top=area.bottom + 1, bottom=area.top + points - 1)
    if added.height > 0 and not is_blank(sheet.read(added)).all():
        where = Address(sheet.name, added)
        raise SheetfitError(f"the ToolPak output needs {where} for its new rows; clear those cells")


def _move_bottom_border(document: Document, sheet: Sheet, old: Area, height: int) -> None:
    body, foot = document.styles_in(sheet, old._replace(top=old.bottom - 1))
    first, last = sorted((old.bottom, old.top + height - 1))
    styles = np.tile(body, (last - first + 1, 1))
    styles[old.top + height - 1 - first] = foot
    document.restyle(sheet, old._replace(top=first, bottom=last), styles)
