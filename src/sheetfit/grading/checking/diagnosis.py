"""The verdict on an answer that is not right, although all that it builds on is."""

from functools import cached_property

import numpy as np

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.rounding_allowance import key_allowance, student_allowance
from sheetfit.grading.checking.verdicts import CORRECT, REVIEW, TYPED_IN, WRONG, ItemVerdict
from sheetfit.grading.mistakes.of_statistics import Y_FIRST
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.tolerance import Tolerance, agree, agreeing, decimals_in, varies
from sheetfit.values import NO_RESULT, Ints, identical, is_error, is_number, is_text

_NOISE_OF_A_LONG_ROUTE = 1e-5
_SHORTEST_COPY = 5  # typed numbers in a line that may be data which we do not recognise


class Diagnosis:
    def __init__(self, attempt: Attempt, item: Item, answer: Ints) -> None:
        self._attempt, self._item, self._answer = attempt, item, answer
        self._book, self._case = attempt.book, attempt.case
        self._given, self._right = attempt.scenario.values[:, answer], attempt.case.right(item)
        self._tolerance = attempt.key.tolerance(item)
        self._chain = attempt.scenario.chain(answer)
        self._key_chain = attempt.key.book.chain(item.indexes)

    def finding(self) -> ItemVerdict:
        finding = (
            self._key_has_no_value()
            or self._uncalculated()
            or self._incomplete()
            or self._typed()
            or self._known_mistake()
            or self._near_enough()
            or self._ambiguity()
            or self._wrong()
        )
        where = self._book.cells.bounds(self._answer)
        if (
            where == self._item.address
            and self._is_unexplained(finding)
            and self._has_key_formula()
        ):
            finding = ItemVerdict(REVIEW, reason="same-formula")
        return finding._replace(found=where)

    def _is_unexplained(self, finding: ItemVerdict) -> bool:
        """The key's own ranges can be too short only for longer data."""
        vague = (None,) if self._case.is_resized else (None, "short-range")
        return finding.verdict in (WRONG, TYPED_IN) and finding.mistake in vague

    def _has_key_formula(self) -> bool:
        """Whether the item's own cells hold the key's own formula."""
        (sheet, area), theirs = self._item.address, self._item.formula
        own = self._book.formula_at(self._book.cells.at(sheet, area.top, area.left))
        return bool(own and theirs and (own.address, own.tree) == (theirs.address, theirs.tree))

    def _key_has_no_value(self) -> ItemVerdict | None:
        """Residual output and INDIRECT cannot follow data of another length."""
        key, (formulas, reads) = self._case.key.book, self._key_chain
        is_rigid = self._case.is_resized and (
            (reads & key.in_block & ~key.outputs_of(key.fits)).any()
            or any("INDIRECT" in trees.functions(filled.tree) for filled in formulas)
        )
        if is_rigid or identical(self._right[0], NO_RESULT).any():
            return ItemVerdict(REVIEW, reason="key-uncalculated")
        return None

    def _uncalculated(self) -> ItemVerdict | None:
        if not identical(self._given[0], NO_RESULT).any():
            return None
        book = self._book
        own = book.mask(filled.address for filled in self._chain.formulas)
        causes = [p.reason for p in book.problems if (book.mask([p.address]) & own).any()]
        cause = min(causes, key=lambda reason: "depends" in reason, default="")
        # A reference that slides may come to point at what depends on it.
        mistake = self._known_mistake() if "circular" in cause else None
        return mistake or ItemVerdict(REVIEW, reason="uncalculated", details={"cause": cause})

    def _incomplete(self) -> ItemVerdict | None:
        size, area, formula = len(self._answer), self._item.address.area, self._item.formula
        present = ~self._book.is_blank[self._answer]
        if min(area.height, area.width) > 1 and (is_number(self._right[0]) & ~present).any():
            same = agreeing(self._given, self._right, self._tolerance)[:, present].all()
            return ItemVerdict(REVIEW, reason="part") if same else None
        if size == self._right.shape[1]:
            return None
        if not agree(self._given, self._right[:, :size], self._tolerance):
            return self._data_not_found() or ItemVerdict(WRONG)
        if self._case.is_resized and area.size not in map(len, self._attempt.data.wanted):
            return ItemVerdict(REVIEW, reason="part")  # it is a guess how long it should be
        if formula and formula.is_array and size < 3:
            return ItemVerdict(REVIEW, reason="part")
        return ItemVerdict(WRONG, mistake="short-range", reason="short-run")

    def _typed(self) -> ItemVerdict | None:
        """It is right on the data as they are, or as near as its typed numbers let it be."""
        tolerance, follows = self._with_allowance, varies(self._given)
        if follows and self._is_right(tolerance):
            return ItemVerdict(CORRECT)
        if not self._is_right(tolerance if follows else tolerance._replace(digits=2), trials=1):
            return None
        if follows and not varies(self._right):  # it is the key that has it typed
            return ItemVerdict(CORRECT)
        mistake = self._known_mistake() if follows else None
        typed = ItemVerdict(TYPED_IN, reason="partly-typed" if follows else "")
        return mistake or self._unchanged_source() or typed

    def _unchanged_source(self) -> ItemVerdict | None:
        """It may rest on data, or on a block, that we have failed to change."""
        book, data, reads = self._book, self._attempt.data, self._chain.reads
        if (reads & book.outputs_of(fit for fit in book.fits if not fit.inputs)).any():
            return ItemVerdict(REVIEW, reason="fit-unreadable")
        unknown = reads & ~data.cells & ~self._attempt.scenario.is_substituted
        lines = (line.indexes for line in data.lines if len(line.indexes) >= _SHORTEST_COPY)
        if any(unknown[line].all() for line in lines):
            return ItemVerdict(REVIEW, reason="unfollowed")
        return self._data_not_found()

    def _known_mistake(self) -> ItemVerdict | None:
        attempt = self._attempt
        mistake = attempt.mistakes.name(self._item, self._answer, self._with_allowance)
        if mistake == "text-numbers":
            cells = self._book.cells.each(attempt.data.text_numbers)
            return ItemVerdict(WRONG, mistake=mistake, details={"cells": cells})
        used = (name for filled in self._chain.formulas for name in trees.functions(filled.tree))
        if mistake == "swapped-xy" and (name := next((n for n in used if n in Y_FIRST), None)):
            reason = "swapped-forecast" if Y_FIRST[name] else "swapped-arguments"
            return ItemVerdict(WRONG, mistake=mistake, reason=reason, details={"function": name})
        return ItemVerdict(WRONG, mistake=mistake) if mistake else None

    def _near_enough(self) -> ItemVerdict | None:
        tolerance = self._tolerance
        if self._is_right(tolerance._replace(relative=_NOISE_OF_A_LONG_ROUTE)):
            return ItemVerdict(CORRECT)
        allowance = key_allowance(self._case, self._item) if varies(self._given) else 0.0
        is_right = self._is_right(tolerance._replace(absolute=allowance), trials=1)
        return ItemVerdict(CORRECT) if is_right else None

    def _ambiguity(self) -> ItemVerdict | None:
        tolerance, given, right = self._tolerance, self._given, self._right
        if is_error(right[0]).all() or (self._attempt.data.differs and self._item.is_typed):
            return ItemVerdict(REVIEW, reason="key-uncalculated")
        if (is_text(given[0]).any() or is_text(right[0]).all()) and not is_error(given[0]).any():
            return ItemVerdict(REVIEW, reason="words")
        if agree(given, 100 * right, tolerance) or agree(100 * given, right, tolerance):
            return ItemVerdict(REVIEW, reason="percent")
        if right.shape[1] > 1 and agree(np.sort(given), np.sort(right), tolerance):
            return ItemVerdict(REVIEW, reason="order")
        return self._data_not_found()

    def _data_not_found(self) -> ItemVerdict | None:
        lost = self._attempt.data.lost
        is_needed = (self._key_chain.reads & (lost | self._case.key.book.in_block)).any()
        return ItemVerdict(REVIEW, reason="data-lost") if lost.any() and is_needed else None

    def _wrong(self) -> ItemVerdict:
        given = self._given[0]
        if len(errors := given[is_error(given)]):
            error = self._book.texts.unbox(errors[0])
            return ItemVerdict(WRONG, reason="error", details={"error": error})
        decimals = max(map(decimals_in, given[is_number(given)][:50].tolist()), default=0)
        is_rounded = any("ROUND" in trees.functions(f.tree) for f in self._chain.formulas[:1])
        if is_rounded and self._is_right(Tolerance(absolute=0.5001 * 10.0**-decimals), trials=1):
            # A p-value of 0.0012 has two digits, but most teachers want no more.
            is_small = np.abs(self._right[0]).max() < 0.01
            return ItemVerdict(REVIEW if is_small else WRONG, reason="rounded")
        return ItemVerdict(WRONG)

    def _is_right(self, tolerance: Tolerance, trials: int | None = None) -> bool:
        rights = self._case.rights(self._item)
        return any(agree(self._given[:trials], right[:trials], tolerance) for right in rights)

    @cached_property
    def _with_allowance(self) -> Tolerance:
        allowance = student_allowance(self._attempt, self._answer)
        return self._tolerance._replace(absolute=self._tolerance.absolute + allowance)
