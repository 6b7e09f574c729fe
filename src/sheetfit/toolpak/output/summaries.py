"""The output of the ToolPak's other tools, known by how its numbers hang together."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from sheetfit.data.dataset.variables import listed
from sheetfit.data.detection.cell_kinds import shown
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Address, Area
from sheetfit.toolpak.inputs.candidates import Numbers, column_sets, values_of
from sheetfit.toolpak.inputs.columns import TOLERANCE
from sheetfit.toolpak.output.regressions import close
from sheetfit.toolpak.recording.records import Mark
from sheetfit.values import Boxed, Floats, Ints, Mask, is_blank, is_number, is_text
from sheetfit.xlsx.document import Document

LIKE_DATA = ("histogram", "ANOVA")  # a table of data may look the same, so only inputs prove them
_DESCRIPTIVE_ROWS = 13  # Mean to Count
_GROUP_COLUMNS = 4  # Count, Sum, Average and Variance
_Z_ROWS = 5  # Mean to z
_MOST_ROWS = 300  # of groups, bins or variables; a longer list is data
_MOST_CHOICES = 32  # of copies of the same inputs


class StaleSummary(NamedTuple):
    address: Address
    tool: str
    inputs: tuple[Address, ...]

    def __str__(self) -> str:
        return (
            f"The ToolPak's {self.tool} output at {self.address} is stale, since "
            f"{listed(self.inputs)} has changed; make it again with `sheetfit analyze` or in Excel"
        )


@dataclass
class Summary(ABC):
    """What a tool has printed of some columns."""

    tool: str
    address: Address
    mark: Mark

    @abstractmethod
    def is_of(self, values: Floats) -> bool:
        """Whether these columns give its figures."""

    @abstractmethod
    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        """Columns that are worth trying, with their values."""

    def possible_inputs(
        self, numbers: Numbers, avoid: Sequence[Address]
    ) -> list[tuple[Address, ...]]:
        found = (
            columns
            for columns, values in self._candidates(numbers)
            if not _is_among(columns[0], avoid) and self.is_of(values)
        )
        return list(dict.fromkeys(islice(found, _MOST_CHOICES)))


@dataclass
class Moments(Summary):
    """One sample of descriptive statistics, a two-sample test or an analysis of variance."""

    count: int
    mean: float
    variance: float

    def is_of(self, values: Floats) -> bool:
        values = values[is_number(values)]
        if len(values) != self.count or not close(values.var(ddof=1), self.variance, TOLERANCE):
            return False
        return bool(abs(values.mean() - self.mean) <= TOLERANCE * np.abs(values).max())

    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        squares = self.variance * (self.count - 1)
        for line in numbers.with_spread(self.address.sheet, self.count, squares):
            yield (line.address,), line.read()


@dataclass
class Mean(Summary):
    """One sample of a z-test, whose variance is given and not measured."""

    count: int
    mean: float

    def is_of(self, values: Floats) -> bool:
        values = values[is_number(values)]
        if len(values) != self.count:
            return False
        return bool(abs(values.mean() - self.mean) <= TOLERANCE * np.abs(values).max())

    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        for line in numbers.lines(self.address.sheet, self.count):
            for first in (line.first, line.last - self.count + 1):
                part = line.between(first, first + self.count - 1)
                yield (part.address,), part.read()


@dataclass
class Covariances(Summary):
    """Its diagonal has formulas, which name the inputs and follow them. The rest is pasted."""

    triangle: Floats  # below the diagonal

    def is_of(self, values: Floats) -> bool:
        values, printed = values[is_number(values).all(axis=1)], is_number(self.triangle)
        if len(values) <= 1:
            return False
        found, spreads = np.cov(values, rowvar=False, ddof=0), values.std(axis=0)
        is_near = np.abs(found - self.triangle) <= TOLERANCE * np.outer(spreads, spreads)
        return bool(is_near[printed].all())

    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        workbook, (top, left, *_) = numbers.workbook, self.address.area
        sheet, steps = workbook.sheet(self.address.sheet), range(len(self.triangle))
        columns = tuple(c for n in steps for c in workbook.precedents(sheet, top + n, left + n))
        shapes = {(column.area.height, column.area.width) for column in columns}
        if len(columns) == len(steps) and shapes == {(columns[0].area.height, 1)}:
            yield columns, np.column_stack([numbers.read(column) for column in columns])


@dataclass
class Correlations(Summary):
    names: tuple[str, ...]
    triangle: Floats

    def is_of(self, values: Floats) -> bool:
        values, printed = values[is_number(values).all(axis=1)], is_number(self.triangle)
        if len(values) <= 1:
            return False
        with np.errstate(all="ignore"):
            found = np.corrcoef(values, rowvar=False)
        return bool(np.abs(found - self.triangle)[printed].max() <= TOLERANCE)

    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        for table, correlations in numbers.correlations:
            pairs = np.argwhere(np.abs(correlations - self.mark.value) <= TOLERANCE).tolist()
            first_two = {(table[one].line, table[other].line) for one, other in pairs}
            for columns in column_sets(self.names, table) if pairs else ():
                if (columns[0].line, columns[1].line) in first_two:
                    yield tuple(column.line.address for column in columns), values_of(columns)


@dataclass
class Frequencies(Summary):
    """A histogram. Its last count is of the values above the last bin."""

    bins: Floats
    counts: Floats

    def is_of(self, values: Floats) -> bool:
        places = np.searchsorted(self.bins, values[is_number(values)])
        return np.array_equal(np.bincount(places, minlength=len(self.counts)), self.counts)

    def _candidates(self, numbers: Numbers) -> Iterator[tuple[tuple[Address, ...], Floats]]:
        for line in numbers.lines(self.address.sheet):
            if line.length == self.counts.sum():
                yield (line.address,), line.read()


def find_summaries(document: Document, avoid: Sequence[Address] = ()) -> list[Summary]:
    """Only constants count. Each table is tried from its first number."""
    found: list[Summary] = []
    for sheet in document.workbook.sheets:
        found += _covariances(sheet)
        rows, columns = _first_numbers(sheet)
        down, across = np.ogrid[:_DESCRIPTIVE_ROWS, :_GROUP_COLUMNS]
        if not len(rows):
            continue
        patches = sheet.values.gather(rows[:, None, None] + down, columns[:, None, None] + across)
        with np.errstate(all="ignore"):
            for sieve, read in _KINDS:
                for place in np.flatnonzero(sieve(patches)).tolist():
                    corner = Area.cell(int(rows[place]), int(columns[place]))
                    found += read(document.workbook, sheet, corner)
    return [s for s in found if _is_constant(document, s.mark) and not _is_among(s.address, avoid)]


def _first_numbers(sheet: Sheet) -> tuple[Ints, Ints]:
    """The rows and columns of constants under a header, or under a blank and beside a label."""
    places = [np.zeros((2, 0), np.int64)]
    for area, cells in sheet.values.columns():
        numbers = is_number(cells)
        starts = np.flatnonzero(numbers[1:] > numbers[:-1]) + 1
        starts = np.append(0, starts) if numbers[0] else starts
        places.append(np.array([starts + area.top, np.full(len(starts), area.left)]))
    rows, columns = np.concatenate(places, axis=1)
    above, left = sheet.values.gather(rows - 1, columns), sheet.values.gather(rows, columns - 1)
    chosen = is_text(above) | (is_blank(above) & is_text(left))
    chosen &= is_blank(sheet.owners.gather(rows + 1, columns))
    return rows[chosen], columns[chosen]


def _may_be_descriptive(patches: Boxed) -> Mask:
    _, error, _, _, deviation, variance, *_, count = patches[:, :, 0].T
    return (
        close(deviation**2, variance)
        & close(error**2 * count, variance)
        & _is_sample(count, variance)
    )


def _descriptive(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    area = Area.sized(corner.top, corner.left, _DESCRIPTIVE_ROWS, 1)
    *_, variance, _, _, _, _, _, total, count = sheet.read(area)[:, 0].tolist()
    mark, address = _mark(sheet, corner.moved(5, 0)), Address(sheet.name, area)
    yield Moments("descriptive statistics", address, mark, int(count), total / count, variance)


def _may_be_test(patches: Boxed) -> Mask:
    """Under two samples' mean, variance and count stands a statistic that follows from them."""
    means, variances, counts = patches[:, :3, :2].transpose(1, 2, 0)
    rest = patches[:, 3:8, 0].T
    difference = means[0] - means[1]
    paired = variances.sum(0) - 2 * rest[0] * np.sqrt(variances.prod(0))
    statistics = [
        variances[0] / variances[1],
        (variances * (counts - 1)).sum(0) / (counts.sum(0) - 2),
        (difference - rest[0]) / np.sqrt((variances / counts).sum(0)),
        (difference - rest[1]) / np.sqrt(paired / counts[0]),
    ]
    follows = np.any([close(rest, statistic) for statistic in statistics], axis=(0, 1))
    return np.logical_and(
        follows & is_blank(patches[:, 4, 1]), _is_sample(counts, variances).all(0)
    )


def _test(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    area = Area.sized(corner.top, corner.left, len(_numbers_from(sheet, corner)), 2)
    figures, address = sheet.read(area), Address(sheet.name, area)
    for step, (mean, variance, count) in enumerate(figures[:3].T.tolist()):
        if _is_z_test(figures):
            yield Mean("z-test", address, _mark(sheet, corner.moved(0, step)), int(count), mean)
        else:
            mark = _mark(sheet, corner.moved(1, step))
            yield Moments("two-sample test", address, mark, int(count), mean, variance)


def _is_z_test(figures: Boxed) -> bool:
    """Its statistic comes right after the supposed difference, where a t-test has its df."""
    if len(figures) < _Z_ROWS:
        return False
    means, variances, counts, (supposed, _), (z, _) = figures[:_Z_ROWS]
    return bool(close(z, (means[0] - means[1] - supposed) / np.sqrt((variances / counts).sum())))


def _may_be_groups(patches: Boxed) -> Mask:
    count, total, mean, variance = patches[:, :2].T
    return np.all(_is_sample(count, variance) & close(count * mean, total), axis=0)


def _groups(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    area = Area.sized(corner.top, corner.left, len(_numbers_from(sheet, corner)), _GROUP_COLUMNS)
    groups = sheet.read(area).tolist() if area.height < _MOST_ROWS else []
    for step, (count, _, mean, variance) in enumerate(groups):
        if _is_sample(np.array(count), np.array(variance)):
            mark, address = _mark(sheet, corner.moved(step, 3)), Address(sheet.name, area)
            yield Moments("ANOVA", address, mark, int(count), mean, variance)


def _may_be_replicates(patches: Boxed) -> Mask:
    return _may_be_groups(patches[:, :_GROUP_COLUMNS].transpose(0, 2, 1))


def _replicates(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """With replication, each group's Count, Sum, Average and Variance stand under each other."""
    groups = sheet.read(Area.sized(corner.top, corner.left, _GROUP_COLUMNS, _MOST_ROWS)).T
    groups = groups[: np.append(is_number(groups[:, 0]), False).argmin()]
    address = Address(sheet.name, Area.sized(corner.top, corner.left, _GROUP_COLUMNS, len(groups)))
    for step, (count, _, mean, variance) in enumerate(groups.tolist()):
        if _is_sample(np.array(count), np.array(variance)):
            mark = _mark(sheet, corner.moved(3, step))
            yield Moments("ANOVA", address, mark, int(count), mean, variance)


def _covariances(sheet: Sheet) -> Iterator[Summary]:
    """Known by the formulas on the diagonal, since an edit changes their results."""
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
            mark = _mark(sheet, Area.cell(top + 1, left))
            yield Covariances("covariance", Address(sheet.name, area), mark, triangle)


def _may_be_correlations(patches: Boxed) -> Mask:
    ones = (patches[:, 0, 0] == 1) & (patches[:, 1, 1] == 1)
    return np.logical_and(ones & is_blank(patches[:, 0, 1]), np.abs(patches[:, 1, 0]) <= 1)


def _correlations(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """From its first column only. Those after it start under a blank, and have no label."""
    size = len(_numbers_from(sheet, corner))
    area = Area.sized(corner.top, corner.left, size, size)
    if size < _MOST_ROWS and corner.top > 1 and (np.diag(triangle := sheet.read(area)) == 1).all():
        labels = sheet.read(area._replace(top=area.top - 1, bottom=area.top - 1))[0]
        names = tuple(shown(workbook, label) for label in labels)
        mark, address = _mark(sheet, corner.moved(1, 0)), Address(sheet.name, area)
        yield Correlations(
            "correlation", address, mark, names, np.where(np.tri(size), triangle, np.nan)
        )


def _may_be_histogram(patches: Boxed) -> Mask:
    bins, counts = patches[:, :2, 0], patches[:, :3, 1]
    return np.logical_and(bins[:, 0] < bins[:, 1], _is_count(counts).all(axis=1))


def _histogram(workbook: Workbook, sheet: Sheet, corner: Area) -> Iterator[Summary]:
    """Rising bins, and then the word More. A totals row looks the same, but holds the sum."""
    bins = _numbers_from(sheet, corner)
    if not is_text(np.array(sheet.values.get(corner.top + len(bins), corner.left))):
        return
    counts = _numbers_from(sheet, corner.moved(0, 1))
    if len(counts) != len(bins) + 1 or counts[-1] == counts[:-1].sum():
        return
    if (np.diff(bins) > 0).all() and _is_count(counts).all():
        address = Address(sheet.name, Area.sized(corner.top, corner.left, len(counts), 2))
        mark = _mark(sheet, corner.moved(int(counts.argmax()), 1))
        yield Frequencies("histogram", address, mark, bins, counts)


_KINDS = (
    (_may_be_descriptive, _descriptive),
    (_may_be_test, _test),
    (_may_be_groups, _groups),
    (_may_be_replicates, _replicates),
    (_may_be_correlations, _correlations),
    (_may_be_histogram, _histogram),
)


def _numbers_from(sheet: Sheet, corner: Area) -> Floats:
    """The unbroken numbers from a cell down."""
    cells = sheet.read(Area.sized(corner.top, corner.left, _MOST_ROWS, 1))[:, 0]
    return cells[: np.append(is_number(cells), False).argmin()].copy()


def _is_count(values: Boxed) -> Mask:
    return np.logical_and(values >= 0, values % 1 == 0)


def _is_sample(count: Boxed, variance: Boxed) -> Mask:
    return np.logical_and(_is_count(count - 2), variance > 0)


def _mark(sheet: Sheet, cell: Area) -> Mark:
    return Mark(Address(sheet.name, cell), float(sheet.values.get(cell.top, cell.left)))


def _is_constant(document: Document, mark: Mark) -> bool:
    name, cell = mark.cell
    return document.workbook.sheet(name).run_at(cell.top, cell.left) is None


def _is_among(address: Address, others: Sequence[Address]) -> bool:
    return any(name == address.sheet and area.overlap(address.area) for name, area in others)
