"""The numbers that a block would hold for other data, and the cells that they belong in."""

import numpy as np

from sheetfit.formula.address import Area, areas_of
from sheetfit.stats.distributions import t_two_tails
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.summary import Anova, coefficient_table, interval
from sheetfit.stats.tolerances import NEAR_ZERO, is_close
from sheetfit.toolpak.output.regressions import RegressionBlock, percentiles
from sheetfit.values import BLANK, NUM, Boxed, Floats, Mask, is_blank, is_error, is_number

_AS_PRINTED = 1e-4  # old versions of Excel had few digits in their distributions
_DIVISION_BY_ZERO = 65535.0  # what the ToolPak prints for one
_DEFAULT_LEVEL = 0.95

Patch = tuple[Area, Boxed]  # some cells, and their new values


def printed(block: RegressionBlock, y: Floats, x: Floats) -> list[Patch]:
    """The block's cells for other data. Its lists are included only if they keep their length."""
    new, residuals = refitted(block, y, x)
    if len(y) != block.points:
        return table_patches(block, new)
    return table_patches(block, new) + list_patches(block, y, residuals)


def refitted(block: RegressionBlock, y: Floats, x: Floats) -> tuple[RegressionBlock, Floats]:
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


@np.errstate(all="ignore")
def table_patches(block: RegressionBlock, new: RegressionBlock) -> list[Patch]:
    """The new statistics, ANOVA table and coefficients, but for cells that a user typed over.

    Collinear columns get right statistics, and not Excel's.
    """
    levels, patches = _confidence_levels(block), []
    for area, old, figures in zip(block.tables, _tables(block, levels), _tables(new, levels)):
        if area is not None:
            is_miscalculated = area != block.table and block.has_wrong_statistics
            chosen = _is_from_toolpak(block.cells[area], old, is_miscalculated)
            patches += _patches(area, np.where(np.isfinite(figures), figures, NUM), chosen)
    return patches


def list_patches(block: RegressionBlock, y: Floats, residuals: Floats) -> list[Patch]:
    """The new residual and probability output, which grow or shrink to a row for each point."""
    standard = residuals * np.sqrt((len(y) - 1) / (residuals @ residuals or np.inf))
    patches = []
    for old, columns in [
        (block.residuals, [np.arange(1.0, len(y) + 1), y - residuals, residuals, standard]),
        (block.probability, [percentiles(len(y)), np.sort(y)]),
    ]:
        if old is not None:
            area = old._replace(bottom=max(old.bottom, old.top + len(y) - 1))
            values = np.full((area.height, area.width), BLANK)
            values[: len(y)] = np.array(columns[: area.width]).T
            chosen = np.ones(values.shape, bool)
            chosen[: old.height] = is_number(block.cells[old])
            patches += _patches(area, values, chosen)
    return patches


def _confidence_levels(block: RegressionBlock) -> list[float]:
    """The levels of the two pairs of limits, read from their width since headers can be retyped."""
    row = int(block.standard_errors.argmax())
    upper_limits = block.cells[block.table][row, 5::2]
    widths = (upper_limits - block.coefficients[row]) / block.standard_errors[row]
    levels = np.round(1 - t_two_tails(widths, block.df_residual), 6)
    return [level if level > 0 else _DEFAULT_LEVEL for level in levels.tolist()]


def _tables(block: RegressionBlock, levels: list[float]) -> tuple[Boxed, Boxed, Boxed]:
    """The block's three tables as its estimates imply them. Cells without a number are blank."""
    df = block.df_residual
    a = Anova(block.ss_regression, block.ss_residual, block.points - block.const - df, df)
    fit = [np.sqrt(a.r_squared), a.r_squared, a.adjusted_r_squared, block.standard_error]
    anova = [
        [a.df_regression, a.ss_regression, a.ms_regression, a.f, a.p],
        [a.df_residual, a.ss_residual, a.ms_residual, BLANK, BLANK],
        [a.df_total, a.ss_total, BLANK, BLANK, BLANK],
    ]
    terms = block.coefficients, block.standard_errors, df
    table = np.array([*coefficient_table(*terms, levels[0]), *interval(*terms, levels[1])]).T
    if not block.const:
        table[0, 1:] = BLANK
    return np.array([*fit, block.points])[:, None], np.array(anova), table


def _is_from_toolpak(cells: Boxed, implied: Boxed, is_miscalculated: bool) -> Mask:
    """True for the cells that hold what the ToolPak wrote, judged by what the block implies."""
    agrees = is_close(cells, implied, _AS_PRINTED, NEAR_ZERO)
    undefined = is_error(cells) | (cells == _DIVISION_BY_ZERO)
    may_differ = is_number(cells) & (is_miscalculated | ~np.isfinite(implied))
    return np.logical_and(agrees | undefined | may_differ, ~is_blank(implied))


def _patches(area: Area, values: Boxed, chosen: Mask) -> list[Patch]:
    """The chosen cells of an area, as rectangles with their values."""
    if chosen.all():
        return [(area, values)]
    patches = []
    for part in areas_of(chosen, area):
        first, column, last, _ = part.moved(-area.top, -area.left)
        patches.append((part, values[first : last + 1, column, None]))
    return patches
