"""Workbooks with reports that release 0.1.0 made still open, check and refresh."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from sheetfit import Book
from sheetfit.reports.sheet import records
from sheetfit.xlsx.charts import charts_in
from tests.reports.books import assert_same_cells, cells_of, reopened
from tests.tables import CARS, put

FOLDER = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "reports"
COUNTS = {"regress": 4, "untidy": 1, "analyze": 6}


def opened(name):
    return Book.open(FOLDER / f"{name}.xlsx")


def figures(book):
    """Each number in the ToolPak's columns of each report."""
    return {
        f"{corner.sheet}!{cell}": value
        for record in records.load(book.document)
        if (corner := record.corner(book.document))
        for cell, value in cells_of(book, corner.sheet).items()
        if type(value) is float and cell.rstrip("0123456789") in "ABCDEFGHI"
    }


@pytest.mark.parametrize("name", COUNTS)
def test_they_pass_the_check_and_a_refresh_keeps_their_figures_and_charts(name):
    book = opened(name)
    assert not book.check().found_something
    before, charts = figures(book), charts_in(book.document)
    assert [report.misled for report in book.refresh()] == [[]] * COUNTS[name]
    book = reopened(book)
    assert_same_cells(figures(book), before)
    assert charts_in(book.document) == charts
    assert not book.check().found_something


def test_check_finds_those_that_lack_rows_and_refresh_takes_the_rows_in():
    put((book := opened("regress")).document, "A10", [[16, 95], [18, 60]])
    book = reopened(book)
    assert len(book.check().reports) == 4
    book.refresh()
    slope = np.polyfit(*zip(*CARS[1:], [16, 95], [18, 60]), 1)[0]
    assert [book["Full!B18"], book["Values!B18"]] == pytest.approx([slope] * 2)


def test_their_exclusions_follow_our_own_sort():
    book = opened("regress")
    book["Ark1!A2:B9"] = CARS[:0:-1]
    slope = np.polyfit(*zip(*CARS[1:7], CARS[8]), 1)[0]
    assert reopened(book)["Excluded!B18"] == pytest.approx(slope)

    book = opened("analyze")
    rows = book["Ark1!A2:B9"]
    book["Ark1!A2:B9"] = rows[::-1]
    t = stats.ttest_rel(*zip(rows[0], *rows[2:])).statistic
    assert pytest.approx(t) in cells_of(reopened(book), "Paired").values()


def test_their_dropped_column_and_their_gap_follow_our_own_edit():
    book = opened("untidy")
    book.fill({"A4": 4, "C2:C9": [3, 1, 4, 1, 5, 9, 2, 6]}, "Shops")
    rows = book["Shops!A2:D9"]
    design = [[1, staff, shifts, region == "South"] for _, staff, shifts, region in rows]
    expected = np.linalg.lstsq(design, [row[0] for row in rows], rcond=None)[0]
    assert np.ravel(reopened(book)["Untidy!B17:B20"]) == pytest.approx(expected)
