"""Items that no cell answers: gaps that formulas read, answers in words, and skipped steps."""

from collections.abc import Mapping

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import (
    CORRECT,
    FOLLOW_THROUGH,
    MISSING,
    REVIEW,
    TYPED_IN,
    ItemVerdict,
)
from sheetfit.grading.matching.uses import Use, uses_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.tolerance import is_distinctive
from sheetfit.values import Mask, bits


def unanswered(attempt: Attempt, item: Item) -> ItemVerdict:
    """Missing, or a review if words stand where the answer should."""
    book, written = attempt.book, attempt.search.written(item)
    if written is None:
        return ItemVerdict(MISSING)
    where = book.cells.bounds([written])
    signs = ("label",) if item.label in book.labels.places else ("place",)
    if bits(book.values)[written] == bits(attempt.case.right(item))[0, 0]:
        return ItemVerdict(TYPED_IN if item.formula else CORRECT, where, signs=signs)
    return ItemVerdict(REVIEW, where, reason="words", signs=signs)


def skipped_steps(
    attempt: Attempt, findings: Mapping[Item, ItemVerdict], unfound: list[Item]
) -> dict[Item, ItemVerdict]:
    """The verdicts on the unfound items that lead to an answer which is right by another route."""
    key, credited = attempt.key.book, dict[Item, ItemVerdict]()
    steps = [i for i in unfound if i.formula and not attempt.search.is_left_empty(i)]
    if not steps:
        return credited
    # What lies behind an answer that is at fault has led to nothing right.
    ends = key.mask(item.address for item in findings if item.has_cells and item not in steps)
    for verdict in (FOLLOW_THROUGH, CORRECT):
        for goal in [item for item, finding in findings.items() if finding.verdict == verdict]:
            if goal.fit:
                cells = np.flatnonzero(key.mask(goal.fit.inputs))
            elif goal.formula and is_distinctive(attempt.case.right(goal)):
                cells = goal.indexes
            else:
                continue
            reads = key.chain(cells, ends=ends).reads
            reads[cells] = True
            details = {"cells": [findings[goal].found]}
            route = ItemVerdict(verdict, reason="route", details=details, signs=("route",))
            credited |= {step: route for step in steps if reads[step.indexes].any()}
    return credited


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
    answer = search.placed(item, size)
    return not search.named(item, size) and (answer is None or not search.is_in_place(item, answer))
