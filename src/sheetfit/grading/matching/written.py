"""Written answers: the cells and text boxes whose words the key does not have."""

from collections.abc import Iterator
from itertools import islice

from sheetfit.formula.address import Address, Area
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.scoring.marks import Written
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, wording
from sheetfit.xlsx.charts import text_boxes_in

_MOST, _LONGEST = 40, 3_000
_LONGEST_LABEL = 40  # bytes, so that a Chinese character counts for about three letters


def written_answers(key: Key, paper: IndexedWorkbook) -> list[Written]:
    return list(islice((*_in_boxes(key, paper), *islice(_in_cells(key, paper), _MOST)), _MOST))


def _in_cells(key: Key, paper: IndexedWorkbook) -> Iterator[Written]:
    own, theirs = paper.labels, key.paper.labels
    whereabouts = Alignment(paper, key.paper)
    new = sorted(
        at for words, places in own.places.items() if words not in theirs.places for at in places
    )
    for index in new[: 50 * _MOST]:
        text, labels = own.texts[index], [own.of(index, side) for side in (BESIDE, UNDER)]
        beside, under = (paper.is_answerable[own.next_to(index, side)] for side in (BESIDE, UNDER))
        is_label = beside or (under and wording(labels[0]) not in theirs.places)
        if is_label and len(text.encode()) < _LONGEST_LABEL:
            continue
        question = next((label for label in labels if wording(label) in theirs.places), "")
        model = theirs.texts.get(whereabouts.expected_cell(index), "")
        model = "" if wording(model) in own.places else model
        yield Written(str(paper.cells.bounds([index])), question, model, text[:_LONGEST])


def _in_boxes(key: Key, paper: IndexedWorkbook) -> Iterator[Written]:
    theirs = key.remembered(text_boxes_in, lambda: text_boxes_in(key.paper.document))
    own = text_boxes_in(paper.document)
    shared = {wording(box.text) for box in theirs} & {wording(box.text) for box in own} | {""}
    models = (box.text for box in theirs if wording(box.text) not in shared)
    for box in own:
        if wording(box.text) not in shared:
            where = Address(box.sheet, Area.cell(*(box.anchor or (1, 1))[:2]))
            yield Written(str(where), "", next(models, ""), box.text[:_LONGEST])
