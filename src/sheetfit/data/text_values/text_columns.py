"""Numbers and dates spelled as text, read a column at a time.

"1,234" and "01/02/2024" can each be read two ways. The rest of the column settles which, or else
the rest of the file or the user's locale. What nothing settles is not guessed.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.constants import locale_advice
from sheetfit.formula.user_input.patterns import groups_of, readings_of
from sheetfit.formula.user_input.strings import Strings
from sheetfit.values import Floats, Mask

_Convention = TypeVar("_Convention", str, bool)
_SCALES = (1e3, 1e4, 1e5, 1e6)  # a lone amount of this size, as in "1000 kr", is a unit
# Other regions of English, such as en-GB, put the day first.
_MONTH_FIRST_LOCALES = ("en", "en-us", "zh", "zh-tw")


class Conventions(NamedTuple):
    """How a writer spells numbers and dates; None where that is not known."""

    mark: str | None  # the decimal mark
    day_first: bool | None


class ColumnValues(NamedTuple):
    """The numbers and dates that a column of texts is read as."""

    values: Floats  # NaN where a text is no number or date
    ambiguous: list[int]  # the places of texts that can be read two ways; they are NaN too
    is_date: bool


class TextColumn:
    """A column of texts with both readings of each, and the conventions that they reveal.

    `marks` and `day_firsts` hold the decimal marks and date orders that some text requires.
    """

    def __init__(self, texts: Sequence[str] | Strings, date1904: bool = False) -> None:
        english, continental = np.full(len(texts), np.nan), np.full(len(texts), np.nan)
        self._english, self._continental = english, continental
        self.is_date = np.zeros(len(texts), bool)
        self.formats: dict[str, np.ndarray] = {}  # which texts each number format is for
        self.has_codes = False  # such as 007, or more digits than a double holds
        amounts = []
        for group in groups_of(texts if isinstance(texts, Strings) else Strings.of(texts)):
            self.has_codes |= bool(re.fullmatch(r" *(0\d+|\d{16,}) *", group.shape))
            if (found := readings_of(group, date1904)) is None:
                continue
            english[group.places], continental[group.places] = found.english, found.continental
            if found.is_date:
                self.is_date[group.places] = True
            if found.number_format:
                chosen = self.formats.setdefault(found.number_format, np.zeros(len(texts), bool))
                chosen[group.places] = True
            if not found.is_date and group.shape.strip()[-1].isalpha():
                amounts.append(group.places)
        if sum(map(len, amounts)) == 1 and english[amounts[0]] in _SCALES:
            english[amounts[0]] = continental[amounts[0]] = np.nan
        months = self.formats.get("yyyy-mm")
        if months is not None and np.isnan(english[months]).any():
            english[months] = continental[months] = np.nan  # 2011-12, 2012-13 are seasons
        is_english, is_continental = ~np.isnan(english), ~np.isnan(continental)
        self.is_parsed = is_english | is_continental
        only = (is_english & ~is_continental, is_continental & ~is_english)
        self.marks = {mark for mark, rows in zip(".,", only) if (rows & ~self.is_date).any()}
        self.day_firsts = {d for d, rows in zip((False, True), only) if (rows & self.is_date).any()}

    def read(self, mark: str | None = None, day_first: bool | None = None) -> ColumnValues:
        """The column's values. The conventions given count only where it reveals none itself."""
        mark, day_first = unanimous([self.marks], mark), unanimous([self.day_firsts], day_first)
        english, continental, is_parsed = self._english, self._continental, self.is_parsed
        is_continental = self._by_kind(day_first is True, mark == ",")
        is_continental = (is_continental & ~np.isnan(continental)) | np.isnan(english)
        values: Floats = np.where(is_continental, continental, english)
        is_open = self._by_kind(day_first is None, mark is None)
        ambiguous = is_open & ((english < continental) | (english > continental))
        values[ambiguous] = np.nan
        is_date = bool(2 * np.count_nonzero(self.is_date & is_parsed) > np.count_nonzero(is_parsed))
        return ColumnValues(values, np.flatnonzero(ambiguous).tolist(), is_date)

    def _by_kind(self, for_dates: bool, for_numbers: bool) -> Mask:
        if for_dates == for_numbers:
            return np.full(len(self.is_date), for_dates)
        return self.is_date if for_dates else ~self.is_date


def read_column(
    texts: Sequence[str],
    mark: str | None = None,
    day_first: bool | None = None,
    date1904: bool = False,
) -> ColumnValues:
    """The values of some texts. `mark` is the decimal mark to assume if they reveal none."""
    return TextColumn(texts, date1904).read(mark, day_first)


def unanimous(
    found: Iterable[set[_Convention]], default: _Convention | None = None
) -> _Convention | None:
    """The one convention that all the sets hold between them, or else the default."""
    conventions = set[_Convention]().union(*found)
    return conventions.pop() if len(conventions) == 1 else default


def conventions_of(locale: str | None) -> Conventions:
    """A locale's decimal mark, and whether it writes the day before the month."""
    if locale is None:
        return Conventions(None, None)
    month_first = locale.lower().replace("_", "-") in _MONTH_FIRST_LOCALES
    return Conventions(locale_named(locale).decimal, not month_first)


def ambiguity(text: str, where: object) -> SheetfitError:
    """The refusal of a text that `ColumnValues.ambiguous` lists, in the cell `where`."""
    column = TextColumn([text])
    with_point, with_comma = (column.read(mark).values[0] for mark in ".,")
    advice = locale_advice(column.is_date[0], with_point, with_comma)
    return SheetfitError("input.ambiguous_cell", cell=where, text=text.strip(), advice=advice)
