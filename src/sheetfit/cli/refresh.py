"""`sheetfit refresh`"""

from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output, reporting
from sheetfit.cli.wording import worded
from sheetfit.reports.model.wording import Wording
from sheetfit.reports.refreshing import Refreshed
from sheetfit.reports.rendering.cells import Shown
from sheetfit.reports.rendering.terminal import aligned
from sheetfit.values import Value

_MISLED = "refers to a part of the report that has moved or grown; point it at the new place"
_OUTCOMES = {
    "refreshed": "is refreshed",
    "up-to-date": "matches its data",
    "stale": "is stale, and is left as it was",
    "inputs-not-found": "is left as it was, since its data were not found",
}


@click.command()
@options.book
@options.output
@reporting.overwrite
@click.option("--extend", is_flag=True, help="ToolPak output takes in the rows under its inputs.")
@options.seed
@options.as_json
def command(
    book: Path,
    out: Path | None,
    in_place: bool,
    overwrite: bool,
    extend: bool,
    seed: int | None,
    as_json: bool,
) -> int:
    """Bring the reports in a workbook up to date, and show their coefficients before and after.

    Reports by sheetfit are made again with their options, and take in rows that were added to
    their data. The Analysis ToolPak's regression output gets new numbers where it stands.
    """
    target = options.destination(book, out, in_place)
    opened = Book.open(book, seed=seed)
    reports = opened.refresh(overwrite=overwrite, extend=extend)
    opened.save(target)
    output.remark(opened.notes)
    if as_json:
        output.print_json({"reports": [report.to_json() for report in reports]})
    else:
        click.echo("\n\n".join(map(_told, reports)) or f"{book} holds no report to refresh.")
    misled = [f"{cell} {_MISLED}" for report in reports for cell in report.misled]
    code = output.report_problems([*misled, *opened.problems()])
    return output.FOUND_SOMETHING if any(r.outcome == "stale" for r in reports) else code


def _told(report: Refreshed) -> str:
    what = "ToolPak output" if report.kind == "toolpak" else "report"
    rows = [list(map(_shown, change)) for change in report.coefficients]
    first = f"The {what} at {report.address} {_OUTCOMES[report.outcome]}."
    return "\n".join([first, *aligned(["", "Before", "After"], rows), *map(worded, report.notes)])


def _shown(value: Value) -> Shown:
    if isinstance(value, float):
        return Shown(Wording("en").shown(value), True)
    return Shown(" ".join(str(value or "").split()))
