"""How formulas read the cells that differ between scenarios.

In the workbook such a cell is pending, so no function can read it unnoticed. Its values are in a
`ScenarioStore`, and the context puts them in. With one scenario that is all. With several, they
lie along the batch axis, and a function gets each varying range as a stack of copies.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NoReturn, TypeAlias, cast

import numpy as np

from sheetfit.engine.evaluation.compiler import Compiler
from sheetfit.engine.evaluation.context import (
    CompileNode,
    EvaluationContext,
    Pending,
    Remembered,
    Scope,
    Thunk,
)
from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.grid import Grid, blocks_at
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula import tree
from sheetfit.formula.address import Area
from sheetfit.functions.caller import CellSource, Place, check_array_size, per_cell
from sheetfit.functions.declare import Function
from sheetfit.functions.kinds import OPERAND, Kind, Operand
from sheetfit.functions.operands import as_value
from sheetfit.functions.references import Areas, Ref, ReferenceArray
from sheetfit.functions.signals import Split
from sheetfit.values import (
    BLANK_TAG,
    PENDING,
    PENDING_BITS,
    UNCALCULATED_TAG,
    Boxed,
    Ints,
    bits_of,
    highest_tag,
    identical,
)

Chosen: TypeAlias = int | slice | Ints  # one scenario of a batch, or several

# These ask where a range is, and so must get the range itself. So must all that may return it.
_POSITIONAL = ("ROW", "COLUMN", "ROWS", "COLUMNS", "CELL", "AREAS", "ISREF", "GETPIVOTDATA")
_SEARCHED = ("XLOOKUP", 1)  # the one argument of such a function whose values are read


class ScenarioStore:
    """The varying cells' values. Each cell has a slot: a row of `values`, by scenario."""

    def __init__(self) -> None:
        self._slots: dict[Sheet, Grid] = defaultdict(Grid)
        self.slot_count = 1  # slot 0 stands for every cell that has none, and is never known
        self._free: list[int] = []
        self.values = np.empty((1, 0))
        self.is_known = np.zeros(1, bool)

    def reserve(self, sheet: Sheet, area: Area) -> None:
        """Make room for an area's slots, which is slow to do cell by cell."""
        self._slots[sheet].write(area, 0.0)

    def start(self, scenario_count: int, capacity: int) -> None:
        """Begin a batch of scenarios, with no value known."""
        shape = max(capacity, self.slot_count), scenario_count
        if self.values.shape != shape:
            self.values = np.empty(shape)
        self.is_known = np.zeros(len(self.values), bool)

    def slot(self, sheet: Sheet, row: int, column: int) -> int:
        slot = self._slots[sheet].get(row, column)
        return int(slot) if slot == slot else 0

    def slots(self, sheet: Sheet, rows: Place, columns: Place) -> Ints:
        return np.fmax(self._slots[sheet].gather(rows, columns), 0).astype(np.int64)

    def allot_one(self, sheet: Sheet, row: int, column: int) -> int:
        """The cell's slot, which is made if it has none."""
        if not (slot := self.slot(sheet, row, column)):
            slot = self._free.pop() if self._free else self._add(1)
            self._slots[sheet].set(row, column, float(slot))
        return slot

    def release(self, sheet: Sheet, row: int, column: int) -> None:
        """Forget a cell's values, and let another cell have its slot."""
        if self.is_known[slot := self.slot(sheet, row, column)]:
            self.is_known[slot] = False
            self._slots[sheet].set(row, column, 0.0)
            self._free.append(slot)

    def allot(self, sheet: Sheet, rows: Ints, columns: Ints) -> Ints:
        """The slots of distinct cells, which are made for those that have none."""
        slots = self.slots(sheet, rows, columns)
        if count := int(np.count_nonzero(is_new := slots == 0)):
            slots[is_new] = self._add(count) + np.arange(count)
            self._slots[sheet].scatter(rows, columns, slots.astype(float))
        return slots

    def _add(self, count: int) -> int:
        first = self.slot_count
        self.slot_count += count
        if self.slot_count > len(self.values):
            values = np.empty((2 * self.slot_count, self.values.shape[1]))
            is_known = np.zeros(len(values), bool)
            values[:first], is_known[:first] = self.values[:first], self.is_known[:first]
            self.values, self.is_known = values, is_known
        return first


class ScenarioContext(EvaluationContext):
    """A context in which varying cells have their values in the chosen scenarios."""

    def __init__(self, contents: Contents, resolve: Callable[[tree.Node], Operand]) -> None:
        super().__init__(contents, resolve)
        self.store = ScenarioStore()
        self.first_draw: int | None = None  # if each scenario has random numbers of its own
        self._indexes = np.zeros(1, np.int64)
        self.chosen: Chosen = 0
        self._is_reading = False
        self._varying_reads = 0

    def choose(self, indexes: Ints) -> None:
        """Evaluate for these scenarios, which ascend, from now on."""
        first, last = indexes.item(0), indexes.item(-1)
        self._indexes = indexes
        if first == last:
            self.chosen = first
        else:
            self.chosen = slice(first, last + 1) if last - first < len(indexes) else indexes

    @property
    def is_single(self) -> bool:
        return type(self.chosen) is int and super().is_single

    def require_one_scenario(self) -> None:
        if len(self._indexes) > 1:
            raise Split

    def missing_value(self, sheet: Sheet, value: float, row: int, column: int) -> Operand:
        if bits_of(value) != PENDING_BITS:
            return super().missing_value(sheet, value, row, column)
        store = self.store
        slot = store.slot(sheet, row, column)
        if not store.is_known[slot]:
            raise Pending(sheet, row, column)
        self._varying_reads += 1
        if type(self.chosen) is int:
            return store.values.item(slot, self.chosen)
        return store.values[slot, self.chosen].reshape(-1, 1, 1)

    def require_few(self, ref: Ref, values: list[float]) -> None:
        """Leave it to `require_calculated`, since a pending cell may be known here."""

    def require_calculated(self, sheet: Sheet, values: Boxed, top: Place, left: Place) -> Boxed:
        if not self._is_reading:  # a function reads by itself, and expects one value in a cell
            self.require_one_scenario()
        store = self.store
        slots = store.slots(sheet, *blocks_at(top, left, *values.shape[1:]))
        is_known = store.is_known[slots] & identical(values, PENDING)
        others = np.where(is_known, 0.0, values)
        if highest_tag(others) >= UNCALCULATED_TAG:
            others = super().require_calculated(sheet, others, top, left)
        self._varying_reads += 1
        if len(slots) == 1 and type(self.chosen) is slice:  # whole rows are quicker to take
            varying = np.ascontiguousarray(store.values[slots[0], self.chosen].transpose(2, 0, 1))
        else:
            varying = store.values[slots, per_cell(self._indexes)]
        return varying if is_known.all() else np.where(is_known, varying, others)

    def read(self, operand: Operand) -> Operand:
        values = self._varying_values(operand)
        return as_value(operand) if values is None else values

    def stacked(self, operand: Operand, kind: Kind = OPERAND) -> Operand:
        """An argument, with each varying range as one range for each scenario."""
        if type(operand) is Areas:
            return Areas(tuple(map(self.stacked, operand.refs)))
        if (values := self._varying_values(operand)) is None:
            return operand
        count, height, width = values.shape
        takes_arrays = kind.gathers or (kind.forces_array and height * width > 1)
        if takes_arrays and highest_tag(values) < BLANK_TAG:  # numbers count the same in both
            return values
        tops = np.arange(1, count * height + 1, height)
        bottoms = tops if height == 1 else tops + (height - 1)
        return Ref(cast(CellSource, _Stack(values)), tops, 1, bottoms, width, operand.errors)

    def depend_on(self, ref: Ref) -> None:
        if isinstance(ref.sheet, _Stack):  # it reaches beyond the range that it was given
            raise Split
        super().depend_on(ref)

    def remember(
        self, key: Hashable, keep: object, compute: Callable[[], Remembered]
    ) -> Remembered:
        reads = self._varying_reads
        result = super().remember(key, keep, compute)
        if self._varying_reads != reads:  # it holds for the chosen scenarios alone
            self._memo_bytes -= self._memos.pop(key).nbytes
        return result

    def _seeds(self, values_each: int) -> np.ndarray:
        seeds = super()._seeds(values_each)
        if self.first_draw is None:
            return seeds
        check_array_size(len(self._indexes), values_each)
        return seeds ^ (per_cell(self._indexes + self.first_draw + 1).astype(np.uint64) << 32)

    def _varying_values(self, operand: Operand) -> Boxed | None:
        """A range's values in each of several scenarios, or None if they need no such care."""
        if type(self.chosen) is int:
            return None
        if type(operand) is ReferenceArray:
            raise Split
        if type(operand) is not Ref:
            return None
        sheet, bounds = cast(Sheet, operand.sheet), operand.bounds
        if bounds.size == 1 and operand.errors is None:
            value = sheet.get(bounds.top, bounds.left)
            if bits_of(value) != PENDING_BITS:
                return None
            return cast(Boxed, self.missing_value(sheet, value, bounds.top, bounds.left))
        if not self.remember((_varies, sheet, bounds), None, lambda: _varies(sheet, bounds)):
            return None
        height, width = operand.shape
        check_array_size(len(self._indexes), height * width)
        self._is_reading = True
        try:
            return np.broadcast_to(operand.values(), (len(self._indexes), height, width))
        finally:
            self._is_reading = False


class ScenarioCompiler(Compiler):
    """A compiler whose formulas can have scenarios along the batch axis."""

    def operand(self, node: tree.Node, scope: Scope) -> Thunk:
        thunk = super().operand(node, scope)
        if type(node) is not tree.Call or node.name != "LAMBDA":
            return thunk

        def alone(context: EvaluationContext) -> Operand:
            # Its body may ask where a range is, which a stack cannot tell.
            cast(ScenarioContext, context).require_one_scenario()
            return thunk(context)

        return alone

    def _arguments(
        self, function: Function, nodes: tuple[tree.Node, ...], scope: Scope, branches: CompileNode
    ) -> list[Thunk]:
        arguments = super()._arguments(function, nodes, scope, branches)
        is_positional = function.may_refer or function.name in _POSITIONAL
        for position, argument in enumerate(arguments):
            kind = function.kind_at(position)
            if kind.scalar or kind.branch:
                continue
            if not is_positional or (function.name, position) == _SEARCHED:
                arguments[position] = _stacking(argument, kind)
        return arguments


def _stacking(thunk: Thunk, kind: Kind) -> Thunk:
    return lambda context: cast(ScenarioContext, context).stacked(thunk(context), kind)


class _Stack:
    """A sheet that holds one range for each scenario, under each other. It has only values."""

    def __init__(self, values: Boxed) -> None:
        self._values = values.reshape(-1, values.shape[2])
        self._area = Area.sized(1, 1, *self._values.shape)
        self.nbytes = values.nbytes

    def get(self, row: int, column: int) -> float:
        return self.read(Area.cell(row, column)).item()

    def few(self, top: int, left: int, bottom: int, right: int) -> list[float]:
        return self.read(Area(top, left, bottom, right)).ravel().tolist()

    def read(self, area: Area) -> Boxed:
        if self._area.overlap(area) != area:
            raise Split
        return self._values[area.top - 1 : area.bottom, area.left - 1 : area.right]

    def used(self, area: Area) -> Area | None:
        return self._area.overlap(area)

    def columns(self, area: Area) -> Iterator[tuple[Area, Boxed]]:
        raise Split

    def __getattr__(self, name: str) -> NoReturn:
        """Hidden rows, formulas and the like are the real sheet's, which one scenario can use."""
        raise Split


def _varies(sheet: Sheet, area: Area) -> bool:
    blocks = sheet.values.blocks(area)
    return any(identical(sheet.read(block), PENDING).any() for block in blocks)
