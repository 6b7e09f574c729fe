import io
import re
import zipfile
from datetime import datetime
from statistics import linear_regression

import openpyxl
import pytest
import xlsxwriter

import sheetfit
from sheetfit.data.appending import append_rows
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.document import Document
from tests.tables import document_of, put

X, Y = [1, 2, 4, 5], [3, 5, 8, 12]
MORE = "Km,Pris\n7,13\n9,20\n"
SLOPE = linear_regression([*X, 7, 9], [*Y, 13, 20]).slope


def book(cells=None, build=None):
    """Km and Pris in A1:B5 of Ark1, and whatever else is asked for."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Ark1")
        sheet.write_column("A1", ["Km", *X])
        sheet.write("B1", "Pris")
        sheet.write_column("B2", Y, workbook.add_format({"num_format": "0.0", "bold": True}))
        for cell, content in (cells or {}).items():
            sheet.write(cell, content)
        if build:
            build(workbook, sheet)
    return Document.open(file.getvalue())


def append(document, text=MORE, **options):
    """The notes as one text, and the first sheet as it is saved with formulas and with values."""
    notes = "\n".join(append_rows(document, text.encode(), **options).notes)
    data = document.to_bytes()
    books = (openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (False, True))
    return notes, *(workbook.worksheets[0] for workbook in books)


def filled(column, formula, rows=range(2, 6)):
    return {f"{column}{row}": formula.format(row, row - 1) for row in rows}


@pytest.mark.parametrize(
    "text",
    [
        MORE,
        " PRIS ;km\n13,0;7\n\n20;9\n",
        "7,13\n9,20",
        "Sales in May\n\nKm,Pris\n7,13\n9,20\nTotal,33",
        ",Km,Pris\n0,7,13\n1,9,20",
    ],
)
def test_rows_go_under_the_data_and_look_like_it(text):
    _, sheet, values = append(book({"E2": "=SLOPE(B2:B5,A2:A5)"}), text)
    assert [[cell.value for cell in row] for row in sheet["A6:B8"]] == [
        [7, 13],
        [9, 20],
        [None] * 2,
    ]
    assert (sheet["B7"].font.b, sheet["B7"].number_format, sheet["A7"].font.b) == (
        True,
        "0.0",
        False,
    )
    assert sheet["E2"].value == "=SLOPE(B2:B7,A2:A7)"
    assert values["E2"].value == pytest.approx(SLOPE)


def test_filled_formulas_go_on_and_keep_their_kind_of_range():
    cells = filled("C", "=B{0}/SUM($B$2:$B$5)") | filled("E", "=SUM(B$2:B{0})")
    cells |= filled("F", "=E{0}-E{1}", range(3, 6)) | filled("H", "=G{0}*2")
    _, sheet, values = append(book(cells))
    assert [sheet[cell].value for cell in ("C2", "C7", "E5", "E7", "F7", "H6")] == [
        "=B2/SUM($B$2:$B$7)",
        "=B7/SUM($B$2:$B$7)",
        "=SUM(B$2:B5)",
        "=SUM(B$2:B7)",
        "=E7-E6",
        None,
    ]
    assert values["E7"].value == 61


def test_formulas_filled_ahead_are_no_obstacle():
    _, sheet, _ = append(book(filled("C", '=IF(A{0}="","",B{0}/A{0})', range(2, 7))))
    assert sheet["C7"].value == '=IF(A7="","",B7/A7)'


def test_a_formula_column_in_the_file_is_calculated():
    document = book({"C1": "Sum"} | filled("C", "=A{0}+B{0}"))
    notes, sheet, _ = append(document, "Km,Pris,Sum\n7,13,20")
    assert sheet["C6"].value == "=A6+B6"
    assert "take the place of the file's values in: C" in notes


def test_ranges_that_cannot_follow_are_left_and_named():
    others = {f"H{row}": row for row in range(2, 6)}
    notes, sheet, _ = append(book({"E2": "=SUM(B2:B4)", "E3": "=SLOPE(B2:B5,H2:H5)"} | others))
    assert (sheet["E2"].value, sheet["E3"].value) == ("=SUM(B2:B4)", "=SLOPE(B2:B5,H2:H5)")
    assert "ended before the last row: Ark1!E2\n" in notes
    assert notes.endswith("miss the new rows: Ark1!E3")


def test_a_range_with_room_to_spare_grows_only_when_it_is_full():
    _, sheet, _ = append(book({"E2": "=SUM(B2:B6)", "E3": "=SUM(B2:B99)", "E4": "=SUM(B:B)"}))
    assert [cell.value for cell in sheet["E"][1:4]] == ["=SUM(B2:B7)", "=SUM(B2:B99)", "=SUM(B:B)"]


def test_array_formulas_follow():
    def build(_, sheet):
        sheet.write_array_formula("C2:C5", "=TREND(B2:B5,A2:A5)")
        sheet.write_array_formula("F1:G1", "=LINEST(B2:B5,A2:A5)")
        sheet.write_dynamic_array_formula("D2:D5", "=B2:B5*2")

    _, sheet, values = append(book(build=build))
    assert (sheet["C2"].value.ref, sheet["F1"].value.ref) == ("C2:C7", "F1:G1")
    assert (values["F1"].value, values["D7"].value) == (pytest.approx(SLOPE), 40)


def test_names_filters_rules_charts_and_other_sheets_follow():
    def build(workbook, sheet):
        workbook.define_name("Priser", "=Ark1!$B$2:$B$5")
        sheet.autofilter("A1:B5")
        sheet.conditional_format("B2:B5", {"type": "data_bar"})
        workbook.add_worksheet("Svar").write_column("D1", ["=SUM(Ark1!B2:B5)", "=SUM(B2:B5)"])
        for cell, values in (("E2", "=Ark1!$B$2:$B$5"), ("E20", "=Svar!$B$2:$B$5")):
            chart = workbook.add_chart({"type": "scatter"})
            chart.add_series({"categories": "=Ark1!$A$2:$A$5", "values": values})
            sheet.insert_chart(cell, chart)

    document = book(build=build)
    other_chart = document.package.read("xl/charts/chart2.xml")
    _, sheet, _ = append(document)
    assert sheet.parent.defined_names["Priser"].value == "'Ark1'!$B$2:$B$7"
    assert sheet.auto_filter.ref == "A1:B7"
    assert [str(rule.sqref) for rule in sheet.conditional_formatting] == ["B2:B7"]
    assert [cell.value for cell in sheet.parent["Svar"]["D"]] == [
        "=SUM('Ark1'!B2:B7)",
        "=SUM(B2:B5)",
    ]
    series = charts_in(Document.open(document.to_bytes()))[0].series[0]
    assert (str(series.x.area), str(series.y.area)) == ("A2:A7", "B2:B7")
    parts = zipfile.ZipFile(io.BytesIO(document.to_bytes()))
    assert b">20<" in parts.read("xl/charts/chart1.xml")
    assert parts.read("xl/charts/chart2.xml") == other_chart


def table(area, totals=False):
    columns = [
        {"header": "Km", "total_string": "Total"},
        {"header": "Pris", "total_function": "sum"},
        {"header": "Per", "formula": "=Biler[@[Pris]]/Biler[@[Km]]"},
    ]
    columns = (
        columns if totals else [{k: v for k, v in c.items() if "total" not in k} for c in columns]
    )
    options = {"name": "Biler", "columns": columns, "total_row": totals}
    return lambda _, sheet: sheet.add_table(area, options)


@pytest.mark.parametrize(
    ("before", "after"), [("A1:C5", "A1:C7"), ("A1:C6", "A1:C7"), ("A1:C9", "A1:C9")]
)
def test_a_table_grows_when_its_empty_rows_are_used_up(before, after):
    _, sheet, values = append(book({"E1": "=SLOPE(Biler[Pris],Biler[Km])"}, table(before)))
    assert (sheet.tables["Biler"].ref, sheet.tables["Biler"].autoFilter.ref) == (after, after)
    assert (values["E1"].value, values["C7"].value) == pytest.approx((SLOPE, 20 / 9))


def test_a_totals_row_moves_down_and_references_to_it_follow():
    _, sheet, values = append(book({"E1": "=B6/COUNT(B2:B5)"}, table("A1:C6", totals=True)))
    assert (sheet.tables["Biler"].ref, sheet.tables["Biler"].autoFilter.ref) == ("A1:C8", "A1:C7")
    assert [cell.value for cell in values[8][:2]] == ["Total", 61]
    assert (values["A6"].value, values["C6"].value) == (7, 13 / 7)
    assert sheet["E1"].value == "=B8/COUNT(B2:B7)"


@pytest.mark.parametrize(
    ("cells", "build", "message"),
    [
        ({"B6": "=SUM(B2:B5)"}, None, "Ark1!B6 is in the way"),
        ({"A6": "Sum", "B6": 28}, None, "Ark1!A6 is in the way"),
        ({"A7": "Source: a survey"}, None, "Ark1!A7 is in the way"),
        ({"A6": 10, "B6": "=FORECAST(A6,B2:B5,A2:A5)"}, None, "Ark1!A6 is in the way"),
        (filled("C", "=B{0}*2") | {"C7": "=SUM(C2:C5)"}, None, "Ark1!C7 is in the way"),
        ({"B8": "note"}, table("A1:C6", totals=True), "Ark1!B8 is in the way"),
        ({}, lambda _, sheet: sheet.merge_range("B7:C7", ""), "Ark1!B7 is in the way"),
        ({"B1": "Beløp"}, None, 'has no header "Pris"'),
        ({"D1": "Km", "D2": 1, "D3": 2}, None, 'more than one header "Km"'),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(cells, build, message):
    document = book(cells, build)
    with pytest.raises(SheetfitError, match=re.escape(message)):
        append_rows(document, MORE.encode())
    assert not document.workbook.is_edited


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Km,Pris\n", "no rows under its header"),
        ("a,b\n1,2", "no data under the headers"),
        ("1,2,3\n", "no data with 3 columns"),
        ("Km;Pris\n01/02/2024;2", "`locale=`"),
    ],
)
def test_files_that_do_not_fit_are_refused(text, message):
    with pytest.raises(SheetfitError, match=message):
        append_rows(book(), text.encode())


def test_areas_to_leave_are_neither_searched_nor_changed():
    copy = {"E1": "Km", "F1": "Pris", "E2": 1, "F2": 3, "E3": 2, "F3": 5, "G1": "=SUM(B2:B5)"}
    _, sheet, _ = append(book(copy), reports=AddressSet([Address("Ark1", Area.parse("E1:G9"))]))
    assert (sheet["A7"].value, sheet["G1"].value) == (9, "=SUM(B2:B5)")


def test_codes_stay_text_and_a_missing_column_is_named():
    document = book({"C1": "Kode"} | {f"C{row}": f"00{row}" for row in range(2, 6)})
    notes, sheet, _ = append(document, "Kode,Km\n120,7")
    assert [cell.value for cell in sheet[6]] == [7, None, "120"]
    assert "nothing for these columns: B" in notes


def test_rows_may_come_from_a_workbook_with_other_dates():
    source = openpyxl.Workbook()
    source.epoch = openpyxl.utils.datetime.MAC_EPOCH
    source.active.append(["Pris", "Km"])
    source.active.append([13, datetime(2024, 5, 17)])
    source.save(file := io.BytesIO())
    document = book()
    assert str(append_rows(document, file.getvalue()).address) == "Ark1!A6:B6"
    sheet = openpyxl.load_workbook(io.BytesIO(document.to_bytes())).active
    assert [cell.value for cell in sheet[6]] == [datetime(2024, 5, 17), 13]


@pytest.mark.parametrize("rows", ["4,8\n5,12", "5,12\n4,8", "1,3", "5,12\n7,13"])
def test_rows_that_are_there_are_refused_unless_insisted_on(rows):
    document = book()
    with pytest.raises(SheetfitError, match=r"already has .* `allow_duplicates=`"):
        append(document, f"Km,Pris\n{rows}")
    assert not document.workbook.is_edited
    assert "Added" in append(document, f"Km,Pris\n{rows}", allow_duplicates=True)[0]


def test_formulas_filled_down_on_another_sheet_are_filled_on():
    def build(workbook, _):
        workbook.add_worksheet("Log").write_column("C5", [f"=LN(Ark1!B{n})" for n in range(2, 6)])

    assert "Extended: Log!C5:C8" in append(book(build=build))[0]


def test_a_pivot_tables_source_is_extended():
    package = (document := book()).package
    part = "xl/pivotCache/pivotCacheDefinition1.xml"
    source = '<cacheSource><worksheetSource ref="A1:B5" sheet="Ark1"/></cacheSource>'
    package.write(part, f"<pivotCacheDefinition>{source}</pivotCacheDefinition>".encode())
    package.relate(package.workbook_part, "pivotCacheDefinition", part)
    assert not append_rows(document, MORE.encode()).missed
    assert b'ref="A1:B7"' in zipfile.ZipFile(io.BytesIO(document.to_bytes())).read(part)


def test_data_in_rows_are_refused_as_such():
    with pytest.raises(SheetfitError, match="run along rows"):
        append(document_of([["Km", *X], ["Pris", *Y]]))


@pytest.mark.parametrize("header", [[2023, 2024], ["2023", "2024"], ["Km", 2024]])
def test_a_header_of_years_is_not_added_as_a_row(header):
    document = document_of([header, *zip(X, Y)])
    text = ",".join(map(str, header)) + "\n7,13\n"
    assert str(append_rows(document, text.encode()).address) == "Ark1!A6:B6"


def test_rows_do_not_go_under_a_summary_when_the_data_have_a_header_twice():
    document = document_of([["Km", "Pris", "Km"], *zip(X, Y, X)])
    put(document, "F3", [[None, "Km", "Pris"], ["Km", 1, 0.9], ["Pris", 0.9, 1]])
    with pytest.raises(SheetfitError, match='more than one header "Km"'):
        append(document)


FIRMS = [["firm", "x", "y"], ["North", 1, 2], ["South", 2, 3]]


@pytest.mark.parametrize(
    ("rows", "added", "note"),
    [
        ("East,9,5\nWest,3,6\nTotal,7,2", 3, ""),
        ("Total,7,2", 1, ""),
        ("Total,70,20\nEast,9,5\nWest,3,6", 3, ""),
        ("East,9,5\nWest,3,6\nMid,,", 3, ""),
        ("East,9,5\nWest,3,6\nTotal,12,11", 2, "the totals in row 4"),
        ("East,9,5\nWest,3,6\nSum,12,11\nMid,1,1\nFar,2,4\nSum,3,5", 4, "totals in rows 4, 7"),
        ("East,9,5\nfirm,x,y\nWest,3,6", 2, "the repeated header in row 3"),
        ("East,9,5\nWest,3,6\n\nSource: a survey", 2, "the remark in row 5"),
    ],
)
def test_a_files_rows_are_taken_by_their_roles(rows, added, note):
    appended = append_rows(document_of(FIRMS), f"firm,x,y\n{rows}".encode())
    assert appended.address.area.height == added
    left_out = "".join(line for line in appended.notes if line.startswith("Left out"))
    assert note in left_out and bool(note) == bool(left_out)


def test_a_row_that_may_be_a_total_is_a_question_unless_the_data_know_its_label():
    rows = b"firm,x,y\nEast,9,5\nWest,3,6\nTotal,50,70"
    with pytest.raises(SheetfitError, match=r"row 4 of .* may be data, or else a total"):
        append_rows(document_of(FIRMS), rows)
    known = document_of([FIRMS[0], ["Total", 40, 60], *FIRMS[1:]])
    assert append_rows(known, rows).address.area.height == 3


def test_rows_do_not_go_under_what_may_be_a_total():
    with pytest.raises(SheetfitError, match="row 4 of Ark1 may be data"):
        append_rows(document_of([*FIRMS, ["Total", 50, 70]]), b"firm,x,y\nEast,9,5")


def test_a_correlation_matrix_beside_the_data_does_not_hide_them():
    document = document_of([["Km", "Pris"], *zip(X, Y)])
    put(document, "D1", [[None, "Km", "Pris"], ["Km", 1, 0.9], ["Pris", 0.9, 1]])
    assert str(append_rows(document, MORE.encode()).address) == "Ark1!A6:B7"


@pytest.mark.parametrize("row", ["Bergen,0.3", "OSLO,0.1"])
def test_a_row_is_known_again_after_export_or_in_other_letters(row):
    made = sheetfit.open()
    made["A1"] = [["town", "y"], ["Oslo", 0.1], ["Bergen", 0.1 + 0.2], ["Mo", 2]]
    with pytest.raises(sheetfit.SheetfitError, match="already has 1"):
        made.append(f"town,y\n{row}\n".encode())
    made.append(b"town,y\nBergen,0.30000000001\n")
