"""Terms, weights, robust errors and calibration, against statsmodels and SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from statsmodels.regression.linear_model import OLS

import sheetfit
from sheetfit import SheetfitError
from tests.reports.books import book_of, reopened


def shop(rows=40):
    """Sales with gaps, a category of words and one of numbers, and a collinear column."""
    random = np.random.default_rng(3)
    price, ads = random.uniform(2, 9, (2, rows))
    frame = pd.DataFrame({"Price": price, "Ads": ads, "Twice": 2 * ads})
    frame["Region"] = np.resize(["East", "North", "South"], rows)
    frame["Quarter"] = np.resize([3, 4, 1, 2], rows)
    frame["Staff"] = random.uniform(1, 5, rows)
    frame["Sales"] = 60 - 3 * price + 2 * ads + frame.Quarter + random.normal(0, price / 3)
    frame.loc[5, "Ads"] = frame.loc[5, "Twice"] = frame.loc[11, "Sales"] = np.nan
    return frame


def book_with(frame):
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return book_of([list(frame), *cells])


def close(expected):
    return pytest.approx(np.asarray(expected, float), rel=1e-8, abs=1e-12)


def column(records, field):
    return [record[field] for record in records]


def assert_agrees(fit, expected, names):
    """The report and the Python result both have the coefficients `names` of statsmodels."""
    report = fit.to_json()
    rows = [row for row in report["coefficients"] if row["standard_error"] is not None]
    own = [row._asdict() for row in fit.coefficients if row.standard_error is not None]
    for table in (rows, own):
        assert column(table, "estimate") == close(expected.params[names])
        assert column(table, "standard_error") == close(expected.bse[names])
        assert column(table, "p") == close(expected.pvalues[names])
    assert [report["statistics"]["r_squared"], fit.r_squared] == close([expected.rsquared] * 2)
    assert report["statistics"]["adjusted_r_squared"] == close(expected.rsquared_adj)
    assert report["anova"][0]["f"] == close(expected.fvalue)


def limits(expected, points, **weights):
    table = expected.get_prediction(pd.DataFrame(points), **weights).summary_frame()
    return table[["mean", "obs_ci_lower", "obs_ci_upper", "mean_ci_lower", "mean_ci_upper"]]


def predicted(records):
    fields = ("estimate", "lower", "upper", "mean_lower", "mean_upper")
    return np.array([[record[field] for field in fields] for record in records])


QUARTERS = [f"C(Quarter)[T.{number}]" for number in (2, 3, 4)]
REGIONS = ["Region[T.North]", "Region[T.South]"]


def test_formulas_categories_and_lags():
    frame = shop()
    x = ["=LN(Price)", "=Price*[Ads]", "Quarter", "Ads", "Twice"]
    fit = book_with(frame).regress("Sales", x, category="Quarter", lag="Sales=2")
    frame["Before"] = frame.Sales.shift(2)
    expected = smf.ols("Sales~np.log(Price)+Price:Ads+C(Quarter)+Ads+Before", frame).fit()
    names = ["Intercept", "np.log(Price)", "Price:Ads", *QUARTERS, "Ads", "Before"]
    assert_agrees(fit, expected, names)
    assert predicted(fit.to_json()["predictions"]) == close(limits(expected, frame[11:12]))


def test_a_product_with_a_category_has_a_term_for_each():
    frame = shop()
    fit = book_with(frame).regress(
        "=LN(Sales)", ["Price", "Region", "=Price*Region"], predict="4;south"
    )
    expected = smf.ols("np.log(Sales)~Price*Region", frame).fit()
    assert_agrees(fit, expected, ["Intercept", "Price", *REGIONS, *(f"Price:{r}" for r in REGIONS)])
    table = limits(expected, {"Price": [4], "Region": ["South"]})
    assert predicted(fit.to_json()["predictions"]) == close(table)
    assert fit.predict([4, "South"]).interval == close(table.iloc[0, 1:3])


def test_a_formula_in_norwegian_may_be_a_category():
    frame = shop()
    fit = book_with(frame).regress("Sales", "=ROT(Price)*0,5", category="=REST(Quarter;2)")
    expected = smf.ols("Sales~I(Price**.5/2)+I(Quarter%2)", frame).fit()
    assert_agrees(fit, expected, list(expected.params.index))


def test_a_range_of_points_is_matched_by_header_and_followed():
    frame = shop()
    book = book_with(frame)
    book["K1"] = [["Ads", "Price"], [3, 4], [None, None], [5, 6]]
    book.regress("Sales", ["=LN(Price)", "Ads"], predict=["7;1", "K1:L4"], to=True)
    book["L4"] = 8
    book = reopened(book)
    assert book.check().reports == []
    fit = book.regress("Sales", ["=LN(Price)", "Ads"], predict=["7;1", "Ark1!K2:L4"], sheet="Ark1")
    expected = smf.ols("Sales~np.log(Price)+Ads", frame).fit()
    table = limits(expected, {"Price": [7, 4, 8], "Ads": [1, 3, 5]})
    report = fit.to_json()
    assert predicted(report["predictions"]) == close(table)
    assert column(report["rows_without_y"], "row") == [13]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("weights", [None, "=1/Price^2", "Staff"])
def test_weights_and_robust_errors(weights, robust, intercept):
    frame = shop()
    x = ["Price", "Ads", "Twice", *["Region"] * intercept]
    point = [4, 5, 10, *["North"] * intercept]
    fit = book_with(frame).regress(
        "Sales", x, weights=weights, robust=robust, intercept=intercept, predict=[point]
    )
    w = {None: 1 + 0 * frame.Price, "=1/Price^2": frame.Price**-2, "Staff": frame.Staff}[weights]
    model = smf.wls("Sales~Price+Ads" + ("+Region" if intercept else "-1"), frame, weights=w)
    expected = model.fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
    names = ["Intercept", "Price", "Ads", *REGIONS] if intercept else ["Price", "Ads"]
    assert_agrees(fit, expected, names)
    new = {"Price": [4], "Ads": [5], "Region": ["North"]}
    table = limits(expected, new, weights=1 / 16 if weights == "=1/Price^2" else 1)
    assert predicted(fit.to_json()["predictions"]) == close(table)
    own = fit.predict(point)
    assert [own.estimate, *own.interval, *own.mean_interval] == close(table.iloc[0])
    assert fit.residuals == close(expected.resid)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("degree", [1, 3])
def test_robust_errors_of_a_polynomial(degree, intercept):
    frame = shop().dropna()
    options = {"model": f"poly:{degree}", "intercept": intercept, "robust": True}
    fit = sheetfit.regress(frame.Sales, frame.Price, weights=frame.Staff, **options)
    terms = "+".join(f"I(Price**{power + 1})" for power in range(degree))
    model = smf.wls(f"Sales~{terms}+{int(intercept)}", frame, weights=frame.Staff)
    expected = model.fit(cov_type="HC3", use_t=True)
    assert_agrees(fit, expected, list(expected.params.index))


DOSE = np.array([0.5, 2, 4, 6, 8, 10, 12])
AREA = np.array([2.1, 5.0, 9.0, 12.6, 17.3, 21.0, 24.7])


def test_a_line_is_inverted_with_the_textbook_interval():
    line, readings = stats.linregress(DOSE, AREA), [13.4, 13.6, 13.2]
    s = np.sqrt(np.sum((AREA - line.intercept - line.slope * DOSE) ** 2) / 5)
    x = (np.mean(readings) - line.intercept) / line.slope
    spread = 1 / 3 + 1 / 7 + (x - DOSE.mean()) ** 2 / (7 * DOSE.var())
    margin = stats.t.ppf(0.975, 5) * s / line.slope * np.sqrt(spread)
    book = book_with(pd.DataFrame({"Dose": DOSE, "Area": AREA}))
    book["E2"] = [["a", *readings], ["b", 20, None, None]]
    fit = book.regress("Area", "Dose", solve=["13,4;13,6;13,2", "E2:H3"])
    report = fit.to_json()
    assert column(report["solutions"], "replicates") == [3, 3, 1]
    for row in report["solutions"][:2]:
        assert [row["x"], row["lower"], row["upper"]] == close([x, x - margin, x + margin])
    assert list(report["limits"].values()) == close([3.3 * s / line.slope, 10 * s / line.slope])
    copy = pickle.loads(pickle.dumps(fit))
    for own in (copy.solve([readings])[0], fit.solve(13.4, replicates=3)):
        assert [own.estimate, *own.interval] == close([x, x - margin, x + margin])


@pytest.mark.parametrize(("x", "model"), [("Dose", "poly:2"), (["Dose", "=Dose^2"], "linear")])
def test_a_polynomial_is_inverted_inside_the_data(x, model):
    frame = pd.DataFrame({"Dose": DOSE, "Area": AREA - DOSE**2 / 20})
    fit = book_with(frame).regress("Area", x, model=model, solve=[10, 99], weights="=1/Area")
    expected = smf.wls("Area~Dose+I(Dose**2)", frame, weights=1 / frame.Area).fit()
    curve = np.polynomial.Polynomial(expected.params)
    root = optimize.brentq(curve - 10, 0, 12, xtol=1e-14)
    _, _, upper, *_ = limits(expected, {"Dose": [root]}, weights=0.1).iloc[0]
    margin = (upper - 10) / curve.deriv()(root)
    report, own = fit.to_json(), fit.solve(10)
    row, beyond = report["solutions"]
    for found in ([row["x"], row["lower"], row["upper"]], [own.estimate, *own.interval]):
        assert found == close([root, root - margin, root + margin])
    assert beyond["x"] is None and "does not reach" in report["solutions_in_words"][1]
    with pytest.raises(SheetfitError, match="does not reach"):
        fit.solve(99)


@pytest.mark.parametrize("model", ["exponential", "logarithmic", "power"])
def test_the_sheet_and_python_invert_a_trendline_alike(model):
    fit = sheetfit.regress(AREA, DOSE, model=model, solve=10)
    [row], own = fit.to_json()["solutions"], fit.solve(10)
    assert [own.estimate, *own.interval] == close([row["x"], row["lower"], row["upper"]])
    assert fit.predict(own.estimate).estimate == close(10)


def test_a_reading_that_a_curve_reaches_twice_has_no_solution():
    fit = sheetfit.regress((DOSE - 6) ** 2 + AREA / 9, DOSE, model="poly:2", solve=10)
    assert fit.to_json()["solutions"][0]["x"] is None
    with pytest.raises(SheetfitError, match="at several"):
        fit.solve(10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "=LN(Price-3)"}, "gives an error in the rows of Ark1!A2"),
        ({"x": "=LN(Prise)"}, "Price"),
        ({"x": "=Price-AVERAGE(Price)"}, "one row at a time"),
        ({"x": "Price", "lag": "Sales"}, "number of rows"),
        ({"x": "=Price*"}, "cannot be read"),
        ({"x": "=2"}, "over headers"),
        ({"x": "Price", "weights": "=Price-3"}, "above zero"),
        ({"x": "Price", "weights": "Region"}, "are text"),
        ({"x": "=LN(Price)", "predict": -1}, "has no value at -1"),
        ({"x": "=LN(Price)", "predict": "A1:C4", "solve": "Z1:Z3"}, "no complete row"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(SheetfitError, match=message):
        book_with(shop()).regress("Sales", **options)


def test_labels_are_the_first_values_of_arrays():
    fit = sheetfit.regress(["Area", *AREA], ["Dose", *DOSE], labels=True)
    assert fit.coefficients[1][:2] == ("Dose", close(stats.linregress(DOSE, AREA).slope))
    with pytest.raises(SheetfitError, match="begins with its name"):
        sheetfit.regress(AREA, DOSE, labels=True)


def test_a_fit_of_arrays_keeps_the_values_that_it_was_given():
    y = AREA.copy()
    fit = sheetfit.regress(y, DOSE)
    y[:] = 0
    assert [fit.slope, fit["b_0"]] == close([stats.linregress(DOSE, AREA).slope] * 2)


def test_a_comparison_counts_as_one_or_zero():
    frame = shop()
    fit = book_with(frame).regress("Sales", ['=IF(Region="north",Price,0)', "=Price>5"])
    expected = smf.ols('Sales~I(Price*(Region=="North"))+I(1*(Price>5))', frame).fit()
    assert_agrees(fit, expected, list(expected.params.index))


def test_the_checks_of_a_weighted_fit_judge_the_weighted_residuals():
    frame = shop().dropna()
    fit = book_with(frame).regress("Sales", ["Price", "Ads"], weights="Staff", diagnostics=True)
    weighted = smf.wls("Sales~Price+Ads", frame, weights=frame.Staff).fit()
    influence = OLS(weighted.model.wendog, weighted.model.wexog).fit().get_influence()
    report = fit.to_json()
    assert column(report["points"], "leverage") == close(influence.hat_matrix_diag)
    assert column(report["points"], "cook") == close(influence.cooks_distance[0])
    assert report["normality"]["jarque_bera"] == close(stats.jarque_bera(weighted.wresid).statistic)
    frame = frame.assign(Square=weighted.fittedvalues**2)
    bent = smf.wls("Sales~Price+Ads+Square", frame, weights=frame.Staff).fit()
    assert report["pattern"]["bend_p"] == close(bent.pvalues["Square"])


def test_a_row_without_y_is_predicted_with_its_own_weight():
    frame = shop()
    report = book_with(frame).regress("Sales", "Price", weights="Staff").to_json()
    expected = smf.wls("Sales~Price", frame, weights=frame.Staff).fit()
    table = limits(expected, frame[11:12], weights=frame.Staff[11])
    assert predicted(report["predictions"]) == close(table)
