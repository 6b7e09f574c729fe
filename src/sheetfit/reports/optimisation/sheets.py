"""The Answer and Sensitivity reports on sheets of their own, at the cells where Excel has them."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.i18n.wording import Wording
from sheetfit.reports.model.sentences import width_of
from sheetfit.reports.optimisation.tables import SolverTable
from sheetfit.values import Value
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style, set_widths

_HEAD = Style(bold=True, color="000080", align="center")
_MARGIN, _NUMBER_WIDTH, _WIDEST = 2.3, 13, 50  # in digits
_FIRST_ANSWER_ROW, _FIRST_SENSITIVITY_ROW = 14, 6


class ReportSheets:
    """Adds the reports of one solution to a workbook."""

    def __init__(self, document: Document, model_sheet: str, words: Wording) -> None:
        self._document, self._model_sheet, self._words = document, model_sheet, words

    def add_answer(self, tables: Sequence[SolverTable], remarks: Sequence[str]) -> str:
        """Add the Answer report, and give its sheet's name."""
        sheet, row = self._new_sheet("answer_report", remarks), _FIRST_ANSWER_ROW
        for table in tables:
            head: list[Value] = [self._words(name).replace("|", " ") for name in table.columns]
            row = self._write(sheet, row, table, [head]) + 3
        return sheet.name

    def add_sensitivity(self, tables: Sequence[SolverTable]) -> str:
        """Add the Sensitivity report, whose headings take two rows, and give its sheet's name."""
        sheet, row = self._new_sheet("sensitivity_report", []), _FIRST_SENSITIVITY_ROW
        for table in tables:
            parts = [self._words(name).rpartition("|") for name in table.columns]
            head: list[list[Value]] = [[p[0] or None for p in parts], [p[2] for p in parts]]
            row = self._write(sheet, row, table, head) + 2
        return sheet.name

    def _new_sheet(self, kind: str, remarks: Sequence[str]) -> Sheet:
        document, words = self._document, self._words
        names = (f"{words(kind)} {number}" for number in count(1))
        name = next(name for name in names if name.lower() not in document.workbook.names.sheets)
        document.add_sheet(name)
        sheet = document.workbook.sheet(name)
        created = words("created", time=f"{datetime.now():%Y-%m-%d %H:%M}")
        lines = [words(kind), words("worksheet", name=self._model_sheet), created, *remarks]
        document.workbook.write(sheet, Area(1, 1, len(lines), 1), [[line] for line in lines])
        apply_style(document, sheet, Area(1, 1, 3, 1), Style(bold=True))
        set_widths(document, sheet, {1: _MARGIN}, only_wider=False)
        return sheet

    def _write(self, sheet: Sheet, top: int, table: SolverTable, head: list[list[Value]]) -> int:
        """Write a table under its title, and give its last row."""
        document, workbook = self._document, self._document.workbook
        workbook.write(sheet, Area.cell(top, 1), table.title)
        rows = head + [list(row) for row in zip(*table.columns.values())]
        if len(rows) == len(head):
            workbook.write(sheet, Area.cell(top + 1, 2), self._words("none"))
            return top + 1
        area = Area.sized(top + 1, 2, len(rows), len(table.columns))
        workbook.write(sheet, area, rows)
        heading = area._replace(bottom=top + len(head))
        apply_style(document, sheet, heading, _HEAD)
        apply_style(document, sheet, heading._replace(bottom=area.top), Style(top="medium"))
        for last in (heading.bottom, area.bottom):
            apply_style(
                document, sheet, area._replace(top=last, bottom=last), Style(bottom="medium")
            )
        widths = (
            max(width_of(cell) + 2 if isinstance(cell, str) else _NUMBER_WIDTH for cell in column)
            for column in zip(*rows)
        )
        set_widths(document, sheet, {i: min(width, _WIDEST) for i, width in enumerate(widths, 2)})
        return area.bottom
