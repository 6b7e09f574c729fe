"""Charts as they are found in a workbook, and as they are asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.formula.address import Address, Area

# Each kind of trendline, and how files spell it.
TRENDLINE_TYPES = {
    "linear": "linear",
    "exponential": "exp",
    "logarithmic": "log",
    "power": "power",
    "polynomial": "poly",
    "moving-average": "movingAvg",
}


class Trendline(NamedTuple):
    """A series' trendline, and the figures that it shows on the chart."""

    kind: str = "linear"  # one of TRENDLINE_TYPES
    order: int | None = None  # a polynomial's degree, or a moving average's period
    intercept: float | None = None  # if it is forced
    shows_equation: bool = False
    shows_r_squared: bool = False


class SeriesInfo(NamedTuple):
    """A series that is found in a chart. An address is None unless it is one range here."""

    name: str
    x: Address | None
    y: Address | None
    trendlines: tuple[Trendline, ...]
    kind: str


class ChartInfo(NamedTuple):
    """A chart that is found in a workbook."""

    sheet: str
    anchor: Area | None  # None on a chart sheet
    kind: str  # "scatter", "line", "column", "bar", "pie", "area" and so on
    name: str
    title: str
    series: tuple[SeriesInfo, ...]
    part: str


class TextBox(NamedTuple):
    """A text box on a sheet, with the cells that it covers."""

    sheet: str
    anchor: Area | None
    text: str


class Series(NamedTuple):
    """A series of a new chart."""

    name: str
    x: Address | None
    y: Address
    look: str | None = None  # "markers", "line", "dashed" or "both"; None is the kind's usual
    trendline: Trendline | None = None
    second_axis: bool = False  # for a line in a column chart
    name_cell: Address | None = None  # holds the name to show, which then follows the cell


class Chart(NamedTuple):
    """A new chart. Among columns, a series with a `look` is drawn as a line."""

    kind: str  # "scatter", "column" or "line"
    series: Sequence[Series]
    title: str = ""
    x_title: str = ""
    y_title: str = ""
    legend: bool = False
    x_is_log: bool = False
    share_axes: str = ""  # "y" or "xy": those that run from 0 to 1
