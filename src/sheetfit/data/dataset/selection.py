"""From what a user calls the data (a range, a name, a table's column or a header) to variables.

A range is taken as it is given. Where we find the end of the data ourselves, as under a header or
in a whole column, titles, totals and forecasts are left out.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.data.dataset.conversion import variables_from
from sheetfit.data.dataset.exclusions import Rows, excluded_from
from sheetfit.data.dataset.variables import Note, Variable
from sheetfit.data.detection import Source, heading_of, starting_at
from sheetfit.data.detection.cell_kinds import contents_of
from sheetfit.data.detection.headers import Headers, repeated
from sheetfit.data.lines import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.tree import Call, Name, Operation
from sheetfit.values import Mask, is_number
from sheetfit.xlsx.document import Document

Data: TypeAlias = str | Address


class Selection(NamedTuple):
    variables: list[Variable]
    notes: list[Note]


def items_of(given: Any) -> list[Data]:
    """One DATA, or a list of them. A year may be given as a number."""
    is_one = isinstance(given, str | Address) or not isinstance(given, Iterable)
    items = [given] if is_one else list(given)
    if not all(isinstance(item, str | Address | int) for item in items):
        raise SheetfitError(
            "a workbook's data are named by headers or ranges; "
            "give values themselves to sheetfit.regress or sheetfit.analyze"
        )
    return [str(item) if isinstance(item, int) else item for item in items]


def select(
    document: Document,
    data: Sequence[Data],
    *,
    labels: bool | None = None,
    in_rows: bool | None = None,
    exclude: Rows = (),
    locale: str | None = None,
    sheet: str | None = None,
    avoid: Sequence[Address] = (),
) -> Selection:
    """A variable for each column. Their lengths may differ, and excluded rows have no values."""
    found = Finder(document, sheet, avoid).sources(data, labels, in_rows)
    return read(document, [source for sources in found for source in sources], exclude, locale)


def read(
    document: Document, sources: Sequence[Source], exclude: Rows, locale: str | None
) -> Selection:
    longest = max((source.line for source in sources), key=lambda line: line.length)
    if (lead := sources[0].line).length < longest.length:
        lead = lead._replace(last=lead.first + longest.length - 1)
    excluded = excluded_from(lead, exclude)
    masks = [excluded[: source.line.length] for source in sources]
    variables = variables_from(document, sources, masks, locale)
    notes = [note for source in sources for note in source.notes if note.kind != "unclear"]
    notes += [Note("converted", v.cells(v.converted)) for v in variables]
    notes.append(Note("excluded", lead.cells(excluded)))
    variables = [v._replace(skipped=v.skipped | mask) for v, mask in zip(variables, masks)]
    notes += [Note("hidden", v.cells(_hidden(v))) for v in variables]
    return Selection(variables, merged(notes))


def _hidden(variable: Variable) -> Mask:
    """Its values in rows that are filtered out or hidden."""
    line = variable.line
    hidden = [] if line.in_rows else list(line.sheet.hidden_rows)
    return np.isin(np.arange(line.first, line.last + 1), hidden) & is_number(variable.values)


def merged(notes: Sequence[Note]) -> list[Note]:
    """One note of each kind, and none that names no cells."""
    cells: dict[Note, dict[Address, None]] = {}
    for note in notes:
        cells.setdefault(note._replace(addresses=()), {}).update(dict.fromkeys(note.addresses))
    return [note._replace(addresses=tuple(found)) for note, found in cells.items() if found]


class Finder:
    """Finds the cells that DATA stands for. With `detect`, the rows of ranges get roles too."""

    def __init__(
        self, document: Document, sheet: str | None, avoid: Sequence[Address], detect: bool = False
    ) -> None:
        self._workbook, self._avoid, self._detect = document.workbook, avoid, detect
        self._workbook.calculate()
        self._home = document.active_sheet if sheet is None else self._workbook.sheet(sheet)
        self._sheets = self._workbook.sheets if sheet is None else [self._home]

    def sources(
        self, data: Sequence[Data], labels: bool | None, in_rows: bool | None = None
    ) -> list[list[Source]]:
        """For each item, its columns."""
        data = [self._calculated(item) or item for item in data]
        headed = [self._headed(item) for item in data]
        found = [
            [_chosen(str(item), choices, headed)]
            if choices
            else self._ranged(item, labels, in_rows)
            for item, choices in zip(data, headed)
        ]
        every = [source for sources in found for source in sources]
        found = [[_aligned(source, every) for source in sources] for sources in found]
        if labels is None:
            headed_spans = self._spans_with_labels(every)
            found = [[self._labelled(s, every, headed_spans) for s in group] for group in found]
        if self._detect:
            found = [[self._with_roles(source) for source in group] for group in found]
        return found

    def _with_roles(self, source: Source) -> Source:
        found = starting_at(self._workbook, source.line, source.label, self._avoid)
        return source._replace(notes=found.notes, is_found=True) if found else source

    def _calculated(self, item: Data) -> Address | None:
        """Where a name that is defined by a formula, as with OFFSET, points just now."""
        workbook = self._workbook
        if isinstance(item, Address):
            return None
        name = Name(item.strip())
        if type(workbook.names.meaning(name, self._home)) not in (Call, Operation):
            return None
        sheet, top, left, height, width = (
            workbook.evaluate(Call(function, (name,)), self._home).flat[0]
            for function in ("SHEET", "ROW", "COLUMN", "ROWS", "COLUMNS")
        )
        if np.isnan(sheet + top):
            raise SheetfitError(f"the name {item} does not stand for one range; give its cells")
        area = Area.sized(int(top), int(left), int(height), int(width))
        return Address(workbook.sheets[int(sheet) - 1].name, area)

    def _headed(self, item: Data) -> list[Source]:
        """The columns under this header; none if it names cells. `Q1` and `C:N` may be headers."""
        if isinstance(item, Address):
            return []
        try:
            _, area = self._workbook.names.locate(item, self._home)
        except SheetfitError:
            area = None
        if area and area.size > 1 and not re.fullmatch("[A-Za-z]+:[A-Za-z]+", item):
            return []
        headers = Headers(self._workbook, self._sheets, self._avoid)
        prefix, _, rest = item.rpartition("!")
        found = headers.find(item)
        if not found and (sheet := self._workbook.names.sheets.get(prefix.strip("'").lower())):
            headers = Headers(self._workbook, [sheet], self._avoid)
            found = headers.find(rest)
        if not found and not area and self._avoid:  # such as a report's Residuals
            found = Headers(self._workbook, self._sheets, ()).find(item)
        if not found and not area:
            if prefix and ":" in rest:
                self._workbook.sheet(prefix.strip("'"))  # its refusal lists the sheets
            raise headers.unknown(item)
        return found

    def _ranged(self, item: Data, labels: bool | None, in_rows: bool | None) -> list[Source]:
        sheet, area = self._locate(item)
        if area.height == limits.ROWS or area.width == limits.COLUMNS:
            lines = Vector.of(
                sheet, self._workbook.occupied(sheet, area), area.height < limits.ROWS
            )
            return [self._whole(line, labels) for line in lines]
        lines = Vector.of(sheet, area, in_rows)
        if self._is_table_body(item, sheet, area):
            return [Source(line, line.at(line.first - 1)) for line in lines]
        return [_with_label(line) if labels else Source(line) for line in lines]

    def _locate(self, item: Data) -> tuple[Sheet, Area]:
        """A range with no sheet is on the active one, unless that has no data there and one has."""
        if isinstance(item, Address):
            return self._workbook.sheet(item.sheet), item.area
        sheet, area = self._workbook.names.locate(item, self._home)
        if "!" in item or ":" not in item or "[" in item or self._has_data(sheet, area):
            return sheet, area
        others = [other for other in self._sheets if self._has_data(other, area)]
        return others[0] if len(others) == 1 else sheet, area

    def _has_data(self, sheet: Sheet, area: Area) -> bool:
        used = sheet.used(area)
        taken = (a.area for a in self._avoid if a.sheet == sheet.name)
        return used is not None and not any(a.holds(used.top, used.left) for a in taken)

    def _is_table_body(self, item: Data, sheet: Sheet, area: Area) -> bool:
        table = self._workbook.names.table_at(sheet, area.top, area.left)
        if table is None or not table.header_rows or area.top != table.data.top:
            return False
        return str(item).strip().lower().partition("[")[0] == table.name.lower()

    def _whole(self, line: Vector, labels: bool | None) -> Source:
        """The data in a whole column. They start at its first number, or under its header."""
        contents = contents_of(self._workbook, line.read())
        filled = np.flatnonzero(~contents.blank) + line.first
        if not len(filled):
            return Source(line)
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
        source = starting_at(self._workbook, line.at(start), label, self._avoid) or Source(line)
        titles = tuple(line.at(int(row)).address for row in filled[filled < start - bool(label)])
        return source._replace(notes=(Note("title", titles), *source.notes))

    def _spans_with_labels(self, every: Sequence[Source]) -> set[tuple[int, int]]:
        """The first and last row of each range that has a word and then numbers."""
        if all(source.label or source.is_found for source in every):
            return set()
        columns = ((s.line, contents_of(self._workbook, s.line.read())) for s in every)
        return {(line.first, line.last) for line, c in columns if c.is_numeric and c.words[0]}

    def _labelled(
        self, source: Source, every: Sequence[Source], headed_spans: set[tuple[int, int]]
    ) -> Source:
        """Whether a range starts with a label is judged with the ranges that lie like it."""
        line = source.line
        if source.label or source.is_found:
            return source
        under_headers = {s.label.first for s in every if s.label and s.line.sheet is line.sheet}
        if line.first in under_headers or (line.first, line.last) in headed_spans:
            return _with_label(line)
        above = line.at(line.first - 1)
        if above.area.on_sheet and contents_of(self._workbook, above.read()).words[0]:
            return Source(line, above)
        return source


def _with_label(line: Vector) -> Source:
    if line.length < 2:
        raise SheetfitError(f"{line.address} holds a label and no data; give the whole column")
    return Source(line._replace(first=line.first + 1), line.at(line.first))


def _chosen(text: str, choices: list[Source], headed: list[list[Source]]) -> Source:
    """Of the columns with one header, the one in the table that has the other headers too."""
    for others in filter(None, headed):
        tables = set(map(_table, others))
        choices = [source for source in choices if _table(source) in tables] or choices
    if refusal := repeated(text, choices):
        raise refusal
    return choices[0]


def _aligned(source: Source, every: Sequence[Source]) -> Source:
    """Columns that we found in one table get the same rows, so that they can be paired."""
    if not source.is_found:
        return source
    last = max(other.line.last for other in every if _table(other) == _table(source))
    return source._replace(line=source.line._replace(last=last), padding=last - source.line.last)


def _table(source: Source) -> tuple[Sheet, bool, int]:
    return source.line.sheet, source.line.in_rows, source.line.first
