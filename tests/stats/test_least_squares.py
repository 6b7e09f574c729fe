"""The least-squares routine against exact arithmetic on the same doubles."""

import mpmath as mp
import numpy as np
import pytest
from pytest import approx

from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.window_fits import WindowFits

rng = np.random.default_rng(6)
T = np.linspace(-9, -3, 60)
DESIGNS = {
    "ordinary": rng.normal(10, 3, (60, 4)),
    "years": (1990 + np.arange(60.0))[:, None] ** [1, 2, 3],
    "tenth degree": T[:, None] ** np.arange(1, 11),
    "far from zero": 1e9 + rng.normal(size=(60, 2)),
    "unlike scales": rng.normal(size=(60, 3)) * [1e-60, 1, 1e60],
    "long": rng.normal(50, 1, (1_500, 2)),
}


def exact_fit(y, x, const):
    """Coefficients, standard errors, the residual sum of squares and the first hat value."""
    with mp.workdps(400):
        design = mp.matrix([[1.0] * const + row for row in x.tolist()])
        inverse, ys = (design.T * design) ** -1, mp.matrix(y.tolist())
        coefficients = inverse * (design.T * ys)
        squares = mp.norm(ys - design * coefficients) ** 2
        variance = squares / (design.rows - design.cols)
        errors = [mp.sqrt(variance * inverse[term, term]) for term in range(design.cols)]
        hat = (design[0, :] * inverse * design[0, :].T)[0]
        return [*map(float, coefficients)], [*map(float, errors)], float(squares), float(hat)


@pytest.mark.parametrize("const", [True, False])
@pytest.mark.parametrize("name", DESIGNS)
def test_results_are_those_of_exact_arithmetic(name, const):
    x = DESIGNS[name]
    y = (x / np.abs(x).max(axis=0)).sum(axis=1) + np.random.default_rng(7).normal(0, 0.01, len(x))
    coefficients, errors, squares, hat = exact_fit(y, x, const)
    fit = least_squares(y, x, const)
    assert fit.coefficients[1 - const :] == approx(coefficients, rel=1e-15, abs=0)
    assert fit.standard_errors[1 - const :] == approx(errors, rel=1e-13, abs=0)
    assert fit.ss_residual == approx(squares, rel=1e-14, abs=0)
    assert fit.leverage(x[:1]) == approx([hat], rel=1e-12)


def test_a_perfect_fit_of_many_points_is_exact():
    x = np.random.default_rng(8).integers(0, 1000, (70_000, 3)).astype(float)
    fit = least_squares(x @ [3, 0, -7] + 5, x)
    assert fit.coefficients.tolist() == [5, 3, 0, -7]
    assert (fit.ss_residual, fit.r_squared, np.isnan(fit.f)) == (0, 1, True)


def test_of_collinear_columns_the_one_that_varies_most_is_kept():
    x, y = DESIGNS["ordinary"][:, 0].round(2), DESIGNS["ordinary"][:, 1]
    fit = least_squares(y, np.column_stack([x, 3 * x + 8, np.full(60, 0.1)]))
    assert fit.kept.tolist() == [True, False, True, False]
    assert fit.df_residual == 58
    assert fit.fitted == approx(np.polyval(np.polyfit(x, y, 1), x))


@pytest.mark.parametrize("designs", [1, 5])
def test_a_batch_gives_what_its_fits_would(designs):
    random = np.random.default_rng(9)
    y, x, new = (random.normal(size=shape) for shape in [(5, 12), (designs, 12, 2), (5, 3, 2)])
    batch = least_squares(y, x)
    for index in range(5):
        lone = least_squares(y[index], x[index % designs])
        assert batch.coefficients[index] == approx(lone.coefficients, rel=1e-15)
        assert batch.f[index] == approx(lone.f, rel=1e-14)
        assert batch.predict(new)[index] == approx(lone.predict(new[index]), rel=1e-15)


@pytest.mark.parametrize("seed", range(40))
def test_fits_from_easy_to_hard_are_exact(seed):
    """Offsets, collinearity, noise and the share that is explained each span many powers of ten."""
    random = np.random.default_rng(seed)
    offset, own, noise, effect = 10 ** random.uniform([0, -4, -7, -7], [4, 0, 0, 0])
    x = offset + random.normal(size=(25, 1)) + own * random.normal(size=(25, 1 + seed % 3))
    errors = random.normal(size=25)
    errors -= np.polyval(np.polyfit(x[:, 0], errors, 1), x[:, 0]) * (seed % 2)
    y = 3 + effect * x.sum(axis=1) + noise * errors
    coefficients, standard_errors, squares, _ = exact_fit(y, x, const=True)
    with mp.workdps(400):
        ys = mp.matrix(y.tolist())
        residuals = mp.qr_solve(mp.matrix([[1, *row] for row in x.tolist()]), ys)[1]
        explained = float(mp.norm(ys - mp.fsum(ys) / 25) ** 2 - residuals**2)
    fit = least_squares(y, x)
    assert fit.coefficients == approx(coefficients, rel=1e-15, abs=0)
    assert fit.standard_errors == approx(standard_errors, rel=1e-13, abs=0)
    assert fit.ss_residual == approx(squares, rel=1e-14, abs=0)
    assert fit.ss_regression == approx(explained, rel=1e-9, abs=0)
    windows = WindowFits(np.tile(y, 2), np.tile(x, (2, 1)), np.array([0, 9]), np.array([25, 34]))
    for place in np.flatnonzero(windows.is_exact):
        assert windows.coefficients[place] == approx(coefficients, rel=1e-15, abs=0)
        assert windows.ss_residual[place] == approx(squares, rel=1e-15, abs=0)
        assert windows.ss_regression[place] == approx(explained, rel=1e-15, abs=0)


def test_windows_are_exact_where_they_say_so():
    random = np.random.default_rng(10)
    x = random.normal([2000, 5], [8, 2], (3_000, 2)).round(2)
    x[:6, 1] = x[:6, 0] / 512
    y = x @ [0.3, 2] + random.normal(size=3_000)
    starts, ends = np.array([[0, 0, 0, 0, 2_900, 10], [2, 3, 6, 40, 2_960, 3_000]])
    with np.errstate(all="ignore"):
        fits = WindowFits(y, x, starts, ends)
        figures = fits.coefficients, fits.standard_errors, fits.ss_residual
    assert fits.is_exact.tolist() == [False, False, False, True, True, True]
    for place in (3, 4, 5):
        window = slice(starts[place], ends[place])
        expected = exact_fit(y[window], x[window], const=True)
        for found, wanted in zip(figures, expected):
            assert found[place] == approx(wanted, rel=1e-15, abs=0)
