"""Region inference: a file does not record its regional settings, but its results may show them."""

import re
from collections.abc import Callable, Iterable

from sheetfit.engine.model.results import agree
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.regions import BRITAIN, REGIONS, UNITED_STATES, Region
from sheetfit.values import NO_RESULT, Boxed, Ints, Mask, identical

_CANDIDATES = (UNITED_STATES, REGIONS["nb"], REGIONS["de"], BRITAIN)
_MANY_TEXTS = 2_000  # take longer to search than the results take to compare
# Text that some region reads or writes otherwise than the United States does.
_FOREIGN = r"[,/](?<=\d.)\d|[-.](?<=\d.)\d\d?[-.]\d{4}|\xa0\d|åå|SANN\b|WAHR\b|FALSCH\b"


def region_of_calculated(workbook: Workbook) -> Region:
    """As `infer_region`, for an unedited workbook that is calculated in the usual region."""
    best = workbook.settings.usual_region
    if len(workbook.texts.strings) > _MANY_TEXTS and not _misses(workbook, workbook.sheets):
        return best
    if not (_may_be_foreign(workbook) and _misses(workbook, workbook.sheets)):
        return best
    # Most differences have other causes. Another region must at least mend one of them.
    trial = _trial(workbook, workbook)
    unmended = _unmended_misses(trial, _candidates(workbook))
    fewest = unmended[best]
    for region, count in unmended.items():
        if count < fewest:
            trial.forget_region()
            trial.region = region
            if (misses := _misses(trial, trial.sheets)) < fewest:
                best, fewest = region, misses
    return best


def _unmended_misses(trial: Workbook, regions: list[Region]) -> dict[Region, int]:
    """For each region, the misses that are left when they alone are calculated again in it."""
    suspects = {sheet: _differing_cells(sheet) for sheet in trial.sheets if sheet.runs}
    suspects = {sheet: cells for sheet, cells in suspects.items() if len(cells[0])}
    misses = {}
    for region in regions:
        trial.region = region
        trial.discard_failures()
        for sheet, cells in suspects.items():
            trial.discard_results(sheet, *cells)
        misses[region] = _misses(trial, suspects)
    return misses


def infer_region(workbook: Workbook, reload: Callable[[], Workbook]) -> Region:
    """The region in which most saved results come out as they are; on a tie, the user's own.

    `reload` gives the workbook as the file has it, without the edits made since.
    """
    for sheet in workbook.sheets:
        _ = sheet.saved  # a sheet's inline texts are known only once it is read
    if not _may_be_foreign(workbook):
        return workbook.settings.usual_region
    original, misses = reload(), {}
    for region in _candidates(workbook):
        trial = _trial(workbook, original)
        trial.region = region
        misses[region] = _misses(trial, trial.sheets)
        if not misses[region]:
            break
    return min(misses, key=misses.__getitem__)


def _candidates(workbook: Workbook) -> list[Region]:
    """The regions that the workbook may have, the usual one first."""
    return list(dict.fromkeys([workbook.settings.usual_region, *_CANDIDATES]))


def _trial(workbook: Workbook, original: Workbook) -> Workbook:
    """A fork of the original, to be given a region."""
    trial = original.fork()
    trial.settings = trial.settings._replace(
        find_region=None, keeps_volatile=True, deadline=workbook.settings.deadline
    )
    return trial


def _differing_cells(sheet: Sheet) -> tuple[Ints, Ints]:
    """The rows and columns of the formulas whose result is not the saved one."""
    rows, columns = sheet.formula_cells()
    differs = ~agree(sheet.values.gather(rows, columns), sheet.saved.gather(rows, columns))
    return rows[differs], columns[differs]


def _may_be_foreign(workbook: Workbook) -> bool:
    """True if the workbook may show another region than the usual one."""
    is_american = workbook.settings.usual_region == UNITED_STATES
    if is_american and not re.search(_FOREIGN, "\0".join(workbook.texts.strings)):
        return False
    return any(map(_has_evidence, workbook.sheets))


def _has_evidence(sheet: Sheet) -> bool:
    """True if the sheet has saved results, or a TEXT format that not all regions read."""
    if not sheet.runs:
        return False
    has_results = bool(_is_result(sheet.saved.gather(*sheet.formula_cells())).any())
    return has_results or any("TEXT(" in run.formula.text for run in sheet.runs)


def _is_result(saved: Boxed) -> Mask:
    """True where a formula has a saved result. Programs that do not calculate save 0."""
    return ~identical(saved, NO_RESULT) & (saved != 0)


def _misses(workbook: Workbook, sheets: Iterable[Sheet]) -> int:
    """Calculate, and count the formulas that fail, or differ on these sheets from the file."""
    workbook.calculate()
    differing = (sheet.saved.gather(*_differing_cells(sheet)) for sheet in sheets if sheet.runs)
    return workbook.failure_count + sum(int(_is_result(saved).sum()) for saved in differing)
