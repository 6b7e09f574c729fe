"""Written answers: the cells and text boxes whose words the key does not have."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sheetfit.formula.address import Address, Area
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, label_key
from sheetfit.xlsx.charts import text_boxes_in

_MOST, _LONGEST = 40, 3_000  # answers, and characters in each: more than a teacher will read
_MOST_SEARCHED = 2_000  # new texts; beyond that they are data
_LONGEST_LABEL = 40  # bytes, so that a Chinese character counts for about three letters


@dataclass
class WrittenAnswer:
    """Words of the student's own, for the teacher to mark."""

    found: str
    question: str
    key_text: str
    text: str


def written_answers(key: Key, book: IndexedWorkbook) -> list[WrittenAnswer]:
    """The student's own texts, those in text boxes first."""
    return list(islice((*_in_boxes(key, book), *islice(_in_cells(key, book), _MOST)), _MOST))


def _in_cells(key: Key, book: IndexedWorkbook) -> Iterator[WrittenAnswer]:
    """The texts in cells that the key lacks, other than short labels."""
    own, theirs = book.labels, key.book.labels
    alignment = Alignment(book, key.book)
    new = sorted(
        cell
        for words, places in own.places.items()
        if words not in theirs.places
        for cell in places
    )
    for index in new[:_MOST_SEARCHED]:
        text, labels = own.texts[index], [own.of(index, side) for side in (BESIDE, UNDER)]
        beside, under = (book.is_answerable[own.next_to(index, side)] for side in (BESIDE, UNDER))
        is_label = beside or (under and label_key(labels[0]) not in theirs.places)
        if is_label and len(text.encode()) < _LONGEST_LABEL:
            continue
        question = next((label for label in labels if label_key(label) in theirs.places), "")
        model = theirs.texts.get(alignment.expected_cell(index), "")
        model = "" if label_key(model) in own.places else model
        yield WrittenAnswer(str(book.cells.bounds([index])), question, model, text[:_LONGEST])


def _in_boxes(key: Key, book: IndexedWorkbook) -> Iterator[WrittenAnswer]:
    """The text boxes that the key lacks, paired in order with the key's own."""
    theirs = key.cached(text_boxes_in, lambda: text_boxes_in(key.book.document))
    own = text_boxes_in(book.document)
    shared = {label_key(box.text) for box in theirs} & {label_key(box.text) for box in own} | {""}
    models = (box.text for box in theirs if label_key(box.text) not in shared)
    for box in own:
        if label_key(box.text) not in shared:
            where = Address(box.sheet, Area.cell(*(box.anchor or (1, 1))[:2]))
            yield WrittenAnswer(str(where), "", next(models, ""), box.text[:_LONGEST])
