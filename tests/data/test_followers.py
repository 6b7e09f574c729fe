"""Formulas on other sheets that read the data row by row."""

import numpy as np
import pytest

import sheetfit

X, Y = [1, 2, 3, 4, 5, 6], [3, 5, 8, 9, 14, 15]
NEW = b"x,y\n5,14\n6,15\n"


def book(**cells):
    made = sheetfit.open()
    made["A1"] = [["x", "y"], *zip(X[:4], Y[:4])]
    made.add_sheet("Out")
    made.add_sheet("Calc")
    made["Calc!B5:B8"] = "=LN(Sheet1!B2)"
    made.fill({f"Calc!{cell}": content for cell, content in cells.items()})
    return made


@pytest.mark.parametrize("is_saved", [False, True])
def test_they_are_filled_on_and_ranges_over_both_sheets_grow(is_saved):
    made = book(F1="=SLOPE(B5:B8,Sheet1!A2:A5)")
    made.fill({"Calc!C5:C8": "=B5-AVERAGE(B$5:B$8)", "Out!A1:A4": "=Calc!C5^2"})
    made["Out!C1"] = "=SUM(A1:A4)"
    made = sheetfit.open(made.to_bytes()) if is_saved else made
    assert made.append(NEW).missed == []
    assert made["Calc!F1"] == pytest.approx(np.polyfit(X, np.log(Y), 1)[0])
    assert made["Out!C1"] == pytest.approx(6 * np.log(Y).var())


@pytest.mark.parametrize("cells", [{"B9": "=SUM(B5:B8)"}, {"B10": "a remark"}])
def test_they_are_named_where_they_have_no_room(cells):
    made = book(**cells)
    before = made["Calc!B9:B10"]
    assert made.append(NEW).missed == ["Calc!B5:B8"]
    assert made["Calc!B9:B10"] == before


def test_one_that_also_reads_typed_cells_is_named():
    made = book(A5=[1, 2, 1, 2])
    made["Calc!C5:C8"] = "=B5*A5"
    assert made.append(NEW).missed == ["Calc!C5:C8"]
    assert made["Calc!B10:C10"] == [[pytest.approx(np.log(15)), None]]


def test_a_sheet_that_starts_like_an_r1c1_reference_is_named_as_it_must_be_typed():
    made = book()
    made.add_sheet("R2data")
    made["R2data!A1:A4"] = "=Sheet1!A2"
    assert list(map(str, made.append(NEW).followed)) == ["Calc!B9:B10", "'R2data'!A5:A6"]
