"""Which things in a key are items, and what the rubric can make of them."""

import io

import openpyxl
import pytest
from openpyxl.chart import BarChart, LineChart, Reference
from openpyxl.workbook.defined_name import DefinedName
from scipy import stats

from sheetfit import SheetfitError, grade
from sheetfit.grading.answer_key.rubric import Rubric
from sheetfit.grading.checking.handouts import open_key
from tests.grading.by_cell import ANSWERS, DATA, KEY, LABELS, X, Y, book
from tests.grading.marking import Here
from tests.grading.test_habits import BY_HAND, OWN, OWN_X, OWN_Y, result_of, verdicts
from tests.grading.test_matching import AGE, CARS, described
from tests.places import SHARED, needs_shared


def unmarked(cells, handout=None):
    key = open_key(book(cells), "key.xlsx", Rubric(), handout and book(handout))
    return dict(key.unmarked)


@pytest.mark.parametrize("repeat", ["=F2", "=ROUND(F2,2)", '="b = "&TEXT(F2,"0.0")', ANSWERS[0]])
def test_a_repeat_is_no_item(repeat):
    assert unmarked(KEY | {"H9": repeat}) == {"S!H9": "repeat"}
    assert result_of(KEY | {"H9": repeat}, KEY).max_score == 4


def test_a_rule_of_its_own_makes_it_an_item():
    assert result_of(KEY | {"H9": "=F2"}, KEY, b'items."S!H9".points = 2').max_score == 6


def test_what_the_handout_held_is_no_item():
    handout = DATA | LABELS | {"F4": ANSWERS[2:]}
    assert unmarked(KEY, handout) == {"S!F4": "handout", "S!F5": "handout"}
    with pytest.raises(SheetfitError, match="already has every answer"):
        unmarked(KEY, KEY)


def test_a_typed_answer_is_pointed_out():
    assert unmarked(KEY | {"E8": [["p-value", 0.038]]}) == {"S!F8": "typed"}


def test_steps_are_credited_unless_their_label_is_left_empty():
    key = BY_HAND | {"H5": [[None, None]]}
    direct = DATA | {"K3": ANSWERS[0]}
    assert verdicts(key, direct) == "correct correct correct correct correct correct correct"
    marks = result_of(key, direct | {"H2": "mean x"}).items
    assert [mark.key for mark in marks if mark.verdict == "missing"] == ["S!I2"]
    assert marks[0].matched_by == ["route"]


def test_steps_to_a_wrong_answer_are_not():
    key = BY_HAND | {"H5": [[None, None]]}
    assert result_of(key, DATA | {"K2": "=SLOPE(A2:A9,B2:B9)"}).score == 0


SUMMARIES = {"T!A1": described(X), "T!C1": described(Y)}


@pytest.mark.parametrize(
    ("student", "said"),
    [
        (DATA | {"U!B4": described(Y), "V!A1": described(X)}, "Correct"),
        (OWN | {"T!A1": described(OWN_X), "T!C1": described(OWN_Y)}, "Correct"),
        (OWN | SUMMARIES, "not the figures"),
        (DATA | {"T!A1": described(X)}, "no right figures for price"),
        (DATA | SUMMARIES | {"T!D9": 1.5}, "no right figures for price"),
        (DATA, "No answer"),
    ],
)
def test_a_tools_output_is_one_item(student, said):
    [mark] = result_of(DATA | SUMMARIES, student).items
    assert said in mark.feedback and mark.title.startswith("Descriptive statistics")


def t_test(one, other, pooled):
    test = stats.ttest_ind(one, other, equal_var=pooled)
    rows = [[None, "a", "b"]]
    rows += [[f.__name__, f(one), f(other)] for f in (stats.tmean, stats.tvar, len)]
    rows += [["Pooled", (stats.tvar(one) + stats.tvar(other)) / 2]] if pooled else []
    return [*rows, ["H0", 0], ["df", round(test.df)], ["t", test.statistic], ["p", test.pvalue]]


def test_a_test_may_have_its_samples_in_either_order_but_not_be_another():
    key = CARS | {"T!A1": t_test(X, AGE, True)}
    assert verdicts(key, CARS | {"T!A1": t_test(AGE, X, True)}) == "correct"
    assert verdicts(key, CARS | {"T!A1": t_test(X, AGE, False)}) == "wrong"


def charted(cells, kind=None, column=3):
    workbook = openpyxl.load_workbook(io.BytesIO(book(cells)))
    if kind:
        chart = kind()
        chart.add_data(Reference(workbook["S"], column, 2, column, 9))
        workbook["S"].add_chart(chart, "J2" if column == 3 else "M9")
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_chart_counts_by_its_kind_and_data():
    cells = DATA | {"C1": "per km", "C2:C9": "=B2/A2"}
    files = {
        "moved": charted(DATA | {"F2:F9": "=B2/A2"}, BarChart, 6),
        "line": charted(cells, LineChart),
        "follows": charted(cells | {"C2:C9": "=A2/B2"}, BarChart),
        "prices": charted(cells, BarChart, 2),
        "none": charted(cells),
    }
    files = {f"{name}.xlsx": data for name, data in files.items()}
    grades = grade(charted(cells, BarChart), files, executor=Here())
    assert grades.items[1].key == "S!J2 chart"
    found = [result.items[1].verdict for result in grades.submissions]
    assert found == ["correct", "wrong", "follow-through", "missing", "missing"]


SPREAD = DATA | {"E2": [["Spread", "=STDEV(B2:B9)"], ["Twice", "=F2*2"]]}


def test_an_alternative_formula_and_what_builds_on_it():
    student = SPREAD | {"F2": "=STDEVP(B2:B9)"}
    assert verdicts(SPREAD, student) == "sample-vs-population follow-through"
    rubric = b'items."S!F2".alternatives = ["=STDEV.P(B2:B9)"]'
    assert verdicts(SPREAD, student, rubric) == "correct correct"


def test_another_item_as_the_alternative():
    key = DATA | {"E2": [["Mean", "=AVERAGE(B2:B9)"], ["Median", "=MEDIAN(B2:B9)"]]}
    rubric = b'items."S!F2".alternatives = ["S!F3"]'
    result = result_of(key, DATA | {"H1": "=MEDIAN(B2:B9)"}, rubric)
    assert (result.score, result.max_score, result.items[0].found) == (1, 1, "S!H1")


def test_either_sign():
    key = DATA | {"C2:C9": "=B2-A2", "E2": "=AVERAGE(C2:C9)"}
    student = key | {"C2:C9": "=A2-B2"}
    assert verdicts(key, student) == "sign follow-through"
    assert verdicts(key, student, b'items."S!C2:C9".either_sign = true') == "correct correct"


def test_questions_share_their_points_and_an_optional_item_has_none():
    rubric = b"""
        questions."1a" = {items = ["S!F2", "S!F3"], points = 5}
        items."S!F2".points = 4
        items."S!F4".optional = true
        items."S!F5".question = "1b"
    """
    result = result_of(KEY, KEY | {"F4": None}, rubric)
    marks = [(mark.question, mark.max_points) for mark in result.items]
    assert marks == [("1a", 4), ("1a", 1), ("", 0), ("1b", 1)]
    assert result.score == result.max_score == 6


@pytest.mark.parametrize(
    ("rubric", "said"),
    [
        (b'items."S!F2".alternatives = ["=SLOPE(B2:B9"]', "cannot be read"),
        (b'items."S!F2".alternatives = "=1"', "quotes and brackets"),
        (b'items."S!F2".alternatives = ["S!Z9"]', "not an item"),
        (b'questions.one.items = ["S!Z9"]', "not an item"),
        (b"questions.one.points = 3", "has no items"),
    ],
)
def test_a_bad_rubric_is_refused(rubric, said):
    with pytest.raises(SheetfitError, match=said):
        result_of(KEY, KEY, rubric)


def test_an_unlabelled_item_is_titled_by_what_it_computes():
    marks = result_of(DATA | {"H5": "=AVERAGE(B2:B9)", "H9": ANSWERS[0]}, DATA).items
    assert [mark.title for mark in marks] == ["Mean of price", "Slope for km and price"]


def ranked(values):
    order = sorted(range(len(values)), key=lambda point: -values[point])
    last = len(values) - 1
    rows = [[p + 1, values[p], rank + 1, 1 - rank / last] for rank, p in enumerate(order)]
    return [["Point", "Column1", "Rank", "Percent"], *rows]


def test_rank_and_percentile():
    key = DATA | {"T!A1": ranked(X)}
    students = (
        DATA | {"U!C3": ranked(X)},
        OWN | {"T!A1": ranked(OWN_X)},
        key | {"T!A1": ranked(Y)},
    )
    assert [verdicts(key, student) for student in students] == ["correct", "correct", "wrong"]


def test_exponential_smoothing_with_its_standard_errors_is_one_item():
    forecasts = {"D2": ["#N/A", "=B2"], "D4:D9": "=0.7*B3+0.3*D3"}
    errors = {"E2": ["#N/A"] * 4, "E6:E9": "=SQRT(SUMXMY2(B3:B5,D3:D5)/3)"}
    assert unmarked(DATA | forecasts | errors) == {"S!D3": "output", "S!E6:E9": "output"}


@needs_shared
def test_a_histogram_chart_is_an_item():
    path = SHARED / "excel/classes/housing/key.xlsx"
    key = open_key(path.read_bytes(), path.name, Rubric())
    charts = [item.chart for item in key.scored if item.chart]
    assert {(chart.kind, str(chart.series[0].y)) for chart in charts} >= {
        ("histogram", "Sheet1!J2:J507")
    }


@needs_shared
def test_a_column_chart_of_frequencies_is_a_histogram():
    folder = SHARED / "excel/classes/housing"
    [result] = grade(folder / "key.xlsx", folder / "in/34cb39.xlsx", executor=Here()).submissions
    right = [m.title for m in result.items if m.key.endswith("chart") and m.verdict == "correct"]
    assert right == ["Chart: Average Price"]


@pytest.mark.parametrize(
    ("chairs", "tables", "verdict"),
    [(4, 6, "correct"), (10, 0, "correct"), (3, 3, "wrong"), (9, 9, "wrong"), (0, 0, "missing")],
)
def test_any_optimum_of_a_solver_model_counts(chairs, tables, verdict):
    def plan(*amounts, **names):
        cells = {"A1": [["Make", *amounts], ["Profit", "=5*B1+5*C1"], ["Hours", "=2*(B1+C1)"]]}
        workbook = openpyxl.load_workbook(io.BytesIO(book(cells)))
        for name, text in names.items():
            workbook["S"].defined_names.add(DefinedName(f"solver_{name}", attr_text=text))
        workbook.save(stream := io.BytesIO())
        return stream.getvalue()

    model = {"adj": "S!$B$1:$C$1", "opt": "S!$B$2", "typ": "1", "num": "1"}
    key = plan(6, 4, **model, lhs1="S!$B$3", rel1="1", rhs1="20")
    [result] = grade(key, {"a.xlsx": plan(chairs, tables)}, executor=Here()).submissions
    assert [mark.verdict for mark in result.items] == [verdict, "correct", "correct"]
    assert not result.own_data
