"""Numbers and dates in a data file that can be read two ways, and so are left as text."""

from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.engine.model import precedents
from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Node
from sheetfit.values import is_text


class AmbiguousColumn(NamedTuple):
    """A column of a data file with ambiguous texts, and the error that using them raises."""

    area: Area  # on the first sheet: one column, from its first such text to its last
    refusal: SheetfitError


def refuse_ambiguous_inputs(
    doubts: Sequence[AmbiguousColumn], workbook: Workbook, sheet: Sheet, cells: Area, formula: Node
) -> None:
    """Refuse a formula that reads ambiguous texts, which it would pass over in silence."""
    if not doubts:
        return
    data, corner = workbook.sheets[0], cells[:2]
    run = Run(sheet, Formula("", *corner, tree=formula), *corner, None)
    reading = precedents.read(run, workbook.names)
    areas = [
        precedent.at(*corner).bounds.span(precedent.at(*cells[2:]).bounds)
        for precedent in reading.precedents
        if precedent.sheet is data
    ]
    for doubt in doubts:
        used = [doubt.area]
        if not reading.has_dynamic_references:
            used = [part for area in areas if (part := doubt.area.overlap(area))]
        if any(is_text(data.read(area)).any() for area in used):
            raise doubt.refusal
