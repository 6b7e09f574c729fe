"""Reading and writing the files that a teacher edits by hand."""

import codecs
import json
import math
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from sheetfit.errors import SheetfitError
from sheetfit.files import Source, name_of, read_bytes
from sheetfit.i18n.messages import Message

VERSION = 1  # of the rubric, the overrides and grades.json
Table = dict[str, Any]  # as tomllib gives it; `checked` vouches for the values' types


class TomlFile:
    """A rubric or an overrides file, parsed, with checks of its settings."""

    def __init__(self, source: Source) -> None:
        self._name = Message("grading.the_rubric") if isinstance(source, bytes) else name_of(source)
        data = read_bytes(source)
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            self.text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
            self.all = tomllib.loads(self.text)
        except UnicodeDecodeError:
            raise self.error("not_utf8") from None
        except tomllib.TOMLDecodeError as fault:
            raise self.error("bad_toml", detail=str(fault)) from None
        version = self.all.pop("version", VERSION)
        if version != VERSION:
            raise self.error("other_version", version=str(version), known=VERSION)

    def checked(self, table: object, kinds: Mapping[str, type], heading: str = "") -> Table:
        """The table, if its settings have these names and types. A typo must not change marks."""
        if not isinstance(table, dict):
            raise self.error("not_a_heading", heading=heading)
        for name, value in table.items():
            if name in kinds and _is_valid(value, kinds[name]):
                continue
            setting = (
                Message("grading.setting_under", name=name, heading=heading) if heading else name
            )
            if name not in kinds:
                raise self.error("unknown_setting", setting=setting, known=", ".join(kinds))
            raise self.error(f"not_{kinds[name].__name__}", setting=setting, value=repr(value))
        return table

    def error(self, template: str, /, **fields: object) -> SheetfitError:
        """An error that names this file."""
        return SheetfitError(f"grading.{template}", file=self._name, **fields)


def _is_valid(value: object, kind: type) -> bool:
    if type(value) is int or type(value) is float:
        return kind in (type(value), float) and 0 <= value < math.inf
    if type(value) is list:
        return kind is list and all(type(text) is str for text in value)
    return type(value) is kind


def quoted(text: str) -> str:
    """The text as a TOML string."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def comment(text: str) -> str:
    """The text as TOML comment lines, of which no part can become a setting."""
    lines = (re.sub(r"[\0-\x1f\x7f]", " ", line) for line in text.strip().splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines)
