"""Sentences as formulas, so that on a sheet they follow the data just as the numbers do."""

from collections.abc import Iterable, Sequence
from string import Formatter
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import find_translated, translated_languages
from sheetfit.i18n.wording import Wording

_MOST_IN_TITLE = 4  # more names would not fit on a line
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


class ReportWording(Wording):
    """A topic's wording in the report's language, as plain text or as formulas."""

    def __init__(self, language: str, topic: str) -> None:
        found = find_translated(language)
        if found is None:
            codes = ", ".join(known.code for known in translated_languages())
            raise SheetfitError("reports.unknown_language", language=language, codes=codes)
        super().__init__(found, topic)

    def sentence(self, key: str, /, **fields: Sentence | str) -> Sentence | str:
        """A template filled in with fields that may be formulas, such as `number` gives."""
        parts: list[Sentence | str] = []
        for text, field, _, _ in Formatter().parse(self.templates[key]):
            parts += [text, fields[field] if field else ""]
        return joined(parts)

    def subject(self, labels: Sequence[str], plural: str) -> str:
        """The labels as a title lists them, or their count in the template `plural`."""
        if len(labels) > _MOST_IN_TITLE:
            return self(plural, count=len(labels))
        return self.listing(labels)

    def percentage(self, level: float) -> str:
        """A confidence level in percent, with at least one decimal, as the ToolPak writes it."""
        text = self.format_number(100 * level, 12)
        return text if self.decimal in text else f"{text}{self.decimal}0"

    def number(self, formula: str, digits: int = 5) -> Sentence:
        """A formula for a figure as text, with that many significant digits.

        Programs differ on when to use an exponent, so the formula decides: outside 1E-4 to 1E+12.
        """
        exponent = f"INT(LOG10(ABS({formula})+({formula}=0)))"
        scientific = f'ROUND(({formula})/10^{exponent},{digits - 1})&"E"&{exponent}'
        plain = f"ROUND({formula},MAX(0,{digits - 1}-{exponent}))"
        text = f"IF(ABS({exponent}-4)>8,{scientific},{plain})"
        return Sentence(self._marked(text), digits + 2)

    def rounded(self, formula: str, places: int) -> Sentence:
        """A formula for a figure as text, with that many decimals."""
        return Sentence(self._marked(f"FIXED({formula},{places},1)"), places + 3)

    def p_value(self, formula: str) -> Sentence:
        """A formula for a p-value as text, such as "p = 0.042" or "p < 0.001"."""
        return choice(
            (f"{formula}<0.001", f"p < {self.format_number(0.001)}"),
            otherwise=joined(["p = ", self.rounded(formula, 3)]),
        )

    def _marked(self, formula: str) -> str:
        """A number's text with this language's decimal mark, whichever the computer uses."""
        other = "," if self.decimal == "." else "."
        return f'SUBSTITUTE({formula},"{other}","{self.decimal}")'
