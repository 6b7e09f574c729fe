"""A constant that a person types. What looks like a number or a date never becomes text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.formula.coercion import Moment, read_amount, read_moment
from sheetfit.formula.locales import ENGLISH, Locale
from sheetfit.limits import TEXT_LENGTH
from sheetfit.values import Value

_UNIT = r"(?:[$€£]|kr\.?)"
_NUMERIC = rf"[-+( ]*{_UNIT}?[- ]*[.,]?\d[-\d.,/: ]*(?:[eE][-+]?\d+)? *(?:%|{_UNIT})?\)?"
_AS_TEXT = "or start with ' to make it text"


class TypedConstant(NamedTuple):
    value: Value  # None clears the cell
    number_format: str | None = None  # for dates, times, percentages and money


def looks_numeric(text: str) -> bool:
    return len(text) < 256 and bool(re.fullmatch(_NUMERIC, _plain(text)))


def read_constant(text: str, locales: Sequence[Locale], date1904: bool = False) -> TypedConstant:
    """`locales` are those that it may be in."""
    if len(text.removeprefix("'")) > TEXT_LENGTH:
        raise SheetfitError(f"a cell holds at most {TEXT_LENGTH:,} characters; shorten the text")
    if not text or text.startswith("'"):
        return TypedConstant(text[1:] if text else None)
    plain = _plain(text)
    if (word := _word(plain.upper(), locales)) is not None:
        return TypedConstant(word)
    marks = {locale.decimal for locale in locales}
    if constant := (looks_numeric(text) and _amount(plain, marks)) or _date(plain, marks, date1904):
        return constant
    if looks_numeric(text):
        language = f" in {locales[0].language}" if len(marks) == 1 else ""
        raise SheetfitError(f"{plain} is not a number or a date{language}; correct it, {_AS_TEXT}")
    return TypedConstant(text)


def _plain(text: str) -> str:
    return re.sub(r"\s", " ", text.strip()).replace("\u2212", "-")


def _word(word: str, locales: Sequence[Locale]) -> Value:
    """An error or a logical. `Sand` is TRUE only where the language is known to be Danish."""
    meanings = {locale.logicals.get(word) for locale in locales}
    if word.startswith("#"):
        return next((locale.errors[word] for locale in locales if word in locale.errors), None)
    return ENGLISH.logicals.get(word, meanings.pop() if len(meanings) == 1 else None)


def _amount(text: str, marks: set[str]) -> TypedConstant | None:
    unit = re.search(_UNIT, text)
    bare = re.sub(r"(?<=\d) (?=\d{3}(?![\d/]))", "", re.sub(_UNIT, "", text, count=1))
    with_point = read_amount(bare)
    with_comma = read_amount(bare.translate({44: ".", 46: ","}))
    if "," in marks and with_comma is not None and with_comma != with_point:
        number = _with_comma_possible(text, with_point, with_comma, marks)
    elif with_point is None:
        return None
    else:
        number = with_point
    if "%" in text:
        return TypedConstant(number, "0%" if round(number * 100, 9).is_integer() else "0.00%")
    if unit:
        shown = f'"{unit[0]}"'
        return TypedConstant(
            number, f"#,##0.00 {shown}" if text.endswith(unit[0]) else f"{shown}#,##0.00"
        )
    return TypedConstant(number)


def _with_comma_possible(text: str, point: float | None, comma: float, marks: set[str]) -> float:
    if point is not None and "," not in text:
        # A point marks thousands only before three digits, and English comes first.
        if "." in marks or not re.search(r"(?<!\d)[1-9]\d{0,2}\.\d{3}(?!\d)", text):
            return point
        raise SheetfitError(f"{text} can be read two ways; leave out the point, or use a comma")
    if "." in marks:
        other = "" if point is None else f"or --locale en if it is {point:.15g}, "
        cure = f"add --locale nb (or your own) if it is {comma:.15g}, {other}{_AS_TEXT}"
        raise SheetfitError(f"{text} is ambiguous; {cure}")
    return comma


def _date(text: str, marks: set[str], date1904: bool) -> TypedConstant | None:
    """Of the supported locales, those with a decimal comma put the day first."""
    if dotted := re.match(r"(\d\d?)\.(\d\d?)\.(?=\d\d)", text):
        text, marks = f"{dotted[1]}/{dotted[2]}/{text[dotted.end() :]}", {","}
    if not re.search(r"\d{4}|\d:\d|\d *[AaPp][Mm]|\d[-/]\w+[-/]\d", text):
        return None  # Excel would supply this year to `1/2` and `mar1`, which is seldom meant
    moments = {read_moment(text, date1904, day_first=mark == ",") for mark in marks}
    if len(moments) > 1:
        cure = "write it as year-month-day, or add --locale"
        raise SheetfitError(f"{text} can be read with the day or the month first; {cure}")
    moment = moments.pop()
    return moment and TypedConstant(moment.serial, _date_format(moment))


def _date_format(moment: Moment) -> str:
    if moment.time is None:
        return "yyyy-mm-dd"
    seconds = ":ss" if round(moment.time * 86_400) % 60 else ""
    if moment.day is None:
        return ("[h]:mm" if moment.time >= 1 else "hh:mm") + seconds
    return "yyyy-mm-dd hh:mm" + seconds
