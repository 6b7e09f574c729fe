"""Messages: a code and its fields, which each interface words in its user's language."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from string import Formatter
from typing import NamedTuple, Protocol, Self, runtime_checkable

from sheetfit.i18n.catalogue import find_translated, templates
from sheetfit.i18n.languages import ENGLISH, Language


class Interface(NamedTuple):
    """How an interface spells a template's `{option:in_place}` and `{command:refresh}`."""

    option: Callable[[str], str]
    command: Callable[[str], str]


PYTHON = Interface(option="`{}=`".format, command="`{}()`".format)


@runtime_checkable
class Wordable(Protocol):
    """A message, an error or a result that can be worded for any language and interface."""

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str: ...


class Message(str):
    """A remark or a cause. As a string, it is its English wording for Python.

    The code "data.no_header" names the template `no_header` in words/LANGUAGE/data.toml. A field
    may be another message, or a list, which is worded as "a, b and c".
    """

    code: str
    fields: Mapping[str, object]

    def __new__(cls, code: str, /, **fields: object) -> Self:
        message = super().__new__(cls, _TemplateFormatter(ENGLISH, PYTHON).word(code, fields))
        message.code, message.fields = code, fields
        return message

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        return partial(type(self), self.code, **self.fields), ()

    def worded(self, language: str = "en", interface: Interface = PYTHON) -> str:
        """The message in a language, or in English if sheetfit does not speak that one."""
        spoken = find_translated(language) or ENGLISH
        return _TemplateFormatter(spoken, interface).word(self.code, self.fields)


def listing(items: Sequence[str], language: Language) -> str:
    """The items as "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    common = templates(language, "common")
    return common["comma"].join(items[:-1]) + common["and"] + items[-1]


class _TemplateFormatter(Formatter):
    """Fills in templates, for one language and one interface."""

    def __init__(self, language: Language, interface: Interface) -> None:
        self.language, self.interface = language, interface

    def word(self, code: str, fields: Mapping[str, object]) -> str:
        topic, _, name = code.partition(".")
        template = templates(self.language, topic)[name]
        return self.vformat(template, (), {**self.interface._asdict(), **fields})

    def format_field(self, value: object, format_spec: str) -> str:
        if callable(value):
            return str(value(format_spec))
        if isinstance(value, Wordable):
            return value.worded(self.language.code, self.interface)
        if isinstance(value, list):
            return listing([self.format_field(item, format_spec) for item in value], self.language)
        if isinstance(value, int | float):
            marks = str.maketrans(".,", self.language.decimal + self.language.thousands)
            return format(value, format_spec).translate(marks)
        return format(value, format_spec)
