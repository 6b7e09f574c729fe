import pytest

from sheetfit.audit.suggest import suggest
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.xlsx.charts import Chart, Series, add_chart
from tests.data.selecting import select_observations
from tests.tables import CARS, MILEAGE, PRICE, document_of, put


def used(document):
    suggestion = suggest(document)
    found = select_observations(document, suggestion.y, suggestion.x)
    return suggestion.source, found.y.tolist(), found.x.ravel().tolist()


@pytest.mark.parametrize(
    "rows",
    [
        CARS,
        CARS[1:],
        list(zip(*CARS)),
        [["Bruktbiler"], [], *CARS, ["Sum", 1542]],
        [*CARS[:4], ["=SUM(A2:A4)", "=SUM(B2:B4)"], *CARS[4:]],
        [[f"bil {'abcdefghi'[n]}", *row] for n, row in enumerate(CARS)],
        [CARS[0], *([str(x), f"{y},0"] for x, y in CARS[1:])],
    ],
)
def test_two_columns_of_numbers_are_x_and_y(rows):
    assert used(document_of(rows)) == ("columns", PRICE, MILEAGE)


@pytest.mark.parametrize(
    "formula",
    ["=SLOPE(A2:A9,B2:B9)", "=ROUND(FORECAST(5,A:A,B:B),1)", "=INDEX(LINEST(A2:A9,B2:B9),1)"],
)
def test_the_workbooks_own_formula_says_which_is_y(formula):
    document = document_of(CARS)
    put(document, "E2", [["=CORREL(B2:B9,A2:A9)"], [formula]])
    assert used(document) == ("formula", MILEAGE, PRICE)


def test_a_scatter_chart_says_which_is_y():
    document = document_of(CARS)
    y, x = (Address("Ark1", Area.parse(area)) for area in ("A2:A9", "B2:B9"))
    chart = Chart("scatter", [Series("", x, y)])
    add_chart(document, document.active_sheet, chart, Area.parse("D2:J15"), "Chart")
    assert used(document) == ("chart", MILEAGE, PRICE)


def test_three_columns_are_listed():
    document = document_of([[*row, "År" if n == 0 else n] for n, row in enumerate(CARS)])
    with pytest.raises(
        SheetfitError, match=r"`y=` and `x=`.*Pris \(Ark1!B2:B9\), År \(Ark1!C2:C9\)"
    ):
        suggest(document)
