"""Sentences as formulas, so that on a sheet they follow the data just as the numbers do."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import combining, east_asian_width

_LONGEST_LITERAL = 120  # Excel takes 255 UTF-16 units between quotation marks


class Sentence(NamedTuple):
    """A formula that gives text."""

    formula: str
    length: int  # about the most that it needs, in digit widths


def width_of(text: str) -> int:
    """The width of a text in digits. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))


def literal(text: Sentence | str) -> Sentence:
    """A text as a formula, in pieces short enough for Excel."""
    if isinstance(text, Sentence):
        return text
    pieces = [
        text[start : start + _LONGEST_LITERAL] for start in range(0, len(text), _LONGEST_LITERAL)
    ]
    quoted = "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces or [""])
    return Sentence(quoted, width_of(text))


def joined(parts: Iterable[Sentence | str], between: str = "") -> Sentence | str:
    """The parts joined into one formula, or into a plain text if all are plain."""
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
    """A formula that gives the sentence of the first condition that holds."""
    formula, length = literal(otherwise)
    for condition, text in reversed(cases):
        case = literal(text)
        formula, length = f"IF({condition},{case.formula},{formula})", max(length, case.length)
    return Sentence(formula, length)


def unless_error(sentence: Sentence | str, otherwise: str) -> Sentence:
    """The sentence, or another text where one of its figures is an error."""
    formula, length = literal(sentence)
    fallback = literal(otherwise)
    return Sentence(f"IFERROR({formula},{fallback.formula})", max(length, fallback.length))


def integer(formula: str) -> Sentence:
    """A whole number in a sentence."""
    return Sentence(f"({formula})", 5)


def date(formula: str) -> Sentence:
    """A date in a sentence, as 2024-05-17. TEXT is not used, as its codes vary by language."""
    month, day = (f"RIGHT(100+{part}({formula}),2)" for part in ("MONTH", "DAY"))
    return Sentence(f'YEAR({formula})&"-"&{month}&"-"&{day}', 10)
