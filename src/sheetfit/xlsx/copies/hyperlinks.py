"""Hyperlinks, which often repeat their cell's text, as that of an e-mail address does."""

from urllib.parse import unquote

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, Element
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.parts.sheet_part import SheetPart


def remove_stale_links(package: Package, workbook: Workbook, part: SheetPart) -> None:
    """Remove the links of cleared cells, and those that spell out a text that was replaced."""
    holder = part.frame.find("{*}hyperlinks") if part.came_with_hyperlinks else None
    if holder is None:
        return
    targets, freed = package.external_targets(part.part), set()
    for link in list(holder):
        key = link.get(RELATIONSHIP_ID, "")
        if _is_stale(workbook, part, link, targets.get(key, "")):
            holder.remove(link)
            freed.add(key)
    freed = (freed & targets.keys()) - {link.get(RELATIONSHIP_ID) for link in holder}
    if freed:
        package.unrelate(part.part, freed)
    if not len(holder):  # Excel repairs a file with an empty list
        part.frame.remove(holder)


def _is_stale(workbook: Workbook, part: SheetPart, link: Element, target: str) -> bool:
    try:
        row, column, *_ = Area.parse(link.get("ref", ""))
    except ValueError:
        return False
    if part.sheet.run_at(row, column):
        return False
    old = workbook.texts.unbox(part.sheet.saved.get(row, column))
    new = workbook.texts.unbox(part.sheet.values.get(row, column))
    if old is None or old == new:
        return False
    link_text = f"{unquote(target)} {link.get('display', '')}".lower()
    return new is None or (isinstance(old, str) and old.lower() in link_text)
