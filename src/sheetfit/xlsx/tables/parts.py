"""Table parts: reading them, and saving the tables that are new or have changed."""

from collections.abc import Iterator
from contextlib import suppress

from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx import markup, ordering
from sheetfit.xlsx.markup import RELATIONSHIP_ID, SPREADSHEET, Element
from sheetfit.xlsx.package import SPREADSHEET_TYPE, Package
from sheetfit.xlsx.parts.sheet_part import SheetPart

_EMPTY_TABLE = (
    f'<table xmlns="{SPREADSHEET}"><autoFilter/><tableColumns/>'
    '<tableStyleInfo name="TableStyleMedium2" showRowStripes="1"/></table>'
)


def tables_in(package: Package, sheet_part: SheetPart) -> Iterator[tuple[Table, str]]:
    """Each table on the sheet, with its part."""
    for part in package.related(sheet_part.part, "table").values():
        try:
            yield _read(package.xml(part), sheet_part.sheet), part
        except ValueError:
            raise package.damaged("xlsx.bad_table", part=part) from None


def attribute_text(text: str) -> str:
    """Text escaped for an attribute, where a line break would become a space."""
    return markup.encode_controls(text).replace("\n", "_x000a_")


def is_filtered(package: Package, part: str) -> bool:
    return package.xml(part).find("{*}autoFilter/{*}filterColumn") is not None


def save_table(package: Package, sheet_part: SheetPart, table: Table) -> str:
    """Update the table's part if the table has changed, or add one if it is new; return it."""
    for old, part in tables_in(package, sheet_part):
        if old.name.lower() == table.name.lower():
            if old != table:
                _update(package.edit(part), table)
            return part
    sheets = package.related(package.workbook_part, "worksheet").values()
    others = [part for sheet in sheets for part in package.related(sheet, "table").values()]
    taken = [int(package.xml(part).get("id", "0")) for part in others]
    part = package.free_name("xl/tables/table{}.xml")
    content_type = SPREADSHEET_TYPE.format("table")
    key = package.add(sheet_part.part, "table", part, _EMPTY_TABLE.encode(), content_type)
    root = package.edit(part)
    root.attrib.update({"id": str(max(taken, default=0) + 1), "name": table.name})
    _update(root, table)
    listing = ordering.child(sheet_part.frame, "tableParts")
    markup.add_counted(listing, "tablePart").set(RELATIONSHIP_ID, key)
    return part


def _read(root: Element, sheet: Sheet) -> Table:
    columns = root.findall("{*}tableColumns/*")
    return Table(
        root.get("displayName") or root.get("name", ""),
        sheet,
        Area.parse(root.get("ref", "")),
        tuple(markup.decode_controls(column.get("name", "")) for column in columns),
        int(root.get("headerRowCount", "1")),
        int(root.get("totalsRowCount", "0")),
    )


def _update(root: Element, table: Table) -> None:
    root.attrib.update({"displayName": table.name, "ref": str(table.area)})
    for key, count, usual in (
        ("headerRowCount", table.header_rows, 1),
        ("totalsRowCount", table.totals_rows, 0),
    ):
        if count != int(root.get(key, usual)):
            root.set(key, str(count))
    for filtering in root.findall("{*}autoFilter"):
        filtering.set("ref", str(table.area._replace(bottom=table.data.bottom)))
        if not table.header_rows:
            root.remove(filtering)
    for sorting in root.iter("{*}sortState", "{*}sortCondition"):
        with suppress(ValueError):
            old = Area.parse(sorting.get("ref", ""))
            right = table.area.right if sorting.tag.endswith("State") else old.right
            sorting.set("ref", str(old._replace(bottom=table.data.bottom, right=right)))
    for listing in root.findall("{*}tableColumns"):
        del listing[len(table.columns) :]
        last_id = max((int(column.get("id", "0")) for column in listing), default=0)
        for number in range(len(table.columns) - len(listing)):
            markup.add(listing, "tableColumn", id=last_id + number + 1)
        for column, name in zip(listing, table.columns):
            column.set("name", attribute_text(name))
        listing.set("count", str(len(listing)))
