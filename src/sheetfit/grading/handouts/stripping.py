"""Stripping a package to what is known to be harmless: cells, styles, tables and chosen shapes.

All else may hold a copy of an answer: caches, comments, rules, names, links and properties.
"""

from collections.abc import Callable, Container

from lxml import etree

from sheetfit.formula.address import Area
from sheetfit.xlsx.charts.reading import anchor_area, shape_text
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, RELATIONSHIPS, Element, local_name
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.container.schema_order import put_in_order
from sheetfit.xlsx.parts import workbook_part
from sheetfit.xlsx.parts.tab_order import arrange_tabs, remove_unreachable_parts

_OF_A_WORKBOOK = frozenset(("workbookPr", "bookViews", "sheets", "definedNames", "calcPr"))
_OF_A_SHEET = frozenset(
    """sheetPr dimension sheetViews sheetFormatPr cols sheetData autoFilter mergeCells
    dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks
    drawing tableParts""".split()  # noqa: SIM905
)
_TIES_OF_A_TABLE = ("tableType", "connectionId", "queryTableFieldId", "uniqueName")
# Whether a shape stays, by its sheet, its cells, its kind and its text.
ShapeTest = Callable[[str, Area, str, str], bool]


def strip(
    package: Package, sheets: Container[str], names: Container[str], keeps_shape: ShapeTest
) -> None:
    """Keep only these worksheets, the defined names with these texts, and the shapes that pass."""
    tabs = workbook_part.tabs(package)
    kept = [number for number, tab in enumerate(tabs) if tab.part and tab.name in sheets]
    arrange_tabs(package, kept, active=kept[0])
    main = package.workbook_part
    _keep_links(package, "", ("officeDocument",))
    _keep_links(package, main, ("worksheet", "styles", "theme", "sharedStrings", "sheetMetadata"))
    root = package.edit(main)
    for entries in root.iterfind("{*}definedNames"):
        entries[:] = [e for e in entries if e.text in names and e.get("hidden") is None]
    _keep_children(root, _OF_A_WORKBOOK)
    workbook_part.calculate_on_opening(package, False)
    parts = {tabs[number].name: tabs[number].part or "" for number in kept}
    for name, part in parts.items():
        _strip_sheet(package, name, part, keeps_shape)
    for view in package.edit(next(iter(parts.values()))).iterfind("{*}sheetViews/*"):
        view.set("tabSelected", "1")
    for styles in package.related(main, "styles").values():
        for font in package.edit(styles).iter("{*}font"):  # openpyxl's order is not the schema's
            put_in_order(font)
    _drop_unused_texts(package, list(parts.values()))
    remove_unreachable_parts(package)


def _strip_sheet(package: Package, name: str, part: str, keeps_shape: ShapeTest) -> None:
    """Remove from a worksheet's part all but the elements that are known to be harmless."""
    root = package.edit(part)
    _keep_links(package, part, ("drawing", "table"))
    for drawing in package.related(part, "drawing").values():
        if not _strip_drawing(package, name, drawing, keeps_shape):
            package.remove(drawing)
            etree.strip_elements(root, "{*}drawing")
    for table in package.related(part, "table").values():
        _keep_links(package, table, ())
        _strip_table(package.edit(table))
    for rules in root.iterfind("{*}dataValidations"):
        # A list of choices gives nothing away, but a rule that an answer must meet does.
        rules[:] = [rule for rule in rules if _is_a_list_of_choices(rule)]
        rules.set("count", str(len(rules)))
    for links in root.iterfind("{*}hyperlinks"):
        links[:] = [
            link for link in links if link.get(RELATIONSHIP_ID) in package.external_targets(part)
        ]
    for element in root.iterfind("{*}pageSetup"):
        for of_the_printer in (RELATIONSHIP_ID, "horizontalDpi", "verticalDpi", "copies"):
            element.attrib.pop(of_the_printer, "")
    for view in root.iterfind("{*}sheetViews/*"):
        view.attrib.pop("tabSelected", "")
        view.attrib.pop("topLeftCell", "")
        view[:] = [child for child in view if local_name(child.tag) == "pane"]
    for cell in root.iterfind("{*}sheetData/*/*[@vm]"):
        del cell.attrib["vm"]
    _keep_children(root, _OF_A_SHEET)


def _is_a_list_of_choices(rule: Element) -> bool:
    choices = rule.findtext("{*}formula1") or ""
    return rule.get("type") == "list" and choices.startswith(('"', "$"))


def _strip_table(table: Element) -> None:
    for element in (table, *table.iterfind("{*}tableColumns/*")):
        for attribute in (*_TIES_OF_A_TABLE, "totalsRowFunction"):
            element.attrib.pop(attribute, "")
        if element is not table:
            element[:] = []  # its formulas


def _strip_drawing(package: Package, sheet: str, part: str, keeps_shape: ShapeTest) -> bool:
    """Remove the shapes that do not pass, and the trendlines of charts. True if any is left."""
    root = package.edit(part)
    root[:] = [a for a in root if keeps_shape(sheet, anchor_area(a), _kind(a), shape_text(a))]
    attributes = (pair for element in root.iter() for pair in element.items())
    used = {value for name, value in attributes if RELATIONSHIPS in name}
    if unused := package.related(part).keys() - used:
        package.unrelate(part, unused)
    for chart in package.related(part, "chart").values():
        _keep_links(package, chart, ("chartStyle", "chartColorStyle", "themeOverride", "image"))
        space = package.edit(chart)
        for parent in (space, *space.iter("{*}ser")):
            parent[:] = [c for c in parent if local_name(c.tag) not in ("trendline", "userShapes")]
    return len(root) > 0


def _kind(anchor: Element) -> str:
    """A shape's kind: "chart", "picture", "text", or "linked" if it shows a cell."""
    tags = {local_name(element.tag) for element in anchor.iter()}
    if "graphicFrame" in tags:
        return "chart"
    if tags & {"pic", "contentPart"}:
        return "picture"
    return "linked" if any(shape.get("textlink") for shape in anchor.iter("{*}sp")) else "text"


def _drop_unused_texts(package: Package, sheets: list[str]) -> None:
    part = package.find("sharedStrings")
    if part is None:
        return
    root = package.edit(part)
    texts, numbers = root.findall("{*}si"), dict[int, int]()
    for sheet in sheets:
        for value in package.edit(sheet).iterfind("{*}sheetData/*/*[@t='s']/{*}v"):
            if value.text:
                value.text = str(numbers.setdefault(int(value.text), len(numbers)))
    root[:] = [texts[number] for number in numbers]
    root.attrib.clear()


def _keep_children(parent: Element, tags: Container[str]) -> None:
    """Keep the children with these tags, but no list that is now empty, which Excel refuses."""
    lists = ("definedNames", "dataValidations", "hyperlinks")
    for child in list(parent):  # lxml would take quadratic time to put a sheet's cells back
        tag = local_name(child.tag)
        if tag not in tags or (tag in lists and not len(child)):
            parent.remove(child)


def _keep_links(package: Package, part: str, kinds: tuple[str, ...]) -> None:
    wanted = {key for kind in kinds for key in package.related(part, kind)}
    if unwanted := package.related(part).keys() - wanted:
        package.unrelate(part, unwanted)
