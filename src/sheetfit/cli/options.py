"""Arguments and options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict, TypeVar

import click

from sheetfit.cli.paths import make_folder
from sheetfit.formula.locales import locale_named

Callback = TypeVar("Callback", bound=Callable[..., int])


class Opening(TypedDict, total=False):
    """The command's options for opening a workbook, which it passes on to `Book.open`."""

    locale: str | None
    encoding: str | None
    seed: int | None


def _check_locale(_context: click.Context, _option: object, code: str | None) -> str | None:
    """Refuse an unknown locale here, and not once for each file of a batch."""
    if code:
        locale_named(code)
    return code


def _output_path(_context: click.Context, _option: object, name: str | None) -> Path | None:
    """The path of -o. One that ends in a slash is a folder, and is made if it is new."""
    if name and name.endswith(("/", os.sep)):
        make_folder(Path(name))
    return Path(name) if name else None


# Whoever opens a path tells what is wrong with it, so that one bad file does not stop a batch.
PATH = click.Path(path_type=Path, readable=False)
_RAW_PATH = click.Path(readable=False)  # a Path would lose the slash at its end

book = click.argument("book", type=PATH)
books = click.argument("books", type=PATH, nargs=-1, required=True, metavar="BOOK...")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
encoding = click.option("--encoding", help="The encoding of a CSV file, if the guess is wrong.")
locale = click.option(
    "--locale", callback=_check_locale, help="The language of formulas and numbers: en, nb, de, ..."
)
seed = click.option("--seed", type=int, help="Makes RAND and its family repeatable.")
out = click.option("-o", "--out", type=_RAW_PATH, callback=_output_path, help="Where to write.")
in_place = click.option("--in-place", is_flag=True, help="Change the input itself.")


def opening(command: Callback) -> Callback:
    """Add the options of `Opening` to a command."""
    return locale(encoding(seed(command)))


def destination(command: Callback) -> Callback:
    """Add -o and --in-place to a command."""
    return out(in_place(command))
