"""Whether the figures in some rows are sums, means or other statistics of a table's data."""

from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.excerpt import Excerpt
from sheetfit.values import Floats, Ints, Mask, is_number

FEWEST_ADDED = 3  # two numbers often add up to a third by chance
_ROUNDING = 0.005  # how far a total may be from the sum of rounded figures
_OUTDATED = 0.25  # how far it may be after some of them have been changed


class Comparison(NamedTuple):
    """How each row compares with the data of its group, or of the whole table."""

    added: Ints  # how many numbers above it add up to it, in every column
    added_in_one: Ints  # likewise, in any one column
    is_sum: Mask  # in one column exactly, or in all but for rounding
    is_near_sum: Mask
    is_mean: Mask


def compare(excerpt: Excerpt, data: Mask, at: Ints) -> Comparison:
    figures, groups = excerpt.values[:, at], _groups(excerpt, data, at)
    lacking, size, slack = np.isnan(figures), np.abs(figures), _half_unit(figures)
    edges, places = np.unique(np.append(groups, [0, len(data)]), return_inverse=True)
    added, added_in_one = np.zeros((2, len(at)), np.int64)
    is_sum, is_near, is_mean = np.zeros((3, len(at)), bool)
    complete = data & excerpt.numbers.all(axis=0)  # a total may pass over incomplete rows
    for counted in [data] if (complete == data).all() else [data, complete]:
        present = counted & is_number(excerpt.values)
        values = np.where(present, excerpt.values, 0)
        parts = [np.add.reduceat(v, edges[:-1], 1) for v in (values, present, np.sign(values))]
        running = np.pad(np.cumsum(parts, axis=2), [(0, 0), (0, 0), (1, 0)])
        for start, stop in places[:-2].reshape(groups.shape):
            sums, counts, signs = running[:, :, stop] - running[:, :, start]
            miss = np.abs(figures - sums)
            exact = miss <= 1e-9 * size
            # Zeros, and numbers that cancel, are no evidence.
            terms = np.where(exact, np.abs(signs), 0).max(axis=0).astype(np.int64)
            added = np.maximum(added, terms * ((exact | lacking).all(axis=0) & (edges[stop] == at)))
            added_in_one = np.maximum(added_in_one, terms)
            is_filled = ((counts > 0) & (size > 0)).any(axis=0)
            is_group = ((counts > 1) & ~lacking).any(axis=0)
            is_average = np.abs(figures - sums / np.maximum(counts, 1)) <= slack
            is_sum |= is_filled & ((miss <= _ROUNDING * size) | lacking).all(axis=0)
            is_near |= is_group & ((miss <= _OUTDATED * size) | lacking).all(axis=0)
            is_mean |= is_group & (is_average | lacking).all(axis=0)
    return Comparison(
        added, added_in_one, is_sum | (added_in_one >= FEWEST_ADDED), is_near, is_mean
    )


def is_mean_of(values: Floats, data: Mask, row: int) -> bool:
    """Whether each figure in the row is the mean of the data above it."""
    figures, present = values[:, row], (is_number(values) & data)[:, :row]
    means = values[:, :row].sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)
    return bool((np.isnan(figures) | (np.abs(figures - means) <= _half_unit(figures))).all())


def statistics_among(data: Floats, figures: Floats) -> tuple[Mask, Mask]:
    """Whether each row holds a statistic of the data; and whether it could be a sum or a mean."""
    is_statistic, is_plausible = np.ones((2, figures.shape[1]), bool)
    for cells, figure in zip(data, figures):
        if len(column := cells[is_number(cells)]) > 1:
            spreads, lacking = np.array([column.std(ddof=1), column.std()]), np.isnan(figure)
            results = np.r_[np.percentile(column, [0, 50, 100]), len(column), spreads, spreads**2]
            is_statistic &= lacking | (np.abs(figure - results[:, None]) <= _half_unit(figure)).any(
                0
            )
            is_central = np.abs(figure - column.mean()) <= spreads[0] / 2  # as a weighted mean is
            is_plausible &= lacking | is_central | (np.abs(figure) > np.abs(column).max())
    return is_statistic, is_plausible


def _groups(excerpt: Excerpt, data: Mask, at: Ints) -> Ints:
    """The starts and stops of the rows that each might sum up, shaped (choices, 2, rows)."""
    top, bottom = np.zeros_like(at), np.full_like(at, len(data))
    filled = np.r_[0, np.flatnonzero(data)]
    nearest = filled[np.searchsorted(filled[1:], at)]
    gaps = np.r_[-1, np.flatnonzero(~data)]
    totals = np.r_[-1, np.flatnonzero(excerpt.has_number & ~data), len(data)]
    since_gap, since_total = (
        ends[np.searchsorted(ends, nearest) - 1] + 1 for ends in (gaps, totals)
    )
    following = totals[np.searchsorted(totals, at + 1)]
    return np.array(
        [(top, bottom), (top, at), (since_gap, at), (since_total, at), (at + 1, following)]
    )


def _half_unit(figures: Floats) -> Floats:
    """Half a unit in each figure's last decimal."""
    slack = 1e-9 * np.abs(figures)
    for decimals in range(8, -1, -1):
        slack[np.round(figures, decimals) == figures] = 0.500001 * 10.0**-decimals
    return slack
