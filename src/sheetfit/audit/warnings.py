"""Regression formulas that give a result without using all the data that they seem to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sheetfit.audit.regression_calls import SIGNATURES, Regression, regressions_in
from sheetfit.data.dataset.variables import listed
from sheetfit.data.detection import rows_above, rows_below
from sheetfit.data.detection.cell_kinds import contents_of
from sheetfit.data.lines import Vector
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address
from sheetfit.values import is_text
from sheetfit.xlsx.document import Document

_SENTENCES = {
    "text-numbers": "{cells}: the numbers in {missed} are text, so their rows are skipped",
    "short-range": "{cells}: the data go on in {missed}, outside the formula's ranges",
}


class Pitfall(NamedTuple):
    kind: str  # a key of _SENTENCES
    cells: tuple[Address, ...]  # the formulas
    missed: tuple[Address, ...]

    def __str__(self) -> str:
        return _SENTENCES[self.kind].format(cells=listed(self.cells), missed=listed(self.missed))


def pitfalls_in(document: Document, avoid: Sequence[Address]) -> Iterator[Pitfall]:
    """One for each pair of ranges, however many formulas read it."""
    regressions = regressions_in(document.workbook, avoid)
    groups: dict[frozenset[Address], list[Regression]] = defaultdict(list)
    spans: dict[tuple[object, ...], set[Address]] = defaultdict(set)
    for regression in regressions:
        groups[frozenset((regression.y, regression.x))].append(regression)
        spans[_columns(regression)].add(regression.y)
    for group in groups.values():
        ranges = (group[0].y, group[0].x)
        skipping = [each for each in group if SIGNATURES[each.function].const is None]
        if skipping and (missed := _text_numbers(document.workbook, ranges)):
            yield Pitfall("text-numbers", _cells(skipping), missed)
        # One function over several spans of the same columns is a comparison of groups.
        lone = all(len(spans[_columns(each)]) == 1 for each in group)
        if lone and (missed := _beyond(document, ranges, avoid)):
            yield Pitfall("short-range", _cells(group), missed)


def _cells(regressions: Sequence[Regression]) -> tuple[Address, ...]:
    return tuple(dict.fromkeys(regression.cells for regression in regressions))


def _columns(regression: Regression) -> tuple[object, ...]:
    places = (
        (sheet, area.top if area.height == 1 else -area.left)
        for sheet, area in (regression.y, regression.x)
    )
    return regression.function, *places


def _text_numbers(workbook: Workbook, ranges: Sequence[Address]) -> tuple[Address, ...]:
    found: list[Address] = []
    for name, area in ranges:
        sheet = workbook.sheet(name)
        for line in Vector.of(sheet, workbook.occupied(sheet, area)):
            cells = line.read()
            found += line.cells(contents_of(workbook, cells).numbers & is_text(cells))
    return tuple(found)


def _beyond(
    document: Document, ranges: Sequence[Address], avoid: Sequence[Address]
) -> tuple[Address, ...]:
    """The cells of y in the rows, above or below, where both y and x have data."""
    above, below = rows_above(document, ranges), rows_below(document, ranges, avoid)
    y = Vector.of(document.workbook.sheet(ranges[0].sheet), ranges[0].area)[0]
    parts = (y.between(y.first - above, y.first - 1), y.between(y.last + 1, y.last + below))
    return tuple(part.address for part in parts if part.length)
