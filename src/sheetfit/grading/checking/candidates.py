"""The cells that seem meant as answers to the items that have no right one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, REVIEW, TYPED_IN, ItemVerdict
from sheetfit.grading.matching.uses import Use, uses_of
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.tolerance import DIGITS, agree, agreeing, significant_digits, varies
from sheetfit.values import Boxed, Ints, Mask, bits

_MOST_UNPLACED = 30  # items whose answers are sought by calculating on all that is left
_MOST_TRIES = 400  # of a mistake or a substitute in a cell; a wrong workbook is all loose ends
_SUBSTITUTE_COST = 8  # tries, since it calculates the whole workbook


class Candidate(NamedTuple):
    cells: Ints
    is_sure: bool = True  # that it is meant as the answer
    is_helper: bool = False  # it may be only a step towards another answer
    fit: EmbeddedRegression | None = None


class CandidateFinder:
    """Seeks the cells that are meant as an item's answer, within a budget of calculations."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._search, self._book = attempt, attempt.search, attempt.book
        self._right_answers: list[Ints] = []
        self._found: dict[Item, Candidate] = {}
        self._tries_left = _MOST_TRIES

    def of(self, items: list[Item]) -> dict[Item, Candidate]:
        """A candidate for each item that has one. The surest signs are tried first."""
        is_free, self._found = self._search.is_free, {}
        was_free = is_free.copy()
        costly = (self._by_mistake, self._by_use)
        sure = (self._by_label, self._by_sure_place, self._by_value)
        for find in (*sure, self._by_mistake, self._by_place, self._by_use):
            waiting = [item for item in items if item not in self._found]
            for item in waiting[:_MOST_UNPLACED] if find in costly else waiting:
                if candidate := find(item):
                    self._found[item] = candidate
                    is_free[candidate.cells] = False
        is_free[:] = was_free
        return {item: self._found[item] for item in items if item in self._found}

    def absent(self, item: Item, is_awaited: bool) -> ItemVerdict:
        """Missing, or a review if words or a leftover cell may be the item's answer."""
        book, search = self._book, self._search
        if (written := search.written(item)) is not None:
            where = book.cells.bounds([written])
            if bits(book.values)[written] == bits(self._attempt.case.right(item))[0, 0]:
                return ItemVerdict(TYPED_IN if item.formula else CORRECT, where)
            return ItemVerdict(REVIEW, where, reason="words")
        if is_awaited:
            return ItemVerdict(MISSING)
        for answer in self._left_over(item):
            if not self._feeds_right_answers()[answer[0]]:
                search.is_free[answer] = False
                return ItemVerdict(REVIEW, book.cells.bounds(answer), reason="unsure")
        return ItemVerdict(MISSING)

    def note_right(self, answer: Ints) -> None:
        self._right_answers.append(answer)

    def _by_label(self, item: Item) -> Candidate | None:
        named = self._search.named(item, self._attempt.size(item))
        if len(named) > 1:
            named.sort(key=lambda answer: self._search.distance(item, answer[:1])[0])
        return Candidate(named[0]) if named else None

    def _by_sure_place(self, item: Item) -> Candidate | None:
        """The cells in the item's place, if all around them is as in the key."""
        answer, is_sure = self._search.placed(item, self._attempt.size(item))
        if answer is not None and is_sure and self._search.has_same_label(item, answer):
            return Candidate(answer)
        return None

    def _by_value(self, item: Item) -> Candidate | None:
        """The cells that have the right value on the unchanged data."""
        attempt, search = self._attempt, self._search
        values, right = attempt.scenario.values[:1], attempt.case.right(item)[:1]
        is_single = right.shape[1] == 1
        among = search.is_alone & ~self._book.in_block if is_single else search.is_free
        for answer in search.like(item, right, values[0], among):
            is_no_accident = not is_single or _is_unusual(right) or self._is_placed(item, answer)
            if is_no_accident and agree(values[:, answer], right, attempt.key.tolerance(item)):
                return Candidate(answer)
        return None

    def _by_mistake(self, item: Item) -> Candidate | None:
        """The cells whose values a known mistake explains."""
        attempt, tolerance = self._attempt, self._attempt.key.tolerance(item)
        for answer in self._within_budget(item, cost=1):
            given = attempt.scenario.values[:, answer]
            is_no_accident = self._book.is_calculated[answer[0]] or _is_unusual(given)
            if is_no_accident and attempt.mistakes.name(item, answer, tolerance, fully=False):
                is_helper = self._feeds_right_answers()[answer[0]] and not self._is_placed(
                    item, answer
                )
                return Candidate(answer, is_helper=is_helper)
        return None

    def _by_place(self, item: Item) -> Candidate | None:
        """The cells in the item's place, unless they are labelled or used as something else."""
        answer, is_sure = self._search.placed(item, self._attempt.size(item))
        if answer is None or self._search.has_other_label(item, answer):
            return None
        is_working = self._book.in_block[answer[0]] or (
            not is_sure and self._feeds_right_answers()[answer[0]]
        )
        return None if is_working else Candidate(answer, is_sure)

    def _by_use(self, item: Item) -> Candidate | None:
        """The cells that are used as this answer: with its right value, another item is right."""
        attempt, book = self._attempt, self._book
        for answer in self._within_budget(item, _SUBSTITUTE_COST, among=book.is_read):
            values = attempt.scenario.supposing(answer, attempt.case.right(item))
            moved = (bits(values) != bits(attempt.scenario.values)).any(0)
            moved[answer] = False
            for other in attempt.key.items:
                if other.formula and other is not item:
                    first = attempt.case.right(other)[:, :1]
                    tolerance = attempt.key.tolerance(other)
                    if varies(first) and agreeing(values[:, moved], first, tolerance).all(0).any():
                        return Candidate(answer)
        return None

    def _within_budget(self, item: Item, cost: int, among: Mask | None = None) -> Iterator[Ints]:
        """The leftover answers, while tries remain. Each costs more in a larger exercise."""
        cost *= 1 + len(self._attempt.key.items) // 25 + self._book.cells.count // 2_000
        if self._tries_left <= 0:
            return
        for answer in self._left_over(item):
            if self._tries_left > 0 and (among is None or among[answer[0]]):
                self._tries_left -= cost
                yield answer

    def _left_over(self, item: Item) -> list[Ints]:
        """The free answers of the right size. None counts if the student has the item's label."""
        search = self._search
        others = [] if search.has_label(item) else search.others(item, self._attempt.size(item))
        return [answer for answer in others if not search.has_other_label(item, answer)]

    def _is_placed(self, item: Item, answer: Ints) -> bool:
        return bool(self._search.expected_start(item) == answer[0])

    def _feeds_right_answers(self) -> Mask:
        """The precedents of the right answers that change with the data."""
        scenario = self._attempt.scenario
        telling = [answer for answer in self._right_answers if varies(scenario.values[:, answer])]
        return scenario.chain(np.concatenate([[-1], *telling])).reads


def _is_unusual(values: Boxed) -> bool:
    """True if the first value is no number, or has too many digits to match by accident."""
    first = values[0, 0]
    return bool(np.isnan(first) or significant_digits(first) >= DIGITS)


def gaps_in(attempt: Attempt, items: list[Item], has_block: bool) -> list[Use]:
    """The ranges that stand for an item, but are empty or in an unrecognisable ToolPak block."""
    book, search = attempt.book, attempt.search
    empty = _reaches_without(book, book.is_answerable)
    gaps = [
        use
        for use in uses_of(book, empty, items)
        if not use.item.fit and _is_nowhere(attempt, use.item)
    ]
    if not has_block and any(item.fit for item in items):
        unexplained = _reaches_without(book, book.is_calculated | attempt.is_given)
        gaps += [use for use in uses_of(book, unexplained, items) if use.item.fit]
    placed = [Use(i, i.address, where) for i in items if (where := search.awaited(i))]
    return list({gap.where: gap for gap in gaps[::-1] + placed}.values())


def _reaches_without(book: IndexedWorkbook, cells: Mask) -> set[Address]:
    """The ranges that formulas refer to, and that hold none of these cells."""
    known = (address for address in book.reaches if address.sheet in book.sheet_names)
    return {a for a in known if not any(cells[part].any() for part in book.cells.slices(a))}


def _is_nowhere(attempt: Attempt, item: Item) -> bool:
    """True if neither a label nor a sure place gives an answer to the item."""
    search, size = attempt.search, attempt.size(item)
    answer, is_sure = search.placed(item, size)
    return not search.named(item, size) and (answer is None or not is_sure)
