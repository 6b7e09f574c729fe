"""`fill --append`: every file is taken, and what misses the new rows gives exit code 1."""

from pathlib import Path

import pytest

from sheetfit import Book
from tests.commands import refusal, sheetfit


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = Book.open()
    book.fill({"A1": [["x", "y"], [1, 3], [2, 5], [4, 8]], "E1": "=SUM(B2:B4)"})
    book.save("a.xlsx")
    Path("may.csv").write_text("x,y\n5,12\n")
    Path("june.csv").write_text("y,x\n13,7\n")


def append(*arguments):
    return sheetfit("fill", "a.xlsx", "--in-place", "--append", "may.csv", *arguments)


def test_every_file_is_taken_in_order():
    assert append("--append", "june.csv").code == 0
    book = Book.open("a.xlsx")
    assert (book["A5:B6"], book["E1"]) == ([[5, 12], [7, 13]], 41)


def test_a_file_is_taken_twice_only_on_request():
    assert "already has 1 of the 1 rows" in refusal(append("--append", "may.csv"))
    assert Book.open("a.xlsx")["A5"] is None
    assert append("--append", "may.csv", "--allow-duplicates").code == 0
    assert Book.open("a.xlsx")["E1"] == 40


def test_what_cannot_be_extended_is_named_and_the_file_is_written():
    sheetfit("fill", "a.xlsx", "--in-place", "--set", "E2", "=SUM(OFFSET(B2,0,0,3))")
    outcome = append()
    assert (outcome.code, Book.open("a.xlsx")["E1"]) == (1, 28)
    assert "miss the new rows: Sheet1!E2" in outcome.err
