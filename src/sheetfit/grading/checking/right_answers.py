"""The cells that answer items rightly. No cell answers two."""

from collections.abc import Iterator

import numpy as np

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.matching.uses import uses_of
from sheetfit.grading.workbook.tolerance import agree, agreeing, varies
from sheetfit.stats.tolerances import RECALCULATED, is_close
from sheetfit.values import Ints, Mask, is_number

_MOST_SCATTERED = 40  # cells of an item that may be answered one by one


def right_answers(attempt: Attempt, items: list[Item]) -> Iterator[tuple[Item, Ints, Ints | None]]:
    """Each (item, right answer, rival), where a rival has the same label and is wrong.

    What stands by an item's label is its answer and no other's, right or not. The caller claims
    each answer before the next is sought.
    """
    search, unnamed, named_wrong = attempt.search, [], []
    # A block that is itself still to be judged answers nothing else.
    is_open = ~attempt.book.in_block | (not any(item.fit and item.fit.block for item in items))
    for item in [item for item in items if not item.fit]:
        right, wrong = list[Ints](), list[Ints]()
        for cells in search.named(item, attempt.size(item)):
            (right if attempt.is_right(item, cells) else wrong).append(cells)
        if right:
            rivals = (cells for cells in wrong if _is_rival(attempt, item, cells, right[0]))
            yield item, right[0], next(rivals, None)
        elif wrong:
            named_wrong.append((item, np.concatenate(wrong)))
            is_open[np.concatenate(wrong)] = False
        else:
            unnamed.append(item)
    tied = [item for item in unnamed if len(_equals(attempt, item, is_open)) > 1]
    yield from _unnamed(attempt, [item for item in unnamed if item not in tied], is_open)
    if tied:
        yield from _untied(attempt, tied, is_open)
    for item, cells in named_wrong:
        among = is_open.copy()
        among[cells] = True
        if (answer := _scattered(attempt, item, among)) is not None and cells[0] in answer:
            yield item, answer, None


def right_anywhere(attempt: Attempt, item: Item, among: Mask) -> Ints | None:
    """The likeliest cells that answer the item rightly, whatever their label and place."""
    search, among = attempt.search, among & attempt.book.is_calculated
    for right in attempt.case.rights(item):
        is_constant = not varies(right) and right.shape[1] == 1  # some run is bound to have it
        chosen = among & search.is_alone if is_constant else among
        for answer in search.like(item, right, attempt.scenario.values[0], chosen):
            if attempt.is_right(item, answer):
                return answer
    return _scattered(attempt, item, among)


def _unnamed(attempt: Attempt, items: list[Item], among: Mask) -> Iterator[tuple[Item, Ints, None]]:
    """The right answers to items without a label: first in their places, then anywhere."""
    unplaced = []
    for item in items:
        answer, _ = attempt.search.placed(item, attempt.size(item))
        if answer is not None and among[answer].all() and attempt.is_right(item, answer):
            yield item, answer, None
        else:
            unplaced.append(item)
    for item in unplaced:
        if (answer := right_anywhere(attempt, item, among)) is not None:
            yield item, answer, None


def _untied(attempt: Attempt, items: list[Item], among: Mask) -> Iterator[tuple[Item, Ints, None]]:
    """The right answers to items whose value several cells have, chosen by use and then place."""
    book, unused = attempt.book, []
    for item in items:
        equals = _equals(attempt, item, among)[:_MOST_SCATTERED]
        uses = uses_of(book, {book.cells.bounds([cell]) for cell in equals}, attempt.key.items)
        used = (book.cells.line(use.where) for use in uses if use.item is item)
        if (answer := next((c for c in used if attempt.is_right(item, c)), None)) is None:
            unused.append(item)
        else:
            yield item, answer, None
    attempt.alignment.refresh()
    yield from _unnamed(attempt, unused, among)


def _equals(attempt: Attempt, item: Item, among: Mask) -> Ints:
    """The free cells that have the value of a one-cell item."""
    right = attempt.case.right(item)[0]
    same = is_close(attempt.scenario.values[0], right[0], RECALCULATED)
    return np.flatnonzero(same & among & attempt.search.is_free & (len(right) == 1))


def _is_rival(attempt: Attempt, item: Item, other: Ints, answer: Ints) -> bool:
    """True if the other cells are a second answer, and not a copy or a step towards this one."""
    shown, right = attempt.book.values[None, other], attempt.case.right(item)[:1]
    is_copy = agree(shown, right, attempt.key.tolerance(item))
    return not is_copy and not attempt.scenario.chain(answer).reads[other].any()


def _scattered(attempt: Attempt, item: Item, among: Mask) -> Ints | None:
    """A cell for each of its numbers, as SLOPE and INTERCEPT are for LINEST."""
    right, search = attempt.case.right(item), attempt.search
    if not 1 < right.shape[1] <= _MOST_SCATTERED:
        return None
    free = np.flatnonzero(among & search.is_free & attempt.book.is_calculated)
    free = free[np.argsort(search.distance(item, free), kind="stable")]
    values, answer = attempt.scenario.values[:, free], list[int]()
    for cell in right.T[is_number(right[0])]:
        same = agreeing(values, cell[:, None], attempt.key.tolerance(item)).all(0)
        if not (found := [cell for cell in free[same].tolist() if cell not in answer]):
            return None
        answer.append(found[0])
    return np.array(answer) if answer else None
