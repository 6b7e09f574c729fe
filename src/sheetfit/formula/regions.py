"""A computer's regional settings, by which Excel converts between text and numbers."""

import re
from typing import NamedTuple

from sheetfit.i18n.languages import ENGLISH, LANGUAGES, Language

_DOTTED_DATE = r"^(\ *\d{1,4})\.(\d\d?)\.(?=\d{1,4}(?!\d|[.,]))"


class Region(NamedTuple):
    """The regional settings that bear on a calculation. `Language` explains the fields."""

    language: str
    decimal: str
    thousands: str
    day_first: bool
    date_letters: str

    @classmethod
    def of(cls, language: Language) -> "Region":
        """The region where a language is mostly used."""
        return cls(language.code, *(getattr(language, field) for field in cls._fields[1:]))

    def as_american(self, text: str) -> str:
        """The text of a number or a date with American marks, or "" if it has a stray point."""
        if self.decimal == ".":
            return text
        thousands = r"\." if self.thousands == "." else r"\s"
        text = re.sub(_DOTTED_DATE, r"\1/\2/", text)
        text = re.sub(rf"(?<=\d){thousands}(?=\d{{3}}(?!\d))", "", text)
        return "" if re.search(r"\.\d", text) else text.replace(",", ".").replace("kr", "$")

    def with_marks(self, number: str) -> str:
        """The text of an American number with this region's decimal and thousands marks."""
        return number.translate(str.maketrans(".,", self.decimal + self.thousands))


UNITED_STATES = Region.of(ENGLISH)
BRITAIN = UNITED_STATES._replace(day_first=True)
REGIONS = {each.code: Region.of(each) for each in LANGUAGES if each.decimal != ENGLISH.decimal}
