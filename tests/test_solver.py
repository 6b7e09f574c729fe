"""Solver and Goal Seek. Expected values are textbook results, or SciPy's and NumPy's."""

import itertools
import json
import pickle
import re
import zipfile
from io import BytesIO

import numpy as np
import pytest
from scipy.optimize import curve_fit

import sheetfit
from sheetfit.cli import run
from tests.places import SHARED, needs_shared


def book_of(cells, **options):
    book = sheetfit.open(**options)
    book.fill(cells)
    return book


def refusal(book, **options):
    before = book["A1:H20"]
    with pytest.raises(sheetfit.SheetfitError) as raised:
        book.solve(**options)
    assert book["A1:H20"] == before
    return raised.value.code


def wyndor():
    """Hillier and Lieberman's product mix, whose optimum is 36 at (2, 6)."""
    return book_of(
        {
            "B1:C1": ["Doors", "Windows"],
            "A2": "Batches",
            "B3:C6": [[3, 5], [1, 0], [0, 2], [3, 2]],
            "D3:D6": "=SUMPRODUCT(B3:C3,$B$2:$C$2)",
            "E4": [4, 12, 18],
        }
    )


WYNDOR = {"max": "D3", "changing": "B2:C2", "subject_to": "D4:D6<=E4:E6"}


def test_a_linear_model_has_a_global_optimum():
    result = (book := wyndor()).solve(**WYNDOR)
    assert book["B2:C2"] == [[2, 6]]
    assert (result.objective, result.method, result.optimum) == (36, "linear", "global")
    assert pickle.loads(pickle.dumps(result)).variables == {"Sheet1!B2": 2, "Sheet1!C2": 6}


def test_the_sensitivity_report_has_the_textbooks_prices_and_ranges():
    result = (book := wyndor()).solve(**WYNDOR, report=True)
    assert result.sheets == ["Answer Report 1", "Sensitivity Report 1"]
    variables, constraints = (book[f"'Sensitivity Report 1'!{c}"] for c in ("D9:H10", "D15:H17"))
    np.testing.assert_allclose(variables, [[2, 0, 3, 4.5, 3], [6, 0, 5, 1e30, 3]])
    np.testing.assert_allclose(
        constraints, [[2, 0, 4, 1e30, 2], [12, 1.5, 12, 6, 6], [18, 1, 18, 6, 6]]
    )
    assert book["'Answer Report 1'!B21:F21"] == [["$B$2", "Batches Doors", 0, 2, "Contin"]]
    first = result.to_json()["constraints"][0]
    assert (first["formula"], first["status"], first["slack"]) == ("$D$4<=$E$4", "Not Binding", 2)
    assert "Shadow Price" in result.to_html()


def test_a_model_is_saved_in_hidden_names_and_runs_again():
    (book := wyndor()).solve(**WYNDOR)
    book.fill({"B2:C2": 0, "E5": 6})
    saved = book.to_bytes()
    names = zipfile.ZipFile(BytesIO(saved)).read("xl/workbook.xml").decode()
    entry = re.search(r'<definedName name="solver_rhs1"([^>]*)>([^<]*)', names)
    assert 'hidden="1"' in entry[1] and 'localSheetId="0"' in entry[1]
    assert entry[2].endswith("!$E$4:$E$6")
    assert sheetfit.open(saved).solve().objective == 27


def test_check_finds_a_solution_that_breaks_its_constraints():
    (book := wyndor()).solve(**WYNDOR)
    assert not sheetfit.open(book.to_bytes()).check().found_something
    book["E5"] = 10
    found = sheetfit.open(book.to_bytes()).check()
    assert found.found_something
    assert found.to_json()["solver"] == [{"sheet": "Sheet1", "broken": ["Sheet1!D5"]}]


def test_with_models_on_several_sheets_it_asks_which():
    (book := wyndor()).solve(**WYNDOR)
    book.add_sheet("Other")
    book["Other!B1"] = "=(A1-3)^2"
    book.solve(sheet="Other", min="B1", changing="A1")
    with pytest.raises(sheetfit.SheetfitError, match="Sheet1 and Other each have a saved"):
        book.solve()
    assert book.solve(sheet="Sheet1").objective == 36


def test_check_warns_of_a_model_whose_cells_are_deleted():
    (book := wyndor()).solve(**WYNDOR)
    edited = book.to_openpyxl()
    edited.active.defined_names["solver_opt"].attr_text = "Sheet1!#REF!"
    found = sheetfit.open(edited).check()
    assert "the Solver model on Sheet1 is damaged: its solver_opt" in found.worded()
    assert [model["sheet"] for model in found.to_json()["solver_damaged"]] == ["Sheet1"]
    assert not found.found_something


def test_a_knapsack_agrees_with_trying_all():
    values, weights = [10, 13, 18, 31, 7, 15], [11, 15, 20, 35, 10, 33]
    book = book_of({"A1": values, "B1": weights, "D1:E1": "=SUMPRODUCT(A1:A6,$C$1:$C$6)"})
    result = book.solve(max="D1", changing="C1:C6", subject_to=["E1<=47", "C1:C6=bin"], report=True)
    choices = (c for c in itertools.product((0, 1), repeat=6) if np.dot(c, weights) <= 47)
    assert result.objective == max(np.dot(choice, values) for choice in choices)
    assert (result.method, result.sheets) == ("integer", ["Answer Report 1"])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"subject_to": "D4<=E4"}, "solver.unbounded"),
        ({"subject_to": ["D4:D6<=E4:E6", "D3>=40"], "non_negative": False}, "solver.infeasible"),
        ({"subject_to": "D4<=-1"}, "solver.infeasible_if_non_negative"),
        ({"subject_to": "D4:D6<=E4:E5"}, "solver.unequal_sides"),
        ({"subject_to": "D4 is small"}, "solver.bad_constraint"),
        ({"subject_to": "B2+C2<=3"}, "solver.no_cells_compared"),
        ({"subject_to": "D4=int"}, "solver.not_variables"),
        ({"changing": "B2:D3"}, "solver.variable_has_formula"),
        ({"changing": "A2:C2"}, "solver.variable_not_a_number"),
        ({"max": "E4"}, "solver.objective_is_fixed"),
        ({"min": "D3"}, "solver.two_objectives"),
        ({"max": None}, "solver.no_model"),
        ({"seconds": 1e-9}, "solver.out_of_time"),
    ],
)
def test_a_failure_has_its_own_code_and_changes_no_cell(change, code):
    assert refusal(wyndor(), **WYNDOR | change) == code


@pytest.mark.parametrize("text", ["0<=B2<=1", "1>=B2", "B2 ≤ E4/4", "Sheet1!$B$2<=1.0"])
def test_constraints_as_people_type_them(text):
    result = wyndor().solve(**WYNDOR | {"subject_to": ["D4:D6<=E4:E6", text]})
    assert result.objective == pytest.approx(33)


def test_a_kink_is_not_taken_for_a_line():
    book = book_of({"B1": "=MIN(A1,5000)*3-A1"})
    result = book.solve(max="B1", changing="A1", subject_to="A1<=9000")
    assert (result.optimum, book["A1"]) == ("local", pytest.approx(5000, rel=1e-6))


def test_a_smooth_model_has_its_lagrange_multiplier():
    book = book_of({"B1": "=A1*A2", "B2": "=A1+A2"})
    result = book.solve(max="B1", changing="A1,A2", subject_to="B2=10", report=True)
    assert list(result.variables.values()) == pytest.approx([5, 5], rel=1e-6)
    [row] = result.to_json()["sensitivity_constraints"]
    assert row["lagrange_multiplier"] == pytest.approx(5, rel=1e-5)


def test_rosenbrocks_valley():
    book = book_of({"A1": [-1.2, 1], "B1": "=100*(A2-A1^2)^2+(1-A1)^2"})
    assert list(book.solve(min="B1", changing="A1:A2").variables.values()) == pytest.approx(
        [1, 1], abs=1e-5
    )


@pytest.mark.parametrize(
    ("formula", "options", "code"),
    [
        ("=A1^3", {}, "solver.diverged"),
        ("=A1^2", {"subject_to": "B1<=-1", "non_negative": False}, "solver.no_feasible_point"),
        ("=A1/0", {}, "solver.only_errors"),
        ("=A1^2", {"subject_to": "A1=int"}, "solver.needs_bounds"),
    ],
)
def test_nonlinear_failures(formula, options, code):
    assert refusal(book_of({"A1": 1, "B1": formula}), max="B1", changing="A1", **options) == code


@pytest.mark.parametrize("objective", ["=SUM(D1:D8)", "=SUMXMY2(B1:B8,C1:C8)", "=SQRT(G2/8)"])
def test_a_sum_of_squares_is_fitted_as_one(objective):
    x, y = np.arange(8.0), [9.8, 7.5, 5.4, 4.2, 2.9, 2.3, 1.6, 1.3]
    book = book_of({"A1": x, "B1": y, "C1:C8": "=$F$1*EXP($F$2*A1)", "D1:D8": "=(B1-C1)^2"})
    book.fill({"G1": objective, "G2": "=SUM(D1:D8)"})
    result = book.solve(min="G1", changing="F1:F2")
    expected, _ = curve_fit(lambda x, a, b: a * np.exp(b * x), x, y, [10, -0.3], xtol=1e-14)
    assert result.method == "least-squares"
    assert list(result.variables.values()) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("count", "optimum"), [(6, "global"), (12, "local")])
def test_the_shortest_tour_of_a_polygon_is_its_perimeter(count, optimum):
    angles = np.random.default_rng(1).permutation(count) * 2 * np.pi / count
    book = book_of({"A1": np.cos(angles), "B1": np.sin(angles), "C1": list(range(1, count + 1))})
    book[f"C{count + 1}"] = "=C1"
    book[f"D1:E{count + 1}"] = f"=INDEX(A$1:A${count},$C1)"
    book.fill({f"F1:F{count}": "=SQRT((D2-D1)^2+(E2-E1)^2)", "G1": f"=SUM(F1:F{count})"})
    result = book.solve(min="G1", changing=f"C1:C{count}", subject_to=f"C1:C{count}=dif")
    assert result.objective == pytest.approx(2 * count * np.sin(np.pi / count))
    assert result.optimum == optimum


def test_a_nonlinear_model_with_an_integer_and_a_fraction():
    book = book_of({"B1": "=(A1-2.6)^2+(A2-A1/4)^2"})
    result = book.solve(min="B1", changing="A1:A2", subject_to=["A1:A2<=9", "A1=int"])
    assert list(result.variables.values()) == pytest.approx([3, 0.75], abs=1e-3)


@pytest.mark.parametrize(
    ("formula", "start", "goal", "expected"),
    [
        ("=A1^2", 1, "B1=2", 2**0.5),
        ("=A1^2", -1, ("B1", 2), -(2**0.5)),
        ("=LN(A1)", None, "B1=1", np.e),
        ("=1/(A1-3)", 2.9, "B1=0.5", 5),
        ("=FV(A1,10,0,-1)", 0, "B1=2", 2**0.1 - 1),
        ("=A1*4", 7, "B1=-1E+12", -2.5e11),
    ],
)
def test_goal_seek_gives_full_precision(formula, start, goal, expected):
    book = book_of({"A1": start, "B1": formula})
    book.solve(goal=goal, changing="A1")
    assert book["A1"] == pytest.approx(expected, rel=4e-15)
    assert refusal(book) == "solver.no_model"


@pytest.mark.parametrize("formula", ["=A1^2+1", "=IF(A1>3,1,-1)", "=EXP(A1)+0.001"])
def test_a_goal_that_cannot_be_reached(formula):
    book = book_of({"A1": 1, "B1": formula})
    assert refusal(book, goal="B1=0", changing="A1") == "solver.goal_not_reached"


def test_the_command(tmp_path, capsys):
    wyndor().save(source := tmp_path / "mix.xlsx")
    model = ["--max", "D3", "--changing", "B2:C2", "--subject-to", "D4:D6<=E4:E6", "--report"]
    assert run(["solve", str(source), *model, "--json", "-o", str(tmp_path / "out.xlsx")]) == 0
    assert json.loads(capsys.readouterr().out)["objective"] == 36
    assert run(["solve", str(tmp_path / "out.xlsx"), "--language", "nb"]) == 0
    assert "globalt optimum" in capsys.readouterr().out


@needs_shared
def test_excels_linear_and_integer_models():
    cases = json.loads((SHARED / "excel/solver.json").read_text("utf-8"))
    for case in (
        case for case in cases if case["kind"] != "nonlinear" and case["sense"] != "value"
    ):
        book = sheetfit.open(SHARED / "excel" / case["file"])
        book.fill(dict.fromkeys(case["variables"], case["start"]), sheet=case["sheet"])
        result = book.solve(sheet=case["sheet"])
        assert result.objective == pytest.approx(case["objective"], rel=1e-5, abs=1e-6), case
        assert result.optimum == "global"
