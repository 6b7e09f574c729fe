import io
import json
import pickle

import openpyxl
import pytest
import xlsxwriter

import sheetfit
from sheetfit import cli
from tests.tables import CARS, document_of, put

SLOPE = -1393 / 97


def saved(formulas, rows=CARS):
    """A file whose formulas have the results that are given with them."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet("Ark1")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        for cell, (formula, result) in formulas.items():
            sheet.write_formula(cell, formula, None, result)
    return file.getvalue()


def checked(formulas, rows=CARS, locale=None):
    return sheetfit.open(saved(formulas, rows), locale=locale).check()


def stale(findings):
    return [str(difference.cell.area) for difference in findings.differences]


def test_a_difference_has_both_values_and_the_formula_in_the_users_language():
    formulas = {"E2": ("=SLOPE(B2:B9,A2:A9)*1.5", -20.5), "E3": ("=SLOPE(B2:B9,A2:A9)", SLOPE)}
    findings = checked(formulas, locale="nb")
    assert findings.to_json()["differences"] == [
        {
            "cell": "Ark1!E2",
            "saved": -20.5,
            "calculated": pytest.approx(1.5 * SLOPE),
            "formula": "=STIGNINGSTALL(B2:B9;A2:A9)*1,5",
        }
    ]
    assert "Ark1!E2: saved -20,5, calculated -21,54" in str(findings)


def test_noise_scales_with_the_operands_and_is_not_passed_on():
    formulas = {
        "C1": ("=SUM(A1:A3)", 2e-7),
        "C2": ("=IF(C1=0,1,2)", 2),
        "C3": ("=1/C1", 5e6),
        "C4": ("=SUM(A1:A3)+1", 1.01),
        "C5": ("=1/A1", 2e-9),
    }
    assert stale(checked(formulas, [[1e9], [2e9], [-3e9]])) == ["C4", "C5"]


def test_small_numbers_can_be_stale():
    assert stale(checked({"B1": ("=A1*2", 3e-20)}, [[1e-20]])) == ["B1"]


def test_random_cells_are_never_stale_but_their_dependants_are_checked():
    formulas = {"D1": ("=RAND()", 0.25), "D2": ("=D1*2", 0.5), "D3": ("=D1*4", 9)}
    assert stale(checked(formulas)) == ["D3"]


def test_a_random_cell_with_a_stale_input_is_not_compared():
    formulas = {"D1": ("=A2*2", 5), "D2": ("=D1*RAND()", 0.25), "D3": ("=D2*2", 0.5)}
    findings = checked(formulas)
    assert (stale(findings), findings.random) == (["D1"], 2)


def test_what_cannot_be_calculated_is_not_stale():
    findings = checked({"D1": ("=MYADDIN(A2)", 7), "D2": ("=D1+1", 8)})
    assert (stale(findings), findings.compared) == ([], 1)
    assert "Ark1!D1 is not calculated" in str(findings)


def test_regional_settings_are_not_held_against_a_file():
    formulas = {
        "D1": ('="a = "&1.5', "a = 1,5"),
        "D2": ("=A1+1", 44988),
        "D3": ("=D2+1", 44989),
        "D4": ('="a = "&1.5', "a = 2,5"),
        "D5": ('=TEXT(1.5,"0,00")', "2,50"),
        "D6": ("=FIXED(1234.5)", "1'234.50"),
    }
    findings = checked(formulas, [["2/3/2023"]])
    assert (stale(findings), list(map(str, findings.regional))) == (["D4", "D5"], ["Ark1!D6"])


def test_formulas_without_saved_results_are_said_to_have_none():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 4):
        workbook.active.append([row, f"=A{row}*2"])
    workbook.save(file)
    findings = sheetfit.open(file.getvalue()).check()
    assert not findings.found_something
    assert "no saved result in 3 formula cells (Sheet!B1:B3)" in str(findings)


def test_a_long_list_is_cut_in_text_and_whole_in_json():
    findings = checked({f"D{row}": (f"=A{row}+1", -1) for row in range(2, 202)})
    assert str(findings).endswith("... and 150 more, which the JSON lists")
    assert findings.to_json()["differences"][-1]["formula"] == "=A201+1"


@pytest.mark.parametrize(
    ("rows", "formulas", "expected"),
    [
        (CARS, ["=SLOPE(B2:B9,A2:A9)", "=RSQ(B:B,A:A)"], []),
        (CARS, ["=SLOPE(B2:B9,A2:A9)", "=INTERCEPT(B2:B8,A2:A8)"], [("short-range", "Ark1!B9")]),
        (CARS, ["=LINEST(B4:B9,A4:A9)"], [("short-range", "Ark1!B2:B3")]),
        (CARS, ["=SLOPE(B2:B5,A2:A5)", "=SLOPE(B6:B9,A6:A9)"], []),
        (CARS, ["=CORREL(B2:B8,B3:B9)"], []),
        ([*CARS, [20], [30]], ["=SLOPE(B2:B9,A2:A9)"], []),
        ([*CARS, [20, "=FORECAST(A10,B2:B9,A2:A9)"]], ["=SLOPE(B2:B9,A2:A9)"], []),
        ([*CARS, [20, "=311+E2*A10"]], ["=SLOPE(B2:B9,A2:A9)"], []),
        ([*CARS, ["=SUM(A2:A9)", "=SUM(B2:B9)"]], ["=SLOPE(B2:B9,A2:A9)"], []),
        ([*CARS[:8], [15, "100"]], ["=SLOPE(B1:B9,A1:A9)"], [("text-numbers", "Ark1!B9")]),
    ],
)
def test_regression_formulas_that_miss_data(rows, formulas, expected):
    document = document_of(rows)
    put(document, "E2", [[formula] for formula in formulas])
    warnings = sheetfit.open(document.to_bytes()).check().to_json()["warnings"]
    assert [(warning["kind"], *warning["missed"]) for warning in warnings] == expected


def test_our_own_report_is_left_alone():
    book = sheetfit.open(document_of(CARS).to_bytes())
    book.regress(exclude="9", y="Pris", x="Kjørelengde", to="Rapport!A1", values=True)
    assert sheetfit.open(book.to_bytes()).check().blocks == []


def test_exit_codes_and_a_bad_file_among_others(tmp_path, capsys):
    files = {"good": saved({"D1": ("=A2", 2)}), "old": saved({"D1": ("=A2", 3)}), "bad": b"PK"}
    for name, content in files.items():
        (tmp_path / f"{name}.xlsx").write_bytes(content)
    assert [cli.run(["check", str(tmp_path / f"{name}.xlsx")]) for name in files] == [0, 1, 2]
    capsys.readouterr()
    assert cli.run(["check", str(tmp_path), "--json"]) == 1
    bad, good, old = json.loads(capsys.readouterr().out)["workbooks"]
    assert (bool(bad["error"]), good["differences"], len(old["differences"])) == (True, [], 1)


def test_a_result_with_differences_and_problems_survives_pickling():
    findings = checked({"D1": ("=1+1", 3), "D2": ("=D2+1", 1)})
    copy = pickle.loads(pickle.dumps(findings))
    assert copy.to_json() == findings.to_json() and stale(copy) == ["D1"] and copy.problems
