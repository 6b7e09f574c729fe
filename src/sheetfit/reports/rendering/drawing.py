"""A plot as SVG. Its text stays text, so that the browser supplies fonts for any language."""

import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from sheetfit.reports.model.description import Curve, Plot
from sheetfit.reports.rendering.cells import date_text
from sheetfit.reports.result import ReportResult
from sheetfit.values import Floats, is_number

_COLORS = ("#2f6db5", "#d9701e", "#3e9651", "#8e5bb5", "#c0392b", "#7f7f7f")
_MOST_VECTOR_POINTS, _MOST_LABELS = 1_500, 12
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c8c8c",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e6e6e6",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
    "legend.frameon": False,
}


def as_svg(result: ReportResult, plot: Plot) -> str:
    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": plot.key}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((9, 4.4) if plot.wide else (4.5, 3.1), layout="constrained")
        axes = figure.add_subplot(xlabel=_plain(plot.x_title), ylabel=_plain(plot.y_title))
        _draw(result, plot, axes)
        if len(plot.curves) > 1:
            figure.legend(loc="outside lower center", ncols=3 if plot.wide else 2)
        text = io.StringIO()
        nothing = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(text, format="svg", dpi=150, metadata=nothing)
    return text.getvalue()[text.getvalue().index("<svg") :]


def _draw(result: ReportResult, plot: Plot, axes: Axes) -> None:
    words, date1904 = result.report.words, result.scratch.data.date1904
    numbers = FuncFormatter(lambda value, _: words.shown(value, 10))
    dates = FuncFormatter(lambda value, _: date_text(float(value), date1904))
    axes.yaxis.set_major_formatter(numbers)
    axes.xaxis.set_major_formatter(dates if plot.x_is_date else numbers)
    ticks = (4 if plot.x_is_date else 6) * (1 + plot.wide)
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    for place, curve in enumerate(plot.curves):
        _curve(result, plot, curve, axes, _COLORS[place % len(_COLORS)])
    for opacity, band in zip((0.11, 0.24), plot.bands):
        x, lower, upper = (_numbers(result, name) for name in band[1:])
        axes.fill_between(x, lower, upper, fc=_COLORS[1], alpha=opacity, label=band.label)
    if plot.span:
        label, values = plot.span[0], _numbers(result, plot.span[1])
        for end, text in ((np.nanmin(values), label), (np.nanmax(values), None)):
            axes.axvline(end, color="#777777", linestyle=(0, (3, 3)), linewidth=0.9, label=text)
        axes.margins(x=0)
    low, high = axes.get_ylim()
    if low < 0 < high:
        axes.axhline(0, color="#8c8c8c", linewidth=0.8, zorder=1)


def _curve(result: ReportResult, plot: Plot, curve: Curve, axes: Axes, color: str) -> None:
    y = _numbers(result, curve.y)
    x = np.arange(1.0, len(y) + 1)
    if curve.x and plot.kind == "scatter":
        x = _numbers(result, curve.x)
    elif curve.x and not curve.second_axis:
        _name_categories(result, curve.x, axes)
    if curve.second_axis:
        axes = axes.figure.add_subplot(sharex=axes, frameon=False, ylim=(0, 1.05))
        axes.yaxis.tick_right()
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(False)
        axes.xaxis.set_visible(False)
    look = curve.look or {"scatter": "markers", "line": "line"}.get(plot.kind)
    label = " " + _plain(curve.label)  # a label that begins with "_" would be left out
    if look is None:
        if len(y) > _MOST_VECTOR_POINTS:
            axes.vlines(x, 0, y, color=color, label=label, rasterized=True)
        else:
            axes.bar(x, y, 0.92, color=color, label=label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        return
    crowded = len(y) > _MOST_VECTOR_POINTS
    axes.plot(
        x,
        y,
        {"markers": "o", "line": "-", "both": "o-"}[look],
        color=color,
        label=label,
        linewidth=0.6 if crowded else 1.6 if look == "line" else 1,
        markersize=1.5 if crowded else 5.5 if len(y) <= 100 else 3,
        markeredgewidth=0,
        alpha=0.4 if crowded else 1,
        rasterized=crowded,
    )


def _name_categories(result: ReportResult, name: str, axes: Axes) -> None:
    values = result.scratch.workbook.texts.unbox_all(result.scratch.named(name))
    places = range(0, len(values), -(-len(values) // _MOST_LABELS))
    shown = result.report.words.shown
    labels = [shown(v, 4) if isinstance(v, float) else _plain(str(v)) for v in values[places]]
    slanted = sum(map(len, labels)) > 40
    axes.set_xticks([place + 1 for place in places], labels, rotation=45 * slanted)


def _numbers(result: ReportResult, name: str) -> Floats:
    values = result.scratch.named(name)
    return np.where(is_number(values), values, np.nan)


def _plain(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
