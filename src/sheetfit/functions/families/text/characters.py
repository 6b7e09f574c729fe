"""Letter case, spaces and character codes."""

import re
from collections.abc import Callable

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Scalar, Text
from sheetfit.functions.signals import Unsupported
from sheetfit.limits import TEXT_LENGTH
from sheetfit.values import Error

# Windows-1252, where the five codes without a character stand for themselves.
_ANSI = "".join(bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(256))
_CONTROLS = dict.fromkeys(range(32))


def _by_letter(change: Callable[[str], str], text: str) -> str:
    """Change the case of a text, but never its length: as in Excel, ß has no upper case."""
    changed = change(text)
    if len(changed) == len(text):
        return changed
    return "".join(new if len(new := change(old)) == 1 else old for old in text)


@function("UPPER")
def upper(text: str) -> str:
    return _by_letter(str.upper, text)


@function("LOWER")
def lower(text: str) -> str:
    return _by_letter(str.lower, text)


@function("PROPER")
def proper(text: str) -> str:
    if text.isascii():
        return text.title()
    return re.sub(r"[^\W\d_]+", lambda word: upper(word[0][0]) + lower(word[0])[1:], text)


@function("TRIM")
def trim(text: str) -> str:
    return " ".join(filter(None, text.split(" ")))


@function("CLEAN")
def clean(text: str) -> str:
    return text if text.isprintable() else text.translate(_CONTROLS)


@function("EXACT")
def exact(text: Text, other: Text) -> Scalar:
    return text == other


@function("REPT")
def repeat(text: str, times: float) -> str | Error:
    if times < 0 or len(text) * int(times) > TEXT_LENGTH:
        return Error.VALUE
    return text * int(times) if text else ""


@function("CHAR")
def character(code: int) -> str | Error:
    return _ANSI[code] if 1 <= code <= 255 else Error.VALUE


@function("CODE")
def code(text: str) -> float | Error:
    if not text:
        return Error.VALUE
    if text[0] not in _ANSI:
        raise Unsupported("functions.local_code")
    return _ANSI.index(text[0])


@function("UNICHAR")
def unicode_character(code: int) -> str | Error:
    if not 1 <= code <= 0x10FFFF:
        return Error.VALUE
    return Error.NA if 0xD800 <= code <= 0xDFFF or code in (0xFFFE, 0xFFFF) else chr(code)


@function("UNICODE")
def unicode_code(text: str) -> float | Error:
    return ord(text[0]) if text else Error.VALUE


@function("ENCODEURL")
def encode_url(text: str) -> str:
    from urllib.parse import quote

    return quote(text, safe="").replace("~", "%7E")
