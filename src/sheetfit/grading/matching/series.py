"""Which of the student's lines of numbers is each series of the key: by values, header and use."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product

import numpy as np

from sheetfit.formula.address import Area
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.workbook.cells import NOWHERE
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.lines import (
    FEWEST_POINTS,
    NumberColumn,
    Span,
    line_at,
    lines_in,
    numbers_in,
)
from sheetfit.stats.tolerances import SAVED_DIGITS, is_close
from sheetfit.values import Floats, is_number

# The weights of the signs that a line is a certain series. Use counts most, since the formulas
# read that line, and a pasted copy beside it has the same values.
_USED = 4.0
_SAME_VALUES, _SORTED = 3.5, 3.0  # either outweighs a header, which may be swapped or renamed
_IN_PLACE = 2.9  # the key's cells under its header: they give way to the key's values
_HEADER = 2.0  # enough for a student's own data
_MOSTLY_SAME = 1.5  # a few values are mistyped, or some are left out
_BESIDE = 1.0  # it has the same ends as a series of its table that is found
_SAME_ADDRESS = 0.1  # for the key's sheet, and for its cells; it only breaks ties
_SHARED_VALUES, _FEWEST_LEVELS = 0.7, 4  # for "mostly the same"; any codes share fewer levels
_MOST_STARTS = 20  # places in a longer line at which a series is sought

Offer = tuple[float, NumberColumn]  # a line, with the sum of its signs' weights


class SeriesFinder:
    """Finds the student's line for each of the key's series, and holds them in `found`."""

    def __init__(self, key: Key, book: IndexedWorkbook, variables: dict[int, int]) -> None:
        """`variables` are the student's cells for those of the key that Solver changes."""
        self._key, self._book, self._series = key, book, key.inputs.series
        self.wanted = [numbers_in(key.book, line) for line in self._series]
        self.found: dict[int, NumberColumn] = {}  # by place among the key's series
        self._offers: dict[int, list[tuple[int, Offer]]] = {}
        wanted = self.wanted
        self._are_twins = cache(lambda one, other: same(wanted[one], wanted[other]))
        unmoved = map(self._unmoved_line, range(len(self._series)))
        self._unmoved = {place: line for place, line in enumerate(unmoved) if line}
        for place, series in enumerate(self._series if variables else ()):
            cells = np.array([variables.get(index, NOWHERE) for index in series.indexes.tolist()])
            if (cells != NOWHERE).all():
                self._unmoved[place] = line_at(book, book.cells.bounds(cells))._replace(
                    indexes=cells
                )
        for places in key.inputs.places:
            self._find(places)
            self._drop_spacers([place for place in places if place in self.found])

    @cached_property
    def lines(self) -> list[NumberColumn]:
        """The lines that may be data. A table's rows are not, if its data are in columns."""
        book, sizes = self._book, set(map(len, self.wanted))
        down = lines_in(book, across=False)
        if not any(len(line.indexes) in sizes or line.is_used for line in down):
            return down + lines_in(book, across=True)
        wide = [reach for reach in book.reaches if reach.area.width > reach.area.height]
        if not wide:
            return down
        is_read_across, rows = book.mask(wide), lines_in(book, across=True)
        return down + [
            r for r in rows if len(r.indexes) in sizes or is_read_across[r.indexes].any()
        ]

    def part_with(self, line: NumberColumn, wanted: Floats) -> NumberColumn | None:
        """The part of a line with just these values, unless formulas take the rest as data too."""
        book, size = self._book, len(wanted)
        values = numbers_in(book, line)
        for start in np.flatnonzero(values[: max(len(values) - size + 1, 0)] == wanted[0])[
            :_MOST_STARTS
        ]:
            if same(values[start : start + size], wanted):
                rest = np.delete(line.indexes, slice(start, start + size))
                if len(rest) and book.is_read[rest].all() and self._is_all_data(line):
                    return None
                part = book.cells.bounds(line.indexes[start : start + size])
                return line_at(book, part, line.is_used) if len(rest) else line
        return None

    def _find(self, places: range) -> None:
        """Find the series of one table, the best scored first, and guess at those that are left."""
        self.found |= {place: self._unmoved[place] for place in places if place in self._unmoved}
        while waiting := [place for place in places if place not in self.found]:
            spans = {self.found[place].span for place in places if place in self.found}
            offers = [
                (weight + _BESIDE * (line.span in spans), place, line)
                for place in waiting
                for weight, line in self._scored_lines(place)
            ]
            if not offers:
                return self._guess(waiting, spans)
            _, place, self.found[place] = max(offers, key=lambda offer: offer[0])
        return None

    def _unmoved_line(self, place: int) -> NumberColumn | None:
        line = self._in_place(place)
        return line if line and same(numbers_in(self._book, line), self.wanted[place]) else None

    def _in_place(self, place: int) -> NumberColumn | None:
        """The line in the key's own cells, if they are as full and as much used, and end there."""
        key, book, series = self._key.book, self._book, self._series[place]
        line = line_at(book, series.address)
        sheet, (*_, bottom, right) = series.address
        after = sheet, bottom + (not series.is_across), right + series.is_across
        has_grown = (
            book.is_typed[book.cells.index_at(*after)] > key.is_typed[key.cells.index_at(*after)]
        )
        is_used = (book.is_read[line.indexes] >= key.is_read[series.indexes]).all()
        is_typed = (book.is_typed[line.indexes] == key.is_typed[series.indexes]).all()
        return line if is_used and is_typed and not has_grown else None

    def _scored_lines(self, place: int) -> Iterator[Offer]:
        """The lines that may be this series, each with the sum of its signs' weights."""
        series, wanted = self._series[place], self.wanted[place]
        rivals = (other for other in self.found if not self._are_twins(other, place))
        taken = {self.found[other].indexes[0] for other in rivals}
        if (own := self._in_place(place)) and own.indexes[0] not in taken:
            is_alike = series.header or _distance(numbers_in(self._book, own), wanted) < 1
            if is_alike and own.header == series.header:
                yield _USED + _IN_PLACE, own
                # Where the key has its data twice, the other copy does not stand for this one.
                taken |= {line.indexes[0] for line in self._unmoved.values()}
        if place not in self._offers:
            self._offers[place] = list(self._like_lines(series, wanted))
        yield from (offer for start, offer in self._offers[place] if start not in taken)

    def _like_lines(self, series: NumberColumn, wanted: Floats) -> Iterator[tuple[int, Offer]]:
        """The first cell of each line that has values or a header like those of a series."""
        for line in self.lines:
            part = self.part_with(line, wanted)
            weight = _SAME_VALUES if part else _similarity(numbers_in(self._book, line), wanted)
            weight += _HEADER * (line.header == series.header != "")
            if weight:
                nearness = sum(own == theirs for own, theirs in zip(line.address, series.address))
                weight += _USED * line.is_used + _SAME_ADDRESS * nearness
                yield line.indexes[0], (weight, part or line)

    def _is_all_data(self, line: NumberColumn) -> bool:
        """Whether a range takes all of it, and another line is as long."""
        sheet, area = line.address
        reaches: Iterator[Area] = (reach for name, reach in self._book.reaches if name == sheet)
        has_company = len(self.wanted) == 1 or sum(o.span == line.span for o in self.lines) > 1
        return has_company and any(reach.overlap(area) == area for reach in reaches)

    def _guess(self, waiting: list[int], spans: set[Span]) -> None:
        """Pair the series that are left with a student's own data, by size and by order."""
        taken = self._book.mask(line.address for line in self.found.values())
        free = [line for line in self.lines if not taken[line.indexes].any()]
        tables: dict[Span, list[NumberColumn]] = {}
        if self.found and not spans:  # a second table is not the rest of the first, nor idle
            elsewhere = {line.span for line in self.found.values()}
            free = [line for line in free if line.is_used and line.span not in elsewhere]
        used = [line for line in free if line.is_used]
        for line in used if len(used) >= len(waiting) else free:
            if line.span in spans or not spans:
                tables.setdefault(line.span, []).append(line)
        wide_enough = (table for table in tables.values() if len(table) >= len(waiting))
        table = max(wide_enough, key=lambda table: len(table[0].indexes), default=[])
        costs = []
        for (rank, place), (column, line) in product(enumerate(waiting), enumerate(table)):
            unlikeness = _distance(self.wanted[place], numbers_in(self._book, line))
            costs.append((unlikeness + (rank != column), place, column))
        chosen: dict[int, int] = {}
        for _, place, column in sorted(costs):
            if place not in chosen and column not in chosen.values():
                chosen[place] = column
                self.found[place] = table[column]

    def _drop_spacers(self, places: list[int]) -> None:
        """Leave out the empty rows that a student has inserted in the middle of a table."""
        lines = [self.found[place] for place in places]
        sizes = {len(line.indexes) for line in lines}
        if len(sizes) != 1 or len(self.wanted[places[0]]) in sizes:
            return
        kept = np.any([is_number(self._book.values[line.indexes]) for line in lines], axis=0)
        if kept.sum() < FEWEST_POINTS:
            return
        for place, line in zip(places, lines):
            self.found[place] = line._replace(indexes=line.indexes[kept])


def same(one: Floats, other: Floats) -> bool:
    """True if two series are equal, as far as programs save the same digits."""
    if one.shape != other.shape:
        return False
    close = is_close(one, other, SAVED_DIGITS)
    return bool((close | (np.isnan(one) & np.isnan(other))).all())


def is_part_of(own: Floats, wanted: Floats) -> bool:
    """True if a table, with a row for each variable, has only points that the wanted one has.

    Points of few kinds, such as throws of a die, would be found there by chance.
    """
    if own.shape[1] >= wanted.shape[1] or not np.isin(own[is_number(own)], wanted).all():
        return False
    points, all_points = (Counter(map(bytes, np.nan_to_num(t.T).copy())) for t in (own, wanted))
    is_start = same(own, wanted[:, : own.shape[1]])
    is_telling = is_start or len(points) >= max(own.shape[1] / 2, FEWEST_POINTS)
    return is_telling and points <= all_points


def _similarity(values: Floats, wanted: Floats) -> float:
    own, theirs = np.sort(values[is_number(values)]), np.sort(wanted[is_number(wanted)])
    if same(own, theirs):
        return _SORTED
    if len(own) and not (own.take(own.searchsorted(theirs), mode="clip") == theirs).any():
        return 0.0  # they share no value, as is usual
    levels = np.unique(wanted)
    is_alike = len(levels) >= _FEWEST_LEVELS and np.isin(levels, values).mean() > _SHARED_VALUES
    return _MOSTLY_SAME if is_alike or is_part_of(values[None], wanted[None]) else 0.0


def _distance(one: Floats, other: Floats) -> float:
    """How unlike two series are in size and spread."""
    sizes = np.log([[np.nanmean(np.abs(v)) + 1e-300, np.nanstd(v) + 1e-300] for v in (one, other)])
    return float(np.abs(sizes[0] - sizes[1]).sum())
