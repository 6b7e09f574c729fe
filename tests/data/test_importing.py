import io
import shutil
import subprocess
from datetime import datetime

import openpyxl
import pytest

from sheetfit.api.book import Book
from sheetfit.data.importing.opening import open_data
from sheetfit.errors import SheetfitError
from sheetfit.values import Error
from sheetfit.xlsx.document import Document

CARS = [["Kjørelengde", "Pris"], [1234.5, 12.5], [2, -0.25]]


def cells(document, index=0):
    sheet = document.workbook.sheets[index]
    return document.workbook.values(sheet, sheet.extent._replace(top=1, left=1))


def read(text, encoding="utf-8", **options):
    return cells(open_data(text.encode(encoding), **options).document)


def saved(document):
    return openpyxl.load_workbook(io.BytesIO(document.to_bytes())).active


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Kjørelengde,Pris\n1234.5,12.5\n2,-0.25\n",
        'Kjørelengde,Pris\r\n"1,234.50",$12.50\r\n2,(0.25)',
        "Kjørelengde;Pris\n1 234,5;12,5\n2;-0,25\n",
        "sep=;\nKjørelengde;Pris\n1.234,5;kr 12,50\n2;-,25\n",
        "Kjørelengde\tPris\n1\xa0234,5\t 12,5 \n2\t-2,5E-1\n",
    ],
)
def test_spellings_give_the_same_cells(text, encoding):
    assert read(text, encoding) == CARS


def test_notes_say_how_the_file_was_read():
    data = "Beløp;Andel;Dato;Kode\n1,5;5 %;13/02/2024;007\n".encode("cp1252")
    assert open_data(data, name="tall.csv").notes == [
        "Read tall.csv as Windows-1252 text separated by semicolons, with a decimal comma",
        "Read as dates with the day first: column C",
        "Read as percentages, so 5% is 0.05: column B",
        "Kept as text, for their leading zeros or many digits: column D",
    ]


def test_titles_gaps_and_ragged_rows_stay_where_they_stand():
    assert read("Cars, 2024\n\nx,y,z\n1,2,3\n\n4\n") == [
        ["Cars", 2024, None],
        [None] * 3,
        ["x", "y", "z"],
        [1, 2, 3],
        [None] * 3,
        [4, None, None],
    ]


def test_an_ambiguous_number_is_refused_only_where_it_is_used():
    book = Book.open(b"x;y;z\n1;5;2\n2;1,234;4\n3;7;6")
    assert 'Left as text: B3 of the workbook holds "1,234"' in book.notes[1]
    assert book.evaluate("=SLOPE(C:C,A:A)") == book.regress("z", "x").slope == 2
    for use in (
        lambda: book.regress("y", "x"),
        lambda: book.evaluate("=SLOPE(B:B,A:A)"),
        lambda: book.evaluate("=SUM(OFFSET(A1:A4,0,1))"),
        lambda: book.fill({"E2:E4": "=B2*2"}),
    ):
        with pytest.raises(SheetfitError, match=r'B3.* "1,234".*`locale=` en.*`locale=` nb'):
            use()
    book["B3"] = 6
    assert book.evaluate("=SLOPE(B:B,A:A)") == 1


def test_what_settles_an_ambiguous_number():
    assert read("x;y\n2;1,234", locale="en")[1] == [2, 1234]
    assert read("x;y\n2;1,234", locale="nb")[1] == [2, 1.234]
    assert read("x;y\n2,5;1,234", locale="en")[1] == [2.5, 1.234]
    assert read("x,y\n2,1.234", locale="nb")[1] == [2, 1.234]


def test_a_number_among_remarks_settles_nothing():
    assert read("y;note\n1,234;see\n2;also\n3;1.2")[1] == ["1,234", "see"]


def test_ambiguous_dates_stay_text_and_are_named():
    document, notes, _ = open_data(b"day,y\n01/02/2024,1\n")
    assert cells(document)[1] == ["01/02/2024", 1]
    assert "A2" in notes[-1]
    assert "`locale=`" in notes[-1]


def test_dates_are_saved_as_dates():
    sheet = saved(open_data(b"day;y\n17.05.2024;1\n2024-05-18 06:30;2").document)
    assert [cell.value for cell in sheet["A"]] == [
        "day",
        datetime(2024, 5, 17),
        datetime(2024, 5, 18, 6, 30),
    ]
    assert sheet.column_dimensions["A"].width >= len("2024-05-18 06:30")


def test_codes_and_formulas_stay_text():
    text = "id,long,what\n007,12345678901234567,=1+1\n120,2,@SUM(A1)"
    rows = list(saved(open_data(text.encode()).document).iter_rows(min_row=2))
    assert [[cell.value for cell in row] for row in rows] == [
        ["007", "12345678901234567", "=1+1"],
        ["120", "2", "@SUM(A1)"],
    ]
    assert {cell.data_type for row in rows for cell in row} == {"s"}


def test_logicals_and_errors_are_read_as_excel_reads_them():
    assert read("a,b,c\nTRUE,#N/A, \n1,2,n/a")[1:] == [[True, Error.NA, None], [1, 2, "n/a"]]


def test_content_tells_the_kind():
    workbook = Document.new("Ark1").to_bytes()
    assert open_data(workbook, name="data.csv").document.workbook.sheets[0].name == "Ark1"
    assert cells(open_data(b"x\ty\n1\t2", name="export.xls").document)[1] == [1, 2]


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (b"\r\n ,\r\n", "a.csv", "is empty"),
        (b"x,y\n1,2", "a.xlsx", "rename it to .csv"),
        (b"<html><table>", "a.xls", "web page"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls", "is damaged"),
        (b"1," * 20_000, "a.csv", "the limit"),
        (b"x\n" + b"a" * 40_000, "a.csv", "column A of a.csv holds a text of more than"),
    ],
    ids=range(7),
)
def test_refusals(data, name, message):
    with pytest.raises(SheetfitError, match=message):
        open_data(data, name=name)


@pytest.mark.skipif(not shutil.which("ssconvert"), reason="Gnumeric is not installed")
@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_other_formats_give_their_values(tmp_path, suffix):
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C2"], book.active["B3"] = "Kjørelengde", "007", 12.5
    book.active["C3"], book.active["D3"] = datetime(2024, 5, 17), "=B3*2"
    book.create_sheet("Tomt")
    book.save(source := tmp_path / "cars.xlsx")
    subprocess.run(["ssconvert", "--recalc", source, source.with_suffix(suffix)], check=True)
    document, notes, _ = open_data(source.with_suffix(suffix))
    assert list(saved(document).values) == [
        (None,) * 4,
        (None, "Kjørelengde", "007", None),
        (None, 12.5, datetime(2024, 5, 17), 25),
    ]
    assert [sheet.name for sheet in document.workbook.sheets] == ["Sheet", "Tomt"]
    assert suffix in notes[0]
