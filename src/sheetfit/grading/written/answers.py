"""A student's written answers: the cells and text boxes with words that the exercise lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.alignment import Alignment
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, Side, label_key
from sheetfit.grading.written.model_answers import exercise_words, is_question
from sheetfit.xlsx.charts import text_boxes_in
from sheetfit.xlsx.charts.description import TextBox

_MOST_IN_A_COLUMN = 200  # new texts; nobody writes more, so such a column is data
_LONGEST_LABEL = 40  # bytes, so that a Chinese character counts for about three letters
_SHORTEST_COLUMN = 12  # filled cells under a text that make it a header of data
_ABOVE = Side(-1, 0, 4)  # an answer may leave a few rows under its question


@dataclass
class WrittenAnswer:
    """Words of the student's own, for the teacher to mark."""

    found: str
    question: str
    key_text: str
    text: str
    key: str = ""  # the name that a decision on it has
    points: float | None = None  # None until the teacher has given any
    feedback: str = ""
    item: str | None = None  # the key of the nearest item, if nothing else says what it answers


def written_answers(key: Key, book: IndexedWorkbook) -> list[WrittenAnswer]:
    """The student's own texts, those in text boxes first, each with a name of its own."""
    answers = [*_in_boxes(key, book), *_in_cells(key, book)]
    seen: Counter[str] = Counter()
    for answer in answers:
        seen[answer.found] += 1
        number = f" {seen[answer.found]}" if seen[answer.found] > 1 else ""
        answer.key = f"{answer.found} written{number}"
    return answers


def tie_to_items(
    answers: Iterable[WrittenAnswer], found: Mapping[str, Address], book: IndexedWorkbook
) -> None:
    """Give each answer that has no question the nearest of the items `found` on its sheet."""
    workbook = book.document.workbook
    for answer in answers:
        if answer.question or answer.key_text:
            continue
        with suppress(SheetfitError):  # a chart sheet has no cells
            sheet, cell = workbook.names.locate(answer.found, workbook.sheets[0])
            here = [
                (_gap(cell, at.area), key) for key, at in found.items() if at.sheet == sheet.name
            ]
            answer.item = min(here)[1] if here else None


def _gap(cell: Area, area: Area) -> int:
    """The rows and columns between a cell and an area."""
    down = max(area.top - cell.top, cell.top - area.bottom, 0)
    return down + max(area.left - cell.left, cell.left - area.right, 0)


def _in_cells(key: Key, book: IndexedWorkbook) -> Iterator[WrittenAnswer]:
    """The texts in cells that the exercise lacks, other than data and short labels."""
    own, given = book.labels, exercise_words(key)
    new = [cell for words, places in own.places.items() if words not in given for cell in places]
    if not new:
        return
    columns = dict(zip(new, zip(book.cells.sheets[new].tolist(), book.cells.columns[new].tolist())))
    counts = Counter(columns.values())
    alignment, prompts = Alignment(book, key.book), key.cached(_prompts, lambda: _prompts(key))
    questions: dict[int, str] = {}
    for index in sorted(cell for cell in new if counts[columns[cell]] <= _MOST_IN_A_COLUMN):
        if _is_label(book, index, given):
            continue
        questions[index] = _question(book, index, prompts, questions)
        model = key.book.labels.texts.get(alignment.expected_cell(index), "")
        is_in_place = questions[index] or book.cells.place(index)[0] in key.book.sheet_names
        if not is_in_place or (label_key(model) in given and label_key(model) in own.places):
            model = ""
        yield WrittenAnswer(
            str(book.cells.bounds([index])), questions[index], model, own.texts[index]
        )


def _is_label(book: IndexedWorkbook, index: int, given: frozenset[str]) -> bool:
    """Whether a text is short and names a number, and does not answer a question."""
    labels = book.labels
    before = labels.of(index, BESIDE)
    if len(labels.texts[index].encode()) >= _LONGEST_LABEL or is_question(before):
        return False
    beside, under = (book.is_answerable[labels.next_to(index, side)] for side in (BESIDE, UNDER))
    return bool(beside or (under and label_key(before) not in given))


def _prompts(key: Key) -> frozenset[str]:
    """The exercise's words that may ask for words: all but the labels and headers of data."""
    book, labels = key.book, key.book.labels

    def names_a_number(index: int) -> bool:
        is_label = any(book.is_answerable[labels.next_to(index, side)] for side in (BESIDE, UNDER))
        sheet, row, column = book.cells.place(index)
        below = book.cells.line(Address(sheet, Area.sized(row + 1, column, _SHORTEST_COLUMN, 1)))
        is_header = not book.is_blank[below].any()
        return (is_label or is_header) and not is_question(labels.texts[index])

    names = {words for words, places in labels.places.items() if names_a_number(places[0])}
    return exercise_words(key) - names


def _question(
    book: IndexedWorkbook, index: int, prompts: frozenset[str], questions: dict[int, str]
) -> str:
    """The exercise's words to the left of a text or above it. Further lines share the first's."""
    labels = book.labels
    above = labels.next_to(index, _ABOVE)
    for text in (labels.of(index, BESIDE), labels.texts.get(above, "")):
        if label_key(text) in prompts:
            return text
    return questions.get(above, "")


def _in_boxes(key: Key, book: IndexedWorkbook) -> Iterator[WrittenAnswer]:
    """The text boxes that the exercise lacks, paired in order with the key's own."""
    own = text_boxes_in(book.document)
    if not own:
        return
    theirs = key.cached(text_boxes_in, lambda: text_boxes_in(key.book.document))
    given = exercise_words(key)
    shared = {label_key(box.text) for box in own} & given | {""}
    models = (box.text for box in theirs if label_key(box.text) not in shared)
    for box in own:
        if label_key(box.text) not in shared:
            where = Address(box.sheet, Area.cell(*(box.anchor or (1, 1))[:2]))
            yield WrittenAnswer(str(where), _asked_above(book, box), next(models, ""), box.text)


def _asked_above(book: IndexedWorkbook, box: TextBox) -> str:
    """The question in the cells just above a text box, or to its left, if there is one."""
    if box.anchor is None:
        return ""
    top, left = box.anchor[:2]
    for row in range(top, top - _ABOVE.reach, -1):
        for column in range(left, left - BESIDE.reach, -1):
            text = book.labels.texts.get(book.cells.index_at(box.sheet, row, column), "")
            if is_question(text):
                return text
    return ""
