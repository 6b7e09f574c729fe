"""From findings to points and feedback, with the teacher's decisions on top."""

from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.titles import title_for_student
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
from sheetfit.grading.wording import Words
from sheetfit.grading.workbook.indexed import IndexedWorkbook


def mark_for(
    key: Key,
    item: Item,
    finding: ItemVerdict,
    book: IndexedWorkbook,
    words: Words,
    with_solution: bool,
) -> Mark:
    """The item's points, title and feedback for a finding."""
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
