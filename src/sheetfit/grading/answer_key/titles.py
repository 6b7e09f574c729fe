"""What a student may see of an item's title.

Titles come from the words beside the key's answers, and those may be an answer themselves.
"""

import re

from sheetfit.grading.answer_key.items import HEADING_SEPARATOR, Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import label_key
from sheetfit.xlsx.markup import TRUTHS

_MOST_WORDS, _LONGEST = 5, 40  # of a name for a quantity; the second is in bytes
_NUMBER = re.compile(r"(?<![A-Za-z^\d.,])\d+|[.,]\d")  # but not that of R2 or b1
_USUAL_LEVELS = re.compile(r"\b(?:90|95|99|1|5|10)\s?%")
# The signs of a statement, a worked formula or a teacher's note.
_STATEMENT = re.compile(
    r"(?i)[.!。！]$|[<>≈≠≤≥*%]|[=:：]\s*\S|\w\(|是|為|拒絕|顯著|答"
    r"|\b(?:is|are|so|yes|no|not|er|så|ja|nei|ikke|answer|solution|svar|fasit|løsning)\b"
    r"|reject|accept|forkast|behold|signifi[ck]ant|positiv|negativ|strong|sterk|weak|svak"
)


def title_for_student(key: Key, item: Item, book: IndexedWorkbook) -> str:
    """The parts of the title that the student's own workbook has, or that only name a quantity."""
    own_words = book.labels.places
    if label_key(item.title) in own_words or any(fit.title == item.title for fit in book.fits):
        return item.title
    parts = item.title.split(HEADING_SEPARATOR)
    return HEADING_SEPARATOR.join(
        part for part in parts if label_key(part) in own_words or _is_a_name(key, item, part)
    )


def _is_a_name(key: Key, item: Item, text: str) -> bool:
    """True if a visible text of the key only names a quantity, and gives nothing away."""
    plain = _USUAL_LEVELS.sub("", text).strip()
    is_short = len(plain.split()) <= _MOST_WORDS and len(plain.encode()) <= _LONGEST
    if not is_short or _STATEMENT.search(plain) or _NUMBER.search(plain):
        return False
    places = key.book.labels.places.get(label_key(text), ())
    is_hidden = any(_is_hidden(key, index) for index in places)
    return not is_hidden and item.address.sheet not in key.hidden_sheets


def _is_hidden(key: Key, index: int) -> bool:
    """Whether a cell of the key is in a hidden row or column."""
    name, row, column = key.book.cells.place(index)
    document = key.book.document
    sheet = document.workbook.sheet(name)
    return row in sheet.hidden_rows or any(
        int(span.get("min", 0)) <= column <= int(span.get("max", 0))
        for span in document.frame(sheet).findall("{*}cols/{*}col")
        if span.get("hidden") in TRUTHS
    )
