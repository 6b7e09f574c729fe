"""Marking one submission.

All items are matched together, and the matches that agree with the key in every trial are right.
Of the rest, those that build on no other doubtful one are judged, and then given their right
values. What is left is matched again, to see what follows from them.
"""

from collections.abc import Iterable

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.absence import gaps_in, skipped_steps, unanswered
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.charts import chart_verdicts
from sheetfit.grading.checking.diagnosis import Diagnosis, is_disguised_constant, is_read_off
from sheetfit.grading.checking.evidence import Evidence
from sheetfit.grading.checking.optima import optimum_verdict
from sheetfit.grading.checking.regressions import Regressions
from sheetfit.grading.checking.tools import tool_verdicts
from sheetfit.grading.checking.verdicts import (
    CORRECT,
    FOLLOW_THROUGH,
    MISSING,
    REVIEW,
    TYPED_IN,
    WRONG,
    ItemVerdict,
    best_verdict,
)
from sheetfit.grading.matching.assignment import PRESENTED, Match
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.normalisation import Normaliser
from sheetfit.grading.workbook.tolerance import is_distinctive, is_exact, varies, varying
from sheetfit.values import Ints, Mask

AnyMatch = Match[Ints] | Match[EmbeddedRegression]


def findings_on(attempt: Attempt) -> dict[Item, ItemVerdict]:
    """The verdict on each of the key's items."""
    findings = _Marker(attempt).mark()
    for item, others in attempt.key.alternatives.items():
        findings[item] = best_verdict(findings[choice] for choice in (item, *others))
    return findings


class _Marker:
    """Gives each item its verdict, for one submission."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._book, self._scenario = attempt, attempt.book, attempt.scenario
        self._evidence, self._regressions = Evidence(attempt), Regressions(attempt)
        self._findings: dict[Item, ItemVerdict] = {}
        self._corrected: dict[Item, list[Address]] = {}  # the answers that were put right
        self._is_right = self._book.mask([])  # the cells of the correct answers
        self._known_matches: list[AnyMatch] | None = None  # until something is settled or changed
        self._charts = [item for item in attempt.key.items if item.chart]

    def mark(self) -> dict[Item, ItemVerdict]:
        """Accept what is right, then judge the other matches, the earliest in each chain first."""
        self._findings |= tool_verdicts(self._attempt)
        models = (item for item in self._attempt.key.items if item.model)
        self._findings |= {item: optimum_verdict(self._attempt, item) for item in models}
        self._accept()
        for allowance in (self._normalise, self._supply_absent):
            if self._pending() and allowance():
                self._accept()
        while self._pending() and (matches := self._matches()):
            for match in self._roots(matches):
                self._judge(match)
            self._accept()
        self._findings |= {item: self._absent(item) for item in self._pending()}
        for item in self._unanswered():
            self._findings[item] = self._repeated(item) or self._findings[item]
        self._findings |= skipped_steps(self._attempt, self._findings, self._unanswered())
        for item, finding, plotted in chart_verdicts(self._attempt, self._charts):
            self._findings[item] = self._traced(finding, plotted)
        return self._findings

    def _pending(self) -> list[Item]:
        return [i for i in self._attempt.key.items if i not in self._findings and not i.chart]

    # What is right

    def _accept(self) -> None:
        """Settle the right matches, for as long as taking some leaves room for more."""
        self._known_matches = None
        for regression in self._regressions.right_matches(self._pending()):
            self._judge_fit(regression)
        while self._pending() and (matches := self._evidence.right_matches(self._pending())):
            for match in matches:
                self._attempt.search.is_free[match.answer] = False
            for match in matches:
                self._settle(match, self._verdict_on_right(match))
            # What builds on an answer that is only near enough is not blamed for the difference.
            for match in matches if self._pending() else ():
                if self._is_approximate(match):
                    self._substitute(match)

    def _verdict_on_right(self, match: Match[Ints]) -> ItemVerdict:
        bounds = self._book.cells.bounds
        where = bounds(match.answer)
        if (rival := self._evidence.rival(match)) is not None:
            self._attempt.search.is_free[rival] = False
            places = [where, bounds(rival)] if "label" in match.signs else [bounds(rival), where]
            return ItemVerdict(REVIEW, places[0], reason="two-answers", details={"cells": places})
        is_typed = is_disguised_constant(self._attempt, match.item, match.answer)
        return ItemVerdict(TYPED_IN if is_typed else CORRECT, where)

    def _is_approximate(self, match: Match[Ints]) -> bool:
        """True if formulas read an answer that is rounded, or is right only by the rubric."""
        given = self._scenario.values[:, match.answer]
        is_used = bool(self._book.is_read[match.answer].any())
        exact = (is_exact(given, right) for right in self._attempt.case.versions(match.item))
        return is_used and not any(exact)

    def _traced(self, finding: ItemVerdict, cells: Ints) -> ItemVerdict:
        """Follow-through in place of correct, if the cells read an answer that was put right."""
        if finding.verdict != CORRECT or not self._corrected or not len(cells):
            return finding
        reaches = [a for filled in self._scenario.chain(cells).formulas for a in filled.reaches]
        reaches += [address for address, _ in self._book.cells.parts(cells)]
        earlier = [
            self._findings[item].found or places[0]
            for item, places in self._corrected.items()
            if any(place.overlaps(reach) for place in places for reach in reaches)
        ]
        follows = finding._replace(verdict=FOLLOW_THROUGH, details={"cells": earlier})
        return follows if earlier else finding

    def _normalise(self) -> bool:
        """Undo the student's rounding and copied numbers. True if there was any."""
        attempt, answers = self._attempt, self._cells_of(self._matches())
        counts = {float(v.shape[1] - lost) for v in attempt.data.series for lost in (0, 1, 2)}
        originals = attempt.key.numbers | counts
        edits = Normaliser(self._book, originals, answers, attempt.is_given, digits=2).edits()
        if not (edits or self._book.has_display_precision):
            return False
        self._scenario.normalise(edits)
        return True

    # What is not

    def _matches(self) -> list[AnyMatch]:
        if self._known_matches is None:
            pending, scenario = self._pending(), self._scenario
            right = np.flatnonzero(self._is_right)
            self._evidence.is_working = scenario.chain(
                right[varying(scenario.values[:, right])]
            ).reads
            self._known_matches = [
                *self._evidence.matches(pending),
                *self._regressions.matches(pending),
            ]
        return self._known_matches

    def _roots(self, matches: list[AnyMatch]) -> list[AnyMatch]:
        """The matches that build on no other. In a circle, the one that is simplest in the key."""
        key, unjudged, roots = self._attempt.key.book, self._cells_of(matches), []
        for match in matches:
            answer = match.answer
            cells = self._inputs_of(answer) if isinstance(answer, EmbeddedRegression) else answer
            used = self._scenario.chain(cells).reads
            used[cells] = True
            if not (used & unjudged & ~self._cells_of([match])).any():
                roots.append(match)
        # A match by weak signs may yet give way to a cell that follows from an earlier answer.
        if firm := [match for match in roots if match.is_firm]:
            return firm
        depths = [len(key.chain(match.item.indexes).formulas) for match in roots or matches]
        earliest = [m for m, depth in zip(roots or matches, depths) if depth == min(depths)]
        return earliest if roots else earliest[:1]

    def _judge(self, match: AnyMatch) -> None:
        """Give a match its verdict, and then its right values."""
        if isinstance(match.answer, EmbeddedRegression):
            return self._judge_fit(match)
        attempt, item = self._attempt, match.item
        attempt.search.is_free[match.answer] = False
        if match.is_right:
            finding = self._verdict_on_right(match)
        else:
            finding = Diagnosis(attempt, item, match.answer).finding()
        if finding.verdict == TYPED_IN and is_read_off(attempt, item, self._regressions.free):
            finding = ItemVerdict(CORRECT, finding.found)
        self._settle(match, finding)
        return self._substitute(match)

    def _judge_fit(self, match: Match[EmbeddedRegression]) -> None:
        """Give a regression its verdict, and supply its output unless it follows rightly."""
        item, fit = match.item, match.answer
        assert item.fit
        finding = self._regressions.judge(item.fit, fit)._replace(signs=match.reasons)
        self._findings[item] = self._traced(finding, self._inputs_of(fit))
        self._regressions.free.remove(fit)
        outputs, is_right = self._book.outputs_of([fit]), finding.verdict == CORRECT
        self._attempt.search.is_free &= ~outputs
        if self._pending() and not (is_right and fit.inputs):
            for address, values in self._regressions.corrected(item.fit, fit):
                self._scenario.supply(address, values)
        if is_right:
            self._is_right |= outputs & self._book.in_block
        else:
            self._corrected[item] = fit.results or [fit.outputs]

    # What is not there

    def _supply_absent(self) -> bool:
        """Put right values in the empty answer cells that formulas read. True if there were any."""
        has_block = any(fit.block for fit in self._regressions.free)
        gaps = gaps_in(self._attempt, self._pending(), has_block)
        for item, wanted, where in gaps:
            if (right := self._attempt.case.at(wanted)).shape[1] == where.area.size:
                self._findings[item] = self._absent(item)
                self._corrected.setdefault(item, []).append(where)
                self._scenario.supply(where, right)
        return bool(gaps)

    def _absent(self, item: Item) -> ItemVerdict:
        return self._regressions.absent(item.fit) if item.fit else unanswered(self._attempt, item)

    def _unanswered(self) -> list[Item]:
        """The items with no answer, or only a stray number that nothing shows or uses as one."""

        def is_stray(finding: ItemVerdict) -> bool:
            if finding.verdict not in (TYPED_IN, WRONG) or finding.mistake or not finding.found:
                return False
            is_used = self._book.is_read[self._book.cells.line(finding.found)].any()
            return not is_used and PRESENTED.isdisjoint(finding.signs)

        def is_skipped(item: Item, finding: ItemVerdict) -> bool:
            return finding.verdict == MISSING and item not in self._corrected  # else it is a gap

        return [i for i, f in self._findings.items() if is_skipped(i, f) or is_stray(f)]

    def _repeated(self, item: Item) -> ItemVerdict | None:
        """Correct, if the key works one quantity out in two ways and the student in one."""
        attempt = self._attempt
        if not item.formula or attempt.search.is_left_empty(item):
            return None
        right = attempt.case.right(item)
        if varies(right) and is_distinctive(right[:1]):
            for answer in self._evidence.right_among(item, self._is_right):
                return ItemVerdict(CORRECT, self._book.cells.bounds(answer), signs=("right",))
        return None

    # Keeping track

    def _settle(self, match: Match[Ints], finding: ItemVerdict) -> None:
        """Record the verdict on some cells, which from now on are a landmark."""
        finding = self._traced(finding._replace(signs=match.reasons), match.answer)
        self._findings[match.item] = finding
        self._attempt.alignment.learn(match.item.indexes[0], match.answer[0])
        if finding.verdict == CORRECT:
            self._is_right[match.answer[match.answer >= 0]] = True

    def _substitute(self, match: Match[Ints]) -> None:
        """Give an answer its right values, if an item that is not yet judged may build on it."""
        book, item, answer = self._book, match.item, match.answer
        may_be_read = book.is_read[answer].any() or book.has_dynamic_references
        if self._charts or (self._pending() and (may_be_read or self._scenario.edits)):
            self._scenario.substitute(answer, self._attempt.case.right(item)[:, : len(answer)])
            if self._findings[item].verdict != CORRECT:
                self._corrected[item] = [book.cells.bounds(answer)]

    def _cells_of(self, matches: Iterable[AnyMatch]) -> Mask:
        cells = self._book.mask([])
        for match in matches:
            if isinstance(match.answer, EmbeddedRegression):
                cells |= self._book.outputs_of([match.answer])
            else:
                cells[match.answer[match.answer >= 0]] = True
        return cells

    def _inputs_of(self, fit: EmbeddedRegression) -> Ints:
        return np.flatnonzero(self._book.mask(fit.inputs))
