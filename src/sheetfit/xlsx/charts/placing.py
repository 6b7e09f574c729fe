"""Putting a chart on a sheet and taking it off. The sheet's other charts are not touched."""

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx.charts.caches import printable
from sheetfit.xlsx.charts.description import Chart, ChartInfo
from sheetfit.xlsx.charts.reading import chart_link
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, RELATIONSHIPS, parse
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile

_CHART_TYPE = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml"
_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
_DRAWINGML = "http://schemas.openxmlformats.org/drawingml/2006"
_NAMESPACES = f'xmlns:xdr="{_DRAWINGML}/spreadsheetDrawing" xmlns:a="{_DRAWINGML}/main"'
_CORNER = (
    "<xdr:col>{1}</xdr:col><xdr:colOff>0</xdr:colOff>"
    "<xdr:row>{0}</xdr:row><xdr:rowOff>0</xdr:rowOff>"
)
_ANCHOR = f"""<xdr:twoCellAnchor {_NAMESPACES}>
<xdr:from>{{start}}</xdr:from><xdr:to>{{end}}</xdr:to>
<xdr:graphicFrame macro="">
<xdr:nvGraphicFramePr><xdr:cNvPr id="{{shape}}"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr>
<xdr:xfrm><a:off x="0" y="0"/><a:ext cx="0" cy="0"/></xdr:xfrm>
<a:graphic><a:graphicData uri="{_DRAWINGML}/chart">
<c:chart xmlns:c="{_DRAWINGML}/chart" xmlns:r="{RELATIONSHIPS}" r:id="{{link}}"/>
</a:graphicData></a:graphic>
</xdr:graphicFrame><xdr:clientData/></xdr:twoCellAnchor>""".replace("\n", "")


def add_chart(document: LoadedFile, sheet: Sheet, chart: Chart, anchor: Area, name: str) -> None:
    """Put a chart over the anchor's cells. `charts_in` finds it again by its name."""
    from sheetfit.xlsx.charts.building import chart_xml

    package, xml = document.package, chart_xml(document, chart)
    part = package.free_name("xl/charts/chart{}.xml")
    drawing = _drawing_of(document, sheet)
    root = package.edit(drawing)
    placed = _ANCHOR.format(
        start=_CORNER.format(anchor.top - 1, anchor.left - 1),
        end=_CORNER.format(anchor.bottom, anchor.right),
        shape=max((int(shape.get("id", 0)) for shape in root.iter("{*}cNvPr")), default=1) + 1,
        link=package.add(drawing, "chart", part, xml, _CHART_TYPE),
    )
    root.append(parse(placed.encode()))
    properties = next(root[-1].iter("{*}cNvPr"))
    properties.set("name", printable(name))
    properties.set("descr", printable(chart.title))


def move_chart(document: LoadedFile, chart: ChartInfo, rows: int, columns: int) -> None:
    """Move a chart down and to the right, at the same size. One in a group stays."""
    drawing = _drawing_of(document, document.workbook.sheet(chart.sheet))
    parts = document.package.related(drawing, "chart")
    for frame in document.package.edit(drawing).iterfind("*/{*}graphicFrame"):
        if parts.get(chart_link(frame)) == chart.part:
            for tag, steps in (("row", rows), ("col", columns)):
                for place in frame.iterfind(f"../*/{{*}}{tag}"):
                    place.text = str(int(place.text or 0) + steps)


def remove_chart(document: LoadedFile, chart: ChartInfo) -> None:
    """Remove a chart with its parts, and the sheet's drawing if that leaves it empty."""
    package = document.package
    sheet = document.workbook.sheet(chart.sheet)
    drawing = _drawing_of(document, sheet)
    root, parts = package.edit(drawing), package.related(drawing, "chart")
    for frame in root.findall(".//{*}graphicFrame"):
        if parts.get(chart_link(frame)) == chart.part:
            holder = next(frame.iterancestors())  # its anchor, or a group that the user made
            if holder.getparent() is root:
                root.remove(holder)
            else:
                holder.remove(frame)
    for kind in ("chartStyle", "chartColorStyle", "chartUserShapes"):  # Excel adds these
        for part in package.related(chart.part, kind).values():
            package.remove(part)
    package.remove(chart.part)
    if not len(root):
        package.remove(drawing)
        document.frame(sheet).remove(child(document.frame(sheet), "drawing"))


def _drawing_of(document: LoadedFile, sheet: Sheet) -> str:
    """The sheet's one drawing part, which holds its charts and pictures, added if need be."""
    package, owner = document.package, document.part_of(sheet)
    link = child(document.frame(sheet), "drawing")
    drawing = package.related(owner, "drawing").get(link.get(RELATIONSHIP_ID, ""))
    if drawing is None:
        drawing = package.free_name("xl/drawings/drawing{}.xml")
        empty = f"<xdr:wsDr {_NAMESPACES}/>".encode()
        link.set(RELATIONSHIP_ID, package.add(owner, "drawing", drawing, empty, _DRAWING_TYPE))
    return drawing
