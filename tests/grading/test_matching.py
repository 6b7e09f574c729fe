"""Answers are found by what they compute, and all of them together."""

import numpy as np
import pytest
from scipy import stats

from tests.grading.by_cell import ANSWERS, DATA, KEY, X, Y
from tests.grading.classroom import Block, toolpak
from tests.grading.test_habits import result_of, verdicts

AGE, SIZE = [1, 3, 2, 6, 5, 9, 7, 12], [55, 41, 62, 48, 70, 44, 66, 51]
COLUMNS = {"km": X, "price": Y, "age": AGE, "size": SIZE}
CARS = DATA | {"C1": ["age", *AGE], "D1": ["size", *SIZE]}


def block(*predictors, y="price", rows=slice(None)):
    return toolpak(Block(y, predictors, rows=rows), COLUMNS)


def described(values):
    """Descriptive statistics as the ToolPak prints them, under a header."""
    v = np.array(values, float)
    figures = [v.mean(), stats.sem(v), np.median(v), "#N/A", v.std(ddof=1), v.var(ddof=1)]
    figures += [stats.kurtosis(v, bias=False), stats.skew(v, bias=False), np.ptp(v)]
    figures += [v.min(), v.max(), v.sum(), len(v)]
    names = "Mean,Standard Error,Median,Mode,Standard Deviation,Sample Variance,Kurtosis"
    names += ",Skewness,Range,Minimum,Maximum,Sum,Count"
    return [["Column"], [], *zip(names.split(","), figures)]


def test_two_groups_are_not_crossed_when_both_are_wrong():
    key = DATA | {"D1": [[None, "Cheap", "Dear"], ["Spread", "=STDEV(A2:A9)", "=STDEV(B$2:B$9)"]]}
    student = DATA | {"H5": [["Spread", "=STDEVP(B2:B9)"], ["Spread", "=STDEVP(A2:A9)"]]}
    marks = result_of(key, student).items
    assert [(m.found, m.mistake) for m in marks] == [
        ("S!I6", "sample-vs-population"),
        ("S!I5", "sample-vs-population"),
    ]
    assert "data" in marks[0].matched_by and "the data that it uses" in marks[0].why


def test_the_other_groups_data_are_named():
    key = DATA | {"E2": [["Highest price", "=MAX(B2:B9)"]]}
    [mark] = result_of(key, key | {"F2": "=MAX(A2:A9)"}).items
    assert mark.verdict == "wrong" and "worked out from S!A2:A9" in mark.feedback


def test_extra_work_costs_nothing():
    extra = {"H1": [["Mean", "=AVERAGE(A2:A9)"], ["Mean", "=AVERAGE(B2:B9)"], ["x", "=I1*2"]]}
    key = KEY | {"E6": [["Mean", "=AVERAGE(B2:B9)"]]}
    assert set(verdicts(key, KEY | extra).split()) == {"correct"}


def test_a_right_answer_some_way_from_another_items_label():
    student = DATA | {"E4": "r", "H4": ANSWERS[0]}
    assert verdicts(KEY, student).split()[0] == "correct"


def test_an_unrelated_cell_in_the_answers_place_is_not_the_answer():
    key = DATA | {"H20": [["Correlation", ANSWERS[2]]]}
    assert verdicts(key, DATA | {"H20": [["Total", "=SUM(B2:B9)"]]}) == "missing"


@pytest.mark.parametrize(
    ("own", "said"),
    [
        (block("km", "size"), "age is left out"),
        (block("km"), "age and size are left out"),
        (block("km", "age", "size", rows=slice(None, None, -1)), "Correct"),
        (block("km", "age", y="size"), "does not predict price"),
    ],
)
def test_what_is_said_of_a_regression(own, said):
    [mark] = result_of(CARS | {"T!A1": block("km", "age", "size")}, CARS | {"U!B2": own}).items
    assert said in mark.feedback


def test_two_wrong_regressions_go_to_the_items_that_they_resemble():
    key = CARS | {"T!A1": block("km"), "U!A1": block("km", "age", "size")}
    marks = result_of(key, CARS | {"V!A1": block("age", "size"), "W!A1": block("km", "age")}).items
    assert [mark.found[0] for mark in marks] == ["W", "V"]
    assert "age does not belong" in marks[0].feedback


def test_a_prediction_from_sorted_coefficients():
    plain = block("km", "age")
    key = CARS | {"T!A1": plain, "F2": "=T!B17+T!B18*10+T!B19*4"}
    ranked = [*plain[:16], plain[18], plain[16], plain[17]]
    student = CARS | {"T!A1": ranked, "F2": "=T!B18+T!B19*10+T!B17*4"}
    assert verdicts(key, student) == verdicts(student, key) == "correct correct"


@pytest.mark.parametrize("rows", [slice(5), slice(None, None, 2)])
def test_part_of_the_data(rows):
    part = {"A1": ["km", *X[rows]], "B1": ["price", *Y[rows]], "E2": [["Slope", ANSWERS[0]]]}
    result = result_of(DATA | {"E2": [["Slope", ANSWERS[0]]]}, part)
    assert (result.score, result.own_data) == (0, False)
    assert f"only {len(X[rows])} of the 8 rows" in result.items[0].feedback


def test_a_formula_that_is_right_by_chance_is_not_called_typed():
    key = DATA | {"E2": [["Dear and far", '=COUNTIFS(A2:A9,">15",B2:B9,">0")']]}
    [mark] = result_of(key, key | {"F2": '=COUNTIFS(A2:A9,">15",B2:B9,"<0")'}).items
    assert mark.verdict == "wrong" and "by chance" in mark.feedback


def test_another_unit_is_for_the_teacher():
    assert verdicts(KEY, KEY | {"F5": "=(F2*10+F3)*1000"}) == "correct correct correct review"


def test_descriptive_statistics_are_a_route_to_a_mean():
    key = DATA | {"E2": [["Average", "=AVERAGE(B2:B9)"], ["Limit", "=F2+2*STDEV(B2:B9)"]]}
    assert verdicts(key, DATA | {"T!A1": described(Y), "T!D1": "=B3+2*B7"}) == "correct correct"


def test_a_group_that_the_key_pastes_may_be_picked_by_a_formula():
    kinds = {"C1": ["fuel", *"DBBDDBDD"], "D1": ["id", *range(11, 19)], "E1": "=SUM(B2:B9)"}
    diesel = [price for price, kind in zip(Y, "DBBDDBDD") if kind == "D"]
    key = DATA | kinds | {"T!A1": ["Diesel", *diesel], "T!C1": "=AVERAGE(A2:A6)"}
    result = result_of(key, DATA | kinds | {"G1": '=AVERAGEIF(C2:C9,"D",B2:B9)'})
    assert (result.score, result.own_data) == (2, False)


@pytest.mark.parametrize(("filler", "verdict"), [('""', "correct"), ("1", "wrong")])
def test_a_row_that_cannot_be_worked_out(filler, verdict):
    key = DATA | {"A2": 0, "C1": "per km", "C2:C9": "=IF(A2=0,0,B2/A2)"}
    assert verdicts(key, key | {"C2:C9": f"=IFERROR(B2/A2,{filler})"}) == verdict


@pytest.mark.parametrize(("t", "verdict"), [(3.355, "correct"), (3.35, "correct"), (3.25, "wrong")])
def test_table_values_that_are_rounded_in_other_ways(t, verdict):
    limit = "=AVERAGE(B2:B9)+{}*STDEV(B2:B9)/SQRT(8)"
    assert verdicts(DATA | {"E2": limit.format(3.36)}, DATA | {"H7": limit.format(t)}) == verdict


def test_the_datas_headers_are_no_sign_of_an_edited_regression():
    columns = {f"x{n}": np.random.default_rng(n).uniform(0, 9, 14).round(1) for n in range(10)}
    data = {"A1": [list(columns), *zip(*columns.values())]}
    key = data | {"T!A1": toolpak(Block("x0", tuple(columns)[1:]), columns)}
    assert verdicts(key, data) == "missing"


def test_a_label_that_another_sheets_table_has_too_is_no_second_answer():
    key = DATA | {"E2": [["Average", "=AVERAGE(B2:B9)"]]}
    assert verdicts(key, key | {"T!A1": [["Average", 17]]}) == "correct"
    assert verdicts(key, key | {"E8": [["Average", 17]]}) == "review"


def test_equal_counts_go_to_the_groups_that_they_count():
    one, other = ([start + 1.5 * n for n in range(123)] for start in (10, 500))
    first = {"A1": ["left", *one], "D9": "=COUNT(A2:A124)"}
    second = {"B1": ["right", *other], "D2": "=COUNT(B2:B124)"}
    moved = {"A1": first["A1"], "B1": second["B1"], "D2": first["D9"]}
    marks = result_of(first | second, moved).items
    assert {mark.key: mark.found for mark in marks}["S!D9"] == "S!D2"


def test_a_dummy_on_part_of_the_rows():
    def trips(count, *predictors):
        regions = list("ABCABCAB")[:count]
        cells = {"A1": ["km", *X[:count]], "B1": ["price", *Y[:count]], "C1": ["region", *regions]}
        columns = {"km": X[:count], "price": Y[:count]}
        for column, name in zip("DE", predictors):
            cells[f"{column}1"] = f"in {name}"
            cells[f"{column}2:{column}{count + 1}"] = f'=IF(C2="{name}",1,0)'
            columns[f"in {name}"] = [int(region == name) for region in regions]
        names = [f"in {name}" for name in predictors]
        return cells | {"T!A1": toolpak(Block("price", (*names, "km")), columns)}

    dummy, _, regression = result_of(trips(8, "A", "B"), trips(6, "A")).items
    assert "only 6 of the 8 rows" in dummy.feedback
    assert "in B is left out" in regression.feedback


def test_a_sum_that_cancels_takes_no_other_items_answer():
    large = [1e11 * n + n / 7 for n in (3.1, 1.7, 5.3, 7.9, 2.3, 6.1, 4.7)]
    count = {"E2": "=COUNT(A2:A9)"}
    key = DATA | count | {"T!A1": large, "T!B1:B7": "=A1-AVERAGE(A$1:A$7)", "T!B9": "=SUM(B1:B7)"}
    assert verdicts(key, DATA | count) == "correct missing missing"
