"""A Solver model from what a user types: cells, a goal, and constraints such as `B2:B4<=C2:C4`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import isfinite

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.formula.locales import Locale
from sheetfit.formula.tree import Constant, Node, Reference, transform
from sheetfit.formula.user_input.constants import read_number
from sheetfit.formula.user_input.formulas import read_formula
from sheetfit.solver.model import Constraint, Relation

_OUTSIDE_QUOTES = r"(?=(?:[^']*'[^']*')*[^']*$)"
_COMPARISON = re.compile(rf"(<=|>=|==?|≤|≥){_OUTSIDE_QUOTES}")
_LIST_MARK = re.compile(rf"[,;](?![^\[]*\]){_OUTSIDE_QUOTES}")
_DECLARATION = re.compile(r"(.+?)[\s=]+(\w+)")
_RELATIONS: dict[str, Relation] = {"<": "<=", "≤": "<=", ">": ">=", "≥": ">=", "=": "="}
_MIRRORED: dict[Relation, Relation] = {"<=": ">=", ">=": "<=", "=": "="}
_KINDS: dict[Relation, tuple[str, ...]] = {
    "integer": ("int", "integer", "heltall", "整數"),
    "binary": ("bin", "binary", "binær", "二進位"),
    "alldifferent": ("dif", "alldifferent"),
}


class ModelReader:
    """Reads the parts of a model that belongs to one sheet."""

    def __init__(self, workbook: Workbook, sheet: Sheet, locale: Locale | None) -> None:
        self._workbook, self._sheet, self._locale = workbook, sheet, locale

    def ranges(self, texts: Sequence[str]) -> tuple[Address, ...]:
        """The ranges that are named, one by one or in lists such as `B2:B4,D2`."""
        return tuple(self._range(part) for text in texts for part in _LIST_MARK.split(text))

    def cell(self, text: str) -> Address:
        address = self._range(text)
        if address.area.size > 1:
            raise SheetfitError("solver.one_objective", cells=address)
        return address

    def goal(self, goal: str | tuple[str, float]) -> tuple[Address, float]:
        """The cell and the value of `B7=100`, or of such a pair."""
        cell, value = goal.rpartition("=")[::2] if isinstance(goal, str) else goal
        if not cell or value == "":
            raise SheetfitError("solver.bad_goal", text=str(goal))
        target = self._number(value) if isinstance(value, str) else float(value)
        if not isfinite(target):
            raise SheetfitError("solver.bad_goal", text=str(goal))
        return self.cell(cell), target

    def constraints(self, text: str) -> list[Constraint]:
        """The constraints of `B2<=5`, `0<=B2<=1` or `B2:B4=integer`."""
        if declaration := _DECLARATION.fullmatch(text.strip()):
            for kind, words in _KINDS.items():
                if declaration[2].lower() in words:
                    return [Constraint(cells, kind) for cells in self.ranges([declaration[1]])]
        parts = [part.strip() for part in _COMPARISON.split(text)]
        if len(parts) < 3 or not all(parts):
            raise SheetfitError("solver.bad_constraint", text=text)
        return [
            self._comparison(left, _RELATIONS[mark[0]], right)
            for left, mark, right in zip(parts[::2], parts[1::2], parts[2::2])
        ]

    def _comparison(self, left: str, relation: Relation, right: str) -> Constraint:
        """A comparison with cells on its left, as Excel's Solver needs them."""
        with suppress(SheetfitError):
            return Constraint(self._range(left), relation, self._limit(right))
        with suppress(SheetfitError):
            return Constraint(self._range(right), _MIRRORED[relation], self._limit(left))
        for side in (left, right):
            self._limit(side)  # raises the cause, if it cannot be read
        raise SheetfitError("solver.no_cells_compared", text=f"{left}{relation}{right}")

    def _limit(self, text: str) -> Node:
        """A number or a formula, with its references fixed, as a defined name needs them."""
        with suppress(SheetfitError):
            return Constant(self._number(text))
        formula = read_formula(f"={text}", self._locale, list(self._workbook.names))
        return transform(formula, self._fixed)

    def _fixed(self, node: Node) -> Node:
        if not isinstance(node, Reference):
            return node
        return node._replace(fixed=(True, True, True, True), sheet=node.sheet or self._sheet.name)

    def _number(self, text: str) -> float:
        return read_number(text, self._locale, self._workbook.settings.date1904)

    def _range(self, text: str) -> Address:
        sheet, area = self._workbook.names.locate(text, self._sheet)
        return Address(sheet.name, area)
