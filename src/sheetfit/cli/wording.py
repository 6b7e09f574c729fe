"""How the command words messages: with its own flags, in its user's language."""

import locale
import os
import sys
from contextvars import ContextVar

import click

from sheetfit.cli.console import decoded
from sheetfit.errors import SheetfitError
from sheetfit.i18n.catalogue import find_translated, translated_languages
from sheetfit.i18n.messages import Interface, Wordable

# The Python keywords whose flag is not the same word.
_FLAGS = {"out": "-o", "intercept": "--no-intercept", "entries": "--set"}
_POSIX_VARIABLES = ("LC_ALL", "LC_MESSAGES", "LANG")  # in order of precedence
_SIMPLIFIED_CHINESE = ("zh_CN", "zh_SG")  # our Chinese is in the other script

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
    if code := given_language.get() or os.environ.get("SHEETFIT_LANGUAGE"):
        return code
    system = _system_locale()
    return "en" if system in _SIMPLIFIED_CHINESE else system


def _system_locale() -> str:
    """The name of the user's locale, such as nb_NO."""
    for variable in _POSIX_VARIABLES:
        if name := os.environ.get(variable):
            return name.partition(".")[0]
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return "en"


def _set_language(_context: click.Context, _option: click.Parameter, code: str | None) -> None:
    if code and not find_translated(code):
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
