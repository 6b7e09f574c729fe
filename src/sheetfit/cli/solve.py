"""`sheetfit solve`"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

import click

from sheetfit.api.book import Book
from sheetfit.api.solving import SolveOptions, SolveSettings
from sheetfit.cli import options, output, paths, reporting
from sheetfit.cli.wording import report_language, worded
from sheetfit.i18n.messages import Message


@click.command()
@options.book
@reporting.declared_options(SolveSettings)
@options.destination
@reporting.html_option
@options.as_json
@options.locale
@options.seed
def command(
    book: Path,
    out: Path | None,
    in_place: bool,
    html: Path | None,
    as_json: bool,
    locale: str | None,
    seed: int | None,
    **keywords: Unpack[SolveOptions],
) -> int:
    """Run Solver or Goal Seek. Without an objective, run the model that the sheet has saved.

    Without -o, the solution is only printed.
    """
    target = paths.destination(book, out, in_place) if out or in_place else None
    if html:
        reporting.check_page(html, book, target)
    opened = Book.open(book, locale=locale, seed=seed)
    with _spinner() as progress:
        keywords["language"], keywords["progress"] = report_language(), progress
        result = opened.solve(**keywords)
    reporting.save(opened, result, target, html)
    if as_json:
        output.print_json(result.to_json())
    else:
        output.print_result(result)
    return output.print_problems(opened.problems()) if target else output.DONE


@contextmanager
def _spinner() -> Iterator[Callable[[int], None] | None]:
    """On a terminal, a line that shows the time taken and the number of trials."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), "{task.description}", "{task.completed:,.0f}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as line:
        task = line.add_task(worded(Message("solver.trials")), total=None)
        yield lambda count: line.update(task, completed=count)
