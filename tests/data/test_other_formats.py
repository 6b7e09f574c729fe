"""Errors, durations and formulas in .xls and .ods files."""

import shutil
import subprocess

import openpyxl
import pytest

import sheetfit
from sheetfit import Error

pytestmark = pytest.mark.skipif(not shutil.which("ssconvert"), reason="Gnumeric is not installed")


def converted(tmp_path, suffix, contents, code="General"):
    book = openpyxl.Workbook()
    for row, content in enumerate(contents, 1):
        book.active.cell(row, 1, content).number_format = code
    book.save(source := tmp_path / "a.xlsx")
    subprocess.run(["ssconvert", "--recalc", source, source.with_suffix(suffix)], check=True)
    return sheetfit.open(source.with_suffix(suffix))


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_errors_stay_errors_and_unread_formulas_do_not_pass(tmp_path, suffix):
    book = converted(tmp_path, suffix, [1, "=1/0", "=NA()"])
    assert book["A1:A3"] == [[1], [Error.DIV0], [Error.NA]]
    assert book.document.has_unread_formulas()


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_a_file_of_values_alone_passes_the_check(tmp_path, suffix):
    assert not converted(tmp_path, suffix, [6, "text", 1.5] * 900).check().found_something


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_long_durations_stay_numbers(tmp_path, suffix):
    book = converted(tmp_path, suffix, [0.25, 1.5, 100.75, "PT5H"], "[h]:mm:ss")
    assert book["A1:A4"] == [[0.25], [1.5], [100.75], ["PT5H"]]
