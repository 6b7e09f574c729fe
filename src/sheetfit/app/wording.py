"""The language of the request, and the app's words and numbers in it."""

import re

from flask import current_app, request

from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.constants import read_number
from sheetfit.grading.scoring.wording import Words
from sheetfit.i18n.catalogue import find_translated, templates
from sheetfit.i18n.languages import ENGLISH
from sheetfit.i18n.messages import Interface, Message, Wordable

LANGUAGE_COOKIE = "sheetfit-language"
LANGUAGE_NAMES = {"en": "English", "nb": "Norsk", "zh-TW": "繁體中文"}


def language() -> str:
    """The language that was chosen in the app, else at its start, else in the browser."""
    chosen = request.cookies.get(LANGUAGE_COOKIE), current_app.config["LANGUAGE"]
    for code in filter(None, (*chosen, *request.accept_languages.values())):
        if found := find_translated(code):
            return found.code
    return ENGLISH.code


def grading_words() -> Words:
    return Words(language())


def say(name: str, /, **fields: object) -> str:
    """One of the app's own sentences."""
    return worded(Message(f"app.{name}", **fields))


def worded(subject: object) -> str:
    """A message or an error, with options and commands called what the app's pages call them."""
    if isinstance(subject, Wordable):
        return subject.worded(language(), Interface(_quoted_option, _quoted_task))
    return str(subject)


def sentence(subject: object) -> str:
    """A message as a whole sentence. The command prints most of them after a prefix."""
    text = worded(subject)
    first_word = text.partition(" ")[0]
    if first_word.isalpha() and first_word != "sheetfit":  # a file's name keeps its letters
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "。", "?", "？")) else text + say("full_stop")


def label(kind: str, name: str, otherwise: str | None = None) -> str:
    """The words for a declared option, tool or choice. A new one is shown under its own name."""
    key = re.sub("[-:]", "_", f"{kind}_{name}")
    if key in templates(ENGLISH, "app"):
        return say(key)
    return name.replace("_", " ").capitalize() if otherwise is None else otherwise


def typed_number(text: str) -> float:
    """A number with a decimal comma or point. The language settles one such as 1,500."""
    return read_number(text, locale_named(language()))


def typed_points(text: str) -> float:
    if (points := typed_number(text)) < 0:
        raise SheetfitError("app.negative", text=text)
    return points


def typed_lines(name: str) -> list[str]:
    """The lines of a field in the address's query."""
    return [line.strip() for line in request.args.get(name, "").splitlines() if line.strip()]


def _quoted_option(name: str) -> str:
    return grading_words()("quotation", text=label("option", name))


def _quoted_task(name: str) -> str:
    return grading_words()("quotation", text=label("task", name))
