"""Formulas on other sheets that read the data row by row, and so gain rows when the data do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sheetfit.data.appending.blocks import Block, area_of, areas_on, references_in
from sheetfit.data.appending.filled import filled_columns, repeats_above
from sheetfit.data.appending.growth import Growth
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.values import is_number


def follower_on(
    workbook: Workbook, sheet: Sheet, growths: Sequence[Growth], leave: Sequence[Address]
) -> Block | None:
    """The columns that are filled down as far as the data that grow, and need nothing else."""
    left, ends = areas_on(sheet, leave), defaultdict(list)
    for fill in _fills(sheet):
        if workbook.names.table_at(sheet, fill.bottom, fill.left) or any(map(fill.overlap, left)):
            continue
        if any(_ends_with(growth, sheet, fill.bottom, fill.left) for growth in growths):
            ends[fill.bottom].append(fill)
    if len(ends) != 1:
        return None
    [(last, fills)] = ends.items()
    block = Block(sheet, min(fill.top for fill in fills), last, sorted(f.left for f in fills))
    columns = {*block.columns, *filled_columns(block, left)}
    while needy := {c for c in columns if _needs_more(sheet, last, c, columns, growths)}:
        columns -= needy
    return block._replace(columns=sorted(columns)) if columns & {*block.columns} else None


def _fills(sheet: Sheet) -> Iterator[Area]:
    """Each unbroken stretch of formulas whose last one is filled down from the one above."""
    for part, owners in sheet.owners.columns():
        edges = np.flatnonzero(np.diff(is_number(owners), prepend=False, append=False)) + part.top
        for top, stop in edges.reshape(-1, 2).tolist():
            if stop - top > 1 and repeats_above(sheet, stop - 1, part.left):
                yield part._replace(top=top, bottom=stop - 1)


def _moving_ranges(sheet: Sheet, row: int, column: int) -> Iterator[Address]:
    """What a cell reads through references whose last row has no $."""
    if (run := sheet.run_at(row, column)) is None:
        return
    down, across = row - run.formula.row, column - run.formula.column
    for reference in references_in(run.formula):
        if not reference.fixed[2]:
            area = area_of(reference).moved(down, 0 if reference.fixed[1] else across)
            yield Address((reference.sheet or sheet.name).lower(), area)


def _is_in(growth: Growth, address: Address) -> bool:
    name, area = address
    is_here = name == growth.block.sheet.name.lower() and area.bottom <= growth.block.last
    return is_here and area.left in growth.columns and area.right in growth.columns


def _ends_with(growth: Growth, sheet: Sheet, row: int, column: int) -> bool:
    return any(
        _is_in(growth, address) and address.area.bottom == growth.block.last
        for address in _moving_ranges(sheet, row, column)
    )


def _needs_more(
    sheet: Sheet, row: int, column: int, columns: set[int], growths: Sequence[Growth]
) -> bool:
    """True if its next rows would read cells that get no new rows, and take them for zeros."""
    for address in _moving_ranges(sheet, row, column):
        name, area = address
        is_own = name == sheet.name.lower() and {area.left, area.right} <= columns
        if not is_own and not any(_is_in(growth, address) for growth in growths):
            return True
    return False
