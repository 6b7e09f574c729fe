"""The cells that are being evaluated, as functions and compiled formulas see them."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from sheetfit.engine.model.runs import Mode, Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.formula.regions import Region
from sheetfit.formula.tree import Node
from sheetfit.functions.caller import Place, check_array_size, per_cell
from sheetfit.functions.references import Ref
from sheetfit.values import (
    BLANK,
    PENDING,
    UNSETTLED_TAG,
    Boxed,
    Floats,
    Mask,
    Texts,
    bits,
    identical,
)

if TYPE_CHECKING:
    from sheetfit.engine.workbook import Workbook

_MEMO_BYTES = 32 << 20
_ROUND_STEP = 0xD1342543DE82EF95  # large and odd, so that no round is a nearby seed's


class Pending(Exception):
    """The evaluation read these cells, which must be calculated before it is tried again."""

    def __init__(
        self, sheet: Sheet, rows: Place, columns: Place, readers: Place = slice(None)
    ) -> None:
        self.sheet, self.rows, self.columns = sheet, rows, columns
        self.readers = readers  # which cells of the batch read them


class NoResult(Exception):
    """These cells of the batch, or all for None, read a cell that cannot be calculated."""

    def __init__(self, cells: Any) -> None:
        self.cells = cells


class EvaluationContext:
    """The `Caller` of one workbook. It is moved from batch to batch."""

    run: Run
    rows: Place
    columns: Place
    index: int  # which cell of its run this is, when they are taken one by one

    def __init__(self, workbook: "Workbook", texts: Texts) -> None:
        self.workbook = workbook
        self.texts, self.date1904 = texts, workbook.settings.date1904
        self.live: Mask | None = None
        self.variables: dict[str, Any] = {}  # of LET and LAMBDA
        self.batch_wanted = 0
        self.site = 0  # which of its formula's random calls is being made
        self.lambda_calls = 0
        self.round, self.has_drawn = 0, False  # each round has random numbers of its own
        self.draws: dict[int, int] = {}
        self.reached: list[Ref] = []  # read although the formula does not name them
        self._memo: OrderedDict[Hashable, tuple[Any, Any, list[Ref], int]] = OrderedDict()
        self._memo_bytes = 0

    def enter(self, run: Run, rows: Place, columns: Place) -> None:
        self.run, self.rows, self.columns = run, rows, columns
        self.draws, self.reached, self.batch_wanted, self.lambda_calls = {}, [], 0, 0

    @property
    def sheet(self) -> Sheet:
        return self.run.sheet

    @property
    def sheets(self) -> list[Sheet]:
        return self.workbook.sheets

    @property
    def tabs(self) -> list[str]:
        return self.workbook.tabs

    @property
    def path(self) -> str:
        return self.workbook.settings.path

    @property
    def region(self) -> Region:
        return self.workbook.region

    @property
    def block(self) -> Area | None:
        if (block := self.run.block) is None or self.run.formula.mode is not Mode.ARRAY:
            return None
        return Area.sized(self.rows, self.columns, block.height, block.width)

    @property
    def is_plain(self) -> bool:
        return self.run.formula.mode is Mode.PLAIN

    def check_time(self) -> None:
        deadline = self.workbook.settings.deadline
        if deadline is not None and time.monotonic() > deadline:
            raise SheetfitError("the workbook takes too long to calculate; simplify its formulas")

    def settle(self, sheet: Sheet, values: Boxed, top: Place, left: Place) -> Boxed:
        unsettled = wanted = bits(values) >= UNSETTLED_TAG
        if self.live is not None and len(values) > 1:
            wanted = unsettled & per_cell(self.live)
        cells, down, across = np.nonzero(wanted & identical(values, PENDING))
        if len(cells):
            rows = down + (top if type(top) is int else top[cells])
            columns = across + (left if type(left) is int else left[cells])
            raise Pending(sheet, rows, columns, cells if len(values) > 1 else slice(None))
        if wanted.any():
            raise NoResult(wanted.any(axis=(1, 2)) if len(values) > 1 else self.live)
        return np.where(unsettled, BLANK, values)

    def depend_on(self, ref: Ref) -> None:
        self.reached.append(ref)

    def resolve(self, node: Node) -> Any:
        from sheetfit.engine.evaluation.compiler import Compiler, Scope

        return Compiler(self, self.run).operand(node, Scope((1, 1), True, True))()

    def random(self, rows: int = 1, columns: int = 1) -> Floats:
        """A hash of the seed, the round and the place, whatever the order of calculation."""
        check_array_size(np.broadcast(self.rows, self.columns).size, rows * columns)
        draw = self.draws[self.site] = self.draws.get(self.site, -1) + 1
        element = np.arange(rows * columns).reshape(1, rows, columns)
        self.has_drawn = True
        seed = self.workbook.settings.seed + self.round * _ROUND_STEP
        state = np.array(seed % 2**64, np.uint64, ndmin=3)
        for part in (
            self.sheet.index,
            self.site,
            draw,
            per_cell(self.rows),
            per_cell(self.columns),
            element,
        ):
            state = _mixed(state + np.asarray(part).astype(np.uint64))
        return (state >> 11) * 2.0**-53

    def remember(self, key: Hashable, keep: Any, compute: Callable[[], Any]) -> Any:
        if (known := self._memo.get(key)) is not None:
            self._memo.move_to_end(key)
            self.reached += known[2]
            return known[0]
        reached = len(self.reached)
        result = compute()
        weight = 500 + _weight(result) + _weight(keep)
        while self._memo and self._memo_bytes > _MEMO_BYTES and len(self._memo) > 8:
            self._memo_bytes -= self._memo.popitem(last=False)[1][3]
        self._memo[key] = (result, keep, self.reached[reached:], weight)
        self._memo_bytes += weight
        return result

    def knows(self, key: Hashable) -> bool:
        return key in self._memo

    def forget(self) -> None:
        self._memo.clear()
        self._memo_bytes = 0


def _mixed(state: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    state = state + 0x9E3779B97F4A7C15
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
    state = (state ^ state >> 27) * 0x94D049BB133111EB
    return state ^ state >> 31


def _weight(thing: Any) -> int:
    """Roughly the bytes that holding it takes. Views of a sheet are read-only, and free."""
    if type(thing) is np.ndarray:
        return 0 if 0 in thing.strides else thing.nbytes * thing.flags.writeable
    if isinstance(thing, tuple):
        return sum(map(_weight, thing))
    return 100 * len(thing) if isinstance(thing, dict | list) else getattr(thing, "nbytes", 0)
