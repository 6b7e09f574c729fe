"""From a finding to its mark: points, feedback and a title, with the teacher's decision on top."""

import re

from sheetfit.grading.answer_key.items import HEADING_SEPARATOR, Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import (
    CORRECT,
    FOLLOW_THROUGH,
    REVIEW,
    TYPED_IN,
    WRONG,
    ItemVerdict,
)
from sheetfit.grading.scoring.marks import Mark
from sheetfit.grading.scoring.overrides import Decision
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import label_key
from sheetfit.xlsx.container.markup import TRUTHS

_MOST_WORDS, _LONGEST = 5, 40  # of a name for a quantity; the second is in bytes
_NUMBER = re.compile(r"(?<![A-Za-z^\d.,])\d+|[.,]\d")  # but not that of R2 or b1
_USUAL_LEVELS = re.compile(r"\b(?:90|95|99|1|5|10)\s?%")
# The signs of a statement, a worked formula or a teacher's note.
_STATEMENT = re.compile(
    r"(?i)[.!。！]$|[<>≈≠≤≥*%]|[=:：]\s*\S|\w\(|是|為|拒絕|顯著|答"
    r"|\b(?:is|are|so|yes|no|not|er|så|ja|nei|ikke|answer|solution|svar|fasit|løsning)\b"
    r"|reject|accept|forkast|behold|signifi[ck]ant|positiv|negativ|strong|sterk|weak|svak"
)


def mark_for(
    attempt: Attempt, item: Item, finding: ItemVerdict, words: Words, with_solution: bool
) -> Mark:
    """The item's points, title and feedback for a finding."""
    key, book = attempt.key, attempt.book
    rule, found = key.rules[item], finding.found
    formula = solution = typed = None
    if found and not item.fit and finding.verdict != CORRECT:
        index = book.cells.index_at(found.sheet, *found.area[:2])
        filled, value = book.formula_at(index), book.texts.unbox(book.raw[index])
        formula = words.formula(filled, *found.area[:2]) if filled else None
        typed = words.constant(value) if found.area.size == 1 else None
    if with_solution and item.formula:
        solution = words.formula(item.formula, *item.address.area[:2])
    share = _share(key, item, finding.verdict)
    return Mark(
        key=item.key,
        found=str(found) if found else None,
        verdict=finding.verdict,
        mistake=finding.mistake,
        points=rule.points * share,
        feedback=words.feedback(finding, formula or typed, earns_all=share == 1),
        max_points=float(rule.points),
        title=rule.title or words.title(item, title_for_student(key, item, book)),
        formula=formula,
        solution=solution,
    )


def overrule(mark: Mark, decision: Decision, key: Key, item: Item, words: Words) -> None:
    """Apply a teacher's decision. Points alone imply a verdict, and a verdict alone its points."""
    points, verdict = decision.points, decision.verdict
    if verdict is None and points is not None:
        if points >= mark.max_points:
            verdict = CORRECT
        else:
            verdict = WRONG if mark.verdict in (CORRECT, REVIEW) else mark.verdict
    if verdict is not None:
        mark.points = mark.max_points * _share(key, item, verdict) if points is None else points
        if verdict != mark.verdict:
            mark.verdict, mark.mistake, mark.feedback = verdict, None, words("say-overridden")
    mark.feedback, mark.overridden = decision.feedback or mark.feedback, True


def _share(key: Key, item: Item, verdict: str) -> float:
    """The share of the item's points that a verdict earns."""
    rule = key.rules[item]
    typed = float(rule.accept_typed or item.is_typed)
    return {CORRECT: 1.0, FOLLOW_THROUGH: rule.follow_through, TYPED_IN: typed}.get(verdict, 0.0)


def title_for_student(key: Key, item: Item, book: IndexedWorkbook) -> str:
    """The parts of an item's title that the student has too, or that only name a quantity.

    Titles come from the words beside the key's answers, and those may be an answer themselves.
    """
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
