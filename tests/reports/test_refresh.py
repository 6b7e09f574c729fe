"""Next month: rows are added, and the reports are made again."""

import io

import numpy as np
import openpyxl
import pytest

from sheetfit import Book, SheetfitError
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.custom_properties import load_settings, save_settings
from tests.reports.books import (
    EVERYTHING,
    assert_same_cells,
    book_of,
    cells_of,
    printed,
    reopened,
    untidy_rows,
)
from tests.tables import CARS, put

MORE = [[16, 95], [18, 60], [19, 71]]


def reported(rows=CARS, y="Pris", x="Kjørelengde", **options):
    book = book_of(rows)
    book.regress(y, x, to="Regression", **options)
    return reopened(book)


def test_the_command_takes_in_new_rows_and_shows_the_coefficients_before_and_after(
    tmp_path, capsys
):
    path = tmp_path / "cars.xlsx"
    reported(predict=10, **EVERYTHING).save(path)
    put((book := Book.open(path)).document, "A10", MORE)
    book.save(path)
    told = printed(capsys, "refresh", path, "--in-place")
    slope = np.polyfit(*zip(*CARS[1:], *MORE), 1)[0]
    assert told.splitlines()[-1].split() == ["Kjørelengde", "-14.36082", f"{slope:.5f}"]
    book, fresh = Book.open(path), reported(CARS + MORE, predict=10, **EVERYTHING)
    assert_same_cells(cells_of(book), cells_of(fresh))
    series = [[chart.series for chart in charts_in(each.document)] for each in (book, fresh)]
    assert series[0] == series[1]


@pytest.mark.parametrize(
    "options",
    [
        {"values": True, "plots": True},
        {"exclude": "2,9", "residuals": True},
        {"model": "power", "language": "nb", "solve": 50, "confidence": 0.9},
        {"y": "B2:B9", "x": "A2:A9", "labels": False, "intercept": False},
    ],
)
def test_the_options_are_kept(options):
    book = reported(**options)
    put(book.document, "A10", MORE)
    book.refresh()
    longer = {name: value.replace("9", "12") for name, value in options.items() if name in "xy"}
    assert_same_cells(cells_of(reopened(book)), cells_of(reported(CARS + MORE, **options | longer)))


def test_a_report_beside_its_data_is_not_taken_for_filled_columns():
    book = book_of(CARS)
    book.regress(to="Ark1!D1", **EVERYTHING)
    book.append(io.BytesIO(b"16,95\n18,60\n"))
    book.refresh()
    assert book["Ark1!E8"] == 10


def test_a_range_that_stopped_short_stays_as_it_is():
    book = reported(y="B1:B6", x="A1:A6")
    put(book.document, "A10", MORE)
    book.refresh()
    assert book["Regression!B8"] == 5


def test_fewer_rows_leave_nothing_stale():
    book = reported(CARS + MORE, residuals=True)
    book["Ark1!A10:B12"] = None
    book.refresh()
    sheet = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))["Regression"]
    assert book["Regression!B18"] == pytest.approx(-1393 / 97)
    assert book["Regression!A33:D35"] == [[None] * 4] * 3
    assert sheet["A32"].border.bottom.style == "medium"
    assert not getattr(sheet["A35"].border.bottom, "style", None)


def test_a_new_category_moves_no_coefficient():
    book = reported(untidy_rows(), "Price", ["Colour", "Age"])
    names = book["Regression!A17:A20"]
    put(book.document, "A42", [[50, 7, None, "amber"], [55, 8, None, "amber"]])
    book["Ark1!D2"] = "blue"  # red, the base, is no longer the first
    book.refresh()
    assert book["Regression!A17:A21"] == [*names, ["Colour: amber"]]


def test_formulas_that_point_at_cells_which_had_to_move_are_named():
    book = reported(untidy_rows(), "Price", ["Colour", "Age"], residuals=True)
    book.fill({"Ark1!H1": "=Regression!C30", "Ark1!H2": "=Regression!B18"})
    put(book.document, "A42", [[50, 7, None, "amber"], [55, 8, None, "amber"]])
    assert list(map(str, book.refresh()[0].misled)) == ["Ark1!H1"]


def test_what_the_user_typed_in_and_around_the_report_survives():
    book = reported(residuals=True, predict=10)
    cells = cells_of(book)
    x_input = next(cell for cell in cells if cell.startswith("K") and cells[cell] == 10)
    typed = {"D5": "good fit", "E26": "=C26*2", "A18": "Mileage", "A50": 42, x_input: 12}
    book.fill(typed, "Regression")
    for row in MORE:
        book = reopened(book)
        book.append(io.BytesIO(b"%d,%d\n" % tuple(row)), sheet="Ark1")
        book.refresh()
    assert book["Regression!B8"] == 11
    kept = {
        cell: book.formula(f"Regression!{cell}") or book[f"Regression!{cell}"] for cell in typed
    }
    assert kept == typed


@pytest.mark.parametrize(
    ("cell", "content"), [("C33", "=SUM(C25:C32)"), ("B18", "=ROUND(-14.36,1)")]
)
def test_typing_in_the_way_is_refused_unless_overwrite_is_given(cell, content):
    book = reported(residuals=True)
    book[f"Regression!{cell}"] = content
    put(book.document, "A10", MORE)
    with pytest.raises(SheetfitError, match=f"would cover Regression!{cell};"):
        book.refresh()
    assert book.formula(f"Regression!{cell}") == content and book["Regression!B8"] == 8
    book.refresh(overwrite=True)
    assert_same_cells(cells_of(book), cells_of(reported(CARS + MORE, residuals=True)))


def test_a_report_survives_a_save_by_another_program_and_a_deleted_one_is_forgotten():
    book = reported()
    book.regress("Pris", "Kjørelengde", to="Other")
    theirs = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))
    del theirs["Other"]
    theirs["Ark1"].append(MORE[0])
    theirs.save(saved := io.BytesIO())
    book = Book.open(saved.getvalue())
    assert [str(report.address) for report in book.refresh()] == ["Regression!A1"]
    assert book["Regression!B8"] == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda kept: kept.update(version=3), "upgrade sheetfit"),
        (lambda kept: kept["made"][0].pop("marks"), "damaged"),
        (lambda kept: kept["made"][0]["options"].pop("keys"), "damaged"),
    ],
)
def test_settings_that_cannot_be_read_are_refused(change, message):
    book = reported()
    change((settings := load_settings(book.document))["reports"])
    save_settings(book.document, settings)
    with pytest.raises(SheetfitError, match=message):
        book.refresh()


def test_a_y_that_arrives_beside_an_x_that_was_there_is_taken_in():
    book = book_of([["x", "y"], [1, 2], [2, 5], [3, 5], [4, 9], [5], [6]])
    book.regress("B2:B5", "A2:A5", to=True)
    book["Ark1!B6"] = 10
    (report,) = book.refresh()
    assert report.coefficients[1].after == pytest.approx(2.0)  # Sxy = 20 and Sxx = 10
