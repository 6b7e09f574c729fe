"""Regressions that are not formulas: ToolPak blocks and charts' trendlines."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.labels import cell_label
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.grading.workbook.charts import corner_of
from sheetfit.stats.least_squares import least_squares
from sheetfit.stats.tolerances import REFITTED, is_close
from sheetfit.stats.trendlines import HIGHEST_DEGREE, TRENDLINE_KINDS, fit_trendline, polynomial
from sheetfit.toolpak.inputs.candidates import Candidates
from sheetfit.toolpak.inputs.search import InputSearch
from sheetfit.toolpak.output import PastedOutput
from sheetfit.toolpak.output.regressions import RegressionBlock
from sheetfit.toolpak.recording.verdicts import MATCHES, audit_blocks
from sheetfit.toolpak.refitting.figures import printed
from sheetfit.values import BLANK, Boxed, Floats, is_text
from sheetfit.xlsx.charts import ChartInfo, Trendline
from sheetfit.xlsx.document import Document

# A trendline's equation is given cells, on a sheet whose name no real sheet can have.
EQUATIONS = "[trendlines]"
_EQUATION_CELLS = 2 + HIGHEST_DEGREE  # R², the constant, and the other coefficients
_ZERO_COEFFICIENT = 1e-11  # of the largest one: what rounding leaves of a coefficient that is 0


class FitFigures(NamedTuple):
    """The numbers that identify a regression, whatever the order of its rows and predictors."""

    points: int
    numbers: Floats

    @classmethod
    def of(cls, points: int, coefficients: Floats, r_squared: float) -> "FitFigures":
        return cls(points, np.array([r_squared, *np.sort(coefficients)]))

    def agrees(self, other: "FitFigures | None") -> bool:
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
    intercept_row: int = 0  # in a block whose rows are sorted; `block` has it first all the same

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
        lines = [read_line(workbook, address) for address in self.inputs]
        if self.counts_x or (self.trendline and is_text(lines[1]).any()):  # so Excel draws it
            lines[1:] = [np.arange(1.0, len(lines[0]) + 1)]
        table = np.array([line[: min(map(len, lines))] for line in lines])
        return table[:, ~np.isnan(table).any(0)]

    def summary(self, workbook: Workbook) -> FitFigures | None:
        """The summary of a refit, or of the block's own numbers if its inputs are not known."""
        if self.inputs:
            return summarise_fit(self.table(workbook), self.const)
        block = self.block
        if block is None:
            return None
        return FitFigures.of(block.points, block.coefficients, block.r_squared)

    def refitted(self, table: Floats) -> list[tuple[Address, Boxed]]:
        """The values that its output cells would have for these data, column by column."""
        if self.trendline:
            return [(self.outputs, _equation(self.trendline, table.tobytes()))]
        if self.block is None or not table.shape[1] >= len(table) == len(self.block.coefficients):
            return []
        output = printed(self.block, table[0], table[1:].T)
        if self.intercept_row:
            output = list(_sorted_as_shown(output, self.block.table, self.intercept_row))
        return [(Address(self.where.sheet, area), values.T.ravel()) for area, values in output]


def summarise_fit(table: Floats, const: bool = True) -> FitFigures | None:
    """The summary of the least-squares fit of the table's first row on the others."""
    return _summary(table.tobytes(), len(table), const) if table.shape[1] > 1 else None


@lru_cache(32)  # most of a class has the same data
def _summary(data: bytes, variables: int, const: bool) -> FitFigures:
    table = np.frombuffer(data).reshape(variables, -1)
    fit = least_squares(table[0], table[1:].T, const)
    return FitFigures.of(table.shape[1], fit.coefficients, float(fit.r_squared))


def fits_in(document: Document, charts: list[ChartInfo]) -> list[EmbeddedRegression]:
    return [*_blocks(document), *_trendlines(charts)]


def _blocks(document: Document) -> Iterator[EmbeddedRegression]:
    """The ToolPak regressions. One has inputs only if its numbers still match them."""
    for audit in audit_blocks(document):
        block, where = audit.block, audit.block.address
        if audit.inputs and audit.verdict == MATCHES:
            yield EmbeddedRegression(where, where, audit.inputs.columns, block)
        else:
            yield _unsorted(document, block) or EmbeddedRegression(where, where, (), block)


def _unsorted(document: Document, block: RegressionBlock) -> EmbeddedRegression | None:
    """The regression of a block whose rows are sorted, if one of them fits as the intercept."""
    workbook, table, where = document.workbook, block.table, block.address
    output, candidates = PastedOutput(document), Candidates(workbook)
    beside = Area(table.top, table.left - 1, table.bottom, table.left - 1)
    labels = [cell_label(workbook, cell) for cell in workbook.sheet(block.sheet).read(beside)[:, 0]]
    for row in range(1, len(labels)):
        order = _intercept_first(row, len(labels))
        moved = block._replace(
            names=tuple(labels[place] for place in order[1:]),
            coefficients=block.coefficients[order],
            standard_errors=block.standard_errors[order],
            cells=block.cells | {table: block.cells[table][order]},
        )
        with np.errstate(all="ignore"):
            inputs = next(InputSearch(output, candidates, moved).exact(), None)
        if inputs:
            return EmbeddedRegression(where, where, inputs.columns, moved, intercept_row=row)
    return None


def _sorted_as_shown(
    output: list[tuple[Area, Boxed]], table: Area, intercept_row: int
) -> Iterator[tuple[Area, Boxed]]:
    """A block's new values, with each coefficient's in the row that it has on the sheet."""
    rows = _intercept_first(intercept_row, table.height)
    for area, values in output:
        if not area.overlap(table):
            yield area, values
            continue
        for step, figures in enumerate(values, area.top - table.top):
            yield Area.sized(table.top + rows[step], area.left, 1, area.width), figures[None]


def _intercept_first(row: int, rows: int) -> list[int]:
    return [row, *range(row), *range(row + 1, rows)]


def _trendlines(charts: list[ChartInfo]) -> Iterator[EmbeddedRegression]:
    """The charts' trendlines, each with a column of the scratch sheet for its equation."""
    drawn = [(c, s, t) for c in charts for s in c.series for t in s.trendlines]
    for column, (chart, series, trendline) in enumerate(drawn, 1):
        where = corner_of(chart)
        outputs = Address(EQUATIONS, Area.sized(1, column, _EQUATION_CELLS, 1))
        x = series.x if series.kind in ("scatter", "bubble") else None
        inputs = tuple(filter(None, (series.y, x))) if series.y else ()
        title = chart.title or series.name
        yield EmbeddedRegression(
            where, outputs, inputs, trendline=trendline, title=title, counts_x=x is None
        )


def read_line(workbook: Workbook, address: Address) -> Boxed:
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
