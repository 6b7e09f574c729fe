"""The files that a command reads, and where it may write its results."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from sheetfit.data.importing.opening import kind_of
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes
from sheetfit.xlsx.container.file_types import is_workbook_name


def expand_wildcards(paths: Sequence[Path]) -> list[Path]:
    """The files that the paths match, each once. A Windows shell leaves * and ? to the program."""
    found = []
    for path in paths:
        if os.path.lexists(path) or set("*?").isdisjoint(str(path)):
            found.append(path)
            continue
        import glob

        pattern = str(path).replace("[", "[[]")  # as in "report [1]", it is part of a name
        matches = _without_system_files(map(Path, glob.glob(pattern, recursive=True)))
        if not matches:
            raise SheetfitError("command.no_match", path=path)
        found += matches
    return list(dict.fromkeys(found))


def workbooks_in(paths: Sequence[Path]) -> list[Path]:
    """The files that the paths match, with a folder standing for the workbooks in it."""
    found = []
    for path in expand_wildcards(paths):
        if not os.path.isdir(path):
            found.append(path)
        elif inside := _without_system_files(path.rglob("*.[xX][lL][sS][xXmM]")):
            found += inside
        else:
            raise SheetfitError("command.no_workbooks", path=path)
    return list({os.path.abspath(path): path for path in found}.values())


def destination(source: Path, out: Path | None, in_place: bool) -> Path:
    """Where one input's result goes. Only --in-place lets that be the input."""
    if in_place == (out is not None):
        raise SheetfitError("command.no_destination")
    if out is None:
        if not is_workbook_name(source) and kind_of(read_bytes(source), source.name) != "xlsx":
            name = _as_workbook(source).name
            raise SheetfitError("command.would_change_format", file=source, name=name)
        return source
    target = out / _as_workbook(source).name if os.path.isdir(out) else out
    refuse_overwriting([target], [source])
    return target


def destinations(sources: Sequence[Path], out: Path | None, in_place: bool) -> list[Path]:
    """Where several inputs' results go: `out` is a folder. Like-named files keep their folders."""
    if out is None or in_place:
        return [destination(source, out, in_place) for source in sources]
    if not os.path.isdir(out) and (os.path.exists(out) or is_workbook_name(out)):
        raise SheetfitError("command.needs_folder", path=out)
    targets = [out / _as_workbook(source).name for source in sources]
    if len({target.name.lower() for target in targets}) < len(targets):
        absolute = [os.path.abspath(source) for source in sources]
        common = os.path.commonpath(absolute)
        targets = [_as_workbook(out / os.path.relpath(path, common)) for path in absolute]
    [(commonest, count)] = Counter(targets).most_common(1)
    if count > 1:
        raise SheetfitError("command.same_destination", path=commonest)
    refuse_overwriting(targets, sources)
    for folder in dict.fromkeys(target.parent for target in targets):
        make_folder(folder)
    return targets


def refuse_overwriting(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    """Refuse a target that is one of the sources, by whatever name or link."""
    inputs = {_identity(source) for source in sources if os.path.exists(source)}
    for target in targets:
        if os.path.exists(target) and _identity(target) in inputs:
            raise SheetfitError("command.is_an_input", path=target)


def make_folder(folder: Path) -> None:
    """Make a folder and its parents. Those still empty when the command ends are removed."""
    for level in reversed((folder, *folder.parents)):
        try:
            if not level.is_dir():
                level.mkdir()
                click.get_current_context().call_on_close(partial(_remove_if_empty, level))
        except OSError as failure:
            cause = failure.strerror
            raise SheetfitError("command.cannot_make_folder", path=level, cause=cause) from None


def _without_system_files(paths: Iterable[Path]) -> list[Path]:
    """The paths in order, without Excel's lock files and macOS's metadata files."""
    return sorted(path for path in paths if not path.name.startswith(("~$", "._")))


def _as_workbook(path: Path) -> Path:
    return path if is_workbook_name(path) else path.parent / f"{path.stem}.xlsx"


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
