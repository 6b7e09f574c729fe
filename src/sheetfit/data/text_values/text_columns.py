"""Numbers and dates spelled as text, read a column at a time.

"1,234" and "01/02/2024" can each be read two ways. The rest of the column settles which, or else
the rest of the file or the user's locale. What nothing settles is not guessed.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.patterns import Patterns, groups_of
from sheetfit.formula.user_input.strings import Strings
from sheetfit.values import Floats

_Habit = TypeVar("_Habit", str, bool)
_SCALES = (1e3, 1e4, 1e5, 1e6)
_MONTH_FIRST_LOCALES = ("en", "en-us", "zh", "zh-tw")

_patterns = cache(Patterns)


class Reading(NamedTuple):
    values: Floats  # NaN where a text is no number or date
    ambiguous: list[int]  # the places of texts that can be read two ways; they are NaN too
    number_format: str | None  # for dates, times and percentages
    is_date: bool


class Column:
    """Texts with both of their readings, and what they show of their writer's habits."""

    def __init__(self, texts: Sequence[str] | Strings, date1904: bool = False) -> None:
        self._one_way: Floats = np.full(len(texts), np.nan)
        self._other_way: Floats = self._one_way.copy()
        self.dated = np.zeros(len(texts), bool)
        self.formats: dict[str, np.ndarray] = {}  # which texts each number format is for
        self.has_codes = False  # such as 007, or more digits than a double holds
        amounts = []
        for group in groups_of(texts if isinstance(texts, Strings) else Strings.of(texts)):
            self.has_codes |= bool(re.fullmatch(r" *(0\d+|\d{16,}) *", group.shape))
            if (meaning := _patterns().meaning(group, date1904)) is None:
                continue
            self._one_way[group.places] = meaning.one_way
            self._other_way[group.places] = meaning.other_way
            self.dated[group.places] = meaning.is_date
            if meaning.number_format:
                chosen = self.formats.setdefault(meaning.number_format, np.zeros(len(texts), bool))
                chosen[group.places] = True
            if not meaning.is_date and group.shape.strip()[-1].isalpha():
                amounts.append(group.places)
        if sum(map(len, amounts)) == 1 and self._one_way[amounts[0]] in _SCALES:
            self._one_way[amounts[0]] = self._other_way[amounts[0]] = np.nan  # a unit: "1000 kr"
        months = self.formats.get("yyyy-mm")
        if months is not None and np.isnan(self._one_way[months]).any():
            self._one_way[months] = self._other_way[months] = np.nan  # 2011-12, 2012-13 are seasons
        one, other = ~np.isnan(self._one_way), ~np.isnan(self._other_way)
        self.legible = one | other
        only = (one & ~other, other & ~one)
        self.marks = {mark for mark, way in zip(".,", only) if (way & ~self.dated).any()}
        self.day_firsts = {day for day, way in zip((True, False), only) if (way & self.dated).any()}

    def read(self, mark: str | None = None, day_first: bool | None = None) -> Reading:
        """The habits given count only where the column does not show its own."""
        mark, day_first = settled([self.marks], mark), settled([self.day_firsts], day_first)
        one, other = self._one_way, self._other_way
        takes_other = np.where(self.dated, day_first is False, mark == ",") & ~np.isnan(other)
        values = np.where(takes_other | np.isnan(one), other, one)
        ambiguous = np.where(self.dated, day_first is None, mark is None) & (abs(one - other) > 0)
        values[ambiguous] = np.nan
        half = self.legible.sum() / 2
        formats = [code for code, chosen in self.formats.items() if chosen[self.legible].any()]
        formatted = sum(self.formats[code][self.legible].sum() for code in formats)
        return Reading(
            values,
            np.flatnonzero(ambiguous).tolist(),
            max(formats, key=len) if formatted > half else None,
            bool(self.dated[self.legible].sum() > half),
        )


def read_column(
    texts: Sequence[str],
    mark: str | None = None,
    day_first: bool | None = None,
    date1904: bool = False,
) -> Reading:
    """`mark` is the decimal mark, "." or ",", to assume where the column does not show its own."""
    return Column(texts, date1904).read(mark, day_first)


def settled(shown: Iterable[set[_Habit]], otherwise: _Habit | None) -> _Habit | None:
    """The one habit that is shown, if there is just one."""
    habits = {habit for habits in shown for habit in habits}
    return habits.pop() if len(habits) == 1 else otherwise


def habits_of(locale: str | None) -> tuple[str | None, bool | None]:
    """A locale's decimal mark, and whether it writes the day before the month."""
    if locale is None:
        return None, None
    month_first = locale.lower().replace("_", "-") in _MONTH_FIRST_LOCALES
    return locale_named(locale).decimal, not month_first


def ambiguity(text: str, where: object) -> SheetfitError:
    """The refusal of a text that `Reading.ambiguous` lists, in the cell `where`."""
    column = Column([text])
    if column.dated[0]:
        choice = "--locale nb if the day comes first, or --locale en if the month does"
    else:
        with_point, with_comma = (f"{column.read(mark).values[0]:.15g}" for mark in ".,")
        choice = f"--locale en if it is {with_point}, or --locale nb if it is {with_comma}"
    return SheetfitError(
        f'{where} holds "{text.strip()}", which can be read two ways; add {choice}'
    )
