"""`sheetfit grade`"""

from functools import partial
from pathlib import Path
from statistics import mean

import click

from sheetfit.cli import batch, options, output
from sheetfit.cli.wording import worded
from sheetfit.errors import SheetfitError
from sheetfit.files import write_atomically


@click.command()
@click.argument("key", type=options.PATH)
@click.argument("submissions", type=options.PATH, nargs=-1, metavar="SUBMISSION...")
@click.option("-o", "--out", type=options.PATH, help="The folder for marks and feedback.")
@click.option("--rubric", type=options.PATH, help="Points, tolerances and items, in TOML.")
@click.option("--init", is_flag=True, help="Write a commented rubric for the key, and stop.")
@click.option("--language", default="en", help="Of the feedback: en, nb or zh-TW.")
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
    init: bool,
    language: str,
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
    from sheetfit.grading import grade
    from sheetfit.grading.wording import Words

    if init:
        return _write_rubric(key, rubric or out, language)
    if out is None or not submissions:
        raise SheetfitError("give the submissions and a folder: grade KEY SUBMISSION... -o DIR")
    grades = grade(
        key,
        options.expanded(submissions),
        out,
        rubric=rubric,
        language=language,
        solutions=solutions,
        gradebook=gradebook,
        column=column,
        gradescope=gradescope,
        progress=partial(batch.progress, description="Marking"),
    )
    words, results = Words(language), grades.submissions
    scores = [result.score or 0.0 for result in results if not result.error]
    if as_json:
        output.print_json(grades.to_json())
    else:
        counts = {"marked": len(scores), "all": len(results), "page": out / "index.html"}
        points = {"mean": words.points(mean(scores or [0])), "max": words.points(grades.max_score)}
        reviews = sum(len(result.to_review) for result in results)
        click.echo(words("summary", reviews=reviews, **counts, **points))
    output.remark(grades.notes)
    problems = grades.key_faults + [f"{r.file}: {worded(r.error)}" for r in results if r.error]
    problems += [words("note-uncalculated", file=r.file) for r in results if r.uncalculated]
    return output.report_problems(problems)


def _write_rubric(key: Path, target: Path | None, language: str) -> int:
    from sheetfit.grading import new_rubric

    text = new_rubric(key, language)
    target = target or key.with_suffix(".toml")
    target = target / key.with_suffix(".toml").name if target.is_dir() else target
    if target.exists():
        raise SheetfitError(f"{target} exists; remove it, or name another file with --rubric")
    write_atomically(target, text.encode())
    click.echo(target)
    return output.DONE
