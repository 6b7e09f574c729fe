"""`sheetfit functions`"""

import textwrap

import click

from sheetfit.cli import options, output
from sheetfit.formula.locales import locale_named
from sheetfit.functions import listing
from sheetfit.i18n.messages import Message


@click.command()
@options.locale
@options.as_json
def command(locale: str | None, as_json: bool) -> int:
    """List the functions that sheetfit calculates, and those that it does not."""
    language = locale_named(locale or "en")
    calculated, missing = listing.calculated(language), listing.missing()
    if as_json:
        output.print_json({"functions": [f._asdict() for f in calculated], "missing": missing})
        return output.DONE
    width = max(len(function.local_name) for function in calculated)
    translated = any(function.name != function.local_name for function in calculated)
    for name, local_name, family, arguments in calculated:
        english = f"{name:25}" if translated else ""
        signature = f"{language.separator} ".join(arguments)
        click.echo(f"{local_name:{width}} {english}{family:15} ({signature})")
    absent = ", ".join(sorted(map(language.local_name, missing)))
    heading = Message("command.functions", count=len(calculated))
    output.print_remarks(["", heading, textwrap.fill(absent, width=100)])
    return output.DONE
