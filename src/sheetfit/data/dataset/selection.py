"""From what a user calls the data (a range, a name, a table's column or a header) to variables.

A range is taken as it is given. Where we find the end of the data ourselves, as under a header or
in a whole column, titles, totals and forecasts are left out.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from sheetfit import limits
from sheetfit.data.computed import computed_range
from sheetfit.data.dataset.conversion import variables_from
from sheetfit.data.dataset.exclusions import Rows, exclusion_mask
from sheetfit.data.dataset.variables import Variable
from sheetfit.data.detection import DataRange, find_data, heading_of
from sheetfit.data.detection.cell_kinds import classify_cells
from sheetfit.data.detection.headers import Headers
from sheetfit.data.notes import Note, list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.tree import Call, Name, Operation
from sheetfit.values import bits, is_number
from sheetfit.xlsx.document import Document

Data: TypeAlias = str | Address


class SelectedData(NamedTuple):
    """The variables that a user named, and notes on the cells that were left out or converted."""

    variables: list[Variable]
    notes: list[Note]


def items_of(given: object) -> list[Data]:
    """A list of DATA items, from one item or several. A year may be given as a number."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Address)
    items = list(cast(Iterable[Data], given)) if is_list else [cast(Data, given)]
    if not all(isinstance(item, str | Address | int) for item in items):
        raise SheetfitError("data.values_given")
    return [str(item) if isinstance(item, int) else item for item in items]


def read_variables(
    document: Document, sources: Sequence[DataRange], exclude: Rows, locale: str | None
) -> SelectedData:
    """The variables in the sources. Their lengths may differ, and excluded rows are blank."""
    longest = max((source.line for source in sources), key=lambda line: line.length)
    if (lead := sources[0].line).length < longest.length:
        lead = lead._replace(last=lead.first + longest.length - 1)
    excluded = exclusion_mask(lead, exclude)
    masks = [excluded[: source.line.length] for source in sources]
    variables = variables_from(document, sources, masks, locale)
    notes = [note for source in sources for note in source.notes if note.kind != "unclear"]
    notes += [Note("converted", v.cells(v.converted)) for v in variables]
    notes.append(Note("excluded", lead.cells(excluded)))
    variables = [
        v._replace(skipped=v.skipped | mask, excluded=mask) for v, mask in zip(variables, masks)
    ]
    for variable in variables:
        line = variable.line
        if line.sheet.hidden_rows and not line.in_rows:
            hidden = np.isin(np.arange(line.first, line.last + 1), list(line.sheet.hidden_rows))
            notes.append(Note("hidden", line.cells(hidden & is_number(variable.values))))
    return SelectedData(variables, merge_notes(notes))


def merge_notes(notes: Sequence[Note]) -> list[Note]:
    """The notes with those of one kind joined, and without those that name no cells."""
    cells: dict[Note, dict[Address, None]] = {}
    for note in notes:
        cells.setdefault(note._replace(addresses=()), {}).update(dict.fromkeys(note.addresses))
    return [note._replace(addresses=tuple(found)) for note, found in cells.items() if found]


class DataFinder:
    """Finds the cells that DATA stands for. With `detect`, the rows of ranges get roles too."""

    def __init__(
        self,
        document: Document,
        sheet: str | None,
        excluded: Iterable[Address],
        detect: bool = False,
    ) -> None:
        self._workbook, self._detect = document.workbook, detect
        self._excluded = AddressSet(excluded)
        self.avoided: Sequence[Address] = ()  # where a header stands twice, its other column counts
        self._workbook.calculate()
        self._home = document.active_sheet if sheet is None else self._workbook.sheet(sheet)
        self._sheets = self._workbook.sheets if sheet is None else [self._home]

    def sources(
        self, data: Sequence[Data], labels: bool | None, in_rows: bool | None = None
    ) -> list[list[DataRange]]:
        """The columns that each item of DATA stands for."""
        data = [self._computed_name(item) or item for item in data]
        headed: list[list[DataRange]] = []
        for item in data:  # a header among words may head either way, so it follows the first
            is_across = bool(headed and headed[0]) and headed[0][0].line.in_rows
            headed.append(self._under_header(item, is_across))
        found = []
        for item, choices in zip(data, headed):
            if choices:
                found.append([_choose_column(str(item), choices, headed)])
            else:
                found.append(self._in_range(item, labels, in_rows))
        every = [source for sources in found for source in sources]
        headed_spans = self._spans_with_labels(every) if labels is None else set()
        for sources in found:
            sources[:] = [_aligned(source, every) for source in sources]
            if labels is None:
                sources[:] = [self._with_found_label(s, every, headed_spans) for s in sources]
            if self._detect:
                sources[:] = map(self._with_roles, sources)
        return found

    def cells(self, item: str) -> Address:
        """The cells of a range or a name as they are, or those under a header."""
        if choices := self._under_header(self._computed_name(item) or item):
            return _choose_column(item, choices, [choices]).line.address
        sheet, area = self._locate(self._computed_name(item) or item)
        return Address(sheet.name, area)

    def _with_roles(self, source: DataRange) -> DataRange:
        """The source with notes on its totals and other rows that are not data."""
        found = find_data(self._workbook, source.line, source.label, self._excluded)
        return source._replace(notes=found.notes, is_found=True) if found else source

    def _computed_name(self, item: Data) -> Address | None:
        """The range of a name that is defined by a formula, as with OFFSET; else None."""
        workbook = self._workbook
        if isinstance(item, Address):
            return None
        name = Name(item.strip())
        if type(workbook.names.meaning(name, self._home)) not in (Call, Operation):
            return None
        if found := computed_range(workbook, self._home, name):
            return found
        raise SheetfitError("data.name_is_no_range", name=item)

    def _under_header(self, item: Data, in_rows: bool = False) -> list[DataRange]:
        """The columns under this header; none if it names cells. `Q1` and `C:N` may be headers."""
        if isinstance(item, Address):
            return []
        try:
            _, area = self._workbook.names.locate(item, self._home)
        except SheetfitError:
            area = None
        if area and area.size > 1 and not re.fullmatch("[A-Za-z]+:[A-Za-z]+", item):
            return []
        headers = Headers(self._workbook, self._sheets, self._excluded)
        prefix, _, rest = item.rpartition("!")
        found = headers.find(item, in_rows)
        if not found and (sheet := self._workbook.names.sheets.get(prefix.strip("'").lower())):
            headers = Headers(self._workbook, [sheet], self._excluded)
            found = headers.find(rest, in_rows)
        if not found and not area and self._excluded:  # such as a report's Residuals
            found = Headers(self._workbook, self._sheets, ()).find(item)
        if len(found) > 1:
            found = [s for s in found if not s.line.within(self._avoided_on(s)).any()] or found
        if not found and not area:
            if prefix and ":" in rest:
                self._workbook.sheet(prefix.strip("'"))  # its refusal lists the sheets
            raise headers.unknown(item)
        return found

    def _avoided_on(self, source: DataRange) -> list[Address]:
        return [cells for cells in self.avoided if cells.sheet == source.line.sheet.name]

    def _in_range(self, item: Data, labels: bool | None, in_rows: bool | None) -> list[DataRange]:
        """The columns of a range, a defined name or a table."""
        sheet, area = self._locate(item)
        if area.height == limits.ROWS or area.width == limits.COLUMNS:
            used = self._workbook.occupied(sheet, area)
            lines = Vector.of(sheet, used, in_rows=area.height < limits.ROWS)
            return [self._in_whole_column(line, labels) for line in lines]
        lines = Vector.of(sheet, area, in_rows)
        if self._is_table_body(item, sheet, area):
            return [DataRange(line, line.at(line.first - 1)) for line in lines]
        return [_with_label(line) if labels else DataRange(line) for line in lines]

    def _locate(self, item: Data) -> tuple[Sheet, Area]:
        """A range's sheet and area. A bare range is on the active sheet, or the one with data."""
        if isinstance(item, Address):
            return self._workbook.sheet(item.sheet), item.area
        sheet, area = self._workbook.names.locate(item, self._home)
        if "!" in item or ":" not in item or "[" in item or self._has_data(sheet, area):
            return sheet, area
        others = [other for other in self._sheets if self._has_data(other, area)]
        return others[0] if len(others) == 1 else sheet, area

    def _has_data(self, sheet: Sheet, area: Area) -> bool:
        used = sheet.used(area)
        taken = self._excluded.on(sheet.name)
        return used is not None and not any(other.holds(used.top, used.left) for other in taken)

    def _is_table_body(self, item: Data, sheet: Sheet, area: Area) -> bool:
        """True if the item names an Excel table with headers, and starts at its first row."""
        table = self._workbook.names.table_at(sheet, area.top, area.left)
        if table is None or not table.header_rows or area.top != table.data.top:
            return False
        return str(item).strip().lower().partition("[")[0] == table.name.lower()

    def _in_whole_column(self, line: Vector, labels: bool | None) -> DataRange:
        """The data in a whole column. They start at its first number, or under its header."""
        contents = classify_cells(self._workbook, line.read())
        filled = np.flatnonzero(~contents.blank) + line.first
        if not len(filled):
            return DataRange(line)
        start, label = int(filled[0]), None
        if contents.is_numeric:
            # A lone number above the header, such as a year, belongs to the title.
            numbers = np.append(contents.numbers[filled - line.first], True)
            start = int(filled[np.argmax(numbers[:-1] & numbers[1:])])
        words = [int(row) for row in filled[filled < start] if contents.words[row - line.first]]
        if labels is not False and (words or labels or not contents.is_numeric):
            label = line.at(words[-1] if words else start)
        if labels is None and contents.is_numeric:
            label = heading_of(self._workbook, line.at(start)) or label
        start = label.first + 1 if label else start
        source = find_data(self._workbook, line.at(start), label, self._excluded) or DataRange(line)
        titles = tuple(line.at(int(row)).address for row in filled[filled < start - bool(label)])
        return source._replace(notes=(Note("title", titles), *source.notes))

    def _spans_with_labels(self, every: Sequence[DataRange]) -> set[tuple[int, int]]:
        """The first and last row of each range that has a word and then numbers."""
        if all(source.label or source.is_found for source in every):
            return set()
        columns = ((s.line, classify_cells(self._workbook, s.line.read())) for s in every)
        return {(line.first, line.last) for line, c in columns if c.is_numeric and c.words[0]}

    def _with_found_label(
        self, source: DataRange, every: Sequence[DataRange], headed_spans: set[tuple[int, int]]
    ) -> DataRange:
        """The source with its first cell or the one above as label, judged by ranges like it."""
        line = source.line
        if source.label or source.is_found:
            return source
        under_headers = {s.label.first for s in every if s.label and s.line.sheet is line.sheet}
        if line.first in under_headers or (line.first, line.last) in headed_spans:
            return _with_label(line)
        above = line.at(line.first - 1)
        if above.area.on_sheet and classify_cells(self._workbook, above.read()).words[0]:
            return DataRange(line, above)
        return source


def _with_label(line: Vector) -> DataRange:
    """The source whose label is the first cell of a vector."""
    if line.length < 2:
        raise SheetfitError("data.only_label", cells=line.address)
    return DataRange(line._replace(first=line.first + 1), line.at(line.first))


def _choose_column(text: str, choices: list[DataRange], headed: list[list[DataRange]]) -> DataRange:
    """The one column that a header means: the one whose table has the other headers too."""
    for others in filter(None, headed):
        tables = set(map(_table_key, others))
        choices = [source for source in choices if _table_key(source) in tables] or choices
    first = bits(choices[0].line.read())
    if not all(np.array_equal(bits(other.line.read()), first) for other in choices[1:]):
        cells = list_addresses([source.label.address for source in choices if source.label])
        example = choices[0].line.address
        raise SheetfitError("data.header_repeated", text=text, cells=cells, example=example)
    return choices[0]


def _aligned(source: DataRange, every: Sequence[DataRange]) -> DataRange:
    """A found column, padded to the length of the others in its table so that they pair up."""
    if not source.is_found:
        return source
    last = max(other.line.last for other in every if _table_key(other) == _table_key(source))
    return source._replace(line=source.line._replace(last=last), padding=last - source.line.last)


def _table_key(source: DataRange) -> tuple[Sheet, bool, int]:
    """A key that is the same for the columns of one table."""
    return source.line.sheet, source.line.in_rows, source.line.first
