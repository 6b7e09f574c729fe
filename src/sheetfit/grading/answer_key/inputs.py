"""What the key's answers are worked out from: columns of data, and single given numbers."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.lines import NumberColumn, Span, line_at, lines_in
from sheetfit.values import is_text

_SHORTEST_SECOND_TABLE = 5  # fewer numbers are such as the x values to predict at


class KeyInputs(NamedTuple):
    """The data and given numbers that the key's formulas read."""

    tables: list[list[NumberColumn]]  # the longest first
    categories: list[tuple[int, NumberColumn]]  # (table, column of text that formulas read)
    given: list[int]  # other typed numbers that formulas read

    @property
    def series(self) -> list[NumberColumn]:
        return [line for table in self.tables for line in table]

    @property
    def places(self) -> list[range]:
        """The positions of each table's columns within `series`."""
        return [range(*ends) for ends in pairwise(accumulate(map(len, self.tables), initial=0))]


def inputs_of(book: IndexedWorkbook) -> KeyInputs:
    """The key's inputs. Lines with the same ends make one table."""
    lines = lines_in(book, across=False, only_used=not book.has_dynamic_references)
    taken = book.mask(line.address for line in lines)
    lines += [line for line in lines_in(book, True, True) if not taken[line.indexes].any()]
    shortest = min(_SHORTEST_SECOND_TABLE, max((len(line.indexes) for line in lines), default=0))
    by_span: dict[Span, list[NumberColumn]] = {}
    for line in sorted(lines, key=lambda line: -len(line.indexes)):
        if len(line.indexes) >= shortest:
            by_span.setdefault(line.span, []).append(line)
    tables = list(by_span.values())
    in_tables = book.mask(line.address for table in tables for line in table)
    categories = [
        (number, line) for number, table in enumerate(tables) for line in _texts(book, table[0])
    ]
    given = np.flatnonzero(book.is_typed & book.is_read & ~in_tables)
    return KeyInputs(tables, categories, given.tolist())


def parallel_lines(book: IndexedWorkbook, line: NumberColumn) -> list[Address]:
    """The stretch beside a line in each used column, or in each row for a line across."""
    (sheet, area), cells = line.address, book.cells
    here = cells.sheets[:-1] == cells.sheet_names.index(sheet)
    if line.is_across:
        rows = np.unique(cells.rows[:-1][here]).tolist()
        return [Address(sheet, area._replace(top=row, bottom=row)) for row in rows]
    columns = np.unique(cells.columns[:-1][here]).tolist()
    return [Address(sheet, area._replace(left=column, right=column)) for column in columns]


def _texts(book: IndexedWorkbook, beside: NumberColumn) -> list[NumberColumn]:
    """The columns beside a line that mostly hold text which formulas read."""
    words = is_text(book.raw) & book.is_read & ~book.is_calculated & ~book.is_typed
    if words.sum() < len(beside.indexes) / 2:
        return []
    lines = (line_at(book, address) for address in parallel_lines(book, beside))
    return [line for line in lines if words[line.indexes].mean() > 0.5]
