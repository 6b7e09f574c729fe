"""The XML of a new chart: the template chart.xml, filled in from the chart and its cells."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from sheetfit.formula.address import Address
from sheetfit.values import Boxed, is_number, is_text
from sheetfit.xlsx.charts.caches import fill_cache, printable
from sheetfit.xlsx.charts.description import TRENDLINE_TYPES, Chart, Series
from sheetfit.xlsx.container.markup import parse, serialized
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.stylesheet import is_date_format

_COLORS = ("2F6DB5", "E07B28", "3E9651", "8E5BB5", "C0392B", "7F7F7F")
_USUAL_LOOK = {"scatter": "markers", "line": "line", "column": None}
# The most points for each size of marker, so that a dense cloud stays readable.
_MARKER_SIZES = ((100, 6), (1_000, 4), (math.inf, 2))
_GROUPED_SPAN = 10_000  # an axis that spans this has whole, long numbers, and no years

_JINJA = Environment(autoescape=True, undefined=StrictUndefined)
_JINJA.filters["printable"] = printable
_SOURCE = Path(__file__).with_name("chart.xml").read_text("utf-8")
_TEMPLATE = _JINJA.from_string(re.sub(r"\n\s*", "", _SOURCE), {"trendline_types": TRENDLINE_TYPES})


class _PlottedSeries(NamedTuple):
    """A series, with the look that the chart's template draws it in."""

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


def chart_xml(document: LoadedFile, chart: Chart) -> bytes:
    plotted = [_plotted(document, chart, number) for number in range(len(chart.series))]
    groups = [
        _axis_group(document, [one for one in plotted if one.series.second_axis == is_secondary])
        for is_secondary in sorted({series.second_axis for series in chart.series})
    ]
    date1904 = document.workbook.settings.date1904
    root = parse(_TEMPLATE.render(chart=chart, axis_groups=groups, date1904=date1904).encode())
    addresses = {a.absolute(): a for s in chart.series for a in (s.x, s.y, s.name_cell) if a}
    for reference in list(root.iter("{*}numRef", "{*}strRef")):
        fill_cache(document, reference, addresses[reference.findtext("{*}f", "")])
    return serialized(root)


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
