"""The student's own workbook, with the marked cells coloured and a sheet of feedback."""

from collections.abc import Iterator, Sequence
from itertools import count

from sheetfit.formula.address import Address
from sheetfit.grading.output.gradebook import FILLS
from sheetfit.grading.output.pages import template
from sheetfit.grading.scoring.marks import SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.xlsx.container.markup import encode_controls
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style
from sheetfit.xlsx.parts import workbook_part

_HEADINGS = ("item", "found", "verdict", "points", "max", "feedback", "solution")
_COLUMNS, _WIDTHS = "ABCDEFG", (26, 14, 17, 8, 8, 70, 40)
_BOLD, _WRAPPED = Style(bold=True), Style(wrap=True, vertical="top", align="left")
_LINE_HEIGHT, _PADDING, _TALLEST_ROW = 15, 3, 409  # points; the last is Excel's limit
Row = list[tuple[str | float | None, Style]]


def marked_copy(
    document: Document, result: SubmissionResult, places: Sequence[Address | None], words: Words
) -> bytes:
    """The workbook with a feedback sheet, and each mark's cells in `places` coloured."""
    for mark, place in zip(result.items, places):
        if place is not None:
            style = Style(fill=FILLS[mark.verdict], color="000000")
            apply_style(document, document.workbook.sheet(place.sheet), place.area, style)
    _add_feedback(document, result, words)
    return document.to_bytes()


def _add_feedback(document: Document, result: SubmissionResult, words: Words) -> None:
    """Add the feedback sheet. It has no formulas, so a template writes it."""
    content, title = list(_rows(result, words)), words("feedback")
    rows = [list(_cells(document, row)) for row in content]
    taken = {tab.name.lower() for tab in workbook_part.tabs(document.package)}
    names = (title if number == 1 else f"{title} {number}" for number in count(1))
    name = next(name for name in names if name.lower() not in taken)
    xml = template("feedback.xml").render(
        rows=rows, widths=_WIDTHS, heights=list(map(_height, content))
    )
    document.package.write(workbook_part.add_worksheet(document.package, name), xml.encode())


def _cells(document: Document, row: Row) -> Iterator[tuple[str, str | float, int]]:
    """The column, value and style number of each cell that is not empty."""
    for column, (value, style) in zip(_COLUMNS, row):
        if value is not None and value != "":
            content = encode_controls(value) if isinstance(value, str) else value
            yield column, content, document.stylesheet.derived(0, style)


def _height(row: Row) -> int:
    """A row's height in points, since not every program fits rows to their wrapped text."""
    wrapped = ((str(v or ""), width) for (v, style), width in zip(row, _WIDTHS) if style.wrap)
    lines = (1 + len(text.encode()) // width for text, width in wrapped)
    return min(_LINE_HEIGHT * max(lines, default=1) + _PADDING, _TALLEST_ROW)


def _rows(result: SubmissionResult, words: Words) -> Iterator[Row]:
    yield [(words.score(result), _BOLD)]
    given = words("extra-given", points=words.points(result.extra_points))
    yield [(f"{given if result.extra_points else ''} {result.comment}".strip(), Style())]
    has_solutions = any(mark.solution for mark in result.items)
    yield [(words(f"heading-{name}"), _BOLD) for name in _HEADINGS[: None if has_solutions else -1]]
    for mark in result.items:
        verdict = words(f"verdict-{mark.verdict}"), _WRAPPED._replace(fill=FILLS[mark.verdict])
        before = (mark.title or mark.key, mark.found)
        after = (mark.points, mark.max_points, mark.feedback, mark.solution)
        yield [*((v, _WRAPPED) for v in before), verdict, *((v, _WRAPPED) for v in after)]
