"""The numbers that SUM, AVERAGE and their like find in their arguments."""

import operator
from array import array
from collections.abc import Callable
from functools import reduce
from itertools import filterfalse, repeat
from math import isnan
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy import ndarray

from sheetfit.functions.caller import caller, check_array_size, per_cell
from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.kinds import Kind
from sheetfit.functions.operands import TallArray, as_array
from sheetfit.functions.references import Ref, ranges_in
from sheetfit.values import (
    BLANK,
    BLANK_TAG,
    ERROR_TAG,
    FALSE,
    LOGICAL_TAG,
    TRUE,
    Boxed,
    Floats,
    Ints,
    bits_of,
    first_error,
    highest_tag,
    is_error,
    is_number,
)

_LOGICAL_NUMBERS = {bits_of(TRUE): 1.0, bits_of(FALSE): 0.0}
_ON_FLOATS: dict[np.ufunc, Any] = {np.fmax: max, np.fmin: min}
_TALL = 100  # cells for each number; from here on, a step for each number is quicker


class NumberSample(NamedTuple):
    """Each cell's numbers in one row, with NaN where a value is skipped.

    The cells of a growing range share one row, and `ends` says how much of it each has. Work that
    goes through `fold` or `pick` then takes linear time; `rows` gives each cell its own row.
    Results are shaped (cells, 1, 1), or are NumPy scalars if there is only one cell.
    """

    values: Floats  # (cells, n)
    ends: Ints | None = None
    errors: Boxed | None = None
    is_complete: bool = False  # it is known that no value is skipped

    @property
    def batch(self) -> int:
        return len(self.values if self.ends is None else self.ends)

    def of_cell(self, cell: int) -> list[float]:
        """One cell's numbers, without NaN: what a body that works per value gets."""
        row = self.values[cell] if self.ends is None else self.values[0, : self.ends[cell]]
        return list(filterfalse(isnan, row.tolist()))

    def rows(self) -> Floats:
        """The values with a row of its own for each cell, also for a growing range."""
        if self.ends is None:
            return self.values
        check_array_size(len(self.ends), self.values.shape[1])
        return np.where(np.arange(self.values.shape[1]) < self.ends[:, None], self.values, np.nan)

    def pick(self, running: Floats) -> Any:
        """Each cell's last value of a running result."""
        if self.ends is not None:
            return running[0, self.ends - 1][:, None, None]
        return running[0, -1] if len(running) == 1 else running[:, -1, None, None].copy()

    def fold(self, step: np.ufunc, neutral: float, terms: Floats | None = None) -> Any:
        """Combine the numbers, or terms made from them, from left to right as Excel does."""
        terms = self.values if terms is None else terms
        if not self.is_complete:
            terms = np.where(is_number(self.values), terms, neutral)
        if self.ends is None and len(terms) > _TALL * terms.shape[1]:
            return reduce(step, terms.T)[:, None, None]
        return self.pick(step.accumulate(terms, axis=1))

    def count(self) -> Any:  # type: ignore[override]
        if self.ends is not None:
            return self.pick(is_number(self.values).cumsum(axis=1, dtype=np.float64))
        cells, size = self.values.shape
        if cells == 1:
            return np.float64(
                size if self.is_complete else np.count_nonzero(is_number(self.values))
            )
        if self.is_complete:
            return np.full((cells, 1, 1), float(size))
        return is_number(self.values).sum(axis=1, dtype=np.float64)[:, None, None]

    def total(self) -> Floats:
        return self.fold(np.add, 0.0)

    def nonzero(self) -> Floats:
        """How many of each cell's numbers are not 0."""
        return self.fold(np.add, 0.0, np.abs(np.sign(self.values)))


class FewNumbers(list[float]):
    """A few numbers, with the methods of `NumberSample` that SUM and AND need.

    Each is a float, or in a batch an array with one number for each cell.
    """

    def fold(self, step: np.ufunc, neutral: float) -> Any:
        if ndarray in map(type, self):
            return reduce(step, self)
        return _ON_FLOATS[step](self) if self else neutral

    def count(self) -> float:  # type: ignore[override]
        return float(len(self))

    def total(self) -> float:
        return reduce(operator.add, self, 0.0)

    def nonzero(self) -> float:
        return sum(map(operator.ne, self, repeat(0.0)), 0.0)


def few_numbers(operands: list[Any], kind: Kind) -> FewNumbers | None:
    """The operands' numbers, if they are few and all else is a logical or is skipped."""
    found = FewNumbers()
    for operand in operands:
        if type(operand) is float:
            if operand != operand and (operand := _LOGICAL_NUMBERS.get(bits_of(operand))) is None:
                return None
            found.append(operand)
        elif type(operand) is Ref and (values := operand.few()):
            if isnan(sum(values)):
                tags = memoryview(array("d", filter(isnan, values))).cast("B").cast("q")
                if max(tags, default=0) >= ERROR_TAG:
                    caller().require_few(operand, values)
                    return None
                values = list(filterfalse(isnan, values))
                if kind.counts_logicals:
                    values += [_LOGICAL_NUMBERS[tag] for tag in tags if tag >= LOGICAL_TAG]
            found += values
        else:
            return None
    return found


def sample_kind(
    in_ranges: Callable[[Boxed], Boxed] = lambda values: values,
    typed: Callable[[Boxed], Boxed] = to_numbers,
    *,
    in_arrays: Callable[[Boxed], Boxed] | None = None,
    gathers: bool = True,
    forces_array: bool = False,
    skips_errors: bool = False,
    in_order: bool = False,
    repeats_matter: Callable[[Boxed], Any] = is_number,
) -> Kind:
    """A kind of argument that collects numbers into a `NumberSample`.

    `in_ranges` and `typed` turn what counts into numbers, in ranges or arrays and in values given
    directly; `in_arrays` is for functions that treat arrays otherwise than ranges.
    `repeats_matter` tells for which values the tail of a whole column must be read.
    `in_order` keeps the numbers as they lie; those of a shrinking range otherwise come backward.
    """
    in_array = in_arrays or in_ranges

    def rows_of(operand: Any) -> Boxed:
        if type(operand) is Ref:
            values = in_ranges(operand.without_gaps())
        elif type(operand) is TallArray:
            matters = repeats_matter(in_array(operand.head[:, -1])).any()
            values = in_array(as_array(operand) if matters else operand.head)
        else:
            values = as_array(operand)
            values = typed(values) if values.shape[1:] == (1, 1) else in_array(values)
        return values.reshape(len(values), -1)

    def collect(given: Any) -> NumberSample:
        operands = given if gathers else [given]
        if len(operands) != 1 or type(operands[0]) is not Ref:
            operands = ranges_in(operands) or [BLANK]
        first, grown = operands[0], None
        if len(operands) == 1 and type(first) is Ref and (not in_order or _has_fixed_corner(first)):
            grown = first.prefixes()
        if grown:
            values, ends = in_ranges(grown[0]), grown[1]
        else:
            values, ends = side_by_side(list(map(rows_of, operands))), None
        tag = highest_tag(values)
        if skips_errors or tag < ERROR_TAG:
            return NumberSample(values, ends, None, tag < BLANK_TAG)
        if ends is None:
            return NumberSample(values, None, first_error(values)[:, None, None])
        return NumberSample(values, ends, errors_in_prefixes(first, values[0], ends))

    return Kind(collect, gathers=gathers, forces_array=forces_array)


def side_by_side(parts: list[Boxed]) -> Boxed:
    """Each cell's rows as one row. A part that has one row is the same for all cells."""
    if len(parts) == 1:
        return parts[0]
    cells = max(map(len, parts))
    if cells == 1:
        return np.concatenate(parts, axis=1)
    width, start = sum(part.shape[1] for part in parts), 0
    check_array_size(cells, width)
    # `fold` takes a tall one column by column.
    joined = np.empty((cells, width), order="F" if cells > _TALL * width else "C")
    for part in parts:
        joined[:, start : start + part.shape[1]] = part
        start += part.shape[1]
    return joined


def _has_fixed_corner(ref: Ref) -> bool:
    return type(ref.top) is int and type(ref.left) is int


def growing_pairs(first: Any, second: Any) -> tuple[Boxed, Boxed, Ints] | None:
    """The values of two ranges that grow in step, and how many each cell has; else None."""
    if type(first) is not Ref or type(second) is not Ref or first.fixed_size:
        return None
    if any(type(one) is not type(other) for one, other in zip(first[1:], second[1:])):
        return None
    ys = first.prefixes()
    xs = second.prefixes() if ys else None
    if not (ys and xs):
        return None
    if np.any(first.height != second.height) or np.any(first.width != second.width):
        return None
    return ys[0][0], xs[0][0], ys[1]


def errors_in_prefixes(ref: Ref, values: Boxed, ends: Ints) -> Boxed:
    """The error that comes first on the sheet, for each cell of a growing or shrinking range."""
    has_error = is_error(values)
    if _has_fixed_corner(ref):
        place = np.full(len(ends), has_error.argmax())
    else:
        place = np.maximum.accumulate(np.where(has_error, np.arange(len(values)), 0))[ends - 1]
    return per_cell(np.where(has_error[place] & (place < ends), values[place], 0.0))


Sample: TypeAlias = Annotated[NumberSample, sample_kind()]  # all the remaining arguments
OneSample: TypeAlias = Annotated[NumberSample, sample_kind(gathers=False, forces_array=True)]
