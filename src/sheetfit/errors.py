"""The exception that sheetfit raises when it will not do a job."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Self

from sheetfit.i18n.messages import PYTHON, Interface, Message

# Whether our own bugs raise, where they would else be reported for one cell or one file.
DEBUG = sys.flags.dev_mode or bool(os.environ.get("SHEETFIT_DEBUG"))


class SheetfitError(Exception):
    """A refusal, with a code and its fields. Its message names the cause and the cure."""

    def __init__(self, code: str, /, **fields: object) -> None:
        super().__init__(code)
        self.code, self.fields = code, fields

    @property
    def message(self) -> Message:
        return Message(self.code, **self.fields)

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str:
        """The message in a language, or in English if sheetfit does not speak that one."""
        return self.message.worded(language, interface)

    def __str__(self) -> str:
        return self.worded()

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        return partial(type(self), self.code, **self.fields), ()
