"""Completing a workbook: every exercise is worked in a fork, and then the formulas are written."""

from collections.abc import Iterator, Sequence

from sheetfit.completion.columns import WorkingColumns, prediction_tables
from sheetfit.completion.exercises import SheetExercise, Slot
from sheetfit.completion.figures import LabelledFigures
from sheetfit.completion.result import Completion, FilledBlank, LeftBlank
from sheetfit.completion.solving import ExerciseSolver, PlannedFormula
from sheetfit.completion.survey import Survey
from sheetfit.data.dataset.selection import Data
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.locales import ENGLISH, Locale
from sheetfit.formula.printer import to_display
from sheetfit.formula.tree import Name
from sheetfit.i18n.messages import Message
from sheetfit.quantities.reading import read_label
from sheetfit.quantities.table import QUANTITIES
from sheetfit.xlsx.document import Document


def complete(
    document: Document,
    sheet: str | None,
    y: Data | None,
    x: Data | Sequence[Data] | None,
    locale: Locale | None,
    reports: AddressSet,
) -> Completion:
    """Fill the blanks of one sheet, or of all. Formulas are shown as `locale` spells them."""
    if (y is None) != (not x):
        raise SheetfitError("completion.y_and_x")
    workbook, survey = document.workbook, Survey(document, reports)
    sheets = [workbook.sheet(sheet)] if sheet else workbook.sheets
    given = survey.given_table(y, x, sheet) if y is not None and x else None
    trial, result = workbook.fork(), Completion([], [], [])
    planned: list[tuple[Sheet, PlannedFormula]] = []
    for each in sheets:
        is_meant = given and (sheet or each is given.view.sheet or not survey.tables(each))
        exercises = list(survey.exercises(each, given if is_meant else None))
        if not exercises:
            result.left.extend(_without_data(survey, each))
        for exercise in exercises:
            solver = ExerciseSolver(exercise, trial)
            solver.solve(_slots(exercise))
            planned += [(each, one) for one in sorted(solver.planned, key=_reading_order)]
            result.left.extend(solver.left)
            if solver.planned:
                result.notes.append(_data_used(exercise))

    def write() -> None:
        for home, (area, _, formula, _) in planned:
            workbook.fill(home, area, formula)

    workbook.atomically(write)
    for home, (area, label, formula, value) in planned:
        shown = to_display(formula, locale or ENGLISH)
        result.filled.append(FilledBlank(Address(home.name, area), label, shown, value))
    return result


def _reading_order(planned: PlannedFormula) -> tuple[bool, int, int]:
    return planned.area.size == 1, planned.area.top, planned.area.left


def _slots(exercise: SheetExercise) -> list[Slot]:
    columns = WorkingColumns(exercise)
    predictions = list(prediction_tables(exercise, columns.taken))
    figures = LabelledFigures(exercise, columns.taken, columns.terms)
    return [*columns.slots, *predictions, *figures.slots()]


def _data_used(exercise: SheetExercise) -> Message:
    if not exercise.table.is_settled:
        cells = Address(exercise.table.view.sheet.name, exercise.table.area)
        return Message("completion.data", cells=cells)
    x = [exercise.data[name].address for name in exercise.predictors]
    return Message("completion.roles", y=exercise.data["y"].address, x=x)


def _without_data(survey: Survey, sheet: Sheet) -> Iterator[LeftBlank]:
    """The blanks beside the names of quantities, on a sheet for which no data were found."""
    view = survey.view(sheet)
    for (row, column), label in survey.labels(sheet).items():
        is_open = view.is_empty[row, column + 1] and not view.holds_answer(row + 1, column)
        if is_open and any(
            type(node) is Name and node.name in QUANTITIES for node in read_label(label, {})
        ):
            cell = Address(sheet.name, Area.cell(row, column + 1))
            yield LeftBlank(cell, label, Message("completion.which_data"))
