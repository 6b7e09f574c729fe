"""The teacher's solution, read once and used for a whole class."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.formula.tree import numbers
from sheetfit.grading.answer_key.inputs import inputs_of
from sheetfit.grading.answer_key.items import Item, items_in
from sheetfit.grading.answer_key.rubric import Rubric, Rule
from sheetfit.grading.answer_key.unmarked import Unmarked, reasons_against, unmarkable
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import Edits, IndexedWorkbook
from sheetfit.grading.workbook.normalisation import Normaliser
from sheetfit.grading.workbook.shared_results import SharedResults
from sheetfit.grading.workbook.tolerance import DIGITS, HALF_UNIT, Tolerance, decimals_in
from sheetfit.stats.tolerances import RECALCULATED, REFITTED
from sheetfit.values import NO_RESULT, Mask, identical, is_error
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.parts.workbook_part import tabs

# Each cached model holds a copy of the cells, so a large key keeps fewer.
_FEWEST_CACHED, _MOST_CACHED, _CACHED_CELLS = 8, 600, 10**7
_LARGEST_ADDED = 10**6  # cells in a range that a rubric adds as one answer
_SMALL_SUM = 1e-3  # a larger sum is a real answer, however large its terms are
_CANCELLING = frozenset(("SUM", "AVERAGE", "SUMPRODUCT", "SUBTOTAL", "ABS", "MMULT"))
Thing = TypeVar("Thing")


class Key:
    """The key's items, their rules and inputs, and a cache of what is calculated from them."""

    def __init__(self, data: bytes, name: str, rubric: Rubric) -> None:
        self.name, self.rubric = name, rubric
        self.book = IndexedWorkbook(Document.open(data, seed=rubric.seed, name=name), is_key=True)
        self.handout: IndexedWorkbook | None = None
        self.inputs = inputs_of(self.book)
        self.hidden_sheets = {t.name for t in tabs(self.book.document.package) if not t.is_visible}
        self._all = {item.key: item for item in items_in(self.book, self._added())}
        self.rules = self._rules()
        self.alternatives, self._other_formulas = self._other_items(), self._parse_alternatives()
        # What was not asked is an item after all if the rubric has a rule for it.
        reasons = reasons_against(self.book, list(self._all.values()), self.hidden_sheets)
        self._reasons = {i: why for i, why in reasons.items() if self.rules[i] == rubric.default}
        standing_in = [other for others in self.alternatives.values() for other in others]
        self.items = [i for i in self.rules if i not in self._reasons or i in standing_in]
        self.private_sheets = self.hidden_sheets - {item.address.sheet for item in self.items}
        self._memory: dict[Hashable, object] = {}
        self.shared_results = SharedResults()
        self.leave_out(standing_in, "alternative")

    def leave_out(self, items: list[Item], reason: str) -> None:
        """Give no points for these items. They are still sought, since others build on them."""
        self._reasons = dict.fromkeys(items, reason) | self._reasons
        self.scored = [i for i in self.items if i not in self._reasons and not self.rules[i].ignore]
        if not self.scored:
            is_handout = reason == "handout"
            raise SheetfitError(
                "grading.solved_handout" if is_handout else "grading.empty_key", key=self.name
            )
        self.points = self.rubric.points({item: self.rules[item] for item in self.scored})
        self.max_score = round(sum(self.points.values()) + self.rubric.extra_points, 6)

    @property
    def unmarked(self) -> list[Unmarked]:
        """What the teacher may take for an answer, and earns no points."""
        left_out = [Unmarked(i.key, self._reasons[i]) for i in self.rules if i in self._reasons]
        return [*left_out, *unmarkable(self.book, list(self.rules))]

    def formulas_for(self, item: Item) -> list[Edits]:
        """The formulas that the rubric accepts in place of the item's own."""
        return self._other_formulas.get(item, [])

    @cached_property
    def numbers(self) -> frozenset[float]:
        """The numbers that the exercise itself gives, and so are no copies of results."""
        book = self.book
        typed = [n for f in book.formulas for n in numbers(self.normalised.get(f, f).tree)]
        given = [abs(book.values[index]) for index in self.inputs.given if self.is_given(index)]
        return frozenset(typed + given)

    def is_given(self, index: int) -> bool:
        """Whether a typed number belongs to the exercise, and is not copied from a result."""
        return bool(self._is_read_when_normalised[index])

    @cached_property
    def _is_read_when_normalised(self) -> Mask:
        return self.book.mask(
            a for f in self.book.formulas for a in self.normalised.get(f, f).reaches
        )

    @cached_property
    def normalised(self) -> Edits:
        """The key's formulas without rounding, and with references in place of copied results."""
        data = self.book.mask(line.address for line in self.inputs.series)
        return Normaliser(self.book, (), np.zeros_like(data), data, digits=DIGITS).edits()

    def is_error(self, item: Item) -> bool:
        """True if the item is a formula that gives only error values."""
        values = self.book.values[item.indexes]
        return bool(item.formula and (is_error(values) & ~identical(values, NO_RESULT)).all())

    def tolerance(self, item: Item) -> Tolerance:
        return self._tolerances[item]

    def cached(self, name: Hashable, make: Callable[[], Thing]) -> Thing:
        """The value under a name, made if it is not cached. The least recently used is dropped."""
        thing = self._memory.pop(name) if name in self._memory else make()
        self._memory[name] = thing
        if len(self._memory) > max(
            _FEWEST_CACHED, min(_MOST_CACHED, _CACHED_CELLS // self.book.cells.count)
        ):
            del self._memory[next(iter(self._memory))]
        return thing  # type: ignore[return-value]

    @cached_property
    def _tolerances(self) -> dict[Item, Tolerance]:
        usual = Tolerance()
        return {
            item: Tolerance(max(rule.tolerance, usual.relative), rule.margin + self._noise(item))
            for item, rule in self.rules.items()
        }

    def _noise(self, item: Item) -> float:
        """The absolute error of a key's answer that is typed, or is a sum that cancels."""
        book, filled = self.book, item.formula
        size = np.fmax.reduce(np.abs(book.values[item.indexes]))
        if filled is None:
            is_rounded = item.kind == "cells" and size % 1 > 0
            return HALF_UNIT * 10.0 ** -decimals_in(size) if is_rounded else 0.0
        if not (size < _SMALL_SUM and _CANCELLING.issuperset(trees.functions(filled.tree))):
            return 0.0
        terms = np.fmax.reduce(np.abs(book.values[book.mask(filled.reaches)]), initial=0)
        return float(REFITTED * terms) if size < RECALCULATED * terms else 0.0

    def _added(self) -> list[Address]:
        """The cells that the rubric names and that are typed in the key."""
        book, added = self.book, []
        blocks = {fit.where for fit in book.fits if fit.block} | {t.where for t in book.tools}
        for address in dict.fromkeys(map(self._address, self.rubric.items)):
            if address and address.area.size < _LARGEST_ADDED and address not in blocks:
                indexes = book.cells.line(address)
                if not book.is_blank[indexes].all() and (book.owners[indexes] < 0).all():
                    added.append(address)
        return added

    def _rules(self) -> dict[Item, Rule]:
        """Each item's rule, with the question that it belongs to."""
        rules = dict.fromkeys(self._all.values(), self.rubric.default)
        rules |= {self._item(name): rule for name, rule in self.rubric.items.items()}
        for title, question in self.rubric.questions.items():
            for item in map(self._item, question.items):
                rules[item] = replace(rules[item], question=title)
            if all(rule.question != title for rule in rules.values()):
                raise SheetfitError("grading.empty_question", question=title)
        return rules

    def _other_items(self) -> dict[Item, list[Item]]:
        """The items that the rubric accepts in place of others."""
        return {
            item: [self._item(name) for name in rule.alternatives if not name.startswith("=")]
            for item, rule in self.rules.items()
            if rule.alternatives
        }

    def _parse_alternatives(self) -> dict[Item, list[Edits]]:
        return {
            item: [self._edit(item, text) for text in rule.alternatives if text.startswith("=")]
            for item, rule in self.rules.items()
            if rule.alternatives
        }

    def _edit(self, item: Item, text: str) -> Edits:
        """The item with another formula in its cells."""
        if item.formula is None:
            raise SheetfitError("grading.no_formula", item=item.key, formula=text)
        try:
            return {item.formula: item.formula.with_text(text)}
        except SheetfitError as fault:
            raise SheetfitError(
                "grading.bad_alternative", item=item.key, formula=text, cause=fault
            ) from None

    def _item(self, name: str) -> Item:
        """The item that the rubric names. A name that matches none is refused."""
        item = self._all.get(name) or self._all.get(str(self._address(name)))
        if item is None:
            raise SheetfitError("grading.unknown_item", item=name, key=self.name)
        return item

    def _address(self, text: str) -> Address | None:
        workbook = self.book.document.workbook
        try:
            sheet, area = workbook.names.locate(text, workbook.sheets[0])
        except SheetfitError:
            return None
        return Address(sheet.name, area)
