"""`complete` on layouts that admit two readings. Expected values are SciPy's and NumPy's."""

import numpy as np
import pytest
from scipy import stats

import sheetfit
from tests.completion.test_completing import FIT, A, B, X, Y, Z, column, reasons, sheet

OTHER = stats.linregress(Z, Y)


@pytest.mark.parametrize(
    "headers",
    [("Pris (1000 kr)", "Kjørelengde"), ("Exam score", "Study hours"), ("銷售額", "廣告費")],
)
def test_a_usual_cause_and_outcome_say_which_is_y(headers):
    book = sheet({"D2": "Slope"}, headers, (Y, X))
    book.complete()
    assert book["E2"] == pytest.approx(B)


def test_a_cell_names_the_dependent_variable():
    book = sheet({"D2": [["Dependent variable", "Foo"], ["Slope", None]]}, ("Foo", "Bar"), (Y, X))
    book.complete()
    assert book["E3"] == pytest.approx(B)


def test_tables_side_by_side_may_start_in_different_rows():
    book = sheet({"E2": [["x", "y"]], "E3": np.transpose([Z, Y]), "A13": "Slope", "E13": "Slope"})
    book.complete()
    assert [book["B13"], book["F13"]] == pytest.approx([B, OTHER.slope])


def two_groups(cells):
    book = sheetfit.open()
    book["A1"] = [["Men", None, None, "Women", None], ["x", "y", None, "x", "y"]]
    book.fill({"A3": np.transpose([X, Y]), "D3": np.transpose([Z, Y]), **cells})
    return book


def test_a_repeated_title_says_which_table():
    book = two_groups({"A13": ["Results for women", "Slope"], "A17": ["Results for men", "Slope"]})
    book.complete()
    assert [book["B14"], book["B18"]] == pytest.approx([OTHER.slope, B])


def test_the_same_label_twice_by_one_table_is_left():
    completion = two_groups({"H3": "Slope", "H14": "Slope"}).complete()
    assert reasons(completion) == dict.fromkeys(("I3", "I14"), "completion.which_table")


def test_an_error_column_may_be_squared():
    book = sheet({"C1": [["Predicted", "Error"]]})
    assert reasons(book.complete()) == {"D2:D9": "completion.which_error"}
    book["E1"] = "Squared error"
    book.complete()
    assert column(book, "D2:D9") == pytest.approx(Y - A - B * X)


def test_a_forecast_beside_dates_needs_a_word_for_the_line():
    book = sheet({"C1": "Forecast"}, ("Month", "Demand"))
    assert reasons(book.complete()) == {"C2:C9": "completion.which_forecast"}
    book["F1"] = "Use a linear trend"
    book.complete()
    assert column(book, "C2:C9") == pytest.approx(A + B * X)


@pytest.mark.parametrize(
    ("remark", "label", "reason"),
    [
        ("Fit a line through the origin", "Slope", "other_fit"),
        ("Regress ln(y) on x", "Intercept", "other_fit"),
        ("Regression of X on Y", "Slope", "other_fit"),
        ("剔除離群值後", "相關係數", "other_fit"),
        ("Ensidig test", "p-verdi", "other_test"),
        ("H0: β1 = 1", "t statistic", "other_test"),
        ("Used cars", "Predicted y at 12000 km", "distant_x"),
    ],
)
def test_a_remark_that_changes_the_method_leaves_the_blank(remark, label, reason):
    completion = sheet({"D3": remark, "D5": label}).complete()
    assert completion.filled == []
    assert reasons(completion)["E5"] == f"completion.{reason}"


@pytest.mark.parametrize(
    "cells", [{"C1": "ŷ = -14x + 300"}, {"C1": "Predicted", "F4": "Use y = 300 - 14x"}]
)
def test_a_typed_equation_is_used(cells):
    book = sheet(cells)
    book.complete()
    assert column(book, "C2:C9") == pytest.approx(300 - 14 * X)


def test_a_standard_error_after_each_coefficient_is_its_own():
    book = sheet({"D2": ["Slope", "Standard error", "Intercept", "Standard error"]})
    book.complete()
    assert column(book, "E2:E5") == pytest.approx([B, FIT.stderr, A, FIT.intercept_stderr])


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("1. What is the slope of the regression line?", B),
        ("c) Finn konstantleddet", A),
        ("（3）相關係數：", FIT.rvalue),
        ("Variable cost per hour (slope)", B),
        ("Estimate y for x = 5", A + 5 * B),
        ("Sample covariance of x and y", np.cov(X, Y)[0, 1]),
    ],
)
def test_a_question_is_a_label(label, expected):
    book = sheet({"D4": label})
    book.complete()
    assert book["E4"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "label", ["Correlation (R²)", "Model 1: x only", "Sum of x and y", "Predicted y at 40,000"]
)
def test_a_label_with_two_readings_gets_no_number(label):
    assert sheet({"D4": label}).complete().filled == []


def test_an_arrow_points_to_the_cell_on_the_left():
    book = sheet({"E4": "← slope"})
    book.complete()
    assert [book["D4"], book["F4"]] == [pytest.approx(B), None]


def test_a_list_with_the_intercept_names_the_predictors():
    book = sheet(
        {"F2": ["Konstantledd", "Areal", "Alder"]}, ("Areal", "Alder", "Pris (y)"), (X, Z, Y)
    )
    book.complete()
    expected = np.linalg.lstsq(np.column_stack([np.ones_like(X), X, Z]), Y)[0]
    assert column(book, "G2:G4") == pytest.approx(expected)


def test_a_calibration_gives_the_unknown():
    cells = {
        "D2": [["Slope", None], ["Absorbance of unknown", 200]],
        "D4": "Concentration of unknown",
    }
    book = sheet(cells, ("Concentration", "Absorbance"))
    book.complete()
    assert book["E4"] == pytest.approx((200 - A) / B)
