"""Helpers for building and varying formula trees."""

from collections.abc import Callable, Iterator

from sheetfit.formula.tree import Call, Constant, Node, Operation, calls


def variations(node: Node, options: Callable[[Node], Iterator[Node]]) -> Iterator[Node]:
    """Each tree in which a single node is replaced by one of its options."""
    yield from options(node)
    operands = getattr(node, "operands", ())
    for place, operand in enumerate(operands):
        for other in variations(operand, options):
            yield with_operand(node, place, other)


def with_operand(node: Node, place: int, operand: Node) -> Node:
    """The node with one operand replaced. Any that are lacking before it are left empty."""
    old = node.operands  # type: ignore[union-attr]
    before = old[:place] + (Constant(None),) * (place - len(old))
    return node._replace(operands=(*before, operand, *old[place + 1 :]))  # type: ignore[call-arg]


def call(name: str, *operands: Node | float | bool) -> Call:
    return Call(name, tuple(map(_as_node, operands)))


def operation(left: Node | float, symbol: str, right: Node | float) -> Node:
    """A binary operation, with parentheses around it and around its operands."""
    return _enclosed(Operation(symbol, (_enclosed(_as_node(left)), _enclosed(_as_node(right)))))


def bare(node: Node) -> Node:
    """The node without the parentheses or the plus sign around it."""
    while type(node) is Operation and node.symbol in ("()", "+") and len(node.operands) == 1:
        node = node.operands[0]
    return node


def number_in(node: Node) -> float | None:
    return node.value if type(node) is Constant and type(node.value) is float else None


def functions(root: Node) -> list[str]:
    """The names of the functions in a tree, outer ones first."""
    return [node.name for node in calls(root)]


def _as_node(thing: Node | float | bool) -> Node:
    if isinstance(thing, tuple):
        return thing
    return Constant(thing if isinstance(thing, bool) else float(thing))


def _enclosed(node: Node) -> Node:
    loose = type(node) is Operation and node.symbol != "()"
    return Operation("()", (node,)) if loose else node
