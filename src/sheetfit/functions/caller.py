"""What a function may know about the cells that call it, and about their workbook."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias

import numpy as np

from sheetfit import limits
from sheetfit.formula.address import Area
from sheetfit.formula.regions import Region
from sheetfit.formula.tree import Node
from sheetfit.functions.signals import Split, Unsupported
from sheetfit.values import Boxed, Floats, Mask, Texts, Value

# A row or column: one number for the whole batch, or an array with one for each of its cells.
Place: TypeAlias = Any

# Values in one step of a batch: few enough to stay in the processor's cache.
_BATCH_VALUES = 1 << 18


class CellSource(Protocol):
    """A sheet, as functions see it. Read values through a `Ref`, which waits for them."""

    name: str

    @property
    def hidden_rows(self) -> set[int]: ...
    @property
    def filtered(self) -> Area | None: ...
    def get(self, row: int, column: int) -> float: ...
    def few(self, top: int, left: int, bottom: int, right: int) -> list[float]: ...
    def read(self, area: Area) -> Boxed: ...
    def used(self, area: Area) -> Area | None: ...
    def columns(self, area: Area) -> Iterator[tuple[Area, Boxed]]: ...
    def formula_text(self, row: int, column: int) -> str | None: ...
    def in_array_formula(self, row: int, column: int) -> bool: ...
    def cells_calling(self, functions: Collection[str], area: Area) -> Mask: ...


class Caller(Protocol):
    """The calling batch: cells that hold one filled formula, and are evaluated together."""

    texts: Texts
    date1904: bool
    rows: Place
    columns: Place
    batch_wanted: int  # set it to the size of work that every batch repeats, to get fewer of them
    draws: dict[int, int]  # it changes whenever random numbers are drawn
    live: Mask | None  # the cells whose result is wanted, inside a branch that only some take

    @property
    def sheet(self) -> CellSource: ...

    @property
    def sheets(self) -> Sequence[CellSource]: ...

    @property
    def tabs(self) -> list[str]:
        """The names of all sheets, chart sheets too."""

    @property
    def path(self) -> str:
        """The path of the workbook's file."""

    @property
    def region(self) -> Region: ...

    @property
    def block(self) -> Area | None:
        """The cells of a Ctrl+Shift+Enter formula."""

    @property
    def is_plain(self) -> bool:
        """Whether the formula is neither an array formula nor one that may spill."""

    @property
    def is_single(self) -> bool:
        """Whether the batch has one member, so that a function may use its axis for other work."""

    def require_calculated(self, sheet: Any, values: Boxed, top: Place, left: Place) -> Boxed:
        """Return values just read if all are calculated; else interrupt until they are."""

    def require_few(self, ref: Any, values: list[float]) -> None:
        """Interrupt if any of the values just read from one small `Ref` is pending."""

    def check_time(self) -> None:
        """Stop a calculation that is past its deadline. Call it in long loops."""

    def depend_on(self, ref: Any) -> None:
        """Record a dependency on a `Ref` that is read although the formula does not name it."""

    def pivot_value(self, ref: Any, data_field: Value, pairs: list[tuple[Value, Value]]) -> Value:
        """What the pivot table at a `Ref` shows for a data field, and for fields and items."""

    def resolve(self, node: Node) -> Any:
        """The operand that a reference or a name stands for in these cells."""

    def random(self, rows: int = 1, columns: int = 1) -> Floats:
        """Numbers in [0, 1), shaped (cells, rows, columns), that follow from the seed alone."""

    def remember(self, key: Hashable, keep: Any, compute: Callable[[], Any]) -> Any:
        """The result of `compute`, cached for this calculation. `keep` stays alive as long."""


current: ContextVar[Caller] = ContextVar("caller")
caller = current.get


def check_array_size(cells: int, values_each: int) -> None:
    """Split the batch, or refuse the formula, if an array of this size is too large."""
    if cells > 1 and cells * values_each > _BATCH_VALUES:
        raise Split(max(1, _BATCH_VALUES // values_each))
    if values_each > limits.ARRAY_CELLS:
        raise Unsupported("functions.array_too_large", limit=limits.ARRAY_CELLS)


def for_cells(cells: Mask | None, evaluate: Callable[..., Any], *arguments: Any) -> Any:
    """Evaluate for the cells in a mask, or None for all. The others' results are arbitrary."""
    if cells is None:
        return evaluate(*arguments)
    context = caller()
    before = context.live
    live = cells if before is None else cells & before
    if not np.count_nonzero(live):
        return 0.0
    context.live = live
    try:
        return evaluate(*arguments)
    finally:
        context.live = before


def per_cell(place: Any) -> Any:
    """A number for each cell, reshaped to (cells, 1, 1) to broadcast against values."""
    return np.asarray(place).reshape(-1, 1, 1)
