"""Merged cells: merging and unmerging areas of a sheet."""

from collections.abc import Sequence

from lxml import etree

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile


def merge(document: LoadedFile, sheet: Sheet, areas: Sequence[Area]) -> None:
    if areas:
        _set_merged(document, sheet, [*sheet.merged, *areas])


def unmerge(document: LoadedFile, sheet: Sheet, areas: Sequence[Area]) -> None:
    """Unmerge all merged cells that overlap the areas."""
    others = [merged for merged in sheet.merged if not any(map(merged.overlap, areas))]
    if len(others) < len(sheet.merged):
        _set_merged(document, sheet, others)


def _set_merged(document: LoadedFile, sheet: Sheet, areas: list[Area]) -> None:
    sheet.merged = areas
    frame = document.frame(sheet)
    holder = child(frame, "mergeCells")
    holder[:] = [etree.Element(holder.tag.removesuffix("s"), ref=str(area)) for area in areas]
    holder.set("count", str(len(areas)))
    if not areas:
        frame.remove(holder)
