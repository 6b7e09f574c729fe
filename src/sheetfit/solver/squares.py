"""Objectives that are sums of squares: finding their residuals, and fitting by least squares."""

from contextlib import suppress

import numpy as np
from scipy.optimize import least_squares

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Call, Constant, Node, Operation, Reference
from sheetfit.solver.nonlinear import STEP, sampled_starts
from sheetfit.solver.problem import OptimisationProblem
from sheetfit.values import Floats, is_error

_SUMS = ("SUM", "SUMPRODUCT", "AVERAGE")
_MOST_STEPS = 8  # from the objective to its squares, as through RMSE, MSE and SSE
_TOLERANCE = 1e-15


def fit_squares(problem: OptimisationProblem, start: Floats) -> Floats | None:
    """The best least-squares fit from several starts, if the objective is a sum of squares.

    It is only a start for the general method, so a misread objective does no harm.
    """
    objective = problem.model.objective
    if objective is None or problem.sign <= 0 or len(problem.left):
        return None
    if (problem.lower == problem.upper).any():
        return None
    copy = OptimisationProblem(problem.workbook, problem.model)
    cells = _residual_cells(copy, objective)
    if cells is None:
        return None
    scenarios = copy.workbook.scenarios(copy.areas(copy.model.variables), copy.areas([cells]))

    def residuals(points: Floats) -> Floats:
        problem.count_trials(len(points))
        values = scenarios(points)
        return np.where(is_error(values), np.nan, np.nan_to_num(values))  # sums pass over text

    def jacobian(point: Floats) -> Floats:
        steps = STEP * np.where(point == 0, 1, abs(point))
        around = residuals(np.vstack([point + np.diag(steps), point - np.diag(steps)]))
        return np.nan_to_num((around[: len(point)] - around[len(point) :]).T / (2 * steps))

    fits = []
    for first in (start, *sampled_starts(problem, start)):
        with suppress(ValueError), np.errstate(all="ignore"):  # an error value at the start
            fit = least_squares(
                lambda point: residuals(point[None])[0],
                first,
                jacobian,
                (problem.lower, problem.upper),
                x_scale="jac",
                ftol=_TOLERANCE,
                xtol=_TOLERANCE,
                gtol=_TOLERANCE,
                max_nfev=1000,
            )
            fits.append(fit)
    # The user's own start stays first, unless another is better by more than rounding.
    return min(fits, key=lambda fit: float(f"{fit.cost:.7g}")).x if fits else None


def _residual_cells(problem: OptimisationProblem, objective: Address) -> Address | None:
    """Cells of the problem's fork that are made to hold what the objective squares."""
    sheet = problem.workbook.sheet(objective.sheet)
    node = _formula_at(sheet, objective.area)
    for _ in range(_MOST_STEPS):
        match node:
            case Operation("()" | "/", (inner, *_)) | Call("SQRT", (inner,)):
                node = inner
            case Reference() if node.area.size == 1 and node.sheet in (None, sheet.name):
                node = _formula_at(sheet, node.area)
    if sheet.name != problem.model.sheet:
        return None
    with suppress(SheetfitError):
        match node:
            case Call("SUMSQ", (residuals,)):
                return problem.cells_for(residuals)
            case Call("SUMXMY2", (first, second)):
                return problem.cells_for(Operation("-", (first, Operation("()", (second,)))))
            case Call(name, (Reference() as squares,)) if name in _SUMS:
                return _without_squaring(problem, squares)
            case Call(name, (squares,)) if name in _SUMS and (base := _base_of(squares)):
                return problem.cells_for(base)
    return None


def _without_squaring(problem: OptimisationProblem, squares: Reference) -> Address | None:
    """A range of squares, with each formula replaced by what it squares."""
    workbook = problem.workbook
    sheet = workbook.sheet(squares.sheet or problem.model.sheet)
    area = workbook.occupied(sheet, squares.area)
    parts = [part for run in sheet.runs_in(area) if (part := run.bounds.overlap(area))]
    bases = [_base_of(_formula_at(sheet, part)) for part in parts]
    if not bases or None in bases:
        return None
    for part, base in zip(parts, filter(None, bases)):
        workbook.fill(sheet, part, base)
    return Address(sheet.name, area)


def _formula_at(sheet: Sheet, area: Area) -> Node | None:
    text = sheet.formula_text(area.top, area.left)
    return parse(text) if text else None


def _base_of(square: Node | None) -> Node | None:
    """What a formula such as `(B2-C2)^2` squares."""
    match square:
        case Operation("()", (inner,)):
            return _base_of(inner)
        case Operation("^", (base, Constant(2))) | Call("POWER", (base, Constant(2))):
            return base
        case Operation("*", (first, second)) if first == second:
            return first
    return None
