"""Cells that may be the answer to an item: by their label, their place or their values."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sheetfit.formula.address import Address, Area
from sheetfit.grading.answer_key.items import Item, sides_of
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.cells import NOWHERE
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, label_key, shared_words
from sheetfit.grading.workbook.lines import lines_in
from sheetfit.values import Boxed, Ints, Mask, bits

_SIDES = (BESIDE, UNDER)
_LONGEST_LABEL = 16  # letters; a longer text is more likely an answer in words
_MOST_STARTS = 40  # candidates for one item, since each may cost a calculation
_MOST_SPACERS = 5  # empty rows within one answer
_ROUNDED_SHARE = 0.051  # the most that rounding to two digits changes a value
_OTHER_SHEET = 10**7  # a distance beyond any within one sheet
_LONGEST_LIST = 6  # of typed answers under each other, with no labels to tell them from data


class AnswerSearch:
    """The search of one submission for the cells that may answer each item."""

    def __init__(self, key: Key, book: IndexedWorkbook, alignment: Alignment, given: Mask) -> None:
        self._key, self._book, self._alignment = key, book, alignment
        self._known_headings: dict[Item, list[str]] = {}
        # A cell that no item has taken, and that is not data, a label or empty.
        self.is_free = book.is_answerable & ~given & ~book.in_equation
        for sheet in key.private_sheets.intersection(book.sheet_names):
            self.is_free &= book.cells.sheets != book.cells.sheet_names.index(sheet)

    def named(self, item: Item, size: int) -> list[Ints]:
        """The free answers beside the item's label. They may have fewer cells than the item."""
        labels = self._book.labels
        starts = [cell for cell in labels.labelled(item.label, item.side) if self.is_free[cell]]
        if not starts:  # the block may be turned the other way
            turned = labels.labelled(item.label, UNDER if item.side == BESIDE else BESIDE)
            starts = [
                cell for cell in turned if self.is_free[cell] and not self._is_labelled(cell, item)
            ]
        return [self._best_shape(start, item, size) for start in starts[:_MOST_STARTS]]

    def placed(self, item: Item, size: int) -> Ints | None:
        """The free answer where the item is expected."""
        start = self._expected_start(item)
        return self._best_shape(start, item, size) if self.is_free[start] else None

    def headed(self, item: Item, size: int) -> list[Ints]:
        """The free answers beside or under any of the item's headings."""
        labels = self._book.labels
        headings = map(label_key, self._headings(item))
        starts = [cell for words in headings for s in _SIDES for cell in labels.labelled(words, s)]
        return self.nearest(item, size, starts)

    def like(self, item: Item, right: Boxed, values: Boxed, among: Mask) -> Iterator[Ints]:
        """Answers of the right size whose first value is about right in each of these trials."""
        tolerance, starts = self._key.tolerance(item), np.flatnonzero(among)
        for trial, wanted in enumerate(right):
            own = values[trial, starts]
            if not np.isnan(wanted[0]):
                reach = (_ROUNDED_SHARE + tolerance.relative) * np.fmax.reduce(np.abs(wanted))
                starts = starts[np.abs(own - wanted[0]) <= reach + tolerance.absolute + 1e-14]
            elif trial == 0:
                starts = starts[bits(own) == bits(wanted)[0]]
        if len(starts) > _MOST_STARTS:
            off = (np.abs(values[0, starts] - right[0, 0]) / (abs(right[0, 0]) or 1)).round(3)
            starts = starts[np.lexsort((self.distance(item, starts), off))[:_MOST_STARTS]]
        for start in starts.tolist():
            yield from self._whole_shapes(start, item, right.shape[1], among)

    def others(self, item: Item, size: int) -> list[Ints]:
        """The free formulas and lone numbers of this size, the nearest first."""
        book = self._book
        chosen = self._is_first & (self._sizes == size)
        if size == 1:
            is_given = book.is_read & np.isin(book.values, list(self._key.numbers))
            chosen |= book.is_typed & self.is_alone & ~is_given & ~book.in_tool
        return self.nearest(item, size, np.flatnonzero(chosen))

    def nearest(self, item: Item, size: int, cells: Ints | Sequence[int]) -> list[Ints]:
        """The free answers that start in these cells, the nearest to the item's place first."""
        starts = np.array(cells, int)
        starts = starts[self.is_free[starts]]
        if size > 1:  # a lone formula is not the start of a column
            starts = starts[(self._sizes[starts] != 1) | (size <= _LONGEST_LIST)]
        starts = starts[np.argsort(self.distance(item, starts), kind="stable")][:_MOST_STARTS]
        return [self._best_shape(start, item, size) for start in starts.tolist()]

    def awaited(self, item: Item) -> Address | None:
        """The empty cell where the item's answer belongs, if a formula refers to it."""
        book, places = self._book, []
        if item.formula is None or item.address.area.size > 1:
            return None
        for label in book.labels.places.get(item.label, ()):
            sheet, row, column = book.cells.place(label)
            places += [Address(sheet, Area.cell(row + s.down, column + s.across)) for s in _SIDES]
        for where in places or [self._alignment.expected(item.address).address]:
            if where in book.reaches and not book.is_answerable[book.cells.line(where)].any():
                return None if self.named(item, 1) else where
        return None

    def written(self, item: Item) -> int | None:
        """The cell with the student's own words, if such stand where the answer should be."""
        labels, theirs = self._book.labels, self._key.book.labels.places
        sides = (item.side, *_SIDES) if item.address.area.size == 1 else (item.side,)
        places = [cell for side in sides for cell in labels.labelled(item.label, side)]
        is_gap = not labels.labelled(item.label, item.side)
        start = self._expected_start(item)
        is_asked = bool(labels.of(start, item.side)) == bool(self._headings(item))
        is_answer = is_asked and self.is_in_place(item, np.array([start]))
        for index in places or ([start] if is_answer else []):
            words = label_key(labels.texts.get(index, ""))
            heads = any(self._is_taken(labels.next_to(index, side)) for side in _SIDES)
            is_label = heads and (is_gap if places else len(words) < _LONGEST_LABEL)
            if words and not is_label and item.indexes[0] in theirs.get(words, item.indexes):
                return index
        return None

    def is_in_place(self, item: Item, answer: Ints) -> bool:
        """Whether the answer stands in the item's place, and its surroundings bear that out."""
        placement = self._alignment.expected(item.address)
        if answer[0] != self._expected_start(item) or not placement.is_agreed:
            return False
        theirs = self._key.book.labels.of(item.indexes[0], item.side)
        own = self._book.labels.of(answer[0], item.side)
        return placement.has_neighbour or label_key(own) == label_key(theirs)

    def is_next_to_label(self, answer: Ints) -> bool:
        cells, texts = self._book.cells, self._book.labels.texts
        sheet, row, column = cells.place(answer[0])
        return any(cells.index_at(sheet, row - s.down, column - s.across) in texts for s in _SIDES)

    def is_left_empty(self, item: Item) -> bool:
        """Whether the submission has the item's label with no answer beside or under it."""
        book, theirs = self._book, self._key.book.labels
        near = (theirs.of(item.indexes[0], side) for side in sides_of(item.address))
        label = item.label or label_key(next(filter(None, near), ""))
        return any(
            not any(book.is_answerable[book.labels.next_to(index, side)] for side in _SIDES)
            for index in book.labels.places.get(label, ())
        )

    def likeness(self, item: Item, answer: Ints) -> float:
        """From 0 to 1: how well the headings of the answer's row and column fit the item's."""
        own = [self._book.labels.nearest(answer[0], side) for side in _SIDES]
        theirs = self._headings(item)
        fits = [max(shared_words(heading, text) for text in own) for heading in theirs]
        return sum(fits) / len(fits) if fits else 0.0

    def foreign_label(self, item: Item, answer: Ints) -> str:
        """The answer's label, if the key has that for something else than the item."""
        labels, area = self._book.labels, self._book.cells.bounds(answer)
        own = label_key(next(filter(None, (labels.of(answer[0], s) for s in sides_of(area))), ""))
        is_foreign = own in self._key.book.labels.places
        return own if is_foreign and own not in map(label_key, self._headings(item)) else ""

    def distance(self, item: Item, indexes: Ints) -> Ints:
        """The number of rows and columns from each cell to the item's expected place."""
        sheet, area = self._alignment.expected(item.address).address
        cells = self._book.cells
        away = np.abs(cells.rows[indexes] - area.top) + np.abs(cells.columns[indexes] - area.left)
        return away + _OTHER_SHEET * (cells.sheets[indexes] != cells.sheet_names.index(sheet))

    @cached_property
    def is_alone(self) -> Mask:
        """True for cells outside filled formulas and long columns of typed numbers."""
        book = self._book
        runs = [filled.address for filled in book.formulas if filled.is_run]
        lines = lines_in(book, across=False)
        singles = sum(item.address.area.size == 1 for item in self._key.items)
        longest = max(_LONGEST_LIST, singles + len(self._key.inputs.given))
        data = (s for s in lines if len(s.indexes) > (_LONGEST_LIST if s.is_used else longest))
        return ~book.mask(runs + [line.address for line in data])

    @cached_property
    def _sizes(self) -> Ints:
        """For each cell, the number of cells that its formula fills."""
        book = self._book
        return np.array([filled.address.area.size for filled in book.formulas] + [0])[book.owners]

    @cached_property
    def _is_first(self) -> Mask:
        """True for the first cell of each formula."""
        book = self._book
        first = np.zeros(len(book.owners), bool)
        first[
            [book.cells.index_at(f.address.sheet, *f.address.area[:2]) for f in book.formulas]
        ] = True
        return first

    def _expected_start(self, item: Item) -> int:
        sheet, area = self._alignment.expected(item.address).address
        return self._book.cells.index_at(sheet, area.top, area.left)

    def _headings(self, item: Item) -> list[str]:
        """The headings of the item's row and column in the key."""
        if item not in self._known_headings:
            labels, sides = self._key.book.labels, sides_of(item.address)
            found = (labels.nearest(item.indexes[0], side) for side in sides)
            self._known_headings[item] = list(filter(None, found))
        return self._known_headings[item]

    def _whole_shapes(self, start: int, item: Item, size: int, among: Mask) -> Iterator[Ints]:
        """The ways in which a whole answer can lie from this cell."""
        allowed = among | self.is_free
        for shape in self._shapes(start, item, size, allowed):
            if len(shape) == size and allowed[shape[~self._book.is_blank[shape]]].all():
                yield shape

    def _is_taken(self, index: int) -> bool:
        return bool(self._book.is_answerable[index] and not self.is_free[index])

    def _is_labelled(self, index: int, item: Item) -> bool:
        return bool(self._book.labels.of(index, item.side))

    def _best_shape(self, start: int, item: Item, size: int) -> Ints:
        """The answer from this cell, in the direction that its formula fills most of."""
        if size == 1:
            return np.array([start])
        shapes = [shape for shape in self._shapes(start, item, size, self.is_free) if len(shape)]
        owners = self._book.owners
        return max(shapes, key=lambda s: ((owners[s] == owners[start]).sum(), (s != NOWHERE).sum()))

    def _shapes(self, start: int, item: Item, size: int, allowed: Mask) -> Iterator[Ints]:
        """The cells of an answer from this one: lying as in the key, and then transposed."""
        if size == 1:
            yield np.array([start])
            return
        cells, area = self._book.cells, item.address.area
        sheet, row, column = cells.place(start)
        if min(area.height, area.width) > 1:
            height, width = size // area.width, area.width
            yield cells.line(Address(sheet, Area.sized(row, column, height, width)))
            yield cells.grid(Address(sheet, Area.sized(row, column, width, height))).ravel()
            return
        ways = [(size + _MOST_SPACERS, 1), (1, size + _MOST_SPACERS)]
        for height, width in ways if area.width == 1 else ways[::-1]:
            line = cells.line(Address(sheet, Area.sized(row, column, height, width)))
            yield self._unbroken(line, size, allowed)

    def _unbroken(self, line: Ints, size: int, allowed: Mask) -> Ints:
        """Up to `size` cells, over empty rows, and as far as the first that is something else."""
        book = self._book
        line = line[~book.is_blank[line] | book.is_calculated[line]][:size]
        return line[: np.append(allowed[line], False).argmin()]
