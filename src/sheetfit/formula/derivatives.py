"""The derivative of a formula by one of its names, as another formula."""

from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Call, Constant, Name, Node, Operation, transform, walk

_ZERO, _ONE = Constant(0.0), Constant(1.0)
# The derivative of each function of one argument, `u`.
_OF_FUNCTIONS = {
    "EXP": "EXP(u)",
    "LN": "1/u",
    "LOG": "1/u/LN(10)",
    "LOG10": "1/u/LN(10)",
    "SQRT": "IF(u=0,0,0.5/SQRT(u))",
    "ABS": "SIGN(u)",
    "SIN": "COS(u)",
    "COS": "-SIN(u)",
    "TAN": "1+TAN(u)^2",
    "ATAN": "1/(1+u^2)",
    "SINH": "COSH(u)",
    "COSH": "SINH(u)",
    "TANH": "1-TANH(u)^2",
}
# A power of 0 stays 0 as its exponent changes, as at the dose 0 of a dose-response curve.
_BY_BASE, _BY_EXPONENT = "IF(u=0,0,v*u^v/u)", "IF(u=0,0,u^v*LN(u))"
# Any other function gets a central difference. This relative step leaves about ten digits.
_STEP = "(0.000005*ABS(u)+0.000005*(u=0))"


def derivative(node: Node, name: Name) -> Node:
    """The formula for the derivative of `node` by `name`."""
    if node == name:
        return _ONE
    if name not in walk(node):
        return _ZERO
    match node:
        case Operation("()" | "+", (inner,)):
            return derivative(inner, name)
        case Operation("-", (inner,)):
            return _negative(derivative(inner, name))
        case Operation("+", (u, v)):
            return _sum(derivative(u, name), derivative(v, name))
        case Operation("-", (u, v)):
            return _sum(derivative(u, name), _negative(derivative(v, name)))
        case Operation("*", (u, v)):
            return _sum(_product(derivative(u, name), v), _product(u, derivative(v, name)))
        case Operation("/", (u, v)):
            falling = _product(node, _quotient(derivative(v, name), v))
            return _sum(_quotient(derivative(u, name), v), _negative(falling))
        case Operation("^", (u, v)) | Call("POWER", (u, v)):
            by_base = _product(_filled(_BY_BASE, u=u, v=v), derivative(u, name))
            return _sum(by_base, _product(_filled(_BY_EXPONENT, u=u, v=v), derivative(v, name)))
        case Operation("=" | "<>" | "<" | "<=" | ">" | ">="):
            return _ZERO
        case Call("IF", (condition, *branches)):
            return Call("IF", (condition, *(derivative(branch, name) for branch in branches)))
        case Call("MAX" | "MIN" as function, (u, v)):
            is_first = Operation(">=" if function == "MAX" else "<=", (u, v))
            return derivative(Call("IF", (is_first, u, v)), name)
        case Call("NORM.S.DIST", (u, Constant(True))):
            return _product(_filled("NORM.S.DIST(u,FALSE)", u=u), derivative(u, name))
        case Call("NORM.DIST", (u, mean, spread, Constant(True) as cumulative)):
            z = _filled("(u-v)/w", u=u, v=mean, w=spread)
            return derivative(Call("NORM.S.DIST", (z, cumulative)), name)
        case Call(function, (u,)) if function in _OF_FUNCTIONS:
            return _product(_filled(_OF_FUNCTIONS[function], u=u), derivative(u, name))
    return _difference(node, name)


def _difference(node: Node, name: Name) -> Node:
    """The central difference of a formula, for which there is no rule."""
    step = _filled(_STEP, u=name)

    def moved(sign: str) -> Node:
        return transform(node, lambda n: Operation(sign, (name, step)) if n == name else n)

    return _filled("(u-v)/(2*w)", u=moved("+"), v=moved("-"), w=step)


def _filled(template: str, **parts: Node) -> Node:
    """A formula with its names replaced by these parts."""
    return transform(parse(template), lambda n: parts[n.name] if type(n) is Name else n)


def _sum(u: Node, v: Node) -> Node:
    if _ZERO in (u, v):
        return v if u == _ZERO else u
    return Operation("+", (u, v))


def _negative(u: Node) -> Node:
    return _ZERO if u == _ZERO else Operation("-", (u,))


def _product(u: Node, v: Node) -> Node:
    if _ZERO in (u, v):
        return _ZERO
    if _ONE in (u, v):
        return v if u == _ONE else u
    return Operation("*", (u, v))


def _quotient(u: Node, v: Node) -> Node:
    return _ZERO if u == _ZERO else Operation("/", (u, v))
