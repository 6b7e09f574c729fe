"""The analyst's pages. A job's form is in its address, so a result can be reloaded and shared."""

from pathlib import PurePath

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from sheetfit.api.book import Book
from sheetfit.app.analyst.tasks import TASKS
from sheetfit.app.analyst.workbooks import DroppedWorkbook, keep, workbooks
from sheetfit.app.sheet_view import formula_at, locate, sheet_page
from sheetfit.app.uploads import download, example_file, one_upload
from sheetfit.app.wording import grading_words, language, say
from sheetfit.completion.result import Completion
from sheetfit.errors import SheetfitError
from sheetfit.i18n.languages import LANGUAGES
from sheetfit.reports.analysis.tools import TOOLS
from sheetfit.reports.optimisation.result import SolverResult
from sheetfit.reports.result import ReportResult
from sheetfit.solver.model import sheets_with_models
from sheetfit.stats.named_curves import NAMED_CURVES

pages = Blueprint("analyst", __name__, url_prefix="/workbooks")


@pages.post("/")
def add() -> Response:
    return _to_first_page(keep(one_upload()))


@pages.post("/example")
def example() -> Response:
    return _to_first_page(keep(example_file("cars.csv")))


@pages.get("/<token>/<task>")
def show(token: str, task: str) -> str:
    """A job's form, beside its result if it has been sent, and else beside the sheet."""
    dropped, result, refusal, book = _dropped(token, task), None, None, None
    if "run" in request.args or not TASKS[task].fields:
        try:
            book, result = _done(dropped, task, saves=False)
        except SheetfitError as error:
            refusal = error
    document = dropped.shown.document
    corner = request.args.get("corner", "A1")
    solvable = [sheet.name for sheet in sheets_with_models(document.workbook)]
    usual = solvable[0] if task == "solve" and solvable else dropped.first_sheet
    sheet, marks = request.args.get("sheet") or usual, {}
    if book and isinstance(result, Completion):  # its sheet is shown as it would be saved
        document, marks = book.document, {blank.address: "item" for blank in result.filled}
        marks |= {blank.address: "unmarked" for blank in result.left}
    elif book and isinstance(result, SolverResult):
        cells = (locate(book.document, cell) for cell in result.variables)
        document, marks = book.document, dict.fromkeys(filter(None, cells), "item")
    view = sheet_page(document, sheet, corner, marks, grading_words())
    return render_template(
        f"analyst/{task}.html",
        dropped=dropped,
        task=task,
        tasks=TASKS,
        fields=TASKS[task].fields,
        tools=TOOLS,
        curves=NAMED_CURVES,
        locales=LANGUAGES,
        solvable=solvable,
        view=view,
        columns=dropped.columns(view.sheet),
        formula_at=formula_at,
        book=book,
        result=result,
        refusal=refusal,
    )


@pages.get("/<token>/<task>/workbook")
def download_workbook(token: str, task: str) -> Response:
    dropped = _dropped(token, task)
    (book, _), name = _done(dropped, task, saves=True), PurePath(dropped.name)
    suffix = ".xlsm" if name.suffix.lower() == ".xlsm" else ".xlsx"
    return download(f"{name.stem} ({say(f'task_{task}')}){suffix}", book.to_bytes())


@pages.get("/<token>/<task>/page")
def download_page(token: str, task: str) -> Response:
    dropped = _dropped(token, task)
    _, result = _done(dropped, task, saves=False)
    if not isinstance(result, ReportResult):
        abort(404)
    return download(f"{PurePath(dropped.name).stem}.html", result.to_html().encode())


def _dropped(token: str, task: str) -> DroppedWorkbook:
    if task not in TASKS:
        abort(404)
    if token not in workbooks():
        raise SheetfitError("app.workbook_gone")
    return workbooks()[token]


def _done(dropped: DroppedWorkbook, task: str, saves: bool) -> tuple[Book, object]:
    """The book after a job, and its result. The last is kept, so a download is what was shown."""
    form = [field for field in request.args.items(multi=True) if field[0] != "corner"]
    asked = task, form, language(), saves and TASKS[task].is_report
    if dropped.last_job is None or dropped.last_job[0] != asked:
        locale, encoding = (request.args.get(name) or None for name in ("locale", "encoding"))
        book = dropped.open(locale, encoding, keeps_random=TASKS[task].is_report)
        dropped.last_job = asked, (book, TASKS[task].run(book, saves))
    return dropped.last_job[1]


def _to_first_page(dropped: DroppedWorkbook) -> Response:
    return redirect(url_for(".show", token=dropped.token, task="regress"), 303)
