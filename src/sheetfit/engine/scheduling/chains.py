"""Calculation chains: the order in which tasks finished, replayed when an edit is made again.

A chain is only a head start. The scheduler still finds whatever it lacks or has in a wrong order.
"""

from collections.abc import Callable, Hashable
from typing import TypeAlias

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import FormulaCell, Run
from sheetfit.engine.scheduling.cell_loop import BoundCell, calculate_cells
from sheetfit.engine.scheduling.scheduler import Scheduler, Steps, Task

# Tasks for the scheduler, and between them the stretches of cells that need no more than a loop.
_Chain: TypeAlias = list[Task | list[BoundCell]]

_MOST_CHAINS = 256  # a loop goes round few inputs and outputs
_MOST_TASKS = 200_000  # in all chains: about 20 MB


class Chains:
    """The chains of one workbook. Each is recorded when its request comes for the second time."""

    def __init__(
        self, evaluator: Evaluator, scheduler: Scheduler, keeps_volatile: Callable[[Run], bool]
    ) -> None:
        self._evaluator, self._scheduler = evaluator, scheduler
        self._keeps_volatile = keeps_volatile
        self._chains: dict[Hashable, _Chain | None] = {}
        self._task_count = 0
        self._made_for: object = None

    def steps(self, request: Hashable, layout: object, work: Steps) -> Steps:
        """The steps of `work`, after its chain. Chains last as long as `layout` is the same."""
        is_full = len(self._chains) > _MOST_CHAINS or self._task_count > _MOST_TASKS
        if layout != self._made_for or is_full:
            self._chains, self._task_count, self._made_for = {}, 0, layout
        if request not in self._chains:
            self._chains[request] = None
        elif (chain := self._chains[request]) is None:
            finished: list[Task] = []
            self._scheduler.finished = finished
            yield from work
            self._scheduler.finished = None
            self._task_count += len(finished)
            self._chains[request] = self._bound(finished) if len(finished) < _MOST_TASKS else []
            return
        else:
            for link in chain:
                if isinstance(link, list):
                    yield from calculate_cells(self._evaluator, self._scheduler, link, None)
                else:
                    yield link
        yield from work

    def _bound(self, tasks: list[Task]) -> _Chain:
        chain: _Chain = []
        cells: list[BoundCell] = []
        by_cell = {task.run for task in tasks if isinstance(task, FormulaCell)}
        for task in dict.fromkeys(tasks):
            if isinstance(task, FormulaCell) and self._is_plain(task.run):
                if not chain or chain[-1] is not cells:
                    chain.append(cells := [])
                run, row, column = task
                cells.append((self._evaluator.compile(run), 0, row, column))
            elif isinstance(task, FormulaCell) or (isinstance(task, Run) and task not in by_cell):
                chain.append(task)
        return chain

    def _is_plain(self, run: Run) -> bool:
        return not (run.block or run.formula.mode is not Mode.PLAIN or self._keeps_volatile(run))
