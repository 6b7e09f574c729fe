"""The order of calculation.

Tasks may come in any order. One evaluates its formula; if that reads cells that are still pending,
the tasks for those are done first and it tries again. So OFFSET and untaken branches need no
special care, and as tasks are generators on a list, no chain is too deep. There are three kinds:

- a `Run`, whose cells are evaluated as batches, or in a plain loop if they are few
- a `RecurrenceGroup` of runs that feed on their own cells, taken one cell at a time
- a `FormulaCell`. A loop of these alone is a circular reference; any other is a recurrence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.engine.evaluation.context import Pending
from sheetfit.engine.model.sheet import FormulaCell, Run, Sheet, listed
from sheetfit.formula.address import Area
from sheetfit.functions.signals import Unsupported
from sheetfit.values import PENDING, identical

_FEW_CELLS = 64  # are quicker to go through one by one than to sort by run
_MOST_REGROUPINGS = 16  # a group that keeps growing is left to single cells


class RecurrenceGroup:
    """Runs that read each other's cells or their own, such as a balance and its interest."""

    def __init__(self, runs: list[Run], generation: int) -> None:
        self.runs, self.generation = runs, generation
        self.is_started = generation > _MOST_REGROUPINGS


Task: TypeAlias = FormulaCell | Run | RecurrenceGroup
Steps: TypeAlias = Iterator[Task]  # work that yields the tasks it must wait for


class Scheduler:
    """Runs tasks depth first, and finds the loops among them."""

    def __init__(
        self,
        start: Callable[[Task], Steps],
        on_circular: Callable[[list[FormulaCell], Unsupported], None],
        is_short: Callable[[Run], bool],
    ) -> None:
        self._start, self._on_circular, self._is_short = start, on_circular, is_short
        self.finished: list[Task] | None = None  # give it a list to have tasks recorded
        self._groups: dict[Run, RecurrenceGroup] = {}
        self._in_loops: set[Run] = set()  # short runs, whose cells are now tasks of their own
        self._active: dict[Task | None, int] = {}  # each task under way, with its depth
        self._loops: Counter[Run] = Counter()

    def complete(self, steps: Steps) -> None:
        """Run the steps to their end, with every task that they wait for."""
        self._groups, self._active, self._loops = {}, {}, Counter()
        self.finished, self._in_loops = None, set()
        stack: list[tuple[Task | None, Steps]] = [(None, steps)]
        while stack:
            task = next(stack[-1][1], None)
            if task is None:
                done, _ = stack.pop()
                self._active.pop(done, None)
                if self.finished is not None and done is not None:
                    self.finished.append(done)
            elif (depth := self._active.get(task)) is None:
                self._active[task] = len(stack)
                stack.append((task, self._start(task)))
            else:
                # All the tasks in the loop are dropped; whoever needs them will ask again.
                loop = [task for task, _ in stack[depth:] if task is not None]
                del stack[depth:]
                for dropped in loop:
                    del self._active[dropped]
                self._break_loop(loop)

    def tasks_for(self, pending: Pending, in_batch: bool = False) -> Steps:
        """The tasks that calculate these pending cells."""
        sheet, rows, columns = pending.sheet, pending.rows, pending.columns
        pending.__traceback__ = None  # it would keep the evaluation's frames alive
        if type(rows) is int or len(rows) <= _FEW_CELLS:
            for row, column in listed(rows, columns):
                if sheet.values.is_pending(row, column):
                    cell = sheet.formula_cell(row, column)
                    yield self.task_for_whole(cell.run, in_batch) or cell
            return
        ids = sheet.run_ids_at(rows, columns)
        starts = [0, *((ids[1:] != ids[:-1]).nonzero()[0] + 1).tolist()]
        stretches: dict[int, list[slice]] = defaultdict(list)
        for run_id, start, stop in zip(ids[starts].tolist(), starts, [*starts[1:], len(ids)]):
            stretches[run_id].append(slice(start, stop))
        for run_id, parts in stretches.items():
            run = sheet.runs[run_id]
            if task := self.task_for_whole(run, in_batch):
                yield task
                continue
            for part in parts:
                for row, column in zip(rows[part].tolist(), columns[part].tolist()):
                    if sheet.values.is_pending(row, column):
                        yield FormulaCell(run, row, column)

    def tasks_in(self, sheet: Sheet, area: Area) -> Steps:
        """The tasks that leave nothing pending in an area."""
        if area.size == 1:
            while sheet.has_pending_in(area):
                yield from self.tasks_for(Pending(sheet, area.top, area.left))
            return
        for block in sheet.formula_blocks(area):
            while (is_pending := identical(sheet.read(block), PENDING)).any():
                across, down = np.nonzero(is_pending.T)
                yield from self.tasks_for(Pending(sheet, down + block.top, across + block.left))

    def task_for_whole(self, run: Run, in_batch: bool = False) -> Task | None:
        """The task for all of a run's cells, or None if they are to be taken one by one."""
        if run.size == 1:
            return FormulaCell(run, run.rows, run.columns)
        group = self._groups.get(run)
        if group is None:
            is_parted = run in self._in_loops or (run in self._active and self._is_short(run))
            return None if is_parted else run
        # A batch that the group waits for, and that waits for the group, belongs in it.
        if not group.is_started or (in_batch and group in self._active):
            return group
        return None

    def _break_loop(self, loop: list[Task]) -> None:
        """Report a loop of cells as circular. In any other, part short runs or group long ones."""
        cells = [task for task in loop if isinstance(task, FormulaCell)]
        runs = [task for task in loop if isinstance(task, Run) and not self._is_short(task)]
        if len(cells) == len(loop):
            self._on_circular(cells, Unsupported("engine.circular"))
            for run in {cell.run for cell in cells}:
                self._count_loop(run)
        elif not runs:
            short_runs = [task for task in loop if isinstance(task, Run)]
            # One formula in lines that lie apart is the usual cause, and the others are innocent.
            apart = [run for run in short_runs if int not in (type(run.rows), type(run.columns))]
            self._in_loops.update(apart or short_runs)
        else:
            groups = [task for task in loop if isinstance(task, RecurrenceGroup)]
            runs += [run for group in groups for run in group.runs]
            generation = 1 + max((group.generation for group in groups), default=0)
            self._groups.update(dict.fromkeys(runs, RecurrenceGroup(runs, generation)))

    def _count_loop(self, run: Run) -> None:
        """Give up on a run with many loops, such as SUM(A:A) filled down column A."""
        self._loops[run] += 1
        if self._loops[run] == limits.LOOPS:
            cells = (FormulaCell(run, *place) for place in run.cells())
            rest = [cell for cell in cells if cell.is_pending and cell not in self._active]
            self._on_circular(rest, Unsupported("engine.many_circular"))
