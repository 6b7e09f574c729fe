"""The key: its items on its own sheets, and their rules."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from flask import abort, request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.sheet_view import corner_for, locate, sheet_page, surroundings
from sheetfit.app.teacher.blueprint import (
    KEY_SUFFIXES,
    go_to,
    one_class,
    page,
    remember,
    this_class,
)
from sheetfit.app.teacher.rubric_file import RubricFile
from sheetfit.app.uploads import one_upload
from sheetfit.app.wording import grading_words, typed_points
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.answer_key.rubric import Rubric, Rule
from sheetfit.grading.scoring.titles import title_for
from sheetfit.grading.workbook.charts import ranges_of
from sheetfit.i18n.messages import Message

_FOR_ALL = ("points", "follow_through", "tolerance", "margin", "accept_typed", "either_sign")
_FOR_THE_CLASS = ("extra_points", "seconds", "megabytes")
_FOR_ONE = (*_FOR_ALL, "optional", "alternatives")
_IN_A_ROW = ("title", "question", "points")
_SETTLED = ("handout", "alternative")  # reasons for no points that a tick does not change


class ItemRow(NamedTuple):
    """An item as the table of the key's items shows it."""

    id: str  # of its row and its fields
    item: Item
    title: str
    rule: Rule
    points: float | None  # None if it is not marked
    reason: str  # why not, if that is not the teacher's choice

    @property
    def cells(self) -> list[Address]:
        """The cells that stand for it on a sheet: its own, or the data of a chart."""
        item = self.item
        if item.has_cells:
            return [item.address]
        if item.chart:
            return list(ranges_of(item.chart)) or [item.address]
        return list(item.fit.inputs) if item.fit and item.fit.inputs else [item.address]


@one_class.get("/key")
def key() -> str:
    rubric, words = RubricFile(this_class()), grading_words()
    opened = rubric.key()
    document, rows = opened.book.document, _rows(opened)
    unmarked: dict[str, list[str]] = {}
    for where, reason in opened.unmarked:
        unmarked.setdefault(reason, []).append(where)
    first = next((item for item in opened.scored if item.has_cells), opened.scored[0]).address
    sheet = request.args.get("sheet", first.sheet)
    corner = request.args.get("corner", "A1" if "sheet" in request.args else corner_for(first))
    view = sheet_page(document, sheet, corner, _marks(opened, rows), words)
    return page(
        "key",
        key=opened,
        revision=rubric.revision,
        view=view,
        corner_for=corner_for,
        rows=[row for row in rows if not row.reason],
        unasked=[row for row in rows if row.reason and row.reason not in _SETTLED],
        questions=_questions(opened),
        rules=_settings(opened.rubric.default, _FOR_ALL) | _settings(opened.rubric, _FOR_THE_CLASS),
        unmarked=unmarked,
    )


@one_class.post("/key")
def change_key() -> Response:
    """Save what was changed in the form for the items and for the whole key."""
    rubric = _rubric_of_form()
    opened = rubric.key()
    for row in _rows(opened):
        if f"{row.id}.points" in request.form:
            _change_row(rubric, row)
    for place, (name, points) in enumerate(_questions(opened).items()):
        text = request.form.get(f"question-{place}", "").strip()
        if (typed := typed_points(text) if text else None) != points:
            rubric.change(("questions", name), {"points": typed})
    rules = _settings(opened.rubric.default, _FOR_ALL) | _settings(opened.rubric, _FOR_THE_CLASS)
    rubric.change((), _changes(rules))
    if cell := request.form.get("add", "").strip():
        workbook = opened.book.document.workbook
        sheet, area = workbook.names.locate(cell, workbook.sheet(request.form["add_sheet"]))
        rubric.change(("items", str(Address(sheet.name, area))), {"accept_typed": True})
    return _saved(rubric, Message("app.rubric_changed"), None)


@one_class.get("/key/item")
def key_item() -> str:
    rubric = RubricFile(this_class())
    opened = rubric.key()
    row = _row_asked_for(opened)
    view = surroundings(opened.book.document, row.cells[0], grading_words())
    rules = _settings(row.rule, _FOR_ONE)
    return page("key_item", row=row, view=view, rules=rules, revision=rubric.revision)


@one_class.post("/key/item")
def change_key_item() -> Response:
    rubric = _rubric_of_form()
    row = _row_asked_for(rubric.key())
    rubric.change(("items", row.item.key), _changes(_settings(row.rule, _FOR_ONE)))
    return _saved(rubric, Message("app.rubric_changed"), row.item.address.sheet)


@one_class.post("/key/file/<any(key, handout):role>")
def replace_file(role: str) -> Response:
    """Replace the key, or the hand-out that the students started from."""
    upload, rubric = one_upload(KEY_SUFFIXES), RubricFile(this_class())
    path, sources = this_class().store(role, upload), rubric.sources
    rubric.sources = sources._replace(key=path) if role == "key" else sources._replace(handout=path)
    try:
        rubric.drop_unknown_items()
    except SheetfitError:
        path.unlink()
        raise
    return _saved(rubric, Message("app.inputs_changed", file=upload.name), None)


def _rows(opened: Key) -> list[ItemRow]:
    words, reasons = grading_words(), dict(opened.unmarked)
    return [
        ItemRow(
            f"item-{place}",
            item,
            title_for(opened, item, words),
            rule,
            opened.points.get(item),
            reasons.get(item.key, ""),
        )
        for place, (item, rule) in enumerate(opened.rules.items())
    ]


def _marks(opened: Key, rows: list[ItemRow]) -> dict[Address, str]:
    """The mark that each of the key's cells is shown with, and the rows of their items."""
    document, marks = opened.book.document, defaultdict[Address, str](str)
    for where, reason in opened.unmarked:
        if reason != "output" and "!" in where and (place := locate(document, where)):
            marks[place] = "unmarked"
    for row in sorted(rows, key=lambda row: row.item.has_cells):
        for place in row.cells if row.reason != "output" else ():
            look = "unmarked" if row.points is None else "item"
            marks[place] += f" {look} {row.id}" if row.item.has_cells else f" {row.id}"
    return marks


def _row_asked_for(opened: Key) -> ItemRow:
    return next((r for r in _rows(opened) if r.item.key == request.args["item"]), None) or abort(
        404
    )


def _questions(opened: Key) -> dict[str, float | None]:
    """The questions that have items, with their own points if they have any."""
    names = dict.fromkeys(rule.question for rule in opened.rules.values() if rule.question)
    given = opened.rubric.questions
    return {name: given[name].points if name in given else None for name in names}


def _settings(rules: Rule | Rubric, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(rules, name) for name in names}


def _changes(settings: dict[str, object], prefix: str = "") -> dict[str, object]:
    """The settings that the form has changed. An emptied one is None, and so gets its default."""
    changes: dict[str, object] = {}
    for name, old in settings.items():
        text, new = request.form.get(prefix + name, "").strip(), old
        if isinstance(old, bool):
            new = bool(text)
        elif isinstance(old, tuple):
            new = tuple(line.strip() for line in text.splitlines() if line.strip())
        elif isinstance(old, str):
            new = text
        elif isinstance(old, int | float) and text != grading_words().format_number(old):
            new = typed_points(text) if text else None
        if new != old:
            changes[name] = None if new in ("", ()) else new
    return changes


def _change_row(rubric: RubricFile, row: ItemRow) -> None:
    changes = _changes(_settings(row.rule, _IN_A_ROW) | {"title": row.title}, f"{row.id}.")
    is_ticked = f"{row.id}.marked" in request.form
    if is_ticked != (row.points is not None):
        changes["ignore"] = None if is_ticked else True
        if row.reason:  # what was not asked becomes an item by having a rule of its own
            changes.setdefault("title", row.title)
    elif row.reason and changes:
        changes["ignore"] = True
    if "question" in changes:
        rubric.leave_questions(row.item.key)
    if changes:
        rubric.change(("items", row.item.key), changes)


def _rubric_of_form() -> RubricFile:
    rubric = RubricFile(this_class())
    if request.form["revision"] != rubric.revision:
        raise SheetfitError("app.changed_meanwhile")
    return rubric


def _saved(rubric: RubricFile, description: Message, sheet: str | None) -> Response:
    if rubric.is_changed:
        remember(description, rubric.save(), url_for(".key", sheet=sheet))
    return go_to(".key", sheet=sheet)
