"""The numbers that a block would hold for other data."""

import numpy as np

from sheetfit.data.lines import stretches
from sheetfit.formula.address import Area
from sheetfit.stats import distributions
from sheetfit.stats.least_squares import least_squares
from sheetfit.toolpak.output.regressions import Block, close, percentiles
from sheetfit.values import BLANK, NUM, Boxed, Floats, Mask, is_blank, is_error, is_number

_AS_PRINTED = 1e-4  # old versions of Excel had few digits in their distributions
_DIVISION_BY_ZERO = 65535.0  # what the ToolPak prints for one

Piece = tuple[Area, Boxed]


def printed(block: Block, y: Floats, x: Floats) -> list[Piece]:
    """What to write, and where. Residual output is included only if it keeps its length."""
    new, residuals = refitted(block, y, x)
    return summary(block, new) + (lists(block, y, residuals) if len(y) == block.points else [])


def refitted(block: Block, y: Floats, x: Floats) -> tuple[Block, Floats]:
    """The block with a new fit's results, and the residuals.

    Columns that were dropped go last, so that they are dropped again if any must be.
    """
    order = np.argsort(block.dropped, kind="stable")
    fit = least_squares(y, x[:, order], block.const)
    back = np.append(0, 1 + np.argsort(order))
    new = block._replace(
        points=len(y),
        coefficients=fit.coefficients[back],
        standard_errors=fit.standard_errors[back],
        ss_regression=fit.ss_regression,
        ss_residual=fit.ss_residual,
        df_residual=fit.df_residual,
    )
    return new, fit.residuals


def summary(block: Block, new: Block) -> list[Piece]:
    """Only cells that hold what the block's other numbers imply, so a user's own are spared.

    Collinear columns get right statistics, and not Excel's.
    """
    levels, pieces = block.confidence_levels, []
    for area, then, now in zip(block.tables, _figures(block, levels), _figures(new, levels)):
        if area is not None:
            own = _is_own(
                block.cells[area], then, area != block.table and block.has_wrong_statistics
            )
            pieces += _pieces(area, np.where(np.isfinite(now), now, NUM), own)
    return pieces


def lists(block: Block, y: Floats, residuals: Floats) -> list[Piece]:
    """Residual and probability output have a row for each point, so they may grow or shrink."""
    standard = residuals * np.sqrt((len(y) - 1) / (residuals @ residuals or np.inf))
    listing = [np.arange(1.0, len(y) + 1), y - residuals, residuals, standard]
    pieces = []
    for old, columns in [
        (block.residuals, listing),
        (block.probability, [percentiles(len(y)), np.sort(y)]),
    ]:
        if old is not None:
            area = old._replace(bottom=max(old.bottom, old.top + len(y) - 1))
            values = np.full((area.height, area.width), BLANK)
            values[: len(y)] = np.array(columns[: area.width]).T
            own = np.ones(values.shape, bool)
            own[: old.height] = is_number(block.cells[old])
            pieces += _pieces(area, values, own)
    return pieces


@np.errstate(all="ignore")
def _figures(block: Block, levels: tuple[float, float]) -> tuple[Boxed, Boxed, Boxed]:
    """Its statistics, ANOVA table and coefficient table. Cells that have no number are blank."""
    df_total, df_residual = block.points - block.const, np.float64(block.df_residual)
    df = df_total - df_residual
    ms, ms_residual = block.ss_regression / df, block.ss_residual / df_residual
    r_squared = block.ss_regression / np.float64(block.ss_total)
    adjusted = 1 - (1 - r_squared) * df_total / df_residual
    statistics = [np.sqrt(r_squared), r_squared, adjusted, block.standard_error, block.points]
    f = ms / ms_residual
    anova = [
        [df, block.ss_regression, ms, f, distributions.f_tail(f, df, df_residual)],
        [df_residual, block.ss_residual, ms_residual, BLANK, BLANK],
        [df_total, block.ss_total, BLANK, BLANK, BLANK],
    ]
    estimates, errors = block.coefficients, block.standard_errors
    t = estimates / errors
    critical = distributions.t_critical((1 - np.array(levels)) / 2, df_residual)
    limits = [estimates + sign * width * errors for width in critical for sign in (-1, 1)]
    table = np.array([estimates, errors, t, distributions.t_two_tails(t, df_residual), *limits]).T
    if not block.const:
        table[0, 1:] = BLANK
    return np.array(statistics)[:, None], np.array(anova), table


def _is_own(cells: Boxed, implied: Boxed, is_miscalculated: bool) -> Mask:
    """Which cells the ToolPak wrote. Its F and adjusted R² are wrong when it drops a column."""
    agrees = close(cells, implied, _AS_PRINTED) | (np.abs(cells) + np.abs(implied) < 1e-12)
    undefined = is_error(cells) | (cells == _DIVISION_BY_ZERO)
    may_differ = is_number(cells) & (is_miscalculated | ~np.isfinite(implied))
    return np.logical_and(agrees | undefined | may_differ, ~is_blank(implied))


def _pieces(area: Area, values: Boxed, chosen: Mask) -> list[Piece]:
    if chosen.all():
        return [(area, values)]
    return [
        (
            Area(area.top + first, area.left + column, area.top + last, area.left + column),
            values[first : last + 1, column, None],
        )
        for column in range(area.width)
        for first, last in stretches(chosen[:, column])
    ]
