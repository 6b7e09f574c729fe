"""Logistic regression by Newton's method, and the separation that leaves it without estimates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sheetfit.stats import distributions
from sheetfit.stats.design import Design
from sheetfit.stats.estimates import Estimates, PredictionTable
from sheetfit.stats.nonlinear import NotConverged
from sheetfit.stats.summary import interval
from sheetfit.values import Floats, Mask

_USUAL_STEPS, _MOST_STEPS = 14, 200  # past the first, separation is looked for
_HARMLESS_CONDITION = 300  # its square, which normal equations lose, leaves eleven digits
_SETTLED = 1e-7  # the largest move of the log odds in a step; the next would be about its square
_TRUSTED = 1  # a step that moves no log odds by more cannot lower the likelihood
_BLOCK = 8_192  # points; few enough to stay in the processor's cache
_SAMPLE = 8_000  # points; a fit to so many starts the fit to many more close to its end
_NOISE = 1e-7  # the linear program's tolerance


class Separation(Exception):
    """The columns at these places tell the ones from the zeros: each `alone`, or together."""

    def __init__(self, columns: list[int], alone: bool) -> None:
        self.columns, self.alone = columns, alone


@dataclass(frozen=True, eq=False)
class LogitEstimates(Estimates):
    """The estimates of a logit fit, with the intercept first. `fitted` has the probabilities."""

    kept: Mask  # which columns of x were fitted
    const: bool
    outcomes: Floats
    log_odds: Floats

    @cached_property
    def log_likelihood(self) -> float:
        return _log_likelihood((2 * self.outcomes - 1) * self.log_odds)

    @property
    def null_log_likelihood(self) -> float:
        """That of the intercept alone or, without one, of even odds."""
        share = self.outcomes.mean() if self.const else 0.5
        return float(len(self.outcomes) * (share * np.log(share) + (1 - share) * np.log1p(-share)))

    @property
    def chi_square(self) -> float:
        """The likelihood-ratio statistic of all the terms."""
        return 2 * (self.log_likelihood - self.null_log_likelihood)

    @property
    def p(self) -> float:
        return float(distributions.chi_square_tail(self.chi_square, self.kept.sum()))

    def predict(self, x: Floats, level: float = 0.95) -> PredictionTable:
        """The probability at each row of x. Both pairs of limits are those of the probability."""
        x = np.column_stack([np.ones(len(x)), x])
        log_odds, errors = x @ self.coefficients, np.sqrt(np.vecdot(x @ self.covariance, x))
        lower, upper = map(probability, interval(log_odds, errors, np.inf, level))
        return PredictionTable(probability(log_odds), lower, upper, lower, upper)


@np.errstate(all="ignore")
def probability(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


class _Points(NamedTuple):
    """Some columns, as rows, and for each point 1 where y is 1 and -1 where it is 0."""

    columns: Floats
    signs: Floats


def fit_logit(y: Floats, design: Design) -> LogitEstimates:
    """The maximum-likelihood fit of ones and zeros to the kept columns of one design."""
    kept, columns = design.kept.ravel(), design.columns[0]
    basis = np.eye(len(kept))
    if not kept.all() or design.condition.item() > _HARMLESS_CONDITION:
        basis = _orthonormal_basis(design)  # on which the normal equations lose no digits
        columns = basis @ columns
    points = _Points(columns, 2 * y - 1)
    solved = _newton(points, _start(points), _USUAL_STEPS)
    if solved is None:
        _check_separation(design, points.signs)
        solved = _newton(points, np.zeros(len(basis)), _MOST_STEPS)
    if solved is None:
        raise NotConverged([])
    solution, information = solved
    basis, log_odds = basis * design.scale[0], solution @ columns
    fitted = probability(log_odds)
    covariance = basis.T @ np.linalg.solve(information, basis)
    estimates = solution @ basis, covariance, fitted, y - fitted, np.inf
    return LogitEstimates(*estimates, kept[1:], design.const, y, log_odds)


def _orthonormal_basis(design: Design) -> Floats:
    """The combinations of the columns that are at right angles, with a mean square of 1."""
    basis: Floats = design.basis[0] * np.sqrt(design.columns.shape[-1])
    return basis[basis.any(axis=1)]


def _start(points: _Points) -> Floats:
    """Zeros or, for many points, the solution for a sample of them."""
    zeros, stride = np.zeros(len(points.columns)), len(points.signs) // _SAMPLE
    if stride < 2:
        return zeros
    sample = _Points(points.columns[:, ::stride].copy(), points.signs[::stride])
    solved = _newton(sample, zeros, _USUAL_STEPS, settled=_TRUSTED / 2)
    return zeros if solved is None else solved[0]


def _newton(
    points: _Points, solution: Floats, most_steps: int, settled: float = _SETTLED
) -> tuple[Floats, Floats] | None:
    """The solution and its information matrix, or None if the steps do not settle."""
    margins = solution @ points.columns * points.signs
    for _ in range(most_steps):
        gradient, information = _derivatives(points, margins)
        try:
            step = np.linalg.solve(information, gradient)
        except np.linalg.LinAlgError:
            return None
        move = step @ points.columns * points.signs
        size = max(move.max(), -move.min())
        if size < settled:
            return solution + step, information
        if not np.isfinite(size):
            return None
        share = 1.0 if size <= _TRUSTED else _rising_share(margins, move)
        solution = solution + share * step
        margins += share * move
    return None


def _derivatives(points: _Points, margins: Floats) -> tuple[Floats, Floats]:
    """The gradient of the log-likelihood, and the information matrix."""
    size = len(points.columns)
    gradient, information = np.zeros(size), np.zeros((size, size))
    for first in range(0, len(margins), _BLOCK):
        block = slice(first, first + _BLOCK)
        columns, miss = points.columns[:, block], probability(-margins[block])
        gradient += columns @ (miss * points.signs[block])
        weighted = columns * np.sqrt(miss * (1 - miss))
        information += weighted @ weighted.T
    return gradient, information


def _rising_share(margins: Floats, move: Floats) -> float:
    """The share of a step, found by halving, that does not lower the likelihood."""
    before, share = _log_likelihood(margins), 1.0
    while share > _SETTLED and _log_likelihood(margins + share * move) < before:
        share /= 2
    return share


def _log_likelihood(margins: Floats) -> float:
    """The log-likelihood, from the log odds of what happened at each point."""
    return float(np.minimum(margins, 0).sum() - np.log1p(np.exp(-np.abs(margins))).sum())


def _check_separation(design: Design, signs: Floats) -> None:
    """Raise if some direction raises the odds of what happened at some points, and lowers none."""
    columns, kept = design.columns[0, 1:], np.flatnonzero(design.kept.ravel()[1:]).tolist()
    if alone := [place for place in kept if _separates(columns[place], signs, design.const)]:
        raise Separation(alone, alone=True)
    basis = _orthonormal_basis(design)
    direction = _separating_direction(basis @ design.columns[0] * signs)
    if direction is not None:
        effects = np.abs(direction @ basis)[1:] * np.ptp(columns, axis=1)
        raise Separation(np.flatnonzero(effects > _NOISE * effects.max()).tolist(), alone=False)


def _separates(column: Floats, signs: Floats, const: bool) -> bool:
    """True if the ones lie to one side of a value, and the zeros to the other or at it."""
    ones, zeros = column[signs > 0], column[signs < 0]
    if const:
        return bool(ones.min() >= zeros.max() or zeros.min() >= ones.max())
    return bool((column * signs).min() >= 0 or (column * signs).max() <= 0)


def _separating_direction(signed: Floats) -> Floats | None:
    """A direction that separates, by Konis's linear program, or None if there is none.

    `signed` has the columns as rows, negated where y is 0. Points become constraints only once
    they are on the wrong side, which keeps the program small.
    """
    from scipy.optimize import linprog

    gain, held = signed.mean(axis=1), np.zeros(signed.shape[1], bool)
    while True:
        limits = -signed[:, held].T
        direction: Floats = linprog(-gain, limits, np.zeros(len(limits)), bounds=(-1, 1)).x
        if direction is None or gain @ direction < _NOISE:
            return None
        margins = np.where(held, 0, direction @ signed)
        if margins.min() > -_NOISE:
            return direction
        held[np.argsort(margins)[: 10 * len(signed)]] = True
