"""Hand-outs: seeing what the students will get, and downloading it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import abort, request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.sheet_view import locate, sheet_page
from sheetfit.app.teacher.blueprint import go_to, one_class, page, remember, this_class
from sheetfit.app.teacher.class_folder import unused_path
from sheetfit.app.uploads import download, one_upload, zipped
from sheetfit.app.wording import grading_words, say, typed_lines
from sheetfit.errors import SheetfitError
from sheetfit.grading import Handouts, handout
from sheetfit.i18n.messages import Message
from sheetfit.xlsx.document import Document


@one_class.get("/handouts")
def handouts() -> str:
    try:
        made, data = _for_all()
    except SheetfitError as refusal:
        return page("handouts", refusal=refusal)
    document = Document.open(data)
    names = [sheet.name for sheet in document.workbook.sheets]
    emptied = dict.fromkeys(filter(None, (locate(document, c) for c in made.removed)), "unmarked")
    sheet, corner = request.args.get("sheet", names[0]), request.args.get("corner", "A1")
    view = sheet_page(document, sheet, corner, emptied, grading_words())
    return page("handouts", made=made, view=view, names=names)


@one_class.get("/handouts/workbook")
def download_handout() -> Response:
    return download(f"{this_class().name} ({say('handout')}).xlsx", _for_all()[1])


@one_class.post("/handouts/roster")
def add_roster() -> Response:
    """Make each student's own hand-out. They are kept, to tell whose data a file holds."""
    folder = this_class()
    roster, out = folder.store("roster", one_upload()), unused_path(folder.path / "own-data")
    try:
        made = _make(out, roster)
    except SheetfitError:
        roster.unlink()
        shutil.rmtree(out, ignore_errors=True)
        raise
    folder.handout_notes = made.notes
    undo = folder.use(folder.sources._replace(handout=out))
    remember(Message("app.handouts_made", count=len(made.files)), undo, url_for(".handouts"))
    return go_to(".handouts", keep=request.args.get("keep"), remove=request.args.get("remove"))


@one_class.get("/handouts/all")
def download_handouts() -> Response:
    out = this_class().sources.handout or abort(404)
    name = f"{this_class().name} ({say('handout')}).zip"
    return download(name, zipped(out, sorted(out.glob("*.xlsx"))))


@one_class.post("/handouts/none")
def remove_handout() -> Response:
    folder = this_class()
    name = (folder.sources.handout or abort(404)).name
    folder.handout_notes = []
    undo = folder.use(folder.sources._replace(handout=None))
    remember(Message("app.inputs_removed", file=name), undo, url_for(".handouts"))
    return go_to(".handouts")


def _for_all() -> tuple[Handouts, bytes]:
    """The one hand-out that has the key's own data."""
    with TemporaryDirectory() as temporary:
        made = _make(Path(temporary), None)
        return made, made.files[0].read_bytes()


def _make(out: Path, roster: Path | None) -> Handouts:
    sources = this_class().sources
    if sources.key is None:
        raise SheetfitError("app.no_sources")
    keep, remove = typed_lines("keep"), typed_lines("remove")
    return handout(sources.key, out, roster=roster, rubric=sources.rubric, keep=keep, remove=remove)
