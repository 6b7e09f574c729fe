"""`sheetfit fill`"""

from pathlib import Path
from typing import Unpack

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message


@click.command()
@options.book
@click.option(
    "--set",
    "entries",
    nargs=2,
    multiple=True,
    metavar="CELLS CONTENT",
    help="Type this into a cell, or into the first cell of a range and fill the rest.",
)
@click.option(
    "--append",
    "files",
    type=options.PATH,
    multiple=True,
    help="Add this file's rows under the data. May be repeated.",
)
@click.option("--allow-duplicates", is_flag=True, help="Append rows that the data have already.")
@click.option("--sheet", help="The sheet to work on; else the active one.")
@options.opening
@options.destination
def command(
    book: Path,
    entries: tuple[tuple[str, str], ...],
    files: tuple[Path, ...],
    allow_duplicates: bool,
    sheet: str | None,
    out: Path | None,
    in_place: bool,
    **opening: Unpack[options.Opening],
) -> int:
    """Put formulas, values and new rows into a workbook, and save it with results."""
    if not entries and not files:
        raise SheetfitError("command.nothing_to_fill")
    target = paths.destination(book, out, in_place)
    paths.refuse_overwriting([target], files)
    opened, encoding = Book.open(book, **opening), opening["encoding"]
    additions = [
        opened.append(file, sheet=sheet, encoding=encoding, allow_duplicates=allow_duplicates)
        for file in files
    ]
    additions += opened.fill(entries, sheet)
    opened.save(target)
    output.print_remarks([*opened.notes, *(note for added in additions for note in added.notes)])
    stale = [
        Message("command.left_stale", address=address, reason=reason)
        for address, reason in opened.stale_reports()
    ]
    code = output.print_problems([*stale, *opened.problems()])
    return output.FOUND_SOMETHING if any(added.missed for added in additions) else code
