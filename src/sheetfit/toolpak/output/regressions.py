"""Recognising the output of the ToolPak's Regression by its numbers, since its words vary."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.labels import cell_label
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.stats.tolerances import REFITTED, is_close
from sheetfit.toolpak.output.summaries import KeyFigure
from sheetfit.values import Boxed, Floats, Mask, is_error, is_number

_WIDEST_GAP = 12  # rows between its tables, of which people add and delete some
_MOST_TERMS = 65  # LINEST's limit, with the intercept
_MOST_FITTED = 99  # observations less residual df; a larger gap shows that the cell is no count
_R_SQUARED_TO_ANOVA = 7  # rows
PERFECT_FIT = 1e-20  # the sum of squares that rounding leaves of residuals that should be 0


class RegressionBlock(NamedTuple):
    """One SUMMARY OUTPUT, called a block. Each of its areas holds numbers only, and no labels."""

    sheet: str
    statistics: Area | None  # Multiple R to Observations
    anova: Area
    table: Area  # Coefficients to Upper 95.0%, from the intercept down
    residuals: Area | None  # Observation to Standard Residuals
    probability: Area | None
    points: int
    names: tuple[str, ...]  # of the predictors
    response_name: str  # known only from residual or probability output
    const: bool
    coefficients: Floats  # the intercept first
    standard_errors: Floats
    ss_regression: float
    ss_residual: float
    df_residual: int
    cells: dict[Area, Boxed]  # the constants in each of its areas, as they were found

    @property
    def address(self) -> Address:
        """The cells from its title to the last coefficient."""
        top = self.statistics.top - 3 if self.statistics else self.anova.top - 2
        title = Area.cell(max(top, 1), max(self.anova.left - 1, 1))
        return Address(self.sheet, title.span(self.table))

    @property
    def key_figure(self) -> KeyFigure:
        """Its residual sum of squares."""
        cell = Area.cell(self.anova.top + 1, self.anova.left + 1)
        return KeyFigure(Address(self.sheet, cell), self.ss_residual)

    @property
    def areas(self) -> list[Address]:
        """All that it covers, with titles and headers."""
        lists = [area._replace(top=area.top - 1) for area in self.lists]
        return [self.address, *(Address(self.sheet, area) for area in lists)]

    @property
    def tables(self) -> tuple[Area | None, Area, Area]:
        return self.statistics, self.anova, self.table

    @property
    def lists(self) -> list[Area]:
        """Its residual and probability output, which have a row for each observation."""
        return [area for area in (self.residuals, self.probability) if area]

    @property
    def ss_total(self) -> float:
        return self.ss_regression + self.ss_residual

    @property
    def r_squared(self) -> float:
        return self.ss_regression / self.ss_total

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(self.ss_residual / max(self.df_residual, 1)))

    @property
    def dropped(self) -> Mask:
        """True for the predictors that Excel left out for being collinear."""
        return np.logical_and(self.coefficients == 0, self.standard_errors == 0)[1:]

    @property
    def has_wrong_statistics(self) -> bool:
        """True if Excel counted the columns that it dropped among the degrees of freedom."""
        return any(self.dropped) and bool(self.cells[self.anova][0, 0] == len(self.names))

    def predict(self, x: Floats) -> Floats:
        """What its equation gives for each row of x."""
        return np.add(self.coefficients[0], x @ self.coefficients[1:])


@np.errstate(all="ignore")
def find_blocks(workbook: Workbook) -> list[RegressionBlock]:
    """The regression output on all sheets. Only constants count, and not a report of formulas."""
    blocks = (
        _read_block(workbook, sheet, anova)
        for sheet in workbook.sheets
        for anova in sorted(_anova_tables(sheet))
    )
    return [block for block in blocks if block]


def percentiles(points: int) -> Floats:
    """The first column of probability output."""
    return 100 * (np.arange(points) + 0.5) / points


def _anova_tables(sheet: Sheet) -> Iterator[Area]:
    """The areas where three degrees of freedom, sums of squares and mean squares agree."""
    for area, df in sheet.values.columns():
        rows = np.flatnonzero((df[:-2] + df[1:-1] == df[2:]) & (df[:-2] >= 1) & (df[1:-1] >= 0))
        if not len(rows):
            continue
        df, ss, ms = (sheet.read_constants(area.moved(0, step))[:, 0] for step in range(3))
        agree = (df[rows] % 1 == 0) & (df[rows + 1] % 1 == 0) & (ss[rows + 2] > 0)
        agree &= is_close(ss[rows] + ss[rows + 1], ss[rows + 2], REFITTED)
        agree &= is_close(ms[rows] * df[rows], ss[rows], REFITTED) & ~is_number(ms[rows + 2])
        yield from (Area.sized(area.top + row, area.left, 3, 5) for row in rows[agree].tolist())


def _read_block(workbook: Workbook, sheet: Sheet, anova: Area) -> RegressionBlock | None:
    """The block around an ANOVA table, if coefficients follow it."""
    (df, ss_regression), (df_residual, ss_residual) = sheet.read(anova)[:2, :2].tolist()
    table = _coefficient_table(sheet, anova, int(df))
    if table is None:
        return None
    coefficients, errors = sheet.read(table)[:, :2].T.copy()
    const, errors = bool(is_number(errors)[0]), np.nan_to_num(errors)
    statistics = _statistics(sheet, anova, ss_regression / (ss_regression + ss_residual))
    points = int(df_residual + np.count_nonzero((coefficients != 0) | (errors != 0)))
    if statistics:
        observations = sheet.values.get(statistics.bottom, statistics.left)
        if observations - df_residual in range(_MOST_FITTED):
            points = int(observations)
    residuals = _residual_output(sheet, table, points, ss_residual)
    probability = next(_columns_holding(sheet, table, percentiles(points), width=2), None)
    labels = sheet.read(table._replace(left=table.left - 1, right=table.left - 1))[1:, 0]
    areas = (statistics, anova, table, residuals, probability)
    return RegressionBlock(
        sheet.name,
        *areas,
        points=points,
        names=tuple(cell_label(workbook, label) for label in labels),
        response_name=_response_name(workbook, sheet, residuals, probability),
        const=const,
        coefficients=coefficients,
        standard_errors=errors,
        ss_regression=ss_regression,
        ss_residual=ss_residual,
        df_residual=int(df_residual),
        cells={area: sheet.read_constants(area) for area in areas if area},
    )


def _coefficient_table(sheet: Sheet, anova: Area, df: int) -> Area | None:
    """The rows under the ANOVA table where t is the coefficient over its standard error."""
    below = Area.sized(anova.bottom + 1, anova.left, _WIDEST_GAP + _MOST_TERMS, 3)
    _, error, t = sheet.read_constants(below).T
    estimate = sheet.read(below)[:, 0]  # people do turn one into a formula
    is_term = is_close(t * error, estimate, REFITTED) | ((error == 0) & is_number(estimate))
    may_start = is_term | ((estimate == 0) & is_error(error))  # without an intercept
    if not may_start[:_WIDEST_GAP].any():
        return None
    first = int(may_start.argmax())
    predictors = int(np.append(is_term[first + 1 :], False).argmin())
    if predictors < df:
        return None
    dropped = int(np.count_nonzero(estimate[first + 1 : first + 1 + predictors] == 0))
    return Area.sized(below.top + first, below.left, 1 + min(predictors, df + dropped), 8)


def _statistics(sheet: Sheet, anova: Area, r_squared: float) -> Area | None:
    """The five Regression Statistics above the ANOVA table, found by Multiple R and R Square."""
    top = max(anova.top - _R_SQUARED_TO_ANOVA - _WIDEST_GAP, 1)
    cells = sheet.read(Area(top, anova.left, anova.top, anova.left))[:, 0]
    is_r = is_close(cells[:-1] ** 2, r_squared, REFITTED) & is_close(cells[1:], r_squared, REFITTED)
    return Area.sized(top + int(is_r.argmax()), anova.left, 5, 1) if is_r.any() else None


def _residual_output(sheet: Sheet, table: Area, points: int, ss_residual: float) -> Area | None:
    """The numbered list whose residuals have this sum of squares, with any standard residuals."""
    for area in _columns_holding(sheet, table, np.arange(1.0, points + 1), width=4):
        _, _, residuals, standard = sheet.read_constants(area).T
        if is_close(residuals @ residuals, ss_residual, REFITTED, PERFECT_FIT):
            has_standard = is_close(standard @ standard, points - 1, REFITTED)
            return area if has_standard else area._replace(right=area.right - 1)
    return None


def _columns_holding(sheet: Sheet, table: Area, numbers: Floats, width: int) -> Iterator[Area]:
    """The areas of this width, soon under the coefficients, whose first column is these numbers."""
    below = Area.sized(table.bottom + 1, max(table.left - 1, 1), 2 * _WIDEST_GAP, table.width)
    starts = is_close(sheet.read_constants(below), numbers[0], REFITTED)
    for row, column in np.argwhere(starts).tolist():
        area = Area.sized(below.top + row, below.left + column, len(numbers), width)
        if is_close(sheet.read_constants(area)[:, 0], numbers, REFITTED).all():
            yield area


def _response_name(
    workbook: Workbook, sheet: Sheet, residuals: Area | None, probability: Area | None
) -> str:
    """The name of y, from the header of probability or residual output."""
    area = probability or residuals
    if area is None:
        return ""
    header = cell_label(workbook, sheet.values.get(area.top - 1, area.left + 1))
    # "Predicted Pris" has one word before the name, in each language that has been seen.
    return header if probability else re.sub(r"^\S+\s*", "", header)
