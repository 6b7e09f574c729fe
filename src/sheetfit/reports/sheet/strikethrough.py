"""Conditional formats that strike a report through while its guard is raised.

They put no formula in any cell, so they serve a report of constants too.
"""

from collections.abc import Sequence

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.reports.model.description import NOTES, Lane, ReportTable
from sheetfit.reports.model.layout import PlacedBlock, ReportLayout
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.markup import add
from sheetfit.xlsx.ordering import insert
from sheetfit.xlsx.styles import Style

_RED = "C00000"
_MOST_WATCHED_CELLS = 5_000  # Excel works the rule out for each cell that it paints


def add_rules(
    document: Document, layout: ReportLayout, blocks: Sequence[PlacedBlock], names: Sequence[str]
) -> None:
    """Add the rules that turn titles into a warning and strike figures while a name is true."""
    if not names:
        return
    sheet, stylesheet = document.workbook.sheet(layout.sheet), document.stylesheet
    titles = [
        piece.area
        for placed in blocks
        for piece in placed.pieces
        if piece.role == "title" and (piece.area == layout.corner or placed.block.key == NOTES)
    ]
    tables = [p.body for p in blocks if isinstance(p.block, ReportTable) and p.lane < Lane.WORKING]
    tables = [body for body in tables if body.height > 0]
    if sum(cells.area.size for cells in layout.report.recipe.data) > _MOST_WATCHED_CELLS:
        tables = [tables[0]._replace(bottom=tables[0].top)]
    warning = f';;;"{layout.report.words("outdated")}"'  # a number format's section for text
    styles = (
        (titles, Style(bold=True, color=_RED, number_format=warning)),
        (tables, Style(strike=True, color=_RED)),
    )
    for areas, style in styles:
        _add_rule(document, sheet, areas, f"OR({','.join(names)})", stylesheet.differential(style))


def remove_rules(document: Document, sheet: Sheet, prefix: str) -> None:
    """Remove the rules that use the defined names with this prefix."""
    frame = document.frame(sheet)
    for holder in frame.findall("{*}conditionalFormatting"):
        for rule in holder.findall("{*}cfRule"):
            if prefix in rule.findtext("{*}formula", ""):
                holder.remove(rule)
        if holder.find("{*}cfRule") is None:
            frame.remove(holder)


def _add_rule(
    document: Document, sheet: Sheet, areas: Sequence[Area], formula: str, style: int
) -> None:
    frame = document.frame(sheet)
    last = max((int(rule.get("priority", 0)) for rule in frame.iter("{*}cfRule")), default=0)
    holder = insert(frame, "conditionalFormatting")
    holder.set("sqref", " ".join(map(str, areas)))
    rule = add(holder, "cfRule", type="expression", dxfId=style, priority=last + 1)
    add(rule, "formula").text = formula
