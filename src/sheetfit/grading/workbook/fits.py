"""Regressions that are not formulas: ToolPak blocks and charts' trendlines."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import REFITTED, is_close
from sheetfit.stats.trendlines import HIGHEST_DEGREE, TRENDLINE_KINDS, fit_trendline, polynomial
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.recording.verdicts import MATCHES, audit_blocks
from sheetfit.toolpak.refitting.figures import printed
from sheetfit.values import BLANK, Boxed, Floats, is_text
from sheetfit.xlsx.charts import Trendline, charts_in
from sheetfit.xlsx.document import Document

# A trendline's equation is given cells, on a sheet whose name no real sheet can have.
EQUATIONS = "[trendlines]"
_EQUATION_CELLS = 2 + HIGHEST_DEGREE  # R², the constant, and the other coefficients
_ZERO_COEFFICIENT = 1e-11  # of the largest one: what rounding leaves of a coefficient that is 0


class FitSummary(NamedTuple):
    """The numbers that identify a regression, whatever the order of its rows and predictors."""

    points: int
    numbers: Floats

    @classmethod
    def of(cls, points: int, coefficients: Floats, r_squared: float) -> "FitSummary":
        return cls(points, np.array([r_squared, coefficients[0], *np.sort(coefficients[1:])]))

    def agrees(self, other: "FitSummary | None") -> bool:
        if other is None or (self.points, len(self.numbers)) != (other.points, len(other.numbers)):
            return False
        noise = _ZERO_COEFFICIENT * np.abs(self.numbers).max()
        return bool(is_close(self.numbers, other.numbers, REFITTED, noise).all())


@dataclass(frozen=True, eq=False)
class EmbeddedRegression:
    """A regression in a workbook: either a ToolPak block or a chart's trendline."""

    where: Address  # the block, or the cells under the chart
    outputs: Address
    inputs: tuple[Address, ...]  # y and then each x; none if they are not known
    block: RegressionBlock | None = None
    trendline: Trendline | None = None
    title: str = ""
    counts_x: bool = False  # x is 1, 2, 3 and so on, as in a line chart

    @property
    def const(self) -> bool:
        return self.block is None or self.block.const

    @property
    def results(self) -> list[Address]:
        """Where a block has its numbers."""
        areas = (*self.block.tables, *self.block.lists) if self.block else ()
        return [Address(self.where.sheet, area) for area in areas if area]

    @property
    def words(self) -> list[Address]:
        """Where a block has its titles and labels."""
        around = []
        for sheet, (top, left, bottom, right) in self.results:
            around.append(Address(sheet, Area(max(top - 3, 1), max(left - 1, 1), bottom, left)))
            around.append(Address(sheet, Area(max(top - 1, 1), left, max(top - 1, 1), right)))
        return around

    def table(self, workbook: Workbook) -> Floats:
        """The data: a row for y and one for each x, with only the complete points."""
        lines = [_line(workbook, address) for address in self.inputs]
        if self.counts_x or (self.trendline and is_text(lines[1]).any()):  # so Excel draws it
            lines[1:] = [np.arange(1.0, len(lines[0]) + 1)]
        table = np.array([line[: min(map(len, lines))] for line in lines])
        return table[:, ~np.isnan(table).any(0)]

    def summary(self, workbook: Workbook) -> FitSummary | None:
        """The summary of a refit, or of the block's own numbers if its inputs are not known."""
        if self.inputs:
            return summarise_fit(self.table(workbook), self.const)
        block = self.block
        if block is None:
            return None
        return FitSummary.of(block.points, block.coefficients, block.r_squared)

    def refitted(self, table: Floats) -> list[tuple[Address, Boxed]]:
        """The values that its output cells would have for these data, column by column."""
        if self.trendline:
            return [(self.outputs, _equation(self.trendline, table.tobytes()))]
        if self.block is None or not table.shape[1] >= len(table) == len(self.block.coefficients):
            return []
        output = printed(self.block, table[0], table[1:].T)
        return [(Address(self.where.sheet, area), values.T.ravel()) for area, values in output]


def summarise_fit(table: Floats, const: bool = True) -> FitSummary | None:
    """The summary of the least-squares fit of the table's first row on the others."""
    return _summary(table.tobytes(), len(table), const) if table.shape[1] > 1 else None


@lru_cache(32)  # most of a class has the same data
def _summary(data: bytes, variables: int, const: bool) -> FitSummary:
    table = np.frombuffer(data).reshape(variables, -1)
    fit = least_squares(table[0], table[1:].T, const)
    return FitSummary.of(table.shape[1], fit.coefficients, float(fit.r_squared))


def fits_in(document: Document) -> list[EmbeddedRegression]:
    return [*_blocks(document), *_trendlines(document)]


def _blocks(document: Document) -> Iterator[EmbeddedRegression]:
    """The ToolPak regressions. One has inputs only if its numbers still match them."""
    for audit in audit_blocks(document):
        block, inputs = audit.block, audit.inputs
        lines = (inputs.y, *inputs.x) if inputs and audit.verdict == MATCHES else ()
        yield EmbeddedRegression(block.address, block.address, lines, block=block)


def _trendlines(document: Document) -> Iterator[EmbeddedRegression]:
    """The charts' trendlines, each with a column of the scratch sheet for its equation."""
    drawn = [(c, s, t) for c in charts_in(document) for s in c.series for t in s.trendlines]
    for column, (chart, series, trendline) in enumerate(drawn, 1):
        where = Address(chart.sheet, Area.cell(*(chart.anchor or (1, 1))[:2]))
        outputs = Address(EQUATIONS, Area.sized(1, column, _EQUATION_CELLS, 1))
        x = series.x if series.kind in ("scatter", "bubble") else None
        inputs = tuple(filter(None, (series.y, x))) if series.y else ()
        title = chart.title or series.name
        yield EmbeddedRegression(
            where, outputs, inputs, trendline=trendline, title=title, counts_x=x is None
        )


def _line(workbook: Workbook, address: Address) -> Boxed:
    sheet = workbook.sheet(address.sheet)
    return workbook.read(sheet, workbook.occupied(sheet, address.area)).ravel()


@lru_cache(32)
def _equation(trendline: Trendline, data: bytes) -> Boxed:
    """R² and the coefficients that the chart would show, padded with blanks."""
    y, x = np.frombuffer(data).reshape(2, -1)
    cells, kind = np.full(_EQUATION_CELLS, BLANK), TRENDLINE_KINDS.get(trendline.kind)
    if trendline.kind == "polynomial":
        kind = polynomial(trendline.order or 2)
    with suppress(ValueError):  # a file may give a degree that Excel does not have
        if kind and (fit := fit_trendline(kind, y, x, trendline.intercept)):
            cells[: 1 + len(fit[1])] = [fit[0], *fit[1]]
    return cells
