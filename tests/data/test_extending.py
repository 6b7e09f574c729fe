"""Appending extends every range that ran to the end of the data, or names it."""

import io
import random
import zipfile
from itertools import pairwise

import pytest

import sheetfit
from sheetfit.data.appending import append_rows
from tests.data.test_appending import MORE, append, book, filled


def missed(document):
    return append_rows(document, MORE.encode()).missed


def part(document, name):
    return zipfile.ZipFile(io.BytesIO(document.to_bytes())).read(name).decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("=SUM(B3:B5)", "=SUM(B3:B7)"),
        ("=SUM(B$5:B2)", "=SUM(B$7:B2)"),
        ("=SLOPE(B3:B5,A2:A4)", "=SLOPE(B3:B7,A2:A6)"),
        ("=SUM(B2:B5)/SUM(H2:H5)", "=SUM(B2:B7)/SUM(H2:H5)"),
        ("=SUMPRODUCT((A2:A5>1)*B2:B5)", "=SUMPRODUCT((A2:A7>1)*B2:B7)"),
        ("=SUM(OFFSET(A2:A5,0,1))", "=SUM(OFFSET(A2:A7,0,1))"),
        ("=SUM(OFFSET(B2,0,0,COUNT(B:B)))", "=SUM(OFFSET(B2,0,0,COUNT(B:B)))"),
        ('=SUM(INDIRECT("B2:B"&COUNTA(B:B)))', '=SUM(INDIRECT("B2:B"&COUNTA(B:B)))'),
        ("=SUM(B2:INDEX(B:B,COUNTA(B:B)))", "=SUM(B2:INDEX(B:B,COUNTA(B:B)))"),
        ("=B5-B2", "=B5-B2"),
    ],
)
def test_a_formula_follows(before, after):
    notes, sheet, _ = append(book({"E1": before}))
    assert sheet["E1"].value == after
    assert "miss" not in notes


@pytest.mark.parametrize("formula", ["=SUM(B{0}:B$5)", "=SUM(B$5:B{0})"])
def test_a_filled_sum_to_the_end_reaches_the_new_end(formula):
    cells = filled("C", formula)
    _, _, values = append(book(cells))
    assert [cell.value for cell in values["C"][1:]] == [61, 58, 53, 45, 33, 20]


def test_a_column_that_ends_early_runs_to_its_own_end():
    _, sheet, _ = append(book({"C1": "Vekt", "C2": 1, "C3": 2, "C4": 2, "E1": "=SUM(C2:C4)"}))
    assert sheet["E1"].value == "=SUM(C2:C7)"


@pytest.mark.parametrize(
    "formula",
    [
        '=SUM(INDIRECT("B2:B5"))',
        '=SUM(INDIRECT("Ark1!R2C2:R5C2",FALSE))',
        "=SUM(OFFSET(B2,0,0,4))",
        "=SUM(OFFSET(A1,1,1,5,1))",
        "=SUM(B2:INDEX(B:B,5))",
        "=SUM('Ark1:Ark2'!B2:B5)",
        "=SLOPE(B2:B5,Ark2!A2:A5)",
        "=SLOPE(Priser,Ark2!A2:A5)",
        "=SUM(B2:B5)+[1]Other!A1",
    ],
)
def test_a_formula_that_cannot_follow_is_named(formula):
    def build(workbook, _):
        workbook.add_worksheet("Ark2").write_column("A2", [1, 2, 3, 5])
        workbook.define_name("Priser", "=Ark1!$B$2:$B$5")

    assert missed(book({"E1": formula}, build)) == ["Ark1!E1"]


def test_a_fixed_offset_is_named_in_a_filled_column_and_a_moving_one_is_not():
    assert missed(book(filled("C", "=B{0}/SUM(OFFSET($B$2,0,0,4))"))) == ["Ark1!C2:C5"]
    assert missed(book(filled("C", "=SUM(OFFSET(B{0},-1,0,2))"))) == []


def test_names_and_rules_with_fixed_offsets_are_named():
    def build(workbook, sheet):
        workbook.define_name("Fast", "=OFFSET(Ark1!$B$2,0,0,4,1)")
        workbook.define_name("Fri", "=OFFSET(Ark1!$B$2,0,0,COUNT(Ark1!$B:$B),1)")
        sheet.data_validation("F1", {"validate": "list", "source": '=INDIRECT("A2:A5")'})

    assert missed(book(build=build)) == ["the validation of Ark1!F1", "the name Fast"]


def test_an_array_formula_with_too_few_cells_is_named():
    def build(workbook, _):
        sheet = workbook.add_worksheet("Svar")
        sheet.write_array_formula("A1:A4", "=TREND(Ark1!B2:B5,Ark1!A2:A5)")
        sheet.write_array_formula("C1:D4", "=LINEST(Ark1!B2:B5,Ark1!A2:A5,1,1)")

    assert missed(book(build=build)) == ["Svar!A1:A4"]


def test_the_formulas_of_rules_and_sparklines_follow_on_any_sheet():
    def build(workbook, sheet):
        bold = workbook.add_format({"bold": True})
        rule = {"type": "formula", "criteria": "=B2>AVERAGE($B$2:$B$5)", "format": bold}
        sheet.conditional_format("B2:B5", rule)
        sheet.conditional_format("A2:A5", {"type": "data_bar", "data_bar_2010": True})
        other = workbook.add_worksheet("Svar")
        other.data_validation("A1", {"validate": "list", "source": "=Ark1!$A$2:$A$5"})
        other.add_sparkline("B1", {"range": "Ark1!B2:B5"})

    document = book(build=build)
    assert not missed(document)
    data, other = (part(document, f"xl/worksheets/sheet{n}.xml") for n in (1, 2))
    assert "B2&gt;AVERAGE($B$2:$B$7)" in data and "<xm:sqref>A2:A7<" in data
    assert "!$A$2:$A$7<" in other and "!B2:B7<" in other


@pytest.mark.parametrize("seed", range(8))
def test_appending_in_parts_gives_the_workbook_of_all_the_rows(seed):
    rng = random.Random(seed)
    rows = [[x, rng.randint(1, 99)] for x in rng.sample(range(99), 12)]

    def made(count):
        new, last = sheetfit.open(), count + 1
        new["A1"] = [["x", "y"], *rows[:count]]
        new.fill({f"C2:C{last}": f"=SUM(B2:B${last})/SUM(B$2:B2)", f"D3:D{last}": "=C3-C2"})
        new.fill({"G1": f"=SLOPE(B3:B{last},B2:B{count})", "G2": f"=MAX($D$3:$D${last})"})
        return new

    cuts = [*sorted(rng.sample(range(4, 12), 3)), 12]
    grown = made(cuts[0])
    for start, stop in pairwise(cuts):
        text = "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows[start:stop])
        assert not grown.append(text.encode()).missed
        grown = sheetfit.open(grown.to_bytes()) if rng.random() < 0.5 else grown
    assert grown["A1:G14"] == made(12)["A1:G14"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (filled("C", "=B{0}/SUM(B2:B5)"), "Ark1!C2:C5"),
        (filled("C", "=B{0}*2") | {"C5": 0}, "Ark1!C2:C4"),
        ({f"C{row}": f"=B{row + 1}-B{row}" for row in range(2, 5)}, "Ark1!C2:C4"),
    ],
)
def test_a_column_that_cannot_be_filled_on_is_named(cells, expected):
    assert missed(book(cells)) == [expected]


def test_running_array_formulas_on_another_sheet_keep_their_ranges():
    def build(workbook, _):
        sheet = workbook.add_worksheet("Svar")
        for row in range(2, 6):
            sheet.write_array_formula(f"A{row}", f"=SUM(Ark1!B$2:B{row}^2)")

    document = book(build=build)
    assert missed(document) == []
    assert part(document, "xl/worksheets/sheet2.xml").count("B7") == 1  # in the new last row only


def test_a_fill_that_was_typed_cell_by_cell_is_a_fill():
    new = sheetfit.Book(book())
    new.add_sheet("Svar")
    new.fill(filled("Svar!A", "=SUM(Ark1!B$2:B{0})"))
    assert (new.append(MORE.encode()).missed, new["Svar!A5"]) == ([], 28)
