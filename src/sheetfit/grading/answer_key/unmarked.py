"""What a key holds that was not asked, or that cannot be marked."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.formula.tree import Call, Constant, Node, Operation, Reference, transform
from sheetfit.grading.answer_key.items import Item
from sheetfit.grading.workbook import trees
from sheetfit.grading.workbook.charts import ranges_of
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE
from sheetfit.grading.workbook.lines import lines_in
from sheetfit.values import is_error, is_number
from sheetfit.xlsx.charts import ChartInfo
from sheetfit.xlsx.parts.workbook_part import tabs

_RESEMBLED = ("histogram", "correlation")  # tools whose output a given table may look like
_LONGEST_LIST = 6  # of typed answers under each other; more are data


class Unmarked(NamedTuple):
    """Something in the key that earns no points, and why."""

    where: str
    reason: str


def reasons_against(
    book: IndexedWorkbook, items: list[Item], hidden_sheets: Collection[str]
) -> dict[Item, str]:
    """The items that were not asked, each with the reason."""
    reasons = {item: "hidden" for item in items if item.address.sheet in hidden_sheets}
    visible = [item for item in items if item not in reasons]
    answers = {item.address for item in visible if item.formula}
    output, seen = book.in_tool | book.in_block, set[Hashable]()
    for item in visible:
        shown = ranges_of(item.chart) if item.chart else [item.address] if item.formula else []
        content = _content(item)
        if any(
            output[part].any() for address in shown for part in book.cells.slices(address)
        ) or _accompanies_smoothing(book, item):
            reasons[item] = "output"
        elif item.chart and not _is_readable(book, item.chart):
            reasons[item] = "chart"
        elif item.tool and item.tool.tool in _RESEMBLED and not all(item.tool.inputs):
            reasons[item] = "typed"
        elif content in seen or _restated(item) in answers:
            reasons[item] = "repeat"
        seen.add(content)
    return reasons


def unmarkable(book: IndexedWorkbook, items: list[Item]) -> Iterator[Unmarked]:
    """What may be an answer on a visible sheet, but is of a kind that is no item."""
    yield from (Unmarked(str(filled.address), "random") for filled in book.random)
    package, visible = book.document.package, set()
    for tab in tabs(package):
        if tab.part and tab.is_visible:
            visible.add(tab.name)
            if package.related(tab.part, "pivotTable"):
                visible.remove(tab.name)  # its numbers look typed
                yield Unmarked(tab.name, "pivot")
    data = [line.address for line in lines_in(book, False) if len(line.indexes) > _LONGEST_LIST]
    taken = book.mask([*data, *(item.address for item in items if item.has_cells)])
    for index in np.flatnonzero(book.is_typed & ~book.is_read & ~book.in_tool & ~taken).tolist():
        if book.cells.place(index)[0] in visible and book.labels.of(index, BESIDE):
            yield Unmarked(str(book.cells.bounds([index])), "typed")


def _accompanies_smoothing(book: IndexedWorkbook, item: Item) -> bool:
    """True for the first forecast or the standard errors that a smoothing tool adds to its column.

    These tools print formulas, under a #N/A for each row that has no result.
    """
    if item.formula is None:
        return False
    sheet, row, column = book.cells.place(item.indexes[0])
    above, tree = book.cells.index_at(sheet, row - 1, column), item.formula.tree
    is_first = type(tree) is Reference and item.address.area.size == 1
    is_added = is_first or trees.functions(tree) == ["SQRT", "SUMXMY2"]
    return is_added and bool(is_error(book.raw[[above]]).all())


def _is_readable(book: IndexedWorkbook, chart: ChartInfo) -> bool:
    """Whether each of a chart's series is one range, with numbers in it."""
    lines = [book.values[book.mask([series.y] if series.y else [])] for series in chart.series]
    return bool(lines) and all(is_number(line).any() for line in lines)


def _content(item: Item) -> Hashable:
    """What two items have in common if one only repeats the other."""
    if item.chart:
        return tuple((series.kind, series.x, series.y) for series in item.chart.series)
    if item.tool and all(item.tool.inputs):
        return item.tool.tool, item.tool.inputs, item.tool.where.area.size
    if item.fit and item.fit.inputs:
        y, *x = item.fit.inputs
        return y, frozenset(x), item.fit.const, item.fit.trendline and item.fit.trendline[:3]
    if item.formula is None or item.is_typed:
        return item
    reach = item.formula.reach

    def covered(node: Node) -> Node:
        return Constant(str(reach(node))) if type(node) is Reference else node

    return repr(transform(trees.bare(item.formula.tree), covered)), item.address.area.size


def _restated(item: Item) -> Hashable:
    """The cells that a formula only shows again: as they are, rounded, or in a sentence."""
    node = _without_dressing(item.formula.tree) if item.formula else None
    return item.formula.reach(node) if item.formula and type(node) is Reference else None


def _without_dressing(node: Node) -> Node:
    node = trees.bare(node)
    if type(node) is Call and node.name in ("ROUND", "TEXT", "FIXED") and node.operands:
        return _without_dressing(node.operands[0])
    is_joined = (type(node) is Operation and node.symbol == "&") or (
        type(node) is Call and node.name in ("CONCAT", "CONCATENATE")
    )
    if is_joined and isinstance(node, Call | Operation):
        parts = [part for part in node.operands if type(part) is not Constant]
        return _without_dressing(parts[0]) if len(parts) == 1 else node
    return node
