"""The block of a sheet that new rows go under: where it ends, and which columns belong to it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.data.detection import find_data, heading_of, is_in_summary
from sheetfit.data.detection.numeric_runs import numeric_runs
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import AddressSet, Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Reference, references
from sheetfit.values import Boxed, is_blank

# What `block_under` has found, which holds for every unedited copy of one workbook.
FoundRows: TypeAlias = dict[tuple[int, ...], tuple[int, int, bool] | None]


class DataBlock(NamedTuple):
    """The rows and columns of data that new rows go under: an Excel table, or a plain range."""

    sheet: Sheet
    top: int  # the first row of data
    last: int  # the last row of data; a table may have empty rows after it
    columns: list[int]
    table: Table | None = None
    has_unclear_end: bool = False  # its last row may be a total, or belong to another table

    @property
    def bottom(self) -> int:
        """Its last row, with the empty rows that a table has after its data."""
        return self.table.data.bottom if self.table else self.last

    @property
    def totals_rows(self) -> int:
        return self.table.totals_rows if self.table else 0

    @property
    def area(self) -> Area:
        return Area(self.top, self.columns[0], self.bottom, self.columns[-1])

    @property
    def typed_columns(self) -> list[int]:
        """Its columns that hold any constants."""
        return [c for c in self.columns if not is_blank(self.constants(c)).all()]

    @property
    def is_summary(self) -> bool:
        row = self.top - 1
        return is_in_summary(Vector(self.sheet, False, self.columns[-1], row, row))

    def constants(self, column: int) -> Boxed:
        return self.sheet.read_constants(Area(self.top, column, self.bottom, column))[:, 0]


def references_in(formula: Formula) -> list[Reference]:
    """A formula's references; none if it cannot be parsed."""
    try:
        return references(formula.tree)
    except FormulaError:
        return []


def block_of(table: Table) -> DataBlock:
    """The block of an Excel table's data."""
    data = table.data
    rows = np.flatnonzero(~is_blank(table.sheet.read_constants(data)).all(axis=1))
    last = data.top + int(rows[-1]) if len(rows) else data.top - 1
    return DataBlock(table.sheet, data.top, last, list(range(data.left, data.right + 1)), table)


def block_under(
    workbook: Workbook,
    sheet: Sheet,
    row: int,
    columns: list[int],
    excluded: AddressSet,
    found: FoundRows | None = None,
) -> DataBlock | None:
    """The data below a row, with the neighbouring columns that go with it."""
    if table := workbook.names.table_at(sheet, row + 1, columns[0]):
        return block_of(table)
    found, key = {} if found is None else found, (sheet.index, row, *columns)
    if key not in found:
        found[key] = _rows_of_data(workbook, sheet, row + 1, columns, excluded)
    if (rows := found[key]) is None:
        return None
    top, last, has_unclear_end = rows
    block = DataBlock(sheet, top, last, columns, None, has_unclear_end)
    between = [c for c in range(columns[0], columns[-1]) if _goes_with(block, c)]
    beside = [*_neighbours(block, columns[0], -1), *_neighbours(block, columns[-1], 1)]
    return block._replace(columns=sorted({*columns, *between, *beside}))


def blocks_on(workbook: Workbook, sheet: Sheet, excluded: AddressSet) -> list[DataBlock]:
    """A sheet's Excel tables, and its plain ranges that hold a column of typed numbers."""
    blocks = [block_of(table) for table in workbook.names.tables.values() if table.sheet is sheet]
    for run in numeric_runs(sheet, shortest=2, constants_only=True):
        first = run.at(run.first)
        header = run.first if heading_of(workbook, first) == first else run.first - 1
        known = [*excluded.on(sheet.name), *(block.area for block in blocks)]
        if any(other.holds(header + 1, run.place) for other in known):
            continue
        if lead := block_under(workbook, sheet, header, [run.place], excluded):
            blocks.append(
                block_under(workbook, sheet, header, lead.typed_columns, excluded) or lead
            )
    return blocks


def _rows_of_data(
    workbook: Workbook, sheet: Sheet, top: int, columns: list[int], excluded: AddressSet
) -> tuple[int, int, bool] | None:
    """The first and last row as a fit finds them, and whether the last one's role is unclear.

    Formulas that are filled ahead do not count.
    """
    starts = [Vector(sheet, False, column, top, top) for column in columns]
    found = [source for start in starts if (source := find_data(workbook, start, None, excluded))]
    typed = [
        source for source in found if not is_blank(sheet.read_constants(source.line.area)).all()
    ]
    if not typed:
        return None
    last = max(source.line.last for source in typed)
    for line, _, notes, *_ in typed:
        derived = [cells.area.top for note in notes for cells in note.addresses]
        last = min([last, *(row - 1 for row in derived if row > line.last)])
        if top == line.first and any(note.kind == "title" for note in notes):
            top += 1
    is_empty = is_blank(sheet.read(Area(top, columns[0], last, columns[-1]))).all(axis=1)
    is_unclear = any(source.noted("unclear")[-1] for source in typed if source.line.last == last)
    return top + int(is_empty.argmin()), last, is_unclear


def _neighbours(block: DataBlock, edge: int, step: int) -> Iterator[int]:
    """The columns on one side of an edge that go with the block, up to one that does not."""
    columns = range(edge + step, limits.COLUMNS + 1 if step > 0 else 0, step)
    return takewhile(lambda column: _goes_with(block, column), columns)


def _goes_with(block: DataBlock, column: int) -> bool:
    """True if the column is typed in beside most of the data, and does not go on below."""
    goes_on = not is_blank(block.sheet.read_constants(Area.cell(block.last + 1, column))).all()
    return not goes_on and bool((~is_blank(block.constants(column))).mean() > 0.5)
