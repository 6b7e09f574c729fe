"""`sheetfit regress`"""

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, reporting
from sheetfit.reports.options import RegressionOptions


@click.command()
@options.book
@click.option(
    "--y", metavar="DATA", multiple=True, help="What is explained; several give a fit each."
)
@click.option(
    "--x", metavar="TERM", multiple=True, help="A header, a range, or a formula: =LN(Price)."
)
@reporting.report_options(RegressionOptions)
def command(**arguments: object) -> int:
    """Make Excel's regression report, with live formulas.

    Without --y and --x, the data are those of the workbook's own regression formulas or scatter
    chart, or its only two columns of numbers. Without -o, the report is printed.
    """
    return click.get_current_context().invoke(reporting.run, Book.regress, **arguments)
