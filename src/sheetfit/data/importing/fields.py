"""The fields of a CSV file as cell values: numbers, dates, logicals, errors and text."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.importing.delimited import SEPARATORS, Fields
from sheetfit.data.text_values.ambiguous_values import Doubt
from sheetfit.data.text_values.text_columns import TextColumn, ambiguity, conventions_of, unanimous
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, cell_name, column_letters
from sheetfit.formula.user_input.strings import Strings
from sheetfit.values import BLANK, Boxed, Error, Mask, Texts, Value

_WORDS: dict[str, Value] = {"": None, "TRUE": True, "FALSE": False, **{e.value: e for e in Error}}
_MARKS = {".": "a decimal point", ",": "a decimal comma"}


class Cells(NamedTuple):
    values: Boxed  # shaped (rows, columns)
    formats: list[dict[str, Mask]]  # for each column, which rows each number format is for
    notes: list[str]
    doubts: list[Doubt]  # for each column with ambiguous text that was left as it is


class _Habits(NamedTuple):
    mark: str | None
    day_first: bool | None


def convert(
    fields: Fields, name: str, into: Workbook, locale: str | None, as_text: Collection[int] = ()
) -> Cells:
    """Each field stays in its row and column. `as_text` counts columns from 0."""
    height, width = len(fields.widths), int(fields.widths.max(initial=0))
    columns = [fields.column(place) for place in range(width)]
    parsed = {
        place: TextColumn(texts, into.date1904)
        for place, texts in enumerate(columns)
        if place not in as_text
    }
    codes = [place for place, column in parsed.items() if _holds_codes(columns[place], column)]
    parsed = {place: column for place, column in parsed.items() if place not in codes}
    figures = {p: column for p, column in parsed.items() if _holds_figures(columns[p], column)}
    habits = _habits(fields, figures, locale)

    values = np.full((width, height), np.nan)
    formats: list[dict[str, Mask]] = [{} for _ in columns]
    doubts = []
    for place, column in parsed.items():
        reading = column.read(*habits)
        values[place] = reading.values
        converted = ~np.isnan(reading.values)
        formats[place] = {
            code: chosen
            for code, rows in column.formats.items()
            if (chosen := rows & converted).any()
        }
        if reading.ambiguous:
            doubts.append(_doubt(columns[place], reading.ambiguous, place + 1, name))
    for place, texts in enumerate(columns):
        _box_the_rest(
            values[place], texts, into.texts, f"column {column_letters(place + 1)} of {name}"
        )
    notes = [_how_read(fields, name, habits), *_conversions(figures, formats, codes, habits)]
    return Cells(values.T, formats, notes, doubts)


def _doubt(texts: Strings, rows: list[int], column: int, name: str) -> Doubt:
    area = Area(rows[0] + 1, column, rows[-1] + 1, column)
    return Doubt(area, ambiguity(texts.at(rows[:1])[0], f"{cell_name(area.top, column)} of {name}"))


def _holds_codes(texts: Strings, column: TextColumn) -> bool:
    """Whole numbers, of which some would lose a leading zero or a sixteenth digit."""
    return column.has_codes and not any(
        re.search(r"\d[.,]\d", text) for text in texts.at(column.is_parsed)
    )


def _holds_figures(texts: Strings, column: TextColumn) -> bool:
    """Mostly numbers or dates. A stray "1.2" among remarks says nothing of the writer's habits."""
    return bool(2 * column.is_parsed.sum() >= np.count_nonzero(texts.lengths))


def _habits(fields: Fields, figures: dict[int, TextColumn], locale: str | None) -> _Habits:
    """What the file shows comes before the locale, which is also the language of formulas."""
    mark, day_first = conventions_of(locale)
    marks = [column.marks for column in figures.values()]
    if fields.separator == "," and not any(marks):
        undecided = (
            fields.column(place).at(column.read(None, True).ambiguous)
            for place, column in figures.items()
        )
        marks = [
            {"." for texts in undecided if "." in "".join(texts)}
        ]  # where commas part the fields
    day_firsts = [column.day_firsts for column in figures.values()]
    return _Habits(unanimous(marks, mark), unanimous(day_firsts, day_first))


def _box_the_rest(values: Boxed, texts: Strings, pool: Texts, where: str) -> None:
    rows = np.flatnonzero(np.isnan(values) & (texts.lengths > 0))
    values[texts.lengths == 0] = BLANK
    rest = texts.at(rows)
    if texts.lengths.max(initial=0) > limits.TEXT_LENGTH:
        raise SheetfitError(
            f"{where} holds a text of more than {limits.TEXT_LENGTH:,} characters, which no cell "
            "can hold; shorten it"
        )
    boxed = {text: pool.box(_WORDS.get(text.strip().upper(), text)) for text in dict.fromkeys(rest)}
    values[rows] = np.fromiter(map(boxed.__getitem__, rest), float, len(rest))


def _how_read(fields: Fields, name: str, habits: _Habits) -> str:
    note = f"Read {name} as {fields.encoding} text"
    if fields.separator:
        note += f" separated by {SEPARATORS.get(fields.separator, repr(fields.separator))}"
    return note + (f", with {_MARKS[habits.mark]}" if habits.mark else "")


def _conversions(
    figures: dict[int, TextColumn],
    formats: list[dict[str, Mask]],
    codes: list[int],
    habits: _Habits,
) -> list[str]:
    dated = [place for place, column in figures.items() if formats[place] and column.is_date.any()]
    orders = {place: unanimous([figures[place].day_firsts], habits.day_first) for place in dated}
    two_way = [
        place for place in dated if figures[place].day_firsts or figures[place].read().ambiguous
    ]
    kinds = {
        "Read as dates or times": [place for place in dated if place not in two_way],
        "Read as dates with the day first": [p for p in two_way if orders[p] is True],
        "Read as dates with the month first": [p for p in two_way if orders[p] is False],
        "Read as percentages, so 5% is 0.05": [p for p in figures if "%" in "".join(formats[p])],
        "Kept as text, for their leading zeros or many digits": codes,
    }
    return [f"{kind}: {_listed(places)}" for kind, places in kinds.items() if places]


def _listed(places: list[int]) -> str:
    letters = ", ".join(column_letters(place + 1) for place in places[:10])
    return f"column{'s' * (len(places) > 1)} {letters}{' and more' * (len(places) > 10)}"
