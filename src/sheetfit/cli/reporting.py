"""What the commands that make a report share: their options, and where the report goes."""

from collections.abc import Callable
from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.cli.options import Callback
from sheetfit.cli.wording import report_language, worded
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.formula.user_input.constants import read_number
from sheetfit.i18n.messages import Message
from sheetfit.reports.dependence import Ancestry
from sheetfit.reports.options import Option, declared
from sheetfit.reports.result import ReportResult
from sheetfit.xlsx.container.file_types import is_workbook_name

_DATA_FILES = (".csv", ".tsv", ".xls", ".xlsb", ".ods")
html_option = click.option("--html", type=options.PATH, help="Write the report as one web page.")


def report_options(kind: type) -> Callable[[Callback], Callback]:
    """A decorator that adds the options of a kind of report, and those that `run` takes."""

    def decorate(command: Callback) -> Callback:
        command = options.destination(html_option(options.as_json(options.opening(command))))
        return declared_options(kind)(command)

    return decorate


def declared_options(kind: type) -> Callable[[Callback], Callback]:
    """A decorator that adds a flag for each option that a TypedDict declares."""

    def decorate(command: Callback) -> Callback:
        for name, option in reversed(declared(kind).items()):
            if name != "language":  # every command has it
                command = _click_option(name, option)(command)
        return command

    return decorate


def number(text: str) -> float:
    """An option's number as people type it: 0.95, 0,95 or 95 %. The help shows this name."""
    try:
        return read_number(text)
    except SheetfitError as refusal:
        raise click.BadParameter(worded(refusal)) from None


def _click_option(name: str, option: Option) -> Callable[[Callback], Callback]:
    word = name.replace("_", "-")
    return click.option(
        f"--{word}/--no-{word}" if option.kind == "switch" else f"--{word}",
        type={"number": number, "integer": int}.get(option.kind),
        default=None,  # so that a tool can refuse the options that are given and are not its own
        is_flag=option.kind in ("flag", "switch"),
        multiple=option.kind == "texts",
        metavar=option.metavar,
        help=option.help,
    )


def run(
    make_report: Callable[..., ReportResult],
    book: Path,
    out: Path | None,
    in_place: bool,
    html: Path | None,
    as_json: bool,
    locale: str | None,
    encoding: str | None,
    seed: int | None,
    to: str | None,
    exclude: tuple[str, ...],
    **keywords: object,
) -> int:
    """Open the book, call `make_report` on it with the keywords, and save or print the report."""
    saves = out is not None or in_place
    if to and not saves:
        raise SheetfitError("command.to_needs_out")
    target = paths.destination(book, out, in_place) if saves else None
    if html:
        check_page(html, book, target)
    opened = Book.open(book, locale=locale, encoding=encoding, seed=seed)
    workbook = opened.document.workbook
    # Without a seed, the report is on the random numbers that the user saw.
    workbook.settings = workbook.settings._replace(keeps_volatile=seed is None)
    keywords |= {"to": to or saves, "exclude": ",".join(exclude), "language": report_language()}
    result = make_report(opened, **keywords)
    save(opened, result, target, html)
    if as_json:
        output.print_json(result.to_json())
    elif target:
        saved = Message("command.report_saved", address=result.address, file=target)
        output.print_remarks([*result.notes, saved])
    else:
        output.print_result(result)
    problems = opened.problems()
    if problems and not target:
        needed = Ancestry(workbook, result.report.inputs.values())
        problems = [problem for problem in problems if needed.touches(problem.address)]
    return output.print_problems(problems)


def save(opened: Book, result: ReportResult, target: Path | None, html: Path | None) -> None:
    """Write the workbook and the page that were asked for, and print the workbook's notes."""
    page = result.to_html() if html else ""  # before anything is written, in case it fails
    if target:
        opened.save(target)
    if html:
        write_atomically(html, page.encode())
    output.print_remarks(opened.notes)


def check_page(html: Path, book: Path, target: Path | None) -> None:
    """Refuse a bad path for the web page, before anything is written."""
    if is_workbook_name(html) or html.suffix.lower() in _DATA_FILES:
        raise SheetfitError("command.page_suffix", suffix=html.suffix, stem=html.stem)
    paths.refuse_overwriting([html], [book])
    if target and html.resolve() == target.resolve():
        raise SheetfitError("command.page_is_workbook")
    if html.is_dir() or not html.resolve().parent.is_dir():
        raise SheetfitError("command.page_folder", path=html)
