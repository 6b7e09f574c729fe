"""Pivot tables as they were saved: which cell shows the value for which items."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sheetfit.formula.address import Area
from sheetfit.functions.signals import Unsupported
from sheetfit.values import Value


class PivotField(NamedTuple):
    """A field, with all the names and values, as `pivot_key` gives them, that it is known by."""

    names: frozenset[object]
    items: list[frozenset[object]]


class PivotLine(NamedTuple):
    """A row or column of values. A total leaves out the fields that it sums over."""

    place: int  # its row or column on the sheet
    items: dict[int, int]  # by field
    data_field: int | None  # if the data fields lie along this axis


class PivotTable(NamedTuple):
    """The layout of a pivot table. Its values are constants in the sheet's cells."""

    area: Area
    filter_area: Area | None
    source: str | None  # a range or a name in this workbook
    is_outdated: bool  # the source had changed when the file was saved
    is_readable: bool  # its layout is all in the file
    fields: list[PivotField]
    data_fields: list[frozenset[object]]
    filters: dict[int, int]  # the one item that is chosen, by field
    rows: list[PivotLine]
    columns: list[PivotLine]

    def cell_for(
        self,
        data_field: Value,
        pairs: Sequence[tuple[Value, Value]],
        as_number: Callable[[str], float | None],
    ) -> tuple[int, int] | None:
        """The cell that shows a data field for these fields and items; None if none does."""
        named = [n for n, names in enumerate(self.data_fields) if pivot_key(data_field) in names]
        wanted: dict[int, int] = {}
        for name, item in pairs:
            field = next((n for n, f in enumerate(self.fields) if pivot_key(name) in f.names), None)
            if field is None:
                return None
            items = self.fields[field].items
            keys = [pivot_key(item), as_number(item) if isinstance(item, str) else None]
            found = [n for key in keys if key is not None for n, k in enumerate(items) if key in k]
            if not found or wanted.setdefault(field, found[0]) != found[0]:
                return None
        if not named:
            return None
        wanted = {field: item for field, item in wanted.items() if self.filters.get(field) != item}
        row_fields = {field for line in self.rows for field in line.items}
        by_row = {field: item for field, item in wanted.items() if field in row_fields}
        by_column = {field: item for field, item in wanted.items() if field not in row_fields}
        row, column = _line(self.rows, by_row, named[0]), _line(self.columns, by_column, named[0])
        return (row, column) if row and column else None


def pivot_key(value: Value) -> object:
    """A name or an item as it is compared: without regard to case or to outer spaces."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.strip().lower() if isinstance(value, str) else value


def _line(lines: list[PivotLine], items: dict[int, int], data_field: int) -> int | None:
    lines = [line for line in lines if line.data_field in (None, data_field)]
    if exact := [line.place for line in lines if line.items == items]:
        return exact[-1]  # a subtotal below its group comes after the group's heading
    # An inner item may be named without the outer ones, where it stands under only one of them.
    inner = [line for line in lines if items and items.items() <= line.items.items()]
    places = {tuple(line.items.items()): line.place for line in inner if [*line.items][-1] in items}
    if len(places) > 1:
        return None
    if not places and len(inner) == 1:
        raise Unsupported("what_if.pivot_total_hidden")
    return next(iter(places.values()), None)
