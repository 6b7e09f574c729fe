"""COUNTIF, SUMIFS and their kin: summaries of the cells that meet criteria."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import ANYTHING, REFERENCE, Anything, Number, Reference
from sheetfit.functions.operands import as_array
from sheetfit.functions.references import Ref
from sheetfit.functions.sample import NumberSample, sample_kind
from sheetfit.functions.search.criteria import with_matching_rows
from sheetfit.functions.search.selection import RowSelection
from sheetfit.functions.search.strips import Strip, for_each_strip
from sheetfit.functions.signals import ExcelError, common_value
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import (
    BLANK,
    DIV0,
    ERROR_TAG,
    Boxed,
    Error,
    highest_tag,
    is_blank,
    is_error,
    is_number,
    numbers_or_zero,
)

Pairs: TypeAlias = Annotated[Any, REFERENCE, ANYTHING]  # a range and its criterion, and so on
Summary: TypeAlias = Callable[[RowSelection, Boxed], Any]  # of the values in the selection's rows

_NOT_BLANK = sample_kind(lambda values: where(is_blank(values), BLANK, 1.0), np.ones_like)


@function("COUNTA")
def count_present(values: Annotated[NumberSample, _NOT_BLANK]) -> Number:
    return values.count()


@function("COUNTBLANK")
def count_blank(cells: Reference) -> Number:
    return count_if(cells, np.float64(caller().texts.box("")))


@function("COUNTIF")
def count_if(cells: Reference, criterion: Anything) -> Number:
    return _over_matches([cells], [criterion], _count)


@function("COUNTIFS")
def count_ifs(cells: Reference, criterion: Anything, *more: Pairs) -> Number:
    return _over_matches([cells, *more[::2]], [criterion, *more[1::2]], _count)


def _count(strip: Strip, selection: RowSelection) -> Any:
    """The number of matching cells, with those in the blank tail that the strip leaves out."""
    left_out = strip.sizes - (strip.stops - strip.starts)
    if not any_true(left_out):
        return selection.count()
    return selection.count() + left_out * selection.includes(strip.stops - 1)


def _sum(selection: RowSelection, values: Boxed) -> Any:
    return selection.total(numbers_or_zero(values))


def _average(selection: RowSelection, values: Boxed) -> Any:
    count = selection.count(is_number(values))
    return where(count > 0, _sum(selection, values) / (count + (count == 0)), DIV0)


def _maximum(selection: RowSelection, values: Boxed) -> Any:
    greatest = selection.greatest(where(is_number(values), values, -np.inf))
    return where(greatest > -np.inf, greatest, 0.0)


def _minimum(selection: RowSelection, values: Boxed) -> Any:
    return -_maximum(selection, -values)


def _declare_if(name: str, summary: Summary) -> None:
    @function(name)
    def summary_if(
        cells: Reference, criterion: Anything, values: Reference | None = None
    ) -> Number:
        ranges = [cells, cells if values is None else _resized(cells, values)]
        return _over_matches(ranges, [criterion], partial(_summarise, summary))


def _declare_ifs(name: str, summary: Summary) -> None:
    @function(name)
    def summary_ifs(
        values: Reference, cells: Reference, criterion: Anything, *more: Pairs
    ) -> Number:
        ranges = [cells, *more[::2], values]
        return _over_matches(ranges, [criterion, *more[1::2]], partial(_summarise, summary))


_declare_if("SUMIF", _sum)
_declare_if("AVERAGEIF", _average)
_declare_ifs("SUMIFS", _sum)
_declare_ifs("AVERAGEIFS", _average)
_declare_ifs("MAXIFS", _maximum)
_declare_ifs("MINIFS", _minimum)


def _over_matches(
    refs: list[Ref], criteria: list[Boxed], work: Callable[[Strip, RowSelection], Any]
) -> Any:
    """Call `work` with the cells that meet the criteria. The ranges must be of one size."""
    if any(common_value(_differs_in_size(ref, refs[0])) for ref in refs[1:]):
        raise ExcelError(Error.VALUE)
    return for_each_strip(refs, criteria, partial(with_matching_rows, work=work))


def _differs_in_size(one: Ref, other: Ref) -> Any:
    return (one.height != other.height) | (one.width != other.width)


def _resized(cells: Ref, values: Ref) -> Ref:
    """SUMIF's last range, given the size of its first. It may then reach beyond its own end."""
    if any_true(_differs_in_size(cells, values)):
        values = values.part(0, 0, cells.height, cells.width)
        caller().depend_on(values)
    return values


def _summarise(summary: Summary, strip: Strip, selection: RowSelection) -> Any:
    """The summary of the selected values, or else the first error among them."""
    everything = as_array(strip.sources[-1]).ravel()
    values = everything[selection.rows]
    result = summary(selection, values)
    if highest_tag(values) < ERROR_TAG:
        return result
    first = selection.first(is_error(values))
    return where(first < 0, result, everything[first])
