"""Keeping results up to date: what an edit makes pending, and calculating it when it is read."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from sheetfit.engine.model.grid import EVERYWHERE, Grid
from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc.dependants import Dependants
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.functions.caller import current
from sheetfit.values import PENDING, TRUE, Mask, is_number

if TYPE_CHECKING:
    from sheetfit.engine.workbook import Workbook

_EDITS_KEPT_APART = 16
_MANY_RUNS = 200


class Invalidation:
    def __init__(self, workbook: "Workbook") -> None:
        self._workbook = workbook
        self._evaluator, self._saved_results = workbook.evaluator, workbook.saved_results
        self.dependants = Dependants(workbook.names)
        self.resizes: Counter[Run] = Counter()
        self.to_spill: set[Run] = set()  # formulas that can spill, and are pending again
        self.changes: list[tuple[Sheet, Area]] = []  # edits whose dependants are not yet pending
        self.edits, self.edited_cells = 0, 0  # since garbage was last collected
        self.has_calculated = False
        self.is_interrupted = False  # so any result, and anything remembered, may be half made
        self._unfinished: list[Callable[[], None]] = []  # each change is part of the one before
        self._runs_seen: Counter[Sheet] = Counter()

    def copy_from(self, other: "Invalidation", twins: dict[Sheet, Sheet]) -> None:
        """Take over what another knows, for the copies of its sheets."""
        self.dependants, self.has_calculated = (
            Dependants(self._workbook.names),
            other.has_calculated,
        )
        for run, sheet, area in other.dependants.noted():
            self.dependants.note(twins[run.sheet].runs[run.id], twins.get(sheet, sheet), area)
        ours, theirs = self._evaluator, other._evaluator
        ours.volatile = {twins[run.sheet].runs[run.id] for run in theirs.volatile}
        ours.at.round, ours.at.has_drawn = theirs.at.round, theirs.at.has_drawn

    def atomically(self, change: Callable[[], None]) -> None:
        """Make a change that is safe to repeat. If it is interrupted, `recover` repeats it."""
        self._unfinished.append(change)
        self._finish_change()

    def _finish_change(self, is_repeat: bool = False) -> None:
        try:
            self._unfinished[-1]()
        except Exception as failure:
            # A refusal would only come again, and so would whatever has now come twice.
            if is_repeat or isinstance(failure, SheetfitError):
                self._unfinished, self.is_interrupted = [], True
            raise
        self._unfinished.pop()

    def recover(self) -> None:
        """After an interruption: finish the changes that were under way, and trust no result."""
        self.is_interrupted = False
        while self._unfinished:
            self._finish_change(is_repeat=True)
        at = self._evaluator.at
        at.live, at.variables = None, {}
        self.start_afresh()

    def spill_changed(self, run: Run, areas: list[Area]) -> None:
        self._make_pending([(run.sheet, area) for area in areas], by_edit=False)

    def start_afresh(self) -> None:
        """Make every formula pending, and forget how it was compiled and what it reads."""
        self._evaluator.compiled.clear()
        self.dependants = Dependants(self._workbook.names)
        self._runs_seen.clear()
        self._evaluator.at.forget()
        self._saved_results.reasons.clear()
        for sheet in self._workbook.sheets:
            for area, owners in sheet.owners.columns():
                values = np.where(is_number(owners), PENDING, sheet.read(area)[:, 0])
                sheet.values.write(area, values[:, None])
        self.has_calculated = False

    def redraw(self) -> None:
        """Make pending the cells that are random or tell the time, and their dependants."""
        at, volatile = self._evaluator.at, self._evaluator.volatile
        if at.has_drawn:
            at.round, at.has_drawn = at.round + 1, False
        at.forget()
        if live := {run: run.owned() for run in volatile if run.owned().any()}:
            self._mark(live, by_edit=False)
            self._make_pending([(run.sheet, run.bounds) for run in live], by_edit=False)
            self._saved_results.drop_outdated_reasons()

    def drop_replaced_runs(self, sheet: Sheet) -> None:
        """Let go of the runs that the sheet no longer lists."""
        evaluator = self._evaluator
        for runs in (self.to_spill, evaluator.volatile):
            runs -= {run for run in runs if run.id == Run.IN_NO_CELL}
        self._runs_seen[sheet] = 0
        self.dependants = self.dependants.reindexed()
        self._saved_results.drop_outdated_reasons()
        evaluator.compiled.clear()
        evaluator.at.forget()

    def _make_pending(self, changes: list[tuple[Sheet, Area]], by_edit: bool) -> None:
        self._evaluator.at.forget()
        reached = self.dependants.reached_by(changes)
        self._mark(reached, by_edit)
        if reached or by_edit:
            self._saved_results.drop_outdated_reasons()

    def _mark(self, cells: dict[Run, Mask], by_edit: bool) -> None:
        for run, reached in cells.items():
            owned = run.owned()
            chosen = reached & owned
            if not chosen.any():
                if not owned.any():
                    self.dependants.replaced.add(run)
                continue
            mark(run.sheet.values, run, chosen, PENDING)
            if by_edit:
                mark(self._saved_results.touched[run.sheet], run, chosen, TRUE)
            if run.formula.mode is Mode.DYNAMIC:
                self.to_spill.add(run)

    def follow_up_edits(self) -> None:
        """Make pending all that depends on the edits so far."""
        self.has_calculated = True
        if self.changes:
            self._make_pending(_merged(self.changes), by_edit=True)
            self.changes = []
            if doubtful := self._saved_results.reopen_roaming():
                self._make_pending(doubtful, by_edit=False)

    def settle(self, areas: list[tuple[Sheet, Area]]) -> None:
        """Leave nothing pending in these areas."""
        self.follow_up_edits()
        self.complete(self._steps(areas))
        if self._workbook.is_edited:
            self._review_kept(areas)

    def _review_kept(self, areas: list[tuple[Sheet, Area]]) -> None:
        """An edit may reach a kept result through an OFFSET that was not yet calculated."""
        if self._saved_results.keeps_a_loop:  # it was found before all its inputs were read
            self.complete(self._steps([(sheet, EVERYWHERE) for sheet in self._workbook.sheets]))
        while self.dependants.has_news and self._saved_results.any_kept:
            edits = [(sheet, area) for sheet in self._workbook.sheets for area in sheet.edited]
            self._make_pending(_merged(edits), by_edit=True)
            self.complete(self._steps(areas))

    def _steps(self, areas: list[tuple[Sheet, Area]]) -> Steps:
        scheduler = self._evaluator.scheduler
        self.resizes.clear()
        while True:
            resizes = self.resizes.total()
            # Any cell may turn out to be spilled into, so what can spill goes first.
            while due := self._due_to_spill():
                for sheet, count in Counter(run.sheet for run in due).items():
                    yield from self._head_start(sheet, count, [Mode.DYNAMIC])
                for run in due:
                    yield from scheduler.tasks_in(run.sheet, run.bounds)
                    self.to_spill.discard(run)
            for sheet, area in areas:
                if area is EVERYWHERE:
                    yield from self._head_start(sheet, len(sheet.runs), [Mode.PLAIN, Mode.ARRAY])
                yield from scheduler.tasks_in(sheet, area)
            if self.resizes.total() == resizes:
                return

    def _head_start(self, sheet: Sheet, runs: int, modes: list[Mode]) -> Steps:
        if runs > _MANY_RUNS and not self._workbook.settings.as_shown:
            from sheetfit.engine.scheduling import template_batches

            yield from template_batches.calculate(self._evaluator, sheet, modes)

    def _due_to_spill(self) -> list[Run]:
        for sheet in self._workbook.sheets:
            newer, self._runs_seen[sheet] = sheet.runs[self._runs_seen[sheet] :], len(sheet.runs)
            self.to_spill.update(run for run in newer if run.formula.mode is Mode.DYNAMIC)
        return sorted(self.to_spill, key=lambda run: (run.sheet.index, run.id))

    def complete(self, steps: Steps) -> None:
        token = current.set(self._evaluator.at)
        try:
            with np.errstate(all="ignore"):
                self._evaluator.scheduler.complete(steps)
        finally:
            current.reset(token)

    @contextmanager
    def trial(self) -> Iterator[None]:
        results, was_edited = self._saved_results, self._workbook.is_edited
        touched, reasons = (
            {s: s.touched.copy() for s in self._workbook.sheets},
            dict(results.reasons),
        )
        states = [
            (
                sheet,
                sheet.values.copy(),
                sheet.owners.copy(),
                list(sheet.edited),
                [r.block for r in sheet.runs],
            )
            for sheet in self._workbook.sheets
        ]

        def undo() -> None:
            for sheet, values, owners, edited, blocks in states:
                sheet.values.restore(values)
                sheet.owners.restore(owners)
                sheet.edited = edited
                for run, block in zip(sheet.runs, blocks):
                    run.block = block
                sheet.touched.restore(touched[sheet])
            results.reasons, self._workbook.is_edited, self.changes = reasons, was_edited, []
            if self.dependants.replaced:  # some may be back
                self.dependants = self.dependants.reindexed()
            self._evaluator.at.forget()

        depth = len(self._unfinished)
        try:
            yield
        finally:
            del self._unfinished[depth:]  # what is undone need not be finished
            self.atomically(undo)


def mark(grid: Grid, run: Run, chosen: Mask, value: float) -> None:
    """Write a value at the chosen cells of a run, or over all of its block."""
    if run.block:
        grid.write(run.block, value)
    else:
        grid.scatter(*run.places(chosen), value)


def _merged(changes: list[tuple[Sheet, Area]]) -> list[tuple[Sheet, Area]]:
    """Many edits as one area for each column that they start in, since each is followed up."""
    if len(changes) <= _EDITS_KEPT_APART:
        return changes
    spans: dict[tuple[Sheet, int, int], Area] = {}
    for sheet, area in changes:
        key = (sheet, area.left, area.right)
        spans[key] = spans.get(key, area).span(area)
    return [(sheet, area) for (sheet, *_), area in spans.items()]
