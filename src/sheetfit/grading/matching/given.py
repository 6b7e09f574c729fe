"""The student's counterparts of the key's given numbers, such as the x to predict at."""

from typing import NamedTuple

import numpy as np

from sheetfit.grading.answer_key.items import label_of
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER
from sheetfit.grading.workbook.scenario import Working
from sheetfit.values import Floats, Mask, is_number

_MOST = 300


class Given(NamedTuple):
    cells: Mask  # where the student has typed them
    others: dict[int, Floats]  # for each of the key's cells that the student has otherwise
    differ: bool


def given_numbers(key: Key, working: Working, whereabouts: Alignment, data: Mask) -> Given:
    paper = working.paper
    cells, others, differ = np.zeros_like(data), {}, False
    answers = key.paper.mask(item.address for item in key.items if item.is_typed)
    for index in [index for index in key.inputs.given[:_MOST] if not answers[index]]:
        words, side = key.remembered(index, lambda: label_of(key.paper, np.array([index])))  # noqa: B023
        sides = (side, UNDER if side == BESIDE else BESIDE)
        named = [at for way in sides for at in paper.labels.labelled(words, way)]
        named = [at for at in named if is_number(paper.values[at : at + 1]).all() and not data[at]]
        found = named[0] if named else whereabouts.expected_cell(index)
        if data[found] or not (named or _stands_in(paper, found, key.paper.values[index], data)):
            continue
        values = working.values[:, found]
        is_same = np.allclose(values, key.paper.values[index], 1e-12, 0)
        if not is_same and is_number(values).all():
            others[index] = values
            differ |= bool(named and paper.is_typed[found] and key.is_given(index))
        cells[found] = paper.is_typed[found] and (is_same or bool(named))
    return Given(cells, others, differ)


def _stands_in(paper: IndexedWorkbook, found: int, wanted: float, data: Mask) -> bool:
    """Another number in its place does not, if the student uses the key's own from elsewhere."""
    if not paper.is_typed[found] or paper.values[found] == wanted:
        return bool(paper.is_typed[found])
    return not (paper.is_typed & paper.is_read & ~data & (paper.values == wanted)).any()
