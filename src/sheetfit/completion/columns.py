"""The working columns beside the data, their totals, and tables of predictions."""

from collections.abc import Iterator

import numpy as np

from sheetfit.completion.cells import MARGIN, CellMap
from sheetfit.completion.exercises import AROUND_AN_INPUT, Place, SheetExercise, Slot
from sheetfit.completion.tables import WIDEST_GAP, marker
from sheetfit.completion.writing import relative
from sheetfit.formula.tree import Call, Name, Node, Operation, walk
from sheetfit.quantities.expressions import (
    FITTED,
    X,
    Y,
    canonical,
    is_per_row,
    is_variable,
    mean,
    square,
    total,
)
from sheetfit.quantities.vocabulary import UNKNOWN, mentions, tokens

_TOTALS_REACH = 4  # rows under the data
_SQUARES = {  # as headers, these stand for the terms of their sums
    Name("ss_residual"): square(Name("residual")),
    Name("ss_total"): square(Operation("-", (Y, mean(Y)))),
    Name("ssr"): square(Operation("-", (FITTED, mean(Y)))),
    Name("ss_regression"): square(Operation("-", (FITTED, mean(Y)))),
}


class WorkingColumns:
    """The slots in and under a table. `taken` is the places of the labels that they use up."""

    def __init__(self, exercise: SheetExercise) -> None:
        self._exercise, self._table, self._view = exercise, exercise.table, exercise.table.view
        self.taken: set[Place] = set()
        self.slots: list[Slot] = []
        self.terms: dict[int, list[Node]] = {}  # what each column of the table holds
        if not exercise.is_at_home:
            return
        for name, column in self._table.variables().items():
            self.terms[column] = [Name(name)]
            self._take_header(column)
        neighbours = list(self._neighbours())
        for column in neighbours:
            self._add_column(column)
        self.slots = [slot._replace(doubt=self._doubt(slot, neighbours)) for slot in self.slots]
        for row in range(self._table.last + 1, self._table.last + _TOTALS_REACH + 1):
            self._add_totals(row)

    def _doubt(self, slot: Slot, neighbours: list[int]) -> str:
        """The reason to leave a column of errors, if they may be squared or another model's."""
        table, residual = self._table, canonical(Name("residual"))
        held = [canonical(readings[0]) for readings in self.terms.values()]
        unread = [column for column in neighbours if column not in self.terms]
        words = {word for c in unread for text in table.headers(c) for word in tokens(text, {})}
        needs_model = FITTED in walk(canonical(slot.readings[0])) and FITTED not in held
        if needs_model and words & {"fitted", "other"}:
            return "completion.which_model"
        models = [table.header(c) for c, readings in self.terms.items() if readings[0] == FITTED]
        is_trend = [mentions(header, "straight_line") for header in (slot.label, *models)]
        if slot.readings[0] == FITTED and any(is_trend) and not is_trend[0]:
            return "completion.which_forecast"  # beside a trend, it may have seasons too
        is_loose = tokens(slot.label, {}) == ["residual"] and mentions(slot.label, "loose_error")
        is_told_apart = square(residual) in held or Call("ABS", (residual,)) in held
        is_begun = self._view.holds_answer(table.first, slot.line.place) if slot.line else False
        if is_loose and not is_told_apart and not is_begun:
            return "completion.which_error"
        return ""

    def _take(self, row: int, column: int) -> None:
        self.taken.add((column, row) if self._view.is_turned else (row, column))

    def _take_header(self, column: int) -> None:
        self._take(self._table.header_row, column)
        self._take(self._table.header_row - 1, column)

    def _neighbours(self) -> Iterator[int]:
        """The columns with headers in and around the data, up to a wide gap or other data."""
        table, view = self._table, self._view
        left, right = min(table.columns), max(table.columns)
        yield from (column for column in range(left, right) if column not in table.columns)
        for step, column in ((1, right + 1), (-1, left - 1)):
            gap = 0
            while gap <= WIDEST_GAP and column > 0:
                header = table.header(column)
                is_data = view.is_number[table.first, column] and not self._term(column)
                is_table = is_data and view.is_number[table.first, column + step]
                if gap and is_data and (is_table or marker(header) or self._names_variable(header)):
                    break
                if header:
                    yield column
                is_used = view.text(table.header_row, column) or view.is_number[table.first, column]
                gap, column = 0 if is_used else gap + 1, column + step

    def _names_variable(self, header: str) -> bool:
        return any(map(is_variable, self._exercise.read(header)))

    def _term(self, column: int) -> list[Node]:
        """The readings of a column's header, if it asks for a value in each row."""
        exercise = self._exercise
        over = self._table.headers(column)[1:]
        if any("other" in exercise.words(text) for text in over):  # "Moving average"
            return []
        for header in self._table.headers(column):
            readings = exercise.read(header)
            words = set(exercise.words(header))
            per_row = [node for node in readings if is_per_row(node) and not is_variable(node)]
            if any(node in _SQUARES for reading in per_row for node in walk(reading)):
                return []  # the hyphen in "Squared error - SSE" is no minus
            if per_row and len(per_row) + sum(map(is_variable, readings)) >= len(readings) - 1:
                return per_row
            if readings[:1] and readings[0] in _SQUARES and self._has_total(column):
                return [_SQUARES[readings[0]]]
            is_of_y = "y" in words or "y" not in exercise.names.values()  # "Predicted sales"
            if words - {"y", "(", ")"} == {"fitted", UNKNOWN} and is_of_y:
                return [FITTED]
            if readings:
                break
        return []

    def _has_total(self, column: int) -> bool:
        """True if the column's neighbour is a working column, or a sum stands under it."""
        table = self._table
        before = self.terms.get(column - 1, [X])[0]
        return self._view.holds_answer(table.last + 1, column) or not is_variable(before)

    def _add_column(self, column: int) -> None:
        table, view, readings = self._table, self._view, self._term(column)
        body = slice(table.first, self._exercise.last + 1)
        if not readings or view.is_text[body, column].any():
            return
        self._take_header(column)
        is_repeated = any(canonical(readings[0]) == canonical(t[0]) for t in self.terms.values())
        self.terms[column] = readings
        needs_y = any(node in (Y, Name("residual")) for node in walk(readings[0]))
        is_fitted = readings[0] == FITTED or (not needs_y and len(readings) > 1)
        line = view.vector(column, table.first, table.last if is_fitted else self._exercise.last)
        is_clear = bool(view.is_empty[body, column].all()) and not is_repeated
        done = int(np.argmax(view.is_empty[body, column]))
        is_clear |= 0 < done <= 2 < line.length and bool(view.is_empty[body, column][done:].all())
        is_clear &= bool(view.text(table.header_row, column))
        if is_fitted and any("fitted" in tokens(table.header(c), {}) for c in table.columns):
            is_clear = False  # another column has a model
        self.slots.append(Slot(line.area, table.header(column), readings, line, is_clear))

    def _add_totals(self, row: int) -> None:
        """Add a row of sums or means. Without a label, only those that are there count."""
        view, columns = self._view, sorted(self.terms)
        aggregate, label, start = None, "", max(columns[0] - MARGIN // 2, 1)
        doubts = {slot.line.place: slot.doubt for slot in self.slots if slot.line}
        is_untouched = not any(view.holds_answer(row, column) for column in columns)
        for column in range(start, columns[-1] + 1):
            if text := view.text(row, column):
                words = set(tokens(text, {})) - {":", "=", "(", ")", "/", ","}
                aggregate = {"sum": total, "mean": mean}.get(" ".join(words))
                label = text if aggregate else ""
                if aggregate:
                    self._take(row, column)
            elif column in self.terms:
                area, readings = view.vector(column, row, row).area, self.terms[column]
                if view.holds_answer(row, column):
                    for kind in (total, mean):
                        self.slots.append(Slot(area, label, list(map(kind, readings))))
                elif aggregate and _is_wanted(aggregate(readings[0])):
                    is_worked = self._exercise.is_alone or not all(
                        is_variable(t[0]) for t in self.terms.values()
                    )
                    is_clear = is_untouched and self._table.is_settled and is_worked
                    figures = [*map(aggregate, readings)]
                    self.slots.append(
                        Slot(area, label, figures, None, is_clear, doubts.get(column, ""))
                    )


def _is_wanted(figure: Call) -> bool:
    """True for the cells of a row of totals that a regression needs, and for sums of working."""
    (term,) = figure.operands
    if isinstance(term, Name) and is_variable(term):
        return not term.name.startswith("column")
    return figure.name == "SUM"


def prediction_tables(exercise: SheetExercise, taken: set[Place]) -> Iterator[Slot]:
    """Columns of predictions beside new x values. Their headers are added to `taken`."""
    for view in (exercise.view, exercise.view.turned()):
        for place, label in exercise.labels.items():
            row, column = reversed(place) if view.is_turned else place
            if place not in taken and (slot := _predictions(exercise, view, row, column, label)):
                taken.add(place)
                yield slot


def _predictions(
    exercise: SheetExercise, view: CellMap, row: int, column: int, label: str
) -> Slot | None:
    """The slot under a header that asks for predictions, if x values stand beside it."""
    words = set(exercise.words(label)) - {"(", ")", ":", "new"}
    is_prediction = exercise.read(label) in ([FITTED], [FITTED, FITTED])
    is_prediction |= words in ({"fitted"}, {"fitted", "y"})
    if not exercise.predictors or not (is_prediction or words == {"y"}):
        return None
    inputs = _headed_inputs(exercise, view, row, column)
    if is_prediction and not inputs and not view.is_turned and not label.endswith("="):
        is_over_x = view.is_number[row + 1, column] and view.is_empty[row + 1, column - 1]
        if is_over_x and "new" in tokens(label, {}) and not view.text(row, column + 1):
            column += 1  # "Predict new values" is the title of two columns
        inputs = _bare_inputs(view, row, column, len(exercise.predictors), label)
    if not inputs:
        return None
    count = int(np.argmin(view.is_number[row + 1 :, inputs].all(axis=1)))
    line = view.vector(column, row + 1, row + count)
    if not view.is_empty[row + 1 : row + count + 1, column].all():
        return Slot(line.area, label, [])
    at = tuple(relative(view.vector(left, row + 1, row + 1).area) for left in inputs)
    return Slot(line.area, label, [Call("predict", at)], None, is_prediction)


def _headed_inputs(exercise: SheetExercise, view: CellMap, row: int, column: int) -> list[int]:
    """The columns to the left that have the predictors' headers, if all of them are there."""
    headed = {}
    for left in range(max(column - len(exercise.predictors) - 1, 1), column):
        found = set(exercise.words(view.text(row, left))) - AROUND_AN_INPUT
        if view.is_number[row + 1, left] and len(found) == 1:
            headed[found.pop()] = left
    inputs = [headed[name] for name in exercise.predictors if name in headed]
    return inputs if len(inputs) == len(exercise.predictors) else []


def _bare_inputs(view: CellMap, row: int, column: int, count: int, label: str) -> list[int]:
    """The columns just to the left, if there is one for each predictor and none has a header."""
    inputs = list(range(column - count, column))
    if (
        inputs[0] < 1
        or view.is_number[row + 1, inputs[0] - 1]
        or view.holds_answer(row, column + 1)
    ):
        return []
    is_bare = all(view.text(row, left) in ("", label) for left in inputs)
    is_bare &= not view.is_number[row, inputs].any()
    return inputs if is_bare and view.is_number[row + 1, inputs].all() else []
