"""The catalogues of sentences and labels, in words/LANGUAGE/TOPIC.toml."""

import os
from functools import cache

from sheetfit.i18n.languages import LANGUAGES, Language, find_language

_WORDS = os.path.join(os.path.dirname(__file__), "words")  # pathlib is slow to import


@cache
def translated_languages() -> tuple[Language, ...]:
    """The languages that have catalogues."""
    return tuple(each for each in LANGUAGES if os.path.isdir(os.path.join(_WORDS, each.code)))


def find_translated(code: str) -> Language | None:
    """The language of a code such as `nb-NO`, or None if there are no catalogues for it."""
    language = find_language(code)
    return language if language in translated_languages() else None


@cache
def templates(language: Language, topic: str) -> dict[str, str]:
    """A topic's templates by name, in the syntax of `str.format`."""
    import tomllib

    with open(os.path.join(_WORDS, language.code, f"{topic}.toml"), "rb") as file:
        return tomllib.load(file)
