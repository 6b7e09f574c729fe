"""Marking written answers, question by question."""

from flask import request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.teacher.blueprint import go_to, marks, one_class, page, remember, this_class
from sheetfit.app.teacher.excerpts import student_cells
from sheetfit.app.teacher.texts import SharedText, texts_in
from sheetfit.app.wording import typed_points
from sheetfit.errors import SheetfitError
from sheetfit.grading import Decision
from sheetfit.i18n.messages import Message


@one_class.get("/written")
def written() -> str:
    """The text at a place in the class's list, or else the first that has no points."""
    texts = texts_in(marks().grades)
    if not texts:
        return page("written", texts=texts)
    place = request.args.get("place", _next_unread(texts, 0), int) % len(texts)
    questions: dict[int, list[int]] = {}
    for number, text in enumerate(texts):
        questions.setdefault(text.number, []).append(number)
    result, lines = texts[place].copies[0]
    view = student_cells(result, lines[0].found)
    return page("written", texts=texts, place=place, questions=questions, view=view)


@one_class.post("/written")
def mark_written() -> Response:
    texts, place = texts_in(marks().grades), request.args.get("place", 0, int)
    if not 0 <= place < len(texts) or texts[place].fingerprint != request.form["answer"]:
        raise SheetfitError("app.changed_meanwhile")
    text, decision = texts[place], None
    if (choice := request.form.get("choice")) != "withdraw":
        if not (points := choice or request.form["points"].strip()):
            raise SheetfitError("app.needs_points")
        decision = Decision(typed_points(points), feedback=request.form["comment"].strip() or None)
    decisions: dict[tuple[str, str], Decision | None] = {}
    for result, (first, *others) in text.copies:
        decisions[result.file, first.key] = decision
        decisions |= {(result.file, line.key): None for line in others}
    undo = this_class().decide(decisions)
    description = Message(
        "app.decided" if decision else "app.withdrawn",
        student=text.copies[0][0].student,
        item=text.question.title or Message("app.written_answer"),
    )
    remember(description, undo, url_for(".written", place=place))
    return go_to(".written", place=_next_unread(texts, place))


def _next_unread(texts: list[SharedText], start: int) -> int:
    """The first place from `start` on, and round again, whose text lacks points."""
    places = [*range(start, len(texts)), *range(start)]
    unread = (p for p in places if not texts[p].is_read)
    return next(unread, start)
