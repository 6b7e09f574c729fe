"""Curves, logit, subsets and forecasts, from Python and on a sheet."""

import json
import pickle
import shlex
import shutil
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

import sheetfit
from sheetfit import Book, SheetfitError, cli
from sheetfit.values import Error
from tests.libreoffice import resave
from tests.places import SHARED, WORKBOOKS, needs_shared
from tests.reports.books import as_json, book_of, cells_of, reopened
from tests.stats.test_models import imhof
from tests.test_docs import examples

DOSES = np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100], 2)
SHAPES = {
    "logistic": (
        lambda x, a, r, m: a / (1 + np.exp(-r * (x - m))),
        [900, 0.3, 2005],
        np.arange(1990.0, 2020),
    ),
    "4pl": (lambda x, a, d, c, b: d + (a - d) / (1 + (x / c) ** b), [100, 5, 1.2, 0.8], DOSES),
    "Michaelis-Menten": (lambda x, v, k: v * x / (k + x), [2e-6, 0.06], np.linspace(0, 1, 15)),
    "exponential-offset": (
        lambda x, c, a, r: c + a * np.exp(r * x),
        [20, 70, -0.1],
        np.arange(30.0),
    ),
}


def noisy(name, seed=1):
    function, parameters, x = SHAPES[name]
    y = function(x, *parameters)
    return y + np.random.default_rng(seed).normal(size=len(x)) * np.ptp(y) / 50, x


def scipy_fit(function, x, y, start, **options):
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "x_scale": np.abs(start), "jac": "cs"}
    return optimize.curve_fit(function, x, y, start, method="trf", **tight, **options)


def field(rows, name):
    return [row[name] for row in rows]


def customers(points=80):
    """A frame with gaps, a category and a collinear column."""
    rng = np.random.default_rng(1)
    age, region = rng.integers(20, 70, points), np.resize(["North", "South", "West"], points)
    frame = pd.DataFrame(
        {"Age": age, "Region": region, "Months": 12 * age, "Noise": rng.normal(size=points)}
    )
    frame["Spend"] = 2 * age + 20 * (region == "West") + rng.normal(0, 9, points)
    frame["Bought"] = np.where(rng.random(points) < 1 / (1 + np.exp((45 - age) / 10)), "Yes", "No")
    frame.loc[5, "Noise"] = np.nan
    return frame


def sales(dates, season=12):
    period = np.arange(len(dates))
    y = 100 + 2 * period + 15 * np.sin(period * 2 * np.pi / season)
    return pd.DataFrame({"Date": dates, "Sales": y + np.random.default_rng(2).normal(0, 4, len(y))})


def book_from(frame):
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    book = book_of([[*frame.columns]])
    book[f"{book.document.active_sheet.name}!A2"] = rows
    return book


def dummies(frame, *names):
    return sm.add_constant(pd.get_dummies(frame[[*names]], drop_first=True).astype(float))


# Curves


@pytest.mark.parametrize("name", SHAPES)
def test_named_curves_find_their_start_and_agree_with_scipy(name):
    (function, parameters, _), (y, x) = SHAPES[name], noisy(name)
    estimates, covariance = scipy_fit(
        lambda x, *p: function(x, *p) / np.ptp(y), x + 1e-200, y / np.ptp(y), parameters
    )
    fit = sheetfit.regress(y, x, curve=name)
    for rows in (fit.to_json()["coefficients"], [row._asdict() for row in fit.coefficients]):
        assert field(rows, "estimate") == pytest.approx(estimates, rel=1e-6)
        assert field(rows, "standard_error") == pytest.approx(np.diag(covariance) ** 0.5, rel=1e-6)


def test_a_weighted_curve_predicts_and_solves_by_the_delta_method():
    function, (y, x) = SHAPES["exponential-offset"][0], noisy("exponential-offset")
    (c, a, r), covariance = scipy_fit(function, x, y, [20, 70, -0.1], sigma=np.sqrt(1 + x))
    book = book_of([["t", "Heat"], *np.column_stack([x, y]).tolist()])
    options = {"curve": "=b1+R*EXP(k*t)", "start": {"k": -1, "b1": 1, "R": 50}}
    fit = book.regress(y="Heat", weights="=1/(1+t)", predict=4, solve=50, **options)
    assert fit.parameters == pytest.approx({"k": r, "b1": c, "R": a}, rel=1e-7)
    assert [*fit.parameters] == ["k", "b1", "R"]
    slopes = np.array([1, np.exp(4 * r), 4 * a * np.exp(4 * r)])
    upper = function(4, c, a, r) + stats.t.ppf(0.975, 27) * np.sqrt(slopes @ covariance @ slopes)
    report, fit = fit.to_json(), pickle.loads(pickle.dumps(fit))
    assert [
        report["predictions"][0]["mean_upper"],
        fit.predict(4).mean_interval[1],
    ] == pytest.approx([upper] * 2)
    assert report["predictions"][0]["upper"] == pytest.approx(fit.predict(4).interval[1])
    root, [solved] = np.log((50 - c) / a) / r, report["solutions"]
    assert [solved["x"], fit.solve(50).estimate] == pytest.approx([root] * 2)
    assert (solved["lower"], solved["upper"]) == pytest.approx(fit.solve(50).interval)


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("=a+b*MAX(0;x-c)*1,0", lambda x, a, b, c: a + b * np.maximum(0, x - c)),
        ("=IF(x<c,a,a+b*(x-c))", lambda x, a, b, c: a + b * np.maximum(0, x - c)),
        ("=a+b*ERF((x-c)/4)", lambda x, a, b, c: a + b * special.erf((x - c) / 4)),
        ("=a+b*NORM.DIST(x,c,4,TRUE)", lambda x, a, b, c: a + b * stats.norm.cdf(x, c, 4)),
        ("=a+b*NORM.S.DIST((x-c)/4,TRUE)", lambda x, a, b, c: a + b * stats.norm.cdf((x - c) / 4)),
    ],
)
def test_a_curve_may_use_any_function(formula, function):
    x = np.arange(20.0)
    y = function(x, 3, 2, 8.4) + np.random.default_rng(3).normal(0, 0.05, 20)
    estimates, _ = optimize.curve_fit(function, x, y, [3, 2, 8.4], xtol=1e-14, ftol=1e-14)
    fit = sheetfit.regress(y, x, curve=formula, start=["a=1", "b=1", "c=7.5"])
    assert [*fit.parameters.values()] == pytest.approx(estimates, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"curve": "gompertz"}, "no_curve"),
        ({"curve": "=a*x+b", "start": "a=1"}, "no_start"),
        ({"curve": "=a*x", "start": ["a=1", "z=1"]}, "no_parameter"),
        ({"curve": "=a*x", "start": "a=one"}, "bad_start"),
        ({"curve": "=a*x+SUM(A1:A3)", "start": "a=1"}, "refers_to_cells"),
        ({"curve": "=a*LN(x-b)", "start": ["a=1", "b=3"]}, "no_value_at_start"),
        ({"curve": "=a*b*x", "start": ["a=1", "b=3"]}, "undecided"),
        ({"curve": "4pl", "robust": True}, "not_with"),
        ({"start": "a=1"}, "start_needs_curve"),
        ({"model": "logit"}, "not_binary"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, code):
    with pytest.raises(SheetfitError) as refusal:
        sheetfit.regress([2.1, 3.9, 6.2, 7.8, 10.1, 12], [1, 2, 3, 4, 5, 6], **options)
    assert refusal.value.code == f"fitting.{code}"


def test_a_curve_names_several_predictors_by_their_headers_in_any_language():
    a, b = np.random.default_rng(4).uniform(1, 5, (2, 12))
    x = {"Unit price": a, "Ads (kr)": b}
    options = {"curve": "=[Unit price]^k*EKSP(0,5*m*Ads)", "start": {"k": 1.234, "m": 1}}
    fit = sheetfit.regress(a**1.5 * np.exp(0.2 * b), x, locale="nb", **options)
    assert fit.parameters == pytest.approx({"k": 1.5, "m": 0.4}, rel=1e-12)


def test_a_curve_without_a_minimum_is_refused():
    x = np.arange(1.0, 9)
    with pytest.raises(SheetfitError, match="did not converge"):
        sheetfit.regress(x**1.2, x, curve="michaelis-menten")


@needs_shared
@pytest.mark.parametrize("name", ["BoxBOD", "Eckerle4", "MGH10", "Rat43"])
def test_nist_sets_from_their_far_start(name):
    sets = json.loads((SHARED / "reference/nist-nonlinear.json").read_text())
    [case] = [case for case in sets if case["name"] == name]
    start = {f"b{number}": value for number, value in enumerate(case["starts"][0], 1)}
    rows = sheetfit.regress(
        case["y"], case["x"], curve="=" + case["formula"], start=start
    ).to_json()["coefficients"]
    assert field(rows, "estimate") == pytest.approx(case["estimates"], rel=1e-8)
    assert field(rows, "standard_error") == pytest.approx(case["standard_errors"], rel=1e-7)


# Logit


def test_logit_agrees_with_statsmodels(capsys, tmp_path):
    frame = customers()
    frame.to_csv(tmp_path / "customers.csv", index=False)
    whole = frame.dropna()
    y = whole["Bought"] == "Yes"
    theirs = sm.Logit(y, dummies(whole, "Age", "Noise", "Region")).fit(disp=0, tol=1e-12)
    xs = [word for name in ("Age", "Months", "Noise", "Region") for word in ("--x", name)]
    asked = ["--y", "Bought", *xs, "--model", "logit", "--predict", "40;480;0;West"]
    report = as_json(capsys, "regress", tmp_path / "customers.csv", *asked)
    assert report["dropped"] == ["Months"]
    rows = [row for row in report["coefficients"] if row["name"] != "Months"]
    for name, expected in (
        ("estimate", theirs.params),
        ("standard_error", theirs.bse),
        ("p", theirs.pvalues),
    ):
        assert field(rows, name) == pytest.approx(expected.tolist(), rel=1e-7)
    assert field(report["odds_ratios"], "upper") == pytest.approx(
        np.exp(theirs.conf_int()[1][1:]).tolist()
    )
    assert [*report["likelihood_ratio"].values()] == pytest.approx(
        [theirs.llr, 4, theirs.llr_pvalue]
    )
    assert report["statistics"]["mcfadden_r_squared"] == pytest.approx(theirs.prsquared)
    assert [[*row.values()][1:] for row in report["classification"]] == theirs.pred_table().tolist()
    expected = theirs.get_prediction([1, 40, 0, 0, 1])
    limits = [report["predictions"][0][end] for end in ("estimate", "lower", "upper")]
    assert limits == pytest.approx([*expected.predicted, *expected.conf_int()[0]])


@pytest.mark.parametrize("outcomes", [(0, 1), (1, 2), (False, True), ("nei", "ja"), ("no", "yes")])
def test_logit_takes_any_two_outcomes_and_counts_ties_in_its_area(outcomes):
    frame = customers()
    is_event, x = (frame["Bought"] == "Yes").to_numpy(), frame["Age"].to_numpy() // 10
    book = book_of([["y", "x"], *([outcomes[int(e)], int(v)] for e, v in zip(is_event, x))])
    fit = book.regress(y="y", x="x", model="logit")
    theirs = sm.Logit(is_event, sm.add_constant(x)).fit(disp=0)
    assert fit.odds_ratios == pytest.approx({"x": np.exp(theirs.params[1])})
    assert (fit.log_likelihood, fit["log_likelihood"]) == pytest.approx([theirs.llf] * 2)
    assert fit.predict(4).estimate == pytest.approx(theirs.predict([1, 4])[0])
    area = (
        stats.mannwhitneyu(x[is_event], x[~is_event]).statistic / is_event.sum() / (~is_event).sum()
    )
    curve = fit.to_json()["roc"]
    drawn = np.trapezoid(field(curve, "true_positive_rate"), field(curve, "false_positive_rate"))
    assert [fit["auc"], drawn] == pytest.approx([area] * 2)


def test_separation_is_named():
    frame = customers()
    frame.loc[frame["Region"] == "West", "Bought"] = "No"
    with pytest.raises(SheetfitError, match="separation: Region: West alone"):
        sheetfit.regress(frame["Bought"], frame[["Age", "Region"]], model="logit")


# Selection


def test_the_chosen_subset_is_fitted_on_the_rows_of_all():
    frame = customers()
    fit = sheetfit.regress(
        frame["Spend"], frame[["Noise", "Age", "Months", "Region"]], select="bic"
    )
    theirs = sm.OLS(frame.dropna()["Spend"], dummies(frame.dropna(), "Age", "Region")).fit()
    assert [subset.terms for subset in fit.subsets[:2]] == [["Age", "Region"], ["Months", "Region"]]
    report = fit.to_json()
    assert field(report["coefficients"], "estimate") == pytest.approx(
        theirs.params.tolist(), rel=1e-10
    )
    assert report["selection"][0]["bic"] == pytest.approx(theirs.bic, rel=1e-10)
    assert "flatter" in report["selection_in_words"][-1]
    both = [fit.predict(point).estimate for point in ([0, 40, 480, "West"], [40, "West"])]
    assert both == pytest.approx([theirs.predict([1, 40, 0, 1])[0]] * 2)


def test_a_selection_says_when_no_term_is_worth_its_place():
    fit = sheetfit.regress([1, 2, 2, 1, 1, 2, 2, 1.1], np.arange(8), select="aic")
    assert (fit.subsets[0].terms, fit.chosen) == ([], ["x"])
    assert "no term" in fit.to_json()["selection_in_words"][0]


def test_models_are_compared_with_several_predictors():
    frame = customers()
    report = sheetfit.regress(frame["Spend"], frame[["Age", "Region"]], model="compare").to_json()
    errors = {}
    for name, logs_y, logs_x in (
        ("linear", 0, 0),
        ("exponential", 1, 0),
        ("logarithmic", 0, 1),
        ("power", 1, 1),
    ):
        x = dummies(
            frame.assign(Age=np.log(frame["Age"]) if logs_x else frame["Age"]), "Age", "Region"
        )
        fitted = sm.OLS(np.log(frame["Spend"]) if logs_y else frame["Spend"], x).fit().fittedvalues
        errors[name] = np.sqrt(
            ((frame["Spend"] - (np.exp(fitted) if logs_y else fitted)) ** 2).sum() / 76
        )
    assert field(report["comparison"], "model") == sorted(errors, key=errors.get)
    assert field(report["comparison"], "standard_error") == pytest.approx(
        sorted(errors.values()), rel=1e-10
    )


# Time


def test_a_forecast_agrees_with_statsmodels_in_any_order_and_with_a_gap():
    frame = sales(pd.date_range("2021-03-31", periods=40, freq="ME")).drop(7)
    shuffled = frame.sample(frac=1, random_state=1)
    report = sheetfit.regress(shuffled["Sales"], shuffled["Date"], season=12, ahead=6).to_json()
    period, y = np.append(frame.index, range(40, 46)), frame["Sales"].to_numpy()
    x = np.column_stack([period, np.eye(12)[period % 12]])
    theirs = sm.OLS(y, x[:39]).fit()
    expected = theirs.get_prediction(x[39:]).summary_frame()
    assert field(report["forecast"], "estimate") == pytest.approx(
        expected["mean"].tolist(), rel=1e-10
    )
    assert field(report["forecast"], "upper") == pytest.approx(
        expected["obs_ci_upper"].tolist(), rel=1e-10
    )
    misses = [y[33:] - sm.OLS(y[:33], x[:33]).fit().predict(x[33:39]), y[33:] - y[21:27]]
    assert field(report["held_back"], "mae") == pytest.approx(
        np.abs(misses).mean(axis=1), rel=1e-10
    )
    statistic = sm.stats.durbin_watson(theirs.resid)
    assert report["order_p"]["p_positive"] == pytest.approx(imhof(statistic, x[:39]), rel=1e-9)


@pytest.mark.parametrize("step", ["MS", "ME", "QS", "QE", "YS", "W", "D", "B", "h", "28D", "BME"])
def test_future_dates_keep_the_step_of_the_data(step):
    dates = pd.date_range("2021-01-29", periods=27, freq=step)
    frame = sales(dates[:24], 4)
    report = sheetfit.regress(frame["Sales"], frame["Date"], season=4, ahead=3).to_json()
    later = dates[24:] + pd.offsets.MonthEnd(0) if step == "BME" else dates[24:]
    serials = (later - pd.Timestamp(date(1899, 12, 30))) / pd.Timedelta(days=1)
    assert field(report["forecast"], "x") == pytest.approx(serials.tolist(), abs=1e-6)
    by_count = sheetfit.regress(frame["Sales"], np.arange(24), season=4, ahead=3).to_json()
    assert field(report["forecast"], "estimate") == pytest.approx(
        field(by_count["forecast"], "estimate")
    )


@pytest.mark.parametrize("x", [None, "Quarter"])
def test_rows_are_periods_where_nothing_tells_the_time(x):
    y = sales(range(12), 4)["Sales"]
    book = book_of(
        [["Quarter", "Sales"], *([f"Q{n % 4 + 1} of {n // 4}", v] for n, v in enumerate(y))]
    )
    columns = np.column_stack([np.arange(13), np.eye(4)[np.arange(13) % 4]])
    expected = sm.OLS(y, columns[:12]).fit().predict(columns[12])[0]
    assert book.regress(y="Sales", x=x, season=4, ahead=1)["ahead_estimate"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("x", "code"),
    [
        ([1, 2, 3, 4, 4, 5, 6, 7], "period_twice"),
        ([202309, 202310, 202311, 202312, 202401, 202402, 202403, 202404], "uneven_periods"),
    ],
)
def test_unclear_periods_are_refused(x, code):
    with pytest.raises(SheetfitError) as refusal:
        sheetfit.regress([3, 1, 4, 1, 5, 9, 2, 6], x, ahead=2)
    assert refusal.value.code == f"fitting.{code}"


def test_the_guides_examples_run(tmp_path, monkeypatch):
    shutil.copytree(WORKBOOKS, tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("docs/models.md", "sh")).splitlines():
        assert cli.run(shlex.split(line)[1:]) == 0, line
    exec("".join(examples("docs/models.md", "python")), {})


# On a sheet

DOSE_RESPONSE = pd.DataFrame(dict(zip(("Response", "Dose"), noisy("4pl"))))
MONTHLY = sales(pd.date_range("2021-03-01", periods=40, freq="MS"))
ALL = ["Age", "Months", "Noise", "Region"]
CASES = {
    "curve": (
        DOSE_RESPONSE,
        {"y": "Response", "x": "Dose", "curve": "4pl", "predict": 2, "solve": 50},
    ),
    "logit": (customers(), {"y": "Bought", "x": ALL, "model": "logit", "predict": "40;480;0;West"}),
    "select": (customers(), {"y": "Spend", "x": ALL, "select": "aic", "predict": "40;480;0;West"}),
    "compare": (customers(), {"y": "Spend", "x": ["Age", "Region"], "model": "compare"}),
    "season": (
        MONTHLY,
        {"y": "Sales", "x": "Date", "season": 12, "ahead": 6, "model": "exponential"},
    ),
}


def reported(case, **more):
    frame, options = CASES[case]
    book = book_from(frame)
    book.regress(**options, **more, to="Report!A1")
    return reopened(book)


def edited_elsewhere(book, tmp_path, cell, value):
    workbook = book.to_openpyxl()
    workbook.worksheets[0][cell] = value
    workbook.save(tmp_path / "edited.xlsx")
    return Book.open(tmp_path / "edited.xlsx")


@pytest.mark.parametrize(
    ("case", "cell", "value"), [("curve", "A5", 90), ("logit", "D5", 3), ("select", "D5", 7)]
)
def test_constants_that_no_longer_fit_are_shown_found_and_refitted(case, cell, value, tmp_path):
    def warnings(book):
        return [text for text in cells_of(book, "Report").values() if "Out of date" in str(text)]

    book = reported(case)
    assert not warnings(book) and not book.check().reports
    edited = edited_elsewhere(book, tmp_path, cell, value)
    assert len(warnings(edited)) == (1 if case == "select" else 2)
    assert edited.check().reports
    edited.refresh()
    assert not warnings(edited) and not edited.check().reports
    book[f"{book.document.workbook.sheets[0].name}!{cell}"] = value  # our own edit refits at once
    assert cells_of(reopened(book), "Report") == pytest.approx(cells_of(edited, "Report"))


def test_the_exact_p_lapses_when_a_value_is_corrected(tmp_path):
    book = reported("season")
    assert Error.NA not in cells_of(book, "Report").values()
    assert Error.NA in cells_of(edited_elsewhere(book, tmp_path, "B5", 150), "Report").values()
    book[f"{book.document.workbook.sheets[0].name}!B5"] = 150
    assert Error.NA not in cells_of(reopened(book), "Report").values()


def test_check_asks_for_a_refresh_when_the_exact_p_has_lapsed(tmp_path):
    book = book_from(CASES["season"][0])
    book.regress("Sales", "Date", diagnostics=True, to="Report!A1")
    assert not reopened(book).check().reports
    edited = edited_elsewhere(book, tmp_path, "B5", 150)
    assert [report.reason.code for report in edited.check().reports] == ["reports.lapsed_p"]
    edited.refresh()
    assert not reopened(edited).check().reports


@pytest.mark.parametrize("language", ["nb", "zh-TW"])
@pytest.mark.parametrize("case", CASES)
def test_each_report_has_a_page_and_constants_in_each_language(case, language):
    frame, options = CASES[case]
    book = book_from(frame)
    fit = book.regress(**options, language=language, values=True, to="Report!A1")
    assert "<svg" in fit.to_html()
    assert not reopened(book).check().reports


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_same(tmp_path):
    books = {case: reported(case, residuals=True) for case in CASES}
    for case, book in books.items():
        book.to_openpyxl().save(tmp_path / f"{case}.xlsx")  # without our results
    resave([tmp_path / f"{name}.xlsx" for name in books], tmp_path / "theirs")
    for case, book in books.items():
        path = tmp_path / "theirs" / f"{case}.xlsx"
        sheet = openpyxl.load_workbook(path, data_only=True)["Report"]
        for cell, ours in cells_of(book, "Report").items():
            theirs = sheet[cell].value
            if sheet[cell].is_date:
                theirs = openpyxl.utils.datetime.to_excel(theirs)
            if type(ours) is float:
                assert theirs == pytest.approx(ours, rel=1e-8, abs=1e-9), (case, cell)
            else:
                assert theirs == (str(ours) if type(ours) is Error else ours), (case, cell)
        assert not Book.open(path).check().reports


@pytest.mark.parametrize(("case", "cell"), [("curve", "B13"), ("logit", "B19")])
def test_solver_finds_the_estimates_again_and_a_refresh_replaces_its_answer(case, cell):
    book = reported(case)
    estimate = book[f"Report!{cell}"]
    book[f"Report!{cell}"] = 1.5 * estimate
    assert any("no longer fit" in str(text) for text in cells_of(book, "Report").values())
    book.solve(sheet="Report")
    assert book[f"Report!{cell}"] == pytest.approx(estimate, rel=1e-4)
    book.refresh()
    assert book[f"Report!{cell}"] == pytest.approx(estimate, rel=1e-12)
