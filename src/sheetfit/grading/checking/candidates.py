"""The cells that seem meant as answers to the items that have no right one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, REVIEW, TYPED_IN, ItemVerdict
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.tolerance import agree, agreeing, significant_digits, varies
from sheetfit.values import Boxed, Ints, Mask, bits

_MOST_UNPLACED = 30  # items whose answers are sought by calculating on all that is left
_MOST_TRIES = 400  # of a slip or a substitute in a cell; a wrong workbook is all loose ends
_SUBSTITUTE_COST = 8


class Suspect(NamedTuple):
    cells: Ints
    is_sure: bool = True  # that it is meant as the answer
    is_helper: bool = False  # it may be only a step towards another answer
    fit: EmbeddedRegression | None = None


class Suspects:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._search, self._paper = attempt, attempt.search, attempt.paper
        self._right_answers: list[Ints] = []
        self._found: dict[Item, Suspect] = {}
        self._tries_left = _MOST_TRIES

    def of(self, items: list[Item]) -> dict[Item, Suspect]:
        """The surest signs are tried first, for all the items."""
        is_free, self._found = self._search.is_free, {}
        was_free = is_free.copy()
        costly = (self._by_slip, self._by_use)
        for find in (
            self._by_label,
            self._by_sure_place,
            self._by_value,
            costly[0],
            self._by_place,
            costly[1],
        ):
            waiting = [item for item in items if item not in self._found]
            for item in waiting[:_MOST_UNPLACED] if find in costly else waiting:
                if suspect := find(item):
                    self._found[item] = suspect
                    is_free[suspect.cells] = False
        is_free[:] = was_free
        return {item: self._found[item] for item in items if item in self._found}

    def absent(self, item: Item, is_awaited: bool) -> ItemVerdict:
        """Missing, unless words may be the answer, or a loose end if its place is unknown."""
        paper, search = self._paper, self._search
        if (written := search.written(item)) is not None:
            where = paper.cells.bounds([written])
            if bits(paper.values)[written] == bits(self._attempt.case.right(item))[0, 0]:
                return ItemVerdict(TYPED_IN if item.formula else CORRECT, where)
            return ItemVerdict(REVIEW, where, reason="words")
        for answer in () if is_awaited else self._left_over(item):
            if not self._serves_right()[answer[0]]:
                search.is_free[answer] = False
                return ItemVerdict(REVIEW, paper.cells.bounds(answer), reason="unsure")
        return ItemVerdict(MISSING)

    def note_right(self, answer: Ints) -> None:
        self._right_answers.append(answer)

    def _by_label(self, item: Item) -> Suspect | None:
        named = self._search.named(item, self._attempt.size(item))
        if len(named) > 1:
            named.sort(key=lambda answer: self._search.distance(item, answer[:1])[0])
        return Suspect(named[0]) if named else None

    def _by_sure_place(self, item: Item) -> Suspect | None:
        """Where all around it is as in the key."""
        answer, is_sure = self._search.placed(item, self._attempt.size(item))
        if answer is not None and is_sure and self._search.has_same_label(item, answer):
            return Suspect(answer)
        return None

    def _by_value(self, item: Item) -> Suspect | None:
        """It has the right value on the data as they are."""
        attempt, search = self._attempt, self._search
        values, right = attempt.working.values[:1], attempt.case.right(item)[:1]
        is_single = right.shape[1] == 1
        among = search.is_alone & ~self._paper.in_block if is_single else search.is_free
        for answer in search.like(item, right, values[0], among):
            is_no_accident = not is_single or _is_unusual(right) or self._is_placed(item, answer)
            if is_no_accident and agree(values[:, answer], right, attempt.key.tolerance(item)):
                return Suspect(answer)
        return None

    def _by_slip(self, item: Item) -> Suspect | None:
        attempt, tolerance = self._attempt, self._attempt.key.tolerance(item)
        for answer in self._afforded(item, cost=1):
            given = attempt.working.values[:, answer]
            is_no_accident = self._paper.is_calculated[answer[0]] or _is_unusual(given)
            if is_no_accident and attempt.slips.name(item, answer, tolerance, fully=False):
                is_helper = self._serves_right()[answer[0]] and not self._is_placed(item, answer)
                return Suspect(answer, is_helper=is_helper)
        return None

    def _by_place(self, item: Item) -> Suspect | None:
        answer, is_sure = self._search.placed(item, self._attempt.size(item))
        if answer is None or self._search.has_other_label(item, answer):
            return None
        is_working = self._paper.in_block[answer[0]] or (
            not is_sure and self._serves_right()[answer[0]]
        )
        return None if is_working else Suspect(answer, is_sure)

    def _by_use(self, item: Item) -> Suspect | None:
        """It is used as this answer: with the right value in it, something else is right."""
        attempt, paper = self._attempt, self._paper
        for answer in self._afforded(item, _SUBSTITUTE_COST, among=paper.is_read):
            values = attempt.working.supposing(answer, attempt.case.right(item))
            moved = (bits(values) != bits(attempt.working.values)).any(0)
            moved[answer] = False
            for other in attempt.key.items:
                if other.formula and other is not item:
                    first, tolerance = (
                        attempt.case.right(other)[:, :1],
                        attempt.key.tolerance(other),
                    )
                    if varies(first) and agreeing(values[:, moved], first, tolerance).all(0).any():
                        return Suspect(answer)
        return None

    def _afforded(self, item: Item, cost: int, among: Mask | None = None) -> Iterator[Ints]:
        """Each try counts for more in a larger exercise."""
        cost *= 1 + len(self._attempt.key.items) // 25 + self._paper.cells.count // 2_000
        for answer in self._left_over(item) if self._tries_left > 0 else ():
            if self._tries_left > 0 and (among is None or among[answer[0]]):
                self._tries_left -= cost
                yield answer

    def _left_over(self, item: Item) -> list[Ints]:
        """What is free and of the right size, unless the student has the item's own label."""
        search = self._search
        others = [] if search.has_label(item) else search.others(item, self._attempt.size(item))
        return [answer for answer in others if not search.has_other_label(item, answer)]

    def _is_placed(self, item: Item, answer: Ints) -> bool:
        return bool(self._search.expected_start(item) == answer[0])

    def _serves_right(self) -> Mask:
        """The cells that a right answer is worked out from. A steady one shows nothing."""
        working = self._attempt.working
        telling = [answer for answer in self._right_answers if varies(working.values[:, answer])]
        return working.chain(np.concatenate([[-1], *telling])).reads


def _is_unusual(values: Boxed) -> bool:
    first = values[0, 0]
    return bool(first != first or significant_digits(first) >= 3)
