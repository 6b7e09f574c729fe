"""Regular expressions. Excel's are PCRE2's; the `regex` package reads those, and can time out."""

import re
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from sheetfit.functions.declare import function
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
        exists = abs(occurrence) <= len(matches)
        matches = [matches[occurrence - (occurrence > 0)]] if exists else []
    result, end = "", 0
    for match in matches:
        result += text[end : match.start()] + _expand_replacement(replacement, match)
        end = match.end()
        if len(result) > TEXT_LENGTH:
            return Error.VALUE
    return result + text[end:]


def _expand_replacement(replacement: str, match: Any) -> str:
    def meaning(token: re.Match[str]) -> str:
        if token[5]:
            raise Unsupported("functions.replacement_token", token=token[5])
        group = token[1] or token[2]
        if not group:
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
    pattern = _from_pcre(pattern)
    # Compiling writes out each repetition, and only those of groups multiply.
    repeats = re.findall(r"([)}]?)\{(\d{1,9})", pattern)
    nested = prod(int(count) or 1 for group, count in repeats if group)
    if nested * (1 + sum(int(count) for group, count in repeats if not group)) > PATTERN_REPEATS:
        raise Unsupported("functions.regex_repeats")
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, ValueError, RecursionError):
        raise ExcelError(Error.VALUE) from None


_VERTICAL_SPACE = r"\n\x0b\f\r\x85\u2028\u2029"
_ESCAPES = {"e": r"\x1b", "z": r"\Z", "Z": r"(?=\n?\Z)", "N": r"[^\n]", "H": r"[^\h]"}
_ESCAPES |= {"v": f"[{_VERTICAL_SPACE}]", "V": f"[^{_VERTICAL_SPACE}]"}
_ESCAPES_IN_CLASS = {"e": r"\x1b", "v": _VERTICAL_SPACE}
# Settings of the whole pattern, relative groups, and negated spaces within a class.
_NO_SPELLING = r"^\(\*[A-Z_]+[)=]|\(\?[a-z]*[UJ]|\\g\{?-"
_NO_SPELLING_IN_CLASS = ("H", "V")
_QUOTED = r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
_CHARACTER = rf"""{_QUOTED} | \\(?:x\{{|N\{{U\+)(?P<hex>[0-9A-Fa-f]{{1,8}})\}}
  | \\x(?P<short_hex>[0-9A-Fa-f])(?![0-9A-Fa-f]) | \\o\{{(?P<octal>[0-7]{{1,8}})\}}
  | \\c(?P<control>[ -~])"""
_IN_CLASS = rf"(?sx) {_CHARACTER} | \\(?P<escape>.)"
_OUTSIDE = rf"""(?sx) {_CHARACTER}
  | \\(?:k[<{{']|g\{{)(?P<group>\w+)[>}}'] | \\g(?P<number>\d+) | \\g[<'](?P<call>\w+)[>']
  | \(\?'(?P<name>\w+)' | \\(?P<escape>.)
  | (?P<class>\[\^?\]?(?:\[:\^?\w+:\]|\\Q.*?\\E|\\.|[^\]\\])*+\])"""
_TEMPLATES = {"group": r"\g<{}>", "number": r"\g<{}>", "call": "(?&{})", "name": "(?P<{}>"}


def _from_pcre(pattern: str) -> str:
    """A PCRE2 pattern in the syntax of the `regex` package."""
    if lacking := re.search(_NO_SPELLING, pattern):
        raise Unsupported("functions.regex_syntax", token=lacking[0])
    return re.sub(_OUTSIDE, lambda word: _translate_token(word, _ESCAPES), pattern)


def _translate_token(word: re.Match[str], escapes: dict[str, str]) -> str:
    kind = str(word.lastgroup)
    text = word[kind]
    if kind == "class":
        return re.sub(_IN_CLASS, lambda inner: _translate_token(inner, _ESCAPES_IN_CLASS), text)
    if kind == "quoted":
        return re.escape(text)
    if kind == "escape":
        if text in _NO_SPELLING_IN_CLASS and text not in escapes:
            raise Unsupported("functions.regex_syntax", token=f"[{word[0]}]")
        return escapes.get(text, word[0])
    if kind in _TEMPLATES:
        return _TEMPLATES[kind].format(text)
    if kind == "control":
        return rf"\x{ord(text.upper()) ^ 0x40:02x}"
    return rf"\U{int(text, 8 if kind == 'octal' else 16):08x}"
