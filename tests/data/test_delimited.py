import csv
import io

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sheetfit.data.importing.delimited import read_fields
from sheetfit.errors import SheetfitError

WESTERN = ["Kjørelengde;Pris", "Größe;µg", "År;Beløp", "x;£", "Ålder;Ärende"]
CHINESE = ["學生人數;季銷售額", "身高;體重", "年;量", "許功蓋;y", "南投;y", "醫院;y"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


def rows_of(text, encoding="utf-8"):
    return read_fields(text.encode(encoding), "data.csv").rows


@pytest.mark.parametrize(
    ("header", "own"), [(h, "cp1252") for h in WESTERN] + [(h, "big5") for h in CHINESE]
)
def test_encodings(header, own):
    for encoding in [own, *UNICODE]:
        body = [[str(x), f"{x / 7:.2f}"] for x in range(10)]
        text = "\r\n".join([header, *map(";".join, body)])
        assert rows_of(text, encoding) == [header.split(";"), *body], encoding


@pytest.mark.parametrize("header", ["År;y", "x;temp °C"])
def test_western_text_that_is_also_valid_big5_needs_its_encoding(header):
    data = f"{header}\n1;2\n".encode("cp1252")
    assert read_fields(data, "data.csv", "Windows-1252").row(0) == header.split(";")


def test_an_encoding_can_be_named():
    data = "Цена;x\n1;2".encode("cp1251")
    assert read_fields(data, "data.csv", "cp1251").row(0) == ["Цена", "x"]
    with pytest.raises(SheetfitError, match="is not in utf-8"):
        read_fields(data, "data.csv", "utf-8")
    with pytest.raises(SheetfitError, match="there is no encoding klingon"):
        read_fields(data, "data.csv", "klingon")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("x,y\n1,2\n3,4", ["3", "4"]),
        ("1,2\r3,4\r", ["3", "4"]),
        ("x;y\r\n1,5;2,5\r\n3,5;4,5\r\n\r\n", ["3,5", "4,5"]),
        ("1,5;2,5", ["1,5", "2,5"]),
        ("Priser, 2024\n\nPris, kr;km\n1,5;2\n3,5;4", ["3,5", "4"]),
        ("Prices; all shops\n\nx,y\n1,2\n3,4", ["3", "4"]),
        ("x,y,tags\n1,2,a;b\n3,4,c;d", ["3", "4", "c;d"]),
        ("x\ty\n1,5\t2\n\t4", ["", "4"]),
        ("x|y\n1|2", ["1", "2"]),
        ("x   y\n 1.5  2\n13.5  4", ["13.5", "4"]),
        ('x, y\n1, "1,234.5"', ["1", "1,234.5"]),
        ('name,x\n"Smith; ""J""\nJr",2', ['Smith; "J"\nJr', "2"]),
        ('size,x\n5" disk,2', ['5" disk', "2"]),
        ("x,y\n1,2\n3", ["3"]),
        ("x,y\n1,2\n3,4,a note", ["3", "4", "a note"]),
        ("Pris\n12,5\n13,5", ["13,5"]),
        ("Pris i kr\n1 234\n2 345", ["2 345"]),
        ("Date\n2024-01-05 12:00", ["2024-01-05 12:00"]),
        ("name,town\nAnn Lee,Oslo", ["Ann Lee", "Oslo"]),
    ],
)
def test_separators(text, last):
    assert rows_of(text)[-1] == last


def test_a_line_that_names_the_separator_is_no_row():
    assert rows_of("sep=:\r\nx:y\r\n1:2") == [["x", "y"], ["1", "2"]]


def test_empty_lines_keep_their_rows():
    assert rows_of("Title\n\nx,y\n\n1,2") == [["Title"], [""], ["x", "y"], [""], ["1", "2"]]


@settings(max_examples=300)
@given(st.sampled_from(",; \t"), st.text('ø台1 ,;\t"\r\n', max_size=20))
def test_fields_are_those_of_the_csv_module(separator, text):
    try:
        rows = rows_of(f"sep={separator}\n{text}")
    except SheetfitError:
        assume(False)
    lines = io.StringIO(text.rstrip("\r\n"), newline="")
    expected = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    assert rows == [row or [""] for row in expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\n1,2\n"3,4\n5,6\n', "row 3 of data.csv has a quotation mark"),
        ('x,y\n"1,2\n' + "3,4\n" * 50_000, "row 2 of data.csv has a quotation mark"),
        ("x,y\n1,900.5\n2,1,234.5", "row 3 of data.csv has 3 fields under a header of 2"),
        ("\0\0\0\0\1", "neither a workbook nor text"),
        ("name,x\n" + "Oslo,1\n" * 5 + "B\0,2", "line 7 of data.csv holds a zero byte"),
    ],
    ids=range(5),
)
def test_what_would_be_misread_is_refused(text, message):
    with pytest.raises(SheetfitError, match=message):
        rows_of(text)
