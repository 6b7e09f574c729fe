"""Verdicts on ToolPak blocks and trendlines."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.perturbation import TRIALS
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, REVIEW, WRONG, ItemVerdict
from sheetfit.grading.matching.assignment import Match, assign, signs_of
from sheetfit.grading.mistakes.declaring import SAMPLES
from sheetfit.grading.workbook.fits import EmbeddedRegression, FitFigures, summarise_fit
from sheetfit.grading.workbook.labels import label_key
from sheetfit.grading.workbook.lines import title_of
from sheetfit.grading.workbook.tolerance import contained
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import REFITTED
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.values import Boxed, Floats, is_text

_SHARED_VALUES = 0.6  # of the right data, which a chart's shifted ranges still hold
_FEWEST_BLOCK_LABELS = 8  # of a block's own, which show that an edited one is there


class Regressions:
    """Pairs the student's regressions with the key's. Those in `free` are not yet claimed."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._case, self._book = attempt, attempt.case, attempt.book
        private = attempt.key.private_sheets
        self.free = [fit for fit in attempt.book.fits if fit.where.sheet not in private]

    def right_matches(self, items: list[Item]) -> list[Match[EmbeddedRegression]]:
        """The unclaimed regressions that have the data and the settings of an item."""
        return assign(
            Match(item, fit, fit, ("right",), fit.where == wanted.where)
            for item, wanted, fit in self._pairs(items)
            if self._has_right_data(wanted, fit)
            and _compare_settings(wanted, fit).verdict == CORRECT
        )

    def matches(self, items: list[Item]) -> list[Match[EmbeddedRegression]]:
        """The likeliest regression for each item, by the variables that they share."""
        return assign(self._match(*pair) for pair in self._pairs(items))

    def judge(self, wanted: EmbeddedRegression, fit: EmbeddedRegression) -> ItemVerdict:
        """The verdict on a student's regression, as an answer to the wanted one."""
        if self._has_right_data(wanted, fit):
            return _compare_settings(wanted, fit)
        given, kind = self._attempt.scenario.summary(fit), "block" if fit.block else "trendline"
        spelled = self._book.mask(fit.inputs) & self._attempt.data.text_numbers
        if spelled.any():
            details = {"cells": self._book.cells.each(spelled)}
            return ItemVerdict(WRONG, fit.where, "text-numbers", details=details)
        if not wanted.inputs or given is None:
            return ItemVerdict(REVIEW, fit.where, reason="fit-unreadable")
        if mistake := self._known_mistake(wanted, fit, given):
            return ItemVerdict(WRONG, fit.where, mistake, reason=f"{mistake}-{kind}")
        if (self._attempt.key.book.mask(wanted.inputs) & self._attempt.data.lost).any():
            return ItemVerdict(REVIEW, fit.where, reason="data-lost")
        if fit.block and (finding := self._other_variables(wanted, fit)):
            return finding
        is_line_chart = fit.counts_x and not wanted.counts_x
        return ItemVerdict(
            WRONG, fit.where, reason="line-chart" if is_line_chart else f"other-{kind}"
        )

    def absent(self, wanted: EmbeddedRegression) -> ItemVerdict:
        """The verdict when none is found: a review if formulas do its job, or it seems edited."""
        if wanted.block and (where := self._by_formula(wanted)):
            return ItemVerdict(REVIEW, where, reason="by-formula", signs=("value",))
        if wanted.block and (where := self._by_words(wanted)):
            return ItemVerdict(REVIEW, where, reason="fit-unreadable", signs=("heading",))
        return ItemVerdict(MISSING)

    def corrected(
        self, wanted: EmbeddedRegression, fit: EmbeddedRegression
    ) -> Iterator[tuple[Address, Boxed]]:
        """What the student's fit would show in each trial, if it were made as the key's is."""
        tables = [self._case.table(wanted, trial) for trial in range(TRIALS) if wanted.inputs]
        if fit.block:
            tables = [table[self._order(wanted, fit.block)] for table in tables]
            fit = replace(fit, block=fit.block._replace(const=wanted.const))
        pieces = (replace(fit, trendline=wanted.trendline).refitted(table) for table in tables)
        for trials in zip(*pieces):
            yield trials[0][0], np.array([values for _, values in trials])

    def _pairs(
        self, items: list[Item]
    ) -> Iterator[tuple[Item, EmbeddedRegression, EmbeddedRegression]]:
        """Each item that is a regression, with each unclaimed one of its kind."""
        for item, fit in product(items, self.free):
            if item.fit and (fit.block is None) == (item.fit.block is None):
                yield item, item.fit, fit

    def _match(
        self, item: Item, wanted: EmbeddedRegression, fit: EmbeddedRegression
    ) -> Match[EmbeddedRegression]:
        places = self._variables(wanted, fit)
        shared = len(set(places) - {None})
        count = 1 + len(wanted.block.names) if wanted.block else 2
        signs = signs_of(
            value=self._has_right_data(wanted, fit),
            mistake=self.judge(wanted, fit).mistake,
            place=fit.where == wanted.where,
            data=places[0] == 0 or shared > 1,
            # Without its inputs, nothing tells what a block is of.
            tool=not fit.inputs or not wanted.inputs,
            method=True,
        )
        return Match(item, fit, fit, signs, shared / (count + len(places) - shared))

    def _variables(self, wanted: EmbeddedRegression, fit: EmbeddedRegression) -> list[int | None]:
        """For y and each x of the student's, its place among the wanted ones, if it has any."""
        named = _places_by_name(wanted, fit)
        if not (wanted.inputs and fit.inputs):
            return named
        right, own = self._case.table(wanted), self._attempt.scenario.table(fit)
        places = [_row_like(line, right) for line in own]
        # In a part of the rows, only its name tells one dummy from another.
        for at, (line, place) in enumerate(zip(own, named)):
            is_open = at and places[at] is None and place not in places
            if is_open and len(line) < right.shape[1] and np.isin(line, right[place]).all():
                places[at] = place
        return places

    def _other_variables(
        self, wanted: EmbeddedRegression, fit: EmbeddedRegression
    ) -> ItemVerdict | None:
        """Wrong, with what is amiss, if a block has another y, other predictors or fewer rows."""
        assert fit.block
        places, key = self._variables(wanted, fit), self._attempt.key.book
        names = [title_of(key, address) for address in wanted.inputs]
        if not fit.inputs and None in places:
            return None  # names such as "X Variable 1" tell nothing
        if places[0] != 0:
            return ItemVerdict(WRONG, fit.where, reason="other-y", details={"names": names[:1]})
        details = {
            "names": [name for place, name in enumerate(names) if place not in places],
            "others": [name for name, place in zip(fit.block.names, places[1:]) if place is None],
        }
        if details["names"] and details["others"]:
            return ItemVerdict(WRONG, fit.where, reason="other-predictors", details=details)
        for reason, listed in zip(("left-out", "added"), details.values()):
            if listed:
                reason += "-one" if len(listed) == 1 else ""
                return ItemVerdict(WRONG, fit.where, reason=reason, details={"names": listed})
        counts = {"count": fit.block.points, "total": self._case.table(wanted).shape[1]}
        if counts["count"] < counts["total"]:
            return ItemVerdict(WRONG, fit.where, "short-range", "part-of-data", counts)
        return None

    def _has_right_data(self, wanted: EmbeddedRegression, fit: EmbeddedRegression) -> bool:
        """True if the two fit the same data, or, with no numbers to fit, read the same cells."""
        right, given = self._case.summary(wanted), self._attempt.scenario.summary(fit)
        if right is None or given is None:
            return right is given and fit.inputs == wanted.inputs
        return given.agrees(right)

    def _known_mistake(
        self, wanted: EmbeddedRegression, fit: EmbeddedRegression, given: FitFigures
    ) -> str | None:
        """The name of the mistake that gives the student's regression, if one does."""
        table, points = self._case.table(wanted), given.points
        tries = [("no-intercept", table, False)] if wanted.const and not fit.const else []
        tries += [(name, rows, wanted.const) for name, sample in SAMPLES for rows in sample(table)]
        tries += [
            ("short-range", rows, wanted.const) for rows in (table[:, :points], table[:, -points:])
        ]
        for mistake, rows, const in tries:
            if rows.shape[1] == points and given.agrees(summarise_fit(rows, const)):
                return mistake
        if fit.trendline and len(set(map(_start, fit.inputs))) > 1:
            lines = (self._book.values[self._book.mask([address])] for address in fit.inputs)
            if all(
                np.isin(right, line).mean() > _SHARED_VALUES for right, line in zip(table, lines)
            ):
                return "misaligned-range"
        return None

    def _order(self, wanted: EmbeddedRegression, block: RegressionBlock) -> list[int]:
        """The key's variables as the block lists them, as far as its coefficients tell."""
        table, own = self._case.table(wanted), block.coefficients[1:]
        right = least_squares(table[0], table[1:].T, wanted.const).coefficients[1:]
        if len(own) != len(right) or not np.allclose(np.sort(own), np.sort(right)):
            return list(range(len(table)))
        return [0, *map(int, 1 + np.argsort(right)[np.argsort(np.argsort(own))])]

    def _by_formula(self, wanted: EmbeddedRegression) -> Address | None:
        """An unclaimed array that has all of its coefficients."""
        book, right = self._book, self._case.summary(wanted)
        for filled in book.formulas:
            cells = book.cells.line(filled.address)
            if right and filled.is_array and self._attempt.search.is_free[cells].all():
                found = np.isclose(book.values[cells], right.numbers[1:, None], REFITTED, 0)
                if found.any(1).all():
                    return filled.address
        return None

    def _by_words(self, wanted: EmbeddedRegression) -> Address | None:
        """The place of a block's first label, if the submission has enough of its labels."""
        key, places = self._attempt.key.book, self._book.labels.places
        texts = key.texts.unbox_all(key.raw[key.mask(wanted.words) & is_text(key.raw)])
        own_words = (w for w in dict.fromkeys(map(label_key, texts)) if w not in key.labels.places)
        found = [places[words][0] for words in own_words if words in places]
        return self._book.cells.bounds(found[:1]) if len(found) >= _FEWEST_BLOCK_LABELS else None


def _compare_settings(wanted: EmbeddedRegression, fit: EmbeddedRegression) -> ItemVerdict:
    """The verdict on a regression of the right data, by its trendline's kind and intercept."""
    right, given = wanted.trendline, fit.trendline
    if right and given and (given.kind, given.order or 2) != (right.kind, right.order or 2):
        return ItemVerdict(WRONG, fit.where, reason="trendline-kind")
    if right and given and given.intercept != right.intercept:
        mistake = "no-intercept" if given.intercept == 0 else None
        return ItemVerdict(WRONG, fit.where, mistake, reason="no-intercept-trendline")
    return ItemVerdict(CORRECT, fit.where)


def _places_by_name(wanted: EmbeddedRegression, fit: EmbeddedRegression) -> list[int | None]:
    """For y and each x of a block, its place among the wanted ones by their printed names."""
    if not (wanted.block and fit.block):
        return [None]
    names = {label_key(name): place for place, name in enumerate(wanted.block.names, 1)}
    return [0, *(names.get(label_key(name)) for name in fit.block.names)]


def _row_like(line: Floats, table: Floats) -> int | None:
    """The row of the table that has most of a line's values, in any order."""
    if not line.size or not table.size:
        return None
    for place, row in enumerate(table):
        if len(row) == len(line) and np.allclose(np.sort(row), np.sort(line), REFITTED, 0):
            return place
    shares = [contained(line, row).mean() for row in table]
    best = int(np.argmax(shares))
    is_told_apart = len(np.unique(line)) > 2  # all dummies have the same two values
    return best if is_told_apart and shares[best] > _SHARED_VALUES else None


def _start(address: Address) -> int:
    return address.area.top if address.area.height > 1 else address.area.left
