"""Template batches: lone formulas that differ only in their references and numbers, as one batch.

Array formulas of one size, such as a LINEST in each row, are batched in this way too. One formula
is parsed as the template, and its references and numbers become variables that hold an array. This
is only a head start: a cell that meets any obstacle is left pending, for the scheduler.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from itertools import repeat
from operator import itemgetter

import numpy as np

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.evaluation.storing import block_values, cell_values
from sheetfit.engine.model import precedents
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.engine.model.grid import blocks_at
from sheetfit.engine.model.names import Names
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.recalc.spills import is_barred
from sheetfit.engine.scheduling.cell_loop import CELLS_PER_TIME_CHECK, BoundCell, calculate_cells
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.formula import syntax, tree
from sheetfit.formula.address import column_number
from sheetfit.functions.caller import per_cell
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import shape_of
from sheetfit.functions.references import Ref, as_place
from sheetfit.functions.signals import Split, Uneven, Unsupported
from sheetfit.limits import COLUMNS, ROWS
from sheetfit.values import PENDING, Floats, Ints, identical

_SMALLEST_BATCH = 8  # fewer formulas are quicker one by one
_LARGEST_BLOCK = 500  # cells; a larger one is work enough by itself
_LEAST_PROGRESS = 1 / 200  # a wave that calculates less of what waits is in a long chain
_CELL = rf"\$?({syntax.COLUMN})\$?({syntax.ROW})"
_RANGE = re.compile(rf"(?<![\w.$]){_CELL}(?::{_CELL})?(?![\w.(!\[])")
_NUMBER = re.compile(r"(?<![\w.$:])(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)?(?![\w.:])")


class _TemplateMismatch(Exception):
    """What looked like a cell or a number is part of something else, such as a text."""


def calculate(evaluator: Evaluator, sheet: Sheet, modes: Collection[Mode]) -> Steps:
    """Calculate a sheet's lone formulas by template, in waves, since some wait for others."""
    batches = list(_find_batches(evaluator, sheet, modes))
    while waiting := sum(len(batch.todo) for batch in batches):
        for batch in batches:
            yield from batch.calculate_wave()
        calculated = waiting - sum(len(batch.todo) for batch in batches)
        if calculated < max(len(batches), int(waiting * _LEAST_PROGRESS)):
            break
    # What is left waits in chains, which mostly run down the sheet or to the right.
    chained = [cell for batch in batches for cell in batch.single_cells()]
    chained.sort(key=itemgetter(2, 3))
    for start in range(0, len(chained), CELLS_PER_TIME_CHECK):
        for task in calculate_cells(evaluator, chained[start : start + CELLS_PER_TIME_CHECK]):
            evaluator.context.variables = {}
            yield sheet.formula_cell(task.row, task.column)
        evaluator.context.variables = {}


class _TemplateBatch:
    """The lone formulas of one template. `todo` indexes those that may still be calculated."""

    def __init__(self, evaluator: Evaluator, runs: list[Run], texts: list[str]) -> None:
        self._evaluator, self._sheet = evaluator, runs[0].sheet
        self._ids = np.array([run.id for run in runs])
        self._rows = np.array([run.rows for run in runs])
        self._columns = np.array([run.columns for run in runs])
        self.todo = np.arange(len(runs))
        self._asked: set[Run] = set()

        text = "\0".join(texts)
        edges = _edges_in(text)
        numbers = np.array([*map(float, _NUMBER.findall(text))]).reshape(len(runs), -1)
        self._ranges = iter(edges.reshape(len(runs), -1, 4).transpose(1, 2, 0))
        self._numbers: Iterator[Floats] = iter(numbers.T)
        self._variables: dict[str, Ref | Floats] = {}

        row, column = runs[0].rows, runs[0].columns
        root = tree.transform(Formula(texts[0], row, column).tree, self._to_variable)
        if [*self._ranges, *self._numbers]:
            raise _TemplateMismatch
        formula = Formula("", row, column, runs[0].formula.mode, root)
        self._run = Run(self._sheet, formula, row, column, runs[0].block)
        self._run.id = Run.UNLISTED
        self._thunk = Compiler(evaluator.context, self._run).formula(frozenset(self._variables))

    def calculate_wave(self) -> Steps:
        """Calculate the cells that wait for no other lone formula. The rest stay in `todo`."""
        values = self._sheet.values.gather(self._rows[self.todo], self._columns[self.todo])
        batches, postponed = [self.todo[identical(values, PENDING)]], [self.todo[:0]]
        while batches:
            chosen, needed = batches.pop(), []
            try:
                if len(chosen) >= _SMALLEST_BATCH:
                    self._store(chosen, self._evaluate(chosen))
                else:
                    postponed.append(chosen)
            except Pending as pending:
                # Long runs are quick to calculate, so they are asked for at once.
                long_runs = [run for run in pending.runs if run.size >= _SMALLEST_BATCH]
                if needed := [run for run in long_runs if run not in self._asked]:
                    self._asked.update(needed)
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

    def single_cells(self) -> Iterator[BoundCell]:
        """The cells of `todo` for the cell loop, each of which gives the variables its values."""
        if self._run.block:
            return iter(())
        context, todo, evaluate = self._evaluator.context, self.todo, self._thunk
        names = list(self._variables)
        each = [_one_by_one(given, todo) for given in self._variables.values()]
        values = list(zip(*each)) or [()] * len(todo)

        def thunk() -> Operand:
            context.variables = dict(zip(names, values[context.index]))
            return evaluate()

        rows, columns = self._rows[todo].tolist(), self._columns[todo].tolist()
        return zip(repeat((self._run, thunk)), range(len(todo)), rows, columns)

    def _evaluate(self, chosen: Ints) -> Operand:
        context = self._evaluator.context
        context.check_time()
        rows, columns = self._rows[chosen], self._columns[chosen]
        context.variables = {
            name: _of_cells(given, chosen) for name, given in self._variables.items()
        }
        try:
            return self._evaluator.evaluate(self._thunk, self._run, rows, columns)
        finally:
            context.variables = {}

    def _store(self, chosen: Ints, result: Operand) -> None:
        sheet, run = self._sheet, self._run
        corners, shape = (self._rows[chosen], self._columns[chosen]), _shape(run)
        if run.formula.mode is Mode.DYNAMIC and shape_of(result) != shape:
            return  # its spill changes size
        if shape == (1, 1):
            sheet.values.scatter(*corners, cell_values(result))
            return
        cells = blocks_at(*corners, *shape)
        if (sheet.run_ids_at(*cells) == per_cell(self._ids[chosen])).all():
            sheet.values.scatter(*cells, block_values(result, *shape))

    def _to_variable(self, node: tree.Node) -> tree.Node:
        """A variable in place of a reference, or of a number that differs between the formulas."""
        if type(node) is tree.Reference:
            if (ranges := self._reference(node)) is None:
                return node._replace(fixed=(True,) * 4)
            return self._new_variable(ranges)
        if type(node) is tree.Constant and type(node.value) is float:
            numbers = next(self._numbers, None)
            if numbers is None or numbers[0] != node.value or np.isinf(numbers).any():
                raise _TemplateMismatch
            if (numbers != node.value).any():
                return self._new_variable(numbers)
        elif type(node) is tree.ArrayConstant:
            for number in (item for row in node.rows for item in row if type(item) is float):
                if np.any(next(self._numbers, np.nan) != abs(number)):
                    raise _TemplateMismatch
        return node

    def _new_variable(self, values: Ref | Floats) -> tree.Name:
        name = f"#{len(self._variables)}"
        self._variables[name] = values
        return tree.Name(name)

    def _reference(self, node: tree.Reference) -> Ref | None:
        """Each cell's own range. None for whole columns or rows, which are the same in all."""
        if (node.top, node.bottom) == (1, ROWS) or (node.left, node.right) == (1, COLUMNS):
            return None
        sheets = self._evaluator.contents.names.sheets_of(node, self._sheet)
        edges = next(self._ranges, np.zeros((4, 1), int))
        if len(sheets) != 1 or tuple(edges[:, 0]) != node[:4] or (edges[:2] > edges[2:]).any():
            raise _TemplateMismatch
        return Ref(sheets[0], *edges)


def _find_batches(
    evaluator: Evaluator, sheet: Sheet, modes: Collection[Mode]
) -> Iterator[_TemplateBatch]:
    """Group the pending lone formulas by their text without its references and numbers."""
    names = evaluator.contents.names
    runs = [run for run in sheet.pending_runs() if run.size == 1 and run.formula.mode in modes]
    runs = [run for run in runs if run.block is None or _may_batch_block(names, run)]
    texts = [run.formula.text_at(run.rows, run.columns) for run in runs]
    templates = _NUMBER.sub("\2", _RANGE.sub("\1", "\0".join(texts))).split("\0")
    if len(templates) != len(runs):
        return
    members: dict[Hashable, list[int]] = defaultdict(list)
    for index, (run, template) in enumerate(zip(runs, templates)):
        members[template, run.formula.mode, _shape(run)].append(index)
    for indexes in members.values():
        if len(indexes) < _SMALLEST_BATCH:
            continue
        _, is_volatile, is_dynamic = precedents.read(runs[indexes[0]], names)
        if not (is_volatile or is_dynamic):
            alike = [runs[index] for index in indexes]
            with suppress(_TemplateMismatch, RecursionError):
                yield _TemplateBatch(evaluator, alike, [texts[index] for index in indexes])


def _edges_in(text: str) -> Ints:
    """The top, left, bottom and right of each range in a text, shaped (ranges, 4)."""
    found = _RANGE.findall(text)
    edges = np.zeros((4, len(found)), np.int64)
    if found:
        lefts, tops, rights, bottoms = zip(*found)
        columns = {letters: column_number(letters) for letters in {*lefts, *rights} if letters}
        edges[0], edges[1] = [*map(int, tops)], [*map(columns.__getitem__, lefts)]
        edges[2] = [int(row or 0) for row in bottoms]
        edges[3] = [*map(columns.get, rights, repeat(0))]
    return np.vstack([edges[:2], np.where(edges[2:], edges[2:], edges[:2])]).T


def _may_batch_block(names: Names, run: Run) -> bool:
    if run.formula.mode is Mode.DYNAMIC and is_barred(names, run.sheet, run.bounds):
        return False
    return run.bounds.size <= _LARGEST_BLOCK


def _shape(run: Run) -> tuple[int, int]:
    return (run.block.height, run.block.width) if run.block else (1, 1)


def _one_by_one(given: Ref | Floats, chosen: Ints) -> list[Ref] | list[float]:
    """A variable's range or number for each of the chosen formulas."""
    if not isinstance(given, Ref):
        return given[chosen].tolist()
    top, left, bottom, right = (edge[chosen].tolist() for edge in given[1:5])
    if (top, left) == (bottom, right):
        bottom, right = top, left  # one cell is known by edges that are the same objects
    return list(map(Ref, repeat(given.sheet), top, left, bottom, right))


def _of_cells(given: Ref | Floats, chosen: Ints) -> Operand:
    """A variable's ranges or numbers for the chosen formulas."""
    if isinstance(given, Ref):
        return Ref(given.sheet, *(as_place(edge[chosen]) for edge in given[1:5]))
    return given[chosen, None, None]
