"""Mistakes in pointing at cells. `lines` are the student's columns of data and filled runs."""

from collections.abc import Iterator

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Node, Reference, transform
from sheetfit.grading.mistakes.declaring import repair, sample
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.values import Floats

_FURTHEST_SLIDE = 2  # rows; a reference that is further off is meant to be
_MOST_STAGGERED = 5  # variables that are each tried a row out of line


@repair("unanchored")
def anchored(filled: Filled, lines: list[Address]) -> Node:
    """The filled formula with $ on every reference but those to single cells of a line."""

    def anchor(node: Node) -> Node:
        if type(node) is not Reference or not filled.is_run:
            return node
        area = node.area
        along = area.height if filled.address.area.height > 1 else area.width
        moves = along == 1 and _line_of(node, lines) is not None
        return node if moves else node._replace(fixed=(True,) * 4)

    return transform(filled.tree, anchor)


@repair("short-range")
def lengthened(filled: Filled, lines: list[Address]) -> Node:
    """The formula with its short ranges made whole, unless they are misaligned instead."""
    lacks = set()

    def lengthen(node: Node) -> Node:
        if type(node) is Reference and (ends := _ends(node, lines)):
            axis, first, last = ends
            start, stop = node[:4][axis], node[:4][axis + 2]
            if start < stop and (start > first or stop < last):
                lacks.add((start - first, stop - last))
                return _spanning(node, axis, min(start, first), max(stop, last))
        return node

    tree = transform(filled.tree, lengthen)
    slid = any(start * stop > 0 for start, stop in lacks)
    is_staggered = len(lacks) > 1 and len({stop - start for start, stop in lacks}) == 1
    return filled.tree if slid or is_staggered else tree


@repair("misaligned-range")
def aligned(filled: Filled, lines: list[Address]) -> Node:
    """The formula with its ranges and filled references lined up with the lines of data."""

    def align(node: Node) -> Node:
        if type(node) is not Reference or not (ends := _ends(node, lines)):
            return node
        axis, first, last = ends
        if node[:4][axis] != node[:4][axis + 2]:
            return _spanning(node, axis, first, last)
        is_near = abs(node[:4][axis] - first) <= _FURTHEST_SLIDE
        follows = filled.is_run and not node.fixed[axis]
        return _spanning(node, axis, first, first) if follows and is_near else node

    return transform(filled.tree, align)


@sample("short-range")
def shortened(table: Floats) -> Iterator[Floats]:
    for part in (np.s_[:-1], np.s_[1:], np.s_[:-2], np.s_[1:-1]):
        yield table[..., part]


@sample("misaligned-range")
def staggered(table: Floats) -> Iterator[Floats]:
    """The data with one variable a row ahead of the others, or a row behind."""
    # Of two variables, moving the one is the same as moving the other.
    count = len(table) - 1 if len(table) <= 2 else min(len(table), _MOST_STAGGERED)
    for place in range(count):
        for own, others in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
            slid = table[..., others].copy()
            slid[place] = table[place][..., own]
            yield slid


def _line_of(reference: Reference, lines: list[Address]) -> Address | None:
    area = reference.area
    return next((a for a in lines if a.sheet == reference.sheet and a.area.overlap(area)), None)


def _ends(reference: Reference, lines: list[Address]) -> tuple[int, int, int] | None:
    """The axis and the two ends of the line that it points into, or at the head of."""
    line = _line_of(reference, lines) or _line_of(
        reference._replace(bottom=reference.bottom + 1), lines
    )
    if line is None:
        return None
    axis = int(line.area.width > line.area.height)
    return axis, line.area[axis], line.area[axis + 2]


def _spanning(reference: Reference, axis: int, first: int, last: int) -> Reference:
    if axis:
        return reference._replace(left=first, right=last)
    return reference._replace(top=first, bottom=last)
