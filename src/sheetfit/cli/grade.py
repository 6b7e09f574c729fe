"""`sheetfit grade`"""

from functools import partial
from pathlib import Path
from statistics import mean

import click

from sheetfit.cli import options, output, paths
from sheetfit.cli.wording import report_language
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically
from sheetfit.grading import Grades, grade, new_rubric
from sheetfit.i18n.messages import Message


@click.command()
@click.argument("key", type=options.PATH)
@click.argument("submissions", type=options.PATH, nargs=-1, metavar="SUBMISSION...")
@click.option("-o", "--out", type=options.PATH, help="The folder for marks and feedback.")
@click.option("--rubric", type=options.PATH, help="Points, tolerances and items, in TOML.")
@click.option("--handout", type=options.PATH, help="What students were given: a file or a folder.")
@click.option("--add", is_flag=True, help="Add the files to the class that the folder has.")
@click.option("--init", is_flag=True, help="Write a commented rubric for the key, and stop.")
@click.option("--solutions", is_flag=True, help="Show the key's formulas to the students.")
@click.option("--gradebook", type=options.PATH, help="A Canvas or Moodle CSV export to fill in.")
@click.option("--column", help="The gradebook's column for these marks; replaces those in it.")
@click.option("--gradescope", is_flag=True, help="Also write Gradescope's results.json.")
@options.as_json
def command(
    key: Path,
    submissions: tuple[Path, ...],
    out: Path | None,
    rubric: Path | None,
    handout: Path | None,
    add: bool,
    init: bool,
    solutions: bool,
    gradebook: Path | None,
    column: str | None,
    gradescope: bool,
    as_json: bool,
) -> int:
    """Mark handed-in workbooks against a solved one, and name each mistake.

    A SUBMISSION is a workbook, a folder of them, or a zip download from Canvas, Moodle,
    Blackboard or Teams.
    """
    if init:
        return _write_rubric(key, rubric or out)
    if out is None or not submissions:
        raise SheetfitError("command.no_submissions")
    grades = grade(
        key,
        paths.expand_wildcards(submissions),
        out,
        rubric=rubric,
        handout=handout,
        add=add,
        language=report_language(),
        solutions=solutions,
        gradebook=gradebook,
        column=column,
        gradescope=gradescope,
        progress=partial(output.progress, activity="command.marking"),
    )
    if as_json:
        output.print_json(grades.to_json())
    else:
        output.print_result(_summary(grades, out / "index.html"))
    results = grades.submissions
    output.print_remarks(grades.notes)
    again = sum(bool(result.replaces) for result in results)
    if grades.similar or again:
        signs = len(grades.similar)
        output.print_remarks([Message("classwork.see_overview", similar=signs, again=again)])
    failed = [output.about(result.file, result.error) for result in results if result.error]
    waiting = [
        Message("command.uncalculated_answer", file=r.file) for r in results if r.uncalculated
    ]
    return output.print_problems([*grades.key_faults, *failed, *waiting])


def _summary(grades: Grades, page: Path) -> Message:
    scores = [result.score or 0.0 for result in grades.submissions if not result.error]
    return Message(
        "command.marked",
        marked=len(scores),
        total=len(grades.submissions),
        mean=round(mean(scores or [0]), 2),
        most=round(grades.max_score, 2),
        reviews=sum(len(result.to_review) for result in grades.submissions),
        page=page,
    )


def _write_rubric(key: Path, target: Path | None) -> int:
    """Write a new rubric to a file, into a folder, or else beside the key."""
    text = new_rubric(key, report_language())
    beside_key = key.with_suffix(".toml")
    target = target or beside_key
    if target.is_dir():
        target /= beside_key.name
    if target.exists():
        raise SheetfitError("command.rubric_exists", path=target)
    write_atomically(target, text.encode())
    output.print_result(target)
    return output.DONE
