"""Refitting stale blocks where they stand, with their residual, line fit and probability plots."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.data.notes import list_addresses
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import NO_ADDRESSES, Address, AddressSet, Area
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Node, Reference
from sheetfit.toolpak.inputs.columns import RegressionInputs, read_columns
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.recording.records import InputRecords
from sheetfit.toolpak.recording.tracking import note_appended, record_inputs
from sheetfit.toolpak.recording.verdicts import STALE, BlockAudit, audit_blocks
from sheetfit.toolpak.refitting.figures import list_patches, refitted, table_patches
from sheetfit.values import NO_RESULT, Floats, identical, is_blank, is_error, is_number
from sheetfit.xlsx.charts import ChartInfo, charts_in
from sheetfit.xlsx.charts.ranges import change_ranges
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.document import Document

_MOST_ROUNDS = 5  # of blocks that are each made from the residuals of the one before


class RefreshedBlock(NamedTuple):
    """What a refresh found of one block, and did to it."""

    audit: BlockAudit  # from before its first refit
    after: Floats | None  # its new coefficients, or None if it was left as it is


def refresh_blocks(
    document: Document, excluded: Iterable[Address] = (), extend: bool = False
) -> list[RefreshedBlock]:
    """Refit the blocks that are stale. `extend` also takes in the rows under their inputs.

    A block may be made from another's residuals, so all are looked at again after a refit.
    """
    excluded, done = AddressSet(excluded), dict[Address, RefreshedBlock]()
    for _ in range(_MOST_ROUNDS):
        record_inputs(document, excluded)
        has_refitted = False
        for audit in audit_blocks(document, excluded):
            earlier = done.setdefault(audit.block.address, RefreshedBlock(audit, None))
            if extend and audit.longer:
                after = refit(document, audit.block, audit.longer, excluded)
            elif audit.verdict == STALE and audit.inputs:
                after = refit(document, audit.block, audit.inputs, excluded)
            else:
                continue
            first_audit = audit if earlier.after is None else earlier.audit
            done[audit.block.address], has_refitted = RefreshedBlock(first_audit, after), True
        if not has_refitted or len(done) == 1:
            break
    return list(done.values())


def refit(
    document: Document,
    block: RegressionBlock,
    inputs: RegressionInputs,
    excluded: AddressSet = NO_ADDRESSES,
    notes_new_rows: bool = True,
) -> Floats:
    """Write the block's numbers for the inputs as they are now, and give its coefficients."""
    y, x = _observations(document, block, inputs)
    sheet = document.workbook.sheet(block.sheet)
    below = (a._replace(top=a.bottom + 1, bottom=a.top + len(y) - 1) for a in block.lists)
    added = [Address(block.sheet, area) for area in below if area.height > 0]
    for rows in added:
        if not is_blank(sheet.read(rows.area)).all():
            raise SheetfitError("toolpak.cells_in_the_way", cells=rows)
    new, residuals = refitted(block, y, x)
    for area, values in table_patches(block, new) + list_patches(block, y, residuals):
        document.workbook.write(sheet, area, values)
    if len(y) != block.points:
        for area in block.lists:
            _move_bottom_border(document, sheet, area, len(y))
        _resize_plots(document, block, inputs, len(y))
    InputRecords(document).record(new.key_figure, inputs.columns)
    for rows in added if notes_new_rows else ():
        note_appended(document, rows, excluded)
    return new.coefficients


def _observations(
    document: Document, block: RegressionBlock, inputs: RegressionInputs
) -> tuple[Floats, Floats]:
    """y and x without the rows that lack a number. Refuses data that would mislead."""
    values, output = read_columns(document.workbook, inputs.columns), block.address
    if errors := inputs.cells(is_error(values) | identical(values, NO_RESULT)):
        raise SheetfitError("toolpak.error_in_inputs", output=output, cells=list_addresses(errors))
    y, x, complete = inputs.complete_rows(document.workbook)
    if len(y) < block.points and len(y) <= len(block.names) + block.const:
        cells = list_addresses(inputs.columns)
        raise SheetfitError("toolpak.too_few_rows", output=output, count=len(y), cells=cells)
    if not complete[: len(y)].all() and _is_plotted_against(document, block, inputs):
        gaps = list_addresses(inputs.cells(~is_number(values)))
        raise SheetfitError("toolpak.gap_in_plot", output=output, cells=gaps)
    return y, x


def _move_bottom_border(document: Document, sheet: Sheet, old: Area, height: int) -> None:
    """Give a list's new last row the style of its old one, and the rows between the usual style."""
    body, foot = document.styles_in(sheet, old._replace(top=old.bottom - 1))
    first, last = sorted((old.bottom, old.top + height - 1))
    styles = np.tile(body, (last - first + 1, 1))
    styles[old.top + height - 1 - first] = foot
    document.restyle(sheet, old._replace(top=first, bottom=last), styles)


def _resize_plots(
    document: Document, block: RegressionBlock, inputs: RegressionInputs, points: int
) -> None:
    """Give each series in the block's plots this many points, in its lists and its inputs alike."""

    def resized(node: Node) -> Node:
        address = address_in(document, to_file(node))
        if type(node) is Reference and (_is_list(block, address) or _is_input(inputs, address)):
            return node._replace(bottom=node.top + points - 1)
        return node

    for chart in _plots(document, block):
        change_ranges(document, chart, lambda ranges: list(map(resized, ranges)))


def _is_plotted_against(
    document: Document, block: RegressionBlock, inputs: RegressionInputs
) -> bool:
    """True if a plot pairs the block's lists with its inputs, row by row."""
    return any(
        _is_input(inputs, series.x) and _is_list(block, series.y)
        for chart in _plots(document, block)
        for series in chart.series
    )


def _plots(document: Document, block: RegressionBlock) -> Iterator[ChartInfo]:
    """The charts that show the block's residual or probability output."""
    if not block.lists:
        return
    for chart in charts_in(document):
        if any(_is_list(block, series.x) or _is_list(block, series.y) for series in chart.series):
            yield chart


def _is_list(block: RegressionBlock, address: Address | None) -> bool:
    """True if the address is one whole column of the residual or probability output."""
    if address is None or address.sheet != block.sheet or address.area.width > 1:
        return False
    top, left, bottom, _ = address.area
    return any(a.top == top and a.bottom == bottom and a.holds(top, left) for a in block.lists)


def _is_input(inputs: RegressionInputs, address: Address | None) -> bool:
    """True if the address starts as an input does. An append may have extended it already."""
    if address is None or address.area.width > 1:
        return False
    return (address.sheet, address.area.top, address.area.left) in inputs.starts
