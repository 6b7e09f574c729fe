"""Merged cells, which give a sentence room to wrap without making its row taller."""

from collections.abc import Sequence

from lxml import etree

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.ordering import child


def merge(document: Document, sheet: Sheet, areas: Sequence[Area]) -> None:
    if areas:
        _keep(document, sheet, [*sheet.merged, *areas])


def unmerge(document: Document, sheet: Sheet, areas: Sequence[Area]) -> None:
    """Part all merged cells that touch the areas."""
    others = [merged for merged in sheet.merged if not any(map(merged.overlap, areas))]
    if len(others) < len(sheet.merged):
        _keep(document, sheet, others)


def _keep(document: Document, sheet: Sheet, areas: list[Area]) -> None:
    sheet.merged = areas
    frame = document.frame(sheet)
    holder = child(frame, "mergeCells")
    holder[:] = [etree.Element(holder.tag.removesuffix("s"), ref=str(area)) for area in areas]
    holder.set("count", str(len(areas)))
    if not areas:
        frame.remove(holder)
