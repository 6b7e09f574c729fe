"""A plot as SVG. Its text stays text, so that the browser supplies fonts for any language."""

import io
import warnings
from hashlib import sha256
from math import ceil
from threading import Lock

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import Curve, Plot
from sheetfit.reports.rendering.cells import date_text
from sheetfit.values import Floats, is_number
from sheetfit.xlsx.charts.caches import printable

_COLORS = ("#2f6db5", "#d9701e", "#3e9651", "#8e5bb5", "#c0392b", "#7f7f7f")
_AXIS_COLOR, _TICK_COLOR, _GRID_COLOR = "#8c8c8c", "#555555", "#e6e6e6"
_BAND_OPACITIES = (0.11, 0.24)  # the wider band is the fainter
_FONT_SIZE, _POINTS_PER_INCH, _IMAGE_DPI = 9.5, 72, 150
_MOST_VECTOR_POINTS = 1_500  # more are drawn as an image, which keeps the page small
_MOST_LARGE_MARKERS = 100  # more would hide one another
_MOST_LABELS, _MOST_LEVEL_CHARACTERS = 12, 40  # that fit along the x axis
_DRAWING = Lock()  # neither matplotlib's fonts nor the filters of warnings are safe among threads


class _SvgRenderer(RendererSVG):
    """SVG with text as text and repeatable ids. matplotlib offers both only as global settings."""

    def _draw_text_as_path(self, *arguments: object, **keywords: object) -> None:
        self._draw_text_as_text(*arguments, **keywords)

    def _make_id(self, kind: str, content: object) -> str:
        return kind + sha256(f"{self.basename}{content}".encode()).hexdigest()[:10]


def as_svg(calculated: CalculatedReport, plot: Plot) -> str:
    """The plot as an <svg> element."""
    width, height = (9, 4.4) if plot.wide else (4.5, 3.1)  # inches
    text = io.StringIO()
    with _DRAWING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), _POINTS_PER_INCH, layout="constrained")
        FigureCanvasSVG(figure)
        axes = figure.add_subplot(xlabel=printable(plot.x_title), ylabel=printable(plot.y_title))
        _draw(calculated, plot, axes)
        if len(plot.curves) > 1:
            figure.legend(loc="outside lower center", ncols=3 if plot.wide else 2, frameon=False)
        _style(figure, axes)
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        size = (width * _POINTS_PER_INCH, height * _POINTS_PER_INCH)
        renderer = _SvgRenderer(*size, text, plot.key, _IMAGE_DPI, metadata=no_metadata)
        with_images = MixedModeRenderer(figure, width, height, _IMAGE_DPI, renderer)
        figure.draw(with_images)  # type: ignore[arg-type]
        renderer.finalize()
    return text.getvalue()[text.getvalue().index("<svg") :]


def _style(figure: Figure, axes: Axes) -> None:
    """Style the figure itself, since matplotlib's settings belong to the whole program."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_AXIS_COLOR)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color=_GRID_COLOR)
    for each in figure.axes:
        each.tick_params(colors=_TICK_COLOR, labelsize=_FONT_SIZE)
    for label in figure.findobj(Text):
        label.set(fontsize=_FONT_SIZE, parse_math=False)


def _draw(calculated: CalculatedReport, plot: Plot, axes: Axes) -> None:
    """Draw the plot's curves, bands and range of data."""
    words, date1904 = calculated.report.words, calculated.date1904
    numbers = FuncFormatter(lambda value, _: words.format_number(value, 10))
    dates = FuncFormatter(lambda value, _: date_text(float(value), date1904))
    if plot.x_scale == "log":
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif plot.x_scale == "symlog":
        x = _numbers(calculated, str(plot.curves[0].x))
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(x[x > 0].min())), linscale=0.5)
    axes.yaxis.set_major_formatter(numbers)
    axes.xaxis.set_major_formatter(dates if plot.x_is_date else numbers)
    ticks = 4 if plot.x_is_date else 6  # dates are long
    if plot.x_scale == "linear":
        locator = MaxNLocator(2 * ticks if plot.wide else ticks, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_locator(locator)
    # A sheet's chart has no bands, and draws their limits as dashed lines.
    limits = {name for band in plot.bands for name in (band.lower, band.upper)}
    for place, curve in enumerate(plot.curves):
        if curve.y not in limits:
            _curve(calculated, plot, curve, axes, _COLORS[place % len(_COLORS)])
    for opacity, band in zip(_BAND_OPACITIES, plot.bands):
        x, lower, upper = (_numbers(calculated, name) for name in band[1:])
        axes.fill_between(x, lower, upper, fc=_COLORS[1], alpha=opacity, label=band.label)
    if plot.span:
        label, values = plot.span[0], _numbers(calculated, plot.span[1])
        for end, text in ((np.nanmin(values), label), (np.nanmax(values), None)):
            axes.axvline(end, color="#777777", linestyle=(0, (3, 3)), linewidth=0.9, label=text)
        axes.margins(x=0)
    low, high = axes.get_ylim()
    if low < 0 < high:
        axes.axhline(0, color=_AXIS_COLOR, linewidth=0.8, zorder=1)


def _curve(calculated: CalculatedReport, plot: Plot, curve: Curve, axes: Axes, color: str) -> None:
    """Draw one series, as markers, a line or columns."""
    y = _numbers(calculated, curve.y)
    x = np.arange(1.0, len(y) + 1)
    if curve.x and plot.kind == "scatter":
        x = _numbers(calculated, curve.x)
    elif curve.x and not curve.second_axis:
        _name_categories(calculated, curve.x, axes)
    if curve.second_axis:
        axes = axes.figure.add_subplot(sharex=axes, frameon=False, ylim=(0, 1.05))
        axes.yaxis.tick_right()
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(False)
        axes.xaxis.set_visible(False)
    look = curve.look or {"scatter": "markers", "line": "line"}.get(plot.kind)
    label = " " + printable(curve.label)  # a label that begins with "_" would be left out
    is_crowded = len(y) > _MOST_VECTOR_POINTS
    if look is None:
        if is_crowded:
            axes.vlines(x, 0, y, color=color, label=label, rasterized=True)
        else:
            axes.bar(x, y, 0.92, color=color, label=label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        return
    marks = {"markers": "o", "line": "-", "dashed": "--", "both": "o-"}[look]
    [line] = axes.plot(x, y, marks, color=color, label=label, markeredgewidth=0)
    if is_crowded:
        line.set(linewidth=0.6, markersize=1.5, alpha=0.4, rasterized=True)
    else:
        line.set_linewidth(1.6 if look == "line" else 1)
        line.set_markersize(5.5 if len(y) <= _MOST_LARGE_MARKERS else 3)


def _name_categories(calculated: CalculatedReport, name: str, axes: Axes) -> None:
    """Label the x axis with evenly spaced values of a named figure."""
    values, words = calculated.values(name), calculated.report.words
    step = ceil(len(values) / _MOST_LABELS)
    labels = [
        words.format_number(value, 4) if isinstance(value, float) else printable(str(value))
        for value in values[::step]
    ]
    rotation = 45 if sum(map(len, labels)) > _MOST_LEVEL_CHARACTERS else 0
    axes.set_xticks(range(1, len(values) + 1, step), labels, rotation=rotation)


def _numbers(calculated: CalculatedReport, name: str) -> Floats:
    """A named figure's numbers, with NaN for its other cells."""
    values = calculated.named(name)
    return np.where(is_number(values), values, np.nan)
