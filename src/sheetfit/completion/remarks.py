"""What a sheet's prose says of the method: another kind of fit or test, or a typed line."""

import re
from functools import cached_property

from sheetfit.completion.conventions import Unsettled
from sheetfit.completion.exercises import SheetExercise, Slot
from sheetfit.formula.tree import Constant, Node, calls, walk
from sheetfit.quantities.expressions import FITTED, SLOPE
from sheetfit.quantities.vocabulary import fold, mentions, tokens

_FITS = {"SLOPE", "INTERCEPT", "FORECAST", "LINEST", "STEYX"}
_OF_A_FIT = {"slope", "intercept", "r", "r_squared", "hat", "b0", "b1", "beta1"}
_NUMBER = r"\d+(?:\.\d+)?"
_TYPED_LINES = (
    rf"= ?(?P<slope>-? ?{_NUMBER}) ?\*? ?x ?(?P<intercept>[-+] ?{_NUMBER}) ?(?:$|[),;]|\.$)",
    rf"= ?(?P<intercept>-? ?{_NUMBER}) ?(?P<slope>[-+] ?{_NUMBER}) ?\*? ?x ?(?:$|[),;]|\.$)",
)
_LOGARITHM = re.compile(r"\b(?:ln|log(?:10)?) ?\(? ?[xy]\b")
_OTHER_NULL = re.compile(r"\bh ?[0o]\b.*(?:beta|slope|\bb)[^=]*= ?-?[0.]*[1-9]")


class SheetRemarks:
    """The texts of an exercise that change what its labels mean."""

    def __init__(self, exercise: SheetExercise) -> None:
        self._exercise, self._table = exercise, exercise.table
        self._texts = [exercise.view.sheet.name, *exercise.labels.values()]

    @cached_property
    def typed_line(self) -> tuple[Constant, Constant] | None:
        """The intercept and slope of an equation such as ŷ = 48 + 4x, if there is just one."""
        found = (re.search(form, fold(text)) for text in self._texts for form in _TYPED_LINES)
        lines = {
            (_constant(match["intercept"]), _constant(match["slope"])) for match in found if match
        }
        return lines.pop() if len(lines) == 1 else None

    def refuse_other_method(self, slot: Slot, term: Node, formula: Node) -> None:
        """Raise `Unsettled` if the sheet may mean something else than the formula does."""
        functions = {call.name for call in calls(formula)}
        if functions & _FITS:
            if FITTED in walk(term) and self._may_smooth:
                raise Unsettled("completion.which_forecast")
            if self._has_other_predictors:
                raise Unsettled("completion.which_data")
        if functions & {*_FITS, "CORREL", "RSQ"}:
            for row, remark in self._other_fits:
                if row <= slot.area.top:
                    raise Unsettled("completion.other_fit", remark=remark)
        asked = {call.name for call in calls(term)}
        is_sided = bool(asked & {"p", "critical_t"}) and not mentions(slot.label, "two_sided")
        if is_sided and self._mention("one_sided"):
            raise Unsettled("completion.other_test")
        if asked & {"t", "p"} and self._has_other_null:
            raise Unsettled("completion.other_test")

    def _mention(self, topic: str) -> bool:
        return any(mentions(text, topic) for text in self._texts)

    @cached_property
    def _may_smooth(self) -> bool:
        """True for a time series whose forecasts nothing says are those of a straight line."""
        table = self._table
        words = {word for text in self._texts for word in tokens(text, {})}
        if words & _OF_A_FIT or self._exercise.conventions.has_equation:
            return False
        if self._mention("straight_line"):
            return False
        is_series = [tokens(table.header(column), {}) for column in table.x] == [["time"]]
        return "other" in words or (is_series and not table.is_given)

    @cached_property
    def _has_other_predictors(self) -> bool:
        """True if the sheet speaks of several predictors where one was found, or the reverse."""
        table = self._table
        if table.is_given or len(table.columns) <= 2:
            return False
        if len(table.x) == 1:
            return self._mention("several_predictors")
        return sum(self._exercise.read(text) == [SLOPE] for text in self._texts) == 1

    @cached_property
    def _other_fits(self) -> list[tuple[int, str]]:
        """The rows and texts of remarks such as "Through the origin". Named data overrule them."""
        table = self._table
        if table.is_given:
            return []
        used = [table.header(column) for column in (table.y or 0, *table.x)]
        return [
            (row, text)
            for (row, _), text in self._exercise.labels.items()
            if text not in used and (mentions(text, "other_fit") or _LOGARITHM.search(fold(text)))
        ]

    @cached_property
    def _has_other_null(self) -> bool:
        """True if the slope is tested against another value than zero."""
        exercise = self._exercise
        for place, text in exercise.labels.items():
            cell = exercise.answer_beside(*place) if mentions(text, "hypothesis") else None
            if cell and exercise.view.values[cell.top, cell.left] != 0:
                return True
        return any(_OTHER_NULL.search(fold(text)) for text in self._texts)


def _constant(number: str) -> Constant:
    return Constant(float(number.replace(" ", "")))
