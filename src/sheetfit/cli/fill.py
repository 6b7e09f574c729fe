"""`sheetfit fill`"""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.container.file_types import is_workbook_name

if TYPE_CHECKING:
    from sheetfit.api.templates import FilledBatch

_MOST_NOTES, _MOST_ROWS, _MOST_COLUMNS = 12, 30, 12  # about a screenful


@click.command()
@options.book
@click.argument("more_data", type=options.PATH, nargs=-1, metavar="[--data FILE...]")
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
@click.option(
    "--data",
    type=options.PATH,
    multiple=True,
    metavar="FILE...",
    help="Make a workbook for each file, with its rows in place of the data. -o is a folder.",
)
@click.option(
    "--collect",
    multiple=True,
    metavar="CELLS",
    help="With --data: gather these cells of each workbook in collected.csv. May be repeated.",
)
@click.option("--sheet", help="The sheet to work on; else the active one.")
@click.option("--json", "as_json", is_flag=True, help="With --data: print one JSON document.")
@options.opening
@options.destination
def command(
    book: Path,
    more_data: tuple[Path, ...],
    entries: tuple[tuple[str, str], ...],
    files: tuple[Path, ...],
    allow_duplicates: bool,
    data: tuple[Path, ...],
    collect: tuple[str, ...],
    sheet: str | None,
    as_json: bool,
    out: Path | None,
    in_place: bool,
    **opening: Unpack[options.Opening],
) -> int:
    """Put formulas, values and new rows into a workbook, and save it with results.

    With --data, BOOK is a template: each data file's rows take the place of its own.
    """
    if data:
        if out is None or in_place or is_workbook_name(out):
            raise SheetfitError("command.data_needs_folder")
        if files:
            raise SheetfitError("command.data_and_append")
        from sheetfit.api.templates import fill

        sources = paths.expand_wildcards([*data, *more_data])
        progress = partial(output.progress, activity="command.filling")
        batch = fill(
            book,
            sources,
            out,
            collect=collect,
            entries=entries,
            sheet=sheet,
            progress=progress,
            **opening,
        )
        return _print_batch(batch, out, as_json)
    if more_data:
        raise click.UsageError(f"Got unexpected extra argument ({more_data[0]})")
    if collect or as_json:
        raise SheetfitError("command.needs_data", flag="--collect" if collect else "--json")
    if not entries and not files:
        raise SheetfitError("command.nothing_to_fill")
    target = paths.destination(book, out, in_place)
    paths.refuse_overwriting([target], files)
    opened, encoding = Book.open(book, **opening), opening["encoding"]
    additions = [
        opened.append(file, sheet=sheet, encoding=encoding, allow_duplicates=allow_duplicates)
        for file in files
    ]
    additions += opened.fill(entries, sheet, add_sheets=True)
    opened.save(target)
    output.print_remarks([*opened.notes, *(note for added in additions for note in added.notes)])
    stale = [
        Message("command.left_stale", address=address, reason=reason)
        for address, reason in opened.stale_reports()
    ]
    code = output.print_problems([*stale, *opened.problems()])
    return output.FOUND_SOMETHING if any(added.missed for added in additions) else code


def _print_batch(batch: "FilledBatch", folder: Path, as_json: bool) -> int:
    """Print the notes, each file's problems, and what was collected; give the exit code."""
    _print_notes(batch)
    code = output.DONE
    for file in batch.files:
        code |= output.print_problems([file.error] if file.error else file.problems, file.data)
    if as_json:
        output.print_json(batch.to_json())
    elif batch.columns:
        _print_collected(batch)
    count = sum(file.workbook is not None for file in batch.files)
    summary = "command.filled_and_collected" if batch.columns else "command.filled"
    output.print_remarks([Message(summary, count=count, total=len(batch.files), folder=folder)])
    return code


def _print_notes(batch: "FilledBatch") -> None:
    """Print each kind of note once, with the number of other files that got one like it."""
    alike: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for file in batch.files:
        for note in file.notes:
            alike[getattr(note, "code", note)].append((file.data, note))
    for noted in alike.values():
        is_many = len(batch.files) > _MOST_NOTES and len(noted) > 1
        output.print_remarks(output.about(*each) for each in (noted[:1] if is_many else noted))
        if is_many:
            output.print_remarks([Message("command.like_notes", count=len(noted) - 1)])


def _print_collected(batch: "FilledBatch") -> None:
    """Print the top left of the table; collected.csv has all of it."""
    from sheetfit.reports.rendering.cells import CellText
    from sheetfit.reports.rendering.terminal import table_lines

    def shown(figure: object) -> CellText:
        if isinstance(figure, float):
            return CellText(f"{figure:.10g}", True)
        text = "" if figure is None else str(figure).removesuffix(" 00:00:00")
        return CellText(" ".join(text.split()))

    head, *rows = (row[: _MOST_COLUMNS + 1] for row in batch.table()[: _MOST_ROWS + 1])
    body = [list(map(shown, row)) for row in rows]
    output.print_result("\n".join(table_lines(list(map(str, head)), body)))
    if len(batch.files) > _MOST_ROWS or len(batch.columns) > _MOST_COLUMNS:
        output.print_result("...")
