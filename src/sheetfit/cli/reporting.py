"""What the commands that make a report share: their options, and where the report goes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.cli.options import Callback
from sheetfit.cli.wording import report_language
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.i18n.messages import Message
from sheetfit.reports.dependence import Ancestry
from sheetfit.reports.result import ReportResult
from sheetfit.xlsx.file_types import is_workbook_name

_DATA_FILES = (".csv", ".tsv", ".xls", ".xlsb", ".ods")

_SHARED = (
    click.option(
        "--labels/--no-labels",
        default=None,
        help="Whether each range begins with its name; else this is seen from the cells.",
    ),
    click.option("--sheet", help="The sheet that the data are on; else all are searched."),
    click.option("--to", metavar="SHEET!A1", help="Where the report goes; else on a new sheet."),
    click.option("--values", is_flag=True, help="Write constants, and not live formulas."),
    options.overwrite,
    options.destination,
    click.option("--html", type=options.PATH, help="Write the report as one web page."),
    options.as_json,
    options.opening,
)


def shared(command: Callback) -> Callback:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def run(
    make: Callable[..., ReportResult],
    book: Path,
    out: Path | None,
    in_place: bool,
    html: Path | None,
    as_json: bool,
    locale: str | None,
    encoding: str | None,
    seed: int | None,
    to: str | None,
    **settings: Any,
) -> int:
    """Call `make(book, **settings)`, and save or print the report that it gives."""
    saves = out is not None or in_place
    if to and not saves:
        raise SheetfitError("command.to_needs_out")
    target = paths.destination(book, out, in_place) if saves else None
    if html:
        _check_page(html, book, target)
    opened = Book.open(book, locale=locale, encoding=encoding, seed=seed)
    workbook = opened.document.workbook
    # Without a seed, the report is on the random numbers that the user saw.
    workbook.settings = workbook.settings._replace(keeps_volatile=seed is None)
    result = make(opened, to=to or saves, language=report_language(), **settings)
    page = result.to_html() if html else ""  # before anything is written, in case it fails
    if target:
        opened.save(target)
    if html:
        write_atomically(html, page.encode())
    output.print_remarks(opened.notes)
    if as_json:
        output.print_json(result.to_json())
    elif target:
        output.print_remarks(
            [*result.notes, Message("command.report_saved", address=result.address, file=target)]
        )
    else:
        output.print_result(result)
    problems = opened.problems()
    if problems and not target:
        needed = Ancestry(workbook, result.report.inputs.values())
        problems = [problem for problem in problems if needed.touches(problem.address)]
    return output.print_problems(problems)


def _check_page(html: Path, book: Path, target: Path | None) -> None:
    """Refuse a bad path for the web page, before anything is written."""
    if is_workbook_name(html) or html.suffix.lower() in _DATA_FILES:
        raise SheetfitError("command.page_suffix", suffix=html.suffix, stem=html.stem)
    paths.refuse_overwriting([html], [book])
    if target and html.resolve() == target.resolve():
        raise SheetfitError("command.page_is_workbook")
    if html.is_dir() or not html.resolve().parent.is_dir():
        raise SheetfitError("command.page_folder", path=html)
