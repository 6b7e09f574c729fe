"""Numbers and dates spelled as text, read a column at a time.

"1,234" and "01/02/2024" can each be read two ways. The rest of the column settles which, or else
the rest of the file or the user's locale. What nothing settles is not guessed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from sheetfit.data.text_values.encoded_texts import blocks, encoded
from sheetfit.data.text_values.text_shapes import MOST_DECIMALS, MOST_DIGITS, ShapedTexts
from sheetfit.errors import SheetfitError
from sheetfit.formula.locales import locale_named
from sheetfit.formula.user_input.constants import locale_advice
from sheetfit.formula.user_input.patterns import date_match, number_pattern, readings_of
from sheetfit.values import Floats, Mask
from sheetfit.xlsx.cells.spans import ByteSpans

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


class _Meaning(NamedTuple):
    """What the texts of one shape are."""

    # Most numbers are their digits over a power of ten. There is one for each decimal mark.
    divisors: tuple[float, float] = (np.nan, np.nan)
    number_format: str | None = None
    needs_group: bool = False  # dates, and numbers that are too long or have an exponent
    is_amount: bool = False  # it ends in a currency's name
    is_code: bool = False  # such as 007, or more digits than a double holds


_TEXT, _DATE = _Meaning(), _Meaning(needs_group=True)


class TextColumn:
    """A column of texts with both readings of each, and the conventions that they reveal.

    `marks` and `day_firsts` hold the decimal marks and date orders that some text requires.
    """

    def __init__(self, texts: Sequence[str] | ByteSpans, date1904: bool = False) -> None:
        count = len(texts.starts if isinstance(texts, ByteSpans) else texts)
        english, continental = self._english, self._continental = np.empty((2, count))
        self.is_date, self._is_amount = np.zeros((2, count), bool)
        # Which texts each number format is for.
        self.formats: dict[str, Mask] = defaultdict(lambda: np.zeros(count, bool))
        self.has_codes = False
        if isinstance(texts, ByteSpans) or re.search(r"\d", "".join(texts)):
            spans = texts if isinstance(texts, ByteSpans) else encoded(texts)
            for block in blocks(count):
                self._read_block(ShapedTexts(spans.pick(block)), block, date1904)
        else:  # words, as most headers are
            english[:] = continental[:] = np.nan
        amounts = np.flatnonzero(self._is_amount)
        if len(amounts) == 1 and english[amounts[0]] in _SCALES:
            english[amounts] = continental[amounts] = np.nan
        months = self.formats.get("yyyy-mm")
        if months is not None and np.isnan(english[months]).any():
            english[months] = continental[months] = np.nan  # 2011-12, 2012-13 are seasons
        is_english, is_continental = ~np.isnan(english), ~np.isnan(continental)
        self.is_parsed = is_english | is_continental
        only = (is_english & ~is_continental, is_continental & ~is_english)
        self._only_continental = only[1]
        self._is_two_way = is_english & is_continental & (english != continental)
        self.marks = {mark for mark, rows in zip(".,", only) if (rows & ~self.is_date).any()}
        self.day_firsts = {d for d, rows in zip((False, True), only) if (rows & self.is_date).any()}

    def _read_block(self, texts: ShapedTexts, block: slice, date1904: bool) -> None:
        english, continental = self._english[block], self._continental[block]
        meanings = list(map(_meaning, texts.shapes))
        divisors = np.array([meaning.divisors for meaning in meanings])
        english[:], continental[:] = map(texts.quotients, divisors.T)
        self.has_codes |= any(meaning.is_code for meaning in meanings)
        for code in dict.fromkeys(each.number_format for each in meanings if each.number_format):
            shapes = [shape for shape, each in enumerate(meanings) if each.number_format == code]
            self.formats[code][block] = texts.having(shapes)
        if shapes := [shape for shape, each in enumerate(meanings) if each.is_amount]:
            self._is_amount[block] = texts.having(shapes)
        shapes = [shape for shape, each in enumerate(meanings) if each.needs_group]
        for places, group in texts.groups(shapes):
            found = readings_of(group, date1904)
            assert found
            english[places], continental[places] = found.english, found.continental
            if found.is_date:
                self.is_date[block][places] = True
                self.formats[str(found.number_format)][block][places] = True

    def read(self, mark: str | None = None, day_first: bool | None = None) -> ColumnValues:
        """The column's values. The conventions given count only where it reveals none itself."""
        mark, day_first = unanimous([self.marks], mark), unanimous([self.day_firsts], day_first)
        english, continental, is_parsed = self._english, self._continental, self.is_parsed
        prefers_continental = self._by_kind(day_first is True, mark == ",")
        is_open = self._by_kind(day_first is None, mark is None)
        is_continental = self._only_continental | (self._is_two_way & prefers_continental)
        values = np.where(is_continental, continental, english)
        ambiguous = np.flatnonzero(self._is_two_way & is_open)
        values[ambiguous] = np.nan
        is_date = bool(2 * np.count_nonzero(self.is_date & is_parsed) > np.count_nonzero(is_parsed))
        return ColumnValues(values, ambiguous.tolist(), is_date)

    def _by_kind(self, for_dates: bool, for_numbers: bool) -> Mask:
        if for_dates == for_numbers:
            return np.full(len(self.is_date), for_dates)
        return self.is_date if for_dates else ~self.is_date


@lru_cache(1024)
def _meaning(shape: str) -> _Meaning:
    pattern = number_pattern(shape)
    if pattern is None:
        return _DATE if date_match(shape) else _TEXT
    is_code = re.fullmatch(r" *(0\d+|\d{16,}) *", shape) is not None
    meaning = _Meaning(
        number_format=pattern.number_format, is_amount=shape.strip()[-1].isalpha(), is_code=is_code
    )
    english, continental = _divisor(pattern.with_point), _divisor(pattern.with_comma)
    digits = re.sub("[^09]", "", shape).lstrip("0")
    if english is None or continental is None or len(digits) > MOST_DIGITS:
        return meaning._replace(needs_group=True)
    return meaning._replace(divisors=(english, continental))


def _divisor(template: str | None) -> float | None:
    """What a template's digits are divided by: NaN without a template, None if nothing will do."""
    if template is None:
        return np.nan
    figures, _, exponent = template.lower().partition("e")
    if "#" in exponent:
        return None
    decimals = len(figures.partition(".")[2]) - int(exponent or 0)
    if decimals > MOST_DECIMALS:
        return None
    return float(10**decimals) * (-1 if figures.startswith("-") else 1)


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
