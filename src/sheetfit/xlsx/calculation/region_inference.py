"""Region inference: a file does not record its regional settings, but its results may show them."""

import re
from collections.abc import Callable, Iterator

from sheetfit.engine.model.results import agree
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.regions import BRITAIN, REGIONS, UNITED_STATES, Region
from sheetfit.values import NO_RESULT, Ints, Mask, identical

_CANDIDATES = (UNITED_STATES, REGIONS["nb"], REGIONS["de"], BRITAIN)
# Text that some region reads or writes otherwise than the United States does.
_FOREIGN = r"[,/](?<=\d.)\d|[-.](?<=\d.)\d\d?[-.]\d{4}|\xa0\d|åå|SANN\b|WAHR\b|FALSCH\b"


def confirms_usual_region(workbook: Workbook) -> bool:
    """True if a workbook that is calculated in the usual region, unedited, needs no inference."""
    if not (_may_be_foreign(workbook) and _misses(workbook)):
        return True
    if workbook.failure_count:
        return False
    # Most differences have other causes. Another region must at least mend one of them.
    differing = {sheet.index: _differing_cells(sheet) for sheet in workbook.sheets}
    misses = []
    for trial in _trials(workbook, workbook):
        for index, (rows, columns) in differing.items():
            if len(rows):
                trial.discard_results(trial.sheets[index], rows, columns)
        misses.append(_misses(trial))
    return misses[0] == min(misses)


def infer_region(workbook: Workbook, reload: Callable[[], Workbook]) -> Region:
    """The region in which most saved results come out as they are; on a tie, the user's own.

    `reload` gives the workbook as the file has it, without the edits made since.
    """
    if not _may_be_foreign(workbook):
        return workbook.settings.usual_region
    misses = {}
    for trial in _trials(workbook, reload()):
        misses[trial.region] = _misses(trial)
        if not misses[trial.region]:
            break
    return min(misses, key=misses.__getitem__)


def _trials(workbook: Workbook, original: Workbook) -> Iterator[Workbook]:
    """A fork of the original in each region that the workbook may have, the usual one first."""
    usual, deadline = workbook.settings.usual_region, workbook.settings.deadline
    for region in dict.fromkeys([usual, *_CANDIDATES]):
        trial = original.fork()
        trial.settings = trial.settings._replace(
            usual_region=region, find_region=None, keeps_volatile=True, deadline=deadline
        )
        yield trial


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
    has_results = any(_has_saved_result(sheet, area).any() for area in sheet.formula_blocks())
    return has_results or any("TEXT(" in run.formula.text for run in sheet.runs)


def _has_saved_result(sheet: Sheet, area: Area) -> Mask:
    """The formula cells with a saved result. Programs that do not calculate save 0."""
    saved = sheet.saved.read(area)
    return sheet.has_formula(area) & ~identical(saved, NO_RESULT) & (saved != 0)


def _misses(workbook: Workbook) -> int:
    """Calculate, and count the formulas that fail or differ from their saved results."""
    workbook.calculate()
    differing = (
        _has_saved_result(sheet, area) & ~agree(sheet.read(area), sheet.saved.read(area))
        for sheet in workbook.sheets
        for area in sheet.formula_blocks()
    )
    return workbook.failure_count + sum(int(cells.sum()) for cells in differing)
