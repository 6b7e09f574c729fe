"""`sheetfit app`"""

from pathlib import Path

import click

from sheetfit.app import serve
from sheetfit.cli import options, output
from sheetfit.cli.wording import given_language


@click.command()
@click.argument("folder", type=options.PATH, required=False)
@click.option("--port", type=int, default=0, metavar="N", help="Else any free port is used.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(folder: Path | None, port: int, no_browser: bool) -> int:
    """Mark classes and analyse workbooks in a browser, on this computer alone.

    FOLDER is a class, or holds classes; else it is sheetfit in your home folder. The address that
    is printed holds a secret. Stop with Quit in the app, or with Ctrl-C.
    """
    language = given_language.get()
    serve(folder, port=port, browser=not no_browser, language=language, announce=click.echo)
    return output.DONE
