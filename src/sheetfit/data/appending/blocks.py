"""The block of a sheet that new rows go under: where it ends, and which columns belong to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.detection import heading_of, starting_at
from sheetfit.data.lines import Vector
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.runs import Formula
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area, true_spans
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Reference, walk
from sheetfit.values import BLANK, Boxed, is_blank, is_number


class Block(NamedTuple):
    sheet: Sheet
    top: int  # the first row of data
    last: int  # the last row of data; a table may have empty rows after it
    columns: list[int]
    table: Table | None = None
    has_unclear_end: bool = False  # its last row may be a total, or belong to another table

    @property
    def bottom(self) -> int:
        return self.table.data.bottom if self.table else self.last

    @property
    def totals_rows(self) -> int:
        return self.table.totals_rows if self.table else 0

    @property
    def area(self) -> Area:
        return Area(self.top, self.columns[0], self.bottom, self.columns[-1])

    def typed(self, column: int) -> Boxed:
        return typed_in(self.sheet, Area(self.top, column, self.bottom, column))[:, 0]


def typed_in(sheet: Sheet, area: Area) -> Boxed:
    """The constants of an area, with blanks for its formulas."""
    return np.where(is_number(sheet.owners.read(area)), BLANK, sheet.read(area))


def areas_on(sheet: Sheet, addresses: Sequence[Address]) -> list[Area]:
    return [address.area for address in addresses if address.sheet == sheet.name]


def area_of(reference: Reference) -> Area:
    top, bottom = sorted((reference.top, reference.bottom))
    left, right = sorted((reference.left, reference.right))
    return Area(top, left, bottom, right)


def references_in(formula: Formula) -> list[Reference]:
    try:
        return [node for node in walk(formula.tree) if type(node) is Reference]
    except FormulaError:
        return []


def block_of(table: Table) -> Block:
    data = table.data
    rows = np.flatnonzero(~is_blank(typed_in(table.sheet, data)).all(axis=1))
    last = data.top + int(rows[-1]) if len(rows) else data.top - 1
    return Block(table.sheet, data.top, last, list(range(data.left, data.right + 1)), table)


def block_under(
    workbook: Workbook, sheet: Sheet, row: int, columns: list[int], leave: Sequence[Address]
) -> Block | None:
    """The data below a row, with the neighbouring columns that go with it."""
    if table := workbook.names.table_at(sheet, row + 1, columns[0]):
        return block_of(table)
    rows = _rows_of_data(workbook, sheet, row + 1, columns, leave)
    if rows is None:
        return None
    top, last, has_unclear_end = rows
    block = Block(sheet, top, last, columns, None, has_unclear_end)
    between = [c for c in range(columns[0], columns[-1]) if _goes_with(block, c)]
    beside = [*_neighbours(block, columns[0], -1), *_neighbours(block, columns[-1], 1)]
    return block._replace(columns=sorted({*columns, *between, *beside}))


def blocks_on(workbook: Workbook, sheet: Sheet, leave: Sequence[Address]) -> list[Block]:
    """Tables, and blocks that hold a column of typed numbers."""
    blocks = [block_of(table) for table in workbook.names.tables.values() if table.sheet is sheet]
    for area, _ in sheet.values.columns():
        numbers = true_spans(is_number(typed_in(sheet, area)[:, 0]), area.top)
        for top in (first for first, last in numbers if last > first):
            first = Vector(sheet, False, area.left, top, top)
            top += heading_of(workbook, first) == first
            known = [*areas_on(sheet, leave), *(block.area for block in blocks)]
            if any(other.holds(top, area.left) for other in known):
                continue
            if lead := block_under(workbook, sheet, top - 1, [area.left], leave):
                typed = [c for c in lead.columns if not is_blank(lead.typed(c)).all()]
                blocks.append(block_under(workbook, sheet, top - 1, typed, leave) or lead)
    return blocks


def _rows_of_data(
    workbook: Workbook, sheet: Sheet, top: int, columns: list[int], leave: Sequence[Address]
) -> tuple[int, int, bool] | None:
    """The first and last row as a fit finds them, and whether the last one's role is unclear.

    Formulas that are filled ahead do not count.
    """
    starts = [Vector(sheet, False, column, top, top) for column in columns]
    found = [source for start in starts if (source := starting_at(workbook, start, None, leave))]
    typed = [source for source in found if not is_blank(typed_in(sheet, source.line.area)).all()]
    if not typed:
        return None
    last = max(source.line.last for source in typed)
    for line, _, notes, *_ in typed:
        derived = [cells.area.top for note in notes for cells in note.addresses]
        last = min([last, *(row - 1 for row in derived if row > line.last)])
        top += top == line.first and any(note.kind == "title" for note in notes)
    is_empty = is_blank(sheet.read(Area(top, columns[0], last, columns[-1]))).all(axis=1)
    is_unclear = any(source.noted("unclear")[-1] for source in typed if source.line.last == last)
    return top + int(is_empty.argmin()), last, is_unclear


def _neighbours(block: Block, edge: int, step: int) -> Iterator[int]:
    while 1 <= (edge := edge + step) <= limits.COLUMNS and _goes_with(block, edge):
        yield edge


def _goes_with(block: Block, column: int) -> bool:
    """It is typed in beside most of the data, and does not go on below."""
    goes_on = not is_blank(typed_in(block.sheet, Area.cell(block.last + 1, column))).all()
    return not goes_on and bool((~is_blank(block.typed(column))).mean() > 0.5)
