"""The student's counterparts of the key's given numbers, such as the x to predict at."""

from typing import NamedTuple

import numpy as np

from sheetfit.grading.answer_key.items import label_of
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER
from sheetfit.grading.workbook.scenario import Scenario
from sheetfit.stats.tolerances import SAVED_DIGITS
from sheetfit.values import Floats, Mask, is_number

_MOST = 300  # given numbers that are sought; a key with more has tables that were not recognised


class Given(NamedTuple):
    cells: Mask  # where the student has typed them
    others: dict[int, Floats]  # for each of the key's cells that the student has otherwise
    differ: bool


def given_numbers(key: Key, scenario: Scenario, alignment: Alignment, data: Mask) -> Given:
    """Find each given number of the key by its label, or else by its place."""
    book = scenario.book
    cells, others, differ = np.zeros_like(data), {}, False
    answers = key.book.mask(item.address for item in key.items if item.is_typed)
    for index in [index for index in key.inputs.given[:_MOST] if not answers[index]]:
        words, side = key.cached(index, lambda: label_of(key.book, np.array([index])))  # noqa: B023
        sides = (side, UNDER if side == BESIDE else BESIDE)
        named = [at for way in sides for at in book.labels.labelled(words, way)]
        named = [at for at in named if is_number(book.values[at : at + 1]).all() and not data[at]]
        found = named[0] if named else alignment.expected_cell(index)
        if data[found] or not (named or _is_counterpart(book, found, key.book.values[index], data)):
            continue
        values = scenario.values[:, found]
        is_same = np.allclose(values, key.book.values[index], SAVED_DIGITS, 0)
        if not is_same and is_number(values).all():
            others[index] = values
            differ |= bool(named and book.is_typed[found] and key.is_given(index))
        cells[found] = book.is_typed[found] and (is_same or bool(named))
    return Given(cells, others, differ)


def _is_counterpart(book: IndexedWorkbook, found: int, wanted: float, data: Mask) -> bool:
    """True if a typed cell stands for a given number: equal, or the key's is used nowhere."""
    if not book.is_typed[found] or book.values[found] == wanted:
        return bool(book.is_typed[found])
    return not (book.is_typed & book.is_read & ~data & (book.values == wanted)).any()
