"""Sentences as formulas, so that on a sheet they follow the data just as the numbers do."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import combining, east_asian_width

_LONGEST_LITERAL = 120  # Excel takes 255 UTF-16 units between quotation marks


class Sentence(NamedTuple):
    formula: str
    length: int  # about the most room that it needs, in digit widths


def width_of(text: str) -> int:
    """In digit widths: a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))


def literal(text: Sentence | str) -> Sentence:
    if isinstance(text, Sentence):
        return text
    pieces = [text[at : at + _LONGEST_LITERAL] for at in range(0, len(text), _LONGEST_LITERAL)]
    quoted = "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces or [""])
    return Sentence(quoted, width_of(text))


def joined(parts: Iterable[Sentence | str], between: str = "") -> Sentence | str:
    """A plain text, if all the parts are."""
    merged: list[Sentence | str] = [""]
    for place, part in enumerate(parts):
        for piece in (between if place else "", part):
            if isinstance(piece, str) and isinstance(merged[-1], str):
                merged[-1] += piece
            else:
                merged.append(piece)
    if len(merged) == 1:
        return merged[0]
    sentences = [literal(part) for part in merged if part]
    return Sentence("&".join(s.formula for s in sentences), sum(s.length for s in sentences))


def choice(*cases: tuple[str, Sentence | str], otherwise: Sentence | str = "") -> Sentence:
    """The sentence of the first condition that holds."""
    formula, length = literal(otherwise)
    for condition, text in reversed(cases):
        case = literal(text)
        formula, length = f"IF({condition},{case.formula},{formula})", max(length, case.length)
    return Sentence(formula, length)


def unless_error(sentence: Sentence | str, otherwise: str) -> Sentence:
    formula, length = literal(sentence)
    fallback = literal(otherwise)
    return Sentence(f"IFERROR({formula},{fallback.formula})", max(length, fallback.length))


def integer(formula: str) -> Sentence:
    return Sentence(f"({formula})", 5)


def date(formula: str) -> Sentence:
    """TEXT's codes for dates differ from one language of Excel to the next, so it is not used."""
    month, day = (f"RIGHT(100+{part}({formula}),2)" for part in ("MONTH", "DAY"))
    return Sentence(f'YEAR({formula})&"-"&{month}&"-"&{day}', 10)
