"""The distributions of counts, and the counting of arrangements.

A count is cut to a whole number only after its sign is checked: -0.5 is refused, not taken as 0.
"""

from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.distributions.domains import (
    cumulative_or_density,
    is_inside_0_1,
    is_probability,
    num_error_unless,
)
from sheetfit.functions.kinds import NUMBER, Logical, Number
from sheetfit.functions.signals import Unsupported
from sheetfit.stats import counts, densities
from sheetfit.stats.distributions import special
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import Floats, Mask

Count: TypeAlias = Annotated[Any, NUMBER._replace(convert=np.floor)]

_MOST_TRIALS = 2**31 - 2  # Excel's limit
_MOST_FACTORS = 171  # their product is beyond any double


def _is_binomial(successes: Floats, trials: Floats, p: Floats) -> Mask:
    return (successes >= 0) & (successes <= trials) & (trials <= _MOST_TRIALS) & is_probability(p)


@function("BINOM.DIST", "BINOMDIST")
def binomial(number_s: Count, trials: Count, probability_s: Number, cumulative: Logical) -> Number:
    result = cumulative_or_density(
        cumulative,
        lambda: counts.binomial_up_to(number_s, trials, probability_s),
        lambda: densities.binomial(number_s, trials - number_s, probability_s, 1 - probability_s),
    )
    return num_error_unless(_is_binomial(number_s, trials, probability_s), result)


@function("BINOM.DIST.RANGE", empty_is_default=True)
def binomial_range(
    trials: Count, probability_s: Number, number_s: Count, number_s2: Count = None
) -> Number:
    most = number_s if number_s2 is None else number_s2
    valid = _is_binomial(number_s, most, probability_s) & _is_binomial(most, trials, probability_s)
    return num_error_unless(valid, counts.binomial_between(number_s, most, trials, probability_s))


@function("BINOM.INV", "CRITBINOM")
def binomial_inverse(trials: Count, probability_s: Number, alpha: Number) -> Number:
    valid = (
        _is_binomial(trials, trials, alpha) & is_inside_0_1(probability_s) & is_inside_0_1(alpha)
    )
    return num_error_unless(valid, counts.binomial_quantile(alpha, valid * trials, probability_s))


@function("NEGBINOM.DIST")
def negative_binomial(
    number_f: Count, number_s: Count, probability_s: Number, cumulative: Logical
) -> Number:
    p = probability_s
    result = cumulative_or_density(
        cumulative,
        lambda: special().betainc(number_s, number_f + 1, p),
        lambda: p * densities.binomial(number_s - 1, number_f, p, 1 - p),
    )
    return num_error_unless((number_f >= 0) & (number_s >= 1) & is_inside_0_1(p), result)


@function("NEGBINOMDIST")
def negative_binomial_exactly(number_f: Count, number_s: Count, probability_s: Number) -> Number:
    return negative_binomial(number_f, number_s, probability_s, False)


@function("POISSON.DIST", "POISSON")
def poisson(x: Count, mean: Number, cumulative: Logical) -> Number:
    result = cumulative_or_density(
        cumulative, lambda: special().gammaincc(x + 1, mean), lambda: densities.poisson(x, mean)
    )
    return num_error_unless((x >= 0) & (mean >= 0), result)


@function("HYPGEOM.DIST")
def hypergeometric(
    sample_s: Count,
    number_sample: Count,
    population_s: Count,
    number_pop: Count,
    cumulative: Logical,
) -> Number:
    sizes = number_sample, population_s, number_pop
    fewer, more = np.minimum(*sizes[:2]), np.maximum(*sizes[:2])
    valid = (sample_s >= 0) & (fewer >= 0) & (more <= number_pop) & (number_pop > 0)
    possible = valid & (sample_s <= fewer) & (sample_s >= fewer + more - number_pop)
    summed = possible & cumulative
    if any_true(summed & (fewer > _MOST_TRIALS)):
        raise Unsupported("functions.hypergeometric_sample")
    result = cumulative_or_density(
        cumulative,
        lambda: counts.hypergeometric_up_to(where(summed, sample_s, sample_s * np.nan), *sizes),
        lambda: densities.hypergeometric(sample_s, *sizes),
    )
    return num_error_unless(valid, where(possible, result, 1.0 * (cumulative & (sample_s > fewer))))


@function("HYPGEOMDIST")
def hypergeometric_exactly(
    sample_s: Count, number_sample: Count, population_s: Count, number_pop: Count
) -> Number:
    return hypergeometric(sample_s, number_sample, population_s, number_pop, False)


@function("PERMUT")
def permutations(number: Count, number_chosen: Count) -> Number:
    ways = np.ones(np.broadcast(number, number_chosen).shape)
    for taken in range(int(min(number_chosen.max(), _MOST_FACTORS))):
        ways *= where(taken < number_chosen, number - taken, 1)
    return num_error_unless((number_chosen >= 0) & (number_chosen <= number), ways)


@function("PERMUTATIONA")
def permutations_with_repeats(number: Count, number_chosen: Count) -> Number:
    return num_error_unless((number >= 0) & (number_chosen >= 0), number**number_chosen)
