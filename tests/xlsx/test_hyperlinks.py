"""A link goes with the text that it repeats."""

import io

import openpyxl
import pytest

import sheetfit
from tests.xlsx.packages import parts


def saved(entries):
    source = openpyxl.Workbook()
    source.active["A1"], source.active["A2"] = "kari@example.org", "Our page"
    source.active["A1"].hyperlink = "mailto:kari@example.org"
    source.active["A2"].hyperlink = "https://example.org/"
    book = sheetfit.open(source)
    book.fill(entries)
    return book.to_bytes()


@pytest.mark.parametrize("content", [None, "student 1"])
def test_a_removed_address_leaves_the_file_and_a_renamed_link_stays(content):
    data = saved({"A1": content, "A2": "Home"})
    assert "kari" not in str(parts(data))
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    assert (sheet["A1"].hyperlink, sheet["A2"].hyperlink.target) == (None, "https://example.org/")


def test_no_empty_list_of_links_is_left():
    assert "hyperlink" not in str(parts(saved({"A1:A2": None})))
