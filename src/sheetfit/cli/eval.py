"""`sheetfit eval`"""

import os
import re
from itertools import pairwise
from pathlib import Path

import click

from sheetfit.api.book import Book
from sheetfit.cli import options, output
from sheetfit.engine.workbook import NotCalculated
from sheetfit.errors import SheetfitError
from sheetfit.formula.coercion import number_to_text
from sheetfit.formula.locales import Locale, locale_named
from sheetfit.values import Error, Value


class _TakesMinus(click.Command):
    """A formula that starts with a minus is not taken for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [
            f"={word}" if re.match(r"-(?!-|[a-z]$).", word) and before != "--seed" else word
            for before, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, words)


@click.command(cls=_TakesMinus)
@click.argument("formula")
@click.argument("book", type=options.PATH, required=False)
@click.option("--sheet", help="The sheet that plain references are to; else the active one.")
@options.locale
@options.encoding
@options.seed
@options.as_json
def command(
    formula: str,
    book: Path | None,
    sheet: str | None,
    locale: str | None,
    encoding: str | None,
    seed: int | None,
    as_json: bool,
) -> int:
    """Calculate one formula, on a workbook or data file if one is given."""
    if not formula.startswith("=") and os.path.isfile(formula) and "." in formula:
        raise SheetfitError(f'{formula} is a file; give the formula first: eval "=..." {formula}')
    opened = Book.open(book, locale=locale, encoding=encoding, seed=seed)
    output.remark(opened.notes)
    try:
        result = opened.evaluate(formula, sheet)
    except NotCalculated as failure:
        if as_json:
            output.print_json({"value": None, "not_calculated": str(failure)})
        return output.report_problems([failure, *opened.problems()])
    if as_json:
        output.print_json({"value": result})
    else:
        language = locale_named(locale or "en")
        rows = result if isinstance(result, list) else [[result]]
        click.echo("\n".join("\t".join(_shown(value, language) for value in row) for row in rows))
    return output.report_problems(opened.problems())


def _shown(value: Value, language: Locale) -> str:
    if isinstance(value, bool):
        return language.local_name(str(value).upper())
    if isinstance(value, float):
        return number_to_text(value).replace(".", language.decimal)
    return language.error_text(value) if isinstance(value, Error) else value or ""
