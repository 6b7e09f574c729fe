"""Making each report in a workbook again, from the data as they are now."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from sheetfit.data.detection import with_added_rows
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.reports.calculation import CalculatedReport, Snapshot
from sheetfit.reports.model.description import NOTES, Recipe, Report
from sheetfit.reports.sheet import printing, records
from sheetfit.reports.sheet.chart_placement import charts_of
from sheetfit.reports.sheet.exclusion_tracking import ExclusionTrace, ExclusionTracker
from sheetfit.reports.sheet.placement import Draft
from sheetfit.reports.sheet.records import Record
from sheetfit.values import Value, is_blank
from sheetfit.xlsx.charts import charts_in
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.conditional_formats import remove_rules_using

# Each module has `describe_again(document, recipe) -> Report`.
KINDS = {"regress": "sheetfit.reports.regression", "analyze": "sheetfit.reports.analysis"}


class Change(NamedTuple):
    """A coefficient before and after a refresh."""

    name: str
    before: Value
    after: Value


class Refreshed(NamedTuple):
    """What a refresh did to one report, or to one block of ToolPak output."""

    address: Address
    kind: str  # one of KINDS, or "toolpak" for Excel's own output
    outcome: str  # "refreshed", "up-to-date", "stale" or "inputs-not-found"
    coefficients: list[Change]
    misled: Sequence[Address] = ()  # the user's formulas on parts of the report that had to move
    notes: Sequence[str] = ()  # on how the data were read

    def to_json(self) -> dict[str, Any]:
        changes = [change._asdict() for change in self.coefficients]
        places = {"address": str(self.address), "misled": list(map(str, self.misled))}
        return {**self._asdict(), **places, "coefficients": changes, "notes": list(self.notes)}


def refresh(document: Document, overwrite: bool = False, extend: bool = False) -> list[Refreshed]:
    """Refresh our reports in the order of their making, then the ToolPak's regression output."""
    done = []
    for record in records.load(document):
        if corner := find_corner(document, record):
            done.append(_refresh_report(document, record, corner, overwrite))
        else:
            _remove_record(document, record)
    return done + _toolpak_blocks(document, extend)


def find_corner(document: Document, record: Record) -> Address | None:
    """A report's first cell, or None if the report has been deleted or erased."""
    if (corner := record.corner(document)) is None:
        return None
    first = next(iter(record.areas(corner).values()))
    return None if is_blank(document.workbook.sheet(corner.sheet).read(first)).all() else corner


def redraft(document: Document, record: Record, corner: Address) -> Draft:
    """The report as it would be made now. Nothing is written."""
    if record.kind not in KINDS:
        raise SheetfitError("reports.unknown_kind", kind=str(record.kind))
    try:
        recipe = _current_recipe(document, record)
        report: Report = import_module(KINDS[record.kind]).describe_again(document, recipe)
    except (KeyError, TypeError) as fault:
        raise SheetfitError("reports.damaged") from fault
    calculated = CalculatedReport(report, Snapshot(document.workbook, report.inputs.values()))
    return Draft(document, calculated, corner, record.values, record)


def current_data(document: Document, record: Record) -> list[Address]:
    """The report's ranges, with the rows that have been added to those that grow."""
    return _grown_data(document, record, record.passes_totals or bool(record.options.get("detect")))


def _grown_data(document: Document, record: Record, detect: bool) -> list[Address]:
    """The report's ranges with their new rows. With `detect`, they run on past subtotals."""
    excluded, data = AddressSet(records.report_areas(document)), []
    followed = record.addresses(document, "data", len(record.growing))
    for address, grows in zip(followed, record.growing):
        if address is None:
            raise SheetfitError("reports.data_deleted")
        data.append(
            with_added_rows(document, address, excluded, ask=True, detect=detect)
            if grows
            else address
        )
    return data


def replace(record: Record, draft: Draft, overwrite: bool) -> Record:
    """Write the draft in the report's place, and remember it."""
    document, made = draft.document, records.load(draft.document)
    sheet = document.workbook.sheet(draft.corner.sheet)
    printed = printing.ranges_of(document, sheet, made)
    new = draft.replace(record, overwrite)
    made = [new if old.number == new.number else old for old in made]
    records.save(document, made)
    printing.follow_reports(document, sheet, printed, made)
    return new


def broken_references(record: Record, draft: Draft) -> list[Address]:
    """The user's charts, and first cells of formulas, on tables that the draft moves or extends."""
    document, sheet_name = draft.document, draft.corner.sheet
    workbook, ours = document.workbook, record.areas(draft.corner)
    changes = [(old, draft.areas.get(key)) for key, old in ours.items() if key != NOTES]
    changes = [(old, new) for old, new in changes if new != old]
    if not changes:
        return []

    def is_broken(ranges: Iterable[Address | None]) -> bool:
        areas = [cells.area for cells in ranges if cells and cells.sheet == sheet_name]
        return any(_is_broken(area, old, new) for area in areas for old, new in changes)

    found = []
    for sheet in workbook.sheets:
        for run in sheet.runs:
            first = Area.cell(*run.bounds[:2])
            is_ours = sheet.name == sheet_name and any(map(first.overlap, ours.values()))
            if not is_ours and is_broken(workbook.precedents(sheet, first.top, first.left)):
                found.append(Address(sheet.name, first))
    own_charts = charts_of(document, record).values()
    for chart in charts_in(document):
        ranges = [cells for series in chart.series for cells in (series.x, series.y)]
        if chart not in own_charts and is_broken(ranges):
            found.append(Address(chart.sheet, chart.anchor or Area.cell(1, 1)))
    return list(dict.fromkeys(found))


def _is_broken(reference: Area, old: Area, new: Area | None) -> bool:
    """True if a reference into a table is wrong once the table has its new area."""
    if not reference.overlap(old):
        return False
    if new is None or new[:2] != old[:2]:
        return True
    return reference.height > 1 and old.bottom <= reference.bottom < new.bottom


def _refresh_report(
    document: Document, record: Record, corner: Address, overwrite: bool
) -> Refreshed:
    """Make one report again in its place, and say what changed."""
    try:
        draft = redraft(document, record, corner)
        before = _coefficients(document, record, corner, as_saved=True)
        broken = broken_references(record, draft)
        record = replace(record, draft, overwrite)
    except SheetfitError as refusal:
        raise SheetfitError(
            "reports.cannot_refresh", report=corner, cause=refusal.message
        ) from None
    earlier = [value for _, value in before]
    changes = [
        Change(str(name), earlier[place] if place < len(earlier) else None, value)
        for place, (name, value) in enumerate(_coefficients(document, record, corner))
    ]
    return Refreshed(
        corner, record.kind, "refreshed", changes, broken, list(draft.calculated.report.notes)
    )


def _remove_record(document: Document, record: Record) -> None:
    """Remove the record and the conditional formats of a report that is gone."""
    if corner := record.corner(document):
        remove_rules_using(document, document.workbook.sheet(corner.sheet), record.guard_prefix)
    records.save(document, [kept for kept in records.load(document) if kept != record])


def _current_recipe(document: Document, record: Record) -> Recipe:
    """The record's recipe, with its ranges and excluded rows where they are now."""
    workbook = document.workbook
    workbook.calculate()
    marked = list(filter(None, record.addresses(document, "marked", record.marked)))
    recipe = Recipe(record.kind, record.options, current_data(document, record), marked)
    if record.passes_totals and not recipe.detects:
        # Given ranges are taken as they are, until a subtotal comes among their new rows.
        has_subtotal = recipe.data != _grown_data(document, record, detect=False)
        recipe = recipe._replace(options={**record.options, "detect": has_subtotal})
    if record.traces is None:
        recipe, traced = _traced_from_file(workbook, recipe)
    else:
        followed = record.addresses(document, "excluded", len(record.traces))
        traced = [
            (cells, ExclusionTrace(*kept)) for cells, kept in zip(followed, record.traces) if cells
        ]
    if not traced:
        return recipe
    return recipe._replace(excluded=ExclusionTracker(workbook, recipe.variables).find(traced))


def _traced_from_file(
    workbook: Workbook, recipe: Recipe
) -> tuple[Recipe, list[tuple[Address, ExclusionTrace]]]:
    """The recipe and the traces of its excluded rows, for a record of format 1.

    That format only marked those rows, along with an analysis's totals, which are formulas.
    """
    totals = [
        cells
        for cells in recipe.marked
        if recipe.kind == "analyze" and workbook.sheet(cells.sheet).run_at(*cells.area[:2])
    ]
    tracker = ExclusionTracker(workbook, recipe.variables, as_saved=True)
    traced = [(cells, tracker.trace(cells)) for cells in recipe.marked if cells not in totals]
    return recipe._replace(marked=totals), traced


def _coefficients(
    document: Document, record: Record, corner: Address, as_saved: bool = False
) -> list[list[Value]]:
    """The name and estimate of each coefficient; with `as_saved`, as the opened file had them."""
    if (area := record.areas(corner).get("coefficients")) is None:
        return []
    workbook, area = document.workbook, area._replace(top=area.top + 1, right=area.left + 1)
    sheet = workbook.sheet(corner.sheet)
    saved = workbook.texts.unbox_all(sheet.saved.read(area)).tolist()
    return saved if as_saved and saved[0][1] is not None else workbook.values(sheet, area)


def _toolpak_blocks(document: Document, extend: bool) -> list[Refreshed]:
    """Refresh the ToolPak's regression output, and list its other output that is stale."""
    from sheetfit.toolpak.recording.verdicts import stale_summaries
    from sheetfit.toolpak.refitting.refresh import refresh_blocks

    done, ours = [], records.report_areas(document)
    for audit, after in refresh_blocks(document, ours, extend):
        block = audit.block
        outcome = "up-to-date" if audit.verdict == "matches" else audit.verdict
        changes = []
        if after is not None:
            names, before = ("Intercept", *block.names), block.coefficients.tolist()
            outcome, changes = "refreshed", list(map(Change, names, before, after.tolist()))
        done.append(Refreshed(block.address, "toolpak", outcome, changes, notes=audit.notes))
    for summary in stale_summaries(document, ours):
        done.append(Refreshed(summary.address, "toolpak", "stale", [], notes=[summary.message]))
    return done
