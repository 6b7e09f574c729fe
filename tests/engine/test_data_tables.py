"""Data tables: calculating, typing and saving them."""

import numpy as np
import pytest

import sheetfit
from sheetfit.errors import SheetfitError
from sheetfit.values import Error
from tests.xlsx.packages import parts, with_rows

SHEET = "xl/worksheets/sheet1.xml"


def model(**options):
    book = sheetfit.open(**options)
    book.fill({"A1": [2, 3, 100], "A4": "=A1*A2+A3", "C3": [1, 2, 3], "D2:E2": [10, 20]})
    return book


@pytest.mark.parametrize(
    ("entries", "attributes", "results"),
    [
        (
            {"D2:E2": "=$A$4*COLUMN()", "D3:E5": "=TABLE(,$A$1)"},
            'dt2D="0" dtr="0" r1="A1"',
            [[412, 515], [424, 530], [436, 545]],
        ),
        (
            {"C3:C5": "=$A$4+ROW()", "D3:E5": "=TABLE(A2,)"},
            'dt2D="0" dtr="1" r1="A2"',
            [[123, 143], [124, 144], [125, 145]],
        ),
        (
            {"C2": "=A4", "D3:E5": "{=TABLE(A2,A1)}"},
            'dt2D="1" dtr="1" r1="A2" r2="A1"',
            [[110, 120], [120, 140], [130, 160]],
        ),
    ],
)
def test_a_typed_table_is_calculated_and_saved_as_excel_stores_it(entries, attributes, results):
    (book := model()).fill(entries)
    assert book["D3:E5"] == results
    xml = parts(saved := book.to_bytes())[SHEET].decode()
    assert f'<f t="dataTable" ref="D3:E5" {attributes}/>' in xml
    assert "TABLE" not in xml
    assert sheetfit.open(saved)["D3:E5"] == results
    assert not sheetfit.open(saved).check().differences


def test_a_table_follows_its_model_and_its_trial_values():
    (book := model()).fill({"C2": "=A4", "D3:E5": "=TABLE(A2,A1)", "G1": "=SUM(D3:E3)"})
    book = sheetfit.open(book.to_bytes())
    assert book["G1"] == 230
    book.fill({"A3": 0, "C3": 5})
    assert book["G1"] == 150
    with pytest.raises(SheetfitError, match="all of it or none"):
        book["D4"] = 1


def test_a_table_follows_what_only_its_trials_read():
    book = model()
    book.fill({"H1": [7, 8, 9, 10], "D2": "=OFFSET(H1,A1,0)", "D3:D5": "=TABLE(,A1)"})
    assert book["D3:D5"] == [[8], [9], [10]]
    book["H4"] = 0
    assert book["D5"] == 0


def test_a_table_of_a_table():
    book = model()
    book.fill({"D2": "=A4", "D3:D5": "=TABLE(,A1)"})
    book.fill({"G3": [0, 1], "H2": "=SUM(D3:D5)", "H3:H4": "=TABLE(,A3)"})
    assert book["H3:H4"] == [[18], [21]]
    assert book.scenarios({"A3": [0, 1]}, ["D3"])["D3"].tolist() == [3, 4]


def test_trial_values_made_from_the_input_drift_as_in_excel():
    book = model()
    book.fill({"C3": "=A1-1", "C4": "=A1", "C5": "=A1+1", "D2": "=A1", "D3:D5": "=TABLE(,A1)"})
    assert book["D3:D5"] == [[1], [1], [2]]


def test_each_cell_of_a_simulation_has_random_numbers_of_its_own():
    book = sheetfit.open(seed=1)
    book.fill({"A1": "=RAND()", "D2": "=A1*10", "D3:D502": "=TABLE(,A9)"})
    draws = np.ravel(book["D3:D502"])
    assert len(set(draws)) == 500
    assert draws.mean() == pytest.approx(5, abs=0.5)
    assert not sheetfit.open(book.to_bytes()).check().differences


@pytest.mark.parametrize("typed", ["=TABELL(;A1)", "=MEHRFACHOPERATION(;A1)", "=table(;a1)"])
def test_a_table_is_typed_in_other_languages(typed):
    (book := model()).fill({"D2": "=A4", "D3:D5": typed})
    assert book["D3"] == 103
    assert sheetfit.open(book.to_bytes(), locale="nb").formula("D4") == "=TABELL(;A1)"


@pytest.mark.parametrize(
    ("cells", "typed", "message"),
    [
        ("D1:D5", "=TABLE(,A1)", "needs a row above"),
        ("D3:D5", "=TABLE(,)", "row input cell"),
        ("D3:D5", "=TABLE(A1,A1)", "row input cell"),
        ("D3:D5", "=TABLE(,A1:A2)", "row input cell"),
        ("D3:D5", "=TABLE(,Other!A1)", "own sheet"),
        ("D3:D5", "=TABLE(,C4)", "part of the data table"),
        ("D3:D5", "=1+TABLE(,A1)", "whole formula"),
    ],
)
def test_a_table_that_excel_would_refuse_is_refused(cells, typed, message):
    (book := model()).add_sheet("Other")
    with pytest.raises(SheetfitError, match=message):
        book[cells] = typed


def test_a_table_whose_input_was_deleted_is_an_error():
    table = '<f t="dataTable" ref="B2" dt2D="0" dtr="0" del1="1" r1="D1"/>'
    book = sheetfit.open(with_rows(f'<row r="2"><c r="B2">{table}</c></row>'))
    assert book["B2"] is Error.REF
