"""The jobs that the analyst can do on a workbook. Each has a template of the same name."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

from flask import request

from sheetfit.api.book import Book
from sheetfit.app.analyst.forms import fields_of, keywords
from sheetfit.app.wording import language, typed_lines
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


def _regress(book: Book, given: Keywords) -> object:
    y = typed_lines("other_y") or request.args.getlist("y")
    x = [*request.args.getlist("x"), *typed_lines("other_x")]
    return book.regress(next(iter(y), None) or None, x or None, **cast(RegressionOptions, given))


def _analyze(book: Book, given: Keywords) -> object:
    tool = tool_named(request.args.get("tool", ""))
    others = {name for other in TOOLS.values() for name in other.settings} - set(tool.settings)
    own = {name: value for name, value in given.items() if name not in others}
    data = [*request.args.getlist("input"), *typed_lines("other_input")]
    return book.analyze(tool.name, data, **cast(AnalysisOptions, own))


def _refresh(book: Book, given: Keywords) -> object:
    return book.refresh(overwrite="overwrite" in given, extend="extend" in given)


_FLAG = Option(False, "flag", "")
TASKS = {
    "regress": Task(_regress, fields_of(RegressionOptions), is_report=True),
    "analyze": Task(_analyze, fields_of(AnalysisOptions), is_report=True),
    "check": Task(lambda book, _: book.check()),
    "refresh": Task(_refresh, {"extend": _FLAG, "overwrite": _FLAG}),
}
