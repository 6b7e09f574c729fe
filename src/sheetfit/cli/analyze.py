"""`sheetfit analyze`"""

from typing import Any

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, reporting
from sheetfit.reports.analysis.settings import flag
from sheetfit.reports.analysis.tools import TOOLS

_TOOLS = "\n".join(f"  {t.name:23}{' '.join(map(flag, t.settings))}" for t in TOOLS.values())


def _switch(name: str, help: str) -> Any:
    """None unless it is given, so that a tool can refuse those that are not its own."""
    return click.option(name, is_flag=True, default=None, help=help)


@click.command(epilog=f"\b\nThe tools, and the settings that each takes:\n{_TOOLS}")
@click.argument("tool", type=click.Choice(list(TOOLS), case_sensitive=False), metavar="TOOL")
@options.book
@click.option(
    "--input",
    metavar="DATA",
    multiple=True,
    required=True,
    help="A header, range or name; each column is a variable. May be repeated.",
)
@click.option("--grouped-by", type=click.Choice(["columns", "rows"]), help="How variables lie.")
@click.option("--exclude", metavar="ROWS", multiple=True, help="Sheet rows to leave out: 5,7-9.")
@click.option("--alpha", type=options.NUMBER, help="The level of significance; else 0.05.")
@click.option("--difference", type=options.NUMBER, help="The hypothesized mean difference; else 0.")
@click.option("--variances", metavar="A,B", help="The two known variances.")
@click.option(
    "--confidence", type=options.NUMBER, help="Add the mean's margin at this level: 0.95 or 95."
)
@click.option("--largest", type=int, metavar="K", help="Add the Kth largest value.")
@click.option("--smallest", type=int, metavar="K", help="Add the Kth smallest value.")
@click.option("--bins", metavar="DATA", help="Upper limits: cells, or a list such as 10,20,30.")
@_switch("--cumulative", "Add the cumulative percentage.")
@_switch("--pareto", "Add the bins in order of frequency.")
@_switch("--chart", "Add a chart to the sheet.")
@click.option("--rows-per-sample", type=int, help="For replication; else as the row labels show.")
@click.option("--interval", type=int, help="How many values are averaged; else 3.")
@click.option("--damping", type=options.NUMBER, help="The weight of the last forecast; else 0.3.")
@_switch("--standard-errors", "Add the forecasts' standard errors.")
@reporting.shared
def command(exclude: tuple[str, ...], **settings: Any) -> int:
    """Run one of the Analysis ToolPak's other tools, with live formulas.

    Without -o, the report is printed.
    """
    return reporting.run(Book.analyze, exclude=",".join(exclude), **settings)
