import re
import zipfile

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import NO_RESULT, Error, identical
from sheetfit.xlsx.document import Document
from tests.places import SHARED, needs_shared
from tests.xlsx.packages import (
    MAIN,
    SHEET,
    STRINGS,
    loaded,
    parts,
    put,
    read,
    sheet_xml,
    with_parts,
    with_rows,
    written,
    zipped,
)

ROWS = (
    '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="1"><v>1.5</v></c></row>'
    '<row r="2" hidden="1"><c r="A2" t="inlineStr"><is><t>å &amp; ø</t></is></c>'
    '<c r="B2"><f>B1*2</f></c></row>'
)
PLAIN = sheet_xml(ROWS)
PREFIXED = re.sub(r"<(/?)(?=\w)", r"<\1x:", PLAIN).replace("xmlns=", "xmlns:x=")
FORMS = {
    "plain": PLAIN,
    "prefixed": PREFIXED,
    "prefixed with a comment": PREFIXED.replace("<x:v>", "<!----><x:v>"),
    "prefixed without addresses": re.sub(r' r="\w+"', "", PREFIXED),
    "cdata": PLAIN.replace("B1*2", "<![CDATA[B1*2]]>").replace("å &amp; ø", "<![CDATA[å & ø]]>"),
    "comments": PLAIN.replace("<v>1.5", '<!-- <c r="C1"><v>9</v></c> --><v>1.5'),
    "commented head": PLAIN.replace("<sheetData>", "<!--<sheetData/>--><sheetData>"),
    "utf-16": ('<?xml version="1.0" encoding="UTF-16"?>' + PLAIN).encode("utf-16"),
    "latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + PLAIN).encode("latin-1"),
    "byte order mark": PLAIN.encode("utf-8-sig"),
    "no addresses": re.sub(r' r="\w+"', "", PLAIN),
    "address last": PLAIN.replace('r="B1" s="1"', 's="1" r="B1"'),
    "single quotes": PLAIN.replace('"', "'"),
    "one single quote": PLAIN.replace('hidden="1"', "hidden='1'"),
    "indented": PLAIN.replace("><", ">\r\n  <"),
    "spaces in tags": PLAIN.replace("</v>", "</v >").replace("<c ", "<c\n"),
    "loose numbers": PLAIN.replace("1.5", " +.15E1 "),
    "character references": PLAIN.replace("å", "&#229;").replace("1.5", "1&#x2E;5"),
    "rows out of order": sheet_xml("".join(reversed(re.findall("<row.*?</row>", ROWS)))),
    "lower case": PLAIN.replace('r="B1"', 'r="b1"'),
}


def one_cell(rest):
    return Document.open(with_rows(f'<row r="1"><c r="A1"{rest}</c></row>'))


@pytest.mark.parametrize("form", FORMS)
def test_every_legal_form_reads_and_saves_alike(form):
    document = Document.open(with_parts({SHEET: FORMS[form]}))
    assert read(document, "A1:C2") == [["shared", 1.5, None], ["å & ø", 3, None]]
    assert document.active_sheet.hidden_rows == {2}
    put(document, "C3", "=B2+1")
    sheet = loaded(document.to_bytes(), values=True)
    assert list(sheet.values) == [("shared", 1.5, None), ("å & ø", 3, None), (None, None, 4)]
    assert sheet["B1"].font.b
    assert sheet.row_dimensions[2].hidden


@pytest.mark.parametrize(
    ("rest", "value"),
    [
        (' t="b"><v>1</v>', True),
        (' t="b"><v>false</v>', False),
        (' t="e"><v>#N/A</v>', Error.NA),
        (' t="str"><v xml:space="preserve"> a_x000D_\n</v>', " a\r\n"),
        (' t="str"><v/>', ""),
        (' t="d"><v>2024-03-01T12:00:00Z</v>', 45352.5),
        (' t="d"><v>2024-03-01</v>', 45352),
        (' t="d"><v>06:00:00</v>', 0.25),
        ("><v>123456789012345678901234567890</v>", 1.2345678901234568e29),
        ("><v>NaN</v>", Error.NUM),
        ("><v/>", None),
        (' t="inlineStr">', None),
        (' t="inlineStr"><is><t/></is>', ""),
        (' t="inlineStr"><is><t>_x005F_x0041_ _xD83D__xDE00_</t></is>', "_x0041_ 😀"),
    ],
)
def test_values(rest, value):
    (found,) = read(one_cell(rest), "A1")[0]
    assert found == value
    assert isinstance(found, bool) == isinstance(value, bool)


@pytest.mark.parametrize("prefix", ["", "x:"])
def test_shared_strings_lose_formatting_and_phonetic_guides(prefix):
    items = (
        '<si>\n<r><rPr><b/></rPr><t xml:space="preserve">Pris </t></r>\n<r><t>&lt;kr</t></r></si>'
        '<si/><si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh>'
        '<phoneticPr fontId="1"/></si>'
    )
    table = re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}", f"<sst>{items}</sst>")
    table = table.replace("sst>", f'sst xmlns{":x" * bool(prefix)}="{MAIN}">', 1)
    cells = "".join(f'<c r="{c}1" t="s"><v>{i}</v></c>' for i, c in enumerate("ABC"))
    data = with_parts({STRINGS: table, SHEET: sheet_xml(f'<row r="1">{cells}</row>')})
    assert read(Document.open(data), "A1:C1") == [["Pris <kr", "", "東京"]]


def test_a_formula_without_a_result_is_told_from_a_blank():
    sheet = one_cell("><f>1+1</f><v></v>").active_sheet
    assert identical(sheet.saved.read(Area.parse("A1:B1")), NO_RESULT).tolist() == [[True, False]]


def test_fills_become_one_formula_and_exceptions_keep_their_own():
    def fill(_, sheet):
        for row in range(1, 30_000):
            sheet.write_row(row - 1, 0, [row, f'=IF(A{row}>$A$1,"A1"&A{row + 1},LOG10(A{row}))'])
        sheet.write("B777", '=IF(A777>$A$1,"A1"&A779,LOG10(A777))')
        sheet.write("B778", '=IF(A778>$A$1,"A1"&A779,LOG10(A778))+1')

    sheet = Document.open(written(fill)).active_sheet
    assert len({run.formula for run in sheet.runs}) == 3
    assert sheet.formula_text(777, 2) == 'IF(A777>$A$1,"A1"&A779,LOG10(A777))'
    assert sheet.formula_text(29_999, 2) == 'IF(A29999>$A$1,"A1"&A30000,LOG10(A29999))'


def test_a_shared_formula_whose_text_is_lost_is_reported():
    document = one_cell('><f t="shared" si="4"/><v>7</v>')
    assert read(document, "A1") == [[7]]
    assert [str(problem.address) for problem in document.workbook.problems()] == ["Data!A1"]


def test_arrays_names_tables_and_settings():
    def fill(workbook, sheet):
        sheet.write_column("A2", [1, 2])
        sheet.add_table("A1:A3", {"name": "Cars", "columns": [{"header": "km"}]})
        sheet.write_array_formula("C1:C2", "{=A2:A3*2}")
        sheet.write_dynamic_array_formula("D1:D1", "=A2:A3*3")
        sheet.merge_range("F1:G2", "")
        workbook.add_chartsheet().set_chart(chart := workbook.add_chart({"type": "line"}))
        chart.add_series({"values": "=Data!$A$2:$A$3"})
        workbook.add_worksheet("Last").activate()
        workbook.define_name("Last!total", "=SUM(Cars[km])")
        workbook.date_1904 = True

    document = Document.open(written(fill))
    data, last = document.workbook.sheets
    assert (document.active_sheet, document.workbook.settings.date1904) == (last, True)
    assert data.merged == [Area.parse("F1:G2")]
    assert [data.run_at(1, column).formula.mode for column in (3, 4)] == [Mode.ARRAY, Mode.DYNAMIC]
    assert document.workbook.values(data, Area.parse("C1:D2")) == [[2, 3], [4, 6]]
    put(document, "A1", "=total")
    assert read(document, "A1") == [[3]]


def test_a_stray_cell_and_a_wrong_dimension():
    rows = '<row r="1"><c r="A1"><f>XFD1048576</f></c></row>'
    rows += '<row r="1048576"><c r="XFD1048576"><v>5</v></c></row>'
    saved = Document.open(with_rows(rows, '<dimension ref="A1"/>')).to_bytes()
    assert b'<dimension ref="A1:XFD1048576"/>' in parts(saved)[SHEET]
    assert b"<f>XFD1048576</f><v>5</v>" in parts(saved)[SHEET]


def test_parts_may_be_stored_and_named_in_another_case():
    contents = {name.replace("sheet1", "Sheet1"): x for name, x in parts(with_rows(ROWS)).items()}
    assert read(Document.open(zipped(contents, zipfile.ZIP_STORED)), "B2") == [[3]]


def test_zip64(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    assert read(Document.open(with_rows(ROWS)), "B2") == [[3]]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (' t="s"><v>5</v>', "text that is not in the file"),
        ("><v>1,5</v>", "A1 holds '1,5'"),
        ("><v>true</v>", "A1 holds 'true'"),
        ("><v>1</f>", "not well formed"),
        (' t="str"><v>&nbsp;</v>', "stray &"),
    ],
)
def test_damaged_cells_are_refused(rest, cause):
    with pytest.raises(SheetfitError, match=f"in the sheet Data, .*{cause}"):
        one_cell(rest)


@needs_shared
def test_errors_in_rich_values():
    document = Document.open(SHARED / "excel/functions/LOOKUP_AND_REFERENCE/FILTER_ERRORS.xlsx")
    unbox = document.workbook.texts.unbox_all
    saved = [unbox(values) for s in document.workbook.sheets for _, values in s.saved.columns()]
    assert any(Error.CALC in list(column) for column in saved)


@pytest.mark.parametrize("value", ["<v-3</v>", "<v13</v>", "<v>3"])
def test_a_value_with_a_broken_tag_is_refused(value):
    with pytest.raises(SheetfitError, match="damaged"):
        Document.open(with_rows(f'<row r="1"><c r="A1">{value}</c></row>'))


def test_a_formula_that_ends_like_a_tag_keeps_its_own_references():
    rows = "".join(f'<row r="{r}"><c r="A{r}"><f>B{r}></f></c></row>' for r in range(2, 90))
    assert Document.open(with_rows(rows)).active_sheet.formula_text(50, 1) == "B50>"


@pytest.mark.parametrize("count", [5, 100])
@pytest.mark.parametrize(
    "text",
    ["=B{}*2", "B{}&amp;&#34;&#229;&#34;", "B{}+\r\n1", "[1]S!B{}", "SUM(S:T!B{})", "B{}#", "(B{}"],
)
def test_a_fill_is_one_formula_however_its_text_is_spelled(text, count):
    cells = (f'<row r="{r}"><c r="A{r}"><f>{text.format(r)}</f></c></row>' for r in range(1, count))
    assert len(Document.open(with_rows("".join(cells))).active_sheet.runs) == 1
