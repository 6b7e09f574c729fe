"""Deciding on answers: those that sheetfit is unsure of, and any other."""

from collections.abc import Hashable
from typing import NamedTuple

from flask import abort, request, url_for
from werkzeug.exceptions import NotFound
from werkzeug.wrappers import Response

from sheetfit.app.teacher.blueprint import go_to, marks, one_class, page, remember, this_class
from sheetfit.app.teacher.excerpts import charts_for, key_cells, student_cells
from sheetfit.app.wording import typed_points
from sheetfit.errors import SheetfitError
from sheetfit.grading import Decision, Mark, SubmissionResult
from sheetfit.grading.checking.verdicts import REVIEW, VERDICTS
from sheetfit.i18n.messages import Message


class SharedAnswer(NamedTuple):
    """One answer to an item, with the submissions that have it."""

    mark: Mark
    results: list[SubmissionResult]


@one_class.get("/review")
def review() -> str:
    """The answer at a place in the queue of those that wait. Deciding brings up the next there."""
    queue = _grouped([(r, mark) for r in marks().grades.submissions for mark in r.to_review])
    if not queue:
        return page("review_done")
    order = {item.key: place for place, item in enumerate(marks().grades.items)}
    queue.sort(key=lambda answer: order[answer.mark.key])
    place = request.args.get("place", 0, int) % len(queue)
    return _answer_page(queue[place], place=place, count=len(queue))


@one_class.get("/answer")
def answer() -> str:
    return _answer_page(_asked_for(), place=None)


@one_class.get("/item")
def item() -> str:
    """The class's different answers to an item, the commonest first."""
    answers = _answers_to(request.args["item"]) or abort(404)
    return page("item", answers=sorted(answers, key=lambda answer: -len(answer.results)))


@one_class.post("/answer")
def decide() -> Response:
    mark, results = _asked_for()
    if request.form["answer"] != mark.answer:
        raise SheetfitError("app.changed_meanwhile")
    results = results if "others" in request.form else results[:1]
    decision, first = _decision(mark), results[0]
    undo = this_class().decide({(result.file, mark.key): decision for result in results})
    title = mark.title or mark.key
    if decision is None:
        description = Message("app.withdrawn", student=first.student, item=title)
    elif len(results) > 1:
        description = Message("app.decided_several", count=len(results), item=title)
    else:
        description = Message("app.decided", student=first.student, item=title)
    if place := request.form.get("place"):
        remember(description, undo, url_for(".review", place=place))
        return go_to(".review", place=place)
    remember(description, undo, url_for(".answer", file=first.file, item=mark.key))
    if request.form.get("back") == "item":
        return go_to(".item", item=mark.key)
    return go_to(".student", file=first.file)


def _decision(mark: Mark) -> Decision | None:
    """The decision in a submitted form. Without a verdict, the typed points decide."""
    choice, feedback = request.form.get("choice"), request.form.get("comment", "").strip() or None
    if choice == "withdraw":
        return None
    if choice in VERDICTS and choice != REVIEW:
        return Decision(verdict=choice, feedback=feedback)
    if choice == "half":
        return Decision(mark.max_points / 2, feedback=feedback)
    if not (text := request.form.get("points", "").strip()):
        if feedback and mark.verdict != REVIEW:
            return Decision(mark.points, mark.verdict, feedback)
        raise SheetfitError("app.needs_points")
    if (points := typed_points(text)) > round(mark.max_points, 2):
        raise SheetfitError("app.too_many_points", most=round(mark.max_points, 2))
    return Decision(points, feedback=feedback)


def _answer_page(answer: SharedAnswer, place: int | None, count: int = 1) -> str:
    mark, (result, *others) = answer
    return page(
        "answer",
        mark=mark,
        result=result,
        others=others,
        decision=marks().decision(result.file, mark.key),
        theirs=student_cells(result, mark.found),
        ours=key_cells(mark.key),
        charts=charts_for(result, mark),
        place=place,
        count=count,
    )


def _asked_for() -> SharedAnswer:
    """The answer that the address names, with that student first among those who share it."""
    file = request.args["file"]
    for answer in _answers_to(request.args["item"]):
        for result in answer.results:
            if result.file == file:
                mark = next(mark for mark in result.items if mark.key == answer.mark.key)
                return SharedAnswer(mark, [result, *(r for r in answer.results if r is not result)])
    raise NotFound


def _answers_to(item: str) -> list[SharedAnswer]:
    results = marks().grades.submissions
    return _grouped([(r, mark) for r in results for mark in r.items if mark.key == item])


def _grouped(marked: list[tuple[SubmissionResult, Mark]]) -> list[SharedAnswer]:
    """Equal answers together. One that the teacher has treated apart stays apart."""
    groups: dict[Hashable, SharedAnswer] = {}
    for result, mark in marked:
        same = mark.key, mark.answer, mark.verdict, mark.points, mark.overridden
        groups.setdefault(same, SharedAnswer(mark, [])).results.append(result)
    return list(groups.values())
