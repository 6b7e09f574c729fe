"""Whether a report still shows its data: for `check`, and to bring it up to date after an edit."""

from collections.abc import Iterator

from sheetfit import limits
from sheetfit.audit.findings import StaleReport
from sheetfit.data.dataset.variables import listed
from sheetfit.data.lines import Vector
from sheetfit.engine.recalc.saved_results import agree, is_as_saved
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.reports import refreshing
from sheetfit.reports.calculation import transferred
from sheetfit.reports.dependence import Ancestry
from sheetfit.reports.model.description import Lane, ReportTable
from sheetfit.reports.sheet import edit_tracking, guard_formulas, records
from sheetfit.reports.sheet.placement import Draft
from sheetfit.reports.sheet.records import Record
from sheetfit.reports.sheet.target import TargetSheet
from sheetfit.xlsx.document import Document


def stale_reports(document: Document) -> list[StaleReport]:
    """The reports that a refresh would change, or refuse. The workbook is left as it is."""
    found = []
    for record, corner in _existing_reports(document):
        try:
            reason = _stale_reason(record, refreshing.redraft(document, record, corner))
        except SheetfitError as refusal:
            reason = str(refusal)
        if reason:
            found.append(StaleReport(corner, reason))
    return found


def follow_edits(document: Document) -> list[StaleReport]:
    """Refresh the reports that edits have put out of date, and list those that cannot be."""
    stale = []
    for record, corner in _existing_reports(document):
        try:
            if draft := _needed_draft(document, record, corner):
                if misled := refreshing.broken_references(record, draft):
                    raise SheetfitError(
                        f"a refresh moves or extends what {listed(misled)} refers to"
                    )
                refreshing.replace(record, draft, overwrite=False)
                if (note := f"The report at {corner} is refreshed.") not in document.notes:
                    document.notes.append(note)
        except SheetfitError as refusal:
            stale.append(StaleReport(corner, str(refusal)))
    return stale


def may_show_a_report(document: Document, cells: Address) -> bool:
    """Whether the cells are part of a report, or are calculated from one, as it is or may grow."""
    ancestry = Ancestry(document.workbook, [cells])
    return any(
        ancestry.touches(Address(sheet, area._replace(bottom=limits.ROWS, right=limits.COLUMNS)))
        for sheet, area in records.report_areas(document)
    )


def _existing_reports(document: Document) -> Iterator[tuple[Record, Address]]:
    for record in records.readable(document):
        if corner := refreshing.find_corner(document, record):
            yield record, corner


def _needed_draft(document: Document, record: Record, corner: Address) -> Draft | None:
    """The quick tests come first, since a program may edit and read many times."""
    workbook = document.workbook
    remembered = list(filter(None, record.addresses(document, "data", len(record.growing))))
    if len(remembered) < len(record.growing):  # deleted, and not by us
        return None
    guard = record.guard(document)
    if (
        guard
        and not guard_formulas.is_raised(workbook, guard)
        and not _has_grown(document, record, remembered)
    ):
        return None
    workbook.calculate()
    blocks = [Address(corner.sheet, area) for area in record.areas(corner).values()]
    own = [*remembered, *(_tail(workbook, cells).address for cells in remembered), *blocks]
    if all(is_as_saved(workbook.sheet(name), area) for name, area in own):
        return None  # it was stale already, and is not ours to change unasked
    draft = refreshing.redraft(document, record, corner)
    return draft if guard or _stale_reason(record, draft) else None


def _has_grown(document: Document, record: Record, remembered: list[Address]) -> bool:
    data = remembered
    if any(_tail(document.workbook, cells).length > 1 for cells in remembered):
        data = refreshing.current_data(document, record)
    return [cells.area.size for cells in data] != list(record.sizes)


def _tail(workbook: Workbook, cells: Address) -> Vector:
    """A variable's last cell, and those in use after it."""
    line = Vector.of(workbook.sheet(cells.sheet), cells.area)[0]
    return line.between(line.last, max(line.last, line.onward().last))


def _stale_reason(record: Record, draft: Draft) -> str:
    """How the report on the sheet differs from the new draft, if it does."""
    document = draft.document
    remembered = record.addresses(document, "data", len(record.growing))
    changed = list(_changed_cells(record, draft))
    if not changed:
        return ""
    lacking = [
        Address(new.sheet, part)
        for old, new in zip(remembered, draft.result.report.recipe.data)
        if old
        for part in new.area.without(old.area)
    ]
    if lacking:
        return f"it lacks the data in {listed(lacking)}"
    return f"its data now give other results in {listed(changed)}"


def _changed_cells(record: Record, draft: Draft) -> Iterator[Address]:
    """Cells that the user typed over are theirs, and are not compared."""
    workbook, scratch = draft.document.workbook, draft.result.scratch
    target, areas = (
        TargetSheet(draft.document, draft.corner.sheet, [record]),
        record.areas(draft.corner),
    )
    _copy_typed_inputs(draft, target)
    for block, area, *_ in draft.blocks:
        if (
            not isinstance(block, ReportTable)
            or block.lane >= Lane.WORKING
            or block.key not in areas
        ):
            continue
        old = areas[block.key]
        if (old.height, old.width) != (area.height, area.width):
            yield Address(target.sheet.name, old)
            continue
        fresh = scratch.read(scratch.layout.blocks[block.key].area)
        same = agree(
            transferred(fresh, scratch.workbook, workbook), workbook.read(target.sheet, old)
        )
        for cells in edit_tracking.stretches(old, ~same & target.is_ours(old)):
            yield Address(target.sheet.name, cells)


def _copy_typed_inputs(draft: Draft, target: TargetSheet) -> None:
    """Live formulas work from what the user typed over an input, and so must the new figures."""
    workbook, scratch = draft.document.workbook, draft.result.scratch
    for placed in () if draft.values else draft.blocks:
        for piece, twin in zip(placed.pieces, scratch.layout.blocks[placed.block.key].pieces):
            if piece.figure.is_input and target.typed_over(piece):
                typed = transferred(
                    workbook.read(target.sheet, piece.area), workbook, scratch.workbook
                )
                scratch.workbook.write(
                    scratch.workbook.sheet(scratch.layout.sheet), twin.area, typed
                )
