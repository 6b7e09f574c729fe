"""Inferring which item a cell stands for, from a formula that is built like one in the key."""

from collections.abc import Iterator, Sequence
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
    builds = [(i.formula, _structure(i.formula.tree)) for i in items if readers and i.formula]
    for own in readers[:_MOST_FORMULAS]:
        build = _structure(own.tree)
        for theirs in (filled for filled, other in builds if other == build):
            for pair in zip(references(theirs.tree), references(own.tree)):
                wanted, where = theirs.reach(pair[0]), own.reach(pair[1])
                if where in places:
                    yield from (Use(i, wanted, where) for i in items if i.address.overlaps(wanted))


def _structure(tree: Node) -> list[object]:
    """A tree's functions and operators, without its cells and numbers."""
    return [
        node.name if type(node) is Call else node.symbol if type(node) is Operation else type(node)
        for node in walk(tree)
        if trees.bare(node) is node
    ]
