"""`sheetfit handout`"""

from pathlib import Path

import click

from sheetfit.cli import options, output
from sheetfit.grading.handouts.writing import handout
from sheetfit.i18n.messages import Message


@click.command()
@click.argument("key", type=options.PATH)
@click.option("-o", "--out", required=True, type=click.Path(), help="A file, or a roster's folder.")
@click.option("--roster", type=options.PATH, help="Names, in its first column: each gets own data.")
@click.option("--rubric", type=options.PATH, help="Its typed answers go, and its seed is used.")
@click.option("--keep", multiple=True, metavar="CELLS", help="Cells, or a shape's corner, to keep.")
@click.option("--remove", multiple=True, metavar="CELLS", help="Further cells to empty.")
@options.as_json
def command(
    key: Path,
    out: str,
    roster: Path | None,
    rubric: Path | None,
    keep: tuple[str, ...],
    remove: tuple[str, ...],
    as_json: bool,
) -> int:
    """Make the exercise from a solved workbook, with no trace of the answers."""
    made = handout(key, out, roster=roster, rubric=rubric, keep=keep, remove=remove)
    if as_json:
        output.print_json(vars(made) | {"files": [str(file) for file in made.files]})
    else:
        summary = Message(
            "handout.made",
            path=out if roster else made.files[0],
            count=len(made.files),
            formulas=made.formulas,
            outputs=made.outputs,
            charts=made.charts,
        )
        output.print_result(summary)
    output.print_remarks(made.notes)
    return output.DONE
