"""File formats, frozen panes, renamed table columns, and errors in other languages."""

import io

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

import sheetfit
from sheetfit.errors import SheetfitError
from sheetfit.files import file_format
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.sheet_views import freeze_panes
from tests.xlsx.packages import with_parts, zipped


def reopened(document):
    return openpyxl.load_workbook(io.BytesIO(document.to_bytes()))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (zipped({"xl/workbook.xml": ""}), "zip"),
        (zipped({"mimetype": ""}), "ods"),
        (zipped({"xl/workbook.bin": ""}), "xlsb"),
        ("\n<HTML><table>".encode("utf-16"), "html"),
        (b"PK,name\n1,<table>\n", "other"),
        (b"<5,5-10\n1,2\n", "other"),
    ],
    ids=range(6),
)
def test_a_format_is_told_by_content(data, expected):
    assert file_format(data) == expected


def test_frozen_panes_replace_the_old_ones():
    document = Document.new()
    freeze_panes(document, document.active_sheet, rows=1, columns=1)
    freeze_panes(document, document.active_sheet, rows=3, columns=2)
    assert reopened(document).active.freeze_panes == "C4"


def test_a_renamed_header_is_followed_also_by_formulas_that_are_not_calculated(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["a", "b"], [1, "=T[[#This Row],[a]]*2"], [2, "=T[[#This Row],[a]]*2"]):
        workbook.active.append(row)
    workbook.active["D1"] = "=MYMACRO(T[a])"
    workbook.active.add_table(Table(displayName="T", ref="A1:B3"))
    book = sheetfit.open(workbook)
    book["A1"] = "price"
    book.save(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert sheet["B3"].value == "=T[[#This Row],[price]]*2"
    assert sheet["D1"].value == "=MYMACRO(T[price])"


def test_the_cause_of_damage_is_worded_in_the_users_language():
    with pytest.raises(SheetfitError) as raised:
        Document.open(with_parts({"xl/workbook.xml": "<workbook"}), name="a.xlsx")
    assert raised.value.fields["cause"].fields["cause"].code == "xlsx.bad_xml"
    assert "a.xlsx er skadet: XML-koden er ikke velformet" in raised.value.worded("nb")
