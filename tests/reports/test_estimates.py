"""A fit's estimates as arrays, and the report that shows them."""

import pickle

import matplotlib.figure
import numpy as np
import pytest
import statsmodels.api as sm

import sheetfit
from sheetfit.stats.summary import coefficient_table
from tests.reports.books import book_of, random_rows, untidy_rows
from tests.tables import MILEAGE, PRICE


@pytest.mark.parametrize("intercept", [True, False])
def test_arrays_and_predictions_agree_with_statsmodels(intercept):
    data = np.array(random_rows(1)[1:])
    y, x = data[:, 0], data[:, 1:]
    design, first = (sm.add_constant(x), 0) if intercept else (x, 1)
    expected = sm.OLS(y, design).fit()
    fit = sheetfit.regress(y, x, intercept=intercept)
    assert fit.fitted == pytest.approx(expected.fittedvalues)
    assert fit.residuals == pytest.approx(expected.resid)
    assert fit.covariance[first:, first:] == pytest.approx(expected.cov_params(), rel=1e-9, abs=0)
    assert fit.estimates.anova.p == pytest.approx(expected.f_pvalue, rel=1e-9, abs=0)
    assert fit.estimates.anova.adjusted_r_squared == pytest.approx(expected.rsquared_adj)
    limits = expected.get_prediction(design[:2]).summary_frame(0.1)
    ours = [[*each.mean_interval, *each.interval] for each in fit.predict(x[:2], 0.9)]
    assert ours == pytest.approx(limits.to_numpy()[:, 2:])


def test_infinite_degrees_of_freedom_give_the_z_tests_of_a_logit():
    expected = sm.Logit([0, 0, 1, 0, 1, 1, 0, 1], sm.add_constant(np.arange(8.0))).fit(disp=False)
    table = coefficient_table(expected.params, expected.bse, np.inf)
    assert table.p == pytest.approx(expected.pvalues)
    assert np.transpose([table.lower, table.upper]) == pytest.approx(expected.conf_int())


@pytest.mark.parametrize("model", ["linear", "exponential", "power"])
def test_the_report_shows_the_estimates(model):
    point = [5, "green", 10, 7]
    x = ["Age", "Colour", "Twice", "Size"]
    fit = book_of(untidy_rows()).regress("Price", x, model=model, predict=[point])
    report = fit.to_json()
    for coefficient, row in zip(fit.coefficients, report["coefficients"], strict=True):
        assert coefficient._asdict() == pytest.approx({k: row[k] for k in coefficient._fields})
    prediction, [row] = fit.predict(point), report["predictions"]
    assert prediction.interval == pytest.approx((row["lower"], row["upper"]))
    assert prediction.is_extrapolation == (row["kind"].lower() == "extrapolation")


def test_the_report_is_built_only_when_it_is_shown():
    fit = sheetfit.regress(PRICE, MILEAGE)
    assert fit.predict(10).estimate == pytest.approx(16259 / 97)
    assert "report" not in vars(fit)
    assert "b" in fit and "c" not in fit


@pytest.mark.parametrize("is_shown", [False, True])
def test_results_can_be_pickled(is_shown):
    fit = book_of(untidy_rows()).regress("Price", ["Age", "Colour"], diagnostics=True)
    summary = sheetfit.analyze("descriptive", PRICE)
    for result in (summary, fit):
        if is_shown:
            repr(result)
        copy = pickle.loads(pickle.dumps(result))
        assert copy.to_json() == result.to_json()
    assert copy.predict([5, "red"]) == fit.predict([5, "red"])


def test_a_page_is_drawn_without_changing_matplotlibs_settings(monkeypatch):
    before, during = matplotlib.rcParams.copy(), []
    draw = matplotlib.figure.Figure.draw

    def watched(figure, renderer):
        during.append(matplotlib.rcParams.copy())
        draw(figure, renderer)

    monkeypatch.setattr(matplotlib.figure.Figure, "draw", watched)
    fit = sheetfit.regress(PRICE, {"$x$": MILEAGE})
    page = fit.to_html()
    assert during and all(dict.__eq__(settings, before) for settings in during)
    assert ">$x$</text>" in page and fit.to_html() == page
