"""One run of marking into an output folder, which may hold an earlier run's class."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes
from sheetfit.grading.class_run.job import Job, JobOutput
from sheetfit.grading.class_run.marked_class import rescore, rewrite_feedback, write_class
from sheetfit.grading.copying.traits import TRAITS, Profile, profiles_from_json, profiles_to_json
from sheetfit.grading.output.folder import Folder
from sheetfit.grading.output.lms import LmsGradebook
from sheetfit.grading.scoring.marks import Grades, SubmissionResult
from sheetfit.grading.scoring.overrides import Overrides, read_grades, refusing_damage
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import Submission, unused_name


class MarkingRun:
    """One run's output folder: the earlier results and decisions, and writing the new ones."""

    def __init__(self, path: Path, inputs: Sequence[Path], grades: Grades, adds: bool) -> None:
        """Read the last run. With `adds`, its students stay, so it must have had the same key."""
        self._folder, self._grades, self._words = (
            Folder(path, inputs),
            grades,
            Words(grades.language),
        )
        self._last = last = read_grades(path)
        self._overrides = Overrides(path, last)
        if adds and last and last.basis != grades.basis:
            raise SheetfitError("classwork.other_basis", folder=str(path))
        is_same_exercise = last is not None and (
            last.key == grades.key or last.basis == grades.basis
        )
        self.earlier = last.submissions if last and is_same_exercise else []
        self._staying = {result.file: result for result in self.earlier} if adds else {}
        self._unmarked: set[str] = set()  # those that stay, and that this run does not mark

    def jobs(self, handed_in: Sequence[Submission]) -> list[Job]:
        """A job for each file, with its decisions and a feedback name that no one else has."""
        self._unmarked = self._staying.keys() - {submission.file for submission in handed_in}
        taken = {self._staying[file].stem.casefold() for file in self._unmarked}
        jobs = []
        for submission in handed_in:
            file = submission.file
            stem = self._staying[file].stem if file in self._staying else submission.stem
            renamed = submission._replace(stem=unused_name(stem, "", taken))
            jobs.append(Job(renamed, self._overrides.of(file), self._overrides.earlier_copy(file)))
        return jobs

    def earlier_profiles(self) -> dict[str, Profile]:
        path = self._folder.path / TRAITS
        if not self._staying or not path.exists():
            return {}
        with refusing_damage(self._folder.path):
            return profiles_from_json(read_bytes(path))

    def write_feedback(self, output: JobOutput) -> None:
        for name, data in output.files.items():
            self._folder.write(name, data)

    def finish(
        self,
        replaced: Sequence[tuple[SubmissionResult, SubmissionResult]],
        profiles: Mapping[str, Profile],
        lms: LmsGradebook | None,
        gradescope: bool,
    ) -> None:
        """Bring the decisions up to date with the class as it now is, and write it."""
        grades, words = self._grades, self._words
        heirs = self._pass_on_decisions(replaced)
        for result in grades.submissions:
            may_differ = result.file in self._unmarked or result.file in heirs
            if may_differ and rescore(result, grades, self._overrides, words):
                rewrite_feedback(self._folder, result, words)
        files = (result.file for result in grades.submissions if result.file in profiles)
        self._folder.write(TRAITS, profiles_to_json({file: profiles[file] for file in files}))
        old_results = [old for old, _ in replaced]
        write_class(self._folder, grades, self._overrides, lms, gradescope, old_results)

    def _pass_on_decisions(
        self, replaced: Sequence[tuple[SubmissionResult, SubmissionResult]]
    ) -> set[str]:
        """Give a resubmission the decisions on answers that it has not changed. Gives its files."""
        counted = {result.file for result in self.earlier}
        pairs = [(old, new) for old, new in replaced if old.file in counted]
        if pairs and self._overrides.is_outdated:
            self._overrides = Overrides(self._folder.path, self._last)
        inherited = {
            (new.file, key): decision._replace(checksum=None)
            for old, new in pairs
            for key, decision in self._overrides.of(old.file).items()
            if decision.answer == new.answers.get(key, "")
            and key not in self._overrides.of(new.file)
        }
        if inherited:
            self._overrides.save(inherited, self._words)
        return {file for file, _ in inherited}
