"""Typed constants. What looks like a number or a date never becomes text.

A typed text is read by the same patterns as a field of a CSV file.
"""

import re
from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from sheetfit.errors import SheetfitError
from sheetfit.formula.coercion import read_amount, read_moment
from sheetfit.formula.locales import ENGLISH, Locale
from sheetfit.formula.user_input.patterns import CURRENCY, LOOKALIKES, TextGroup, readings_of
from sheetfit.i18n.messages import Message
from sheetfit.limits import TEXT_LENGTH
from sheetfit.values import Value

_NUMERIC = rf"[-+( ]*{CURRENCY}?[- ]*[.,]?\d[-\d.,/: ]*(?:[eE][-+]?\d+)? *(?:%|{CURRENCY})?\)?"
_PLAIN = r"-?[0-9]{1,15}(?:\.(?![0-9]{3}$)[0-9]+)?"  # the same in every locale, unlike 1.234
_LONGEST_NUMBER = 255  # characters; it bounds the time that matching takes


class TypedConstant(NamedTuple):
    """A cell's value as it was typed, with the number format that its spelling implies."""

    value: Value  # None clears the cell
    number_format: str | None = None  # for dates, times, percentages and money


class _Choices(NamedTuple):
    """The numbers that one typed text may mean. A reading that it does not have is NaN."""

    is_date: bool
    english: float  # with a decimal point, or with the month first
    continental: float  # with a decimal comma, or with the day first
    number_format: str | None


def read_number(text: str, locale: Locale | None = None, date1904: bool = False) -> float:
    """The number or date serial in an option's text, such as `12,5`, `5 %` or `5 mai 2024`.

    The locale settles a text with two readings. Without one, `1.234` is English, and `1,234`
    and `01/02/2024` are refused.
    """
    text = _normalised(text)
    choices = _choices(text, date1904)
    if choices is None:
        raise SheetfitError("input.not_a_number", text=text)
    return _choose(text, choices, {locale.decimal} if locale else {".", ","})


def read_constant(
    text: str, locales: Sequence[Locale], date1904: bool = False, is_inferred: bool = False
) -> TypedConstant:
    """The value of a text that is typed into a cell, in any of the locales.

    `is_inferred` says that the user did not name the locale, so it cannot make 1234 of `1.234`.
    """
    if len(text.removeprefix("'")) > TEXT_LENGTH:
        raise SheetfitError("input.text_too_long", limit=TEXT_LENGTH)
    if not text or text.startswith("'"):
        return TypedConstant(text[1:] if text else None)
    plain = _normalised(text)
    if (word := _error_or_logical(plain.upper(), locales)) is not None:
        return TypedConstant(word)
    choices = _choices(plain, date1904)
    if choices is None:
        if looks_numeric(plain):
            raise SheetfitError("input.not_a_constant", text=plain)
        return TypedConstant(text)
    marks = {locale.decimal for locale in locales}
    if not choices.is_date and isnan(choices.english) and "." in marks:
        raise SheetfitError("input.decimal_comma", text=plain, number=f"{choices.continental:.15g}")
    has_two_numbers = not choices.is_date and abs(choices.english - choices.continental) > 0
    if is_inferred and marks == {","} and "," not in plain and has_two_numbers:
        raise SheetfitError("input.point_in_number", text=plain)
    number = _choose(plain, choices, marks)
    return TypedConstant(number, _number_format(plain, number, choices))


def looks_numeric(text: str) -> bool:
    """True if the text has only the characters of a number, an amount, a date or a time."""
    return len(text) <= _LONGEST_NUMBER and bool(re.fullmatch(_NUMERIC, _normalised(text)))


def locale_advice(is_date: bool, with_point: float, with_comma: float) -> Message:
    """The advice to name a locale, for a text with two readings."""
    if is_date:
        return Message("input.choose_date_order")
    return Message("input.choose_mark", point=f"{with_point:.15g}", comma=f"{with_comma:.15g}")


def _normalised(text: str) -> str:
    return re.sub(r"\s", " ", text.translate(LOOKALIKES)).strip()


def _error_or_logical(word: str, locales: Sequence[Locale]) -> Value:
    """The error or logical that a word names. `Sand` is TRUE only if Danish is certain."""
    if word.startswith("#"):
        return next((locale.errors[word] for locale in locales if word in locale.errors), None)
    meanings = {locale.logicals.get(word) for locale in locales}
    return ENGLISH.logicals.get(word, meanings.pop() if len(meanings) == 1 else None)


def _choices(text: str, date1904: bool) -> _Choices | None:
    """The readings of a text, or None if it is no number or date."""
    if len(text) > _LONGEST_NUMBER or not re.search(r"\d", text):
        return None
    if re.fullmatch(_PLAIN, text):
        return _Choices(False, float(text) + 0.0, float(text) + 0.0, None)
    if found := readings_of(TextGroup.of(text), date1904):
        english, continental = float(found.english[0]), float(found.continental[0])
        choices = _Choices(found.is_date, english, continental, found.number_format)
    else:
        choices = _excel_shorthand(text, date1904)
    return None if isnan(choices.english) and isnan(choices.continental) else choices


def _excel_shorthand(text: str, date1904: bool) -> _Choices:
    """The readings of what Excel takes when typed but a file rarely means: `1 1/2`, `1-2-24`."""
    nan = float("nan")
    if (amount := read_amount(text)) is not None:
        return _Choices(False, amount, amount, None)
    dotted = re.sub(r"^(\d\d?)\.(\d\d?)\.(?=\d\d)", r"\1/\2/", text)  # the day always comes first
    moments = [read_moment(dotted, date1904, day_first=first) for first in (dotted != text, True)]
    found = moments[0] or moments[1]
    # Excel would supply this year to `1/2` and `mar1`, which is seldom meant.
    if not found or not re.search(r"\d{4}|\d:\d|\d *[AaPp][Mm]|\d[-/]\w+[-/]\d", dotted):
        return _Choices(True, nan, nan, None)
    number_format = "yyyy-mm-dd"
    if found.time is not None:
        number_format = "[h]:mm:ss" if found.day is None else "yyyy-mm-dd hh:mm:ss"
    english, continental = (moment.serial if moment else nan for moment in moments)
    return _Choices(True, english, continental, number_format)


def _choose(text: str, choices: _Choices, marks: set[str]) -> float:
    """The reading that suits the possible decimal marks. A comma goes with the day first."""
    is_date, english, continental, _ = choices
    if isnan(english) or isnan(continental):
        return continental if isnan(english) else english
    if marks == {","}:
        return continental
    if marks == {"."} or english == continental or not (is_date or "," in text):
        return english
    advice = locale_advice(is_date, english, continental)
    raise SheetfitError("input.ambiguous", text=text, advice=advice)


def _number_format(text: str, number: float, choices: _Choices) -> str | None:
    if choices.is_date:
        return str(choices.number_format).replace("[h]", "hh" if number < 1 else "[h]")
    if "%" in text:
        return "0%" if round(number * 100, 9).is_integer() else "0.00%"
    if unit := re.search(CURRENCY, text):
        return f'#,##0.00 "{unit[0]}"' if text.endswith(unit[0]) else f'"{unit[0]}"#,##0.00'
    return None
