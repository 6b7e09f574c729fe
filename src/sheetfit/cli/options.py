"""Arguments and options that several commands share."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from sheetfit.data.importing.opening import kind_of
from sheetfit.errors import SheetfitError
from sheetfit.files import read_bytes
from sheetfit.formula.locales import locale_named
from sheetfit.xlsx.file_types import is_workbook_name

Command = TypeVar("Command", bound=Callable[..., Any])

# Whoever opens a path tells what is wrong with it, so that one bad file does not stop a batch.
PATH = click.Path(path_type=Path, readable=False)


class _Number(click.ParamType):
    """With a decimal point or comma, or as a percentage."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip()
        if re.search(r"[1-9]\d*,\d{3}$", text):
            self.fail(f"{text} can be read two ways; write it without the comma", param, ctx)
        try:
            return float(text.replace(",", ".").replace("%", "e-2").replace(" e-2", "e-2"))
        except ValueError:
            self.fail(f"{text} is not a number", param, ctx)


NUMBER = _Number()


def _known_locale(_context: click.Context, _option: click.Parameter, name: str | None) -> Any:
    """An unknown one is refused once, and not for each file of a batch."""
    if name:
        locale_named(name)
    return name


book = click.argument("book", type=PATH)
books = click.argument("books", type=PATH, nargs=-1, required=True, metavar="BOOK...")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
encoding = click.option("--encoding", help="The encoding of a CSV file, if the guess is wrong.")
locale = click.option(
    "--locale",
    callback=_known_locale,
    help="The language of formulas and numbers: en, nb, da, sv, de, fr, es, nl, ...",
)
seed = click.option("--seed", type=int, help="Makes RAND and its family repeatable.")


def output(command: Command) -> Command:
    """Adds the parameters `out` and `in_place`."""
    command = click.option("--in-place", is_flag=True, help="Change the input itself.")(command)
    return click.option(
        "-o", "--out", type=click.Path(readable=False), callback=_out, help="Where the result goes."
    )(command)


def destination(source: Path, out: Path | None, in_place: bool) -> Path:
    """Where one input's result goes. Only --in-place lets that be the input."""
    if in_place == (out is not None):
        raise SheetfitError("give either -o OUT or --in-place")
    if out is None:
        if not is_workbook_name(source) and kind_of(read_bytes(source), source.name) != "xlsx":
            cure = f"give -o {_as_workbook(source).name} in place of --in-place"
            raise SheetfitError(f"{source} would be replaced by an .xlsx workbook; {cure}")
        return source
    target = out / _as_workbook(source).name if os.path.isdir(out) else out
    spare_inputs([target], [source])
    return target


def destinations(sources: Sequence[Path], out: Path | None, in_place: bool) -> list[Path]:
    """Where several inputs' results go: `out` is a folder. Like-named files keep their folders."""
    if out is None or in_place:
        return [destination(source, out, in_place) for source in sources]
    if not os.path.isdir(out) and (os.path.exists(out) or is_workbook_name(out)):
        raise SheetfitError(f"{out} is a file's name; with several inputs, give -o a folder")
    targets = [out / _as_workbook(source).name for source in sources]
    if len({target.name.lower() for target in targets}) < len(targets):
        whole = [os.path.abspath(source) for source in sources]
        common = os.path.commonpath(whole)
        targets = [_as_workbook(out / os.path.relpath(path, common)) for path in whole]
    if len(set(targets)) < len(targets):
        twice = next(target for target, count in Counter(targets).items() if count > 1)
        raise SheetfitError(f"two inputs would both be written to {twice}; rename one of them")
    spare_inputs(targets, sources)
    for folder in dict.fromkeys(target.parent for target in targets):
        make_folder(folder)
    return targets


def make_folder(folder: Path) -> None:
    """What is made is removed again when the command ends, if nothing was written in it."""
    for level in reversed((folder, *folder.parents)):
        try:
            if not level.is_dir():
                level.mkdir()
                click.get_current_context().call_on_close(partial(_remove_if_empty, level))
        except OSError as failure:
            cause = f"cannot make the folder {level}: {failure.strerror}"
            raise SheetfitError(f"{cause}; write elsewhere") from None


def spare_inputs(targets: Sequence[Path], sources: Sequence[Path]) -> None:
    """Refuse to write over an input, by whatever name or link."""
    existing = [target for target in targets if os.path.exists(target)]
    inputs = set(map(_identity, filter(os.path.exists, sources))) if existing else set()
    for target in existing:
        if _identity(target) in inputs:
            raise SheetfitError(f"{target} is an input; write elsewhere, or use --in-place")


def expanded(paths: Sequence[Path]) -> list[Path]:
    """The paths, each once, with the wildcards that a Windows shell leaves as they are."""
    found = []
    for path in paths:
        if os.path.lexists(path) or not set("*?") & set(str(path)):
            found.append(path)
            continue
        import glob

        pattern = str(path).replace("[", "[[]")  # as in "report [1]", it is part of a name
        if not (matches := _without_strays(map(Path, glob.glob(pattern, recursive=True)))):
            raise SheetfitError(f"no file matches {path}; check the name and the folder")
        found += matches
    return list(dict.fromkeys(found))


def workbooks_in(paths: Sequence[Path]) -> list[Path]:
    """The expanded paths, with a folder standing for the workbooks in it."""
    found = []
    for path in expanded(paths):
        if not os.path.isdir(path):
            found.append(path)
        elif inside := _without_strays(path.rglob("*.[xX][lL][sS][xXmM]")):
            found += inside
        else:
            raise SheetfitError(f"the folder {path} holds no .xlsx or .xlsm file; name another")
    return list({os.path.abspath(path): path for path in found}.values())


def _without_strays(paths: Iterable[Path]) -> list[Path]:
    """Excel leaves a lock file beside an open workbook, and macOS a twin beside a copied one."""
    return sorted(path for path in paths if not path.name.startswith(("~$", "._")))


def _out(_context: click.Context, _option: click.Parameter, name: str | None) -> Path | None:
    """A name that ends in a slash is a folder, also if it is new."""
    if name and name.endswith(("/", os.sep)):
        make_folder(Path(name))
    return Path(name) if name else None


def _as_workbook(path: Path) -> Path:
    return path if is_workbook_name(path) else path.parent / f"{path.stem}.xlsx"


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
