"""Putting into cells what a person types, or a program gives."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sheetfit.data.entry import tables
from sheetfit.data.python_values import as_array, as_cell_value, as_cells
from sheetfit.data.text_values.ambiguous_values import AmbiguousColumn, refuse_ambiguous_inputs
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area, areas_of
from sheetfit.formula.locales import Locale
from sheetfit.formula.user_input.formulas import TypedConstant, TypedFormula, read_entries
from sheetfit.i18n.messages import Message
from sheetfit.values import Boxed, is_blank
from sheetfit.xlsx.document import Document

if TYPE_CHECKING:
    from sheetfit.data.appending.extending import Appended, Extension


class _CellEdit(NamedTuple):
    """An entry that has been read, and is ready to be written."""

    sheet: Sheet
    area: Area
    content: TypedFormula | Boxed
    formats: list[tuple[Area, str]]  # the number formats that its values need

    @property
    def clears(self) -> bool:
        content = self.content
        return isinstance(content, np.ndarray) and content.ndim == 0 and bool(is_blank(content))

    def as_written(self) -> tables.WrittenCells:
        if isinstance(self.content, TypedFormula):
            return tables.WrittenCells(self.sheet, self.area, self.content.tree, False)
        return tables.WrittenCells(self.sheet, self.area, None, self.content.ndim > 0)


def enter(
    document: Document,
    entries: Sequence[tuple[Sheet, Area, object]],
    locale: Locale | None,
    doubts: Sequence[AmbiguousColumn] = (),
    reports: Callable[[], Iterable[Address]] = tuple,
) -> "list[Appended]":
    """Put the entries in, and give the rows that each table gained by them.

    All entries are checked first, so that a mistake in one changes no cell.

    Strings are read together, since the language of one settles what another's 12,5 means.
    `reports` gives the cells of our reports, whose formulas do not follow a table that grows.
    """
    workbook = document.workbook
    if workbook.names.tables:
        entries = [part for entry in entries for part in tables.by_header(workbook, *entry)]
    strings = [content for *_, content in entries if isinstance(content, str)]
    typed = iter(read_entries(strings, locale, list(workbook.names), workbook.settings.date1904))
    edits = [
        _edit(workbook, sheet, area, next(typed) if isinstance(content, str) else content)
        for sheet, area, content in entries
    ]
    _check(workbook, edits, doubts)
    if not workbook.names.tables:
        _apply(document, edits)
        return []
    written = [edit.as_written() for edit in edits if not edit.clears]
    extensions = list(tables.extensions_for(document, written, reports))
    with document.compound_edit():
        for extension in extensions:
            extension.make()
            edits = [_over_new_rows(edit, extension) for edit in edits]
    _apply(document, edits)
    tables.follow_headers(document, written)
    return [extension.outcome() for extension in extensions]


def add_named_sheets(document: Document, addresses: Iterable[str]) -> None:
    """Add the sheets that the addresses name, and the workbook lacks."""
    for address in addresses:
        name, _, cells = str(address).strip().removeprefix("=").rpartition("!")
        if len(name) > 1 and name[0] == name[-1] == "'":
            name = name[1:-1].replace("''", "'")
        if name and name.lower() not in document.workbook.names.sheets:
            with suppress(ValueError):  # a new sheet has no names
                Area.parse(cells)
                document.add_sheet(name)
                document.notes.append(Message("template.sheet_added", name=name))


def _check(
    workbook: Workbook, edits: Sequence[_CellEdit], doubts: Sequence[AmbiguousColumn]
) -> None:
    """Refuse edits that read ambiguous text, or change part of an array formula."""
    replaced: set[Run] = set()
    for edit in edits:
        sheet, area, content, _ = edit
        if isinstance(content, TypedFormula):
            refuse_ambiguous_inputs(
                doubts, workbook, sheet, area, workbook.as_typed(sheet, area, content.tree)
            )
        replaced.update(workbook.check_edit(sheet, area, replaced, edit.clears))


def _over_new_rows(edit: _CellEdit, extension: "Extension") -> _CellEdit:
    """The edit, with a formula for a table's whole column run on over the rows that it gains."""
    old = extension.block.area
    is_whole = edit.area == old._replace(left=edit.area.left, right=edit.area.right)
    is_inside = edit.sheet is extension.sheet and edit.area.overlap(old) == edit.area
    if not (isinstance(edit.content, TypedFormula) and is_whole and is_inside):
        return edit
    return edit._replace(area=edit.area._replace(bottom=extension.growth.new_area.bottom))


def _apply(document: Document, edits: Sequence[_CellEdit]) -> None:
    """Write the edits. After an interruption, the next call writes the rest."""
    workbook, waiting = document.workbook, deque(edits)

    def apply_the_rest() -> None:
        while waiting:
            sheet, area, content, formats = waiting[0]
            if isinstance(content, TypedFormula):
                workbook.fill(sheet, area, content.tree)
            else:
                workbook.write(sheet, area, content)
            for part, code in formats:
                from sheetfit.xlsx.formatting.number_formats import show_as

                show_as(document, sheet, part, code)
            waiting.popleft()

    workbook.atomically(apply_the_rest)


def _edit(workbook: Workbook, sheet: Sheet, area: Area, content: object) -> _CellEdit:
    """The edit that puts a formula, a typed constant or Python values into an area."""
    if isinstance(content, TypedFormula):
        return _CellEdit(sheet, area, content, [])
    if isinstance(content, TypedConstant):
        value, code = content
    elif hasattr(content, "__len__") and (given := as_array(content)).ndim:
        return _edit_of_many(workbook, sheet, area, given)
    else:
        value, code = as_cell_value(content, workbook.settings.date1904)
    return _CellEdit(
        sheet, area, np.array(workbook.texts.box(value)), [(area, code)] if code else []
    )


def _edit_of_many(workbook: Workbook, sheet: Sheet, area: Area, given: np.ndarray) -> _CellEdit:
    """The edit for a list or array. A flat list goes down, unless the area is part of one row.

    An area of one cell is the first corner.
    """
    if given.ndim == 1:
        given = given[None] if area.height == 1 < area.width else given[:, None]
    if given.ndim != 2 or not given.size or isinstance(given[0, 0], list | tuple):
        raise SheetfitError("input.ragged_rows")
    if area.size == 1:
        area = Area.sized(area.top, area.left, *given.shape)
    elif given.shape[1] == area.width and given.shape[0] != area.height:
        area = tables.resized(workbook, sheet, area, given.shape[0])
    if given.shape != (area.height, area.width):
        rows, columns = given.shape
        shapes = {"height": area.height, "width": area.width, "rows": rows, "columns": columns}
        raise SheetfitError("input.wrong_shape", cells=Address(sheet.name, area), **shapes)
    boxed, needed = as_cells(given, workbook.texts, workbook.settings.date1904)
    formats = [(part, code) for code, chosen in needed.items() for part in areas_of(chosen, area)]
    return _CellEdit(sheet, area, boxed, formats)
