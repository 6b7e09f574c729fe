"""What a figure's label asks for, given the labels and numbers around it."""

import re
from collections.abc import Iterator, Mapping

from sheetfit.completion.conventions import is_letter, stated_level
from sheetfit.completion.exercises import AROUND_AN_INPUT, NEARBY, REACH, Place, SheetExercise
from sheetfit.completion.writing import anchored
from sheetfit.formula.tree import Call, Constant, Name, Node, Operation, Reference, walk
from sheetfit.quantities.expressions import (
    FITTED,
    INTERCEPT,
    SLOPE,
    X,
    Y,
    is_per_row,
    is_variable,
)
from sheetfit.quantities.vocabulary import UNKNOWN, tokens

_USUAL_LEVEL = 0.05


class LabelContext:
    """Reads the labels of single figures in their surroundings."""

    def __init__(self, exercise: SheetExercise, labels: Mapping[Place, str]) -> None:
        self._exercise, self._view, self._labels = exercise, exercise.view, labels

    def read(self, row: int, column: int) -> list[Node]:
        """A label's readings as figures, with those of a name before it: `Slope | b =`."""
        label = self._labels[row, column]
        if "=" in label.rstrip("= ") and not self._may_define(row, column):
            return []
        if self._view.text(row, column - 1).endswith("=") and not label.endswith("="):
            return []  # an answer in words
        if given := self._given_y(row, column):
            return [Call("solve", given)]
        readings = self._pair_under_heading(row, column) or self._exercise.read(label)
        if readings == [Name("standard_error")] and (subject := self._error_of(row, column)):
            return [Call("se", (subject,))]
        if label.endswith("=") or any(map(is_letter, readings)):
            before = self._exercise.read(self._view.text(row, column - 1))
            if len(before) == 1 and before[0] in (Name("slope"), Name("intercept")):
                readings = [*before, *readings] if label.endswith("=") else readings
        if len(readings) == 1 and self._is_term_of_equation(row, column, readings[0]):
            return [SLOPE if readings == [X] else Call("coefficient", tuple(readings))]
        if readings[:1] in ([FITTED], [Y]) and len(readings) == 1:
            at = self._inputs(row, column)
            is_under_x = bool(at) and self._view.is_text[row - 1, column]
            return [Call("predict", at)] if is_under_x or readings == [FITTED] else []
        if readings and is_per_row(readings[0]):
            readings = self._exercise.read(label.replace("-", " "))  # "x-mean"
        figures = [node for node in readings if not _is_arithmetic(node)]
        if not figures or is_per_row(figures[0]):
            return []
        figures = [node for node in figures if not is_per_row(node)]  # "b0 = y - b1·x" lacks bars
        return [self.with_context(node, row, column) for node in figures]

    def _error_of(self, row: int, column: int) -> Node | None:
        """The coefficient before "Standard error", where the other has that label after it too."""
        for up, left in ((1, 0), (0, 2)):
            subjects = {
                (top, start): self._exercise.read(self._view.text(top - up, start - left))[:1]
                for (top, start), label in self._labels.items()
                if label == self._labels[row, column]
            }
            found = list(subjects.values())
            if [SLOPE] in found and [INTERCEPT] in found:
                return next((n for n in subjects[row, column] if n in (SLOPE, INTERCEPT)), None)
        return None

    def _given_y(self, row: int, column: int) -> tuple[Node, ...]:
        """The cell of "Absorbance of unknown", for a label such as "Concentration of unknown"."""
        exercise = self._exercise
        asked, given = (set(exercise.words(self._view.text(top, column))) for top in (row, row - 1))
        if "new" not in asked & given or exercise.answer_beside(row, column):
            return ()
        if (asked - AROUND_AN_INPUT, given - AROUND_AN_INPUT) != ({"x"}, {"y"}):
            return ()
        cell = exercise.answer_beside(row - 1, column)
        return (anchored(cell),) if cell else ()

    def _may_define(self, row: int, column: int) -> bool:
        """False for a formula that stands by itself, as a reminder, or is not understood."""
        label, view = self._labels[row, column], self._view
        readings = self._exercise.read(label)
        if readings and isinstance(readings[0], Call) and readings[0].name in ("predict", "solve"):
            return True
        if readings and is_letter(readings[-1]) and not any(map(_is_arithmetic, readings)):
            return True
        name = self._exercise.read(label.partition("=")[0])
        if re.match(r"[^=]*=\s*[\d.,]+(?:\s|$)", label):  # "n = 161" has its answer
            return False
        if not name or _is_arithmetic(name[0]):
            return False
        around = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
        is_attached = any(view.is_text[place] or view.holds_answer(*place) for place in around)
        return label.endswith("=") or is_attached

    def _is_term_of_equation(self, row: int, column: int, reading: Node) -> bool:
        """True for a predictor's name in an unbroken list with the intercept and no other."""
        if not (is_variable(reading) and str(reading[0]).startswith("x")):
            return False
        for step in (-1, 1):
            other = row + step
            while found := self._exercise.read(self._view.text(other, column)):
                if found[0] == INTERCEPT:
                    return reading != X or not self._has_label(SLOPE)
                if not is_variable(found[0]):
                    break
                other += step
        return False

    def _has_label(self, quantity: Node) -> bool:
        return any(quantity in self._exercise.read(label) for label in self._labels.values())

    def _pair_under_heading(self, row: int, column: int) -> list[Node]:
        """The reading of "Price - Age" in an unbroken list of pairs under "Correlations"."""
        pair, above = self._pair(row, column), row - 1
        while pair and self._pair(above, column):
            above -= 1
        is_headed = self._exercise.read(self._view.text(above, column)) == [Name("r")]
        return [Call("CORREL", pair)] if pair and is_headed else []

    def _pair(self, row: int, column: int) -> tuple[Node, ...]:
        """The two columns that a label names, if it says nothing else."""
        words = self._exercise.words(self._view.text(row, column))
        named = dict.fromkeys(Name(word) for word in words if word not in (UNKNOWN, *"-,&/"))
        is_pair = len(named) == 2 and all(map(is_variable, named))
        return tuple(named) if is_pair else ()

    def _inputs(self, row: int, column: int) -> tuple[Node, ...]:
        """The nearest cells that are labelled as new values of the predictors, if all have one."""
        found = []
        predictors = self._exercise.predictors
        for name in predictors:
            cells = []
            for (top, left), label in self._labels.items():
                if abs(top - row) > NEARBY + len(predictors) or abs(left - column) > REACH:
                    continue
                words = set(self._exercise.words(label))
                words -= AROUND_AN_INPUT
                if words == {name} and (cell := self._exercise.answer_beside(top, left)):
                    cells.append((abs(top - row) + abs(left - column) + (top > row), cell))
            found += [anchored(min(cells)[1])] if cells else []
        is_near = len(found) == len(predictors) and not any(map(self._holds_mean, found))
        return tuple(found) if is_near else ()

    def _holds_mean(self, cell: Reference) -> bool:
        """True for the cell of an x that has lost its bar."""
        return "AVERAGE" in self._view.formula(cell.top, cell.left)

    def with_context(self, node: Node, row: int, column: int) -> Node:
        """A limit or critical value, with the level and the subject that its surroundings give."""
        if not isinstance(node, Call):
            return node
        if node.name.startswith("critical"):
            return node._replace(operands=node.operands or (self._level(),))
        if not node.name.endswith("_limit"):
            return node
        subject, level = node.operands[0], (*node.operands[1:], self._level())[0]
        if subject in (Name("unnamed"), Name("confidence")):
            subject = self._subject_above(row, column, is_confidence=subject == Name("confidence"))
        estimate, error = subject, Call("se", (subject,))
        if subject in (Name("one_value"), Name("mean_value")):
            at = self._inputs(row, column) or self._point_above(row, column)
            estimate = Call("predict", at)
            error = Call("se_prediction" if subject == Name("one_value") else "se_mean", at)
        return Call(node.name.removesuffix("_limit"), (estimate, error, level))

    def _labels_above(self, row: int, column: int) -> Iterator[str]:
        for above in range(row, max(row - NEARBY, 0), -1):
            yield from filter(None, (self._view.text(above, column - left) for left in (0, 1)))

    def _subject_above(self, row: int, column: int, is_confidence: bool) -> Node:
        """What the nearest heading says that a pair of limits is for."""
        for label in self._labels_above(row, column):
            words = set(self._exercise.words(label))
            if "prediction_interval" in words and not is_confidence:
                return Name("one_value")
            if "confidence" in words and words & {"mean", "fitted"}:
                return Name("mean_value")
            if "fitted" in words or self._point(label):
                break
            if len(named := words & {"slope", "intercept"}) == 1:
                has_other = any(
                    self._exercise.read(other)[:1] == [Name(({"slope", "intercept"} - named).pop())]
                    for other in self._labels_above(row, column)
                )
                is_test = bool(words & {"se", "t", "p", "confidence"})
                return Name(named.pop()) if is_test or not has_other else Name("unnamed")
        return Name("unnamed")

    def _point(self, label: str) -> tuple[Node, ...]:
        calls = [node for node in self._exercise.read(label) if isinstance(node, Call)]
        return next((call.operands for call in calls if call.name == "predict"), ())

    def _point_above(self, row: int, column: int) -> tuple[Node, ...]:
        return next(filter(None, map(self._point, self._labels_above(row, column))), ())

    def _level(self) -> Node:
        """The significance level: in a labelled cell, in a label, or else the usual one."""
        for (row, column), label in self._labels.items():
            words = set(tokens(label, {})) - {"(", ")", ":", "=", ","}
            is_level = words and words <= {"significance", "alpha", "confidence"}
            if is_level and (cell := self._exercise.answer_beside(row, column)):
                value = self._view.values[cell.top, cell.left]
                if 0 < value <= 0.2:
                    return anchored(cell)
                if 0.8 <= value < 1:
                    return Operation("-", (Constant(1.0), anchored(cell)))
        stated = stated_level(self._labels.values()) or {_USUAL_LEVEL}
        return Constant(stated.pop()) if len(stated) == 1 else Name("unnamed")


def _is_arithmetic(node: Node) -> bool:
    """True for a part of a label that only works with numbers, as "0.4 * 3 + c" does."""
    if isinstance(node, Name) or (isinstance(node, Call) and node.name.islower()):
        return False
    return all(is_letter(part) for part in walk(node) if isinstance(part, Name))
