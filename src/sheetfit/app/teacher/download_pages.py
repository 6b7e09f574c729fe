"""A class's downloads: feedback, gradebooks, and the platform's filled export."""

from pathlib import Path

from flask import abort, request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.teacher.blueprint import (
    go_to,
    marks,
    one_class,
    page,
    remember,
    result_of,
    this_class,
)
from sheetfit.app.teacher.excerpts import copy_of
from sheetfit.app.uploads import download, one_upload, zipped
from sheetfit.data.importing.delimited import read_fields
from sheetfit.files import read_bytes
from sheetfit.grading.class_run.marked_class import class_notes
from sheetfit.grading.output.lms import FILLED
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.collecting import FEEDBACK
from sheetfit.i18n.messages import Message

_PLATFORM = "platform"  # the subfolder for its exports


@one_class.get("/downloads")
def downloads() -> str:
    grades = marks().grades
    export, headings = this_class().newest(_PLATFORM), []
    if export:
        headings = next(filter(any, read_fields(read_bytes(export), export.name).rows), [])
    filled = export.stem + FILLED if export and "filled" in request.args else None
    on_the_class = set(class_notes(grades, Words(grades.language))) if filled else set(grades.notes)
    notes = [note for note in grades.notes if note not in on_the_class]
    return page("downloads", export=export, headings=headings, filled=filled, export_notes=notes)


@one_class.post("/downloads/settings")
def change_feedback() -> Response:
    folder, language = this_class(), Words(request.form["language"]).language
    sources = folder.sources._replace(language=language, solutions="solutions" in request.form)
    if sources != folder.sources:
        remember(Message("app.settings_changed"), folder.use(sources), url_for(".downloads"))
    return go_to(".downloads")


@one_class.get("/downloads/<any('gradebook.xlsx', 'gradebook.csv'):file>")
def gradebook(file: str) -> Response:
    folder = this_class()
    folder.write()
    return download(f"{folder.name} {file}", read_bytes(folder.path / file))


@one_class.get("/downloads/feedback.zip")
def feedback() -> Response:
    folder = this_class()
    folder.write()
    names = [name for r in marks().grades.submissions for name in (r.page, r.marked_copy) if name]
    files = zipped(folder.path / FEEDBACK, filter(Path.is_file, map(folder.path.joinpath, names)))
    return download(f"{folder.name} {FEEDBACK}.zip", files)


@one_class.get("/downloads/gradescope.zip")
def gradescope() -> Response:
    folder = this_class()
    folder.write(gradescope=True)
    files = [*folder.path.glob("results.json"), *folder.path.glob("gradescope/**/results.json")]
    return download(f"{folder.name} gradescope.zip", zipped(folder.path, files))


@one_class.get("/downloads/copy")
def marked_copy() -> Response:
    this_class().write()
    path = copy_of(result_of(request.args["file"])) or abort(404)
    return download(path.name, read_bytes(path))


@one_class.post("/downloads/export")
def add_export() -> Response:
    upload = one_upload((".csv", ".txt", ".tsv", ".xls"))  # Blackboard's .xls is text
    read_fields(upload.data, upload.name)
    this_class().store(_PLATFORM, upload)
    return go_to(".downloads")


@one_class.post("/downloads/fill")
def fill_export() -> Response:
    """Fill in the export, so that the page can say what was and was not put in."""
    column = request.form["column"] or None
    this_class().write(this_class().newest(_PLATFORM) or abort(404), column)
    return go_to(".downloads", filled=1, column=column)


@one_class.get("/downloads/filled")
def filled_export() -> Response:
    folder = this_class()
    export = folder.newest(_PLATFORM) or abort(404)
    folder.write(export, request.args.get("column"))
    return download(export.stem + FILLED, read_bytes(folder.path / (export.stem + FILLED)))
