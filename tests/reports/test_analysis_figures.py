"""The tools' figures, against Excel's own blocks and against SciPy, statsmodels and pandas."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from sheetfit import Book, analyze
from sheetfit.formula.address import Area
from tests.places import SHARED, needs_shared

RANDOM = np.random.default_rng(6)
A, B, C = RANDOM.normal(10, 2, 24), RANDOM.normal(11, 3, 24), RANDOM.normal(9, 1, 24)
FRAME = pd.DataFrame({"a": A, "b": B, "c": C})
MARKS = RANDOM.integers(1, 12, 50).astype(float)


def close(expected):
    return pytest.approx(expected, rel=1e-9, nan_ok=True)


def column(records, field):
    return [np.nan if record[field] is None else record[field] for record in records]


def assert_as_in_excel(book, tool, inputs, sheet, corner, cells, **options):
    place = book.analyze(tool, inputs, to=True, **options).address.sheet
    excel, corner = book.document.workbook.sheet(sheet), Area.parse(corner)
    for cell in cells:
        row, across, *_ = Area.parse(cell).moved(corner.top - 1, corner.left - 1)
        expected = book.document.workbook.texts.unbox(excel.saved.get(row, across))
        expected = pytest.approx(expected, rel=1e-7) if type(expected) is float else expected
        assert book[f"'{place}'!{cell}"] == expected, (tool, cell)


@needs_shared
def test_a_real_toolpak_block_of_each_tool():
    cases = json.loads((SHARED / "excel/toolpak.json").read_text())
    for tool, case in {c["args"][1]: c for c in cases if c["args"][0] == "analyze"}.items():
        book, words = Book.open(SHARED / "excel" / case["file"]), case["args"]
        inputs = [value for flag, value in pairwise(words) if flag == "--input"]
        options = dict(word[2:].split("=") for word in words if word.startswith("--bins="))
        place = (case["sheet"], case["cell"], case["compare"].split())
        assert_as_in_excel(book, tool, inputs, *place, labels="--labels" in words, **options)


@needs_shared
@pytest.mark.parametrize(
    ("sheet", "data", "corner", "block"),
    [
        ("two way anova without repli", "A1:D7", "I2", "A1:G22"),
        ("two way anova  with replication", "A1:D19", "H2", "A1:G54"),
    ],
)
def test_two_factors_are_laid_out_as_in_excel(sheet, data, corner, block):
    book = Book.open(SHARED / "excel/other/ec9acd.xlsx")
    cells = [str(Area.cell(*cell)) for cell in Area.parse(block).cells()]
    assert_as_in_excel(book, "anova-two-factor", f"'{sheet}'!{data}", sheet, corner, cells)


def test_descriptive():
    report = analyze("descriptive", A, MARKS, confidence=90, largest=2, smallest=3).to_json()
    for figures, values in zip(report["descriptive"], (A, MARKS), strict=True):
        expected = {
            "mean": values.mean(),
            "standard_error": stats.sem(values),
            "median": np.median(values),
            "sample_variance": values.var(ddof=1),
            "kurtosis": stats.kurtosis(values, bias=False),
            "skewness": stats.skew(values, bias=False),
            "range": np.ptp(values),
            "count": len(values),
            "largest": np.sort(values)[-2],
            "smallest": np.sort(values)[2],
            "margin": stats.t.ppf(0.95, len(values) - 1) * stats.sem(values),
        }
        assert {field: figures[field] for field in expected} == close(expected)
    assert report["descriptive"][0]["mode"] is None


def test_pairs_use_the_rows_that_both_variables_have():
    frame = FRAME.mask(np.random.default_rng(1).random(FRAME.shape) < 0.1)
    counts = frame.notna().T.astype(int) @ frame.notna()
    covariances = frame.cov() * (counts - 1) / counts
    for tool, expected in (("correlation", frame.corr()), ("covariance", covariances)):
        rows = analyze(tool, frame).to_json()[tool]["rows"]
        lower = np.where(np.tri(3), expected, np.nan)
        assert np.array([row[1:] for row in rows], float) == close(lower)


@pytest.mark.parametrize("tool", ["t-test-paired", "t-test-equal"])
def test_t_tests_with_a_difference_and_a_level(tool):
    test = stats.ttest_rel if "paired" in tool else stats.ttest_ind
    expected = test(A + 2.5, B)
    figures = analyze(tool, A, B, difference=-2.5, alpha=0.01).to_json()["test"]
    assert [figures["t"], figures["p_two_tail"], figures["df"]] == close([*expected, expected.df])
    assert figures["critical_one_tail"] == close(stats.t.isf(0.01, expected.df))
    assert figures["critical_two_tail"] == close(stats.t.isf(0.005, expected.df))


def test_welch_degrees_of_freedom_are_rounded():
    expected, result = (
        stats.ttest_ind(A, B[:9], equal_var=False),
        analyze("t-test-unequal", A, B[:9]),
    )
    assert [result["t"], result["df"]] == close([expected.statistic, round(expected.df)])
    assert result["p_one_tail"] == close(stats.t.sf(abs(expected.statistic), round(expected.df)))


def test_z_test():
    result = analyze("z-test", A, B[:10], variances=[4, 9], difference=1, alpha=0.1)
    z = (A.mean() - B[:10].mean() - 1) / np.sqrt(4 / 24 + 9 / 10)
    assert [result["z"], result["p_two_tail"]] == close([z, 2 * stats.norm.sf(abs(z))])
    assert result["critical_two_tail"] == close(stats.norm.isf(0.05))


def test_the_f_test_takes_the_tail_that_f_lies_towards():
    f, ratio = stats.f(23, 9), B.var(ddof=1) / C[:10].var(ddof=1)
    above, below = analyze("f-test", B, C[:10]), analyze("f-test", C[:10], B)
    assert [above["p_one_tail"], below["p_one_tail"]] == close([f.sf(ratio)] * 2)
    assert above["critical_one_tail"] == close(f.isf(0.05))
    assert below["critical_one_tail"] == close(1 / f.isf(0.05))


def test_anova_keeps_its_digits_and_takes_a_group_of_one():
    groups = [A + 1e7, B[:7] + 1e7, C[:1] + 1e7]
    between = analyze("anova", groups).to_json()["anova"][0]
    expected = stats.f_oneway(*(group - 1e7 for group in groups))
    assert [between["f"], between["p"]] == pytest.approx(list(expected), rel=1e-7)


@pytest.mark.parametrize(("size", "model"), [(1, "y ~ row + column"), (4, "y ~ row * column")])
def test_two_factors(size, model):
    long = FRAME.assign(row=(np.arange(24) // size).astype(str)).melt("row", None, "column", "y")
    expected = anova_lm(ols(model, long).fit())
    *ours, total = analyze("anova-two-factor", FRAME, rows_per_sample=size).to_json()["anova"]
    for field, theirs in {"ss": "sum_sq", "df": "df", "f": "F", "p": "PR(>F)"}.items():
        assert column(ours, field) == close(expected[theirs].tolist())
    assert total["ss"] == close(long.y.var() * 71)


def test_a_histogram_counts_a_limit_in_its_own_bin_and_sorts_for_pareto():
    report = analyze("histogram", MARKS, bins="8,2,4,5", cumulative=True, pareto=True).to_json()
    counts = pd.cut(MARKS, [-np.inf, 2, 4, 5, 8, np.inf]).value_counts().to_numpy()
    order = np.argsort(-counts, kind="stable")
    assert column(report["histogram"], "frequency") == counts.tolist()
    assert column(report["histogram"], "cumulative") == close(counts.cumsum() / 50)
    assert column(report["pareto"], "bin") == [[2, 4, 5, 8, "More"][place] for place in order]
    assert column(report["pareto"], "cumulative") == close(counts[order].cumsum() / 50)


def test_automatic_bins_pool_the_variables():
    rows, values = analyze("histogram", A, B[:13]).to_json()["histogram"], np.r_[A, B[:13]]
    limits = np.linspace(values.min(), values.max(), 7)[:-1]
    assert column(rows[:-1], "bin") == close(limits)
    assert column(rows, "frequency") == np.bincount(np.searchsorted(limits, values)).tolist()


@pytest.mark.parametrize("interval", [1, 3, 13, 24])
def test_moving_average(interval):
    rows = analyze("moving-average", A, interval=interval, standard_errors=True).to_json()[
        "series_0"
    ]
    average = FRAME.a.rolling(interval).mean()
    error = ((FRAME.a - average) ** 2).rolling(interval).mean() ** 0.5
    assert column(rows, "forecast") == close(average.tolist())
    assert column(rows, "standard_error") == pytest.approx(error.tolist(), abs=1e-9, nan_ok=True)


def test_exponential_smoothing():
    rows = analyze("exponential-smoothing", A, damping=0.8, standard_errors=True).to_json()[
        "series_0"
    ]
    forecast = FRAME.a.ewm(alpha=0.2, adjust=False).mean().shift()
    error = ((FRAME.a - forecast) ** 2).rolling(3).mean().shift() ** 0.5
    assert column(rows, "forecast") == close(forecast.tolist())
    assert column(rows, "standard_error") == close(error.tolist())


def test_ranks_keep_ties_in_order_and_count_gaps_as_points():
    marks = pd.Series(MARKS).mask(np.arange(50) == 4)
    rows = analyze("rank-percentile", marks).to_json()["ranks_0"]
    ordered = marks.dropna().sort_values(ascending=False, kind="stable")
    below = stats.rankdata(ordered, "min") - 1
    assert column(rows, "point") == (ordered.index + 1).tolist()
    assert column(rows, "rank") == stats.rankdata(-ordered, "min").tolist()
    assert column(rows, "percent") == close(below * 1000 // 48 / 1000)
