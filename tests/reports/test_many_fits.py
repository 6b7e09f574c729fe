"""A fit for each group or each y, and the life of the further reports on a sheet."""

import pickle
import shutil

import numpy as np
import openpyxl
import pytest
import statsmodels.formula.api as smf

import sheetfit
from sheetfit import Error
from sheetfit.reports.sheet import records
from sheetfit.reports.sheet.guard_formulas import is_raised
from tests.libreoffice import resave
from tests.reports.books import EVERYTHING, as_json, assert_same_cells, cells_of, reopened
from tests.reports.test_terms import book_with, close, column, shop
from tests.tables import put


def with_faults():
    """Groups with too few rows, with a constant predictor, and with no complete row."""
    frame = shop(60)
    frame.loc[[0, 1], "Region"] = "Tiny"
    frame.loc[frame.Region == "South", "Ads"] = 0.0
    frame.loc[5, ["Region", "Ads"]] = "Void", np.nan
    return frame


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("weights", [None, "Staff"])
def test_each_group_agrees_with_statsmodels(weights, robust, intercept):
    frame = with_faults()
    options = {"weights": weights, "robust": robust, "intercept": intercept}
    fits = book_with(frame).regress("Sales", ["Ads", "=LN(Price)"], by="Region", **options)
    report, table = fits.to_json(), fits.to_frame()
    assert column(report["fits"], "group") == ["Tiny", "South", "East", "North", "Void"]
    for fit, row, own in zip(report["fits"], report["summary"], table.to_dict("records")):
        if fit["group"] in ("Tiny", "Void"):
            assert fit["error"] in row["remark"] and np.isnan(own["r_squared"])
            continue
        rows = frame[frame.Region == fit["group"]]
        terms = "np.log(Price)" if fit["group"] == "South" else "Ads+np.log(Price)"
        model = smf.wls(
            f"Sales~{terms}+{int(intercept)}", rows, weights=rows.Staff if weights else 1
        )
        expected = model.fit(cov_type="HC3" if robust else "nonrobust", use_t=True)
        figures = [part.iloc[-1] for part in (expected.params, expected.bse, expected.pvalues)]
        assert [fit["coefficients"][-1][f] for f in ("estimate", "standard_error", "p")] == close(
            figures
        )
        figures += [expected.rsquared, expected.rsquared_adj, expected.scale**0.5, expected.nobs]
        names = [f"LN(Price){end}" for end in ("", " standard_error", " p")]
        names += ["r_squared", "adjusted_r_squared", "standard_error", "observations"]
        for found in (row, own):
            assert [found[name] for name in names] == close(figures)


def test_several_ys_from_the_command(tmp_path, capsys):
    frame = shop()
    frame.to_csv(path := tmp_path / "shop.csv", index=False)
    report = as_json(
        capsys, "regress", path, "--y", "Sales", "--y", "Ads", "--x", "Price", "--x", "Region"
    )
    for fit, row, y in zip(report["fits"], report["summary"], ("Sales", "Ads"), strict=True):
        expected = smf.ols(f"{y}~Price+Region", frame).fit().params
        assert (fit["y"]["name"], fit["group"]) == (y, None)
        assert [fit["coefficients"][1]["estimate"], row["Price"]] == close([expected["Price"]] * 2)


def test_a_lag_stays_within_its_group():
    frame = shop()
    table = book_with(frame).regress("Sales", lag={"Sales": 1}, by="Region").to_frame()
    frame["Before"] = frame.groupby("Region").Sales.shift()
    slopes = [
        smf.ols("Sales~Before", rows).fit().params.iloc[1] for _, rows in frame.groupby("Region")
    ]
    assert list(table["Sales (t-1)"]) == close(slopes)


@pytest.mark.parametrize("by", ["Region", "Quarter"])
def test_arrays_are_grouped_and_the_result_is_pickled(by):
    frame = shop()
    fits = pickle.loads(pickle.dumps(sheetfit.regress(frame.Sales, frame.Price, by=frame[by])))
    slopes = [smf.ols("Sales~Price", rows).fit().params["Price"] for _, rows in frame.groupby(by)]
    assert list(fits.to_frame()["Price"]) == close(slopes)
    assert [fit.result.slope for fit in fits.fits] == close(slopes)
    assert column(fits.to_json()["summary"], "Price") == close(slopes)


REPORTS = {
    "terms": {"x": ["=LN(Price)", "=Ads*Region"], "category": "Quarter", "lag": "Sales=1"},
    "weights": {"x": ["Price", "Region"], "weights": "=1/Price", "robust": True, **EVERYTHING},
    "robust": {"x": "Price", "robust": True, "predict": 3, "diagnostics": True, "explain": True},
    "calibration": {"x": "Price", "model": "poly:2", "solve": ["55;56", "G2:G4"]},
    "groups": {"x": ["Price", "Ads"], "by": "Region", "robust": True},
    "ys": {"y": ["Sales", "Ads"], "x": ["Price", "Region"], "by": "Quarter", "weights": "Staff"},
}


def book_with_report(name, **options):
    book = book_with(with_faults() if name == "groups" else shop(60))
    book.regress(**{"y": "Sales", **REPORTS[name]}, **options, to=True)
    return book


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize("name", REPORTS)
def test_a_report_is_checked_and_follows_new_rows(name, values):
    book = reopened(book_with_report(name, values=values))
    assert book.check().reports == []
    book["Ark1!A62"] = [[5.5, 3.5, 7, "West", 2, 2.5, 51], [4, 3, 6, "West", 1, 2, 57]]
    book["Ark1!A9"] = 6.25
    fresh = book_with_report(name)
    book = reopened(book)
    assert book.check().reports == []
    assert book["Regression!A1:F12"] != fresh["Regression!A1:F12"]


@pytest.mark.parametrize("name", REPORTS)
def test_the_mark_is_raised_by_what_formulas_cannot_follow(name):
    document = book_with_report(name).document
    guard = records.load(document)[0].guard(document)
    put(document, "A9", [[6.25]])
    assert is_raised(document.workbook, guard) is (name == "groups")  # it may mend a group
    put(document, "G20", [[None]])
    assert is_raised(document.workbook, guard)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_same(tmp_path):
    books = {name: book_with_report(name) for name in REPORTS}
    for name, book in books.items():
        book.to_openpyxl().save(tmp_path / f"{name}.xlsx")  # without our results
    resave([tmp_path / f"{name}.xlsx" for name in books], tmp_path / "theirs")
    for name, book in books.items():
        path = tmp_path / "theirs" / f"{name}.xlsx"
        rows = openpyxl.load_workbook(path, data_only=True)["Regression"].rows
        theirs = {c.coordinate: c.value for row in rows for c in row if c.value not in (None, "")}
        ours = {cell: str(v) if type(v) is Error else v for cell, v in cells_of(book).items()}
        assert_same_cells(theirs, ours)
