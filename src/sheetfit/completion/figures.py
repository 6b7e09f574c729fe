"""Single figures: the cell that each label speaks of, beside, under or over it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sheetfit.completion.context import LabelContext
from sheetfit.completion.conventions import Unsettled
from sheetfit.completion.exercises import NEARBY, REACH, Place, SheetExercise, Slot
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Call, Name, Node, Operation
from sheetfit.quantities.expressions import (
    canonical,
    is_per_row,
    is_variable,
    total,
)
from sheetfit.quantities.vocabulary import UNKNOWN

_FITS_A_CELL = 10  # characters


class LabelledFigures:
    """Finds the slots of the labels that are no headers of columns."""

    def __init__(
        self, exercise: SheetExercise, taken: set[Place], terms: Mapping[int, list[Node]]
    ) -> None:
        self._exercise, self._view, self._terms = exercise, exercise.view, terms
        self._labels = {
            place: text for place, text in exercise.labels.items() if place not in taken
        }
        self._taken = taken
        self._context = LabelContext(exercise, self._labels)
        self._readings = {place: self._context.read(*place) for place in self._labels}

    def slots(self) -> Iterator[Slot]:
        in_tables: set[Place] = set()
        for (row, column), label in self._labels.items():
            for top, slot in self._crossed(row, column, label):
                in_tables |= {(row, column), (top, slot.area.left)}
                yield slot
        for place, label in self._labels.items():
            readings = self._readings[place]
            if readings and place not in in_tables and (found := self._target(*place, readings)):
                area, is_clear = found
                yield Slot(area, label, readings, None, is_clear)

    def _crossed(self, row: int, column: int, label: str) -> Iterator[tuple[int, Slot]]:
        """The header row and the slots of a two-way table, such as "Slope" under "t"."""
        view = self._view
        top = self._header_row_over(row, column)
        if not top or label.endswith("=") or not self._is_known(label):
            return
        for right in range(column + 1, view.values.shape[1] - 1):
            heading = view.text(top, right)
            if not heading or (top, right) in self._taken:
                return
            if view.is_text[row, right] or self._exercise.is_data(row, right):
                return
            if self._is_known(heading) and (node := self._cross_reading(row, column, heading)):
                is_clear = bool(view.is_empty[row, column + 1 : right + 2].all())
                readings = [self._context.with_context(node, row, column)]
                yield (
                    top,
                    Slot(Area.cell(row, right), f"{label}, {heading}", readings, None, is_clear),
                )

    def _header_row_over(self, row: int, column: int) -> int | None:
        """The row with headers to the right of a list of labels, if the list has one."""
        view = self._view
        for top in range(row - 1, max(row - NEARBY, 0), -1):
            if view.is_text[top, column + 1]:
                is_label = view.holds_answer(top, column + 2) or view.is_number[top, column]
                return None if is_label else top
            if not view.is_text[top, column] and top < row - 1:
                break
        return None

    def _is_known(self, text: str) -> bool:
        words = self._exercise.words(text)
        return bool(words) and UNKNOWN not in words

    def _cross_reading(self, row: int, column: int, heading: str) -> Node | None:
        exercise, label = self._exercise, self._labels[row, column]
        if self._readings[row, column] == [Name("r")] and any(
            map(is_variable, exercise.read(heading))
        ):
            return Name("r") if len(exercise.data) == 2 else None
        readings = exercise.read(re.sub(r"[()]", " ", f"{heading} {label}"))
        is_one_figure = len(readings) == 1 and isinstance(readings[0], Name | Call)
        return readings[0] if is_one_figure and not is_per_row(readings[0]) else None

    def _target(self, row: int, column: int, readings: Sequence[Node]) -> tuple[Area, bool] | None:
        """A label's cell, and whether an empty one is clearly meant to be filled."""
        view, label = self._view, self._labels[row, column]
        right = self._exercise.after(row, column)
        if right >= view.values.shape[1] - REACH:
            return None
        if label.startswith(("←", "<-", "<=")):
            is_free = column > 1 and not view.is_text[row, column - 1]
            return (Area.cell(row, column - 1), True) if is_free else None
        if {(row, column - 1), (row, column + 1)} <= self._taken and self._is_in_headers(row):
            return None  # it heads a working column
        right += view.text(row, right) in ("=", ":")
        if total_cell := self._total_over(row, column, readings):
            return total_cell, True
        if view.holds_answer(row, right) and not self._exercise.is_data(row, right):
            return Area.cell(row, right), True
        points_right = label.endswith(("=", ":", "："))
        if points_right and view.text(row, right) and not self._readings.get((row, right)):
            return None  # answered in words
        if self._heads_a_column(row, column) and not (points_right and view.is_empty[row, right]):
            return self._target_under(row, column)
        has_answer_under = view.holds_answer(row + 1, column) and not view.text(row + 1, column - 1)
        if has_answer_under and not self._exercise.is_data(row + 1, column) and not points_right:
            return Area.cell(row + 1, column), True
        answer = self._exercise.answer_beside(row, column)
        right = max(right, self._column_of_answers(row, column))
        if answer and answer.left == right:
            return answer, True
        if not view.is_empty[row, right] or view.is_text[row, column + 1 : right].sum() > 1:
            return None
        if self._is_heading(row, column, readings) or self._is_remark(row, column, readings):
            return None
        is_notation = not re.search(r"[^\W\d]{4}|[^\0-\u2fff]", label) and label.lower() != "r"
        is_stray = is_notation and not points_right and not self._is_among_answers(row, column)
        is_answered = has_answer_under or bool(answer and answer.left <= right + 1)
        return Area.cell(row, right), not is_stray and not is_answered

    def _is_in_headers(self, row: int) -> bool:
        table = self._exercise.table
        return row == table.header_row and not table.view.is_turned

    def _total_over(self, row: int, column: int, readings: Sequence[Node]) -> Area | None:
        """The cell over a label that names the total of its column."""
        exercise, table = self._exercise, self._exercise.table
        if table.view.is_turned or column not in self._terms or not 1 < row - table.last <= REACH:
            return None
        try:
            meant = exercise.conventions.meaning(readings)
            is_total = meant == total(exercise.conventions.meaning(self._terms[column]))
        except Unsettled:
            return None
        is_free = not self._view.is_text[row - 1, column]
        is_in_row = any(self._readings.get((row, column + side)) for side in (-1, 1))
        is_totalled = any(table.last < top < row - 1 for top, _ in self._taken)  # a row marked Sum
        if is_total and is_free and is_in_row and not is_totalled:
            return Area.cell(row - 1, column)
        return None

    def _heads_a_column(self, row: int, column: int) -> bool:
        """True for a label in a row of headers, with no label under it."""
        view = self._view
        neighbours = [(row, column + side) for side in (-1, 1)]
        is_in_row = any(self._readings.get(place) or place in self._taken for place in neighbours)
        following = self._readings.get((row, column + 1), [])
        is_named_twice = following[:1] == self._readings[row, column][:1]
        is_named_twice |= any(isinstance(node, Operation) for node in following)
        return is_in_row and not is_named_twice and not view.is_text[row + 1, column]

    def _target_under(self, row: int, column: int) -> tuple[Area, bool] | None:
        view = self._view
        below = [top for top in range(row + 1, row + REACH) if not view.is_empty[top, column]]
        if below and view.holds_answer(below[0], column) and not view.text(below[0], column - 1):
            return Area.cell(below[0], column), True
        is_blocked = not view.is_empty[row + 1, column] or view.text(row + 1, column - 1)
        return None if is_blocked else (Area.cell(row + 1, column), True)

    def _is_listed(self, row: int, column: int) -> bool:
        """True if another figure's label stands just over or under this one."""
        return any(self._readings.get((row + step, column)) for step in (-2, -1, 1, 2))

    def _is_among_answers(self, row: int, column: int) -> bool:
        """True if a figure's label just over or under this one has its cell beside it."""
        rows = [row + step for step in (-2, -1, 1, 2) if self._readings.get((row + step, column))]
        return any(
            not self._view.is_text[other, self._exercise.after(other, column)] for other in rows
        )

    def _list_around(self, row: int, column: int) -> list[int]:
        """The rows of the labels over and under one, nearest first, up to two empty rows."""
        rows = [row]
        for step in (-1, 1):
            last = row
            for other in range(row + step, row + step * NEARBY, step):
                if (other, column) in self._labels and abs(other - last) <= 2:
                    rows.append(last := other)
        return sorted(rows, key=lambda other: abs(other - row))

    def _column_of_answers(self, row: int, column: int) -> int:
        """The column of a label's answer: the next, unless the list's long labels run over it."""
        start, rows = self._exercise.after(row, column), self._list_around(row, column)
        reach = max(len(self._labels[other, column]) for other in rows) // _FITS_A_CELL
        answers = [a.left for other in rows if (a := self._exercise.answer_beside(other, column))]
        answers = [left for left in answers if left <= start + reach]
        if start in answers or not reach:
            return start
        if answers:
            return answers[0]
        view = self._view
        for right in range(start, start + min(reach + 1, REACH)):
            if not view.is_empty[row, right]:
                break
            if view.has_number_format(row, right):
                return right
        return start

    def _is_remark(self, row: int, column: int, readings: Sequence[Node]) -> bool:
        """True for a label that explains the cell to its left."""
        if column < 2 or self._exercise.is_data(row, column - 1):
            return False
        first = self._readings.get((row, column - 2))
        if first:
            return first[0] == readings[0] or isinstance(readings[0], Operation)
        is_total = column - 1 in self._terms and row <= self._exercise.table.last + 2
        is_owned = self._view.text(row, column - 2) or is_total
        return self._view.holds_answer(row, column - 1) and not is_owned

    def _is_heading(self, row: int, column: int, readings: Sequence[Node]) -> bool:
        """True for a title over the data, or over the working that ends in the same figure."""
        view, label = self._view, self._labels[row, column]
        if label.endswith("="):
            return False
        table, first = self._exercise.table, canonical(readings[0])
        is_over_data = row < table.area.top and column <= table.area.right
        if self._exercise.is_at_home and is_over_data and not self._is_listed(row, column):
            return not label.endswith(":") or view.is_empty[row + 1, column]
        if view.text(row - 1, column):
            return False
        for below in range(row + 1, row + NEARBY):
            for other in self._readings.get((below, column), [])[:1]:
                is_same = canonical(other) == first or self._means_the_same(other, first)
                is_pair = isinstance(other, Call) and other.name == "CORREL" and first == Name("r")
                if is_same or is_pair:
                    return True
        return False

    def _means_the_same(self, one: Node, other: Node) -> bool:
        try:
            return self._exercise.conventions.meaning([one]) == other
        except Unsettled:
            return False
