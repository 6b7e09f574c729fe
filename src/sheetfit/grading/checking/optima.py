"""Verdicts on Solver answers, which count by feasibility and objective, so any optimum will do."""

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import CORRECT, MISSING, REVIEW, WRONG, ItemVerdict
from sheetfit.values import is_number

_SLACK = 1e-4  # relative: Solver's default convergence, so two runs may differ by this much


def optimum_verdict(attempt: Attempt, item: Item) -> ItemVerdict:
    """The verdict on the student's variables, put into the key's model."""
    from sheetfit.solver.problem import OptimisationProblem

    key, book, model = attempt.key, attempt.book, item.model
    assert model
    cells = np.array([attempt.data.variables[index] for index in item.indexes.tolist()])
    point = np.nan_to_num(book.values[cells])
    if not is_number(book.values[cells]).any():
        return ItemVerdict(MISSING)
    found = ItemVerdict(CORRECT, book.cells.bounds(cells), signs=("role",))
    if attempt.has_own_data:
        return found._replace(verdict=REVIEW, reason="key-uncalculated")
    try:
        problem = key.cached(
            (item, OptimisationProblem),
            lambda: OptimisationProblem(key.book.document.workbook, model),
        )
    except SheetfitError:
        return found._replace(verdict=REVIEW, reason="key-uncalculated")
    (cost, violation), (best, keys_violation) = problem.at(point), problem.at(problem.start)
    allowed = np.clip(point, problem.lower, problem.upper)
    allowed = np.where(problem.is_integer, allowed.round(), allowed)
    is_feasible = (
        violation <= max(_SLACK, model.precision, keys_violation)
        and np.allclose(point, allowed, _SLACK, _SLACK)
        and all(len(set(allowed[group])) == len(group) for group in problem.all_different)
    )
    gap = max(_SLACK, key.rules[item].tolerance, model.integer_gap * problem.is_integer.any())
    if is_feasible and cost <= best + gap * abs(best) + key.rules[item].margin + model.precision:
        return found
    if not point.any():
        return ItemVerdict(MISSING)
    return found._replace(verdict=WRONG, reason="not-optimal" if is_feasible else "infeasible")
