import numpy as np
import pytest

from sheetfit.data.dataset.observations import complete_cases
from sheetfit.data.detection import with_added_rows
from sheetfit.engine.model.names import DefinedName, Table
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.values import Error
from tests.data.selecting import select, select_observations
from tests.tables import CARS, MILEAGE, PRICE, document_of, put

HEADER, ROWS = CARS[:1], CARS[1:]
NAMED = [["Bil", *CARS[0]], *([f"bil {n}", *row] for n, row in enumerate(ROWS))]


def cars(document, y="Pris", x="Kjørelengde", **options):
    found = select_observations(document, y, [x], **options)
    assert found.y.tolist() == PRICE
    assert found.x.tolist() == [[value] for value in MILEAGE]
    return found


def notes(found):
    return {note.kind: [str(address.area) for address in note.addresses] for note in found.notes}


def address(text):
    sheet, area = text.split("!")
    return Address(sheet, Area.parse(area))


@pytest.mark.parametrize(
    ("y", "x", "labels"),
    [
        ("Pris", "Kjørelengde", None),
        ("  pRIS ", "KJØRELENGDE", True),
        ("Ark1!Pris", "A2:A9", None),
        ("B2:B9", "A2:A9", None),
        ("B1:B9", "A1:A9", None),
        ("B1:B9", "A2:A9", None),
        ("'Ark1'!$B$1:$B$9", "A1:A9", True),
        ("B:B", "A:A", None),
        ("B:B", "A:A", True),
        ("Priser", "Biler[Kjørelengde]", None),
        ("Priser", "Voksende", None),
        ("Biler[Pris]", "Biler[Kjørelengde]", True),
    ],
)
def test_each_way_of_naming_the_data(y, x, labels):
    document = document_of(CARS)
    workbook = document.workbook
    workbook.define(DefinedName("Priser", "Ark1!$B$2:$B$9"))
    workbook.define(DefinedName("Voksende", "OFFSET(Ark1!$A$2,0,0,COUNT(Ark1!$A:$A),1)"))
    workbook.set_table(Table("Biler", workbook.sheets[0], Area.parse("A1:B9"), tuple(CARS[0])))
    found = cars(document, y, x, labels=labels)
    assert (found.response.name, found.predictors[0].name) == ("Pris", "Kjørelengde")
    assert (str(found.response.address), found.notes, found.is_plain) == ("Ark1!B2:B9", [], True)


@pytest.mark.parametrize(("y", "x"), [("Pris", "Kjørelengde"), ("B:B", "A:A")])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([*CARS[:4], [], [], *CARS[4:]], {"empty": ["B5:B6"]}),
        ([*HEADER, [], *ROWS], {"empty": ["B2"]}),
        ([*CARS, ["Sum", 1542]], {"totals": ["B10"]}),
        ([*CARS, ["=SUM(A2:A9)", "=SUM(B2:B9)"]], {"totals": ["B10", "A10"]}),
        ([*CARS, [66, 1542]], {"totals": ["B10", "A10"]}),
        ([*CARS, ["År", "Salg"], [2020, 5], [2021, 6]], {"below": ["B11:B12", "A11:A12"]}),
        ([*CARS[:4], ["ukjent", "ukjent"], *CARS[4:]], {"remark": ["B5", "A5"]}),
        ([*HEADER, ["ukjent", 300], *ROWS], {"incomplete": ["A2"]}),
        ([*HEADER, [1, "ukjent"], *ROWS], {"incomplete": ["B2"]}),
        ([*CARS, [20], [30]], {"forecast": ["B10:B11"]}),
        ([*CARS, [20, "=311-14*A10"], [30, "=311-14*A11"]], {"forecast": ["B10:B11"]}),
        ([*CARS, ["Kilde: finn.no"]], {}),
        ([*CARS[:4], ["Delsum", 768], *CARS[4:]], {"totals": ["B5", "A5"]}),
        ([*CARS[:4], [6, "n/a"], *CARS[4:]], {"incomplete": ["B5"]}),
        ([*CARS[:4], ["ukjent", 200], *CARS[4:]], {"incomplete": ["A5"]}),
        ([*CARS[:4], ["3-4", 200], *CARS[4:]], {"incomplete": ["A5"]}),
        ([*CARS[:8], ["15,0", " 100 "]], {"converted": ["B9", "A9"]}),
    ],
)
def test_what_we_find_is_tidied(rows, expected, y, x):
    assert notes(cars(document_of(rows), y, x)) == expected


@pytest.mark.parametrize(("y", "x"), [("Pris", "Kjørelengde"), ("B:B", "A:A")])
def test_a_title_above_the_header(y, x):
    found = cars(document_of([["Pris"], [], *CARS]), y, x)
    assert (str(found.response.label), found.predictors[0].name) == ("Ark1!B3", "Kjørelengde")


def test_a_year_in_the_title_is_not_data():
    cars(document_of([["Bruktbiler", 2024], [], *CARS]), "B:B", "A:A")


def test_a_row_of_units_under_the_header():
    found = cars(document_of([*HEADER, ["mil", "kr"], *ROWS]))
    assert notes(found) == {"title": ["B2", "A2"]}


@pytest.mark.parametrize("label", ["Total", "I alt:", "Gjennomsnitt", "合計", "Grand total"])
def test_totals_are_known_by_a_label_in_a_column_of_names(label):
    cars(document_of([*NAMED, [label, 66, 1542], ["Max", 15, 290]]))


@pytest.mark.parametrize("name", ["Max", "Summer", "Totalen"])
def test_a_name_is_not_taken_for_a_total(name):
    cars(document_of([*NAMED[:-1], [name, 15, 100]]))


def test_unseen_marks_around_headers_and_numbers_are_passed_over():
    cars(document_of([[f"\u200e{x}\u200b", f"\u202a{y}\u202c"] for x, y in CARS]))


@pytest.mark.parametrize("means", [[8.25, 192.75], [8, 193]])
def test_totals_may_be_labelled_on_their_right(means):
    below = [[*means, "Gjennomsnitt"], [4.56, 66.06, "Standardavvik"], [2, 100, "Lavest"]]
    assert "totals" in notes(cars(document_of([*CARS, *below])))


def test_a_result_beside_the_last_row_is_no_label():
    cars(document_of([*CARS[:-1], [*CARS[-1], "Average", "=AVERAGE(B2:B9)"]]))


def test_a_category_called_average_is_data():
    grades = ["Quality", *["Good", "Average"] * 4]
    cars(document_of([[grade, *row] for grade, row in zip(grades, CARS)]))


def test_a_category_called_average_is_data_even_where_it_happens_to_add_up():
    grades, sizes = ["Good", "Good", "Average"] * 2, [2, 3, 5, 1, 2, 4]
    document = document_of([["Quality", "Size"], *zip(grades, sizes)])
    assert select(document, ["Size"]).variables[0].values.tolist() == sizes


def test_typed_subtotals_and_a_grand_total():
    rows = [*NAMED[:4], ["Sum", 11, 768], *NAMED[4:], ["Sum", 55, 774], ["Totalt", 66, 1542]]
    assert notes(cars(document_of(rows))) == {"totals": ["C5", "C11:C12", "B5", "B11:B12"]}


def test_explicit_ranges_and_labels_are_taken_literally():
    document = document_of([*CARS, ["=SUM(A2:A9)", "=SUM(B2:B9)"]])
    assert select_observations(document, "B2:B10", ["A2:A10"]).y.tolist() == [*PRICE, 1542]
    labelled = select_observations(document, "B2:B9", ["A2:A9"], labels=True)
    assert (labelled.response.name, labelled.y.tolist()) == ("290", PRICE[1:])
    bare = cars(document, "B1:B9", "A1:A9", labels=False)
    assert (bare.response.name, notes(bare)) == ("", {"incomplete": ["B1", "A1"]})


@pytest.mark.parametrize(("y", "x"), [("Pris", "Kjørelengde"), ("A2:I2", "A1:I1"), ("2:2", "1:1")])
def test_data_in_rows(y, x):
    found = cars(document_of(list(zip(*CARS))), y, x)
    assert (found.response.in_rows, found.response.name) == (True, "Pris")


def test_a_block_of_x_lies_as_y_does():
    document = document_of([PRICE, MILEAGE, [value**2 for value in MILEAGE]])
    assert select_observations(document, "A1:H1", ["A2:H3"], exclude="C").x[:, 0].tolist() == [
        value for value in MILEAGE if value != 5
    ]


def test_a_header_with_a_unit_or_like_a_cell():
    found = cars(document_of([["X1", "Pris (1000 kr)"], *ROWS]), "pris", "x1")
    assert (found.response.bare_name, found.response.unit) == ("Pris", "1000 kr")


def test_categories_are_numbered():
    colours = ["Farge", "rød", "blå", "Rød ", "grå", "blå", "n/a", "rød", "grå"]
    document = document_of([[*row, colour] for row, colour in zip(CARS, colours)])
    for y, x in [("Pris", ["Kjørelengde", "Farge"]), ("B1:B9", ["A1:A9", "C1:C9"])]:
        found = select_observations(document, y, x)
        assert found.predictors[1].categories[1:] == ("blå", "grå")
        assert found.x[:, 1].tolist() == [0, 1, 0, 2, 1, 0, 2]
        assert notes(found) == {"incomplete": ["C7"], "categories": ["C2:C9"]}


def test_dates_as_text():
    document = document_of([["Dag", "Salg"], ["01.02.2024", 1], ["13.02.2024", 2]])
    found = select_observations(document, "Salg", ["Dag"])
    assert (found.predictors[0].is_date, found.x.ravel().tolist()) == (True, [45323, 45335])


def test_excluded_rows_may_hold_errors():
    document = document_of([*CARS[:4], [6, Error.DIV0], [6, 999], *CARS[4:]])
    assert notes(cars(document, exclude="5-6")) == {"excluded": ["B5:B6"]}
    assert cars(document, exclude=[5, 6]).rows.tolist() == [2, 3, 4, 7, 8, 9, 10, 11]


def test_output_that_repeats_the_headers_is_not_data():
    document = document_of(CARS)
    put(document, "E1", [[None, *CARS[0]], ["Kjørelengde", 1], ["Pris", -0.99, 1]])
    put(document, "E6", [[None, *CARS[0]], ["Mean", 8.25, 192.75], ["Variance", 20, 4363]])
    put(document, "Rapport!A1", [["Pris", "Kjørelengde"], [1, 2], [3, 4], [5, 6]])
    cars(document, excluded=[address("Rapport!A1:B4")])


def test_a_repeated_header_is_settled_by_the_other_one_or_by_equal_data():
    document = document_of(CARS)
    put(document, "Kopi!A1", CARS)
    put(document, "Annet!A1", [["År", "Pris"], [1, 2], [3, 4]])
    assert cars(document).response.address.sheet == "Ark1"


@pytest.mark.parametrize(
    ("y", "x", "options", "message"),
    [
        ("B2:B9", "A2:A8", {}, "Ark1!B2:B9 has 8 values but Ark1!A2:A8 has 7"),
        ("Pirs", "A2:A9", {}, r'did you mean "Pris".*Kjørelengde \(Ark1!A2:A9\)'),
        ("Tall", "A2:A9", {}, '"Tall" heads different data in Ark1!D1, F1'),
        ("Feil", "A2:A4", {}, "#N/A in Ark1!H3"),
        ("Uklart", "A2:A4", {}, 'Ark1!J2 holds "1,234".*locale='),
        ("B2:B4", "L2:L4", {}, "3 different texts"),
        ("L2:L4", "B2:B4", {}, "y must be numbers"),
        ("B2:B9", "N2:N9", {}, "Ark1!N2:N9 holds no data"),
        ("Ark9!B2:B9", "A2:A9", {}, "no sheet named Ark9"),
        ("Pris", "Kjørelengde", {"exclude": "40"}, "outside the data in Ark1!B2:B9"),
        ("Pris", "Kjørelengde", {"exclude": "fem"}, "cannot read fem"),
    ],
)
def test_refusals_name_the_cells(y, x, options, message):
    document = document_of(CARS)
    others = {
        "D1": ["Tall", 1, 2, 3],
        "F1": ["Tall", 4, 5, 6],
        "H1": ["Feil", 1, Error.NA, 3],
        "J1": ["Uklart", "1,234", "2,345", "3,456"],
        "L1": ["Navn", "a", "b", "c"],
    }
    for cell, column in others.items():
        put(document, cell, [[value] for value in column])
    with pytest.raises(SheetfitError, match=message):
        select_observations(document, y, [x], **options)


def test_the_locale_settles_an_ambiguous_number():
    document = document_of([["x"], ["1,234"], ["2,345"]])
    assert select(document, ["x"], locale="nb").variables[0].values.tolist() == [1.234, 2.345]


def test_columns_of_unequal_length():
    document = document_of([["a", "b"], [1, 4], [2, 5], [3]])
    first, second = select(document, ["A1:A4", "B1:B3"]).variables
    assert (first.values.tolist(), second.values.tolist()) == ([1, 2, 3], [4, 5])
    assert complete_cases(select(document, ["a", "b"]).variables)[0].tolist() == [0, 1]


def test_a_range_grows_with_data_but_not_with_totals():
    document = document_of([*CARS, [17, 80], ["Sum", "=SUM(B2:B10)"]])
    assert with_added_rows(document, address("Ark1!B2:B9")) == address("Ark1!B2:B10")


def test_many_rows_and_a_stray_cell():
    document = document_of(HEADER)
    data = np.random.default_rng(1).normal(size=(100_000, 2))
    document.workbook.write(document.active_sheet, Area.parse("A2:B100001"), data)
    for cell in ("B1048576", "XFD1048576"):
        put(document, cell, [[1]])
    for y, x in [("Pris", "Kjørelengde"), ("B:B", "A:A")]:
        assert np.array_equal(select_observations(document, y, [x]).y, data[:, 1])
