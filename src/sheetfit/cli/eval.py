"""`sheetfit eval`"""

import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Unpack

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output
from sheetfit.engine.workbook import NotCalculated
from sheetfit.errors import SheetfitError
from sheetfit.formula.coercion import number_to_text
from sheetfit.formula.locales import Locale, locale_named
from sheetfit.values import Error, Value

_NEGATED_FORMULA = re.compile(r"-(?!-|[a-z]$).")  # such as -A1, but not --sheet or -h


class _FormulaCommand(click.Command):
    """A command that does not take a formula for options because it starts with a minus."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [
            f"={word}" if _NEGATED_FORMULA.match(word) and before != "--seed" else word
            for before, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, words)


@click.command(cls=_FormulaCommand)
@click.argument("formula")
@click.argument("book", type=options.PATH, required=False)
@click.option("--sheet", help="The sheet that plain references are to; else the active one.")
@options.opening
@options.as_json
def command(
    formula: str,
    book: Path | None,
    sheet: str | None,
    as_json: bool,
    **opening: Unpack[options.Opening],
) -> int:
    """Calculate one formula, on a workbook or data file if one is given."""
    if not formula.startswith("=") and os.path.isfile(formula) and "." in formula:
        raise SheetfitError("command.formula_is_file", file=formula)
    opened = Book.open(book, **opening)
    output.print_remarks(opened.notes)
    try:
        result = opened.evaluate(formula, sheet)
    except NotCalculated as failure:
        if as_json:
            output.print_json({"value": None, "not_calculated": failure})
        return output.print_problems([failure, *opened.problems()])
    if as_json:
        output.print_json({"value": result})
    else:
        locale = locale_named(opened.locale or "en")
        rows = result if isinstance(result, list) else [[result]]
        click.echo("\n".join("\t".join(_format(value, locale) for value in row) for row in rows))
    return output.print_problems(opened.problems())


def _format(value: Value, locale: Locale) -> str:
    """A value as Excel in that locale writes it, with all its digits."""
    if isinstance(value, bool):
        return locale.local_name(str(value).upper())
    if isinstance(value, float):
        return number_to_text(value).replace(".", locale.decimal)
    return locale.error_text(value) if isinstance(value, Error) else value or ""
