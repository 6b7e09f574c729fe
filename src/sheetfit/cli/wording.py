"""How the command words messages: with its own flags, in its user's language."""

import locale
import os
import sys
from contextvars import ContextVar

import click

from sheetfit.cli.console import decoded
from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import translated_languages
from sheetfit.i18n.languages import find_language
from sheetfit.i18n.messages import Interface, Wordable

# The Python keywords whose flag is not the same word.
_FLAGS = {"out": "-o", "intercept": "--no-intercept", "entries": "--set"}
# In order of precedence. All but the first are POSIX's.
_VARIABLES = ("SHEETFIT_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

given_language: ContextVar[str | None] = ContextVar("given_language", default=None)


def flag(keyword: str) -> str:
    """The command's option for a Python keyword: `--in-place` for `in_place`."""
    return _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


COMMAND = Interface(option=flag, command="`sheetfit {}`".format)


def worded(subject: object, language: str | None = None) -> str:
    """A message, an error or a result as the command prints it."""
    if isinstance(subject, Wordable):
        subject = subject.worded(language or remark_language(), COMMAND)
    return decoded(str(subject))


def report_language() -> str:
    """The language of reports, feedback and JSON, which must not depend on the machine."""
    return given_language.get() or "en"


def remark_language() -> str:
    """The language from --language, else from SHEETFIT_LANGUAGE, else the system's."""
    for code in (given_language.get(), *map(os.environ.get, _VARIABLES)):
        if code:
            return code.partition(".")[0]
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return "en"


def _set_language(_context: click.Context, _option: click.Parameter, code: str | None) -> None:
    if code and find_language(code) not in translated_languages():
        codes = ", ".join(known.code for known in translated_languages())
        raise SheetfitError("command.unknown_language", language=code, codes=codes)
    given_language.set(code)


LANGUAGE_OPTION = click.Option(
    ["--language"],
    callback=_set_language,
    is_eager=True,
    expose_value=False,
    help="The language of messages, reports and feedback, such as en, nb or zh-TW.",
)
