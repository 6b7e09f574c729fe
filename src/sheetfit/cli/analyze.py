"""`sheetfit analyze`"""

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, reporting
from sheetfit.cli.wording import flag
from sheetfit.reports.analysis.tools import TOOLS
from sheetfit.reports.options import AnalysisOptions

_TOOLS = "\n".join(f"  {t.name:23}{' '.join(map(flag, t.settings))}" for t in TOOLS.values())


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
@reporting.report_options(AnalysisOptions)
def command(**arguments: object) -> int:
    """Run one of the Analysis ToolPak's other tools, with live formulas.

    Without -o, the report is printed.
    """
    return click.get_current_context().invoke(reporting.run, Book.analyze, **arguments)
