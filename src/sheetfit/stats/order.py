"""Order statistics of many samples at once. A NaN is a missing value.

Questions and answers are arrays shaped (samples, rows, columns) that broadcast together, or
NumPy scalars.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sheetfit.stats.elementwise import where
from sheetfit.values import Floats, Ints, Mask, OneOrMany


class SortedRows(NamedTuple):
    """Samples, each sorted in a row of its own, with missing values last."""

    rows: Floats
    size: OneOrMany

    @staticmethod
    def of(rows: Floats) -> "SortedRows":
        missing = np.isnan(rows)
        if len(rows) == 1:
            size = np.float64(rows.size - np.count_nonzero(missing))
        else:
            size = (~missing).sum(axis=1, dtype=np.float64)[:, None, None]
        ascending = np.where(missing, np.inf, rows)
        ascending.sort()
        return SortedRows(ascending, size)

    def value_at(self, place: Floats) -> Floats:
        """The value at a rank from 0. A rank outside the sample gives an arbitrary one."""
        samples, length = self.rows.shape
        sample = 0 if samples == 1 else np.arange(samples)[:, None, None]
        return self.rows[sample, _index(place, length)]

    def count_below(self, x: Floats, or_equal: bool = False) -> Any:
        if len(self.rows) == 1:
            return self.rows[0].searchsorted(x, "right" if or_equal else "left")
        below = np.less_equal if or_equal else np.less
        return below(self.rows[:, None, None], np.asarray(x)[..., None]).sum(axis=-1)

    def inner_sum(self, trimmed: Floats) -> Floats:
        """The sum without `trimmed` values at each end, added from the middle outward."""
        places = np.arange(self.rows.shape[1])[None, :, None]
        opposite = self.size - 1 - places
        pairs = np.where(places < opposite, self.value_at(opposite), 0.0)
        pairs += np.where(places <= opposite, self.rows[..., None], 0.0)
        sums = pairs[:, ::-1, 0].cumsum(axis=1)[:, ::-1]
        return self._replace(rows=sums).value_at(trimmed)


class SortedPrefixes(NamedTuple):
    """Samples that are prefixes of one vector. A query takes n log n for all of them."""

    ascending: SortedRows
    ranks: Ints
    ends: Ints
    size: Floats

    @staticmethod
    def of(values: Floats, ends: Ints) -> "SortedPrefixes":
        present = ~np.isnan(values)
        ranks = np.empty(len(values), np.int64)
        ranks[np.where(present, values, np.inf).argsort()] = np.arange(len(values))
        ends = ends[:, None, None]
        size = present.cumsum(dtype=np.float64)[ends - 1]
        return SortedPrefixes(SortedRows.of(values[None]), ranks, ends, size)

    def value_at(self, place: Floats) -> Floats:
        rank, _ = self._descend(lambda _, smaller: smaller <= place)
        return self.ascending.value_at(rank)

    def count_below(self, x: Floats, or_equal: bool = False) -> Any:
        limit = self.ascending.count_below(x, or_equal)
        return self._descend(lambda rank, _: rank <= limit)[1]

    def _descend(self, fits: Callable[[Any, Any], Mask]) -> tuple[Any, Any]:
        """The highest rank that fits, given how many of the sample's values have lower ranks.

        This is a wavelet matrix: bit by bit the ranks are parted into zeros and ones, and each
        sample follows the stretch that holds its values with the bits chosen so far.
        """
        ranks, start, end = self.ranks, np.zeros_like(self.ends), self.ends
        rank = smaller = start
        for level in reversed(range(len(ranks).bit_length())):
            zero = ranks & (1 << level) == 0
            zeros_before = np.concatenate([[0], zero.cumsum()])
            first, last, zeros = zeros_before[start], zeros_before[end], zeros_before[-1]
            one = fits(rank + (1 << level), smaller + last - first)
            rank, smaller = rank + one * (1 << level), smaller + one * (last - first)
            start = np.where(one, zeros + start - first, first)
            end = np.where(one, zeros + end - last, last)
            ranks = np.concatenate([ranks[zero], ranks[~zero]])
        return rank, smaller


Sorted = SortedRows | SortedPrefixes


def interpolated(sample: Sorted, place: Floats) -> Floats:
    """The value at a fractional rank from 0, by interpolation; NaN outside the sample."""
    before = np.floor(place)
    low, high = sample.value_at(before), sample.value_at(np.ceil(place))
    inside = (place >= 0) & (place <= sample.size - 1)
    return where(inside, low + (place - before) * (high - low), np.nan)


def occurrences(rows: Floats) -> Ints:
    """The count of each value in its row, put at its first occurrence; elsewhere 0."""
    order = rows.argsort(axis=1, kind="stable")
    ascending = rows[np.arange(len(rows))[:, None], order]
    is_first = np.ones(rows.shape, bool)
    is_first[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    row, place = is_first.nonzero()
    starts = np.concatenate([row * rows.shape[1] + place, [rows.size]])
    counts = np.zeros(rows.shape, np.int64)
    counts[row, order[row, place]] = starts[1:] - starts[:-1]
    return counts


def _index(place: OneOrMany, length: int) -> OneOrMany:
    if type(place) is not np.ndarray:
        return int(min(place, length - 1)) if place > 0 else 0
    return np.fmin(np.fmax(place, 0), length - 1).astype(np.int64)
