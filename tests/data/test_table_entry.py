"""Writing into Excel tables: frames go by header, tables grow, and their parts stay true."""

import io

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import sheetfit

ROWS = [[1, 3], [2, 5], [4, 8], [5, 12], [7, 13]]
FRAME = pd.DataFrame(ROWS, columns=["x", "y"])[["y", "x"]]


def with_table(totals=False, formula="=Tb[@x]*2"):
    """x, y and the calculated z in A1:C4."""
    columns = [{"header": "x"}, {"header": "y"}, {"header": "z", "formula": formula}]
    if totals:
        columns[0]["total_string"], columns[1]["total_function"] = "Sum", "sum"
    options = {"name": "Tb", "data": ROWS[:3], "columns": columns, "total_row": totals}
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_table(0, 0, 3 + totals, 2, options)
        sheet.write("F1", "=SUM(B2:B4)")
    return sheetfit.open(content.getvalue())


def saved(book):
    return openpyxl.load_workbook(io.BytesIO(book.to_bytes())).active.tables["Tb"]


@pytest.mark.parametrize("totals", [False, True])
@pytest.mark.parametrize(
    "entries",
    [
        {"Tb": FRAME},
        {"A2": FRAME},
        {"A1": FRAME.rename(columns=str.upper)},
        {"Tb": FRAME.set_index("x")},
        {"A2": ROWS},
        {"Tb[[x]:[y]]": ROWS},
        {"Tb[x]": FRAME.x, "Tb[y]": FRAME.y},
        {"A2": ROWS, "Tb[z]": "=[@x]+[@x]"},
    ],
)
def test_a_table_grows_with_all_that_belongs_to_it(entries, totals):
    book = with_table(totals)
    book.fill(entries)
    assert book["Tb"] == [[x, y, 2 * x] for x, y in ROWS]
    assert (book["F1"], book["A7:B7"]) == (41, [["Sum", 41] if totals else [None, None]])
    table = saved(book)
    assert (table.ref, table.autoFilter.ref) == (f"A1:C{6 + totals}", "A1:C6")
    assert table.tableColumns[1].totalsRowFunction == ("sum" if totals else None)


def test_rows_typed_just_under_a_table_join_it():
    book = with_table()
    book.fill({"A5": "5", "B5": "12"})
    book["A6"] = FRAME.iloc[-1]
    assert book["Tb"] == [[x, y, 2 * x] for x, y in ROWS]


@pytest.mark.parametrize(
    "entries", [{"A5": "Sum", "B5": "=SUM(Tb[y])"}, {"A6": 1}, {"A5": None}, {"A2:A9": None}]
)
def test_sums_gaps_and_clearing_leave_a_table_as_it_is(entries):
    book = with_table()
    book.fill(entries)
    assert saved(book).ref == "A1:C4"


def test_a_header_to_the_right_adds_a_column():
    book = with_table()
    book.fill({"D1": "w", "D2:D4": "=B2-A2"})
    book["A5"] = ROWS[3:]
    assert book["Tb[w]"] == [[y - x] for x, y in ROWS]
    assert saved(book).tableColumns[3].calculatedColumnFormula.attr_text == "B2-A2"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRAME.rename(columns={"y": "price"}), "has no column price"),
        (FRAME[["x"]], "would keep its old values"),
        (FRAME[:2], "old ones would stay"),
        (FRAME, "C6 is in the way"),
    ],
)
def test_a_refusal_changes_nothing(content, message):
    book = with_table()
    book["C6"] = "note"
    before = book["A1:F9"]
    with pytest.raises(sheetfit.SheetfitError, match=message):
        book["Tb"] = content
    assert book["A1:F9"] == before


def test_new_rows_get_the_columns_formula_though_the_last_row_has_a_number():
    book = with_table()
    book["C4"] = 0
    book.append(b"x,y\n5,12\n")
    assert book["C4:C5"] == [[0], [10]]


@pytest.mark.parametrize(
    ("content", "function", "label", "formula"),
    [
        ("=SUBTOTAL(101,[y])", "average", None, None),
        ("=MEDIAN(B2:B4)", "custom", None, "MEDIAN(B2:B4)"),
        ("All", None, "All", None),
        (None, None, None, None),
    ],
)
@pytest.mark.parametrize("cell", ["A5", "B5"])
def test_the_part_follows_the_totals_row(cell, content, function, label, formula):
    if cell == "A5" and function == "average":  # of another column
        function, formula = "custom", "SUBTOTAL(101,Tb[y])"
    book = with_table(totals=True)
    book[cell] = content
    column = saved(book).tableColumns["AB".index(cell[0])]
    assert (column.totalsRowFunction, column.totalsRowLabel) == (function, label)
    assert getattr(column.totalsRowFormula, "attr_text", None) == formula


@pytest.mark.parametrize(
    ("entries", "formula"),
    [
        ({"Tb[z]": "=[@y]+1"}, "Tb[[#This Row],[y]]+1"),
        ({"Tb[z]": [1, 2, 3]}, None),
        ({"C3": 7}, "Tb[[#This Row],x]*2"),
        ({"A1": "km"}, "Tb[[#This Row],[km]]*2"),
    ],
)
def test_the_part_follows_a_calculated_column(entries, formula):
    book = with_table()
    book.fill(entries)
    found = saved(book).tableColumns[2].calculatedColumnFormula
    assert getattr(found, "attr_text", None) == formula


@pytest.mark.parametrize("formula", ["=[@x]*2", "=Tb[@[x]]*2"])
def test_a_renamed_column_has_its_name_at_once(formula):
    book = with_table(formula=formula)
    book["A1"] = "km"
    assert book.evaluate("=SUM(Tb[km])") == 7
    assert sheetfit.open(book.to_bytes())["Tb[z]"] == [[2], [4], [8]]


def test_headers_can_be_swapped_one_at_a_time():
    book = with_table()
    book["A1"] = "y"
    book["B1"] = "x"
    assert (book["A1:B1"], book["C2"]) == ([["y", "x"]], 2)
