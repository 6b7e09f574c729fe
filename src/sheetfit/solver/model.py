"""A Solver model, and the hidden names in which Excel keeps one for each sheet."""

from itertools import count, takewhile
from typing import Literal, NamedTuple, TypeAlias

from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Constant, Node, Operation

Sense: TypeAlias = Literal["max", "min", "value"]
Relation: TypeAlias = Literal["<=", "=", ">=", "integer", "binary", "alldifferent"]

# Each is saved as its place here, counted from 1.
_SENSES: tuple[Sense, ...] = ("max", "min", "value")
RELATIONS: tuple[Relation, ...] = ("<=", "=", ">=", "integer", "binary", "alldifferent")
_ENGINES = ("nonlinear", "linear", "evolutionary")
_ON, _OFF = 1, 2


class Constraint(NamedTuple):
    """Cells that are compared with the value of a formula, or else declared to be of a kind."""

    cells: Address
    relation: Relation
    limit: Node | None = None  # None for a declaration, such as "integer"


class SolverModel(NamedTuple):
    """What Excel's Solver dialog holds."""

    sheet: str
    objective: Address | None  # None asks only that the constraints hold
    sense: Sense
    variables: tuple[Address, ...]
    constraints: tuple[Constraint, ...] = ()
    target: float = 0.0  # for the sense "value"
    non_negative: bool = True  # of variables that have no lower bound
    engine: str = "nonlinear"
    precision: float = 1e-6  # to which constraints must hold
    integer_gap: float = 0.01  # how far from the best an unfinished integer search may stop


def sheets_with_models(workbook: Workbook) -> list[Sheet]:
    """The sheets that have a saved Solver model."""
    return [sheet for sheet in workbook.sheets if (sheet, "solver_adj") in workbook.names.defined]


def load_model(workbook: Workbook, sheet: Sheet) -> SolverModel:
    """The sheet's saved model. Raises if it refers to cells that are gone."""
    saved = _SavedNames(workbook, sheet)
    extra = takewhile(saved.text, (f"adj{number}" for number in count(1)))
    numbers = range(1, int(saved.number("num", 0)) + 1)  # those above it linger, and do not apply
    constraints = [c for number in numbers for c in saved.constraints(number)]
    if saved.number("rlx", _OFF) == _ON:
        constraints = [c for c in constraints if c.relation != "integer"]
    return SolverModel(
        sheet.name,
        objective=saved.cells("opt")[0] if saved.text("opt") else None,
        sense=_SENSES[saved.choice("typ", len(_SENSES))],
        variables=tuple(cells for key in ("adj", *extra) for cells in saved.cells(key)),
        constraints=tuple(constraints),
        target=saved.number("val", 0),
        non_negative=saved.number("neg", _ON) == _ON,
        engine=_ENGINES[saved.choice("eng", len(_ENGINES))],
        precision=saved.number("pre", SolverModel._field_defaults["precision"]),
        integer_gap=saved.number("tol", SolverModel._field_defaults["integer_gap"]),
    )


def save_model(workbook: Workbook, model: SolverModel) -> None:
    """Keep the model in its sheet's names, so that Excel's Solver dialog shows it."""
    texts: dict[str, object] = {
        "adj": ",".join(cells.absolute() for cells in model.variables),
        "typ": _SENSES.index(model.sense) + 1,
        "val": to_file(Constant(float(model.target))),
        "num": len(model.constraints),
        "neg": _ON if model.non_negative else _OFF,
        "eng": _ENGINES.index(model.engine) + 1,
        "rlx": _OFF,
        "ver": 3,
    }
    if model.objective:
        texts["opt"] = model.objective.absolute()
    for number, (cells, relation, limit) in enumerate(model.constraints, 1):
        texts[f"lhs{number}"] = cells.absolute()
        texts[f"rel{number}"] = RELATIONS.index(relation) + 1
        texts[f"rhs{number}"] = to_file(Constant(relation) if limit is None else limit)
    sheet, defined = workbook.sheet(model.sheet), workbook.names.defined
    for key in [key for key in defined if key[0] is sheet and key[1].startswith("solver_adj")]:
        del defined[key]
    for name, text in texts.items():
        workbook.define(DefinedName(f"solver_{name}", str(text), sheet))


class _SavedNames:
    """Reads one sheet's `solver_*` names."""

    def __init__(self, workbook: Workbook, sheet: Sheet) -> None:
        self._names, self._sheet = workbook.names, sheet

    def text(self, key: str) -> str:
        name = self._names.defined.get((self._sheet, f"solver_{key}"))
        return name.text if name else ""

    def number(self, key: str, default: float) -> float:
        try:
            return float(self.text(key).strip('"') or default)
        except ValueError:
            raise self._damaged(key) from None

    def choice(self, key: str, choices: int) -> int:
        """The index of a saved choice, which is the first if none is saved."""
        index = int(self.number(key, 1)) - 1
        if not 0 <= index < choices:
            raise self._damaged(key)
        return index

    def cells(self, key: str) -> list[Address]:
        try:
            parts = union_parts(parse(self.text(key)))
            found = [self._names.locate(to_file(part), self._sheet) for part in parts]
        except SheetfitError:
            raise self._damaged(key) from None
        return [Address(sheet.name, area) for sheet, area in found]

    def constraints(self, number: int) -> list[Constraint]:
        relation, limit = RELATIONS[self.choice(f"rel{number}", len(RELATIONS))], None
        if relation in ("<=", "=", ">="):
            text = self.text(f"rhs{number}")
            if not text or "#REF!" in text:
                raise self._damaged(f"rhs{number}")
            limit = parse(text)
        return [Constraint(cells, relation, limit) for cells in self.cells(f"lhs{number}")]

    def _damaged(self, key: str) -> SheetfitError:
        fields = {"sheet": self._sheet.name, "name": f"solver_{key}", "text": self.text(key)}
        return SheetfitError("solver.damaged_model", **fields)


def union_parts(node: Node) -> list[Node]:
    """The ranges of a union such as `A1,B2:B4`."""
    if isinstance(node, Operation) and node.symbol in (",", "()"):
        return [part for operand in node.operands for part in union_parts(operand)]
    return [node]
