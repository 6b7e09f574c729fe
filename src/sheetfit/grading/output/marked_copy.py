"""The student's own workbook, with the marked cells coloured and noted, and a feedback sheet."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.grading.checking.verdicts import CORRECT
from sheetfit.grading.output.gradebook import FILLS
from sheetfit.grading.output.pages import template
from sheetfit.grading.scoring.marks import Mark, SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.i18n.catalogue import translated_languages
from sheetfit.xlsx.cell_notes import add_notes, remove_our_notes
from sheetfit.xlsx.container.markup import encode_controls
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style
from sheetfit.xlsx.parts import workbook_part
from sheetfit.xlsx.parts.tab_order import arrange_tabs

_HEADINGS = ("item", "found", "verdict", "points", "max", "feedback", "solution")
_COLUMNS, _WIDTHS = "ABCDEFG", (30, 18, 17, 8, 8, 70, 40)
_HEADING_ROW, _TELLING_HEADINGS = 3, 6  # which every release's feedback sheet is known by
_BOLD, _WRAPPED = Style(bold=True), Style(wrap=True, vertical="top", align="left")
_LINE_HEIGHT, _PADDING, _TALLEST_ROW = 15, 3, 409  # points; the last is Excel's limit
Row = list[tuple[str | float | None, Style]]


def marked_copy(document: Document, result: SubmissionResult, words: Words) -> bytes:
    """The workbook with each mark's cells coloured, and a first sheet of feedback."""
    _mark_cells(document, result, words)
    for view in document.frame(document.active_sheet).iterfind("{*}sheetViews/*"):
        view.attrib.pop("tabSelected", "")  # or what is typed would go into both sheets
    _add_feedback(document, result, words)
    package = Package.open(document.to_bytes(), document.name)
    *own, feedback = range(len(workbook_part.tabs(package)))
    arrange_tabs(package, [feedback, *own], active=feedback)
    return package.to_bytes()


def open_without_feedback(data: bytes, seed: int, name: str) -> Document:
    """Open a workbook. If it is a marked copy, our feedback sheets and notes are taken out."""
    document = Document.open(data, seed, name)
    ours = {sheet.name for sheet in document.workbook.sheets if _is_feedback(document, sheet)}
    package = document.package
    if ours and len(ours) < len(document.workbook.sheets):
        tabs = workbook_part.tabs(package)
        arrange_tabs(package, [number for number, tab in enumerate(tabs) if tab.name not in ours])
        document = Document(package, seed)
    for sheet in document.workbook.sheets:
        remove_our_notes(package, document.part_of(sheet))
    return document


def _is_feedback(document: Document, sheet: Sheet) -> bool:
    cells = sheet.read_constants(Area.sized(_HEADING_ROW, 1, 1, _TELLING_HEADINGS))[0]
    return tuple(document.workbook.texts.unbox_all(cells)) in _our_headings()


@cache
def _our_headings() -> list[tuple[str, ...]]:
    languages = (Words(language.code) for language in translated_languages())
    names = _HEADINGS[:_TELLING_HEADINGS]
    return [tuple(words(f"heading-{name}") for name in names) for words in languages]


def _mark_cells(document: Document, result: SubmissionResult, words: Words) -> None:
    """Colour each answer, and put its feedback on its first cell unless it is simply correct."""
    workbook = document.workbook
    notes: dict[Sheet, dict[tuple[int, int], str]] = defaultdict(dict)
    for mark in result.items:
        if mark.found is None or mark.is_chart:
            continue
        sheet, area = workbook.names.locate(mark.found, workbook.sheets[0])
        apply_style(document, sheet, area, Style(fill=FILLS[mark.verdict], color="000000"))
        if mark.verdict != CORRECT or mark.overridden:
            earlier = notes[sheet].get(area[:2])
            notes[sheet][area[:2]] = "\n\n".join(filter(None, (earlier, _note(mark, words))))
    for sheet, texts in notes.items():
        add_notes(document, sheet, texts)


def _note(mark: Mark, words: Words) -> str:
    return words(
        "cell-note",
        item=mark.title or mark.key,
        verdict=words(f"verdict-{mark.verdict}"),
        points=words.points(mark.points),
        max=words.points(mark.max_points),
        feedback=mark.feedback,
    )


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
    to_fix = result.to_fix
    remarks = [words("to-fix-first", count=len(to_fix))] if to_fix else []
    remarks += [given] if result.extra_points else []
    yield [(" ".join([*remarks, result.comment]).strip(), Style())]
    has_solutions = any(mark.solution for mark in result.items)
    yield [(words(f"heading-{name}"), _BOLD) for name in _HEADINGS[: None if has_solutions else -1]]
    for mark in (*to_fix, *result.to_review, *result.in_order):
        verdict = words(f"verdict-{mark.verdict}"), _WRAPPED._replace(fill=FILLS[mark.verdict])
        before = (
            words("colon").join(filter(None, (mark.question, mark.title or mark.key))),
            mark.found,
        )
        after = (mark.points, mark.max_points, mark.feedback, mark.solution)
        yield [*((v, _WRAPPED) for v in before), verdict, *((v, _WRAPPED) for v in after)]
    for answer in result.written:
        if answer.points is not None or answer.feedback:
            cells = (answer.question or words("written-answer"), answer.found, None, answer.points)
            yield [(value, _WRAPPED) for value in (*cells, None, answer.feedback)]
