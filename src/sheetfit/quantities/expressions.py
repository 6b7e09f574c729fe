"""Expressions in the data and the quantities, and the one form in which they are compared."""

import re
from functools import cache

from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Call, Constant, Name, Node, Operation, transform
from sheetfit.quantities.table import DEFINITIONS, FUNCTIONS

X, Y, FITTED = Name("x"), Name("y"), Name("fitted")
SLOPE, INTERCEPT = Name("slope"), Name("intercept")
_VARIABLE = re.compile(r"y|x\d*|column\d+")
_ELEMENTWISE = ("SQRT", "ABS", "LN")


def mean(operand: Node) -> Call:
    return Call("AVERAGE", (operand,))


def total(operand: Node) -> Call:
    return Call("SUM", (operand,))


def square(base: Node) -> Operation:
    return Operation("^", (base, Constant(2.0)))


def is_variable(node: Node) -> bool:
    """True for a column of data: y, x, x1, x2, or `column7` for one that has no role."""
    return type(node) is Name and bool(_VARIABLE.fullmatch(node.name))


def is_per_row(node: Node) -> bool:
    """True if the expression has a value for each observation, and is not one figure."""
    if isinstance(node, Operation) or (isinstance(node, Call) and node.name in _ELEMENTWISE):
        return any(map(is_per_row, node.operands))
    return is_variable(node) or node in (FITTED, Name("residual"))


@cache
def expression(formula: str) -> Node:
    """A formula of the table of quantities, in canonical form."""
    return canonical(parse(formula))


def canonical(root: Node) -> Node:
    """The expression with definitions spelt out, no brackets, and factors in a fixed order."""
    return transform(root, _canonical)


def _canonical(node: Node) -> Node:
    if type(node) is Name and node.name in DEFINITIONS:
        return expression(DEFINITIONS[node.name])
    if type(node) is Call and node.name.lower() in (*FUNCTIONS, "place"):
        return node._replace(name=node.name.lower())
    if type(node) is not Operation:
        return node
    first, second = node.operands[0], node.operands[-1]
    if node.symbol == "()":
        return first
    if node.symbol == "*" and first == second:
        return _canonical(square(first))
    if node.symbol == "*" and is_per_row(first) and is_per_row(second):
        return node._replace(operands=tuple(sorted(node.operands, key=repr)))
    if node == square(Name("r")) or node == square(Name("multiple_r")):
        return Name("r_squared")
    if node == square(Operation("-", (FITTED, Y))):
        return square(Operation("-", (Y, FITTED)))
    return node
