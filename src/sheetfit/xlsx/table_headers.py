"""Keeping a table's column names the same as its header cells, as Excel does while you type."""

from functools import partial
from itertools import count
from typing import NamedTuple

from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Node, TableReference, transform
from sheetfit.values import Value
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.references import ReferenceSite, rewrite_references

_LONGEST_NAME = 255


def update_headers(document: LoadedFile, table: Table, is_new: bool) -> None:
    """Make the header cells distinct texts, name the columns after them, and update formulas."""
    workbook, header = document.workbook, table.area._replace(bottom=table.area.top)
    if not table.header_rows or not (is_new or any(map(header.overlap, table.sheet.edited))):
        return
    old = (*table.columns, *[""] * header.width)[: header.width]
    names = _distinct_names(workbook.values(table.sheet, header)[0], old if is_new else ())
    workbook.write(table.sheet, header, [list(names)])
    if tuple(names) != table.columns:
        renames = {was.lower(): name for was, name in zip(old, names) if was != name}
        rewrite_references(document, _ColumnRenames(table, renames), is_renaming=True)
        workbook.set_table(table._replace(columns=tuple(names)))


def _distinct_names(cells: list[Value], defaults: tuple[str, ...]) -> list[str]:
    """Column names for the header cells: all text, none empty, and no two alike."""
    names: dict[str, str] = {}
    for place, cell in enumerate(cells):
        name = _as_text(cell)[:_LONGEST_NAME]
        if not name and defaults:
            name = defaults[place]
        stem, numbers = (name, count(2)) if name else ("Column", count(1))
        while not name or name.lower() in names:
            name = f"{stem}{next(numbers)}"
        names[name.lower()] = name
    return list(names.values())


def _as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value or "")


class _ColumnRenames(NamedTuple):
    """The reference mapping that gives a table's columns new names."""

    table: Table
    names: dict[str, str]  # by the old name in lower case

    def area(self, sheet: Sheet, area: Area) -> Area:
        return area

    def formulas(self, trees: list[Node], site: ReferenceSite) -> list[Node]:
        is_inside = False
        if site.sheet is self.table.sheet and site.cells:
            is_inside = self.table.area.holds(site.cells.top, site.cells.left)
        return [transform(tree, partial(self._renamed, is_inside)) for tree in trees]

    def cannot_rewrite(self, text: str, site: ReferenceSite) -> None:
        """A formula that cannot be parsed stays as it is."""

    def _renamed(self, is_inside: bool, node: Node) -> Node:
        if type(node) is not TableReference:
            return node
        # Inside the table, a reference need not name it.
        is_own = is_inside if node.table is None else node.table.lower() == self.table.name.lower()
        if not is_own:
            return node
        first, last = map(self._new_name, (node.first_column, node.last_column))
        return node._replace(table=self.table.name, first_column=first, last_column=last)

    def _new_name(self, column: str | None) -> str | None:
        return self.names.get(column.lower(), column) if column else column
