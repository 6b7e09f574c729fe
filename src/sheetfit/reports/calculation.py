"""Calculating a report: its formulas are put into cells, for the engine to evaluate."""

from collections.abc import Iterable
from functools import cached_property
from itertools import count

import numpy as np

from sheetfit.engine import formula_entry
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.formula.parser import parse
from sheetfit.reports.model.description import Block, Lane, Paragraph, Plot, Report
from sheetfit.reports.model.downsampling import downsampled
from sheetfit.reports.model.layout import Piece, ReportLayout, address_of, with_addresses
from sheetfit.values import Boxed, Value, is_text


def enter(workbook: Workbook, layout: ReportLayout, piece: Piece) -> None:
    """Write a figure's formula or constants into its cells."""
    sheet, area, content = workbook.sheet(layout.sheet), piece.area, piece.figure.content
    if isinstance(content, str):
        tree = parse(with_addresses(content, layout.names, layout.sheet))
        # What would spill is entered as an array formula, which Excel 2016 also reads.
        # A sentence is not, since merged cells take no array formula.
        may_spill = area.size == 1 and piece.role != "prose"
        spills = may_spill and formula_entry.mode_of(tree, workbook.names, sheet) is Mode.DYNAMIC
        workbook.fill(sheet, area, tree, Mode.ARRAY if piece.figure.array or spills else Mode.PLAIN)
    elif isinstance(content, float | int):
        workbook.write(sheet, area, content)
    elif isinstance(content, np.ndarray):
        workbook.write(sheet, area, content.astype(float).reshape(area.height, area.width))
    else:
        workbook.write(sheet, area, workbook.texts.box_all(content)[:, None])


def transferred(values: Boxed, source: Workbook, target: Workbook) -> Boxed:
    """One workbook's values, with their texts entered in another's table of texts."""
    text = is_text(values)
    values[text] = target.texts.box_all(source.texts.unbox_all(values[text]))
    return values


class Snapshot:
    """A copy of the values in some ranges, which no later edit changes and which can be pickled."""

    def __init__(self, workbook: Workbook, addresses: Iterable[Address]) -> None:
        self.date1904 = workbook.settings.date1904
        self._ranges = []
        for name, area in set(addresses):
            values = workbook.read(workbook.sheet(name), area)
            texts = workbook.texts.unbox_all(values[is_text(values)])
            self._ranges.append((name, area, values, texts))

    def to_workbook(self) -> Workbook:
        """A new workbook with the values at their own addresses."""
        workbook = Workbook(self.date1904)
        for name, area, values, texts in self._ranges:
            values = values.copy()
            values[is_text(values)] = workbook.texts.box_all(texts)
            sheet = workbook.names.sheets.get(name.lower()) or workbook.add_sheet(name)
            workbook.write(sheet, area, values)
        return workbook


class CalculatedReport:
    """A report in a workbook of its own, beside a copy of its inputs. Reading calculates it."""

    def __init__(self, report: Report, inputs: Snapshot) -> None:
        self.report = report
        self.sheet_report = downsampled(
            report._replace(blocks=[*report.blocks, *report.sheet_blocks])
        )
        self._inputs, self.date1904 = inputs, inputs.date1904

    @cached_property
    def layout(self) -> ReportLayout:
        taken = {address.sheet.lower() for address in self.report.inputs.values()}
        name = next(f"report{n}" for n in count() if f"report{n}" not in taken)
        return ReportLayout(self.sheet_report, Address(name, Area.cell(1, 1)))

    @cached_property
    def workbook(self) -> Workbook:
        workbook = self._inputs.to_workbook()
        workbook.add_sheet(self.layout.sheet)
        for piece in _pieces(self.layout):
            enter(workbook, self.layout, piece)
        return workbook

    def take_over(self, earlier: "CalculatedReport") -> None:
        """Take the workbook of a report of the same shape and inputs, which is then used up.

        Only what differs is entered, which saves most of the time where there are many alike.
        """
        ours, theirs = self.layout, earlier.layout
        pieces, others = _pieces(ours), _pieces(theirs)
        is_alike = [piece.area for piece in pieces] == [piece.area for piece in others]
        if is_alike and self._inputs is earlier._inputs and ours.names == theirs.names:
            self.workbook = earlier.workbook
            for piece, other in zip(pieces, others):
                if not _is_same(piece.figure.content, other.figure.content):
                    enter(self.workbook, ours, piece)

    def visible_blocks(self) -> list[Block]:
        """The blocks that the terminal, the page and JSON show: all but the working."""
        return [b for b in self.report.blocks if isinstance(b, Plot) or b.lane < Lane.WORKING]

    def body(self, block: Block) -> Area:
        return self.layout.blocks[block.key].body

    def read(self, area: Area) -> Boxed:
        return self.workbook.read(self.workbook.sheet(self.layout.sheet), area)

    def rows(self, area: Area) -> list[list[Value]]:
        """The Python values in an area of the report, which may have no rows."""
        return self.workbook.texts.unbox_all(self.read(area)).tolist() if area.height > 0 else []

    def sentences(self, paragraph: Paragraph) -> list[str]:
        """The sentences of a paragraph that are not empty."""
        return [str(row[0]) for row in self.rows(self.body(paragraph)) if row[0]]

    def named(self, name: str) -> Boxed:
        """The cells of a named figure or input, as one row."""
        sheet, area = address_of(name, self.layout.names)
        return self.workbook.read(self.workbook.sheet(sheet), area).ravel()

    def values(self, name: str) -> list[Value]:
        """The Python values of a named figure or input."""
        return list(self.workbook.texts.unbox_all(self.named(name)))


def _pieces(layout: ReportLayout) -> list[Piece]:
    return [piece for placed in layout.blocks.values() for piece in placed.pieces]


def _is_same(content: object, other: object) -> bool:
    """True if two figures' contents are the same. Arrays are cheap to enter, and never are."""
    return not isinstance(content, np.ndarray) and type(content) is type(other) and content == other
