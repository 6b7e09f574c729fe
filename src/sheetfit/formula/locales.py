"""How each language spells a formula. The words are in languages/, and are read when needed."""

from functools import cache, cached_property

from sheetfit.errors import SheetfitError
from sheetfit.formula.vocabulary import DATA_TABLE, excel_functions, word_rows
from sheetfit.i18n.languages import LANGUAGES, find_language
from sheetfit.values import Error


class Locale:
    """The function names and separators with which one language writes formulas."""

    def __init__(
        self, code: str, language: str, decimal: str = ",", array_columns: str = "\\"
    ) -> None:
        self.code = code
        self.language = language
        self.decimal = decimal
        self.separator = ";" if decimal == "," else ","
        self.array_columns = array_columns  # any of these is read, and the first is written

    def __repr__(self) -> str:
        return f"<Locale {self.code}>"

    def local_name(self, english: str) -> str:
        """This language's name for a function, TRUE, FALSE or an error value."""
        return self._local_spellings.get(english, (english,))[0]

    def function_named(self, word: str) -> str | None:
        """The English name of the function that an upper-case word names here, if any."""
        is_english = word in excel_functions() or word == DATA_TABLE
        as_in_english = is_english and word not in self._local_spellings
        return self._english_names.get(word, word if as_in_english else None)

    def error_text(self, error: Error) -> str:
        """An error value as this language spells it."""
        return self.local_name(error.value)

    @cached_property
    def errors(self) -> dict[str, Error]:
        """The error values by their spellings. The English ones are read in every language."""
        return {
            word: error
            for error in Error
            for word in (error.value, *self._local_spellings.get(error.value, ()))
        }

    @cached_property
    def logicals(self) -> dict[str, bool]:
        return {self.local_name("TRUE"): True, self.local_name("FALSE"): False}

    @cached_property
    def _local_spellings(self) -> dict[str, list[str]]:
        language = find_language(self.code)
        if not (language and language.translates_functions):
            return {}
        return {english: spellings for english, *spellings in word_rows(self.code)}

    @cached_property
    def _english_names(self) -> dict[str, str]:
        return {word: english for english, words in self._local_spellings.items() for word in words}


LOCALES = tuple(
    Locale(each.code, each.name, each.decimal, each.array_columns) for each in LANGUAGES
)
ENGLISH = LOCALES[0]


@cache
def locale_named(code: str) -> Locale:
    """The locale for a code such as `nb`, `no`, `nb-NO` or `pt_br`. Only the language counts."""
    language = find_language(code)
    if language is None:
        choices = ", ".join(locale.code for locale in LOCALES)
        raise SheetfitError("formula.unknown_locale", locale=code, choices=choices)
    return LOCALES[LANGUAGES.index(language)]
