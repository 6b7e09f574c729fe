"""Solver and Goal Seek from Python's keywords: `Book.solve`."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypedDict

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import Locale
from sheetfit.reports.model.sentences import ReportWording
from sheetfit.reports.optimisation.result import SolverResult, write_solution
from sheetfit.reports.options import Option
from sheetfit.solver.model import SolverModel, load_model, save_model, sheets_with_models
from sheetfit.solver.solving import is_goal_seek, optimise
from sheetfit.solver.typed_model import ModelReader
from sheetfit.xlsx.document import Document

_SECONDS = 100  # Excel's default limit, up to its 2007 version
# The engine that Excel's dialog shows for each method. All others are nonlinear.
_ENGINES = {"linear": "linear", "integer": "linear", "evolutionary": "evolutionary"}


class SolveSettings(TypedDict, total=False):
    """The options of `solve` that the command and the app show."""

    sheet: Annotated[
        str | None,
        Option(None, "text", "The model's sheet; else the one that has a model, or the active."),
    ]
    max: Annotated[str | None, Option(None, "text", "Make this cell as large as can be.", "CELL")]
    min: Annotated[str | None, Option(None, "text", "Make this cell as small as can be.", "CELL")]
    goal: Annotated[
        str | tuple[str, float] | None,
        Option(None, "text", "Bring this cell to this value.", "CELL=VALUE"),
    ]
    changing: Annotated[str | Sequence[str], Option((), "texts", "The cells to change.", "CELLS")]
    subject_to: Annotated[
        str | Sequence[str],
        Option((), "texts", "Such as B2:B4<=C2:C4, B2>=0, B2:B4=int, =bin or =dif.", "CONSTRAINT"),
    ]
    non_negative: Annotated[
        bool | None,
        Option(None, "switch", "Keep unbounded variables at 0 or more; else if constrained."),
    ]
    report: Annotated[bool, Option(False, "flag", "Add the Answer and Sensitivity reports.")]
    seconds: Annotated[float | None, Option(None, "number", "The time limit; else 100.")]


class SolveOptions(SolveSettings, total=False):
    """The options of `solve`. Without an objective, the sheet's saved model is solved."""

    language: str
    progress: Callable[[int], None] | None  # is told how many trials have been made


def solve(document: Document, options: SolveOptions, locale: Locale | None) -> SolverResult:
    """Solve a model, and put its solution into the workbook. A failure changes nothing."""
    if unknown := options.keys() - SolveOptions.__annotations__.keys():
        known = ", ".join(SolveOptions.__annotations__)
        raise SheetfitError("reports.unknown_option", name=min(unknown), known=known)
    workbook, seconds = document.workbook, options.get("seconds")
    if seconds is not None and not seconds > 0:
        raise SheetfitError("solver.bad_seconds")
    language = ReportWording(options.get("language", "en"), "solver").language
    objectives = [name for name in ("max", "min", "goal") if options.get(name) is not None]
    if len(objectives) > 1:
        raise SheetfitError("solver.two_objectives")
    sheet = _sheet(document, options.get("sheet"), needs_model=not objectives)
    saved = None if objectives else load_model(workbook, sheet)
    model = _model(ModelReader(workbook, sheet, locale), sheet, saved, options)
    optimum = optimise(workbook, model, seconds or _SECONDS, options.get("progress"))
    result = write_solution(document, optimum, options.get("report", False), language)
    if model != saved and not is_goal_seek(model):  # Goal Seek leaves Solver's dialog alone
        save_model(workbook, model._replace(engine=_ENGINES.get(optimum.method, "nonlinear")))
    return result


def _sheet(document: Document, name: str | None, needs_model: bool) -> Sheet:
    """The sheet that is named; else the only one with a model, or for a new model the active."""
    sheet = document.workbook.sheet(name) if name else document.active_sheet
    if not needs_model:
        return sheet
    solvable = sheets_with_models(document.workbook)
    if not solvable:
        raise SheetfitError("solver.no_model")
    names = [each.name for each in solvable]
    if not name:
        if len(solvable) > 1:
            raise SheetfitError("solver.several_models", sheets=names)
        return solvable[0]
    if sheet not in solvable:
        raise SheetfitError("solver.no_model_here", sheet=sheet.name, sheets=names)
    return sheet


def _model(
    reader: ModelReader, sheet: Sheet, saved: SolverModel | None, options: SolveOptions
) -> SolverModel:
    """The model that the options give, or the saved one with their variables and constraints."""
    variables = reader.ranges(_listed(options.get("changing")))
    added = tuple(
        c for text in _listed(options.get("subject_to")) for c in reader.constraints(text)
    )
    if saved:
        model = saved._replace(
            variables=variables or saved.variables, constraints=saved.constraints + added
        )
    elif not variables:
        raise SheetfitError("solver.no_variables")
    else:
        # Excel's assumption suits a plan with constraints, and would spoil a fit or a goal.
        model = SolverModel(sheet.name, None, "max", variables, added, non_negative=bool(added))
        if (goal := options.get("goal")) is not None:
            cell, target = reader.goal(goal)
            model = model._replace(objective=cell, sense="value", target=target)
        elif (lowest := options.get("min")) is not None:
            model = model._replace(objective=reader.cell(lowest), sense="min")
        else:
            model = model._replace(objective=reader.cell(options.get("max") or ""))
    non_negative = options.get("non_negative")
    return model if non_negative is None else model._replace(non_negative=non_negative)


def _listed(texts: str | Sequence[str] | None) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts or []
