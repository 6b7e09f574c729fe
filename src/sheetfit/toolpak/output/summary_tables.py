"""Recognising the output of the ToolPak's other tools by the relations among its numbers.

Each kind has a sieve and a reader. The sieve gets a small patch of cells from every number that
could start a table, shaped (patches, rows, columns). The reader gets each corner that passes.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sheetfit.data.detection.labels import cell_label
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.stats.tolerances import REFITTED, is_close
from sheetfit.toolpak.output.summaries import (
    FrequencyTable,
    KeyFigure,
    PairwiseMatrix,
    SampleSummary,
    Summary,
)
from sheetfit.values import Boxed, Floats, Ints, Mask, is_blank, is_number, is_text

_DESCRIPTIVE_ROWS = 13  # Mean to Count
_GROUP_FIGURES = 4  # Count, Sum, Average and Variance
_Z_TEST_ROWS = 5  # Mean to z
_MOST_ROWS = 300  # of groups, bins or variables; a longer list is data


@np.errstate(all="ignore")
def find_summaries(workbook: Workbook) -> list[Summary]:
    """The tables of constants that one of the tools may have printed."""
    found: list[Summary] = []
    for sheet in workbook.sheets:
        tables = [*_covariances(sheet), *_tables_of_constants(workbook, sheet)]
        found += [table for table in tables if not sheet.runs_in(table.key_figure.cell.area)]
    return found


def _tables_of_constants(workbook: Workbook, sheet: Sheet) -> Iterator[Summary]:
    rows, columns = _first_numbers(sheet)
    if not len(rows):
        return
    down, across = np.ogrid[:_DESCRIPTIVE_ROWS, :_GROUP_FIGURES]
    patches = sheet.values.gather(rows[:, None, None] + down, columns[:, None, None] + across)
    for sieve, read in (
        (_may_be_descriptive, _descriptive),
        (_may_be_test, _test),
        (_may_be_groups, _groups),
        (_may_be_replicates, _replicates),
        (_may_be_correlations, partial(_correlations, workbook)),
        (_may_be_histogram, _histogram),
    ):
        for place in np.flatnonzero(sieve(patches)).tolist():
            yield from read(sheet, Area.cell(int(rows[place]), int(columns[place])))


def _first_numbers(sheet: Sheet) -> tuple[Ints, Ints]:
    """The rows and columns of numbers under a header, or under a blank and beside a label."""
    places = [np.zeros((2, 0), np.int64)]
    for area, cells in sheet.values.columns():
        numbers = is_number(cells)
        starts = np.flatnonzero(numbers & ~np.append(False, numbers[:-1]))
        places.append(np.array([starts + area.top, np.full(len(starts), area.left)]))
    rows, columns = np.concatenate(places, axis=1)
    above, left = sheet.values.gather(rows - 1, columns), sheet.values.gather(rows, columns - 1)
    chosen = is_text(above) | (is_blank(above) & is_text(left))
    chosen &= sheet.run_ids_at(rows + 1, columns) < 0  # with no formula under them
    return rows[chosen], columns[chosen]


def _may_be_descriptive(patches: Boxed) -> Mask:
    """True where a variance, standard deviation, standard error and count agree."""
    _, error, _, _, deviation, variance, *_, count = patches[:, :, 0].T
    agree = is_close(deviation**2, variance, REFITTED)
    return agree & is_close(error**2 * count, variance, REFITTED) & _is_sample(count, variance)


def _descriptive(sheet: Sheet, corner: Area) -> Iterator[Summary]:
    area = Area.sized(corner.top, corner.left, _DESCRIPTIVE_ROWS, 1)
    *_, variance, _, _, _, _, _, total, count = sheet.read(area)[:, 0].tolist()
    address, key = Address(sheet.name, area), _key_figure(sheet, corner.moved(5, 0))
    yield SampleSummary("descriptive statistics", address, key, int(count), total / count, variance)


def _may_be_test(patches: Boxed) -> Mask:
    """True where two samples' means, variances and counts give a statistic that is under them."""
    means, variances, counts = patches[:, :3, :2].transpose(1, 2, 0)
    below = patches[:, 3:8, 0].T
    difference = means[0] - means[1]
    paired_variance = variances.sum(0) - 2 * below[0] * np.sqrt(variances.prod(0))
    statistics = [
        variances[0] / variances[1],  # F
        (variances * (counts - 1)).sum(0) / (counts.sum(0) - 2),  # the pooled variance
        (difference - below[0]) / np.sqrt((variances / counts).sum(0)),  # Welch's t, or z
        (difference - below[1]) / np.sqrt(paired_variance / counts[0]),  # the paired t
    ]
    follows = np.any([is_close(below, value, REFITTED) for value in statistics], axis=(0, 1))
    are_samples = _is_sample(counts, variances).all(0)
    return np.logical_and(follows & are_samples, is_blank(patches[:, 4, 1]))


def _test(sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """The two samples of a t-, z- or F-test."""
    area = Area.sized(corner.top, corner.left, len(_numbers_below(sheet, corner)), 2)
    figures, address = sheet.read(area), Address(sheet.name, area)
    for step, (mean, variance, count) in enumerate(figures[:3].T.tolist()):
        if _is_z_test(figures):
            key = _key_figure(sheet, corner.moved(0, step))
            yield SampleSummary("z-test", address, key, int(count), mean, None)
        else:
            key = _key_figure(sheet, corner.moved(1, step))
            yield SampleSummary("two-sample test", address, key, int(count), mean, variance)


def _is_z_test(figures: Boxed) -> bool:
    """True if the statistic follows the hypothesised difference, where a t-test has its df."""
    if len(figures) < _Z_TEST_ROWS:
        return False
    means, variances, counts, (hypothesised, _), (z, _) = figures[:_Z_TEST_ROWS]
    expected = (means[0] - means[1] - hypothesised) / np.sqrt((variances / counts).sum())
    return bool(is_close(z, expected, REFITTED))


def _may_be_groups(patches: Boxed) -> Mask:
    """True where two rows each hold a group's count, sum, average and variance."""
    count, total, mean, variance = patches[:, :2].T
    return np.all(_is_sample(count, variance) & is_close(count * mean, total, REFITTED), axis=0)


def _groups(sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """The groups of an ANOVA, one in each row."""
    area = Area.sized(corner.top, corner.left, len(_numbers_below(sheet, corner)), _GROUP_FIGURES)
    if area.height < _MOST_ROWS:
        variances = area._replace(left=area.right)
        yield from _anova_samples(Address(sheet.name, area), sheet.read(area), variances)


def _may_be_replicates(patches: Boxed) -> Mask:
    """True where two columns each hold a group's count, sum, average and variance."""
    return _may_be_groups(patches[:, :_GROUP_FIGURES].transpose(0, 2, 1))


def _replicates(sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """The groups of an ANOVA with replication, one in each column."""
    counts = _leading_numbers(sheet.read(Area.sized(corner.top, corner.left, 1, _MOST_ROWS))[0])
    area = Area.sized(corner.top, corner.left, _GROUP_FIGURES, len(counts))
    variances = area._replace(top=area.bottom)
    yield from _anova_samples(Address(sheet.name, area), sheet.read(area).T, variances)


def _anova_samples(address: Address, groups: Boxed, variances: Area) -> Iterator[Summary]:
    for (count, _, mean, variance), cell in zip(groups.tolist(), variances.cells()):
        if _is_sample(np.array(count), np.array(variance)):
            key = KeyFigure(Address(address.sheet, Area.cell(*cell)), variance)
            yield SampleSummary("ANOVA", address, key, int(count), mean, variance)


def _covariances(sheet: Sheet) -> Iterator[Summary]:
    """Covariance matrices, found by the VARP formulas on their diagonals."""
    cells = {run.bounds[:2] for run in sheet.runs if run.formula.text.startswith("VARP(")}
    for top, left in sorted(cells):
        size = 1
        while (top + size, left + size) in cells:
            size += 1
        if size == 1 or (top - 1, left - 1) in cells:
            continue
        area = Area.sized(top, left, size, size)
        triangle = np.where(np.tri(size, k=-1), sheet.read(area), np.nan)
        if is_number(triangle[1:, 0]).all():
            key = _key_figure(sheet, Area.cell(top + 1, left))
            yield PairwiseMatrix("covariance", Address(sheet.name, area), key, triangle)


def _may_be_correlations(patches: Boxed) -> Mask:
    """True where a lower triangle starts with two ones on its diagonal."""
    ones = (patches[:, 0, 0] == 1) & (patches[:, 1, 1] == 1)
    return np.logical_and(ones & is_blank(patches[:, 0, 1]), np.abs(patches[:, 1, 0]) <= 1)


def _correlations(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """The correlation matrix that starts at the corner, under a row of names."""
    size = len(_numbers_below(sheet, corner))
    if size >= _MOST_ROWS or corner.top == 1:
        return
    area = Area.sized(corner.top, corner.left, size, size)
    triangle = np.where(np.tri(size), sheet.read(area), np.nan)
    if (np.diag(triangle) == 1).all():
        labels = sheet.read(Area.sized(area.top - 1, area.left, 1, size))[0]
        names = tuple(cell_label(workbook, label) for label in labels)
        key = _key_figure(sheet, corner.moved(1, 0))
        yield PairwiseMatrix("correlation", Address(sheet.name, area), key, triangle, names)


def _may_be_histogram(patches: Boxed) -> Mask:
    """True where rising numbers have counts beside them."""
    bins, counts = patches[:, :2, 0], patches[:, :3, 1]
    return np.logical_and(bins[:, 0] < bins[:, 1], _is_count(counts).all(axis=1))


def _histogram(sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """A histogram: rising bins, and then the word More. A totals row there would hold the sum."""
    bins = _numbers_below(sheet, corner)
    if not is_text(sheet.read(corner.moved(len(bins), 0))).all():
        return
    counts = _numbers_below(sheet, corner.moved(0, 1))
    if len(counts) != len(bins) + 1 or counts[-1] == counts[:-1].sum():
        return
    if (np.diff(bins) > 0).all() and _is_count(counts).all():
        address = Address(sheet.name, Area.sized(corner.top, corner.left, len(counts), 2))
        key = _key_figure(sheet, corner.moved(int(counts.argmax()), 1))
        yield FrequencyTable("histogram", address, key, bins, counts)


def _numbers_below(sheet: Sheet, corner: Area) -> Floats:
    """The unbroken numbers from a cell down."""
    return _leading_numbers(sheet.read(Area.sized(corner.top, corner.left, _MOST_ROWS, 1))[:, 0])


def _leading_numbers(cells: Boxed) -> Floats:
    return cells[: np.append(is_number(cells), False).argmin()].copy()


def _is_count(values: Boxed) -> Mask:
    return np.logical_and(values >= 0, values % 1 == 0)


def _is_sample(count: Boxed, variance: Boxed) -> Mask:
    """True where there are at least two observations, and they vary."""
    return np.logical_and(_is_count(count - 2), variance > 0)


def _key_figure(sheet: Sheet, cell: Area) -> KeyFigure:
    return KeyFigure(Address(sheet.name, cell), float(sheet.values.get(cell.top, cell.left)))
