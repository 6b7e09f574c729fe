"""Regular expressions. Excel's are PCRE2's; the `regex` package reads those, and can time out."""

import re
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.families.text.pcre import respelled
from sheetfit.functions.kinds import Grid
from sheetfit.functions.signals import ExcelError, Unsupported
from sheetfit.limits import PATTERN_REPEATS, PATTERN_SECONDS, TEXT_LENGTH
from sheetfit.values import Error

_FIRST, _ALL, _GROUPS = range(3)
_IN_REPLACEMENT = r"\$(?:(\d+)|\{(\w+)\}|(\$))|\\([^A-Za-z0-9])|(\\.|\$)"


@function("REGEXTEST")
def regex_test(text: str, pattern: str, ignore_case: int = 0) -> bool:
    return bool(_matches(text, pattern, ignore_case, only_first=True))


@function("REGEXEXTRACT")
def regex_extract(
    text: str, pattern: str, mode: int = _FIRST, ignore_case: int = 0
) -> Grid | str | Error:
    if mode not in (_FIRST, _ALL, _GROUPS):
        return Error.VALUE
    matches = _matches(text, pattern, ignore_case, only_first=mode != _ALL)
    if not matches:
        return Error.NA
    if mode == _FIRST:
        return str(matches[0][0])
    found = matches[0].groups(Error.NA) if mode == _GROUPS else [match[0] for match in matches]
    return np.array([found], object) if found else Error.VALUE


@function("REGEXREPLACE")
def regex_replace(
    text: str, pattern: str, replacement: str, occurrence: int = 0, ignore_case: int = 0
) -> str | Error:
    matches = _matches(text, pattern, ignore_case, only_first=False)
    if occurrence:
        there = abs(occurrence) <= len(matches)
        matches = [matches[occurrence - (occurrence > 0)]] if there else []
    result, end = "", 0
    for match in matches:
        result += text[end : match.start()] + _expanded(replacement, match)
        end = match.end()
        if len(result) > TEXT_LENGTH:
            return Error.VALUE
    return result + text[end:]


def _expanded(replacement: str, match: Any) -> str:
    def meaning(token: re.Match[str]) -> str:
        if token[5]:
            raise Unsupported("functions.replacement_token", token=token[5])
        if not (group := token[1] or token[2]):
            return token[3] or token[4]
        try:
            return match[int(group) if group.isdecimal() else group] or ""
        except IndexError:
            raise ExcelError(Error.VALUE) from None

    return re.sub(_IN_REPLACEMENT, meaning, replacement)


def _matches(text: str, pattern: str, ignore_case: int, only_first: bool) -> list[Any]:
    compiled = _compiled(pattern, ignore_case)
    try:
        if only_first:
            return [*filter(None, [compiled.search(text, timeout=PATTERN_SECONDS)])]
        return [*compiled.finditer(text, timeout=PATTERN_SECONDS)]
    except (TimeoutError, MemoryError):
        raise Unsupported("functions.regex_too_slow") from None


@lru_cache(maxsize=256)
def _compiled(pattern: str, ignore_case: int) -> Any:
    import regex

    if ignore_case not in (0, 1):
        raise ExcelError(Error.VALUE)
    pattern = respelled(pattern)
    # Compiling writes out each repetition, and only those of groups multiply.
    repeats = re.findall(r"([)}]?)\{(\d{1,9})", pattern)
    nested = prod(int(count) or 1 for group, count in repeats if group)
    if nested * (1 + sum(int(count) for group, count in repeats if not group)) > PATTERN_REPEATS:
        raise Unsupported("functions.regex_repeats")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, ValueError, RecursionError):
        raise ExcelError(Error.VALUE) from None
