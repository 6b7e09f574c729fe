"""Marking one submission.

Whatever agrees with the key in every trial is right. Of the rest, the answers that build on no
other doubtful one are judged, and then given their right values, to see what follows from them.
"""

from collections.abc import Iterable

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.candidates import Candidate, CandidateFinder, gaps_in
from sheetfit.grading.checking.diagnosis import Diagnosis, is_disguised_constant, is_read_off
from sheetfit.grading.checking.regressions import Regressions
from sheetfit.grading.checking.right_answers import right_answers, right_anywhere
from sheetfit.grading.checking.verdicts import (
    CORRECT,
    FOLLOW_THROUGH,
    REVIEW,
    TYPED_IN,
    WRONG,
    ItemVerdict,
)
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.normalisation import Normaliser
from sheetfit.grading.workbook.tolerance import is_exact, varies
from sheetfit.values import Ints, Mask


def findings_on(attempt: Attempt) -> dict[Item, ItemVerdict]:
    """The verdict on each of the key's items."""
    return _Marker(attempt).mark()


class _Marker:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._book, self._scenario = attempt, attempt.book, attempt.scenario
        self._candidates, self._regressions = CandidateFinder(attempt), Regressions(attempt)
        self._findings: dict[Item, ItemVerdict] = {}
        self._corrected_cells: dict[
            Item, list[Address]
        ] = {}  # the answers that were not, and where

    def mark(self) -> dict[Item, ItemVerdict]:
        """Accept what is right, then judge the candidates, the earliest in each chain first."""
        self._accept()
        for allowance in (self._normalise, self._supply_absent):
            if self._pending() and allowance():
                self._accept()
        while self._pending() and (candidates := self._all_candidates()):
            unjudged = self._cells_of(candidates.values())
            for item in self._roots(candidates):
                self._judge(item, candidates[item], unjudged)
            self._accept()
        for item in self._pending():
            self._findings[item] = self._absent(item)
        return self._findings

    def _pending(self) -> list[Item]:
        return [item for item in self._attempt.key.items if item not in self._findings]

    # What is right

    def _accept(self) -> None:
        """Claim the cells and regressions that are right for the pending items."""
        attempt, accepted = self._attempt, []
        for item in self._pending():
            if item.fit and (fit := self._regressions.right(item.fit)):
                self._claim_fit(
                    item, fit, self._correct_or_follow_through(fit.where, self._inputs_of(fit))
                )
        for item, answer, rival in right_answers(attempt, self._pending()):
            where = self._book.cells.bounds(answer)
            if rival is not None:
                finding = self._two_answers(answer, rival)
            elif is_disguised_constant(attempt, item, answer):
                finding = ItemVerdict(TYPED_IN, where)
            else:
                finding = self._correct_or_follow_through(where, answer)
            self._claim(item, answer, finding)
            accepted.append((item, answer))
        # What builds on an answer that is only near enough must not be blamed for the difference.
        if not self._pending():
            return
        if approximate := [pair for pair in accepted if self._is_approximate(*pair)]:
            for item, answer in approximate:
                self._substitute(item, answer)
            self._accept()

    def _is_approximate(self, item: Item, answer: Ints) -> bool:
        """True if an answer that other formulas read is right only when rounding is allowed for."""
        given, rights = self._scenario.values[:, answer], self._attempt.case.rights(item)
        is_used = bool(self._book.is_read[answer].any())
        return is_used and not any(is_exact(given, right) for right in rights)

    def _correct_or_follow_through(self, where: Address, cells: Ints) -> ItemVerdict:
        """Follow-through if the cells read an answer that was put right, and else correct."""
        if not self._corrected_cells or not len(cells):
            return ItemVerdict(CORRECT, where)
        reaches = [a for filled in self._scenario.chain(cells).formulas for a in filled.reaches]
        reaches += [address for address, _ in self._book.cells.parts(cells)]
        earlier = [
            self._findings[item].found or places[0]
            for item, places in self._corrected_cells.items()
            if any(place.overlaps(reach) for place in places for reach in reaches)
        ]
        follows = ItemVerdict(FOLLOW_THROUGH, where, details={"cells": earlier})
        return follows if earlier else ItemVerdict(CORRECT, where)

    def _normalise(self) -> bool:
        """Undo the student's rounding and copied numbers. True if there was any."""
        attempt, answers = self._attempt, self._cells_of(self._all_candidates().values())
        counts = {float(v.shape[1] - lost) for v in attempt.data.series for lost in (0, 1, 2)}
        originals = attempt.key.numbers | counts
        edits = Normaliser(self._book, originals, answers, attempt.is_given, digits=2).edits()
        if not (edits or self._book.has_display_precision):
            return False
        self._scenario.normalise(edits)
        return True

    def _supply_absent(self) -> bool:
        """Put right values in the empty answer cells that formulas read. True if there were any."""
        has_block = any(fit.block for fit in self._regressions.free)
        gaps = gaps_in(self._attempt, self._pending(), has_block)
        for item, wanted, where in gaps:
            if (right := self._attempt.case.at(wanted)).shape[1] == where.area.size:
                self._findings[item] = self._absent(item, is_awaited=True)
                self._corrected_cells.setdefault(item, []).append(where)
                self._scenario.supply(where, right)
        return bool(gaps)

    def _absent(self, item: Item, is_awaited: bool = False) -> ItemVerdict:
        if item.fit:
            return self._regressions.absent(item.fit)
        return self._candidates.absent(item, is_awaited)

    # What is not

    def _all_candidates(self) -> dict[Item, Candidate]:
        pending = self._pending()
        self._attempt.alignment.refresh()
        candidates = self._candidates.of([item for item in pending if not item.fit])
        for item, fit in self._regressions.candidates(pending).items():
            candidates[item] = Candidate(np.flatnonzero(self._book.outputs_of([fit])), fit=fit)
        return candidates

    def _roots(self, candidates: dict[Item, Candidate]) -> list[Item]:
        """The items whose candidates build on no other's. In a circle, the key's simplest one."""
        unjudged, roots = self._cells_of(candidates.values()), []
        for item, candidate in candidates.items():
            cells = self._inputs_of(candidate.fit) if candidate.fit else candidate.cells
            used = self._scenario.chain(cells).reads
            used[cells] = True
            used[candidate.cells] = False
            if not (used & unjudged).any():
                roots.append(item)
        key = self._attempt.key.book
        return roots or [min(candidates, key=lambda item: len(key.chain(item.indexes).formulas))]

    def _judge(self, item: Item, candidate: Candidate, unjudged: Mask) -> None:
        """Give a candidate its verdict, and then its right values."""
        if item.fit and candidate.fit:
            return self._claim_fit(
                item, candidate.fit, self._regressions.judge(item.fit, candidate.fit)
            )
        answer = candidate.cells
        finding = Diagnosis(self._attempt, item, answer).finding()
        if finding.verdict == CORRECT:
            finding = self._correct_or_follow_through(self._book.cells.bounds(answer), answer)
        elif finding.verdict != REVIEW:
            finding = self._find_alternative(item, candidate, finding, unjudged) or finding
        self._claim(item, answer, finding)
        return self._substitute(item, answer)

    def _find_alternative(
        self, item: Item, candidate: Candidate, finding: ItemVerdict, unjudged: Mask
    ) -> ItemVerdict | None:
        """A milder verdict, if the right answer stands elsewhere or this may not be the answer."""
        attempt, answer = self._attempt, candidate.cells
        if finding.verdict == TYPED_IN and is_read_off(attempt, item, self._regressions.free):
            return ItemVerdict(CORRECT, finding.found)
        is_distinctive = varies(attempt.case.right(item))
        if is_distinctive and (rival := right_anywhere(attempt, item, ~unjudged)) is not None:
            if finding.verdict == TYPED_IN or self._scenario.chain(rival).reads[answer].any():
                attempt.search.is_free[rival] = False
                return self._correct_or_follow_through(self._book.cells.bounds(rival), rival)
            owner = self._book.formula_at(rival[0])
            if owner and not owner.is_array and not self._scenario.chain(answer).reads[rival].any():
                return self._two_answers(answer, rival)
        is_unsure = candidate.is_helper or not (finding.mistake or candidate.is_sure)
        if finding.verdict == WRONG and is_unsure:
            return ItemVerdict(REVIEW, finding.found, reason="unsure")
        return None

    def _two_answers(self, answer: Ints, rival: Ints) -> ItemVerdict:
        places = [self._book.cells.bounds(cells) for cells in (answer, rival)]
        return ItemVerdict(REVIEW, places[0], reason="two-answers", details={"cells": places})

    # Keeping track

    def _claim(self, item: Item, answer: Ints, finding: ItemVerdict) -> None:
        """Record a verdict, and take its cells from those that are free."""
        self._findings[item] = finding
        self._attempt.search.is_free[answer] = False
        self._attempt.alignment.learn(item.indexes[0], answer[0])
        if finding.verdict == CORRECT:
            self._candidates.note_right(answer)

    def _claim_fit(self, item: Item, fit: EmbeddedRegression, finding: ItemVerdict) -> None:
        """Record a regression's verdict, and supply its output unless it follows rightly."""
        self._findings[item] = finding
        self._regressions.free.remove(fit)
        self._attempt.search.is_free &= ~self._book.outputs_of([fit])
        is_right = finding.verdict in (CORRECT, FOLLOW_THROUGH)
        if item.fit and self._pending() and not (is_right and fit.inputs):
            for address, values in self._regressions.corrected(item.fit, fit):
                self._scenario.supply(address, values)
        if not is_right:
            self._corrected_cells[item] = fit.results or [fit.outputs]

    def _substitute(self, item: Item, answer: Ints) -> None:
        """Give an answer its right values, if a pending item may build on it."""
        book = self._book
        may_be_read = book.is_read[answer].any() or book.has_dynamic_references
        if self._pending() and (may_be_read or self._scenario.edits):
            self._scenario.substitute(answer, self._attempt.case.right(item)[:, : len(answer)])
            if self._findings[item].verdict != CORRECT:
                self._corrected_cells[item] = [book.cells.bounds(answer)]

    def _cells_of(self, candidates: Iterable[Candidate]) -> Mask:
        cells = self._book.mask([])
        for candidate in candidates:
            cells[candidate.cells[candidate.cells >= 0]] = True
        return cells

    def _inputs_of(self, fit: EmbeddedRegression) -> Ints:
        return np.flatnonzero(self._book.mask(fit.inputs))
