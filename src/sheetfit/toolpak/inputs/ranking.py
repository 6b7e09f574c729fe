"""Choosing among the columns that a stale block may have been made from, or declining to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sheetfit.i18n.messages import Message
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import REFITTED, is_close
from sheetfit.toolpak.inputs.candidates import CandidateColumn, RowSpan, values_of
from sheetfit.toolpak.inputs.evidence import Strength
from sheetfit.toolpak.output.regressions import RegressionBlock

_NEAR = 0.25  # standard errors; about how far a few edited rows move a fit


class ChangedInputs(NamedTuple):
    """Columns that may have given a block before they were changed, with the evidence."""

    strength: Strength
    change: Message
    y: CandidateColumn
    x: tuple[CandidateColumn, ...]
    is_whole_table: bool  # no other columns of numbers share their rows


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
    """How far a fit to the choice is from the block's, in the block's standard errors."""
    design = values_of(choice.x)
    fit = least_squares(choice.y.values, design, block.const)
    shift = np.sqrt(np.mean((fit.fitted - block.predict(design)) ** 2))
    return float((shift + abs(fit.standard_error - block.standard_error)) / block.standard_error)
