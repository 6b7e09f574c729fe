"""The position of a value in a row or column, in each of the ways that Excel searches.

A matcher takes a strip and the values sought, and gives positions in the strip, or -1 for none.
The values are a flat array, or one scalar.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import as_text, each_distinct
from sheetfit.functions.ordering import text_key
from sheetfit.functions.references import as_place
from sheetfit.functions.search.criteria import pattern_condition
from sheetfit.functions.search.index import (
    KIND_STARTS,
    Index,
    KeysOfKind,
    index_of,
    kinds_of,
    strings_of,
)
from sheetfit.functions.search.selection import Condition, KeySpans, RowSelection
from sheetfit.functions.search.strips import Strip, for_each_strip, for_queries, in_groups
from sheetfit.functions.search.wildcards import is_pattern, prefix_of
from sheetfit.functions.signals import ExcelError
from sheetfit.stats.elementwise import any_true, where
from sheetfit.values import TEXT_TAG, Boxed, Ints, OneOrMany, bits, highest_tag, is_text

Matcher: TypeAlias = Callable[[Strip, Boxed], Any]

INVALID = -(1 << 40)  # or less: in place of a position, where the search itself is at fault
# Sorting a range takes as long as so many scans of it, and as scanning so many more values.
_SCANS_PER_SORT, _VALUES_PER_SORT = 20, 40_000
_PLAIN, _PREFIX, _PATTERN = range(3)


def positions(vector: Any, sought: OneOrMany, matcher: Matcher) -> OneOrMany:
    """The position of each value in its cell's vector, from 0; negative if it is not there."""

    def answer(strip: Strip, queries: list[Boxed]) -> Any:
        return matcher(strip, queries[0]) - strip.starts

    found = for_each_strip([vector], [sought], answer)
    return (
        found.astype(np.int64) if type(found) is np.ndarray and found.ndim == 3 else as_place(found)
    )


def equal(strip: Strip, sought: OneOrMany, last: bool = False) -> Any:
    """The position of the first or last equal value."""
    index = index_of(strip.sources[0], None)
    return _occurrences(index, strip, index.keys_of(sought), last)


def like(strip: Strip, sought: OneOrMany, last: bool = False) -> Any:
    """The position of the first or last equal value, where text may have wildcards."""
    if not _has_pattern(sought):
        return equal(strip, sought, last)
    sought = np.ravel(sought)
    forms = each_distinct(sought, _pattern_form).astype(np.int64)

    def answer(part: Strip, queries: Any) -> Any:
        if forms[queries][0] == _PLAIN:
            return equal(part, sought[queries], last)
        return _first_meeting(part, pattern_condition(part.sources[0], sought[queries]), last)

    return in_groups(strip, [np.where(forms == _PATTERN, bits(sought), forms)], answer)


def by_expression(strip: Strip, sought: OneOrMany, last: bool = False) -> Any:
    """The position of the first or last text that matches a regular expression."""
    from sheetfit.functions.families.text.patterns import regex_test

    index, sought = index_of(strip.sources[0], None), np.ravel(sought)

    def answer(part: Strip, queries: Any) -> Any:
        expression = as_text(caller().texts.unbox(sought[queries][0]))
        try:
            return _first_meeting(
                part, index.passing(lambda text: regex_test(text, expression)), last
            )
        except ExcelError:
            return INVALID

    return in_groups(strip, [bits(sought)], answer)


def nearest(strip: Strip, sought: OneOrMany, larger: bool, last: bool = False) -> Any:
    """The position of an equal value, or else of the next larger or smaller, in unsorted data."""
    index = index_of(strip.sources[0], text_key)
    keys, (distinct, codes, *_) = index.keys_of(np.ravel(sought)), index.sorted
    if strip.is_whole:
        code = distinct.searchsorted(keys + (not larger)) - (not larger)
    else:
        span = (keys, KIND_STARTS[-1]) if larger else (KIND_STARTS[0], keys + 1)
        selection, sign = RowSelection(strip, [KeySpans(index, [span])]), -1.0 if larger else 1.0
        best = selection.greatest(sign * codes[selection.rows])
        code = np.where(best > -np.inf, sign * best, -1).astype(np.int64)
    found = _occurrences(index, strip, distinct.take(code, mode="clip"), last)
    return np.where((code >= 0) & (code < len(distinct)), found, -1)


def ascending(strip: Strip, sought: OneOrMany) -> Any:
    """The binary search of LOOKUP, which steps over values of other kinds and trusts the order."""
    return _search_by_kind(strip, sought, _last_not_greater)


def descending(strip: Strip, sought: OneOrMany) -> Any:
    """The search of MATCH with -1: scan until a value is equal, or the next is less."""
    return _search_by_kind(strip, sought, _last_not_less)


def binary(strip: Strip, sought: OneOrMany, fallback: int, falling: bool) -> Any:
    """The binary search of XMATCH, in which all kinds of value count.

    Without an equal value, a fallback of 1 takes the next larger, and -1 the next smaller.
    """
    index = _ordered_index(strip, sought)
    keys, limit = index.keys_of(np.ravel(sought)), strip.starts + strip.sizes
    begin, end, _ = np.broadcast_arrays(strip.starts, limit, keys)

    def key_at(places: Ints) -> Ints:
        return index.keys[np.minimum(places, strip.stops - 1)]

    # Both directions look for the border between the values that are less and those that are not.
    while (open_ := begin < end).any():
        middle = (begin + end - 1) // 2
        onward = (key_at(middle) < keys) != falling
        begin = np.where(open_ & onward, middle + 1, begin)
        end = np.where(open_ & ~onward, middle, end)
    larger, smaller = (begin - 1, begin) if falling else (begin, begin - 1)
    larger, smaller = (np.where(place < limit, place, -1) for place in (larger, smaller))
    is_equal = (larger >= strip.starts) & (key_at(larger) == keys)
    return np.where(is_equal, larger, (-1, larger, smaller)[fallback])


def _has_pattern(sought: OneOrMany) -> bool:
    if highest_tag(sought) < TEXT_TAG:
        return False
    if type(sought) is not np.ndarray:
        return _pattern_form(caller().texts.unbox(sought)) != _PLAIN
    return is_pattern("".join(strings_of(bits(sought)[is_text(sought)])))


def _pattern_form(value: Any) -> int:
    if type(value) is not str or not is_pattern(value):
        return _PLAIN
    return _PREFIX if prefix_of(value) else _PATTERN


def _ordered_index(strip: Strip, sought: OneOrMany) -> Index:
    return index_of(strip.sources[0], text_key if any_true(is_text(sought)) else None)


def _search_by_kind(strip: Strip, sought: OneOrMany, search: Callable[..., Any]) -> Any:
    """Search among only the values of the same type as the one sought."""
    index, kinds = _ordered_index(strip, sought), kinds_of(sought)
    keys = index.keys_of(sought)

    def answer(part: Strip, queries: Any) -> Any:
        kind = kinds if type(kinds) is int else for_queries(kinds, queries).item(0)
        places = index.of_kind(kind).positions
        if not len(places):
            return -1
        best = search(index, kind, part, for_queries(keys, queries))
        return where(best < 0, -1, places[best])

    return in_groups(strip, [kinds], answer)


def _last_not_greater(index: Index, kind: int, strip: Strip, keys: Ints) -> Ints:
    values = index.of_kind(kind)
    within = values.positions.searchsorted(strip.stops)
    if values.run_ends is None:  # in sorted values every path leads to the same
        after = values.keys.searchsorted(keys, "right")
        return where(after < within, after, within) - 1
    begin, end, _ = np.broadcast_arrays(strip.starts, strip.starts + strip.sizes, np.ravel(keys))
    return _bisect(values, values.run_ends, keys, begin, end, within)


def _last_not_less(index: Index, kind: int, strip: Strip, keys: Ints) -> Ints:
    halt = RowSelection(strip, [KeySpans(index, [(KIND_STARTS[kind], keys + 1)])]).first()
    stops = np.where(halt < 0, strip.stops, halt + (index.keys[halt] == keys))
    return index.of_kind(kind).positions.searchsorted(stops) - 1


def _bisect(
    values: KeysOfKind, run_ends: Ints, keys: Ints, begin: Ints, end: Ints, within: Any
) -> Ints:
    """The index among `values` at which Excel's binary search ends, for each key; -1 for none."""
    places, best = values.positions, np.full(len(begin), -1)
    while (open_ := begin < end).any():
        middle = (begin + end - 1) // 2
        tried = places.searchsorted(middle)
        place, key = places.take(tried, mode="clip"), values.keys.take(tried, mode="clip")
        fits = open_ & (tried < within) & (place < end) & (key <= keys)
        best = np.where(fits, tried, best)
        hit = fits & (key == keys)
        if hit.any():
            reach = np.minimum(places.searchsorted(end), within) - 1
            best = np.where(hit, np.minimum(run_ends.take(tried, mode="clip"), reach), best)
        begin, end = np.where(fits, place + 1, begin), np.where(fits & ~hit, end, middle)
    return best


def _occurrences(index: Index, strip: Strip, keys: OneOrMany, last: bool) -> Any:
    """The first or last position of each key in its stretch."""
    size = len(index.keys)
    is_whole, is_one = strip.is_whole, type(keys) is int
    index.scans += 1 if is_one else len(keys)
    if is_whole and not last and (index.scans - _SCANS_PER_SORT) * size < _VALUES_PER_SORT:
        first = (index.keys == (keys if is_one else keys[:, None])).argmax(axis=-1)
        found = where(index.keys[first] == keys, first, -1)
    else:
        distinct, _, entries, firsts = index.sorted
        code = distinct.searchsorted(keys)
        if is_whole:
            entry = firsts.take(code + last, mode="clip") - last
        else:
            entry = entries.searchsorted(code * size + (strip.stops if last else strip.starts))
            entry -= last
        found = entries.take(entry, mode="clip") - code * size
        inside = (found >= strip.starts) & (found < strip.stops)
        found = where(inside & (distinct.take(code, mode="clip") == keys), found, -1)
    return _extend_over_tail(strip, found) if last else found


def _first_meeting(strip: Strip, condition: Condition, last: bool) -> Any:
    found = RowSelection(strip, [condition]).first(last=last)
    return _extend_over_tail(strip, found) if last else found


def _extend_over_tail(strip: Strip, found: Any) -> Ints:
    """Move a match at the end of a stretch to the end of the tail that was cut off."""
    return where(found == strip.stops - 1, strip.starts + strip.sizes - 1, found)
