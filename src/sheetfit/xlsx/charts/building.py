"""The XML of a new chart, with its cells' values. Children are in the schema's order."""

import math
from typing import NamedTuple

from sheetfit.formula.address import Address
from sheetfit.values import Boxed, is_number, is_text
from sheetfit.xlsx.charts.caches import fill_cache, printable
from sheetfit.xlsx.charts.description import TRENDLINE_TYPES, Chart, Series, Trendline
from sheetfit.xlsx.charts.elements import (
    TEXT_COLOR,
    Content,
    element,
    fill,
    label_font,
    line,
    no_line,
    number_format,
    settings,
    title,
)
from sheetfit.xlsx.container.markup import Element, serialized
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.stylesheet import is_date_format

_COLORS = ("2F6DB5", "E07B28", "3E9651", "8E5BB5", "C0392B", "7F7F7F")
_AXIS_COLOR, _GRID_COLOR, _DASH_COLOR = "8C8C8C", "E3E3E3", "7F7F7F"
_USUAL_LOOK = {"scatter": "markers", "line": "line", "column": None}
# The most points for each size of marker, so that a dense cloud stays readable.
_MARKER_SIZES = ((100, 6), (1_000, 4), (math.inf, 2))
_GROUPED_SPAN = 10_000  # an axis that spans this has whole, long numbers, and no years
_MOST_IN_A_SUBTITLE = 3  # series; more do not fit on a line


class _PlottedSeries(NamedTuple):
    """A series, with the look that it is drawn in."""

    series: Series
    number: int
    look: str | None  # None for columns
    color: str
    marker_size: int
    has_text_x: bool


class _AxisGroup(NamedTuple):
    """The primary or the secondary pair of axes, with the series that are plotted on it."""

    is_secondary: bool
    members: list[_PlottedSeries]
    x_format: str
    y_format: str
    has_shares: bool  # its y values are percentages from 0 to 100

    @property
    def ids(self) -> tuple[int, int]:
        """The numbers by which plots refer to the x axis and the y axis."""
        return (30, 40) if self.is_secondary else (10, 20)


def chart_xml(document: LoadedFile, chart: Chart) -> bytes:
    plotted = [_plotted(document, chart, number) for number in range(len(chart.series))]
    groups = [
        _axis_group(document, [one for one in plotted if one.series.second_axis == is_secondary])
        for is_secondary in sorted({series.second_axis for series in chart.series})
    ]
    plots = [plot for axes in groups for plot in _plots(chart, axes)]
    all_axes = [axis(chart, axes) for axes in groups for axis in (_x_axis, _y_axis)]
    content = element(
        "chart",
        title(chart.title, points=13),
        settings(autoTitleDeleted=not chart.title),
        element("plotArea", *plots, *all_axes),
        _legend(chart) if chart.legend else None,
        # In a line chart, LibreOffice would draw a gap as zero.
        settings(plotVisOnly=False, dispBlanksAs="span" if chart.kind == "line" else "gap"),
    )
    root = element(
        "chartSpace",
        settings(date1904=document.workbook.settings.date1904, roundedCorners=False),
        content,
        element("spPr", fill("FFFFFF"), line(_GRID_COLOR, 0.75)),
    )
    addresses = {a.absolute(): a for s in chart.series for a in (s.x, s.y, s.name_cell) if a}
    for reference in list(root.iter("{*}numRef", "{*}strRef")):
        fill_cache(document, reference, addresses[reference.findtext("{*}f", "")])
    return serialized(root)


def _plots(chart: Chart, axes: _AxisGroup) -> list[Element]:
    """The columns and the lines or points on one pair of axes."""
    columns: list[Content] = [_series(chart, one) for one in axes.members if not one.look]
    lines: list[Content] = [_series(chart, one) for one in axes.members if one.look]
    plots = []
    if columns:
        kind = settings(barDir="col", grouping="clustered", varyColors=False)
        plots.append(element("barChart", kind, columns, settings(gapWidth=20)))
    if lines and chart.kind == "scatter":
        kind = settings(scatterStyle="lineMarker", varyColors=False)
        plots.append(element("scatterChart", kind, lines))
    elif lines:
        kind = settings(grouping="standard", varyColors=False)
        plots.append(element("lineChart", kind, lines, settings(marker=True)))
    for plot in plots:
        plot.extend(element("axId", val=number) for number in axes.ids)
    return plots


def _series(chart: Chart, plotted: _PlottedSeries) -> Element:
    series = plotted.series
    name = _reference("tx", series.name_cell, holds_text=True)
    if name is None:
        name = element("tx", element("v", printable(series.name)))
    if chart.kind == "scatter":
        data = _reference("xVal", series.x), _reference("yVal", series.y)
    else:
        data = _reference("cat", series.x, plotted.has_text_x), _reference("val", series.y)
    return element(
        "ser",
        settings(idx=plotted.number, order=plotted.number),
        name,
        _look(plotted),
        _trendline(series.trendline) if series.trendline else None,
        *data,
        settings(smooth=False) if plotted.look else None,
    )


def _look(plotted: _PlottedSeries) -> list[Content]:
    """A series' colour, line and markers. LibreOffice takes the markers' colour from the series."""
    look, color = plotted.look, plotted.color
    if look is None:
        return [element("spPr", fill(color)), settings(invertIfNegative=False)]
    if look == "markers":
        stroke = no_line()
    else:
        stroke = line(_DASH_COLOR, 1, "dash") if look == "dashed" else line(color, 1.75)
    if look in ("line", "dashed"):
        marker = element("marker", settings(symbol="none"))
    else:
        shape = settings(symbol="circle", size=plotted.marker_size)
        marker = element("marker", shape, element("spPr", fill(color), no_line()))
    return [element("spPr", fill(color), stroke), marker]


def _trendline(trend: Trendline) -> Element:
    has_label = trend.shows_equation or trend.shows_r_squared
    return element(
        "trendline",
        element("spPr", line(TEXT_COLOR, 1.25)),
        settings(
            trendlineType=TRENDLINE_TYPES[trend.kind],
            order=trend.order if trend.kind == "polynomial" else None,
            period=trend.order if trend.kind == "moving-average" else None,
            intercept=trend.intercept,
            dispRSqr=trend.shows_r_squared,
            dispEq=trend.shows_equation,
        ),
        element("trendlineLbl", number_format("General"), label_font()) if has_label else None,
    )


def _reference(tag: str, address: Address | None, holds_text: bool = False) -> Element | None:
    if address is None:
        return None
    kind = "strRef" if holds_text else "numRef"
    return element(tag, element(kind, element("f", address.absolute())))


def _x_axis(chart: Chart, axes: _AxisGroup) -> Element:
    (own, other), is_numeric = axes.ids, chart.kind == "scatter"
    return element(
        "valAx" if is_numeric else "catAx",
        settings(axId=own),
        _scaling(is_share="x" in chart.share_axes, is_log=chart.x_is_log),
        settings(delete=axes.is_secondary, axPos="b"),
        None if axes.is_secondary else title(chart.x_title),
        _ticks(axes.x_format),
        settings(crossAx=other, crosses="autoZero", lblOffset=None if is_numeric else 100),
    )


def _y_axis(chart: Chart, axes: _AxisGroup) -> Element:
    other, own = axes.ids
    placing: list[Content]
    if axes.is_secondary:
        placing = [settings(axPos="r"), _ticks(axes.y_format, "nextTo")]
        crosses = "max"
    else:
        grid = element("majorGridlines", element("spPr", line(_GRID_COLOR, 0.75)))
        name = title(chart.y_title, is_upright=True)
        placing = [settings(axPos="l"), grid, name, _ticks(axes.y_format)]
        crosses = "min" if chart.x_is_log else "autoZero"
    between = "midCat" if chart.kind == "scatter" else "between"
    return element(
        "valAx",
        settings(axId=own),
        _scaling(is_share="y" in chart.share_axes or (axes.is_secondary and axes.has_shares)),
        settings(delete=False),
        placing,
        settings(crossAx=other, crosses=crosses, crossBetween=between),
    )


def _scaling(is_share: bool, is_log: bool = False) -> Element:
    scale = settings(logBase=10 if is_log else None, orientation="minMax")
    return element("scaling", scale, settings(max=1, min=0) if is_share else None)


def _ticks(code: str, position: str = "low") -> list[Content]:
    """An axis's marks and labels. "low" keeps labels at the edge, where no points cover them."""
    marks = settings(majorTickMark="out", minorTickMark="none", tickLblPos=position)
    return [number_format(code), marks, element("spPr", line(_AXIS_COLOR, 0.75)), label_font()]


def _legend(chart: Chart) -> Element:
    """The legend. One that shows results is a subtitle, if it fits on a line."""
    shows_results = any(series.name_cell for series in chart.series)
    if shows_results and len(chart.series) <= _MOST_IN_A_SUBTITLE:
        return element("legend", settings(legendPos="t", overlay=False), label_font(10))
    return element("legend", settings(legendPos="b", overlay=False), label_font())


def _plotted(document: LoadedFile, chart: Chart, number: int) -> _PlottedSeries:
    series, color = chart.series[number], _COLORS[number % len(_COLORS)]
    look = series.look or _USUAL_LOOK[chart.kind]
    size = next(size for most, size in _MARKER_SIZES if series.y.area.size <= most)
    has_text_x = series.x is not None and bool(is_text(_values(document, series.x)).any())
    return _PlottedSeries(series, number, look, color, size, has_text_x)


def _axis_group(document: LoadedFile, members: list[_PlottedSeries]) -> _AxisGroup:
    """The axes for some series. The first of them decides the number formats."""
    first = members[0].series
    x_format, y_format = _tick_format(document, first.x), _tick_format(document, first.y)
    values = _values(document, first.y)
    has_shares = "%" in y_format and not ((values < 0) | (values > 1)).any()
    return _AxisGroup(first.second_axis, members, x_format, y_format, has_shares)


def _tick_format(document: LoadedFile, address: Address | None) -> str:
    """The number format of an axis: the cells' own for dates and percentages, else by size."""
    if address is None:
        return "General"
    code = document.number_format(document.workbook.sheet(address.sheet), *address.area[:2])
    if is_date_format(code) or "%" in code:
        return code
    values = _values(document, address)
    numbers = values[is_number(values)]
    is_wide = len(numbers) > 0 and numbers.max() - numbers.min() >= _GROUPED_SPAN
    return "#,##0" if is_wide else "General"


def _values(document: LoadedFile, address: Address) -> Boxed:
    return document.workbook.read(document.workbook.sheet(address.sheet), address.area)
