"""Batches of formulas that are no fills of each other, but differ only in their cells and numbers.

So do array formulas of one size, such as a LINEST in each row, which are never runs.
One of them is parsed, and its references and numbers become variables that hold an array. This is
only a head start: a cell that meets any obstacle is left pending, for the scheduler.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import NoResult, Pending
from sheetfit.engine.evaluation.storing import stored
from sheetfit.engine.model import precedents
from sheetfit.engine.model.grid import blocks_at
from sheetfit.engine.model.runs import Formula, Mode, Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc import spills
from sheetfit.engine.scheduling.scheduler import Steps
from sheetfit.formula import syntax, tree
from sheetfit.formula.address import column_number
from sheetfit.functions.caller import per_cell
from sheetfit.functions.operands import shape_of
from sheetfit.functions.references import Ref, simplest
from sheetfit.functions.signals import FAULTS, Split, Uneven, Unsupported
from sheetfit.limits import COLUMNS, ROWS
from sheetfit.values import PENDING, Floats, Ints, identical

if TYPE_CHECKING:
    from sheetfit.engine.scheduling.executor import Evaluator

_SMALLEST_BATCH = 8
_LARGEST_BLOCK = 500  # cells; a larger one is work enough by itself
_CELL = rf"\$?({syntax.COLUMN})\$?({syntax.ROW})"
_RANGE = re.compile(rf"(?<![\w.$]){_CELL}(?::{_CELL})?(?![\w.(!\[])")
_NUMBER = re.compile(r"(?<![\w.$:])(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)?(?![\w.:])")


class _Misread(Exception):
    """What looked like a cell or a number is part of something else, such as a text."""


def calculate(evaluator: "Evaluator", sheet: Sheet, modes: Collection[Mode]) -> Steps:
    """Calculate what can be of a sheet's lone formulas, in waves: some wait for others."""
    groups = list(_groups(evaluator, sheet, modes))
    while waiting := sum(len(group.todo) for group in groups):
        for group in groups:
            yield from group.advance()
        if waiting - sum(len(group.todo) for group in groups) < max(len(groups), waiting // 200):
            return


class _Group:
    def __init__(self, evaluator: "Evaluator", runs: list[Run], texts: list[str]) -> None:
        self._evaluator, self._sheet = evaluator, runs[0].sheet
        self._ids = np.array([run.id for run in runs])
        self._rows = np.array([run.rows for run in runs])
        self._columns = np.array([run.columns for run in runs])
        self.todo = np.arange(len(runs))
        self._asked: set[Run] = set()

        text = "\0".join(texts)
        edges = [
            (int(top), column_number(left), int(bottom or top), column_number(right or left))
            for left, top, right, bottom in _RANGE.findall(text)
        ]
        numbers = np.array([*map(float, _NUMBER.findall(text))]).reshape(len(runs), -1)
        self._ranges = iter(np.array(edges).reshape(len(runs), -1, 4).transpose(1, 2, 0))
        self._numbers: Iterator[Floats] = iter(numbers.T)
        self._variables: dict[str, Any] = {}

        row, column = runs[0].rows, runs[0].columns
        root = self._with_variables(Formula(texts[0], row, column).tree)
        if [*self._ranges, *self._numbers]:
            raise _Misread
        formula = Formula("", row, column, runs[0].formula.mode, root)
        self._run = Run(self._sheet, formula, row, column, runs[0].block)
        self._thunk = Compiler(evaluator.at, self._run).formula(frozenset(self._variables))

    def advance(self) -> Steps:
        """One wave. The cells that wait for other lone formulas stay in `todo`."""
        values = self._sheet.values
        pending = identical(values.gather(self._rows[self.todo], self._columns[self.todo]), PENDING)
        batches, postponed = [self.todo[pending]], [self.todo[:0]]
        while batches:
            chosen, needed = batches.pop(), []
            try:
                if len(chosen) >= _SMALLEST_BATCH:
                    self._store(chosen, self._results(chosen))
            except Pending as obstacle:
                waits = np.zeros(len(chosen), bool)
                waits[obstacle.readers] = True
                needed = [run for run in _filled_runs(obstacle) if run not in self._asked]
                self._asked.update(needed)
                batches.append(chosen if needed else chosen[~waits])
                postponed += [] if needed else [chosen[waits]]
            except Uneven as uneven:
                batches += [chosen[group] for group in uneven.groups()]
            except Split as split:
                if _SMALLEST_BATCH <= split.size < len(chosen):
                    batches += np.split(chosen, range(split.size, len(chosen), split.size))
            except (NoResult, Unsupported, RecursionError, *FAULTS):
                pass
            yield from needed
        self.todo = np.concatenate(postponed)

    def _results(self, chosen: Ints) -> Any:
        at = self._evaluator.at
        at.check_time()
        at.enter(self._run, self._rows[chosen], self._columns[chosen])
        at.variables = {name: _of_cells(given, chosen) for name, given in self._variables.items()}
        try:
            return self._thunk()
        finally:
            at.variables = {}

    def _store(self, chosen: Ints, result: Any) -> None:
        sheet, run = self._sheet, self._run
        corners, shape = (self._rows[chosen], self._columns[chosen]), _shape(run)
        if run.formula.mode is Mode.DYNAMIC and shape_of(result) != shape:
            return  # its spill changes size
        if shape == (1, 1):
            sheet.values.scatter(*corners, stored(result))
            return
        cells = blocks_at(*corners, *shape)
        if (sheet.owners.gather(*cells) == per_cell(self._ids[chosen])).all():
            sheet.values.scatter(*cells, spills.fitted(result, *shape))

    def _with_variables(self, node: Any) -> tree.Node:
        if hasattr(node, "operands"):
            return node._replace(operands=tuple(map(self._with_variables, node.operands)))
        if type(node) is tree.Constant and type(node.value) is float:
            given: Any = next(self._numbers, None)
            if given is None or given[0] != node.value or np.isinf(given).any():
                raise _Misread
            if (given == node.value).all():
                return node
        elif type(node) is tree.ArrayConstant:
            for number in (item for row in node.rows for item in row if type(item) is float):
                if np.any(next(self._numbers, np.nan) != abs(number)):
                    raise _Misread
            return node
        elif type(node) is tree.Reference:
            if (given := self._reference(node)) is None:
                return node._replace(fixed=(True,) * 4)
        else:
            return node
        self._variables[name := f"#{len(self._variables)}"] = given
        return tree.Name(name)

    def _reference(self, node: tree.Reference) -> Ref | None:
        """Each cell's own range. None for whole columns or rows, which are the same in all."""
        if (node.top, node.bottom) == (1, ROWS) or (node.left, node.right) == (1, COLUMNS):
            return None
        sheets = self._evaluator.workbook.names.sheets_of(node, self._sheet)
        edges = next(self._ranges, np.zeros((4, 1), int))
        if len(sheets) != 1 or tuple(edges[:, 0]) != node[:4] or (edges[:2] > edges[2:]).any():
            raise _Misread
        return Ref(sheets[0], *edges)


def _groups(evaluator: "Evaluator", sheet: Sheet, modes: Collection[Mode]) -> Iterator[_Group]:
    owners = [
        sheet.owners.read(block)[identical(sheet.read(block), PENDING)]
        for block in sheet.owners.blocks()
    ]
    runs = sheet.runs_among(np.concatenate([[], *owners]))
    runs = [run for run in runs if run.size == 1 and run.formula.mode in modes]
    runs = [run for run in runs if run.block is None or _may_join(evaluator, run)]
    texts = [run.formula.text_at(run.rows, run.columns) for run in runs]
    shapes = _NUMBER.sub("\2", _RANGE.sub("\1", "\0".join(texts))).split("\0")
    members: dict[Hashable, list[int]] = defaultdict(list)
    for place, shape in enumerate(shapes if len(shapes) == len(runs) else ()):
        members[shape, runs[place].formula.mode, _shape(runs[place])].append(place)
    for places in members.values():
        if len(places) >= _SMALLEST_BATCH:
            reading = precedents.read(runs[places[0]], evaluator.workbook.names)
            if not (reading.volatile or reading.has_dynamic_references):
                with suppress(_Misread, RecursionError):
                    yield _Group(evaluator, [runs[p] for p in places], [texts[p] for p in places])


def _may_join(evaluator: "Evaluator", run: Run) -> bool:
    if run.formula.mode is Mode.DYNAMIC and spills.is_barred(
        evaluator.workbook, run.sheet, run.bounds
    ):
        return False
    return run.bounds.size <= _LARGEST_BLOCK


def _shape(run: Run) -> tuple[int, int]:
    return (run.block.height, run.block.width) if run.block else (1, 1)


def _of_cells(given: Ref | Floats, chosen: Ints) -> Any:
    if isinstance(given, Ref):
        return Ref(given.sheet, *(simplest(edge[chosen]) for edge in given[1:5]))
    return given[chosen, None, None]


def _filled_runs(obstacle: Pending) -> list[Run]:
    """The long runs that the pending cells belong to. They are quick, so they need not wait."""
    sheet = obstacle.sheet
    runs = sheet.runs_among(sheet.owners.gather(obstacle.rows, obstacle.columns))
    return [run for run in runs if run.size >= _SMALLEST_BATCH]
