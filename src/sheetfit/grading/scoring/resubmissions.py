"""Resubmissions: which result replaces which, and what has changed between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sheetfit.grading.scoring.marks import ChangedAnswer, SubmissionResult
from sheetfit.grading.submissions.roster import NamingScheme, Student
from sheetfit.grading.submissions.versions import version_of


class CurrentResults(NamedTuple):
    """The results that count after a run, and the resubmissions with what they replace."""

    results: list[SubmissionResult]  # that count
    replaced: list[tuple[SubmissionResult, SubmissionResult]]  # the old and the new


def with_resubmissions(
    new: Sequence[SubmissionResult], earlier: Sequence[SubmissionResult], keeps_earlier: bool
) -> CurrentResults:
    """The results that count, with what each replaces. `earlier` are those of the last run."""
    by_file, files = {old.file: old for old in earlier}, {result.file for result in new}
    absent = [old for old in earlier if old.file not in files]
    by_student: dict[Student, list[SubmissionResult]] = defaultdict(list)
    for result in (*absent, *new):
        if result.sender.naming is not NamingScheme.PLAIN:
            by_student[result.sender.identity].append(result)
    replaced = [pair for own in by_student.values() for pair in _replacements(own, files)]
    for old, result in replaced:
        _compare(old, result)
    for result in new:
        same_name = by_file.get(result.file)
        if same_name is None or not same_name.checksum:  # release 0.1.0 kept no checksums
            continue
        if same_name.checksum != result.checksum:
            _compare(same_name, result)
        elif same_name.replaces and not result.replaces:
            result.replaces, result.earlier_score = same_name.replaces, same_name.earlier_score
            result.changes = same_name.changes
    gone = {old.file for old, _ in replaced}
    everyone = {**(by_file if keeps_earlier else {}), **{result.file: result for result in new}}
    return CurrentResults(
        [result for file, result in everyone.items() if file not in gone], replaced
    )


def _replacements(
    own: list[SubmissionResult], files: set[str]
) -> Iterator[tuple[SubmissionResult, SubmissionResult]]:
    """Each of a student's files that a later one replaces, with that one; the oldest first."""
    versions = {result.file: version_of(result.file, result.sender.naming) for result in own}

    def age(result: SubmissionResult) -> tuple[int, bool]:
        return versions[result.file].number, result.file in files

    def is_same_work(one: SubmissionResult, other: SubmissionResult) -> bool:
        came_apart = (one.file in files) != (other.file in files)
        return came_apart or versions[one.file].work == versions[other.file].work

    ordered = sorted(own, key=age)
    for old in ordered:
        later = [r for r in ordered if age(r) > age(old) and is_same_work(old, r)]
        if later := [result for result in later if result.may_hold_answers]:
            yield old, later[-1]


def _compare(old: SubmissionResult, new: SubmissionResult) -> None:
    """Record on the new result what it replaces, and the answers that differ."""
    new.replaces, new.earlier_score = old.file, old.score if old.has_mark else None
    before, new.changes = {mark.key: mark for mark in old.items}, []
    for mark in new.items:
        was = before.get(mark.key)
        if was and (was.verdict != mark.verdict or (mark.found and was.answer != mark.answer)):
            new.changes.append(ChangedAnswer(mark.key, mark.title, was.verdict, mark.verdict))
    texts = {written.text for written in old.written}
    earlier_at = {written.found: written.text for written in old.written}
    for written in new.written:
        if written.text not in texts:
            was_text = earlier_at.get(written.found, "")
            new.changes.append(
                ChangedAnswer(written.key, written.question, was_text, written.text, True)
            )
    kept = {written.text for written in new.written} | {written.found for written in new.written}
    for written in old.written:
        if written.text not in kept and written.found not in kept:
            new.changes.append(ChangedAnswer(written.key, written.question, written.text, "", True))
