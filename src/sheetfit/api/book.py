"""The Python interface to a workbook. Each method is a thin call into a layer below."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar, Unpack, cast, overload

from sheetfit.api.staleness import StalenessTracker
from sheetfit.data.importing.opening import open_data
from sheetfit.data.text_values.ambiguous_values import AmbiguousColumn, refuse_ambiguous_inputs
from sheetfit.engine.model.results import Problem
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import NotCalculated
from sheetfit.errors import SheetfitError
from sheetfit.files import Source, Target
from sheetfit.formula.address import Address, Area
from sheetfit.formula.locales import locale_named
from sheetfit.formula.regions import REGIONS, UNITED_STATES
from sheetfit.values import NO_RESULT, Boxed, identical
from sheetfit.xlsx.document import Document

if TYPE_CHECKING:
    import numpy as np
    import openpyxl
    from pandas import DataFrame  # type: ignore[import-untyped]

    from sheetfit.api.replacing import Replaced
    from sheetfit.api.solving import SolveOptions
    from sheetfit.api.types import CellValues, Content, Entries, Rows
    from sheetfit.audit.findings import CheckResult, StaleReport
    from sheetfit.completion.result import Completion
    from sheetfit.data.appending import Appended
    from sheetfit.data.dataset.selection import Data
    from sheetfit.reports.optimisation.result import SolverResult
    from sheetfit.reports.options import AnalysisOptions, FitOptions, RegressionOptions
    from sheetfit.reports.refreshing import Refreshed
    from sheetfit.reports.regression.many_fits import RegressionFits
    from sheetfit.reports.regression.result import RegressionResult
    from sheetfit.reports.result import ReportResult

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def _exclusive(
    method: Callable[Concatenate[Book, Arguments], Returned],
) -> Callable[Concatenate[Book, Arguments], Returned]:
    """Let one thread at a time into a method, after finishing any edit that Ctrl-C interrupted."""

    @wraps(method)
    def exclusive(book: Book, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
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
        doubts: Sequence[AmbiguousColumn] = (),
    ) -> None:
        self.document, self.locale = document, locale
        document.notes[:0] = notes
        self.notes = document.notes  # what was guessed or converted in reading, and what saving did
        self._workbook, self._doubts = document.workbook, doubts
        self._locale = locale_named(locale) if locale else None
        self._is_recalculated = False
        self._staleness = StalenessTracker(document)
        if self._locale:
            region = REGIONS.get(self._locale.code, UNITED_STATES)
            self._workbook.settings = self._workbook.settings._replace(usual_region=region)

    @classmethod
    def open(
        cls,
        source: Source | openpyxl.Workbook | None = None,
        *,
        locale: str | None = None,
        encoding: str | None = None,
        seed: int | None = None,
    ) -> Book:
        """Open a path, bytes, a binary file or an openpyxl Workbook; None gives an empty workbook.

        `locale` is the language of typed formulas and numbers, `encoding` is that of a CSV file,
        and `seed` makes RAND and its family repeatable.
        """
        if source is None:
            return cls(Document.new(seed=seed), locale)
        if "openpyxl" in sys.modules and isinstance(source, sys.modules["openpyxl"].Workbook):
            from sheetfit.xlsx.openpyxl_layer import from_openpyxl

            return cls(from_openpyxl(source, seed), locale)
        document, notes, doubts = open_data(cast(Source, source), locale, encoding, seed)
        book = cls(document, locale, notes, doubts)
        if document.name.lower().endswith((".xls", ".xlsb", ".ods")):
            from sheetfit.toolpak.recording.tracking import find_sources

            find_sources(document)
        return book

    def __repr__(self) -> str:
        return f"<Book {self.document.name}: {', '.join(self.sheets)}>"

    # Reading

    @property
    @_exclusive
    def sheets(self) -> list[str]:
        """The sheets' names, in order."""
        return [sheet.name for sheet in self._workbook.sheets]

    @_exclusive
    def __getitem__(self, cells: str) -> CellValues:
        """A cell's value, or a range's rows of values. Whole columns end with their data."""
        sheet, area = self._locate(cells)
        self._staleness.update_reports(Address(sheet.name, area))
        values = self._results(sheet, self._workbook.occupied(sheet, area))
        return self._unbox(values, is_one_value=area.size == 1)

    @_exclusive
    def to_frame(self, cells: str | None = None, *, header: bool = True) -> DataFrame:
        """A range, a table or a sheet as a pandas frame, with real dates.

        One cell stands for the block around it. With `header`, a range's first row has the names.
        """
        from sheetfit.data.frame_reading import as_frame, frame_area

        self._staleness.update_reports()
        if cells is None or cells in self.sheets:
            sheet, area = self._sheet(cells), None
        else:
            sheet, area = self._locate(cells)
        area, names = frame_area(self.document, sheet, area)
        self._results(sheet, area)
        return as_frame(self.document, sheet, area, names, header)

    @_exclusive
    def formula(self, cell: str) -> str | None:
        """A cell's formula in the book's locale, or None if it has none."""
        from sheetfit.formula.parser import parse
        from sheetfit.formula.printer import to_display

        sheet, area = self._locate(cell)
        text = sheet.formula_text(area.top, area.left)
        return to_display(parse(text), self._locale or locale_named("en")) if text else None

    @_exclusive
    def evaluate(self, formula: str, sheet: str | None = None) -> CellValues:
        """The value, or the rows of values, of a formula that is not put in any cell."""
        from sheetfit.formula.user_input.formulas import read_formula

        self._staleness.update_reports()
        tree = read_formula(formula, self._locale, list(self._workbook.names))
        refuse_ambiguous_inputs(
            self._doubts, self._workbook, self._sheet(sheet), Area.cell(1, 1), tree
        )
        values = self._workbook.evaluate(tree, self._sheet(sheet))
        return self._unbox(values, is_one_value=values.size == 1)

    @_exclusive
    def scenarios(
        self, inputs: Mapping[str, Content], outputs: str | Sequence[str]
    ) -> dict[str, np.ndarray]:
        """Each output's values for many sets of inputs, calculated at once. No cell is changed.

        `inputs` gives each cell a list with one value for each set: `{"B1": [0.03, 0.04]}`.
        """
        from sheetfit.api.scenarios import calculate_scenarios

        self._staleness.update_reports()
        return calculate_scenarios(self._workbook, self._locate, inputs, outputs)

    @_exclusive
    def problems(self) -> list[Problem]:
        """The cells that could not be calculated, among those that have been needed so far."""
        return self._workbook.problems()

    @_exclusive
    def stale_reports(self) -> list[StaleReport]:
        """Our reports that edits have put out of date, and that only `refresh` may change."""
        self._staleness.update_reports()
        return self._staleness.stale_reports

    # Changing

    @_exclusive
    def add_sheet(self, name: str) -> None:
        """Add an empty sheet after the others."""
        self.document.add_sheet(name)

    @_exclusive
    def rename_sheet(self, name: str, new_name: str) -> None:
        """Rename a sheet. Formulas, names, charts and links follow."""
        from sheetfit.xlsx.sheets import rename_sheet

        self._staleness.update_reports()
        with self.document.compound_edit():
            rename_sheet(self.document, self._sheet(name), new_name)

    @_exclusive
    def copy_sheet(self, name: str, new_name: str) -> None:
        """Put a copy of a sheet last. Its formulas, tables and charts use the copy's own cells."""
        from sheetfit.xlsx.sheets import copy_sheet

        self._staleness.update_reports()
        with self.document.compound_edit():
            copy_sheet(self.document, self._sheet(name), new_name)

    @_exclusive
    def set_format(self, cells: str, number_format: str) -> None:
        """Give cells a number format, written as in English Excel: "#,##0.00" or "yyyy-mm-dd"."""
        from sheetfit.xlsx.formatting.number_formats import set_format

        set_format(self.document, *self._locate(cells), number_format)

    @_exclusive
    def set_width(self, cells: str, width: float) -> None:
        """Set the width, in characters, of the columns that the cells are in: "B:D" or "Sales"."""
        from sheetfit.xlsx.formatting.number_formats import set_width

        set_width(self.document, *self._locate(cells), width)

    def __setitem__(self, cells: str, content: Content) -> None:
        """Put content into cells, as `fill` does."""
        self.fill([(cells, content)])

    @_exclusive
    def fill(
        self, entries: Entries, sheet: str | None = None, *, add_sheets: bool = False
    ) -> list[Appended]:
        """Put contents into cells, in order, and give the rows that tables gained by it.

        A string means what it would if typed into Excel, and a formula is filled over a range. A
        number, a boolean, a date or None goes into every cell. A list, an array or a data frame
        gives one value a cell, and its strings stay text. With `add_sheets`, a sheet that the cells
        name is added if the workbook lacks it.
        """
        from sheetfit.data.entry.cells import add_named_sheets, enter

        pairs = list(entries.items() if isinstance(entries, Mapping) else entries)
        if add_sheets:
            add_named_sheets(self.document, [cells for cells, _ in pairs])
        located = [(*self._locate(cells, sheet), content) for cells, content in pairs]
        self._staleness.note_edit()
        reports = self._staleness.report_areas
        additions = enter(self.document, located, self._locale, self._doubts, reports)
        self._staleness.note_new_rows(additions)
        return additions

    @_exclusive
    def write_table(
        self, cell: str, frame: Rows, *, name: str | None = None, overwrite: bool = False
    ) -> Address:
        """Write a frame as an Excel table from this cell, with the levels of its index that have
        names. A sheet that the workbook lacks is added. Gives the table's cells.
        """
        from sheetfit.data.entry.cells import add_named_sheets
        from sheetfit.data.entry.new_tables import write_table

        add_named_sheets(self.document, [cell])
        self._staleness.note_edit()
        return write_table(self.document, *self._locate(cell), frame, name, overwrite)

    @_exclusive
    def replace_rows(
        self, rows: Source | Rows, *, sheet: str | None = None, encoding: str | None = None
    ) -> Replaced:
        """Put the rows of a data file, a frame or a list in place of the data, longer or shorter.

        Formulas, totals, tables, charts, ToolPak output and our reports follow.
        """
        from sheetfit.api.replacing import replace_rows

        return replace_rows(self.document, self._staleness, rows, sheet, self.locale, encoding)

    @_exclusive
    def append(
        self,
        rows: Source | Rows,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        allow_duplicates: bool = False,
    ) -> Appended:
        """Add the rows of a data file, a frame or a list, and extend what refers to the data."""
        from sheetfit.data.appending import append_rows
        from sheetfit.toolpak.output import output_areas

        self._staleness.note_edit()
        reports = self._staleness.report_areas()
        appended = append_rows(
            self.document,
            rows,
            sheet,
            self.locale,
            encoding,
            excluded=reports | output_areas(self.document),
            reports=reports,
            allow_duplicates=allow_duplicates,
        )
        self._staleness.note_new_rows([appended])
        return appended

    @_exclusive
    def complete(
        self,
        *,
        sheet: str | None = None,
        y: Data | None = None,
        x: Data | Sequence[Data] | None = None,
    ) -> Completion:
        """Write formulas into the empty cells that labels ask for, on one sheet or on all.

        `y` and `x` name the data where the sheet does not.
        """
        from sheetfit.completion.filling import complete

        self._staleness.update_reports()
        self._staleness.note_edit()
        reports = self._staleness.report_areas()
        return complete(self.document, sheet, y, x, self._locale, reports)

    @_exclusive
    def recalc(self) -> list[Problem]:
        """Calculate every formula, RAND and NOW afresh. A later `save` writes all our results."""
        self.document.recalculate()
        self._is_recalculated = True
        return self.problems()

    # Analysis

    @overload
    def regress(  # type: ignore[overload-overlap]
        self,
        /,
        y: Data | Sequence[Data] | None = None,
        x: Data | Sequence[Data] | None = None,
        *,
        by: Data,
        **options: Unpack[FitOptions],
    ) -> RegressionFits: ...

    @overload
    def regress(  # type: ignore[overload-overlap]
        self,
        /,
        y: Data | None = None,
        x: Data | Sequence[Data] | None = None,
        **options: Unpack[RegressionOptions],
    ) -> RegressionResult: ...

    @overload
    def regress(
        self,
        /,
        y: Sequence[Data],
        x: Data | Sequence[Data] | None = None,
        **options: Unpack[RegressionOptions],
    ) -> RegressionFits: ...

    @_exclusive
    def regress(
        self,
        y: Data | Sequence[Data] | None = None,
        x: Data | Sequence[Data] | None = None,
        **options: Unpack[RegressionOptions],
    ) -> RegressionResult | RegressionFits:
        """Excel's regression report, with the options of `sheetfit regress`.

        The workbook is changed only if `to` is given: "Sheet!A1", or True for a new sheet.
        """
        from sheetfit.reports.regression import regress

        self._staleness.update_reports()
        with self.document.compound_edit():
            return regress(self.document, y, x, options, self.locale)

    @_exclusive
    def analyze(
        self, tool: str, input: Data | Sequence[Data], **options: Unpack[AnalysisOptions]
    ) -> ReportResult:
        """One of the Analysis ToolPak's other tools, with the options of `sheetfit analyze`.

        `input` is a range or a header, or a list of them. `to` is as for `regress`.
        """
        from sheetfit.reports.analysis import analyze

        self._staleness.update_reports()
        with self.document.compound_edit():
            return analyze(self.document, tool, input, options, self.locale)

    @_exclusive
    def solve(self, **options: Unpack[SolveOptions]) -> SolverResult:
        """Run Solver or Goal Seek, and put the solution into the variable cells.

        Without `max`, `min` or `goal`, it solves the model that the sheet has saved.
        """
        from sheetfit.api.solving import solve

        self._staleness.update_reports()
        self._staleness.note_edit()
        with self.document.compound_edit():
            return solve(self.document, options, self._locale)

    @_exclusive
    def refresh(self, *, overwrite: bool = False, extend: bool = False) -> list[Refreshed]:
        """Bring our reports, and the ToolPak's regression output, up to date with their data."""
        from sheetfit.reports.refreshing import refresh

        with self.document.compound_edit():
            refreshed = refresh(self.document, overwrite, extend)
        self._staleness.note_refresh()
        return refreshed

    @_exclusive
    def check(self) -> CheckResult:
        """Compare the results that the file came with, and its ToolPak output, with our own."""
        from sheetfit.audit.check import check

        self._staleness.update_reports()
        reports = self._staleness.report_areas()
        return check(self.document, self.locale, reports, self._staleness.compare_reports)

    # Saving

    @_exclusive
    def save(self, path: Target, *, overwrite: bool = False) -> None:
        """Save with results, atomically. All that was not changed stays as it was.

        A source that is signed, or that someone else has saved since, needs `overwrite`.
        """
        self._staleness.prepare_to_save()
        self.document.save(path, self._is_recalculated, overwrite)

    @_exclusive
    def to_bytes(self) -> bytes:
        """The file that `save` would write."""
        self._staleness.prepare_to_save()
        return self.document.to_bytes(self._is_recalculated)

    @_exclusive
    def to_openpyxl(self, values: bool = False) -> openpyxl.Workbook:
        """A new openpyxl Workbook that holds the formulas, or else their values."""
        from sheetfit.xlsx.openpyxl_layer import to_openpyxl

        self._staleness.prepare_to_save()
        return to_openpyxl(self.document, values)

    def _sheet(self, name: str | None) -> Sheet:
        return self.document.active_sheet if name is None else self._workbook.sheet(name)

    def _locate(self, cells: str, sheet: str | None = None) -> tuple[Sheet, Area]:
        if not isinstance(cells, str):
            raise SheetfitError("api.not_cells", given=repr(cells))
        return self._workbook.names.locate(cells, self._sheet(sheet))

    def _results(self, sheet: Sheet, area: Area) -> Boxed:
        """An area's values. Raises if one of them cannot be calculated."""
        values = self._workbook.read(sheet, area)
        if identical(values, NO_RESULT).any():
            address = Address(sheet.name, area)
            problem = next(p for p in self.problems() if not p.kept and p.address.overlaps(address))
            raise NotCalculated(problem.message.code, **problem.message.fields)
        return values

    def _unbox(self, values: Boxed, is_one_value: bool) -> CellValues:
        texts = self._workbook.texts
        return texts.unbox(values.item()) if is_one_value else texts.unbox_all(values).tolist()


open = Book.open


def evaluate(formula: str, *, locale: str | None = None, seed: int | None = None) -> CellValues:
    """The value, or the rows of values, of a formula that needs no workbook."""
    return Book.open(locale=locale, seed=seed).evaluate(formula)
