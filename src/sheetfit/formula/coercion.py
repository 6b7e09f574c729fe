"""Excel's conversions between numbers and text, by default as they are in the United States."""

import re
import sys
from datetime import date
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

from sheetfit.formula.dates import DAY_SECONDS, MONTHS, day_serial
from sheetfit.formula.regions import UNITED_STATES, Region

# These are compiled when first used, as most workbooks never need them.
_NUMBER = r"""(?ax)
    (?P<before>[-+($€%\ ]{0,6})
    (?: (?P<digits>(?:\d+(?:,\d{3,})*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<whole>\d{1,15})\ +(?P<top>\d{1,5})/(?P<bottom>\d{1,5}) )
    (?P<after>[)%€\ ]{0,6})"""
_CLOCK = r"""(?aix)
    (?:^|(?<=[\ T]))(?P<first>\d{1,4})
    (?:\ *:\ *(?:(?P<second>\d{1,4})(?:\ *:\ *(?P<third>\d{1,4})?)?(?P<fraction>\.\d*)?)?
      |(?=\ [AP]))
    (?:\ *(?P<half>[AP])M?)?$"""
_DATE = r"""(?aix)
    (\d{1,4}(?!\d)|[A-Z]{3,9}) (?:\ *[-/]\ *|\.?\ *) (\d{1,4}(?!\d)|[A-Z]{3,9})
    (?:(?:\ *[-/,]\ *|\.?\ *) (\d{1,4}))?"""
# A lookahead that matches at the start of a text that is surely no number or date.
WORD = rf"(?=(?!(?i:{'|'.join(month[:3] for month in MONTHS)}))[^\W\d_]|[^\d]*+\Z)"
_SAME_EVERYWHERE = rf"[-+]?[0-9]+%?\Z|(?!kr){WORD}"
_LONGEST = 255  # Excel reads no number from a longer text
_SMALLEST = sys.float_info.min  # Excel has no subnormal numbers


class Moment(NamedTuple):
    """A date, a time or both. Whichever was not spelled is None."""

    day: int | None
    time: float | None  # in days

    @property
    def serial(self) -> float:
        return (self.day or 0) + (self.time or 0.0)


def number_to_text(number: float) -> str:
    """A number as `number & ""` gives it: up to 15 digits; an exponent past 20 characters."""
    if 1e-4 <= abs(number) < 1e14 or number == 0:
        return f"{number + 0.0:.15g}"
    digits, exponent = significant_digits(number, 15)
    if abs(exponent) > 98:
        digits, exponent = significant_digits(number, 14)
    if exponent < 0:
        text = "0." + "0" * (-exponent - 1) + digits
    else:
        text = f"{digits[: exponent + 1]:0<{exponent + 1}}.{digits[exponent + 1 :]}".rstrip(".")
    if len(text) > 20:
        text = f"{digits[0]}.{digits[1:]}".rstrip(".") + f"E{exponent:+03}"
    return "-" + text if number < 0 else text


def significant_digits(number: float, count: int = 15) -> tuple[str, int]:
    """A number's digits without trailing zeros, and the power of ten of the first."""
    mantissa, exponent = f"{abs(number):.{count - 1}e}".split("e")
    return mantissa.replace(".", "").rstrip("0"), int(exponent)


@lru_cache(maxsize=4096)
def text_to_number(
    text: str, date1904: bool = False, region: Region = UNITED_STATES
) -> float | None:
    """The number that arithmetic and VALUE make of a text, or None where they give #VALUE!."""
    text = region.as_american(text)
    number = read_amount(text)
    if number is None and (moment := read_moment(text, date1904, region.day_first)):
        # Unlike a number, a date may not begin with a space.
        return None if text[0] == " " and moment.day is not None else moment.serial
    return number


def may_be_regional(text: str) -> bool:
    """False if `text_to_number` surely gives the same in every region."""
    return re.match(_SAME_EVERYWHERE, text) is None


def read_amount(text: str) -> float | None:
    """The number in a text such as `-1,234.5`, `1E3`, `5%`, `($5)` or `1 1/2`, or None."""
    if len(text) < 20 and text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit():
        return float(text) + 0.0
    match = re.fullmatch(_NUMBER, text.strip(" ")) if len(text) <= _LONGEST else None
    if not match:
        return None
    marks = (match["before"] + "0" + match["after"]).replace(" ", "")
    if not re.fullmatch(r"[-+]?0|\(0\)", re.sub("[$€%]", "", marks, count=1)):
        return None
    if match["digits"]:
        number = float(match["digits"].replace(",", ""))
    elif int(match["bottom"]):
        number = int(match["whole"]) + int(match["top"]) / int(match["bottom"])
    else:
        return None
    if not isfinite(number):
        return None
    if "%" in marks:  # Moving the point keeps 1.1% the same as 0.011, which dividing does not.
        mantissa, _, exponent = repr(number).partition("e")
        number = float(f"{mantissa}e{int(exponent or 0) - 2}")
    if number < _SMALLEST:
        return 0.0
    return -number if "-" in marks or "(" in marks else number


def read_moment(text: str, date1904: bool = False, day_first: bool = False) -> Moment | None:
    """The date and time in a text, or None. Day and month swap if only that makes a date."""
    if len(text) > _LONGEST:
        return None
    text, time = text.strip(" "), None
    if clock := re.search(_CLOCK, text):
        text, time = text[: clock.start()], _time_of_day(clock)
        if time is None:
            return None
        if not text:
            return Moment(None, time)
        text = re.sub(r"(?<=\d)T$|,? +$", "", text)
    match = re.fullmatch(_DATE, text)
    # `1 2` and `1.2.3` are no dates, though `1 Feb` and `Feb. 2` are.
    if not match or re.search(r"^\d+[. ]+\d|^[^A-Za-z]*\d[,. ]+\d", text):
        return None
    candidates = _date_candidates([field for field in match.groups() if field], day_first)
    days = (day_serial(*candidate, date1904) for candidate in candidates)
    return next((Moment(day, time) for day in days if day is not None), None)


def _time_of_day(clock: re.Match[str]) -> float | None:
    """The time in a match of _CLOCK, in days; None if Excel would not accept its fields."""
    hours, minutes, seconds = (int(clock[name] or 0) for name in ("first", "second", "third"))
    if clock["fraction"] not in (None, ".") and not clock["third"]:
        hours, minutes, seconds = 0, hours, minutes
    overflows = (hours > 23) + (minutes > 59) + (seconds > 59)
    if overflows > 1 or (clock["half"] and (overflows or hours > 12)):
        return None
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] in "Pp")
    fraction = float("0" + (clock["fraction"] or ""))
    return (hours * 3600 + minutes * 60 + seconds + fraction) / DAY_SECONDS


def _date_candidates(fields: list[str], day_first: bool) -> list[tuple[int, int, int]]:
    """Each (year, month, day) that two or three fields may mean, the likeliest first."""
    first, second, *rest = fields
    if len(first) == 4 and first.isdigit():
        return [(int(first), _month(second), int(rest[0]) if rest else 1)]
    orders = [(second, first), (first, second)] if day_first else [(first, second), (second, first)]
    year = _year(rest[0]) if rest else date.today().year
    candidates = [(year, _month(month), int(day)) for month, day in orders if day.isdigit()]
    if not rest and second.isdigit():
        candidates.append((_year(second), _month(first), 1))
    return candidates


def _month(field: str) -> int:
    """The number of a month that is given by number or by the start of its name; 0 if unknown."""
    if field.isdigit():
        return int(field)
    return next((n for n, name in enumerate(MONTHS, 1) if name.startswith(field.title())), 0)


def _year(field: str) -> int:
    """The full year: 00 to 29 are in the 2000s, and 30 to 99 in the 1900s."""
    year = int(field)
    return year if len(field) > 2 else year + (2000 if year < 30 else 1900)
