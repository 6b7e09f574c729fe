"""The catalogues of sentences and labels, in words/LANGUAGE/TOPIC.toml."""

from functools import cache
from pathlib import Path

from sheetfit.i18n.languages import LANGUAGES, Language, find_language

_WORDS = Path(__file__).with_name("words")


@cache
def translated_languages() -> tuple[Language, ...]:
    """The languages that have catalogues."""
    return tuple(language for language in LANGUAGES if (_WORDS / language.code).is_dir())


def find_translated(code: str) -> Language | None:
    """The language of a code such as `nb-NO`, or None if there are no catalogues for it."""
    language = find_language(code)
    return language if language in translated_languages() else None


@cache
def templates(language: Language, topic: str) -> dict[str, str]:
    """A topic's templates by name, in the syntax of `str.format`."""
    import tomllib

    return tomllib.loads((_WORDS / language.code / f"{topic}.toml").read_text("utf-8"))
