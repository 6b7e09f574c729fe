"""What a file copies from its cells follows them: chart caches, pivot caches and shared texts."""

import io
import re
from datetime import date

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from lxml import etree

import sheetfit
from tests.xlsx.packages import (
    MAIN,
    STRINGS,
    findings,
    loaded,
    needs_validator,
    parts,
    written,
    zipped,
)

CHART, PIVOT = "xl/charts/chart1.xml", "xl/pivotCache/pivotCacheDefinition1.xml"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def charted(**series):
    def fill(workbook, sheet):
        sheet.write_column("A1", ["Shop", "North", "Secret", "South"])
        sheet.write_column("B1", ["Sales", 1, 2, 3])
        for row in (2, 3, 4):
            sheet.write_formula(f"C{row}", f"=B{row}*10", None, (row - 1) * 10)
            day = workbook.add_format({"num_format": "yyyy-mm-dd"})
            sheet.write_datetime(f"D{row}", date(2024, 1, row), day)
        workbook.define_name("Growing", "=OFFSET(Data!$B$2,0,0,COUNT(Data!$B:$B))")
        chart = workbook.add_chart({"type": "line"})
        usual = {"name": "=Data!$B$1", "categories": "=Data!$A$2:$A$4", "values": "=Data!$C$2:$C$4"}
        chart.add_series(usual | series)
        chart.set_title({"name": "=Data!$A$1"})
        sheet.insert_chart("F1", chart)
        sheet.insert_textbox("F20", "Sales", {"textlink": "=$B$1"})

    return written(fill)


def edited(data, entries):
    book = sheetfit.open(data)
    book.fill(entries)
    return parts(book.to_bytes())


def points(saved, source):
    holder = etree.fromstring(saved[CHART]).find(f".//{{*}}{source}")
    return [(int(point.get("idx")), point[0].text) for point in holder.iter("{*}pt")]


def test_values_categories_and_titles_follow_their_cells():
    saved = edited(charted(), {"A1": "Store", "B1": "Income", "A3": "East", "B3": 7})
    assert points(saved, "val") == [(0, "10"), (1, "70"), (2, "30")]
    assert points(saved, "cat") == [(0, "North"), (1, "East"), (2, "South")]
    assert (points(saved, "title"), points(saved, "ser/{*}tx")) == ([(0, "Store")], [(0, "Income")])
    assert not [name for name, part in saved.items() if re.search(b"Secret|Sales|Shop", part)]


def test_a_point_goes_and_comes_back_with_its_cell():
    saved = edited(charted(), {"C3": None, "A2": None, "C4": "=NA()"})
    assert points(saved, "val") == [(0, "10"), (2, "#N/A")]
    assert points(saved, "cat") == [(1, "Secret"), (2, "South")]
    assert points(edited(zipped(saved), {"C3": 5}), "val") == [(0, "10"), (1, "5"), (2, "#N/A")]


@pytest.mark.parametrize("entries", [{"H1": 1}, {"B2": 1}, {"C2": "=B2*5*2"}, {"D2": 3}])
def test_parts_that_are_still_true_keep_their_bytes(entries):
    before, after = parts(data := charted()), edited(data, entries)
    for name in (CHART, STRINGS, "xl/drawings/drawing1.xml"):
        assert after[name] == before[name]


def test_a_word_among_dates_makes_the_categories_text():
    saved = edited(charted(categories="=Data!$D$2:$D$4"), {"D3": "later"})
    assert points(saved, "cat/{*}strRef") == [(0, "2024-01-02"), (1, "later"), (2, "2024-01-04")]


def test_a_union_follows():
    data = charted(values="=(Data!$B$2,Data!$B$4)", values_data=[1, 3])
    assert points(edited(data, {"B4": 9}), "val") == [(0, "1"), (1, "9")]


def test_a_name_that_grows_follows():
    saved = edited(charted(values="=Data!Growing", values_data=[1, 2, 3]), {"B5": 4})
    assert points(saved, "val") == [(0, "1"), (1, "2"), (2, "3"), (3, "4")]
    assert etree.fromstring(saved[CHART]).find(".//{*}val//{*}ptCount").get("val") == "4"


def test_categories_of_two_levels_follow():
    levels = [["North", "Secret", "South"], ["1", "2", "3"]]
    saved = edited(charted(categories="=Data!$A$2:$B$4", categories_data=levels), {"A3": "East"})
    assert [text for _, text in points(saved, "cat")] == ["1", "2", "3", "North", "East", "South"]


def test_a_text_stays_while_any_cell_holds_it_and_each_save_starts_afresh():
    def fill(workbook, sheet):
        sheet.write_column("A1", ["twice", "once", "last"])
        sheet.write_rich_string("B1", "very ", workbook.add_format({"bold": True}), "private")
        workbook.add_worksheet("Other").write("A1", "twice")

    book = sheetfit.open(written(fill))
    book.fill({"A1:A2": None, "B1": "=1"})
    assert re.findall(rb"<t[^>/]*>([^<]+)", parts(book.to_bytes())[STRINGS]) == [b"twice", b"last"]
    book["A2"] = "once"
    assert [cell.value for cell in loaded(book.to_bytes())["A"]] == [None, "once", "last"]
    assert sheetfit.open(book.to_bytes())["Other!A1"] == "twice"


def pivoted(source='ref="A1:B4" sheet="Data"'):
    def links(kind, target):
        link = f'<Relationship Id="p" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        return f"{link}</Relationships>"

    found = {name: part.decode() for name, part in parts(charted()).items()}
    start = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    spaces = f'xmlns="{MAIN}" xmlns:r="{RELATIONSHIPS}"'
    table, records = "xl/pivotTables/pivotTable1.xml", "xl/pivotCache/pivotCacheRecords1.xml"
    found[PIVOT] = (
        f'<pivotCacheDefinition {spaces} r:id="p"><cacheSource type="worksheet">'
        f'<worksheetSource {source}/></cacheSource><cacheFields><cacheField name="Shop">'
        '<sharedItems><s v="North"/><s v="Secret"/><s v="South"/></sharedItems></cacheField>'
        "</cacheFields></pivotCacheDefinition>"
    )
    found[records] = f'<pivotCacheRecords {spaces}><r><s v="Secret"/></r></pivotCacheRecords>'
    found[table] = (
        f'<pivotTableDefinition {spaces} name="Totals" cacheId="1" dataCaption="Values"><location '
        'ref="K1:L5" firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/></pivotTableDefinition>'
    )
    for owner, kind, target in [
        ("xl/workbook.xml", "pivotCacheDefinition", PIVOT),
        ("xl/worksheets/sheet1.xml", "pivotTable", table),
        (table, "pivotCacheDefinition", PIVOT),
        (PIVOT, "pivotCacheRecords", records),
    ]:
        name = re.sub(r"([^/]+)$", r"_rels/\1.rels", owner)
        found[name] = found.get(name, start).removesuffix("</Relationships>")
        found[name] += links(kind, f"/{target}")
        if owner != table:
            kind = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
            entry = f'<Override PartName="/{target}" ContentType="{kind}"/></Types>'
            found["[Content_Types].xml"] = found["[Content_Types].xml"].replace("</Types>", entry)
    caches = '<pivotCaches><pivotCache cacheId="1" r:id="p"/></pivotCaches></workbook>'
    found["xl/workbook.xml"] = found["xl/workbook.xml"].replace("</workbook>", caches)
    return zipped(found)


@pytest.mark.parametrize(
    ("source", "cell"),
    [
        ('ref="A1:B4" sheet="Data"', "B2"),
        ('ref="C1:C1048576" sheet="Data"', "B2"),
        ('name="Growing"', "B5"),
    ],
)
def test_a_pivot_whose_source_changed_refreshes_on_opening(source, cell):
    book = sheetfit.open(pivoted(source))
    book[cell] = 8
    book.save(file := io.BytesIO())
    assert etree.fromstring(parts(file.getvalue())[PIVOT]).get("refreshOnLoad") == "1"
    assert "pivot table Totals on Data" in book.notes[-1]


def test_a_pivot_keeps_no_cleared_text():
    saved = edited(pivoted(), {"A3": None})
    assert not [name for name, part in saved.items() if b"Secret" in part]


def test_a_pivot_of_other_cells_is_left_alone():
    book = sheetfit.open(data := pivoted())
    book.fill({"C2": 5, "B2": 1})
    assert (parts(book.to_bytes())[PIVOT], book.notes) == (parts(data)[PIVOT], [])


@needs_validator
def test_the_changed_copies_are_valid(tmp_path):
    after = zipped(edited(data := pivoted(), {"A3": 1, "C2": None}))
    assert findings(after, tmp_path) <= findings(data, tmp_path)


@seed(1)
@settings(max_examples=25, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(2, 4), st.none() | st.integers(-9, 9)), max_size=6))
def test_the_cache_is_true_after_any_edits_and_saves(edits):
    data, cells = charted(values="=Data!$B$2:$B$4"), {2: 1, 3: 2, 4: 3}
    for row, value in edits:
        data, cells[row] = zipped(edited(data, {f"B{row}": value})), value
    expected = [(row - 2, str(value)) for row, value in cells.items() if value is not None]
    assert points(parts(data), "val") == expected
