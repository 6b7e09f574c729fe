"""A workbook's formulas as a person sees them: single cells, filled lines and arrays."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.names import Names, as_reference
from sheetfit.engine.model.sheet import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area, areas_of_cells
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import (
    External,
    Name,
    Node,
    Reference,
    TableReference,
    references,
    transform,
)
from sheetfit.limits import COLUMNS, ROWS
from sheetfit.values import Ints

_DEEPEST_NAME = 8  # names within names that are spelled out; a loop of them ends here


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
        """The first cell's formula, with names and tables spelled out and all sheets named."""
        formula, area = self.formula, self.address.area
        try:
            return self._plain(formula.tree, area.top - formula.row, area.left - formula.column, 0)
        except (FormulaError, RecursionError):
            return External(formula.text)

    @cached_property
    def reaches(self) -> list[Address]:
        """The ranges that it refers to, from any of its cells."""
        return list(dict.fromkeys(map(self.reach, references(self.tree))))

    def reach(self, reference: Reference) -> Address:
        """The range that one of its references covers as the formula is filled."""
        own, named = self.address.area, reference.area
        if self.is_run:
            named = named.span(shifted(reference, own.height - 1, own.width - 1).area)
        return Address(reference.sheet or self.address.sheet, named)

    def with_tree(self, tree: Node, address: Address | None = None) -> "Filled":
        """A copy with another formula, and perhaps other cells. It is itself if nothing changes."""
        if address is None and tree == self.tree:
            return self
        address = address or self.address
        formula = Formula(to_file(tree), *address.area[:2], self.formula.mode, tree)
        changed = Filled(address, formula, self.is_array, self._names)
        changed.tree = tree
        return changed

    def with_text(self, text: str) -> "Filled":
        """A copy with the formula that this text would be in its first cell."""
        return self.with_tree(self._plain(parse(text.removeprefix("=")), 0, 0, 0))

    def _plain(self, root: Node, down: int, across: int, depth: int) -> Node:
        """The tree moved `down` and `across`, with every name replaced by what it stands for."""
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

        return transform(root, plain)


def formulas_in(workbook: Workbook) -> list[Filled]:
    """All formulas, sheet by sheet in reading order."""
    found = []
    for sheet in workbook.sheets:
        pieces = [(area, run) for run in sheet.runs for area in _areas(run)]
        found += [
            Filled(Address(sheet.name, area), run.formula, run.block is not None, workbook.names)
            for area, run in sorted(pieces, key=lambda piece: piece[0])
        ]
    return found


def reference_to(address: Address) -> Reference:
    return Reference(*address.area, (True,) * 4, address.sheet)


def shifted(reference: Reference, down: int, across: int) -> Reference:
    """The reference as it is when its formula is copied down and across."""
    if not down and not across:
        return reference
    steps = zip(reference[:4], reference.fixed, (down, across) * 2, (ROWS, COLUMNS) * 2)
    top, left, bottom, right = (
        edge if fixed else (edge + step - 1) % most + 1 for edge, fixed, step, most in steps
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
    down = lines_of(rows, columns, across=False)
    yield from (area for area in down if area.size > 1)
    if alone := [area for area in down if area.size == 1]:
        tops, lefts, _, _ = np.array(alone).T
        yield from lines_of(tops, lefts, across=True)


def lines_of(rows: Ints, columns: Ints, across: bool) -> list[Area]:
    """The cells as unbroken pieces of columns, or of rows if `across`."""
    if across:
        turned = lines_of(columns, rows, across=False)
        return [Area(left, top, right, bottom) for top, left, bottom, right in turned]
    order = np.lexsort((rows, columns))
    return areas_of_cells(rows[order], columns[order])
