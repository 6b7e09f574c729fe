"""`sheetfit fill`"""

from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError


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
@options.locale
@options.encoding
@options.seed
@options.output
def command(
    book: Path,
    entries: tuple[tuple[str, str], ...],
    files: tuple[Path, ...],
    allow_duplicates: bool,
    sheet: str | None,
    locale: str | None,
    encoding: str | None,
    seed: int | None,
    out: Path | None,
    in_place: bool,
) -> int:
    """Put formulas, values and new rows into a workbook, and save it with results."""
    from sheetfit.toolpak import has_stale_output

    if not entries and not files:
        raise SheetfitError("there is nothing to fill in; give --set CELLS CONTENT or --append")
    target = options.destination(book, out, in_place)
    options.spare_inputs([target], files)
    opened = Book.open(book, locale=locale, encoding=encoding, seed=seed)
    additions = [
        opened.append(file, sheet=sheet, encoding=encoding, allow_duplicates=allow_duplicates)
        for file in files
    ]
    additions += opened.fill(entries, sheet)
    opened.save(target)
    output.remark([*opened.notes, *(note for added in additions for note in added.notes)])
    stale = [
        f"The report at {address} is left stale, until `sheetfit refresh`: {worded(reason)}"
        for address, reason in opened.stale_reports()
    ]
    code = output.report_problems([*stale, *opened.problems()])
    if any(added.missed for added in additions) or has_stale_output(opened.document):
        return output.FOUND_SOMETHING
    return code
