"""The jobs that the analyst can do on a workbook. Each has a template of the same name."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

from flask import request

from sheetfit.api.book import Book
from sheetfit.api.solving import SolveOptions, SolveSettings
from sheetfit.app.analyst.forms import fields_of, keywords
from sheetfit.app.wording import language, typed_lines
from sheetfit.errors import SheetfitError
from sheetfit.reports.analysis.tools import TOOLS, tool_named
from sheetfit.reports.options import AnalysisOptions, Option, RegressionOptions

Keywords = dict[str, object]


class Task(NamedTuple):
    """A job: its options, and its call on a book with those that were filled in."""

    call: Callable[[Book, Keywords], object]
    fields: Mapping[str, Option] = {}
    is_report: bool = False  # it changes the book only when it is told where to

    def run(self, book: Book, saves: bool) -> object:
        given = keywords(self.fields)
        if self.is_report:
            place = given.get("to", True) if saves else False
            given |= {"to": place, "sheet": request.args.get("sheet"), "language": language()}
        return self.call(book, given)


def _chosen(name: str) -> list[str]:
    """The columns that are chosen for a variable, and then what is typed for it."""
    return [*filter(None, request.args.getlist(name)), *typed_lines(f"other_{name}")]


def _regress(book: Book, given: Keywords) -> object:
    y, x = _chosen("y"), _chosen("x") or None
    options = cast(RegressionOptions, given)
    return book.regress(y, x, **options) if len(y) > 1 else book.regress(_only(y), x, **options)


def _complete(book: Book, _given: Keywords) -> object:
    sheet = request.args.get("sheet") if request.args.get("only_sheet") else None
    return book.complete(sheet=sheet, y=_only(_chosen("y")), x=_chosen("x") or None)


def _only(chosen: list[str]) -> str | None:
    if len(chosen) > 1:
        raise SheetfitError("app.one_y")
    return chosen[0] if chosen else None


def _analyze(book: Book, given: Keywords) -> object:
    tool = tool_named(request.args.get("tool", ""))
    if not _chosen("input"):
        raise SheetfitError("app.no_input")
    others = {name for other in TOOLS.values() for name in other.settings} - set(tool.settings)
    own = {name: value for name, value in given.items() if name not in others}
    return book.analyze(tool.name, _chosen("input"), **cast(AnalysisOptions, own))


def _solve(book: Book, given: Keywords) -> object:
    given |= {"sheet": request.args.get("sheet"), "language": language()}
    return book.solve(**cast(SolveOptions, given))


def _refresh(book: Book, given: Keywords) -> object:
    return book.refresh(overwrite="overwrite" in given, extend="extend" in given)


_FLAG = Option(False, "flag", "")
TASKS = {
    "regress": Task(_regress, fields_of(RegressionOptions), is_report=True),
    "analyze": Task(_analyze, fields_of(AnalysisOptions), is_report=True),
    "complete": Task(_complete, {"only_sheet": _FLAG}),
    "solve": Task(_solve, fields_of(SolveSettings)),
    "check": Task(lambda book, _: book.check()),
    "refresh": Task(_refresh, {"extend": _FLAG, "overwrite": _FLAG}),
}
