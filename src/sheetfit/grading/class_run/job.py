"""Marking one submission, as a job. A job holds bytes and no paths, so any machine can do it."""

import math
import threading
import time
import traceback
from collections.abc import Mapping
from typing import NamedTuple

from sheetfit.errors import DEBUG, SheetfitError
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric
from sheetfit.grading.checking.attempt import Attempt
from sheetfit.grading.checking.handouts import open_key
from sheetfit.grading.checking.marker import findings_on
from sheetfit.grading.checking.verdicts import VERDICTS, ItemVerdict
from sheetfit.grading.copying.traits import Profile, profile_of
from sheetfit.grading.output import pages
from sheetfit.grading.output.marked_copy import marked_copy, open_without_feedback
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.scoring.decisions import Decision, apply_decisions
from sheetfit.grading.scoring.marks import EXTRA, ItemDescription, SubmissionResult
from sheetfit.grading.scoring.points import mark_for, share
from sheetfit.grading.scoring.titles import title_for
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import Submission
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.written.answers import tie_to_items, written_answers
from sheetfit.parallel import Limits
from sheetfit.parallel.jobs import InternalError, MemoryLimitError, TimeLimitError

_this_thread = threading.local()
_COPY_SHARE = 0.5  # of the time limit, on top of it: a copy is calculated once, and marking often
_GRACE_SECONDS = 2  # for a calculation to stop by itself, which spares its process


class Assignment(NamedTuple):
    """The key, rubric and settings that all the jobs of a class share."""

    key: bytes
    key_name: str
    rubric: Rubric
    handout: bytes | None = None
    handout_name: str = ""
    language: str = "en"
    solutions: bool = False
    makes_files: bool = False
    seconds: float | None = None  # that one submission may calculate for

    @property
    def limits(self) -> Limits:
        """The limits at which a submission's process is ended, if it does not stop by itself."""
        seconds = (self.seconds or self.rubric.seconds) * (1 + _COPY_SHARE) + _GRACE_SECONDS
        return Limits(seconds, self.rubric.megabytes)

    def opened(self) -> Key:
        """The key, which each thread reads once and keeps with all that it has cached."""
        source = (self.key, self.key_name, self.rubric, self.handout, self.handout_name)
        if getattr(_this_thread, "source", None) != source:
            _this_thread.key, _this_thread.source = open_key(*source), source
        return _this_thread.key


class Job(NamedTuple):
    """One submission, with the teacher's decisions on it."""

    submission: Submission
    decisions: Mapping[str, Decision]
    earlier_copy: bytes | None = None  # what the decisions without a fingerprint were made on


class JobOutput(NamedTuple):
    """A submission's result, and the files to write for it."""

    result: SubmissionResult
    files: dict[str, bytes]  # by their names within the output folder
    profile: Profile | None = None  # None if it could not be marked


def grade_submission(assignment: Assignment, job: Job) -> JobOutput:
    """Mark one submission, and make its feedback page and marked copy if files are wanted."""
    submission, words = job.submission, Words(assignment.language)
    if submission.fault:
        return _unmarked(assignment, job, words.with_cause("error-file", submission.fault))
    key = assignment.opened()
    deadline = time.monotonic() + (assignment.seconds or math.inf)
    try:
        book = _open(assignment, submission.converted or submission.data, submission.name, deadline)
        attempt = Attempt(key, book)
        findings = findings_on(attempt)
    except SheetfitError as refusal:
        sentence = "error-endless" if time.monotonic() > deadline else "error-file"
        return _unmarked(assignment, job, words.with_cause(sentence, refusal))
    result = _score(assignment, job, attempt, findings, words)
    profile = profile_of(attempt, findings, result)
    result.data_of = profile.stamp.student if profile.stamp else None  # until all are compared

    files = {}
    if assignment.makes_files:
        deadline += _COPY_SHARE * (assignment.seconds or 0)
        workbook = book.document.workbook
        workbook.settings = workbook.settings._replace(deadline=deadline)
        try:
            files[submission.copy_name] = marked_copy(book.document, result, words)
            result.marked_copy = submission.copy_name
        except Exception as failure:  # the marks stand even if the copy cannot be made
            if DEBUG and not isinstance(failure, SheetfitError):
                raise
            result.traceback = traceback.format_exc()
    return _with_page(assignment, job, result, files)._replace(profile=profile)


def describe_items(key: Key, words: Words) -> list[ItemDescription]:
    """The key's items as the teacher sees them, with all that scoring them again needs."""

    def describe(item: Item) -> ItemDescription:
        rule, title = key.rules[item], title_for(key, item, words)
        shares = {verdict: earned for verdict in VERDICTS if (earned := share(key, item, verdict))}
        return ItemDescription(
            item.key, title, key.points[item], rule.question, rule.optional, shares
        )

    return key.cached((describe_items, words.language), lambda: list(map(describe, key.scored)))


def _score(
    assignment: Assignment,
    job: Job,
    attempt: Attempt,
    findings: Mapping[Item, ItemVerdict],
    words: Words,
) -> SubmissionResult:
    """The marks for the findings, with the decisions applied that were made on these answers."""
    key, book, sheets = attempt.key, attempt.book, attempt.book.sheet_names
    result = _empty_result(key, job.submission)
    answers = fingerprints.of_answers(book, findings, key.scored, sheets)
    for item in key.scored:
        mark = mark_for(attempt, item, findings[item], words, assignment.solutions)
        mark.answer, mark.is_chart = answers[item], not item.has_cells
        mark.uncalculated = findings[item].reason == "uncalculated"
        result.items.append(mark)
    result.own_data, result.written = attempt.has_own_data, written_answers(key, book)
    if result.written:
        found = {item.key: place for item in key.scored if (place := findings[item].found)}
        tie_to_items(result.written, found, book)
    result.extra_answer = fingerprints.of_texts(answer.text for answer in result.written)
    decisions = dict(job.decisions)
    if job.earlier_copy:
        earlier = _open(assignment, job.earlier_copy, job.submission.name)
        shown = fingerprints.of_answers(earlier, findings, key.scored, sheets)
        by_key = {item.key: answer for item, answer in shown.items()}
        by_key[EXTRA] = fingerprints.of_texts(w.text for w in written_answers(key, earlier))
        for name, decision in job.decisions.items():
            decisions[name] = decision._replace(answer=decision.answer or by_key.get(name))
    apply_decisions(result, decisions, describe_items(key, words), words)
    return result


def failure_output(assignment: Assignment, job: Job, failure: SheetfitError) -> JobOutput:
    """The outcome of a job that was stopped, or that sheetfit itself failed on."""
    words = Words(assignment.language)
    if isinstance(failure, TimeLimitError):
        return _unmarked(assignment, job, words("error-endless"))
    if isinstance(failure, MemoryLimitError):
        megabytes = words.format_number(assignment.rubric.megabytes)
        return _unmarked(assignment, job, words("error-memory", megabytes=megabytes))
    # The student sees the error, so the cause, which may quote the key, is kept apart.
    cause = failure.traceback if isinstance(failure, InternalError) else ""
    return _unmarked(assignment, job, words("error-ours"), cause or str(failure))


def _open(
    assignment: Assignment, data: bytes, name: str, deadline: float | None = None
) -> IndexedWorkbook:
    document = open_without_feedback(data, assignment.rubric.seed, name)
    workbook = document.workbook
    workbook.settings = workbook.settings._replace(deadline=deadline, keeps_volatile=True)
    return IndexedWorkbook(document)


def _unmarked(
    assignment: Assignment, job: Job, error: str, our_fault: str | None = None
) -> JobOutput:
    """The output for a file that cannot be marked. If the fault is ours, it has no score."""
    result = _empty_result(assignment.opened(), job.submission)
    result.error, result.traceback = error, our_fault
    result.extra_answer = fingerprints.of_texts([result.checksum])
    apply_decisions(result, job.decisions, [], Words(assignment.language))
    return _with_page(assignment, job, result, {})


def _empty_result(key: Key, submission: Submission) -> SubmissionResult:
    student = submission.student
    return SubmissionResult(
        submission.file,
        student.name,
        max_score=key.max_score,
        student_id=student.id,
        late=student.late,
        checksum=submission.checksum,
        naming=student.naming.name.lower(),
    )


def _with_page(
    assignment: Assignment, job: Job, result: SubmissionResult, files: dict[str, bytes]
) -> JobOutput:
    """The job's output, with the student's feedback page added if files are wanted."""
    if assignment.makes_files:
        result.page = job.submission.page_name
        page = pages.feedback_page(result, Words(assignment.language)).encode()
        files = {result.page: page, **files}  # first, since a copy is later known by its page
    return JobOutput(result, files)
