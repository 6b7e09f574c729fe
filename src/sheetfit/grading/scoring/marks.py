"""The outcome of grading, as grades.json holds it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from sheetfit.grading.answer_key.toml_files import VERSION
from sheetfit.grading.checking.verdicts import REVIEW
from sheetfit.grading.matching.written import WrittenAnswer

EXTRA = "extra"  # in place of an item's key: points and a comment for the whole submission


@dataclass
class Mark:
    """One item's verdict, points and feedback, in one submission."""

    key: str
    found: str | None
    verdict: str
    mistake: str | None
    points: float
    feedback: str
    max_points: float
    title: str
    formula: str | None = None  # the student's, in their language, unless it is correct
    solution: str | None = None  # the key's, if the teacher hands solutions out
    overridden: bool = False
    answer: str = ""  # its fingerprint, which a decision is tied to
    question: str = ""  # the rubric's name for it
    optional: bool = False  # it gets feedback, and no points
    matched_by: list[str] = field(default_factory=list)  # the signs that `found` is the answer
    why: str = ""  # those signs in a sentence


@dataclass
class SubmissionResult:
    """The marks and the score of one handed-in file."""

    file: str
    student: str
    score: float | None = 0.0  # None if sheetfit itself failed on the file
    max_score: float = 0.0
    error: str | None = None
    items: list[Mark] = field(default_factory=list)
    student_id: str | None = None  # on the learning platform
    late: bool = False
    own_data: bool = False
    uncalculated: bool = False  # some answer could not be calculated
    written: list[WrittenAnswer] = field(default_factory=list)
    extra_points: float = 0.0  # which the teacher gives by hand; they are in the score
    comment: str = ""
    page: str | None = None  # these two are within the output folder
    marked_copy: str | None = None
    checksum: str = ""  # of the file
    extra_answer: str = ""  # the fingerprint of what is marked by hand
    outdated: list[str] = field(default_factory=list)  # items whose decision is on another answer
    traceback: str | None = None  # of a fault in sheetfit

    @property
    def has_mark(self) -> bool:
        """Whether sheetfit or the teacher has marked the file."""
        return not self.error or bool(self.extra_points)

    @property
    def answers(self) -> dict[str, str]:
        """The fingerprints, by the names that decisions have."""
        return {mark.key: mark.answer for mark in self.items} | {EXTRA: self.extra_answer}

    @property
    def to_review(self) -> list[Mark]:
        return [mark for mark in self.items if mark.verdict == REVIEW]

    def may_be_passed_by(self, other: "SubmissionResult") -> bool:
        """True if `other`, which may be this one, can outscore this result once reviewed."""
        undecided = sum(mark.max_points - mark.points for mark in other.to_review)
        return (other.score or 0) + undecided > (self.score or 0)


def best_of(results: Iterable[SubmissionResult]) -> SubmissionResult:
    """The result that counts among a student's files: the marked one with most points."""
    return max(results, key=lambda result: (result.has_mark, result.score or 0.0))


@dataclass
class Exercise:
    """One item of the key."""

    key: str
    title: str
    points: float


@dataclass
class Grades:
    """The results of a whole class."""

    key: str
    max_score: float
    items: list[Exercise]
    key_faults: list[str]  # why the key does not get full marks, or may mislead
    notes: list[str]
    submissions: list[SubmissionResult]
    version: int = VERSION

    def to_json(self) -> dict[str, object]:
        return dict(orjson.loads(orjson.dumps(self)))
