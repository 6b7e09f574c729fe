"""Entries in and beside an Excel table: a frame goes in by header, and the table grows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sheetfit.data import frames
from sheetfit.engine.model.names import Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.tree import Node, Reference, TableReference, walk
from sheetfit.values import is_blank
from sheetfit.xlsx.document import Document

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped]

    from sheetfit.data.appending.extending import Extension

Entry = tuple[Sheet, Area, object]


class WrittenCells(NamedTuple):
    """Cells that an entry puts something into."""

    sheet: Sheet
    area: Area
    formula: Node | None
    is_list: bool  # each cell gets a value of its own


def by_header(workbook: Workbook, sheet: Sheet, area: Area, content: object) -> list[Entry]:
    """An entry split into one for each column, if it is a frame or its row for a table."""
    is_pandas = frames.is_frame(content) or frames.is_series(content)
    if not is_pandas or (table := _table_for(workbook, sheet, area)) is None:
        return [(sheet, area, content)]
    places = {_key(name): column for column, name in enumerate(table.columns, table.area.left)}
    frame = _as_frame(content, places)
    if frame is None:
        return [(sheet, area, content)]
    if area.top < table.data.top:
        area = area.overlap(table.data) or Area.cell(table.data.top, area.left)
    columns = [_column_for(table, places, str(name)) for name in frame.columns]
    if len(set(columns)) < len(columns):
        raise SheetfitError("input.column_twice", table=table.name)
    if area.size > 1:
        _check_cover(table, area, columns)
    bottom = area.top if area.size == 1 else area.bottom
    return [
        (sheet, Area(area.top, column, bottom, column), values)
        for column, values in zip(columns, frames.members(frame))
    ]


def resized(workbook: Workbook, sheet: Sheet, area: Area, rows: int) -> Area:
    """The area resized to that many rows if it is a table's columns, and else unchanged."""
    table = workbook.names.table_at(sheet, area.top, area.left)
    if table is None or area.top > table.data.top or area.bottom != table.data.bottom:
        return area
    if rows < area.height:
        raise SheetfitError("input.too_few_rows", rows=rows, height=area.height, table=table.name)
    return area._replace(bottom=area.top + rows - 1)


def extensions_for(
    document: Document, entries: Sequence[WrittenCells], reports: Callable[[], Iterable[Address]]
) -> Iterator["Extension"]:
    """The checked growth of each table that entries run on from, or start just under."""
    for table in document.workbook.names.tables.values():
        own = [entry for entry in entries if entry.sheet is table.sheet]
        bottom, runs_on = _new_bottom(table, own)
        if bottom == table.data.bottom:
            continue
        from sheetfit.data.appending.blocks import block_of
        from sheetfit.data.appending.extending import Extension

        block = block_of(table)._replace(last=table.data.bottom)
        extension = Extension(document, block, bottom - block.last, AddressSet(reports()))
        replaced = [entry.area for entry in own]
        if runs_on or not extension.obstacle(replaced):  # else Excel too leaves the table alone
            extension.check(replaced)
            yield extension


def follow_headers(document: Document, entries: Sequence[WrittenCells]) -> None:
    """Rename the columns whose headers were written. A header just to the right adds a column."""
    workbook = document.workbook
    for table in [table for table in workbook.names.tables.values() if table.header_rows]:
        areas = [e.area for e in entries if e.sheet is table.sheet and e.formula is None]
        while name := _header_beside(workbook, table, areas):
            area = table.area._replace(right=table.area.right + 1)
            table = table._replace(area=area, columns=(*table.columns, name))
            workbook.set_table(table)
        header = table.area._replace(bottom=table.area.top)
        if not any(map(header.overlap, areas)):
            continue
        # Two headers may be alike on the way to being swapped. Saving tells them apart.
        names = {str(name).lower() for name in workbook.values(table.sheet, header)[0] if name}
        if len(names) == header.width:
            document.update_table_headers(table)


def _header_beside(workbook: Workbook, table: Table, written: Sequence[Area]) -> str | None:
    """The new header that was written just right of a table, if the table can take it in."""
    sheet, column = table.sheet, table.area.right + 1
    cells = table.area._replace(left=column, right=column)
    if not any(area.holds(cells.top, column) for area in written):
        return None
    taken = [other.area for other in workbook.names.tables.values() if other.sheet is sheet]
    if any(map(cells.overlap, [*taken, *sheet.merged])):
        return None
    if any(run.block for run in sheet.runs_in(cells)):  # a table holds no array formula
        return None
    name = workbook.value(sheet, cells.top, column)
    is_new = isinstance(name, str) and name.lower() not in map(str.lower, table.columns)
    return str(name) if is_new else None


def _key(header: str) -> str:
    """A header as it is compared. Detection is imported only when a frame needs it."""
    from sheetfit.data.detection.labels import normalise_label

    return normalise_label(header)


def _table_for(workbook: Workbook, sheet: Sheet, area: Area) -> Table | None:
    """The table that an area starts in, or just under."""
    names = workbook.names
    if table := names.table_at(sheet, area.top, area.left):
        return table
    table = names.table_at(sheet, area.top - 1, area.left)
    return table if table and not table.totals_rows else None


def _as_frame(content: object, places: dict[str, int]) -> "DataFrame | None":
    """The content as a frame with named columns, if it is one. A named index becomes a column."""
    if frames.is_series(content) and any(_key(str(key)) in places for key in content.index):
        content = content.to_frame().T
    if not frames.is_frame(content):
        return None
    labels = [_key(str(name)) for name in content.columns]
    if labels == list(map(str, range(len(labels)))) and not places.keys() >= set(labels):
        return None
    levels = [name for name in content.index.names if _key(str(name)) in places.keys() - labels]
    return content.reset_index(levels) if levels else content


def _column_for(table: Table, places: dict[str, int], name: str) -> int:
    if _key(name) not in places:
        raise SheetfitError(
            "input.no_such_column", table=table.name, column=name, columns=list(table.columns)
        )
    return places[_key(name)]


def _check_cover(table: Table, area: Area, columns: list[int]) -> None:
    """Refuse a frame that lacks one of the area's typed columns, or has one outside it."""
    for column, name in enumerate(table.columns, table.area.left):
        is_named = area.left <= column <= area.right
        if column in columns and not is_named:
            raise SheetfitError(
                "input.column_outside", column=name, table=table.name, cells=str(area)
            )
        cells = area._replace(left=column, right=column)
        if (
            is_named
            and column not in columns
            and not is_blank(table.sheet.read_constants(cells)).all()
        ):
            raise SheetfitError("input.column_lacking", column=name, table=table.name)


def _new_bottom(table: Table, entries: Sequence[WrittenCells]) -> tuple[int, bool]:
    """The table's last row of data after the entries, and whether one runs on from inside it."""
    data, runs_on = table.data, False
    inside = [e for e in entries if e.area.left <= data.right and e.area.right >= data.left]
    summaries = {e.area.top for e in inside if e.formula and _reads_range(e.formula)}
    bottom = data.bottom
    for _, area, _, is_list in sorted(inside, key=lambda entry: entry.area.top):
        if area.top < table.area.top or area.bottom <= bottom:
            continue
        if area.top <= data.bottom:
            if is_list or not table.totals_rows:
                bottom, runs_on = area.bottom, True
        elif area.top <= bottom + 1 and area.top not in summaries and not table.totals_rows:
            bottom = area.bottom
    return bottom, runs_on


def _reads_range(formula: Node) -> bool:
    """True if the formula reads several rows. Under a table it is then a total, not a new row."""
    return any(
        (type(node) is TableReference and "#This Row" not in node.parts)
        or (type(node) is Reference and node.top != node.bottom and not node.sheet)
        for node in walk(formula)
    )
