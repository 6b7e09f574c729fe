import io

import openpyxl
import xlsxwriter

from sheetfit.formula.address import Address, Area
from sheetfit.xlsx.charts import (
    Chart,
    Series,
    Trendline,
    add_chart,
    charts_in,
    remove_chart,
    text_boxes_in,
)
from sheetfit.xlsx.charts.description import TextBox
from sheetfit.xlsx.document import Document

X, Y = (Address("Ark 1", Area.parse(cells)) for cells in ("A2:A4", "B2:B4"))
OURS = Chart("scatter", [Series("Pris <kr>", X, Y, trendline=Trendline("power"))], "A & B")


def book(with_charts=True):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Ark 1")
        sheet.write_column("A1", ["Km", 1, 2, 4])
        sheet.write_column("B1", ["Pris", 3, 5, 8.5])
        if with_charts:
            workbook.define_name("Priser", "=" + Y.absolute())
            scatter, bars = (workbook.add_chart({"type": kind}) for kind in ("scatter", "column"))
            trendline = {"type": "polynomial", "order": 3, "display_equation": True}
            ranges = {"categories": X.absolute(), "values": Y.absolute(), "name": "='Ark 1'!$B$1"}
            scatter.add_series(ranges | {"trendline": trendline})
            scatter.set_title({"name": "Biler"})
            sheet.insert_chart("D2", scatter)
            sheet.insert_textbox("D20", "The price rises\nwith the distance")
            bars.add_series({"values": "='Ark 1'!Priser"})
            workbook.add_chartsheet("Diagram").set_chart(bars)
    return Document.open(file.getvalue())


def reopened(document):
    return Document.open(document.to_bytes())


def test_charts_are_read_with_their_ranges_and_trendlines():
    scatter, bars = charts_in(book())
    assert (scatter.sheet, scatter.kind, scatter.title) == ("Ark 1", "scatter", "Biler")
    assert scatter.anchor == Area.parse("D2:K16")
    [series] = scatter.series
    assert (series.name, series.x, series.y) == ("Pris", X, Y)
    assert series.trendlines == (Trendline("polynomial", 3, shows_equation=True),)
    assert (bars.sheet, bars.anchor, bars.kind) == ("Diagram", None, "column")
    assert (bars.series[0].x, bars.series[0].y) == (None, Y)


def test_text_boxes_are_read():
    text = "The price rises\nwith the distance"
    assert text_boxes_in(book()) == [TextBox("Ark 1", Area.parse("D20:F25"), text)]


def test_a_new_chart_joins_the_others_and_leaves_their_bytes():
    document = book()
    before = {chart.part: document.package.read(chart.part) for chart in charts_in(document)}
    add_chart(document, document.workbook.sheets[0], OURS, Area.parse("M2:S15"), "ours")
    document = reopened(document)
    assert {part: document.package.read(part) for part in before} == before
    [ours] = [chart for chart in charts_in(document) if chart.name == "ours"]
    assert (ours.anchor, ours.title) == (Area.parse("M2:S15"), "A & B")
    assert ours.series[0][:4] == ("Pris <kr>", X, Y, (Trendline("power"),))
    assert len(text_boxes_in(document)) == 1


def test_a_new_chart_carries_its_values_for_previews():
    document = book(with_charts=False)
    add_chart(document, document.workbook.sheets[0], OURS, Area.parse("D2:J15"), "ours")
    [chart] = openpyxl.load_workbook(io.BytesIO(document.to_bytes())).active._charts
    assert [float(point.v) for point in chart.series[0].yVal.numRef.numCache.pt] == [3, 5, 8.5]


def test_removing_a_chart_leaves_no_trace():
    for with_charts in (True, False):
        document = book(with_charts)
        before, charts = set(document.package), charts_in(document)
        add_chart(document, document.workbook.sheets[0], OURS, Area.parse("M2:S15"), "ours")
        document = reopened(document)
        remove_chart(document, next(c for c in charts_in(document) if c.name == "ours"))
        document = reopened(document)
        assert charts_in(document) == charts
        assert {part for part in set(document.package) ^ before if "_rels" not in part} == set()
        drawing = document.frame(document.workbook.sheets[0]).find("{*}drawing")
        assert (drawing is not None) == with_charts
