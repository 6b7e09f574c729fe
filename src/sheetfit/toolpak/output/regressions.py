"""Finding the Analysis ToolPak's regression output by its numbers, since its words vary."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sheetfit.data.detection.cell_kinds import shown
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.stats.distributions import t_two_tails
from sheetfit.toolpak.recording.records import Mark
from sheetfit.values import BLANK, Boxed, Floats, Mask, is_error, is_number
from sheetfit.xlsx.document import Document

_CLOSE = 1e-6
_SLACK = 12  # rows between its tables, of which people add and delete some
_MOST_TERMS = 65
_R_SQUARED_TO_ANOVA = 7


class Block(NamedTuple):
    """One SUMMARY OUTPUT. Each of its areas holds numbers only, and no labels."""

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
        """From its title to the last coefficient."""
        top = self.statistics.top - 3 if self.statistics else self.anova.top - 2
        title = Area.cell(max(top, 1), max(self.anova.left - 1, 1))
        return Address(self.sheet, title.span(self.table))

    @property
    def mark(self) -> Mark:
        cell = Area.cell(self.anova.top + 1, self.anova.left + 1)
        return Mark(Address(self.sheet, cell), self.ss_residual)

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
    def confidence_levels(self) -> tuple[float, float]:
        """Those of its two pairs of limits, read from their width since headers can be retyped."""
        row = int(self.standard_errors.argmax())
        uppers = self.cells[self.table][row, 5::2]
        with np.errstate(all="ignore"):
            widths = (uppers - self.coefficients[row]) / self.standard_errors[row]
            levels = np.round(1 - t_two_tails(widths, self.df_residual), 6)
        first, second = np.where(levels > 0, levels, 0.95).tolist()
        return first, second

    @property
    def dropped(self) -> Mask:
        """Which predictors were left out for being collinear."""
        return np.logical_and(self.coefficients == 0, self.standard_errors == 0)[1:]

    @property
    def has_wrong_statistics(self) -> bool:
        """Excel counts the columns that it dropped among the degrees of freedom."""
        return any(self.dropped) and bool(self.cells[self.anova][0, 0] == len(self.names))


def find_blocks(document: Document, avoid: Sequence[Address] = ()) -> list[Block]:
    """Only constants count: a report of formulas is no ToolPak output."""
    blocks = []
    for sheet in document.workbook.sheets:
        taken = [address.area for address in avoid if address.sheet == sheet.name]
        for anova in sorted(_anova_tables(sheet)):
            if not any(area.overlap(anova) for area in taken):
                blocks.append(_block(document.workbook, sheet, anova))
    return [block for block in blocks if block]


def output_areas(document: Document) -> list[Address]:
    return [address for block in find_blocks(document) for address in block.areas]


def constants(sheet: Sheet, area: Area) -> Boxed:
    """The area's values, with blanks in place of formulas."""
    return np.where(is_number(sheet.owners.read(area)), BLANK, sheet.read(area))


def percentiles(points: int) -> Floats:
    return 100 * (np.arange(points) + 0.5) / points


def close(one: Floats | float, other: Floats | float, tolerance: float = _CLOSE) -> Mask:
    return np.less_equal(np.abs(np.subtract(one, other)), tolerance * np.abs(other))


def _anova_tables(sheet: Sheet) -> Iterator[Area]:
    """Where degrees of freedom add up, with sums of squares that add up, and their mean squares."""
    for area, df in sheet.values.columns():
        with np.errstate(all="ignore"):
            rows = np.flatnonzero((df[:-2] + df[1:-1] == df[2:]) & (df[:-2] >= 1) & (df[1:-1] >= 0))
            if not len(rows):
                continue
            df, ss, ms = (constants(sheet, area.moved(0, step))[:, 0] for step in range(3))
            fits = (df[rows] % 1 == 0) & (df[rows + 1] % 1 == 0) & (ss[rows + 2] > 0)
            fits &= close(ss[rows] + ss[rows + 1], ss[rows + 2])
            fits &= close(ms[rows] * df[rows], ss[rows]) & ~is_number(ms[rows + 2])
        yield from (Area.sized(area.top + row, area.left, 3, 5) for row in rows[fits].tolist())


def _block(workbook: Workbook, sheet: Sheet, anova: Area) -> Block | None:
    (df, ss_regression), (df_residual, ss_residual) = sheet.read(anova)[:2, :2].tolist()
    if (table := _coefficient_table(sheet, anova, int(df))) is None:
        return None
    coefficients, errors = sheet.read(table)[:, :2].T.copy()
    const, errors = bool(is_number(errors)[0]), np.nan_to_num(errors)
    statistics = _statistics(sheet, anova, ss_regression / (ss_regression + ss_residual))
    points = int(df_residual + np.count_nonzero((coefficients != 0) | (errors != 0)))
    if statistics and (printed := sheet.values.get(*statistics[2:])) - df_residual in range(99):
        points = int(printed)
    residuals = _residual_output(sheet, table, points, ss_residual)
    probability = _probability_output(sheet, table, points)
    labels = sheet.read(table._replace(left=table.left - 1, right=table.left - 1))[1:, 0]
    names = tuple(shown(workbook, label) for label in labels)
    areas = (statistics, anova, table, residuals, probability)
    return Block(
        sheet.name,
        *areas,
        points=points,
        names=names,
        response_name=_response_name(workbook, sheet, residuals, probability),
        const=const,
        coefficients=coefficients,
        standard_errors=errors,
        ss_regression=ss_regression,
        ss_residual=ss_residual,
        df_residual=int(df_residual),
        cells={area: constants(sheet, area) for area in areas if area},
    )


def _coefficient_table(sheet: Sheet, anova: Area, df: int) -> Area | None:
    """The rows under the ANOVA table where t is the coefficient over its standard error."""
    below = Area.sized(anova.bottom + 1, anova.left, _SLACK + _MOST_TERMS, 3)
    cells = constants(sheet, below)
    estimate, error, t = cells.T
    with np.errstate(all="ignore"):
        rows = close(t * error, estimate) | ((error == 0) & is_number(estimate))
    starts = rows | ((estimate == 0) & is_error(error))  # without an intercept
    if not starts[:_SLACK].any():
        return None
    first = int(starts.argmax())
    predictors = int(np.append(rows[first + 1 :], False).argmin())
    dropped = np.count_nonzero((estimate == 0)[first + 1 : first + 1 + predictors])
    if predictors < df:
        return None
    return Area.sized(below.top + first, below.left, 1 + min(predictors, df + int(dropped)), 8)


def _statistics(sheet: Sheet, anova: Area, r_squared: float) -> Area | None:
    above = Area(
        max(anova.top - _R_SQUARED_TO_ANOVA - _SLACK, 1), anova.left, anova.top, anova.left
    )
    cells = sheet.read(above)[:, 0]
    rows = np.flatnonzero(close(cells[1:], r_squared) & close(cells[:-1] ** 2, r_squared))
    return Area.sized(above.top + int(rows[0]), anova.left, 5, 1) if len(rows) else None


def _residual_output(sheet: Sheet, table: Area, points: int, ss_residual: float) -> Area | None:
    for area in _lists(sheet, table, np.arange(1.0, points + 1)):
        area = area._replace(right=area.left + 3)
        _, _, residuals, standard = constants(sheet, area).T
        with np.errstate(all="ignore"):
            if abs(residuals @ residuals - ss_residual) <= _CLOSE * ss_residual + 1e-20:
                has_standard = close(standard @ standard, points - 1)
                return area if has_standard else area._replace(right=area.right - 1)
    return None


def _probability_output(sheet: Sheet, table: Area, points: int) -> Area | None:
    area = next(_lists(sheet, table, percentiles(points)), None)
    return area and area._replace(right=area.left + 1)


def _lists(sheet: Sheet, table: Area, wanted: Floats) -> Iterator[Area]:
    """Columns that start soon under the coefficients, and hold these numbers."""
    below = Area.sized(table.bottom + 1, max(table.left - 1, 1), 2 * _SLACK, table.width)
    for row, column in np.argwhere(close(constants(sheet, below), wanted[0])).tolist():
        area = Area.sized(below.top + row, below.left + column, len(wanted), 1)
        if close(constants(sheet, area)[:, 0], wanted).all():
            yield area


def _response_name(
    workbook: Workbook, sheet: Sheet, residuals: Area | None, probability: Area | None
) -> str:
    """`Predicted Pris` has one word before the name, in each language that has been seen."""
    if (area := probability or residuals) is None:
        return ""
    header = shown(workbook, sheet.values.get(area.top - 1, area.left + 1))
    return header if probability else re.sub(r"^\S+\s*", "", header)
