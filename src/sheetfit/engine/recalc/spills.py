"""Putting an array result into cells: a fixed block, or a spill that takes the cells it needs."""

from collections import Counter

import numpy as np

from sheetfit.engine.evaluation.storing import block_values
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.grid import blocks_at, bounds_of
from sheetfit.engine.model.names import Names
from sheetfit.engine.model.sheet import FormulaCell, Run, Sheet
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.formula.address import Area
from sheetfit.functions.caller import Place, check_array_size
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.signals import Unsupported
from sheetfit.limits import COLUMNS
from sheetfit.values import SPILL, is_blank

_MOST_RESIZES = 30  # in one calculation; a spill that changes more often feeds on its own size


class Spills:
    """Stores array results, and invalidates what reads the cells that a spill gains or loses."""

    def __init__(self, names: Names, invalidation: Invalidation) -> None:
        self._names, self._invalidation = names, invalidation
        self.resizes: Counter[Run] = Counter()

    def store(self, cell: FormulaCell, result: Operand) -> None:
        """Store one formula's result, or #SPILL! if other cells are in its way."""
        run, row, column = cell
        sheet, corner = run.sheet, Area.cell(row, column)
        if run.formula.mode is Mode.ARRAY and (block := run.block):
            sheet.values.write(block, block_values(result, block.height, block.width)[0])
            return
        if run.block is None:  # a cell of a filled formula, which now becomes a run of its own
            sheet.edited.append(corner)
            run = sheet.add_array(run.formula, corner)
        block = Area.sized(row, column, *shape_of(result))
        if block.size > 1 and not self._is_free(run, block):
            # It spills once the way is cleared.
            self._invalidation.dependants.add_dynamic_read(run, sheet, block)
            block, result = corner, SPILL
        values = block_values(result, block.height, block.width)[0]
        changed = self._resize(run, block)
        sheet.values.write(block, values)
        if changed:
            self._invalidation.invalidate_dependants([(sheet, area) for area in changed])

    def store_batch(self, run: Run, rows: Place, columns: Place, result: Operand) -> bool:
        """Spill from each cell of a batch. Returns False, and stores nothing, if any is blocked."""
        sheet, (height, width) = run.sheet, shape_of(result)
        rows, columns = np.broadcast_arrays(rows, columns)
        check_array_size(len(rows), height * width)
        cells = blocks_at(rows, columns, height, width)
        bounds = bounds_of(*cells)
        if is_barred(self._names, sheet, bounds):
            return False
        is_taken = ~is_blank(sheet.values.gather(*cells))
        keys = np.sort((cells[0] * (COLUMNS + 1) + cells[1]).ravel())
        if is_taken.sum() > len(rows) or (keys[1:] == keys[:-1]).any():
            return False
        if run in self._invalidation.dependants.reached_by([(sheet, bounds)]):
            return False
        values = block_values(result, height, width)
        self.resizes[run] += 1
        self._invalidation.invalidate_dependants([(sheet, bounds)])
        corners = list(zip(rows.tolist(), columns.tolist()))
        sheet.edited += [Area.cell(*corner) for corner in corners]
        sheet.add_arrays([(run.formula, Area.sized(*corner, height, width)) for corner in corners])
        sheet.values.scatter(*cells, values)
        return True

    def _is_free(self, run: Run, area: Area) -> bool:
        sheet = run.sheet
        if is_barred(self._names, sheet, area):
            return False
        if area == run.block and (sheet.run_ids(area) == run.id).all():
            return True
        return all(
            (is_blank(sheet.read(part)) | (sheet.run_ids(part) == run.id)).all()
            for part in sheet.values.blocks(area)
        )

    def _resize(self, run: Run, block: Area) -> list[Area]:
        """Give the run this block, and return the areas that it gained or lost."""
        sheet, old = run.sheet, run.bounds
        if old == block:
            return []
        self.resizes[run] += 1
        if self.resizes[run] > _MOST_RESIZES:
            raise Unsupported("engine.unstable_spill")

        def change() -> None:
            for area in old.without(block):
                sheet.vacate(run, area)
            sheet.edited.append(Area.cell(block.top, block.left))
            sheet.set_block(run, block)

        self._invalidation.transactions.run(change)
        self._invalidation.edit_count += 1
        return old.without(block) + block.without(old)


def is_barred(names: Names, sheet: Sheet, area: Area) -> bool:
    """True if the sheet's edge, merged cells or a table bar a spill into the area."""
    if not area.on_sheet or sheet.has_merged_cells_in(area):
        return True
    return any(table.sheet is sheet and area.overlap(table.area) for table in names.tables.values())
