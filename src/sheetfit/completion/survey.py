"""The exercises of a workbook: its tables, their roles, and the labels that go with each."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from sheetfit.audit.regression_calls import regression_calls
from sheetfit.completion.cells import CellMap
from sheetfit.completion.exercises import Place, SheetExercise
from sheetfit.completion.ownership import share_labels
from sheetfit.completion.roles import Pairing, assign_roles, copy_roles
from sheetfit.completion.tables import FEWEST_POINTS, WorkedTable, find_tables, marker
from sheetfit.data.dataset.selection import Data, DataFinder, items_of
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import AddressSet
from sheetfit.formula.regression_signatures import REGRESSION_SIGNATURES
from sheetfit.quantities.reading import read_label
from sheetfit.quantities.vocabulary import UNKNOWN, tokens
from sheetfit.toolpak.inputs.candidates import Candidates
from sheetfit.toolpak.inputs.search import possible_inputs
from sheetfit.toolpak.output import PastedOutput
from sheetfit.xlsx.charts.reading import charts_in, text_boxes_in
from sheetfit.xlsx.document import Document

_LONGEST_LIST = 60  # texts in a row, one under the other; more are data and not labels
_MOST_TABLES = 20  # among more, a label cannot say which one it gives roles to
_ROLE_WORDS = {"x", "y", "response", "predictor", "fitted", "at", "=", "other"}
_ROLE_WORDS |= {"slope", "intercept", "coefficient"}
_OWN_DATA = 8  # y values; a sheet with so many does not borrow another's data


class Survey:
    """Reads a workbook's sheets. `reports` are the cells of sheetfit's own reports."""

    def __init__(self, document: Document, reports: AddressSet) -> None:
        self._document, self._workbook = document, document.workbook
        self._workbook.calculate()
        self._pasted = PastedOutput(document, reports)
        self._excluded = self._pasted.occupied
        self._views: dict[Sheet, CellMap] = {}
        self._tables: dict[Sheet, list[WorkedTable]] = {}

    def view(self, sheet: Sheet) -> CellMap:
        if sheet not in self._views:
            self._views[sheet] = CellMap(self._document, sheet, self._excluded.on(sheet.name))
        return self._views[sheet]

    def given_table(self, y: Data, x: Data | Sequence[Data], sheet: str | None) -> WorkedTable:
        """The table of the data that the user named."""
        items = [y, *items_of(x)]
        try:
            found = DataFinder(self._document, sheet, self._excluded).sources(items, None)
        except SheetfitError:
            found = DataFinder(self._document, None, self._excluded).sources(items, None)
        for source in (source for sources in found for source in sources):
            source.refuse_unclear()
        lines = [source.line for sources in found for source in sources]
        lead = lines[0]
        if len(found[0]) != 1 or any(line._replace(place=lead.place) != lead for line in lines):
            raise SheetfitError("completion.not_side_by_side")
        view = self.view(lead.sheet).turned() if lead.in_rows else self.view(lead.sheet)
        places = [line.place for line in lines]
        if lead.last >= len(view.values) - 1 or max(places) >= view.values.shape[1] - 1:
            raise SheetfitError("completion.no_numbers", cells=lead.address)
        table = WorkedTable(
            view, lead.first, lead.last, sorted(places), places[0], places[1:], True
        )
        table.header_row, table.is_given = lead.first - 1, True
        for other in self.tables(lead.sheet):
            if other.area.overlap(lead.area) and other.view.is_turned == lead.in_rows:
                table.columns = sorted({*places, *other.columns})
                table.header_row = other.header_row
                table.last = self._end_of_given(table, other)
        return table

    def _end_of_given(self, table: WorkedTable, found: WorkedTable) -> int:
        """The last row of named data: without totals, but with x values that await a forecast."""
        rest = table.view.is_number[table.last + 1 : found.last + 1, table.y or 0]
        return table.last if rest.any() else found.last

    def tables(self, sheet: Sheet) -> list[WorkedTable]:
        """A sheet's tables, with their roles. Data in rows count where their headers say so."""
        if sheet not in self._tables:
            view = self.view(sheet)
            upright = find_tables(view)
            turned = find_tables(view.turned())
            turned = [t for t in turned if all(map(t.header, t.columns)) and t.first > 1]
            turned = [t for t in turned if t.last - t.first >= len(t.columns)]
            is_crowded = len(upright) + len(turned) > _MOST_TABLES
            labels = [] if is_crowded else self._role_labels(sheet, upright + turned)
            for table in (*upright, *turned):
                assign_roles(table, self._pairings, labels)
            for table in upright:
                copy_roles(table, upright)
            headed = [t for t in upright if all(map(t.header, t.columns))]
            turned = [t for t in turned if t.y and not any(t.area.overlap(u.area) for u in headed)]
            upright = [u for u in upright if not any(u.area.overlap(t.area) for t in turned)]
            self._tables[sheet] = sorted(upright + turned, key=lambda table: table.area)
        return self._tables[sheet]

    def _role_labels(self, sheet: Sheet, tables: Sequence[WorkedTable]) -> list[str]:
        """The texts that may say which is y. "Dependent variable | Price" counts as one."""
        labels = self.labels(sheet)
        headers = _headers(tables)
        texts = [text for text in labels.values() if text in headers or _may_give_roles(text)]
        for (row, column), text in labels.items():
            beside = labels.get((row, column + 1))
            if beside in headers and text not in headers and marker(text):
                texts.append(f"{marker(text)} = {beside}")
        return texts

    def labels(self, sheet: Sheet) -> dict[Place, str]:
        """The texts that may be labels."""
        view = self.view(sheet)
        counts = np.cumsum(view.is_text, axis=0, dtype=np.int32)
        is_data = np.zeros_like(view.is_text)
        is_data[_LONGEST_LIST:] = counts[_LONGEST_LIST:] - counts[:-_LONGEST_LIST] == _LONGEST_LIST
        places = np.argwhere(view.is_text & ~is_data).tolist()
        return {(row, column): text for row, column in places if (text := view.text(row, column))}

    def exercises(self, sheet: Sheet, given: WorkedTable | None) -> Iterator[SheetExercise]:
        if not given and not any(map(_may_ask, set(self.labels(sheet).values()))):
            return
        tables, texts = self.tables(sheet), self.labels(sheet)
        owners = [table for table in tables if table.is_settled]
        owners += [
            table for table in tables if not table.is_settled and _may_be_data(table, owners)
        ]
        if given:
            is_here = given.view.sheet is sheet
            others = [t for t in owners if t.is_settled and not t.area.overlap(given.area)]
            owners = [given, *others] if is_here else [given]
        elif not owners and not _has_own_data(self.view(sheet)):
            elsewhere = [t for other in self._workbook.sheets for t in self.tables(other)]
            settled = [table for table in elsewhere if table.is_settled]
            owners = settled or elsewhere
            owners = owners if len(owners) == 1 else []
            others = [table for table in elsewhere if table not in owners]
            foreign = _headers(others) - _headers(owners)  # AVG_PRICE names a column there
            foreign = {text for text in foreign if UNKNOWN in tokens(text, {})}
            texts = {place: text for place, text in texts.items() if text not in foreign}
            if owners and not settled:
                owners = [copy(owners[0])]
                assign_roles(owners[0], [], self._role_labels(sheet, owners))
        owned = share_labels(owners, texts)
        equations = [box.text for box in text_boxes_in(self._document) if box.sheet == sheet.name]
        equations += [text for text in self.labels(sheet).values() if "+" in text and "=" in text]
        for table, labels in owned.items():
            exercise = SheetExercise(self.view(sheet), table, labels, equations)
            exercise.is_alone = len(owned) == 1
            yield exercise

    @cached_property
    def _pairings(self) -> list[list[Pairing]]:
        """The y and x of the workbook's formulas, ToolPak output, trendlines and scatter charts."""
        formulas = [
            Pairing(call.cells.sheet, call.y, [call.x])
            for call in regression_calls(self._workbook, self._excluded)
            if not REGRESSION_SIGNATURES[call.function].is_symmetric
        ]
        pasted: list[Pairing] = []
        if self._pasted.blocks:
            candidates = Candidates(self._workbook)
            for block in self._pasted.blocks:
                copies = possible_inputs(self._pasted, candidates, block)
                pasted += [Pairing(block.sheet, y, x) for y, *x in copies]
        fitted: list[Pairing] = []
        plotted: list[Pairing] = []
        for chart in charts_in(self._document):
            for series in chart.series:
                if series.x and series.y and (series.trendlines or series.kind == "scatter"):
                    pairing = Pairing(chart.sheet, series.y, [series.x])
                    (fitted if series.trendlines else plotted).append(pairing)
        return [formulas, pasted, fitted, plotted]


def _headers(tables: Sequence[WorkedTable]) -> set[str]:
    return {table.header(column) for table in tables for column in table.columns}


def _may_ask(label: str) -> bool:
    """True for a text that may ask for something, whatever the data are called."""
    words = set(tokens(label, {}))
    return bool(read_label(label, {})) or bool(words & {"fitted", "r", "at", "mean", "sum"})


def _may_give_roles(label: str) -> bool:
    words = set(tokens(label, {}))
    return not words.isdisjoint(_ROLE_WORDS)


def _may_be_data(table: WorkedTable, settled: Sequence[WorkedTable]) -> bool:
    """True for a table without roles that labels may speak of, and not a block of results."""
    if not settled:
        return True
    is_headed = all(map(table.header, table.columns))
    return is_headed and table.y is not None and table.last - table.first > FEWEST_POINTS


def _has_own_data(view: CellMap) -> bool:
    """True if the sheet has a run of numbers under or after a y, though no table was found."""
    for side in (view, view.turned()):
        starts = side.is_text[:-1] & side.is_number[1:]
        for row, column in np.argwhere(starts).tolist():
            is_run = side.is_number[row + 1 : row + 1 + _OWN_DATA, column].all()
            if is_run and marker(side.text(row, column)) == "y":
                return True
    return False
