"""Logit, subsets and Durbin-Watson's p on plain arrays, against statsmodels and SciPy."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.integrate import quad
from scipy.linalg import null_space

from sheetfit.stats.design import Design
from sheetfit.stats.durbin_watson import lower_tail
from sheetfit.stats.logit import Separation, fit_logit
from sheetfit.stats.subsets import rank_subsets


def logit(y, x, const=True):
    return fit_logit(np.asarray(y, float), Design(np.asarray(x, float)[None], const, in_order=True))


@pytest.mark.parametrize(("points", "const"), [(60, True), (60, False), (20_000, True)])
def test_logit_agrees_with_statsmodels(points, const):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(points, 3)) * [1, 1000, 0.01] + [0, 45_000, 0]
    y = rng.random(points) < 1 / (1 + np.exp(-x[:, 0] - 60 * x[:, 2]))
    ours = logit(y, x, const)
    theirs = sm.Logit(y, sm.add_constant(x) if const else x).fit(disp=0, tol=1e-12)
    assert ours.coefficients[not const :] == pytest.approx(theirs.params, rel=1e-8)
    assert ours.standard_errors[not const :] == pytest.approx(theirs.bse, rel=1e-7)
    assert ours.log_likelihood == pytest.approx(theirs.llf, rel=1e-12)


@np.errstate(over="ignore")
def test_logit_fits_what_is_nearly_separated():
    x = np.append(np.linspace(-50, 50, 200), [-0.001, 0.001])[:, None]
    y = np.append(x[:200, 0] > 0, [1, 0])
    theirs = sm.Logit(y, sm.add_constant(x)).fit(disp=0, maxiter=200)
    assert logit(y, x).coefficients[1] == pytest.approx(theirs.params[1], rel=1e-6)


@pytest.mark.parametrize("points", [40, 20_000])
def test_separation_names_its_columns(points):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(points, 3))
    rare = np.arange(points) < 3
    cases = [
        (x[:, 1] > 0, x, [1], True),
        (x[:, 0] > x[:, 1], x[:, :2], [0, 1], False),
        ((rng.random(points) < 0.5) | rare, np.column_stack([x, rare]), [3], True),
    ]
    for y, columns, places, alone in cases:
        with pytest.raises(Separation) as found:
            logit(y, columns)
        assert (found.value.columns, found.value.alone) == (places, alone)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("weighted", [False, True])
def test_subsets_are_ranked_as_statsmodels_ranks_them(criterion, weighted):
    rng = np.random.default_rng(3)
    x = np.column_stack([rng.normal(size=(50, 4)), np.eye(3)[rng.integers(3, size=50)][:, 1:]])
    y = x[:, 0] + 0.3 * x[:, 2] + x[:, 5] + rng.normal(size=50)
    weights = rng.uniform(1, 5, 50) if weighted else np.ones(50)
    groups = [[0], [1], [4, 5], [2], [3]]
    fits = {}
    for members in (one for size in range(6) for one in combinations(range(5), size)):
        columns = np.column_stack([np.ones(50), x[:, [c for g in members for c in groups[g]]]])
        fits[members] = sm.WLS(y, columns, weights).fit()
    ranking = rank_subsets(y, x, groups, True, criterion, 32, weights if weighted else None)
    expected = sorted(fits, key=lambda members: getattr(fits[members], criterion))
    assert [subset.members for subset in ranking.subsets] == expected
    for subset in ranking.subsets:
        fit = fits[subset.members]
        press = sm.OLS(fit.model.wendog, fit.model.wexog).fit().get_influence().resid_press
        wanted = (fit.aic, fit.bic, fit.rsquared_adj, np.sqrt(np.mean(press**2)))
        assert subset[2:] == pytest.approx(wanted, rel=1e-10, abs=1e-12)


def test_a_collinear_column_may_be_chosen_but_never_beside_its_sources():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(40, 2))
    x = np.column_stack([x, x.sum(axis=1)])
    ranking = rank_subsets(x[:, 2] + rng.normal(size=40) / 9, x, [[0], [1], [2]], True, "bic", 8)
    members = [subset.members for subset in ranking.subsets]
    assert members[:4] == [(2,), (0, 1), (0, 2), (1, 2)]
    assert (0, 1, 2) not in members


def test_stepwise_search_finds_the_true_terms_among_many():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(300, 22))
    y = x[:, [3, 9, 20]].sum(axis=1) + rng.normal(size=300) / 4
    ranking = rank_subsets(y, x, [[column] for column in range(22)], True, "bic", 3)
    assert (ranking.subsets[0].members, ranking.is_exhaustive) == ((3, 9, 20), False)


@np.errstate(over="ignore")
def imhof(statistic, columns):
    """Imhof's integral over the eigenvalues, as R's lmtest and SHAZAM find the exact p."""
    differences = np.diff(null_space(columns.T), axis=0)
    weights = np.linalg.eigvalsh(differences.T @ differences) - statistic

    def integrand(u):
        return (
            np.sin(np.arctan(weights * u).sum() / 2) / u / np.prod(np.hypot(1, weights * u) ** 0.5)
        )

    return 0.5 - quad(integrand, 0, np.inf, epsabs=1e-13, epsrel=1e-13, limit=500)[0] / np.pi


@pytest.mark.parametrize("points", [8, 15, 60, 300])
@pytest.mark.parametrize("const", [True, False])
def test_durbin_watson_p_is_exact(points, const):
    x = np.column_stack([np.arange(points), np.random.default_rng(6).normal(size=points)])
    for statistic in (0.9, 1.4, 1.95, 2.1, 2.7):
        expected = imhof(statistic, sm.add_constant(x) if const else x)
        assert lower_tail(statistic, Design(x[None], const)) == pytest.approx(
            expected, rel=1e-9, abs=1e-11
        )
