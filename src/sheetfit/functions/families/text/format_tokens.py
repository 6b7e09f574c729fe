"""The tokens of a number format, such as `#,##0.00;[Red]-0.00`, and its regional spellings."""

import re
from functools import lru_cache
from typing import NamedTuple

from sheetfit.formula.regions import Region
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
    """One token of a number format."""

    kind: str  # "literal", a mark such as "%", or the name of a group in _TOKEN
    text: str


def sections_of(code: str) -> list[list[Token]]:
    """The tokens of each section of a number format; semicolons part the sections."""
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
    """True if a comma after these tokens would group or scale the number."""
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


# Points and commas that are only text pass as private characters, so that they stay what they are.
_HIDE, _REVEAL = str.maketrans(".,", "\ue000\ue001"), str.maketrans("\ue000\ue001", ".,")
_WORD = r"""(?isx) (?P<text>"[^"]*"?|[\\_*].) | (?P<general>standard)
  | (?P<names>m{3,}|DAY{3,}) | (?<=[0\#?])(?P<thousands>GROUP)(?=[0\#]{3})
  | (?<=[0\#?])(?P<foreign>\.)(?=[0\#?]) | (?P<decimal>(?<=[0\#?]),|,(?=[0\#?])) | ."""


@lru_cache(maxsize=256)
def american_code(code: str, region: Region) -> str:
    """A region's number format as Americans spell it. See `restore_literals`."""
    letters = dict.fromkeys("ydh", "") | dict(zip(region.date_letters, "ydh"))
    group = r"\." if region.thousands == "." else r"\s"

    def translated(word: re.Match[str]) -> str:
        letter = letters.get(word[0].lower(), word[0].translate(_HIDE))
        if word["names"] or word["foreign"] or not letter:
            raise Unsupported("functions.local_format", format=code)
        marks = {"general": "General", "thousands": ",", "decimal": "."}
        return marks.get(str(word.lastgroup), letter)

    pattern = _WORD.replace("DAY", region.date_letters[1]).replace("GROUP", group)
    return re.sub(pattern, translated, code)


def restore_literals(text: str) -> str:
    """Put back the literal points and commas that `american_code` has hidden."""
    return text.translate(_REVEAL)
