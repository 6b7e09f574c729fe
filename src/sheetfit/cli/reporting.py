"""What the commands that make a report share: their options, and where the report goes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output
from sheetfit.cli.options import Command
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.reports.dependence import Ancestry
from sheetfit.reports.result import ReportResult
from sheetfit.xlsx.file_types import is_workbook_name

_DATA_FILES = (".csv", ".tsv", ".xls", ".xlsb", ".ods")

overwrite = click.option("--overwrite", is_flag=True, help="Let a report cover occupied cells.")

_SHARED = (
    click.option(
        "--labels/--no-labels",
        default=None,
        help="Whether each range begins with its name; else this is seen from the cells.",
    ),
    click.option("--sheet", help="The sheet that the data are on; else all are searched."),
    click.option("--language", default="en", help="Of the report: en, nb or zh-TW."),
    click.option("--to", metavar="SHEET!A1", help="Where the report goes; else on a new sheet."),
    click.option("--values", is_flag=True, help="Write constants, and not live formulas."),
    overwrite,
    options.output,
    click.option("--html", type=options.PATH, help="Write the report as one web page."),
    options.as_json,
    options.locale,
    options.encoding,
    options.seed,
)


def shared(command: Command) -> Command:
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
        raise SheetfitError("--to says where in a workbook the report goes; give -o OUT as well")
    target = options.destination(book, out, in_place) if saves else None
    if html:
        _check_page(html, book, target)
    opened = Book.open(book, locale=locale, encoding=encoding, seed=seed)
    opened.document.workbook.keeps_volatile = seed is None  # report on the numbers that were seen
    result = make(opened, to=to or saves, **settings)
    page = result.to_html() if html else ""  # before anything is written, in case it fails
    if target:
        opened.save(target)
    if html:
        write_atomically(html, page.encode())
    output.remark(opened.notes)
    if as_json:
        output.print_json(result.to_json())
    elif target:
        output.remark([*result.notes, f"The report is at {result.address} in {target}."])
    else:
        click.echo(worded(result))
    problems = opened.problems()
    if problems and not target:
        needed = Ancestry(opened.document.workbook, result.report.inputs.values())
        problems = [problem for problem in problems if needed.touches(problem.address)]
    return output.report_problems(problems)


def _check_page(html: Path, book: Path, target: Path | None) -> None:
    """Before the workbook is saved, so that a refusal leaves nothing written."""
    if is_workbook_name(html) or html.suffix.lower() in _DATA_FILES:
        raise SheetfitError(f"a web page is not a {html.suffix} file; name it {html.stem}.html")
    options.spare_inputs([html], [book])
    if target and html.resolve() == target.resolve():
        raise SheetfitError("--html and -o name the same file; give each its own")
    if html.is_dir() or not html.resolve().parent.is_dir():
        raise SheetfitError(f"cannot write {html}; name a file in a folder that exists")
