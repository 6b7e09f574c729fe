"""Marking written answers, question by question."""

from typing import NamedTuple

from flask import request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.teacher.blueprint import go_to, marks, one_class, page, remember, this_class
from sheetfit.app.teacher.excerpts import student_cells
from sheetfit.app.wording import say, typed_points
from sheetfit.errors import SheetfitError
from sheetfit.grading import Decision, SubmissionResult
from sheetfit.grading.output.pages import written_by_question
from sheetfit.grading.scoring import fingerprints
from sheetfit.grading.written.answers import WrittenAnswer
from sheetfit.i18n.messages import Message


class SharedText(NamedTuple):
    """One written answer to a question, with the submissions that have the very same."""

    number: int  # of the question
    question: str
    key_text: str
    copies: list[tuple[SubmissionResult, WrittenAnswer]]

    @property
    def answer(self) -> WrittenAnswer:
        return self.copies[0][1]

    @property
    def fingerprint(self) -> str:
        return fingerprints.of_texts([self.question, self.answer.text])


@one_class.get("/written")
def written() -> str:
    """The text at a place in the class's list, or else the first that has no points."""
    texts = _texts()
    if not texts:
        return page("written", texts=texts)
    place = request.args.get("place", _next_unread(texts, 0), int) % len(texts)
    questions: dict[int, list[int]] = {}
    for number, text in enumerate(texts):
        questions.setdefault(text.number, []).append(number)
    result, answer = texts[place].copies[0]
    view = student_cells(result, answer.found)
    return page("written", texts=texts, place=place, questions=questions, view=view)


@one_class.post("/written")
def mark_written() -> Response:
    texts, place = _texts(), request.args.get("place", 0, int)
    if not 0 <= place < len(texts) or texts[place].fingerprint != request.form["answer"]:
        raise SheetfitError("app.changed_meanwhile")
    text, decision = texts[place], None
    if (choice := request.form.get("choice")) != "withdraw":
        if not (points := choice or request.form["points"].strip()):
            raise SheetfitError("app.needs_points")
        decision = Decision(typed_points(points), feedback=request.form["comment"].strip() or None)
    undo = this_class().decide({(r.file, answer.key): decision for r, answer in text.copies})
    description = Message(
        "app.decided" if decision else "app.withdrawn",
        student=text.copies[0][0].student,
        item=text.question,
    )
    remember(description, undo, url_for(".written", place=place))
    return go_to(".written", place=_next_unread(_texts(), place))


def _texts() -> list[SharedText]:
    """The class's different texts, by question."""
    texts: dict[tuple[int, str], SharedText] = {}
    for number, question in enumerate(written_by_question(marks().grades)):
        title = question.title or say("written_answer" if question.key_text else "other_text")
        for result, answer in question.answers:
            new = SharedText(number, title, question.key_text, [])
            texts.setdefault((number, answer.text), new).copies.append((result, answer))
    return list(texts.values())


def _next_unread(texts: list[SharedText], start: int) -> int:
    """The first place from `start` on, and round again, whose text lacks points."""
    places = [*range(start, len(texts)), *range(start)]
    unread = (p for p in places if any(answer.points is None for _, answer in texts[p].copies))
    return next(unread, start)
