"""A Solver model as numbers: bounds, and a function from variables to objective and constraints."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import NotCalculated, Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.tree import Constant, Node
from sheetfit.i18n.messages import Message
from sheetfit.solver.model import Constraint, Relation, SolverModel
from sheetfit.values import (
    NO_RESULT,
    TRUE,
    Boxed,
    Floats,
    Ints,
    Mask,
    identical,
    is_blank,
    is_logical,
)

_MOST_VALUES_AT_ONCE = 4_000_000  # of a batch's outputs, which is 32 MB


class ConstraintRow(NamedTuple):
    """One cell of a comparison, with the places of its two sides among the outputs."""

    cell: Address
    relation: Relation
    left: int
    right: int
    constraint: Constraint
    variable: int | None = None  # that it bounds, if it compares one with a constant


class Trials(NamedTuple):
    """What a model gives for each of some sets of variables. NaN stands for an error."""

    cost: Floats  # the objective, with the sign that makes less better
    excess: Floats  # left minus right, by trial and row
    violation: Floats  # the largest by which a row is broken, relative to its limit


class OptimisationProblem:
    """A model on a fork of its workbook, which the methods call with many trials at once."""

    def __init__(self, workbook: Workbook, model: SolverModel) -> None:
        self.model, self.workbook = model, workbook.fork()
        self.deadline = np.inf
        self.on_progress: Callable[[int], None] | None = None
        self.trial_count = 0
        self.variables = [cell for cells in model.variables for cell in cells_of(cells)]
        if len(self.variables) > limits.SOLVER_VARIABLES:
            raise SheetfitError("solver.too_many_variables", limit=limits.SOLVER_VARIABLES)
        self._index = {cell: index for index, cell in enumerate(self.variables)}
        self.start = as_numbers(self.read(model.variables))
        self.lower, self.upper = np.full((2, len(self.start)), [[-np.inf], [np.inf]])
        self.is_integer = np.zeros(len(self.start), bool)
        self.kinds = ["continuous"] * len(self.start)
        self.all_different: list[Ints] = []
        self.sign = {"max": -1.0, "min": 1.0, "value": 0.0}[model.sense] if model.objective else 0.0

        self.outputs = [model.objective or self.cells_for(Constant(0.0))]
        self.rows = self._comparisons()
        self.scenarios = self.workbook.scenarios(
            self.areas(model.variables), self.areas(self.outputs)
        )
        self.start_outputs = self._calculated_outputs()
        self._set_bounds()
        general = [row for row in self.rows if row.variable is None]
        self.left = np.array([row.left for row in general], int)
        self.right = np.array([row.right for row in general], int)
        self.has_ceiling: Mask = np.array([row.relation != ">=" for row in general], bool)
        self.has_floor: Mask = np.array([row.relation != "<=" for row in general], bool)

    def areas(self, addresses: Sequence[Address]) -> list[tuple[Sheet, Area]]:
        return [(self.workbook.sheet(name), area) for name, area in addresses]

    def read(self, addresses: Sequence[Address]) -> Boxed:
        return np.concatenate([self.workbook.read(*at).ravel() for at in self.areas(addresses)])

    def cells_for(self, formula: Node) -> Address:
        """New cells of the fork that hold a formula's values, off every row and column in use."""
        sheet = self.workbook.sheet(self.model.sheet)
        height, width = self.workbook.evaluate(formula, sheet).shape
        taken = [
            *self.model.variables,
            *(constraint.cells for constraint in self.model.constraints),
        ]
        used = sheet.used(Area(1, 1, limits.ROWS, limits.COLUMNS)) or Area.cell(1, 1)
        for address in taken:
            used = used.span(address.area)
        area = Area.sized(used.bottom + 1, used.right + 1, height, width)
        self.workbook.fill(sheet, area, formula, Mode.ARRAY)
        return Address(sheet.name, area)

    def outputs_at(self, points: Floats) -> Floats:
        """The objective and both sides of each row, for each set of variables."""
        self.count_trials(len(points))
        return as_numbers(self.scenarios(points))

    def count_trials(self, count: int) -> None:
        """Report progress, and raise when the time is up."""
        if time.monotonic() > self.deadline:
            raise SheetfitError("solver.out_of_time")
        self.trial_count += count
        if self.on_progress:
            self.on_progress(self.trial_count)

    def __call__(self, points: Floats) -> Trials:
        size = max(1, _MOST_VALUES_AT_ONCE // len(self.start_outputs))
        batches = (points[start : start + size] for start in range(0, len(points), size))
        parts = [self._trials(self.outputs_at(batch)) for batch in batches]
        return Trials(*map(np.concatenate, zip(*parts)))

    def at(self, point: Floats) -> tuple[float, float]:
        """The cost and the violation of one set of variables."""
        trial = self(point[None])
        return float(trial.cost[0]), float(trial.violation[0])

    def best_of(self, trials: Trials) -> Ints:
        """The trials' indexes, best first: the feasible by cost, and then the rest by violation."""
        violation = np.where(trials.violation <= self.model.precision, 0, trials.violation)
        return np.lexsort((trials.cost, violation))

    def broken_constraints(self) -> list[Address]:
        """The cells whose constraints do not hold for the variables that the workbook has."""
        values, precision = self.start_outputs, self.model.precision
        broken = []
        for cell, relation, left, right, *_ in self.rows:
            excess = (values[left] - values[right]) / max(1, abs(values[right]))
            if not {"<=": excess, ">=": -excess, "=": abs(excess)}[relation] <= precision:
                broken.append(cell)
        inside = np.clip(self.start, self.lower, self.upper)
        allowed = np.where(self.is_integer, inside.round(), inside)
        is_off = ~(abs(self.start - allowed) <= precision * np.maximum(1, abs(allowed)))
        for group in self.all_different:
            is_off[group] |= len(set(allowed[group])) < len(group)
        broken += [self.variables[index] for index in np.flatnonzero(is_off)]
        return list(dict.fromkeys(broken))

    def _trials(self, outputs: Floats) -> Trials:
        cost, right = self.sign * outputs[:, 0], outputs[:, self.right]
        excess = outputs[:, self.left] - right
        over = np.maximum(excess * self.has_ceiling, -excess * self.has_floor)
        violation = (over / np.maximum(1, abs(right))).max(axis=1, initial=0)
        return Trials(cost, excess, np.where(np.isnan(cost + violation), np.inf, violation))

    def _comparisons(self) -> list[ConstraintRow]:
        """A row for each compared cell. Both sides join the outputs."""
        model, constraints = self.model, list(self.model.constraints)
        if model.objective and model.sense == "value":
            constraints.append(Constraint(model.objective, "=", Constant(model.target)))
        sides = [(each, self.cells_for(each.limit)) for each in constraints if each.limit]
        moving = AddressSet(self.workbook.dependants_of(model.variables))
        rows, start = [], 1
        for source, limit in sides:
            cells, relation, _ = source
            size = cells.area.size
            if limit.area.size not in (1, size):
                raise SheetfitError("solver.unequal_sides", cells=cells, count=limit.area.size)
            bounded = {} if moving.overlaps(limit) else self._index
            for offset, cell in enumerate(cells_of(cells)):
                right = start + size + offset % limit.area.size
                rows.append(
                    ConstraintRow(cell, relation, start + offset, right, source, bounded.get(cell))
                )
            self.outputs += [cells, limit]
            start += size + limit.area.size
        return rows

    def _calculated_outputs(self) -> Floats:
        """The outputs as the workbook has them. Raises if sheetfit cannot calculate one."""
        values = self.read(self.outputs)
        if identical(values, NO_RESULT).any():
            problem = next(iter(self.workbook.problems()), None)
            reason = problem.message if problem else Message("engine.depends")
            raise NotCalculated("solver.not_calculated", reason=reason)
        return as_numbers(values)

    def _set_bounds(self) -> None:
        """Set the variables' bounds and integrality from the constraints and the sign setting."""
        for cell, relation, _, right, _, index in self.rows:
            if index is None:
                continue
            if np.isnan(limit := self.start_outputs[right]):
                raise SheetfitError("solver.limit_not_a_number", cell=cell)
            if relation != ">=":
                self.upper[index] = min(self.upper[index], limit)
            if relation != "<=":
                self.lower[index] = max(self.lower[index], limit)
        for cells, kind, limit_formula in self.model.constraints:
            if limit_formula is None:
                self._declare(cells, kind)
        self.assumes_non_negative = self.model.non_negative and bool(np.isinf(self.lower).any())
        if self.assumes_non_negative:
            self.lower[np.isinf(self.lower)] = 0
        self.lower[self.is_integer] = np.ceil(self.lower[self.is_integer] - self.model.precision)
        self.upper[self.is_integer] = np.floor(self.upper[self.is_integer] + self.model.precision)

    def _declare(self, cells: Address, kind: Relation) -> None:
        if not all(cell in self._index for cell in cells_of(cells)):
            raise SheetfitError("solver.not_variables", cells=cells)
        chosen = np.array([self._index[cell] for cell in cells_of(cells)])
        self.is_integer[chosen] = True
        for index in chosen:
            self.kinds[index] = kind
        if kind == "alldifferent":
            self.all_different.append(chosen)
        if kind != "integer":
            low, high = (0, 1) if kind == "binary" else (1, len(chosen))
            self.lower[chosen] = np.maximum(self.lower[chosen], low)
            self.upper[chosen] = np.minimum(self.upper[chosen], high)


def cells_of(address: Address) -> list[Address]:
    """Each cell of a range, row by row."""
    if address.area.size > limits.SOLVER_VARIABLES:
        raise SheetfitError("solver.too_many_variables", limit=limits.SOLVER_VARIABLES)
    return [Address(address.sheet, Area.cell(*cell)) for cell in address.area.cells()]


def as_numbers(values: Boxed) -> Floats:
    """Boxed values as Solver reads them: a blank is 0, TRUE is 1, and text or an error is NaN."""
    is_other = np.isnan(values)
    if not is_other.any():
        return values
    others, numbers = values[is_other], values.copy()
    is_zero_or_one = is_blank(others) | is_logical(others)
    numbers[is_other] = np.where(is_zero_or_one, identical(others, TRUE), np.nan)
    return numbers
