"""The footer of a block: the totals and all else under it, which move when it changes length."""

from collections.abc import Iterable, Sequence

import numpy as np

from sheetfit import limits
from sheetfit.data.appending.blocks import DataBlock
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area, true_spans
from sheetfit.values import is_blank
from sheetfit.xlsx.cell_shifts import CellShift


def shifts_for(
    workbook: Workbook, block: DataBlock, columns: Sequence[int], count: int, wholes: Iterable[Area]
) -> list[CellShift]:
    """The shifts that give the columns `count` more rows at the block's end, or fewer.

    What stands beside the data stays. The `wholes`, such as reports, move whole or not at all.
    """
    footer = _Footer(workbook, block, wholes)
    moving = footer.columns_moving_with(set(columns))
    obstacle = footer.obstacle(moving, set(columns), count)
    if obstacle and count > 0:
        raise SheetfitError("template.cannot_move", cells=Address(block.sheet.name, obstacle))
    if moving and not obstacle:
        bottom = footer.last_row(moving)
    else:  # the rows that go leave a gap, but a totals row keeps to its table
        moving, bottom = set(columns), block.last + block.totals_rows
    if bottom + count >= limits.ROWS:
        raise SheetfitError("append.sheet_full", sheet=block.sheet.name)
    shifts = []
    for left, right in true_spans(np.isin(np.arange(max(moving) + 1), list(moving))):
        deleted = Area(block.last + count + 1, left, block.last, right) if count < 0 else None
        moved = Area(block.last + 1, left, bottom, right)
        shifts.append(CellShift(block.sheet, moved, count, deleted))
    return shifts


class _Footer:
    """The cells under a block of data, which move when its length changes."""

    def __init__(self, workbook: Workbook, block: DataBlock, wholes: Iterable[Area]) -> None:
        sheet, cut = block.sheet, block.last
        self.block, self.extent = block, sheet.extent or block.area
        own = block.table.name if block.table else None
        tables = [
            t.area for t in workbook.names.tables.values() if t.sheet is sheet and t.name != own
        ]
        arrays = [run.block for run in sheet.runs if run.block and run.owned().all()]
        areas = [*wholes, *tables, *arrays, *sheet.merged]
        self.under = [area for area in areas if area.top > cut]
        self.across = [area for area in areas if area.top <= cut < area.bottom]
        self._rows: dict[int, set[int]] = {}

    def columns_moving_with(self, columns: set[int]) -> set[int]:
        """The columns with those that the footer reaches into; none if there is no footer."""
        if not any(map(self._rows_under, columns)):
            return set()
        moving, unseen = set(columns), list(columns)
        for column in unseen:
            joined = {
                c for c in (column - 1, column + 1) if c not in moving and self._joins(c, column)
            }
            for area in self.under:
                if area.left <= column <= area.right:
                    joined.update(range(area.left, area.right + 1))
            unseen += joined - moving
            moving |= joined
        return moving

    def obstacle(self, moving: set[int], own: set[int], count: int) -> Area | None:
        """The first cells that moving these columns would cut through, or cover."""
        for area in self.across:
            if not moving.isdisjoint(range(area.left, area.right + 1)):
                return area
        last = self.block.last
        for column in sorted(moving - own):
            covered = Area(last + count + 1, column, last, column)
            if self._goes_on(column) or (count < 0 and self._holds_any(covered)):
                return Area.cell(last, column)
        return None

    def last_row(self, columns: set[int]) -> int:
        rows = [max(self._rows_under(column), default=0) for column in columns]
        return max(rows + [area.bottom for area in self.under if area.left in columns])

    def _joins(self, column: int, neighbour: int) -> bool:
        """True if a column has nothing beside the data, or adjoins its neighbour under them."""
        if not self.extent.left <= column <= self.extent.right or self._goes_on(column):
            return False
        if any(area.left <= column <= area.right for area in self.across):
            return False
        if not self._holds_any(Area(self.block.top, column, self.block.last, column)):
            return True
        return bool(self._rows_under(column) & self._rows_under(neighbour))

    def _goes_on(self, column: int) -> bool:
        """True if a column has something both in the data's last row and in the next."""
        cell = Area.cell(self.block.last, column)
        return self._holds_any(cell) and self._holds_any(cell.moved(1, 0))

    def _holds_any(self, area: Area) -> bool:
        return not all(is_blank(values).all() for _, values in self.block.sheet.columns(area))

    def _rows_under(self, column: int) -> set[int]:
        """The rows under the block in which a column holds something."""
        if column not in self._rows:
            under = Area(self.block.last + 1, column, limits.ROWS, column)
            self._rows[column] = set(self.block.sheet.values.filled_cells(under)[0].tolist())
        return self._rows[column]
