"""Mistakes in pointing at cells. `lines` are the student's columns of data and filled runs."""

from collections.abc import Iterator

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Node, Reference
from sheetfit.grading.mistakes.declaring import repair, sample
from sheetfit.grading.workbook.formulas import Filled, area_of
from sheetfit.grading.workbook.trees import rewritten
from sheetfit.values import Floats

_FURTHEST_SLIDE = 2


@repair("unanchored")
def anchored(filled: Filled, lines: list[Address]) -> Node:
    """In a run, only single cells of a line should move along."""

    def anchor(node: Node) -> Node:
        if type(node) is not Reference or not filled.is_run:
            return node
        area = area_of(node)
        along = area.height if filled.address.area.height > 1 else area.width
        moves = along == 1 and _line_of(node, lines) is not None
        return node if moves else node._replace(fixed=(True,) * 4)

    return rewritten(filled.tree, anchor)


@repair("short-range")
def lengthened(filled: Filled, lines: list[Address]) -> Node:
    """Ranges that lack cells at an end. Those that lack different ends are misaligned."""
    lacks = set()

    def lengthen(node: Node) -> Node:
        if type(node) is Reference and (ends := _ends(node, lines)):
            axis, first, last = ends
            start, stop = node[:4][axis], node[:4][axis + 2]
            if start < stop and (start > first or stop < last):
                lacks.add((start - first, stop - last))
                return _spanning(node, axis, min(start, first), max(stop, last))
        return node

    tree = rewritten(filled.tree, lengthen)
    slid = any(start * stop > 0 for start, stop in lacks)
    is_staggered = len(lacks) > 1 and len({stop - start for start, stop in lacks}) == 1
    return filled.tree if slid or is_staggered else tree


@repair("misaligned-range")
def aligned(filled: Filled, lines: list[Address]) -> Node:
    def align(node: Node) -> Node:
        if type(node) is not Reference or not (ends := _ends(node, lines)):
            return node
        axis, first, last = ends
        if node[:4][axis] != node[:4][axis + 2]:
            return _spanning(node, axis, first, last)
        follows = (
            filled.is_run
            and not node.fixed[axis]
            and abs(node[:4][axis] - first) <= _FURTHEST_SLIDE
        )
        return _spanning(node, axis, first, first) if follows else node

    return rewritten(filled.tree, align)


@sample("short-range")
def shortened(table: Floats) -> Iterator[Floats]:
    for part in (np.s_[:-1], np.s_[1:], np.s_[:-2], np.s_[1:-1]):
        yield table[..., part]


@sample("misaligned-range")
def staggered(table: Floats) -> Iterator[Floats]:
    """One variable is a row ahead of the others, or a row behind."""
    for place in range(1 if len(table) == 2 else min(len(table), 5) * (len(table) > 1)):
        for own, others in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
            slid = table[..., others].copy()
            slid[place] = table[place][..., own]
            yield slid


def _line_of(reference: Reference, lines: list[Address]) -> Address | None:
    area = area_of(reference)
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
