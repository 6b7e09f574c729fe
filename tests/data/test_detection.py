"""One table gives one set of observations, however people lay it out."""

import csv
import random
from itertools import zip_longest

import numpy as np
import pytest

import sheetfit
from sheetfit.data.detection import with_added_rows
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from tests.data.selecting import select, select_observations
from tests.data.test_selection import NAMED, address, cars, notes
from tests.tables import CARS, MILEAGE, PRICE, document_of, put

# Item, x, y, subtotal, total, mean, standard deviation, a word for a value, and another header.
LANGUAGES = [
    "Item,Hours,Cost,Subtotal,Total,Mean,St.dev,cancelled,Part,Weight,Stock",
    "Jobb,Timer,Kostnad,Delsum,I alt,Gjennomsnitt,Standardavvik,avlyst,Del,Vekt,Lager",
    "項目,時數,成本,小計,合計,平均,標準差,取消,零件,重量,庫存",
]
HABITS = (  # noqa: SIM905
    "title units years gap word_for_y word_for_x section remark header_again subtotals "
    "bare_subtotals total bare_total summary to_predict other_table side_table labels_right "
    "no_labels firm"
).split()


def laid_out(rng, habits):
    """The rows of a sheet, the headers of x and y, and the points."""
    item, x, y, subtotal, total, mean, spread, word, *other = rng.choice(LANGUAGES).split(",")
    points = [(h, round(80 + 31 * h + rng.gauss(0, 60), 2)) for h in rng.sample(range(9, 60), 15)]
    rows = [[None if "no_labels" in habits else f"no. {n}", *p] for n, p in enumerate(points)]
    if "firm" in habits:
        rows[1][0] = "Total"
    groups = [rows[:5], rows[5:10], rows[10:]]
    inserts = {
        "gap": [[], []],
        "word_for_y": [[], ["job", 6, word]],
        "word_for_x": [["job", word, 250]],
        "section": [[], ["Q2"]],
        "remark": [[], [None, "New meter from here"]],
        "header_again": [[], [item, x, y]],
    }
    for habit, group in zip((h for h in habits if h in inserts), rng.sample(groups, 3)):
        group[3:3] = inserts[habit]
    for group, part in zip(groups, np.array(points).reshape(3, 5, 2)):
        if "subtotals" in habits:
            group.append([subtotal, *part.sum(axis=0).round(2).tolist()])
        elif "bare_subtotals" in habits and not set(habits) & set(inserts):
            group += [[None, *part.sum(axis=0).round(2).tolist()], []]
    rows = [[item, x, y]]
    rows += [[None, "h", "kr"]] * ("units" in habits) + [[None, 2023, 2024]] * ("years" in habits)
    rows += [row for group in groups for row in group]
    if "total" in habits or "bare_total" in habits:
        rows.append([total if "total" in habits else None, *np.sum(points, 0).round(2).tolist()])
    if "summary" in habits:
        rows += [[], [mean, *np.mean(points, 0).round(1).tolist()]]
        rows.append([spread, *np.std(points, 0, ddof=1).round(2).tolist()])
    rows += [["next", 40, None]] * ("to_predict" in habits)
    rows += [[], [], other, ["a", 11, 900], ["b", 12, 400]] * ("other_table" in habits)
    rows = [row + [None] * (3 - len(row)) for row in rows]
    if "labels_right" in habits:
        rows = [[*row[1:], row[0]] for row in rows]
    if "side_table" in habits:
        side = [other[1:], [1, 5], [2, 7], [4, 8], [7, 20]]
        rows = [[*row, None, *cells] for row, cells in zip_longest(rows, side, fillvalue=[])]
    return [["Workshop"], []] * ("title" in habits) + rows, x, y, points


@pytest.mark.parametrize("form", ["columns", "rows", "csv"])
@pytest.mark.parametrize("seed", range(3))
def test_habits_do_not_change_the_observations(seed, form, tmp_path):
    rng = random.Random(f"{form} {seed}")
    for _ in range(12 if form == "csv" else 40):
        habits = rng.sample(HABITS, rng.randint(1, 3))
        rows, x, y, points = laid_out(rng, habits)
        if form == "csv":
            with (tmp_path / "jobs.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
            fit = sheetfit.open(tmp_path / "jobs.csv").regress(y=y, x=x)
            assert fit.slope == pytest.approx(np.polyfit(*zip(*points), 1)[0]), habits
            continue
        document = document_of(list(zip_longest(*rows)) if form == "rows" else rows)
        found = select_observations(document, y, [x])
        assert list(zip(found.x.ravel(), found.y)) == points, habits
        assert not unnamed_rows(found), habits


def unnamed_rows(found):
    """The rows under y's header that have a number, and are neither used nor in a note."""
    column = found.given[0].line.onward()
    left = ~np.isnan(column.read())
    left[found.rows - column.first] = False
    for variable in found.given:
        beside = column._replace(place=variable.line.place)
        left &= ~beside.within(cells for note in found.notes for cells in note.addresses)
    return np.flatnonzero(left).tolist()


@pytest.mark.parametrize("row", [0, 3, 7])
def test_a_firm_called_total_is_data_wherever_it_stands(row):
    rows = [[*cells] for cells in NAMED]
    rows[row + 1][0] = "Total"
    assert not notes(cars(document_of(rows)))


def test_a_firm_called_total_counts_in_the_sum():
    rows = [*NAMED[:3], ["Total", *CARS[3]], *NAMED[4:], ["Total", 66, 1542]]
    assert notes(cars(document_of(rows))) == {"totals": ["C10", "B10"]}


@pytest.mark.parametrize(
    ("rows", "unclear"),
    [
        ([*NAMED, ["Total", 51, 1442]], "10"),  # the last row was added later
        ([*NAMED, ["Average", 9, 180]], "10"),
        ([*NAMED[:4], ["Subtotal", 12, 700], *NAMED[4:]], "5"),
        ([*NAMED, ["Sum", 66, 1542], ["bil 9", 17, 80]], "11"),
        ([*CARS, ["Alder", "Verdi"], [3, 200], [4, 150]], "11-12"),
        ([*CARS, [], ["Bergen"], CARS[0], [3, 200], [4, 150]], "13-14"),
        ([*CARS, *[[]] * 12, [3, 200], [4, 150]], "22-23"),
        ([*CARS, [], ["Unknown", "Sold"], [3, 200], [4, 150]], "12-13"),
        ([*CARS, [], [3, "=100+100"], [4, "=100+50"]], "11-12"),
        ([*NAMED, ["Alle", 8.25, 1542]], "10"),
        ([*NAMED, [], ["Slope", -14.3, 1.2]], "11"),
    ],
)
def test_a_row_with_two_readings_is_a_question_that_the_option_settles(rows, unclear):
    document = document_of(rows)
    with pytest.raises(
        SheetfitError, match=f"may be data, or else .*`exclude=` {unclear},.*ranges"
    ):
        cars(document)
    cars(document, exclude=unclear)


@pytest.mark.parametrize(
    "rows",
    [
        [NAMED[0], ["Sum", "=SUM(B4:B11)", "=SUM(C4:C11)"], [], *NAMED[1:]],
        [*CARS[:4], [], [6, "solgt"], [7, "solgt"], [], *CARS[4:]],
        [*CARS[:4], [], ["KJØRELENGDE", "Pris "], *CARS[4:]],
        [*CARS, [], [3, "=311-14*A11"], [6, "=311-14*A12"]],
        [*NAMED, [], ["Region", 2023, 2024], ["Nord", 5, 200], ["Sør", 7, 150]],
    ],
)
def test_what_is_not_data_is_passed_over_with_a_note(rows):
    assert notes(cars(document_of(rows)))


def test_every_one_of_many_subtotal_formulas_is_left_out():
    rows = [["y"]]
    for top in range(2, 1000, 4):
        rows += [[top], [3], [5], [f"=SUBTOTAL(9,A{top}:A{top + 2})"]]
    assert np.isfinite(select(document_of(rows), ["y"]).variables[0].values).sum() == 750


def test_hidden_rows_that_are_used_are_named():
    document = document_of(CARS)
    document.active_sheet.hidden_rows = {3, 4, 20}
    assert notes(cars(document)) == {"hidden": ["B3:B4", "A3:A4"]}


def two_tables(keys, other_keys, at="M!A1", header="Dato"):
    document = document_of([["Dato", "Pris"], *zip(keys, PRICE)])
    put(document, at, [[header, "Kjørelengde"], *zip(other_keys, MILEAGE)])
    return document


@pytest.mark.parametrize("at", ["M!A1", "M!C5", "D1", "C1"])
@pytest.mark.parametrize("header", ["Dato", "Day"])
@pytest.mark.parametrize("keys", [list(range(45000, 45008)), list("abcdefgh")])
def test_columns_of_two_tables_are_paired_only_if_their_keys_agree(at, header, keys):
    assert not notes(cars(two_tables(keys, keys, at, header)))
    if (at, header) != ("C1", "Day"):  # that is one table with two columns of dates
        with pytest.raises(SheetfitError, match=r"do not match.*sort both"):
            cars(two_tables(keys, keys[::-1], at, header))


def test_columns_for_different_periods_are_not_paired():
    with pytest.raises(SheetfitError, match="Ark1!A2 and M!A2 differ"):
        cars(two_tables(range(2000, 2008), range(2010, 2018)))


def test_columns_without_keys_are_said_to_be_paired_by_position():
    document = document_of([row[1:] for row in CARS])
    put(document, "M!A1", [row[:1] for row in CARS])
    assert list(notes(cars(document))) == ["paired"]


def test_a_range_grows_past_a_subtotal_only_for_a_caller_that_detects_it():
    document = document_of([*NAMED[:5], ["Sum", 18, 983], *NAMED[5:]])
    old = address("Ark1!C1:C5")
    assert with_added_rows(document, old) == old
    assert with_added_rows(document, old, detect=True) == address("Ark1!C1:C10")


def test_thousands_of_subtotals():
    groups = np.random.default_rng(1).integers(1, 999, size=(5000, 9, 2)).astype(float)
    cells = np.concatenate([groups, groups.sum(axis=1, keepdims=True)], axis=1).reshape(-1, 2)
    document = document_of([["Item", "x", "y"]])
    labels = np.array([*"abcdefghi", "Sum"] * 5000, object)[:, None]
    workbook, sheet = document.workbook, document.active_sheet
    workbook.write(sheet, Area.parse("A2:A50001"), workbook.texts.box_all(labels.flat)[:, None])
    workbook.write(sheet, Area.parse("B2:C50001"), cells)
    assert np.array_equal(select_observations(document, "y", ["x"]).y, groups[:, :, 1].ravel())
