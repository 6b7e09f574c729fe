"""A file does not record the region of its calculation, but its saved results may show it."""

import re
from collections.abc import Callable

from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc.saved_results import agree
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.regions import BRITAIN, REGIONS, UNITED_STATES, Region
from sheetfit.values import NO_RESULT, Mask, identical, is_number

_SUSPECTS = (UNITED_STATES, REGIONS["nb"], REGIONS["de"], BRITAIN)
_FOREIGN = r"[,/](?<=\d.)\d|[-.](?<=\d.)\d\d?[-.]\d{4}|\xa0\d|åå|SANN\b|WAHR\b|FALSCH\b"


def revealed_region(workbook: Workbook, reload: Callable[[], Workbook]) -> Region:
    """The region in which most saved results come out as they are; on a tie, the user's own."""
    best = workbook.usual_region
    if best == UNITED_STATES and not re.search(_FOREIGN, "\0".join(workbook.texts.strings)):
        return best
    if not any(map(_may_tell, workbook.sheets)):
        return best
    fewest = None
    for region in dict.fromkeys([best, *_SUSPECTS]):
        trial = reload()
        trial.region, trial.deadline, trial.keeps_volatile = region, workbook.deadline, True
        misses = _misses(trial)
        if fewest is None or misses < fewest:
            best, fewest = region, misses
        if not misses:
            break
    return best


def _may_tell(sheet: Sheet) -> bool:
    """By its saved results, or by a number format that only some regions can read."""
    has_results = any(_telling(sheet, area).any() for area in sheet.owners.blocks())
    return has_results or any("TEXT(" in run.formula.text for run in sheet.runs)


def _telling(sheet: Sheet, area: Area) -> Mask:
    """The formula cells with a saved result. Programs that do not calculate save 0."""
    saved = sheet.saved.read(area)
    return is_number(sheet.owners.read(area)) & ~identical(saved, NO_RESULT) & (saved != 0)


def _misses(workbook: Workbook) -> int:
    workbook.calculate()
    differing = (
        _telling(sheet, area) & ~agree(sheet.read(area), sheet.saved.read(area))
        for sheet in workbook.sheets
        for area in sheet.owners.blocks()
    )
    return len(workbook.saved_results.reasons) + sum(int(cells.sum()) for cells in differing)
