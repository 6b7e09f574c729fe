"""What a cell computes from which data, in terms that hold for the key and a submission alike."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.formula.tree import Node, Operation, walk
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.values import Ints

Method = frozenset[str]

# Functions that differ only in their tails, their divisor or their age are one family.
_VARIANT = re.compile(r"(\.(S|P|2T|RT|INC|EXC|LINEAR|EQ|AVG))+$|(?<=^VAR)P$|(?<=^STDEV)P$")
_FAMILIES = {"PEARSON": "CORREL", "COVARIANCE": "COVAR", "COUNTIFS": "COUNTIF", "SUMIFS": "SUMIF"}
_WRAPPERS = frozenset(("ROUND", "IFERROR"))  # which leave the method as it is


class Lineage:
    """For any cells, the key's series that they are worked out from."""

    def __init__(self, book: IndexedWorkbook, series: Iterable[tuple[Address, int]]) -> None:
        """`series` are the workbook's lines of data, each with its place among the key's."""
        self._book, self._known = book, dict[int, frozenset[int]]()
        self._series = np.full(book.cells.count + 1, -1)
        for address, place in series:
            self._series[book.cells.line(address)] = place

    def sources(self, cells: Ints) -> frozenset[int]:
        """The series behind an answer, going by its first cell's formula."""
        owner = int(self._book.owners[cells[0]])
        if owner < 0:
            return frozenset()
        if owner not in self._known:
            self._known[owner] = self._behind(cells[:1])
        return self._known[owner]

    @cached_property
    def by_method(self) -> dict[Method, list[int]]:
        """The first cell of each formula, by its method."""
        starts: dict[Method, list[int]] = {}
        for filled in self._book.formulas:
            start = self._book.cells.index_at(filled.address.sheet, *filled.address.area[:2])
            starts.setdefault(method_of(filled.tree), []).append(start)
        return starts

    def _behind(self, cells: Ints) -> frozenset[int]:
        book = self._book
        reads = book.chain(cells).reads
        for fit in book.fits:
            if fit.block and (reads & book.mask(fit.results)).any():
                inputs = book.mask(fit.inputs)
                reads |= inputs | book.chain(np.flatnonzero(inputs)).reads
        return frozenset(np.unique(self._series[reads]).tolist()) - {-1}


@lru_cache(1024)
def method_of(tree: Node) -> Method:
    """The families of a formula's functions, or else its operators."""
    names = {_VARIANT.sub("", name).replace(".", "") for name in trees.functions(tree)}
    symbols = (node.symbol for node in walk(tree) if type(node) is Operation)
    families = frozenset(_FAMILIES.get(name, name) for name in names - _WRAPPERS)
    return families or frozenset(symbols) - {"()"}
