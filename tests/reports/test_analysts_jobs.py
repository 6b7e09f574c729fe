"""Options of `regress` in combination: many curves and logits, forecasts with other predictors."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import sheetfit
from sheetfit import SheetfitError
from tests.reports.books import cells_of, reopened
from tests.reports.test_model_kinds import SHAPES, book_from, edited_elsewhere, noisy, scipy_fit


def compounds():
    parts = [(name, *noisy("4pl", seed)) for seed, name in enumerate(["A 1", "B", "C"])]
    frames = [pd.DataFrame({"Response": y, "Dose": x, "Compound": name}) for name, y, x in parts]
    return pd.concat([frames[0], frames[1][:3], frames[2]], ignore_index=True)


def shoppers():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"Age": random.integers(20, 70, 120), "Shop": ["N", "S"] * 60})
    frame["Member"] = random.random(120) < 0.5
    frame["Bought"] = 1 * (random.random(120) < frame.Age / 90)
    frame["Spend"] = frame.Age + 30 * frame.Member + random.normal(size=120)
    return frame


def is_marked(book):
    return any("Out of date" in str(text) for text in cells_of(book, "Report").values())


def test_a_curve_for_each_compound_agrees_with_scipy():
    frame, (function, start, _) = compounds(), SHAPES["4pl"]
    fits = book_from(frame).regress(y="Response", x="Dose", curve="4pl", by="Compound", solve=50)
    table, report = fits.to_frame(), pickle.loads(pickle.dumps(fits)).to_json()
    assert "too few rows" in table.remark[1] and report["summary"][1]["EC50"] is None
    for row in 0, 2:
        own = frame[(frame.Compound == table.group[row])]
        expected, covariance = scipy_fit(function, own.Dose + 1e-300, own.Response, start)
        for found in table.iloc[row], report["summary"][row]:
            assert found["EC50"] == pytest.approx(expected[2], 1e-6)
            assert found["EC50 standard_error"] == pytest.approx(covariance[2, 2] ** 0.5, 1e-5)
        for name in "Hill p", "r_squared", "standard_error":
            assert report["summary"][row][name] == pytest.approx(table[name][row])
        assert function(report["fits"][row]["solutions"][0]["x"], *expected) == pytest.approx(50)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_logit_for_each_shop_agrees_with_statsmodels(intercept):
    frame = shoppers()
    fits = sheetfit.regress(
        frame.Bought, frame[["Age"]], by=frame.Shop, model="logit", intercept=intercept
    )
    for row, (_, own) in enumerate(frame.groupby("Shop")):
        expected = smf.logit(f"Bought ~ Age + {intercept:d}", own).fit(disp=0)
        for found in fits.to_frame().iloc[row], fits.to_json()["summary"][row]:
            figures = [found[f"Age{end}"] for end in ("", " standard_error", " p")]
            figures.append(found["log_likelihood"])
            wanted = [expected.params.Age, expected.bse.Age, expected.pvalues.Age, expected.llf]
            assert figures == pytest.approx(wanted, 1e-6)


def test_a_fault_in_the_curve_stops_all_fits():
    with pytest.raises(SheetfitError, match="no starting value"):
        book_from(compounds()).regress(y="Response", x="Dose", curve="=a*x", by="Compound")


def test_many_curves_are_marked_and_refitted(tmp_path):
    book = book_from(compounds())
    book.regress(y="Response", x="Dose", curve="4pl", by="Compound", to="Report!A1")
    assert not is_marked(reopened(book)) and not reopened(book).check().reports
    edited = edited_elsewhere(book, tmp_path, "A5", 90)
    assert is_marked(edited) and edited.check().reports
    edited.refresh()
    assert not is_marked(edited) and not edited.check().reports


@pytest.mark.parametrize(
    "options",
    [
        {"y": "Spend", "x": ["Age", "Member"], "select": "aic"},
        {"y": "Spend", "x": "Age", "by": "Member"},
        {"y": "Member", "x": "Age", "model": "logit"},
        {"y": ["Member", "Bought"], "x": ["Age", "Shop"], "model": "logit"},
    ],
)
def test_a_flipped_logical_marks_the_report(options, tmp_path):
    frame = shoppers()
    book = book_from(frame)
    book.regress(**options, to="Report!A1")
    assert not is_marked(reopened(book))
    assert is_marked(edited_elsewhere(book, tmp_path, "C5", not frame.Member[3]))


def test_a_forecast_takes_other_predictors_from_the_rows_to_come():
    frame = shoppers()[:30].assign(Week=np.arange(1, 31), Season=np.arange(30) % 3)
    expected = smf.ols("Spend ~ Week + C(Season) + np.log(Age) + Member", frame[:27]).fit()
    frame.loc[27:, "Spend"] = np.nan
    options = {"y": "Spend", "x": ["Week", "=LN(Age)", "Member"], "season": 3}
    forecast = book_from(frame).regress(**options, ahead=3).to_json()["forecast"]
    wanted = expected.get_prediction(frame[27:]).summary_frame()
    assert [row["upper"] for row in forecast] == pytest.approx(list(wanted.obs_ci_upper), 1e-9)
    with pytest.raises(SheetfitError, match="period 4 ahead"):
        book_from(frame).regress(**options, ahead=4)


def test_groups_are_found_when_the_data_lie_in_rows():
    frame, book = shoppers()[["Shop", "Age", "Spend"]][:20], sheetfit.open()
    book["A1:U3"] = [[name, *column.tolist()] for name, column in frame.items()]
    slopes = [np.polyfit(own.Age, own.Spend, 1)[0] for _, own in frame.groupby("Shop")]
    summary = book.regress(y="Spend", x="Age", by="Shop").to_json()["summary"]
    assert [row["Age"] for row in summary] == pytest.approx(slopes)
