"""`sheetfit check`"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from sheetfit.api.book import Book
from sheetfit.cli import batch, options, output
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError


@click.command()
@options.books
@options.locale
@options.as_json
def command(books: tuple[Path, ...], locale: str | None, as_json: bool) -> int:
    """Compare the saved results with our own, and ToolPak output with its data.

    It also points out regression formulas that skip numbers stored as text, or stop short of the
    data. A folder stands for the workbooks in it. No file is changed.
    """
    work, paths = partial(_check, locale=locale, as_json=as_json), options.workbooks_in(books)
    results = [work(paths[0])] if paths == [books[0]] else batch.each(work, paths, "Checking")
    reports, troubled = [], 0
    for result, path in zip(results, paths):
        report, found = _failure(path, result, as_json) if isinstance(result, Exception) else result
        troubled += found
        reports.append(report)
        if not as_json:
            click.echo(report, sys.stdout)
    if as_json:
        output.print_json({"workbooks": reports})
    elif len(paths) > 1:
        click.echo(f"{troubled:,} of {len(paths):,} workbooks need attention.")
    return output.FOUND_SOMETHING if troubled else output.DONE


def _check(path: Path, locale: str | None, as_json: bool) -> tuple[Any, bool]:
    findings = Book.open(path, locale=locale).check()._replace(file=str(path))
    return findings.to_json() if as_json else worded(findings), findings.found_something


def _failure(path: Path, error: SheetfitError, as_json: bool) -> tuple[Any, bool]:
    return {
        "file": str(path),
        "error": worded(error),
    } if as_json else f"{path}: {worded(error)}", True
