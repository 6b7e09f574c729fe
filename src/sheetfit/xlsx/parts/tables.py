"""Table parts: reading them, and keeping their areas, columns and totals true to the cells."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import Call, Constant, Node, TableReference
from sheetfit.xlsx.container import markup, schema_order
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, SPREADSHEET, Element
from sheetfit.xlsx.container.package import SPREADSHEET_TYPE, Package
from sheetfit.xlsx.parts.sheet_part import SheetPart

_EMPTY_TABLE = (
    f'<table xmlns="{SPREADSHEET}"><autoFilter/><tableColumns/>'
    '<tableStyleInfo name="TableStyleMedium2" showRowStripes="1"/></table>'
)
# SUBTOTAL's first argument, for the functions that a totals row offers.
_TOTALS_FUNCTIONS = {
    101: "average",
    102: "countNums",
    103: "count",
    104: "max",
    105: "min",
    107: "stdDev",
    109: "sum",
    110: "var",
}
_CALCULATED, _TOTALS = "calculatedColumnFormula", "totalsRowFormula"


def tables_in(package: Package, sheet_part: SheetPart) -> Iterator[tuple[Table, str]]:
    """Each table on the sheet, with its part."""
    for part in package.related(sheet_part.part, "table").values():
        try:
            yield _read(package.xml(part), sheet_part.sheet), part
        except ValueError:
            raise package.damaged("xlsx.bad_table", part=part) from None


def _attribute_text(text: str) -> str:
    """Text escaped for an attribute, where a line break would become a space."""
    return markup.encode_controls(text).replace("\n", "_x000a_")


def is_filtered(package: Package, part: str) -> bool:
    return package.xml(part).find("{*}autoFilter/{*}filterColumn") is not None


def save_table(package: Package, sheet_part: SheetPart, workbook: Workbook, table: Table) -> None:
    """Bring the table's part up to date. One that is still true keeps its bytes."""
    edited = [area for area in table.sheet.edited if area.overlap(table.area)]
    part = _save_definition(package, sheet_part, table)
    if not edited:
        return
    root = package.xml(part)
    before = markup.serialized(root)
    for column, element in enumerate(root.findall("{*}tableColumns/*"), table.area.left):
        cells = table.data._replace(left=column, right=column)
        if any(map(cells.overlap, edited)):
            _describe_calculation(table, cells, element)
        if table.totals_rows and any(area.holds(table.area.bottom, column) for area in edited):
            _describe_total(workbook, table, column, element)
    if markup.serialized(root) != before:
        package.edit(part)


def _save_definition(package: Package, sheet_part: SheetPart, table: Table) -> str:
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
    listing = schema_order.child(sheet_part.frame, "tableParts")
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
    """Write a table's name, area, filter, sort range and columns into its part."""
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
            column.set("name", _attribute_text(name))
        listing.set("count", str(len(listing)))


# Calculated columns and totals


def _describe_calculation(table: Table, cells: Area, element: Element) -> None:
    """Set the column's formula: that of most cells, or the old one while any cell has it."""
    ids = table.sheet.run_ids(cells)
    counts: Counter[str] = Counter()
    modes: dict[str, Mode] = {}
    for run in table.sheet.runs_in(cells):
        text = run.formula.text_at(cells.top, cells.left)
        counts[text] += 1 if run.size == 1 else int(np.count_nonzero(ids == run.id))
        modes[text] = run.formula.mode
    old = element.findtext("{*}" + _CALCULATED)
    commonest = max(counts, key=counts.__getitem__, default=None)
    if commonest is not None and 2 * counts[commonest] > cells.height and "#REF!" not in commonest:
        if old is None or _tree(old) != _tree(commonest):
            _set_formula(element, _CALCULATED, commonest, modes[commonest])
    elif old is not None and _tree(old) not in map(_tree, counts):
        _set_formula(element, _CALCULATED, None)


def _describe_total(workbook: Workbook, table: Table, column: int, element: Element) -> None:
    """Write the function, formula or label of a column's totals cell into its element."""
    row, name = table.area.bottom, table.columns[column - table.area.left]
    run, function, label = table.sheet.run_at(row, column), None, None
    if run:
        text = run.formula.text_at(row, column)
        function = _offered_function(_tree(text), name) or "custom"
        _set_formula(element, _TOTALS, text if function == "custom" else None, run.formula.mode)
    else:
        _set_formula(element, _TOTALS, None)
        value = workbook.value(table.sheet, row, column)
        if isinstance(value, str):
            label = _attribute_text(value)
    for key, setting in (("totalsRowFunction", function), ("totalsRowLabel", label)):
        if setting is not None:
            element.set(key, setting)
        else:
            element.attrib.pop(key, "")


def _offered_function(tree: Node | str, column: str) -> str | None:
    """The totals row's name for the formula, if it is a SUBTOTAL of this column."""
    match tree:
        case Call("SUBTOTAL", (Constant(float(code)), TableReference(_, (), first, last))):
            if str(first).lower() == str(last).lower() == column.lower():
                return _TOTALS_FUNCTIONS.get(int(code))
    return None


def _set_formula(element: Element, tag: str, text: str | None, mode: Mode = Mode.PLAIN) -> None:
    for old in element.findall("{*}" + tag):
        element.remove(old)
    if text is None:
        return
    formula = markup.add(element, tag)
    if mode is not Mode.PLAIN:
        formula.set("array", "1")
    formula.text = text
    follows = tag == _TOTALS and element.find("{*}" + _CALCULATED) is not None
    element.insert(int(follows), formula)  # the schema has the two first, in this order


def _tree(text: str) -> Node | str:
    """The formula's tree, or its text if that cannot be parsed."""
    try:
        return parse(text)
    except FormulaError:
        return text
