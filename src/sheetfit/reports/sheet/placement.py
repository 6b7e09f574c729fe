"""Putting a report into a workbook without harm to what is there."""

from collections.abc import Mapping
from itertools import compress, count

from sheetfit import limits
from sheetfit.data.detection import with_added_rows
from sheetfit.data.vectors import Vector
from sheetfit.engine.model.results import is_as_saved
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet, Area
from sheetfit.formula.parser import parse
from sheetfit.formula.printer import to_file
from sheetfit.reports.calculation import CalculatedReport
from sheetfit.reports.model.description import NOTES, Plot
from sheetfit.reports.model.layout import Piece, ReportLayout, with_addresses
from sheetfit.reports.options import ReportOptions
from sheetfit.reports.sheet import (
    chart_placement,
    edit_tracking,
    guard_formulas,
    printing,
    records,
    writer,
)
from sheetfit.reports.sheet.exclusion_tracking import ExclusionTracker
from sheetfit.reports.sheet.number_formats import number_styles
from sheetfit.reports.sheet.records import Record
from sheetfit.reports.sheet.solver_model import estimate_areas, save_solver_model
from sheetfit.reports.sheet.target import TargetSheet, check_position, corner_of
from sheetfit.xlsx.charts import remove_chart
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.conditional_formats import remove_rules_using
from sheetfit.xlsx.formatting.styles import set_widths
from sheetfit.xlsx.parts.workbook_part import calculates_on_opening

_WARNING_ROWS = 2


def place(document: Document, calculated: CalculatedReport, options: ReportOptions) -> Address:
    """Write a new report where the option `to` says, and give its first cell."""
    corner = corner_of(document, options["to"], calculated.report.sheet_name)
    draft, overwrite = Draft(document, calculated, corner, options["values"]), options["overwrite"]
    made, areas = records.load(document), list(draft.areas.values())
    number = next(n for n in count(1) if all(record.number != n for record in made))
    if draft.layout.sheet.lower() in document.workbook.names.sheets:
        covered = [record for record in made if overwrite and draft.covers(record)]
        target = TargetSheet(document, draft.layout.sheet, covered)
        printed = printing.ranges_of(document, target.sheet, made)
        if not overwrite:
            target.check_free(areas, "reports.would_cover")
        target.clear(areas)
        target.unstyle(target.blocks + areas if overwrite else target.blocks)
        for record in covered:
            for chart in chart_placement.charts_of(document, record).values():
                remove_chart(document, chart)
            remove_rules_using(document, target.sheet, record.guard_prefix)
            made.remove(record)
        made.append(draft.write(number))
        printing.follow_reports(document, target.sheet, printed, made)
    else:
        document.add_sheet(draft.layout.sheet)
        made.append(draft.write(number, is_new_sheet=True))
    records.save(document, made)
    # A report is no reason to change other results, unless they are placeholders or stale.
    workbook, inputs = document.workbook, set(calculated.report.inputs.values())
    is_saved = all(is_as_saved(workbook.sheet(name), area) for name, area in inputs)
    is_current = is_saved and not calculates_on_opening(document.package)
    workbook.settings = workbook.settings._replace(keeps_untouched=is_current)
    return corner


class Draft:
    """A report that is laid out at its place, but not yet written."""

    def __init__(
        self,
        document: Document,
        calculated: CalculatedReport,
        corner: Address,
        values: bool,
        earlier: Record | None = None,
    ) -> None:
        """`earlier` is the report that it replaces."""
        self.document, self.calculated, self.corner, self.values = (
            document,
            calculated,
            corner,
            values,
        )
        self.layout = ReportLayout(calculated.sheet_report, corner)
        data, reports = calculated.report.recipe.data, AddressSet(records.report_areas(document))
        if earlier:
            self.growing, self.passes_totals = earlier.growing, earlier.passes_totals
        else:
            detect = calculated.report.recipe.detects
            self.growing = [self._reaches_end(cells, reports, detect) for cells in data]
            self.passes_totals = detect or all(
                self._reaches_end(cells, reports, detect=True) for cells in data
            )
        own = [
            Address(corner.sheet, placed.area)
            for placed in writer.blocks_to_write(self.layout, values)
        ]
        notes = self.layout.blocks[NOTES].area  # the guard's sentence comes under it
        own.append(Address(corner.sheet, notes._replace(bottom=notes.bottom + _WARNING_ROWS)))
        self.guard = guard_formulas.conditions(
            document.workbook, self.layout, values, [*compress(data, self.growing)], reports | own
        )
        self.layout = ReportLayout(
            guard_formulas.with_warning(self.layout.report, self.guard), corner
        )
        self.blocks = writer.blocks_to_write(self.layout, values)
        self.areas = {p.block.key: p.area for p in self.blocks if not isinstance(p.block, Plot)}
        self.pieces = [piece for placed in self.blocks for piece in placed.pieces]
        check_position(document, self.layout, list(self.areas.values()))
        if not values and any(map(self._is_too_long, self.pieces)):
            raise SheetfitError("reports.formulas_too_long")

    def covers(self, record: Record) -> bool:
        """True if the draft would overlap an earlier report."""
        corner = record.corner(self.document)
        if corner is None or corner.sheet != self.corner.sheet:
            return False
        return any(a.overlap(b) for a in record.areas(corner).values() for b in self.areas.values())

    def replace(self, earlier: Record, overwrite: bool) -> Record:
        """Take an earlier report's place. What the user typed among or over its labels stays."""
        target = TargetSheet(self.document, self.corner.sheet, [earlier])
        kept = [p.area for p in self.pieces if self._may_be_changed(p) and target.typed_over(p)]
        needed = [piece.extent for piece in self.pieces if piece.area not in kept]
        if not overwrite:
            # Solver may have changed the estimates, which are ours to replace.
            solved = [a for a in estimate_areas(self.layout) if any(map(a.overlap, target.blocks))]
            others = [area for area in needed if area not in solved]
            target.check_free(others, "reports.would_cover_typing")
        target.clear(needed)
        target.unstyle([area for area in target.blocks if area not in self.areas.values()])
        remove_rules_using(self.document, target.sheet, earlier.guard_prefix)
        return self.write(earlier.number, {area: target.marks[area] for area in kept}, earlier)

    def write(
        self,
        number: int,
        kept: Mapping[Area, str] = {},
        earlier: Record | None = None,
        is_new_sheet: bool = False,
    ) -> Record:
        """Write the report's cells, names, formats and charts, and give its record.

        `kept` has the marks of the cells of the `earlier` report that are left alone.
        """
        document, workbook, corner = self.document, self.document.workbook, self.corner
        sheet, recipe = workbook.sheet(corner.sheet), self.calculated.report.recipe
        record = self._record(number)
        if earlier:
            record = record._replace(charts=earlier.charts, chart_areas=earlier.chart_areas)
        record.follow(document, "corner", [corner])
        record.follow(document, "data", recipe.data)
        record.follow(document, "marked", recipe.marked)
        record.follow(document, "excluded", recipe.excluded)
        names = record.define(document, "guard", [to_file(parse(test)) for test in self.guard])
        constants = self.calculated if self.values else None
        writer.write_cells(document, self.layout, self.blocks, constants, kept)
        if not self.values:  # before the cells are calculated, as new names would undo that
            save_solver_model(workbook, self.layout, list(self.areas.values()))
        printed = self._format(sheet, is_new_sheet, is_refresh=earlier is not None)
        writer.add_strikethrough(document, self.layout, self.blocks, names)
        charts = chart_placement.draw(document, self.layout, self.blocks, record)
        marks = [
            kept.get(area) or edit_tracking.mark(workbook, sheet, area, corner.area)
            for area, *_ in self.pieces
        ]
        plots = [placed for placed in self.blocks if isinstance(placed.block, Plot)]
        areas = {p.block.key: records.relative(p.area, corner.area) for p in plots}
        ranges = [records.relative(area, corner.area) for area in printed]
        return record._replace(marks=marks, charts=charts, chart_areas=areas, print_ranges=ranges)

    def _format(self, sheet: Sheet, is_new_sheet: bool, is_refresh: bool) -> list[Area]:
        """Format the cells that have been written, and give the ranges to print."""
        document, blocks = self.document, self.blocks
        document.workbook.calculate()  # at once, which is quicker than figure by figure
        numbers = [style for p in blocks for style in number_styles(document.workbook, sheet, p)]
        writer.apply_formatting(document, sheet, blocks, numbers, is_refresh)
        widths = writer.column_widths(self.layout, blocks, numbers)
        set_widths(document, sheet, widths, only_wider=not is_new_sheet)
        ranges = printing.print_ranges(blocks, widths)
        if is_new_sheet:
            printing.set_up_new_sheet(document, sheet, ranges, widths)
        return ranges

    def _record(self, number: int) -> Record:
        """The report's record, as yet without marks or captions."""
        recipe, traces = self.calculated.report.recipe, []
        if recipe.excluded:
            tracker = ExclusionTracker(self.document.workbook, recipe.variables)
            traces = [list(tracker.trace(cells)) for cells in recipe.excluded]
        return Record(
            number,
            recipe.kind,
            dict(recipe.options),
            self.values,
            self.growing,
            marked=len(recipe.marked),
            blocks={key: records.relative(a, self.corner.area) for key, a in self.areas.items()},
            marks=[],
            sizes=[cells.area.size for cells in recipe.data],
            guards=len(self.guard),
            traces=traces,
            passes_totals=self.passes_totals,
        )

    def _reaches_end(self, cells: Address, excluded: AddressSet, detect: bool) -> bool:
        """True if a range runs to the end of its table, and so should take in new rows."""
        lines = Vector.of(self.document.workbook.sheet(cells.sheet), cells.area)
        if all(line.onward().last <= line.last for line in lines):  # nothing stands after it
            return True
        try:
            return with_added_rows(self.document, cells, excluded, ask=True, detect=detect) == cells
        except SheetfitError:
            return False

    def _is_too_long(self, piece: Piece) -> bool:
        """True if a piece's formula is longer than Excel allows."""
        content, layout = piece.figure.content, self.layout
        formula = content if isinstance(content, str) else ""
        return len(with_addresses(formula, layout.names, layout.sheet)) > limits.FORMULA_LENGTH

    def _may_be_changed(self, piece: Piece) -> bool:
        """True for what the user may type over: a label, or an input of live formulas."""
        content = piece.figure.content
        is_label = isinstance(content, list) and all(isinstance(cell, str) for cell in content)
        return is_label or (piece.figure.is_input and not self.values)
