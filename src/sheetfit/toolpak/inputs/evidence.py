"""Signs that a block was made from columns whose numbers no longer give it."""

import re
from enum import IntEnum

import numpy as np

from sheetfit.data.detection.cell_kinds import folded
from sheetfit.data.lines import Vector
from sheetfit.stats.least_squares import least_squares
from sheetfit.toolpak.inputs.candidates import Column, values_of
from sheetfit.toolpak.inputs.columns import TOLERANCE, predicted
from sheetfit.toolpak.output.regressions import Block, close
from sheetfit.values import Floats, Mask


class Strength(IntEnum):
    LIKENESS = 1  # one side is known, and the other lies about the old line as the old data did
    BOTH_KNOWN = 2
    SOME_ROWS = 3  # the block's residual output shows that most rows are as they were
    ONE_ROW = 4  # with one row put right, the data give the block


def evidence(block: Block, y: Column, x: tuple[Column, ...]) -> tuple[Strength, str] | None:
    """Why these columns are the block's inputs."""
    design = values_of(x)
    fitted = predicted(block, design)
    if change := _changed_row(block, y.line, y.values - fitted):
        return Strength.ONE_ROW, change
    if y.line.length != block.points:
        return None
    changed = unlike_listed(block, y.values, design)
    if 2 * changed.sum() < block.points and changed.any():
        return Strength.SOME_ROWS, f"its residual output differs from {_rows(y.line, changed)}"
    same_y, same_x = _has_spread(block, y.values), _has_design(block, design)
    is_whole = any(column.is_whole for column in (y, *x))
    named_y = bool(y.name) and y.name == folded(block.response_name)
    named_x = all(c.name and c.name == folded(name) for c, name in zip(x, block.names))
    if not (same_y or same_x or is_whole) or (same_y and same_x):
        return None
    what = "x has changed" if same_y else "y has changed" if same_x else "the data have changed"
    if (same_y or named_y) and (same_x or named_x):
        return Strength.BOTH_KNOWN, what
    known = named_x or same_x or ((same_y or named_y) and _has_like_design(block, design))
    if known and _lies_like(block, y.values - fitted):
        return Strength.LIKENESS, what
    return None


def unlike_listed(block: Block, y: Floats, x: Floats) -> Mask:
    """Which rows are not as the block's residual output has them, if it has any."""
    if block.residuals is None:
        return np.zeros(len(y), bool)
    listing = block.cells[block.residuals][:, 1:3]
    return _differ(block, predicted(block, x), listing[:, 0]) | _differ(block, y, listing.sum(1))


def distance(block: Block, y: Column, x: tuple[Column, ...]) -> float:
    """How far a fit to these columns is from the block's, in its standard errors of estimate."""
    fit = least_squares(y.values, design := values_of(x), block.const)
    shift = np.sqrt(np.mean((fit.fitted - predicted(block, design)) ** 2))
    return float((shift + abs(fit.standard_error - block.standard_error)) / block.standard_error)


def _lies_like(block: Block, residuals: Floats) -> bool:
    """Whether most points are about as far from the block's line as its own were."""
    typical = np.median(np.abs(residuals)) / (block.standard_error or np.inf)
    return bool(0.02 < typical < 1.5)


def _changed_row(block: Block, line: Vector, residuals: Floats) -> str | None:
    """The residuals summed to 0, so what they now sum to is the change, if only one row has one.

    Undoing it in the right row gives back the block's residual sum of squares.
    """
    total = residuals.sum()
    if not block.const or abs(total) <= TOLERANCE * np.sqrt(block.ss_total):
        return None
    if len(residuals) < block.points:
        return (
            "a row has been deleted"
            if _is_own_sum(block, residuals @ residuals + total**2)
            else None
        )
    # For each row: the others' sum, which its own residual made up for, and their squares.
    others, squares = _without_each(residuals), _without_each(residuals**2)
    if len(residuals) > block.points:
        rows = _is_own_sum(block, squares) & (others**2 <= TOLERANCE * block.ss_total)
        return f"{_rows(line, rows)} has been added" if rows.any() else None
    rows = _is_own_sum(block, squares + others**2)
    if rows.sum() == 1:
        return f"{_rows(line, rows)} has changed"
    return "one row has changed" if rows.any() else None


def _without_each(values: Floats) -> Floats:
    """Nothing is subtracted, as one value may dwarf the rest."""
    before, after = np.cumsum(values[:-1]), np.cumsum(values[:0:-1])[::-1]
    return np.add(np.append(0, before), np.append(after, 0))


def _is_own_sum(block: Block, squares: Floats | float) -> Mask:
    noise = TOLERANCE / 100 * np.sqrt(block.ss_residual * block.ss_total) + 1e-20 * block.ss_total
    return np.less_equal(np.abs(squares - block.ss_residual), noise)


def _has_spread(block: Block, y: Floats) -> bool:
    deviations = y - y.mean() * block.const
    return bool(close(deviations @ deviations, block.ss_total, TOLERANCE))


def _has_design(block: Block, x: Floats) -> bool:
    return bool(close(_error_factors(block, x), block.standard_errors).all())


def _has_like_design(block: Block, x: Floats) -> bool:
    """For a block without labels: where it has them, other headers speak against the columns."""
    is_unnamed = all(re.search(rf"\bX\b.* {n}$", name) for n, name in enumerate(block.names, 1))
    return is_unnamed and bool(close(_error_factors(block, x), block.standard_errors, 0.25).all())


def _error_factors(block: Block, x: Floats) -> Floats:
    """The standard errors that the block would have with this x. They do not depend on y."""
    fit = least_squares(np.cos(np.arange(len(x)) ** 2.0), x * ~block.dropped, block.const)
    return fit.standard_errors * (block.standard_error or np.nan) / (fit.standard_error or np.nan)


def _differ(block: Block, now: Floats, then: Floats) -> Mask:
    noise = TOLERANCE * (10 * np.sqrt(block.ss_total / block.points) + np.abs(then))
    return np.greater(np.abs(now - then), noise)


def _rows(line: Vector, chosen: Mask) -> str:
    rows = (np.flatnonzero(chosen) + line.first).tolist()
    more = f" and {len(rows) - 5} more" if len(rows) > 5 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:5]))}{more}"
