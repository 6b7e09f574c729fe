"""From a finding to its mark: points, feedback and a title, with the teacher's decision on top."""

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.verdicts import (
    CORRECT,
    FOLLOW_THROUGH,
    TYPED_IN,
    ItemVerdict,
)
from sheetfit.grading.scoring.marks import Mark
from sheetfit.grading.scoring.titles import title_for
from sheetfit.grading.scoring.wording import Words


def mark_for(
    attempt: Attempt, item: Item, finding: ItemVerdict, words: Words, with_solution: bool
) -> Mark:
    """The item's points, title and feedback for a finding."""
    key, book = attempt.key, attempt.book
    rule, found = key.rules[item], finding.found
    formula = solution = typed = None
    if found and item.kind == "cells" and finding.verdict != CORRECT:
        index = book.cells.index_at(found.sheet, *found.area[:2])
        filled, value = book.formula_at(index), book.texts.unbox(book.raw[index])
        formula = words.formula(filled, *found.area[:2]) if filled else None
        typed = words.constant(value) if found.area.size == 1 else None
    if with_solution and item.formula:
        solution = words.formula(item.formula, *item.address.area[:2])
    earned = share(key, item, finding.verdict)
    return Mark(
        key=item.key,
        found=str(found) if found else None,
        verdict=finding.verdict,
        mistake=finding.mistake,
        points=key.points[item] * earned,
        feedback=words.feedback(finding, formula or typed, earns_all=earned == 1),
        max_points=key.points[item],
        title=title_for(key, item, words, book),
        formula=formula,
        solution=solution,
        question=rule.question,
        optional=rule.optional,
        matched_by=list(finding.signs),
        why=words.why(finding),
    )


def unmarked_notes(key: Key, words: Words) -> list[str]:
    """What in the key earns no points, in a sentence for each reason."""
    places: dict[str, list[str]] = {}
    for where, reason in key.unmarked:
        places.setdefault(reason, []).append(where)
    return [words(f"unmarked-{why}", items=words.some(items)) for why, items in places.items()]


def share(key: Key, item: Item, verdict: str) -> float:
    """The share of the item's points that a verdict earns."""
    rule = key.rules[item]
    typed = float(rule.accept_typed or item.is_typed)
    return {CORRECT: 1.0, FOLLOW_THROUGH: rule.follow_through, TYPED_IN: typed}.get(verdict, 0.0)
