"""Normalising formulas: rounding is taken out, and copied numbers become references.

`=1.491*B2+21.914` beside a trendline with that equation is as good as a formula that refers to it.
"""

from collections.abc import Collection

import numpy as np

from sheetfit.formula.tree import Call, Node, Operation, Reference, references, transform, walk
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.formulas import Filled, reference_to
from sheetfit.grading.workbook.indexed import Edits, IndexedWorkbook
from sheetfit.grading.workbook.tolerance import DIGITS, HALF_UNIT, decimals_in, significant_digits
from sheetfit.stats.tolerances import RECALCULATED, REFITTED, is_close
from sheetfit.values import Floats, Ints, Mask, is_number

# Levels of confidence and significance, which a correlation may well round to.
LEVELS = frozenset((0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 0.9, 0.95, 0.975, 0.99, 0.995))
_MOST_SOURCES = 4  # that are tried for one copied number
_NEAR_IF_ALL_TYPED = 5e-3  # relative: half a unit in the last of three digits
_ONE_WAY = ("ROUNDUP", "ROUNDDOWN", "TRUNC")
_LARGEST_SOURCE = 60  # cells in a formula's result; longer ones hold a match for any number


class Normaliser:
    """Finds the edits that normalise a workbook's formulas."""

    def __init__(
        self,
        book: IndexedWorkbook,
        originals: Collection[float],
        answers: Mask,
        given: Mask,
        digits: int,
    ) -> None:
        """Take no number in `originals`, and no cell in `given` or `answers`, for a copy.

        A copy of a formula's result has at least this many `digits`.
        """
        self._book, self._originals, self._answers, self._digits = book, originals, answers, digits
        self._copies = book.is_typed & ~answers & ~given
        small = (f for f in book.formulas if f.address.area.size <= _LARGEST_SOURCE)
        results = [f.address for f in small if not f.is_run or f.address.area.height == 1]
        self._is_fitted = book.outputs_of(book.fits)
        sources = book.mask(results) | self._is_fitted | (answers & book.is_typed)
        self._sources = np.flatnonzero(sources & is_number(book.values))

    def edits(self) -> Edits:
        """The normalised form of each formula that has one."""
        edits: dict[Filled, Filled] = {}
        for filled in self._book.formulas:
            if (normalised := self._normalised(filled, edits)) is not filled:
                edits[filled] = normalised
        return edits

    def _normalised(self, filled: Filled, edits: Edits) -> Filled:
        """The formula without rounding, and with a reference for each number that it copies."""
        book = self._book
        own = book.cells.line(filled.address)
        is_typed_answer = self._is_typed_answer(filled, abs(book.values[own[0]]))

        def normalised(node: Node) -> Node:
            if type(node) is Call and _is_rounding(node):
                coarse = node == trees.bare(filled.tree) and self._is_coarse(node, own)
                return node if coarse else Operation("()", node.operands[:1])
            number = self._typed_number(node, filled)
            if number is None or is_typed_answer:
                return node
            for source in self._sources_of(number):
                if filled not in book.chain([source], edits).formulas:
                    link = reference_to(book.cells.bounds([source]))
                    return link if book.values[source] * number > 0 else Operation("-", (link,))
            return node

        return filled.with_tree(transform(filled.tree, normalised))

    def _is_typed_answer(self, filled: Filled, size: float) -> bool:
        """True if the only number that the formula copies is its own result, of this `size`."""
        typed = (self._typed_number(node, filled) for node in walk(filled.tree))
        copied = {abs(number) for number in typed if number and self._sources_of(number)}
        if len(copied) != 1:
            return False
        number, near = copied.pop(), REFITTED if references(filled.tree) else _NEAR_IF_ALL_TYPED
        return abs(number - size) < near * number or bool(_rounds_to(np.array(size), number))

    def _typed_number(self, node: Node, filled: Filled) -> float | None:
        """The number that a node is, or that is typed in the one cell that it refers to."""
        if type(node) is Reference and (reach := filled.reach(node)).area.size == 1:
            index = self._book.cells.index_at(reach.sheet, *reach.area[:2])
            return float(self._book.values[index]) if self._copies[index] else None
        return trees.number_in(node)

    def _sources_of(self, number: float) -> list[int]:
        """The cells that a number may be copied from, the likeliest first."""
        if not number or abs(number) in LEVELS or abs(number) in self._originals:
            return []
        sources, size = self._sources, abs(number)
        values = np.abs(self._book.values[sources])
        digits = len(str(int(size))) if size % 1 == 0 else significant_digits(size)
        enough = self._is_fitted[sources] & (size % 1 > 0) | (digits >= self._digits)
        exact = is_close(values, size, RECALCULATED) & (self._digits < DIGITS)
        likely = _rounds_to(values, size) & (enough | exact)
        sources, off = sources[likely], np.abs(values[likely] - size)
        return sources[np.lexsort((off, self._answers[sources]))][:_MOST_SOURCES].tolist()

    def _is_coarse(self, rounding: Call, own: Ints) -> bool:
        """Whether an answer is rounded to fewer than three digits."""
        decimals = trees.number_in(rounding.operands[1])
        largest = np.fmax.reduce(np.abs(self._book.values[own]))
        is_answer = self._answers[own[0]]
        return bool(is_answer and largest * 10.0 ** min(decimals or 0, 20) < 10 ** (DIGITS - 1))


def _is_rounding(call: Call) -> bool:
    """True for a call that only drops decimals. ROUNDUP to a whole number is part of a method."""
    if len(call.operands) != 2:
        return False
    keeps_decimals = bool(trees.number_in(call.operands[1]))
    return call.name == "ROUND" or (call.name in _ONE_WAY and keeps_decimals)


def _rounds_to(values: Floats, number: float) -> Mask:
    """True where a value gives the number when it is rounded or cut off."""
    unit = max(10.0 ** -decimals_in(number), 1e-13 * number)
    return (values - number >= -HALF_UNIT * unit) & (values - number < unit)
