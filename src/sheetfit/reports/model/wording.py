"""Labels, sentences and decimal marks in a report's language, from the catalogues."""

from collections.abc import Sequence
from string import Formatter

from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import templates, translated_languages
from sheetfit.i18n.languages import find_language
from sheetfit.reports.model.sentences import Sentence, choice, joined


class Wording:
    """The words of one topic, and those that all reports share."""

    def __init__(self, language: str, topic: str = "common") -> None:
        found = find_language(language)
        if found is None or found not in translated_languages():
            codes = ", ".join(known.code for known in translated_languages())
            raise SheetfitError(f"there are no reports in {language}; use {codes}")
        self.language, self.decimal = found.code, found.decimal
        self._words = templates(found, "common") | templates(found, topic)

    def __call__(self, key: str, /, **fields: object) -> str:
        return self._words[key].format(**fields)

    def sentence(self, key: str, /, **fields: Sentence | str) -> Sentence | str:
        """As a call, but the fields may be figures, such as those that `number` gives."""
        parts: list[Sentence | str] = []
        for text, field, _, _ in Formatter().parse(self._words[key]):
            parts += [text, fields[field] if field else ""]
        return joined(parts)

    def listing(self, items: Sequence[str]) -> str:
        """As "a, b and c"."""
        return self("and").join(filter(None, [self("comma").join(items[:-1]), items[-1]]))

    def shown(self, number: float, digits: int = 7) -> str:
        """A number as text, with that many significant digits, but all of its whole part."""
        rounded = f"{number + 0.0:.{digits}g}"
        text = f"{number:.0f}" if "e+" in rounded and abs(number) < 1e15 else rounded.upper()
        return text.replace(".", self.decimal)

    def number(self, formula: str, digits: int = 5) -> Sentence:
        """A figure in a sentence. Programs differ on when to use an exponent, so this decides."""
        exponent = f"INT(LOG10(ABS({formula})+({formula}=0)))"
        scientific = f'ROUND(({formula})/10^{exponent},{digits - 1})&"E"&{exponent}'
        plain = f"ROUND({formula},MAX(0,{digits - 1}-{exponent}))"
        text = f"IF(ABS({exponent}-4)>8,{scientific},{plain})"
        return Sentence(self._marked(text), digits + 2)

    def rounded(self, formula: str, places: int) -> Sentence:
        return Sentence(self._marked(f"FIXED({formula},{places},1)"), places + 3)

    def p_value(self, formula: str) -> Sentence:
        return choice(
            (f"{formula}<0.001", f"p < {self.shown(0.001)}"),
            otherwise=joined(["p = ", self.rounded(formula, 3)]),
        )

    def _marked(self, formula: str) -> str:
        """With this language's decimal mark, whichever the reader's computer uses."""
        other = "," if self.decimal == "." else "."
        return f'SUBSTITUTE({formula},"{other}","{self.decimal}")'
