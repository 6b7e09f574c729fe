"""The criteria of COUNTIF and its like, such as 5, ">5", "<>x" or "a*", and what they accept."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sheetfit.formula.coercion import WORD, read_amount, read_moment, text_to_number
from sheetfit.formula.locales import LOCALES, locale_named
from sheetfit.formula.regions import UNITED_STATES, Region
from sheetfit.functions.caller import caller
from sheetfit.functions.coercion import each_distinct, region_for
from sheetfit.functions.ordering import text_key
from sheetfit.functions.search.index import (
    BLANKS,
    ERRORS,
    KIND_STARTS,
    LOGICALS,
    NUMBERS,
    TEXTS,
    index_of,
    strings_of,
)
from sheetfit.functions.search.selection import Condition, KeySpans, RowSelection, mask_of
from sheetfit.functions.search.strips import Strip, for_queries, in_groups
from sheetfit.functions.search.wildcards import is_pattern, prefix_of
from sheetfit.stats.elementwise import all_true
from sheetfit.values import (
    BLANK_TAG,
    Boxed,
    Error,
    OneOrMany,
    Value,
    bits,
    distinct_values,
    highest_tag,
    is_number,
    is_text,
)

EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, LIKE, UNLIKE, BEGINS, EMPTY = range(10)
_SIGNS = {"=": EQUAL, "<>": UNEQUAL, "<": LESS, "<=": AT_MOST, ">": GREATER, ">=": AT_LEAST}
_WORDS: dict[str, Value] = {"TRUE": True, "FALSE": False, **{e.value: e for e in Error}}
_KINDS = {float: NUMBERS, str: TEXTS, bool: LOGICALS, Error: ERRORS, type(None): BLANKS}
_FORMS = 8  # a form is `relation * _FORMS + kind`
# Most texts stand for themselves, and this tells so quicker than reading them does.
_PLAIN_TEXT = rf"(?!(?i:true|false)\Z)(?=\w){WORD}[^*?~]*+\Z"
_LAST_CHARACTER = "\U0010ffff"


class Criteria(NamedTuple):
    """Parsed criteria, one for each query or one for all: a form (see _FORMS) and a value."""

    forms: OneOrMany
    values: OneOrMany

    @classmethod
    def read(cls, given: OneOrMany) -> "Criteria":
        texts, date1904 = caller().texts, caller().date1904
        if type(given) is not np.ndarray:
            criterion = texts.unbox(given)
            form, value = _parse(criterion, date1904, _region_for(criterion))
            return cls(form, texts.box(value))
        if highest_tag(given) < BLANK_TAG:
            return cls(EQUAL * _FORMS + NUMBERS, given)
        values, which = distinct_values(given)
        text, is_plain = is_text(values), re.compile(_PLAIN_TEXT).match
        forms, other = EQUAL * _FORMS + np.where(text, TEXTS, NUMBERS), ~is_number(values)
        other[text] = [not is_plain(string) for string in strings_of(bits(values)[text])]
        if other.any():
            unboxed = texts.unbox_all(values[other]).tolist()
            parsed = [_parse.__wrapped__(each, date1904, _region_for(each)) for each in unboxed]
            forms[other], operands = zip(*parsed)
            values[other] = texts.box_all(operands)
        return cls(forms[which], values[which])

    @property
    def traits(self) -> OneOrMany:
        """A key that is equal for queries that can be answered together."""
        if type(self.forms) is int:
            return self.forms
        relations = self.forms // _FORMS
        has_pattern = (relations == LIKE) | (relations == UNLIKE)
        return np.where(has_pattern, bits(self.values) << 8, 0) + self.forms

    def for_queries(self, queries: Any) -> "Criteria":
        return Criteria(for_queries(self.forms, queries), for_queries(self.values, queries))

    def condition(self, source: Any) -> Condition:
        """The condition that a range's values must meet. The criteria have equal traits."""
        relation, kind = divmod(
            self.forms if type(self.forms) is int else self.forms.item(0), _FORMS
        )
        if relation >= LIKE:
            return _text_condition(relation, np.ravel(self.values), source)
        index = index_of(source, text_key if kind == TEXTS and relation > UNEQUAL else None)
        if relation == EQUAL and kind == NUMBERS:  # 5 accepts the text "5", but so does "<>5"
            index = index.numeric
        key = index.keys_of(self.values)
        if relation == UNEQUAL:
            return KeySpans(index, [(KIND_STARTS[0], key), (key + 1, KIND_STARTS[-1])])
        if kind == BLANKS and relation != EQUAL:  # ">" alone accepts nothing
            return KeySpans(index, [(key, key)])
        low = KIND_STARTS[kind] if relation in (LESS, AT_MOST) else key + (relation == GREATER)
        high = KIND_STARTS[kind + 1] if relation >= GREATER else key + (relation != LESS)
        return KeySpans(index, [(low, high)])


def with_matching_rows(
    strip: Strip, given: list[Boxed], work: Callable[[Strip, RowSelection], Any]
) -> Any:
    """Call `work` with the rows that meet the criteria, one for each of the first sources."""
    criteria = list(map(Criteria.read, given))

    def answer(part: Strip, queries: Any) -> Any:
        conditions = [c.for_queries(queries).condition(s) for c, s in zip(criteria, part.sources)]
        return work(part, RowSelection(part, conditions))

    return in_groups(strip, [c.traits for c in criteria], answer)


def open_ended(criterion: Value) -> Value:
    """A criterion as DSUM reads it: text without a sign accepts all that begins with it."""
    if type(criterion) is not str or criterion[:1] in _SIGNS:
        return criterion
    _, value = _parse_text(criterion, caller().date1904, _region_for(criterion))
    return f"{criterion}*" if type(value) is str else criterion


def pattern_condition(source: Any, patterns: Boxed) -> Condition:
    """The condition that a text matches the patterns, which are all equal or all like "ab*"."""
    if all_true(bits(patterns) == bits(patterns)[0]):
        return index_of(source, None).fitting(strings_of(bits(patterns[:1]))[0])
    # In the plain order of their characters, texts that begin alike stand together.
    index = index_of(source, str.lower)
    starts = each_distinct(patterns, prefix_of)
    ends = each_distinct(starts, lambda prefix: prefix + _LAST_CHARACTER)
    return KeySpans(index, [(index.keys_of(starts), index.keys_of(ends))])


def _text_condition(relation: int, values: Boxed, source: Any) -> Condition:
    if relation == EMPTY:
        index = index_of(source, None)
        return (index.keys == index.keys_of(values[:1])) | (index.keys >= KIND_STARTS[BLANKS])
    fits = pattern_condition(source, values)
    return ~mask_of(fits) if relation == UNLIKE else fits


def _region_for(criterion: Value) -> Region:
    """The region to read a criterion in, which is the workbook's own only where that matters."""
    if type(criterion) is not str:
        return UNITED_STATES
    operand = criterion.lstrip("<=>")
    if operand.isalpha() and operand.upper() in _logicals_of_any_language():
        return caller().region
    return region_for(operand)


@cache
def _logicals_of_any_language() -> set[str]:
    return {word for locale in LOCALES for word in locale.logicals} - _WORDS.keys()


@lru_cache(maxsize=1024, typed=True)
def _parse(given: Value, date1904: bool, region: Region) -> tuple[int, Value]:
    """A criterion's form and value. A blank criterion is 0."""
    relation, value = _parse_text(given, date1904, region) if type(given) is str else (EQUAL, given)
    value = 0.0 if given is None else value
    return relation * _FORMS + _KINDS[type(value)], value


def _parse_text(text: str, date1904: bool, region: Region) -> tuple[int, Value]:
    """The relation and the value in a criterion such as ">=5" or "a*"."""
    sign = next((start for start in (text[:2], text[:1]) if start in _SIGNS), "")
    relation, rest = _SIGNS.get(sign, EQUAL), text[len(sign) :]
    if not rest:
        return (relation, None) if sign else (EMPTY, "")
    if relation <= UNEQUAL and is_pattern(rest):
        if relation == UNEQUAL:
            return UNLIKE, rest
        return BEGINS if prefix_of(rest) else LIKE, rest
    number = text_to_number(rest, date1904, region)
    if relation > UNEQUAL and (number is None or region == UNITED_STATES):
        number = _parse_bound(rest, date1904)
    words = _WORDS | locale_named(region.language).logicals
    return relation, words.get(rest.upper(), rest) if number is None else number


def _parse_bound(text: str, date1904: bool) -> float | None:
    """The number after < or >, also if typed in another region: ">2,5" or ">31.12.2024"."""
    number, text = text_to_number(text, date1904), text.strip()
    if "," in text and (number is None or text.lstrip("-").startswith("0,")):
        return read_amount(text.replace(",", "."))
    if number is None and re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", text):
        moment = read_moment(text.replace(".", "/"), date1904, day_first=True)
        return moment.serial if moment else None
    return number
