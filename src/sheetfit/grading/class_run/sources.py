"""The record of what a class was marked from, which lets the app carry on from the command."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from sheetfit.errors import SheetfitError
from sheetfit.files import Source, path_of, read_bytes, write_atomically

SOURCES = "sources.json"


class Sources(NamedTuple):
    """The files and settings that `grade` was given. Inputs given as bytes leave no path."""

    key: Path | None = None
    submissions: tuple[Path, ...] = ()
    rubric: Path | None = None
    handout: Path | None = None
    language: str = "en"
    solutions: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        """An output folder's sources. One from release 0.1.0 has none."""
        if not (folder / SOURCES).exists():
            return cls()
        try:
            saved = json.loads(read_bytes(folder / SOURCES))
            key, rubric, handout = (
                saved[name] and (folder / saved[name]).resolve()
                for name in ("key", "rubric", "handout")
            )
            submissions = tuple((folder / path).resolve() for path in saved["submissions"])
            return cls(key, submissions, rubric, handout, saved["language"], saved["solutions"])
        except (ValueError, KeyError, TypeError):
            raise SheetfitError("app.damaged_sources", path=str(folder / SOURCES)) from None

    def save(self, folder: Path) -> None:
        """Write them. Paths in or beside the folder are relative, so that all can move together."""
        home = folder.resolve()

        def spelled(path: Path) -> str:
            place = path.resolve()
            if place.is_relative_to(home):
                return place.relative_to(home).as_posix()
            if place.is_relative_to(home.parent):
                return f"../{place.relative_to(home.parent).as_posix()}"
            return str(place)

        text = json.dumps(self._asdict(), default=spelled, indent=2)
        write_atomically(folder / SOURCES, text.encode())


def record_sources(
    folder: Path,
    key: Source,
    submissions: Sequence[Path],
    rubric: Source | None,
    handout: Source | None,
    language: str,
    solutions: bool,
    adds: bool,
) -> None:
    """Save what a run was given. Without all of its paths, it cannot be repeated: it has no key."""
    given = (key, rubric, handout)
    key_path, *others = paths = [_path(source) for source in given]
    earlier = Sources.read(folder).submissions if adds else ()
    files = tuple(dict.fromkeys([*earlier, *(path.resolve() for path in submissions)]))
    is_whole = files and paths.count(None) == given.count(None)
    sources = Sources(key_path if is_whole else None, files, others[0], others[1], language)
    sources._replace(solutions=solutions).save(folder)


def _path(source: Source | None) -> Path | None:
    return Path(path) if source and (path := path_of(source)) else None
