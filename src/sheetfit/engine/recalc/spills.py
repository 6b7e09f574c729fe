"""Putting an array result into cells: a fixed block, or a spill that takes the room it needs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sheetfit.engine.model.grid import blocks_at
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.scheduling.scheduler import Cell
from sheetfit.formula.address import Area
from sheetfit.functions.caller import Place, check_array_size
from sheetfit.functions.operands import as_array, padded_to, shape_of
from sheetfit.functions.references import highest, lowest
from sheetfit.functions.signals import Unsupported
from sheetfit.limits import COLUMNS
from sheetfit.values import BLANK, SPILL, Boxed, is_blank

if TYPE_CHECKING:
    from sheetfit.engine.workbook import Workbook

_MOST_RESIZES = 30


def place(workbook: "Workbook", cell: Cell, result: Any) -> None:
    run, row, column = cell
    sheet = run.sheet
    if run.formula.mode is Mode.ARRAY and (block := run.block):
        sheet.values.write(block, fitted(result, block.height, block.width)[0])
        return
    if run.block is None:
        run = _on_its_own(cell)
    wanted = Area.sized(row, column, *shape_of(result))
    if wanted.size > 1 and not _is_free(workbook, run, wanted):
        workbook.upkeep.dependants.note(run, sheet, wanted)  # it spills once the way is cleared
        wanted, result = Area.cell(row, column), SPILL
    values = fitted(result, wanted.height, wanted.width)[0]
    changed = _resize(workbook, run, wanted)
    sheet.values.write(wanted, values)
    if changed:
        workbook.upkeep.spill_changed(run, changed)


def place_all(workbook: "Workbook", run: Run, rows: Place, columns: Place, result: Any) -> bool:
    """Spill from each cell of a batch, and give True, if none is in the way of another."""
    sheet, (height, width) = run.sheet, shape_of(result)
    rows, columns = np.broadcast_arrays(rows, columns)
    check_array_size(len(rows), height * width)
    cells = blocks_at(rows, columns, height, width)
    reach = Area(lowest(rows), lowest(columns), highest(cells[0]), highest(cells[1]))
    if is_barred(workbook, sheet, reach):
        return False
    taken = ~is_blank(sheet.values.gather(*cells))
    places = np.sort((cells[0] * (COLUMNS + 1) + cells[1]).ravel())
    if taken.sum() > len(rows) or (places[1:] == places[:-1]).any():
        return False
    if run in workbook.upkeep.dependants.reached_by([(sheet, reach)]):
        return False
    values = fitted(result, height, width)
    workbook.upkeep.resizes[run] += 1
    workbook.upkeep.spill_changed(run, [reach])
    corners = list(zip(rows.tolist(), columns.tolist()))
    sheet.edited += [Area.cell(*corner) for corner in corners]
    sheet.add_arrays([(run.formula, Area.sized(*corner, height, width)) for corner in corners])
    sheet.values.scatter(*cells, values)
    return True


def fitted(result: Any, height: int, width: int) -> Boxed:
    """What a block of this size holds of the result, for each cell of the batch."""
    values = as_array(result)[:, :height, :width]
    return padded_to(np.where(is_blank(values), 0.0, values), height, width)


def is_barred(workbook: "Workbook", sheet: Sheet, area: Area) -> bool:
    """Whether nothing can spill here, even if the cells are empty."""
    if not area.on_sheet or sheet.has_merged_cells_in(area):
        return True
    tables = workbook.names.tables.values()
    return any(table.sheet is sheet and area.overlap(table.area) for table in tables)


def vacate(sheet: Sheet, run: Run, area: Area) -> None:
    """Empty the cells of an area that the run spilled into."""
    ours = sheet.owners.read(area) == run.id
    for grid in (sheet.values, sheet.owners):
        grid.write(area, np.where(ours, BLANK, grid.read(area)))


def _on_its_own(cell: Cell) -> Run:
    """A cell of a filled run that turns out to spill becomes a run by itself."""
    run, row, column = cell
    run.sheet.edited.append(Area.cell(row, column))
    return run.sheet.add_array(run.formula, Area.cell(row, column))


def _is_free(workbook: "Workbook", run: Run, area: Area) -> bool:
    sheet = run.sheet
    return not is_barred(workbook, sheet, area) and all(
        (is_blank(sheet.read(part)) | (sheet.owners.read(part) == run.id)).all()
        for part in sheet.values.blocks(area)
    )


def _resize(workbook: "Workbook", run: Run, block: Area) -> list[Area]:
    """Give the run this block, and return the areas that it gained or lost."""
    sheet, old = run.sheet, run.block or block
    if old == block:
        return []
    workbook.upkeep.resizes[run] += 1
    if workbook.upkeep.resizes[run] > _MOST_RESIZES:
        raise Unsupported("the size of its result never settles")

    def resize() -> None:
        for area in old.without(block):
            vacate(sheet, run, area)
        sheet.owners.write(block, float(run.id))
        sheet.edited.append(Area.cell(block.top, block.left))
        run.block = block

    workbook.upkeep.atomically(resize)
    workbook.upkeep.edits += 1
    return old.without(block) + block.without(old)
