"""From an expression to the formula that a teacher would write, with the cells that there are."""

from collections.abc import Mapping
from functools import reduce

from sheetfit.completion.conventions import Unsettled
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.tree import (
    ArrayConstant,
    Call,
    Constant,
    Name,
    Node,
    Operation,
    Reference,
    transform,
    walk,
)
from sheetfit.quantities.expressions import (
    FITTED,
    INTERCEPT,
    SLOPE,
    X,
    expression,
    is_per_row,
    is_variable,
    mean,
    square,
)
from sheetfit.quantities.table import FUNCTIONS, QUANTITIES

_PARAMETERS = (Name("first"), Name("second"), Name("third"))
_OVER_RANGES = ("COUNT", "SLOPE", "INTERCEPT", "CORREL", "RSQ", "STEYX", "LINEST")


def anchored(area: Area, sheet: str | None = None) -> Reference:
    return Reference(*area, (True, True, True, True), sheet)


def relative(area: Area) -> Reference:
    return Reference(*area, (False, False, False, False))


class FormulaWriter:
    """Writes formulas for one set of data. `columns` and `figures` are the cells it may use."""

    def __init__(self, home: Sheet, data: Mapping[str, Vector]) -> None:
        self._home = home
        self.columns: dict[Node, Vector] = {Name(name): line for name, line in data.items()}
        self.figures: dict[Node, Area] = {}
        self.typed_line: tuple[Constant, Constant] | None = None  # its intercept and slope
        self._predictors = [Name(name) for name in data if name.startswith("x")]
        self._parts: set[Node] = set()

    def parts(self, node: Node) -> set[Node]:
        """The expressions that an expression is built from, at any depth."""
        self._parts = set()
        self.formula(node)
        return self._parts.union(*map(walk, self._parts))

    def formula(self, node: Node, row: int | None = None) -> Node:
        """The formula for one row of the data or, without a row, for all of them at once."""
        self._parts.add(node)
        if node in self.figures:
            return anchored(self.figures[node])
        if node in self.columns:
            line = self.columns[node]
            return self._range(line) if row is None else relative(line.at(row).area)
        return self.spelt_out(node, row)

    def spelt_out(self, node: Node, row: int | None = None) -> Node:
        """The formula that calculates the expression, even if a cell holds it."""
        if node == FITTED:
            return self.formula(Call("predict", tuple(self._predictors)), row)
        if isinstance(node, Name):
            return self._quantity(node)
        if isinstance(node, Operation):
            return node._replace(operands=tuple(self.formula(o, row) for o in node.operands))
        if isinstance(node, Call):
            return self._call(node, row)
        return node

    def _quantity(self, name: Name) -> Node:
        count = len(self._predictors)
        if name.name == "k":
            return Constant(float(count))
        if name.name == "predictors" and count:
            return self._all_predictors()
        if is_variable(name) or name.name not in QUANTITIES:
            raise Unsettled("completion.which_predictor" if count > 1 else "completion.which_data")
        quantity = QUANTITIES[name.name]
        chosen = quantity.simple if count == 1 and quantity.simple else quantity.formula
        return transform(self.formula(expression(chosen)), _added_up)

    def _call(self, call: Call, row: int | None) -> Node:
        if call.name in ("SUM", "AVERAGE"):
            return self._aggregate(call)
        if call.name == "predict":
            return self._prediction(call, row)
        if call.name == "place":
            return self._place(call.operands[0])
        if call.name in FUNCTIONS:
            given = dict(zip(_PARAMETERS, call.operands))
            body = expression(FUNCTIONS[call.name])
            return self.formula(transform(body, lambda node: _argument(node, given)), row)
        row = None if call.name in _OVER_RANGES or "." in call.name else row
        return call._replace(operands=tuple(self.formula(o, row) for o in call.operands))

    def _aggregate(self, call: Call) -> Node:
        (term,) = call.operands
        if term in self.columns:
            return call._replace(operands=(self.formula(term),))
        if call.name == "AVERAGE":
            return self.formula(Operation("/", (Call("SUM", (term,)), Name("observations"))))
        for column in self.columns:
            if term == square(column):
                return Call("SUMSQ", (self.formula(column),))
            if term == square(Operation("-", (column, mean(column)))):
                return Call("DEVSQ", (self.formula(column),))
        is_product = isinstance(term, Operation) and term.symbol == "*"
        is_product = is_product and all(map(is_per_row, getattr(term, "operands", ())))
        factors = getattr(term, "operands", ()) if is_product else (term,)
        return Call("SUMPRODUCT", tuple(map(self.formula, factors)))

    def _prediction(self, call: Call, row: int | None) -> Node:
        if len(call.operands) != len(self._predictors) or not self._predictors:
            raise Unsettled("completion.at_which_x")
        at = [self.formula(operand, row) for operand in call.operands]
        coefficients: list[Node] = [SLOPE] if self._predictors == [X] else []
        coefficients = coefficients or [Call("coefficient", (x,)) for x in self._predictors]
        is_one_point = row is not None or not is_per_row(call.operands[0])
        has_cells = any(node in self.figures for node in (INTERCEPT, *coefficients))
        if coefficients == [SLOPE] and self.typed_line and not has_cells:
            intercept, slope = self.typed_line
            return Operation("+", (intercept, Operation("*", (slope, at[0]))))
        if coefficients == [SLOPE] and is_one_point and not has_cells:
            return Call("FORECAST", (at[0], self.formula(Name("y")), self.formula(X)))
        terms = [Operation("*", (self.formula(b), x)) for b, x in zip(coefficients, at)]
        start = self.formula(INTERCEPT)
        return reduce(lambda left, term: Operation("+", (left, term)), terms, start)

    def _place(self, coefficient: Node) -> Constant:
        """A coefficient's column in LINEST, which has the last predictor first."""
        count = len(self._predictors)
        if coefficient == INTERCEPT:
            return Constant(count + 1.0)
        variable = X if coefficient == SLOPE else getattr(coefficient, "operands", [coefficient])[0]
        if variable not in self._predictors:
            raise Unsettled("completion.which_predictor")
        return Constant(float(count - self._predictors.index(variable)))

    def _all_predictors(self) -> Node:
        lines = [self.columns[name] for name in self._predictors]
        if lines == [lines[0].beside(step) for step in range(len(lines))]:
            return self._range(lines[0], lines[0].area.span(lines[-1].area))
        places = tuple(float(place) for place in range(1, len(lines) + 1))
        rows = tuple((place,) for place in places) if lines[0].in_rows else (places,)
        return Call("CHOOSE", (ArrayConstant(rows), *map(self._range, lines)))

    def _range(self, line: Vector, area: Area | None = None) -> Reference:
        return anchored(area or line.area, None if line.sheet is self._home else line.sheet.name)


def _argument(node: Node, given: Mapping[Name, Node]) -> Node:
    return given.get(node, node) if isinstance(node, Name) else node


def _added_up(node: Node) -> Node:
    """`3` for `2+1`."""
    if isinstance(node, Operation) and node.symbol == "+":
        values = [o.value for o in node.operands if isinstance(o, Constant)]
        if len(values) == 2:
            return Constant(sum(value for value in values if isinstance(value, float)))
    return node
