"""How an optimum answers to changes: shadow prices, reduced costs and their ranges."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.optimize import linprog

from sheetfit import limits
from sheetfit.errors import SheetfitError
from sheetfit.solver.linear import LinearModel
from sheetfit.solver.nonlinear import derivatives
from sheetfit.solver.problem import OptimisationProblem
from sheetfit.values import Floats, Ints, Mask

_ZERO = 1e-9  # a smaller pivot, price or distance from a bound is rounding


class Sensitivity(NamedTuple):
    """Columns of Excel's Sensitivity report, by their names, for variables and for constraints."""

    variables: dict[str, Floats]
    constraints: dict[str, Floats]


def linear_sensitivity(
    problem: OptimisationProblem, model: LinearModel, point: Floats
) -> Sensitivity:
    """Prices and ranges at an optimal vertex.

    Each row gets a variable for its value, so that the rows are `[A, -I] @ values = 0`.
    """
    coefficients, limit = model.constraints(problem)
    count, width = coefficients.shape
    if count * (count + width) > limits.ARRAY_CELLS:
        raise SheetfitError("solver.too_large_for_sensitivity", limit=limits.ARRAY_CELLS)
    matrix = np.hstack([coefficients.toarray(), -np.eye(count)])
    cost = np.r_[model.cost(problem), np.zeros(count)]
    values = np.r_[point, coefficients @ point]
    lower = np.r_[problem.lower, np.where(problem.has_floor, limit, -np.inf)]
    upper = np.r_[problem.upper, np.where(problem.has_ceiling, limit, np.inf)]
    at_lower, at_upper = _is_at(values, lower), _is_at(values, upper)

    basis = _optimal_basis(matrix, cost, lower, upper, ~at_lower & ~at_upper)
    tableau = np.linalg.solve(matrix[:, basis], matrix)
    tableau[abs(tableau) < _ZERO] = 0
    reduced = cost - cost[basis] @ tableau
    reduced[abs(reduced) < _ZERO * abs(cost).max()] = 0
    is_nonbasic = ~np.isin(np.arange(len(cost)), basis)

    # A reduced cost must keep its sign: at least 0 at a lower bound, and at most 0 at an upper.
    may_fall = np.where(is_nonbasic & ~at_upper, abs(reduced), np.inf)
    may_rise = np.where(is_nonbasic & ~at_lower, abs(reduced), np.inf)
    dearer, cheaper = may_rise.copy(), may_fall.copy()
    dearer[basis], cheaper[basis] = _largest_steps(-tableau, may_rise, may_fall)
    if problem.sign < 0:
        dearer, cheaper = cheaper, dearer

    # A binding limit moves the basic variables, which must stay within their bounds.
    above, below = np.maximum(upper - values, 0), np.maximum(values - lower, 0)
    more, less = _largest_steps(-tableau[:, width:].T, above[basis], below[basis])
    is_loose, slack = ~is_nonbasic[width:], abs(values[width:] - limit)
    more = np.where(is_loose, np.where(problem.has_floor, slack, np.inf), more)
    less = np.where(is_loose, np.where(problem.has_ceiling, slack, np.inf), less)
    return Sensitivity(
        {
            "reduced_cost": problem.sign * reduced[:width],
            "objective_coefficient": problem.sign * cost[:width],
            "allowable_increase": dearer[:width],
            "allowable_decrease": cheaper[:width],
        },
        {
            "shadow_price": problem.sign * reduced[width:],
            "right_side": np.where(_moves(model, problem.right), 0, model.constants[problem.right]),
            "allowable_increase": more,
            "allowable_decrease": less,
        },
    )


def nonlinear_sensitivity(problem: OptimisationProblem, point: Floats) -> Sensitivity:
    """Reduced gradients and Lagrange multipliers at a local optimum."""
    slopes, outputs = derivatives(problem, point), problem.outputs_at(point[None])[0]
    is_bound = _is_at(point, problem.lower) | _is_at(point, problem.upper)
    is_binding = _is_at(outputs[problem.left], outputs[problem.right], problem.model.precision)
    multipliers = np.zeros(len(is_binding))
    active = slopes.excess[is_binding][:, ~is_bound]
    multipliers[is_binding] = np.linalg.lstsq(active.T, slopes.cost[~is_bound])[0]
    reduced = np.where(is_bound, slopes.cost - multipliers @ slopes.excess, 0)
    return Sensitivity(
        {"reduced_gradient": problem.sign * reduced},
        {"lagrange_multiplier": problem.sign * multipliers},
    )


def _is_at(values: Floats, bounds: Floats, tolerance: float = _ZERO) -> Mask:
    return np.isclose(values, bounds, rtol=tolerance, atol=tolerance)


def _moves(model: LinearModel, outputs: Ints) -> Mask:
    """Which of these outputs depend on the variables."""
    return abs(model.matrix[outputs]).sum(axis=1) > 0


def _optimal_basis(
    matrix: Floats, cost: Floats, lower: Floats, upper: Floats, is_inside: Mask
) -> Ints:
    """Independent columns with no reduced cost, among them those that are off their bounds."""
    count = len(matrix)
    if not count:
        return np.zeros(0, int)
    bounds = np.column_stack([lower, upper])
    prices = linprog(cost, None, None, matrix, np.zeros(count), bounds, "highs-ds").eqlin.marginals
    is_free = abs(cost - prices @ matrix) <= _ZERO * (1 + abs(cost).max())
    basis, remaining = np.zeros(0, int), matrix
    for group in (is_inside, is_free & ~is_inside, ~is_free & ~is_inside):
        columns = np.flatnonzero(group)
        if len(basis) == count or not len(columns):
            continue
        directions, triangle, order = qr(remaining[:, columns], mode="economic", pivoting=True)
        rank = int((abs(np.diag(triangle)) > _ZERO).sum())
        basis = np.r_[basis, columns[order[:rank]]]
        remaining = remaining - directions[:, :rank] @ (directions[:, :rank].T @ remaining)
    return basis[:count]


def _largest_steps(rates: Floats, rise: Floats, fall: Floats) -> tuple[Floats, Floats]:
    """For each row of rates, the longest step up and down that keeps every column in its room."""
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = [
            np.where(rates == 0, np.inf, np.where(rates > 0, ahead, behind) / abs(rates))
            for ahead, behind in ((rise, fall), (fall, rise))
        ]
    return steps[0].min(axis=1, initial=np.inf), steps[1].min(axis=1, initial=np.inf)
