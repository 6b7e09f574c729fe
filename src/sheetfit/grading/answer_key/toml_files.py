"""Reading and writing the files that a teacher edits by hand."""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from sheetfit.errors import SheetfitError
from sheetfit.files import Source, name_of, read_bytes

VERSION = 1  # of the rubric, the overrides and grades.json
_KINDS = {
    float: "a number from 0 up, such as 0.5",
    int: "a whole number from 0 up",
    bool: "true or false",
    str: "text in quotes",
    dict: "a heading in brackets",
}


class TomlFile:
    def __init__(self, source: Source, what: str) -> None:
        self._name = what if isinstance(source, bytes) else name_of(source)
        data = read_bytes(source)
        try:
            self.text = data.decode(
                "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
            )
            self.all = tomllib.loads(self.text)
        except UnicodeDecodeError:
            raise self.refusal("it is not UTF-8 text; save it as UTF-8") from None
        except tomllib.TOMLDecodeError as fault:
            raise self.refusal(f"{fault}; correct that line (decimals take a point)") from None
        if (version := self.all.pop("version", VERSION)) != VERSION:
            raise self.refusal(f"it has version {version}, and not {VERSION}; update sheetfit")

    def checked(self, entry: Any, kinds: Mapping[str, type], where: str = "") -> dict[str, Any]:
        """Refuses unknown names, since a misspelt one would silently change marks."""
        under = f" under {where}" if where else ""
        if not isinstance(entry, dict):
            raise self.refusal(f"{where} is not a heading; write it in brackets, as the others are")
        for name, value in entry.items():
            if name not in kinds:
                raise self.refusal(f"{name}{under} means nothing; use {', '.join(kinds)}")
            kind = kinds[name]
            fits = type(value) is kind or (kind is float and type(value) is int)
            if not fits or (kind in (int, float) and not 0 <= value < math.inf):
                raise self.refusal(f"{name}{under} cannot be {value!r}; give {_KINDS[kind]}")
        return entry

    def refusal(self, message: str) -> SheetfitError:
        return SheetfitError(f"{self._name}: {message}")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def comment(text: str) -> str:
    """Whatever the text holds, none of it can become a setting."""
    lines = (re.sub(r"[\0-\x1f\x7f]", " ", line) for line in text.strip().splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines)
