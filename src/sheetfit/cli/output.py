"""What commands print. Results go to standard output, and remarks to standard error."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import click
import orjson

from sheetfit.cli.console import legible
from sheetfit.cli.wording import worded
from sheetfit.engine.recalc.saved_results import Problem
from sheetfit.i18n.messages import Message
from sheetfit.values import Error

DONE, FOUND_SOMETHING = 0, 1
_MOST_ADDRESSES, _MOST_LINES = 40, 40


def print_json(document: Any) -> None:
    """An Excel error value becomes {"error": "#N/A"}."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY
    data = orjson.dumps(_plain(document), default=legible, option=options)
    if data.isascii() or (sys.stdout.encoding or "").lower().startswith("utf"):
        click.echo(data)
    else:  # escapes mean the same in whichever encoding the reader expects
        import json

        click.echo(json.dumps(orjson.loads(data), indent=2))


def remark(lines: Iterable[object]) -> None:
    for line in lines:
        click.echo(
            legible(worded(line)), sys.stderr
        )  # with err=True, click would pass by a progress bar


def report_problems(problems: Sequence[object], prefix: str = "") -> int:
    """Tell of the cells that could not be calculated, and give the exit code."""
    remark(f"{prefix}{problem}" for problem in summarised(problems))
    return FOUND_SOMETHING if problems else DONE


def summarised(problems: Sequence[object]) -> list[str]:
    """A few lines, however many cells there are: those with the same reason share one."""
    lines = [worded(problem) for problem in problems if not isinstance(problem, Problem)]
    alike: dict[tuple[str, bool], list[Problem]] = defaultdict(list)
    for problem in problems:
        if isinstance(problem, Problem):
            alike[problem.reason, problem.kept].append(problem)
    lines += [f"{worded(first)}{_likewise(others)}" for first, *others in alike.values()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"And {len(lines) - _MOST_LINES + 1:,} more such problems."]
    return lines


def _likewise(problems: list[Problem]) -> str:
    named = ", ".join(str(problem.address) for problem in problems[:_MOST_ADDRESSES])
    rest = sum(problem.address.area.size for problem in problems[_MOST_ADDRESSES:])
    return f". Likewise {named}" * bool(named) + f" and {rest:,} more cells" * bool(rest)


def _plain(thing: Any) -> Any:
    if isinstance(thing, Error):
        return {"error": thing.value}
    if isinstance(thing, Message):
        return legible(worded(thing, "en"))
    if isinstance(thing, dict):
        return {key: _plain(value) for key, value in thing.items()}
    if type(thing) in (list, tuple):
        return [item if type(item) is float else _plain(item) for item in thing]
    return legible(thing) if isinstance(thing, str) and not thing.isascii() else thing
