"""`sheetfit refresh`"""

from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, paths
from sheetfit.cli.wording import worded
from sheetfit.i18n.languages import ENGLISH
from sheetfit.i18n.messages import Message
from sheetfit.i18n.wording import Wording
from sheetfit.reports.refreshing import Refreshed
from sheetfit.reports.rendering.cells import CellText
from sheetfit.reports.rendering.terminal import table_lines
from sheetfit.values import Value


@click.command()
@options.book
@options.destination
@click.option("--overwrite", is_flag=True, help="Let a report cover occupied cells.")
@click.option("--extend", is_flag=True, help="ToolPak output takes in the rows under its inputs.")
@options.seed
@options.as_json
def command(
    book: Path, out: Path | None, in_place: bool, seed: int | None, as_json: bool, **flags: bool
) -> int:
    """Bring the reports in a workbook up to date, and show their coefficients before and after.

    Reports by sheetfit are made again with their options, and take in rows that were added to
    their data. The Analysis ToolPak's regression output gets new numbers where it stands.
    """
    target = paths.destination(book, out, in_place)
    opened = Book.open(book, seed=seed)
    reports = opened.refresh(**flags)
    opened.save(target)
    output.print_remarks(opened.notes)
    if as_json:
        output.print_json({"reports": [report.to_json() for report in reports]})
    elif reports:
        click.echo("\n\n".join(map(_describe, reports)))
    else:
        output.print_result(Message("command.no_reports", file=book))
    misled = [Message("command.misled", cell=cell) for report in reports for cell in report.misled]
    code = output.print_problems([*misled, *opened.problems()])
    return output.FOUND_SOMETHING if any(r.outcome == "stale" for r in reports) else code


def _describe(report: Refreshed) -> str:
    """What became of a report, with its coefficients before and after."""
    code = "command.toolpak_output" if report.kind == "toolpak" else "command.report"
    outcome = Message(f"command.{report.outcome}", subject=Message(code, address=report.address))
    head = ["", worded(Message("command.before")), worded(Message("command.after"))]
    rows = [list(map(_cell_text, change)) for change in report.coefficients]
    return "\n".join(map(worded, [outcome, *table_lines(head, rows), *report.notes]))


def _cell_text(value: Value) -> CellText:
    if isinstance(value, float):
        return CellText(Wording(ENGLISH).format_number(value), True)
    return CellText(" ".join(str(value or "").split()))
