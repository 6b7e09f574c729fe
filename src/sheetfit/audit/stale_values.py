"""Which saved results differ from our own."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.audit.regional_differences import is_regional
from sheetfit.audit.rounding_tolerance import Noise
from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.values import (
    NO_RESULT,
    PENDING,
    TRUE,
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

_SAME_DIGITS = 1e-9
_ROUNDS = 4


class Cells(NamedTuple):
    """Formula cells of one sheet, column by column."""

    sheet: Sheet
    rows: Ints
    columns: Ints
    saved: Boxed
    ours: Boxed

    def where(self, chosen: Mask | Ints) -> "Cells":
        sheet, rows, columns, saved, ours = self
        return Cells(sheet, rows[chosen], columns[chosen], saved[chosen], ours[chosen])


class Comparison(NamedTuple):
    compared: int
    random: int  # cells that are random or tell the time, or follow from one that has moved on
    unsaved: list[Cells]
    regional: list[Cells]
    circular: list[Cells]  # they differ, but follow from a circular reference
    different: list[Cells]


def compare(workbook: Workbook) -> Comparison:
    """Cells that an edit has reached, and those that we have no result for, are left out."""
    kept, workbook.keeps_volatile = workbook.keeps_volatile, True
    try:
        workbook.calculate()
        every = [_formula_cells(workbook, sheet) for sheet in workbook.sheets]
        unsaved = [cells.where(_lacks_result(cells.saved)) for cells in every]
        known = [c.where(~_lacks_result(c.saved) & ~_lacks_result(c.ours)) for c in every]
        steady = _steady(workbook, every, known)
        same, suspects = _split(steady, [~_differ(cells) for cells in steady])
        circular, suspects = _split(suspects, _follows_a_loop(workbook, suspects))
        regional, suspects = _split(suspects, [_is_regional(workbook, c) for c in suspects])
        different = _beyond_noise(workbook, same + regional, suspects)
    finally:
        workbook.keeps_volatile = kept
    count = sum(len(cells.rows) for cells in steady)
    random = sum(len(cells.rows) for cells in known) - count
    return Comparison(count, random, unsaved, regional, circular, different)


def by_run(cells: Cells) -> Iterator[tuple[Run, Ints]]:
    """Each run that has some of the cells, and their places among them."""
    owners = cells.sheet.owners.gather(cells.rows, cells.columns).astype(int)
    order = np.argsort(owners, kind="stable")
    ids, starts = np.unique(owners[order], return_index=True)
    return zip((cells.sheet.runs[owner] for owner in ids.tolist()), np.split(order, starts[1:]))


def _formula_cells(workbook: Workbook, sheet: Sheet) -> Cells:
    places = [np.zeros((2, 0), np.int64)]
    for area, owners in sheet.owners.columns():
        edited = identical(workbook.saved_results.touched[sheet].read(area)[:, 0], TRUE)
        found = np.flatnonzero(is_number(owners) & ~edited)
        places.append(np.array([found + area.top, np.full(len(found), area.left)]))
    rows, columns = np.concatenate(places, axis=1)
    saved, ours = (grid.gather(rows, columns) for grid in (sheet.saved, sheet.values))
    for place in np.flatnonzero(is_text(saved) & is_error(ours)).tolist():
        if workbook.texts.unbox(saved[place]) == str(workbook.texts.unbox(ours[place])):
            saved[place] = ours[place]  # some programs save an error as its text
    return Cells(sheet, rows, columns, saved, ours)


def _lacks_result(values: Boxed) -> Mask:
    return is_blank(values) | identical(values, NO_RESULT)


def _differ(cells: Cells) -> Mask:
    with np.errstate(all="ignore"):
        close = np.abs(cells.ours - cells.saved) <= _SAME_DIGITS * np.abs(cells.saved)
    return ~close & (bits(cells.ours) != bits(cells.saved))


def _steady(workbook: Workbook, every: list[Cells], known: list[Cells]) -> list[Cells]:
    """Without random cells that could not keep a saved result, and all that depends on them."""
    moved = [
        run
        for cells in every
        for run, _ in by_run(cells.where(_differ(cells)))
        if precedents.read(run, workbook.names).volatile
    ]
    if not moved:
        return known
    reached = workbook.upkeep.dependants.reached_by([(run.sheet, run.bounds) for run in moved])
    reached |= {run: np.ones(run.size, bool) for run in moved}
    return [cells.where(~mask) for cells, mask in zip(known, _among(reached, known))]


def _follows_a_loop(workbook: Workbook, suspects: list[Cells]) -> list[Mask]:
    """Excel stops iterating short of the limit, so a loop's saved results need not agree."""
    problems = workbook.problems() if suspects else []
    loops = [
        (workbook.sheet(p.address.sheet), p.address.area)
        for p in problems
        if "circular" in p.reason
    ]
    return _among(workbook.upkeep.dependants.reached_by(loops) if loops else {}, suspects)


def _among(reached: dict[Run, Mask], groups: list[Cells]) -> list[Mask]:
    """For each group, which of its cells are among the chosen cells of some runs."""
    marks: dict[Sheet, Grid] = defaultdict(Grid)
    for run, chosen in reached.items():
        if run.block:
            marks[run.sheet].write(run.block, 1.0)
        else:
            marks[run.sheet].scatter(*run.places(chosen), 1.0)
    return [is_number(marks[c.sheet].gather(c.rows, c.columns)) for c in groups]


def _split(groups: list[Cells], masks: list[Mask]) -> tuple[list[Cells], list[Cells]]:
    """The chosen cells and the others, of the sheets that have any."""
    chosen = [cells.where(mask) for cells, mask in zip(groups, masks) if mask.any()]
    return chosen, [cells.where(~mask) for cells, mask in zip(groups, masks) if not mask.all()]


def _is_regional(workbook: Workbook, cells: Cells) -> Mask:
    found = np.zeros(len(cells.rows), bool)
    for run, places in by_run(cells):
        found[places] = is_regional(workbook, run, *cells.where(places)[1:])
    return found


def _beyond_noise(workbook: Workbook, harmless: list[Cells], suspects: list[Cells]) -> list[Cells]:
    """A formula can make much of noise, as by dividing by it or comparing it with 0. So cells that
    differ harmlessly get their saved results back, and the others are calculated again.
    """
    if not suspects:
        return []
    with workbook.trial():
        noise = Noise(workbook)
        for _ in range(_ROUNDS):
            _recalculate(workbook, harmless, suspects)
            harmless, suspects = _split(suspects, [_is_noise(noise, cells) for cells in suspects])
            if not harmless or not suspects:
                break
    return suspects


def _is_noise(noise: Noise, suspects: Cells) -> Mask:
    sheet, rows, columns, saved, _ = suspects
    now = suspects._replace(ours=sheet.values.gather(rows, columns))
    excused = ~_differ(now)
    numbers = np.flatnonzero(is_number(now.ours) & is_number(saved) & ~excused)
    for run, places in by_run(now.where(numbers)):
        cells = now.where(chosen := numbers[places])
        with np.errstate(all="ignore"):
            tolerance = noise.of(run, cells.rows, cells.columns, cells.saved)
            excused[chosen] = np.abs(cells.ours - cells.saved) <= tolerance
    return excused


def _recalculate(workbook: Workbook, harmless: list[Cells], suspects: list[Cells]) -> None:
    noisy, _ = _split(harmless, [bits(cells.saved) != bits(cells.ours) for cells in harmless])
    if not noisy:
        return
    for sheet, rows, columns, saved, _ in noisy:
        sheet.values.scatter(rows, columns, saved)
    for cells in suspects:
        cells.sheet.values.scatter(cells.rows, cells.columns, PENDING)
        for block in (run.block for run, _ in by_run(cells) if run.block):
            cells.sheet.values.write(block, PENDING)
    workbook.evaluator.at.forget()
    workbook.calculate()
