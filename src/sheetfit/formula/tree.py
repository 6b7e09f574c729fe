"""The syntax tree of a formula. It is the same in every language, and knows of no workbook."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from sheetfit.formula.address import Area
from sheetfit.values import Value

ETA = "_xleta."
# The LET and LAMBDA variables in scope: in upper case, and as they were declared.
Variables: TypeAlias = dict[str, str]


class Constant(NamedTuple):
    """A number, text, logical or error that is written in a formula."""

    value: Value  # None is an argument left empty


class ArrayConstant(NamedTuple):
    """`{1,2;3,4}`, as rows of values."""

    rows: tuple[tuple[Value, ...], ...]


class Reference(NamedTuple):
    """`A1`, `$A$1:B2`, `A:B` or `1:2`, with its corners as they were written.

    Whole columns have the fixed rows 1 and ROWS, and whole rows likewise.
    """

    top: int
    left: int
    bottom: int
    right: int
    fixed: tuple[bool, bool, bool, bool]  # which of the four have a $
    sheet: str | None = None
    last_sheet: str | None = None  # of Jan:Dec!A1

    @property
    def area(self) -> Area:
        """The cells that it covers, whichever way round its corners were written."""
        top, left, bottom, right = self[:4]
        return Area(min(top, bottom), min(left, right), max(top, bottom), max(left, right))

    @property
    def size(self) -> int:
        return (abs(self.bottom - self.top) + 1) * (abs(self.right - self.left) + 1)

    @property
    def is_cell(self) -> bool:
        """True if it is to one cell, wherever the formula is filled to."""
        top, left, bottom, right, fixed, _, _ = self
        return top == bottom and left == right and fixed[0] == fixed[2] and fixed[1] == fixed[3]


class Name(NamedTuple):
    """A defined name, a table's name, or a LET or LAMBDA variable without its `_xlpm.`.

    A function that is passed as a value, as in `BYROW(A1:C9, SUM)`, is named ETA + "SUM".
    """

    name: str
    sheet: str | None = None
    optional: bool = False  # a LAMBDA's parameter, declared as [x]


class TableReference(NamedTuple):
    """`Sales[[#Headers],[Q1]:[Q4]]`. `[@Q1]` has the part "#This Row"."""

    table: str | None  # None is the table that the formula stands in
    parts: tuple[str, ...] = ()  # of "#All", "#Data", "#Headers", "#Totals" and "#This Row"
    first_column: str | None = None
    last_column: str | None = None


class External(NamedTuple):
    """A reference or name in another file, which is never followed."""

    text: str


class Operation(NamedTuple):
    """An operator and its operands.

    With two: + - * / ^ & = <> < <= > >=, and ":", " " and "," for range, intersection and union.
    With one: + - %, "@" (SINGLE in files), "#" (ANCHORARRAY in files) and "()" for parentheses.
    """

    symbol: str
    operands: tuple["Node", ...]


class Call(NamedTuple):
    """A function, or a name that holds a LAMBDA: in English and upper case, without `_xlfn.`."""

    name: str
    operands: tuple["Node", ...]


class Application(NamedTuple):
    """`LAMBDA(x, x + 1)(2)`: the first operand is called with the others."""

    operands: tuple["Node", ...]


Node: TypeAlias = (
    Constant
    | ArrayConstant
    | Reference
    | Name
    | TableReference
    | External
    | Operation
    | Call
    | Application
)


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, parents first and from left to right."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(getattr(node, "operands", ())))


def references(root: Node) -> list[Reference]:
    """The cell references in a tree, from left to right."""
    return [node for node in walk(root) if type(node) is Reference]


def calls(root: Node) -> list[Call]:
    """The function calls in a tree, outer ones first."""
    return [node for node in walk(root) if type(node) is Call]


def numbers(root: Node) -> list[float]:
    """The numbers that are written in a tree, outside array constants."""
    constants = (node.value for node in walk(root) if type(node) is Constant)
    return [value for value in constants if type(value) is float]


def transform(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to every node, operands first."""
    if isinstance(node, Operation | Call | Application):
        node = node._replace(operands=tuple(transform(o, change) for o in node.operands))
    return change(node)


def scoped_operands(call: Call, variables: Variables) -> Iterator[tuple[Node, Variables]]:
    """Each argument, with the LET and LAMBDA variables that are in scope for it."""
    last = len(call.operands) - 1
    declared = variables
    for place, operand in enumerate(call.operands):
        is_name_position = call.name == "LAMBDA" or (call.name == "LET" and place % 2 == 0)
        if place < last and is_name_position and isinstance(operand, Name):
            variables, declared = declared, {**declared, operand.name.upper(): operand.name}
            yield operand, declared
        else:
            # A LET variable is not known in its own value.
            yield operand, declared if place == last else variables
