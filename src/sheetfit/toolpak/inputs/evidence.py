"""Evidence that some columns were a block's inputs before their numbers changed."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.labels import normalise_label
from sheetfit.data.vectors import Vector
from sheetfit.i18n.messages import Message
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import RECALCULATED, REFITTED, is_close
from sheetfit.toolpak.inputs.candidates import CandidateColumn, RowSpan, values_of
from sheetfit.toolpak.inputs.columns import differs_from_residuals
from sheetfit.toolpak.output.regressions import PERFECT_FIT, RegressionBlock
from sheetfit.values import Floats, Mask

# The median residual in standard errors. It is 0.67 for normal errors, and 0 for fitted values.
_LEAST_SCATTER, _MOST_SCATTER = 0.02, 1.5
_SIMILAR_ERRORS = 0.25  # how far a few edits to x may move the coefficients' standard errors
_SAME_SQUARES = RECALCULATED / 100  # tight, since it is tried for every row
_MOST_NAMED_ROWS = 5  # so that the evidence fits on a line

_NEAR = 0.25  # standard errors; about how far a few edited rows move a fit


class Strength(IntEnum):
    """The kinds of evidence, from the weakest."""

    LIKENESS = 1  # one side is known, and the other lies about the old line as the old data did
    BOTH_KNOWN = 2  # y and x each have the block's header or their old spread
    SOME_ROWS = 3  # the block's residual output shows that most rows are as they were
    ONE_ROW = 4  # with one row put right, the data give the block


class ChangedInputs(NamedTuple):
    """Columns that may have given a block before they were changed, with the evidence."""

    y: CandidateColumn
    x: tuple[CandidateColumn, ...]
    strength: Strength
    change: Message
    is_whole_table: bool = False  # no other columns of numbers share their rows


def find_evidence(
    block: RegressionBlock, y: CandidateColumn, x: tuple[CandidateColumn, ...]
) -> ChangedInputs | None:
    """The strongest evidence that these columns are the block's inputs, if there is any."""
    design = values_of(x)
    residuals = y.values - block.predict(design)
    if change := _change_of_one_row(block, y.line, residuals):
        return ChangedInputs(y, x, Strength.ONE_ROW, change)
    if y.line.length != block.points:
        return None
    changed = differs_from_residuals(block, y.values, design)
    if 0 < changed.sum() < block.points / 2:
        change = Message("toolpak.residuals_differ", rows=_rows(y.line, changed))
        return ChangedInputs(y, x, Strength.SOME_ROWS, change)
    same_y, same_x = _has_same_spread(block, y.values), _gives_errors(block, design, REFITTED)
    if same_y and same_x:
        return None
    if same_y or same_x:
        code = "toolpak.x_changed" if same_y else "toolpak.y_changed"
    elif any(column.is_whole_run for column in (y, *x)):
        code = "toolpak.data_changed"
    else:
        return None
    knows_y = same_y or _is_named(y, block.response_name)
    knows_x = same_x or all(map(_is_named, x, block.names))
    if knows_y and knows_x:
        return ChangedInputs(y, x, Strength.BOTH_KNOWN, Message(code))
    if knows_y and _lacks_labels(block):  # with labels, other headers speak against the columns
        knows_x = _gives_errors(block, design, _SIMILAR_ERRORS)
    if knows_x and _has_like_scatter(block, residuals):
        return ChangedInputs(y, x, Strength.LIKENESS, Message(code))
    return None


def _change_of_one_row(block: RegressionBlock, y: Vector, residuals: Floats) -> Message | None:
    """The one changed, added or deleted row that explains these residuals from the block's line.

    The residuals summed to 0, so what they now sum to is the change. Undoing it in the right row
    gives back the block's residual sum of squares.
    """
    total = residuals.sum()
    if not block.const or abs(total) <= RECALCULATED * np.sqrt(block.ss_total):
        return None
    if len(residuals) < block.points:
        is_deleted = _is_ss_residual(block, residuals @ residuals + total**2)
        return Message("toolpak.row_deleted") if is_deleted else None
    # For each row: the others' sum, which its own residual made up for, and their squares.
    others, squares = _sums_of_the_others(residuals), _sums_of_the_others(residuals**2)
    if len(residuals) > block.points:
        rows = _is_ss_residual(block, squares) & (others**2 <= RECALCULATED * block.ss_total)
        return Message("toolpak.row_added", rows=_rows(y, rows)) if rows.any() else None
    rows = _is_ss_residual(block, squares + others**2)
    if rows.sum() == 1:
        return Message("toolpak.row_changed", rows=_rows(y, rows))
    return Message("toolpak.some_row_changed") if rows.any() else None


def _sums_of_the_others(values: Floats) -> Floats:
    """For each value, the sum of the rest. Nothing is subtracted, as one may dwarf the rest."""
    before, after = np.cumsum(values[:-1]), np.cumsum(values[:0:-1])[::-1]
    return np.add(np.append(0, before), np.append(after, 0))


def _is_ss_residual(block: RegressionBlock, squares: Floats | float) -> Mask:
    """True where a sum of squares is the block's residual one."""
    noise = _SAME_SQUARES * np.sqrt(block.ss_residual * block.ss_total)
    return is_close(squares, block.ss_residual, 0, noise + PERFECT_FIT * block.ss_total)


def _has_same_spread(block: RegressionBlock, y: Floats) -> bool:
    """True if y has the block's total sum of squares."""
    deviations = y - y.mean() if block.const else y
    return bool(is_close(deviations @ deviations, block.ss_total, RECALCULATED))


def _gives_errors(block: RegressionBlock, x: Floats, tolerance: float) -> bool:
    """True if x gives the block's standard errors, whose proportions do not depend on y."""
    any_y = np.cos(np.arange(len(x)) ** 2.0)
    fit = least_squares(any_y, x * ~block.dropped, block.const)
    if not block.standard_error or not fit.standard_error:
        return False
    errors = fit.standard_errors * block.standard_error / fit.standard_error
    return bool(is_close(errors, block.standard_errors, tolerance).all())


def _has_like_scatter(block: RegressionBlock, residuals: Floats) -> bool:
    """True if most points are about as far from the block's line as its own were."""
    typical, error = np.median(np.abs(residuals)), block.standard_error
    return bool(_LEAST_SCATTER * error < typical < _MOST_SCATTER * error)


def _is_named(column: CandidateColumn, name: str) -> bool:
    return bool(column.name) and column.name == normalise_label(name)


def _lacks_labels(block: RegressionBlock) -> bool:
    """True if its predictors have the ToolPak's own names, as "X Variable 1", in any language."""
    return all(re.search(rf"\bX\b.* {n}$", name) for n, name in enumerate(block.names, 1))


def _rows(line: Vector, chosen: Mask) -> Message:
    """The chosen rows of a column, as "row 7" or "rows 2, 3, 5, 8, 9 and 4 more"."""
    rows = (np.flatnonzero(chosen) + line.first).tolist()
    named = ", ".join(map(str, rows[:_MOST_NAMED_ROWS]))
    if len(rows) > _MOST_NAMED_ROWS:
        return Message("toolpak.many_rows", rows=named, more=len(rows) - _MOST_NAMED_ROWS)
    return Message("toolpak.rows" if len(rows) > 1 else "toolpak.row", rows=named)


def likeliest(block: RegressionBlock, choices: list[ChangedInputs]) -> ChangedInputs | None:
    """The best choice, on the block's own sheet if possible. None if other data do as well."""

    def is_home(choice: ChangedInputs) -> bool:
        return choice.y.line.sheet.name == block.sheet

    if not choices:
        return None
    best = max(choices, key=lambda choice: (is_home(choice), choice.strength))
    if best.strength == Strength.LIKENESS:  # too little to outweigh evidence on other sheets
        best = max(choices, key=lambda choice: (choice.strength, is_home(choice)))
    if any(_is_rival(other, best) and not _have_same_data(other, best) for other in choices):
        return None
    is_weak = best.strength == Strength.LIKENESS and not best.is_whole_table
    return None if is_weak and _distance(block, best) > _NEAR else best


def has_near_copy(choice: ChangedInputs, columns: Iterable[CandidateColumn]) -> bool:
    """True if another column equals one of the choice's in most rows, and may be the real input."""
    own = (choice.y, *choice.x)
    own_lines = {column.line for column in own}
    others = np.array([column.values for column in columns if column.line not in own_lines])
    if not len(others):
        return False
    for column in own:
        distinct, counts = np.unique(column.values, return_counts=True)
        telling = column.values != distinct[counts.argmax()]  # any two dummies share their zeros
        same = is_close(others, column.values, REFITTED)
        is_mostly_same = same[:, telling].sum(axis=1) > telling.sum() / 2
        if (is_mostly_same & ~same.all(axis=1)).any():
            return True
    return False


def _is_rival(other: ChangedInputs, best: ChangedInputs) -> bool:
    """True if the other has as good evidence, or good evidence in the same rows."""
    is_beside = RowSpan.of(other.y.line) == RowSpan.of(best.y.line)
    return other.strength >= best.strength or (is_beside and other.strength >= Strength.SOME_ROWS)


def _have_same_data(one: ChangedInputs, other: ChangedInputs) -> bool:
    first, second = values_of((one.y, *one.x)), values_of((other.y, *other.x))
    return first.shape == second.shape and bool(is_close(first, second, REFITTED).all())


def _distance(block: RegressionBlock, choice: ChangedInputs) -> float:
    """The distance from a fit of the choice to the block's, in the block's standard errors."""
    design = values_of(choice.x)
    fit = least_squares(choice.y.values, design, block.const)
    shift = np.sqrt(np.mean((fit.fitted - block.predict(design)) ** 2))
    return float((shift + abs(fit.standard_error - block.standard_error)) / block.standard_error)
