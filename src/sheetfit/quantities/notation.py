"""Statistical notation, such as `n∑x² - (∑x)²` or `mean of y`, read as a formula tree."""

from collections.abc import Sequence
from functools import reduce

from sheetfit.formula.tree import Call, Constant, Name, Node, Operation
from sheetfit.quantities.expressions import FITTED, X, Y, is_per_row, is_variable, mean, square
from sheetfit.quantities.table import DEFINITIONS, QUANTITIES
from sheetfit.quantities.vocabulary import LETTER, NUMBER

# Labels that mean different figures in different books. The rest of the sheet settles them.
AMBIGUOUS = ("mse", "rmse", "ssr", "ess", "covariance")
_AGGREGATES = {"sum": "SUM", "mean": "AVERAGE", "bar": "AVERAGE"}
_FUNCTIONS = {"sqrt": "SQRT", "abs": "ABS", "ln": "LN"}
_PREFIXES = (*_AGGREGATES, *_FUNCTIONS, "squared", "deviation", "hat", "product")


class NotNotation(ValueError):
    """The words make no expression."""


def read_notation(tokens: Sequence[str]) -> Node | None:
    """The expression that the tokens spell, or None."""
    reader = _NotationReader(tokens)
    try:
        expression = reader.expression()
    except NotNotation:
        return None
    return None if reader.next else expression


class _NotationReader:
    """A recursive-descent parser. `sum`, `mean` and `squared` may stand before or after."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = list(reversed(tokens))

    @property
    def next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop() if self.next in wanted else ""

    def expression(self) -> Node:
        left = self._quotient()
        while symbol := self._take("+", "-"):
            if self.next == "mean" and self._tokens[-2:-1] in ([], [")"]):  # x - mean
                self._take("mean")
                right: Node = mean(left)
            else:
                right = self._quotient()
            if symbol == "-" and right == left and is_variable(left):  # xi - x has lost its bar
                right = mean(left)
            left = Operation(symbol, (left, right))
        return left

    def _quotient(self) -> Node:
        left = self._product()
        while self._take("/"):
            left = Operation("/", (left, self._product(is_divisor=True)))
            if self._take("*"):
                left = Operation("*", (left, self._product()))
        return left

    def _product(self, is_summed: bool = False, is_divisor: bool = False) -> Node:
        factors = [self._factor()]
        while True:
            if self.next in _AGGREGATES and is_per_row(factors[-1]) and not self._opens_sum():
                rows = [factor for factor in factors if is_per_row(factor)]
                factors = [factor for factor in factors if not is_per_row(factor)]
                aggregate = Call(_AGGREGATES[self._tokens.pop()], (_multiplied(rows),))
                factors.append(self._powers(aggregate))
                continue
            following = self._tokens[-2] if self.next == "*" and self._tokens[1:] else self.next
            if is_summed and self._starts_figure(following):
                break
            if is_divisor and self.next == "*":
                break
            if not (self._take("*") or self._starts_symbol()):
                break
            factors.append(self._factor())
        return _multiplied(factors)

    def _opens_sum(self) -> bool:
        """True at the second sign of `∑x∑y`."""
        operand = self._tokens[-2] if self._tokens[1:] else ""
        return self.next == "sum" and (operand == "(" or is_variable(Name(operand)))

    def _starts_figure(self, token: str) -> bool:
        """True if the next factor is a total of its own, and so ends the one being read."""
        return token in ("sum", "mean") or (token == "(" and self._tokens[-2:-1] == ["sum"])

    def _starts_symbol(self) -> bool:
        """True if the next factor may follow without a sign. Words may not: `slope error`."""
        token = self.next
        is_symbol = token in ("(", "sum", "mean", "sqrt", "sd_x", "sd_y", "sxx", "ss_total")
        return is_symbol or is_variable(Name(token))

    def _factor(self) -> Node:
        prefix = self._take(*_PREFIXES)
        if not prefix:
            return self._powers(self._atom())
        if prefix in _AGGREGATES:
            return self._aggregate(_AGGREGATES[prefix])
        if prefix == "sqrt":
            return Call("SQRT", (self._product(),))
        if prefix == "product":
            return self._product()
        if prefix in _FUNCTIONS:
            operand = self._atom() if self.next == "(" else self._factor()
            return self._powers(Call(_FUNCTIONS[prefix], (operand,)))
        return _marked(prefix, self._factor())

    def _aggregate(self, function: str) -> Node:
        is_lone_variable = self._tokens[-3:][::2] == [")", "("] and self._tokens[-4:-3] == ["^"]
        if is_lone_variable:  # sum(x)^2 is the square of the sum, but sum(x-x̄)^2 is not
            return self._powers(Call(function, (self._atom(),)))
        operand = self._product(is_summed=True)
        if function == "SUM" and isinstance(operand, Name) and operand.name.startswith("ss"):
            return operand  # "total SSE"
        if not is_per_row(operand):
            raise NotNotation
        return Call(function, (operand,))

    def _powers(self, base: Node) -> Node:
        while True:
            if self._take("^"):
                base = Operation("^", (base, self._atom()))
            elif mark := self._take("squared", "2", "hat", "deviation"):
                base = _marked(mark, base)
            elif base == Y and self._take("fitted"):
                base = FITTED
            else:
                return base

    def _atom(self) -> Node:
        token = self._tokens.pop() if self._tokens else ""
        if token == "(":
            inner = self.expression()
            if not self._take(")"):
                raise NotNotation
            return inner
        if NUMBER.fullmatch(token):
            return Constant(float(token))
        if token == "fitted":
            self._take("y")
            return FITTED
        is_named = token in (*QUANTITIES, *DEFINITIONS, *AMBIGUOUS)
        if is_named or is_variable(Name(token)) or LETTER.fullmatch(token):
            return Name(token)
        raise NotNotation


def _multiplied(factors: Sequence[Node]) -> Node:
    return reduce(lambda left, right: Operation("*", (left, right)), factors)


def _marked(mark: str, base: Node) -> Node:
    """The expression with a square, a hat or the word "deviation" on it."""
    if mark in ("squared", "2"):
        return square(base)
    if mark == "hat" and base == Y:
        return FITTED
    if mark == "hat" and isinstance(base, Name) and not is_variable(base):
        return base
    if mark == "deviation" and is_variable(base):
        return Operation("-", (base, mean(base)))
    if mark == "deviation" and base in (square(X), square(Y)):
        return square(_marked(mark, X if base == square(X) else Y))
    raise NotNotation
