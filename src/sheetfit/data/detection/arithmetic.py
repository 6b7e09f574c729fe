"""Whether the figures in some rows are sums, means or other statistics of a table's data."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.stats.tolerances import RECALCULATED
from sheetfit.values import Floats, Ints, Mask, is_number

FEWEST_ADDED = 3  # two numbers often add up to a third by chance
_ROUNDING = 0.005  # how far a total may be from the sum of rounded figures
_OUTDATED = 0.25  # how far it may be after some of them have been changed
_MOST_DECIMALS = 8  # a figure with more is taken as not rounded
_HALF_UNIT = 0.500001  # of the last decimal, with a margin for binary fractions


class SumEvidence(NamedTuple):
    """How each candidate row compares with the data of its group, or of the whole table."""

    added: Ints  # how many numbers above it add up to it, in every column
    added_in_one: Ints  # likewise, in any one column
    is_sum: Mask  # in one column exactly, or in all but for rounding
    is_near_sum: Mask
    is_mean: Mask


def compare_with_sums(excerpt: Excerpt, data: Mask, rows: Ints) -> SumEvidence:
    """Compare some rows with the sums and means of each group of data that they may total."""
    figures, groups = excerpt.values[:, None, rows], _candidate_groups(excerpt, data, rows)
    missing, size, tolerance = np.isnan(figures), np.abs(figures), _rounding_error(figures)
    edges, places = np.unique(np.append(groups, [0, len(data)]), return_inverse=True)
    starts, stops = places[:-2].reshape(groups.shape).swapaxes(0, 1)
    added, added_in_one = np.zeros((2, len(rows)), np.int64)
    is_sum, is_near, is_mean = np.zeros((3, len(rows)), bool)
    complete = data & excerpt.numbers.all(axis=0)  # a total may pass over incomplete rows
    for counted in [data] if (complete == data).all() else [data, complete]:
        present = counted & is_number(excerpt.values)
        values = excerpt.values if present.all() else np.where(present, excerpt.values, 0)
        # Running sums, counts and signs at the edges of groups give those of any group.
        parts = [np.add.reduceat(v, edges[:-1], 1) for v in (values, present, np.sign(values))]
        running = np.zeros((len(parts), len(values), len(edges)))
        running[:, :, 1:] = np.cumsum(parts, axis=2)
        # From here on, the axes are the columns, the groups and the rows.
        sums, counts, signs = running[:, :, stops] - running[:, :, starts]
        error = np.abs(figures - sums)
        exact = error <= RECALCULATED * size
        # Zeros, and numbers that cancel, are no evidence.
        terms = np.where(exact, np.abs(signs), 0).max(axis=0).astype(np.int64)
        adds_up = (exact | missing).all(axis=0) & (edges[stops] == rows)
        added = np.maximum(added, (adds_up * terms).max(axis=0))
        added_in_one = np.maximum(added_in_one, terms.max(axis=0))
        is_filled = ((counts > 0) & (size > 0)).any(axis=0)
        is_group = ((counts > 1) & ~missing).any(axis=0)
        is_average = np.abs(figures - sums / np.maximum(counts, 1)) <= tolerance
        is_sum |= (is_filled & ((error <= _ROUNDING * size) | missing).all(axis=0)).any(axis=0)
        is_near |= (is_group & ((error <= _OUTDATED * size) | missing).all(axis=0)).any(axis=0)
        is_mean |= (is_group & (is_average | missing).all(axis=0)).any(axis=0)
    is_sum |= added_in_one >= FEWEST_ADDED
    return SumEvidence(added, added_in_one, is_sum, is_near, is_mean)


def is_mean_of(values: Floats, data: Mask, row: int) -> bool:
    """True if each figure in the row is the mean of the data above it."""
    figures, present = values[:, row], (is_number(values) & data)[:, :row]
    means = values[:, :row].sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)
    return bool((np.isnan(figures) | (np.abs(figures - means) <= _rounding_error(figures))).all())


def statistics_among(data: Floats, figures: Floats) -> tuple[Mask, Mask]:
    """Masks of the rows of figures that are a statistic of the data, and that may be a total.

    The statistics are the minimum, median, maximum, count and spread. A row may be a sum or a
    mean if it is larger than all the data, or near their middle.
    """
    is_statistic, is_plausible = np.ones((2, figures.shape[1]), bool)
    for cells, figure in zip(data, figures):
        if len(column := cells[is_number(cells)]) > 1:
            spreads, missing = np.array([column.std(ddof=1), column.std()]), np.isnan(figure)
            results = np.r_[np.percentile(column, [0, 50, 100]), len(column), spreads, spreads**2]
            matches = np.abs(figure - results[:, None]) <= _rounding_error(figure)
            is_statistic &= missing | matches.any(axis=0)
            is_central = np.abs(figure - column.mean()) <= spreads[0] / 2  # as a weighted mean is
            is_plausible &= missing | is_central | (np.abs(figure) > np.abs(column).max())
    return is_statistic, is_plausible


def _candidate_groups(excerpt: Excerpt, data: Mask, rows: Ints) -> Ints:
    """The start and stop of each group that a row may total, shaped (groups, 2, rows).

    The groups are all the data, those above it, those since the last gap or total, and those
    below it up to the next total.
    """
    top, bottom = np.zeros_like(rows), np.full_like(rows, len(data))
    filled = np.concatenate([[0], np.flatnonzero(data)])
    nearest = filled[np.searchsorted(filled[1:], rows)]
    gaps = np.concatenate([[-1], np.flatnonzero(~data)])
    totals = np.concatenate([[-1], np.flatnonzero(excerpt.has_number & ~data), [len(data)]])
    since_gap = gaps[np.searchsorted(gaps, nearest) - 1] + 1
    since_total = totals[np.searchsorted(totals, nearest) - 1] + 1
    next_total = totals[np.searchsorted(totals, rows + 1)]
    above = [(top, rows), (since_gap, rows), (since_total, rows)]
    return np.array([(top, bottom), *above, (rows + 1, next_total)])


def _rounding_error(figures: Floats) -> Floats:
    """The most that rounding may have changed each figure: half a unit in its last decimal."""
    scales = 10.0 ** np.arange(_MOST_DECIMALS + 1)
    with np.errstate(over="ignore"):
        is_rounded = np.rint(figures[..., None] * scales) / scales == figures[..., None]
    half_units = _HALF_UNIT / scales[is_rounded.argmax(axis=-1)]
    return np.where(is_rounded.any(axis=-1), half_units, RECALCULATED * np.abs(figures))
