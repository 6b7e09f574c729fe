"""Links to other files are calculated from the workbook's own copy; and CELL("filename")."""

import os
import re

import pytest

import sheetfit
from tests.xlsx.packages import MAIN, cells_of, loaded, parts, written, zipped

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINK = f"""<externalLink xmlns="{MAIN}"><externalBook>
<sheetNames><sheetName val="Lost"/><sheetName val="Our rates"/></sheetNames>
<definedNames><definedName name="Rate" refersTo="='Our rates'!$B$2"/></definedNames>
<sheetDataSet><sheetData sheetId="0" refreshError="1"/><sheetData sheetId="1">
<row r="1"><cell r="A1" t="str"><v>low</v></cell><cell r="B1"><v>2</v></cell></row>
<row r="2"><cell r="A2" t="str"><v>high</v></cell><cell r="B2"><v>5</v></cell>
<cell r="C2" t="e"><v>#N/A</v></cell><cell r="D2" t="b"><v>1</v></cell></row>
</sheetData></sheetDataSet></externalBook></externalLink>"""


def linked(*formulas, part=LINK):
    def fill(_, sheet):
        sheet.write("A1", "low")
        for row, formula in enumerate(formulas):
            sheet.write_formula(row, 1, formula, None, 99)

    found = parts(written(fill)) | {"xl/externalLinks/externalLink1.xml": part}
    link = f'Type="{RELATIONSHIPS}/externalLink" Target="externalLinks/externalLink1.xml"'
    entry = '<externalReferences><externalReference r:id="x"/></externalReferences>'
    for name, old, new in [
        ("xl/_rels/workbook.xml.rels", "</Relationships>", f'<Relationship Id="x" {link}/>'),
        ("xl/workbook.xml", "<calcPr", entry),
    ]:
        found[name] = found[name].decode().replace(old, new + old)
    return sheetfit.open(zipped(found))


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("='[1]Our rates'!$B$1*3", 6),
        ("=SUM('[1]our RATES'!B:B)", 7),
        ("=[1]!Rate", 5),
        ("='[1]Our rates'!C2", sheetfit.Error.NA),
        ("='[1]Our rates'!D2", True),
        ("='[1]Our rates'!C1", 0),
    ],
)
def test_a_link_gives_its_cached_value(formula, value):
    book = linked(formula)
    assert (book.recalc(), book["B1"]) == ([], value)


@pytest.mark.parametrize(
    "part",
    [
        re.sub(r"<(/?)", r"<\1x:", LINK).replace("xmlns=", "xmlns:x="),
        LINK.replace('r="B2"', "r='B2'").replace("<row", "<!-- </sheetData> --><row"),
        ('<?xml version="1.0" encoding="UTF-16"?>' + LINK).encode("utf-16"),
    ],
    ids=["prefixes", "quotes and comments", "UTF-16"],
)
def test_a_link_is_read_in_any_form_of_xml(part):
    book = linked("=SUM('[1]Our rates'!B:B)", part=part)
    assert (book.recalc(), book["B1"]) == ([], 7)


def test_a_lookup_in_another_file_follows_its_input():
    book = linked("=VLOOKUP(A1,'[1]Our rates'!$A$1:$B$2,2,FALSE)")
    book["A1"] = "high"
    assert cells_of(book.to_bytes())["B1"].findtext("{*}v") == "5"


def test_a_filled_link_moves_with_its_cell():
    book = linked(*(f"='[1]Our rates'!B{row}+1" for row in range(1, 41)))
    assert book["B1:B3"] == [[3], [6], [1]]


@pytest.mark.parametrize(
    "formula",
    ["=[1]Lost!A1", "=[2]Other!A1", "=[1]!Unknown", "=OFFSET('[1]Our rates'!A1,7,0)"],
)
def test_what_is_not_cached_is_not_made_up(formula):
    book = linked(formula)
    (problem,) = book.recalc()
    assert (problem.kept, book["B1"]) == (True, 99)


def test_filename_is_that_of_the_file_as_it_is_saved(tmp_path):
    (source := tmp_path / "a.xlsx").write_bytes(written(lambda workbook, sheet: None))
    book = sheetfit.open(source)
    book.add_sheet("May")
    book.fill({"A1": '=CELL("filename",May!A1)', "A2": '=MID(A1,FIND("[",A1),99)'})
    assert book["A1"] == f"{tmp_path}{os.sep}[a.xlsx]May"
    book.save(target := tmp_path / "b.xlsx")
    assert loaded(target.read_bytes(), values=True)["A2"].value == "[b.xlsx]May"
    assert not sheetfit.open(target.rename(tmp_path / "c.xlsx")).check().found_something


def test_a_workbook_without_a_file_still_tells_its_sheet():
    book = sheetfit.open(written(lambda workbook, sheet: None))
    book["A1"] = '=TEXTAFTER(CELL("filename",A1),"]")'
    assert book["A1"] == "Data"
