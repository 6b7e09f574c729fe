"""A report's words, with the builders of formulas that word its figures in live sentences."""

from collections.abc import Sequence
from string import Formatter

from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import find_translated, translated_languages
from sheetfit.i18n.wording import Wording
from sheetfit.reports.model.sentences import Sentence, choice, joined

_MOST_IN_TITLE = 4  # more names would not fit on a line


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
