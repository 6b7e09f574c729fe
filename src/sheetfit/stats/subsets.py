"""Ranking subsets of predictors by AIC or BIC: all of them, or those that a stepwise search meets.

One QR factoring shortens the columns to as many values as there are columns. The search runs on
those, and the best subsets are then fitted by the one least-squares routine.
"""

from collections.abc import Sequence
from math import log, pi
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sheetfit.stats.design import unit_scale
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import Floats, Ints

MOST_FOR_ALL_SUBSETS = 15
_COLLINEAR = 1e-11  # a column with less than this share of its length left adds nothing
_EXACT = 1e-24  # of the total sum of squares; a smaller remainder is rounding
_TIE_DECIMALS = 6  # subsets that span the same columns differ only by rounding

Criterion: TypeAlias = Literal["aic", "bic"]
Members: TypeAlias = tuple[int, ...]


class Subset(NamedTuple):
    """The fit of some groups of columns. AIC and BIC count the intercept, but not the variance."""

    members: Members
    parameters: int
    aic: float
    bic: float
    adjusted_r_squared: float
    leave_one_out: float  # the root mean square error; NaN if a point has a column to itself


class SubsetRanking(NamedTuple):
    """The best subsets, best first, and how many were compared."""

    subsets: list[Subset]
    compared: int
    is_exhaustive: bool


def _triangle(matrix: Floats) -> Floats:
    """R of the QR factoring."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def rank_subsets(
    y: Floats,
    x: Floats,
    groups: Sequence[Sequence[int]],
    const: bool,
    criterion: Criterion,
    count: int,
    weights: Floats | None = None,
) -> SubsetRanking:
    """The `count` best subsets of the groups of x's columns. A group goes in or out whole."""
    search = _Search(y, x, groups, const, criterion, weights)
    is_exhaustive = len(groups) <= MOST_FOR_ALL_SUBSETS
    chosen, scores = search.all_subsets() if is_exhaustive else search.stepwise()
    # Of equally good subsets, the one with fewer and then earlier groups comes first.
    order = np.lexsort([*~chosen.T[::-1], chosen.sum(axis=1), scores.round(_TIE_DECIMALS)])
    best = [np.flatnonzero(chosen[place]) for place in order[:count] if scores[place] < np.inf]
    return SubsetRanking(
        [search.fit(tuple(row.tolist())) for row in best], len(scores), is_exhaustive
    )


class _Remains(NamedTuple):
    """For a batch of subsets, what their columns leave unexplained of the later ones and of y."""

    columns: Floats  # (subsets, columns, values), with y last
    ranks: Ints
    is_redundant: np.ndarray  # a group of the subset adds nothing to the others

    def without(self, width: int) -> "_Remains":
        """The subsets when the first `width` columns are passed over."""
        return self._replace(columns=self.columns[:, width:])

    def including(self, width: int) -> "_Remains":
        """The subsets when the first `width` columns are taken in, by Gram-Schmidt."""
        columns, ranks = self.columns, self.ranks
        for _ in range(width):
            pivot, columns = columns[:, :1], columns[:, 1:]
            length = np.linalg.norm(pivot, axis=-1, keepdims=True)
            pivot = pivot / np.where(length > _COLLINEAR, length, np.inf)
            columns = columns - (columns @ pivot.mT) * pivot
            ranks = ranks + (length > _COLLINEAR).ravel()
        return _Remains(columns, ranks, self.is_redundant | (ranks == self.ranks))


class _Search:
    """The data of a search, weighted and shortened."""

    def __init__(
        self,
        y: Floats,
        x: Floats,
        groups: Sequence[Sequence[int]],
        const: bool,
        criterion: Criterion,
        weights: Floats | None,
    ) -> None:
        self.groups, self.const, self.points = groups, const, len(y)
        self.penalty = 2.0 if criterion == "aic" else log(len(y))
        self.roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
        self.columns = np.vstack([np.full(len(y), float(const)), x.T, y]) * self.roots
        short = _triangle((self.columns * unit_scale(self.columns)).T).T
        lengths = np.linalg.norm(short, axis=1, keepdims=True)
        self.short = short / np.where(lengths > 0, lengths, 1)

    def all_subsets(self) -> tuple[np.ndarray, Floats]:
        """A mask of the groups in each subset, and its score. Each group doubles the batch."""
        order = sorted(range(len(self.groups)), key=lambda group: -len(self.groups[group]))
        remains = self._start(order)
        for group in order:
            width = len(self.groups[group])
            halves = zip(remains.without(width), remains.including(width))
            remains = _Remains(*map(np.concatenate, halves))
        bits = np.arange(len(remains.ranks))[:, None] >> np.argsort(order)
        return bits % 2 == 1, self._scores(remains)

    def stepwise(self) -> tuple[np.ndarray, Floats]:
        """The subsets met by adding or dropping the best group, from none and from all of them."""
        everything = frozenset(range(len(self.groups)))
        scores: dict[frozenset[int], float] = {}
        for current in (frozenset[int](), self._independent()):
            while True:
                neighbours = [current, *(current ^ {group} for group in everything)]
                scores |= {one: self._score(one) for one in neighbours if one not in scores}
                best = min(neighbours, key=lambda one: round(scores[one], _TIE_DECIMALS))
                if best == current:
                    break
                current = best
        chosen = np.array([[group in one for group in sorted(everything)] for one in scores])
        return chosen, np.array([*scores.values()])

    def fit(self, members: Members) -> Subset:
        """The figures of one subset, from the whole data."""
        y, x = self.columns[-1], self.columns[self._rows(members)[:-1]].T
        fit, mean_alone = least_squares(y, x, const=False), least_squares(y, x[:, :1], const=False)
        points, parameters = self.points, self.points - int(fit.df_residual)
        squares = max(fit.ss_residual, _EXACT * mean_alone.ss_residual)
        deviance = points * (log(2 * pi * squares / points) + 1) - 2 * np.log(self.roots).sum()
        adjusted = 1 - (fit.standard_error / mean_alone.standard_error) ** 2
        left = 1 - fit.leverage(x)
        missed = fit.residuals / np.where(left > _COLLINEAR, left, np.nan)
        aic, bic = (float(deviance + penalty * parameters) for penalty in (2, log(points)))
        return Subset(members, parameters, aic, bic, adjusted, float(np.sqrt(np.mean(missed**2))))

    def _rows(self, members: Sequence[int]) -> list[int]:
        """The places among `columns` of the intercept, these groups and y."""
        return [0, *(column + 1 for group in members for column in self.groups[group]), -1]

    def _start(self, members: Sequence[int]) -> _Remains:
        """The remains of these groups and of y after the intercept."""
        none = _Remains(self.short[None, self._rows(members)], np.zeros(1, int), np.zeros(1, bool))
        return none.including(1) if self.const else none.without(1)

    def _independent(self) -> frozenset[int]:
        """All the groups, but for those that add nothing to the earlier ones."""
        remains, members = self._start(range(len(self.groups))), set()
        for group, columns in enumerate(self.groups):
            before, remains = remains.ranks, remains.including(len(columns))
            if before[0] < remains.ranks[0] < self.points:
                members.add(group)
        return frozenset(members)

    def _score(self, members: frozenset[int]) -> float:
        columns = self.short[self._rows(sorted(members))[not self.const :]]
        lengths = np.abs(_triangle(columns.T).diagonal())
        if len(lengths) == len(columns) and (lengths[:-1] > _COLLINEAR).all():
            rank = np.array([len(columns) - 1])
            return float(self._scores(_Remains(lengths[None, -1:, None], rank, rank < 0))[0])
        remains = self._start(sorted(members))  # only Gram-Schmidt can pass over a column
        for group in sorted(members):
            remains = remains.including(len(self.groups[group]))
        return float(self._scores(remains)[0])

    def _scores(self, remains: _Remains) -> Floats:
        """The criterion but for a constant; infinite for a subset that is no candidate."""
        squares = np.maximum(np.square(remains.columns[:, -1]).sum(axis=-1), _EXACT)
        scores = self.points * np.log(squares) + self.penalty * remains.ranks
        return np.where(remains.is_redundant | (remains.ranks >= self.points), np.inf, scores)
