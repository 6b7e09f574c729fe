"""The teacher's decisions, put on top of sheetfit's own marks. They can be taken off again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sheetfit.grading.checking.verdicts import CORRECT, REVIEW, WRONG
from sheetfit.grading.scoring.marks import (
    EXTRA,
    AutomaticMark,
    ItemDescription,
    Mark,
    SubmissionResult,
)
from sheetfit.grading.scoring.wording import Words


class Decision(NamedTuple):
    """The teacher's decision on one item or written answer of one file."""

    points: float | None = None
    verdict: str | None = None
    feedback: str | None = None
    answer: str | None = None  # the fingerprint of what it was made on, if that is known
    checksum: str | None = None  # of the file that had this answer

    @property
    def ruling(self) -> list[float | str | None]:
        return [self.points, self.verdict, self.feedback]

    def is_on(self, answer: str, checksum: str) -> bool:
        """True if it was made on this answer, or on the very same file."""
        return self.answer in (None, answer) or self.checksum == checksum


def apply_decisions(
    result: SubmissionResult,
    decisions: Mapping[str, Decision],
    items: Sequence[ItemDescription],
    words: Words,
) -> None:
    """Score a result with these decisions, in place of any earlier ones."""
    answers = result.answers if decisions else {}
    known = {key: decisions[key] for key in answers if key in decisions}
    valid = {key: d for key, d in known.items() if d.is_on(answers[key], result.checksum)}
    result.outdated = [key for key in known if key not in valid]
    for mark, item in zip(result.items, items):
        _withdraw(mark)
        if mark.key in valid:
            _overrule(mark, valid[mark.key], item, words)
    for written in result.written:
        decision = valid.get(written.key, Decision())
        written.points, written.feedback = decision.points, decision.feedback or ""
    extra = valid.get(EXTRA, Decision())
    by_hand = [extra.points, *(written.points for written in result.written)]
    result.extra_points = round(float(sum(filter(None, by_hand))), 6)
    result.comment = extra.feedback or ""
    result.uncalculated = any(mark.uncalculated and not mark.overridden for mark in result.items)
    result.score = round(sum(mark.points for mark in result.items) + result.extra_points, 6)
    if result.traceback and not result.has_mark:
        result.score = None


def _withdraw(mark: Mark) -> None:
    """Give a mark back what sheetfit itself found."""
    if own := mark.automatic:
        mark.verdict, mark.mistake = own.verdict, own.mistake
        mark.points, mark.feedback = own.points, own.feedback
        mark.automatic, mark.overridden = None, False


def _overrule(mark: Mark, decision: Decision, item: ItemDescription, words: Words) -> None:
    """Apply a decision. Points alone imply a verdict, and a verdict alone its points."""
    mark.automatic = AutomaticMark(mark.verdict, mark.mistake, mark.points, mark.feedback)
    points, verdict = decision.points, decision.verdict
    if verdict is None and points is not None:
        if points >= mark.max_points:
            verdict = CORRECT
        else:
            verdict = WRONG if mark.verdict in (CORRECT, REVIEW) else mark.verdict
    if verdict is not None:
        earned = mark.max_points * item.shares.get(verdict, 0.0)
        mark.points = earned if points is None else points
        if verdict != mark.verdict:
            mark.verdict, mark.mistake, mark.feedback = verdict, None, words("say-overridden")
    mark.feedback, mark.overridden = decision.feedback or mark.feedback, True
