"""Comparing the results that a file came with to our own."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sheetfit.audit.harmless_differences import RoundingTolerance, is_regional
from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.results import Problem
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.stats.tolerances import RECALCULATED, is_close
from sheetfit.values import (
    NO_RESULT,
    Boxed,
    Ints,
    Mask,
    bits,
    identical,
    is_blank,
    is_error,
    is_number,
    is_text,
)

_MOST_ROUNDS = 4  # each follows a rounding error through one more formula that magnifies it


class SavedCells(NamedTuple):
    """Formula cells of one sheet, column by column, with their saved results and ours."""

    sheet: Sheet
    rows: Ints
    columns: Ints
    saved: Boxed
    ours: Boxed

    def where(self, chosen: Mask | Ints) -> "SavedCells":
        sheet, rows, columns, saved, ours = self
        return SavedCells(sheet, rows[chosen], columns[chosen], saved[chosen], ours[chosen])

    def agree(self) -> Mask:
        """True where the two results are the same, but for the last digits of a number."""
        return is_close(self.ours, self.saved, RECALCULATED) | (bits(self.ours) == bits(self.saved))


class SavedComparison(NamedTuple):
    """The outcome of `compare_saved_results`. Cells are grouped by their sheets."""

    compared: int
    random: int  # cells that follow from a RAND or NOW which could not keep its saved result
    problems: list[Problem]
    unsaved: list[SavedCells]
    regional: list[SavedCells]  # they differ, but regional settings may be why
    circular: list[SavedCells]  # they differ, but follow from a circular reference
    different: list[SavedCells]


def compare_saved_results(workbook: Workbook) -> SavedComparison:
    """Calculate the workbook, and sort its formula cells by how their saved results compare.

    Cells that an edit has reached, and those that we have no result for, are left out.
    """
    settings = workbook.settings
    workbook.settings = settings._replace(keeps_volatile=True)
    try:
        workbook.calculate()
        return _compare(workbook)
    finally:
        workbook.settings = settings


def _compare(workbook: Workbook) -> SavedComparison:
    problems = workbook.problems()
    every = [_unedited_formula_cells(workbook, sheet) for sheet in workbook.sheets]
    unsaved = [cells.where(~_is_result(cells.saved)) for cells in every]
    known = [cells.where(_is_result(cells.saved) & _is_result(cells.ours)) for cells in every]
    random, compared = _split(known, _is_redrawn(workbook, every, known))
    same, different = _split(compared, [cells.agree() for cells in compared])
    # Excel stops iterating short of the limit, so a loop's saved results need not agree.
    loops = [problem.address for problem in problems if problem.is_circular]
    circular, different = _split(different, _depends_on(workbook, loops, different))
    regional, different = _split(different, [_is_regional(workbook, cells) for cells in different])
    different = _without_rounding_errors(workbook, different, harmless=same + regional)
    not_calculated = sum(problem.address.area.size for problem in problems if problem.kept)
    count = max(_count(compared) - not_calculated, 0)
    return SavedComparison(count, _count(random), problems, unsaved, regional, circular, different)


def _unedited_formula_cells(workbook: Workbook, sheet: Sheet) -> SavedCells:
    rows, columns = sheet.formula_cells()
    saved, ours = sheet.saved.gather(rows, columns), sheet.values.gather(rows, columns)
    for place in np.flatnonzero(is_text(saved) & is_error(ours)).tolist():
        if workbook.texts.unbox(saved[place]) == str(workbook.texts.unbox(ours[place])):
            saved[place] = ours[place]  # some programs save an error as its text
    return SavedCells(sheet, rows, columns, saved, ours).where(~sheet.is_touched_at(rows, columns))


def _is_result(values: Boxed) -> Mask:
    return ~is_blank(values) & ~identical(values, NO_RESULT)


def _count(groups: list[SavedCells]) -> int:
    return sum(len(cells.rows) for cells in groups)


def _split(
    groups: list[SavedCells], masks: list[Mask]
) -> tuple[list[SavedCells], list[SavedCells]]:
    """The chosen cells and the others, each without the sheets that have none."""
    chosen = [cells.where(mask) for cells, mask in zip(groups, masks) if mask.any()]
    return chosen, [cells.where(~mask) for cells, mask in zip(groups, masks) if not mask.all()]


def _is_redrawn(
    workbook: Workbook, every: list[SavedCells], groups: list[SavedCells]
) -> list[Mask]:
    """True for volatile formulas that could not keep their saved results, and their dependants."""
    changed = [cells.where(~cells.agree()) for cells in every]
    redrawn = [
        run
        for cells in changed
        for run, _ in cells.sheet.group_by_run(cells.rows, cells.columns)
        if precedents.read(run, workbook.names).volatile
    ]
    masks = _depends_on(workbook, [Address(run.sheet.name, run.bounds) for run in redrawn], groups)
    for cells, mask in zip(groups, masks):
        if ids := [run.id for run in redrawn if run.sheet is cells.sheet]:
            mask |= np.isin(cells.sheet.run_ids_at(cells.rows, cells.columns), ids)
    return masks


def _depends_on(workbook: Workbook, sources: list[Address], groups: list[SavedCells]) -> list[Mask]:
    """For each group, which of its cells depend on any of the sources, directly or not."""
    if not sources or not groups:
        return [np.zeros(len(cells.rows), bool) for cells in groups]
    marks: dict[str, Grid] = defaultdict(Grid)
    for name, area in workbook.dependants_of(sources):
        marks[name].write(area, 1.0)
    return [is_number(marks[c.sheet.name].gather(c.rows, c.columns)) for c in groups]


def _is_regional(workbook: Workbook, cells: SavedCells) -> Mask:
    found = np.zeros(len(cells.rows), bool)
    for run, places in cells.sheet.group_by_run(cells.rows, cells.columns):
        _, rows, columns, saved, ours = cells.where(places)
        found[places] = is_regional(workbook, run, rows, columns, saved, ours)
    return found


def _without_rounding_errors(
    workbook: Workbook, different: list[SavedCells], harmless: list[SavedCells]
) -> list[SavedCells]:
    """The cells that still differ when rounding errors are allowed for.

    A formula can magnify such an error, as by dividing by it or comparing it with 0. So in a fork,
    cells that differ harmlessly get their saved results back, and the others are calculated again.
    """
    if not different:
        return []
    fork = workbook.fork()
    tolerance = RoundingTolerance(fork)
    for _ in range(_MOST_ROUNDS):
        _recalculate(fork, different, harmless)
        masks = [_is_rounding_error(fork, tolerance, cells) for cells in different]
        harmless, different = _split(different, masks)
        if not harmless or not different:
            break
    return different


def _recalculate(fork: Workbook, different: list[SavedCells], harmless: list[SavedCells]) -> None:
    """Calculate the different cells again, from the saved results of the harmless ones."""
    inexact, _ = _split(harmless, [bits(cells.saved) != bits(cells.ours) for cells in harmless])
    if not inexact:
        return
    for sheet, rows, columns, saved, _ in inexact:
        fork.override_results(fork.sheets[sheet.index], rows, columns, saved)
    for sheet, rows, columns, _, _ in different:
        fork.discard_results(fork.sheets[sheet.index], rows, columns)
    fork.calculate()


def _is_rounding_error(fork: Workbook, tolerance: RoundingTolerance, cells: SavedCells) -> Mask:
    """True where the fork's result is within rounding of the saved one."""
    sheet = fork.sheets[cells.sheet.index]
    cells = cells._replace(ours=sheet.values.gather(cells.rows, cells.columns))
    agree = cells.agree()
    numbers = np.flatnonzero(is_number(cells.ours) & is_number(cells.saved) & ~agree)
    for run, places in sheet.group_by_run(cells.rows[numbers], cells.columns[numbers]):
        _, rows, columns, saved, ours = cells.where(numbers[places])
        with np.errstate(all="ignore"):
            agree[numbers[places]] = np.abs(ours - saved) <= tolerance.of(run, rows, columns, saved)
    return agree
