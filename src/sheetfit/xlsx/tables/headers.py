"""Keeping a table's column names the same as its header cells, as Excel does while you type."""

from functools import partial
from itertools import count

from sheetfit.engine.model.names import Table
from sheetfit.engine.model.runs import Formula
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Node, TableReference, transform
from sheetfit.values import Value
from sheetfit.xlsx.package import Package
from sheetfit.xlsx.tables.parts import part_of, table_parts

_LONGEST_NAME = 255


def keep_in_step(package: Package, workbook: Workbook, table: Table, is_new: bool) -> None:
    """Make the header cells distinct texts, name the columns after them, and update formulas."""
    header = table.area._replace(bottom=table.area.top)
    if not table.header_rows or not (is_new or any(map(header.overlap, table.sheet.edited))):
        return
    old = (*table.columns, *[""] * header.width)[: header.width]
    names = _distinct_names(workbook.values(table.sheet, header)[0], old if is_new else ())
    workbook.write(table.sheet, header, [names])
    if tuple(names) != table.columns:
        renames = {was.lower(): name for was, name in zip(old, names) if was != name}
        _rename_everywhere(package, workbook, table, renames)
        workbook.set_table(table._replace(columns=tuple(names)))


def _distinct_names(cells: list[Value], defaults: tuple[str, ...]) -> list[str]:
    names: dict[str, str] = {}
    for place, cell in enumerate(cells):
        name = _as_text(cell)[:_LONGEST_NAME] or "".join(defaults[place : place + 1])
        stem, numbers = (name, count(2)) if name else ("Column", count(1))
        while not name or name.lower() in names:
            name = f"{stem}{next(numbers)}"
        names[name.lower()] = name
    return list(names.values())


def _as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value or "")


def _rename_everywhere(
    package: Package, workbook: Workbook, table: Table, renames: dict[str, str]
) -> None:
    def renamed(text: str, is_inside: bool = False) -> str:
        try:
            tree = parse(text) if "[" in text else None
        except FormulaError:
            return text
        new = tree and transform(tree, partial(_renamed, table, renames, is_inside))
        return to_file(new) if new and new != tree else text

    for sheet in workbook.sheets:
        for run in sheet.runs:
            old = run.formula
            is_inside = sheet is table.sheet and table.area.holds(old.row, old.column)
            if (text := renamed(old.text, is_inside)) != old.text:
                run.formula = Formula(text, old.row, old.column, old.mode)
                is_solid = run.bounds.size == run.size and run.owned().all()
                sheet.edited += [run.bounds] if is_solid else [Area.cell(*at) for at in run.cells()]
    for name in list(workbook.names.defined.values()):
        if (text := renamed(name.text)) != name.text:
            workbook.define(name._replace(text=text))
    own_part = part_of(package, table)
    for part in table_parts(package):
        for formula in package.xml(part).findall("{*}tableColumns/*/*"):
            if formula.text and (text := renamed(formula.text, part == own_part)) != formula.text:
                package.edit(part)
                formula.text = text


def _renamed(table: Table, renames: dict[str, str], is_inside: bool, node: Node) -> Node:
    """Inside the table, a reference need not name it."""
    if type(node) is not TableReference:
        return node
    is_own = is_inside if node.table is None else node.table.lower() == table.name.lower()
    if not is_own:
        return node
    first, last = (c and renames.get(c.lower(), c) for c in (node.first_column, node.last_column))
    return node._replace(table=table.name, first_column=first, last_column=last)
