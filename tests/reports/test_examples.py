"""The textbooks' worked examples come out of the command."""

from pytest import approx

from tests.places import SHARED, WORKBOOKS, needs_shared
from tests.reports.books import as_json, printed

CARS, SHOPS = WORKBOOKS / "bruktbiler.xlsx", WORKBOOKS / "butikker.xlsx"


def test_a_bare_command_prints_the_report_and_says_which_data_it_used(capsys):
    text = printed(capsys, "regress", CARS)
    assert "y = Pris (Ark1!B2:B9) and x = Kjørelengde (Ark1!A2:A9)" in text
    assert "SUMMARY OUTPUT" in text and "-14.36082" in text and "311.2268" in text


def test_used_cars(capsys):
    asked = ("--predict", 10, "--predict", 30, "--solve", 0, "--explain")
    report = as_json(capsys, "regress", CARS, *asked)
    assert [row["estimate"] for row in report["coefficients"]] == approx([30189 / 97, -1393 / 97])
    assert report["tests"][1]["estimate"] == approx(-0.9911776, abs=5e-8)
    predictions = [(round(row["estimate"], 2), row["kind"]) for row in report["predictions"]]
    assert predictions == [(167.62, "interpolation"), (-119.60, "extrapolation")]
    near, far = report["predictions_in_words"]
    assert "beyond the data's range of 2 to 15" in far
    assert "negative" in far and "negative" not in near
    solutions = [(row["y"], row["x"], row["kind"]) for row in report["solutions"]]
    assert solutions == [(0, approx(21.67, abs=5e-3), "extrapolation")]
    assert "-1393/97 ≈ -14.3608" in "".join(report["working"])


def test_the_exponential_model_is_a_fixed_percentage_for_each_step(capsys):
    report = as_json(
        capsys, "regress", CARS, "--model", "exponential", "--explain", "--predict", 30
    )
    assert "7.82% lower" in report["meaning"][0]  # 1 - e^-0.08146
    assert report["predictions"][0]["lower"] > 0


def test_shops(capsys):
    report = as_json(
        capsys, "regress", SHOPS, "--predict", 11, "--explain", "--diagnostics", "--residuals"
    )
    sums = report["sums"]
    assert [sums[name] for name in ("mean_x", "mean_y", "sxy", "sxx")] == [9, 6.5, 78, 168]
    working = "\n".join(report["working"])
    assert "78 / 168 = 13/28" in working and "6.5 - 13/28 · 9 = 65/28" in working
    assert "= 6.5 = ȳ, so the line passes through the means" in working
    assert report["predictions"][0]["estimate"] == approx(7.4286, abs=5e-5)
    assert "2.3214, is not to be interpreted" in report["meaning"][1]
    residuals = [row["residual"] for row in report["residuals"]]
    assert residuals == approx([-0.25, 0.82, -1.11, 0.96, -0.96, 1.11, -0.82, 0.25], abs=5e-3)
    assert sum(residuals) == approx(0)
    bend, funnel = report["pattern_in_words"]
    assert "no bend" in bend and "no funnel" in funnel
    assert "too few to tell" in report["normality_in_words"][0]


def test_each_language_has_its_own_notation(capsys):
    norwegian = printed(capsys, "regress", SHOPS, "--explain", "--language", "nb")
    assert "y = ax + b" in norwegian and "y = 0,464286x + 2,32143" in norwegian
    assert "Kovarians" not in norwegian
    chinese = printed(capsys, "regress", SHOPS, "--explain", "--language", "zh-TW")
    assert "b0 + b1x" in chinese and "共變異數：Sxy / (n - 1) = 11.1429" in chinese


@needs_shared
def test_camry_prices(capsys):
    data = ("--y", "Sheet1!A1:A101", "--x", "Sheet1!B1:B101", "--predict", 40, "--diagnostics")
    report = as_json(capsys, "regress", SHARED / "excel/coursework/ae6e19.xlsx", *data)

    def assert_figures(row, **expected):
        assert {name: row[name] for name in expected} == approx(expected, abs=5e-9)

    assert_figures(report["coefficients"][0], estimate=17.24872734)
    assert_figures(report["anova"][1], ss=10.44629263, df=98)
    assert_figures(report["statistics"], standard_error=0.32648863, r_squared=0.64829547)
    slope, correlation = report["tests"]
    assert_figures(slope, estimate=-0.06686089, t=-13.44034928)
    assert_figures(correlation, estimate=-0.80516798, t=-13.44034928)
    assert slope["critical_two_tail"] == approx(1.984, abs=5e-4)
    assert slope["p_two_tail"] == approx(2 * slope["p_one_tail"], abs=0)
    at_40 = report["predictions"][0]
    assert_figures(at_40, estimate=14.57429193, lower=13.92196470, upper=15.22661916)
    assert_figures(at_40, mean_lower=14.49847265, mean_upper=14.65011121)
    assert "may well be normal" in report["normality_in_words"][0]
