"""A report on a sheet is fit to send: its headline, chart, number formats and print area."""

import io

import numpy as np
import openpyxl
import pytest

from sheetfit.formula.address import Area
from sheetfit.reports.sheet import records
from sheetfit.xlsx.charts import charts_in, move_chart
from sheetfit.xlsx.formatting import page_setup
from sheetfit.xlsx.formatting.styles import Style, apply_style
from tests.reports.books import book_of, reopened

RANDOM = np.random.default_rng(3)
AGE = RANDOM.integers(20, 70, 24).astype(float)
SPEND = np.round(50 + 2 * AGE + RANDOM.normal(0, 8, 24), 1)
REGION = ["North", "South", "West"] * 8
MEMBER = [0, 1] * 12


def customers(**options):
    rows = zip(SPEND.tolist(), AGE.tolist(), REGION, MEMBER)
    book = book_of([["Spend", "Age", "Region", "Member"], *map(list, rows)])
    book.rename_sheet(book.document.active_sheet.name, "Data")
    book.regress(**{"y": "Spend", "x": "Age", "to": "Fit", **options})
    return reopened(book)


def print_area(book, name="Fit"):
    return page_setup.print_area(book.document, book.document.workbook.sheet(name))


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize("weights", [None, "=1/Age"])
def test_the_first_screen_has_the_result_the_equation_and_the_fitted_line(values, weights):
    book = customers(values=values, weights=weights)
    slope, intercept = np.polyfit(AGE, SPEND, 1, w=AGE**-0.5 if weights else None)
    equation = f"ŷ = {intercept:.6g} + {slope:.6g}x"
    assert book["Fit!K1"] == "Regression of Spend on Age"
    assert book["Fit!K2"].startswith(f"When Age rises by 1 unit, Spend is on average {slope:.5g} h")
    assert book["Fit!K6"] == equation
    [chart] = charts_in(book.document)
    assert chart.anchor[:2] == (9, 11)
    line = chart.series[1]
    assert line.name == f"{equation};  R² = {book['Fit!B5']:.4f}"
    x, y = (np.ravel(book[str(cells)]) for cells in (line.x, line.y))
    assert (x[0], x[-1]) == (AGE.min(), AGE.max())
    assert y == pytest.approx(intercept + slope * x)


def test_the_equation_in_the_chart_follows_the_data():
    book = customers()
    book["Data!A2"] = 400
    r_squared = np.corrcoef(AGE, [400, *SPEND[1:]])[0, 1] ** 2
    assert charts_in(reopened(book).document)[0].series[1].name.endswith(f"{r_squared:.4f}")


def test_several_predictors_give_actual_against_fitted_and_dummies_get_no_plots():
    book = customers(x=["Age", "Region", "Member"], plots=True)
    first, *others = charts_in(book.document)
    design = np.array([np.ones(24), AGE, *(np.equal(REGION, r) for r in REGION[1:3]), MEMBER]).T
    fitted = design @ np.linalg.lstsq(design, SPEND, rcond=None)[0]
    assert np.ravel(book[str(first.series[0].x)]) == pytest.approx(fitted)
    titles = ["Age Residual Plot", "Age Line Fit Plot", "Normal Probability Plot"]
    assert [" ".join(chart.title.split()) for chart in others] == titles


def test_numbers_are_formatted_by_their_size_and_the_users_format_is_kept():
    book = customers()
    sheet = book.document.workbook.sheet("Fit")
    cells = {(5, 2): "0.0000", (8, 2): "General", (12, 3): "#,##0.00"}
    assert {cell: book.document.number_format(sheet, *cell) for cell in cells} == cells
    apply_style(book.document, sheet, Area.parse("B5"), Style(number_format="0.0%"))
    book.refresh()
    assert book.document.number_format(sheet, 5, 2) == "0.0%"


def test_the_print_area_has_the_report_and_its_chart_but_no_working():
    book = customers()
    [area], [record] = print_area(book), records.load(book.document)
    blocks = record.areas(record.corner(book.document))
    for shown in (blocks["coefficients"], blocks["tests"], charts_in(book.document)[0].anchor):
        assert area.overlap(shown) == shown
    assert not any(area.overlap(blocks[key]) for key in ("fit", "constants", "chart_line"))
    sheet = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))["Fit"]
    assert (sheet.page_setup.paperSize, sheet.sheet_properties.pageSetUpPr.fitToPage) == (9, True)


def test_the_print_area_follows_the_reports_unless_it_is_the_users():
    book = customers(residuals=True)
    [before] = print_area(book)
    book["Data!A26:D26"] = [[150, 50, "North", 1]]
    book = reopened(book)
    assert print_area(book) == [before._replace(bottom=before.bottom + 1)]
    book.regress(y="Data!A1:A26", x="Data!B1:B26", to="Fit!A100")
    assert [area.top for area in print_area(book)] == [1, 100]
    own = [Area.parse("A1:I18")]
    page_setup.set_print_area(book.document, book.document.workbook.sheet("Fit"), own)
    book.refresh()
    assert print_area(reopened(book)) == own


def test_a_sheet_of_the_users_gets_no_print_area():
    assert print_area(customers(to="Data!H1"), "Data") == []


def test_a_chart_moves_with_the_layout_unless_the_user_has_moved_it():
    book = customers(x=["Age", "Region"])
    moved = reopened(book)
    [chart] = charts_in(book.document)
    move_chart(moved.document, chart, 40, 1)
    for each in (book, moved):
        each["Data!C2:C9"] = [f"A district with the long name {n}" for n in range(8)]
    book = reopened(book)
    [record] = records.load(book.document)
    equation = record.areas(record.corner(book.document))["equation"]
    assert chart.anchor.top < charts_in(book.document)[0].anchor.top == equation.bottom + 2
    assert charts_in(reopened(moved).document)[0].anchor == chart.anchor.moved(40, 1)
