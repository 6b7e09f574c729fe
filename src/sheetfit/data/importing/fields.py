"""The fields of a CSV file as cell values: numbers, dates, logicals, errors and text."""

import re
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.data.importing.delimited import SEPARATORS, Fields
from sheetfit.data.text_values.ambiguous_values import AmbiguousColumn
from sheetfit.data.text_values.encoded_texts import blocks, decoded
from sheetfit.data.text_values.text_columns import (
    Conventions,
    TextColumn,
    ambiguity,
    conventions_of,
    unanimous,
)
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area, cell_name, column_letters
from sheetfit.i18n.messages import Message
from sheetfit.values import BLANK, Boxed, Error, Mask, Texts, Value
from sheetfit.xlsx.cells.spans import ByteSpans

_WORDS: dict[str, Value] = {"": None, "TRUE": True, "FALSE": False, **{e.value: e for e in Error}}
_COLUMNS_LISTED = 10  # in a note
_ROWS_WORTH_THREADS, _MOST_THREADS = 50_000, 4  # with shorter steps or more threads, they queue


class ImportedCells(NamedTuple):
    """A data file's values, ready to be written to a sheet."""

    values: Boxed  # shaped (rows, columns)
    formats: list[dict[str, Mask]]  # for each column, which rows each number format is for
    notes: list[str]
    doubts: list[AmbiguousColumn]  # for each column with ambiguous text that was left as it is


def convert(
    fields: Fields, name: str, into: Workbook, locale: str | None, as_text: Collection[int] = ()
) -> ImportedCells:
    """The cell values of a CSV file. The columns in `as_text`, counted from 0, stay text."""
    columns = fields.columns()
    height, width = len(fields.widths), len(columns)
    places, date1904 = [p for p in range(width) if p not in as_text], into.settings.date1904
    parsed = dict(zip(places, _parsed([columns[place] for place in places], height, date1904)))
    codes = [place for place, column in parsed.items() if _holds_codes(columns[place], column)]
    parsed = {place: column for place, column in parsed.items() if place not in codes}
    # A stray "1.2" in a column of remarks reveals nothing of the file's conventions.
    numeric = {p: column for p, column in parsed.items() if _is_numeric(columns[p], column)}
    conventions = _file_conventions(columns, fields.separator, numeric, locale)

    values = np.empty((width, height))
    values[[place for place in range(width) if place not in parsed]] = np.nan
    formats: list[dict[str, Mask]] = [{} for _ in columns]
    doubts = []
    for place, column in parsed.items():
        reading = column.read(*conventions)
        values[place] = reading.values
        converted = ~np.isnan(reading.values)
        formatted = {code: rows & converted for code, rows in column.formats.items()}
        formats[place] = {code: rows for code, rows in formatted.items() if rows.any()}
        if reading.ambiguous:
            doubts.append(_ambiguous_cells(columns[place], reading.ambiguous, place + 1, name))
    if fields.texts.lengths.max(initial=0) > limits.TEXT_LENGTH:  # in bytes
        _refuse_long_texts(columns, name)
    for place, texts in enumerate(columns):
        _box_texts(values[place], texts, into.texts)
    notes = [_format_note(fields, name, conventions)]
    notes += _conversion_notes(numeric, formats, codes, conventions)
    return ImportedCells(values.T, formats, notes, doubts)


def _parsed(columns: list[ByteSpans], height: int, date1904: bool) -> list[TextColumn]:
    """The columns' readings. Long ones are read on all cores, since NumPy lets threads run."""
    parse = partial(TextColumn, date1904=date1904)
    if height < _ROWS_WORTH_THREADS:
        return list(map(parse, columns))
    from concurrent.futures import ThreadPoolExecutor

    from sheetfit.parallel import cores

    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as threads:
        return list(threads.map(parse, columns))


def _ambiguous_cells(texts: ByteSpans, rows: list[int], column: int, name: str) -> AmbiguousColumn:
    area = Area(rows[0] + 1, column, rows[-1] + 1, column)
    cell = Message("importing.cell", cell=cell_name(area.top, column), file=name)
    return AmbiguousColumn(area, ambiguity(texts.get(rows[0]).decode(), cell))


def _is_numeric(texts: ByteSpans, column: TextColumn) -> bool:
    """True if at least half of the fields that are not empty are numbers or dates."""
    return bool(2 * np.count_nonzero(column.is_parsed) >= np.count_nonzero(texts.lengths))


def _holds_codes(texts: ByteSpans, column: TextColumn) -> bool:
    """True for whole numbers of which some would lose a leading zero or a sixteenth digit."""
    return column.has_codes and not any(
        re.search(r"\d[.,]\d", text) for text in decoded(texts.pick(column.is_parsed))
    )


def _file_conventions(
    columns: list[ByteSpans],
    separator: str | None,
    numeric: dict[int, TextColumn],
    locale: str | None,
) -> Conventions:
    """The file's decimal mark and date order: what its columns reveal, or else the locale's."""
    mark, day_first = conventions_of(locale)
    marks = [column.marks for column in numeric.values()]
    if separator == "," and not any(marks):
        for place, column in numeric.items():  # beside commas, the point in 1.234 is a decimal one
            if any(b"." in columns[place].get(row) for row in column.read(None, True).ambiguous):
                marks = [{"."}]
    day_firsts = [column.day_firsts for column in numeric.values()]
    return Conventions(unanimous(marks, mark), unanimous(day_firsts, day_first))


def _refuse_long_texts(columns: list[ByteSpans], name: str) -> None:
    limit = limits.TEXT_LENGTH
    for column, texts in enumerate(columns, 1):
        if any(len(text) > limit for text in decoded(texts.pick(texts.lengths > limit))):
            letters = column_letters(column)
            raise SheetfitError("importing.long_text", column=letters, file=name, limit=limit)


def _box_texts(values: Boxed, texts: ByteSpans, pool: Texts) -> None:
    """Fill in the fields that are no number or date, as blanks, logicals, errors and text."""
    for block in blocks(len(values)):
        rows = np.flatnonzero(np.isnan(values[block])) + block.start
        values[rows] = BLANK
        rows = rows[texts.lengths[rows] > 0]  # texts alone are boxed quicker
        if len(rows):
            distinct, which = texts.pick(rows).distinct()
            words = map(bytes.decode, distinct)
            boxed = pool.box_all(_WORDS.get(word.strip().upper(), word) for word in words)
            values[rows] = boxed.take(which)


def _format_note(fields: Fields, name: str, conventions: Conventions) -> str:
    """The note on the file's encoding, separator and decimal mark."""
    note = Message("importing.read_text", file=name, encoding=fields.encoding)
    if fields.separator:
        separator = repr(fields.separator)
        if fields.separator in SEPARATORS:
            separator = Message(f"importing.{SEPARATORS[fields.separator]}")
        note = Message("importing.separated", note=note, separator=separator)
    if conventions.mark:
        note = Message(
            "importing.point" if conventions.mark == "." else "importing.comma", note=note
        )
    return note


def _conversion_notes(
    numeric: dict[int, TextColumn],
    formats: list[dict[str, Mask]],
    codes: list[int],
    conventions: Conventions,
) -> list[str]:
    """Notes on the columns that were read as dates or percentages, or kept as text."""
    dated = [place for place, column in numeric.items() if formats[place] and column.is_date.any()]
    orders = {
        place: unanimous([numeric[place].day_firsts], conventions.day_first) for place in dated
    }
    two_way = [
        place for place in dated if numeric[place].day_firsts or numeric[place].read().ambiguous
    ]
    kinds = {
        "importing.dates": [place for place in dated if place not in two_way],
        "importing.day_first": [p for p in two_way if orders[p] is True],
        "importing.month_first": [p for p in two_way if orders[p] is False],
        "importing.percentages": [p for p in numeric if "%" in "".join(formats[p])],
        "importing.codes": codes,
    }
    return [Message(code, columns=_columns(places)) for code, places in kinds.items() if places]


def _columns(places: list[int]) -> Message:
    letters = ", ".join(column_letters(place + 1) for place in places[:_COLUMNS_LISTED])
    if len(places) > _COLUMNS_LISTED:
        return Message("importing.first_columns", letters=letters)
    return Message("importing.columns" if len(places) > 1 else "importing.column", letters=letters)
