"""LEN, MID, FIND, SUBSTITUTE and their kin: measuring, cutting and searching text."""

import re
from functools import lru_cache

from sheetfit.functions.declare import function
from sheetfit.functions.signals import Unsupported
from sheetfit.limits import TEXT_LENGTH
from sheetfit.values import Error


def _to_utf16(text: str) -> str:
    """The text with a character for each UTF-16 unit, as Excel counts: an emoji is two."""
    if text.isascii() or max(text) <= "\uffff":
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))


def _from_utf16(units: str) -> str:
    if units.isascii():
        return units
    try:
        return units.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise Unsupported("functions.cuts_character") from None


def _single_bytes(text: str) -> str:
    """The text, if it has no East Asian characters, whose bytes LENB may count as two."""
    if not text.isascii() and max(text) >= "\u2e80":
        raise Unsupported("functions.local_bytes")
    return text


@function("LEN")
def length(text: str) -> float:
    return len(_to_utf16(text))


@function("LEFT")
def left(text: str, count: float = 1) -> str | Error:
    return text[: int(count)] if count >= 0 else Error.VALUE


@function("RIGHT")
def right(text: str, count: float = 1) -> str | Error:
    return text[max(0, len(text) - int(count)) :] if count >= 0 else Error.VALUE


@function("MID")
def middle(text: str, start: int, count: float) -> str | Error:
    if start < 1 or count < 0:
        return Error.VALUE
    return _from_utf16(_to_utf16(text)[start - 1 : start - 1 + int(count)])


@function("REPLACE")
def replace(text: str, start: int, count: float, new: str) -> str | Error:
    if start < 1 or count < 0:
        return Error.VALUE
    units = _to_utf16(text)
    return _from_utf16(units[: start - 1] + new + units[start - 1 + int(count) :])


@function("SUBSTITUTE")
def substitute(text: str, old: str, new: str, instance: int | None = None) -> str | Error:
    if instance is not None and instance < 1:
        return Error.VALUE
    if not old:
        return text
    if instance is None:
        too_long = len(text) + text.count(old) * (len(new) - len(old)) > TEXT_LENGTH
        return Error.VALUE if too_long else text.replace(old, new)
    *before, after = text.split(old, instance)
    return old.join(before) + new + after if len(before) == instance else text


@function("FIND")
def find(wanted: str, text: str, start: int = 1) -> float | Error:
    place = _to_utf16(text).find(_to_utf16(wanted), start - 1) if start >= 1 else -1
    return place + 1 if place >= 0 else Error.VALUE


@function("SEARCH")
def search(pattern: str, text: str, start: int = 1) -> float | Error:
    units, end, places = _to_utf16(text), start - 1, []
    if not 0 <= end <= len(units):
        return Error.VALUE
    # Taking the first place of each piece between the stars needs no backtracking.
    for piece in _between_stars(pattern):
        match = piece.search(units, end)
        if not match:
            return Error.VALUE
        places.append(match.start() + 1)
        end = match.end()
    return places[0]


@lru_cache(maxsize=1024)
def _between_stars(pattern: str) -> list[re.Pattern[str]]:
    """A regular expression for each piece of a wildcard pattern between its stars."""
    pieces = [""]
    for wildcard, escaped, plain in re.findall(r"(?s)([*?])|~(.?)|(.)", _to_utf16(pattern)):
        if wildcard == "*":
            pieces.append("")
        else:
            pieces[-1] += "." if wildcard else re.escape(escaped or plain)
    return [re.compile(piece, re.IGNORECASE | re.DOTALL) for piece in pieces]


@function("LENB")
def length_in_bytes(text: str) -> float:
    return length(_single_bytes(text))


@function("LEFTB")
def left_bytes(text: str, count: float = 1) -> str | Error:
    return left(_single_bytes(text), count)


@function("RIGHTB")
def right_bytes(text: str, count: float = 1) -> str | Error:
    return right(_single_bytes(text), count)


@function("MIDB")
def middle_bytes(text: str, start: int, count: float) -> str | Error:
    return middle(_single_bytes(text), start, count)


@function("REPLACEB")
def replace_bytes(text: str, start: int, count: float, new: str) -> str | Error:
    return replace(_single_bytes(text), start, count, new)


@function("FINDB")
def find_bytes(wanted: str, text: str, start: int = 1) -> float | Error:
    return find(wanted, _single_bytes(text), start)


@function("SEARCHB")
def search_bytes(pattern: str, text: str, start: int = 1) -> float | Error:
    return search(pattern, _single_bytes(text), start)


@function("ASC")
def half_width(text: str) -> str:
    return _single_bytes(text)
