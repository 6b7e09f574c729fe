"""`sheetfit recalc`"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.engine.model.results import Problem
from sheetfit.errors import SheetfitError

_Outcome = tuple[list[str], list[Problem]]  # a book's notes and problems


@click.command()
@options.books
@options.destination
@options.locale
@options.seed
def command(
    books: tuple[Path, ...], out: Path | None, in_place: bool, **opening: Unpack[options.Opening]
) -> int:
    """Calculate every formula, and save the results.

    With several workbooks, or a folder of them, -o is a folder.
    """
    sources = paths.workbooks_in(books)
    recalculate = partial(_recalculate, opening=opening)
    if sources == [books[0]]:
        job = books[0], paths.destination(books[0], out, in_place)
        [(notes, problems)] = filter(None, recalculate(job))
        output.print_remarks(notes)
        return output.print_problems(problems)

    from sheetfit import parallel

    jobs = list(zip(sources, paths.destinations(sources, out, in_place)))
    outcomes: parallel.Outcomes[_Outcome] = parallel.results(recalculate, jobs)
    code = output.DONE
    for outcome, source in zip(
        output.progress(outcomes, len(jobs), "command.calculating"), sources
    ):
        if isinstance(outcome, SheetfitError):
            code |= output.print_problems([outcome], source)
        else:
            notes, problems = outcome
            output.print_remarks(notes)
            code |= output.print_problems(problems, source)
    return code


def _recalculate(job: tuple[Path, Path], opening: options.Opening) -> Iterator[_Outcome | None]:
    """Open, calculate and save a file. It yields between the stages, for small files to share."""
    source, target = job
    book = Book.open(source, **opening)
    yield None
    problems = book.recalc()
    yield None
    book.save(target)
    yield book.notes, problems
