"""Models that have no use for derivatives: nonlinear integer, all-different and evolutionary."""

from itertools import combinations, permutations
from math import factorial, prod

import numpy as np
from scipy.optimize import NonlinearConstraint, differential_evolution

from sheetfit.errors import SheetfitError
from sheetfit.solver.problem import OptimisationProblem
from sheetfit.values import Floats, Ints

_MOST_VALUES = 4_000_000  # in all the combinations that are tried; nine cells' orders just fit
_LONGEST_ORDER = 100  # each step tries about its square in reorderings
_RESTARTS = 12
_GENERATIONS = 2_000


def can_enumerate(problem: OptimisationProblem) -> bool:
    """True if all variables are whole, and have so few combinations that each can be tried."""
    if not problem.is_integer.all():
        return False
    sizes = (problem.upper - problem.lower + 1)[_ungrouped(problem)].tolist()
    orders = [float(factorial(min(len(group), 20))) for group in problem.all_different]
    return prod(sizes + orders) * len(problem.start) <= _MOST_VALUES


def enumerate_all(problem: OptimisationProblem) -> Floats:
    """The best of all combinations."""
    columns = [*problem.all_different, *_ungrouped(problem)[:, None]]
    choices = [np.array(list(permutations(range(1, len(g) + 1)))) for g in problem.all_different]
    choices += [
        np.arange(problem.lower[index], problem.upper[index] + 1)[:, None]
        for index in _ungrouped(problem)
    ]
    points = np.empty((prod(map(len, choices)), len(problem.start)))
    picks = np.unravel_index(np.arange(len(points)), list(map(len, choices)))
    for group, values, picked in zip(columns, choices, picks):
        points[:, group] = values[picked]
    best = _best_within_bounds(problem, points)
    if best is None or problem.at(best)[1] > problem.model.precision:
        raise SheetfitError("solver.infeasible")
    return best


def search_orders(problem: OptimisationProblem) -> Floats:
    """An order that no swap, reversal or move improves: the best from several starts."""
    count = len(problem.start)
    is_plain = (problem.lower == 1).all() and (problem.upper == count).all()
    if len(problem.all_different[0]) != count or count > _LONGEST_ORDER or not is_plain:
        raise SheetfitError("solver.all_different_refused", limit=_LONGEST_ORDER)
    random, moves, found = np.random.default_rng(0), _reorderings(count), []
    starts = [problem.start.argsort().argsort()]
    starts += [random.permutation(count) for _ in range(_RESTARTS)]
    for start in starts:
        order: Floats = np.array(start + 1, float)
        while chosen := problem.best_of(problem(np.take(order, moves)))[0]:
            order = order[moves[chosen]]
        found.append(order)
    return _feasible(problem, found[problem.best_of(problem(np.array(found)))[0]])


def evolve(problem: OptimisationProblem) -> Floats:
    """The point on which differential evolution settles."""
    is_open = np.isinf(problem.upper - problem.lower)
    if is_open.any():
        raise SheetfitError("solver.needs_bounds", cell=problem.variables[is_open.argmax()])

    def violation(population: Floats) -> Floats:
        return problem(np.atleast_2d(population.T)).violation[None]

    result = differential_evolution(
        lambda population: np.nan_to_num(problem(np.atleast_2d(population.T)).cost, nan=np.inf),
        np.column_stack([problem.lower, problem.upper]),
        strategy="rand1bin",
        maxiter=_GENERATIONS,
        tol=1e-8,
        atol=1e-12,
        seed=0,
        polish=False,
        updating="deferred",
        constraints=NonlinearConstraint(violation, -np.inf, problem.model.precision / 10),
        integrality=problem.is_integer,
        vectorized=True,
    )
    point = _feasible(problem, result.x)
    if not result.success:
        raise SheetfitError("solver.not_converged")
    return point


def _feasible(problem: OptimisationProblem, point: Floats) -> Floats:
    if problem.at(point)[1] > problem.model.precision:
        raise SheetfitError("solver.no_feasible_point")
    return point


def _best_within_bounds(problem: OptimisationProblem, points: Floats) -> Floats | None:
    points = points[((problem.lower <= points) & (points <= problem.upper)).all(axis=1)]
    return points[problem.best_of(problem(points))[0]] if len(points) else None


def _ungrouped(problem: OptimisationProblem) -> Ints:
    """The variables that are in no all-different group."""
    grouped = [index for group in problem.all_different for index in group]
    return np.setdiff1d(np.arange(len(problem.start)), grouped)


def _reorderings(count: int) -> Ints:
    """No change, and then each swap, reversal and move of one item, as rows of indexes."""
    places = list(range(count))
    rows = [places]
    for first, last in combinations(places, 2):
        between = places[first + 1 : last]
        for middle in (
            [last, *between, first],
            [last, *between[::-1], first],
            [*between, last, first],
            [last, first, *between],
        ):
            rows.append(places[:first] + middle + places[last + 1 :])
    return np.array(rows)
