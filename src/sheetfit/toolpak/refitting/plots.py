"""The ToolPak's residual, line fit and probability plots, which follow the length of its lists."""

from collections.abc import Iterator

from sheetfit.formula.address import Address
from sheetfit.formula.printer import to_file
from sheetfit.formula.tree import Node, Reference
from sheetfit.toolpak.inputs.columns import RegressionInputs
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.xlsx.charts import ChartInfo, charts_in
from sheetfit.xlsx.charts.ranges import change_ranges
from sheetfit.xlsx.charts.reading import address_in
from sheetfit.xlsx.document import Document


def resize_plots(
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


def is_plotted_against(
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
