"""`sheetfit check`"""

from functools import partial
from pathlib import Path

import click

from sheetfit import parallel
from sheetfit.api.book import Book
from sheetfit.audit.findings import CheckResult
from sheetfit.cli import options, output, paths
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message


@click.command()
@options.books
@options.locale
@options.as_json
def command(books: tuple[Path, ...], locale: str | None, as_json: bool) -> int:
    """Compare the saved results with our own, and ToolPak output with its data.

    It also points out regression formulas that skip numbers stored as text, or stop short of the
    data. A folder stands for the workbooks in it. No file is changed.
    """
    check, files = partial(_check, locale=locale), paths.workbooks_in(books)
    is_one_file = files == [books[0]]
    results = [check(files[0])] if is_one_file else parallel.results(check, files)
    records: list[object] = []
    faulty = 0
    report: object
    for result, file in zip(output.progress(results, len(files), "command.checking"), files):
        if isinstance(result, SheetfitError):
            faulty += 1
            report = {"file": file, "error": result} if as_json else output.about(file, result)
        else:
            faulty += result.found_something
            report = result.to_json() if as_json else result
        if as_json:
            records.append(report)
        else:
            output.print_result(report)
    if as_json:
        output.print_json({"workbooks": records})
    elif len(files) > 1:
        output.print_result(Message("command.need_attention", count=faulty, total=len(files)))
    return output.FOUND_SOMETHING if faulty else output.DONE


def _check(file: Path, locale: str | None) -> CheckResult:
    return Book.open(file, locale=locale).check()._replace(file=str(file))
