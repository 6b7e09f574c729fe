"""The charts and text boxes that a workbook has."""

from collections.abc import Iterator

from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import Name, Node, Reference
from sheetfit.xlsx.charts.description import (
    TRENDLINE_TYPES,
    ChartInfo,
    SeriesInfo,
    TextBox,
    Trendline,
)
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, TRUTHS, Element, attribute, local_name
from sheetfit.xlsx.loaded_file import LoadedFile

_USUAL_ROW, _USUAL_COLUMN = 190_500, 609_600  # in the drawing's units
_TRENDLINE_KINDS = {spelling: kind for kind, spelling in TRENDLINE_TYPES.items()}


def charts_in(document: LoadedFile) -> list[ChartInfo]:
    return [_chart(document, *frame) for frame in _frames(document, "chart")]


def extended_charts_in(document: LoadedFile) -> list[ChartInfo]:
    """The charts of the kinds that came with Excel 2016, such as histograms and box plots."""
    return [_extended_chart(document, *frame) for frame in _frames(document, "chartEx")]


def text_boxes_in(document: LoadedFile) -> list[TextBox]:
    """Every shape that has text, on a sheet or inside a chart."""
    found, package = [], document.package
    for sheet, drawing, is_worksheet in _drawings(document):
        for anchor, shape in _shapes(package.xml(drawing), "sp"):
            found.append(
                TextBox(sheet, anchor_area(anchor) if is_worksheet else None, shape_text(shape))
            )
    for sheet, area, _, chart in _frames(document, "chart"):
        for part in package.related(chart, "chartUserShapes").values():
            shapes = _shapes(package.xml(part), "sp")
            found += [TextBox(sheet, area, shape_text(shape)) for _, shape in shapes]
    return [box for box in found if box.text]


def chart_link(frame: Element) -> str:
    """The id of the relationship to a frame's chart."""
    return attribute(frame, ".//{*}chart", RELATIONSHIP_ID) or ""


def address_in(document: LoadedFile, text: str | None) -> Address | None:
    """The one range of this workbook that a chart's formula stands for, also by a defined name."""
    workbook = document.workbook
    try:
        node: Node | None = parse((text or "").removeprefix("[0]!"))
        if type(node) is Name:
            node = workbook.names.meaning(node, workbook.sheets[0])
    except FormulaError:
        return None
    if type(node) is not Reference or node.last_sheet:
        return None
    sheet = workbook.names.sheets.get((node.sheet or "").lower())
    return Address(sheet.name, node.area) if sheet else None


def _frames(document: LoadedFile, relation: str) -> Iterator[tuple[str, Area | None, str, str]]:
    """The sheet, cells, name and part of each chart that has this kind of relationship."""
    package = document.package
    for sheet, drawing, is_worksheet in _drawings(document):
        if parts := package.related(drawing, relation):
            for anchor, frame in _shapes(package.xml(drawing), "graphicFrame"):
                if part := parts.get(chart_link(frame)):
                    name = attribute(frame, ".//{*}cNvPr", "name") or ""
                    yield sheet, anchor_area(anchor) if is_worksheet else None, name, part


def _drawings(document: LoadedFile) -> Iterator[tuple[str, str, bool]]:
    """Each drawing's sheet and part, and whether the sheet has cells."""
    package = document.package
    chart_sheets = package.related(package.workbook_part, "chartsheet")
    owners = {document.part_of(sheet): sheet.name for sheet in document.workbook.sheets}
    for entry in package.xml(package.workbook_part).iterfind("{*}sheets/{*}sheet"):
        if part := chart_sheets.get(entry.get(RELATIONSHIP_ID, "")):
            owners[part] = entry.get("name", "")
    for part, name in owners.items():
        for drawing in package.related(part, "drawing").values():
            yield name, drawing, part not in chart_sheets.values()


def _shapes(drawing: Element, tag: str) -> Iterator[tuple[Element, Element]]:
    """Each shape with its anchor, but not the stand-ins that are there for older programs."""
    for anchor in drawing.iterfind("{*}*"):
        for shape in anchor.iter("{*}" + tag):
            if next(shape.iterancestors("{*}Fallback"), None) is None:
                yield anchor, shape


def anchor_area(anchor: Element) -> Area:
    """The cells under an anchor. Where it gives only a size, cells count as the usual size."""

    def number(path: str, name: str = "") -> int:
        text = attribute(anchor, path, name) if name else anchor.findtext(path)
        return max(int(float(text or 0)), 0)

    edges = []
    for word, axis, usual in (("row", "y", _USUAL_ROW), ("col", "x", _USUAL_COLUMN)):
        first = number(f".//{{*}}from/{{*}}{word}") + number("{*}pos", axis) // usual + 1
        last = number(f".//{{*}}to/{{*}}{word}") + (number(f".//{{*}}to/{{*}}{word}Off") > 0)
        edges.append((first, max(last, first + (number("{*}ext", "c" + axis) - 1) // usual, first)))
    (top, bottom), (left, right) = edges
    return Area(top, left, bottom, right)


def _chart(document: LoadedFile, sheet: str, area: Area | None, name: str, part: str) -> ChartInfo:
    root = document.package.xml(part)
    plots = [plot for plot in root.iterfind(".//{*}plotArea/{*}*") if plot.tag.endswith("Chart")]
    series = tuple(
        _series(document, plotted, _kind(plot))
        for plot in plots
        for plotted in plot.iterfind("{*}ser")
    )
    title = shape_text(root.find("{*}chart/{*}title"))
    return ChartInfo(sheet, area, _kind(plots[0]) if plots else "", name, title, series, part)


def _extended_chart(
    document: LoadedFile, sheet: str, area: Area | None, name: str, part: str
) -> ChartInfo:
    root, series = document.package.xml(part), []
    ranges = {data.get("id"): data.findtext("{*}numDim/{*}f") for data in root.iter("{*}data")}
    for plotted in root.iter("{*}series"):
        data = attribute(plotted, "{*}dataId")
        if data is not None and plotted.get("hidden") not in TRUTHS:
            kind = plotted.get("layoutId", "").replace("clusteredColumn", "histogram")
            label, y = shape_text(plotted.find("{*}tx")), address_in(document, ranges.get(data))
            series.append(SeriesInfo(label, None, y, (), kind))
    title, kind = shape_text(root.find("{*}chart/{*}title")), series[0].kind if series else ""
    return ChartInfo(sheet, area, kind, name, title, tuple(series), part)


def _kind(plot: Element) -> str:
    kind = local_name(plot.tag).removesuffix("Chart").removesuffix("3D")
    return "column" if kind == "bar" and attribute(plot, "{*}barDir") != "bar" else kind


def _series(document: LoadedFile, plotted: Element, kind: str) -> SeriesInfo:
    def source(*tags: str) -> Address | None:
        # A reference's own formula is its first child; others lie in its extensions.
        texts = (plotted.findtext(f"{{*}}{tag}/{{*}}*/{{*}}f") for tag in tags)
        return address_in(document, next(filter(None, texts), None))

    name = shape_text(plotted.find("{*}tx"))
    label = None if name else source("tx")
    if label:
        workbook = document.workbook
        name = str(workbook.value(workbook.sheet(label.sheet), *label.area[:2]) or "")
    trendlines = tuple(map(_trendline, plotted.iterfind("{*}trendline")))
    return SeriesInfo(name, source("xVal", "cat"), source("yVal", "val"), trendlines, kind)


def _trendline(line: Element) -> Trendline:
    kind = _TRENDLINE_KINDS.get(attribute(line, "{*}trendlineType") or "", "linear")
    order = attribute(line, "{*}order" if kind == "polynomial" else "{*}period") or 2
    intercept = attribute(line, "{*}intercept")
    return Trendline(
        kind,
        int(order) if kind in ("polynomial", "moving-average") else None,
        float(intercept) if intercept else None,
        _is_on(line.find("{*}dispEq")),
        _is_on(line.find("{*}dispRSqr")),
    )


def _is_on(flag: Element | None) -> bool:
    return flag is not None and flag.get("val", "1") in TRUTHS


def shape_text(holder: Element | None) -> str:
    """The text of a title or shape: its typed paragraphs, or else its copy of a cell's text."""
    if holder is None:
        return ""
    lines = [
        "".join("\n" if run.tag.endswith("}br") else run.text or "" for run in runs)
        for runs in (paragraph.iter("{*}t", "{*}br") for paragraph in holder.iter("{*}p"))
    ]
    return "\n".join(lines).strip() or " ".join(v.text or "" for v in holder.iter("{*}v")).strip()
