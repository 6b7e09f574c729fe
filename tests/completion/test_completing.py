"""`complete` on sheets as people write them. Expected values are SciPy's and statsmodels'."""

import json
import pickle

import numpy as np
import pytest
from scipy import stats

import sheetfit
from sheetfit.cli import run
from tests.places import SHARED, WORKBOOKS, needs_shared

X = np.array([2.0, 4, 5, 7, 9, 11, 13, 15])
Y = np.array([290.0, 248, 230, 215, 183, 165, 111, 100])
Z = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
FIT = stats.linregress(X, Y)
B, A, N = FIT.slope, FIT.intercept, len(X)
RESIDUALS = Y - A - B * X
SSE, SST, SXX = (RESIDUALS**2).sum(), ((Y - Y.mean()) ** 2).sum(), ((X - X.mean()) ** 2).sum()
S, T = np.sqrt(SSE / (N - 2)), stats.t.ppf(0.975, N - 2)
LEVERAGE = 1 / N + (10 - X.mean()) ** 2 / SXX
EXPECTED = {
    "slope": B,
    "intercept": A,
    "r": FIT.rvalue,
    "r2": FIT.rvalue**2,
    "adjusted": 1 - (1 - FIT.rvalue**2) * (N - 1) / (N - 2),
    "n": N,
    "mean x": X.mean(),
    "mean y": Y.mean(),
    "sum xy": X @ Y,
    "sum x2": X @ X,
    "sum x, squared": X.sum() ** 2,
    "sxx": SXX,
    "sxy": B * SXX,
    "sse": SSE,
    "ssr": SST - SSE,
    "sst": SST,
    "s": S,
    "se slope": FIT.stderr,
    "se intercept": FIT.intercept_stderr,
    "t": B / FIT.stderr,
    "f": (B / FIT.stderr) ** 2,
    "p": FIT.pvalue,
    "critical": T,
    "lower": B - T * FIT.stderr,
    "upper 99": B + stats.t.ppf(0.995, N - 2) * FIT.stderr,
    "at 10": A + 10 * B,
    "at 2.5": A + 2.5 * B,
    "zero": -A / B,
    "lower one": A + 10 * B - T * S * np.sqrt(1 + LEVERAGE),
    "upper mean": A + 10 * B + T * S * np.sqrt(LEVERAGE),
}
NORWEGIAN = {
    "Stigningstall": "slope",
    "Stigningstall (a)": "slope",
    "Konstantledd b": "intercept",
    "Skjæringspunkt med y-aksen:": "intercept",
    "Korrelasjonskoeffisient r": "r",
    "Korrelasjon mellom kjørelengde og pris": "r",
    "Forklaringsgrad R²": "r2",
    "Justert R-kvadrat": "adjusted",
    "Antall observasjoner (n)": "n",
    "Gjennomsnitt av x": "mean x",
    "Gjennomsnittlig pris": "mean y",
    "Summen av x·y": "sum xy",
    "Sum av kvadrerte residualer": "sse",
    "Residualkvadratsum": "sse",
    "Total kvadratsum": "sst",
    "Standardfeil": "s",
    "Standardfeil til stigningstallet": "se slope",
    "t-verdi": "t",
    "p-verdi": "p",
    "Kritisk t-verdi": "critical",
    "Nedre 95 % grense for stigningstallet": "lower",
    "Pris ved x = 10": "at 10",
    "Pris når kjørelengden er 2,5": "at 2.5",
    "Anslått pris ved 10": "at 10",
    "Kjørelengde når prisen er 0": "zero",
}
CHINESE = {
    "斜率": "slope",
    "斜率 b1": "slope",
    "截距（b0）": "intercept",
    "相關係數 r": "r",
    "判定係數 R²": "r2",
    "樣本數 n": "n",
    "x 的平均數": "mean x",
    "平均價格": "mean y",
    "里程平均": "mean x",
    "xy 總和": "sum xy",
    "殘差平方和 SSE": "sse",
    "迴歸平方和": "ssr",
    "總平方和": "sst",
    "估計標準誤": "s",
    "斜率的標準誤": "se slope",
    "t 統計量": "t",
    "F 值": "f",
    "p 值": "p",
    "斜率 95% 信賴區間下限": "lower",
    "x = 10 時的預測值": "at 10",
    "里程為10時的預測價格": "at 10",
    "預測價格（x=10）": "at 10",
}
OTHERS = {
    "Σx²": "sum x2",
    "(Σx)²": "sum x, squared",
    "Sxx": "sxx",
    "Σ(x − x̄)(y − ȳ)": "sxy",
    "ȳ": "mean y",
    "Slope of the regression line": "slope",
    "Standard error of the intercept": "se intercept",
    "Sum of squared errors (SSE)": "sse",
    "Regression sum of squares": "ssr",
    "Upper 99% slope": "upper 99",
    "ŷ(10)": "at 10",
    "Prediction for x = 10": "at 10",
    "R^2 value": "r2",
    "Steigung": "slope",
    "Bestimmtheitsmaß": "r2",
    "Ordonnée à l'origine": "intercept",
    "Coeficiente de correlación": "r",
    "Media de x": "mean x",
    "Richtingscoëfficiënt": "slope",
    "Coeficiente linear": "intercept",
    "Hældning": "slope",
    "Medelvärde y": "mean y",
}


def sheet(cells, headers=("x", "y"), columns=(X, Y), locale=None):
    """A workbook with data from A1, and these cells. Their strings are text."""
    book = sheetfit.open(locale=locale)
    book["A1"] = [list(headers), *np.transpose(columns).tolist()]
    for cell, content in cells.items():
        book[cell] = [content] if isinstance(content, str) else content
    return book


def column(book, cells):
    return [value for (value,) in book[cells]]


def reasons(completion):
    return {str(left.address.area): left.reason.code for left in completion.left}


@pytest.mark.parametrize(
    ("headers", "label", "quantity"),
    [
        *((("Kjørelengde (x)", "Pris (y)"), *case) for case in NORWEGIAN.items()),
        *((("里程 x", "價格 y"), *case) for case in CHINESE.items()),
        *((("x", "y"), *case) for case in OTHERS.items()),
    ],
)
def test_a_label_gets_its_figure(headers, label, quantity):
    book = sheet({"D4": label}, headers)
    book.complete()
    assert book["E4"] == pytest.approx(EXPECTED[quantity], rel=1e-9)


@pytest.mark.parametrize(
    "headers",
    [
        ["x·y", "x²", "x − x̄", "(x − x̄)(y − ȳ)", "Predikert y", "Residual", "Kvadrert residual"],
        ["xy", "x平方", "x 離差", "離差乘積", "預測值", "殘差", "殘差平方"],
        ["XiYi", "X2", "Xi-X", "(X-Xbar)*(Y-Ybar)", "y hat", "y-ŷ", "e^2"],
    ],
)
def test_working_columns_and_their_totals(headers):
    book = sheet({"C1": [headers], "J10": "-"})
    book.complete()
    deviations = X - X.mean()
    terms = [X * Y, X**2, deviations, deviations * (Y - Y.mean()), A + B * X, RESIDUALS]
    assert np.array(book["C2:I9"]) == pytest.approx(np.transpose([*terms, RESIDUALS**2]))


def test_formulas_are_a_teachers():
    book = sheetfit.open(locale="nb")
    book["A1"] = [["Bil", "x", "y", "ŷ", "y − ŷ"]]
    book["B2"] = np.transpose([X, Y])
    book.fill({"A10": "Sum", "G2": "Stigningstall", "G3": "Konstantledd", "G4": "SSE"})
    book.complete()
    assert [book.formula(cell) for cell in ("H2", "D3", "E3", "B10", "H4")] == [
        "=STIGNINGSTALL($C$2:$C$9;$B$2:$B$9)",
        "=$H$3+$H$2*B3",
        "=C3-D3",
        "=SUMMER($B$2:$B$9)",
        "=SUMMERKVADRAT($E$2:$E$9)",
    ]
    assert book.complete() == ([], [], [])


def test_typed_coefficients_are_used():
    book = sheet({"C1": "Predicted", "E2": [["Slope", -14], ["Intercept", 300]]})
    book.complete()
    assert column(book, "C2:C9") == pytest.approx(300 - 14 * X)


@pytest.mark.parametrize(
    ("equation", "a", "b"),
    [("y = ax + b", B, A), ("ŷ = a + b·x", A, B), ("Finn linja y = ax + b for dataene", B, A)],
)
def test_an_equation_settles_a_and_b(equation, a, b):
    book = sheet({"D1": equation, "D3": "a", "D4": "b"})
    book.complete()
    assert column(book, "E3:E4") == pytest.approx([a, b])


def test_a_and_b_are_left_without_an_equation():
    completion = sheet({"D3": "a =", "D4": "b ="}).complete()
    assert reasons(completion) == {"E3": "completion.letter", "E4": "completion.letter"}
    assert pickle.loads(pickle.dumps(completion)) == completion


def test_the_order_of_columns_does_not_say_which_is_y():
    book = sheet({"D2": "Stigningstall", "D3": "Korrelasjon"}, ("Pris", "Etterspørsel"), (Y, X))
    assert reasons(book.complete()) == {"E2": "completion.which_is_y"}
    assert book["E3"] == pytest.approx(FIT.rvalue)
    book.complete(y="Pris", x="Etterspørsel")
    assert book["E2"] == pytest.approx(B)


@pytest.mark.parametrize(
    ("headers", "label"),
    [
        (("Omsetning", "Ansatte"), "Omsetning med 10 ansatte"),
        (("價格", "里程"), "里程為10時的預測價格"),
    ],
)
def test_a_prediction_says_which_is_y(headers, label):
    book = sheet({"D2": "Slope", "D3": label}, headers, (Y, X))
    book.complete()
    assert column(book, "E2:E3") == pytest.approx([B, EXPECTED["at 10"]])


def test_limits_for_a_prediction_at_a_cell():
    labels = ["Prognose", "Nedre grense, prediksjonsintervall", "Øvre grense for gjennomsnittet"]
    book = sheet({"D2": [["Ny x", 10]], "D3": labels})
    book.complete()
    expected = [EXPECTED[name] for name in ("at 10", "lower one", "upper mean")]
    assert column(book, "E3:E5") == pytest.approx(expected)


def test_a_table_of_coefficients_for_several_predictors():
    api = pytest.importorskip("statsmodels.api")
    fit = api.OLS(Y, api.add_constant(np.transpose([X, Z]))).fit()
    cells = {
        "G2": [["Coefficient", "Standard error", "t", "p-value", "Lower 95%"]],
        "F3": ["Intercept", "Miles", "Age"],
        "F8": ["R²", "Slope", "Price when Miles = 10 and Age = 3"],
    }
    book = sheet(cells, ("Miles", "Price", "Age"), (X, Y, Z))
    completion = book.complete(y="Price", x=["Miles", "Age"])
    columns = [fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()[:, 0]]
    assert np.array(book["G3:K5"]) == pytest.approx(np.transpose(columns))
    assert [book["G8"], book["G10"]] == pytest.approx([fit.rsquared, fit.params @ [1, 10, 3]])
    assert reasons(completion) == {"G9": "completion.which_predictor"}


def test_data_in_rows():
    book = sheetfit.open()
    book["A1"] = [["x", *X], ["y", *Y]]
    book.fill({"A3": "xy", "A6": "Slope"})
    book.complete()
    assert [*book["B3:I3"][0], book["B6"]] == pytest.approx([*(X * Y), B])


def test_an_unlabelled_total_is_no_observation():
    book = sheet({"A10": [[X.sum(), Y.sum()]], "D2": "Slope"})
    book.complete()
    assert book["E2"] == pytest.approx(B)


def test_each_exercise_on_a_sheet_has_its_own_data():
    book = sheet({"D2": "Slope", "A14": [["x", "y"]], "A15": np.transpose([Z, Y]), "D15": "Slope"})
    book.complete()
    assert [book["E2"], book["E15"]] == pytest.approx([B, stats.linregress(Z, Y).slope])


def test_a_column_that_is_begun_is_finished():
    book = sheet({"C1": [["xy", "x²"], [580, 99]]})
    assert reasons(book.complete()) == {"D2:D9": "completion.begun_otherwise"}
    assert column(book, "C2:C9") == pytest.approx(X * Y)
    assert book.formula("C2") is None


def test_a_missing_value_leaves_the_sums():
    book = sheet({"B4": None, "D2": "Slope", "D3": "Mean of x"})
    assert reasons(book.complete()) == {"E3": "completion.gaps"}
    assert book["E2"] == pytest.approx(stats.linregress(np.delete(X, 2), np.delete(Y, 2)).slope)


def test_an_empty_row_does_not_end_the_data():
    book = sheet({"A6:B6": None, "D2": "Slope", "D3": "Σxy"})
    book.complete()
    x, y = np.delete(X, 4), np.delete(Y, 4)
    assert column(book, "E2:E3") == pytest.approx([stats.linregress(x, y).slope, x @ y])


@pytest.mark.parametrize(
    "label",
    ["Spearman correlation", "MSE", "SSR", "Lower limit", "Slope of ln y", "Sum insured", "Price"],
)
def test_a_doubtful_label_gets_no_number(label):
    assert sheet({"D4": label}).complete().filled == []


def test_a_curve_gets_no_line():
    book = sheet({"C1": "Predicted", "E3": "y = a·e^(bx)"})
    assert reasons(book.complete()) == {"C2:C9": "completion.curve"}


def test_a_title_is_no_label():
    book = sheetfit.open()
    book.fill({"A1": "Correlation", "A3": [["x", "y"]], "A4": np.transpose([X, Y])})
    assert book.complete().filled == []


def test_the_command_prints_a_plan_and_saves_only_when_told(tmp_path, capsys):
    source, out = tmp_path / "in.xlsx", tmp_path / "out.xlsx"
    sheet({"D2": "Slope", "D3": "a"}).save(source)
    before = source.read_bytes()
    assert run(["complete", str(source)]) == 1
    assert "=SLOPE($B$2:$B$9,$A$2:$A$9)" in capsys.readouterr().out
    assert source.read_bytes() == before
    run(["complete", str(source), "-o", str(out), "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert [len(printed["filled"]), len(printed["left"])] == [1, 1]
    assert sheetfit.open(out)["E2"] == pytest.approx(B)


def test_the_norwegian_worksheet_gives_the_textbooks_answers():
    book = sheetfit.open(WORKBOOKS / "arbeidsark.xlsx")
    assert book.complete().left == []
    answers = [book[cell] for cell in ("J4", "J5", "J9", "B13", "C13", "G4")]
    assert answers == pytest.approx([13 / 28, 65 / 28, 52 / 7, 9, 6.5, -0.25])


def test_a_compound_word_names_a_column():
    book = sheet({"D2": ["Stigningstall", "Gjennomsnittspris"]}, ("Alder (x)", "Pris (y)"))
    book.complete()
    assert book["E3"] == pytest.approx(Y.mean())


def test_totals_of_other_rows_are_a_question():
    book = sheet({"D2": "Slope"})
    book.fill({"A10": "=SUM(A2:A6)", "B10": "=SUM(B2:B6)", "D4": "Sum x", "E4": "=A10"})
    book.fill({"D5": "Sum y", "E5": "=B10"})
    assert reasons(book.complete()) == {"E2": "completion.other_rows"}


def test_a_paired_test_gets_no_test_of_a_slope():
    completion = sheet({"D2": "t statistic", "D3": "df"}, ("Before", "After")).complete()
    assert reasons(completion) == dict.fromkeys(("E2", "E3"), "completion.which_test")


def test_ranked_data_get_no_pearson_correlation():
    book = sheet({"C1": [["Rank x", "Rank y"]], "F4": "Correlation"})
    assert reasons(book.complete()) == {"G4": "completion.ranks"}


@needs_shared
def test_finished_worksheets_stay_as_they_are():
    paths = sorted((SHARED / "excel/worksheets").glob("*.xlsx"))
    assert [path.name for path in paths if sheetfit.open(path).complete().filled] == []
