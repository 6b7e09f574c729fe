"""Grading a whole class: from the key and the submissions to everything that is written."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import cast

from sheetfit import parallel
from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath, Source, name_of, read_bytes
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric, read_rubric, rubric_text
from sheetfit.grading.class_run.job import (
    Assignment,
    Job,
    JobOutput,
    describe_items,
    failure_output,
    grade_submission,
)
from sheetfit.grading.class_run.marked_class import class_notes
from sheetfit.grading.class_run.runs import MarkingRun
from sheetfit.grading.class_run.sources import record_sources
from sheetfit.grading.copying.signs import signs_of_copying
from sheetfit.grading.copying.stamps import Stamp, read_stamp
from sheetfit.grading.output.lms import LmsGradebook
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.scoring.marks import Grades
from sheetfit.grading.scoring.points import unmarked_notes
from sheetfit.grading.scoring.resubmissions import with_resubmissions
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import collect, from_bytes
from sheetfit.grading.submissions.conversion import with_conversions
from sheetfit.xlsx.document import Document

Progress = Callable[[Iterator[object], int], Iterable[object]]
_TIMES_THE_KEY = 20  # a submission may take this much longer than the key, whatever the rubric says


def grade(
    key: Source,
    submissions: FilePath | Iterable[FilePath] | Mapping[str, bytes],
    out: FilePath | None = None,
    *,
    rubric: Source | None = None,
    handout: Source | None = None,
    add: bool = False,
    language: str = "en",
    solutions: bool = False,
    gradebook: FilePath | None = None,
    column: str | None = None,
    gradescope: bool = False,
    executor: Executor | None = None,
    progress: Progress = lambda results, total: results,
) -> Grades:
    """Mark files, folders and zip downloads, or workbooks given as bytes by name.

    With `out`, the marks, the gradebook and each student's feedback are written to that folder,
    and the decisions in its overrides.toml apply. With `add`, the files join the class that is
    there. `handout` is the exercise that students got, or the folder with each one's own.
    Without an `executor`, all cores are used.
    """
    words = Words(language)
    rules = Rubric() if rubric is None else read_rubric(rubric)
    assignment = Assignment(read_bytes(key), name_of(key), rules)
    assignment = assignment._replace(language=words.language, solutions=solutions)
    stamps: list[Stamp] = []
    if handout is not None:
        assignment, stamps = _with_handouts(assignment, handout)
    opened = assignment.opened()
    named = (key, rubric, handout, gradebook)
    inputs = [Path(path) for path in named if isinstance(path, str | os.PathLike)]
    lms = LmsGradebook(Path(gradebook), column, Path(opened.name).stem) if gradebook else None
    roster = lms.roster if lms else None
    paths: list[Path] = []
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
    if out is None and add:
        raise SheetfitError("classwork.add_needs_folder")

    started = time.monotonic()
    grades = _check_key(assignment, opened, words)
    seconds = max(rules.seconds, _TIMES_THE_KEY * (time.monotonic() - started))
    assignment = assignment._replace(makes_files=out is not None, seconds=seconds)
    run = MarkingRun(Path(out), inputs, grades, add) if out else None
    handed_in = with_conversions(handed_in)
    jobs = run.jobs(handed_in) if run else [Job(submission, {}) for submission in handed_in]
    results, profiles = [], run.earlier_profiles() if run else {}
    with closing(_outputs(assignment, jobs, executor, progress)) as outputs:
        for output in outputs:
            results.append(output.result)
            profiles.pop(output.result.file, None)
            if output.profile:
                profiles[output.result.file] = output.profile
            if run:
                run.write_feedback(output)

    grades.submissions, replaced = with_resubmissions(results, run.earlier if run else [], add)
    checksum = sha256(assignment.key).hexdigest()
    grades.similar = signs_of_copying(grades.submissions, profiles, stamps, checksum, words)
    grades.notes = list(class_notes(grades, words))
    if run and out:
        run.finish(replaced, profiles, lms, gradescope)
        record_sources(Path(out), key, paths, rubric, handout, words.language, solutions, add)
    return grades


def _with_handouts(assignment: Assignment, handout: Source) -> tuple[Assignment, list[Stamp]]:
    """The assignment with its hand-out, and the stamp of each hand-out that has one."""
    sources = [handout]
    if isinstance(handout, str | os.PathLike) and Path(handout).is_dir():
        sources = [*sorted(Path(handout).glob("[!~.]*.xlsx"))]
        if not sources:
            raise SheetfitError("classwork.no_handouts", folder=str(handout))
    assignment = assignment._replace(
        handout=read_bytes(sources[0]), handout_name=name_of(sources[0])
    )
    stamps = [read_stamp(Document.open(path)) for path in sources[1:]]
    if first := assignment.opened().handout:
        stamps.append(read_stamp(first.document))
    return assignment, [stamp for stamp in stamps if stamp]


def _outputs(
    assignment: Assignment, jobs: list[Job], executor: Executor | None, progress: Progress
) -> Generator[JobOutput, None, None]:
    """Each job's output, in order, as soon as it is done."""
    work = partial(grade_submission, assignment)
    outcomes = parallel.results(work, jobs, executor, assignment.limits)
    try:
        for outcome, job in zip(progress(outcomes, len(jobs)), jobs):
            if isinstance(outcome, JobOutput):
                yield outcome
            else:
                yield failure_output(assignment, job, cast(SheetfitError, outcome))
    finally:
        if isinstance(outcomes, Generator):
            outcomes.close()  # ends the workers, also when we are interrupted


def new_rubric(key: Source, language: str = "en") -> str:
    """The text of a commented rubric that lists the key's items, and changes nothing."""
    words, described = Words(language), []
    for item in Key(read_bytes(key), name_of(key), Rubric()).items:
        formula = words.formula(item.formula, *item.address.area[:2]) if item.formula else ""
        described.append((item.key, f"{words.title(item, item.title)}   {formula}".strip()))
    return rubric_text(described, lambda name: words(f"rubric-{name}"))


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
    grades = Grades(key.name, key.max_score, describe_items(key, words), faults, [], [])
    grades.key_notes, grades.unmarked = notes, unmarked_notes(key, words)
    settings = (own.checksum, assignment.rubric, grades.items, words.language, assignment.solutions)
    grades.language, grades.basis = words.language, fingerprints.of_texts(map(repr, settings))
    return grades
