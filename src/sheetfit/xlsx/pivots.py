"""Pivot tables whose source has changed. Only Excel can redo them, so it is asked to."""

from contextlib import suppress

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Name
from sheetfit.xlsx import markup, workbook_part
from sheetfit.xlsx.edits import Edits
from sheetfit.xlsx.markup import RELATIONSHIP_ID, Element
from sheetfit.xlsx.package import Package


def refresh_on_opening(package: Package, edits: Edits) -> list[str]:
    """Mark each pivot cache whose source has changed, and give a note for each of its tables."""
    stale = [
        part
        for part in package.related(package.workbook_part, "pivotCacheDefinition").values()
        if any(_has_changed(source, edits) for source in _sources(package.xml(part)))
    ]
    for part in stale:
        _mark(package, part, edits.removed_texts)
    return [
        f"The data of the pivot table {package.xml(table).get('name')} on {tab.name} have "
        "changed. It is set to refresh when Excel opens the file, and shows old figures until then"
        for tab in (workbook_part.tabs(package) if stale else ())
        if tab.part
        for table in package.related(tab.part, "pivotTable").values()
        if set(package.related(table, "pivotCacheDefinition").values()) & set(stale)
    ]


def _sources(definition: Element) -> list[Element]:
    """The ranges in this workbook that a pivot cache is made from."""
    sources = definition.iter("{*}worksheetSource", "{*}rangeSet")
    return [source for source in sources if not source.get(RELATIONSHIP_ID)]


def _has_changed(source: Element, edits: Edits) -> bool:
    workbook = edits.workbook
    if cells := _cells(source, workbook):
        return edits.has_changed(*cells)
    # A name such as OFFSET(...) may stand for any cells.
    with suppress(SheetfitError):
        name = parse(source.get("name", ""))
        if type(name) is Name and workbook.names.meaning(name, _home(source, workbook)):
            return workbook.is_edited
    return False


def _cells(source: Element, workbook: Workbook) -> tuple[Sheet, Area] | None:
    try:
        text = source.get("name") or source.get("ref", "")
        if table := workbook.names.tables.get(text.lower()):
            return table.sheet, table.area
        return workbook.names.locate(text, _home(source, workbook))
    except SheetfitError:
        return None


def _home(source: Element, workbook: Workbook) -> Sheet:
    name = source.get("sheet")
    return workbook.sheet(markup.decode_controls(name)) if name else workbook.sheets[0]


def _mark(package: Package, part: str, removed: set[str]) -> None:
    """As Excel saves a pivot table without its source data, which here is the old data."""
    definition = package.edit(part)
    definition.attrib.update({"refreshOnLoad": "1", "saveData": "0", "missingItemsLimit": "0"})
    definition.attrib.pop(RELATIONSHIP_ID, "")
    for records in package.related(part, "pivotCacheRecords").values():
        package.remove(records)
    # Tables refer to items by number, and no two items of a field may be alike.
    for items in definition.iter("{*}sharedItems", "{*}groupItems"):
        taken = {item.get("v") for item in items}
        for number, item in enumerate(items, 1):
            is_text = markup.local_name(item.tag) == "s"
            if is_text and markup.decode_controls(item.get("v", "")) in removed:
                stand_in = f"(removed {number})"
                while stand_in in taken:
                    stand_in += "'"
                item.set("v", stand_in)
