"""A class that has been marked: deciding on its answers, and writing it out, without marking."""

import time
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from pathlib import Path

import orjson

from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath, read_bytes
from sheetfit.grading.answer_key.rubric import Rubric
from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.output import pages
from sheetfit.grading.output.folder import Folder
from sheetfit.grading.output.lms import LmsGradebook
from sheetfit.grading.output.marked_copy import marked_copy, open_without_feedback
from sheetfit.grading.scoring.decisions import Decision, apply_decisions
from sheetfit.grading.scoring.marks import Grades, SubmissionResult
from sheetfit.grading.scoring.overrides import Overrides, Subject, read_grades
from sheetfit.grading.scoring.wording import Words


class MarkedClass:
    """The output folder of `grade`, with its grades as the teacher's decisions now have them."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        grades = read_grades(self.folder)
        if grades is None:
            raise SheetfitError("classwork.not_marked", folder=str(folder))
        self.grades: Grades = grades
        self._words = Words(grades.language)
        self._results = {result.file: result for result in grades.submissions}
        self._unwritten: set[str] = set()  # the files whose feedback is out of date
        self._read_decisions()

    def result(self, file: str) -> SubmissionResult:
        if file not in self._results:
            raise SheetfitError("classwork.no_such_file", file=file)
        return self._results[file]

    def decision(self, file: str, key: str) -> Decision | None:
        return self._overrides.of(file).get(key)

    def decide(self, changes: Mapping[Subject, Decision | None]) -> dict[Subject, Decision | None]:
        """Save decisions by (file, key), or with None withdraw them, and score those files again.

        Gives what stood before, so that deciding on that undoes it.
        """
        if self._overrides.is_outdated:
            self._read_decisions()
        tied = {subject: self._tied(*subject, new) for subject, new in changes.items()}
        before = {subject: self.decision(*subject) for subject in changes}
        self._overrides.save(tied, self._words)
        for file in {file for file, _ in changes}:
            self._score(self._results[file])
        return before

    def write(
        self, gradebook: FilePath | None = None, column: str | None = None, gradescope: bool = False
    ) -> None:
        """Bring the folder's gradebooks, overview and feedback up to date."""
        if self._overrides.is_outdated:
            self._read_decisions()
        title = Path(self.grades.key).stem
        lms = LmsGradebook(Path(gradebook), column, title) if gradebook else None
        folder = Folder(self.folder, [Path(gradebook)] if gradebook else [])
        for file in sorted(self._unwritten):
            rewrite_feedback(folder, self._results[file], self._words)
        write_class(folder, self.grades, self._overrides, lms, gradescope)
        self._unwritten.clear()

    def _tied(self, file: str, key: str, decision: Decision | None) -> Decision | None:
        """The decision, checked, and tied to the answer that the file has now."""
        answers = self.result(file).answers
        if key not in answers:
            raise SheetfitError("classwork.no_such_answer", file=file, item=key)
        if decision is None or decision.ruling == Decision().ruling:
            return None
        if decision.verdict not in (None, *VERDICTS):
            known = ", ".join(VERDICTS)
            raise SheetfitError(
                "grading.unknown_verdict", file=file, verdict=decision.verdict, known=known
            )
        if not 0 <= (decision.points or 0) < inf:
            raise SheetfitError("classwork.bad_points", points=str(decision.points))
        return decision._replace(answer=decision.answer or answers[key] or None)

    def _read_decisions(self) -> None:
        self._overrides = Overrides(self.folder, self.grades)
        for result in self.grades.submissions:
            self._score(result)

    def _score(self, result: SubmissionResult) -> None:
        if rescore(result, self.grades, self._overrides, self._words):
            self._unwritten.add(result.file)


def rescore(result: SubmissionResult, grades: Grades, overrides: Overrides, words: Words) -> bool:
    """Score a result with the decisions as they now are. True if that changes it."""
    before = orjson.dumps(result)
    apply_decisions(result, overrides.of(result.file), grades.items, words)
    return orjson.dumps(result) != before


def rewrite_feedback(folder: Folder, result: SubmissionResult, words: Words) -> None:
    """Write a student's page again, and make their marked copy anew from the last one."""
    if result.marked_copy and (path := folder.path / result.marked_copy).is_file():
        document = open_without_feedback(read_bytes(path), Rubric.seed, path.name)
        workbook, deadline = document.workbook, time.monotonic() + Rubric.seconds
        workbook.settings = workbook.settings._replace(deadline=deadline, keeps_volatile=True)
        folder.write(result.marked_copy, marked_copy(document, result, words))
    if result.page:
        folder.write(result.page, pages.feedback_page(result, words).encode())


def write_class(
    folder: Folder,
    grades: Grades,
    overrides: Overrides,
    lms: LmsGradebook | None,
    gradescope: bool,
    replaced: Sequence[SubmissionResult] = (),
) -> None:
    """Write all that concerns the whole class, with its notes as they now are."""
    words = Words(grades.language)
    grades.notes = list(class_notes(grades, words))
    grades.notes += [words("note-unused", file=f, item=i) for f, i in overrides.unused(grades)]
    overrides.record(grades)
    folder.finish(grades, words, lms, gradescope, replaced)
    overrides.add_blank_entries(grades, words)


def class_notes(grades: Grades, words: Words) -> Iterator[str]:
    """The teacher's notes on the key, on the items, and on single results."""
    yield from (*grades.key_notes, *grades.unmarked)
    yield from pages.item_warnings(grades, words)
    for result in grades.submissions:
        for key in result.outdated:
            yield words("note-outdated", file=result.file, item=key, answer=result.answers[key])
        if result.traceback and not result.error:
            yield words("note-no-copy", file=result.file)
