"""The table of languages, each with the conventions of the region where it is mostly used."""

from typing import NamedTuple

_NO_BREAK_SPACE = "\xa0"


class Language(NamedTuple):
    """A language, and how its users write numbers, dates and formulas."""

    code: str
    name: str
    decimal: str = ","
    thousands: str = "."
    day_first: bool = True
    date_letters: str = "ydh"  # for years, days and hours in a number format
    array_columns: str = "\\"  # any of these is read in an array constant; the first is written
    aliases: tuple[str, ...] = ()
    translates_functions: bool = True  # if so, their names are in formula/languages/CODE.txt

    @property
    def separator(self) -> str:
        """The mark between a function's arguments."""
        return ";" if self.decimal == "," else ","


ENGLISH = Language(
    "en", "English", ".", ",", day_first=False, array_columns=",", translates_functions=False
)
LANGUAGES = (
    ENGLISH,
    Language(
        "nb", "Norwegian", thousands=_NO_BREAK_SPACE, date_letters="ådt", aliases=("no", "nn")
    ),
    Language("da", "Danish", date_letters="ådt"),
    Language("sv", "Swedish", thousands=_NO_BREAK_SPACE, date_letters="ådt"),
    Language("de", "German", date_letters="jth", array_columns=".\\"),
    Language("fr", "French", thousands=_NO_BREAK_SPACE, date_letters="ajh", array_columns=".\\"),
    Language("es", "Spanish", date_letters="adh"),
    Language("nl", "Dutch", date_letters="jdu"),
    Language("pt-BR", "Brazilian Portuguese", date_letters="adh"),
    ENGLISH._replace(code="zh-TW", name="Traditional Chinese"),
)


def find_language(code: str) -> Language | None:
    """The language of a code such as `nb`, `no`, `nb-NO` or `pt_br`. The region is ignored."""
    wanted = _without_region(code)
    for language in LANGUAGES:
        if wanted in (_without_region(language.code), *language.aliases):
            return language
    return None


def _without_region(code: str) -> str:
    return code.strip().lower().replace("_", "-").partition("-")[0]
