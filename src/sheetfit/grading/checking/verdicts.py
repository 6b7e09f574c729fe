"""What is found about an item, before it is scored or put into words."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sheetfit.formula.address import Address

CORRECT, FOLLOW_THROUGH, TYPED_IN = "correct", "follow-through", "typed-in"
WRONG, MISSING, REVIEW = "wrong", "missing", "review"
VERDICTS = (CORRECT, FOLLOW_THROUGH, TYPED_IN, WRONG, MISSING, REVIEW)


class ItemVerdict(NamedTuple):
    """An item's verdict, with the cells that were found and the reason."""

    verdict: str
    found: Address | None = None
    mistake: str | None = None
    reason: str = ""  # names a sentence of feedback that says more than the verdict's own
    details: Mapping[str, object] = {}  # what that sentence quotes
    signs: tuple[str, ...] = ()  # why `found` was taken for the answer


def best_verdict(findings: Iterable[ItemVerdict]) -> ItemVerdict:
    """The one that serves the student best."""
    order = (CORRECT, FOLLOW_THROUGH, REVIEW, TYPED_IN, WRONG, MISSING)
    return min(findings, key=lambda finding: order.index(finding.verdict))
