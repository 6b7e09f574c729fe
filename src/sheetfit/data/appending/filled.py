"""The columns of formulas that are filled down beside the data."""

from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit import limits
from sheetfit.data.appending.blocks import DataBlock, references_in
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.shifting import relative_key
from sheetfit.values import is_blank


def filled_columns(block: DataBlock, reports: Sequence[Area]) -> dict[int, int]:
    """The columns of formulas beside the data, each with the last row that it is filled to."""
    sheet, bottom = block.sheet, block.bottom
    _, ends = sheet.formula_cells(Area(bottom, 1, bottom, limits.COLUMNS))
    free = [c for c in ends.tolist() if not any(area.holds(bottom, c) for area in reports)]
    runs = {column: sheet.run_at(bottom, column) for column in free}
    filled = {c: run for c, run in runs.items() if run and _is_filled(run, c, block)}
    columns = set(block.columns)
    while joining := {c for c in filled.keys() - columns if _follows(filled[c], c, block, columns)}:
        columns |= joining
    found = {column: _last_filled(block, column) for column in filled if column in columns}
    return {column: bottom for column in block.columns if calculated_run(block, column)} | found


def calculated_run(block: DataBlock, column: int) -> Run | None:
    """The formula of most cells in a table's column. New rows get it, whatever the last row has."""
    if block.table is None:
        return None
    cells = Area(block.top, column, block.bottom, column)
    run_ids = block.sheet.run_ids(cells)
    ids, counts = np.unique(run_ids[run_ids >= 0], return_counts=True)
    if 2 * counts.max(initial=0) <= cells.height:
        return None
    return block.sheet.runs[int(ids[counts.argmax()])]


def unfilled_columns(block: DataBlock, new: Area, reports: Sequence[Area]) -> Iterator[Area]:
    """Columns of formulas that read the data row by row, and have nothing in the new rows."""
    sheet, rows = block.sheet, Area(block.top, 1, block.bottom, limits.COLUMNS)
    formula_rows, formula_columns = sheet.formula_cells(rows)
    columns, starts, counts = np.unique(formula_columns, return_index=True, return_counts=True)
    for column, start, count in zip(columns.tolist(), starts, counts):
        top, bottom = formula_rows[[start, start + count - 1]].tolist()
        part = Area(top, column, bottom, column)
        if 2 * count <= max(rows.height, 2) or any(map(part.overlap, reports)):
            continue
        run = sheet.run_at(part.bottom, part.left)
        if run is None or not is_blank(sheet.read(Area.cell(new.bottom, part.left))).all():
            continue
        if any(
            reference.top == reference.bottom == run.formula.row
            and reference.sheet is None
            and new.left <= reference.left <= new.right
            for reference in references_in(run.formula)
        ):
            yield part


def _is_filled(run: Run, column: int, block: DataBlock) -> bool:
    """True if a column's last formula goes down with the data: filled, or an array like TREND."""
    if run.block and (run.block.top, run.block.bottom) == (block.top, block.bottom):
        return True
    is_only_row = block.table is not None and block.top == block.bottom
    return is_only_row or repeats_above(block.sheet, block.bottom, column)


def repeats_above(sheet: Sheet, row: int, column: int) -> bool:
    """True if the cell's formula is filled down from the one above."""
    run, above = sheet.run_at(row, column), sheet.run_at(row - 1, column)
    if run is None or above is None or (run.block and run.block.size > 1):
        return False
    if run is above:
        return True
    own, upper = (relative_key(f.text, f.row, f.column) for f in (run.formula, above.formula))
    return own == upper


def _follows(run: Run, column: int, block: DataBlock, columns: set[int]) -> bool:
    """True if a column of formulas adjoins the data from top to bottom, or reads them by row."""
    if columns & {column - 1, column + 1} and block.sheet.run_at(block.top + 1, column):
        return True
    across = 0 if run.block else column - run.formula.column
    return any(
        reference.left + (0 if reference.fixed[1] else across) in columns
        and (reference.sheet or block.sheet.name).lower() == block.sheet.name.lower()
        and (run.block is not None or not reference.fixed[2])
        for reference in references_in(run.formula)
    )


def last_prepared_row(block: DataBlock) -> int:
    """The last row of a block that has no data yet, by the formulas that await them.

    It is where the fill beside it ends, or else the first range that starts in its first row.
    """
    sheet, first = block.sheet, block.area
    if sheet.run_at(block.top, first.right + 1):
        return _last_filled(block, first.right + 1)
    read = (r.area for run in sheet.runs for r in references_in(run.formula) if not r.sheet)
    ends = [a.bottom for a in read if a.top == block.top and a.height > 1 and a.overlap(first)]
    area = first._replace(bottom=min(ends, default=block.top))
    return block.top if area.bottom == limits.ROWS or sheet.used(area) else area.bottom


def _last_filled(block: DataBlock, column: int) -> int:
    """The last row that a column's formula is filled to, which may lie beyond the data."""
    row = block.bottom
    while not block.totals_rows and repeats_above(block.sheet, row + 1, column):
        row += 1
    return row
