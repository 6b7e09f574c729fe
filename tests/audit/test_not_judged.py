"""What `check` may neither call stale nor pass."""

import io
import json
import zipfile

import pytest
import xlsxwriter

import sheetfit


def checked(formulas):
    """`formulas` has each cell's formula and saved result."""
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell, (formula, saved) in formulas.items():
            sheet.write_formula(cell, formula, None, saved)
    return sheetfit.open(content.getvalue()).check()


def test_findings_are_plain_json():
    findings = checked({"A1": ("=1/0", 5), "A2": ("=1+1", "#N/A")})
    first, second = json.loads(json.dumps(findings.to_json(), allow_nan=False))["differences"]
    assert (first["calculated"], second["saved"]) == ({"error": "#DIV/0!"}, {"error": "#N/A"})


@pytest.mark.parametrize(
    ("formula", "saved"),
    [
        ('=DATEVALUE(2013&"-"&2)', "#VALUE!"),
        ('=MONTH(DATEVALUE("2/3/2023"))', 3),
        ('="1,5"*2', 3),
        ('=VALUE(1&","&5)', 1.5),
        ('=MONTH("2/3/2023")', 3),
        ("=_xlfn.FORMULATEXT(B1)", "=HVIS(SANN;A1)"),
    ],
)
def test_a_regional_result_and_what_follows_from_it_are_not_stale(formula, saved):
    findings = checked({"A1": (formula, saved), "B1": ("=IF(TRUE,A1)", saved)})
    assert list(findings.differences) == []


def test_a_stale_result_beside_a_regional_one_is_found():
    findings = checked({"A1": ('="1,5"*2', 3), "B1": ("=A1*2", 7), "C1": ('=VALUE("12")', 13)})
    assert [str(each.cell.area) for each in findings.differences] == ["B1", "C1"]


def test_cells_that_iteration_left_short_of_the_limit_are_not_stale():
    findings = checked(
        {
            "A1": ("=100+B1+C1", 124.9990),
            "B1": ("=A1*0.1", 12.4995),
            "C1": ("=A1*0.1+0", 12.4995),
            "D1": ("=A1*2", 249.9901),
            "E1": ("=1+1", 3),
        }
    )
    assert [str(each.cell.area) for each in findings.differences] == ["E1"]


ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><office:body><office:spreadsheet
><table:table table:name="S"><table:table-row><table:table-cell {} office:value-type="float"
office:value="3"/></table:table-row></table:table></office:spreadsheet></office:body
></office:document-content>"""


@pytest.mark.parametrize("formula", ['table:formula="of:=1+1"', ""])
def test_a_file_passes_only_if_it_has_no_formulas_that_were_not_read(formula):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", ODS.format(formula))
    findings = sheetfit.open(content.getvalue()).check()
    assert findings.found_something == findings.to_json()["unread_formulas"] == bool(formula)
    assert ("save it as .xlsx" in str(findings)) == bool(formula)
