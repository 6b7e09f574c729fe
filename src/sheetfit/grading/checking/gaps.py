"""Cells that a student's formulas point at, and that lack the answer which belongs there."""

from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.matching.uses import Use, uses_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.values import Mask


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
    answer, is_sure = search.placed(item, size)
    return not search.named(item, size) and (answer is None or not is_sure)
