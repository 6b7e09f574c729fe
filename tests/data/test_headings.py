"""Headers, and ends of tables, that are not plain to see."""

import pytest

from sheetfit.audit.suggest import suggest
from sheetfit.errors import SheetfitError
from tests.data.selecting import select, select_observations
from tests.data.test_selection import HEADER, NAMED, ROWS, cars, notes
from tests.tables import CARS, PRICE, document_of, put


@pytest.mark.parametrize(
    ("top", "y", "x"),
    [
        ([[2023, 2024]], "2024", "2023"),
        ([["2023", "2024"]], "2024", "2023"),
        ([["Km", 2024]], "2024", "Km"),
        ([["Q1 2024", "Jan 2024"]], "Jan 2024", "Q1 2024"),
        ([["C:N", "Cu:Zn"]], "Cu:Zn", "C:N"),
        ([["Antall biler:", 8], *HEADER], "Pris", "Kjørelengde"),
        ([["År", 2024], [], *HEADER], "Pris", "Kjørelengde"),
        ([*HEADER, []], "Pris", "Kjørelengde"),
        ([*HEADER, ["(mil)", "(kr)"]], "Pris", "Kjørelengde"),
        ([*HEADER, [None, "1000 kr"]], "Pris", "Kjørelengde"),
        ([*HEADER, [1, None]], "Pris", "Kjørelengde"),
    ],
)
def test_a_header_is_found_by_name_by_column_and_unasked(top, y, x):
    document = document_of([*top, *ROWS])
    guess = suggest(document)
    for given in ((y, x), ("B:B", "A:A"), (guess.y, *guess.x)):
        assert cars(document, *given).response.name == y


def test_years_in_the_first_row_of_bare_data_are_data():
    document = document_of([[2001, 1990], [2002, 1870], [2003, 2200], [2004, 2310]])
    assert len(select_observations(document, "B:B", ["A:A"]).y) == 4


@pytest.mark.parametrize(
    "below",
    [[["Min", 2, 100], ["Max", 15, 290]], [["Median", 8, 199]], [[], ["Std. dev", 4.5, 66]]],
)
def test_typed_statistics_under_a_table_are_left_out(below):
    assert "totals" in notes(cars(document_of([*NAMED, *below])))


@pytest.mark.parametrize("name", ["Max", "Minnesota", "County Cork"])
def test_a_name_in_the_last_row_is_no_statistic(name):
    assert not notes(cars(document_of([*NAMED[:-1], [name, 15, 100]])))


def test_a_value_that_only_happens_to_be_a_sum_is_kept():
    doubling = [1, 1, 2, 4, 8, 16, 32]
    document = document_of([["t", "n"], *map(list, enumerate(doubling))])
    assert select_observations(document, "n", ["t"]).y.tolist() == doubling


def test_numbers_below_the_table_are_named():
    document = document_of([*CARS, [], ["År", "Salg"], [2020, 5], [2021, 6], [2022, 7]])
    for given in ((), ("B:B", "A:A")):
        assert notes(cars(document, *given)) == {"below": ["B12:B14", "A12:A14"]}


def test_a_small_table_beside_the_data_does_not_make_them_unclear():
    document = document_of(CARS)
    put(document, "E1", [["Vårt", "Boka"], [-14.36, -14.4], [311.2, 311], [-0.99, -1]])
    assert select(document, [suggest(document).y]).variables[0].values.tolist() == PRICE


def test_an_empty_column_is_told_from_an_unknown_header():
    document = document_of([*HEADER, *(row[:1] for row in ROWS)])
    with pytest.raises(SheetfitError, match='no data under "Pris" in Ark1!B1'):
        cars(document)


def test_labelled_results_under_a_sum_are_not_more_data():
    below = [["Sum", 1542], ["Sample size", 8], ["Spread", 66]]
    document = document_of([[None, "Pris"], *([None, price] for price in PRICE), *below])
    assert select(document, ["Pris"]).variables[0].values.tolist() == PRICE


def test_a_total_may_stand_above_the_data():
    assert "totals" in notes(cars(document_of([NAMED[0], ["Total", 66, 1542], *NAMED[1:]])))


def test_a_remark_among_the_data_heads_no_column():
    document = document_of([*CARS[:5], ["ukjent", "ukjent"], *CARS[5:]])
    assert suggest(document)[:2] == ("Pris", ("Kjørelengde",))


def test_all_that_is_labelled_under_unlabelled_data_is_left_out():
    below = [["Mean A", 1, 200], ["Mean B", 2, 180], ["Spread A", 3, 66], ["Spread B", 4, 60]]
    rows = [[number, *row] for number, row in enumerate(CARS)]
    assert "totals" in notes(cars(document_of([*rows, *below])))
