"""The blueprint of a class's pages: finding the class, its lock, its progress, and undoing."""

import secrets
from collections.abc import Callable
from pathlib import Path, PurePath

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.teacher.class_folder import ClassFolder, Undoable, unused_path
from sheetfit.app.teacher.rubric_file import read_key
from sheetfit.app.teacher.texts import texts_in
from sheetfit.app.uploads import Upload, example_file, one_upload
from sheetfit.app.wording import language, say
from sheetfit.errors import SheetfitError
from sheetfit.grading import MarkedClass, SubmissionResult
from sheetfit.grading.class_run.sources import Sources
from sheetfit.i18n.messages import Message

KEY_SUFFIXES = (".xlsx", ".xlsm")

new_class = Blueprint("classes", __name__, url_prefix="/classes")
one_class = Blueprint("class", __name__, url_prefix="/classes/<name>")


def classes() -> list[ClassFolder]:
    """The class that the app was started on, or those in that folder, the latest first."""
    home: Path = current_app.config["HOME"]
    known: dict[Path, ClassFolder] = current_app.extensions.setdefault("classes", {})
    paths = filter(ClassFolder.is_at, [home, *home.glob("*/")])
    found = [known.setdefault(path, ClassFolder(path)) for path in paths]
    return sorted(found, key=lambda folder: folder.changed, reverse=True)


def this_class() -> ClassFolder:
    return g.folder


def marks() -> MarkedClass:
    """The class's marks. Without any, the page is that for adding files."""
    return this_class().marked or abort(go_to(".overview"))


def result_of(file: str) -> SubmissionResult:
    return next((r for r in marks().grades.submissions if r.file == file), None) or abort(404)


def go_to(endpoint: str, **query: str | int | None) -> Response:
    return redirect(url_for(endpoint, **query), 303)  # type: ignore[arg-type]


def remember(description: Message, undo: Callable[[], object], page: str) -> None:
    this_class().history.append(Undoable(description, undo, page, secrets.token_hex()))


@new_class.post("/")
def add() -> Response:
    key = one_upload(KEY_SUFFIXES)
    return go_to("class.key", name=_create(PurePath(key.name).stem, key).name)


@new_class.post("/example")
def example() -> Response:
    folder = _create(say("example_name"), example_file("key.xlsx"))
    folder.hand_in([example_file("class.zip")])
    return go_to("class.overview", name=folder.name)


def _create(name: str, key: Upload) -> ClassFolder:
    """A new class, unless the key is refused."""
    read_key(key.data, key.name, b"", None)
    home: Path = current_app.config["HOME"]
    name = name.replace(".", " ").strip()
    folder = ClassFolder(unused_path(home / (f"{name} (2)" if name == home.name else name)))
    Sources(folder.store("key", key), language=language()).save(folder.path)
    return next(each for each in classes() if each.path == folder.path)


@one_class.url_value_preprocessor
def _find_class(_endpoint: str | None, values: dict[str, object] | None) -> None:
    name = (values or {}).pop("name")
    g.folder = next((folder for folder in classes() if folder.name == name), None) or abort(404)


@one_class.url_defaults
def _name_class(_endpoint: str, values: dict[str, object]) -> None:
    if "name" not in values:
        values["name"] = this_class().name


@one_class.before_request
def _take_turn() -> str | None:
    """Let one request at a time at the class, and none while it is being marked."""
    folder = this_class()
    if request.endpoint == "class.progress":
        return None
    folder.lock.acquire()
    g.holds_lock = True
    if folder.progress is None:
        return None
    if request.method == "POST" or "X-Requested-With" in request.headers:
        raise SheetfitError("app.is_marking")
    return render_template("teacher/marking.html", folder=folder)


@one_class.teardown_request
def _end_turn(_error: BaseException | None) -> None:
    if g.pop("holds_lock", False):
        this_class().lock.release()


def page(template: str, **context: object) -> str:
    """One of the class's pages, with what its tabs count."""
    folder = this_class()
    grades = folder.marked.grades if folder.marked else None
    results = grades.submissions if grades else []
    return render_template(
        f"teacher/{template}.html",
        folder=folder,
        sources=folder.sources,
        grades=grades,
        to_review=sum(len(result.to_review) for result in results),
        unread=sum(not text.is_read for text in texts_in(grades)) if grades else 0,
        **context,
    )


@one_class.get("/progress")
def progress() -> dict[str, object]:
    if (state := this_class().progress) is None:
        return {}
    text = say("marking_progress", **state._asdict()) if state.total else say("marking_starts")
    return {**state._asdict(), "text": text}


@one_class.post("/undo")
def undo() -> Response:
    """Take back the last change, if that is the one which the page showed."""
    history = this_class().history
    if not history or request.form["change"] != history[-1].token:
        raise SheetfitError("app.changed_meanwhile")
    change = history.pop()  # one that can no longer be undone must not block the earlier ones
    change.undo()
    return redirect(change.page, 303)
