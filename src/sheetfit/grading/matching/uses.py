"""Inferring which item a cell stands for, from a formula that is built like one in the key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Call, Node, Operation, references, walk
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import IndexedWorkbook

_MOST_FORMULAS = 50  # of the student's, each of which is compared with all of the key's


class Use(NamedTuple):
    """Cells that a student's formula reads where a formula of the key reads an item."""

    item: Item
    wanted: Address  # the item, or a part of it, in the key
    where: Address


def uses_of(book: IndexedWorkbook, places: set[Address], items: Sequence[Item]) -> Iterator[Use]:
    """The items that these places are used as, by formulas like those of the other items."""
    readers = [filled for filled in book.formulas if not places.isdisjoint(filled.reaches)]
    if not readers:
        return
    by_structure = defaultdict(list)
    for item in items:
        if item.formula:
            by_structure[_structure(item.formula.tree)].append(item.formula)
    items_at = cache(lambda wanted: [item for item in items if item.address.overlaps(wanted)])
    for own in readers[:_MOST_FORMULAS]:
        wheres = [own.reach(reference) for reference in references(own.tree)]
        for theirs in by_structure[_structure(own.tree)]:
            for reference, where in zip(references(theirs.tree), wheres):
                if where in places:
                    wanted = theirs.reach(reference)
                    yield from (Use(item, wanted, where) for item in items_at(wanted))


def _structure(tree: Node) -> tuple[object, ...]:
    """A tree's functions and operators, without its cells and numbers."""
    return tuple(
        node.name if type(node) is Call else node.symbol if type(node) is Operation else type(node)
        for node in walk(tree)
        if trees.bare(node) is node
    )
