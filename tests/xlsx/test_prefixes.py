"""Newer functions get the prefixes that openpyxl leaves out, as XlsxWriter's manual lists them."""

import io

import openpyxl
import pytest
from openpyxl.formatting.rule import FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula

import sheetfit
from tests.xlsx.packages import loaded, with_rows


def saved(cells, **names):
    source = openpyxl.Workbook()
    for cell, content in ({"A1": 1, "A2": 3} | cells).items():
        source.active[cell] = content
    for name, text in names.items():
        source.defined_names[name] = DefinedName(name, attr_text=text)
    book = sheetfit.open(source)
    assert book.to_bytes() == book.to_bytes()
    return openpyxl.load_workbook(io.BytesIO(book.to_bytes()))


@pytest.mark.parametrize(
    ("given", "filed"),
    [
        ("=stdev.s(A1:A2) + STDEV(A1:A2)", "=_xlfn.STDEV.S(A1:A2) + STDEV(A1:A2)"),
        ('=CONCAT("CONCAT(",_xlfn.IFNA(A1,0))', '=_xlfn.CONCAT("CONCAT(",_xlfn.IFNA(A1,0))'),
        ("=SUM(SORT(A1:A2))", "=SUM(_xlfn._xlws.SORT(A1:A2))"),
        ("=SUM(_xlfn.SORT(A1:A2))", "=SUM(_xlfn._xlws.SORT(A1:A2))"),
        ("=T.DIST.2T(A1,A2)+LOG10(A1)", "=_xlfn.T.DIST.2T(A1,A2)+LOG10(A1)"),
        ("=LET(x,A1,x+1)", "=_xlfn.LET(_xlpm.x,A1,_xlpm.x+1)"),
        ("=_xlfn.LET(x,A1,x+1)", "=_xlfn.LET(_xlpm.x,A1,_xlpm.x+1)"),
        ("=_xlfn.LET(_xlpm.x, A1, _xlpm.x)", "=_xlfn.LET(_xlpm.x, A1, _xlpm.x)"),
        ("=MY.CONCAT(A1)&CONCAT(A1)", "=MY.CONCAT(A1)&_xlfn.CONCAT(A1)"),
    ],
)
def test_a_cell(given, filed):
    assert saved({"C1": given}).active["C1"].value == filed


def test_filled_and_array_formulas():
    cells = {f"C{row}": f"=IFNA(A{row},0)" for row in range(1, 41)}
    sheet = saved(cells | {"D1": ArrayFormula("D1:D2", "=UNIQUE(A1:A2)")}).active
    assert [c.value for c in sheet["C"]] == [f"=_xlfn.IFNA(A{row},0)" for row in range(1, 41)]
    assert (sheet["D1"].value.text, sheet["D1"].value.ref) == ("=_xlfn.UNIQUE(A1:A2)", "D1:D2")


def test_a_shared_formula():
    rows = (
        '<row r="1"><c r="B1"><f t="shared" si="0" ref="B1:B2">IFNA(A1,0)</f></c></row>'
        '<row r="2"><c r="B2"><f t="shared" si="0"/></c></row>'
    )
    assert loaded(sheetfit.open(with_rows(rows)).to_bytes())["B2"].value == "=_xlfn.IFNA(A2,0)"


def test_names():
    names = saved({}, Spread="STDEV.S(Sheet!$A$1:$A$2)", Twice="LAMBDA(x,2*x)").defined_names
    assert names["Spread"].attr_text == "_xlfn.STDEV.S(Sheet!$A$1:$A$2)"
    assert names["Twice"].attr_text == "_xlfn.LAMBDA(_xlpm.x,2*_xlpm.x)"


def test_rules_get_their_prefixes():
    source = openpyxl.Workbook()
    source.active.conditional_formatting.add("A1:A5", FormulaRule(["A1>STDEV.S($A$1:$A$5)"]))
    source.active.add_data_validation(DataValidation(formula1="ISFORMULA(B1)", sqref="B1"))
    sheet = openpyxl.load_workbook(io.BytesIO(sheetfit.open(source).to_bytes())).active
    [formatting], [validation] = sheet.conditional_formatting, sheet.data_validations.dataValidation
    assert formatting.rules[0].formula == ["A1>_xlfn.STDEV.S($A$1:$A$5)"]
    assert validation.formula1 == "_xlfn.ISFORMULA(B1)"
