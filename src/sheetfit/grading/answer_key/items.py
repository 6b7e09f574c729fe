"""The things in a key that earn points."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.formula.tree import references
from sheetfit.grading.workbook.cells import NOWHERE
from sheetfit.grading.workbook.charts import corner_of
from sheetfit.grading.workbook.fits import EmbeddedRegression
from sheetfit.grading.workbook.formulas import Filled
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, Side, label_key
from sheetfit.grading.workbook.tools import ToolOutput
from sheetfit.solver.model import SolverModel
from sheetfit.values import Ints
from sheetfit.xlsx.charts import ChartInfo

_MOST_REPEATS = 8  # of a label; a text that stands more often is a category in the data
HEADING_SEPARATOR = " / "  # between the headings of a row and a column, in a title


@dataclass(frozen=True, eq=False)
class Item:
    """One answer in the key: formulas, ToolPak output, a chart, or cells that are typed."""

    key: str
    address: Address
    indexes: Ints
    title: str = ""
    formula: Filled | None = None
    fit: EmbeddedRegression | None = None
    label: str = ""  # the `label_key` of a label that nothing else in the key has
    side: Side = BESIDE
    tool: ToolOutput | None = None
    chart: ChartInfo | None = None
    model: SolverModel | None = None

    @property
    def kind(self) -> str:
        if self.fit:
            return "regression" if self.fit.block else "trendline"
        if self.model:
            return "solver"
        return "tool" if self.tool else "chart" if self.chart else "cells"

    @property
    def has_cells(self) -> bool:
        """False if its address is only that of the cell under a chart."""
        return self.kind not in ("trendline", "chart")

    @cached_property
    def is_typed(self) -> bool:
        """Whether the key's own answer refers to nothing."""
        return self.kind == "cells" and not (self.formula and references(self.formula.tree))


def items_in(book: IndexedWorkbook, added: list[Address]) -> list[Item]:
    """The key's items in reading order, each with a unique name."""
    items = [_cells(book, filled.address, filled) for filled in book.formulas]
    items += [_cells(book, address, None) for address in added]
    items += [
        Item(_key_of(fit), fit.where, book.cells.line(fit.outputs), fit.title, fit=fit)
        for fit in book.fits
    ]
    items += [
        Item(str(tool.where), tool.where, np.flatnonzero(book.mask(tool.results)), tool=tool)
        for tool in book.tools
    ]
    items += [
        Item(f"{corner_of(c)} chart", corner_of(c), np.array([NOWHERE]), c.title, chart=c)
        for c in book.charts
        if not any(series.trendlines for series in c.series)  # those are items already
    ]
    for model in book.solver_models:
        cells, first = book.variables_of(model), model.variables[0]
        # A model whose variables are empty, or all 0, has not been solved.
        if book.is_typed[cells].all() and book.values[cells].any():
            items.append(Item(f"{first} solver", first, cells, model=model))
    order = {name: place for place, name in enumerate(book.sheet_names)}
    items.sort(key=lambda item: (order.get(item.address.sheet, len(order)), item.address.area))
    return list(_numbered(items))


def label_of(book: IndexedWorkbook, indexes: Ints) -> tuple[str, Side]:
    """The `label_key` and the side of a label that only these cells have, or "" if none."""
    labels = book.labels
    for side in sides_of(book.cells.bounds(indexes)):
        words = label_key(labels.of(indexes[0], side))
        if not 0 < len(labels.places.get(words, ())) <= _MOST_REPEATS:
            continue
        rivals = [cell for cell in labels.labelled(words, side) if book.is_answerable[cell]]
        if len(rivals) <= 1:
            return words, side
    return "", BESIDE


def _cells(book: IndexedWorkbook, address: Address, formula: Filled | None) -> Item:
    """The item for some cells, with its title taken from the labels around them."""
    indexes = book.cells.line(address)
    sides, labels = sides_of(address), book.labels
    headings = (_unless_formula(labels.nearest(indexes[0], side)) for side in sides)
    near = (_unless_formula(labels.of(indexes[0], side)) for side in sides)
    title = next(filter(None, near), "") or HEADING_SEPARATOR.join(filter(None, headings))
    label, side = label_of(book, indexes) if np.any(indexes >= 0) else ("", BESIDE)
    return Item(str(address), address, indexes, title.strip(" :=："), formula, None, label, side)


def _unless_formula(label: str) -> str:
    """The label, or "" if it spells out a formula, which students must not see."""
    return "" if re.search(r"^\s*\{?=.|[A-Z]\$?\d+:\$?[A-Z]", label) else label


def sides_of(address: Address) -> tuple[Side, ...]:
    """The sides on which an answer of this shape may have its label."""
    area = address.area
    if area.size == 1 or min(area.height, area.width) > 1:
        return BESIDE, UNDER
    return (UNDER,) if area.width == 1 else (BESIDE,)


def _key_of(fit: EmbeddedRegression) -> str:
    return f"{fit.where} trendline" if fit.trendline else str(fit.where)


def _numbered(items: list[Item]) -> Iterator[Item]:
    """The items, with a number added to each key that an earlier item has."""
    seen: Counter[str] = Counter()
    for item in items:
        seen[item.key] += 1
        yield item if seen[item.key] == 1 else replace(item, key=f"{item.key} {seen[item.key]}")
