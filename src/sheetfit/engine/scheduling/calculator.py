"""Bringing areas of a workbook up to date: spills first, and then whatever is pending in them."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby, starmap
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.grid import EVERYWHERE
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.dependants import SheetArea
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.engine.recalc.spills import Spills
from sheetfit.engine.scheduling.executor import Executor
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Reference
from sheetfit.functions.caller import current
from sheetfit.functions.operands import as_array
from sheetfit.values import PENDING, Boxed

if TYPE_CHECKING:
    from sheetfit.engine.scheduling.chains import Chains
    from sheetfit.engine.what_if.scenarios import Editable

_FEW_RUNS = 200  # among more, the pending ones are quicker to find in the grid


class Calculator:
    """Calculates pending cells on demand."""

    def __init__(
        self,
        evaluator: Evaluator,
        saved_results: SavedResults,
        invalidation: Invalidation,
        fork: Callable[[], "Editable"],
    ) -> None:
        self._evaluator, self._contents = evaluator, evaluator.contents
        self._saved_results, self._invalidation = saved_results, invalidation
        self._spills = Spills(self._contents.names, invalidation)
        self._executor = Executor(evaluator, saved_results, invalidation, self._spills, fork)
        self._scheduler = self._executor.scheduler

    @cached_property
    def _chains(self) -> "Chains":
        from sheetfit.engine.scheduling.chains import Chains

        return Chains(self._evaluator, self._scheduler, self._saved_results.keeps_volatile)

    def update_all(self) -> None:
        """Leave nothing pending in the workbook."""
        sheets = [sheet for sheet in self._contents.sheets if sheet.runs]
        if len(sheets) > 1 and not self._invalidation.has_calculated:
            sheets = _sources_first(sheets)
        self.update([(sheet, EVERYWHERE) for sheet in sheets])

    def update(self, areas: list[SheetArea]) -> None:
        """Leave nothing pending in these areas, and give every spill its size."""
        self._invalidation.propagate_edits()
        if self._invalidation.runs_to_spill() or any(starmap(_may_have_pending, areas)):
            self._complete(self._steps(areas))
        if self._contents.is_edited:
            self._recheck_kept_results(areas)

    def evaluate(self, run: Run, row: int, column: int) -> Boxed:
        """A formula's result in one cell, which is not stored. Raises Unsupported or NoResult."""
        results = []

        def steps() -> Steps:
            result = yield from self._executor.result(run, row, column)
            while self._executor.has_unsettled_cycles:
                yield from self._steps([])
                result = yield from self._executor.result(run, row, column)
            results.append(as_array(result)[0])

        self._complete(steps())
        return results[0]

    def _recheck_kept_results(self, areas: list[SheetArea]) -> None:
        """Follow all edits again, if an OFFSET has shown that they may reach a kept result."""
        sheets = self._contents.sheets
        if self._saved_results.keeps_a_loop:  # it was found before all its inputs were read
            self._complete(self._steps([(sheet, EVERYWHERE) for sheet in sheets]))
        while self._invalidation.dependants.unindexed_reads and self._saved_results.any_kept:
            edits = [(sheet, area) for sheet in sheets for area in sheet.edited]
            self._invalidation.invalidate_dependants(edits, by_edit=True)
            self._complete(self._steps(areas))

    def _steps(self, areas: list[SheetArea]) -> Steps:
        resizes = self._spills.resizes
        resizes.clear()
        while True:
            resizes_before = resizes.total()
            # Any cell may turn out to be spilled into, so what can spill goes first.
            while runs := self._invalidation.runs_to_spill():
                for _, on_sheet in groupby(runs, attrgetter("sheet")):
                    yield from self._executor.template_batches(list(on_sheet))
                for run in runs:
                    cells = Area.cell(run.rows, run.columns) if run.size == 1 else run.bounds
                    yield from self._scheduler.tasks_in(run.sheet, cells)
                    self._invalidation.to_spill.discard(run)
            for sheet, area in areas:
                if _may_have_pending(sheet, area):
                    yield from self._chained(sheet, area)
            cycles, iteration = self._executor.cycles, self._contents.settings.iteration
            if iteration and cycles and not cycles.is_settled:
                yield from cycles.settle(iteration)
            elif resizes.total() == resizes_before:
                return

    def _whole_sheet(self, sheet: Sheet) -> Steps:
        """The tasks that leave nothing pending on a sheet."""
        runs = sheet.runs if len(sheet.runs) <= _FEW_RUNS else sheet.pending_runs()
        yield from self._executor.calculate_runs(runs)
        if sheet.values.may_hold(PENDING):
            yield from self._scheduler.tasks_in(sheet, EVERYWHERE)

    def _chained(self, sheet: Sheet, area: Area) -> Steps:
        """The tasks for an area, in the order that they last had after the same edits."""
        is_whole, edits = area is EVERYWHERE, self._invalidation.last_edits
        tasks = self._whole_sheet(sheet) if is_whole else self._scheduler.tasks_in(sheet, area)
        if not edits or self._contents.settings.iteration:
            return tasks
        layout = self._contents.layout_changes, self._evaluator.clearings, self._contents.settings
        return self._chains.steps((edits, sheet, area), layout, tasks)

    def _complete(self, steps: Steps) -> None:
        self._executor.cycles = None
        token = current.set(self._evaluator.context)
        try:
            with np.errstate(all="ignore"):
                self._scheduler.complete(steps)
        finally:
            current.reset(token)


def _may_have_pending(sheet: Sheet, area: Area) -> bool:
    if not sheet.runs:
        return False
    return sheet.values.may_hold(PENDING) if area is EVERYWHERE else sheet.has_pending_in(area)


def _sources_first(sheets: list[Sheet]) -> list[Sheet]:
    """The sheets in an order in which few formulas read a later one. Any order would do."""
    by_name = {sheet.name: sheet for sheet in sheets}
    reads = Counter(
        (sheet, by_name[name])
        for sheet in sheets
        for name in _sheets_named(sheet)
        if name in by_name
    )
    if all(source.index <= reader.index for reader, source in reads):
        return sheets
    from graphlib import CycleError, TopologicalSorter

    graph: TopologicalSorter[Sheet] = TopologicalSorter(dict.fromkeys(sheets, ()))
    for (reader, source), count in reads.items():
        if count > reads[source, reader]:
            graph.add(reader, source)
    try:
        return list(graph.static_order())
    except CycleError:
        return sheets


def _sheets_named(sheet: Sheet) -> Iterator[str]:
    """The names of the sheets that a sheet's formulas refer to, once for each reference."""
    for formula in [run.formula for run in sheet.runs if "!" in run.formula.text]:
        with suppress(FormulaError):
            for parameter in formula.shaped[1]:
                if type(parameter) is Reference and parameter.sheet:
                    yield parameter.sheet
