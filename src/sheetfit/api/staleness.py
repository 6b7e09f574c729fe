"""Keeping a workbook's reports, and its record of ToolPak output, in step with edits.

Most workbooks have neither, so the code for each is imported only when one is found.
"""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING

from sheetfit.formula.address import NO_ADDRESSES, Address, AddressSet, Area
from sheetfit.xlsx.document import Document

if TYPE_CHECKING:
    from sheetfit.audit.findings import StaleReport
    from sheetfit.data.appending import Appended

_OUR_NAMES, _TOOLPAK_NAMES = "_sheetfit.", "_sheetfit.toolpak."  # how hidden names begin


class StalenessTracker:
    """What edits have put out of date. Reports are refreshed when read, so edits cost nothing."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._has_new_edits = False
        self.stale_reports: list[StaleReport] = []  # those that could not be refreshed

    def note_edit(self) -> None:
        self._has_new_edits = True

    def note_refresh(self) -> None:
        self._has_new_edits, self.stale_reports = False, []

    def note_new_rows(self, additions: "Iterable[Appended]") -> None:
        """Extend the recorded inputs of ToolPak output over appended rows."""
        for appended in additions:
            from sheetfit.toolpak.recording.tracking import note_appended

            for rows in (appended.address, *appended.followed):
                note_appended(self._document, rows, self.report_areas())

    def update_reports(self, cells: Address | None = None) -> None:
        """Refresh the reports that edits have outdated. Given `cells`, only if they show one."""
        if self._has_new_edits and self._has_reports():
            from sheetfit.reports.freshness import follow_edits, may_show_a_report

            if cells and not may_show_a_report(self._document, cells):
                return
            self.stale_reports = follow_edits(self._document)
        self._has_new_edits = False

    def prepare_to_save(self) -> None:
        """Refresh the reports, and record and note the ToolPak output that edits have outdated."""
        self.update_reports()
        document = self._document
        if not document.workbook.is_edited:
            return
        from sheetfit.toolpak.output import PastedOutput

        if PastedOutput(document).pieces:
            from sheetfit.toolpak.recording.tracking import record_inputs

            notes = record_inputs(document, self.report_areas())
            document.notes += [note for note in notes if note not in document.notes]

    def compare_reports(self) -> "list[StaleReport]":
        """The reports that differ from their data, whichever program changed those."""
        if not self._has_reports():
            return []
        from sheetfit.reports.freshness import stale_reports

        return stale_reports(self._document)

    def report_areas(self) -> AddressSet:
        """The cells of our reports."""
        if not self._has_reports():
            return NO_ADDRESSES
        from sheetfit.reports.sheet.records import report_areas

        return AddressSet(report_areas(self._document))

    def report_extents(self) -> AddressSet:
        """One area around each of our reports."""
        if not self._has_reports():
            return NO_ADDRESSES
        from sheetfit.reports.sheet.records import readable

        return AddressSet(
            Address(corner.sheet, reduce(Area.span, record.areas(corner).values()))
            for record in readable(self._document)
            if (corner := record.corner(self._document))
        )

    def _has_reports(self) -> bool:
        return any(
            name.startswith(_OUR_NAMES) and not name.startswith(_TOOLPAK_NAMES)
            for _, name in self._document.workbook.names.defined
        )
