"""The Flask application: its first page, its errors, and what all of its pages share."""

import mimetypes
from collections.abc import Callable
from pathlib import Path

from flask import (
    Blueprint,
    Flask,
    current_app,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from jinja2 import FileSystemLoader
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wrappers import Response

from sheetfit.app import analyst, teacher, uploads, wording
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import cell_name
from sheetfit.grading.output import pages as static_pages
from sheetfit.grading.output.gradebook import FILLS
from sheetfit.i18n.messages import Message

_STATIC_PAGES = Path(static_pages.__file__).with_name("templates")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "form-action 'self'; frame-ancestors 'self'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
}
_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers keep one
_FORM_FIELDS, _FORM_BYTES = 50_000, 20_000_000  # enough for a key with thousands of items

pages = Blueprint("app", __name__)


def create_app(home: Path, language: str | None, stop: Callable[[], None]) -> Flask:
    """The app for the classes in `home`. It has no guard of its own: see `Guard`."""
    app = Flask(__name__)
    app.config.update(
        HOME=home,
        LANGUAGE=language,
        STOP=stop,
        MAX_CONTENT_LENGTH=uploads.MOST_BYTES,
        MAX_FORM_PARTS=_FORM_FIELDS,
        MAX_FORM_MEMORY_SIZE=_FORM_BYTES,
    )
    # On Windows, the registry may say that a script is plain text, which browsers do not run.
    mimetypes.add_type("text/javascript", ".js")
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.loader = FileSystemLoader([Path(__file__).with_name("templates"), _STATIC_PAGES])
    app.jinja_env.filters.update(worded=wording.worded, sentence=wording.sentence)
    app.jinja_env.globals.update(
        say=wording.say,
        label=wording.label,
        languages=wording.LANGUAGE_NAMES,
        fills=FILLS,
        cell_name=cell_name,
        message=Message,
        choices=analyst.CHOICES,
        here=_here,
        limits={"megabytes": uploads.MOST_BYTES // 10**6, "files": uploads.MOST_FILES},
    )
    for blueprint in (pages, *teacher.BLUEPRINTS, analyst.pages):
        app.register_blueprint(blueprint)
    return app


def _here(**changes: object) -> str:
    """The address of this page, with some of its query changed."""
    query = {**request.args.to_dict(flat=False), **(request.view_args or {}), **changes}
    return url_for(str(request.endpoint), **query)


@pages.app_context_processor
def _shared() -> dict[str, object]:
    return {"words": wording.grading_words()}


@pages.after_app_request
def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if response.status_code == 303 and _is_from_script():
        response.status_code = 204  # the script goes there itself, so the page is made only once
    return response


def _is_from_script() -> bool:
    return request.headers.get("X-Requested-With") == "XMLHttpRequest"


@pages.get("/")
def home() -> str:
    return render_template(
        "home.html",
        classes=teacher.classes(),
        workbooks=analyst.workbooks(),
        folder=current_app.config["HOME"],
    )


@pages.get("/students.js")
def students_script() -> Response:
    """The script that sorts and filters the students, which the static overview has too."""
    return send_file(_STATIC_PAGES / "students.js", "text/javascript")


@pages.post("/language")
def choose_language() -> Response:
    is_ours = (request.referrer or "").startswith(request.root_url)
    response = redirect(str(request.referrer) if is_ours else url_for(".home"), 303)
    code = request.form["language"]
    response.set_cookie(wording.LANGUAGE_COOKIE, code, _COOKIE_SECONDS, samesite="Strict")
    return response


@pages.post("/quit")
def quit_app() -> Response:
    response = current_app.make_response(render_template("stopped.html"))
    response.call_on_close(current_app.config["STOP"])
    return response


@pages.app_errorhandler(Exception)
def _show_error(error: Exception) -> ResponseReturnValue:
    """Any failure in the user's language: as plain text for the script, and else as a page."""
    if isinstance(error, SheetfitError):
        text, status = wording.sentence(error), 422
    elif isinstance(error, RequestEntityTooLarge):
        megabytes = uploads.MOST_BYTES // 10**6
        text, status = wording.say("too_large", megabytes=megabytes, files=uploads.MOST_FILES), 413
    elif isinstance(error, HTTPException):
        text, status = wording.say("not_found"), error.code or 404
    elif isinstance(error, OSError):
        text, status = wording.say("disk_error", path=error.filename, cause=error.strerror), 500
    else:
        current_app.logger.exception("A fault in sheetfit")
        text, status = wording.say("fault", fault=repr(error)), 500
    if _is_from_script():
        return text, status, {"Content-Type": "text/plain; charset=utf-8"}
    return render_template("error.html", text=text), status
