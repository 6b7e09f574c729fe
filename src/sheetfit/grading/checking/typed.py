"""Typed answers that changing the data cannot tell from honest ones, and the other way round."""

from collections.abc import Sequence

import numpy as np

from sheetfit.formula.tree import Node, Reference, numbers, references
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.tolerance import agreeing, varies
from sheetfit.values import Ints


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
    """Whether a typed answer is shown by the student's own block or trendline, and that will do.

    It does if the key too only points at its block, or the trendline is the student's own route.
    """
    book, theirs = attempt.book, attempt.key.book
    fits = [fit for fit in unclaimed if fit.trendline and fit.trendline.shows_equation]
    if item.formula and type(trees.bare(item.formula.tree)) is Reference:
        fits = book.fits if (theirs.mask(item.formula.reaches) & theirs.in_block).any() else fits
    shown, right = book.values[None, book.outputs_of(fits)], attempt.case.right(item)[:1]
    return right.size == 1 and bool(agreeing(shown, right, attempt.key.tolerance(item)).any())


def _outline(tree: Node) -> tuple[list[float], list[str]]:
    return numbers(tree), trees.functions(tree)
