"""A column together with the neighbours that help to tell what its rows are."""

import numpy as np

from sheetfit.data.detection.cell_kinds import classify_cells, numbers_in
from sheetfit.data.detection.labels import YEARS
from sheetfit.data.vectors import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.values import Boxed, Mask, is_blank, is_text

_NEIGHBOURS = 3  # columns on each side; more seldom tell anything new
_OPENING = 5  # rows with numbers, which show what a row of data is like
_SAMPLE = 30  # first cells, which tell a column's kind, since other things may stand further down


class Excerpt:
    """A column and its neighbours, read once. Arrays are shaped (columns, rows) or (rows,).

    `cells` holds all the columns, and `own` is the index of the one asked about. `measures` are
    the indexes of the table's numeric columns; `values`, `numbers`, `words` and `blank` are theirs.
    """

    def __init__(self, workbook: Workbook, line: Vector, label: Vector | None) -> None:
        self.workbook, self.line = workbook, line
        top = label.first if label else max(line.first - 1, 1)
        table = line.between(top, line.first + 1).adjoining()
        near = range(max(table.start - 1, 1), table.stop + 1)  # a label may lack a header
        places = sorted({*near[:2], *(p for p in near if abs(p - line.place) <= _NEIGHBOURS)})
        self.columns = [c for p in places if (c := line._replace(place=p)).area.on_sheet]
        self.cells = np.array([column.read() for column in self.columns])
        self.own = places.index(line.place)
        self.contents = classify_cells(workbook, self.cells[self.own])
        self.is_numeric = _is_numeric(workbook, self.cells[self.own])
        self.measures = [
            index
            for index, column in enumerate(self.columns)
            if column.place in table and _is_numeric(workbook, self.cells[index])
        ] or [self.own]
        kinds = [classify_cells(workbook, self.cells[index]) for index in self.measures]
        self.blank, self.numbers, self.words = (np.array(masks) for masks in zip(*kinds))
        self.values = np.array([numbers_in(workbook, self.cells[i]) for i in self.measures])
        self._take_years_as_words()
        self.has_number: Mask = np.asarray(self.numbers.any(axis=0))
        self.first = int(self.has_number.argmax())  # the first row with a number
        self.heads = [c.between(top, line.first + self.first - 1).read() for c in self.columns]
        self.is_formula = _formulas(line)  # of its own column
        self.labels = is_text(self.cells[: self.measures[0] + 1])  # text left of the numbers
        self.labels[-1] = self.words[0]
        self.is_regular, self.is_alike = self._rows_like(self._typical_row())

    def precedents(self, column: int, row: int) -> list[Area]:
        """The cells of the same sheet that a cell's formula refers to."""
        sheet, place = self.line.sheet, self.columns[column].at(self.line.first + row).area
        read = self.workbook.precedents(sheet, place.top, place.left)
        return [address.area for address in read if address.sheet == sheet.name]

    def _typical_row(self) -> int:
        """The index of a typical row of data. The first may be a total, or a starting value."""
        rows = np.flatnonzero(self.has_number)[:_OPENING]
        counts = self.numbers[:, rows].sum(axis=0)
        fullest = rows[counts == counts.max(initial=0)]
        return int(fullest[len(fullest) // 2]) if len(fullest) else 0

    def _rows_like(self, typical: int) -> tuple[Mask, Mask]:
        """Masks of the rows that resemble the typical one: regular ones, and those alike.

        A regular row has numbers side by side, and no label where the typical row has none.
        One that is alike also has formulas in the same columns.
        """
        counts = self.numbers.sum(axis=0, dtype=np.int8)
        is_regular = counts >= min(2, counts[typical])
        is_regular &= ~self.labels[~self.labels[:, typical]].any(axis=0)
        formulas = np.array([_formulas(self.columns[index]) for index in self.measures])
        differs = (formulas != formulas[:, [typical]]) & self.numbers & self.numbers[:, [typical]]
        return is_regular, is_regular & ~differs.any(axis=0)

    def _take_years_as_words(self) -> None:
        """Mark each row of years that stands over other numbers as words, since it is a header."""
        if len(self.measures) == 1:
            return
        is_year = (self.values >= YEARS.start) & (self.values < YEARS.stop)
        rows = np.flatnonzero(is_year[:, :-1].all(axis=0) & ~is_year[:, 1:].all(axis=0))
        rows = rows[(rows == 0) | ~self.numbers[:, rows - 1].any(axis=0)]
        steps = np.abs(np.diff(self.values[:, rows], axis=0))
        rows = rows[np.isin(steps, (0, 1)).all(axis=0)]
        self.numbers[:, rows], self.words[:, rows] = False, True


def _formulas(line: Vector) -> Mask:
    return line.sheet.has_formula(line.area).ravel()


def _is_numeric(workbook: Workbook, cells: Boxed) -> bool:
    """True if a column's first cells are mostly numbers, or begin with two."""
    sample = cells[:_SAMPLE]
    if is_blank(sample).any():
        sample = cells[~is_blank(cells)][:_SAMPLE]
    contents = classify_cells(workbook, sample)
    leading = contents.numbers[contents.numbers | contents.words][:2]
    return contents.is_numeric or bool(len(leading) and leading.all())
