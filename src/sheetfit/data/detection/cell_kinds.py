"""What the cells of a column hold: numbers, numbers as text, words, or nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sheetfit.data.text_values.text_columns import TextColumn
from sheetfit.engine.workbook import Workbook
from sheetfit.values import Boxed, Floats, Mask, is_blank, is_logical, is_number, is_text, payload

# What people type for a value that they do not have.
_PLACEHOLDERS = frozenset(
    {"n/a", "#n/a", "na", "n.a.", "nan", "null", "missing", "mangler", "i/t", "?"}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "\N{HORIZONTAL ELLIPSIS}", ":"}
)


class CellKinds(NamedTuple):
    """Masks of the kinds of cell. One that is in none holds an error, or a word such as "n/a"."""

    blank: Mask  # or nothing but spaces
    numbers: Mask  # also those that are stored as text
    words: Mask  # other text, TRUE and FALSE

    @property
    def is_numeric(self) -> bool:
        """True if there are numbers, and no more words than numbers."""
        return bool(self.numbers.any() and self.numbers.sum() >= self.words.sum())


def classify_cells(workbook: Workbook, cells: Boxed) -> CellKinds:
    """The kind of each cell: blank, number or word."""
    numbers = is_number(cells)
    if numbers.all():
        return CellKinds(~numbers, numbers, ~numbers)
    blank, words = is_blank(cells), is_logical(cells)
    if (text := is_text(cells)).any():
        strings, which = distinct_texts(workbook, cells[text])
        stripped = [string.strip().lower() for string in strings]
        is_parsed = TextColumn(strings, workbook.settings.date1904).is_parsed
        empty = np.array([not text for text in stripped])
        placeholder = np.array([text in _PLACEHOLDERS for text in stripped])
        blank[text], numbers[text] = empty[which], is_parsed[which]
        words[text] = ~(empty | is_parsed | placeholder)[which]
    return CellKinds(blank, numbers, words)


def numbers_in(workbook: Workbook, cells: Boxed) -> Floats:
    """The cells' numbers, also those stored as text that can be read one way only; else NaN."""
    if (numbers := is_number(cells)).all():
        return cells
    values = np.where(numbers, cells, np.nan)
    if (text := is_text(cells)).any():
        strings, which = distinct_texts(workbook, cells[text])
        values[text] = TextColumn(strings, workbook.settings.date1904).read().values[which]
    return values


def distinct_texts(workbook: Workbook, cells: Boxed) -> tuple[list[str], np.ndarray]:
    """The strings of some text cells, each once, and which of them each cell holds."""
    places, which = np.unique(payload(cells), return_inverse=True)
    return [workbook.texts.strings[place] for place in places.tolist()], which


def texts_where(workbook: Workbook, cells: Boxed, test: Callable[[str], object]) -> Mask:
    """A mask of the cells that hold a text that passes the test."""
    chosen = is_text(cells)
    strings, which = distinct_texts(workbook, cells[chosen])
    chosen[chosen] = np.array([bool(test(string)) for string in strings], bool)[which]
    return chosen
