"""Linear and integer models: reading off their coefficients, and solving them with HiGHS."""

import time
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from sheetfit.errors import SheetfitError
from sheetfit.solver.problem import OptimisationProblem, as_numbers
from sheetfit.values import Floats

_STEP = 1024.0  # a power of two rounds nothing, and a large one drowns the constant's rounding
_SCALES = 10.0 ** np.arange(-2, 8)  # of the points at which linearity is tested
_POINTS_PER_SCALE = 4
_ROUNDING = 1e-10  # relative to the sum of the terms' sizes
_OPTIMAL, _STOPPED = 0, 1  # SciPy's statuses


class LinearModel(NamedTuple):
    """A problem's outputs as `matrix @ variables + constants`."""

    matrix: sparse.csr_array
    constants: Floats

    def holds_at(self, problem: OptimisationProblem, points: Floats) -> bool:
        """True if the workbook gives the same outputs at these sets of variables."""
        expected = (self.matrix @ points.T).T + self.constants
        size = (abs(self.matrix) @ abs(points.T)).T + abs(self.constants)
        return bool((abs(problem.outputs_at(points) - expected) <= _ROUNDING * (size + 1)).all())

    def cost(self, problem: OptimisationProblem) -> Floats:
        """The coefficients of what is minimised."""
        return problem.sign * self.matrix[[0]].toarray().ravel()

    def constraints(self, problem: OptimisationProblem) -> tuple[sparse.csr_array, Floats]:
        """Each row's coefficients and its limit, with all variables on the left."""
        left, right = problem.left, problem.right
        return self.matrix[left] - self.matrix[right], self.constants[right] - self.constants[left]


def linearise(problem: OptimisationProblem) -> LinearModel | None:
    """The model's coefficients, or None if it is not linear within the variables' bounds."""
    lower, upper = problem.lower, problem.upper
    base = np.clip(0.0, lower, upper)
    step = np.where(upper > base, np.minimum(_STEP, upper - base), -np.minimum(_STEP, base - lower))
    step[step == 0] = 1
    if _is_curved(problem, base, step):
        return None
    at_base = problem.outputs_at(base[None])[0]
    outputs, variables, results = problem.scenarios.vary_each(base, base + step)
    slopes = (as_numbers(results) - at_base[outputs]) / step[variables]
    matrix = sparse.csr_array((slopes, (outputs, variables)), (len(at_base), len(base)))
    model = LinearModel(matrix, at_base - matrix @ base)
    return model if model.holds_at(problem, _test_points(problem, base)) else None


def _is_curved(problem: OptimisationProblem, base: Floats, step: Floats) -> bool:
    """True if three points already show a bend, which spares varying each variable."""
    if problem.is_integer.any():
        return False
    first, middle, last = problem.outputs_at(base + np.outer([0, 0.5, 1], step))
    return not np.allclose(first + last, 2 * middle, atol=1e-6 * abs(first).max() + 1e-6)


def _test_points(problem: OptimisationProblem, base: Floats) -> Floats:
    """Points of all sizes within the bounds, some with most variables left at the base."""
    random, scales = np.random.default_rng(0), np.repeat(_SCALES, _POINTS_PER_SCALE)[:, None]
    low, high = np.maximum(problem.lower, base - scales), np.minimum(problem.upper, base + scales)
    moves = random.random(low.shape) < np.resize([1, 1, 0.5, 0.2], scales.shape)
    points = np.where(moves, random.uniform(low, high), base)
    return np.where(problem.is_integer, points.round(), points)


def solve_linear(problem: OptimisationProblem, model: LinearModel) -> tuple[Floats, float]:
    """The best variables, and how far their objective may be from the optimum, relative to it."""
    result = _run_highs(problem, model, model.cost(problem))
    gap = (result.mip_gap or 0.0) if result.status == _STOPPED else 0.0
    if result.status == _STOPPED and (result.x is None or not 0 < gap <= problem.model.integer_gap):
        raise SheetfitError("solver.out_of_time")
    if result.status not in (_OPTIMAL, _STOPPED):
        # Presolve may not tell the two apart, but without an objective nothing is unbounded.
        is_feasible = _run_highs(problem, model, np.zeros(len(problem.start))).status == _OPTIMAL
        raise SheetfitError("solver.unbounded" if is_feasible else "solver.infeasible")
    point = np.where(problem.is_integer, result.x.round(), result.x)
    return np.clip(point, problem.lower, problem.upper) + 0.0, gap


def _run_highs(problem: OptimisationProblem, model: LinearModel, cost: Floats) -> OptimizeResult:
    matrix, limit = model.constraints(problem)
    floor = np.where(problem.has_floor, limit, -np.inf)
    ceiling = np.where(problem.has_ceiling, limit, np.inf)
    return milp(
        cost,
        integrality=problem.is_integer,
        bounds=Bounds(problem.lower, problem.upper),
        constraints=LinearConstraint(matrix, floor, ceiling) if len(limit) else (),
        options={"time_limit": max(problem.deadline - time.monotonic(), 0), "mip_rel_gap": 0},
    )
