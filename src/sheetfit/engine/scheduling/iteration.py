"""Iterative calculation of circular references, where the workbook switches it on.

The cells of a loop first get a start value, so that the calculation can go on. Then all cells on
cycles are calculated in place, sheet by sheet and row by row as in Excel, until they settle.
"""

from collections.abc import Callable, Generator, Iterable

import numpy as np

from sheetfit.engine.evaluation.context import NoResult
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.contents import Iteration
from sheetfit.engine.model.grid import Grid
from sheetfit.engine.model.sheet import FormulaCell, Sheet
from sheetfit.engine.recalc.invalidation import Invalidation
from sheetfit.engine.recalc.saved_results import SavedResults
from sheetfit.engine.scheduling.scheduler import Steps, Task
from sheetfit.functions.signals import Unsupported
from sheetfit.values import NO_RESULT, Boxed, bits, identical, is_blank, is_error


class Cycles:
    """The circular references that one calculation has met."""

    def __init__(
        self,
        evaluator: Evaluator,
        saved_results: SavedResults,
        invalidation: Invalidation,
        store_result: Callable[[FormulaCell], Steps],
    ) -> None:
        self._evaluator, self._saved_results = evaluator, saved_results
        self._invalidation, self._store_result = invalidation, store_result
        self._cut: set[FormulaCell] = set()
        self.is_settled = True

    def cut(self, loop: Iterable[FormulaCell]) -> None:
        """Give a loop's cells their start values, which stand until `settle`."""
        for cell in loop:
            _write(cell, _start_values(cell))
            self._cut.add(cell)
            self.is_settled = False

    def settle(self, iteration: Iteration) -> Steps:
        """Iterate over all cycles so far, and make pending what has read their earlier values."""
        self.is_settled = True
        cells = self._cells_on_cycles()
        for cell in cells:
            _write(cell, _start_values(cell))
        failures: dict[FormulaCell, Unsupported] = {}
        moving = first_moved = yield from self._pass(cells, iteration, failures)
        for _ in range(iteration.passes - 1):
            if moving:
                moving = yield from self._pass(cells, iteration, failures)

        results = {cell: _values(cell) for cell in cells}
        # A saved result that the tolerance explains is as good as ours, and so it stays.
        outdated = {cell for cell in cells if not self._saved_results.is_available(cell)}
        for cell in first_moved:
            if _differ(results[cell], cell.run.sheet.saved.read(cell.area), iteration):
                outdated.add(cell)
        outdated = self._with_dependants(outdated, cells)
        unsettled = self._with_dependants(moving, cells)
        failed = self._with_dependants(set(failures), cells)
        self._invalidation.invalidate_dependants([(cell.run.sheet, cell.area) for cell in cells])
        for cell, values in results.items():
            if cell in failed:
                self._give_up(cell, failures.get(cell, Unsupported("engine.depends")))
            elif cell in unsettled:
                count, tolerance = iteration
                self._give_up(cell, Unsupported("engine.unsettled", count=count, change=tolerance))
            elif cell in outdated or not self._saved_results.restore(cell):
                _write(cell, values)

    def _pass(
        self,
        cells: list[FormulaCell],
        iteration: Iteration,
        failures: dict[FormulaCell, Unsupported],
    ) -> Generator[Task, None, set[FormulaCell]]:
        """Calculate each cell once, and return those that changed by the tolerance or more."""
        context, moved = self._evaluator.context, set()
        context.check_time()
        for cell in cells:
            before = _values(cell)
            context.forget()
            try:
                yield from self._store_result(cell)
            except NoResult:
                failures[cell] = Unsupported("engine.depends")
            except Unsupported as failure:
                failures[cell] = failure
            if _differ(_values(cell), before, iteration):
                moved.add(cell)
        return moved

    def _give_up(self, cell: FormulaCell, reason: Unsupported) -> None:
        if self._saved_results.give_up(cell, reason, may_keep=True):
            self._saved_results.keeps_a_loop = True

    def _cells_on_cycles(self) -> list[FormulaCell]:
        """The cells that both depend on a cut loop and feed one, in Excel's order."""
        unvisited = self._dependants_of(self._cut)
        dynamic_reads = self._invalidation.dependants.dynamic_reads
        found, queue = set(self._cut), list(self._cut)
        for run, row, column in queue:
            precedents = self._evaluator.dependencies(run).precedents
            areas = [(each.sheet, each.at(row, column).bounds) for each in precedents]
            areas += [(s, dynamic_reads[run, s]) for s in unvisited if (run, s) in dynamic_reads]
            for sheet, area in areas:
                rows, columns = unvisited.setdefault(sheet, Grid()).filled_cells(area)
                unvisited[sheet].clear(area)
                for place in zip(rows.tolist(), columns.tolist()):
                    if (cell := sheet.formula_cell(*place)) not in found:
                        found.add(cell)
                        queue.append(cell)
        return sorted(found, key=lambda cell: (cell.run.sheet.index, cell.row, cell.column))

    def _with_dependants(
        self, some: set[FormulaCell], cells: list[FormulaCell]
    ) -> set[FormulaCell]:
        marks = self._dependants_of(some)
        return some | {c for c in cells if not is_blank(marks[c.run.sheet].gather(c.row, c.column))}

    def _dependants_of(self, cells: set[FormulaCell]) -> dict[Sheet, Grid]:
        changes = [(cell.run.sheet, cell.area) for cell in cells]
        return self._invalidation.dependants.marks(changes)


def _start_values(cell: FormulaCell) -> Boxed:
    """The saved result, or 0. An error, which a cycle never sheds, does not outlive an edit."""
    sheet = cell.run.sheet
    saved = sheet.saved.read(cell.area)
    is_unusable = is_blank(saved) | identical(saved, NO_RESULT)
    return np.where(is_unusable | (is_error(saved) & sheet.is_touched(cell.area)), 0.0, saved)


def _values(cell: FormulaCell) -> Boxed:
    return cell.run.sheet.read(cell.area).copy()


def _write(cell: FormulaCell, values: Boxed) -> None:
    cell.run.sheet.values.write(cell.area, values)


def _differ(one: Boxed, other: Boxed, iteration: Iteration) -> bool:
    if one.shape != other.shape:
        return True
    return not ((np.abs(one - other) < iteration.tolerance) | (bits(one) == bits(other))).all()
