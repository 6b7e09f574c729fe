"""The evaluation context: the batch of cells that functions and compiled formulas work for."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from sheetfit.engine.model.contents import Contents
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.regions import Region
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place, check_array_size, per_cell
from sheetfit.functions.kinds import Operand
from sheetfit.functions.operands import as_value
from sheetfit.functions.references import Ref
from sheetfit.values import (
    BLANK,
    PENDING,
    PENDING_BITS,
    UNCALCULATED_TAG,
    Boxed,
    Floats,
    Mask,
    Value,
    bits,
    bits_of,
    identical,
)

Remembered = TypeVar("Remembered")

_MEMO_BYTES = 32 << 20  # enough for the sorted keys and masks of a few long columns
_FEWEST_MEMOS = 8  # so many stay however large they are, as one formula may need them all
_BYTES_PER_MEMO, _BYTES_PER_ITEM = 500, 100  # roughly, for an entry and for an item of a list
_ROUND_STEP = 0xD1342543DE82EF95  # large and odd, so that no round is a nearby seed's


class Scope(NamedTuple):
    """What a part of a formula inherits from the parts around it, when it is compiled."""

    in_array_formula: bool
    on_arrays: bool  # ranges are not intersected here
    variables: frozenset[str] = frozenset()  # of LET and LAMBDA
    in_name: bool = False  # in a defined name's formula, whose references count from A1


# Evaluates a part of a formula, for the batch that the context is at.
Thunk: TypeAlias = Callable[["EvaluationContext"], Operand]
CompileNode: TypeAlias = Callable[[Node, Scope], Thunk]


class Compiled(NamedTuple):
    """A run's formula, ready to evaluate. Formulas of one shape differ only in `parameters`."""

    run: Run
    thunk: Thunk
    parameters: tuple[Any, ...] = ()
    is_quick_alone: bool = True  # one cell takes far less time than the smallest batch


class _Memo(NamedTuple):
    """A cached result, with the ranges that it read and the memory that it takes."""

    result: Any
    kept_alive: object
    dynamic_reads: list[Ref]
    nbytes: int


class Pending(Exception):
    """The evaluation read these cells, which must be calculated before it is tried again."""

    def __init__(
        self, sheet: Sheet, rows: Place, columns: Place, readers: Place = slice(None)
    ) -> None:
        self.sheet, self.rows, self.columns = sheet, rows, columns
        self.readers = readers  # which cells of the batch read them

    @property
    def runs(self) -> list[Run]:
        return self.sheet.runs_with_ids(self.sheet.run_ids_at(self.rows, self.columns))


class NoResult(Exception):
    """The evaluation read a cell that cannot be calculated."""

    def __init__(self, cells: Mask | None) -> None:
        self.cells = True if cells is None else cells  # which cells of the batch read it


class EvaluationContext:
    """The `Caller` that functions see, one for each workbook. `enter` moves it to a batch."""

    run: Run
    sheet: Sheet
    parameters: tuple[Any, ...]  # the formula's references and numbers
    rows: Place
    columns: Place
    down: Place  # from the cell that the formula was written for
    across: Place
    index: int  # which cell of its run this is, when they are taken one by one

    def __init__(self, contents: Contents, resolve: Callable[[Node], Operand]) -> None:
        self.contents, self.names, self.resolve = contents, contents.names, resolve
        self.texts, self.date1904 = contents.texts, contents.settings.date1904
        self.live: Mask | None = None
        self.variables: dict[str, Operand] = {}  # of LET and LAMBDA
        self.batch_wanted = 0
        self.volatile_call = 0  # which of its formula's volatile calls is being made
        self.lambda_calls = 0
        self.round, self.has_drawn = 0, False  # each round has random numbers of its own
        self.draws: dict[int, int] = {}
        self.dynamic_reads: list[Ref] = []  # read although the formula does not name them
        self._memos: OrderedDict[Hashable, _Memo] = OrderedDict()
        self._memo_bytes = 0

    def enter(self, compiled: Compiled, rows: Place, columns: Place) -> None:
        run, _, self.parameters, _ = compiled
        self.run, self.sheet, self.rows, self.columns = run, run.sheet, rows, columns
        self.down, self.across = rows - run.formula.row, columns - run.formula.column
        self.start_afresh()

    def start_afresh(self) -> None:
        """Forget what the last evaluation has drawn, read and counted."""
        self.draws, self.dynamic_reads, self.batch_wanted, self.lambda_calls = {}, [], 0, 0

    @property
    def sheets(self) -> list[Sheet]:
        return self.contents.sheets

    @property
    def tabs(self) -> list[str]:
        return self.contents.tabs

    @property
    def path(self) -> str:
        return self.contents.settings.path

    @property
    def region(self) -> Region:
        return self.contents.region

    @property
    def block(self) -> Area | None:
        if (block := self.run.block) is None or self.run.formula.mode is not Mode.ARRAY:
            return None
        return Area.sized(self.rows, self.columns, block.height, block.width)

    @property
    def is_plain(self) -> bool:
        return self.run.formula.mode is Mode.PLAIN

    @property
    def is_single(self) -> bool:
        return type(self.rows) is type(self.columns) is int

    def check_time(self) -> None:
        deadline = self.contents.settings.deadline
        if deadline is not None and time.monotonic() > deadline:
            raise SheetfitError("engine.too_slow")

    def require_calculated(self, sheet: Sheet, values: Boxed, top: Place, left: Place) -> Boxed:
        """The values just read, unless some that are needed are pending or have no result."""
        is_batch = len(values) > 1
        is_missing = is_needed = bits(values) >= UNCALCULATED_TAG
        if self.live is not None and is_batch:
            is_needed = is_missing & per_cell(self.live)
        cells, down, across = np.nonzero(is_needed & identical(values, PENDING))
        if len(cells):
            rows = down + (top if type(top) is int else top[cells])
            columns = across + (left if type(left) is int else left[cells])
            raise Pending(sheet, rows, columns, cells if is_batch else slice(None))
        if is_needed.any():
            raise NoResult(np.asarray(is_needed.any(axis=(1, 2))) if is_batch else self.live)
        return np.where(is_missing, BLANK, values)

    def require_few(self, ref: Ref, values: list[float]) -> None:
        """Interrupt the evaluation if any of one small range's values, just read, is pending."""
        sheet, width = cast(Sheet, ref.sheet), ref.right - ref.left + 1
        places = [place for place, value in enumerate(values) if bits_of(value) == PENDING_BITS]
        if places:
            rows = np.array([ref.top + place // width for place in places])
            raise Pending(sheet, rows, np.array([ref.left + place % width for place in places]))

    def missing_value(self, sheet: Sheet, value: float, row: int, column: int) -> Operand:
        """The value of one cell that is pending or has no result. It interrupts the evaluation."""
        if sheet.values.is_pending(row, column):
            raise Pending(sheet, row, column)
        raise NoResult(self.live)

    def read(self, operand: Operand) -> Operand:
        """The operand, with any reference read."""
        return as_value(operand)

    def pivot_value(self, ref: Ref, data_field: Value, pairs: list[tuple[Value, Value]]) -> Value:
        from sheetfit.engine.evaluation.pivots import pivot_value

        return pivot_value(self.contents, ref, data_field, pairs)

    def depend_on(self, ref: Ref) -> None:
        self.dynamic_reads.append(ref)

    def random(self, rows: int = 1, columns: int = 1) -> Floats:
        """Random numbers, hashed from the seed and the cell so that no order of work matters."""
        check_array_size(np.broadcast(self.rows, self.columns).size, rows * columns)
        call = self.volatile_call
        draw = self.draws[call] = self.draws.get(call, -1) + 1
        element = np.arange(rows * columns).reshape(1, rows, columns)
        self.has_drawn = True
        state = self._seeds(rows * columns)
        cells = per_cell(self.rows), per_cell(self.columns)
        for part in (self.sheet.index, call, draw, *cells, element):
            state = _splitmix(state + np.asarray(part).astype(np.uint64))
        return (state >> 11) * 2.0**-53

    def _seeds(self, values_each: int) -> np.ndarray:
        seed = self.contents.settings.seed + self.round * _ROUND_STEP
        return np.array(seed % 2**64, np.uint64, ndmin=3)

    def remember(
        self, key: Hashable, keep: object, compute: Callable[[], Remembered]
    ) -> Remembered:
        """The result of `compute`, from a cache that drops the least recently used."""
        memos = self._memos
        if (memo := memos.get(key)) is not None:
            memos.move_to_end(key)
            self.dynamic_reads += memo.dynamic_reads
            return memo.result
        earlier_reads = len(self.dynamic_reads)
        result = compute()
        nbytes = _BYTES_PER_MEMO + _nbytes(result) + _nbytes(keep)
        while self._memo_bytes > _MEMO_BYTES and len(memos) > _FEWEST_MEMOS:
            self._memo_bytes -= memos.popitem(last=False)[1].nbytes
        memos[key] = _Memo(result, keep, self.dynamic_reads[earlier_reads:], nbytes)
        self._memo_bytes += nbytes
        return result

    def remembers(self, key: Hashable) -> bool:
        return key in self._memos

    def forget(self) -> None:
        """Empty the cache, because cells have changed."""
        self._memos.clear()
        self._memo_bytes = 0


def _splitmix(state: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    state = state + 0x9E3779B97F4A7C15
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
    state = (state ^ state >> 27) * 0x94D049BB133111EB
    return state ^ state >> 31


def _nbytes(thing: object) -> int:
    """Roughly the memory that holding it takes. Broadcasts and views of a sheet take none."""
    if thing is None or isinstance(thing, float):
        return 0
    if type(thing) is np.ndarray:
        return thing.nbytes if thing.flags.writeable and 0 not in thing.strides else 0
    if type(thing) is Ref and thing.batch == 1:
        return 0
    if isinstance(thing, tuple):
        return sum(map(_nbytes, thing))
    if isinstance(thing, dict | list):
        return _BYTES_PER_ITEM * len(thing)
    return getattr(thing, "nbytes", 0)
