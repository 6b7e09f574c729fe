"""The cells that may answer each item, and the signs that speak for and against them."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.matching.assignment import PRESENTED, Match, assign, signs_of
from sheetfit.grading.matching.lineage import method_of
from sheetfit.grading.matching.uses import uses_of
from sheetfit.grading.workbook.tolerance import (
    Tolerance,
    agree,
    agreeing,
    factor_between,
    is_distinctive,
    varies,
)
from sheetfit.values import Ints, Mask, bits, is_number

_NEAR = Tolerance(relative=0.01)  # a table's t or z is closer than this to the exact one
_LIKE_HEADINGS = 0.5  # one of two headings, or most words of the only one
_MOST_PROBED = 30  # items whose answers are sought by calculating on all that is left
_MOST_PROBES = 400  # of a mistake or a role for a cell; a wrong workbook is all loose ends
_ROLE_COST = 8  # probes, since it calculates the whole workbook
_FORMULAS_PER_ROLE = 40  # of the student's, which cost that much again
_MOST_SCATTERED = 40  # cells of an item that may be answered one by one


class Evidence:
    """Matches items with cells. A cell that an item has taken is not free for another."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._search, self._book = attempt, attempt.search, attempt.book
        self._probes_left = _MOST_PROBES
        self._items: list[Item] = []  # that are being matched
        self._first: dict[Item, list[Match[Ints]]] = {}
        self._is_open = self._book.is_calculated
        self.is_working = self._book.mask([])  # what the right answers so far are built on

    def right_matches(self, items: list[Item]) -> list[Match[Ints]]:
        """The matches that are right. Only a cell's label competes with them."""
        self._begin(items)
        self._first = {item: self._first_offers(item) for item in items if not item.fit}
        offers = (offer for found in self._first.values() for offer in found)
        return [match for match in self._assign(offers) if match.is_right]

    def matches(self, items: list[Item]) -> list[Match[Ints]]:
        """The likeliest answers to the items, right or not. It goes on from `right_matches`."""
        offers = {item: self._offers(item) for item in items if not item.fit}
        for item in [item for item, found in offers.items() if not found][:_MOST_PROBED]:
            offers[item] = list(self._probed(item))
        return self._assign(offer for found in offers.values() for offer in found)

    def right_among(self, item: Item, among: Mask) -> list[Ints]:
        """The cells among these that have the item's right values in every trial."""
        attempt, search, found = self._attempt, self._search, dict[int, Ints]()
        for right in attempt.case.rights(item):
            is_constant = not varies(right) and right.shape[1] == 1  # some run is bound to have it
            chosen = among & search.is_alone if is_constant else among
            for answer in search.like(item, right, attempt.scenario.values, chosen):
                if attempt.is_right(item, answer):
                    found.setdefault(answer[0], answer)
        return list(found.values()) or self._scattered(item, among)

    def rival(self, match: Match[Ints]) -> Ints | None:
        """Cells under the item's label that give another answer than this right one."""
        attempt, item = self._attempt, match.item
        own_labels = 1 if "label" in match.signs else 0
        if len(self._book.labels.places.get(item.label, ())) <= own_labels:
            return None
        beside, sheets = self._book.labels.labelled(item.label, item.side), self._book.cells.sheets
        for other in self._disagreeing(item):
            if match.answer[0] in beside and other[0] not in beside:
                continue  # it only happens to stand on the label's other side
            if attempt.scenario.chain(match.answer).reads[other].any():
                continue
            # On another sheet, a typed number under the same label belongs to another table.
            is_near = sheets[other[0]] == sheets[match.answer[0]]
            is_second_try = "label" not in match.signs or (
                is_near and self._book.is_typed[other[0]]
            )
            if is_second_try or attempt.mistakes.name(item, other, attempt.key.tolerance(item)):
                return other
        return None

    def _begin(self, items: list[Item]) -> None:
        self._attempt.alignment.refresh()
        self._items = items
        # A block that is itself still to be judged answers nothing else.
        awaits_block = any(item.kind == "regression" for item in items)
        self._is_open = self._book.is_calculated & ~(self._book.in_block & awaits_block)

    def _assign(self, offers: Iterable[Match[Ints]]) -> list[Match[Ints]]:
        """The best matches. Of two answers that only overlap, the lighter waits for its turn."""
        is_taken, kept = self._book.mask([]), []
        for match in sorted(assign(offers), key=lambda match: -match.weight):
            cells = match.answer[match.answer >= 0]
            if not is_taken[cells].any():
                is_taken[cells] = True
                kept.append(match)
        return kept

    # The candidates

    def _first_offers(self, item: Item) -> list[Match[Ints]]:
        """The cells under the item's label, and those with its right values."""
        attempt, search = self._attempt, self._search
        named = search.named(item, attempt.size(item))
        if len(named) == 1 and attempt.is_right(item, named[0]):
            return [Match(item, named[0], named[0][0], ("right", "label"), 1.0)]
        right = self.right_among(item, self._is_open & search.is_free)
        placed = search.placed(item, attempt.size(item))
        is_new = placed is not None and placed[0] not in [cells[0] for cells in right]
        if placed is not None and is_new and attempt.is_right(item, placed):
            right.append(placed)
        if not right:  # the other signs can wait until nothing more is right
            return [Match(item, cells, cells[0], ("label",)) for cells in named]
        # Groups may have the same count, so only an answer that follows the data speaks for itself.
        is_lone = len(right) == 1 and not named and self._book.is_calculated[right[0][0]]
        if is_lone and varies(attempt.case.right(item)):
            only = self._lone_match(item, right[0])
            if "right" in only.signs:
                return [only]
        if right and (shown := self._disagreeing(item)):
            right = [cells for cells in right if not self._is_behind(cells, shown)]
        return self._weighed(item, [*right, *named], named)

    def _offers(self, item: Item) -> list[Match[Ints]]:
        """All real candidates: also by place, headings, method, and values that are not right."""
        attempt, search, book = self._attempt, self._search, self._book
        size, right = attempt.size(item), attempt.case.right(item)
        named = search.named(item, size)
        first = self._weighed(item, [offer.answer for offer in self._first[item]], named)
        if any({"label", "place", "data"} <= set(offer.signs) for offer in first):
            return first
        among = search.is_free
        if size == 1:
            among = among & (search.is_alone | book.in_tool) & ~book.in_block
        method = method_of(item.formula.tree) if item.formula else frozenset()
        found = [
            search.placed(item, size),
            *search.like(item, right[:1], attempt.scenario.values, among),
            *search.headed(item, size),
            *search.others(item, size),
            *search.nearest(item, size, attempt.lineage.by_method.get(method, [])),
        ]
        weighed = {offer.slot for offer in first}
        others = self._weighed(
            item, [c for c in found if c is not None and c[0] not in weighed], []
        )
        return first + [offer for offer in others if not offer.is_right]

    def _probed(self, item: Item) -> Iterator[Match[Ints]]:
        """The first leftover that a known mistake explains, or else that has the item's role."""
        attempt, book = self._attempt, self._book
        for answer in self._leftovers(item, cost=1):
            is_no_accident = book.is_calculated[answer[0]] or is_distinctive(
                attempt.scenario.values[:, answer]
            )
            tolerance = attempt.key.tolerance(item)
            if is_no_accident and attempt.mistakes.name(item, answer, tolerance, fully=False):
                yield Match(item, answer, answer[0], ("mistake",))
                return
        cost = _ROLE_COST * (1 + len(book.formulas) // _FORMULAS_PER_ROLE)
        for answer in self._leftovers(item, cost, among=book.is_read):
            if self._has_role(item, answer):
                yield Match(item, answer, answer[0], ("role",))
                return

    def _leftovers(self, item: Item, cost: int, among: Mask | None = None) -> Iterator[Ints]:
        """The unexplained cells, while probes remain. Each costs more in a larger exercise."""
        attempt, search = self._attempt, self._search
        cost *= 1 + len(attempt.key.items) // 25 + self._book.cells.count // 2_000
        if self._probes_left <= 0 or search.is_left_empty(item) or attempt.lacks_data(item):
            return
        for answer in search.others(item, attempt.size(item)):
            is_spare = not self.is_working[answer[0]] and not search.foreign_label(item, answer)
            if is_spare and self._probes_left > 0 and (among is None or among[answer[0]]):
                self._probes_left -= cost
                yield answer

    def _scattered(self, item: Item, among: Mask) -> list[Ints]:
        """A cell for each of the item's numbers, as SLOPE and INTERCEPT are for LINEST."""
        attempt, right = self._attempt, self._attempt.case.right(item)
        if not 1 < right.shape[1] <= _MOST_SCATTERED:
            return []
        cells = np.flatnonzero(among)
        cells = cells[np.argsort(self._search.distance(item, cells), kind="stable")]
        values, answer = attempt.scenario.values[:, cells], list[int]()
        for wanted in right.T[is_number(right[0])]:
            same = agreeing(values, wanted[:, None], attempt.key.tolerance(item)).all(0)
            if not (found := [cell for cell in cells[same].tolist() if cell not in answer]):
                return []
            answer.append(found[0])
        return [np.array(answer)] if answer and is_distinctive(right) else []

    def _disagreeing(self, item: Item) -> list[Ints]:
        """The cells under the item's label that show another value for the same data."""
        attempt, book = self._attempt, self._book
        right, tolerance = attempt.case.right(item)[:1], attempt.key.tolerance(item)
        return [
            cells
            for cells in self._search.named(item, attempt.size(item))
            if not agree(book.values[None, cells], right, tolerance._replace(digits=2))
            and not attempt.is_right(item, cells)
            and not book.in_tool[cells[0]]
            and (book.is_typed[cells[0]] or attempt.lineage.sources(cells) == attempt.sources(item))
        ]

    def _is_behind(self, right: Ints, shown: list[Ints]) -> bool:
        """Whether right cells are only working, behind what the student shows as the answer."""
        if any(cells[0] in right for cells in shown):
            return False
        owner = self._book.formula_at(right[0])
        reads = self._attempt.scenario.chain(np.concatenate(shown)).reads
        return owner is None or owner.is_array or bool(reads[right].any())

    # The signs

    def _weighed(self, item: Item, answers: list[Ints], named: list[Ints]) -> list[Match[Ints]]:
        """The answers that are real candidates, each with its signs."""
        starts = {cells[0] for cells in named}
        distinct = {cells.tobytes(): cells for cells in answers}.values()
        offers = (self._match(item, cells, not starts.isdisjoint(cells)) for cells in distinct)
        return [offer for offer in offers if offer.is_real and self._may_be_meant(offer)]

    def _lone_match(self, item: Item, answer: Ints) -> Match[Ints]:
        """The match with the only right answer, whose signs need only tell items apart."""
        signs = signs_of(
            right=self._is_telling(item),
            other_label=self._is_spoken_for(item, answer),
        )
        return Match(item, answer, answer[0], signs, self._closeness(item, answer))

    def _is_telling(self, item: Item) -> bool:
        """Whether few cells would have its values, as many would the noise of a sum that is 0."""
        right = self._attempt.case.right(item)
        is_noise = (np.abs(right) < self._attempt.key.tolerance(item).absolute).all()
        return is_distinctive(right) and not is_noise

    def _is_spoken_for(self, item: Item, answer: Ints) -> bool:
        """Whether the cells stand right by the label of another item that has no answer yet."""
        search = self._search
        label = search.foreign_label(item, answer)
        return bool(label) and any(
            search.is_next_to_label(answer) or search.is_in_place(other, answer)
            for other in self._items
            if other.label == label
        )

    def _closeness(self, item: Item, answer: Ints) -> float:
        """From 0 to 1: like headings, a near place, and being a whole formula."""
        book, search = self._book, self._search
        nearness = 1 / (1 + search.distance(item, answer[:1])[0])
        formula = book.formula_at(answer[0])
        is_whole = formula is not None and formula.address == book.cells.bounds(answer)
        return float(2 * search.likeness(item, answer) + nearness + is_whole) / 4

    def _match(self, item: Item, answer: Ints, is_named: bool) -> Match[Ints]:
        attempt, search = self._attempt, self._search
        own, wanted = attempt.lineage.sources(answer), attempt.sources(item)
        formula, values = self._book.formula_at(answer[0]), self._value_signs(item, answer)
        is_right = "right" in values or "common-value" in values
        is_other_data = bool(own and wanted and own.isdisjoint(wanted))
        is_foreign = self._is_spoken_for if is_right else search.foreign_label
        is_same_data = own == wanted and (own or (is_right and formula))
        signs = values + signs_of(
            label=is_named,
            place="right" not in values and not is_other_data and search.is_in_place(item, answer),
            data=is_same_data,
            method=formula
            and item.formula
            and method_of(formula.tree) == method_of(item.formula.tree),
            heading=search.likeness(item, answer) >= _LIKE_HEADINGS and not is_named,
            use=(item, answer[0]) in self._uses,
            other_data=is_other_data,
            other_label=not is_named and is_foreign(item, answer),
        )
        return Match(item, answer, answer[0], signs, self._closeness(item, answer))

    def _value_signs(self, item: Item, answer: Ints) -> tuple[str, ...]:
        attempt = self._attempt
        given, right = attempt.scenario.values[:, answer], attempt.case.right(item)
        is_telling, tolerance = self._is_telling(item), attempt.key.tolerance(item)
        is_scattered = len(answer) == is_number(right[0]).sum() > 1 and agree(
            given, right[:, is_number(right[0])], tolerance
        )
        if is_scattered or attempt.is_right(item, answer):
            return ("right",) if is_telling else ("common-value",)
        if is_distinctive(right[:1]) and agree(given[:1], right[:1], tolerance):
            return ("value",)
        if not (is_telling and self._book.is_calculated[answer[0]]):
            return ()
        return signs_of(
            near=agree(given, right, _NEAR), scaled=factor_between(given, right, tolerance)
        )

    def _may_be_meant(self, offer: Match[Ints]) -> bool:
        """False for output and working that is not shown as the answer, and for other work."""
        book, start, signs = self._book, offer.answer[0], offer.signs
        if book.in_tool[start] and self._search.is_left_empty(offer.item):
            return False
        if offer.is_right or "value" in signs:
            return True
        if book.in_block[start] or book.in_tool[start]:
            return False
        if "other-data" in signs and self._attempt.lacks_data(offer.item):
            return False
        return not (self.is_working[start] and PRESENTED.isdisjoint(signs))

    def _has_role(self, item: Item, answer: Ints) -> bool:
        """Whether another item becomes right if these cells get this item's right values."""
        attempt = self._attempt
        values = attempt.scenario.supposing(answer, attempt.case.right(item))
        moved = (bits(values) != bits(attempt.scenario.values)).any(0)
        moved[answer] = False
        for other in self._items:
            if other.formula and other is not item:
                first, tolerance = attempt.case.right(other)[:, :1], attempt.key.tolerance(other)
                if varies(first) and agreeing(values[:, moved], first, tolerance).all(0).any():
                    return True
        return False

    @cached_property
    def _uses(self) -> set[tuple[Item, int]]:
        """Each item with the first cell of what formulas like the key's use in its place."""
        book = self._book
        uses = uses_of(book, set(book.reaches), self._attempt.key.items)
        return {(u.item, book.cells.index_at(u.where.sheet, *u.where.area[:2])) for u in uses}
