"""The teacher's solution, read once and used for a whole class."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TypeVar

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.inputs import inputs_of
from sheetfit.grading.answer_key.items import Item, items_in
from sheetfit.grading.answer_key.rubric import Rubric, Rule
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import Edits, IndexedWorkbook
from sheetfit.grading.workbook.normalisation import Normaliser
from sheetfit.grading.workbook.tolerance import Tolerance, decimals_in
from sheetfit.values import NO_RESULT, Mask, identical, is_error
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.workbook_part import tabs

_MOST_CACHED = 600
_CANCELLING = frozenset(("SUM", "AVERAGE", "SUMPRODUCT", "SUBTOTAL", "ABS", "MMULT"))
Thing = TypeVar("Thing")


class Key:
    def __init__(self, data: bytes, name: str, rubric: Rubric) -> None:
        self.name, self.rubric = name, rubric
        self.book = IndexedWorkbook(Document.open(data, seed=rubric.seed, name=name))
        self.inputs = inputs_of(self.book)
        rules = self._rules(items_in(self.book, self._added()))
        self.hidden_sheets = {t.name for t in tabs(self.book.document.package) if not t.is_visible}
        # A hidden sheet is the teacher's own, unless the rubric has a rule for an item on it.
        self.rules = {
            item: rule
            for item, rule in rules.items()
            if item.address.sheet not in self.hidden_sheets or rule != rubric.default
        }
        self.items = list(self.rules)
        self.hidden_items = [item for item in rules if item not in self.rules]
        self.scored = [item for item in self.items if not self.rules[item].ignore]
        if not self.scored:
            raise SheetfitError("grading.empty_key", key=name)
        self.max_score = float(sum(self.rules[i].points for i in self.scored) + rubric.extra_points)
        self._memory: dict[Hashable, object] = {}

    @cached_property
    def numbers(self) -> frozenset[float]:
        """Those that the exercise itself has, and that a student need not have copied."""
        book = self.book
        typed = [n for f in book.formulas for n in trees.numbers(self.normalised.get(f, f).tree)]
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
        data = self.book.mask(line.address for line in self.inputs.series)
        return Normaliser(self.book, (), np.zeros_like(data), data, digits=3).edits()

    def is_error(self, item: Item) -> bool:
        values = self.book.values[item.indexes]
        return item.formula is not None and bool(
            (is_error(values) & ~identical(values, NO_RESULT)).all()
        )

    def tolerance(self, item: Item) -> Tolerance:
        return self._tolerances[item]

    def cached(self, name: Hashable, make: Callable[[], Thing]) -> Thing:
        """What was used last is kept longest."""
        thing = self._memory.pop(name) if name in self._memory else make()
        self._memory[name] = thing
        if len(self._memory) > max(8, min(_MOST_CACHED, 10**7 // self.book.cells.count)):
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
        """A sum that cancels, as that of the residuals does, is nothing but noise."""
        book, filled = self.book, item.formula
        size = np.fmax.reduce(np.abs(book.values[item.indexes]))
        if filled is None and not item.fit and size % 1 > 0:  # the teacher has rounded it
            return 0.5001 * 10.0 ** -decimals_in(size)
        if (
            filled is None
            or not size < 1e-3
            or not _CANCELLING.issuperset(trees.functions(filled.tree))
        ):
            return 0.0
        terms = np.fmax.reduce(np.abs(book.values[book.mask(filled.reaches)]), initial=0)
        return float(1e-6 * terms) if size < 1e-9 * terms else 0.0

    def _added(self) -> list[Address]:
        """The cells that the rubric names and that are typed in the key."""
        added = []
        for name in self.rubric.items:
            if (address := self._address(name)) and address.area.size < 10**6:
                indexes = self.book.cells.line(address)
                if not self.book.is_blank[indexes].all() and (self.book.owners[indexes] < 0).all():
                    added.append(address)
        blocks = {fit.where for fit in self.book.fits if fit.block}
        return [address for address in dict.fromkeys(added) if address not in blocks]

    def _rules(self, items: list[Item]) -> dict[Item, Rule]:
        by_key = {item.key: item for item in items}
        rules = dict.fromkeys(items, self.rubric.default)
        for name, rule in self.rubric.items.items():
            item = by_key.get(name) or by_key.get(str(self._address(name)))
            if item is None:
                raise SheetfitError("grading.unknown_item", item=name, key=self.name)
            rules[item] = rule
        return rules

    def _address(self, text: str) -> Address | None:
        workbook = self.book.document.workbook
        try:
            sheet, area = workbook.names.locate(text, workbook.sheets[0])
        except SheetfitError:
            return None
        return Address(sheet.name, area)
