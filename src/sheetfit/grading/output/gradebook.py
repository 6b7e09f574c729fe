"""The gradebook: a row for each submission and a column for each item and question."""

import numpy as np

from sheetfit import limits
from sheetfit.data.csv_output import as_text, csv_bytes
from sheetfit.formula.address import Area
from sheetfit.grading.checking.verdicts import VERDICTS
from sheetfit.grading.scoring.marks import Grades, SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.values import Value
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.sheet_views import freeze_panes
from sheetfit.xlsx.formatting.styles import Style, apply_style, set_widths

# Each verdict's colour, which is the same in workbooks and on pages.
FILLS = dict(zip(VERDICTS, ("C9EBCF", "CDE3F7", "FCDDB0", "F8C4C4", "E2E2E2", "FFF3A3")))
_HEADINGS = ("student", "id", "file", "score", "max", "to-review", "extra", "remarks")
_WIDTHS = (24, 9, 30, 9, 9, 9, 9, 30)
_ITEM_WIDTH, _MOST_WIDENED = 14, 200  # of the items' columns
Row = list[str | float | None]


def as_csv(grades: Grades, words: Words) -> bytes:
    rows = (
        [
            words.format_number(cell) if isinstance(cell, float) else as_text(cell or "")
            for cell in row
        ]
        for row in _rows(grades, words)
    )
    return csv_bytes(rows, ";" if words.decimal == "," else ",", "utf-8-sig")


def as_workbook(grades: Grades, words: Words) -> bytes:
    """The gradebook as .xlsx, with the points coloured by their verdicts."""
    document = Document.new(words("gradebook"))
    rows = [list[Value](row[: limits.COLUMNS]) for row in _rows(grades, words)]
    sheet, width = document.workbook.sheets[0], len(rows[0])
    document.workbook.write(sheet, Area(1, 1, len(rows), width), rows)
    apply_style(document, sheet, Area(1, 1, 1, width), Style(bold=True, bottom="thin", wrap=True))
    points = Area(2, len(_HEADINGS) + 1, len(rows), min(len(_HEADINGS) + len(grades.items), width))
    lacking = [""] * points.width
    verdicts = np.array(
        [[m.verdict for m in r.items][: points.width] or lacking for r in grades.submissions]
    )
    for verdict, fill in FILLS.items():
        if verdict != "correct" and (chosen := verdicts == verdict).any():
            apply_style(document, sheet, points, Style(fill=fill), where=chosen)
    item_widths = [_ITEM_WIDTH] * min(width - len(_HEADINGS), _MOST_WIDENED)
    set_widths(document, sheet, dict(enumerate([*_WIDTHS, *item_widths], 1)))
    freeze_panes(document, sheet, rows=1, columns=1)
    return document.to_bytes()


def remarks(result: SubmissionResult, words: Words) -> list[str]:
    """A submission's error and flags, such as "Late", in words."""
    flags = {"late": result.late, "own-data": result.own_data, "has-written": bool(result.written)}
    flags["resubmitted"] = bool(result.replaces)
    return [*filter(None, [result.error]), *(words(flag) for flag, is_so in flags.items() if is_so)]


def _rows(grades: Grades, words: Words) -> list[Row]:
    rows: list[Row] = [[words(f"heading-{heading}") for heading in _HEADINGS]]
    rows[0] += [f"{item.key} {item.title}".strip() for item in grades.items]
    questions = list(dict.fromkeys(item.question for item in grades.items if item.question))
    rows[0] += questions
    for result in grades.submissions:
        score = result.score if result.has_mark else None
        row: Row = [result.student, result.student_id, result.file, score, result.max_score]
        row += [float(len(result.to_review)) or None, result.extra_points or None]
        row += ["; ".join(remarks(result, words)) or None]
        row += [float(mark.points) for mark in result.items]
        for question in questions if result.items else ():
            row.append(round(sum(m.points for m in result.items if m.question == question), 6))
        rows.append(row + [None] * (len(rows[0]) - len(row)))
    return rows
