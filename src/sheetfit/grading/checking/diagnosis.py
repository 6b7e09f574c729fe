"""The verdict on an answer that is not plainly right, although all that it builds on is."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sheetfit.formula.tree import Node, Reference, numbers, references
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.rounding_allowance import key_allowance, student_allowance
from sheetfit.grading.checking.verdicts import CORRECT, REVIEW, TYPED_IN, WRONG, ItemVerdict
from sheetfit.grading.mistakes.of_statistics import ASYMMETRIC
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.tolerance import (
    HALF_UNIT,
    Tolerance,
    agree,
    agreeing,
    decimals_in,
    factor_between,
    is_distinctive,
    varies,
)
from sheetfit.values import (
    NO_RESULT,
    Boxed,
    Ints,
    Mask,
    identical,
    is_blank,
    is_error,
    is_number,
    is_text,
)

_NOISE_OF_A_LONG_ROUTE = 1e-5  # relative: textbook sums of squares cancel many digits
_SAMPLED_CELLS = 50  # of a long answer, which are enough to show its decimals
_SMALL_P_VALUE = 0.01  # 0.0012 has two digits, but most teachers want no more
_MOST_FILLERS = 0.25  # of a column; more of them are an answer in themselves
_SHORTEST_COPY = 5  # typed numbers in a line that may be data which we do not recognise


class Diagnosis:
    """The checks on one answer. Each gives a verdict, or None to pass it on to the next."""

    def __init__(self, attempt: Attempt, item: Item, answer: Ints) -> None:
        self._attempt, self._item, self._answer = attempt, item, answer
        self._book, self._case = attempt.book, attempt.case
        self._given, self._right = attempt.scenario.values[:, answer], attempt.case.right(item)
        self._tolerance = attempt.key.tolerance(item)
        self._chain = attempt.scenario.chain(answer)
        self._key_chain = attempt.key.book.chain(item.indexes)

    def finding(self) -> ItemVerdict:
        """The verdict of the first check that gives one."""
        finding = (
            self._key_has_no_value()
            or self._uncalculated()
            or self._part_of_data()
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
        """True if no mistake explains the verdict. The key's own ranges count as long enough."""
        vague = (None,) if self._case.is_resized else (None, "short-range")
        is_vague = finding.mistake in vague and finding.reason != "part-of-data"
        return finding.verdict in (WRONG, TYPED_IN) and is_vague

    def _has_key_formula(self) -> bool:
        """Whether the item's own cells hold the key's own formula."""
        (sheet, area), theirs = self._item.address, self._item.formula
        own = self._book.formula_at(self._book.cells.index_at(sheet, area.top, area.left))
        return bool(own and theirs and (own.address, own.tree) == (theirs.address, theirs.tree))

    def _key_has_no_value(self) -> ItemVerdict | None:
        """A review if the key has no value, as when INDIRECT meets longer data."""
        key, (formulas, reads) = self._case.key.book, self._key_chain
        is_rigid = self._case.is_resized and (
            (reads & key.in_block & ~key.outputs_of(key.fits)).any()
            or any("INDIRECT" in trees.functions(filled.tree) for filled in formulas)
        )
        if is_rigid or identical(self._right[0], NO_RESULT).any():
            return ItemVerdict(REVIEW, reason="key-uncalculated")
        return None

    def _uncalculated(self) -> ItemVerdict | None:
        """A review, with the first cause, if the answer could not be calculated."""
        if not identical(self._given[0], NO_RESULT).any():
            return None
        book = self._book
        own = book.mask(filled.address for filled in self._chain.formulas)
        problems = [p for p in book.problems if (book.mask([p.address]) & own).any()]
        first = min(problems, key=lambda p: p.reason.code == "engine.depends", default=None)
        # A reference that slides may come to point at what depends on it.
        if first and first.is_circular and (mistake := self._known_mistake()):
            return mistake
        cause = first.reason if first else ""
        return ItemVerdict(REVIEW, reason="uncalculated", details={"cause": cause})

    def _part_of_data(self) -> ItemVerdict | None:
        """Wrong, if the answer is worked out from a table that lacks rows of the data."""
        attempt, data = self._attempt, self._attempt.data
        for place in data.partial:
            line = data.found[place]
            count, total = len(line.indexes), len(data.wanted[place])
            is_source = data.firsts[place] in attempt.sources(self._item)
            # A column that is worked out from words, such as a dummy, has no series behind it.
            is_beside = (len(self._answer), self._right.shape[1]) == (count, total)
            if is_beside or (is_source and self._chain.reads[line.indexes].any()):
                details = {"count": count, "total": total}
                return ItemVerdict(WRONG, None, "short-range", "part-of-data", details)
        return None

    def _incomplete(self) -> ItemVerdict | None:
        """The verdict on an answer that has only some of the item's cells."""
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
        """The verdict on an answer that is right, but typed in or built on typed numbers."""
        tolerance, follows = self._with_allowance, varies(self._given)
        if follows and self._is_right(tolerance):
            return ItemVerdict(CORRECT)
        if not self._is_right(tolerance if follows else tolerance._replace(digits=2), trials=1):
            return None
        if follows and not varies(self._right):  # it is the key that has it typed
            return ItemVerdict(CORRECT)
        in_tool = self._book.in_tool
        if in_tool[self._answer].all() or (in_tool & self._chain.reads).any():
            return ItemVerdict(CORRECT)  # a tool's output is constants, and cannot follow
        if self._has_nothing_typed():
            mistake = self._known_mistake() if is_distinctive(self._given) else None
            return mistake or self._unchanged_source() or ItemVerdict(WRONG, reason="by-chance")
        mistake = self._known_mistake() if follows else None
        typed = ItemVerdict(TYPED_IN, reason="partly-typed" if follows else "")
        return mistake or self._unchanged_source() or typed

    def _has_nothing_typed(self) -> bool:
        """True if the answer reads the data, and no numbers but those that the exercise gives."""
        attempt, (formulas, reads) = self._attempt, self._chain
        cells = reads & ~attempt.is_given & ~attempt.scenario.is_substituted
        cells[self._answer] = True
        typed = {number for filled in formulas for number in numbers(filled.tree)}
        is_plain = typed <= attempt.key.numbers | {0, 1} and not self._book.is_typed[cells].any()
        return is_plain and bool(attempt.lineage.sources(self._answer))

    def _unchanged_source(self) -> ItemVerdict | None:
        """A review if the answer may rest on data, or a block, that we have failed to change."""
        book, data, reads = self._book, self._attempt.data, self._chain.reads
        if (reads & book.outputs_of(fit for fit in book.fits if not fit.inputs)).any():
            return ItemVerdict(REVIEW, reason="fit-unreadable")
        unknown = reads & ~data.cells & ~self._attempt.scenario.is_substituted
        lines = (line.indexes for line in data.lines if len(line.indexes) >= _SHORTEST_COPY)
        if any(unknown[line].all() for line in lines):
            return ItemVerdict(REVIEW, reason="unfollowed")
        return self._data_not_found()

    def _known_mistake(self) -> ItemVerdict | None:
        """Wrong, with the mistake's name, if a known one explains the values."""
        attempt = self._attempt
        mistake = attempt.mistakes.name(self._item, self._answer, self._with_allowance)
        if mistake == "text-numbers":
            cells = self._book.cells.each(attempt.data.text_numbers)
            return ItemVerdict(WRONG, mistake=mistake, details={"cells": cells})
        used = (name for filled in self._chain.formulas for name in trees.functions(filled.tree))
        name = next((name for name in used if name in ASYMMETRIC), None)
        if mistake == "swapped-xy" and name:
            reason = "swapped-forecast" if ASYMMETRIC[name].y else "swapped-arguments"
            return ItemVerdict(WRONG, mistake=mistake, reason=reason, details={"function": name})
        return ItemVerdict(WRONG, mistake=mistake) if mistake else None

    def _near_enough(self) -> ItemVerdict | None:
        """Correct, if cancellation, rounded numbers or fillers explain all the difference."""
        tolerance, given, right = self._tolerance, self._given, self._right
        if self._is_right(tolerance._replace(relative=_NOISE_OF_A_LONG_ROUTE)):
            return ItemVerdict(CORRECT)
        if not varies(given):
            return None
        allowance = key_allowance(self._case, self._item) + self._with_allowance.absolute
        if self._is_right(tolerance._replace(absolute=allowance), trials=1):
            return ItemVerdict(CORRECT)
        # In a row where nothing can be worked out, one writes 0 and another "" or "n/a".
        is_filler = _is_filler(given) & _is_filler(right) & ((given == 0) | (right == 0))
        is_rare = 0 < is_filler.mean() < _MOST_FILLERS
        if is_rare and agree(np.where(is_filler, right, given), right, tolerance):
            return ItemVerdict(CORRECT)
        return None

    def _ambiguity(self) -> ItemVerdict | None:
        """A review if the answer may be right in words, in another unit or in another order."""
        tolerance, given, right = self._tolerance, self._given, self._right
        if is_error(right[0]).all() or (self._attempt.data.differs and self._item.is_typed):
            return ItemVerdict(REVIEW, reason="key-uncalculated")
        if (is_text(given[0]).any() or is_text(right[0]).all()) and not is_error(given[0]).any():
            return ItemVerdict(REVIEW, reason="words")
        factor = factor_between(given, right, tolerance)
        if factor in (100, 0.01):
            is_shown_alike = self._is_percentage(of_key=factor == 100)
            return ItemVerdict(CORRECT) if is_shown_alike else ItemVerdict(REVIEW, reason="percent")
        if factor and factor > 0:
            return ItemVerdict(REVIEW, reason="unit", details={"factor": max(factor, 1 / factor)})
        if right.shape[1] > 1 and agree(np.sort(given), np.sort(right), tolerance):
            return ItemVerdict(REVIEW, reason="order")
        return self._data_not_found()

    def _is_percentage(self, of_key: bool) -> bool:
        """Whether the key's cell, or else the student's, is formatted as a percentage."""
        book = self._case.key.book if of_key else self._book
        name, row, column = book.cells.place((self._item.indexes if of_key else self._answer)[0])
        document = book.document
        return "%" in document.number_format(document.workbook.sheet(name), row, column)

    def _data_not_found(self) -> ItemVerdict | None:
        """A review if the item needs data that were not found in the submission."""
        lost = self._attempt.data.lost
        is_needed = (self._key_chain.reads & (lost | self._case.key.book.in_block)).any()
        return ItemVerdict(REVIEW, reason="data-lost") if lost.any() and is_needed else None

    def _wrong(self) -> ItemVerdict:
        """Wrong, with a reason if the answer is an error value or is rounded too much."""
        given = self._given[0]
        if len(errors := given[is_error(given)]):
            error = self._book.texts.unbox(errors[0])
            return ItemVerdict(WRONG, reason="error", details={"error": error})
        decimals = max(
            map(decimals_in, given[is_number(given)][:_SAMPLED_CELLS].tolist()), default=0
        )
        is_rounded = any("ROUND" in trees.functions(f.tree) for f in self._chain.formulas[:1])
        if is_rounded and self._is_right(Tolerance(absolute=HALF_UNIT * 10.0**-decimals), trials=1):
            is_small = np.abs(self._right[0]).max() < _SMALL_P_VALUE
            return ItemVerdict(REVIEW if is_small else WRONG, reason="rounded")
        return self._other_columns() or ItemVerdict(WRONG)

    def _other_columns(self) -> ItemVerdict | None:
        """Wrong, with the columns' names, if the answer uses none of those that it should."""
        attempt, reads = self._attempt, self._chain.reads
        own, wanted = attempt.lineage.sources(self._answer), attempt.sources(self._item)
        cells = [line.address for line in attempt.data.lines if reads[line.indexes].all()]
        if wanted and cells and own.isdisjoint(wanted) and not (reads & self._book.in_block).any():
            return ItemVerdict(WRONG, reason="other-data", details={"cells": cells})
        return None

    def _is_right(self, tolerance: Tolerance, trials: int | None = None) -> bool:
        rights = self._case.rights(self._item)
        return any(agree(self._given[:trials], right[:trials], tolerance) for right in rights)

    @cached_property
    def _with_allowance(self) -> Tolerance:
        """The item's tolerance, widened by the effect of the student's rounded numbers."""
        allowance = student_allowance(self._attempt, self._answer)
        return self._tolerance._replace(absolute=self._tolerance.absolute + allowance)


def is_disguised_constant(attempt: Attempt, item: Item, answer: Ints) -> bool:
    """True if a right answer that no change of data moves, such as a count, is really typed in."""
    book, key = attempt.book, attempt.key
    if varies(attempt.scenario.values[:, answer]) or book.in_block[answer[0]]:
        return False
    if (own := book.formula_at(answer[0])) is None:
        return True
    if item.formula and own.tree == item.formula.tree:
        return False
    typed = numbers(own.tree)
    if typed and item.formula and _outline(own.tree) == _outline(item.formula.tree):
        return False
    if not references(own.tree) and not trees.functions(own.tree):
        return len(typed) < 2 or key.numbers.isdisjoint(typed)
    cells = book.mask(own.reaches) & book.is_typed & attempt.search.is_free
    typed += np.abs(book.values[cells]).tolist()
    suspicious = np.array([[n for n in typed if n not in key.numbers and n not in (0, 1, 2)]])
    size = np.abs(book.values[None, answer])
    return len(answer) == 1 and bool(agreeing(suspicious, size, key.tolerance(item)).any())


def is_read_off(attempt: Attempt, item: Item, unclaimed: Sequence[EmbeddedRegression]) -> bool:
    """Whether the student's ToolPak output or trendline shows a typed answer, and that will do.

    It does if the key too only points at its block, or the output is the student's own route.
    """
    book, theirs = attempt.book, attempt.key.book
    fits = [fit for fit in unclaimed if fit.trendline and fit.trendline.shows_equation]
    if item.formula and type(trees.bare(item.formula.tree)) is Reference:
        fits = book.fits if (theirs.mask(item.formula.reaches) & theirs.in_block).any() else fits
    printed = book.outputs_of(fits) | (book.in_tool & (not theirs.tools))
    shown, right = book.values[None, printed], attempt.case.right(item)[:1]
    return right.size == 1 and bool(agreeing(shown, right, attempt.key.tolerance(item)).any())


def _is_filler(values: Boxed) -> Mask:
    return np.logical_or(values == 0, is_text(values) | is_blank(values))


def _outline(tree: Node) -> tuple[list[float], list[str]]:
    return numbers(tree), trees.functions(tree)
