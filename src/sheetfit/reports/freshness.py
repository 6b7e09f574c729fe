"""Whether a report still shows its data: for `check`, and to bring it up to date after an edit."""

from collections.abc import Iterator

from sheetfit import limits
from sheetfit.audit.findings import StaleReport
from sheetfit.data.notes import list_addresses
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.results import agree, is_as_saved
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.reports import refreshing
from sheetfit.reports.calculation import transferred
from sheetfit.reports.dependence import Ancestry
from sheetfit.reports.model.description import LAPSING, Lane, ReportTable
from sheetfit.reports.sheet import edit_tracking, guard_formulas, records
from sheetfit.reports.sheet.placement import Draft
from sheetfit.reports.sheet.records import Record
from sheetfit.reports.sheet.target import TargetSheet
from sheetfit.values import is_error
from sheetfit.xlsx.document import Document


def stale_reports(document: Document) -> list[StaleReport]:
    """The reports that a refresh would change, or refuse. The workbook is left as it is."""
    found = []
    for record, corner in _existing_reports(document):
        try:
            reason = _stale_reason(record, refreshing.redraft(document, record, corner))
        except SheetfitError as refusal:
            reason = refusal.message
        if reason:
            found.append(StaleReport(corner, reason))
    return found


def follow_edits(document: Document) -> list[StaleReport]:
    """Refresh the reports that edits have put out of date, and list those that cannot be."""
    stale = []
    for record, corner in _existing_reports(document):
        try:
            _follow(document, record, corner)
        except SheetfitError as refusal:
            stale.append(StaleReport(corner, refusal.message))
    return stale


def _follow(document: Document, record: Record, corner: Address) -> None:
    """Refresh one report if it needs it, unless that would break the user's references to it."""
    draft = _needed_draft(document, record, corner)
    if draft is None:
        return
    if broken := refreshing.broken_references(record, draft):
        raise SheetfitError("reports.would_break", cells=list_addresses(broken))
    refreshing.replace(record, draft, overwrite=False)
    note = Message("reports.refreshed", report=corner)
    if note not in document.notes:
        document.notes.append(note)


def may_show_a_report(document: Document, cells: Address) -> bool:
    """True if the cells are part of a report or are calculated from one, as it may grow."""
    ancestry = Ancestry(document.workbook, [cells])
    return any(
        ancestry.touches(Address(sheet, area._replace(bottom=limits.ROWS, right=limits.COLUMNS)))
        for sheet, area in records.report_areas(document)
    )


def _existing_reports(document: Document) -> Iterator[tuple[Record, Address]]:
    """The record and first cell of each report that is still on its sheet."""
    for record in records.readable(document):
        if corner := refreshing.find_corner(document, record):
            yield record, corner


def _needed_draft(document: Document, record: Record, corner: Address) -> Draft | None:
    """A new draft of the report if edits have put it out of date, and else None.

    The quick tests come first, since a program may edit and read many times.
    """
    workbook = document.workbook
    remembered = list(filter(None, record.addresses(document, "data", len(record.growing))))
    if len(remembered) < len(record.growing):  # deleted, and not by us
        return None
    guard = record.guard(document)
    if (
        guard
        and not guard_formulas.is_raised(workbook, guard)
        and not _has_grown(document, record, remembered)
        and not _has_lapsed(workbook, record, corner)
    ):
        return None
    workbook.calculate()
    blocks = [Address(corner.sheet, area) for area in record.areas(corner).values()]
    own = [*remembered, *(_tail(workbook, cells).address for cells in remembered), *blocks]
    if all(is_as_saved(workbook.sheet(name), area) for name, area in own):
        return None  # it was stale already, and is not ours to change unasked
    draft = refreshing.redraft(document, record, corner)
    return draft if guard or _stale_reason(record, draft) else None


def _has_lapsed(workbook: Workbook, record: Record, corner: Address) -> bool:
    """True if the report has constants that show they are of other data."""
    area = record.areas(corner).get(LAPSING)
    return bool(area and is_error(workbook.read(workbook.sheet(corner.sheet), area)).any())


def _has_grown(document: Document, record: Record, remembered: list[Address]) -> bool:
    """True if the report's data have gained or lost rows."""
    data = remembered
    if any(_tail(document.workbook, cells).length > 1 for cells in remembered):
        data = refreshing.current_data(document, record)
    return [cells.area.size for cells in data] != list(record.sizes)


def _tail(workbook: Workbook, cells: Address) -> Vector:
    """A variable's last cell, and those in use after it."""
    line = Vector.of(workbook.sheet(cells.sheet), cells.area)[0]
    return line.between(line.last, max(line.last, line.onward().last))


def _stale_reason(record: Record, draft: Draft) -> Message | None:
    """How the report on the sheet differs from the new draft, or None if it does not."""
    document = draft.document
    remembered = record.addresses(document, "data", len(record.growing))
    changed = list(_changed_cells(record, draft))
    if not changed:
        return _lapse(record, draft)
    lacking = [
        Address(new.sheet, part)
        for old, new in zip(remembered, draft.calculated.report.recipe.data)
        if old
        for part in new.area.without(old.area)
    ]
    if lacking:
        return Message("reports.lacks_data", cells=list_addresses(lacking))
    return Message("reports.other_results", cells=list_addresses(changed))


def _lapse(record: Record, draft: Draft) -> Message | None:
    """The reason for a refresh if the report has lapsed constants that the draft has anew."""
    renewed = draft.calculated.layout.blocks.get(LAPSING)
    if not renewed or is_error(draft.calculated.read(renewed.area)).any():
        return None
    if not _has_lapsed(draft.document.workbook, record, draft.corner):
        return None
    cells = Address(draft.corner.sheet, record.areas(draft.corner)[LAPSING])
    return Message("reports.lapsed_p", cells=cells)


def _changed_cells(record: Record, draft: Draft) -> Iterator[Address]:
    """The cells whose values the draft would change, apart from those the user typed over."""
    workbook, calculated = draft.document.workbook, draft.calculated
    target, areas = (
        TargetSheet(draft.document, draft.corner.sheet, [record]),
        record.areas(draft.corner),
    )
    if not draft.values:
        _copy_typed_inputs(draft, target)
    for block, area, *_ in draft.blocks:
        if (
            not isinstance(block, ReportTable)
            or block.lane >= Lane.WORKING
            or block.key not in areas
            or block.key == LAPSING  # it shows no old value; see `_lapse`
        ):
            continue
        old = areas[block.key]
        if (old.height, old.width) != (area.height, area.width):
            yield Address(target.sheet.name, old)
            continue
        fresh = calculated.read(calculated.layout.blocks[block.key].area)
        same = agree(
            transferred(fresh, calculated.workbook, workbook), workbook.read(target.sheet, old)
        )
        for cells in edit_tracking.masked_areas(old, ~same & target.is_ours(old)):
            yield Address(target.sheet.name, cells)


def _copy_typed_inputs(draft: Draft, target: TargetSheet) -> None:
    """Give the draft the values that the user typed over inputs, as live formulas use them."""
    workbook, calculated = draft.document.workbook, draft.calculated
    for placed in draft.blocks:
        for piece, copy in zip(placed.pieces, calculated.layout.blocks[placed.block.key].pieces):
            if piece.figure.is_input and target.typed_over(piece):
                typed = transferred(
                    workbook.read(target.sheet, piece.area), workbook, calculated.workbook
                )
                calculated.workbook.write(
                    calculated.workbook.sheet(calculated.layout.sheet), copy.area, typed
                )
