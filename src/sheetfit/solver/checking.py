"""Whether a workbook's saved Solver models are whole, and their solutions still hold."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.solver.model import load_model, sheets_with_models
from sheetfit.solver.problem import OptimisationProblem

_SAVED_PRECISION = 1e-5  # Excel's own solutions are off by a little more than its default 1e-6


class BrokenSolution(NamedTuple):
    """A sheet whose Solver model does not hold, and the cells that break its constraints."""

    sheet: str
    cells: list[Address]


class DamagedModel(NamedTuple):
    """A sheet whose Solver model cannot be read, as when its cells have been deleted."""

    sheet: str
    reason: Message


def damaged_models(workbook: Workbook) -> Iterator[DamagedModel]:
    for sheet in sheets_with_models(workbook):
        try:
            load_model(workbook, sheet)
        except SheetfitError as damage:
            yield DamagedModel(sheet.name, damage.message)


def broken_solutions(workbook: Workbook) -> Iterator[BrokenSolution]:
    """Those of the saved models. One whose variables are all empty or 0 is not yet solved."""
    for sheet in sheets_with_models(workbook):
        with suppress(SheetfitError):  # a model that cannot be run has no solution
            model = load_model(workbook, sheet)
            precision = max(model.precision, _SAVED_PRECISION)
            problem = OptimisationProblem(workbook, model._replace(precision=precision))
            if problem.start.any() and (cells := problem.broken_constraints()):
                yield BrokenSolution(sheet.name, cells)
