"""Unbroken runs of numbers, which may be data."""

from sheetfit.data.vectors import Vector
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import true_spans
from sheetfit.values import is_number

FEWEST_POINTS = 3  # two numbers fit any line, so they are not taken for data


def numeric_runs(
    sheet: Sheet, shortest: int = FEWEST_POINTS, constants_only: bool = False
) -> list[Vector]:
    """Each run of numbers down a column of a calculated sheet, column by column."""
    runs = []
    for area, cells in sheet.values.columns():
        numbers = is_number(cells)
        if constants_only:
            numbers &= ~sheet.has_formula(area).ravel()
        spans = true_spans(numbers, area.top)
        runs += [Vector(sheet, False, area.left, a, b) for a, b in spans if b - a + 1 >= shortest]
    return runs
