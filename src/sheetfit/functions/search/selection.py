"""Sums and maxima, for many queries at once, over the rows whose keys lie in given spans.

Sorted by their keys, the rows that a query wants are one slice. Where it has spans in several
columns, all but the widest are cut into blocks of 1, 2, 4... codes, as in a range tree.
"""

from collections.abc import Iterator
from functools import reduce
from math import frexp, fsum, ldexp
from operator import and_, or_
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.functions.search.index import Index
from sheetfit.functions.search.strips import Strip
from sheetfit.stats.elementwise import largest_size
from sheetfit.stats.error_free import compensated_sum
from sheetfit.values import Floats, Ints, Mask

_HEADROOM = 2.0**40  # by which terms near the largest double are scaled down before adding
_LARGEST_TERM = 2.0**1023 / _HEADROOM


class KeySpans(NamedTuple):
    """The keys that each query accepts in a column, as half-open intervals (low, high)."""

    column: Index
    pairs: list[tuple[Any, Any]]

    @property
    def queries(self) -> int:
        """The number of queries; 1 if they all accept the same keys."""
        return max([len(edge) if type(edge) is np.ndarray else 1 for edge in self.pairs[0]])

    def hold(self, keys: Ints) -> Mask:
        return reduce(or_, [(keys >= low) & (keys < high) for low, high in self.pairs])


Condition: TypeAlias = KeySpans | Mask  # a mask tells the rows that all queries accept


def mask_of(condition: Condition) -> Mask:
    """The rows that meet a condition which is the same for all queries."""
    return condition.hold(condition.column.keys) if isinstance(condition, KeySpans) else condition


class _Axis(NamedTuple):
    """One dimension of a range query: each row's code, and each box's interval of codes."""

    codes: Ints  # of the rows
    bound: int  # above all codes
    low: Ints  # of the boxes
    high: Ints


class _RowSlices(NamedTuple):
    """Rows in a sorted order, and the slices of them that belong to the queries."""

    order: Ints  # rows
    query: Ints
    start: Ints
    stop: Ints


class RowSelection:
    """The rows of a strip that meet all of each query's conditions and lie in its stretch.

    `rows` are the positions that any query may want. Terms are given for those alone.
    """

    def __init__(self, strip: Strip, conditions: list[Condition]) -> None:
        self._varying, masks = [], []
        for condition in conditions:
            if isinstance(condition, KeySpans) and condition.queries > 1:
                self._varying.append(condition)
            else:
                masks.append(mask_of(condition))
        masks = masks or [np.ones(len(self._varying[0].column.keys), np.bool_)]
        self._common = reduce(and_, masks)
        self.rows = self._common.nonzero()[0]
        self._is_uniform = strip.is_whole and not self._varying
        if not self._is_uniform:
            self._build_boxes(strip)

    def includes(self, positions: Any) -> Any:
        """True for each query whose conditions hold at the position given for it."""
        held = [spans.hold(spans.column.keys[positions]) for spans in self._varying]
        return reduce(and_, held, self._common[positions])

    def count(self, among: Mask | None = None) -> Any:
        if self._is_uniform:
            return len(self.rows) if among is None else np.count_nonzero(among)
        return self._sums([np.ones(len(self.rows)) if among is None else among])[0]

    def total(self, terms: Floats) -> Any:
        """Each query's sum, rounded only once so that it does not depend on the batch."""
        if largest_size(terms) > _LARGEST_TERM:
            return self.total(terms / _HEADROOM) * _HEADROOM
        if self._is_uniform:
            return fsum(terms.data)
        return compensated_sum([*self._sums(list(_exact_parts(terms))), np.zeros(self._count)])[0]

    def greatest(self, terms: Any) -> Any:
        """Each query's largest term; minus infinity if it has no row."""
        if self._is_uniform:
            return terms.max(initial=-np.inf)
        best = np.full(self._count, -np.inf)
        for order, query, start, stop in self._slices():
            np.maximum.at(best, query, _slice_maxima(terms[order], start, stop))
        return best

    def first(self, among: Mask | None = None, last: bool = False) -> Any:
        """The position of the first or last row, or -1."""
        sign = 1.0 if last else -1.0
        terms = sign * self.rows if among is None else np.where(among, sign * self.rows, -np.inf)
        best = self.greatest(terms)
        return np.where(best > -np.inf, sign * best, -1).astype(np.int64)

    def _build_boxes(self, strip: Strip) -> None:
        """Give each query a box (an interval on each axis) for each combination of spans."""
        self._count = max(*map(np.size, strip[1:3]), *(spans.queries for spans in self._varying))
        self._query = np.arange(self._count)
        axes: dict[Index | None, _Axis] = {}
        if not strip.is_whole:
            starts, stops = np.broadcast_arrays(strip.starts, strip.stops, self._query)[:2]
            axes[None] = _Axis(np.arange(len(self._common)), len(self._common), starts, stops)
        for index, pairs in self._varying:
            distinct, codes, *_ = index.sorted
            low, high = (self._edge_codes(distinct, edges) for edges in zip(*pairs))
            box = np.concatenate([np.arange(len(self._query))] * len(pairs))
            self._query, axes = self._query[box], {k: _boxes(a, box) for k, a in axes.items()}
            if index in axes:  # two limits on one column are one span
                low, high = np.maximum(low, axes[index].low), np.minimum(high, axes[index].high)
            axes[index] = _Axis(codes, len(distinct), low, np.maximum(low, high))
        for axis in axes.values():
            self.rows = self.rows[_covered(axis)[axis.codes[self.rows]]]
        self._axes = [axis._replace(codes=axis.codes[self.rows]) for axis in axes.values()]
        self._axes.sort(key=lambda axis: (axis.high - axis.low).max())

    def _edge_codes(self, distinct: Ints, edges: tuple[Any, ...]) -> Ints:
        codes = (np.full(self._count, distinct.searchsorted(edge)) for edge in edges)
        return np.concatenate([of_queries[self._query] for of_queries in codes])

    def _slices(self) -> Iterator[_RowSlices]:
        rows = np.arange(len(self.rows))
        return _slices(rows, rows * 0, self._query, self._query * 0, 1, self._axes)

    def _sums(self, addends: list[Any]) -> Floats:
        sums = np.zeros((len(addends), self._count))
        for order, query, start, stop in self._slices():
            for total, terms in zip(sums, addends):
                running = np.concatenate([[0.0], terms[order].cumsum()])
                total += np.bincount(query, running[stop] - running[start], self._count)
        return sums


def _exact_parts(terms: Floats) -> Iterator[Floats]:
    """Parts that add up to the terms, each with so few bits that no sum within it is rounded."""
    headroom = len(terms).bit_length() + 2
    while True:
        grid = ldexp(1.0, frexp(largest_size(terms))[1] + headroom)
        part = terms + grid - grid
        yield part
        terms = terms - part
        if not np.count_nonzero(terms):
            return


def _covered(axis: _Axis) -> Mask:
    """A mask of the codes that lie in any box."""
    opened = np.bincount(axis.low, minlength=axis.bound + 1)
    return (opened - np.bincount(axis.high, minlength=axis.bound + 1)).cumsum() > 0


def _boxes(axis: _Axis, chosen: Ints) -> _Axis:
    return axis._replace(low=axis.low[chosen], high=axis.high[chosen])


def _slices(
    rows: Ints, groups: Ints, query: Ints, wanted: Ints, bound: int, axes: list[_Axis]
) -> Iterator[_RowSlices]:
    """Sorted rows and each box's slice of them, found one axis at a time as in a range tree."""
    axis, *rest = axes
    if bound * axis.bound >> 62:  # the combined codes would overflow, so renumber the groups
        distinct, both = np.unique(np.append(groups, wanted), return_inverse=True)
        groups, wanted, bound = both[: len(rows)], both[len(rows) :], len(distinct)
    groups, wanted, codes = groups * axis.bound, wanted * axis.bound, axis.codes[rows]
    if not rest:
        keys = groups + codes
        order = keys.argsort()
        keys = keys[order]
        start, stop = keys.searchsorted(wanted + axis.low), keys.searchsorted(wanted + axis.high)
        yield _RowSlices(rows[order], query, start, stop)
        return
    for level, box, block in _aligned_blocks(axis.low, axis.high):
        needed = np.zeros(axis.bound, np.bool_)
        needed[block] = True
        kept = np.flatnonzero(needed[codes >> level])
        yield from _slices(
            rows[kept],
            groups[kept] + (codes[kept] >> level),
            query[box],
            wanted[box] + block,
            bound * axis.bound,
            [_boxes(other, box) for other in rest],
        )


def _aligned_blocks(low: Ints, high: Ints) -> Iterator[tuple[int, Ints, Ints]]:
    """Cut intervals into aligned blocks of 2**level; yield (level, intervals, blocks)."""
    spans, level = np.arange(len(low)), 0
    while (open_ := low < high).any():
        spans, low, high = spans[open_], low[open_], high[open_]
        left, right = low & 1 == 1, high & 1 == 1
        yield level, np.append(spans[left], spans[right]), np.append(low[left], high[right] - 1)
        low, high, level = (low + 1) >> 1, high >> 1, level + 1


def _slice_maxima(terms: Floats, start: Ints, stop: Ints) -> Floats:
    """The largest term in each slice, from a pyramid of pairwise maxima."""
    maxima = np.full(len(start), -np.inf)
    for _, which, block in _aligned_blocks(start, stop):
        np.maximum.at(maxima, which, terms[block])
        terms = np.maximum(terms[:-1:2], terms[1::2])
    return maxima
