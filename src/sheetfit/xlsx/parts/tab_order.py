"""Moving and removing a package's sheets. No formula is rewritten, and no workbook is loaded."""

from sheetfit.xlsx.container import markup, schema_order
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID
from sheetfit.xlsx.container.package import CONTENT_TYPES, Package
from sheetfit.xlsx.parts.workbook_part import active_tab


def arrange_tabs(package: Package, order: list[int], active: int | None = None) -> None:
    """Keep the tabs with these numbers, in this order. `active` is the one to open on."""
    main = package.workbook_part
    root, parts = package.edit(main), package.related(main)
    sheets = schema_order.child(root, "sheets")
    entries, active = list(sheets), active_tab(package) if active is None else active
    sheets[:] = [entries[number] for number in order]
    new_numbers = {str(old): str(new) for new, old in enumerate(order)}
    for name in root.findall("{*}definedNames/*[@localSheetId]"):
        if number := new_numbers.get(name.get("localSheetId", "")):
            name.set("localSheetId", number)
        else:
            schema_order.child(root, "definedNames").remove(name)
    views = schema_order.child(root, "bookViews")
    for view in list(views) or [markup.add(views, "workbookView")]:
        view.set("activeTab", new_numbers.get(str(active), "0"))
        view.attrib.pop("firstSheet", "")
    if gone := [entry for number, entry in enumerate(entries) if number not in order]:
        for entry in gone:
            package.remove(parts.get(entry.get(RELATIONSHIP_ID, ""), ""))
        package.remove(package.find("calcChain") or "")
        remove_unreachable_parts(package)


def remove_unreachable_parts(package: Package) -> None:
    """Remove the parts that no chain of relationships leads to."""
    reached = [""]
    for part in reached:
        reached += set(package.related(part).values()).difference(reached)
    for part in package:
        if part not in reached and part != CONTENT_TYPES and not part.endswith(".rels"):
            package.remove(part)
