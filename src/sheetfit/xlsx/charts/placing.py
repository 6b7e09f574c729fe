"""Putting a chart on a sheet and taking it off. The sheet's other charts are not touched."""

from lxml import etree

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx.charts.caches import printable
from sheetfit.xlsx.charts.description import Chart, ChartInfo
from sheetfit.xlsx.charts.reading import chart_link
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.markup import RELATIONSHIP_ID, RELATIONSHIPS
from sheetfit.xlsx.ordering import child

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


def add_chart(document: Document, sheet: Sheet, chart: Chart, anchor: Area, name: str) -> None:
    """The chart covers the anchor's cells. `charts_in` finds it again by its name."""
    from sheetfit.xlsx.charts.building import chart_xml

    package, xml = document.package, chart_xml(document, chart)
    part = package.free_name("xl/charts/chart{}.xml")
    package.write(part, xml, _CHART_TYPE)
    drawing = _drawing_of(document, sheet)
    root = package.edit(drawing)
    placed = _ANCHOR.format(
        start=_CORNER.format(anchor.top - 1, anchor.left - 1),
        end=_CORNER.format(anchor.bottom, anchor.right),
        shape=max((int(shape.get("id", 0)) for shape in root.iter("{*}cNvPr")), default=1) + 1,
        link=package.relate(drawing, "chart", part),
    )
    root.append(element := etree.fromstring(placed))
    about = next(element.iter("{*}cNvPr"))
    about.set("name", printable(name))
    about.set("descr", printable(chart.title))


def remove_chart(document: Document, chart: ChartInfo) -> None:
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


def _drawing_of(document: Document, sheet: Sheet) -> str:
    """A sheet has at most one drawing, which holds all its charts and pictures."""
    package, owner = document.package, document.part_of(sheet)
    link = child(document.frame(sheet), "drawing")
    drawing = package.related(owner, "drawing").get(link.get(RELATIONSHIP_ID, ""), "")
    if drawing not in package:
        drawing = package.free_name("xl/drawings/drawing{}.xml")
        package.write(drawing, f"<xdr:wsDr {_NAMESPACES}/>".encode(), _DRAWING_TYPE)
        link.set(RELATIONSHIP_ID, package.relate(owner, "drawing", drawing))
    return drawing
