"""Formulas on other sheets that read the data row by row, and so gain rows when the data do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sheetfit.data.appending.blocks import DataBlock, references_in
from sheetfit.data.appending.filled import filled_columns, repeats_above
from sheetfit.data.appending.growth import Growth
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, AddressSet, areas_of_cells


def follower_on(
    workbook: Workbook, sheet: Sheet, growths: Sequence[Growth], reports: AddressSet
) -> DataBlock | None:
    """The block of a sheet's formulas that are filled as far as the growing data they read."""
    left, ends = reports.on(sheet.name), defaultdict(list)
    for fill in areas_of_cells(*sheet.formula_cells()):
        if fill.height == 1 or not repeats_above(sheet, fill.bottom, fill.left):
            continue
        if workbook.names.table_at(sheet, fill.bottom, fill.left) or any(map(fill.overlap, left)):
            continue
        if any(_ends_with(growth, sheet, fill.bottom, fill.left) for growth in growths):
            ends[fill.bottom].append(fill)
    if len(ends) != 1:
        return None
    [(last, fills)] = ends.items()
    block = DataBlock(sheet, min(fill.top for fill in fills), last, sorted(f.left for f in fills))
    columns = {*block.columns, *filled_columns(block, left)}
    while incomplete := {
        c for c in columns if _reads_other_cells(sheet, last, c, columns, growths)
    }:
        columns -= incomplete
    return block._replace(columns=sorted(columns)) if columns & {*block.columns} else None


def _moving_ranges(sheet: Sheet, row: int, column: int) -> Iterator[Address]:
    """The ranges that a cell reads through references whose last row has no $."""
    if (run := sheet.run_at(row, column)) is None:
        return
    down, across = row - run.formula.row, column - run.formula.column
    for reference in references_in(run.formula):
        if not reference.fixed[2]:
            area = reference.area.moved(down, 0 if reference.fixed[1] else across)
            yield Address((reference.sheet or sheet.name).lower(), area)


def _is_in(growth: Growth, address: Address) -> bool:
    """True if the address lies within the old rows and columns of a growing block."""
    name, area = address
    is_here = name == growth.block.sheet.name.lower() and area.bottom <= growth.block.last
    return is_here and area.left in growth.columns and area.right in growth.columns


def _ends_with(growth: Growth, sheet: Sheet, row: int, column: int) -> bool:
    """True if a cell's formula reads the last old row of a growing block."""
    return any(
        _is_in(growth, address) and address.area.bottom == growth.block.last
        for address in _moving_ranges(sheet, row, column)
    )


def _reads_other_cells(
    sheet: Sheet, row: int, column: int, columns: set[int], growths: Sequence[Growth]
) -> bool:
    """True if a column's next rows would read cells that get no new rows, as zeros."""
    for address in _moving_ranges(sheet, row, column):
        name, area = address
        is_own = name == sheet.name.lower() and {area.left, area.right} <= columns
        if not is_own and not any(_is_in(growth, address) for growth in growths):
            return True
    return False
