"""The Solver model of a report whose estimates are constants, so that Excel can refit it."""

from collections.abc import Sequence

from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.reports.model.layout import ReportLayout


def estimate_areas(layout: ReportLayout) -> list[Area]:
    """The cell of each estimate that Solver may change, from the top down."""
    objective = layout.report.objective
    return [layout.names[name].area for name in objective.estimates] if objective else []


def save_solver_model(workbook: Workbook, layout: ReportLayout, own: Sequence[Area]) -> None:
    """Save the report's model, unless the sheet has one for other cells than its `own`.

    Constraints that the user has added to the report's model are kept.
    """
    if (objective := layout.report.objective) is None:
        return
    from sheetfit.solver.model import SolverModel, load_model, save_model, sheets_with_models

    sheet = workbook.sheet(layout.sheet)
    model = SolverModel(sheet.name, None, objective.sense, (), non_negative=False)
    if sheet in sheets_with_models(workbook):
        try:
            model = load_model(workbook, sheet)
        except SheetfitError:  # damaged, but the user's to mend
            return
        if not all(any(map(cells.area.overlap, own)) for cells in model.variables):
            return
    blocks: list[Area] = []
    for area in estimate_areas(layout):
        is_next = blocks and blocks[-1].bottom + 1 == area.top
        blocks.append(blocks.pop().span(area) if is_next else area)
    variables = tuple(Address(sheet.name, area) for area in blocks)
    target = layout.names[objective.name]
    save_model(
        workbook, model._replace(objective=target, sense=objective.sense, variables=variables)
    )
