"""The tables of the Answer and Sensitivity reports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Node, Reference, transform
from sheetfit.i18n.wording import Wording
from sheetfit.solver.problem import ConstraintRow
from sheetfit.solver.sensitivity import linear_sensitivity, nonlinear_sensitivity
from sheetfit.solver.solving import Optimum
from sheetfit.values import Floats, Value, is_text

_INFINITY = 1e30  # as Excel's report writes it
_LABEL_REACH = 200  # cells to the left and above, among which a cell's name is looked for


class SolverTable(NamedTuple):
    """A table by its columns. Their keys are JSON's fields, and name their headings."""

    key: str
    title: str
    columns: dict[str, Sequence[Value]]


class SolverTables:
    """Makes the tables of one optimum."""

    def __init__(self, workbook: Workbook, optimum: Optimum, words: Wording) -> None:
        self._workbook, self._optimum, self._words = workbook, optimum, words
        self._problem = optimum.problem
        self.outputs = self._problem.outputs_at(optimum.point[None])[0]

    def changes(self) -> list[SolverTable]:
        """The objective and the variables, before and after."""
        problem, words, objective = self._problem, self._words, self._problem.model.objective
        cells = [objective] if objective else []
        goal = self._cells(cells) | {
            "original_value": _numbers(problem.start_outputs[: len(cells)]),
            "final_value": _numbers(self.outputs[: len(cells)]),
        }
        variables: dict[str, Sequence[Value]] = {
            **self._cells(problem.variables),
            "original_value": _numbers(problem.start),
            "final_value": _numbers(self._optimum.point),
            "integer": [words(f"kind_{kind}") for kind in problem.kinds],
        }
        return [
            SolverTable("objective_cell", words(f"objective_{problem.model.sense}"), goal),
            SolverTable("variables", words("variable_cells"), variables),
        ]

    def constraints(self) -> SolverTable:
        """Each constraint with its value, status and slack."""
        return SolverTable("constraints", self._words("constraints"), self._constraint_columns())

    def sensitivity(self) -> list[SolverTable]:
        """Prices and ranges; none for a model with integers, or without an objective."""
        problem, point, _, linear, _ = self._optimum
        if problem.is_integer.any() or not problem.sign:
            return []
        if linear:
            found = linear_sensitivity(problem, linear, point)
        else:
            found = nonlinear_sensitivity(problem, point)
        rows = [row for row in problem.rows if row.variable is None]
        variables = self._cells(problem.variables) | {"final_value": _numbers(point)}
        variables |= {name: _numbers(column) for name, column in found.variables.items()}
        constraints = self._cells([row.cell for row in rows])
        constraints["final_value"] = _numbers(self.outputs[problem.left])
        constraints |= {name: _numbers(column) for name, column in found.constraints.items()}
        return [
            SolverTable("sensitivity_variables", self._words("variable_cells"), variables),
            SolverTable("sensitivity_constraints", self._words("constraints"), constraints),
        ]

    def _constraint_columns(self) -> dict[str, Sequence[Value]]:
        """The comparisons, with the variables' bounds after the others, and then declarations."""
        problem, words = self._problem, self._words
        rows = sorted(problem.rows, key=lambda row: row.variable is not None)
        left = self.outputs[[row.left for row in rows]]
        right = self.outputs[[row.right for row in rows]]
        is_binding = abs(left - right) <= problem.model.precision * np.maximum(1, abs(right))
        declared = [
            f"{self._address(cells)}={words(f'kind_{kind}')}"
            for cells, kind, limit in problem.model.constraints
            if limit is None
        ]
        columns: dict[str, Sequence[Value]] = {
            **self._cells([row.cell for row in rows]),
            "cell_value": _numbers(left),
            "formula": [self._formula(row) for row in rows],
            "status": [words("binding" if binds else "not_binding") for binds in is_binding],
            "slack": _numbers(np.where(is_binding, 0, abs(left - right))),
        }
        blanks: list[Value] = [None] * len(declared)
        return {
            name: [*column, *(declared if name == "cell" else blanks)]
            for name, column in columns.items()
        }

    def _formula(self, row: ConstraintRow) -> str:
        """One cell's comparison, such as `$B$3<=$C$3`."""
        cells, relation, limit = row.constraint
        offset = (row.cell.area.top - cells.area.top) * cells.area.width
        offset += row.cell.area.left - cells.area.left
        if isinstance(limit, Reference) and limit.area.size > 1:
            down, across = divmod(offset, limit.area.width)
            top, left = limit.top + down, limit.left + across
            limit = limit._replace(top=top, left=left, bottom=top, right=left)
        assert limit is not None
        text = to_file(transform(limit, self._without_sheet))
        return f"{self._address(row.cell)}{relation}{text}"

    def _without_sheet(self, node: Node) -> Node:
        if isinstance(node, Reference) and node.sheet == self._problem.model.sheet:
            return node._replace(sheet=None)
        return node

    def _address(self, cells: Address) -> str:
        is_own = cells.sheet == self._problem.model.sheet
        return cells.area.text("$") if is_own else cells.absolute()

    def _cells(self, cells: Sequence[Address]) -> dict[str, Sequence[Value]]:
        return {"cell": list(map(self._address, cells)), "name": list(map(self._name, cells))}

    def _name(self, cell: Address) -> str:
        """The nearest text to the left of a cell, and then the nearest above it."""
        sheet, (row, column, _, _) = self._workbook.sheet(cell.sheet), cell.area
        before = (
            Area(row, max(column - _LABEL_REACH, 1), row, column),
            Area(max(row - _LABEL_REACH, 1), column, row, column),
        )
        lines = (sheet.read(area).ravel()[:-1] for area in before)
        labels = (self._workbook.texts.unbox(text) for v in lines for text in v[is_text(v)][-1:])
        return " ".join(" ".join(map(str, labels)).split())


def _numbers(values: Floats) -> list[Value]:
    """Numbers for a table, with None for an error."""
    finite = np.clip(values, -_INFINITY, _INFINITY) + 0.0
    return [None if np.isnan(value) else value for value in finite.tolist()]
