"""The outcome of grading, as grades.json holds it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar, cast

import orjson

from sheetfit.grading.answer_key.toml_files import VERSION
from sheetfit.grading.checking.verdicts import CORRECT, FOLLOW_THROUGH, REVIEW
from sheetfit.grading.scoring.fingerprints import of_texts
from sheetfit.grading.submissions.collecting import MAY_HOLD_ANSWERS
from sheetfit.grading.submissions.roster import NamingScheme, Student
from sheetfit.grading.written.answers import WrittenAnswer

EXTRA = "extra"  # in place of an item's key: points and a comment for the whole submission
Record = TypeVar("Record")


@dataclass
class AutomaticMark:
    """The mark that sheetfit itself gave an item that the teacher has overruled."""

    verdict: str
    mistake: str | None
    points: float
    feedback: str


@dataclass
class ChangedAnswer:
    """An answer that a resubmission has changed: its verdicts, or its words if it is written."""

    key: str
    title: str
    before: str
    after: str
    is_written: bool = False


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
    why: str = ""  # these cells were taken for the answer
    question: str = ""  # of the rubric, which the item is a part of
    optional: bool = False  # it gets feedback, and no points
    matched_by: list[str] = field(default_factory=list)  # the signs that `why` puts in words
    is_chart: bool = False  # so `found` is only where it lies
    uncalculated: bool = False
    automatic: AutomaticMark | None = None  # set while a decision stands in its place

    @property
    def is_lacking(self) -> bool:
        """Whether it has less than full points, and is not waiting for review."""
        return self.points < self.max_points and self.verdict != REVIEW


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
    naming: str = "plain"  # the platform's scheme that the file's name follows
    data_of: str | None = None  # the student whose hand-out has this file's data
    replaces: str | None = None  # the earlier file, which may have had the same name
    earlier_score: float | None = None
    changes: list[ChangedAnswer] = field(default_factory=list)

    @property
    def sender(self) -> Student:
        return Student(self.student, self.student_id, self.late, NamingScheme[self.naming.upper()])

    @property
    def stem(self) -> str:
        """The path of its feedback within that folder, without a suffix."""
        return str(self.page).partition("/")[2].removesuffix(".html")

    @property
    def may_hold_answers(self) -> bool:
        """Whether it is a spreadsheet or an archive, and not a report or a picture."""
        return self.file.lower().endswith(MAY_HOLD_ANSWERS)

    @property
    def has_mark(self) -> bool:
        """Whether sheetfit or the teacher has marked the file."""
        return not self.error or bool(self.extra_points)

    @property
    def answers(self) -> dict[str, str]:
        """The fingerprints, by the names that decisions have."""
        written = {answer.key: of_texts([answer.text]) for answer in self.written}
        return {mark.key: mark.answer for mark in self.items} | written | {EXTRA: self.extra_answer}

    @property
    def to_review(self) -> list[Mark]:
        return [mark for mark in self.items if mark.verdict == REVIEW]

    @property
    def to_fix(self) -> list[Mark]:
        """The marks that lose points by a fault of their own: mistakes first, and then gaps."""
        lost = [m for m in self.items if m.is_lacking]
        return sorted(lost, key=lambda mark: (mark.verdict == FOLLOW_THROUGH, not mark.found))

    @property
    def in_order(self) -> list[Mark]:
        """The marks that neither need fixing nor wait for the teacher."""
        return [m for m in self.items if not m.is_lacking and m.verdict != REVIEW]

    def may_be_passed_by(self, other: "SubmissionResult") -> bool:
        """True if `other`, which may be this one, can outscore this result once reviewed."""
        undecided = sum(mark.max_points - mark.points for mark in other.to_review)
        return (other.score or 0) + undecided > (self.score or 0)


def best_of(results: Iterable[SubmissionResult]) -> SubmissionResult:
    """The result that counts among a student's files: the marked one with most points."""
    return max(results, key=lambda result: (result.has_mark, result.score or 0.0))


@dataclass
class ItemDescription:
    """One item of the key as grades.json lists it: its title, points and rules."""

    key: str
    title: str
    points: float
    question: str = ""
    optional: bool = False
    # The share of its points that each verdict earns, where that is more than none.
    shares: dict[str, float] = field(default_factory=lambda: {CORRECT: 1.0, FOLLOW_THROUGH: 1.0})


@dataclass
class SharedWork:
    """A trait that some files have in common, and its place in each."""

    text: str
    places: list[str]


@dataclass
class Similarity:
    """A sign of copying. It is for the teacher alone, and changes no mark."""

    files: list[str]
    kind: str  # "identical", "key", "data", "mistakes" or "work"
    evidence: str
    shared: list[SharedWork] = field(default_factory=list)


@dataclass
class Grades:
    """The results of a whole class."""

    key: str
    max_score: float
    items: list[ItemDescription]
    key_faults: list[str]  # why the key does not get full marks, or may mislead
    notes: list[str]
    submissions: list[SubmissionResult]
    version: int = VERSION
    similar: list[Similarity] = field(default_factory=list)
    unmarked: list[str] = field(default_factory=list)  # what in the key earns no points
    key_notes: list[str] = field(default_factory=list)  # those of `notes` that are on the key
    language: str = "en"
    basis: str = ""  # the fingerprint of the key and the settings, which later files must share

    @classmethod
    def from_json(cls, data: bytes) -> "Grades":
        """The grades in a grades.json of any release."""
        grades = cls(**orjson.loads(data))
        grades.items = _rebuilt(ItemDescription, grades.items)
        grades.submissions = _rebuilt(SubmissionResult, grades.submissions)
        grades.similar = _rebuilt(Similarity, grades.similar)
        for similarity in grades.similar:
            similarity.shared = _rebuilt(SharedWork, similarity.shared)
        for result in grades.submissions:
            result.items = _rebuilt(Mark, result.items)
            result.written = _rebuilt(WrittenAnswer, result.written)
            result.changes = _rebuilt(ChangedAnswer, result.changes)
            for mark in result.items:
                if mark.automatic:
                    [mark.automatic] = _rebuilt(AutomaticMark, [mark.automatic])
            for answer in result.written:
                answer.key = answer.key or f"{answer.found} written"
        return grades

    def to_json(self) -> dict[str, object]:
        return dict(orjson.loads(orjson.dumps(self)))


def _rebuilt(kind: Callable[..., Record], parsed: Iterable[object]) -> list[Record]:
    """The dataclasses for a list that still holds JSON objects."""
    return [kind(**cast(Mapping[str, object], fields)) for fields in parsed]
