"""The words of a number format, such as `#,##0.00;[Red]-0.00` or `d mmm yyyy`."""

import re
from typing import NamedTuple

from sheetfit.functions.signals import ExcelError, Unsupported
from sheetfit.values import Error

_TOKEN = r"""(?isx)
    "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | _(?P<space>.) | \*(?P<fill>.)
  | \[(?P<elapsed>h+|m+|s+)\] | \[(?P<condition>(?:<>|[<>]?=|[<>])\ *-?(?:\d+\.?\d*|\.\d+))\]
  | \[\$(?P<money>[^\]-]*)(?:-(?P<region>[^\]]*))?\]
  | \[(?P<colour>black|blue|cyan|green|magenta|red|white|yellow|colou?r\ ?\d+)\]
  | (?P<general>general) | (?P<half>am/pm|a/p) | (?P<exponent>e[-+])
  | (?P<date>y+|m+|d+|h+|s+|e+) | (?P<digit>[0\#?]) | (?P<mark>[.,%/@;])
  | (?P<unknown>\[[^\]]*\]|[bg]|aaa|åå|jj|tt|standard) | (?P<wrong>[\[\\_*n]) | (?P<plain>.)"""
_AMERICAN = ("409", "0409", "en-us")


class Token(NamedTuple):
    kind: str  # "literal", a mark such as "%", or the name of a group in _TOKEN
    text: str


def sections_of(code: str) -> list[list[Token]]:
    """The parts between the semicolons."""
    sections: list[list[Token]] = [[]]
    for match in re.finditer(_TOKEN, code):
        if match[0] == ";":
            sections.append([])
        elif match[0] == "," and not _ends_in_digit(sections[-1]):
            sections[-1].append(Token("literal", ","))
        elif token := _token(match):
            sections[-1].append(token)
    return sections


def _ends_in_digit(tokens: list[Token]) -> bool:
    """Whether a comma after these would group or scale the number."""
    return bool(tokens) and tokens[-1].kind in ("digit", ",", ".")


def _token(match: re.Match[str]) -> Token | None:
    kind = str(match.lastgroup)
    text = match[kind]
    if kind == "wrong":
        raise ExcelError(Error.VALUE)
    if kind == "unknown" or (
        kind == "region" and not match["money"] and text.lower() not in _AMERICAN
    ):
        raise Unsupported("functions.local_format_token", token=match[0])
    if kind in ("colour", "fill"):
        return None
    if kind in ("money", "region"):
        return Token("literal", match["money"])
    if kind in ("quoted", "escaped", "plain", "space"):
        return Token("literal", " " if kind == "space" else text)
    return Token(text if kind == "mark" else kind, text)
