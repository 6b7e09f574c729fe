"""Which numbers and dates a text can mean, worked out once for all texts of the same shape.

A shape is a text with its digits hidden: "1 234,5" and "7 001,9" are both "9 999,9". A long column
has few shapes, and the digits of all texts of one shape stand in the same places.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import orjson

from sheetfit.formula.dates import DAY_SECONDS, serials
from sheetfit.formula.user_input.strings import Strings, codes_of
from sheetfit.values import Floats, Ints

_LONGEST = 60  # characters; a longer text is no number or date
_EXACT_DIGITS = 15  # a double holds so many, and then one division rounds rightly
_FULL_WIDTH, _FULL_WIDTH_SHIFT = (ord("！"), ord("～")), ord("！") - ord("!")
_HALF_WIDTH = {c: c - _FULL_WIDTH_SHIFT for c in range(_FULL_WIDTH[0], _FULL_WIDTH[1] + 1)}
_SPACES = "\t\xa0\u2009\u202f\u3000\u200b\u200e\u200f\u202a\u202c\ufeff"  # unseen ones too
LOOKALIKES = str.maketrans(_SPACES + "−–’", " " * len(_SPACES) + "--'")

CURRENCY = r"(?:(?:NT|US|HK|R)?\$|[€£¥￥₹₩元]|(?i:kr\.?|NOK|SEK|DKK|USD|EUR|GBP|CHF|TWD|NTD))"
_DECIMAL_POINT_MONEY = r"[-(]?(?:(?:NT|US|HK)?\$|[£¥￥₹₩]) ?[\d,]*,\d{3}\)?$"  # as in $1,250
_NUMBER = rf"""(?ax)
    (?P<before> [-+(]?\ ? (?:{CURRENCY}\ ?)? [-+(]? )
    (?P<whole>
        \d* | 9\d?\d? (?P<gap>[ 'GAP]) \d{{3}} (?:(?P=gap)\d{{3}})* | 9\d? (?:,\d\d)+ GAP\d{{3}}
    )
    (?: MARK (?P<fraction>\d*) )?
    (?: (?P<exponent>[eE][-+]?\d+) | \ ?(?P<percent>%) )?
    (?P<after> [-)]? (?:\ ?{CURRENCY})? \)? )
"""

_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?"
_TIME += r"(?: ?(?P<half>[AaPp])\.?[Mm]\.?|Z)?"
_NAME, _YEAR = r"(?P<name>[^\W\d]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
_DATES = (
    r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    r"(?P<year>\d{4})年 ?(?P<month>\d\d?)月(?: ?(?P<day>\d\d?)日)?",
    r"(?P<year>\d{4})[-/M](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>\d{4})",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    r"(?P<one>\d\d?)/(?P<other>\d\d?)/" + _YEAR,
    r"(?P<one>\d\d?)-(?P<other>\d\d?)-(?P<year>\d{4})",
    rf"(?P<day>\d\d?)\.?[- ]?{_NAME},?[- ]?{_YEAR}",
    rf"{_NAME} (?P<day>\d\d?),? (?P<year>\d{{4}})",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
)
_DATES_AND_TIMES = (*(rf" *{date}(?:(?:T|,? +){_TIME})? *" for date in _DATES), rf" *{_TIME} *")
_WITH_POINT = _NUMBER.replace("MARK", r"\.").replace("GAP", ",")
_WITH_COMMA = _NUMBER.replace("MARK", ",").replace("GAP", r"\.")
_CENTURY_PIVOT = 30  # as in Excel, the year 29 is 2029, and 30 is 1930
_MONTHS = (
    "january januar januari",
    "february februar februari",
    "march mars marts märz",
    "april",
    "may mai maj",
    "june juni",
    "july juli",
    "august augusti",
    "september",
    "october oktober",
    "november",
    "december desember dezember",
)


class TextGroup(NamedTuple):
    """The texts of one shape."""

    shape: str  # a digit is 9, but a 0 that begins a figure stays: "0,123" has no thousands
    places: Ints  # among all the texts
    characters: np.ndarray  # a row for each text

    @classmethod
    def of(cls, text: str) -> "TextGroup":
        """The group of one text alone."""
        text = text.translate(_HALF_WIDTH)
        shape = re.sub(r"(?<=[0-9])0|[1-9]", "9", text).translate(LOOKALIKES)
        return cls(shape, np.zeros(1, np.int64), codes_of(text)[None])

    def at(self, offsets: Sequence[int]) -> np.ndarray:
        """For each text, its characters at these offsets."""
        return self.characters[:, offsets]

    def integers(self, offsets: Sequence[int]) -> Ints:
        """For each text, the whole number that its digits at these offsets spell."""
        total = self.characters[:, offsets[0]].astype(np.int64)
        for offset in offsets[1:]:
            total *= 10
            total += self.characters[:, offset]
        total -= ord("0") * int("1" * len(offsets))
        return total


class Readings(NamedTuple):
    """The two values that each text of a group may mean; NaN for one that it cannot."""

    is_date: bool
    english: Floats  # with a decimal point, or with the month first
    continental: Floats  # with a decimal comma, or with the day first
    number_format: str | None


def groups_of(texts: Strings) -> Iterator[TextGroup]:
    """The texts grouped by shape, without those that lack a digit or are too long."""
    lengths = np.minimum(texts.lengths, _LONGEST + 1).astype(np.uint8)
    order, ends = np.argsort(lengths, kind="stable"), np.bincount(lengths).cumsum().tolist()
    for length, (start, end) in enumerate(pairwise(ends[: _LONGEST + 1]), 1):
        if start < end:
            places = order[start:end]
            characters = texts.of_length(places, length)
            yield from _groups_by_shape(places, _half_width(characters))


def _half_width(characters: np.ndarray) -> np.ndarray:
    """The characters with full-width digits and signs made plain, in the narrowest type."""
    if characters.dtype != np.uint8:
        wide = (characters >= _FULL_WIDTH[0]) & (characters <= _FULL_WIDTH[1])
        characters[wide] -= _FULL_WIDTH_SHIFT
    return characters.astype(np.min_scalar_type(characters.max()), copy=False)


def _groups_by_shape(places: Ints, characters: np.ndarray) -> Iterator[TextGroup]:
    """The groups among texts of one length, given as a row of character codes each."""
    digit = (characters >= ord("0")) & (characters <= ord("9"))
    hidden = digit & (characters != ord("0"))
    hidden[:, 1:] |= digit[:, 1:] & digit[:, :-1]
    shapes = np.maximum(characters, hidden * np.uint8(ord("9")))
    rows = np.flatnonzero(digit.any(axis=1))
    if not len(rows):
        return
    varying = shapes.T[shapes.min(axis=0) != shapes.max(axis=0)]
    if not len(varying):
        yield TextGroup(_shape_text(shapes[0]), places, characters)
        return
    rows = rows[np.lexsort(varying.take(rows, axis=1))]
    changes = np.diff(varying.take(rows, axis=1)).any(axis=0)
    for start, stop in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(rows)]):
        alike = rows[start:stop]
        its_characters = characters.T.take(alike, axis=1).T
        yield TextGroup(_shape_text(shapes[alike[0]]), places[alike], its_characters)


def _shape_text(codes: np.ndarray) -> str:
    return "".join(map(chr, codes.tolist())).translate(LOOKALIKES)


def readings_of(group: TextGroup, date1904: bool) -> Readings | None:
    """The numbers or dates that a group's texts may mean, or None if its shape is neither."""
    with_point, with_comma = _templates(group.shape)
    if template := with_point or with_comma:
        english = _read_numbers(group, with_point)
        continental = english if with_comma == with_point else _read_numbers(group, with_comma)
        percent = "0.00%" if "." in template else "0%"
        return Readings(False, english, continental, percent if "%" in group.shape else None)
    for pattern in _DATES_AND_TIMES:
        if match := re.fullmatch(pattern, group.shape):
            return _read_dates(group, match, date1904)
    return None


@lru_cache(1024)
def _templates(shape: str) -> tuple[str | None, str | None]:
    """The shape's `_template` as a number with a decimal point, and with a decimal comma."""
    bare = shape.strip().removeprefix("'").removesuffix(",-")
    with_point = _template(re.fullmatch(_WITH_POINT, bare))
    if with_point and re.match(_DECIMAL_POINT_MONEY, bare):
        return with_point, with_point
    return with_point, _template(re.fullmatch(_WITH_COMMA, bare))


def _template(match: re.Match[str] | None) -> str | None:
    """The number as Python spells it, with # for each of the text's digits."""
    if match is None or not (match["whole"] or match["fraction"]):
        return None
    signs = "".join(sign for sign in match["before"] + match["after"] if sign in "+-()")
    if signs not in ("", "+", "-", "()"):
        return None
    figures = re.sub(r"\D", "", match["whole"])
    figures += f".{match['fraction']}" if match["fraction"] else ""
    figures = re.sub(r"\d", "#", figures + (match["exponent"] or ""))
    if match["percent"]:
        figures += "e-2"
    return "-" + figures if signs in ("-", "()") else figures


def _read_numbers(group: TextGroup, plain: str | None) -> Floats:
    """The group's numbers, made by putting each text's digits into a `_template`."""
    if plain is None:
        return np.full(len(group.places), np.nan)
    digits = [offset for offset, character in enumerate(group.shape) if character in "09"]
    if len(digits) <= _EXACT_DIGITS and "e" not in plain.lower():
        scale = 10.0 ** len(plain.partition(".")[2])
        return group.integers(digits) / (-scale if plain.startswith("-") else scale) + 0.0
    template = np.frombuffer(f"{plain},".encode(), np.uint8)
    spelled = np.tile(template, (len(group.places), 1))
    spelled[:, template == ord("#")] = group.at(digits)
    listed = spelled.tobytes()[:-1]
    try:
        numbers = np.array(orjson.loads(b"[%b]" % listed), np.float64)
    except ValueError:  # JSON has no 007, .5 or 1e999
        numbers = np.array(list(map(float, listed.split(b","))))
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)


def _read_dates(group: TextGroup, match: re.Match[str], date1904: bool) -> Readings:
    """The group's dates and times, from the digits in the places that its shape matched."""
    parts = {name: text for name, text in match.groupdict().items() if text}

    def figure(name: str, absent: int = 0) -> Ints:
        if name not in parts:
            return np.full(len(group.places), absent)
        return group.integers(range(*match.span(name)))

    hour, minute, second = figure("hour"), figure("minute"), figure("second")
    valid = (minute < 60) & (second < 60) & (hour <= (12 if "half" in parts else 24))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] in "Pp")
    seconds = hour * 3600 + minute * 60 + second + figure("part") / 10 ** len(parts.get("part", ""))
    clock = "hh:mm:ss" if "second" in parts else "hh:mm" if "hour" in parts else ""
    if "year" not in parts:
        times = np.where((minute < 60) & (second < 60), seconds / DAY_SECONDS, np.nan)
        return Readings(True, times, times, clock.replace("hh", "[h]"))

    year, time = figure("year"), np.where(valid, seconds / DAY_SECONDS, np.nan)
    if len(parts["year"]) == 2:
        year += np.where(year < _CENTURY_PIVOT, 2000, 1900)
    if "one" in parts:
        one, other = figure("one"), figure("other")
        english = _date_serials(year, one, other, date1904)
        continental = _date_serials(year, other, one, date1904)
    else:
        month = figure("month", _month_named(parts.get("name", "?")))
        english = continental = _date_serials(year, month, figure("day", 1), date1904)
    has_day = "day" in parts or "one" in parts
    number_format = f"yyyy-mm-dd {clock}".strip() if has_day else "yyyy-mm"
    return Readings(True, english + time, continental + time, number_format)


def _date_serials(year: Ints, month: Ints, day: Ints, date1904: bool) -> Floats:
    """The serial number of each date; NaN for one that Excel does not have."""
    days = serials(year, month, day, date1904)
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (year >= (1904 if date1904 else 1900))
    return np.where(exists & (days < serials(year, month + 1, 1, date1904)), days, np.nan)


def _month_named(word: str) -> int:
    """The number of the month whose name starts with the word, or 0."""
    for month, names in enumerate(_MONTHS, 1):
        if any(name.startswith(word.lower()) for name in names.split()):
            return month
    return 0
