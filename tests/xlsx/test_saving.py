import io

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import DefinedName, Table
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Error
from sheetfit.xlsx.container import archive, schema_order
from sheetfit.xlsx.document import Document
from tests.xlsx.packages import (
    MAIN,
    SHEET,
    cells_of,
    findings,
    loaded,
    needs_validator,
    parts,
    put,
    read,
    sheet_xml,
    with_parts,
    with_rows,
    written,
    zipped,
)

SHARED_FORMULA = (
    '<row r="1"><c r="A1"><v>1</v></c>'
    '<c r="B1"><f t="shared" ref="B1:B3" si="0">A1*2</f><v>2</v></c></row>'
    '<row r="2"><c r="A2"><v>2</v></c><c r="B2"><f t="shared" si="0"/><v>4</v></c></row>'
    '<row r="3"><c r="A3"><v>3</v></c><c r="B3"><f t="shared" si="0"/><v>6</v></c></row>'
)


def cars(workbook, sheet):
    columns = [{"header": "km"}, {"header": "pris"}, {"header": "sum", "formula": "=Cars[@[km]]+1"}]
    sheet.add_table("A1:C3", {"name": "Cars", "columns": columns, "data": [[1, 5], [2, 7]]})
    sheet.write("E1", "=SUM(Cars[km])")
    workbook.define_name("total", "=SUM(Cars[km])")
    (chart := workbook.add_chart({"type": "line"})).add_series({"values": "=Data!$A$2:$A$3"})
    sheet.insert_chart("G1", chart)
    workbook.add_worksheet("Other").write("A1", 1)


def asks_to_calculate(data):
    return b'fullCalcOnLoad="1"' in parts(data)["xl/workbook.xml"]


def column(sheet, letter):
    return [cell.value for cell in sheet[letter]]


def test_a_file_with_nothing_to_change_comes_back_byte_for_byte():
    data = with_rows(SHARED_FORMULA)
    document = Document.open(data)
    document.frame(document.active_sheet)
    assert parts(document.to_bytes(recalculated=True)) == parts(data)


def test_only_the_edited_sheet_and_its_chart_change():
    document = Document.open(data := Document.open(written(cars)).to_bytes())
    put(document, "A2", 10)
    before, after = parts(data), parts(saved := document.to_bytes())
    changed = [name for name in after if after[name] != before.get(name)]
    assert changed == [SHEET, "xl/charts/chart1.xml"]
    assert loaded(saved, values=True)["E1"].value == 12
    assert document.to_bytes() == saved


def test_a_saved_result_that_agrees_stays_unless_recalculated():
    data = with_rows('<row r="1"><c r="A1"><f>1/4</f><v>0.2500000000000001</v></c></row>')
    assert loaded(Document.open(data).to_bytes(), True)["A1"].value == 0.2500000000000001
    assert loaded(Document.open(data).to_bytes(recalculated=True), True)["A1"].value == 0.25


def test_results_of_every_kind():
    document = Document.open(with_rows('<row r="1"><c r="A1" t="s"><v>0</v></c></row>'))
    for row, formula in enumerate(["=1/3", '=" a<b"', "=1>0", "=1/0", "=-0", "=1E21"], 1):
        put(document, f"A{row}", formula)
    sheet = loaded(document.to_bytes(), values=True)
    assert column(sheet, "A") == [1 / 3, " a<b", True, "#DIV/0!", 0, 1e21]


@pytest.mark.parametrize("text", ["a\x01\r\n", "_x0041_", "_x0041\x02", " <&> ", "\ufffe", "+1"])
def test_awkward_text_stays_text(text):
    put(document := Document.new(), "A1", text)
    assert unescape(loaded(saved := document.to_bytes())["A1"].value) == text
    assert read(Document.open(saved), "A1") == [[text]]


def test_a_large_block_among_existing_cells():
    rows = "".join(f'<row r="{r}" spans="2:2"><c r="B{r}"><v>{r}</v></c></row>' for r in (5, 900))
    document = Document.open(with_rows(rows))
    put(document, "A1:A11000", np.arange(11_000.0)[:, None])
    put(document, "C1:C11000", "=A1+B1")
    cells = cells_of(saved := document.to_bytes())
    assert len(cells) == 22_002
    assert [element.text for element in cells["C900"]] == ["A900+B900", "1799"]
    assert [element.text for element in cells["C11000"]] == ["A11000+B11000", "10999"]
    assert b"spans" not in parts(saved)[SHEET]


def test_a_reference_filled_off_the_sheet():
    put(document := Document.new(), "A1:A10", "=B1048568")
    assert column(loaded(document.to_bytes()), "A")[-2:] == ["=B1048576", "=#REF!"]


def test_new_cells_take_the_style_of_their_row_or_column():
    rows = '<row r="2" s="2" customFormat="1" ht="30" customHeight="1"/>'
    document = Document.open(with_rows(rows, '<cols><col min="1" max="1" style="1"/></cols>'))
    sheet = document.active_sheet
    document.restyle(sheet, Area.parse("C1"), 1)
    assert document.styles_in(sheet, Area.parse("A1:C2")).tolist() == [[1, 0, 1], [2, 2, 2]]
    put(document, "A1:B2", 1)
    styles = {name: cell.get("s") for name, cell in cells_of(document.to_bytes()).items()}
    assert styles == {"A1": "1", "B1": None, "C1": "1", "A2": "2", "B2": "2"}
    assert loaded(document.to_bytes()).row_dimensions[2].ht == 30


def test_restyling_leaves_the_content():
    document = Document.open(with_rows(SHARED_FORMULA))
    document.restyle(document.active_sheet, Area.parse("A1:B1"), np.array([[1, 2]]))
    sheet = loaded(document.to_bytes())
    assert (sheet["A1"].font.b, sheet["B1"].font.i) == (True, True)
    assert column(sheet, "B") == ["=A1*2", "=A2*2", "=A3*2"]


def test_overwriting_the_first_cell_of_a_shared_formula_orphans_none():
    put(document := Document.open(with_rows(SHARED_FORMULA)), "B1", 0)
    cells = cells_of(document.to_bytes())
    assert [cells[f"B{row}"].findtext("{*}f") for row in (1, 2, 3)] == [None, "A2*2", "A3*2"]


@pytest.mark.parametrize(("cell", "stays"), [("A2", True), ("B2", False)])
def test_the_calculation_chain_goes_when_a_formula_does(cell, stays):
    document = Document.open(with_rows(SHARED_FORMULA))
    chain = f'<calcChain xmlns="{MAIN}"><c r="B2" i="1"/></calcChain>'
    part = ("xl/calcChain.xml", chain.encode(), "application/calcChain+xml")
    document.package.add("xl/workbook.xml", "calcChain", *part)
    put(document, cell, 9)
    mentions = [name for name, xml in parts(document.to_bytes()).items() if b"calcChain" in xml]
    assert len(mentions) == 3 * stays


def test_a_formula_with_too_few_arguments_never_reaches_the_file():
    with pytest.raises(SheetfitError, match="OR"):
        put(Document.new(), "A1", "=OR()")


def test_a_spill_is_saved_as_excel_saves_it_and_can_shrink():
    document = Document.new()
    put(document, "A1", 3)
    put(document, "B1", '=SEQUENCE(A1)&"x"')
    anchor = cells_of(saved := document.to_bytes())["B1"]
    assert (anchor.get("cm"), dict(anchor[0].attrib)) == ("1", {"t": "array", "ref": "B1:B3"})
    assert b"XLDAPR" in parts(saved)["xl/metadata.xml"]
    assert column(loaded(saved, values=True), "B") == ["1x", "2x", "3x"]

    put(document := Document.open(saved), "A1", 2)
    assert cells_of(shrunk := document.to_bytes())["B1"][0].get("ref") == "B1:B2"
    assert column(loaded(shrunk, values=True), "B") == ["1x", "2x", None]
    assert parts(shrunk)["xl/metadata.xml"] == parts(saved)["xl/metadata.xml"]


def test_a_blocked_spill_is_saved_in_a_rich_value():
    document = Document.new()
    put(document, "A2", "in the way")
    put(document, "A1", "=SEQUENCE(2)")
    cell = cells_of(saved := document.to_bytes())["A1"]
    assert (cell.get("t"), cell.get("vm"), cell.findtext("{*}v")) == ("e", "1", "#VALUE!")
    document = Document.open(saved)
    assert document.workbook.texts.unbox(document.active_sheet.saved.get(1, 1)) is Error.SPILL
    put(document, "A2", None)
    assert dict(cells_of(document.to_bytes())["A1"].attrib) == {"r": "A1", "cm": "1"}


def test_excel_is_asked_to_calculate_only_when_a_result_is_missing():
    rows = '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f>_xll.ADDIN(A1)</f><v>5</v></c></row>'
    settings = parts(with_rows(""))["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")
    document = Document.open(with_parts({SHEET: sheet_xml(rows), "xl/workbook.xml": settings}))
    put(document, "C1", "=B1")
    assert not asks_to_calculate(document.to_bytes())
    put(document, "A1", 2)
    saved = document.to_bytes()
    assert asks_to_calculate(saved)
    assert list(loaded(saved, values=True).values) == [(2, None, None)]


@pytest.mark.parametrize(("formula", "stays"), [("=1+1", False), ("=_xll.ADDIN(1)", True)])
def test_a_request_to_calculate_stays_while_a_placeholder_does(formula, stays):
    data = written(lambda _, sheet: sheet.write_row("A1", ["=2+2", formula]))
    assert asks_to_calculate(Document.open(data).to_bytes()) == stays


def test_a_data_table_without_margins_is_reported_and_kept():
    formula = '<f t="dataTable" ref="B1:C1" dt2D="0" dtr="1" r1="A1"/>'
    rows = f'<row r="1"><c r="B1">{formula}<v>5</v></c><c r="C1"><v>6</v></c></row>'
    put(document := Document.open(with_rows(rows)), "D1", "=B1+C1")
    assert formula.encode() in parts(saved := document.to_bytes())[SHEET]
    assert list(loaded(saved, values=True).values) == [(None, 5, 6, 11)]
    assert document.workbook.problems()


def test_editing_a_header_renames_its_column_everywhere():
    document = Document.open(written(cars))
    put(document, "A1:C1", [["mil", 2024, "MIL"]])
    sheet = loaded(saved := document.to_bytes())
    assert [cell.value for cell in sheet[1][:3]] == ["mil", "2024", "MIL2"]
    assert sheet.tables["Cars"].column_names == ["mil", "2024", "MIL2"]
    assert sheet["E1"].value == "=SUM(Cars[mil])"
    assert not [name for name, xml in parts(saved).items() if b"[km]" in xml]
    assert loaded(saved, values=True)["E1"].value == 3


@pytest.mark.parametrize("name", ["", "a" * 32, "a/b", "[x]", "'x", "History", "sheet1"])
def test_sheet_names_that_excel_forbids(name):
    with pytest.raises(SheetfitError, match="cannot be named"):
        Document.new().add_sheet(name)


def much_edited(data):
    document = Document.open(data)
    workbook, sheet = document.workbook, document.add_sheet("Ny & fin")
    put(document, "A1:B2", [["x", None], [1, 2]], sheet=sheet)
    put(document, "D1", "=SEQUENCE(2)", sheet=sheet)
    put(document, "E1", "=SEQUENCE(2)", sheet=sheet)
    put(document, "E2:E3", "=A2:B2*2", Mode.ARRAY, sheet)
    put(document, "F1", "=FILTER(A2:B2,A2:B2>5)", sheet=sheet)
    schema_order.child(document.frame(sheet), "sheetPr").set("codeName", "Ny")
    workbook.set_table(Table("Added", sheet, Area.parse("A1:B2"), ("x", "y")))
    workbook.set_table(workbook.names.tables["cars"]._replace(area=Area.parse("A1:C4")))
    workbook.define(DefinedName("total", "1+1"))
    workbook.define(DefinedName("local", "'Ny & fin'!$A$2", sheet))
    return document.to_bytes()


def test_new_sheets_names_and_tables():
    workbook = openpyxl.load_workbook(io.BytesIO(much_edited(written(cars))))
    sheet, table = workbook["Ny & fin"], workbook["Data"].tables["Cars"]
    assert workbook.defined_names["total"].value == "1+1"
    assert sheet.defined_names["local"].value == "'Ny & fin'!$A$2"
    assert (table.ref, table.autoFilter.ref) == ("A1:C4", "A1:C4")
    assert sheet.tables["Added"].column_names == ["x", sheet["B1"].value] == ["x", "y"]
    assert sheet.tables["Added"].id != table.id
    assert sheet.sheet_properties.codeName == "Ny"


@needs_validator
def test_the_validator_finds_nothing_new(tmp_path):
    assert findings(much_edited(data := written(cars)), tmp_path) <= findings(data, tmp_path)
    assert not findings(Document.new().to_bytes(), tmp_path)


def test_strict_files_stay_strict():
    def strict(xml):
        for family, rest in (b"spreadsheetml", b"main"), (b"officeDocument", b"relationships"):
            usual = b"schemas.openxmlformats.org/%b/2006/%b" % (family, rest)
            xml = xml.replace(usual, b"purl.oclc.org/ooxml/%b/%b" % (family, rest))
        return xml

    saved = much_edited(zipped({name: strict(x) for name, x in parts(written(cars)).items()}))
    assert all(strict(xml) == xml for xml in parts(saved).values())
    assert read(Document.open(saved), "E1") == [[3]]


def test_packing_on_another_core_gives_the_same_parts(monkeypatch):
    put(document := Document.open(with_rows(SHARED_FORMULA)), "A1", 7)
    alone = parts(document.to_bytes())
    monkeypatch.setattr(archive, "_WORTH_A_THREAD", 0)
    assert parts(document.to_bytes()) == alone
