"""The student's own workbook, with the marked cells coloured and a sheet of feedback."""

from collections.abc import Iterator, Sequence
from itertools import count

from sheetfit.formula.address import Address
from sheetfit.grading.output.colours import FILLS
from sheetfit.grading.output.pages import template
from sheetfit.grading.scoring.marks import SubmissionResult
from sheetfit.grading.wording import Words
from sheetfit.xlsx import workbook_part
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.markup import encode_controls
from sheetfit.xlsx.styles import Style, apply_style

_HEADINGS = ("item", "found", "verdict", "points", "max", "feedback", "solution")
_COLUMNS, _WIDTHS = "ABCDEFG", (26, 14, 17, 8, 8, 70, 40)
_BOLD, _WRAPPED = Style(bold=True), Style(wrap=True, vertical="top", align="left")
_TALLEST_ROW = 409
Row = list[tuple[str | float | None, Style]]


def marked_copy(
    document: Document, result: SubmissionResult, places: Sequence[Address | None], words: Words
) -> bytes:
    """`places` has the cells to colour for each of the marks."""
    for mark, place in zip(result.items, places):
        if place is not None:
            style = Style(fill=FILLS[mark.verdict], color="000000")
            apply_style(document, document.workbook.sheet(place.sheet), place.area, style)
    _add_feedback(document, result, words)
    return document.to_bytes()


def _add_feedback(document: Document, result: SubmissionResult, words: Words) -> None:
    """Nothing on this sheet is calculated, so it is filled in like a page."""
    styles, title = document.stylesheet, words("feedback")
    content = list(_rows(result, words))
    rows = [
        [
            (
                column,
                encode_controls(value) if isinstance(value, str) else value,
                styles.derived(0, style),
            )
            for column, (value, style) in zip(_COLUMNS, row)
            if value not in (None, "")
        ]
        for row in content
    ]
    taken = {tab.name.lower() for tab in workbook_part.tabs(document.package)}
    names = (title if number == 1 else f"{title} {number}" for number in count(1))
    part = workbook_part.add_worksheet(
        document.package, next(n for n in names if n.lower() not in taken)
    )
    document.package.write(
        part,
        template("feedback.xml")
        .render(rows=rows, widths=_WIDTHS, heights=list(map(_height, content)))
        .encode(),
    )


def _height(row: Row) -> int:
    """In points. Not every program fits a row to its wrapped text when a file is opened."""
    wrapped = ((str(v or ""), width) for (v, style), width in zip(row, _WIDTHS) if style.wrap)
    lines = (1 + len(text.encode()) // width for text, width in wrapped)
    return min(15 * max(lines, default=1) + 3, _TALLEST_ROW)


def _rows(result: SubmissionResult, words: Words) -> Iterator[Row]:
    yield [(words.score(result), _BOLD)]
    given = (
        words("extra-given", points=words.points(result.extra_points))
        if result.extra_points
        else ""
    )
    yield [(f"{given} {result.comment}".strip(), Style())]
    has_solutions = any(mark.solution for mark in result.items)
    yield [(words(f"heading-{name}"), _BOLD) for name in _HEADINGS[: None if has_solutions else -1]]
    for mark in result.items:
        verdict = words(f"verdict-{mark.verdict}"), _WRAPPED._replace(fill=FILLS[mark.verdict])
        before = (mark.title or mark.key, mark.found)
        after = (mark.points, mark.max_points, mark.feedback, mark.solution)
        yield [*((v, _WRAPPED) for v in before), verdict, *((v, _WRAPPED) for v in after)]
