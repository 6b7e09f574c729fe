"""A curve's formula: read from what the user typed, and evaluated by the engine."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.term_formulas import check_by_row
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula import syntax
from sheetfit.formula.address import Area
from sheetfit.formula.derivatives import derivative
from sheetfit.formula.locales import locale_named
from sheetfit.formula.printer import to_display
from sheetfit.formula.references import range_text
from sheetfit.formula.tree import (
    External,
    Name,
    Node,
    Operation,
    Reference,
    TableReference,
    transform,
    walk,
)
from sheetfit.formula.user_input.constants import read_number
from sheetfit.formula.user_input.formulas import read_formula
from sheetfit.stats.named_curves import CURVE_ALIASES, NAMED_CURVES, NamedCurve
from sheetfit.values import Floats, is_number

_WORD = re.compile(rf"{syntax.NAME}(?!\()")


def named_curve(curve: str) -> NamedCurve | None:
    """The curve of that name, or None for a formula."""
    names = {name.replace("-", ""): name for name in NAMED_CURVES} | CURVE_ALIASES
    if name := names.get(re.sub(r"[\s_\u2013-]", "", curve.lower())):
        return NAMED_CURVES[name]
    if re.fullmatch(r"[\w\s-]*", curve):
        raise SheetfitError("fitting.no_curve", curve=curve, names=", ".join(NAMED_CURVES))
    return None


def read_curve(text: str, locale: str | None) -> Node:
    """A typed formula in which each word is a Name, also one like `b1` or `[Unit price]`."""
    text = re.sub(r"^\s*(y?\s*=)?", "=", text, count=1)
    words = {word.upper(): word for word in reversed(_WORD.findall(text))}

    def as_name(node: Node) -> Node:
        match node:
            case Name(word, None):
                return Name(words.get(word.upper(), word))
            case TableReference(None, _, str(header), last) if last in (None, header):
                return Name(header)
            case Reference(sheet=None) if range_text(node) in words and node.area.size == 1:
                return Name(words[range_text(node)])
            case Name() | Reference() | TableReference() | External():
                raise SheetfitError("fitting.refers_to_cells", cells=to_display(node)[1:])
        return node

    tree = read_formula(text, locale_named(locale) if locale else None, words)
    tree = transform(tree, as_name)
    check_by_row(tree, text)
    return tree


def names_in(tree: Node) -> list[str]:
    """The names in a formula, in the order of their first use."""
    return list(dict.fromkeys(node.name for node in walk(tree) if type(node) is Name))


def squares_a_negative(tree: Node) -> bool:
    """True for `-x^2`, which Excel reads as `(-x)^2`."""
    bases = (n.operands[0] for n in walk(tree) if type(n) is Operation and n.symbol == "^")
    return any(type(base) is Operation and base.symbol == "-" for base in bases)


def read_starts(settings: Iterable[str], locale: str | None) -> dict[str, float]:
    """The starting values in texts such as `a=1,5`, in their order."""
    starts: dict[str, float] = {}
    for setting in settings:
        name, _, value = (part.strip() for part in setting.partition("="))
        if name.lower() in map(str.lower, starts):
            raise SheetfitError("fitting.start_twice", name=name)
        try:
            starts[name] = read_number(value, locale_named(locale) if locale else None)
        except SheetfitError:
            raise SheetfitError("fitting.bad_start", setting=setting) from None
    return starts


class CurveFormula(NamedTuple):
    """A curve's tree, in which `b_0` is the first parameter and `x_0` the first predictor."""

    tree: Node
    parameters: int

    @property
    def slopes(self) -> list[Node]:
        """The derivative by each parameter."""
        return [derivative(self.tree, Name(f"b_{place}")) for place in range(self.parameters)]


def formula_text(tree: Node, predictors: Sequence[str]) -> str:
    """A curve's tree, or a slope's, as a report's formula, from a formula for each predictor."""
    formulas: dict[Node, Node] = {Name(f"x_{i}"): Name(text) for i, text in enumerate(predictors)}
    return to_display(transform(tree, lambda node: formulas.get(node, node)))[1:]


class CurveSheet:
    """A curve at some points, on a sheet of its own where it is filled down beside them."""

    def __init__(self, formula: CurveFormula, x: Floats, date1904: bool) -> None:
        self._workbook = Workbook(date1904)
        self._sheet = self._workbook.add_sheet("Curve")
        points, predictors = x.shape
        self._parameters = Area.sized(1, 1, 1, formula.parameters)
        self._workbook.write(self._sheet, Area.sized(2, 1, points, predictors), x.copy())
        self._values = Area.sized(2, predictors + 1, points, 1)
        self._slopes = Area.sized(2, predictors + 2, points, formula.parameters)
        for place, tree in enumerate([formula.tree, *formula.slopes]):
            area = self._values.moved(0, place)
            self._workbook.fill(self._sheet, area, transform(tree, _as_cell), Mode.PLAIN)

    def values(self, parameters: Floats | Sequence[float]) -> Floats:
        return self._read(self._values, parameters)[:, 0]

    def slopes(self, parameters: Floats | Sequence[float]) -> Floats:
        return self._read(self._slopes, parameters)

    def _read(self, area: Area, parameters: Floats | Sequence[float]) -> Floats:
        row = np.array([parameters], float)
        if not np.isfinite(row).all():
            return np.full((area.height, area.width), np.nan)
        self._workbook.write(self._sheet, self._parameters, row)
        found = self._workbook.read(self._sheet, area)
        return np.where(is_number(found), found, np.nan)


def _as_cell(node: Node) -> Node:
    """A parameter as its fixed cell in the first row, and a predictor as its cell in the second."""
    if type(node) is not Name:
        return node
    is_fixed, column = node.name.startswith("b_"), int(node.name[2:]) + 1
    row = 1 if is_fixed else 2
    return Reference(row, column, row, column, (is_fixed, True, is_fixed, True))
