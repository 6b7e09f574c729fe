"""Smooth models: SciPy's SLSQP from several starts, with derivatives from one batch of trials."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from sheetfit.errors import SheetfitError
from sheetfit.solver.problem import OptimisationProblem
from sheetfit.values import Floats

STEP = np.finfo(float).eps ** (1 / 3)  # balances rounding against truncation in central differences
DIVERGED = 1e15  # past this, a double no longer holds a variable's units
_SMALLEST_UNIT = 1e-3  # the assumed size of a variable that is zero
_OTHER_STARTS, _SAMPLED_STARTS = 2, 200
_MOST_ROUNDS = 30  # of SLSQP, each with fresh scaling
_PROGRESS = 1e-11  # a smaller relative gain is rounding
_CLEARLY_BETTER = 1e-7  # so that among equal optima, the one reached from the user's start stays
_PROBES = 240
_ERROR_COST = 1e10  # in scaled units; it makes the line search step back from an error value


class Derivatives(NamedTuple):
    """The gradient of the cost, the Jacobian of the rows, and the cost's curvature on each axis."""

    cost: Floats
    excess: Floats
    curvature: Floats


def derivatives(problem: OptimisationProblem, point: Floats) -> Derivatives:
    """Central differences, which are one-sided at a bound or beside an error value."""
    step = np.diag(STEP * np.maximum(abs(point), _SMALLEST_UNIT))
    ahead, behind = np.minimum(point + step, problem.upper), np.maximum(point - step, problem.lower)
    trials = problem(np.vstack([point, ahead, behind]))
    values = np.column_stack([trials.cost, trials.excess])
    moves = np.stack([np.diag(ahead) - point, np.diag(behind) - point])[:, :, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        forward, backward = (values[1:] - values[0]).reshape(2, len(point), -1) / moves
        curvature = (forward - backward)[:, 0] / np.diag(step)
    one_sided = np.where(np.isfinite(forward), forward, backward)
    slopes = np.where(np.isfinite(forward + backward), (forward + backward) / 2, one_sided)
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
    return Derivatives(slopes[:, 0], slopes[:, 1:].T, np.nan_to_num(curvature, posinf=0, neginf=0))


def solve_nonlinear(problem: OptimisationProblem, starts: list[Floats]) -> Floats:
    """The best local optimum that is reached from these starts, and from some sampled ones."""
    best, best_cost, failure = None, np.inf, None
    for start in [*starts, *sampled_starts(problem, starts[0])]:
        if not np.isfinite(problem.at(start)[1]):
            continue
        try:
            point = descend(problem, start, best_cost)
        except SheetfitError as error:
            if error.code == "solver.out_of_time" and best is not None:
                break
            if error.code == "solver.out_of_time" or _shows_unbounded(error, best):
                raise
            failure = failure or error
            continue
        cost = problem.at(point)[0]
        if best is None or cost < best_cost - _CLEARLY_BETTER * abs(best_cost) - _PROGRESS:
            best, best_cost = point, cost
        if not problem.sign:  # any feasible point will do
            break
    if best is None:
        raise failure or SheetfitError("solver.only_errors")
    return best


def _shows_unbounded(error: SheetfitError, best: Floats | None) -> bool:
    """True if a search ran away before any found an optimum. A later one may have met a pole."""
    return error.code == "solver.diverged" and best is None


def sampled_starts(problem: OptimisationProblem, around: Floats) -> Floats:
    """The best few of many seeded points of all sizes, within the bounds."""
    random = np.random.default_rng(0)
    reach = 10 ** random.uniform(-3, 3, (_SAMPLED_STARTS, 1)) * np.maximum(abs(around), 1)
    low, high = np.maximum(problem.lower, around - reach), np.minimum(problem.upper, around + reach)
    points = random.uniform(low, high)
    return points[problem.best_of(problem(points))[:_OTHER_STARTS]]


def descend(problem: OptimisationProblem, point: Floats, known_cost: float = np.inf) -> Floats:
    """A local optimum: a feasible point that neither SLSQP nor probing around it improves.

    The search ends early if it comes to the `known_cost` of an optimum that was found before.
    """
    precision = problem.model.precision
    cost, violation = problem.at(point)
    is_probed = False  # True while probing has found nothing better than `point`
    for number in range(_MOST_ROUNDS):
        candidates = np.vstack([point, _run_slsqp(problem, point)])
        trials = problem(candidates)
        better = problem.best_of(trials)[0]
        reached, reached_cost = candidates[better], trials.cost[better]
        if trials.violation[better] <= precision and abs(reached).max() <= DIVERGED:
            is_known = abs(reached_cost - known_cost) < _CLEARLY_BETTER * abs(reached_cost)
            has_stalled = violation <= precision and not _gains(reached_cost, cost)
            if is_known or (is_probed and has_stalled):
                return reached
        found = _probe(problem, reached, number)
        is_probed = np.array_equal(found, reached)
        new_cost, new_violation = problem.at(found)
        if abs(found).max() > DIVERGED:
            is_feasible = new_violation <= precision
            raise SheetfitError("solver.diverged" if is_feasible else "solver.no_feasible_point")
        if violation <= precision and not _gains(new_cost, cost):
            return found
        if new_violation > precision and not new_violation < violation * (1 - precision):
            raise SheetfitError("solver.no_feasible_point")
        point, cost, violation = found, new_cost, new_violation
    raise SheetfitError("solver.not_converged")


def _gains(new_cost: float, cost: float) -> bool:
    """True if a new cost is lower by more than rounding."""
    return new_cost < cost - _PROGRESS * abs(cost) - _PROGRESS**2


def _probe(problem: OptimisationProblem, point: Floats, seed: int) -> Floats:
    """The best of some points around this one, which gets past a kink, a plateau or a saddle."""
    random, size = np.random.default_rng(seed), np.maximum(abs(point), _SMALLEST_UNIT)
    reach = 10 ** random.uniform(-8, 1, (_PROBES, 1)) * size
    moves = reach * random.standard_normal(reach.shape) * (random.random(reach.shape) < 0.7)
    points = np.clip(np.vstack([point, point + moves]), problem.lower, problem.upper)
    trials = problem(points)
    # A probe must gain more than rounding, and not by using up the constraints' tolerance.
    is_cheaper = trials.cost < trials.cost[0] - _PROGRESS * abs(trials.cost[0])
    is_infeasible = trials.violation[0] > problem.model.precision
    is_better = (trials.violation <= trials.violation[0]) & (is_cheaper | is_infeasible)
    return next((points[index] for index in problem.best_of(trials) if is_better[index]), point)


def _run_slsqp(problem: OptimisationProblem, start: Floats) -> Floats:
    """One run, scaled so that the cost, each row and each variable's effect are of size one."""
    slopes, size = derivatives(problem, start), abs(problem.at(start)[0]) or 1.0
    units = np.maximum(abs(start), 1.0)
    is_curved = abs(slopes.curvature) * units**2 > size
    units[is_curved] = np.sqrt(size / abs(slopes.curvature[is_curved]))
    size = max(size, abs(slopes.cost * units).max())
    row_sizes = abs(slopes.excess * units).max(axis=1)
    signs = np.where(problem.has_floor, 1, -1) / np.where(row_sizes > 0, row_sizes, 1)

    def values(scaled: Floats) -> Floats:
        cost, excess, _ = problem((scaled * units)[None])
        return np.nan_to_num(np.r_[cost / size, -excess[0] * signs], nan=_ERROR_COST)

    def jacobian(scaled: Floats) -> Floats:
        cost, excess, _ = derivatives(problem, scaled * units)
        return np.vstack([cost / size, -excess * signs[:, None]]) * units

    values_at, jacobian_at = _remembered(values), _remembered(jacobian)
    is_equality = problem.has_floor & problem.has_ceiling
    constraints = [
        {
            "type": kind,
            "fun": lambda scaled, rows: -values_at(scaled)[1:][rows],
            "jac": lambda scaled, rows: -jacobian_at(scaled)[1:][rows],
            "args": (rows,),
        }
        for kind, rows in (("eq", is_equality), ("ineq", ~is_equality))
        if rows.any()
    ]
    with warnings.catch_warnings(action="ignore"):  # of steps that it clips to the bounds
        result = minimize(
            lambda scaled: values_at(scaled)[0],
            start / units,
            jac=lambda scaled: jacobian_at(scaled)[0].copy(),
            method="SLSQP",
            bounds=Bounds(problem.lower / units, problem.upper / units),
            constraints=constraints,
            options={"ftol": 1e-13, "maxiter": 200},
        )
    return np.clip(np.nan_to_num(result.x * units), problem.lower, problem.upper)


def _remembered(function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """The function with its last result kept, since SciPy asks for cost and rows in turn."""
    cached = lru_cache(1)(lambda data: function(np.frombuffer(data)))
    return lambda point: cached(point.tobytes())
