"""The exceptions by which a function ends without a value, and the splitting of batches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from sheetfit.errors import DEBUG, SheetfitError
from sheetfit.values import Boxed, Error, Ints

_BATCH = 1 << 15  # cells; their arrays stay in the processor's cache


class ExcelError(Exception):
    """The result is this error value, in every cell of the batch."""

    def __init__(self, error: Error) -> None:
        self.error = error


class Unsupported(SheetfitError):
    """Excel's result cannot be known, so the cell is reported as not calculated, with the cause."""


# What a bug in our own code raises. For users, it costs one cell its result. Under DEBUG, as in
# the tests, the tuple is empty, so that `except FAULTS` lets the bug out.
FAULTS: tuple[type[Exception], ...] = (
    () if DEBUG else (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
)


class Split(Exception):
    """A request to evaluate a batch that is too large or uneven again, `size` cells at a time."""

    def __init__(self, size: int = 1) -> None:
        self.size = size


class Uneven(Split):
    """A request to evaluate the batch again, in groups of cells that have the same `trait`."""

    def __init__(self, trait: Any) -> None:
        super().__init__()
        self.trait = trait

    def groups(self) -> list[Any]:
        """The positions in the batch of each group's cells."""
        order = self.trait.argsort(kind="stable")
        ordered = self.trait[order]
        return np.split(order, np.flatnonzero(ordered[1:] != ordered[:-1]) + 1)


def common_value(trait: Any) -> Any:
    """The value that all cells of the batch share. If they differ, Uneven regroups them."""
    if type(trait) is not ndarray:
        return trait.item() if isinstance(trait, np.generic) else trait
    if trait.size > 1 and np.count_nonzero(trait != trait.item(0)):
        raise Uneven(trait.ravel())
    return trait.item(0)


def in_batches(evaluate: Callable[[Ints], Any], count: int, size: int = _BATCH) -> Boxed | None:
    """The values of `count` cells, `size` at a time; None if each must be evaluated alone."""
    results, batches = np.empty(count), _chunks(np.arange(count), size)
    while batches:
        chosen = batches.pop()
        try:
            results[chosen] = np.ravel(evaluate(chosen))
        except Uneven as uneven:
            batches += [chosen[group] for group in uneven.groups()]
        except Split as split:
            size = min(split.size, len(chosen) - 1)
            if size < 2:
                return None
            batches += _chunks(chosen, size)
    return results


def _chunks(cells: Ints, size: int) -> list[Ints]:
    return [cells[start : start + size] for start in range(0, len(cells), size)][::-1]
