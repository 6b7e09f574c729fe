"""SLOPE, LINEST and their families."""

import subprocess
import sys

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.stats import linregress

from sheetfit.engine.model.formulas import Mode
from sheetfit.values import Error
from tests.functions.filling import assert_fills_as_lone_cells, close_to
from tests.places import ROOT
from tests.sheets import Cells, calc

rng = np.random.default_rng(1)
X = rng.uniform(2, 15, (40, 3)).round(2)
Y = (X @ [2, -1, 0.5] + rng.normal(40, 2, 40)).round(2)
DATA = {"A1": Y.tolist(), "B1": X.tolist()}


def spoiled(values, **changes):
    return [changes.get(f"r{row}", value) for row, value in enumerate(values.tolist(), 1)]


MESSY = {
    "A1": spoiled(Y, r9=None, r14="n/a", r17=-1.0, r33=Error.NA),
    "B1": spoiled(X[:, 0], r1=5.0, r2=5.0, r3=5.0, r22=True, r37=Error.REF),
    "C1": X[:, 1].tolist(),
}


def test_two_array_functions_agree_with_scipy():
    x = X[:, 0]
    line = linregress(x, Y)
    residuals = Y - line.intercept - line.slope * x
    expected = {
        "SLOPE(": line.slope,
        "INTERCEPT(": line.intercept,
        "CORREL(": line.rvalue,
        "PEARSON(": line.rvalue,
        "RSQ(": line.rvalue**2,
        "STEYX(": np.sqrt(residuals @ residuals / 38),
        "FORECAST(7,": line.intercept + 7 * line.slope,
        "COVAR(": np.cov(x, Y, ddof=0)[0, 1],
        "COVARIANCE.S(": np.cov(x, Y)[0, 1],
    }
    for ranges in "A1:A40,B1:B40", "A:A,B:B":
        ours = {start: calc(f"={start}{ranges})", **DATA) for start in expected}
        assert ours == approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('=SLOPE({1,"9",3,5},{1,5,2,3})', 2),
        ("=SLOPE({1,3,5},{1;2;3})", 2),
        ("=SLOPE({1,#REF!},{1,2,3})", Error.NA),
        ('=SLOPE({1,"a",#REF!},{1,#NUM!,3})', Error.NUM),
        ("=SLOPE({#NULL!,1,3},{#REF!,1,2})", 2),
        ("=SLOPE({1,2,3},{0.1,0.1,0.1})", Error.DIV0),
        ("=CORREL({0.1,0.1,0.1},{1,2,3})", Error.DIV0),
        ("=STEYX({1,2},{1,3})", Error.DIV0),
        ("=COVARIANCE.P(5,TRUE)", 0),
        ("=COVARIANCE.S(5,1)", Error.DIV0),
        ("=FORECAST(#NAME?,{1,2},{1,2,3})", Error.NAME),
        ("=FORECAST({3,4},{1,3},{1,2})", [[5, 7]]),
        ("=LINEST({1;3;5})", [[2, -1]]),
        ("=LINEST({1,3,5},{1;2;3})", Error.REF),
        ("=LINEST({1,#N/A,5})", Error.VALUE),
        ("=LINEST({1,3,5},,#N/A)", Error.VALUE),
        ("=LINEST(A:A,B:D)", Error.VALUE),
        ("=LINEST({1;3;8},{2;2;2})", [[0, 4]]),
        ("=LINEST({2;5;10;17},{1;2;3;4}^{1,2})", [[1, 0, 1]]),
        ("=LINEST({1,3,5},,,TRUE)", [[2, -1], [0, 0], [1, 0], [Error.NUM, 1], [8, 0]]),
        ("=LOGEST({1,0,5})", Error.NUM),
        ("=TREND({1;3;5},,{4,5;6,7})", [[7, 9], [11, 13]]),
        ("=TREND(A1:A40,B1:D40,{1,2})", Error.REF),
    ],
)
def test_shapes_and_errors_follow_excel(formula, expected):
    assert calc(formula, **DATA) == expected


@pytest.mark.parametrize("const", [True, False])
@pytest.mark.parametrize("name", ["LINEST", "LOGEST"])
def test_the_table_agrees_with_statsmodels(name, const):
    fit = sm.OLS(np.log(Y) if name == "LOGEST" else Y, sm.add_constant(X) if const else X).fit()
    coefficients = [*fit.params[::-1], *[0] * (not const)]
    expected = [
        list(np.exp(coefficients)) if name == "LOGEST" else coefficients,
        [*fit.bse[::-1], *[Error.NA] * (not const)],
        [fit.rsquared, np.sqrt(fit.scale), Error.NA, Error.NA],
        [fit.fvalue, fit.df_resid, Error.NA, Error.NA],
        [fit.ess, fit.ssr, Error.NA, Error.NA],
    ]
    for data in "A1:A40,B1:D40", "TRANSPOSE(A1:A40),TRANSPOSE(B1:D40)":
        table = calc(f"={name}({data},{const},TRUE)", **DATA)
        assert table == close_to(expected, rel=1e-10)


def test_growth_gives_the_exponential_fit_at_new_points():
    fit = sm.OLS(np.log(Y), sm.add_constant(X)).fit()
    expected = np.exp(fit.predict([[1, 1, 2, 3], [1, 4, 5, 6]]))
    assert np.ravel(calc("=GROWTH(A1:A40,B1:D40,{1,2,3;4,5,6})", **DATA)) == approx(expected)


def test_a_blank_new_x_spoils_an_array_but_not_the_first_value_of_a_plain_formula():
    cells = Cells(A1=list(range(2, 402, 2)), B1=[7, None])
    cells.put("D1", "=TREND(A1:A200,,B1:B2)", Mode.PLAIN)
    cells.put("E1:E2", "=TREND(A1:A200,,B1:B2)", Mode.ARRAY)
    assert cells["D1:E1"] == [[14, Error.VALUE]]


RANGES = [
    "A{r}:A{w},B{r}:B{w}",
    "A$1:A{r},B$1:B{r}",
    "A{r}:A$40,B{r}:B$40",
    "A{r}:A{w},C$1:C$6",
    "A$1:A$6,B{r}:B{w}",
]


@pytest.mark.parametrize("data", [DATA, MESSY], ids=["clean", "messy"])
@pytest.mark.parametrize("ranges", RANGES)
@pytest.mark.parametrize(
    "formula",
    [
        "=SLOPE(%)",
        "=STEYX(%)",
        "=COVARIANCE.S(%)",
        "=FORECAST(C{r},%)",
        "=TREND(%,C{r})",
        "=GROWTH(%,C{r},FALSE)",
        "=LOGEST(%)",
        "=SUM(IFERROR(LINEST(%,TRUE,TRUE),0))",
        "=INDEX(LINEST(%,TRUE,TRUE),1+MOD(ROW(),5),1+MOD(ROW(),2))",
    ],
)
def test_a_filled_formula_gives_what_its_cells_would(formula, ranges, data):
    assert_fills_as_lone_cells(formula.replace("%", ranges), 40, **data)


@pytest.mark.parametrize(
    "formula",
    [
        "=TREND(A$1:A{r},,ROW()+1)",
        "=TREND(A{r}:A$40,,1)",
        "=TREND(A{r}:A{w},B{r}:C{w},B{r}:C{r})",
        "=TREND(A$1:A{w},B$1:C{w},B{r}:C{r})",
        "=TREND(A$1:A{r},B$1:B{r})",
        "=LINEST(A$1:A$40,B$1:B$40,C{r}>8)",
    ],
)
def test_other_filled_fits_give_what_their_cells_would(formula):
    assert_fills_as_lone_cells(formula, 30, **DATA)


def test_growing_ranges_are_fitted_in_one_pass():
    rows = 60_000
    x = np.arange(rows) % 97
    y = 3 * x + np.random.default_rng(2).normal(size=rows)
    cells = Cells(A1=y.tolist(), B1=x.tolist())
    cells[f"C1:C{rows}"] = "=SLOPE(A$1:A1,B$1:B1)"
    cells[f"D1:D{rows}"] = "=TREND(A$1:A1,B$1:B1,0)"
    assert cells[f"C{rows}:D{rows}"] == [approx(list(linregress(x, y)[:2]), rel=1e-9)]


def test_regression_does_not_import_scipy():
    code = (
        "import sys; from tests.sheets import calc\n"
        "calc('=LINEST({1,2,4},,,TRUE)*STEYX({1,2,4},{1,2,3})*STDEV(1,2)')\n"
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
