"""Finding a key's answers: formulas, tools' output, typed numbers and written answers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.formula.address import Address, Area
from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.workbook.labels import BESIDE, UNDER, Side
from sheetfit.grading.workbook.lines import lines_in
from sheetfit.grading.workbook.tools import ToolOutput
from sheetfit.grading.written.model_answers import (
    is_statement,
    replies_in,
    sets_a_task,
    states_an_answer,
)
from sheetfit.grading.written.quoted_results import CalculatedResults
from sheetfit.limits import COLUMNS
from sheetfit.stats.tolerances import SAVED_DIGITS
from sheetfit.values import Mask, is_number, is_text
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.container.markup import TRUTHS

_SHORTEST_DATA = 20  # cells of a column that no answer reads, and that still is data
_MOST_TYPED_DIGITS = 7  # a number with more has been calculated, and pasted
_TITLE_ROWS = 3  # above a ToolPak table: its title, an empty row and its headings
# The columns that a tool's output may have from its first number on, and the empty rows in it.
_EXTENTS = {"ANOVA": (6, 3), "histogram": (6, 0)}
_LONGEST_DATUM = 40  # characters; a longer text within a range that is read only lies in its way
_UNLABELLED = ("histogram", "rank and percentile")  # tools with no labels to the left of them
_MOST_ROWS_AFTER = 16  # its figures, as an ANOVA's table comes after its groups
_PASTED_SHARE = 0.5  # of a column, for all of it to be pasted results
_MOST_TRACED = 5  # results of one size, whose precedents are searched
_NEXT_LINES = Side(1, 0, 3)


class AnswerCells(NamedTuple):
    """The key's cells that may give answers away, by kind."""

    outputs: list[Address]  # of the ToolPak and of pivot tables
    calculated: Mask  # formulas, and those outputs
    typed: Mask  # numbers and words that are taken for answers
    hidden: Mask  # the teacher's own, in hidden rows and columns
    sentences: Mask  # that stay, though they could be answers


class AnswerFinder:
    """Tells a key's answers from the exercise's data, labels and instructions."""

    def __init__(self, key: Key) -> None:
        self._key, self._book = key, key.book
        book = key.book
        self.results = CalculatedResults(book)
        printed = book.mask(address for tool in book.tools for address in tool.areas)
        self._is_series = book.mask(line.address for line in key.inputs.series) & ~printed
        self._lines = lines_in(book, across=False)
        self._is_formula = book.owners >= 0
        self._is_data = self._data() & ~printed
        self._first_rows: dict[str, int] = {}
        for sheet, area in (item.address for item in key.scored):
            self._first_rows[sheet] = min(area.top, self._first_rows.get(sheet, area.top))

    def cells(self) -> AnswerCells:
        book = self._book
        pivots = list(self._pivot_tables())
        outputs = [*self._regressions(), *map(self._with_surroundings, book.tools)]
        is_output = (book.mask(outputs) & ~self._is_series) | book.in_block | book.mask(pivots)
        calculated = self._is_formula | is_output
        typed = (self._typed_numbers() | self._words()) & ~calculated & ~book.is_blank
        sentences = book.mask([])
        for index, text in self._free_texts():
            sentences[index] = is_statement(text) and not (calculated[index] or typed[index])
        return AnswerCells([*outputs, *pivots], calculated, typed, self._hidden(), sentences)

    def is_answer(self, text: str, sheet: str, row: int) -> bool:
        """Whether a text gives an answer away. An exercise is set before its answers begin."""
        is_after_answers = row > self._first_rows.get(sheet, row)
        return states_an_answer(text, self.results) or (is_after_answers and is_statement(text))

    def _data(self) -> Mask:
        """The cells of data tables, with their headers, also in columns that no answer reads."""
        book, spans = self._book, {line.span for line in self._key.inputs.series}
        lines = [li for li in self._lines if li.span in spans or len(li.indexes) >= _SHORTEST_DATA]
        data = book.mask(line.address for line in lines) | self._is_series
        for sheet, area in {line.address for line in (*lines, *self._key.inputs.series)}:
            if area.width == 1:
                data[book.cells.index_at(sheet, area.top - 1, area.left)] = True
        tall = {(sheet, area.top, area.bottom) for (sheet, area), *_ in lines}
        is_words = is_text(book.raw) & ~book.is_calculated
        for sheet, top, bottom in tall:
            for part in book.cells.slices(Address(sheet, Area(top, 1, bottom, COLUMNS))):
                data[part] |= is_words[part].sum() >= max(_SHORTEST_DATA, (bottom - top) / 2)
        for table in book.document.workbook.names.tables.values():
            data |= book.mask(
                [Address(table.sheet.name, table.area._replace(bottom=table.area.top))]
            )
        return data & ~book.is_calculated

    def _regressions(self) -> Iterator[Address]:
        for block in (fit.block for fit in self._book.fits if fit.block):
            yield block.address
            for area in block.lists:
                yield Address(block.sheet, area._replace(top=max(area.top - _TITLE_ROWS, 1)))

    def _with_surroundings(self, tool: ToolOutput) -> Address:
        """A tool's figures with their labels and title, and the tables that it prints after."""
        book, (sheet, area) = self._book, tool.where
        width, gap = _EXTENTS.get(tool.tool, (area.width, 0))
        left = area.left if tool.tool in _UNLABELLED else max(area.left - 1, 1)
        area = area._replace(left=left, right=max(area.right, area.left + width - 1))

        def row_at(row: int) -> list[int]:
            cells = book.cells.line(Address(sheet, area._replace(top=row, bottom=row)))
            return list(cells[~book.is_blank[cells] & ~self._is_series[cells]])

        top, bottom = area.top, area.bottom
        while top > max(area.top - _TITLE_ROWS - 1, 1):
            above = row_at(top - 1)
            if book.is_answerable[above].any() or any(map(self._sets_a_task, above)):
                break
            top -= 1
        empty = 0
        for row in range(area.bottom + 1, area.bottom + _MOST_ROWS_AFTER):
            below = row_at(row)
            empty = 0 if below else empty + 1
            if empty > gap or book.is_calculated[below].any() or any(map(self._sets_a_task, below)):
                break
            if book.is_typed[below].any():
                bottom = row
        return Address(sheet, area._replace(top=top, bottom=bottom))

    def _pivot_tables(self) -> Iterator[Address]:
        document = self._book.document
        for sheet in document.workbook.sheets:
            for part in document.package.related(document.part_of(sheet), "pivotTable").values():
                for location in document.package.xml(part).iterfind("{*}location[@ref]"):
                    area = Area.parse(location.get("ref", ""))
                    filters = int(location.get("rowPageCount", 0))  # above it, after an empty row
                    top = max(area.top - filters - bool(filters), 1)
                    yield Address(sheet.name, area._replace(top=top))

    def _typed_numbers(self) -> Mask:
        """Results that are pasted or typed again, Solver's solutions, and the rubric's answers."""
        key, book = self._key, self._book
        found = book.mask(item.address for item in key.scored if item.has_cells and item.is_typed)
        found |= book.mask(self._changed_by_solver())
        unread = np.flatnonzero(book.is_typed & ~book.is_read & is_number(book.values))
        in_a_column = book.mask(line.address for line in self._lines)
        for index in unread[~self._is_data[unread]]:
            number = abs(float(book.values[index]))
            is_long = number % 1 > 0 and float(f"{number:.{_MOST_TYPED_DIGITS}g}") != number
            # Among the many numbers of a table, some agree with a result by chance.
            stands_alone = book.labels.of(index, BESIDE) or not in_a_column[index]
            is_quoted = stands_alone and self.results.are_quoted_in(f"{number:.15g}")
            found[index] |= bool(is_long or is_quoted)
        for index in (index for index in key.inputs.given if not key.is_given(index)):
            found[index] |= self.results.are_quoted_in(f"{abs(book.values[index]):.15g}")
        return found | self._pasted()

    def _pasted(self) -> Mask:
        """The results that are pasted as values, also where later steps read them as data."""
        book, pasted = self._book, self._book.mask([])
        typed = np.flatnonzero(book.is_typed)
        pasted[typed] = self.results.are_pasted(book.values[typed])
        for line in self._lines:  # one datum among many may agree with a result by chance
            if self._is_data[line.indexes].all() and pasted[line.indexes].mean() < _PASTED_SHARE:
                pasted[line.indexes] = False
        if not pasted.any():
            return pasted
        cells = np.flatnonzero(pasted)
        for _, part in book.cells.parts(cells):
            pasted[cells[part]] = self._is_worked_out(book.values[cells[part][0]])
        for line in self._lines:  # with those of its numbers that are too round to tell
            pasted[line.indexes] |= pasted[line.indexes].mean() >= _PASTED_SHARE
        return pasted & book.is_typed

    def _is_worked_out(self, number: float) -> bool:
        """Whether a result of this size is calculated, and not just copied or picked from data."""
        book = self._book
        equal = np.isclose(np.abs(book.values), abs(number), SAVED_DIGITS, 0)
        results = np.flatnonzero(equal & ~book.is_typed)
        sources = (book.chain([cell]).reads for cell in results[:_MOST_TRACED])
        return not len(results) or not all((read & equal & book.is_typed).any() for read in sources)

    def _changed_by_solver(self) -> Iterator[Address]:
        names = self._book.document.workbook.names
        for name in names.defined.values():
            if name.name.lower() == "solver_adj" and name.sheet:
                for text in name.text.split(","):
                    if address := address_in(self._book.document, text):
                        yield address

    def _words(self) -> Mask:
        """The answers in words, with the lines that they run on to."""
        book, found = self._book, self._book.mask([])
        found[replies_in(book)] = True
        for index, text in self._free_texts():
            is_label = book.is_answerable[book.labels.next_to(index, BESIDE)]
            below = book.labels.next_to(index, _NEXT_LINES)
            leads_to_a_task = self._sets_a_task(below) or self._is_data[below]
            if is_label or leads_to_a_task or self._is_formula[book.labels.next_to(index, UNDER)]:
                found[index] |= states_an_answer(text, self.results)
                continue
            sheet, row, column = book.cells.place(index)
            above = book.cells.index_at(sheet, row - 1, column)
            runs_on = found[above] and not sets_a_task(text) and " " in text.strip()
            found[index] |= runs_on or self.is_answer(text, sheet, row)
        return found & ~self._is_data

    def _free_texts(self) -> Iterator[tuple[int, str]]:
        """The texts that are no data, down each column."""
        for index, text in self._book.labels.texts.items():
            is_datum = self._book.is_read[index] and len(text) <= _LONGEST_DATUM
            if not is_datum and not self._is_data[index]:
                yield index, text

    def _sets_a_task(self, index: int) -> bool:
        return sets_a_task(self._book.labels.texts.get(index, ""))

    def _hidden(self) -> Mask:
        """The cells of hidden rows and columns, if no answer reads any of them."""
        book, cells = self._book, self._book.cells
        hidden = book.mask([])
        for sheet in book.document.workbook.sheets:
            here = cells.sheets == cells.sheet_names.index(sheet.name)
            is_used = here & book.is_read & ~book.is_blank & ~book.is_calculated
            spans = book.document.frame(sheet).iterfind("{*}cols/{*}col")
            columns = [
                column
                for span in spans
                if span.get("hidden") in TRUTHS
                for column in range(int(span.get("min", 1)), int(span.get("max", 0)) + 1)
            ]
            for places, concealed in (
                (cells.columns, columns),
                (cells.rows, list(sheet.hidden_rows)),
            ):
                hidden |= here & np.isin(places, np.setdiff1d(concealed, places[is_used]))
        return hidden & ~self._is_data & ~book.is_blank
