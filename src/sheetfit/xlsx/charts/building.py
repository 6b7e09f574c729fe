"""The XML of a new chart, built with openpyxl's classes."""

import math
from typing import Any

from lxml import etree
from openpyxl.chart import BarChart, LineChart, ScatterChart
from openpyxl.chart.axis import ChartLines, NumericAxis, TextAxis
from openpyxl.chart.chartspace import ChartContainer, ChartSpace
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumFmt, NumRef, StrRef
from openpyxl.chart.legend import Legend
from openpyxl.chart.marker import Marker
from openpyxl.chart.plotarea import PlotArea
from openpyxl.chart.series import Series as PlottedSeries
from openpyxl.chart.series import SeriesLabel
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.chart.trendline import Trendline as PlottedTrendline
from openpyxl.chart.trendline import TrendlineLabel
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
    RichTextProperties,
)

from sheetfit.formula.address import Address
from sheetfit.values import Boxed, is_text
from sheetfit.xlsx.charts.caches import CHART, fill_cache, printable
from sheetfit.xlsx.charts.description import TRENDLINE_TYPES, Chart, Series, Trendline
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.markup import parse, serialized
from sheetfit.xlsx.stylesheet import is_date_format

_COLORS = ("2F6DB5", "E07B28", "3E9651", "8E5BB5", "C0392B", "7F7F7F")
_TEXT, _AXIS, _GRID = "404040", "8C8C8C", "E3E3E3"
_POINT = 12_700  # in the drawing's units
# The most points for each size of marker, so that a dense cloud stays readable.
_MARKER_SIZES = ((100, 6), (1_000, 4), (math.inf, 2))
_USUAL_LOOK = {"scatter": "markers", "line": "line", "column": None}


def chart_xml(document: LoadedFile, chart: Chart) -> bytes:
    container = ChartContainer(
        title=_title(chart.title, 13),
        autoTitleDeleted=not chart.title,
        plotArea=_plot_area(document, chart),
        legend=Legend(legendPos="b", overlay=False, txPr=_label_font()) if chart.legend else None,
        plotVisOnly=False,
        dispBlanksAs="span" if chart.kind == "line" else "gap",  # LibreOffice would draw zeros
    )
    frame = GraphicalProperties(solidFill="FFFFFF", ln=_line(_GRID, 0.75))
    space: Any = ChartSpace(
        date1904=document.workbook.settings.date1904,
        roundedCorners=False,
        chart=container,
        spPr=frame,
    )
    # Parsing gives openpyxl's plain tags their namespace.
    root = parse(etree.tostring(space.to_tree()))
    addresses = {a.absolute(): a for series in chart.series for a in (series.x, series.y) if a}
    for reference in list(root.iter(CHART + "numRef", CHART + "strRef")):
        fill_cache(document, reference, addresses[reference.findtext(CHART + "f", "")])
    return serialized(root)


def _plot_area(document: LoadedFile, chart: Chart) -> PlotArea:
    plots: dict[tuple[bool, bool], Any] = {}  # by (is on the second axis, is of columns)
    for index, series in enumerate(chart.series):
        look = series.look or _USUAL_LOOK[chart.kind]
        key = (series.second_axis, look is None)
        if key not in plots:
            plots[key] = _plot(document, chart, series, look)
        plots[key].ser.append(_series(document, chart, series, look, index))
    area: Any = PlotArea()
    area._charts = [plots[key] for key in sorted(plots, key=lambda key: (key[0], not key[1]))]
    return area


def _plot(document: LoadedFile, chart: Chart, first: Series, look: str | None) -> Any:
    """An empty plot with its two axes, suited to its first series."""
    plot: Any
    if chart.kind == "scatter":
        plot = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    elif look is None:
        plot = BarChart(barDir="col", grouping="clustered", varyColors=False, gapWidth=20)
    else:
        plot = LineChart(marker=True, varyColors=False)
    x_id, y_id = (30, 40) if first.second_axis else (10, 20)
    across = NumericAxis if chart.kind == "scatter" else TextAxis
    x = plot.x_axis = across(axId=x_id, crossAx=y_id, axPos="b")
    y = plot.y_axis = NumericAxis(axId=y_id, crossAx=x_id, axPos="l")
    _style_axis(x, _tick_format(document, first.x))
    _style_axis(y, _tick_format(document, first.y))
    y.crossBetween = "midCat" if chart.kind == "scatter" else "between"
    if first.second_axis:
        x.delete, y.axPos, y.crosses, y.tickLblPos = True, "r", "max", "nextTo"
        y.scaling.min, y.scaling.max = _percent_limits(document, first.y)
    else:
        x.title, y.title = _title(chart.x_title), _title(chart.y_title, upright=True)
        y.majorGridlines = ChartLines(GraphicalProperties(ln=_line(_GRID, 0.75)))
    return plot


def _style_axis(axis: Any, code: str) -> None:
    """Set an axis's line, font and number format. Labels stay at the edge, clear of points."""
    axis.delete, axis.crosses, axis.tickLblPos = False, "autoZero", "low"
    axis.majorTickMark, axis.minorTickMark, axis.majorGridlines = "out", "none", None
    axis.scaling.orientation = "minMax"
    axis.numFmt = NumFmt(code, sourceLinked=False)
    axis.spPr, axis.txPr = GraphicalProperties(ln=_line(_AXIS, 0.75)), _label_font()


def _tick_format(document: LoadedFile, address: Address | None) -> str:
    """The number format of an axis: the cells' own only for dates and percentages."""
    if address is None:
        return "General"
    code = document.number_format(document.workbook.sheet(address.sheet), *address.area[:2])
    return code if is_date_format(code) or "%" in code else "General"


def _percent_limits(document: LoadedFile, address: Address) -> tuple[int | None, int | None]:
    """Axis limits of 0 and 1 for percentages that lie between them, and else no limits."""
    values = _values(document, address)
    are_shares = "%" in _tick_format(document, address) and not ((values < 0) | (values > 1)).any()
    return (0, 1) if are_shares else (None, None)


def _values(document: LoadedFile, address: Address) -> Boxed:
    return document.workbook.read(document.workbook.sheet(address.sheet), address.area)


def _series(
    document: LoadedFile, chart: Chart, series: Series, look: str | None, index: int
) -> PlottedSeries:
    color = _COLORS[index % len(_COLORS)]
    plotted = PlottedSeries(idx=index, order=index, tx=SeriesLabel(v=printable(series.name)))
    x, y = None, NumDataSource(NumRef(f=series.y.absolute()))
    if series.x and chart.kind != "scatter" and is_text(_values(document, series.x)).any():
        x = AxDataSource(strRef=StrRef(series.x.absolute()))
    elif series.x:
        x = AxDataSource(NumRef(f=series.x.absolute()))
    if chart.kind == "scatter":
        plotted.xVal, plotted.yVal = x, y
    else:
        plotted.cat, plotted.val = x, y
    if look is None:
        plotted.spPr, plotted.invertIfNegative = GraphicalProperties(solidFill=color), False
    else:
        line = LineProperties(noFill=True) if look == "markers" else _line(color, 1.75)
        # LibreOffice takes the colour of markers from the series.
        plotted.spPr = GraphicalProperties(solidFill=color, ln=line)
        plotted.marker = Marker("none") if look == "line" else _marker(color, series.y.area.size)
        plotted.smooth = False
    if series.trendline:
        plotted.trendline = _trendline(series.trendline)
    return plotted


def _marker(color: str, count: int) -> Marker:
    size = next(size for most, size in _MARKER_SIZES if count <= most)
    filled = GraphicalProperties(solidFill=color, ln=LineProperties(noFill=True))
    return Marker("circle", size, spPr=filled)


def _trendline(trendline: Trendline) -> PlottedTrendline:
    label: Any = TrendlineLabel(numFmt=NumFmt("General", sourceLinked=False), txPr=_label_font())
    kind: Any = TRENDLINE_TYPES[trendline.kind]
    line: Any = GraphicalProperties(ln=_line(_TEXT, 1.25))
    return PlottedTrendline(
        spPr=line,
        trendlineType=kind,
        order=trendline.order if kind == "poly" else None,
        period=trendline.order if kind == "movingAvg" else None,
        intercept=trendline.intercept,
        dispRSqr=trendline.shows_r_squared,
        dispEq=trendline.shows_equation,
        trendlineLbl=label if trendline.shows_equation or trendline.shows_r_squared else None,
    )


def _line(color: str, points: float) -> LineProperties:
    return LineProperties(w=round(points * _POINT), solidFill=color)


def _font(size: int) -> CharacterProperties:
    return CharacterProperties(sz=size * 100, b=False, solidFill=_TEXT)


def _label_font() -> RichText:
    return RichText(p=[Paragraph(ParagraphProperties(defRPr=_font(9)), r=[])])


def _title(text: str, size: int = 10, upright: bool = False) -> Title | None:
    if not text:
        return None
    run = RegularTextRun(_font(size), printable(text))
    body = RichTextProperties(rot=-5_400_000, vert="horz") if upright else None
    paragraph = Paragraph(ParagraphProperties(defRPr=_font(size)), r=[run])
    return Title(Text(rich=RichText(body, p=[paragraph])), overlay=False)
