"""A report's charts on its sheet. One that is there already is only pointed at the new cells."""

from collections.abc import Mapping, Sequence
from functools import partial

from sheetfit.formula.address import Area
from sheetfit.reports.model.description import Plot
from sheetfit.reports.model.layout import PlacedBlock, ReportLayout, address_of
from sheetfit.reports.sheet.records import Record, absolute
from sheetfit.xlsx.charts import ChartInfo, add_chart, charts_in, move_chart, remove_chart
from sheetfit.xlsx.charts.caches import fill_cache, printable
from sheetfit.xlsx.charts.description import Chart, Series
from sheetfit.xlsx.container.markup import Element
from sheetfit.xlsx.document import Document

_TITLES = 3  # a chart's captions are its title, those of its axes, and then its series' names


def draw(
    document: Document, layout: ReportLayout, blocks: Sequence[PlacedBlock], record: Record
) -> dict[str, list[str]]:
    """Add or update the charts, and give the captions of each. A deleted one stays deleted."""
    plots = {p.block.key: (p.block, p.area) for p in blocks if isinstance(p.block, Plot)}
    existing, captions = charts_of(document, record), {}
    for key in existing.keys() - plots.keys():
        remove_chart(document, existing[key])
    for key, (plot, area) in plots.items():
        chart = _chart_of(plot, layout)
        captions[key] = _captions(chart)
        if key in existing:
            earlier = record.charts.get(key) or _guessed_captions(existing[key], captions[key])
            _update(document, existing[key], chart, earlier)
            if key in record.chart_areas:
                _follow(
                    document, existing[key], absolute(record.chart_areas[key], layout.corner), area
                )
        elif key not in record.charts:
            sheet = document.workbook.sheet(layout.sheet)
            add_chart(document, sheet, chart, area, record.chart_prefix + key)
    return captions


def charts_of(document: Document, record: Record) -> dict[str, ChartInfo]:
    """The report's charts by key: known by name, or by title where a program renamed them."""
    charts, prefix = charts_in(document), record.chart_prefix
    found = {c.name.removeprefix(prefix): c for c in reversed(charts) if c.name.startswith(prefix)}
    if corner := record.corner(document):
        unnamed = (c for c in charts if not c.name.startswith("sheetfit "))
        by_title = {chart.title: chart for chart in unnamed if chart.sheet == corner.sheet}
        for key, (title, *_) in record.charts.items():
            if key not in found and title in by_title:
                found[key] = by_title.pop(title)
    return found


def _follow(document: Document, chart: ChartInfo, old: Area, new: Area) -> None:
    """Move a chart with the report's layout, unless the user has put it somewhere else."""
    if chart.anchor and chart.anchor[:2] == old[:2] != new[:2]:
        move_chart(document, chart, new.top - old.top, new.left - old.left)


def _chart_of(plot: Plot, layout: ReportLayout) -> Chart:
    address = partial(address_of, names=layout.names)

    series = [
        Series(
            curve.label,
            address(curve.x) if curve.x else None,
            address(curve.y),
            curve.look,
            second_axis=curve.second_axis,
            name_cell=address(curve.live_label) if curve.live_label else None,
        )
        for curve in plot.curves
    ]
    titles = plot.title, plot.x_title, plot.y_title
    return Chart(
        plot.kind, series, *titles, len(series) > 1, plot.x_scale == "log", plot.share_axes
    )


def _captions(chart: Chart) -> list[str]:
    """A chart's title, the titles of its axes, and its series' names."""
    texts = (chart.title, chart.x_title, chart.y_title, *(series.name for series in chart.series))
    return list(map(printable, texts))


def _guessed_captions(existing: ChartInfo, captions: list[str]) -> list[str]:
    """The captions that a chart had in format 1, which stored none.

    Its title is ours if only the count of sampled points differs.
    """
    title, *others = captions
    is_ours = existing.title.partition(" (")[0] == title.partition(" (")[0]
    return [existing.title if is_ours else title, *others]


def _update(document: Document, existing: ChartInfo, chart: Chart, earlier: list[str]) -> None:
    """Point a chart's series at their new cells, and keep the user's formatting."""
    root = document.package.edit(existing.part)
    plotted = root.findall(".//{*}plotArea/{*}*/{*}ser")
    for place, element in _our_series(plotted, existing, earlier[_TITLES:]).items():
        series = chart.series[place]
        sources = {"xVal": series.x, "cat": series.x, "yVal": series.y, "val": series.y}
        sources["tx"] = series.name_cell
        for tag, address in sources.items():
            reference = element.find(f"{{*}}{tag}/*[{{*}}f]")
            if reference is not None and address:
                fill_cache(document, reference, address)
    _update_captions(root, dict(zip(earlier, _captions(chart))))


def _our_series(
    plotted: Sequence[Element], existing: ChartInfo, names: Sequence[str]
) -> dict[int, Element]:
    """Our series by place: known by name, or by index if the user renamed but removed none."""
    found: dict[int, Element] = {}
    for element, series in zip(plotted, existing.series):
        places = (
            index for index, name in enumerate(names) if name == series.name and index not in found
        )
        if (place := next(places, None)) is not None:
            found[place] = element
    for element in plotted:
        number = element.find("{*}idx")
        place = -1 if number is None else int(number.get("val", -1))
        if 0 <= place < len(names) and element not in found.values():
            found.setdefault(place, element)
    return found


def _update_captions(root: Element, changes: Mapping[str, str]) -> None:
    """Replace the captions that still read as we wrote them, as after a header is renamed."""
    for holder in root.iter("{*}tx"):
        runs = [*holder.iter("{*}t"), *holder.findall("{*}v")]
        if len(runs) == 1 and runs[0].text in changes:
            runs[0].text = changes[runs[0].text or ""]
