"""Keeping ToolPak output true when all the rows of its data are replaced."""

import math
from collections.abc import Callable

from sheetfit.data.appending.blocks import DataBlock
from sheetfit.data.appending.resizing import Resizing
from sheetfit.formula.address import Address, AddressSet
from sheetfit.i18n.messages import Message
from sheetfit.toolpak.inputs.columns import Columns, RegressionInputs, read_columns
from sheetfit.toolpak.output import PastedOutput
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.output.summaries import KeyFigure
from sheetfit.toolpak.recording.records import InputRecords
from sheetfit.toolpak.recording.tracking import known_inputs
from sheetfit.toolpak.recording.verdicts import is_stale, stale_summaries
from sheetfit.toolpak.refitting.refresh import refit
from sheetfit.toolpak.refitting.summaries import recalculate_summary
from sheetfit.xlsx.document import Document


class FollowedOutput:
    """A workbook's ToolPak output, with its inputs as they are before the rows are replaced.

    `reports` gives the cells of our reports, and `report_extents` one area around each.
    """

    def __init__(
        self,
        document: Document,
        reports: Callable[[], AddressSet],
        report_extents: Callable[[], AddressSet],
    ) -> None:
        self._document, self._reports, self._report_extents = document, reports, report_extents
        output = PastedOutput(document, reports())
        self._inputs = known_inputs(output)
        self._blocks = output.blocks
        self.resizings: list[Resizing] = []  # of the data, and then of residual lists
        self.problems = [
            Message("template.inputs_not_found", output=block.address)
            for block in output.blocks
            if block.key_figure not in self._inputs
        ]

    def extents(self, without: RegressionBlock | None = None) -> AddressSet:
        """One area around each report and each block of regression output."""
        blocks = [block for block in self._blocks if block is not without]
        return self._report_extents() | map(_extent, blocks)

    def follow(self, resizing: Resizing) -> None:
        """Refit the regression output for the new rows, and name the output that stays stale."""
        self._record(resizing)
        if not self._inputs:
            return
        # A block may be made from another's residuals, and is then stale only after that one.
        for _ in range(len(self._blocks) ** 2):
            if not self._refit_one():
                break
        self._recalculate_summaries()
        stale = stale_summaries(self._document, self._reports())
        self.problems += [summary.message for summary in stale]

    def _recalculate_summaries(self) -> None:
        workbook, records = self._document.workbook, InputRecords(self._document)
        for summary in PastedOutput(self._document, self._reports()).summaries:
            key, columns = summary.key_figure, records.inputs(summary.key_figure)
            if not columns or summary.matches(read_columns(workbook, columns)):
                continue
            if recalculate_summary(workbook, summary, columns):
                value = workbook.sheet(key.cell.sheet).values.get(*key.cell.area[:2])
                if math.isfinite(value):
                    records.record(key._replace(value=float(value)), columns)

    def _refit_one(self) -> bool:
        """Refit the first stale block. False if there is none."""
        document = self._document
        self._blocks = PastedOutput(document, self._reports()).blocks
        lists = [Address(block.sheet, area) for block in self._blocks for area in block.lists]
        records = InputRecords(document)
        known = [(b, columns) for b in self._blocks if (columns := records.inputs(b.key_figure))]
        known.sort(key=lambda pair: any(cells.overlaps(a) for cells in pair[1] for a in lists))
        for block, columns in known:
            if is_stale(document.workbook, block, inputs := RegressionInputs.of(columns)):
                self._refit(block, inputs)
                return True
        return False

    def _refit(self, block: RegressionBlock, inputs: RegressionInputs) -> None:
        """Refit a block. Its lists are resized as data are, so formulas beside them follow."""
        document = self._document
        count = len(inputs.complete_rows(document.workbook)[0]) - block.points
        del self._inputs[next(key for key in self._inputs if key.cell == block.key_figure.cell)]
        if not block.lists or not count:
            refit(document, block, inputs, self._reports())
            self._remember(block)
            return
        first = block.lists[0]
        columns = sorted(c for area in block.lists for c in range(area.left, area.right + 1))
        rows = DataBlock(document.workbook.sheet(block.sheet), first.top, first.bottom, columns)
        resizing = Resizing(document, rows, count, self._reports(), self.extents(without=block))
        resizing.extension.growth.excluded |= block.areas
        resizing.keeps_styles = True
        if count > 0:
            resizing.make()
            inputs = RegressionInputs.of([resizing.moved(cells) for cells in inputs.columns])
        refit(document, block, inputs, self._reports(), notes_new_rows=False)
        if count < 0:
            resizing.make()
        self._record(resizing)
        self._remember(block)

    def _remember(self, block: RegressionBlock) -> None:
        """Follow a block again that has been refitted, and so has a new key figure."""
        document, (name, cell) = self._document, block.key_figure.cell
        value = document.workbook.sheet(name).values.get(cell.top, cell.left)
        key = block.key_figure._replace(value=float(value))
        self._inputs[key] = InputRecords(document).inputs(key) or ()

    def _record(self, resizing: Resizing) -> None:
        """Record where all inputs are after a resizing."""
        self.resizings.append(resizing)
        self._inputs = {
            KeyFigure(resizing.moved(key.cell), key.value): _resized(columns, resizing)
            for key, columns in self._inputs.items()
            if columns
        }
        records = InputRecords(self._document)
        for key, columns in self._inputs.items():
            records.record(key, columns)


def _resized(columns: Columns, resizing: Resizing) -> Columns:
    """Inputs after a resizing. They stay equally long, also where one lags."""
    moved = list(map(resizing.moved, columns))
    height = min(area.height for _, area in moved)
    if any(map(resizing.ran_to_end, columns)):
        height = max(columns[0].area.height + resizing.count, 1)
    return tuple(Address(name, area._replace(bottom=area.top + height - 1)) for name, area in moved)


def _extent(block: RegressionBlock) -> Address:
    area = block.address.area
    for part in block.lists:
        area = area.span(part)
    return Address(block.sheet, area)
