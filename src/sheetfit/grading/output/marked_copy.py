"""The student's own workbook, with the marked cells coloured and noted, and a feedback sheet."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.grading.checking.verdicts import CORRECT
from sheetfit.grading.output.gradebook import FILLS
from sheetfit.grading.output.pages import template
from sheetfit.grading.scoring.marks import Mark, SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.i18n.catalogue import translated_languages
from sheetfit.xlsx.cell_notes import add_notes, remove_our_notes
from sheetfit.xlsx.container.markup import encode_controls, escape
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style
from sheetfit.xlsx.parts import workbook_part
from sheetfit.xlsx.parts.tab_order import arrange_tabs

_HEADINGS = ("item", "found", "verdict", "points", "max", "feedback", "solution")
_COLUMNS, _WIDTHS = "ABCDEFG", (30, 18, 17, 8, 8, 70, 40)
_HEADING_ROW, _TELLING_HEADINGS = 3, 6  # which every release's feedback sheet is known by
_BOLD, _WRAPPED = Style(bold=True), Style(wrap=True, vertical="top", align="left")
_LINE_HEIGHT, _PADDING, _TALLEST_ROW = 15, 3, 409  # points; the last is Excel's limit
_VERDICT_COLUMN = _HEADINGS.index("verdict")
_VERDICT_STYLES = {verdict: _WRAPPED._replace(fill=fill) for verdict, fill in FILLS.items()}


class _Row(NamedTuple):
    """A row of the feedback sheet."""

    values: tuple[str | float | None, ...]
    styles: tuple[Style, ...]  # for all of its cells, and then any other for the verdict


def marked_copy(document: Document, result: SubmissionResult, words: Words) -> bytes:
    """The workbook with each mark's cells coloured, and a first sheet of feedback."""
    _mark_cells(document, result, words)
    for view in document.frame(document.active_sheet).iterfind("{*}sheetViews/*"):
        view.attrib.pop("tabSelected", "")  # or what is typed would go into both sheets
    _add_feedback(document, result, words)
    package = document.to_package()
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
    """Add the feedback sheet. It has no formulas, so it is written as XML at once."""
    title, derived = words("feedback"), document.stylesheet.derived
    taken = {tab.name.lower() for tab in workbook_part.tabs(document.package)}
    names = (title if number == 1 else f"{title} {number}" for number in count(1))
    name = next(name for name in names if name.lower() not in taken)
    rows = (
        _row_xml(number, row, tuple(derived(0, style) for style in row.styles))
        for number, row in enumerate(_rows(result, words), 1)
    )
    xml = template("feedback.xml").render(rows="".join(rows), widths=_WIDTHS)
    document.package.write(workbook_part.add_worksheet(document.package, name), xml.encode())


@lru_cache(4096)  # most rows of a class's feedback are alike
def _row_xml(number: int, row: _Row, style_ids: tuple[int, ...]) -> str:
    cells = []
    for place, (column, value) in enumerate(zip(_COLUMNS, row.values)):
        style = style_ids[-1] if place == _VERDICT_COLUMN else style_ids[0]
        start = f'<c r="{column}{number}" s="{style}"'
        if isinstance(value, int | float):
            cells.append(f"{start}><v>{value}</v></c>")
        elif value:
            text = escape(encode_controls(value))
            cells.append(f'{start} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
    return f'<row r="{number}" ht="{_height(row)}" customHeight="1">{"".join(cells)}</row>'


def _height(row: _Row) -> int:
    """A row's height in points, since not every program fits rows to their wrapped text."""
    wrapped = zip(row.values, _WIDTHS) if row.styles[0].wrap else ()
    lines = (1 + len(str(value or "").encode()) // width for value, width in wrapped)
    return min(_LINE_HEIGHT * max(lines, default=1) + _PADDING, _TALLEST_ROW)


def _rows(result: SubmissionResult, words: Words) -> Iterator[_Row]:
    """The score, and then the marks: first those to fix."""
    yield _Row((words.score(result),), (_BOLD,))
    to_fix = result.to_fix
    remarks = [words("to-fix-first", count=len(to_fix))] if to_fix else []
    if result.extra_points:
        remarks.append(words("extra-given", points=words.points(result.extra_points)))
    yield _Row((" ".join([*remarks, result.comment]).strip(),), (Style(),))
    has_solutions = any(mark.solution for mark in result.items)
    headings = _HEADINGS if has_solutions else _HEADINGS[:-1]
    yield _Row(tuple(words(f"heading-{name}") for name in headings), (_BOLD,))
    for mark in (*to_fix, *result.to_review, *result.in_order):
        title = mark.title or mark.key
        if mark.question:
            title = mark.question + words("colon") + title
        verdict, points = words(f"verdict-{mark.verdict}"), (mark.points, mark.max_points)
        values = (title, mark.found, verdict, *points, mark.feedback, mark.solution)
        yield _Row(values, (_WRAPPED, _VERDICT_STYLES[mark.verdict]))
    for answer in result.written:
        if answer.points is not None or answer.feedback:
            title = answer.question or words("written-answer")
            yield _Row(
                (title, answer.found, None, answer.points, None, answer.feedback), (_WRAPPED,)
            )
