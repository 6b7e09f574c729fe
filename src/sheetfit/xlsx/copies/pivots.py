"""Pivot tables whose source has changed. Only Excel can redo them, so it is asked to."""

from contextlib import suppress

from sheetfit.errors import SheetfitError
from sheetfit.formula.parser import parse
from sheetfit.formula.tree import Name
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, Element
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.copies.edits import Edits
from sheetfit.xlsx.parts import workbook_part


def refresh_on_opening(package: Package, edits: Edits) -> list[Message]:
    """Mark each pivot cache whose source has changed, and give a note for each of its tables."""
    stale = set()
    for part in cache_parts(package):
        if any(_has_changed(source, edits) for source in sources_in(package.xml(part))):
            _discard_cached_data(package, part, edits.removed_texts)
            stale.add(part)
    if not stale:
        return []
    return [
        Message("xlsx.stale_pivot", name=package.xml(table).get("name"), sheet=tab.name)
        for tab in workbook_part.tabs(package)
        if tab.part
        for table in package.related(tab.part, "pivotTable").values()
        if package.find("pivotCacheDefinition", table) in stale
    ]


def cache_parts(package: Package) -> list[str]:
    return list(package.related(package.workbook_part, "pivotCacheDefinition").values())


def sources_in(definition: Element) -> list[Element]:
    """The ranges in this workbook that a pivot cache is made from."""
    sources = definition.iter("{*}worksheetSource", "{*}rangeSet")
    return [source for source in sources if not source.get(RELATIONSHIP_ID)]


def _has_changed(source: Element, edits: Edits) -> bool:
    """True if an edit has changed the table, range or name that a pivot cache is made from."""
    workbook, text = edits.workbook, source.get("name") or source.get("ref", "")
    if table := workbook.names.tables.get(text.lower()):
        return edits.has_changed(table.sheet, table.area)
    with suppress(SheetfitError):
        title = markup.decode_controls(source.get("sheet", ""))
        sheet = workbook.sheet(title) if title else workbook.sheets[0]
        with suppress(SheetfitError):
            return edits.has_changed(*workbook.names.locate(text, sheet))
        name = parse(text)
        if type(name) is Name and workbook.names.meaning(name, sheet):
            return workbook.is_edited  # a name such as OFFSET(...) may stand for any cells
    return False


def _discard_cached_data(package: Package, part: str, removed: set[str]) -> None:
    """Remove a cache's records and removed texts, and ask Excel to refresh it on opening."""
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
                placeholder = f"(removed {number})"
                while placeholder in taken:
                    placeholder += "'"
                item.set("v", placeholder)
