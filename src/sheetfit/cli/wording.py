"""How the command words messages: with its own flags, in its user's language."""

import locale
import os
import sys
from contextvars import ContextVar

from sheetfit.i18n.messages import Interface, Wordable

# The Python keywords whose flag is not the same word.
_FLAGS = {"out": "-o", "output": "-o", "intercept": "--no-intercept", "entries": "--set"}
# In order of precedence. All but the first are POSIX's.
_VARIABLES = ("SHEETFIT_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

given_language: ContextVar[str | None] = ContextVar("given_language", default=None)


def flag(keyword: str) -> str:
    """The command's option for a Python keyword: `--in-place` for `in_place`."""
    return _FLAGS.get(keyword, "--" + keyword.replace("_", "-"))


COMMAND = Interface(option=flag, command="`sheetfit {}`".format)


def user_language() -> str:
    """The code of the language from --language, else SHEETFIT_LANGUAGE, else the system."""
    for code in (given_language.get(), *map(os.environ.get, _VARIABLES)):
        if code:
            return code.partition(".")[0]
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "en")
    return "en"


def worded(subject: object, language: str | None = None) -> str:
    """A message, an error or a result as the command prints it."""
    if isinstance(subject, Wordable):
        return subject.worded(language or user_language(), COMMAND)
    return str(subject)
