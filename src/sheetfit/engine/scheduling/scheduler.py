"""The order of calculation.

Nothing is sorted ahead. A task evaluates its formula; if that reads cells that are still pending,
the tasks for those are done first and it tries again. So OFFSET and untaken branches need no
special care, and as tasks are generators on a list, no chain is too deep. There are three kinds:

- a `Run`, whose cells are evaluated as batches
- a `RecurrenceGroup` of runs that feed on their own cells, taken one cell at a time
- a `Cell`. Only a loop made of these alone is a circular reference; any other loop is a tangle.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.engine.evaluation.context import Pending
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.i18n.messages import Message
from sheetfit.values import PENDING, bits_of, identical

if TYPE_CHECKING:
    from sheetfit.engine.scheduling.executor import Evaluator

_PENDING_BITS = bits_of(PENDING)
_SMALLEST_BATCH = 4
_MOST_SWEEPS = 16  # a tangle that keeps growing is left to single cells


class Cell(NamedTuple):
    run: Run
    row: int
    column: int

    @property
    def is_pending(self) -> bool:
        return bits_of(self.run.sheet.values.get(self.row, self.column)) == _PENDING_BITS


class RecurrenceGroup:
    def __init__(self, runs: list[Run], generation: int) -> None:
        self.runs, self.generation = runs, generation
        self.swept = generation > _MOST_SWEEPS


Task: TypeAlias = Cell | Run | RecurrenceGroup
Steps: TypeAlias = Iterator[Task]  # work that yields the tasks it must wait for


class Scheduler:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._tangles: dict[Run, RecurrenceGroup] = {}
        self._active: dict[Task | None, int] = {}  # each task under way, with its depth
        self._loops: Counter[Run] = Counter()

    def complete(self, steps: Steps) -> None:
        self._tangles, self._active, self._loops = {}, {}, Counter()
        stack: list[tuple[Task | None, Steps]] = [(None, steps)]
        while stack:
            task = next(stack[-1][1], None)
            if task is None:
                self._active.pop(stack.pop()[0], None)
            elif (depth := self._active.get(task)) is None:
                self._active[task] = len(stack)
                stack.append((task, self._evaluator.steps(task)))
            else:
                # All the tasks in the loop are dropped; whoever needs them will ask again.
                loop = [task for task, _ in stack[depth:] if task is not None]
                del stack[depth:]
                for dropped in loop:
                    del self._active[dropped]
                self._undo(loop)

    def tasks_for(self, pending: Pending, in_batch: bool = False) -> Steps:
        """The tasks that calculate these cells."""
        sheet, rows, columns = pending.sheet, pending.rows, pending.columns
        owners = sheet.owners.gather(rows, columns)
        starts = [0, *((owners[1:] != owners[:-1]).nonzero()[0] + 1).tolist()]
        asked: set[Task] = set()
        for owner, start, stop in zip(owners[starts].tolist(), starts, [*starts[1:], len(owners)]):
            run = sheet.runs[int(owner)]
            if (task := self._task_for_all(run, in_batch)) is None:
                cells = zip(rows[start:stop].tolist(), columns[start:stop].tolist())
                yield from map(Cell, repeat(run), *zip(*cells))
            elif task not in asked:
                asked.add(task)
                yield task

    def tasks_in(self, sheet: Sheet, area: Area) -> Steps:
        """The tasks that leave nothing pending in an area."""
        for block in sheet.owners.blocks(area):
            while (pending := identical(sheet.read(block), PENDING)).any():
                across, down = np.nonzero(pending.T)
                yield from self.tasks_for(Pending(sheet, down + block.top, across + block.left))

    def _task_for_all(self, run: Run, in_batch: bool) -> Task | None:
        if run.size == 1:
            return Cell(run, run.rows, run.columns)
        tangle = self._tangles.get(run)
        if tangle is None:
            return run if run.size >= _SMALLEST_BATCH else None
        # A batch that a sweep waits for, and that waits for the sweep, belongs in the tangle.
        return tangle if not tangle.swept or (in_batch and tangle in self._active) else None

    def _undo(self, loop: list[Task]) -> None:
        if all(type(task) is Cell for task in loop):
            self._evaluator.circular(loop, Message("engine.circular"))  # type: ignore[arg-type]
            for run in {cell.run for cell in loop}:  # type: ignore[union-attr]
                self._count_loop(run)
            return
        runs = [task for task in loop if isinstance(task, Run)]
        if runs:
            older = [task for task in loop if isinstance(task, RecurrenceGroup)]
            runs += [run for tangle in older for run in tangle.runs]
            tangle = RecurrenceGroup(
                runs, 1 + max((tangle.generation for tangle in older), default=0)
            )
            self._tangles.update(dict.fromkeys(runs, tangle))

    def _count_loop(self, run: Run) -> None:
        """SUM(A:A) filled down column A has a loop for each cell, and each reads all the others."""
        self._loops[run] += 1
        if self._loops[run] == limits.LOOPS:
            cells = (Cell(run, *place) for place in run.cells())
            rest = [cell for cell in cells if cell.is_pending and cell not in self._active]
            self._evaluator.circular(rest, Message("engine.many_circular"))
