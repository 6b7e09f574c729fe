"""Items' titles: the words beside an answer in the key, or else what it works out from what."""

import re

import numpy as np

from sheetfit.formula.tree import Call
from sheetfit.grading.answer_key.items import HEADING_SEPARATOR, Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.matching.lineage import method_of
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import label_key
from sheetfit.grading.workbook.lines import header_of
from sheetfit.xlsx.container.markup import TRUTHS

# The families of functions whose result has a name in the catalogue.
_QUANTITIES = frozenset(
    [
        "AVERAGE",
        "MEDIAN",
        "MIN",
        "MAX",
        "SUM",
        "COUNT",
        "STDEV",
        "VAR",
        "COVAR",
        "CORREL",
        "RSQ",
        "SLOPE",
        "INTERCEPT",
        "FORECAST",
    ]
)
_MOST_NAMES = 3  # of columns in a title
_MOST_WORDS, _LONGEST = 5, 40  # of a name for a quantity; the second is in bytes
_NUMBER = re.compile(r"(?<![A-Za-z^\d.,])\d+|[.,]\d")  # but not that of R2 or b1
_USUAL_LEVELS = re.compile(r"\b(?:90|95|99|1|5|10)\s?%")
# The signs of a statement, a worked formula or a teacher's note.
_STATEMENT = re.compile(
    r"(?i)[.!。！]$|[<>≈≠≤≥*%]|[=:：]\s*\S|\w\(|是|為|拒絕|顯著|答"
    r"|\b(?:is|are|so|yes|no|not|er|så|ja|nei|ikke|answer|solution|svar|fasit|løsning)\b"
    r"|reject|accept|forkast|behold|signifi[ck]ant|positiv|negativ|strong|sterk|weak|svak"
)


def title_for(key: Key, item: Item, words: Words, book: IndexedWorkbook | None = None) -> str:
    """The item's title for the teacher, or for the student who has handed in `book`."""
    if key.rules[item].title:
        return key.rules[item].title
    label = item.title if book is None else _safe_label(key, item, book)
    return words.title(item, label or _description(key, item, words, book))


def _description(key: Key, item: Item, words: Words, book: IndexedWorkbook | None) -> str:
    """What an item is, by the headers of its data, such as "Mean of Price"."""
    headers = key.cached((item, _headers), lambda: _headers(key, item))
    names = [name for name in headers if book is None or _may_show(key, item, name, book)]
    if item.kind != "cells":
        if item.fit and len(names) == len(item.fit.inputs) == 2:
            return words("title-line", y=names[0], x=names[1])
        if item.fit and item.fit.block and names:  # which predictors may be the very question
            return words("title-predictors", y=names[0], count=len(item.fit.block.names))
        return words.listing(names) if names else ""
    if not names:
        return words("title-answer")
    quantity = "result"
    if item.formula and type(tree := trees.bare(item.formula.tree)) is Call:
        family = "+".join(method_of(tree))
        quantity = family.lower() if family in _QUANTITIES else quantity
    return words(f"title-{quantity}", names=words.listing(names))


def _headers(key: Key, item: Item) -> list[str]:
    """The headers of the columns that an item shows or is worked out from, if they are few."""
    book = key.book
    if item.fit:
        return [name for line in item.fit.inputs if (name := header_of(book, line))]
    if item.tool:
        lines = [line for columns in item.tool.inputs for line in columns]
    elif item.chart:
        lines = [series.y for series in item.chart.series if series.y]
    else:
        reads = book.chain(item.indexes).reads
        lines = [line.address for line in key.inputs.series if np.any(reads[line.indexes])]
    names = list(dict.fromkeys(filter(None, (header_of(book, line) for line in lines))))
    return names if len(names) <= _MOST_NAMES else []


def _may_show(key: Key, item: Item, text: str, book: IndexedWorkbook) -> bool:
    return label_key(text) in book.labels.places or _is_a_name(key, item, text)


def _safe_label(key: Key, item: Item, book: IndexedWorkbook) -> str:
    """The parts of an item's title that the student has too, or that only name a quantity.

    Titles come from the words beside the key's answers, and those may be an answer themselves.
    """
    if label_key(item.title) in book.labels.places:
        return item.title
    if any(item.title in (chart.title, *(s.name for s in chart.series)) for chart in book.charts):
        return item.title
    parts = item.title.split(HEADING_SEPARATOR)
    return HEADING_SEPARATOR.join(part for part in parts if _may_show(key, item, part, book))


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
