"""Solving a model: choosing the method that suits it."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import AddressSet
from sheetfit.solver import discrete
from sheetfit.solver.goal_seek import seek_goal
from sheetfit.solver.linear import LinearModel, linearise, solve_linear
from sheetfit.solver.model import SolverModel
from sheetfit.solver.nonlinear import solve_nonlinear
from sheetfit.solver.problem import OptimisationProblem
from sheetfit.solver.squares import fit_squares
from sheetfit.values import Floats

Method = Literal[
    "goal-seek", "linear", "integer", "least-squares", "nonlinear", "enumeration", "evolutionary"
]
_ROOT_PRECISION = 1e-10  # for a goal that is touched and not crossed


class Optimum(NamedTuple):
    """The variables that a method has found, and what is known about them."""

    problem: OptimisationProblem
    point: Floats
    method: Method
    linear: LinearModel | None = None
    gap: float = 0.0  # relative, if an integer search was stopped within its tolerance

    @property
    def kind(self) -> Literal["global", "local", "near", "feasible"]:
        """How good the point is known to be. Without an objective, it is only feasible."""
        if not self.problem.sign:
            return "feasible"
        if self.gap:
            return "near"
        return "global" if self.method in ("linear", "integer", "enumeration") else "local"


def is_goal_seek(model: SolverModel) -> bool:
    """True if one cell is to bring the objective to a value, and there is nothing more to it."""
    count = sum(cells.area.size for cells in model.variables)
    return model.sense == "value" and count == 1 and not model.constraints


def optimise(
    workbook: Workbook,
    model: SolverModel,
    seconds: float,
    on_progress: Callable[[int], None] | None = None,
) -> Optimum:
    """The model's optimum. The workbook is not changed. Raises if none is found."""
    if is_goal_seek(model):
        model = model._replace(precision=_ROOT_PRECISION)
    problem = OptimisationProblem(workbook, model)
    _check(workbook, problem)
    problem.deadline, problem.on_progress = time.monotonic() + seconds, on_progress
    try:
        with np.errstate(all="ignore"):
            return _optimum(problem)
    except SheetfitError as failure:
        is_infeasible = failure.code in ("solver.infeasible", "solver.no_feasible_point")
        if is_infeasible and problem.assumes_non_negative:
            raise SheetfitError(
                "solver.infeasible_if_non_negative", cause=failure.message
            ) from None
        raise
    finally:
        problem.deadline = np.inf


def _check(workbook: Workbook, problem: OptimisationProblem) -> None:
    """Refuse a model whose solving would destroy something, or that has nothing to find."""
    model = problem.model
    for cells in model.variables:
        if workbook.sheet(cells.sheet).runs_in(cells.area):
            raise SheetfitError("solver.variable_has_formula", cells=cells)
    if np.isnan(problem.start).any():
        cell = problem.variables[np.isnan(problem.start).argmax()]
        raise SheetfitError("solver.variable_not_a_number", cell=cell)
    moving = AddressSet([*model.variables, *problem.workbook.dependants_of(model.variables)])
    if model.objective and not moving.overlaps(model.objective):
        raise SheetfitError("solver.objective_is_fixed", cell=model.objective)
    if (problem.lower > problem.upper).any():
        raise SheetfitError("solver.infeasible")


def _optimum(problem: OptimisationProblem) -> Optimum:
    start = np.clip(problem.start, problem.lower, problem.upper)
    if is_goal_seek(problem.model):
        return Optimum(problem, _reach_goal(problem, start), "goal-seek")
    if not problem.all_different and (linear := linearise(problem)):
        point, gap = solve_linear(problem, linear)
        if linear.holds_at(problem, point[None]):
            method: Method = "integer" if problem.is_integer.any() else "linear"
            return Optimum(problem, point, method, linear, gap)
    if discrete.can_enumerate(problem):
        return Optimum(problem, discrete.enumerate_all(problem), "enumeration")
    if problem.all_different:
        return Optimum(problem, discrete.search_orders(problem), "evolutionary")
    if problem.is_integer.any():
        return Optimum(problem, discrete.evolve(problem), "evolutionary")
    if problem.model.engine == "evolutionary" and np.isfinite(problem.upper - problem.lower).all():
        point = solve_nonlinear(problem, [discrete.evolve(problem), start])
        return Optimum(problem, point, "evolutionary")
    if (fit := fit_squares(problem, start)) is not None:
        return Optimum(problem, solve_nonlinear(problem, [fit, start]), "least-squares")
    return Optimum(problem, solve_nonlinear(problem, [start]), "nonlinear")


def _reach_goal(problem: OptimisationProblem, start: Floats) -> Floats:
    if len(problem.left) and (root := seek_goal(problem, start)) is not None:
        return root
    try:
        return solve_nonlinear(problem, [start])
    except SheetfitError as failure:
        if failure.code != "solver.no_feasible_point":
            raise
    model = problem.model
    fields = {"cell": model.objective, "value": model.target, "changing": model.variables[0]}
    raise SheetfitError("solver.goal_not_reached", **fields)
