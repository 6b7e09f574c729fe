"""Filling one exercise's slots, each with a formula that builds on those before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.completion.conventions import Unsettled, is_letter
from sheetfit.completion.exercises import SheetExercise, Slot
from sheetfit.completion.remarks import SheetRemarks
from sheetfit.completion.result import LeftBlank
from sheetfit.completion.writing import FormulaWriter
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.tree import Call, Constant, Name, Node, Operation, calls, walk
from sheetfit.quantities.expressions import (
    FITTED,
    INTERCEPT,
    SLOPE,
    X,
    Y,
    expression,
    is_per_row,
    is_variable,
    total,
)
from sheetfit.quantities.vocabulary import mentions, tokens
from sheetfit.values import Boxed, Mask, is_blank, is_number, is_text

_EXACT = 1e-9  # relative; the same figure by another formula differs by less
_ROUNDED = 0.02  # relative; a typed coefficient that is this near is the one it looks like
_FARTHEST = 10  # widths of the data; an x that is farther out is a year, or in another unit
_NEAR = 3  # rows and columns
_USUAL_COLUMNS = (
    *("x*y", "x^2", "y^2", "residual", "residual^2", "fitted-y", "(x-AVERAGE(x))*(y-AVERAGE(y))"),
    *("x-AVERAGE(x)", "(x-AVERAGE(x))^2", "y-AVERAGE(y)", "(y-AVERAGE(y))^2"),
    *("fitted-AVERAGE(y)", "(fitted-AVERAGE(y))^2"),
)
_RESIDUAL = expression("residual")
_OF_ANY_TEST = (Name("df_residual"), Name("standard_error"))
# These skip a row that lacks x or y. Sums and means would count its other half.
_PAIRWISE = {"SLOPE", "INTERCEPT", "CORREL", "RSQ", "STEYX", "FORECAST", "SQRT", "ABS", "LN"}


class PlannedFormula(NamedTuple):
    """A formula for empty cells."""

    area: Area
    label: str
    formula: Node
    value: float


class _SettledSlot(NamedTuple):
    """A slot, with the formula that has been found for it."""

    slot: Slot
    term: Node


class ExerciseSolver:
    """Works an exercise in `trial`, a fork of the workbook, and lists what is to be written."""

    def __init__(self, exercise: SheetExercise, trial: Workbook) -> None:
        self._exercise, self._trial = exercise, trial
        self._sheet = trial.sheet(exercise.view.sheet.name)
        self._writer, self._plain = (
            FormulaWriter(exercise.view.sheet, exercise.data) for _ in "12"
        )
        self._remarks = SheetRemarks(exercise)
        self._writer.typed_line = self._remarks.typed_line
        lines = [line for name, line in exercise.data.items() if not name.startswith("column")]
        self._points = np.array([line.read() for line in lines or exercise.data.values()])
        self.planned: list[PlannedFormula] = []
        self.left: list[LeftBlank] = []

    def solve(self, slots: Sequence[Slot]) -> None:
        slots = [slot for slot in slots if slot.readings]
        blanks = [slot for slot in slots if self._is_empty(slot).any()]
        if not blanks:
            return
        self._learn_letters([slot for slot in slots if slot not in blanks])
        given = [task for slot in slots if slot not in blanks for task in self._task(slot, False)]
        tasks = [task for slot in blanks for task in self._task(slot, True)]
        waiting = AddressSet(self._trial.dependants_of(map(self._address, blanks)))
        tasks = self._without_contradicted(tasks, self._contradictions(given, waiting))
        tasks = self._without_repeated(tasks)
        is_untouched = not given and self._exercise.table.is_settled and self._exercise.is_alone
        if is_untouched:  # then no label is a remark on a figure that is done
            tasks = [task._replace(slot=_as_clear(task.slot)) for task in tasks]
        if not any(map(self._is_clearly_asked, tasks)):
            for task in tasks:
                self._leave(task.slot, Unsettled("completion.looks_finished"))
            return
        chosen = self._own_fit(given, tasks, waiting)
        for task in sorted(tasks, key=self._depth):
            given = [other for other in given if not self._adopt(other, other in chosen)]
            try:
                self._fill(task)
            except Unsettled as refusal:
                self._leave(task.slot, refusal)

    def _address(self, slot: Slot) -> Address:
        return Address(self._sheet.name, slot.area)

    def _leave(self, slot: Slot, refusal: Unsettled) -> None:
        self.left.append(LeftBlank(self._address(slot), slot.label, refusal.message))

    def _held(self, slot: Slot) -> Boxed:
        return self._trial.read(self._sheet, slot.area).ravel()

    def _is_empty(self, slot: Slot) -> Mask:
        top, left, bottom, right = slot.area
        is_empty = self._exercise.view.is_empty[top : bottom + 1, left : right + 1].ravel()
        return is_empty & is_blank(self._held(slot))

    def _value(self, formula: Node) -> Boxed:
        return self._trial.evaluate(formula, self._sheet).ravel()

    def _task(self, slot: Slot, is_blank: bool) -> Iterator[_SettledSlot]:
        """The slot with its meaning, if the sheet settles that and the data admit it."""
        try:
            term = self._exercise.conventions.meaning(slot.readings)
            if Name("unnamed") in walk(term):
                raise Unsettled("completion.which_limit")
            if slot.doubt and is_blank:
                raise Unsettled(slot.doubt)
            self._refuse_distant_x(term)
            self._refuse_doubtful_data(slot, term)
            yield _SettledSlot(slot, term)
        except Unsettled as refusal:
            if is_blank:
                self._leave(slot, refusal)

    def _refuse_distant_x(self, term: Node) -> None:
        for call in (call for call in calls(term) if call.name == "predict"):
            for name, at in zip(self._exercise.predictors, call.operands):
                if isinstance(at, Constant) and isinstance(at.value, float) and at.value:
                    x = self._exercise.data[name].read()
                    x = x[is_number(x)]
                    if x.size and abs(at.value - x.mean()) > _FARTHEST * np.ptp(x):
                        raise Unsettled("completion.distant_x")

    def _without_repeated(self, tasks: Sequence[_SettledSlot]) -> list[_SettledSlot]:
        """The tasks that remain if figures asked for twice may be those of other data."""
        table = self._exercise.table
        has_other_data = not self._exercise.is_alone or (len(table.x) > 1 and not table.is_given)
        counts = Counter((task.slot.label, task.term) for task in tasks)
        kept = []
        for task in tasks:
            if counts[task.slot.label, task.term] > 1 and has_other_data:
                self._leave(task.slot, Unsettled("completion.which_table"))
            else:
                kept.append(task)
        return kept

    def _refuse_doubtful_data(self, slot: Slot, term: Node) -> None:
        exercise, formula = self._exercise, self._plain.formula(term)
        functions = {call.name for call in calls(formula)}
        is_fit = bool(functions & {"SLOPE", "INTERCEPT", "FORECAST", "LINEST", "STEYX"})
        if is_fit and exercise.conventions.curve:
            raise Unsettled("completion.curve", equation=exercise.conventions.curve)
        is_regression = exercise.table.is_settled and exercise.is_at_home
        if self._is_test(term) and not (exercise.conventions.speaks_of_a_line or is_regression):
            raise Unsettled("completion.which_test")
        if "CORREL" in functions and exercise.has_ranks:
            raise Unsettled("completion.ranks")
        has_number = is_number(self._points)
        is_half = has_number.any(axis=0) & ~has_number.all(axis=0)
        if (is_half.any() and not functions <= _PAIRWISE) or is_text(self._points).any():
            raise self._gaps()
        table = exercise.table
        if table.is_settled or table.y is None or _names_its_column(slot.label, term):
            return
        swapped = exercise.data | {"x": exercise.data["y"], "y": exercise.data["x"]}
        other = FormulaWriter(exercise.view.sheet, swapped).formula(term)
        if not _agree(self._value(formula), self._value(other)):
            first, second = (exercise.data[name].address for name in "xy")
            raise Unsettled("completion.which_is_y", first=first, second=second)

    def _is_test(self, term: Node) -> bool:
        parts = self._plain.parts(term)
        return any(part in _OF_ANY_TEST or part[0] == "se" for part in parts)

    def _contradictions(
        self, given: Sequence[_SettledSlot], waiting: AddressSet
    ) -> list[_SettledSlot]:
        """The labelled figures that are done, and are not what our reading of the data gives."""
        done = [task for task in given if task.slot.area.size == 1 and task.slot.label]
        done = [
            t
            for t in done
            if _is_total_of_data(t.term) or not waiting.overlaps(self._address(t.slot))
        ]
        done = [task for task in done if is_number(self._held(task.slot)).all()]
        right = {task.slot.area for task in done if self._is_nearly_right(task)}
        return [task for task in done if task.slot.area not in right]

    def _without_contradicted(
        self, tasks: Sequence[_SettledSlot], contradictions: Sequence[_SettledSlot]
    ) -> list[_SettledSlot]:
        """The tasks that remain if the sheet totals other rows, or tests something else."""
        totals = {task.slot.area: task for task in contradictions if _is_total_of_data(task.term)}
        named = [task for task in contradictions if task.slot.label != "t"]  # t may be critical
        is_other_test = any(self._is_test(task.term) for task in named)
        kept = []
        for task in tasks:
            if len(totals) > 1 and not self._exercise.table.is_given:  # one may be a slip
                cells = [self._address(other.slot) for other in list(totals.values())[:2]]
                self._leave(task.slot, Unsettled("completion.other_rows", cells=cells))
            elif is_other_test and self._is_test(task.term):
                self._leave(task.slot, Unsettled("completion.which_test"))
            else:
                kept.append(task)
        return kept

    def _gaps(self) -> Unsettled:
        line = next(iter(self._exercise.data.values()))
        return Unsettled(
            "completion.gaps", rows=line.positions(np.asarray(~is_number(self._points).all(axis=0)))
        )

    def _learn_letters(self, given: Sequence[Slot]) -> None:
        """Settle each letter that has the slope or the intercept beside it."""
        if len(self._exercise.table.x) != 1 or not self._exercise.table.is_settled:
            return
        fit = {node: self._value(self._plain.formula(node)) for node in (SLOPE, INTERCEPT)}
        for slot in given:
            letter = slot.readings[0]
            if isinstance(letter, Name) and is_letter(letter):
                near = [node for node in fit if _agree(self._held(slot), fit[node], _ROUNDED)]
                if len(near) == 1:
                    self._exercise.conventions.learn(letter.name, near[0])

    def _is_clearly_asked(self, task: _SettledSlot) -> bool:
        """True for a blank that a finished sheet would not have. One such opens all the others."""
        has_doubtful_data = (
            not self._exercise.table.is_settled and not is_number(self._points).all()
        )
        if not task.slot.is_clear or has_doubtful_data:
            return False
        return _is_usual(task.term) and not self._is_shown(task)

    def _is_shown(self, task: _SettledSlot) -> bool:
        """True if a cell nearby or in its row has the slot's value: the label may be a remark."""
        value = self._value(self._plain.formula(task.term))[0]
        if not is_number(value) or value == round(value):
            return False
        row, column = task.slot.area[:2]
        rows = slice(max(row - _NEAR, 0), row + _NEAR + 1)
        values = self._exercise.view.values
        near = np.append(values[rows, max(column - _NEAR, 0) : column + _NEAR + 1], values[row])
        with np.errstate(invalid="ignore"):
            return bool((np.abs(near - value) <= _EXACT * abs(value)).any())

    def _depth(self, task: _SettledSlot) -> tuple[bool, int]:
        """A key that puts each formula after those that it can build on."""
        parts = self._plain.parts(task.term)
        return not _is_coefficient(task.term), len(parts)

    def _own_fit(
        self, given: Sequence[_SettledSlot], blank: Sequence[_SettledSlot], waiting: AddressSet
    ) -> list[_SettledSlot]:
        """The sheet's own coefficients and fitted values, even if rounded or from other data."""
        asked = [task.term for task in blank]
        own = [task for task in given if _is_coefficient(task.term) and task.term not in asked]
        own = [task for task in own if not waiting.overlaps(self._address(task.slot))]
        is_numbering = own[2:] and [self._held(t.slot)[0] for t in own] == [*range(1, len(own) + 1)]
        if is_numbering or len({task.term for task in own}) <= len(self._exercise.table.x):
            own = [task for task in own if self._is_nearly_right(task)]
        fitted = [task for task in given if task.term == FITTED and FITTED not in asked]
        return own + [task for task in fitted if not waiting.overlaps(self._address(task.slot))]

    def _is_nearly_right(self, task: _SettledSlot) -> bool:
        return _agree(self._held(task.slot), self._value(self._plain.formula(task.term)), _ROUNDED)

    def _adopt(self, task: _SettledSlot, is_chosen: bool) -> bool:
        """Let formulas use cells that the sheet has, if they hold what their label says."""
        held = self._held(task.slot)
        if not is_number(held).all():
            return False
        expected = self._value(self._writer.spelt_out(task.term))
        if not is_chosen and not _agree(held[: len(expected)], expected):
            return False
        self._remember(task)
        return True

    def _remember(self, task: _SettledSlot) -> None:
        if line := task.slot.line:
            self._writer.columns.setdefault(task.term, line._replace(last=self._exercise.last))
        elif task.slot.area.size == 1:
            self._writer.figures.setdefault(task.term, task.slot.area)

    def _fill(self, task: _SettledSlot) -> None:
        slot, is_empty = task.slot, self._is_empty(task.slot)
        if not is_empty.any():  # two labels speak of it
            return
        is_loose = task.term == total(_RESIDUAL) and mentions(slot.label, "loose_error")
        if is_loose and _RESIDUAL not in self._writer.columns:
            raise Unsettled("completion.which_error")
        pieces = [(slot.area, self._writer.spelt_out(task.term))]
        if line := slot.line:
            expected = self._value(self._writer.spelt_out(task.term))
            is_done = ~is_empty[: len(expected)]
            if not _agree(self._held(slot)[: len(expected)][is_done], expected[is_done], _ROUNDED):
                raise Unsettled("completion.begun_otherwise")
            is_empty[: len(expected)] &= is_number(self._points).all(axis=0)
            starts = [line.part_in(cells.area) for cells in line.cells(is_empty)]
            pieces = [(s.area, self._writer.spelt_out(task.term, s.first)) for s in starts if s]
        for area, formula in pieces:
            self._remarks.refuse_other_method(slot, task.term, formula)
            if _counts_blanks(formula) and not is_number(self._points).all():
                raise self._gaps()
            self._trial.fill(self._sheet, area, formula)
            values = self._trial.read(self._sheet, area)
            if not is_number(values).all():
                self._trial.write(self._sheet, area, None)
                error = self._trial.texts.unbox(values[~is_number(values)][0])
                raise Unsettled("completion.no_number", error=str(getattr(error, "value", error)))
            self.planned.append(PlannedFormula(area, slot.label, formula, float(values.flat[0])))
        self._remember(task)


def _names_its_column(label: str, term: Node) -> bool:
    """True for a sum or mean that needs no roles, as its place or a header names the column."""
    is_total = isinstance(term, Call) and len(term.operands) == 1 and is_variable(term.operands[0])
    return is_total and not {"x", "y", "sd_x", "sd_y"} & set(tokens(label, {}))


def _as_clear(slot: Slot) -> Slot:
    is_letter_alone = len(slot.label) == 1 and slot.label.isascii()
    return slot._replace(is_clear=slot.is_clear or (slot.area.size == 1 and not is_letter_alone))


def _is_usual(term: Node) -> bool:
    """True for a quantity with a name, a column of the textbook working, or its sum or mean."""
    if isinstance(term, Call) and term.name in ("SUM", "AVERAGE"):
        return term.operands[0] != FITTED and _is_usual(term.operands[0])
    if isinstance(term, Operation) and not is_per_row(term):
        return all(_is_usual(operand) for operand in term.operands)
    return not isinstance(term, Operation) or term in map(expression, _USUAL_COLUMNS)


def _counts_blanks(formula: Node) -> bool:
    """True if the formula would take an empty row for zeros, or refuse it."""
    sums = [call for call in calls(formula) if call.name == "SUMPRODUCT"]
    has_arithmetic = any(isinstance(part, Operation) for call in sums for part in call.operands)
    return has_arithmetic or any(call.name == "LINEST" for call in calls(formula))


def _is_total_of_data(term: Node) -> bool:
    if term == Name("observations"):
        return True
    is_aggregate = isinstance(term, Call) and term.name in ("SUM", "AVERAGE")
    return is_aggregate and getattr(term, "operands", ()) in ((X,), (Y,))


def _is_coefficient(term: Node) -> bool:
    return term in (SLOPE, INTERCEPT) or (isinstance(term, Call) and term.name == "coefficient")


def _agree(one: Boxed, other: Boxed, tolerance: float = _EXACT) -> bool:
    if one.shape != other.shape:
        return False
    with np.errstate(invalid="ignore"):
        scale = float(np.abs(other[is_number(other)]).max(initial=0))
        return bool(np.allclose(one, other, tolerance, _EXACT * scale, equal_nan=True))
