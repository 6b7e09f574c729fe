"""A student's data and given numbers, as they are and changed, for their workbook and the key."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.grading.answer_key.cases import Data
from sheetfit.grading.answer_key.inputs import parallel_lines
from sheetfit.grading.answer_key.items import label_of
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.perturbation import TRIALS, perturbed, perturbed_like
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.matching.series import SeriesFinder, is_part_of, same
from sheetfit.grading.matching.variables import variable_cells
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER
from sheetfit.grading.workbook.lines import FEWEST_POINTS, NumberColumn, line_at, numbers_in
from sheetfit.grading.workbook.scenario import Scenario
from sheetfit.grading.workbook.tolerance import HALF_UNIT, decimals_in
from sheetfit.grading.workbook.what_if import Entry
from sheetfit.stats.tolerances import SAVED_DIGITS
from sheetfit.values import BLANK, Boxed, Floats, Mask, Texts, Value, is_number, is_text

_MOST_GIVEN = 300  # that are sought; a key with more has tables that were not recognised
_MOST_DROPPED = 1  # row, such as an outlier, without which the data count as the student's own


class DataCopy(NamedTuple):
    """A line of the student's that holds one of the key's series."""

    place: int
    line: NumberColumn
    values: Floats  # in each trial


class StudentData:
    """The student's lines for the key's series, their copies, and their values in each trial."""

    def __init__(self, key: Key, book: IndexedWorkbook) -> None:
        self._key, self._book = key, book
        self.variables = variable_cells(key, book)
        self._finder = finder = SeriesFinder(key, book, self.variables)
        self.found, self.wanted = finder.found, finder.wanted
        self._values = [
            numbers_in(book, self.found[place]) if place in self.found else wanted
            for place, wanted in enumerate(self.wanted)
        ]
        # Where only some of the key's rows are there, the answers are still those of all rows.
        tables = filter(self._is_part, key.inputs.places)
        self.partial = {place for places in tables for place in places if place in self.found}
        for place in self.partial:
            self._values[place] = self.wanted[place]
        self.series = [perturbed(values, key.rubric.seed) for values in self._values]
        # A group that the key has pasted from a longer column changes as that column does.
        for place, parent in key.cached(_parents, lambda: _parents(self.wanted)).items():
            if is_part_of(self._values[place][None], self._values[parent][None]):
                self.series[place] = perturbed_like(self._values[place], self.series[parent])
        self.copies = list(self._copies())
        self.cells = book.mask(copy.line.address for copy in self.copies)
        self.text_numbers = self.cells & is_text(book.raw) & book.is_typed
        lost = [line for place, line in enumerate(key.inputs.series) if place not in self.found]
        self._categories = []
        for table, column in key.inputs.categories:
            first = key.inputs.places[table][0]
            own = self._words_beside(self.found.get(first), column)
            own = _words(key.book, column) if first in self.partial else own
            self._categories.append(own or _words(key.book, column))
            lost += [] if own else [column]
        self.lost = key.book.mask(line.address for line in lost)  # among the key's cells
        self.differs = any(map(self._differs, key.inputs.places))

    @property
    def lines(self) -> list[NumberColumn]:
        return self._finder.lines

    @cached_property
    def firsts(self) -> list[int]:
        """For each series, the place of the first with the same values in the key."""
        places: dict[bytes, int] = {}
        return [places.setdefault(np.sort(v).tobytes(), at) for at, v in enumerate(self.wanted)]

    def for_key(self, given: dict[int, Floats]) -> Data:
        """The data to calculate the key on. A number that both have as text stays text."""
        key, series = self._key.book, []
        for place, (line, values) in enumerate(zip(self._key.inputs.series, self.series)):
            if same(values[0], self.wanted[place]):
                raw = key.raw[line.indexes]
                is_whole = place in self.found and place not in self.partial
                own = self._book.raw[self.found[place].indexes] if is_whole else raw
                series.append(_boxed(values, raw, is_text(own), key.texts))
            else:
                series.append(np.where(is_number(values), values, self._gaps(place)))
        return Data(series, self._categories, given)

    def entries(self, as_numbers: bool = False) -> list[list[Entry]]:
        """The data's cells and values in each trial. Numerals stay text, unless `as_numbers`."""
        book, trials = self._book, [list[Entry]() for _ in range(TRIALS)]
        for _, line, values in self.copies:
            boxed = _boxed(values, book.raw[line.indexes], not as_numbers, book.texts)
            for address, part in book.cells.parts(line.indexes):
                for entries, changed in zip(trials, boxed):
                    entries.append((address, changed[part]))
        return trials

    def _gaps(self, place: int) -> Boxed | float:
        """The values for a series' gaps: blank, or words such as NA if the key has such too."""
        key, book = self._key.book, self._book
        cells = self._key.inputs.series[place].indexes
        if not (is_text(key.raw[cells]) & ~key.is_typed[cells]).any():
            return BLANK
        return key.texts.box_all(_words(book, self.found[place]))

    def _copies(self) -> Iterator[DataCopy]:
        """Each line that must change with the data."""
        book, found = self._book, {}
        for place, line in self.found.items():
            values = self.series[place]
            if place in self.partial:
                values = perturbed_like(numbers_in(book, line), values)
            found[line.address] = DataCopy(place, line, values)
        yield from found.values()
        taken = book.mask(found)
        if (book.is_typed & book.is_read & ~taken).sum() < FEWEST_POINTS:
            return
        for line in self.lines:
            if taken[line.indexes].any():
                continue
            for place, _, changed in found.values():
                copy = self._finder.part_with(line, changed[0]) or line
                values = numbers_in(book, copy)
                if same(np.sort(values), np.sort(changed[0])):
                    yield DataCopy(place, copy, perturbed_like(values, changed))
                    break

    def _is_part(self, places: range) -> bool:
        """Whether a table has some of the key's rows, and no others."""
        found = [place for place in places if place in self.found]
        own, wanted = ([series[p] for p in found] for series in (self._values, self.wanted))
        if len(set(map(len, own))) != 1 or len(wanted[0]) - len(own[0]) <= _MOST_DROPPED:
            return False
        return is_part_of(np.array(own), np.array(wanted))

    def _words_beside(
        self, numbers: NumberColumn | None, column: NumberColumn
    ) -> list[Value] | None:
        """A column of text in the student's table: under the same header, or with like words."""
        if numbers is None:
            return None
        book, wanted, offers = self._book, _words(self._key.book, column), []
        kept = np.isin(book.cells.line(numbers.address), numbers.indexes)
        for address in parallel_lines(book, numbers):
            line = line_at(book, address)
            words = _words(book, line._replace(indexes=line.indexes[kept]))
            shared = len({*words} & {*wanted} - {None}) / len({*wanted})
            offers.append((shared + (line.header == column.header != ""), words == wanted, words))
        weight, _, words = max(offers, key=lambda offer: offer[:2])
        return words if weight else None

    def _differs(self, places: range) -> bool:
        """Whether a table has other rows than the key's. Their order does not count."""
        lines = self._key.inputs.series
        data = [place for place in places if lines[place].indexes[0] not in self.variables]
        columns = [[series[place] for place in data] for series in (self._values, self.wanted)]
        if all(map(same, *columns)):
            return False
        if len({len(column) for table in columns for column in table}) > 1:
            return True
        return not same(*(table[:, np.lexsort(table)] for table in np.array(columns)))


def _parents(series: list[Floats]) -> dict[int, int]:
    """For each series that is a part of a longer one, the place of the longest such."""
    pairs = ((place, parent) for place in range(len(series)) for parent in range(place)[::-1])
    return {
        at: parent for at, parent in pairs if is_part_of(series[at][None], series[parent][None])
    }


def _words(book: IndexedWorkbook, line: NumberColumn) -> list[Value]:
    return list(book.texts.unbox_all(book.raw[line.indexes]))


def _boxed(values: Floats, raw: Boxed, keeps_text: Mask | bool, texts: Texts) -> Boxed:
    """The trials as cells hold them, given what the cells held."""
    boxed = np.where(is_number(values), values, raw)
    if (spelled := is_text(raw) & is_number(values[0]) & keeps_text).any():
        boxed[0, spelled] = raw[spelled]
        boxed[1, spelled] = texts.box_all(f"{value:.15g}" for value in values[1, spelled])
    return boxed


class Given(NamedTuple):
    """The key's given numbers, as a submission has them."""

    cells: Mask  # where the student has typed them
    others: dict[int, Floats]  # for each of the key's cells that the student has otherwise
    differ: bool


def given_numbers(key: Key, scenario: Scenario, alignment: Alignment, own: StudentData) -> Given:
    """Find each given number of the key by its label, or else by its place."""
    book, data = scenario.book, own.cells
    cells, others, differ = np.zeros_like(data), {}, False
    answers = key.book.mask(item.address for item in key.items if item.is_typed)
    for index in [index for index in key.inputs.given[:_MOST_GIVEN] if not answers[index]]:
        if index in own.variables:  # the key is worked out on the student's optimum
            others[index] = np.nan_to_num(scenario.values[:, own.variables[index]])
            cells[own.variables[index]] = book.is_typed[own.variables[index]]
            continue
        words, side = key.cached(index, lambda: label_of(key.book, np.array([index])))  # noqa: B023
        sides = (side, UNDER if side == BESIDE else BESIDE)
        named = [cell for way in sides for cell in book.labels.labelled(words, way)]
        named = [
            cell
            for cell in named
            if is_number(book.values[cell : cell + 1]).all() and not data[cell]
        ]
        found = named[0] if named else alignment.expected_cell(index)
        if data[found] or not (named or _is_counterpart(book, found, key.book.values[index], data)):
            continue
        values, given = scenario.values[:, found], key.book.values[index]
        is_same = np.allclose(values, given, SAVED_DIGITS, 0)
        if not is_same and is_number(values).all():
            others[index] = values
            is_more_exact = abs(values[0] - given) <= HALF_UNIT * 10.0 ** -decimals_in(given)
            is_own = named and book.is_typed[found] and not (is_more_exact and given % 1)
            differ |= bool(is_own and key.is_given(index))
        cells[found] = book.is_typed[found] and (is_same or bool(named))
    return Given(cells, others, differ)


def _is_counterpart(book: IndexedWorkbook, found: int, wanted: float, data: Mask) -> bool:
    """True if a typed cell stands for a given number: equal, or the key's is used nowhere."""
    if not book.is_typed[found] or book.values[found] == wanted:
        return bool(book.is_typed[found])
    return not (book.is_typed & book.is_read & ~data & (book.values == wanted)).any()
