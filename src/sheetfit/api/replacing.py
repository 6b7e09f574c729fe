"""Replacing a workbook's data, and bringing its ToolPak output and our reports up to date."""

from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.api.staleness import StalenessTracker
from sheetfit.data.appending.blocks import FoundRows
from sheetfit.data.appending.incoming import Incoming
from sheetfit.data.appending.replacing import Replacement
from sheetfit.data.appending.resizing import RowMove
from sheetfit.formula.address import Address
from sheetfit.i18n.messages import Message
from sheetfit.toolpak.refitting.replacing import FollowedOutput
from sheetfit.xlsx.document import Document


class Replaced(NamedTuple):
    """What replacing the data did."""

    address: Address  # of the new rows
    notes: list[str]
    problems: list[str]  # what could not follow the new rows
    moves: Sequence[Sequence[RowMove]]  # for the data, and then for each list of residuals

    def follow(self, cell: Address) -> Address | None:
        """Where a cell is now; None if it went with the old rows."""
        for step in self.moves:
            rows = next((rows for cells, rows in step if cells.overlaps(cell)), 0)
            if rows is None:
                return None
            cell = cell._replace(area=cell.area.moved(rows, 0))
        return cell


def replace_rows(
    document: Document,
    staleness: StalenessTracker,
    rows: object,
    sheet: str | None,
    locale: str | None,
    encoding: str | None,
    found_rows: FoundRows | None = None,
) -> Replaced:
    """Put the rows of a file, a frame or a list in place of the data that they match."""
    staleness.update_reports()
    document.workbook.calculate()
    incoming = Incoming(rows, document.workbook, locale, encoding)
    output = FollowedOutput(document, staleness.report_areas, staleness.report_extents)
    replacement = Replacement(
        document, incoming, sheet, staleness.report_areas(), output.extents(), found_rows
    )
    with document.compound_edit(may_be_refused=False):
        staleness.note_edit()
        replacement.make()
        missed = replacement.resizing.missed()
        output.follow(replacement.resizing)
        staleness.update_reports()
    missed += [label for resizing in output.resizings[1:] for label in resizing.missed()]
    problems: list[str] = [Message("template.missed", places=missed)] if missed else []
    problems += output.problems
    for address, reason in staleness.stale_reports:
        problems.append(Message("template.stale_report", address=address, reason=reason))
    moves = [resizing.moves() for resizing in output.resizings]
    return Replaced(replacement.address, replacement.notes, problems, moves)
