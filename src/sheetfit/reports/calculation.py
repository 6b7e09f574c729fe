"""Putting a report's formulas into cells, where the engine calculates them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from sheetfit.engine import formula_entry
from sheetfit.engine.model.runs import Mode
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import parse
from sheetfit.reports.model.description import Report
from sheetfit.reports.model.figure_names import address_of, with_addresses
from sheetfit.reports.model.layout import Piece, ReportLayout
from sheetfit.values import Boxed, is_text


def enter(workbook: Workbook, layout: ReportLayout, piece: Piece) -> None:
    sheet, (area, figure, *_) = workbook.sheet(layout.sheet), piece
    content = figure.content
    if isinstance(content, str):
        tree = parse(with_addresses(content, layout.names, layout.sheet))
        # What would spill is entered as an array formula, which Excel 2016 also reads.
        spills = (
            area.size == 1 and formula_entry.mode_of(tree, workbook.names, sheet) is Mode.DYNAMIC
        )
        spills &= piece.role != "prose"  # merged cells take no array; SUMPRODUCT needs none
        workbook.fill(sheet, area, tree, Mode.ARRAY if figure.array or spills else Mode.PLAIN)
    elif isinstance(content, float | int):
        workbook.write(sheet, area, content)
    elif isinstance(content, np.ndarray):
        workbook.write(sheet, area, content.astype(float).reshape(area.height, area.width))
    else:
        workbook.write(sheet, area, workbook.texts.box_all(content)[:, None])


def transferred(values: Boxed, source: Workbook, target: Workbook) -> Boxed:
    """One workbook's values as another holds them."""
    text = is_text(values)
    values[text] = target.texts.box_all(source.texts.unbox_all(values[text]))
    return values


class Scratch:
    """A report in a workbook of its own, with a copy of its inputs as they are now.

    Nothing is calculated until it is read, and the source is never changed.
    """

    def __init__(self, report: Report, source: Workbook) -> None:
        self.report = report
        self.data = _copy(source, report.inputs.values())
        taken = {sheet.name.lower() for sheet in self.data.sheets}
        name = next(f"report{n}" for n in range(len(taken) + 1) if f"report{n}" not in taken)
        self._corner = Address(name, Area.cell(1, 1))

    @cached_property
    def layout(self) -> ReportLayout:
        return ReportLayout(self.report, self._corner)

    @cached_property
    def workbook(self) -> Workbook:
        workbook = self.data
        workbook.add_sheet(self.layout.sheet)
        for placed in self.layout.blocks.values():
            for piece in placed.pieces:
                enter(workbook, self.layout, piece)
        return workbook

    def read(self, area: Area) -> Boxed:
        return self.workbook.read(self.workbook.sheet(self.layout.sheet), area)

    def named(self, name: str) -> Boxed:
        sheet, area = address_of(name, self.layout.names)
        return self.workbook.read(self.workbook.sheet(sheet), area).ravel()


def _copy(source: Workbook, addresses: Iterable[Address]) -> Workbook:
    copy = Workbook(source.date1904)
    for name, area in set(addresses):
        sheet = copy.names.sheets.get(name.lower()) or copy.add_sheet(name)
        copy.write(sheet, area, transferred(source.read(source.sheet(name), area), source, copy))
    return copy
