"""pandas objects are paired by index or refused, and a Categorical is a category."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sheetfit

rng = np.random.default_rng(3)
FRAME = pd.DataFrame(rng.uniform(1, 9, (12, 3)), columns=["a", "b", "y"])
FRAME["q"] = pd.Categorical([1, 2, 3] * 4)
SHUFFLED = FRAME.sample(frac=1, random_state=1)
LINE = stats.linregress(FRAME.a, FRAME.y)
PLANE = np.linalg.lstsq(np.c_[np.ones(12), FRAME.a, FRAME.b], FRAME.y)[0]
AT_POINTS = PLANE[0] + PLANE[1] * FRAME.a + PLANE[2] * FRAME.b

SLOPES = {
    "slope": sheetfit.slope,
    "linest": lambda y, x: sheetfit.linest(y, x)[0],
    "forecast": lambda y, x: np.diff(sheetfit.forecast([0, 1], y, x))[0],
    "trend": lambda y, x: np.diff(sheetfit.trend(y, x, [0, 1]))[0],
    "regress": lambda y, x: sheetfit.regress(y, x).slope,
    "mapping": lambda y, x: sheetfit.regress(y, {"a": x}).slope,
    "frame": lambda y, x: sheetfit.regress(y.to_frame(), x.to_frame()).slope,
}


@pytest.mark.parametrize("call", SLOPES)
def test_the_same_labels_in_another_order_are_paired(call):
    assert SLOPES[call](SHUFFLED.y, FRAME.a) == pytest.approx(LINE.slope)


@pytest.mark.parametrize("call", SLOPES)
@pytest.mark.parametrize(
    ("y", "x"),
    [
        (FRAME.y[1:], FRAME.a[:-1]),
        (FRAME.y.set_axis([0, 1] * 6), FRAME.a.set_axis([1, 0] * 6)),
        (FRAME.y.set_axis(pd.date_range("2024", periods=12)), FRAME.a),
    ],
)
def test_other_indexes_are_refused(call, y, x):
    with pytest.raises(sheetfit.SheetfitError, match="paired by index"):
        SLOPES[call](y, x)


def test_columns_in_a_list_are_paired_unless_y_has_no_index():
    columns = [SHUFFLED.a, FRAME.b]
    assert sheetfit.linest(FRAME.y, columns) == pytest.approx(PLANE[::-1])
    assert sheetfit.regress(FRAME.y, columns).slope == pytest.approx(PLANE[1])
    with pytest.raises(sheetfit.SheetfitError, match="may follow either"):
        sheetfit.linest(list(FRAME.y), columns)


def test_fitted_values_follow_x():
    assert sheetfit.trend(SHUFFLED.y, FRAME[["a", "b"]]) == pytest.approx(AT_POINTS)


@pytest.mark.parametrize("x", [FRAME[["a", "b"]], [FRAME.a, FRAME.b]])
@pytest.mark.parametrize("new_x", [FRAME[["b", "y", "a"]], [SHUFFLED.b, FRAME.a]])
def test_new_points_are_matched_by_name(x, new_x):
    assert sheetfit.trend(FRAME.y, x, new_x) == pytest.approx(AT_POINTS)


def test_rows_to_predict_at_are_matched_by_name():
    rows = [row for _, row in FRAME[["b", "a"]][:2].iterrows()]
    plane, line = sheetfit.regress(FRAME.y, FRAME[["a", "b"]]), sheetfit.regress(FRAME.y, FRAME.a)
    assert [p.estimate for p in plane.predict(rows)] == pytest.approx(list(AT_POINTS[:2]))
    assert line.predict(rows[0]).estimate == pytest.approx(LINE.intercept + LINE.slope * FRAME.a[0])


@pytest.mark.parametrize("tool", ["correlation", "covariance", "t-test-paired", "anova-two-factor"])
def test_tools_that_pair_values_go_by_index(tool):
    expected = sheetfit.analyze(tool, FRAME[["a", "b"]]).to_json()
    assert sheetfit.analyze(tool, FRAME.a, SHUFFLED.b).to_json() == expected
    with pytest.raises(sheetfit.SheetfitError, match="paired by index"):
        sheetfit.analyze(tool, FRAME.a[:6], FRAME.b[6:])


def test_independent_samples_need_no_common_index():
    one, other = FRAME.a[:5], FRAME.a[5:]
    result = sheetfit.analyze("t-test-equal", one, other)
    assert result["t"] == pytest.approx(stats.ttest_ind(one, other).statistic)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sheetfit.slope(FRAME.y, FRAME.q),
        lambda: sheetfit.linest(FRAME.y, FRAME[["a", "q"]]),
        lambda: sheetfit.regress(FRAME.q, FRAME.a),
        lambda: sheetfit.analyze("correlation", FRAME),
    ],
)
def test_a_categorical_is_no_amount(call):
    with pytest.raises(sheetfit.SheetfitError, match="holds categories"):
        call()


@pytest.mark.parametrize("kind", [int, float, str])
@pytest.mark.parametrize("pack", [pd.DataFrame, dict, lambda columns: list(columns.values())])
def test_a_categorical_gets_a_term_for_each_category_but_one(kind, pack):
    fit = sheetfit.regress(FRAME.y, pack({"a": FRAME.a, "q": FRAME.q.cat.rename_categories(kind)}))
    design = np.c_[np.ones(12), FRAME.a, FRAME.q == 2, FRAME.q == 3]
    expected = np.linalg.lstsq(design, FRAME.y)[0]
    assert [term.estimate for term in fit.coefficients] == pytest.approx(expected)
    assert fit.predict([5, kind(3)]).estimate == pytest.approx(expected @ [1, 5, 0, 1])


@pytest.mark.parametrize("kind", [int, str])
def test_the_base_is_the_first_declared_category_that_is_used(kind):
    q = FRAME.q.cat.set_categories([9, 4, 3, 1, 2]).cat.rename_categories(kind)
    q[0] = kind(4)
    fit = sheetfit.regress(FRAME.y.where(FRAME.index > 0), {"q": q})
    means = FRAME.y[1:].groupby(FRAME.q[1:].astype(int)).mean()
    expected = [means[3], means[1] - means[3], means[2] - means[3]]
    assert [term.estimate for term in fit.coefficients] == pytest.approx(expected)
