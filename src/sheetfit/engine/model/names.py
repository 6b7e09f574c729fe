"""What the words in a formula stand for: sheets, defined names and tables."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sheetfit.engine.model.links import Links
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import Constant, Name, Node, Reference, TableReference
from sheetfit.values import Error

_NAMES_IN_A_ROW = 8  # a name may stand for another, or in a circle for itself


class Table(NamedTuple):
    """An Excel table."""

    name: str
    sheet: Sheet
    area: Area  # with its header and totals rows
    columns: tuple[str, ...]
    header_rows: int = 1
    totals_rows: int = 0

    @property
    def data(self) -> Area:
        top, bottom = self.area.top + self.header_rows, self.area.bottom - self.totals_rows
        return self.area._replace(top=top, bottom=bottom)


class DefinedName(NamedTuple):
    """A defined name, for the whole workbook or for one sheet."""

    name: str
    text: str  # as files spell it; relative references are written for A1
    sheet: Sheet | None = None  # the one sheet that it is known on


class Names:
    """A workbook's sheets, defined names, tables and links, found without regard to case."""

    def __init__(self) -> None:
        self.sheets: dict[str, Sheet] = {}
        self.defined: dict[tuple[Sheet | None, str], DefinedName] = {}
        self.tables: dict[str, Table] = {}
        self.links = Links()

    def __iter__(self) -> Iterator[str]:
        yield from (defined.name for defined in self.defined.values())
        yield from (table.name for table in self.tables.values())

    def copy_from(self, other: "Names", copies: dict[Sheet, Sheet]) -> None:
        """Take over another workbook's names, for the copies of its sheets."""
        self.links = other.links
        self.sheets = {key: copies[sheet] for key, sheet in other.sheets.items()}
        self.tables = {key: t._replace(sheet=copies[t.sheet]) for key, t in other.tables.items()}
        for (sheet, word), name in other.defined.items():
            scope = copies[sheet] if sheet else None
            self.defined[scope, word] = name._replace(sheet=scope)

    def sheet(self, name: str) -> Sheet:
        if (sheet := self.sheets.get(name.lower())) is None:
            known = ", ".join(sheet.name for sheet in self.sheets.values())
            raise SheetfitError("engine.no_sheet", name=name, sheets=known)
        return sheet

    def sheets_of(self, reference: Reference, home: Sheet) -> list[Sheet]:
        """The sheets that a reference is to: none if one is missing, several for Jan:Dec!A1."""
        if reference.sheet is None:
            return [home]
        first = self.sheets.get(reference.sheet.lower())
        last = self.sheets.get(reference.last_sheet.lower()) if reference.last_sheet else first
        if first is None or last is None:
            return []
        if first is last:
            return [first]
        low, high = sorted((first.index, last.index))
        return [sheet for sheet in self.sheets.values() if low <= sheet.index <= high]

    def meaning(self, name: Name, home: Sheet) -> Node | None:
        """A defined name's formula, or the reference that a table's name stands for."""
        scope = home if name.sheet is None else self.sheets.get(name.sheet.lower())
        word = name.name.lower()
        if defined := self.defined.get((scope, word)) or self.defined.get((None, word)):
            return parse(defined.text)
        return TableReference(name.name) if word in self.tables else None

    def locate(self, text: str, home: Sheet) -> tuple[Sheet, Area]:
        """The cells that a person means by an address, a defined name or a table reference."""
        prefix, _, rest = text.strip().removeprefix("=").rpartition("!")
        if prefix:  # its quotes are easily lost in a shell
            quoted = prefix[0] == prefix[-1] == "'"
            home = self.sheet(prefix[1:-1].replace("''", "'") if quoted else prefix)
        with suppress(ValueError):
            return home, Area.parse(rest)
        with suppress(FormulaError):
            node: Node | None = parse(rest)
            for _ in range(_NAMES_IN_A_ROW):
                if type(node) is Name:
                    node = self.meaning(node, home)
            if type(node) is TableReference and "#This Row" not in node.parts:
                node = as_reference(node, self.tables.get(str(node.table).lower()), 1)
            if type(node) is Reference and len(sheets := self.sheets_of(node, home)) == 1:
                return sheets[0], node.area
        raise SheetfitError("engine.no_cells", text=text)

    def table_at(self, sheet: Sheet, row: int, column: int) -> Table | None:
        found = (t for t in self.tables.values() if t.sheet is sheet and t.area.holds(row, column))
        return next(found, None)

    def table_of(self, node: TableReference, home: Sheet, row: int, column: int) -> Table | None:
        if node.table is None:
            return self.table_at(home, row, column)
        return self.tables.get(node.table.lower())


def as_reference(node: TableReference, table: Table | None, row: int) -> Reference | Constant:
    """The plain reference that a table reference means in a formula written for this row."""
    if table is None:
        return Constant(Error.REF)
    area, data = table.area, table.data
    left, right = area.left, area.right
    if node.first_column is not None:
        offsets = {header.lower(): offset for offset, header in enumerate(table.columns)}
        wanted = [node.first_column.lower(), (node.last_column or node.first_column).lower()]
        if not all(header in offsets for header in wanted):
            return Constant(Error.REF)
        left, right = sorted(area.left + offsets[header] for header in wanted)
    if "#This Row" in node.parts:
        return Reference(row, left, row, right, (False, True, False, True), table.sheet.name)
    rows = {
        "#All": (area.top, area.bottom),
        "#Headers": (area.top, data.top - 1),
        "#Data": (data.top, data.bottom),
        "#Totals": (data.bottom + 1, area.bottom),
    }
    tops, bottoms = zip(*(rows[part] for part in node.parts or ("#Data",)))
    if min(tops) > max(bottoms):
        return Constant(Error.REF)
    return Reference(min(tops), left, max(bottoms), right, (True,) * 4, table.sheet.name)
