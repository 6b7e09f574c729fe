"""Grading a whole class: from the key and the submissions to everything that is written."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import cast

from sheetfit import parallel
from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath, Source, name_of, read_bytes
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric, read_rubric, rubric_text
from sheetfit.grading.class_run.job import Assignment, Job, JobOutput, failed, grade_submission
from sheetfit.grading.output.folder import Folder
from sheetfit.grading.output.lms import LmsGradebook
from sheetfit.grading.scoring.marks import Exercise, Grades, SubmissionResult
from sheetfit.grading.scoring.overrides import Overrides
from sheetfit.grading.scoring.points import unmarked_notes
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import collect, from_bytes

_TIMES_THE_KEY = 20  # a submission may take this much longer than the key, whatever the rubric says


def grade(
    key: Source,
    submissions: FilePath | Iterable[FilePath] | Mapping[str, bytes],
    out: FilePath | None = None,
    *,
    rubric: Source | None = None,
    language: str = "en",
    solutions: bool = False,
    gradebook: FilePath | None = None,
    column: str | None = None,
    gradescope: bool = False,
    executor: Executor | None = None,
    progress: Callable[[Iterator[object], int], Iterable[object]] = lambda results, total: results,
) -> Grades:
    """Mark files, folders and zip downloads, or workbooks given as bytes by name.

    With `out`, the marks, the gradebook and each student's feedback are written to that folder,
    and the decisions in its overrides.toml apply. Without an `executor`, all cores are used.
    """
    words = Words(language)
    rules = Rubric() if rubric is None else read_rubric(rubric)
    assignment = Assignment(read_bytes(key), name_of(key), rules, words.language, solutions)
    opened = assignment.opened()
    inputs = [
        Path(path) for path in (key, rubric, gradebook) if isinstance(path, str | os.PathLike)
    ]
    lms = LmsGradebook(Path(gradebook), column, Path(opened.name).stem) if gradebook else None
    roster = lms.roster if lms else None
    if isinstance(submissions, Mapping):
        handed_in = from_bytes(submissions, roster)
    else:
        given = [submissions] if isinstance(submissions, str | os.PathLike) else submissions
        paths = [Path(path) for path in given]
        handed_in = collect(paths, [*inputs, *([Path(out)] if out else [])], roster)
        inputs += paths
    if not handed_in:
        raise SheetfitError("grading.no_submissions")
    if out is None and (gradebook or gradescope):
        raise SheetfitError("grading.needs_folder")
    folder = Folder(Path(out), inputs) if out else None
    overrides = Overrides(Path(out)) if out else None

    started = time.monotonic()
    grades = _check_key(assignment, opened, words)
    seconds = max(rules.seconds, _TIMES_THE_KEY * (time.monotonic() - started))
    assignment = assignment._replace(makes_files=folder is not None, seconds=seconds)
    jobs = [Job(submission, {}) for submission in handed_in]
    if overrides:
        jobs = [Job(s, overrides.of(s.file), overrides.earlier_copy(s.file)) for s in handed_in]
    outcomes = parallel.results(
        partial(grade_submission, assignment), jobs, executor, assignment.limits
    )
    try:
        for outcome, job in zip(progress(outcomes, len(jobs)), jobs):
            output = outcome
            if not isinstance(output, JobOutput):
                output = failed(assignment, job, cast(SheetfitError, outcome))
            grades.submissions.append(output.result)
            if folder:
                for name, data in output.files.items():
                    folder.write(name, data)
    finally:
        if isinstance(outcomes, Generator):
            outcomes.close()  # ends the workers, also when we are interrupted

    if overrides:
        grades.notes += [words("note-unused", file=f, item=i) for f, i in overrides.unused(grades)]
    grades.notes += [note for result in grades.submissions for note in _notes_on(result, words)]
    if folder and overrides:
        overrides.record(grades)
        folder.finish(grades, handed_in, words, lms, gradescope)
        overrides.add_blank_entries(grades, words)
    return grades


def new_rubric(key: Source, language: str = "en") -> str:
    """The text of a commented rubric that lists the key's items, and changes nothing."""
    words, described = Words(language), []
    for item in Key(read_bytes(key), name_of(key), Rubric()).items:
        formula = words.formula(item.formula, *item.address.area[:2]) if item.formula else ""
        described.append((item.key, f"{words.title(item, item.title)}   {formula}".strip()))
    return rubric_text(described, lambda name: words(f"rubric-{name}"))


def _notes_on(result: SubmissionResult, words: Words) -> Iterator[str]:
    """The teacher's notes on one result: outdated decisions, and a copy that was not made."""
    for key in result.outdated:
        yield words("note-outdated", file=result.file, item=key, answer=result.answers[key])
    if result.traceback and not result.error:
        yield words("note-no-copy", file=result.file)


def _check_key(assignment: Assignment, key: Key, words: Words) -> Grades:
    """Mark the key against itself. Gives the class's items and notes, with no submissions yet."""
    own = grade_submission(assignment, Job(from_bytes({key.name: assignment.key})[0], {})).result
    if own.error:
        raise SheetfitError("grading.unusable_key", key=key.name, cause=own.error)
    faults = [
        words("key-fault", item=mark.key, why=mark.feedback)
        for mark in own.items
        if mark.points < mark.max_points
    ]
    notes = [words("note-error", item=item.key) for item in key.scored if key.is_error(item)]
    notes += [
        words("note-block", item=item.key)
        for item in key.scored
        if item.fit and item.fit.block and not item.fit.inputs
    ]
    notes += unmarked_notes(key, words)
    items = [Exercise(mark.key, mark.title, mark.max_points) for mark in own.items]
    return Grades(key.name, key.max_score, items, faults, notes, [])
