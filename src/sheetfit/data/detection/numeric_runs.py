"""Unbroken runs of numbers, which may be data."""

from sheetfit.data.lines import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import true_spans
from sheetfit.values import is_number

FEWEST_POINTS = 3  # two numbers fit any line, so they are not taken for data


def numeric_runs(sheet: Sheet, shortest: int = FEWEST_POINTS) -> list[Vector]:
    """Each run of numbers down a column of a calculated sheet, column by column."""
    return [
        Vector(sheet, False, area.left, first, last)
        for area, cells in sheet.values.columns()
        for first, last in true_spans(is_number(cells), area.top)
        if last - first + 1 >= shortest
    ]
