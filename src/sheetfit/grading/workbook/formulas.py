"""A workbook's formulas as a person sees them: single cells, filled lines and arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sheetfit.engine.model.names import Names, as_reference
from sheetfit.engine.model.runs import Formula, Run
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import External, Name, Node, Reference, TableReference
from sheetfit.grading.workbook import trees
from sheetfit.limits import COLUMNS, ROWS

_DEEPEST_NAME = 8


class Filled:
    """One formula, and the adjacent cells that it fills."""

    def __init__(self, address: Address, formula: Formula, is_array: bool, names: Names) -> None:
        self.address, self.formula, self.is_array, self._names = address, formula, is_array, names

    def __repr__(self) -> str:
        return f"<Filled {self.address}>"

    @property
    def is_run(self) -> bool:
        return not self.is_array and self.address.area.size > 1

    @cached_property
    def tree(self) -> Node:
        """As in its first cell, with names and tables spelled out and a sheet on each reference."""
        formula, area = self.formula, self.address.area
        try:
            return self._plain(formula.tree, area.top - formula.row, area.left - formula.column, 0)
        except (FormulaError, RecursionError):
            return External(formula.text)

    @cached_property
    def reaches(self) -> list[Address]:
        """The cells that it refers to, from any of its own."""
        return list(dict.fromkeys(map(self.reach, trees.references(self.tree))))

    def reach(self, reference: Reference) -> Address:
        own, named = self.address.area, area_of(reference)
        if self.is_run:
            named = named.span(area_of(shifted(reference, own.height - 1, own.width - 1)))
        return Address(reference.sheet or self.address.sheet, named)

    def with_tree(self, tree: Node, address: Address | None = None) -> "Filled":
        if address is None and tree == self.tree:
            return self
        address = address or self.address
        formula = Formula(to_file(tree), *address.area[:2], self.formula.mode, tree)
        changed = Filled(address, formula, self.is_array, self._names)
        changed.tree = tree
        return changed

    def _plain(self, root: Node, down: int, across: int, depth: int) -> Node:
        names, (top, left) = self._names, self.address.area[:2]
        home = names.sheets[self.address.sheet.lower()]

        def plain(node: Node) -> Node:
            if type(node) is Reference:
                sheet = names.sheets.get(node.sheet.lower()) if node.sheet else home
                return shifted(node, down, across)._replace(
                    sheet=sheet.name if sheet else node.sheet
                )
            if type(node) is TableReference:
                return as_reference(node, names.table_of(node, home, top, left), top)
            if type(node) is Name and depth < _DEEPEST_NAME:
                meaning = names.meaning(node, home)
                return (
                    node if meaning is None else self._plain(meaning, top - 1, left - 1, depth + 1)
                )
            return node

        return trees.rewritten(root, plain)


def formulas_in(workbook: Workbook) -> list[Filled]:
    """Sheet by sheet, in reading order."""
    found = []
    for sheet in workbook.sheets:
        pieces = [(area, run) for run in sheet.runs for area in _areas(run)]
        found += [
            Filled(Address(sheet.name, area), run.formula, run.block is not None, workbook.names)
            for area, run in sorted(pieces, key=lambda piece: piece[0])
        ]
    return found


def meet(one: Address, other: Address) -> bool:
    return one.sheet == other.sheet and one.area.overlap(other.area) is not None


def area_of(reference: Reference) -> Area:
    top, left, bottom, right = reference[:4]
    return Area(min(top, bottom), min(left, right), max(top, bottom), max(left, right))


def reference_to(address: Address) -> Reference:
    return Reference(*address.area, (True,) * 4, address.sheet)


def shifted(reference: Reference, down: int, across: int) -> Reference:
    if not down and not across:
        return reference
    steps = zip(reference[:4], reference.fixed, (down, across) * 2, (ROWS, COLUMNS) * 2)
    top, left, bottom, right = (
        at if fixed else (at + step - 1) % most + 1 for at, fixed, step, most in steps
    )
    return reference._replace(top=top, left=left, bottom=bottom, right=right)


def _areas(run: Run) -> Iterator[Area]:
    """A run's cells as lines down, and those that are then alone as lines across."""
    if run.size == 1:
        if run.sheet.run_at(*run.bounds[:2]) is run:
            yield run.bounds
        return
    owned = run.owned()
    rows, columns = (np.broadcast_to(place, run.size)[owned] for place in (run.rows, run.columns))
    alone = []
    for column, top, bottom in stretches(columns, rows):
        if top == bottom:
            alone.append((top, column))
        else:
            yield Area(top, column, bottom, column)
    if alone:
        for row, left, right in stretches(*np.array(alone).T):
            yield Area(row, left, row, right)


def stretches(lines: np.ndarray, places: np.ndarray) -> list[tuple[int, int, int]]:
    """Each (line, first place, last place) of cells that follow one another."""
    if not len(lines):
        return []
    order = np.lexsort((places, lines))
    lines, places = lines[order], places[order]
    breaks = np.flatnonzero((lines[1:] != lines[:-1]) | (places[1:] != places[:-1] + 1))
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(lines) - 1)
    return list(zip(lines[firsts].tolist(), places[firsts].tolist(), places[lasts].tolist()))
