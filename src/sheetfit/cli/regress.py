"""`sheetfit regress`"""

from typing import Any

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, reporting


@click.command()
@options.book
@click.option("--y", metavar="DATA", help="What is explained: a header, range or name.")
@click.option("--x", metavar="DATA", multiple=True, help="A predictor, or a range of several.")
@click.option("--intercept/--no-intercept", default=True, help="Without one, the constant is zero.")
@click.option(
    "--confidence", type=options.NUMBER, default=0.95, help="The level of intervals: 0.95 or 95."
)
@click.option("--residuals", is_flag=True, help="Add the residual output.")
@click.option("--probability", is_flag=True, help="Add the probability output.")
@click.option("--plots", is_flag=True, help="Add residual, line fit and normal probability plots.")
@click.option("--diagnostics", is_flag=True, help="Check the model's assumptions.")
@click.option(
    "--predict", metavar="X", multiple=True, help="Estimate y at X; for several predictors, 10;3."
)
@click.option("--solve", metavar="Y", multiple=True, help="Find the x at which the line reaches Y.")
@click.option(
    "--model", default="linear", help="linear, exponential, logarithmic, power, poly:N or compare."
)
@click.option("--exclude", metavar="ROWS", multiple=True, help="Sheet rows to leave out: 5,7-9.")
@click.option("--explain", is_flag=True, help="Show the working, and what the figures mean.")
@reporting.shared
def command(exclude: tuple[str, ...], **settings: Any) -> int:
    """Make Excel's regression report, with live formulas.

    Without --y and --x, the data are those of the workbook's own regression formulas or scatter
    chart, or its only two columns of numbers. Without -o, the report is printed.
    """
    return reporting.run(Book.regress, exclude=",".join(exclude), **settings)
