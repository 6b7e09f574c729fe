"""What commands print. Results go to standard output; remarks and progress to standard error."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import click
import orjson

from sheetfit.cli.wording import report_language, worded
from sheetfit.engine.model.results import Problem
from sheetfit.errors import SheetfitError
from sheetfit.i18n.messages import Message
from sheetfit.values import Error

Result = TypeVar("Result")

DONE, FOUND_SOMETHING = 0, 1
_MOST_ADDRESSES, _MOST_LINES = 40, 40  # about a screenful


def print_result(result: object) -> None:
    click.echo(worded(result), sys.stdout)


def print_json(document: object) -> None:
    """Print a document as JSON, with an Excel error value as {"error": "#N/A"}."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
    data = orjson.dumps(_for_json(document), default=worded, option=options)
    if data.isascii() or (sys.stdout.encoding or "").lower().startswith("utf"):
        click.echo(data)
    else:  # escapes mean the same in whichever encoding the reader expects
        import json

        click.echo(json.dumps(orjson.loads(data), indent=2))


def print_remarks(remarks: Iterable[object]) -> None:
    for remark in remarks:
        click.echo(worded(remark), sys.stderr)  # with err=True, it would pass by a progress bar


def print_problems(problems: Sequence[object], file: Path | None = None) -> int:
    """Print what went wrong, in a few lines however much it is, and return the exit code."""
    lines = [problem for problem in problems if not isinstance(problem, Problem)]
    by_cause: dict[tuple[str, bool], list[Problem]] = defaultdict(list)
    for problem in problems:
        if isinstance(problem, Problem):
            by_cause[problem.reason, problem.kept].append(problem)
    lines += [_as_one_line(*alike) for alike in by_cause.values()]
    if len(lines) > _MOST_LINES:
        shown = _MOST_LINES - 1
        lines[shown:] = [Message("command.more_problems", count=len(lines) - shown)]
    print_remarks(about(file, line) if file else line for line in lines)
    return FOUND_SOMETHING if problems else DONE


def about(file: Path | str, remark: object) -> Message:
    """A remark with its file's name in front."""
    return Message("command.about_file", file=file, remark=remark)


def progress(results: Iterable[Result], total: int, activity: str) -> Iterator[Result]:
    """The results as they come, with a progress bar on a terminal. `activity` is a message code."""
    if total < 2 or not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import Progress

    # While the bar is shown, what is written to sys.stderr or sys.stdout comes above it.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(results, total, description=worded(Message(activity)))


def _as_one_line(first: Problem, *others: Problem) -> Problem | Message:
    """The first problem, followed by the addresses of others with the same cause."""
    if not others:
        return first
    cells = ", ".join(str(problem.address) for problem in others[:_MOST_ADDRESSES])
    unnamed = sum(problem.address.area.size for problem in others[_MOST_ADDRESSES:])
    if unnamed:
        return Message("command.likewise_and_more", problem=first, cells=cells, count=unnamed)
    return Message("command.likewise", problem=first, cells=cells)


def _for_json(value: object) -> object:
    """The value, with its error values and messages in a form that orjson writes."""
    if isinstance(value, Error):
        return {"error": value.value}
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [item if type(item) is float else _for_json(item) for item in value]
    if isinstance(value, Message | SheetfitError) or (
        isinstance(value, str) and not value.isascii()
    ):
        return worded(value, report_language())
    return value
