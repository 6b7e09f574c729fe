"""Ranges that are calculated and not written, as by OFFSET or INDIRECT, and that miss new rows."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from sheetfit.data.appending.growth import Growth
from sheetfit.data.computed import computed_range
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.tree import Call, Node, Operation, walk
from sheetfit.xlsx.references import ReferenceSite


def falling_short(workbook: Workbook, growth: Growth) -> Iterator[str]:
    """The places whose calculated ranges lack new rows, now that those are in the sheet."""
    for tree, site in growth.formulas_seen:
        computed = [node for node in walk(tree) if _computes_range(node)]
        stops = bool(computed) and _stops_at_old_end(workbook, growth, computed, site)
        if stops or _has_outgrown_block(workbook, growth, site):
            yield site.label


def _computes_range(node: Node) -> bool:
    if type(node) is Operation:
        return node.symbol == ":"
    return type(node) is Call and node.name in ("OFFSET", "INDIRECT")


def _stops_at_old_end(
    workbook: Workbook, growth: Growth, computed: list[Node], site: ReferenceSite
) -> bool:
    """True if a computed range has the last old row, but not the last new one.

    In a filled formula the first and last cell must agree, since a moving window is no fault.
    """
    sheet, cells = site.sheet or growth.block.sheet, site.cells or Area.cell(1, 1)
    if site.run:
        readings = [
            workbook.precedents(sheet, row, cells.left) for row in {cells.top, cells.bottom}
        ]
    else:
        readings = [list(_ranges_of(workbook, sheet, computed))]
    ends = [_last_rows(growth, addresses, is_filled=cells.height > 1) for addresses in readings]
    return any(map(growth.falls_short, set.intersection(*ends)))


def _last_rows(growth: Growth, addresses: Iterable[Address], is_filled: bool) -> set[int]:
    """The last row of each range of the old data. One cell counts only if it is filled down."""
    block = growth.block
    areas = [area for name, area in addresses if name == block.sheet.name and growth.touches(area)]
    return {a.bottom for a in areas if a.top <= block.last and (a.height > 1 or is_filled)}


def _ranges_of(workbook: Workbook, sheet: Sheet, nodes: list[Node]) -> Iterator[Address]:
    for node in nodes:
        with suppress(SheetfitError):
            if found := computed_range(workbook, sheet, node):
                yield found


def _has_outgrown_block(workbook: Workbook, growth: Growth, site: ReferenceSite) -> bool:
    """True for an array formula that had a cell for each result, and now has too few."""
    if not (site.run and site.sheet and site.cells) or site.cells.size == 1:
        return False
    top, left, *_ = site.cells
    run = site.sheet.run_at(top, left)
    if run is None or run.block is None or run.formula.mode is not Mode.ARRAY:
        return False
    with suppress(SheetfitError):
        shape = workbook.evaluate(run.formula.tree, site.sheet, top, left).shape
        lacking = np.subtract(shape, (run.block.height, run.block.width)).max()
        return run is not site.run and 0 < lacking == growth.new_area.height
    return False
