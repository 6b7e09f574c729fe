"""Counts, sums, means and extremes of the cells that meet criteria."""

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
from sheetfit.functions.search.criteria import over_accepted
from sheetfit.functions.search.selection import Selection
from sheetfit.functions.search.strips import Strip, for_each_strip
from sheetfit.functions.signals import ExcelError, agreed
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
)

Pairs: TypeAlias = Annotated[Any, REFERENCE, ANYTHING]  # a range and its criterion, and so on
Summary: TypeAlias = Callable[[Selection, Boxed], Any]  # of the values in the selection's rows

_PRESENT = sample_kind(lambda values: np.where(is_blank(values), BLANK, 1.0), np.ones_like)


@function("COUNTA")
def count_present(values: Annotated[NumberSample, _PRESENT]) -> Number:
    return values.count()


@function("COUNTBLANK")
def count_blank(cells: Reference) -> Number:
    return count_if(cells, np.array(caller().texts.box(""), ndmin=3))


@function("COUNTIF")
def count_if(cells: Reference, criterion: Anything) -> Number:
    return _where([cells], [criterion], _count)


@function("COUNTIFS")
def count_ifs(cells: Reference, criterion: Anything, *more: Pairs) -> Number:
    return _where([cells, *more[::2]], [criterion, *more[1::2]], _count)


def _count(strip: Strip, selection: Selection) -> Any:
    left_out = strip.sizes - (strip.stops - strip.starts)
    return selection.count() + left_out * selection.includes(strip.stops - 1)


def _sum(selection: Selection, values: Boxed) -> Any:
    return selection.total(np.where(is_number(values), values, 0.0))


def _average(selection: Selection, values: Boxed) -> Any:
    count = np.asarray(selection.count(is_number(values)))
    return np.where(count > 0, _sum(selection, values) / count, DIV0)


def _maximum(selection: Selection, values: Boxed) -> Any:
    greatest = selection.greatest(np.where(is_number(values), values, -np.inf))
    return np.where(greatest > -np.inf, greatest, 0.0)


def _minimum(selection: Selection, values: Boxed) -> Any:
    return -_maximum(selection, -values)


def _declare_if(name: str, summary: Summary) -> None:
    @function(name)
    def summary_if(
        cells: Reference, criterion: Anything, values: Reference | None = None
    ) -> Number:
        ranges = [cells, cells if values is None else _sized_as(cells, values)]
        return _where(ranges, [criterion], partial(_summarised, summary))


def _declare_ifs(name: str, summary: Summary) -> None:
    @function(name)
    def summary_ifs(
        values: Reference, cells: Reference, criterion: Anything, *more: Pairs
    ) -> Number:
        ranges = [cells, *more[::2], values]
        return _where(ranges, [criterion, *more[1::2]], partial(_summarised, summary))


_declare_if("SUMIF", _sum)
_declare_if("AVERAGEIF", _average)
_declare_ifs("SUMIFS", _sum)
_declare_ifs("AVERAGEIFS", _average)
_declare_ifs("MAXIFS", _maximum)
_declare_ifs("MINIFS", _minimum)


def _where(refs: list[Ref], criteria: list[Boxed], work: Callable[[Strip, Selection], Any]) -> Any:
    if any(agreed(_differs(ref, refs[0])) for ref in refs[1:]):
        raise ExcelError(Error.VALUE)
    return for_each_strip(refs, criteria, partial(over_accepted, work=work))


def _differs(one: Ref, other: Ref) -> Any:
    return (one.height != other.height) | (one.width != other.width)


def _sized_as(cells: Ref, values: Ref) -> Ref:
    """SUMIF takes only the corner of its last range, and so may read beyond it."""
    if np.count_nonzero(_differs(cells, values)):
        values = values.part(0, 0, cells.height, cells.width)
        caller().depend_on(values)
    return values


def _summarised(summary: Summary, strip: Strip, selection: Selection) -> Any:
    """The first error among the chosen values wins."""
    everything = as_array(strip.sources[-1]).ravel()
    result = summary(selection, values := everything[selection.rows])
    if highest_tag(values) < ERROR_TAG:
        return result
    first = selection.first(is_error(values))
    return np.where(first < 0, result, everything[first])
