"""pandas objects: pairing them by index, and their names and categories. pandas is not imported."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.values import Ints

if TYPE_CHECKING:
    from pandas import DataFrame, Index, Series  # type: ignore[import-untyped]


class UnpairedIndexes(SheetfitError, ValueError):
    """pandas objects whose indexes do not say which values belong together."""


def is_frame(given: object) -> TypeGuard["DataFrame"]:
    return hasattr(given, "iloc") and getattr(given, "ndim", 0) == 2


def is_series(given: object) -> TypeGuard["Series"]:
    return hasattr(given, "iloc") and getattr(given, "ndim", 0) == 1


def is_categorical(given: object) -> bool:
    """True for a Categorical, and for a Series or an index of that type."""
    return hasattr(getattr(given, "dtype", None), "categories")


def category_codes(given: "Series") -> Ints:
    """Each value's place among the declared categories of a Categorical, or -1."""
    return np.asarray(getattr(given, "array", given).codes, np.int64)


def members(given: object) -> list[object]:
    """The columns of a frame, a mapping or a list of Series. Anything else stands for itself."""
    if is_frame(given) or isinstance(given, Mapping):
        return [column for _, column in given.items()]
    return list(given) if _is_list_of_columns(given) else [given]


def paired(*arguments: object) -> list[object]:
    """The arguments, with each pandas object in them in the order of the first one's index.

    Indexes with other labels are refused: `y[1:]` and `x[:-1]` may be meant as a lag, or not.
    """
    leaves = [leaf for argument in arguments for leaf in _leaves(argument)]
    indexes = [leaf.index for leaf in leaves if is_series(leaf) or is_frame(leaf)]
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return list(arguments)
    if fault := _pairing_fault(indexes, len(leaves)):
        raise UnpairedIndexes("data.unpaired", fault=fault)
    return [_reordered(argument, indexes[0]) for argument in arguments]


def _pairing_fault(indexes: Sequence["Index"], arguments: int) -> Message | None:
    """The reason why the indexes cannot be paired, if there is one."""
    first = indexes[0]
    if not all(index.is_unique for index in indexes):
        return Message("data.index_repeats")
    for index in indexes[1:]:
        if index.nlevels != first.nlevels:
            return Message("data.index_levels")
        for one, other in ((first, index), (index, first)):
            if len(unmatched := one[other.get_indexer(one) < 0]):
                return Message("data.index_lacks", label=str(unmatched[0]))
    if len(indexes) < arguments:
        return Message("data.index_orders")
    return None


def _is_list_of_columns(given: object) -> TypeGuard[Sequence[object]]:
    if not isinstance(given, list | tuple) or not given or not hasattr(given[0], "__len__"):
        return False
    return any(hasattr(item, "iloc") or is_categorical(item) for item in given)


def _leaves(given: object) -> list[object]:
    """The frame itself, or else the members of anything else."""
    return [given] if is_frame(given) else members(given)


def _reordered(given: object, index: "Index") -> object:
    if is_series(given) or is_frame(given):
        return given.iloc[given.index.get_indexer(index)]
    if isinstance(given, Mapping):
        return {name: _reordered(column, index) for name, column in given.items()}
    return [_reordered(column, index) for column in members(given)]
