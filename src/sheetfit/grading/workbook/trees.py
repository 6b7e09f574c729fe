"""Looking into formula trees, and making changed ones."""

from collections.abc import Callable, Iterator

from sheetfit.formula.tree import Call, Constant, Node, Operation, Reference, walk


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with each node changed, its operands first."""
    if operands := getattr(node, "operands", ()):
        node = node._replace(operands=tuple(rewritten(part, change) for part in operands))  # type: ignore[call-arg]
    return change(node)


def variations(node: Node, options: Callable[[Node], Iterator[Node]]) -> Iterator[Node]:
    """Each tree in which a single node is replaced by one of its options."""
    yield from options(node)
    operands = getattr(node, "operands", ())
    for place, operand in enumerate(operands):
        for other in variations(operand, options):
            yield with_operand(node, place, other)


def with_operand(node: Node, place: int, operand: Node) -> Node:
    """Operands that are skipped on the way to `place` are left empty."""
    old = node.operands  # type: ignore[union-attr]
    before = old[:place] + (Constant(None),) * (place - len(old))
    return node._replace(operands=(*before, operand, *old[place + 1 :]))  # type: ignore[call-arg]


def call(name: str, *operands: Node | float | bool) -> Call:
    return Call(name, tuple(map(_as_node, operands)))


def operation(left: Node | float, symbol: str, right: Node | float) -> Node:
    return _enclosed(Operation(symbol, (_enclosed(_as_node(left)), _enclosed(_as_node(right)))))


def bare(node: Node) -> Node:
    """Without parentheses or a plus sign around it."""
    while type(node) is Operation and node.symbol in ("()", "+") and len(node.operands) == 1:
        node = node.operands[0]
    return node


def number_in(node: Node) -> float | None:
    return node.value if type(node) is Constant and type(node.value) is float else None


def numbers(root: Node) -> list[float]:
    return [number for node in walk(root) if (number := number_in(node)) is not None]


def references(root: Node) -> list[Reference]:
    return [node for node in walk(root) if type(node) is Reference]


def functions(root: Node) -> list[str]:
    return [node.name for node in walk(root) if type(node) is Call]


def _as_node(thing: Node | float | bool) -> Node:
    if isinstance(thing, tuple):
        return thing
    return Constant(thing if isinstance(thing, bool) else float(thing))


def _enclosed(node: Node) -> Node:
    loose = type(node) is Operation and node.symbol != "()"
    return Operation("()", (node,)) if loose else node
