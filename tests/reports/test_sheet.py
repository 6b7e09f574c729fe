"""The report on a worksheet: its layout, its live formulas, and what it leaves alone."""

import io
import json
import shutil
from itertools import pairwise

import numpy as np
import openpyxl
import pytest

from sheetfit import Book, Error, SheetfitError
from sheetfit.engine.model.formulas import Mode
from sheetfit.formula.address import Area
from sheetfit.xlsx.charts import charts_in
from tests.libreoffice import resave
from tests.places import SHARED, needs_shared
from tests.reports.books import (
    EVERYTHING,
    assert_same_cells,
    book_of,
    cells_of,
    random_rows,
    reopened,
    untidy_rows,
)
from tests.tables import CARS, put

CASES = {
    "simple": (
        CARS,
        "Pris",
        ["Kjørelengde"],
        {"predict": [10, 30], "solve": 0, "model": "compare"},
    ),
    "several": (random_rows(1), "y", ["x1", "x2", "x3"], {"predict": [1, 2, 3], "language": "nb"}),
    "origin": (
        random_rows(2),
        "y",
        ["x1"],
        {"intercept": False, "predict": 3, "language": "zh-TW"},
    ),
    "power": (random_rows(3), "y", ["x2", "x1"], {"model": "power", "predict": [1, 2]}),
    "polynomial": (random_rows(4), "y", ["x1"], {"model": "poly:3", "predict": 2}),
    "untidy": (
        untidy_rows(),
        "Price",
        ["Age", "Colour", "Twice", "Size"],
        {"predict": "5;red;10;7"},
    ),
}


def reported(case, book=None, **more):
    rows, y, x, options = CASES[case]
    book = book or book_of(rows)
    book.regress(y, x, to="Regression", **options, **EVERYTHING, **more)
    return book


def test_the_toolpak_block_is_laid_out_and_styled_as_excel_does_it():
    book = book_of(CARS)
    book.regress("Pris", "Kjørelengde", to=True, confidence=0.99, plots=True)
    sheet = openpyxl.load_workbook(io.BytesIO(book.to_bytes()), data_only=True)["Regression"]
    labels = {"A1": "SUMMARY OUTPUT", "A3": "Regression Statistics", "A10": "ANOVA"}
    labels |= {
        "F11": "Significance F",
        "G16": "Upper 95%",
        "H16": "Lower 99.0%",
        "A17": "Intercept",
    }
    labels |= {"A22": "RESIDUAL OUTPUT", "B24": "Predicted Pris", "F22": "PROBABILITY OUTPUT"}
    assert {cell: sheet[cell].value for cell in labels} == labels
    assert sheet["B18"].value == pytest.approx(-1393 / 97)
    corner, foot = sheet["A11"], sheet["F14"]
    assert corner.font.i and (corner.border.top.style, corner.border.bottom.style) == (
        "medium",
        "thin",
    )
    assert foot.border.bottom.style == "medium"
    assert sheet["B3"].alignment.horizontal == "centerContinuous"
    assert sheet.column_dimensions["A"].width > len("Adjusted R Square")
    assert [chart.title for chart in charts_in(book.document)] == [
        "Pris against Kjørelengde",
        "Kjørelengde  Residual Plot",
        "Kjørelengde Line Fit  Plot",
        "Normal Probability Plot",
    ]


@needs_shared
def test_real_toolpak_blocks():
    cases = json.loads((SHARED / "excel/toolpak.json").read_text())
    for case in [case for case in cases if case["args"][0] == "regress"][::9]:
        book, words = Book.open(SHARED / "excel" / case["file"]), case["args"]
        y, *x = (value for flag, value in pairwise(words) if flag in ("--y", "--x"))
        asked = {name: f"--{name}" in words for name in ("labels", "residuals", "probability")}
        level = float(words[words.index("--confidence") + 1]) if "--confidence" in words else 0.95
        book.regress(y, x, confidence=level, to="Checked", **asked)
        excel, corner = book.document.workbook.sheet(case["sheet"]), Area.parse(case["cell"])
        for cell in case["compare"].split():
            row, column, *_ = Area.parse(cell).moved(corner.top - 1, corner.left - 1)
            assert book[f"Checked!{cell}"] == pytest.approx(excel.saved.get(row, column), rel=1e-7)


@pytest.mark.parametrize("case", CASES)
def test_the_report_follows_a_corrected_number(case):
    live, fresh = reopened(reported(case)), book_of(CASES[case][0])
    for book in (live, fresh):
        book["Ark1!A3"], book["Ark1!B4"] = 31.5, book["Ark1!B4"] * 1.1
        book["Ark1!E4"] = book["Ark1!B4"] * 2 if case == "untidy" else None
    expected = cells_of(reported(case, fresh))
    # No formula gives Durbin-Watson's exact p. It lapses, until a read or a save refreshes it.
    exact = ("Exact p", "Eksakt p", "精確 p")
    labels = [cell for cell, value in expected.items() if str(value).startswith(exact)]
    lapsed = {str(Area.parse(cell).moved(0, 1)): Error.NA for cell in labels}
    assert_same_cells(cells_of(live), expected | lapsed)


@pytest.mark.parametrize("case", ["simple", "untidy"])
def test_constants_are_the_same_figures(case):
    live, constants = reported(case), reported(case, values=True)
    assert not constants.document.workbook.sheet("Regression").runs
    cells, expected = cells_of(constants), cells_of(live)
    assert len(cells) > len(expected) / 2
    assert_same_cells(cells, {cell: expected[cell] for cell in cells})


@pytest.mark.parametrize("case", CASES)
def test_formulas_are_such_as_excel_2016_takes(case):
    sheet = reported(case).document.workbook.sheet("Regression")
    assert all(run.formula.mode is not Mode.DYNAMIC for run in sheet.runs)
    arrays = [run.block for run in sheet.runs if run.block]
    assert not any(merged.overlap(array) for merged in sheet.merged for array in arrays)


def test_a_report_fits_once():
    sheet = reported("several").document.workbook.sheet("Regression")
    assert sum("LINEST" in run.formula.text for run in sheet.runs) == 1


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_same(tmp_path):
    books = {case: reported(case) for case in CASES}
    for case, book in books.items():
        book.to_openpyxl().save(tmp_path / f"{case}.xlsx")  # without our results
    resave([tmp_path / f"{name}.xlsx" for name in books], tmp_path / "theirs")
    for case, book in books.items():
        sheet = openpyxl.load_workbook(tmp_path / "theirs" / f"{case}.xlsx", data_only=True)[
            "Regression"
        ]
        theirs = {
            c.coordinate: c.value for row in sheet.rows for c in row if c.value not in (None, "")
        }
        ours = {cell: str(v) if type(v) is Error else v for cell, v in cells_of(book).items()}
        assert_same_cells(theirs, ours)
        assert Book.open(tmp_path / "theirs" / f"{case}.xlsx").refresh()


@pytest.mark.parametrize(("cell", "content"), [("A2", None), ("D2", "purple"), ("F8", "13.5")])
def test_a_change_that_the_linked_copy_cannot_follow_gives_errors_and_not_wrong_numbers(
    cell, content
):
    book = reported("untidy")
    put(book.document, cell, [[content]])  # as another program would
    assert type(book["Regression!B18"]) is Error


def test_a_row_that_has_been_completed_asks_for_a_refresh():
    book = reported("untidy")
    assert "sheetfit refresh" not in str(cells_of(book))
    book["Ark1!A5"] = 40
    assert "sheetfit refresh" in str(cells_of(book))


def test_printing_leaves_the_workbook_alone():
    book = reopened(book_of(CARS))
    before = book.to_bytes()
    assert book.regress(**EVERYTHING).to_html()
    assert book.to_bytes() == before


def test_occupied_cells_need_overwrite():
    book = book_of(CARS)
    book["E20"] = "mine"
    book.regress(to="D30")
    with pytest.raises(SheetfitError, match=r"would cover Ark1!E20.*`overwrite=`"):
        book.regress(to="Ark1!D3")
    with pytest.raises(SheetfitError, match="its own data"):
        book.regress(to="Ark1!B1", overwrite=True)
    assert book["D3"] is None
    book.regress(to="Ark1!D3", overwrite=True)
    assert book["E20"] == pytest.approx(-1393 / 97)


def test_a_report_over_an_earlier_one_leaves_nothing_of_it():
    book, fresh = reported("simple"), book_of(CARS)
    book.regress("Pris", "Kjørelengde", to="Regression!A1", overwrite=True)
    fresh.regress("Pris", "Kjørelengde", to="Regression!A1")
    assert_same_cells(cells_of(book), cells_of(fresh))
    assert [chart.title for chart in charts_in(book.document)] == ["Pris against Kjørelengde"]
    assert len(book.refresh()) == 1


def test_each_new_report_gets_its_own_sheet():
    book = book_of(CARS)
    places = [str(book.regress("Pris", "Kjørelengde", to=True).address) for _ in range(2)]
    assert places == ["Regression!A1", "'Regression 2'!A1"]


def test_headers_and_categories_stay_text():
    header, category = '=1+1"&"{x} @y', '"&NOW()&"'
    rows = [[header, "Kind"], *([number**2, [category, "b"][number % 2]] for number in range(9))]
    book = Book.open()
    book["A1"] = rows
    book.regress("A1:A10", "B1:B10", to=True, predict=category, **EVERYTHING)
    cells = cells_of(reopened(book))
    assert cells["G24"] == header
    assert f"At Kind = {category}, the estimate of {header} is 24." in " ".join(
        map(str, cells.values())
    )


def test_long_charts_are_drawn_from_a_sample_with_the_extremes():
    x = np.arange(5_000.0)
    y = x + np.sin(x) + 500 * (x == 1_234)
    book = Book.open()
    book.fill({"A1": y, "B1": x})
    book.regress("A1:A5000", "B1:B5000", plots=True, to=True)
    chart = charts_in(book.document)[0]
    residuals = np.array(book[str(chart.series[0].y)])
    assert len(residuals) < 2_100 and residuals.max() > 490 and "of 5000" in chart.title
