"""One submission beside the key, with all that marking it needs."""

from functools import cached_property

from sheetfit.grading.answer_key.cases import case_for
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.matching.data import StudentData, given_numbers
from sheetfit.grading.matching.lineage import Lineage
from sheetfit.grading.matching.search import AnswerSearch
from sheetfit.grading.mistakes.identifying import MistakeFinder
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.scenario import Scenario
from sheetfit.grading.workbook.tolerance import agree
from sheetfit.values import NO_RESULT, Boxed, Ints, identical

_LONGEST_REMEMBERED = 50  # cells of an answer whose verdict is kept for the class


class Attempt:
    """A submission's data, its right answers (`case`), and the means to find its own."""

    def __init__(self, key: Key, book: IndexedWorkbook) -> None:
        self.key, self.book = key, book
        self.data = data = StudentData(key, book)
        self.alignment = Alignment(key.book, book)
        for place, line in data.found.items():
            for end in (0,) if place in data.partial else (0, -1):
                self.alignment.learn(key.inputs.series[place].indexes[end], line.indexes[end])
        self.scenario = Scenario(book, data.entries(), key.shared_results)
        given = given_numbers(key, self.scenario, self.alignment, data)
        self.has_own_data = data.differs or given.differ
        self.is_given = data.cells | given.cells
        self.case = case_for(key, data.for_key(given.others))
        self.search = AnswerSearch(key, book, self.alignment, self.is_given)

    def size(self, item: Item) -> int:
        """How many cells its answer has, for this student's data."""
        return self.case.right(item).shape[1]

    def is_right(self, item: Item, answer: Ints) -> bool:
        """True if the cells have the item's right values in every trial."""
        values = self.scenario.values[:, answer]
        if len(answer) > _LONGEST_REMEMBERED:
            return self._are_right(item, values)
        # Students with the same data mostly have the same answers.
        return self.case.cached((item, values.tobytes()), lambda: self._are_right(item, values))

    def _are_right(self, item: Item, values: Boxed) -> bool:
        if identical(values[0], NO_RESULT).any():
            return False
        return any(
            agree(values, right, self.key.tolerance(item)) for right in self.case.rights(item)
        )

    def sources(self, item: Item) -> frozenset[int]:
        """The series that the key works an item out from."""
        key = self.key
        lines = zip((line.address for line in key.inputs.series), self.data.firsts)
        return key.cached(Lineage, lambda: Lineage(key.book, lines)).sources(item.indexes)

    def lacks_data(self, item: Item) -> bool:
        """True if none of the item's series is in the submission."""
        found = {self.data.firsts[place] for place in self.data.found}
        return bool(self.sources(item)) and self.sources(item).isdisjoint(found)

    @cached_property
    def lineage(self) -> Lineage:
        data = self.data
        return Lineage(self.book, ((c.line.address, data.firsts[c.place]) for c in data.copies))

    @cached_property
    def mistakes(self) -> MistakeFinder:
        """The finder of mistakes, told of the lines that the student's ranges should cover."""
        data = self.data
        lines = [copy.line.address for copy in data.copies]
        lines += [f.address for f in self.book.formulas if f.is_run and f.address.area.size > 2]
        lines += [line.address for line in data.lines if line.header and line.is_used]
        as_numbers = data.entries(as_numbers=True) if data.text_numbers.any() else None
        return MistakeFinder(self.case, self.scenario, lines, as_numbers)
