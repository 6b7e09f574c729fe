"""Reading the key, without the answers that the hand-out already held."""

from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.marker import findings_on
from sheetfit.grading.checking.verdicts import CORRECT, FOLLOW_THROUGH, TYPED_IN
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.xlsx.document import Document


def open_key(
    data: bytes,
    name: str,
    rubric: Rubric,
    handout: bytes | None = None,
    handout_name: str = "handout",
) -> Key:
    """The key. The hand-out is marked against it, and what it has right is not asked."""
    key = Key(data, name, rubric)
    if handout is not None:
        key.handout = IndexedWorkbook(Document.open(handout, rubric.seed, handout_name))
        findings = findings_on(Attempt(key, key.handout))
        held = (CORRECT, FOLLOW_THROUGH, TYPED_IN)
        key.leave_out([i for i, f in findings.items() if f.found and f.verdict in held], "handout")
    return key
