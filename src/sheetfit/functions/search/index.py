"""The index of a range: its values as integer keys that are in Excel's sort order."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sheetfit.formula.coercion import WORD, text_to_number
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import region_for
from sheetfit.functions.operands import as_array, memoised
from sheetfit.functions.search.wildcards import PatternIndex
from sheetfit.stats.elementwise import any_true
from sheetfit.values import (
    BLANK_TAG,
    ERROR_TAG,
    LOGICAL_TAG,
    TEXT_TAG,
    UNCALCULATED_TAG,
    Boxed,
    Ints,
    Mask,
    OneOrMany,
    bits,
    distinct_values,
    highest_tag,
    is_blank,
    is_number,
    is_text,
)

NUMBERS, TEXTS, LOGICALS, ERRORS, BLANKS = range(5)  # the kinds of value, in their order
# The keys of a kind run from its entry here up to the next.
KIND_STARTS = (-1 << 63, TEXT_TAG, LOGICAL_TAG, ERROR_TAG, UNCALCULATED_TAG, (1 << 63) - 1)
_MAGNITUDE = (1 << 63) - 1

TextOrder: TypeAlias = Callable[[str], Any] | None  # a sort key


class SortedKeys(NamedTuple):
    """An index's keys in order. A code is a key's position among the distinct keys."""

    distinct: Ints
    codes: Ints  # of the values
    entries: Ints  # `code * len(values) + position` for each value, in rising order
    firsts: Ints  # where each code begins among the entries, and where the last one ends


class KeysOfKind(NamedTuple):
    """The positions and keys of the values of one type, as they lie in the range."""

    positions: Ints
    keys: Ints
    run_ends: Ints | None  # the last of the equal keys that follow each; None if all keys rise


class Index:
    """The keys of a range's values. Equal values share a key, whatever their letter case.

    Texts are in no particular order unless one is given, since sorting them takes far longer.
    """

    def __init__(self, values: Boxed, order: TextOrder = None) -> None:
        self.values, self.nbytes = values, 5 * values.nbytes
        self._ranking = _Ranking(values[is_text(values)], order) if order else None
        self.keys = self.keys_of(values)
        self.scans = 0  # the number of keys that were sought by comparing them with every value
        self._of_kind: dict[int, KeysOfKind] = {}

    def keys_of(self, values: OneOrMany) -> OneOrMany:
        """The keys that any values have in this index. For one value, it is an int."""
        keys: Any
        if type(values) is not np.ndarray:
            keys = caller().texts.caseless_one(values)
            if keys >= BLANK_TAG and (self._ranking or keys < TEXT_TAG):
                return self.keys_of(np.array([values])).item()
        elif highest_tag(values) < BLANK_TAG:
            keys = bits(values + 0.0)
        else:
            keys = caller().texts.caseless(values)
            keys[keys == BLANK_TAG] = UNCALCULATED_TAG
            if self._ranking and any_true(text := is_text(values)):
                keys[text] = TEXT_TAG + self._ranking.ranks(keys[text])
        return keys ^ (keys >> 63 & _MAGNITUDE)

    @cached_property
    def sorted(self) -> SortedKeys:
        size, order = len(self.keys), self.keys.argsort()
        ascending = self.keys[order]
        is_first = np.concatenate([[True], ascending[1:] != ascending[:-1], [True]])
        firsts, ranks = is_first.nonzero()[0], is_first[:-1].cumsum() - 1
        codes, entries = np.empty_like(order), ranks * size + order
        codes[order] = ranks
        entries.sort()
        return SortedKeys(ascending[firsts[:-1]], codes, entries, firsts)

    @cached_property
    def numeric(self) -> "Index":
        """The index in which text that spells a number counts as that number."""
        if highest_tag(self.values) < TEXT_TAG:
            return self
        strings, which = self._texts
        is_word, date1904 = re.compile(WORD).match, caller().date1904
        numbers = [
            None if is_word(text) else text_to_number(text, date1904, region_for(text))
            for text in strings
        ]
        if numbers.count(None) == len(numbers):
            return self
        parsed = np.array([*numbers, None], np.float64)[which]
        return Index(np.where(is_number(parsed), parsed, self.values))

    def fitting(self, pattern: str) -> Mask:
        """A mask of the values that are texts and match a pattern with wildcards."""
        return self._mask_of_texts(self._pattern_index.matching(pattern))

    def passing(self, test: Callable[[str], bool]) -> Mask:
        """A mask of the values that are texts and pass a test."""
        return self._mask_of_texts(
            [place for place, text in enumerate(self._texts[0]) if test(text)]
        )

    def of_kind(self, kind: int) -> KeysOfKind:
        if kind not in self._of_kind:
            low, high = KIND_STARTS[kind : kind + 2]
            positions = ((self.keys >= low) & (self.keys < high)).nonzero()[0]
            keys, run_ends = self.keys[positions], None
            if any_true(keys[1:] < keys[:-1]):
                ends = np.append(np.flatnonzero(keys[1:] != keys[:-1]), len(keys) - 1)
                run_ends = ends.repeat(np.diff(ends, prepend=-1))
            self._of_kind[kind] = KeysOfKind(positions, keys, run_ends)
        return self._of_kind[kind]

    @cached_property
    def _texts(self) -> tuple[list[str], Ints]:
        """The distinct texts, and each value's place among them, or -1."""
        text, which = is_text(self.values), np.full(len(self.values), -1)
        distinct, which[text] = distinct_values(self.values[text])
        return strings_of(bits(distinct)), which

    @cached_property
    def _pattern_index(self) -> PatternIndex:
        return PatternIndex(self._texts[0])

    def _mask_of_texts(self, places: list[int]) -> Mask:
        texts, which = self._texts
        chosen = np.zeros(len(texts) + 1, np.bool_)
        chosen[places] = True
        return chosen[which]


class _Ranking:
    """The sort order of some texts. They have the odd ranks, and any other text falls between."""

    def __init__(self, texts: Boxed, order: Callable[[str], Any]) -> None:
        self._order = order
        self._known = np.unique_counts(caller().texts.caseless(texts)).values
        keys = list(map(order, strings_of(self._known)))
        places = sorted(range(len(keys)), key=keys.__getitem__)
        self._sorted = list(map(keys.__getitem__, places))
        self._ranks = np.zeros(len(keys) + 1, np.int64)
        self._ranks[places] = 2 * np.arange(len(keys)) + 1

    def ranks(self, caseless: Ints) -> Ints:
        places = self._known.searchsorted(caseless)
        ranks, other = self._ranks[places], self._known.searchsorted(caseless, "right") == places
        if other.any():
            distinct, which = np.unique(caseless[other], return_inverse=True)
            keys = map(self._order, strings_of(distinct))
            ranks[other] = 2 * np.array([bisect_left(self._sorted, key) for key in keys])[which]
        return ranks


@memoised
def index_of(source: Any, order: TextOrder) -> Index:
    """The index of a range or an array, row by row."""
    return Index(as_array(source).ravel(), order)


def kinds_of(values: OneOrMany) -> OneOrMany:
    tag = highest_tag(values)
    if tag < BLANK_TAG:
        return NUMBERS
    if type(values) is not np.ndarray:
        return BLANKS if tag == BLANK_TAG else bisect_right(KIND_STARTS, tag) - 1
    kinds = np.searchsorted(KIND_STARTS, bits(values), "right") - 1
    return np.where(is_blank(values), BLANKS, kinds)


def strings_of(texts: Ints) -> list[str]:
    """The strings for the bits of boxed texts."""
    return list(map(caller().texts.strings.__getitem__, (texts - TEXT_TAG).tolist()))


def row_codes(columns: list[Ints]) -> tuple[Ints, Ints]:
    """Give equal rows of a table equal codes. Return each code's first row and each row's code."""
    distinct, codes = np.unique(columns[0], return_inverse=True)
    for column in columns[1:]:
        own, own_codes = np.unique(column, return_inverse=True)
        distinct, codes = np.unique(codes * len(own) + own_codes, return_inverse=True)
    firsts = np.full(len(distinct), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    return firsts, codes


def groups_of(traits: list[Any]) -> list[Any]:
    """The positions, in groups that are equal in all traits. A trait is an int or an array."""
    varying = [t for t in traits if type(t) is np.ndarray and any_true(t != t[0])]
    if not varying:
        return [slice(None)]
    codes = row_codes(varying)[1]
    return np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
