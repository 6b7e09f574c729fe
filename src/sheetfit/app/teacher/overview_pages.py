"""The class as a whole, one student's work, and the signs of copying."""

from dataclasses import replace

from flask import abort, request, url_for
from werkzeug.wrappers import Response

from sheetfit.app.sheet_view import locate, open_file, sheet_page
from sheetfit.app.teacher.blueprint import (
    go_to,
    marks,
    one_class,
    page,
    remember,
    result_of,
    this_class,
)
from sheetfit.app.teacher.excerpts import copy_of, student_cells
from sheetfit.app.uploads import uploads
from sheetfit.app.wording import grading_words, typed_points
from sheetfit.errors import SheetfitError
from sheetfit.grading import Decision, SubmissionResult
from sheetfit.grading.output import pages
from sheetfit.grading.scoring.marks import EXTRA, SharedWork
from sheetfit.grading.scoring.wording import Words
from sheetfit.i18n.messages import Message

_MOST_SHARED = 6  # pieces of shared work that one page shows side by side


@one_class.get("/")
def overview() -> str:
    marked = this_class().marked
    if marked is None:
        return page("no_files")
    grades = marked.grades
    notes = [*grades.key_faults, *grades.key_notes, *pages.item_warnings(grades, grading_words())]
    return page("overview", notes=notes, **pages.class_figures(grades))


@one_class.post("/files")
def hand_in() -> Response:
    if this_class().sources.key is None:
        raise SheetfitError("app.no_sources")
    this_class().hand_in(uploads())
    return go_to(".overview")


@one_class.post("/mark")
def mark_again() -> Response:
    this_class().mark()
    return go_to(".overview")


@one_class.get("/student")
def student() -> str:
    result, results = result_of(request.args["file"]), marks().grades.submissions
    place = [each.file for each in results].index(result.file)
    unlinked = replace(result, marked_copy=None)  # a preview has no file beside it
    return page(
        "student",
        result=result,
        place=place,
        extra=marks().decision(result.file, EXTRA),
        previous=results[place - 1],
        following=results[(place + 1) % len(results)],
        feedback=pages.feedback_page(unlinked, Words(marks().grades.language)),
        has_copy=copy_of(result) is not None,
        is_removable=this_class().uploaded(result.file) is not None and len(results) > 1,
    )


@one_class.post("/student")
def give_extra() -> Response:
    """Save the points and the comment for a whole submission."""
    result, text = result_of(request.args["file"]), request.form["points"].strip()
    comment = "\n".join(request.form["comment"].strip().splitlines())
    decision = Decision(typed_points(text) if text else None, feedback=comment or None)
    undo = this_class().decide({(result.file, EXTRA): decision if text or comment else None})
    description = Message("app.decided", student=result.student, item=Message("app.extra_points"))
    remember(description, undo, url_for(".student", file=result.file))
    return go_to(".student", file=result.file)


@one_class.post("/student/remove")
def remove_student() -> Response:
    result = result_of(request.args["file"])
    undo = this_class().move(this_class().uploaded(result.file) or abort(404))
    remember(Message("app.inputs_removed", file=result.file), undo, url_for(".overview"))
    return go_to(".overview")


@one_class.get("/student/workbook")
def workbook() -> str:
    result = result_of(request.args["file"])
    document = open_file(copy_of(result) or abort(404))
    in_cells = (mark for mark in result.items if not mark.is_chart)
    found = [(locate(document, mark.found), mark.verdict) for mark in in_cells if mark.found]
    cells, names = {place: verdict for place, verdict in found if place}, document.workbook.sheets
    sheet, corner = request.args.get("sheet", names[0].name), request.args.get("corner", "A1")
    view = sheet_page(document, sheet, corner, cells, grading_words())
    return page("workbook", result=result, view=view, names=[each.name for each in names])


@one_class.get("/similar")
def similar() -> str:
    """One sign of copying, with the work of two of its files side by side."""
    signs = marks().grades.similar
    if not signs:
        return page("similar")
    number = request.args.get("sign", 0, int) % len(signs)
    sign = signs[number]
    other = request.args.get("other", 1, int) % len(sign.files)
    results = {result.file: result for result in marks().grades.submissions}
    pair = [(place, results[sign.files[place]]) for place in sorted({0, other})]
    shared = [
        (work.text, [(r, student_cells(r, work.places[place])) for place, r in pair])
        for work in sign.shared[:_MOST_SHARED] or _answers_of([results[f] for f in sign.files])
    ]
    return page("similar", number=number, sign=sign, other=other, results=results, shared=shared)


def _answers_of(results: list[SubmissionResult]) -> list[SharedWork]:
    """An answer that all the files have, to show where a sign names no cells; a wrong one first."""
    found = [own for own in zip(*(r.items for r in results)) if all(mark.found for mark in own)]
    found.sort(key=lambda own: own[0].points >= own[0].max_points)
    return [SharedWork(own[0].title, [str(mark.found) for mark in own]) for own in found[:1]]
