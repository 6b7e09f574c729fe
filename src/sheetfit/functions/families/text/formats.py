"""Number formats, and which of a format's sections applies to a value."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from sheetfit.functions.families.text.format_dates import date_writer
from sheetfit.functions.families.text.format_numbers import number_writer
from sheetfit.functions.families.text.format_tokens import Token, sections_of
from sheetfit.functions.signals import ExcelError
from sheetfit.values import Error

_LONGEST_CODE = 255  # Excel's limit
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
}
# For one, two and three sections. The last takes what is left.
_USUAL_CONDITIONS = ((), (">=0",), (">0", "<0"))


class _Section(NamedTuple):
    """One of the semicolon-separated sections of a number format, and the numbers it takes."""

    takes: Callable[[float], bool]
    write: Callable[[float], str]
    is_signed: bool  # a section that only negative numbers take has no minus of its own accord


class NumberFormat(NamedTuple):
    """A parsed number format: its sections for numbers, and the one for text."""

    sections: list[_Section]
    for_text: list[Token]

    def show(self, number: float) -> str:
        for takes, write, is_signed in self.sections:
            if takes(number):
                return write(number if is_signed else abs(number))
        raise ExcelError(Error.VALUE)

    def show_text(self, text: str) -> str:
        return "".join(text if token.kind == "@" else token.text for token in self.for_text)


@lru_cache(maxsize=256)
def number_format(code: str, date1904: bool) -> NumberFormat:
    """Parse a number format. One that Excel would refuse is #VALUE!."""
    sections, for_text = sections_of(code), [Token("@", "@")]
    if len(sections) > 4 or len(code) > _LONGEST_CODE:
        raise ExcelError(Error.VALUE)
    if len(sections) == 4 or Token("@", "@") in sections[-1]:
        for_text = [Token("@", "@") if t.kind == "general" else t for t in sections.pop()]
    if any(token.kind == "digit" for token in for_text):
        raise ExcelError(Error.VALUE)
    sections = sections or [[Token("general", "") if t.kind == "@" else t for t in for_text]]
    given = [next((t.text for t in tokens if t.kind == "condition"), "") for tokens in sections]
    usual = (*_USUAL_CONDITIONS[len(sections) - 1], "")
    conditions = [own or otherwise for own, otherwise in zip(given, usual)]
    if len(sections) == 1 and given[0]:
        sections, conditions = [*sections, [Token("general", "")]], [*conditions, ""]
    return NumberFormat(
        [
            _Section(
                _condition_test(condition), _writer(tokens, date1904), _is_signed(conditions, place)
            )
            for place, (condition, tokens) in enumerate(zip(conditions, sections))
        ],
        for_text,
    )


def _condition_test(condition: str) -> Callable[[float], bool]:
    if not condition:
        return lambda number: True
    _, symbol, limit = re.split("([<>=]+)", condition)
    compare, bound = _COMPARISONS[symbol], float(limit)
    return lambda number: compare(number, bound)


def _is_signed(conditions: list[str], place: int) -> bool:
    """True if any positive number takes the section. It tries those next to the limits."""
    limits = [float(condition.lstrip("<>=")) for condition in conditions if condition]
    probes = [
        probe for limit in (0, *limits) for probe in (limit * 0.999, limit, limit * 1.001 + 1e-99)
    ]
    tests = [_condition_test(condition) for condition in conditions[: place + 1]]
    return any(
        tests[-1](probe) and not any(test(probe) for test in tests[:-1])
        for probe in probes
        if probe > 0
    )


def _writer(tokens: list[Token], date1904: bool) -> Callable[[float], str]:
    tokens = [token for token in tokens if token.kind != "condition"]
    if any(token.kind in ("date", "elapsed", "half") for token in tokens):
        return date_writer(tokens, date1904)
    return number_writer(tokens)
