"""What people type on their first day."""

import pytest

from sheetfit import Book, SheetfitError
from sheetfit.formula.regions import REGIONS, UNITED_STATES
from tests.commands import refusal, sheetfit
from tests.places import WORKBOOKS
from tests.reports.books import EVERYTHING, as_json, book_of, cells_of, untidy_rows
from tests.tables import CARS

BOOK = WORKBOOKS / "bruktbiler.xlsx"


@pytest.mark.parametrize("level", ["0,9", "90%", "90 %", "90"])
def test_a_level_is_read_as_it_is_usually_written(level, capsys):
    expected = as_json(capsys, "regress", BOOK, "--confidence", "0.9")
    assert as_json(capsys, "regress", BOOK, "--confidence", level) == expected


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ("--y B --x A", "give B:B"),
        ("--y Pris --x Alder,Vekt", "repeat the option"),
        ("--y Pris --x A:B", "leave it out of --x"),
        ("--predict 10,12,14", "one number or date at a time"),
        ("--html other.xlsx", "name it other.html"),
    ],
)
def test_a_slip_is_refused_with_its_cure(options, cure, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cure in refusal(sheetfit("regress", BOOK, *options.split()))


def test_the_residuals_of_a_report_can_be_analysed_by_their_header():
    book = Book.open(BOOK)
    book.regress(residuals=True, to=True)
    histogram = book.analyze("histogram", "Residuals").to_json()["histogram"]
    assert sum(row["frequency"] for row in histogram) == 8


@pytest.mark.parametrize("language", ["en", "nb"])
def test_regional_settings_change_no_figure_and_no_sentence(language):
    def sheets(region):
        cars, untidy = book_of(CARS), book_of(untidy_rows())
        asked = {"language": language, "confidence": 0.975, "to": True, **EVERYTHING}
        cars.document.workbook.region = untidy.document.workbook.region = region
        cars.regress(predict=[10.5], solve=[0.5], model="compare", **asked)
        cars.analyze("t-test-unequal", "A:B", alpha=0.025, language=language, to="Test")
        untidy.regress("Price", ["Age", "Colour", "Size"], **asked)
        return [cells_of(book, sheet) for book in (cars, untidy) for sheet in book.sheets]

    assert sheets(REGIONS["nb"]) == sheets(UNITED_STATES)


def test_python_takes_a_year_as_a_header_and_names_what_it_cannot_take():
    book = book_of([[2023, 2024], *CARS[1:]])
    assert book.regress(2024, 2023).slope == pytest.approx(-14.3608, abs=1e-4)
    with pytest.raises(SheetfitError, match="named by headers or ranges"):
        book.regress([1.5, 2.5, 4.0], [1.0, 2.0, 3.0])
    with pytest.raises(SheetfitError, match="no option no_intercept; it takes intercept"):
        book.regress(no_intercept=True)
