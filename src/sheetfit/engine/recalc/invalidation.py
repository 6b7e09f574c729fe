"""Invalidation: editing cells, and making pending the formulas that depend on them."""

from collections import Counter
from collections.abc import Callable

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import Dependants, Reach, SheetArea
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import PENDING, TRUE

_MOST_SEPARATE_EDITS = 16  # each costs a search of the index, so more are merged


class Transactions:
    """The changes that are under way. One that is interrupted is made again from its start."""

    def __init__(self) -> None:
        self.is_interrupted = False  # so any result, and anything remembered, may be half made
        self._unfinished: list[Callable[[], None]] = []  # each change is part of the one before

    def run(self, change: Callable[[], None]) -> None:
        """Make a change, which must be safe to repeat."""
        self._unfinished.append(change)
        self._finish_last(is_repeat=False)

    def finish_interrupted(self) -> None:
        self.is_interrupted = False
        while self._unfinished:
            self._finish_last(is_repeat=True)

    def _finish_last(self, is_repeat: bool) -> None:
        try:
            self._unfinished[-1]()
        except Exception as failure:
            # A refusal would only come again, and so would whatever has now come twice.
            if is_repeat or isinstance(failure, SheetfitError):
                self._unfinished, self.is_interrupted = [], True
            raise
        self._unfinished.pop()


class Invalidation:
    """Keeps track of which results are out of date. It calculates none of them."""

    def __init__(
        self, evaluator: Evaluator, dependants: Dependants, saved_results: SavedResults
    ) -> None:
        self._evaluator, self._contents = evaluator, evaluator.contents
        self.dependants, self._saved_results = dependants, saved_results
        self.transactions = Transactions()
        self.to_spill: set[Run] = set()  # formulas that can spill, and are pending again
        self.new_edits: list[SheetArea] = []  # their dependants are not yet pending
        self.last_edits: frozenset[SheetArea] = frozenset()  # the last to be propagated
        self.edit_count, self.edited_cells = 0, 0  # since garbage was last collected
        self.has_calculated = False
        self._runs_seen: Counter[Sheet] = Counter()  # by `runs_to_spill`

    def copy_from(self, other: "Invalidation", copies: dict[Sheet, Sheet]) -> None:
        """Take over another workbook's state, for the copies of its sheets."""

        def copy_of(run: Run) -> Run:
            return copies[run.sheet].runs[run.id]

        self.has_calculated = other.has_calculated
        for (run, sheet), area in other.dependants.dynamic_reads.items():
            self.dependants.add_dynamic_read(copy_of(run), copies.get(sheet, sheet), area)
        for cell, failure in other._saved_results.failures.items():
            self._saved_results.failures[cell._replace(run=copy_of(cell.run))] = failure
        self._saved_results.keeps_a_loop = other._saved_results.keeps_a_loop
        self._evaluator.volatile = set(map(copy_of, other._evaluator.volatile))
        ours, theirs = self._evaluator.context, other._evaluator.context
        ours.round, ours.has_drawn = theirs.round, theirs.has_drawn

    def edit(
        self, sheet: Sheet, parts: list[Area], arrays: list[Run], put: Callable[[], None]
    ) -> None:
        """Empty these areas and the array results that overlap them, then `put` the new content."""
        blocks = {run: run.bounds for run in arrays}

        def change() -> None:
            self._contents.is_edited = True
            for run, block in blocks.items():
                sheet.vacate(run, block)
                self.new_edits.append((sheet, block))
                if not any(part.holds(block.top, block.left) for part in parts):
                    corner = Area.cell(block.top, block.left)  # it will find its way blocked
                    sheet.set_block(run, corner)
                    sheet.values.write(corner, PENDING)
                    self.to_spill.add(run)
                    self._record_edit(sheet, corner)
            for part in parts:
                sheet.clear(part)
                self._record_edit(sheet, part)
            put()

        self.transactions.run(change)

    def propagate_edits(self) -> None:
        """Make pending all that depends on the edits since the last call."""
        self.has_calculated = True
        if self.new_edits:
            self.invalidate_dependants(self.new_edits, by_edit=True)
            self.last_edits, self.new_edits = frozenset(self.new_edits), []
            if reopened := self._saved_results.reopen_dynamic_cells():
                self.invalidate_dependants(reopened)

    def invalidate_dependants(self, changes: list[SheetArea], by_edit: bool = False) -> None:
        """Make pending all that depends on these cells. After an edit, no saved result holds."""
        self._evaluator.context.forget()
        reach = self.dependants.reach_of(_merge(changes) if by_edit else changes)
        self._make_pending(reach, by_edit)
        if reach.cells or by_edit:
            self._saved_results.drop_outdated_failures()

    def invalidate_volatile(self) -> None:
        """Make pending the cells that are random or tell the time, and their dependants."""
        context = self._evaluator.context
        if context.has_drawn:
            context.round, context.has_drawn = context.round + 1, False
        context.forget()
        if cells := {run: run.owned() for run in self._evaluator.volatile if run.owned().any()}:
            self._make_pending(self.dependants.cells_of(cells), by_edit=False)
            self.invalidate_dependants([(run.sheet, run.bounds) for run in cells])
            self._saved_results.drop_outdated_failures()

    def invalidate_all(self) -> None:
        """Make every formula pending, and forget how it was compiled and what it reads."""
        self._evaluator.clear_caches()
        self.dependants.dynamic_reads.clear()
        self.dependants.reindex()
        self._runs_seen.clear()
        self._saved_results.failures.clear()
        for sheet in self._contents.sheets:
            sheet.values.scatter(*sheet.formula_cells(), PENDING)
        self.has_calculated = False

    def recover(self) -> None:
        """After an interruption, finish the changes that were under way and trust no result."""
        self.transactions.finish_interrupted()
        context = self._evaluator.context
        context.live, context.variables = None, {}
        self.invalidate_all()

    def drop_unlisted_runs(self, sheet: Sheet) -> None:
        """Forget the runs that garbage collection has taken from the sheet."""
        for runs in (self.to_spill, self._evaluator.volatile):
            runs -= {run for run in runs if run.id == Run.UNLISTED}
        self._runs_seen[sheet] = 0
        self.dependants.reindex()
        self._saved_results.drop_outdated_failures()
        self._evaluator.clear_caches()

    def runs_to_spill(self) -> list[Run]:
        """The runs that can spill, and are new or pending again."""
        for sheet in self._contents.sheets:
            if sheet.runs and len(sheet.runs) != (seen := self._runs_seen[sheet]):
                self._runs_seen[sheet], dynamic = len(sheet.runs), Mode.DYNAMIC
                self.to_spill.update(r for r in sheet.runs[seen:] if r.formula.mode is dynamic)
        return sorted(self.to_spill, key=lambda run: (run.sheet.index, run.id))

    def _record_edit(self, sheet: Sheet, area: Area) -> None:
        sheet.edited.append(area)
        sheet.touched.write(area, TRUE)
        self.new_edits.append((sheet, area))
        self.edit_count += 1
        self.edited_cells += area.size

    def _make_pending(self, reach: Reach, by_edit: bool) -> None:
        reach.mark(lambda sheet: sheet.values, PENDING)
        if by_edit:
            reach.mark(lambda sheet: sheet.touched, TRUE)
        self.to_spill.update(run for run in reach.arrays if run.formula.mode is Mode.DYNAMIC)


def _merge(edits: list[SheetArea]) -> list[SheetArea]:
    """The edits, but if they are many, those in the same columns as one area."""
    if len(edits) <= _MOST_SEPARATE_EDITS:
        return edits
    spans: dict[tuple[Sheet, int, int], Area] = {}
    for sheet, area in edits:
        key = (sheet, area.left, area.right)
        spans[key] = spans.get(key, area).span(area)
    return [(sheet, area) for (sheet, *_), area in spans.items()]
