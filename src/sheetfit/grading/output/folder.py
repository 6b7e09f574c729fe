"""The output folder."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.grading.output import gradebook, pages
from sheetfit.grading.output.gradescope import gradescope_files
from sheetfit.grading.output.lms import FILLED, LmsGradebook
from sheetfit.grading.scoring.marks import Grades, SubmissionResult
from sheetfit.grading.scoring.overrides import GRADES, OVERRIDES, TIES
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import FEEDBACK
from sheetfit.grading.submissions.roster import NamingScheme

_OWN_FILES = (GRADES, "gradebook.xlsx", "gradebook.csv", "index.html", OVERRIDES, TIES)
# What tells our own files from any that the teacher has put among them.
_PAGE_WITH_SOLUTIONS = re.compile(rb'(?s)<p id="score">.*<span class="verdict .*<br>[^<]+<code>')
_GRADESCOPE_RESULTS = b'"test_name_format": "text"'


class Folder:
    """The folder for a class's marks and feedback."""

    def __init__(self, path: Path, inputs: Sequence[Path]) -> None:
        """Check that writing to `path` will touch none of `inputs`. Nothing is written yet."""
        self.path = path
        self._made: set[Path] = set()
        if path.exists() and not path.is_dir():
            raise SheetfitError("grading.out_is_a_file", path=str(path))
        home = path.resolve()
        for given in inputs:
            place = given.resolve()
            is_own = place == home or place in (home / name for name in _OWN_FILES)
            if is_own or place.is_relative_to(home / FEEDBACK):
                raise SheetfitError("grading.out_has_input", path=str(given))

    def write(self, name: str, data: bytes) -> None:
        """Write a file within the folder, unless it already has this content."""
        target = self.path / name
        if target.parent not in self._made:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
            except OSError as failure:
                folder, cause = str(target.parent), failure.strerror
                raise SheetfitError(
                    "grading.cannot_make_folder", path=folder, cause=cause
                ) from None
            self._made.add(target.parent)
        # Replacing a file safely means waiting for the disk, and most stay the same on a rerun.
        if not target.is_file() or target.read_bytes() != data:
            write_atomically(target, data)

    def finish(
        self,
        grades: Grades,
        words: Words,
        lms: LmsGradebook | None,
        gradescope: bool,
        replaced: Sequence[SubmissionResult] = (),
    ) -> None:
        """Write what concerns the whole class, and remove what an earlier run must not leave."""
        senders = (result.sender for result in grades.submissions)
        students = {
            sender.identity for sender in senders if sender.naming is not NamingScheme.PLAIN
        }
        files = gradescope_files(grades, len(students), words) if gradescope else {}
        if lms:
            files[lms.name], notes = lms.filled(grades.submissions, words)
            grades.notes += notes
        exports = sorted(path.name for path in self.path.glob(f"*{FILLED}"))
        grades.notes += [words("note-old-export", gradebook=n) for n in exports if n not in files]
        for path in list(self._left_over(grades.submissions, replaced)):
            try:
                path.unlink(missing_ok=True)
            except OSError as failure:
                cause = failure.strerror
                raise SheetfitError("grading.cannot_remove", path=str(path), cause=cause) from None
        files["index.html"] = pages.class_page(grades, words).encode()
        files["gradebook.csv"] = gradebook.as_csv(grades, words)
        files["gradebook.xlsx"] = gradebook.as_workbook(grades, words)
        files[GRADES] = orjson.dumps(grades, option=orjson.OPT_INDENT_2)  # last: all else is done
        for name, data in files.items():
            self.write(name, data)

    def _left_over(
        self, results: Sequence[SubmissionResult], replaced: Sequence[SubmissionResult]
    ) -> Iterator[Path]:
        """An earlier run's Gradescope results, outdated copies, and feedback with solutions."""
        for path in (self.path / "results.json", *self.path.glob("gradescope/**/results.json")):
            if path.is_file() and _GRADESCOPE_RESULTS in path.read_bytes():
                yield path
        pages = {self.path / result.page for result in (*results, *replaced) if result.page}
        names = (name for result in results for name in (result.page, result.marked_copy) if name)
        current = {_folded(self.path / name) for name in names}
        others = set(self.path.glob(f"{FEEDBACK}/**/*.html")) - pages
        pages |= {page for page in others if _PAGE_WITH_SOLUTIONS.search(page.read_bytes())}
        for page in pages:
            for path in (page.with_suffix(".xlsx"), page.with_suffix(".xlsm"), page):
                if _folded(path) not in current and path.is_file():
                    yield path


def _folded(path: Path) -> str:
    """A path in the form in which Windows and macOS compare names."""
    return unicodedata.normalize("NFC", str(path)).casefold()
