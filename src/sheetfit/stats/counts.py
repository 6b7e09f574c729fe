"""Cumulative probabilities of the binomial and hypergeometric distributions."""

from typing import Any

import numpy as np

from sheetfit.stats import densities
from sheetfit.stats.distributions import special
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import Floats

_REACHED = 1 - 2.0**-50  # a probability that is only a rounding error short counts as reached
_NEGLIGIBLE = 2.0**-60  # of a sum; a smaller term cannot change it


def binomial_up_to(most: Any, trials: Any, p: Any) -> Floats:
    inside = special().betaincc(most + 1, trials - most, p)
    return where(most < 0, 0.0, where(most < trials, inside, 1.0))


def binomial_between(least: Any, most: Any, trials: Any, p: Any) -> Floats:
    """P(least <= X <= most), as a difference of whichever tails are smaller."""
    lower = binomial_up_to(most, trials, p) - binomial_up_to(least - 1, trials, p)
    above = where(most < trials, special().betainc(most + 1, trials - most, p), 0.0)
    upper = special().betainc(least, trials - least + 1, p) - above
    exactly = densities.binomial(most, trials - most, p, 1 - p)
    return where(least == most, exactly, where(least > trials * p, upper, lower))


def binomial_quantile(probability: Any, trials: Any, p: Any) -> Floats:
    """The least count whose cumulative probability reaches this one, by bisection."""
    too_few, enough = np.array(-1.0), trials
    for _ in range(int(np.max(trials)).bit_length() + 1):
        middle = np.ceil((too_few + enough) / 2)
        reached = binomial_up_to(middle, trials, p) >= probability * _REACHED
        too_few, enough = where(reached, too_few, middle), where(reached, middle, enough)
    return enough


@np.errstate(all="ignore")
def hypergeometric_up_to(most: Any, drawn: Any, marked: Any, population: Any) -> Floats:
    """P(X <= most), summed from `most` away from the mean until terms are negligible."""
    upper = most * population > drawn * marked
    # More than `most` marked ones are drawn when fewer than the rest are unmarked.
    found = where(upper, drawn - most - 1, most)
    marked = where(upper, population - marked, marked)
    rest = population - marked - drawn
    term = densities.hypergeometric(found, drawn, marked, population)
    total = term = where((found < 0) | (found < -rest), 0.0, term)
    while any_true(term > total * _NEGLIGIBLE):
        ratio = found * (rest + found) / ((marked - found + 1) * (drawn - found + 1))
        term = where(term > 0, term * ratio, 0.0)
        total, found = total + term, found - 1
    return where(upper, 1 - total, total)
