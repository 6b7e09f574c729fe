"""`sheetfit regress`: what it writes, and what it refuses."""

import re

import openpyxl
import pytest
import xlsxwriter

from sheetfit import Book
from sheetfit.cli import run
from tests.places import WORKBOOKS
from tests.reports.books import as_json, book_of, printed

CARS = WORKBOOKS / "bruktbiler.xlsx"
ROWS = [
    ["y", "x", "same", "z", "z"],
    *([y, x, 1, x * x, -x] for x, y in enumerate([3, 0, 4, 8, 9])),
]


def test_json_has_the_agreed_fields_while_files_are_written(tmp_path, capsys):
    book, page = tmp_path / "out.xlsx", tmp_path / "out.html"
    report = as_json(capsys, "regress", CARS, "--no-intercept", "-o", book, "--html", page)
    fields = {"name", "estimate", "standard_error", "t", "p", "lower", "upper"}
    intercept, slope = report["coefficients"]
    assert fields <= slope.keys()
    assert (intercept["name"], intercept["estimate"], intercept["t"]) == ("Intercept", 0, None)
    assert Book.open(book)["Regression!B18"] == slope["estimate"]
    assert report["address"] == "Regression!A1" and page.exists()


def test_a_csv_file_with_dates_units_and_decimal_commas(tmp_path, capsys):
    path = tmp_path / "sales.csv"
    days = (
        f"2024-03-{day:02};{10 + day / 2 + day % 2:.1f}".replace(".", ",") for day in range(1, 12)
    )
    path.write_text("\n".join(["Day;Sales (1000 kr)", *days]))
    asked = "--y Sales --x Day --predict 2024-04-01 --explain --html"
    text = printed(capsys, "regress", path, *asked.split(), page := tmp_path / "page.html")
    assert re.search(r">2024-03-\d\d</text>", page.read_text("utf-8"))
    assert "beyond the data's range of 2024-03-01 to 2024-03-11" in " ".join(text.split())
    assert "Sales is on average 0.5 × 1000 kr higher" in text and "1 day" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--y A1:A3 --x B1:B3", "too few rows: this model needs 3 complete ones, and Ark1!A2:A3"),
        ("--y A2:A6 --x B2:B5", "Ark1!B2:B5"),
        ("--y y --x height", "height"),
        ("--y y --x z", "E1"),
        ("--y y", "both --y and --x"),
        ("", "same"),
        ("--y y --x same", "C2:C6) has the same value in every row"),
        ("--y same --x x", "y must vary"),
        ("--y y --x x --model exponential", "Ark1!A3 must be above zero"),
        ("--y y --x x --model logarithmic", "Ark1!B2 must be above zero"),
        ("--y y --x x --model poly:9", "poly:2 to poly:6"),
        ("--y y --x x --x D1:D6 --solve 0", "one numeric x"),
        ("--y y --x x --x D1:D6 --predict 1", "needs 2 values"),
        ("--y y --x x --predict soon", "give one number"),
        ("--y y --x x --predict 1,000", "ambiguous"),
        ("--y y --x x --confidence 1", "give 0.95 or 95"),
        ("--y y --x x --language fr", "en, nb, zh-TW"),
        ("--y y --x x --to Ark1!A1", "its own data"),
        ("--y y --x x --to Out!XFD1", "edge of the sheet"),
        ("--y y --x x --to a/b!A1", "a/b"),
        ("--y y --x x --html missing/page.html", "folder that exists"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(
    arguments, message, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    book_of(ROWS).save("in.xlsx")
    assert run(["regress", "in.xlsx", *arguments.split(), "-o", "out.xlsx"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["in.xlsx"]


@pytest.mark.parametrize(
    ("saved_y", "are_placeholders", "other"), [(4, False, 99), (0, False, 2), (4, True, 2)]
)
def test_other_results_stay_as_saved_unless_they_are_in_doubt(
    tmp_path, capsys, saved_y, are_placeholders, other
):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as workbook:
        workbook.calc_on_load, sheet = are_placeholders, workbook.add_worksheet()
        sheet.write_column("A1", [1, 2, 3, 4])
        sheet.write_column("B1", [1, 3])
        sheet.write_formula("B3", "=2*2", value=saved_y)
        sheet.write_formula("B4", "=RAND()", value=0.5)
        sheet.write_formula("D1", "=1+1", value=99)
    printed(capsys, "regress", path, "--y", "B1:B4", "--x", "A1:A4", "--in-place")
    sheet = openpyxl.load_workbook(path, data_only=True).worksheets[0]
    assert [sheet[cell].value for cell in ("B3", "B4", "D1")] == [4, 0.5, other]
