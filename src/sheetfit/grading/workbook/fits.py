"""Regressions that are not formulas: ToolPak blocks and charts' trendlines."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit import toolpak
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.stats.least_squares import least_squares
from sheetfit.values import BLANK, Boxed, Floats, is_text
from sheetfit.xlsx.charts import Trendline, charts_in
from sheetfit.xlsx.document import Document

# A trendline's equation is given cells, on a sheet whose name no real sheet can have.
EQUATIONS = "[trendlines]"
_EQUATION_CELLS = 8  # R², and the coefficients of a polynomial of the highest order


class RegressionSignature(NamedTuple):
    """What tells one regression from another, whatever the order of its rows and predictors."""

    points: int
    numbers: Floats

    @classmethod
    def of(cls, points: int, coefficients: Floats, r_squared: float) -> "RegressionSignature":
        return cls(points, np.array([r_squared, coefficients[0], *np.sort(coefficients[1:])]))

    def agrees(self, other: "RegressionSignature | None") -> bool:
        if other is None or (self.points, len(self.numbers)) != (other.points, len(other.numbers)):
            return False
        noise = 1e-11 * np.abs(self.numbers).max()
        return bool(np.allclose(self.numbers, other.numbers, 1e-6, noise))


@dataclass(frozen=True, eq=False)
class EmbeddedRegression:
    """Has either a block or a trendline."""

    where: Address  # the block, or the cells under the chart
    outputs: Address
    inputs: tuple[Address, ...]  # y and then each x; none if they are not known
    block: toolpak.Block | None = None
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
        """A row for y and for each x, with the points that are complete."""
        lines = [_line(workbook, address) for address in self.inputs]
        if self.counts_x or (self.trendline and is_text(lines[1]).any()):  # so Excel draws it
            lines[1:] = [np.arange(1.0, len(lines[0]) + 1)]
        table = np.array([line[: min(map(len, lines))] for line in lines])
        return table[:, ~np.isnan(table).any(0)]

    def signature(self, workbook: Workbook) -> RegressionSignature | None:
        if self.inputs:
            return signature_of(self.table(workbook), self.const)
        block = self.block
        return block and RegressionSignature.of(block.points, block.coefficients, block.r_squared)

    def refitted(self, table: Floats) -> list[tuple[Address, Boxed]]:
        """What its cells hold for these data, column by column."""
        if self.trendline:
            return [(self.outputs, _equation(self.trendline, table.tobytes()))]
        if self.block is None or not table.shape[1] >= len(table) == len(self.block.coefficients):
            return []
        printed = toolpak.printed(self.block, table[0], table[1:].T)
        return [(Address(self.where.sheet, area), values.T.ravel()) for area, values in printed]


def signature_of(table: Floats, const: bool = True) -> RegressionSignature | None:
    return _signature(table.tobytes(), len(table), const) if table.shape[1] > 1 else None


@lru_cache(32)  # most of a class has the same data
def _signature(data: bytes, variables: int, const: bool) -> RegressionSignature:
    table = np.frombuffer(data).reshape(variables, -1)
    fit = least_squares(table[0], table[1:].T, const)
    return RegressionSignature.of(table.shape[1], fit.coefficients, float(fit.r_squared))


def fits_in(document: Document) -> list[EmbeddedRegression]:
    return [*_blocks(document), *_trendlines(document)]


def _blocks(document: Document) -> Iterator[EmbeddedRegression]:
    for audit in toolpak.audit_blocks(document):
        block, inputs = audit.block, audit.inputs
        lines = (inputs.y, *inputs.x) if inputs and audit.verdict == toolpak.MATCHES else ()
        yield EmbeddedRegression(block.address, block.address, lines, block=block)


def _trendlines(document: Document) -> Iterator[EmbeddedRegression]:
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
    """R² and the coefficients that the chart would show."""
    y, x = np.frombuffer(data).reshape(2, -1)
    cells, kind, start = np.full(_EQUATION_CELLS, BLANK), trendline.kind, trendline.intercept
    grows = kind in ("exponential", "power")
    with np.errstate(all="ignore"), suppress(ValueError):
        x = np.log(x) if kind in ("logarithmic", "power") else x
        y = np.log(y / (start or 1)) if grows else y - (start or 0)
        order = (trendline.order or 2) if kind == "polynomial" else 1
        design = np.vander(x, order + 1, increasing=True)[:, 1:]
        if kind != "moving-average" and len(y) > 1 and np.isfinite(design + y[:, None]).all():
            fit = least_squares(y, design, const=start is None)
            constant = np.exp(fit.coefficients[0]) if grows else fit.coefficients[0]
            shown = [fit.r_squared, constant if start is None else start, *fit.coefficients[1:]]
            cells[: len(shown)] = shown
    return cells
