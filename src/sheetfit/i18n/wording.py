"""Labels, lists and numbers as plain text, in the language of a report or of feedback."""

from collections.abc import Mapping, Sequence
from functools import cache

from sheetfit.i18n.catalogue import templates
from sheetfit.i18n.languages import Language
from sheetfit.i18n.messages import listing

_LARGEST_IN_FULL = 1e15  # a double has no more digits to show


class Wording:
    """One topic's templates and the common ones, in one language. Call it to fill one in."""

    def __init__(self, language: Language, topic: str = "common") -> None:
        self._language = language
        self.language, self.decimal = language.code, language.decimal
        self.templates = _with_common(language, topic)

    def __call__(self, key: str, /, **fields: object) -> str:
        return self.templates[key].format(**fields)

    def listing(self, items: Sequence[str]) -> str:
        """The items as "a, b and c"."""
        return listing(items, self._language)

    def format_number(self, number: float, digits: int = 7) -> str:
        """A number as text, with that many significant digits, but all of its whole part."""
        text = f"{number + 0.0:.{digits}g}".upper()  # adding zero turns -0 into 0
        if "E+" in text and abs(number) < _LARGEST_IN_FULL:
            text = f"{number:.0f}"
        return text.replace(".", self.decimal)


@cache
def _with_common(language: Language, topic: str) -> Mapping[str, str]:
    return templates(language, "common") | templates(language, topic)
