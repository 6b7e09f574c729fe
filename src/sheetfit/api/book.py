"""The Python interface to a workbook. Each method is a thin call into a layer below."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from os import PathLike
from typing import IO, TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sheetfit.data.importing.opening import open_data
from sheetfit.data.text_values.ambiguous_values import Doubt, refuse_use
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc.saved_results import Problem
from sheetfit.engine.workbook import NotCalculated
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import locale_named
from sheetfit.formula.regions import REGIONS, UNITED_STATES
from sheetfit.values import NO_RESULT, Boxed, identical
from sheetfit.xlsx.document import Document

if TYPE_CHECKING:
    import openpyxl

    from sheetfit.audit.findings import CheckResult, StaleReport
    from sheetfit.data.appending import Appended
    from sheetfit.reports.refreshing import Refreshed
    from sheetfit.reports.regression.fit import RegressionResult
    from sheetfit.reports.result import ReportResult

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _exclusive(
    method: Callable[Concatenate["Book", Arguments], Returned],
) -> Callable[Concatenate["Book", Arguments], Returned]:
    """Let one thread at a time into a method, and mend what Ctrl-C left half done before it."""

    @wraps(method)
    def exclusive(book: "Book", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        return book._workbook.exclusively(lambda: method(book, *args, **kwargs))

    return exclusive


class Book:
    """A workbook in memory. Nothing is written until `save`.

    Cells are named as in Excel: "B2", "Ark1!A2:B9", a defined name or a table's column. Without a
    sheet's name they are on the active sheet.
    """

    def __init__(
        self,
        document: Document,
        locale: str | None = None,
        notes: Iterable[str] = (),
        doubts: Sequence[Doubt] = (),
    ) -> None:
        self.document, self.locale = document, locale
        document.notes[:0] = notes
        self.notes = document.notes  # what was guessed or converted in reading, and what saving did
        self._workbook, self._doubts = document.workbook, doubts
        self._language = locale_named(locale) if locale else None
        self._recalculated = False
        self._reports_may_lag = False
        self._stale_reports: list[StaleReport] = []
        if self._language:
            self._workbook.usual_region = REGIONS.get(self._language.code, UNITED_STATES)

    @classmethod
    def open(
        cls,
        source: Any = None,
        *,
        locale: str | None = None,
        encoding: str | None = None,
        seed: int | None = None,
    ) -> "Book":
        """Open a path, bytes, a binary file or an openpyxl Workbook; None gives an empty workbook.

        `locale` is the language of typed formulas and numbers, `encoding` is that of a CSV file,
        and `seed` makes RAND and its family repeatable.
        """
        if source is None:
            return cls(Document.new(seed=seed), locale)
        if "openpyxl" in sys.modules and isinstance(source, sys.modules["openpyxl"].Workbook):
            from sheetfit.xlsx.openpyxl_layer import from_openpyxl

            return cls(from_openpyxl(source, seed), locale)
        document, notes, doubts = open_data(source, locale, encoding, seed)
        book = cls(document, locale, notes, doubts)
        if document.name.lower().endswith((".xls", ".xlsb", ".ods")):
            from sheetfit.toolpak import find_sources

            find_sources(document)
        return book

    def __repr__(self) -> str:
        return f"<Book {self.document.name}: {', '.join(self.sheets)}>"

    @property
    @_exclusive
    def sheets(self) -> list[str]:
        return [sheet.name for sheet in self._workbook.sheets]

    @_exclusive
    def add_sheet(self, name: str) -> None:
        self.document.add_sheet(name)

    # Reading

    @_exclusive
    def __getitem__(self, cells: str) -> Any:
        """A cell's value, or a range's rows of values. Whole columns end with their data."""
        sheet, area = self._locate(cells)
        self._update_reports(Address(sheet.name, area))
        is_one_cell = area.size == 1
        values = self._workbook.read(sheet, area := self._workbook.occupied(sheet, area))
        if identical(values, NO_RESULT).any():
            self._refuse_reading(Address(sheet.name, area))
        return self._plain(values, is_one_cell)

    @_exclusive
    def formula(self, cell: str) -> str | None:
        """A cell's formula in the book's locale, or None if it has none."""
        from sheetfit.formula.parser import parse
        from sheetfit.formula.printer import to_display

        sheet, area = self._locate(cell)
        text = sheet.formula_text(area.top, area.left)
        return text and to_display(parse(text), self._language or locale_named("en"))

    @_exclusive
    def evaluate(self, formula: str, sheet: str | None = None) -> Any:
        """The value, or the rows of values, of a formula that is not put in any cell."""
        from sheetfit.formula.user_input.formulas import read_formula

        self._update_reports()
        tree = read_formula(formula, self._language, list(self._workbook.names))
        refuse_use(self._doubts, self._workbook, self._sheet(sheet), Area.cell(1, 1), tree)
        values = self._workbook.evaluate(tree, self._sheet(sheet))
        return self._plain(values, values.size == 1)

    @_exclusive
    def problems(self) -> list[Problem]:
        """The cells that could not be calculated, among those that have been needed so far."""
        return self._workbook.problems()

    @_exclusive
    def stale_reports(self) -> "list[StaleReport]":
        """Our reports that edits have put out of date, and that only `refresh` may change."""
        self._update_reports()
        return self._stale_reports

    # Changing

    def __setitem__(self, cells: str, content: Any) -> None:
        """Text is taken as typed, and a formula is filled over a range. See `fill`."""
        self.fill([(cells, content)])

    @_exclusive
    def fill(
        self, entries: Mapping[str, Any] | Iterable[tuple[str, Any]], sheet: str | None = None
    ) -> "list[Appended]":
        """Put contents into cells, in order, and give the rows that tables gained by it.

        A string means what it would if typed into Excel. A number, a boolean, a date or None goes
        into every cell. A list, an array or a data frame gives one value a cell, and its strings
        stay text.
        """
        from sheetfit.data.entry.cells import enter

        pairs = entries.items() if isinstance(entries, Mapping) else entries
        located = [(*self._locate(cells, sheet), content) for cells, content in pairs]
        self._reports_may_lag = True
        grown = enter(self.document, located, self._language, self._doubts, self._report_areas)
        for appended in grown:
            self._follow_new_rows(appended)
        return grown

    @_exclusive
    def append(
        self,
        rows: Any,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        allow_duplicates: bool = False,
    ) -> "Appended":
        """Add a data file's rows under the data, and extend what refers to all of the data."""
        from sheetfit.data.appending import append_rows
        from sheetfit.toolpak import output_areas

        self._reports_may_lag = True
        appended = append_rows(
            self.document,
            rows,
            sheet,
            self.locale,
            encoding,
            self._report_areas(),
            allow_duplicates,
            avoid=output_areas(self.document),
        )
        self._follow_new_rows(appended)
        return appended

    @_exclusive
    def recalc(self) -> list[Problem]:
        """Calculate every formula, RAND and NOW afresh. A later `save` writes all our results."""
        self._workbook.recalculate()
        self._recalculated = True
        return self.problems()

    # Analysis

    @_exclusive
    def regress(self, y: Any = None, x: Any = None, **options: Any) -> "RegressionResult":
        """Excel's regression report, with the options of `sheetfit regress`.

        The workbook is changed only if `to` is given: "Sheet!A1", or True for a new sheet.
        """
        from sheetfit.reports import regress

        self._update_reports()
        return regress(self.document, y=y, x=x, locale=self.locale, **options)

    @_exclusive
    def analyze(self, tool: str, input: Any, **options: Any) -> "ReportResult":
        """One of the Analysis ToolPak's other tools, with the options of `sheetfit analyze`.

        `input` is a range or a header, or a list of them. `to` is as for `regress`.
        """
        from sheetfit.reports.analysis import analyze

        self._update_reports()
        return analyze(self.document, tool, input, locale=self.locale, **options)

    @_exclusive
    def refresh(self, *, overwrite: bool = False, extend: bool = False) -> "list[Refreshed]":
        """Bring our reports, and the ToolPak's regression output, up to date with their data."""
        from sheetfit.reports import refresh

        refreshed = refresh(self.document, overwrite, extend)
        self._reports_may_lag, self._stale_reports = False, []
        return refreshed

    @_exclusive
    def check(self) -> "CheckResult":
        """Compare the results that the file came with, and its ToolPak output, with our own."""
        from sheetfit.audit.check import check
        from sheetfit.reports import report_areas

        self._update_reports()
        if not self._has_reports():
            return check(self.document, self.locale)
        from sheetfit.reports.freshness import stale_reports

        areas = report_areas(self.document)
        return check(self.document, self.locale, areas, lambda: stale_reports(self.document))

    # Saving

    @_exclusive
    def save(self, path: str | PathLike[str] | IO[bytes], *, overwrite: bool = False) -> None:
        """Save with results, atomically. All that was not changed stays as it was.

        A source that is signed, or that someone else has saved since, needs `overwrite`.
        """
        self._update_reports()
        self._record_toolpak_inputs()
        self.document.save(path, self._recalculated, overwrite)

    @_exclusive
    def to_bytes(self) -> bytes:
        self._update_reports()
        self._record_toolpak_inputs()
        return self.document.to_bytes(self._recalculated)

    @_exclusive
    def to_openpyxl(self, values: bool = False) -> "openpyxl.Workbook":
        """A new openpyxl Workbook that holds the formulas, or else their values."""
        from sheetfit.xlsx.openpyxl_layer import to_openpyxl

        self._update_reports()
        self._record_toolpak_inputs()
        return to_openpyxl(self.document, values)

    def _report_areas(self) -> list[Address]:
        from sheetfit.reports import report_areas

        return report_areas(self.document)

    def _follow_new_rows(self, appended: "Appended") -> None:
        from sheetfit.toolpak import note_appended

        for rows in (appended.address, *appended.followed):
            note_appended(self.document, rows, self._report_areas())

    def _record_toolpak_inputs(self) -> None:
        """Record the inputs of the ToolPak output that edits have changed, and say so."""
        if not self._workbook.is_edited:
            return
        from sheetfit.toolpak import record_inputs

        notes = record_inputs(self.document, self._report_areas())
        self.notes += [note for note in notes if note not in self.notes]

    def _update_reports(self, cells: Address | None = None) -> None:
        """Let our reports follow the edits so far, unless only `cells` are read and show none."""
        if not self._reports_may_lag:
            return
        if self._has_reports():
            from sheetfit.reports.freshness import follow_edits, may_show_a_report

            if cells and not may_show_a_report(self.document, cells):
                return
            self._stale_reports = follow_edits(self.document)
        self._reports_may_lag = False

    def _has_reports(self) -> bool:
        """Asked first, since most workbooks have none and need not import their code."""
        return any(
            name.startswith("_sheetfit.") and not name.startswith("_sheetfit.toolpak.")
            for _, name in self._workbook.names.defined
        )

    def _sheet(self, name: str | None) -> Sheet:
        return self.document.active_sheet if name is None else self._workbook.sheet(name)

    def _locate(self, cells: str, sheet: str | None = None) -> tuple[Sheet, Area]:
        if not isinstance(cells, str):
            raise SheetfitError(f'{cells!r} names no cells; give an address such as "Ark1!B2"')
        return self._workbook.names.locate(cells, self._sheet(sheet))

    def _plain(self, values: Boxed, as_one: bool) -> Any:
        texts = self._workbook.texts
        return texts.unbox(values.item()) if as_one else texts.unbox_all(values).tolist()

    def _refuse_reading(self, address: Address) -> None:
        empty = [problem for problem in self.problems() if not problem.kept]
        own = [p for p in empty if p.address.sheet == address.sheet]
        raise NotCalculated(str(next(p for p in own if p.address.area.overlap(address.area))))


open = Book.open


def evaluate(formula: str, *, locale: str | None = None, seed: int | None = None) -> Any:
    """The value, or the rows of values, of a formula that needs no workbook."""
    return Book.open(locale=locale, seed=seed).evaluate(formula)
