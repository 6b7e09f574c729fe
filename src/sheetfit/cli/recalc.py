"""`sheetfit recalc`"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import batch, options, output
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError
from sheetfit.parallel import Outcomes

_Remarks = tuple[list[str], list[str]]  # on how a file was read, and on cells not calculated


@click.command()
@options.books
@options.output
@options.locale
@options.seed
def command(
    books: tuple[Path, ...], out: Path | None, in_place: bool, locale: str | None, seed: int | None
) -> int:
    """Calculate every formula, and save the results.

    With several workbooks, or a folder of them, -o is a folder.
    """
    sources = options.workbooks_in(books)
    recalculate = partial(_recalculate, locale=locale, seed=seed)
    if sources == [books[0]]:
        job = books[0], options.destination(books[0], out, in_place)
        notes, problems = next(filter(None, recalculate(job)))
        output.remark(notes)
        return output.report_problems(problems)

    jobs = list(zip(sources, options.destinations(sources, out, in_place)))
    results: Outcomes[_Remarks] = batch.each(recalculate, jobs, "Calculating")
    code = output.DONE
    for result, source in zip(results, sources):
        notes, problems = ([], [worded(result)]) if isinstance(result, SheetfitError) else result
        output.remark(notes)
        code |= output.report_problems(problems, f"{source}: ")
    return code


def _recalculate(
    job: tuple[Path, Path], locale: str | None, seed: int | None
) -> Iterator[_Remarks | None]:
    """In stages, so that small files can go through each together."""
    book = Book.open(job[0], locale=locale, seed=seed)
    yield None
    problems = book.recalc()
    yield None
    book.save(job[1])
    yield book.notes, output.summarised(problems)
