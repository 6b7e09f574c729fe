"""Calculating a batch of scenarios: each varying cell that the outputs need, for all of them.

Cells are calculated on demand, and the order is kept for the next batch of that size. A run with
more cells than there are scenarios is evaluated once a scenario, and any other once a cell.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import block_values, cell_values
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import FormulaCell, Run, Sheet
from sheetfit.engine.recalc.dependants import SheetArea
from sheetfit.engine.what_if.liveness import Liveness
from sheetfit.engine.what_if.reading import ScenarioCompiler, ScenarioContext
from sheetfit.formula.address import Area
from sheetfit.functions.caller import Place, current
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.references import as_place
from sheetfit.functions.signals import Split, Uneven, Unsupported
from sheetfit.limits import COLUMNS
from sheetfit.values import PENDING, Boxed, Ints, identical

_STORED_VALUES = 1 << 22  # cells times scenarios in one batch: 32 MB
_LARGEST_BATCH = 1 << 14  # scenarios; arrays of this size stay in the processor's cache
_WORTH_RELEASING = 2_000  # scenarios; with fewer, counting readers costs more than it saves
_MOST_ORDERS = 4  # a search alternates between few sizes of batch


class NeedsEditing(Exception):
    """The batch met what only editing can do: a cycle, a spill that changes size, or a failure."""


class _RunPart(NamedTuple):
    """Several cells of one run."""

    run: Run
    rows: Ints
    columns: Ints


_Task: TypeAlias = FormulaCell | _RunPart
_Steps: TypeAlias = Iterator[_Task]  # work that yields the tasks it must wait for


class _ScenarioEvaluator(Evaluator):
    """An evaluator whose batches are scenarios."""

    context_class, compiler_class = ScenarioContext, ScenarioCompiler
    most_compiled = 300_000  # each formula is evaluated again for the next batch


class BatchCalculator:
    """Calculates scenarios on contents in which the inputs and their dependants are pending.

    `spills` are calculated even if no output reads them, since they may grow into cells that do.
    """

    def __init__(
        self,
        contents: Contents,
        inputs: Sequence[SheetArea],
        outputs: Sequence[SheetArea],
        spills: Sequence[Run],
        on_dynamic_read: Callable[[Run, Sheet, Area], None],
    ) -> None:
        self.evaluator = _ScenarioEvaluator(contents, on_dynamic_read)
        self.context = cast(ScenarioContext, self.evaluator.context)
        self._store, self._spills = self.context.store, spills
        pending_count = 0
        for sheet in contents.sheets:
            for block in sheet.formula_blocks():
                if count := int(identical(sheet.read(block), PENDING).sum()):
                    self._store.reserve(sheet, block)
                    pending_count += count
        self._inputs = np.zeros(sum(area.size for _, area in inputs), np.int64)
        for sheet, rows, columns, places in _by_sheet(inputs):
            self._inputs[places] = self._store.allot(sheet, rows, columns)
        self._constants = np.empty(sum(area.size for _, area in outputs))
        self._outputs = []
        for sheet, rows, columns, places in _by_sheet(outputs):
            self._constants[places] = values = sheet.values.gather(rows, columns)
            varies = identical(values, PENDING)
            self._outputs.append((sheet, rows[varies], columns[varies], places[varies]))
        # Until a batch has shown how many cells are needed, any pending one may be.
        self._cell_count = self._store.slot_count + pending_count
        self._orders: dict[int, list[_Task]] = {}
        self._order: list[_Task] = []
        self._busy: Counter[Run] = Counter()
        self._everyone = np.arange(0)
        self._ends, self._pending_count = [*inputs, *outputs], pending_count
        self._liveness: Liveness | None = None

    @property
    def batch_size(self) -> int:
        """How many scenarios fit in memory at once."""
        return max(1, min(_LARGEST_BATCH, _STORED_VALUES // self._cell_count))

    @property
    def task_count(self) -> int:
        """How many cells and parts of runs the last batch took one after another."""
        return len(self._order)

    def calculate(self, inputs: Boxed) -> Boxed:
        """The outputs, by scenario and cell, for inputs by scenario and cell."""
        store, count = self._store, len(inputs)
        store.start(count, self._cell_count)
        store.values[self._inputs], store.is_known[self._inputs] = inputs.T, True
        self._everyone, self._order, self._busy = np.arange(count), [], Counter()
        self._liveness = self._new_liveness(count)
        token = current.set(self.context)
        try:
            with np.errstate(all="ignore"):
                self._complete(self._roots(self._orders.pop(count, [])))
        except (NoResult, Unsupported, RecursionError):
            raise NeedsEditing from None
        finally:
            current.reset(token)
            self.context.live, self.context.variables = None, {}
        if len(self._orders) == _MOST_ORDERS:
            del self._orders[next(iter(self._orders))]
        self._orders[count], self._cell_count = self._order, store.slot_count
        results = np.tile(self._constants, (count, 1))
        for sheet, rows, columns, places in self._outputs:
            results[:, places] = store.values[store.slots(sheet, rows, columns)].T
        return results

    def _new_liveness(self, count: int) -> Liveness | None:
        if count < _WORTH_RELEASING or self._pending_count * count > _STORED_VALUES:
            return None
        contents = self.context.contents
        runs = [run for sheet in contents.sheets for run in sheet.pending_runs()]
        return Liveness(contents, runs, self._ends)

    def _roots(self, last_order: list[_Task]) -> _Steps:
        yield from last_order
        for sheet, rows, columns, _ in self._outputs:
            yield from self._tasks_for(sheet, rows, columns)
        for run in self._spills:
            rows, columns = np.broadcast_arrays(*map(np.atleast_1d, (run.rows, run.columns)))
            is_pending = identical(run.sheet.values.gather(rows, columns), PENDING)
            yield from self._tasks_for(run.sheet, rows[is_pending], columns[is_pending])

    def _complete(self, steps: _Steps) -> None:
        """Run the steps to their end, depth first, with every task that they wait for."""
        stack: list[tuple[_Task | None, _Steps]] = [(None, steps)]
        active: set[FormulaCell] = set()
        while stack:
            task = next(stack[-1][1], None)
            if task is None:
                finished, _ = stack.pop()
                if isinstance(finished, FormulaCell):
                    active.remove(finished)
            elif isinstance(task, _RunPart):
                stack.append((task, self._calculate_part(task)))
            elif task in active:
                raise NeedsEditing
            else:
                active.add(task)
                stack.append((task, self._calculate_cell(task)))

    def _tasks_for(self, sheet: Sheet, rows: Place, columns: Place) -> _Steps:
        """The tasks that calculate those of these cells that are not known."""
        if type(rows) is int:
            yield sheet.formula_cell(rows, columns)
            return
        is_unknown = ~self._store.is_known[self._store.slots(sheet, rows, columns)]
        if not is_unknown.any():
            return
        keys = np.sort(rows[is_unknown].astype(np.int64) * (COLUMNS + 1) + columns[is_unknown])
        rows, columns = np.divmod(keys[np.diff(keys, prepend=0) > 0], COLUMNS + 1)  # each once
        for run, places in sheet.group_by_run(rows, columns):
            if run.block:
                yield FormulaCell(run, run.rows, run.columns)
            elif len(places) > len(self._everyone) and not self._busy[run]:
                yield _RunPart(run, rows[places], columns[places])
            else:
                cells = rows[places].tolist(), columns[places].tolist()
                yield from map(FormulaCell, repeat(run), *cells)

    def _calculate_cell(self, cell: FormulaCell) -> _Steps:
        """Calculate one cell, or one array formula, with the scenarios along the batch axis."""
        (run, row, column), store, context = cell, self._store, self.context
        if store.is_known[store.slot(run.sheet, row, column)]:
            return
        shape = (run.block.height, run.block.width) if run.block else (1, 1)
        slots: int | Ints = 0

        def attempt(scenarios: Ints) -> None:
            nonlocal slots
            context.choose(scenarios)
            result = self._evaluate(run, row, column, shape)
            if shape == (1, 1):
                slots = store.allot_one(run.sheet, row, column)
                store.values[slots, context.chosen] = cell_values(result)
            else:
                slots = store.allot(run.sheet, *_cells_of(cell.area))
                values = np.broadcast_to(block_values(result, *shape), (len(scenarios), *shape))
                store.values[slots, scenarios[:, None]] = values.reshape(len(scenarios), -1)

        yield from self._in_batches(attempt, self._everyone)
        store.is_known[slots] = True
        self._order.append(cell)
        if self._liveness:
            for unread in self._liveness.released_by((run.sheet, row, column)):
                store.release(*unread)

    def _calculate_part(self, part: _RunPart) -> _Steps:
        """Calculate one scenario at a time, with the cells along the batch axis."""
        (run, rows, columns), store = part, self._store
        slots = store.allot(run.sheet, rows, columns)

        def attempt(scenario: Ints, cells: Ints) -> None:
            self.context.choose(scenario)
            result = self._evaluate(run, as_place(rows[cells]), as_place(columns[cells]), (1, 1))
            store.values[slots[cells], self.context.chosen] = cell_values(result)

        self._busy[run] += 1  # if it feeds on its own cells, those are taken one by one
        for scenario in self._everyone[:, None]:
            yield from self._in_batches(partial(attempt, scenario), np.arange(len(slots)))
        self._busy[run] -= 1
        store.is_known[slots] = True
        self._order.append(part)

    def _in_batches(self, attempt: Callable[[Ints], None], indexes: Ints) -> _Steps:
        """Make the attempt for all the indexes, in batches as large as the formula allows."""
        batches = [indexes]
        while batches:
            self.context.check_time()
            batch = batches.pop()
            try:
                attempt(batch)
                continue
            except Pending as pending:
                needed = self._tasks_for(pending.sheet, pending.rows, pending.columns)
            except Uneven as uneven:
                batches += [batch[group] for group in uneven.groups()]
                continue
            except Split as split:
                if len(batch) == 1:
                    raise NeedsEditing from None
                size = max(1, min(split.size, len(batch) - 1))
                batches += [batch[start : start + size] for start in range(0, len(batch), size)]
                continue
            yield from needed
            batches.append(batch)

    def _evaluate(self, run: Run, rows: Place, columns: Place, shape: tuple[int, int]) -> Operand:
        result = self.evaluator.evaluate(self.evaluator.compile(run), rows, columns)
        if run.formula.mode is Mode.DYNAMIC and shape_of(result) != shape:
            raise NeedsEditing
        return result


def _cells_of(area: Area) -> tuple[Ints, Ints]:
    """The rows and columns of an area's cells, row by row."""
    down, across = np.divmod(np.arange(area.size), area.width)
    return down + area.top, across + area.left


def _by_sheet(areas: Sequence[SheetArea]) -> Iterator[tuple[Sheet, Ints, Ints, Ints]]:
    """For each sheet: the rows and columns of its cells, and their places among all the cells."""
    parts: dict[Sheet, list[Ints]] = {}
    count = 0
    for sheet, area in areas:
        places = np.arange(count, count + area.size)
        parts.setdefault(sheet, []).append(np.array([*_cells_of(area), places]))
        count += area.size
    for sheet, found in parts.items():
        rows, columns, places = np.hstack(found)
        yield sheet, rows, columns, places
