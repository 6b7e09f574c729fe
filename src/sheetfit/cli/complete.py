"""`sheetfit complete`"""

from pathlib import Path
from typing import Unpack

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.completion.result import Completion
from sheetfit.i18n.messages import Message


@click.command()
@options.book
@click.option("--sheet", help="The sheet to complete; else all of them.")
@click.option("--y", metavar="DATA", help="The response, if the sheet does not say which it is.")
@click.option("--x", metavar="DATA", multiple=True, help="A predictor. May be repeated.")
@options.opening
@options.destination
@options.as_json
def command(
    book: Path,
    sheet: str | None,
    y: str | None,
    x: tuple[str, ...],
    out: Path | None,
    in_place: bool,
    as_json: bool,
    **opening: Unpack[options.Opening],
) -> int:
    """Write live formulas into the empty cells that a regression sheet's labels ask for.

    Without -o it prints the plan. Each blank that is left is listed, with the way to settle it.
    """
    target = paths.destination(book, out, in_place) if out or in_place else None
    opened = Book.open(book, **opening)
    completion = opened.complete(sheet=sheet, y=y, x=x)
    if target:
        opened.save(target)
    output.print_remarks(opened.notes)
    if as_json:
        output.print_json(completion.to_json())
    else:
        _print(completion, target)
    return output.FOUND_SOMETHING if completion.left else output.DONE


def _print(completion: Completion, target: Path | None) -> None:
    from rich.cells import cell_len, set_cell_size

    filled, left, notes = completion
    for note in notes:
        output.print_result(note)
    rows = [(str(one.address), one.label, one.formula, f"{one.value:.6g}") for one in filled]
    widths = [max(map(cell_len, column)) for column in zip(*rows)]
    for row in rows:
        output.print_result("  ".join(map(set_cell_size, row, widths)).rstrip())
    for cells, label, reason in left:
        output.print_result(Message("completion.left", cells=cells, label=label, reason=reason))
    if not filled and not left:
        output.print_result(Message("completion.nothing"))
    elif target:
        output.print_result(Message("completion.saved", count=len(filled), file=target))
    elif filled:
        output.print_result(Message("completion.plan"))
