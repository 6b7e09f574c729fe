"""Which numbers and dates a text can mean, worked out once for all texts of the same shape.

A shape is a text with its digits hidden: "1 234,5" and "7 001,9" are both "9 999,9". A long column
has few shapes, and the digits of all texts of one shape stand in the same places.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import orjson

from sheetfit.formula.dates import DAY_SECONDS, serials
from sheetfit.values import Floats, Ints

HALF_WIDTH = {ord("！") + place: ord("!") + place for place in range(ord("~") - ord("!") + 1)}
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

_compiled = cache(re.compile)  # quicker than re's own cache, for columns in which all shapes differ


class TextGroup(NamedTuple):
    """The texts of one shape."""

    shape: str  # a digit is 9, but a 0 that begins a figure stays: "0,123" has no thousands
    digits: np.ndarray  # the value of each text's first digit, of its second, and so on

    @classmethod
    def of(cls, text: str) -> "TextGroup":
        """The group of one text alone."""
        text = text.translate(HALF_WIDTH)
        shape = re.sub(r"(?<=[0-9])0|[1-9]", "9", text).translate(LOOKALIKES)
        digits = list(map(int, re.findall("[0-9]", text)))
        return cls(shape, np.array(digits, np.uint8)[:, None])

    def integers(self, start: int, end: int) -> Ints:
        """For each text, the whole number that is spelled in this part of the shape."""
        first = self.shape.count("0", 0, start) + self.shape.count("9", 0, start)
        total = self.digits[first].astype(np.int64)
        for digit in self.digits[first + 1 : first + end - start]:
            total *= 10
            total += digit
        return total


class NumberPattern(NamedTuple):
    """A shape's numbers as Python spells them, with # for each digit; None where it has none."""

    with_point: str | None
    with_comma: str | None
    number_format: str | None


class Readings(NamedTuple):
    """The two values that each text of a group may mean; NaN for one that it cannot."""

    is_date: bool
    english: Floats  # with a decimal point, or with the month first
    continental: Floats  # with a decimal comma, or with the day first
    number_format: str | None


def readings_of(group: TextGroup, date1904: bool) -> Readings | None:
    """The numbers or dates that a group's texts may mean, or None if its shape is neither."""
    if pattern := number_pattern(group.shape):
        with_point, with_comma, number_format = pattern
        english = _read_numbers(group, with_point)
        continental = english if with_comma == with_point else _read_numbers(group, with_comma)
        return Readings(False, english, continental, number_format)
    match = date_match(group.shape)
    return _read_dates(group, match, date1904) if match else None


@lru_cache(1024)
def number_pattern(shape: str) -> NumberPattern | None:
    """How a shape is read as a number, if it is one."""
    bare = shape.strip().removeprefix("'").removesuffix(",-")
    with_point = _template(_compiled(_WITH_POINT).fullmatch(bare))
    if with_point and re.match(_DECIMAL_POINT_MONEY, bare):
        with_comma: str | None = with_point
    else:
        with_comma = _template(_compiled(_WITH_COMMA).fullmatch(bare))
    template = with_point or with_comma
    if template is None:
        return None
    percent = "0.00%" if "." in template else "0%"
    return NumberPattern(with_point, with_comma, percent if "%" in shape else None)


@lru_cache(1024)
def date_match(shape: str) -> re.Match[str] | None:
    """The places of the year, the month and so on in a shape, if it is a date or a time."""
    for pattern in map(_compiled, _DATES_AND_TIMES):
        if match := pattern.fullmatch(shape):
            return match
    return None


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
    count = group.digits.shape[1]
    if plain is None:
        return np.full(count, np.nan)
    template = np.frombuffer(f"{plain},".encode(), np.uint8)
    spelled = np.tile(template, (count, 1))
    spelled.T[template == ord("#")] = group.digits + np.uint8(ord("0"))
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
        return group.integers(*match.span(name)) if name in parts else np.array([absent])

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
