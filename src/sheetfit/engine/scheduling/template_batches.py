"""Template batches: cells of many small runs that have one shape of formula, as one batch.

Array formulas of one size, such as a LINEST in each row, are batched in this way too. Each of the
shape's parameters is then an array. This is only a head start: a cell that meets any obstacle is
left pending, for the scheduler.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import block_values, cell_values
from sheetfit.engine.model import precedents
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.grid import blocks_at
from sheetfit.engine.model.sheet import Run, listed
from sheetfit.engine.recalc.spills import is_barred
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Reference
from sheetfit.functions.caller import per_cell
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.references import as_place
from sheetfit.functions.signals import Split, Uneven, Unsupported
from sheetfit.values import PENDING, Floats, Ints, identical

_SMALLEST_BATCH = 8  # fewer formulas are quicker one by one
_LARGEST_BLOCK = 500  # cells; a larger one is work enough by itself
_LEAST_PROGRESS = 1 / 200  # a wave that calculates less of what waits is in a long chain
_ALL_FIXED = (True, True, True, True)


def calculate(evaluator: Evaluator, runs: Iterable[Run]) -> Steps:
    """Calculate some of one sheet's small runs, in waves, since some wait for others."""
    groups = list(_alike(evaluator, runs))
    passed_over = {run for group in groups for run in group}
    batches = [_TemplateBatch(evaluator, group) for group in groups]
    while waiting := sum(len(batch.todo) for batch in batches):
        for batch in batches:
            yield from batch.calculate_wave(passed_over)
        calculated = waiting - sum(len(batch.todo) for batch in batches)
        if calculated < max(len(batches), int(waiting * _LEAST_PROGRESS)):
            break


class _TemplateBatch:
    """The cells of runs with one shape. `todo` indexes those that may still be calculated."""

    def __init__(self, evaluator: Evaluator, runs: list[Run]) -> None:
        self._evaluator, self._first = evaluator, evaluator.compile(runs[0])
        self._sheet = runs[0].sheet
        formulas: dict[Formula, int] = {}
        cells = [
            (run.id, formulas.setdefault(run.formula, len(formulas)), *place)
            for run in runs
            for place in listed(run.rows, run.columns)
        ]
        self._ids, which, self._rows, self._columns = np.array(cells).T
        self.todo = np.flatnonzero(self._sheet.run_ids_at(self._rows, self._columns) == self._ids)
        origins = np.array([(formula.row, formula.column) for formula in formulas])
        shifts = np.stack([self._rows, self._columns]) - origins[which].T
        each = zip(*(formula.shaped[1] for formula in formulas))
        self._parameters = [_for_each_cell(values, which, shifts) for values in each]

    def calculate_wave(self, passed_over: set[Run]) -> Steps:
        """Calculate the cells that wait for none of these runs. The rest stay in `todo`.

        Any other run that they read is asked for, and is added to the set.
        """
        batches, postponed = [self.todo], [self.todo[:0]]
        while batches:
            chosen, needed = batches.pop(), []
            values = self._sheet.values.gather(self._rows[chosen], self._columns[chosen])
            chosen = chosen[identical(values, PENDING)]
            try:
                if len(chosen) >= _SMALLEST_BATCH:
                    self._store(chosen, self._evaluate(chosen))
                else:
                    postponed.append(chosen)
            except Pending as pending:
                if needed := [run for run in pending.runs if run not in passed_over]:
                    passed_over.update(needed)
                    batches.append(chosen)
                else:
                    waits = np.zeros(len(chosen), bool)
                    waits[pending.readers] = True
                    batches.append(chosen[~waits])
                    postponed.append(chosen[waits])
            except Uneven as uneven:
                batches += [chosen[group] for group in uneven.groups()]
            except Split as split:
                if _SMALLEST_BATCH <= split.size < len(chosen):
                    batches += np.split(chosen, range(split.size, len(chosen), split.size))
            except (NoResult, Unsupported, RecursionError):
                pass  # the scheduler meets it again in the cell that is the cause, and reports it
            yield from needed
        self.todo = np.concatenate(postponed)

    def _evaluate(self, chosen: Ints) -> Operand:
        self._evaluator.context.check_time()
        parameters = tuple(_of_cells(given, chosen) for given in self._parameters)
        compiled = self._first._replace(parameters=parameters)
        return self._evaluator.evaluate(compiled, self._rows[chosen], self._columns[chosen])

    def _store(self, chosen: Ints, result: Operand) -> None:
        sheet, run = self._sheet, self._first.run
        corners, size = (self._rows[chosen], self._columns[chosen]), _block_size(run)
        if run.formula.mode is Mode.DYNAMIC and shape_of(result) != size:
            return  # its spill changes size
        if size == (1, 1):
            sheet.values.scatter(*corners, cell_values(result))
            return
        cells = blocks_at(*corners, *size)
        if (sheet.run_ids_at(*cells) == per_cell(self._ids[chosen])).all():
            sheet.values.scatter(*cells, block_values(result, *size))


def _alike(evaluator: Evaluator, runs: Iterable[Run]) -> Iterator[list[Run]]:
    """The groups of runs that can be a batch, and gain by it."""
    by_shape: dict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        try:
            shape = run.formula.shaped[0]
        except FormulaError:
            continue
        by_shape[shape, run.formula.mode, run.block and _block_size(run)].append(run)
    for group in by_shape.values():
        if len(group) >= _SMALLEST_BATCH and _gains(evaluator, group[0]):
            yield from _reading_the_same_sheets(evaluator, group)


def _gains(evaluator: Evaluator, run: Run) -> bool:
    """True if formulas like this one are slow one by one, and need no care of their own."""
    if run.block and run.block.size > _LARGEST_BLOCK:
        return False
    if not run.block and evaluator.compile(run).is_quick_alone:
        return False
    _, is_volatile, is_dynamic = precedents.read(run, evaluator.contents.names)
    return not (is_volatile or is_dynamic)


def _reading_the_same_sheets(evaluator: Evaluator, runs: list[Run]) -> Iterator[list[Run]]:
    names = evaluator.contents.names
    if runs[0].block and runs[0].formula.mode is Mode.DYNAMIC:
        runs = [run for run in runs if not is_barred(names, run.sheet, run.bounds)]
    keys: dict[Formula, Hashable] = {}
    groups: dict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        if (key := keys.get(run.formula)) is None:
            _, thunk, parameters, _ = evaluator.compile(run)
            sheets = [given.sheet for given in parameters if type(given) is Reference]
            key = keys[run.formula] = thunk, *sheets
        groups[key].append(run)
    return (group for group in groups.values() if len(group) >= _SMALLEST_BATCH)


def _block_size(run: Run) -> tuple[int, int]:
    top, left, bottom, right = run.block or (1, 1, 1, 1)
    return bottom - top + 1, right - left + 1


def _for_each_cell(values: Sequence, which: Ints, shifts: Ints) -> Reference | Floats | float:
    """One parameter in each cell, from its value in each formula. A reference gets array edges."""
    first = values[0]
    if type(first) is not Reference:
        return first if len(set(values)) == 1 else np.array(values)[which]
    parts = np.array([(*value[:4], *value.fixed) for value in values])[which].T
    top, left, bottom, right = parts[:4] + (1 - parts[4:]) * np.vstack([shifts, shifts])
    if first.is_cell:
        bottom, right = top, left  # one cell is known by edges that are the same objects
    return Reference(top, left, bottom, right, _ALL_FIXED, first.sheet)


def _of_cells(given: Reference | Floats | float, chosen: Ints) -> Reference | Operand:
    """A parameter of the chosen cells."""
    if isinstance(given, np.ndarray):
        return given[chosen, None, None]
    if not isinstance(given, Reference):
        return given
    edges = {id(edge): as_place(np.take(edge, chosen)) for edge in given[:4]}
    top, left, bottom, right = (edges[id(edge)] for edge in given[:4])
    return Reference(top, left, bottom, right, _ALL_FIXED, given.sheet)
