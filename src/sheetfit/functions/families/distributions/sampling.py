"""The t, F and chi-square distributions. Degrees of freedom are cut to whole numbers."""

from sheetfit.functions.declare import function
from sheetfit.functions.families.distributions.domains import (
    cumulative_or_density,
    is_valid_df,
    num_error_unless,
)
from sheetfit.functions.kinds import Integer, Logical, Number
from sheetfit.stats import densities
from sheetfit.stats.distributions import (
    chi_square_critical,
    chi_square_tail,
    f_critical,
    f_tail,
    special,
    t_critical,
    t_tail,
)


@function("T.DIST")
def t(x: Number, deg_freedom: Integer, cumulative: Logical) -> Number:
    result = cumulative_or_density(
        cumulative, lambda: t_tail(-x, deg_freedom), lambda: densities.t(x, deg_freedom)
    )
    return num_error_unless(deg_freedom >= 1, result)


@function("T.DIST.RT")
def t_above(x: Number, deg_freedom: Integer) -> Number:
    return num_error_unless(is_valid_df(deg_freedom), t_tail(x, deg_freedom))


@function("T.DIST.2T")
def t_beyond(x: Number, deg_freedom: Integer) -> Number:
    return t_tails(x, deg_freedom, 2)


@function("TDIST")
def t_tails(x: Number, deg_freedom: Integer, tails: Integer) -> Number:
    valid = (x >= 0) & is_valid_df(deg_freedom) & ((tails == 1) | (tails == 2))
    return num_error_unless(valid, tails * t_tail(x, deg_freedom))


@function("T.INV")
def t_inverse(probability: Number, deg_freedom: Integer) -> Number:
    return num_error_unless(is_valid_df(deg_freedom), -t_critical(probability, deg_freedom))


@function("T.INV.2T", "TINV")
def t_beyond_inverse(probability: Number, deg_freedom: Integer) -> Number:
    valid = (probability <= 1) & is_valid_df(deg_freedom)
    return num_error_unless(valid, t_critical(probability / 2, deg_freedom))


@function("F.DIST")
def f(x: Number, deg_freedom1: Integer, deg_freedom2: Integer, cumulative: Logical) -> Number:
    dfs = deg_freedom1, deg_freedom2
    result = cumulative_or_density(
        cumulative, lambda: special().fdtr(*dfs, x), lambda: densities.f(x, *dfs)
    )
    return num_error_unless(
        (x >= 0) & is_valid_df(deg_freedom1) & is_valid_df(deg_freedom2), result
    )


@function("F.DIST.RT", "FDIST")
def f_above(x: Number, deg_freedom1: Integer, deg_freedom2: Integer) -> Number:
    valid = (x >= 0) & is_valid_df(deg_freedom1) & is_valid_df(deg_freedom2)
    return num_error_unless(valid, f_tail(x, deg_freedom1, deg_freedom2))


@function("F.INV")
def f_inverse(probability: Number, deg_freedom1: Integer, deg_freedom2: Integer) -> Number:
    valid = is_valid_df(deg_freedom1) & is_valid_df(deg_freedom2)
    return num_error_unless(valid, 1 / f_critical(probability, deg_freedom2, deg_freedom1))


@function("F.INV.RT", "FINV")
def f_above_inverse(probability: Number, deg_freedom1: Integer, deg_freedom2: Integer) -> Number:
    valid = is_valid_df(deg_freedom1) & is_valid_df(deg_freedom2)
    return num_error_unless(valid, f_critical(probability, deg_freedom1, deg_freedom2))


@function("CHISQ.DIST")
def chi_square(x: Number, deg_freedom: Integer, cumulative: Logical) -> Number:
    result = cumulative_or_density(
        cumulative,
        lambda: special().chdtr(deg_freedom, x),
        lambda: densities.gamma(x / 2, deg_freedom / 2) / 2,
    )
    return num_error_unless((x >= 0) & is_valid_df(deg_freedom), result)


@function("CHISQ.DIST.RT", "CHIDIST")
def chi_square_above(x: Number, deg_freedom: Integer) -> Number:
    return num_error_unless((x >= 0) & is_valid_df(deg_freedom), chi_square_tail(x, deg_freedom))


@function("CHISQ.INV")
def chi_square_inverse(probability: Number, deg_freedom: Integer) -> Number:
    x = 2 * special().gammaincinv(deg_freedom / 2, probability)
    return num_error_unless(is_valid_df(deg_freedom), x)


@function("CHISQ.INV.RT", "CHIINV")
def chi_square_above_inverse(probability: Number, deg_freedom: Integer) -> Number:
    return num_error_unless(is_valid_df(deg_freedom), chi_square_critical(probability, deg_freedom))
