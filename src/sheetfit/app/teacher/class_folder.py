"""A class as a folder: the output folder of `grade`, with the files that it is marked from."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

from sheetfit.app.teacher.handing_in import submissions_in
from sheetfit.app.uploads import Upload, safe_path
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes, write_atomically
from sheetfit.grading import Decision, Grades, MarkedClass, grade
from sheetfit.grading.class_run.sources import SOURCES, Sources
from sheetfit.grading.scoring.overrides import OVERRIDES
from sheetfit.i18n.messages import Message

GRADES, HANDED_IN = "grades.json", "handed-in"
_SET_ASIDE = "set-aside"  # files that were replaced or removed; nothing is ever deleted
_UNFINISHED = ".marking"  # exists from a change until the marks follow it


class Undoable(NamedTuple):
    """A change, how to take it back, and the page that shows it."""

    description: Message
    undo: Callable[[], object]
    page: str
    token: str  # tells it from a change that another tab has made since


class MarkingProgress(NamedTuple):
    """The number of submissions that are marked so far, out of all."""

    done: int = 0
    total: int = 0


class ClassFolder:
    """One class. Hold its `lock` while using it; marking runs in a thread of its own."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.lock = threading.RLock()
        self.history: list[Undoable] = []
        self.progress: MarkingProgress | None = None  # while it is being marked
        self.failure: SheetfitError | None = None  # of the last marking
        self.handout_notes: list[Message] = []  # on those that were last made for a roster
        self._marked: MarkedClass | None = None
        self._loaded: list[int | None] = []

    @staticmethod
    def is_at(path: Path) -> bool:
        """Whether a folder is a class. One that may not be read is none."""
        return any(os.path.isfile(path / name) for name in (SOURCES, GRADES))

    @property
    def changed(self) -> str:
        """The time of the class's last change."""
        return f"{datetime.fromtimestamp(self.path.stat().st_mtime):%Y-%m-%d %H:%M}"

    @property
    def sources(self) -> Sources:
        return Sources.read(self.path)

    @property
    def is_unfinished(self) -> bool:
        return (self.path / _UNFINISHED).exists()

    # Marks and decisions

    @property
    def marked(self) -> MarkedClass | None:
        """The marks, if there are any. They are read again when another program has written."""
        if (stamps := self._stamps()) != self._loaded:
            self._marked = MarkedClass(self.path) if (self.path / GRADES).exists() else None
            self._loaded = stamps
        return self._marked

    def decide(self, decisions: Mapping[tuple[str, str], Decision | None]) -> Callable[[], object]:
        """Save decisions by file and item. Gives the call that undoes them."""
        earlier = self._marks().decide(decisions)
        self._loaded = self._stamps()
        return partial(self.decide, earlier)

    def write(
        self, export: Path | None = None, column: str | None = None, gradescope: bool = False
    ) -> None:
        """Bring the gradebooks and the feedback up to date, and fill in a platform's export."""
        self._marks().write(gradebook=export, column=column, gradescope=gradescope)
        self._loaded = self._stamps()

    def _marks(self) -> MarkedClass:
        if (marked := self.marked) is None:
            raise SheetfitError("app.changed_meanwhile")
        return marked

    def _stamps(self) -> list[int | None]:
        paths = (self.path / GRADES, self.path / OVERRIDES)
        return [path.stat().st_mtime_ns if path.exists() else None for path in paths]

    # Files

    def store(self, role: str, upload: Upload) -> Path:
        """Save an upload in the subfolder for its role, such as "key", beside any earlier one."""
        target = unused_path(self.path / role / upload.name)
        write_atomically(target, upload.data)
        return target

    def newest(self, role: str) -> Path | None:
        files = (path for path in (self.path / role).glob("[!.]*") if path.is_file())
        return max(files, key=lambda path: path.stat().st_mtime_ns, default=None)

    def uploaded(self, name: str) -> Path | None:
        """A submission's file, if it was handed in through the app."""
        path = self.path / HANDED_IN / safe_path(name)
        return path if path.is_file() else None

    def use(self, sources: Sources) -> Callable[[], object]:
        """Mark from other files or with other settings. Gives the call that undoes it."""
        earlier = self.sources
        sources._replace(submissions=earlier.submissions).save(self.path)
        self.mark()
        return partial(self.use, earlier)

    def hand_in(self, uploads: Sequence[Upload]) -> None:
        """Add submissions and mark them. A file takes the place of an earlier one of its name."""
        sources, folder = self.sources, self.path / HANDED_IN
        is_up_to_date = self.marked is not None and not self.is_unfinished
        (self.path / _UNFINISHED).touch()
        added: dict[str, bytes] = {}
        for name, data in submissions_in(uploads):
            if (earlier := self.uploaded(name)) and read_bytes(earlier) == data:
                continue
            if earlier and name not in added:
                earlier.rename(unused_path(self.path / _SET_ASIDE / name))
            target = unused_path(folder / name)
            write_atomically(target, data)
            added[target.relative_to(folder).as_posix()] = data
        if folder.resolve() not in sources.submissions:
            sources._replace(submissions=(*sources.submissions, folder)).save(self.path)
        self.mark(added if is_up_to_date else None)

    def move(self, file: Path, target: Path | None = None) -> Callable[[], object]:
        """Set a submission aside, or put it back. Gives the call that undoes it."""
        target = unused_path(target or self.path / _SET_ASIDE / file.name)
        file.rename(target)
        self.mark()
        return partial(self.move, target, file)

    # Marking

    def mark(self, added: Mapping[str, bytes] | None = None) -> None:
        """Start marking the files that were added, or else all, if the class has any."""
        sources = self.sources
        if sources.key and sources.submissions:
            (self.path / _UNFINISHED).touch()
            self.progress, self.failure = MarkingProgress(), None
            threading.Thread(target=self._mark, args=[sources, added], daemon=True).start()

    def _mark(self, sources: Sources, added: Mapping[str, bytes] | None) -> None:
        marking = partial(
            grade,
            cast(Path, sources.key),
            out=self.path,
            rubric=sources.rubric,
            handout=sources.handout,
            language=sources.language,
            solutions=sources.solutions,
            progress=self._counted,
        )
        try:
            grades = None
            if added:
                with suppress(SheetfitError):  # as when the rubric has been edited by hand
                    grades = marking(added, add=True)
            self._set_aside_replaced(grades or marking(sources.submissions))
            (self.path / _UNFINISHED).unlink()
            _ = self.marked  # read now, while the progress bar still shows
        except SheetfitError as refusal:
            self.failure = refusal
        except Exception as fault:  # no request is there to report it
            self.failure = SheetfitError("app.fault", fault=repr(fault))
        finally:
            self.progress = None

    def _set_aside_replaced(self, grades: Grades) -> None:
        """Take out the files that resubmissions have replaced, so that they never count again."""
        counted = {result.file for result in grades.submissions}
        for name in {result.replaces for result in grades.submissions} - counted:
            if name and (file := self.uploaded(name)):
                file.rename(unused_path(self.path / _SET_ASIDE / file.name))

    def _counted(self, results: Iterator[object], total: int) -> Iterator[object]:
        self.progress = MarkingProgress(0, total)
        for done, result in enumerate(results, 1):
            self.progress = MarkingProgress(done, total)
            yield result


def unused_path(path: Path) -> Path:
    """The path, numbered as in "key (2).xlsx" if it is taken. Its folder is made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    numbered = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(free for free in numbered if not free.exists()) if path.exists() else path
